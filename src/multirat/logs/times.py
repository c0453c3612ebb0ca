"""From times as they are written to seconds on the node's own clock."""

import calendar
import re
import statistics
import zoneinfo
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np

from multirat.errors import InputError, suggest
from multirat.logs.database import literal
from multirat.logs.numbers import number_sql
from multirat.traffic.episode import Rows

UNITS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
ORDERS = {"day-first": ("%d", "%m", "%y"), "month-first": ("%m", "%d", "%y")}
SPREADSHEET_1970 = 25_569
QUARTER_HOUR_S = 900  # clocks change only on these

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)?)?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"""(\w+,?\ )?  # a weekday
    ( \d{{1,4}}([-/.])\d\d?\3\d{{1,4}} | \d{{8}}T\d{{6}}
    | \d\d?[\ -]{_MONTH}[\ -]\d+ | {_MONTH}\ \d\d?,?\ \d+ )
    (?!\d|\.\d+)  # or it would be a version or an address
    .*""",
    re.I | re.X,
)
_CLOCK = re.compile(r"(?<!\d)\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?", re.I)
_ZONE = re.compile(r"(?<=[\d ])[+-]\d\d(:?\d\d)?$")
_HAS_ZONE = r"(Z|UTC|GMT|:\d\d[\d.,]* ?[+-]\d\d(:?\d\d)?)\s*$"
_WORDS = {
    name.lower(): code
    for code, names in (
        ("%B", calendar.month_name),
        ("%b", calendar.month_abbr),
        ("%A", calendar.day_name),
        ("%a", calendar.day_abbr),
    )
    for name in names
}


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", text, re.I))


def _number(text: str) -> float:
    return abs(float(text.replace(",", ".")))


def is_epoch(text: str) -> bool:
    """A count of seconds, or of a finer unit, from 1970 to between 2001 and 2100."""
    return is_number(text) and any(
        1e9 <= _number(text) / n < 4.1e9 for n in UNITS_A_SECOND.values()
    )


def is_date(text: str) -> bool:
    return len(text) < 64 and bool(_DATE.fullmatch(text))


def is_clock(text: str) -> bool:
    return bool(_CLOCK.fullmatch(text))


class TimeReadings(NamedTuple):
    """SQL for the seconds under each way to read a column, and for whether a row names its zone."""

    seconds: dict[str, str]
    is_absolute: str


def time_readings(
    cell: str, name: str, sample: list[str], given: str | None, decimal_commas: bool
) -> TimeReadings:
    numbers = [_number(text) for text in sample if is_number(text)]
    if given is None and _are_spreadsheet_days(numbers):
        raise InputError(
            f"{name} could hold seconds or a spreadsheet's day numbers; "
            f"give --time-format s or --time-format spreadsheet"
        )
    if given == "spreadsheet":
        days = f"{number_sql(cell, decimal_commas)} - {SPREADSHEET_1970}"
        return TimeReadings({given: f"round(({days}) * 86400, 3)"}, "false")
    if given in UNITS_A_SECOND or (given is None and 2 * len(numbers) >= len(sample)):
        unit = given or _unit(name, statistics.median(numbers or [0]))
        counted = f"{number_sql(cell, decimal_commas)} / {UNITS_A_SECOND[unit]}"
        return TimeReadings({unit: counted}, "true")
    if given and "%" in given:
        return TimeReadings({given: _strptime(cell, [given])}, str("%z" in given))
    if given not in (None, "iso", *ORDERS):
        formats = [*UNITS_A_SECOND, "iso", *ORDERS, "spreadsheet"]
        raise InputError(f"--time-format: unknown format {given!r}; {suggest(str(given), formats)}")

    # The cast would read 01-02-03 as a date in the year 1, so it gets only four-digit years.
    iso = (
        f"CASE WHEN trim({cell})[5] = '-' THEN epoch_us(try_cast({cell} AS TIMESTAMPTZ)) / 1e6 END"
    )
    shapes = {
        re.sub(r"\d", "1", text) for text in sample if is_date(text) and not _ISO.fullmatch(text)
    }
    seconds = {}
    for order in [given] if given in ORDERS else ORDERS:
        patterns = sorted({_pattern(shape, ORDERS[order]) for shape in shapes})
        seconds[order] = f"coalesce({_strptime(cell, patterns)}, {iso})" if patterns else iso
    if len(seconds) > len(set(seconds.values())):
        seconds = {"dates" if shapes else "iso": seconds["day-first"]}
    return TimeReadings(seconds, f"regexp_matches({cell}, '{_HAS_ZONE}')")


