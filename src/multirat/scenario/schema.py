"""A whole scenario: the node, its traffic, and what is asked of it."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, cast

from pydantic import Field, PrivateAttr, model_validator

from multirat.errors import suggest
from multirat.scenario.fields import (
    AboveZero,
    Duration,
    Joules,
    LowerCase,
    Name,
    Share,
    ShareADay,
    Table,
    Volts,
    Watts,
    inherit,
    inherit_each,
    only,
)
from multirat.scenario.radio import MAX_RADIOS, MONTH_DAYS, Outage, Radio
from multirat.scenario.traffic import Traffic
from multirat.scenario.units import DAY_S

if TYPE_CHECKING:
    from multirat.traffic.episode import Rows

MAX_EPISODE_PACKETS = 1_000_000
WEEK_DAYS = 7


class Battery(Table):
    voltage_v: Volts | None = Field(None, alias="voltage")
    capacity_j: Annotated[Joules, AboveZero] = Field(alias="capacity")
    lifetime_s: Duration = Field(alias="lifetime")
    sleep_power_w: Watts = Field(0.0, alias="sleep_power")
    usable: Annotated[Share, AboveZero] = 1.0
    self_discharge_a_day: ShareADay = Field(0.0, alias="self_discharge")
    carry_over_j: Joules = Field(0.0, alias="carry_over")

    @property
    def supply_a_day_j(self) -> float:
        return self.capacity_j * self.usable / self.lifetime_s * DAY_S

    @property
    def idle_a_day_j(self) -> float:
        return self.sleep_power_w * DAY_S + self.capacity_j * self.self_discharge_a_day


class Objective(Table):
    kind: Annotated[Literal["throughput", "freshness"], LowerCase]
    half_life_s: Duration = Field(math.inf, alias="half_life")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "freshness" and math.isinf(self.half_life_s):
            raise ValueError('freshness needs a half_life, such as "15 min"')
        return self

    def reward(self, priority: "Rows", size_bytes: "Rows", delay_s: "Rows") -> "Rows":
        """What each packet earns if it is delivered."""
        if self.kind == "freshness":
            return priority * 2.0 ** (-delay_s / self.half_life_s)
        return cast("Rows", priority * 8 * size_bytes / (delay_s + (size_bytes == 0)))


class Requirement(Table):
    """The least shares of a source's packets that must arrive, and arrive by their deadline."""

    delivered: Share | None = None
    on_time: Share | None = None


class Training(Table):
    hidden: tuple[Annotated[int, Field(ge=1, le=256)], ...] | None = Field(None, max_length=4)
    episode_s: Duration | None = Field(None, alias="episode")


