"""How a log was read, in a few lines."""

from datetime import datetime, timedelta

from multirat.logs import Log
from multirat.logs.summary import Spread
from multirat.scenario.units import spell_duration

MOST_NAMES, BAR_WIDTH = 12, 40


def describe_log(log: Log) -> str:
    reading, summary = log.reading, log.summary
    first = datetime(1970, 1, 1) + timedelta(seconds=summary.first_s)
    start = f"{first:%Y-%m-%d %H:%M}" if first.year > 1980 else f"{summary.first_s:,g} s"
    skipped = [f"{count:,} {reason}" for reason, count in reading.skipped.items()]
    facts = {
        "format": reading.format,
        "columns": "; ".join(f"{role}: {name}" for role, name in reading.columns.items()),
        "not used": _some(list(reading.unused_columns)),
        "times": f"{reading.time_format}, time zone {reading.timezone}",
        "rows": f"{summary.packets:,} packets of {reading.rows:,}",
        "skipped": _some(skipped),
        "devices": _some([f"{name} ({count:,})" for name, count in summary.devices.items()]),
        "span": f"{spell_duration(summary.span_s)} from {start}",
        "packets a day": f"{_spread(summary.packets_a_day)}, on {summary.days:,} days with any",
        "sizes": _spread(summary.size_bytes, " B"),
        "priorities": _spread(summary.priority),
    }
    lines = [f"{label:14} {text}" for label, text in facts.items()] + ["", "packets by hour"]
    for hour, count in enumerate(summary.packets_by_hour):
        bar = "#" * round(BAR_WIDTH * count / max(summary.packets_by_hour))
        lines.append(f"  {hour:02} {count:9,} {bar}".rstrip())
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMES:,} more" * (len(names) > MOST_NAMES)
    return ", ".join(names[:MOST_NAMES]) + more or "none"


def _spread(spread: Spread | None, unit: str = "") -> str:
    if spread is None:
        return "not in the log; drawn from the scenario"
    return f"{spread.min:,g} to {spread.max:,g}{unit}, median {spread.median:,g}{unit}"
