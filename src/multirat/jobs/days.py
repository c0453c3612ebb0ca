"""Turning a job's arguments into the days that it runs on."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

from multirat.logs import Log, LogOptions, LogSource, read_log
from multirat.scenario import Scenario
from multirat.traffic.days import Days, DrawnDays
from multirat.traffic.logged import LoggedDays


class Traffic(NamedTuple):
    days: Days
    note: str  # which days the results are for
    log: Log | None = None


def open_log(scenario: Scenario, trace: LogSource, options: LogOptions | None) -> Log:
    return read_log(trace, options, priority_labels=scenario.traffic.priority_labels)


def fingerprint(log: Log) -> str:
    """Tells whether a policy was trained on this log, whatever the file is called."""
    digest = hashlib.sha256()
    for device in log.devices:
        for column in (device.time_s, device.size_bytes, device.priority):
            digest.update(b"-" if column is None else column.tobytes())
    return digest.hexdigest()[:16]


def drawn_traffic(scenario: Scenario) -> Traffic:
    return Traffic(DrawnDays(scenario), "unseen days")


def split_traffic(scenario: Scenario, log: Log, latest_days: int | None = None) -> Traffic:
    days = LoggedDays.split(scenario, log)
    days = replace(days, latest=days.latest[-(latest_days or len(days.latest)) :])
    if not days.is_split:
        return Traffic(days, "days that training saw, because the log is too short to split", log)
    return Traffic(days, f"unseen days, from the latest {len(days.latest)} of the log", log)


def training_traffic(
    scenario: Scenario, trace: LogSource | None, options: LogOptions | None
) -> Traffic:
    if trace is None:
        return drawn_traffic(scenario)
    return split_traffic(scenario, open_log(scenario, trace, options))
