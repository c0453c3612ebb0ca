"""A scenario in the C module's units. Costs and times round up, and allowances down."""

import math
from dataclasses import dataclass
from functools import cached_property

from multirat.engine.inputs import LEAST_CUSHION
from multirat.errors import InputError
from multirat.firmware.fixed import LIMIT, MANTISSA_BITS, down, factor, up
from multirat.scenario import DAY_S, Link, Radio, Scenario
from multirat.scenario.units import spell_duration

TICKS_A_SECOND = 10_000  # in which LoRa's off-periods are whole, and 31 bits last 2.4 days
MAX_PAYLOAD_BYTES = 2**16 - 1
MAX_AIRTIME_S, MAX_PERIOD_S, MAX_TIMER_S = 1000.0, DAY_S / 2, 12 * DAY_S
LEAST_UNITS_A_MESSAGE = 1000  # so that rounding a cost up wastes at most 0.3 % of it

Fields = dict[str, int | str]


@dataclass(frozen=True)
class IntegerNode:
    scenario: Scenario

    @cached_property
    def units_a_joule(self) -> float:
        stock_j = self.scenario.daily_energy_j + self.scenario.battery.carry_over_j
        return float(min(10.0 ** math.floor(math.log10((LIMIT - 1) / stock_j)), 1e12))

    def quota_units(self, radio: Radio) -> float:
        """How many of the module's units make one of the radio's."""
        if radio.quota is None or radio.quota.unit != "s":
            return 1.0
        return 1e6 if radio.quota.amount * 1e6 < LIMIT else 1e3

    def largest_payload_bytes(self, radio: Radio, link: Link) -> int:
        stairs, longest_s = link.staircase, min(MAX_AIRTIME_S, MAX_PERIOD_S * radio.duty_cycle)
        bits = (longest_s - stairs.base_s) // stairs.step_s * stairs.bits_per_step
        timely = (bits - stairs.extra_bits) // 8 - link.overhead_bytes
        return int(min(link.max_payload_bytes, MAX_PAYLOAD_BYTES, timely))

    def check(self) -> None:
        """Refuse what the integers cannot hold."""
        scenario = self.scenario
        sources = scenario.traffic.sources
        for name, source in sources.items():
            key = f"traffic.sources.{name}" if len(sources) > 1 else "traffic"
            _at_most(f"{key}.size", source.size_bytes.high, MAX_PAYLOAD_BYTES, "65,535 B")
            _at_most(f"{key}.deadline", source.deadline_s or 0, MAX_TIMER_S)
        size_bytes = max(source.size_bytes.high for source in sources.values())
        for name, radio in scenario.radios.items():
            key = f"radios.{name}"
            if radio.quota:
                period = "monthly" if radio.monthly_quota else "daily"
                most = (LIMIT - 1) / self.quota_units(radio)
                _at_most(
                    f"{key}.{period}_quota",
                    radio.quota.amount,
                    most,
                    f"{most:,.0f} {radio.quota.unit}",
                )
            _at_most(f"{key}.tail", radio.tail_s, MAX_AIRTIME_S)
            for link in radio.links:
                self._check_link(key, radio, link, min(size_bytes, link.max_payload_bytes))

    def _check_link(self, key: str, radio: Radio, link: Link, size_bytes: float) -> None:
        airtime_s = link.airtime_s(size_bytes)
        _at_most(f"{key}.latency", link.latency_s, MAX_TIMER_S)
        _at_most(f"{key}.overhead", link.overhead_bytes, MAX_PAYLOAD_BYTES, "65,535 B")
        _at_most(f"{key}.bitrate (a message's airtime)", airtime_s, MAX_AIRTIME_S)
        _at_most(
            f"{key}.duty_cycle (a message's off-period)", airtime_s / radio.duty_cycle, MAX_PERIOD_S
        )
        most_j = 2**MANTISSA_BITS / self.units_a_joule
        _at_most(f"{key}.byte_energy", link.byte_energy_j, most_j, f"{most_j:.3g} J")
        _at_most(
            f"{key}.power",
            max(link.power_w, radio.tail_power_w),
            most_j * 1e6,
            f"{most_j * 1e6:.3g} W",
        )
        daily_j = link.energy_j(size_bytes) * self.scenario.traffic.packets_a_day
        could_bind = daily_j > self.scenario.daily_energy_j / 100
        if could_bind and link.energy_j(size_bytes) * self.units_a_joule < LEAST_UNITS_A_MESSAGE:
            raise InputError(
                f"cannot export: battery.capacity and battery.carry_over give so much energy that "
                f"a message of {key} is too small a share of it for 32-bit integers"
            )

    def budgets(self) -> list[Fields]:
        """Energy, then each radio's quota. With none, use is counted down from the limit."""
        scenario, scale = self.scenario, self.units_a_joule
        energy = scenario.daily_energy_j * scale, scenario.battery.carry_over_j * scale, 1
        quotas = [
            (
                radio.quota.amount * self.quota_units(radio) if radio.quota else math.inf,
                0,
                radio.quota_days,
            )
            for radio in scenario.radios.values()
        ]
        sources = scenario.traffic.sources.values()
        shares = [sum(other.reserve for other in sources if other is not own) for own in sources]
        return [
            {
                "allowance": down(amount),
                "carry_over": down(carry_over),
                "days": days,
                "share_factor": factor(2**20 / max(amount, 1)),
                "time_factor": factor(2**20 / (days * DAY_S * 500)),
                "cushion": round(2**20 * max(min(carry_over / max(amount, 1), 1), LEAST_CUSHION)),
                "reserved": "{"
                + ", ".join(f"{up(share and share * amount)}u" for share in shares)
                + "}",
            }
            for amount, carry_over, days in (energy, *quotas)
        ]

    def radios(self) -> list[Fields]:
        rows: list[Fields] = []
        for name, radio in self.scenario.radios.items():
            units, first = self.quota_units(radio), sum(int(row["modes"]) for row in rows)
            step = radio.billing_increment.amount * units if radio.billing_increment else 0
            full_s = radio.latency_s + radio.airtime_s(radio.max_payload_bytes)
            is_certain = self.scenario.is_steady(name) and not radio.loss
            rows.append(
                {
                    "first_link": first,
                    "modes": len(radio.links),
                    "outbox": self.scenario.holders.index(name) if radio.holds else "NONE",
                    "quota_kind": {"B": "BYTES", "s": "AIRTIME", "messages": "MESSAGES"}[
                        radio.quota_unit
                    ],
                    "quota_factor": factor(units / 1e6),
                    "billing_step": up(step),
                    "billing_factor": factor(step and 1 / step, round_up=False),
                    "period_factor": factor(TICKS_A_SECOND / 1e6 / radio.duty_cycle),
                    "max_wait_ticks": down(radio.max_wait_s * TICKS_A_SECOND),
                    "max_hold_ms": down(radio.max_hold_s * 1000),
                    "full_transit_ms": up(full_s * 1000) if is_certain else "NEVER",
                    "hourly_us": down(radio.hourly_airtime_s * 1e6),
                    "rest_ticks": up(radio.rest_s * TICKS_A_SECOND),
                    "tail_us": down(radio.tail_s * 1e6),
                    "tail_factor": factor(radio.tail_power_w * self.units_a_joule / 1e6),
                }
            )
        return rows

    def links(self) -> list[Fields]:
        return [
            {
                "max_payload": max(self.largest_payload_bytes(radio, link), 0),
                "overhead": link.overhead_bytes,
                "extra_bits": link.staircase.extra_bits,
                "steps_factor": factor(1 / link.staircase.bits_per_step, round_up=False),
                "step_factor": factor(link.staircase.step_s * 1e6),
                "base_us": up(link.staircase.base_s * 1e6),
                "latency_ms": up(link.latency_s * 1000),
                "message_energy": up(link.message_energy_j * self.units_a_joule),
                "power_factor": factor(link.power_w * self.units_a_joule / 1e6),
                "byte_factor": factor(link.byte_energy_j * self.units_a_joule),
                "success_factor": factor(1 - link.loss),
            }
            for radio in self.scenario.radios.values()
            for link in radio.links
        ]


def _at_most(key: str, value: float, most: float, spelt: str | None = None) -> None:
    if value > most:
        raise InputError(
            f"cannot export: {key} is past {spelt or spell_duration(most)}, the most that the C "
            f"module's integers hold"
        )
