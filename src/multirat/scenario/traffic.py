"""The [traffic] table: which packets come, and what each source is guaranteed."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from pydantic import Field, model_validator

from multirat.scenario.fields import (
    Bytes,
    Duration,
    Joules,
    Name,
    Priority,
    Seconds,
    Share,
    Table,
    Volts,
    Weight,
    inherit_each,
    only,
)
from multirat.scenario.units import DAY_S

MAX_SOURCES = 8
ONLY_SOURCE = "traffic"

Number = TypeVar("Number", bound=float)


class Spread(Table, Generic[Number]):
    """One value, `{ min, max }` or `{ values, weights }`."""

    min: Number | None = None
    max: Number | None = None
    values: tuple[Number, ...] = ()
    weights: tuple[Weight, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _allow_one_value(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping) else {"values": [value]}

    @model_validator(mode="after")
    def _check(self) -> Self:
        ends = [end for end in (self.min, self.max) if end is not None]
        if len(ends) != (0 if self.values else 2):
            raise ValueError("give one value, { min, max } or { values, weights }")
        if self.low > self.high:
            raise ValueError("min is above max")
        if self.weights and (len(self.weights) != len(self.values) or not any(self.weights)):
            raise ValueError("give one weight for each value, not all of them zero")
        return self

    @cached_property
    def low(self) -> float:
        return min(self.values) if self.min is None else self.min

    @cached_property
    def high(self) -> float:
        return max(self.values) if self.max is None else self.max

    @property
    def chances(self) -> list[float]:
        weights = self.weights or [1.0] * len(self.values)
        return [weight / sum(weights) for weight in weights]

    @property
    def mean(self) -> float:
        if self.values:
            return sum(v * chance for v, chance in zip(self.values, self.chances, strict=True))
        return (self.low + self.high) / 2


# Pickle finds a class by its name, which `Spread[Duration]` lacks.
class Intervals(Spread[Duration]): ...


class Sizes(Spread[Bytes]): ...


class Priorities(Spread[Priority]): ...


class Burst(Table):
    packets: float = Field(ge=1, le=10_000)
    gap_s: Seconds = Field(alias="gap")


class Source(Table):
    """One stream of packets."""

    voltage_v: Volts | None = Field(None, alias="voltage")
    mean_interval_s: Intervals | None = Field(None, alias="mean_interval")
    burst: Burst | None = None
    hourly_profile: tuple[Weight, ...] | None = Field(None, min_length=24, max_length=24)
    period_s: Duration | None = Field(None, alias="period")
    jitter_s: Seconds = Field(0.0, alias="jitter")
    size_bytes: Sizes = Field(alias="size")
    priority: Priorities
    reading_energy_j: Joules = Field(0.0, alias="reading_energy")
    deadline_s: Duration | None = Field(None, alias="deadline")
    reserve: Share = 0.0
    must_deliver: bool = False
    backlog: int = Field(256, ge=1, le=60_000)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.mean_interval_s is None) == (self.period_s is None):
            raise ValueError("give either mean_interval or period")
        if self.period_s and (self.burst or self.hourly_profile):
            raise ValueError("burst and hourly_profile go with mean_interval, not with period")
        if self.jitter_s > (self.period_s or 0):
            raise ValueError("jitter needs a period at least as long as itself")
        if self.hourly_profile and not any(self.hourly_profile):
            raise ValueError("hourly_profile is zero in every hour")
        if self.reserve and self.deadline_s is None:
            raise ValueError("a reserve is kept for packets with a deadline; add deadline")
        if "backlog" in self.model_fields_set and not self.must_deliver:
            raise ValueError("only must-deliver packets wait in a backlog; add must_deliver = true")
        return self

    @property
    def is_steady(self) -> bool:
        """Whether its packets come at one rate, all day and every day."""
        varies = self.mean_interval_s and self.mean_interval_s.low < self.mean_interval_s.high
        return not (self.burst or self.hourly_profile or varies)

    @property
    def peak_packets_a_day(self) -> float:
        """The mean on this source's busiest kind of day."""
        return DAY_S / (
            self.mean_interval_s.low if self.mean_interval_s else self.period_s or DAY_S
        )

    @property
    def packets_a_day(self) -> float:
        interval = self.mean_interval_s
        if interval is None or interval.low == interval.high:
            return self.peak_packets_a_day
        if interval.values:
            return sum(
                DAY_S / v * c for v, c in zip(interval.values, interval.chances, strict=True)
            )
        # The mean rate when the interval is drawn evenly on a log scale.
        return (
            DAY_S * (1 / interval.low - 1 / interval.high) / math.log(interval.high / interval.low)
        )


class Traffic(Table):
    voltage_v: Volts | None = Field(None, alias="voltage")
    sources: dict[Name, Source] = Field(min_length=1, max_length=MAX_SOURCES)
    priority_labels: dict[str, Priority] = {}
    readings_a_day: Weight | None = None

    @classmethod
    def arrange(cls, table: dict[str, Any]) -> dict[str, Any]:
        if "sources" not in table:
            source = {key: value for key, value in table.items() if key not in cls.key_names()}
            table = only(table, *cls.key_names()) | {"sources": {ONLY_SOURCE: source}}
        return table | {"sources": inherit_each(table["sources"], only(table, "voltage"))}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(source.reserve for source in self.sources.values()) > 1:
            raise ValueError("the sources' reserves add up to more than 100 %")
        return self

    @property
    def packets_a_day(self) -> float:
        return sum(source.packets_a_day for source in self.sources.values())

    @property
    def reading_energy_a_day_j(self) -> float:
        energy_j = sum(s.packets_a_day * s.reading_energy_j for s in self.sources.values())
        if self.readings_a_day is None:
            return energy_j
        return energy_j * self.readings_a_day / self.packets_a_day
