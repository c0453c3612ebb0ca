"""A policy with all that is needed to run or export it, and its file."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, ValidationError

from multirat.errors import InputError
from multirat.files import read_text, write_text
from multirat.policies.baselines import RandomChoice
from multirat.policies.network import Network
from multirat.policies.prices import PricePolicy
from multirat.policies.rule import Rule
from multirat.policies.stored import Runnable, Stored
from multirat.scenario import Scenario, load_scenario
from multirat.scenario.load import explain

FORMAT, VERSION = "multirat-policy", 1
MAX_FILE_BYTES = 50_000_000

Method: TypeAlias = Network | Rule | PricePolicy | RandomChoice


class _File(Stored):
    format: Literal["multirat-policy"]
    version: Literal[1]
    name: str
    origin: dict[str, str | int | float | None]
    scenario_name: str
    scenario: dict[str, Any]
    method: Annotated[Method, Field(discriminator="kind")]


@dataclass(frozen=True)
class Policy:
    """`origin` says how it was made: the method, seed, log and version of multirat."""

    name: str
    scenario: Scenario
    method: Method
    origin: dict[str, str | int | float | None] = field(default_factory=dict)

    def describe(self) -> list[str]:
        """A few lines for a person to read."""
        return self.method.describe(self.scenario)

    def runnable(self) -> Runnable:
        return self.method.runnable(self.scenario)

    def check_fits(self, scenario: Scenario) -> None:
        """Costs, budgets and traffic may differ from those it was made for, but not the radios."""
        if (own := self.scenario.actions) != scenario.actions:
            raise InputError(
                f"the policy {self.name!r} was made for other radios: its actions are "
                f"{', '.join(own)}, and those of {scenario.name} are "
                f"{', '.join(scenario.actions)}; "
                f"train one for this scenario"
            )

    def save(self, path: str | os.PathLike[str]) -> None:
        write_text(Path(path), self.to_json())

    def to_json(self) -> str:
        document = {
            "format": FORMAT,
            "version": VERSION,
            "name": self.name,
            "origin": self.origin,
            "scenario_name": self.scenario.name,
            "scenario": self.scenario.document,
            "method": self.method.model_dump(mode="json"),
        }
        return json.dumps(document, indent=1) + "\n"


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """Read a policy file, or the `policy.json` in a folder."""
    path = Path(path) / "policy.json" if Path(path).is_dir() else Path(path)
    return parse_policy(read_text(path, MAX_FILE_BYTES), str(path))


def parse_policy(text: str, path: str) -> Policy:
    try:
        stored = _File.model_validate_json(text)
        scenario = load_scenario(stored.scenario, name=stored.scenario_name)
        stored.method.check(scenario)
    except ValidationError as error:
        if [problem["loc"] for problem in error.errors()].count(("format",)):
            raise InputError(f"{path}: not a policy file; `multirat train` writes one") from None
        if ("version",) in [problem["loc"] for problem in error.errors()]:
            raise InputError(f"{path}: its version is not {VERSION}; upgrade multirat") from None
        raise InputError(f"{path}: damaged policy file: {explain(error)}") from None
    except ValueError as error:
        raise InputError(f"{path}: damaged policy file: {error}") from None
    return Policy(stored.name, scenario, stored.method, stored.origin)
