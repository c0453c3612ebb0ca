"""The choices that shape a training run."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from multirat.errors import InputError

MethodName: TypeAlias = Literal["auto", "paper"]
MAX_ITERATIONS, MAX_POPULATION, MAX_SEED = 1_000_000, 8192, 2**32 - 1


def check_range(name: str, value: int | None, least: int, most: int) -> None:
    if value is not None and not least <= value <= most:
        raise InputError(f"{name} must be from {least:,} to {most:,}, not {value}")


@dataclass(frozen=True)
class Settings:
    """What is left as None is chosen to suit the method and the node."""

    method: MethodName = "auto"
    seed: int = 0
    iterations: int | None = None
    population: int | None = None
    effort: float = 1.0  # scales the default amount of search

    def __post_init__(self) -> None:
        if self.method not in ("auto", "paper"):
            raise InputError(f"method must be auto or paper, not {self.method!r}")
        check_range("seed", self.seed, 0, MAX_SEED)
        check_range("iterations", self.iterations, 1, MAX_ITERATIONS)
        check_range("population", self.population, 2, MAX_POPULATION)
        if self.population and self.population % 2:
            raise InputError("population must be even, because candidates come in mirrored pairs")
