"""The [radios] and [outages] tables: what a message costs, and when a link can carry it."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from multirat.radios.lora import FRAMING_BYTES, REGIONS, Staircase
from multirat.scenario.fields import (
    AboveZero,
    Bitrate,
    Bytes,
    Duration,
    Joules,
    LowerCase,
    Name,
    Quota,
    QuotaAmount,
    Seconds,
    Share,
    Table,
    UpperCase,
    Volts,
    Watts,
    inherit_each,
    only,
)
from multirat.scenario.units import DAY_S

MAX_RADIOS = 8
MAX_MODES = 6
MONTH_DAYS = 30
HOUR_S = 3600.0
MAX_LOSS = 0.9


class Link(Table):
    """What one message costs on a radio, in one state of its link."""

    voltage_v: Volts | None = Field(None, alias="voltage")
    kind: Annotated[Literal["generic", "lorawan"], LowerCase] = "generic"
    bitrate_bps: Bitrate | None = Field(None, alias="bitrate")
    region: Annotated[Literal["EU868", "US915", "AS923", "AU915"], UpperCase] | None = None
    data_rate: int | None = None
    dwell_limit: bool = True
    power_w: Watts = Field(0.0, alias="power")
    message_energy_j: Joules = Field(0.0, alias="message_energy")
    byte_energy_j: Joules = Field(0.0, alias="byte_energy")
    latency_s: Seconds = Field(0.0, alias="latency")
    stated_overhead_bytes: Bytes | None = Field(None, alias="overhead")
    stated_max_payload_bytes: Bytes | None = Field(None, alias="max_payload")
    loss: Share = 0.0

    @model_validator(mode="after")
    def _check_link(self) -> Self:
        if self.loss > MAX_LOSS:
            raise ValueError("loss must be at most 90 %; model a dead link as an outage")
        if self.kind == "generic":
            if self.region is not None or self.data_rate is not None:
                raise ValueError('region and data_rate need kind = "lorawan"')
            if self.bitrate_bps is None:
                raise ValueError('bitrate is missing; write it like "100 kbps"')
            return self
        if self.region is None or self.data_rate is None:
            raise ValueError("a LoRaWAN radio needs region and data_rate")
        if self.bitrate_bps is not None or self.overhead_bytes != FRAMING_BYTES:
            raise ValueError("a LoRaWAN radio takes bitrate and overhead from its data_rate")
        region = REGIONS[self.region]
        if self.data_rate not in (rates := region.payloads_bytes(self.dwell_limit)):
            dwell = self.data_rate in region.payloads_bytes(dwell_limit=False)
            raise ValueError(
                f"{self.region} has no data_rate {self.data_rate}"
                f"{' unless dwell_limit = false' if dwell else ''}; "
                f"choose from {min(rates)} to {max(rates)}"
            )
        return self

    @property
    def overhead_bytes(self) -> int:
        if self.stated_overhead_bytes is not None:
            return self.stated_overhead_bytes
        return FRAMING_BYTES if self.kind == "lorawan" else 0

    @property
    def max_payload_bytes(self) -> float:
        stated = self.stated_max_payload_bytes
        limit = math.inf if stated is None else stated
        if self.region is None or self.data_rate is None:
            return limit
        return min(limit, REGIONS[self.region].payloads_bytes(self.dwell_limit)[self.data_rate])

    @property
    def staircase(self) -> Staircase:
        if self.region is not None and self.data_rate is not None:
            return REGIONS[self.region].modulations[self.data_rate].staircase
        return Staircase(0.0, 8 / (self.bitrate_bps or math.inf), bits_per_step=8, extra_bits=0)

    def airtime_s(self, payload_bytes: float) -> float:
        if math.isinf(payload_bytes):
            return math.inf
        return self.staircase.airtime_s(int(payload_bytes) + self.overhead_bytes)

    def energy_j(self, payload_bytes: float) -> float:
        """The energy of a message sent from sleep."""
        by_size_j = self.byte_energy_j * (payload_bytes + self.overhead_bytes)
        return self.message_energy_j + self.power_w * self.airtime_s(payload_bytes) + by_size_j


class Spell(Table):
    """Something that holds for a share of the time, in spells of random length."""

    share: Annotated[Share, AboveZero]
    mean_duration_s: Duration = Field(alias="mean_duration")

    @model_validator(mode="after")
    def _check_spell(self) -> Self:
        if self.share >= 1:
            raise ValueError("share must be below 100 %")
        if self.mean_duration_s < 10:
            raise ValueError("mean_duration must be at least 10 s; model shorter fades as loss")
        return self


class Mode(Link, Spell):
    """A departure from a radio's usual link. It inherits every key that it leaves out."""

    down: bool = False


