"""From a source to a `Log`: every row becomes a packet, is counted as skipped, or is refused."""

import csv
import logging
import os
import tempfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import duckdb
import numpy as np

from multirat.errors import InputError, suggest
from multirat.logs import DeviceLog, Log, LogOptions, LogSource, Reading
from multirat.logs.columns import choose_columns
from multirat.logs.database import Database, connect
from multirat.logs.scan import Scan
from multirat.logs.sources import open_file, open_frame
from multirat.logs.tables import Table
from multirat.logs.times import find_zone, on_local_clock
from multirat.scenario.fields import MAX_BYTES
from multirat.traffic.episode import Rows

YEAR_S = 365 * 86_400
EARLIEST_S, LATEST_S = -1968 * YEAR_S, 8000 * YEAR_S  # what a calendar can name
STRAY_GAP_S, STRAY_SHARE, MAX_SPAN_S = 5 * YEAR_S, 0.02, 100 * YEAR_S
ROUTINE_SKIPS = {"title", "empty", "repeated header", "not an uplink", "another device"}


def read(source: LogSource, options: LogOptions, priority_labels: Mapping[str, float]) -> Log:
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the log"
    try:
        with connect() as database, tempfile.TemporaryDirectory() as scratch:
            if isinstance(source, str | os.PathLike):
                table = open_file(database, Path(source), Path(scratch))
            else:
                table = open_frame(database, source)
            log = _read_table(name, database, table, options, priority_labels)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error, csv.Error, RecursionError, duckdb.Error) as error:
        raise InputError(f"{name}: cannot be read: {_first_lines(error)}") from None
    for reason, count in log.reading.skipped.items():
        if reason not in ROUTINE_SKIPS:
            logging.getLogger("multirat").warning(f"{name}: rows skipped as {reason}: {count:,}")
    return log


def _first_lines(error: Exception) -> str:
    """DuckDB goes on to suggest options of its own."""
    return " ".join(str(error).partition("\n\n")[0].partition("Possible ")[0].split())[:400]


def _read_table(
    name: str, database: Database, table: Table, options: LogOptions, labels: Mapping[str, float]
) -> Log:
    if not any(table.sample.values()):
        raise InputError("has no packets: nothing readable follows line 1")
    zone = find_zone(options.timezone) if options.timezone else None
    columns = choose_columns(table, options)
    scan = Scan(database, table, columns, options, labels)
    device, names = _pick_devices(scan, options.device)
    time_format, time_s = _read_times(scan)
    size_bytes = _read_sizes(scan)
    priority = _read_priorities(scan, options.priority_max, labels)
    _skip_strays(scan, time_s)
    if not scan.kept.any():
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in scan.skipped.items())
        raise InputError(f"has no packets; rows skipped: {reasons}")

    rows = np.flatnonzero(scan.kept)
    is_absolute = scan.fetch("is_absolute")
    rows = rows[np.argsort(device[rows], kind="stable")]
    devices = []
    for own in np.split(rows, 1 + np.flatnonzero(np.diff(device[rows]))):
        own_s = on_local_clock(time_s[own], is_absolute[own], zone) if zone else time_s[own]
        if (own_s[1:] < own_s[:-1]).any():
            order = np.argsort(own_s, kind="stable")
            own, own_s = own[order], own_s[order]
        sizes = None if size_bytes is None else size_bytes[own].astype(np.int64)
        priorities = None if priority is None else priority[own]
        devices.append(DeviceLog(names[device[own[0]]], own_s, sizes, priorities))
    reading = Reading(
        format=f"{columns.server} ({table.format})" if columns.server else table.format,
        columns=columns.roles,
        unused_columns=tuple(column for column in table.sample if column not in columns.used),
        time_format=time_format,
        timezone=options.timezone or ("UTC" if is_absolute[rows].all() else "as written"),
        rows=len(rows) + sum(scan.skipped.values()),
        skipped=scan.skipped,
    )
    return Log(name, tuple(sorted(devices, key=lambda one: one.name)), reading)


