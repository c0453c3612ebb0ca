"""LoRa time on air, after Semtech's SX126x driver, and LoRaWAN's regional limits."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from multirat.errors import InputError

if TYPE_CHECKING:
    from multirat.traffic.episode import Rows

Size = TypeVar("Size", float, "Rows")
FRAMING_BYTES = 13
SLOW_SYMBOL_S = 0.01638  # from here on, the low-data-rate optimisation is on


class Staircase(NamedTuple):
    """Airtime that grows in steps: a base, then one step for each started group of bits."""

    base_s: float
    step_s: float
    bits_per_step: int
    extra_bits: int

    def airtime_s(self, size_bytes: Size) -> Size:
        """Of one size, or of each in an array."""
        bits = 8 * size_bytes + self.extra_bits
        steps = -(-bits // self.bits_per_step) * (bits > 0)
        airtime_s: Size = self.base_s + self.step_s * steps
        return airtime_s


@dataclass(frozen=True)
class Modulation:
    """LoRa settings. The defaults are those of a LoRaWAN uplink."""

    spreading_factor: int
    bandwidth_hz: float
    coding_rate_denominator: int = 5
    preamble_symbols: int = 8
    explicit_header: bool = True
    crc: bool = True
    low_data_rate: bool | None = None  # None follows the symbol time, as the radio's driver does

    def __post_init__(self) -> None:
        if not 5 <= self.spreading_factor <= 12:
            raise InputError(f"spreading factor {self.spreading_factor} is outside 5 to 12")
        if not 5 <= self.coding_rate_denominator <= 8:
            raise InputError("the coding rate must be 4/5, 4/6, 4/7 or 4/8")
        if self.bandwidth_hz <= 0:
            raise InputError("the bandwidth must be above zero")

    @property
    def staircase(self) -> Staircase:
        sf = self.spreading_factor
        symbol_s = 2**sf / self.bandwidth_hz
        slow = symbol_s >= SLOW_SYMBOL_S if self.low_data_rate is None else self.low_data_rate
        extra_bits = 16 * self.crc - 4 * sf + 20 * self.explicit_header
        step_s = self.coding_rate_denominator * symbol_s
        if sf < 7:
            return Staircase((self.preamble_symbols + 14.25) * symbol_s, step_s, 4 * sf, extra_bits)
        base_s = (self.preamble_symbols + 12.25) * symbol_s
        return Staircase(base_s, step_s, 4 * (sf - 2 * slow), extra_bits + 8)

    def airtime_s(self, phy_payload_bytes: int) -> float:
        """Time on air of a PHY payload: for LoRaWAN, the application's bytes plus 13."""
        if not 0 <= phy_payload_bytes <= 255:
            raise InputError(f"a LoRa payload is 0 to 255 bytes, not {phy_payload_bytes}")
        return self.staircase.airtime_s(phy_payload_bytes)


@dataclass(frozen=True)
class Region:
    """Per data rate, from DR0 up: the modulation, and the largest application payload."""

    modulations: tuple[Modulation, ...]
    max_payloads_bytes: tuple[int | None, ...]
    dwell_payloads_bytes: tuple[int | None, ...] | None = None  # under a 400 ms dwell limit
    duty_cycle: float | None = None

    def payloads_bytes(self, dwell_limit: bool) -> dict[int, int]:
        sizes = (self.dwell_payloads_bytes if dwell_limit else None) or self.max_payloads_bytes
        return {rate: size for rate, size in enumerate(sizes) if size is not None}


_SF12_TO_SF7 = tuple(Modulation(sf, 125e3) for sf in range(12, 6, -1))
_NARROW = (*_SF12_TO_SF7, Modulation(7, 250e3))
_WIDE = (*_SF12_TO_SF7, Modulation(8, 500e3))
_DWELL = (None, None, 11, 53, 125, 242, 242)

# Source: LoRaMac-node's region tables, checked against The Things Stack. It gives AS923's band
# 1 %, though it enforces that only on request.
REGIONS = {
    "EU868": Region(_NARROW, (51, 51, 51, 115, 242, 242, 242), duty_cycle=0.01),
    "US915": Region(_WIDE[2:], (11, 53, 125, 242, 242)),
    "AS923": Region(_NARROW, (51, 51, 115, 115, 242, 242, 242), _DWELL, duty_cycle=0.01),
    "AU915": Region(_WIDE, (51, 51, 51, 115, 242, 242, 242), _DWELL),
}
