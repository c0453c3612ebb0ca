"""Quantities with units, read into SI base units (and bytes)."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

DAY_S = 86_400.0
LARGEST = 1e15

_PREFIXES = {"n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3, "M": 1e6}
_MULTIPLES = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
_QUANTITY = re.compile(r"\s*([-+]?(?:[\d.,_]+(?:e[-+]?\d+)?|inf|nan))\s*(.*?)\s*", re.IGNORECASE)
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2},\d{3}")


def _prefixed(prefixes: Mapping[str, float], bases: Mapping[str, float]) -> dict[str, float]:
    return {p + base: scale * size for p, scale in prefixes.items() for base, size in bases.items()}


def _spelt(sizes: Mapping[str, float]) -> dict[str, float]:
    return {word + plural: size for word, size in sizes.items() for plural in ("", "s")}


@dataclass(frozen=True)
class Dimension:
    """A kind of quantity, and the size of each of its units."""

    example: str
    units: Mapping[str, float]
    per_volt: Mapping[str, float] = field(default_factory=dict)  # datasheet charges and currents

    def read(self, text: object, voltage_v: float | None = None) -> float:
        """Return the value of, say, "15 min", or raise a ValueError that says what is wrong."""
        number, unit = split(text, self.example)
        known = self.spelling(unit)
        if known is None:
            problem = f"the wrong unit {unit!r}" if unit else "no unit"
            raise ValueError(f'{text!r} has {problem}; write it like "{self.example}"')
        if known in self.units:
            return number * self.units[known]
        if voltage_v is None:
            raise ValueError(f'{text!r} needs a voltage; add voltage = "3.6 V" to [battery]')
        return number * self.per_volt[known] * voltage_v

    def spelling(self, unit: str) -> str | None:
        """The unit as we spell it. Letter case is forgiven where it cannot change the value."""
        sizes = {**self.units, **self.per_volt}
        if unit in sizes:
            return unit
        alike = [known for known in sizes if known.lower() == unit.lower()]
        return alike[0] if len({sizes[known] for known in alike}) == 1 else None


def split(text: object, example: str) -> tuple[float, str]:
    """Split "2.15 W" into its number, which must be finite and not negative, and its unit."""
    match = _QUANTITY.fullmatch(str(text))
    if match is None:
        raise ValueError(f'cannot read {text!r}; write it like "{example}"')
    digits, unit = match.groups()
    if _THOUSANDS_OR_DECIMALS.fullmatch(digits):
        raise ValueError(
            f"the comma in {text!r} could mark thousands or decimals; drop it or use ."
        )
    try:
        number = float(digits.replace(",", "."))
    except ValueError:
        raise ValueError(f'cannot read {text!r}; write it like "{example}"') from None
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is not a finite number")
    if number < 0:
        raise ValueError(f"{text!r} is negative")
    if number > LARGEST or 0 < number < 1 / LARGEST:
        raise ValueError(f"{text!r} is outside the range {1 / LARGEST:g} to {LARGEST:g}")
    return number, unit


TIME = Dimension(
    "30 s",
    {"ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": DAY_S, "y": 365 * DAY_S}
    | _spelt({"sec": 1, "second": 1, "minute": 60, "hour": 3600, "day": DAY_S})
    | _spelt({"week": 7 * DAY_S, "year": 365 * DAY_S}),
)
ENERGY = Dimension(
    "0.43 J",
    _prefixed(_PREFIXES, {"J": 1, "Wh": 3600}),
    per_volt=_prefixed(_PREFIXES, {"C": 1, "As": 1, "Ah": 3600}),
)
POWER = Dimension("135 mW", _prefixed(_PREFIXES, {"W": 1}), _prefixed(_PREFIXES, {"A": 1}))
VOLTAGE = Dimension("3.6 V", {"V": 1, "mV": 1e-3})
DATA = Dimension(
    "50 B",
    _prefixed(_MULTIPLES, {"B": 1, "b": 1 / 8, "bit": 1 / 8})
    | {"KiB": 2**10, "MiB": 2**20}
    | _spelt({"byte": 1, "bit": 1 / 8}),
)
BITRATE = Dimension("100 kbps", _prefixed(_MULTIPLES, {"bps": 1, "b/s": 1, "bit/s": 1, "B/s": 8}))
FREQUENCY = Dimension("125 kHz", _prefixed(_MULTIPLES, {"Hz": 1}))
SHARE = Dimension("1 %", {"%": 0.01})
SHARE_A_DAY = Dimension(
    "1 %/year",
    {"%/day": 0.01, "%/month": 0.01 / 30, "%/year": 0.01 / 365, "%/y": 0.01 / 365},
)
MESSAGES = Dimension("140 messages", _spelt({"message": 1, "msg": 1}))


def _spell(value: float, units: Mapping[str, float]) -> str:
    """In the largest of `units` that it reaches, to three figures."""
    unit = next((unit for unit, size in units.items() if value >= size), list(units)[-1])
    return f"{float(f'{value / units[unit]:.3g}'):,g} {unit}"


def spell_duration(seconds: float) -> str:
    if 0 < seconds < 0.1:
        return _spell(seconds, {"ms": 1e-3})
    return _spell(seconds, {"years": 365 * DAY_S, "d": DAY_S, "h": 3600, "min": 60, "s": 1})


def spell_quota(amount: float, unit: str) -> str:
    return _spell(amount, {"GB": 1e9, "MB": 1e6, "kB": 1e3, "B": 1} if unit == "B" else {unit: 1})
