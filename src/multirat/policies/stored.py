"""What the parts of a policy file share."""

from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from multirat.engine.program import Program
from multirat.engine.structs import Memory

Amount = Annotated[float, Field(ge=0, le=1e30)]
Scale = Annotated[float, Field(ge=1e-20, le=1e30)]
Weight = Annotated[float, Field(ge=-1e6, le=1e6)]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Runnable(NamedTuple):
    program: Program
    parameters: Memory