def _are_spreadsheet_days(numbers: list[float]) -> bool:
    """Days of this century, whose long fractions are whole seconds."""
    return any(round(n, 4) != n for n in numbers) and all(
        36_526 < n < 73_050 and abs(n * 86_400 - round(n * 86_400)) < 0.05 for n in numbers
    )


def _unit(name: str, typical: float) -> str:
    if stated := re.search(r"[\W_](ms|us|ns)\W*$|[a-z](Ms)$", name):
        return (stated[1] or stated[2]).lower()
    return next((unit for unit, count in UNITS_A_SECOND.items() if typical / count < 1e11), "ns")


def _strptime(cell: str, patterns: list[str]) -> str:
    return f"epoch_us(try_strptime({cell}, [{', '.join(map(literal, patterns))}])) / 1e6"


def _pattern(shape: str, order: tuple[str, ...]) -> str:
    """The strptime pattern of a date's shape, such as "11/11/1111 1:11 PM"."""

    def clock(match: re.Match[str]) -> str:
        fraction = f"{match[2][0]}%n" if match[2] else ""
        text = ("%I:%M" if match[3] else "%H:%M") + (":%S" if match[1] else "") + fraction
        return text + (match[3][:-2] + "%p" if match[3] else "")

    pattern = _CLOCK.sub(clock, _ZONE.sub("%z", shape) if ":" in shape else shape, count=1)
    pattern = pattern.replace("11111111T111111", "%Y%m%dT%H%M%S").replace("1111", "%Y")
    pattern = re.sub(
        r"(?<!%)[A-Za-z]{3,}", lambda word: _WORDS.get(word[0].lower(), word[0]), pattern
    )
    if "%b" in pattern.lower():
        order = ("%d", "%y")
    elif pattern.startswith("%Y"):
        order = ("%m", "%d")
    codes = iter(order)
    return re.sub(r"\d+", lambda digits: next(codes, digits[0]), pattern)


def find_zone(name: str) -> zoneinfo.ZoneInfo:
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        hint = suggest(name, zoneinfo.available_timezones(), list_all=False)
        raise InputError(
            f"--timezone: unknown zone {name!r}; {hint or 'write it like Europe/Paris'}"
        ) from None


def on_local_clock(time_s: Rows, is_absolute: Rows, zone: zoneinfo.ZoneInfo) -> Rows:
    """One device's times, in the log's order, on a clock that keeps the zone's first offset.

    So days begin near the node's midnight, and a clock change neither adds nor removes time.
    """
    quarters, place = np.unique(time_s // QUARTER_HOUR_S, return_inverse=True)
    walls = [
        datetime(1970, 1, 1) + timedelta(seconds=n * QUARTER_HOUR_S) for n in quarters.tolist()
    ]
    offsets_s = np.array(
        [[_offset_s(zone, wall.replace(fold=fold)) for wall in walls] for fold in (0, 1)]
    )
    # When clocks go back an hour is written twice. The step back in the log parts the two.
    is_second = np.zeros(len(time_s), int)
    twice = np.flatnonzero((offsets_s[0] > offsets_s[1])[place] & ~is_absolute)
    twice = twice[::-1] if time_s[0] > time_s[-1] else twice
    for rows in np.split(twice, 1 + np.flatnonzero(abs(np.diff(time_s[twice])) > 7200)):
        is_second[rows[1:]] = np.cumsum(np.diff(time_s[rows]) < 0) > 0
    utc_s = np.where(is_absolute, time_s, time_s - offsets_s[is_second, place])
    first = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=utc_s.min())
    local_s: Rows = utc_s + _offset_s(zone, first.astimezone(zone))
    return local_s


def _offset_s(zone: zoneinfo.ZoneInfo, moment: datetime) -> float:
    return (zone.utcoffset(moment) or timedelta()).total_seconds()