class Outage(Spell):
    radios: tuple[str, ...] = Field(min_length=1)


class Radio(Link):
    """A radio: its usual link, its other modes, and the limits on its use."""

    stated_duty_cycle: Annotated[Share, AboveZero] | None = Field(None, alias="duty_cycle")
    daily_quota: QuotaAmount | None = None
    monthly_quota: QuotaAmount | None = None
    billing_increment: QuotaAmount | None = None
    max_wait_s: Seconds = Field(math.inf, alias="max_wait")
    max_hold_s: Seconds = Field(0.0, alias="max_hold")
    tail_s: Seconds = Field(0.0, alias="tail")
    tail_power_w: Watts = Field(0.0, alias="tail_power")
    modes: dict[Name, Mode] = Field({}, max_length=MAX_MODES)

    @classmethod
    def arrange(cls, table: dict[str, Any]) -> dict[str, Any]:
        return table | {
            "modes": inherit_each(table.get("modes", {}), only(table, *Link.key_names()))
        }

    @model_validator(mode="after")
    def _check_radio(self) -> Self:
        if self.daily_quota and self.monthly_quota:
            raise ValueError("give daily_quota or monthly_quota, not both")
        if self.billing_increment and self.billing_increment.unit != self.quota_unit:
            raise ValueError("billing_increment must be in the same kind of unit as the quota")
        if sum(mode.share for mode in self.modes.values()) >= 1:
            raise ValueError("the modes' shares must leave some time for the radio's own keys")
        if any(
            (mode.kind, mode.region) != (self.kind, self.region) for mode in self.modes.values()
        ):
            raise ValueError("a mode cannot change the radio's kind or region")
        if self.max_hold_s > 7 * DAY_S:
            raise ValueError("max_hold must be at most 7 d")
        if bool(self.tail_s) != bool(self.tail_power_w):
            raise ValueError("give tail and tail_power together")
        if self.tail_s and self.duty_cycle < 1:
            raise ValueError("a radio with a duty cycle cannot have a tail")
        tail_j = self.tail_s * self.tail_power_w
        if any(link.message_energy_j < tail_j * (1 - 1e-9) for link in self.links):
            raise ValueError(f"message_energy includes the tail, so it is at least {tail_j:.3g} J")
        return self

    @property
    def links(self) -> tuple[Link, ...]:
        """The modes in which the radio is up, its usual one first."""
        return (self, *(mode for mode in self.modes.values() if not mode.down))

    @property
    def holds(self) -> bool:
        return self.max_hold_s > 0

    @property
    def largest_payload_bytes(self) -> float:
        return max(link.max_payload_bytes for link in self.links)

    @property
    def duty_cycle(self) -> float:
        regional = REGIONS[self.region].duty_cycle if self.region else None
        return self.stated_duty_cycle or regional or 1.0

    @property
    def hourly_airtime_s(self) -> float:
        """The most airtime that may start in any sliding hour."""
        regional = self.stated_duty_cycle is None and self.duty_cycle < 1
        return HOUR_S * self.duty_cycle if regional else math.inf

    @property
    def rest_s(self) -> float:
        """Idle time that keeps the sliding hour: the longest frame's period (docs/model.md)."""
        if math.isinf(self.hourly_airtime_s):
            return 0.0
        return max(link.airtime_s(link.max_payload_bytes) for link in self.links) / self.duty_cycle

    @property
    def quota(self) -> Quota | None:
        return self.daily_quota or self.monthly_quota

    @property
    def quota_unit(self) -> str:
        """What the radio's use is counted in: bytes, where it has no quota."""
        return self.quota.unit if self.quota else "B"

    @property
    def quota_days(self) -> int:
        return MONTH_DAYS if self.monthly_quota else 1

    @property
    def quota_a_month(self) -> float | None:
        return self.quota.amount * MONTH_DAYS / self.quota_days if self.quota else None