class Scenario(Table):
    """A checked scenario, with every quantity in SI units or bytes. See docs/scenarios.md."""

    battery: Battery
    traffic: Traffic
    objective: Objective
    radios: dict[Name, Radio] = Field(min_length=1, max_length=MAX_RADIOS)
    outages: dict[Name, Outage] = Field({}, max_length=8)
    require: dict[str, Requirement] = {}
    training: Training = Field(default_factory=lambda: Training.model_validate({}))

    _name: str = PrivateAttr("scenario")
    _document: dict[str, Any] = PrivateAttr({})

    @classmethod
    def from_document(cls, document: Mapping[str, Any], name: str) -> Self:
        scenario = cls.model_validate(document)
        scenario._name, scenario._document = name, dict(document)
        return scenario

    @classmethod
    def arrange(cls, table: dict[str, Any]) -> dict[str, Any]:
        battery = inherit(table.get("battery"), {})
        voltage = only(battery, "voltage") if isinstance(battery, dict) else {}
        if "traffic" in table:
            table["traffic"] = inherit(table["traffic"], voltage)
        if "radios" in table:
            table["radios"] = inherit_each(table["radios"], voltage)
        return table

    @property
    def name(self) -> str:
        return self._name

    @property
    def document(self) -> dict[str, Any]:
        """The keys as they were written, units and all. Treat it as read-only."""
        return self._document

    @property
    def overhead_a_day_j(self) -> float:
        """What a day costs with the radios off: sleep, self-discharge and taking readings."""
        return self.battery.idle_a_day_j + self.traffic.reading_energy_a_day_j

    @property
    def daily_energy_j(self) -> float:
        """What the radios may spend each day."""
        return self.battery.supply_a_day_j - self.overhead_a_day_j

    @property
    def episode_days(self) -> int:
        if self.training.episode_s:
            return round(self.training.episode_s / DAY_S)
        if self.quota_days > 1:
            return self.quota_days
        has_backlog = any(source.must_deliver for source in self.traffic.sources.values())
        return WEEK_DAYS if has_backlog or self.battery.carry_over_j else 1

    @property
    def quota_days(self) -> int:
        return max(radio.quota_days for radio in self.radios.values())

    @property
    def holders(self) -> list[str]:
        return [name for name, radio in self.radios.items() if radio.holds]

    @property
    def actions(self) -> list[str]:
        """Every action, in the order that numbers them and breaks ties."""
        sends = [f"send:{name}" for name in self.radios]
        return ["drop", *sends, *(f"hold:{name}" for name in self.holders)]

    @property
    def largest_payload_bytes(self) -> float:
        return max(radio.largest_payload_bytes for radio in self.radios.values())

    @property
    def has_guarantees(self) -> bool:
        return any(s.must_deliver or s.deadline_s for s in self.traffic.sources.values())

    def is_steady(self, radio: str) -> bool:
        """Whether this radio's link never changes."""
        in_outage = any(radio in outage.radios for outage in self.outages.values())
        return not (self.radios[radio].modes or in_outage)

    @model_validator(mode="after")
    def _check_energy(self) -> Self:
        if self.daily_energy_j <= 0:
            raise ValueError(
                f"battery: sleep_power, self_discharge and readings take "
                f"{self.overhead_a_day_j:.3g} J a day, but the battery gives only "
                f"{self.battery.supply_a_day_j:.3g} J; raise capacity or shorten lifetime"
            )
        return self

    @model_validator(mode="after")
    def _check_radios(self) -> Self:
        for name, radio in self.radios.items():
            if radio.holds and self.objective.kind != "freshness":
                raise ValueError(f'radios.{name}.max_hold: holding needs the "freshness" objective')
        for name, outage in self.outages.items():
            for unknown in set(outage.radios) - set(self.radios):
                hint = suggest(unknown, self.radios)
                raise ValueError(f"outages.{name}: unknown radio {unknown!r}; {hint}")
        return self

    @model_validator(mode="after")
    def _check_traffic(self) -> Self:
        largest_bytes = self.largest_payload_bytes
        for name, source in self.traffic.sources.items():
            if source.size_bytes.low > largest_bytes:
                raise ValueError(
                    f"no packet of {name!r} fits any radio: its smallest size is "
                    f"{source.size_bytes.low:g} B and the largest max_payload {largest_bytes:g} B"
                )
        episode_s = self.training.episode_s
        if episode_s and (episode_s % (self.quota_days * DAY_S) or episode_s > 360 * DAY_S):
            unit = f"months of {MONTH_DAYS} d" if self.quota_days > 1 else "days"
            raise ValueError(f"training.episode: must be whole {unit}, at most 360 d")
        daily = sum(source.peak_packets_a_day for source in self.traffic.sources.values())
        if daily * self.episode_days > MAX_EPISODE_PACKETS:
            raise ValueError(
                f"traffic: {daily * self.episode_days:,.0f} packets in an episode of "
                f"{self.episode_days} d is past the limit of {MAX_EPISODE_PACKETS:,}; "
                f"lengthen mean_interval or period"
            )
        return self

    @model_validator(mode="after")
    def _check_requirements(self) -> Self:
        sources = self.traffic.sources
        for name, need in self.require.items():
            if name not in sources:
                raise ValueError(f"require.{name}: unknown source; {suggest(name, sources)}")
            deadline_s = sources[name].deadline_s
            if need.on_time is None:
                continue
            if deadline_s is None:
                raise ValueError(f"require.{name}.on_time: the source {name!r} has no deadline")
            if need.delivered is not None and need.on_time > need.delivered:
                raise ValueError(
                    f"require.{name}: on_time is above delivered, though a packet that is on "
                    f"time is also delivered; raise delivered or leave it out"
                )
        return self