def _pick_devices(scan: Scan, wanted: str | None) -> tuple[Rows, list[str]]:
    """Each row's device, and the devices' names."""
    device, aliases = scan.devices()
    names = [next(iter(known), "node") for known in aliases]
    if len(set(names)) < len(names):
        names = [" ".join(known) for known in aliases]
    if wanted is not None:
        if not scan.columns.devices:
            raise InputError("--device: no column names devices; give --device-column")
        matches = [n for n, known in enumerate(aliases) if wanted in (*known, names[n])] or [
            n for n, known in enumerate(aliases) if wanted.strip().lower() in map(str.lower, known)
        ]
        if not matches:
            raise InputError(f"--device: no device {wanted!r}; {suggest(wanted, names[:50])}")
        scan.skip(~np.isin(device, matches), "another device")
    return device, names


def _read_times(scan: Scan) -> tuple[str, Rows]:
    readings = scan.readings("time")
    is_bad = {key: ~((s > EARLIEST_S) & (s < LATEST_S)) for key, s in readings.items()}
    key = _likeliest(scan, readings, is_bad, "the dates read", "--time-format")
    scan.refuse(is_bad[key], scan.columns.time, "is not a time like the others", "--time-format")
    return key, readings[key]


def _read_sizes(scan: Scan) -> Rows | None:
    columns, readings = scan.columns, scan.readings("size")
    if columns.payload and not columns.server:
        scan.skip(scan.fetch("lacks_payload"), "having no payload")
    if not readings:
        return None
    is_bad = {k: ~((n >= 0) & (n <= MAX_BYTES) & (n == np.floor(n))) for k, n in readings.items()}
    key = _likeliest(scan, readings, is_bad, "the payloads read", "--payload-encoding")
    problem = "is not a plain whole number of bytes" if columns.size else f"is not {key}"
    scan.refuse(
        is_bad[key], (columns.size or columns.payload or "",), problem, "--size-column none"
    )
    return readings[key]


def _likeliest(
    scan: Scan, readings: dict[str, Rows], is_bad: dict[str, Rows], what: str, option: str
) -> str:
    """The reading that fits most rows. If two fit as many and differ, the user must choose."""
    misses = {key: np.count_nonzero(bad & scan.kept) for key, bad in is_bad.items()}
    best, *equals = [key for key in misses if misses[key] == min(misses.values())]
    for other in equals:
        differs = (readings[best] != readings[other]) & scan.kept & ~is_bad[best]
        if differs.any():
            raise InputError(
                f"{scan.table.locate(int(differs.argmax()))}: {what} both as {best} and "
                f"as {other}; "
                f"give {option} {best} or {option} {other}"
            )
    return best


def _read_priorities(scan: Scan, top: float | None, labels: Mapping[str, float]) -> Rows | None:
    if scan.columns.priority is None:
        return None
    if top is not None and not 0 < top < np.inf:
        raise InputError("--priority-max must be above zero")
    column, priority = (scan.columns.priority,), scan.readings("priority")["number"] / (top or 1)
    problem = f"is not a number or one of {', '.join(labels)}" if labels else "is not a number"
    fix = "a scenario with traffic.priority_labels, or --priority-column none"
    scan.refuse(np.isnan(priority), column, problem, fix)
    outside = ~((priority >= 0) & (priority <= 1))
    fix = "--priority-max for another scale, or priority_labels in the scenario's [traffic]"
    scan.refuse(outside, column, f"is outside 0 to {top or 1:g}", fix)
    return priority


def _skip_strays(scan: Scan, time_s: Rows) -> None:
    """A node that has lost its clock reports 1970, or some other far-off year."""
    kept_s = time_s[scan.kept]
    if not len(kept_s) or np.ptp(kept_s) < STRAY_GAP_S:
        return
    kept_s.sort()
    clusters = np.split(kept_s, 1 + np.flatnonzero(np.diff(kept_s) > STRAY_GAP_S))
    bulk = max(reversed(clusters), key=len)
    for cluster in clusters:
        is_reset = cluster[-1] < 10 * YEAR_S < 30 * YEAR_S < bulk[0]
        if cluster is not bulk and (is_reset or len(cluster) <= max(STRAY_SHARE * len(bulk), 1)):
            scan.skip((time_s >= cluster[0]) & (time_s <= cluster[-1]), "stray dates")
    if np.ptp(time_s[scan.kept]) > MAX_SPAN_S:
        raise InputError("spans over 100 years; if its times are not seconds, give --time-format")
