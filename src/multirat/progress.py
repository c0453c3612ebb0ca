"""How long jobs say where they are."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, float], None]  # a stage's name, and the share of it done


def quietly(stage: str, share: float) -> None:
    pass
