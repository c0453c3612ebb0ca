"""Which columns hold the time, size, priority and device. Where two could, the user chooses."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from multirat.errors import InputError, suggest
from multirat.logs.options import LogOptions
from multirat.logs.tables import Table
from multirat.logs.times import is_clock, is_date, is_epoch, is_number

_TIME = re.compile(
    r"(unix|epoch|elapsed)?(t|ts|time|timestamp|epoch|seconds)(in)?(s|secs?|seconds|ms|us|ns)?"
)
_TIMELIKE = re.compile(r".*(time|date|epoch|stamp).*|.*at|ts")
_SIZE = re.compile(
    r"(packet|payload|pkt|msg|message|data|frame)?(size|length|len|bytes)(in)?(b|bytes)?"
)
_PAYLOAD = re.compile(r"data|(frm|raw|hex|base64)?payload(raw|hex|base64|b64)?")
_PRIORITY = re.compile(r"(packet|msg|message)?(priority|prio|importance)(level|01)?")
# From the surest sign of a device to the least sure.
_DEVICES = [
    re.compile(pattern)
    for pattern in (
        r"(dev|device)eui|eui|imei",
        r"(dev|device|node|sensor|logger|tracker|station|mote)id",
        r"(device|node|sensor|logger|tracker|station)(name)?",
        r"serial(number)?|devaddr|mac(address)?|name",
    )
]
_ENCODED = re.compile(r"[\w+/=: -]*")


@dataclass(frozen=True)
class Columns:
    """`devices` tells devices apart by its first; `--device` may name a value of any."""

    time: tuple[str, ...]  # two where the date and the clock are apart
    size: str | None = None
    payload: str | None = None
    priority: str | None = None
    devices: tuple[str, ...] = ()
    payload_encoding: str | None = None
    uplink_signs: tuple[str, ...] = ()  # a server's record is a packet if it has any of these
    server: str | None = None

    @property
    def roles(self) -> dict[str, str]:
        named = {"time": " + ".join(self.time), "size": self.size, "payload": self.payload}
        named |= {"priority": self.priority, "device": ", ".join(self.devices)}
        return {role: name for role, name in named.items() if name}

    @property
    def used(self) -> list[str]:
        names = (
            *self.time,
            self.size,
            self.payload,
            self.priority,
            *self.devices,
            *self.uplink_signs,
        )
        return list(dict.fromkeys(filter(None, names)))


def plain(name: str) -> str:
    """A column's own name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.rpartition(".")[2].lower())


def choose_columns(table: Table, options: LogOptions) -> Columns:
    known = _server_columns(table)
    time = (
        _find_time(table, options.time_column) if options.time_column or not known else known.time
    )
    columns = replace(known, time=time) if known else Columns(time)
    if options.size_column and options.payload_column and not _is_none(options.size_column):
        raise InputError("give --size-column or --payload-column, not both")
    if options.payload_column:
        columns = replace(columns, payload=_find(table, options.payload_column, "payload"))
    elif options.size_column:
        columns = replace(columns, size=_find(table, options.size_column, "size"), payload=None)
    elif not known:
        size = _only(_named(table, _SIZE), "size")
        encoded = [n for n in _named(table, _PAYLOAD) if _mostly(table, n, _ENCODED.fullmatch)]
        columns = replace(columns, size=size, payload=None if size else _only(encoded, "payload"))
    if options.priority_column:
        columns = replace(columns, priority=_find(table, options.priority_column, "priority"))
    elif not known:
        columns = replace(columns, priority=_only(_named(table, _PRIORITY), "priority"))
    if options.device_column:
        device = _find(table, options.device_column, "device")
        columns = replace(columns, devices=(device,) if device else ())
    elif not known:
        columns = replace(
            columns,
            devices=tuple(n for sign in _DEVICES for n in _named(table, sign) if _is_device(n)),
        )
    return replace(columns, payload_encoding=options.payload_encoding or columns.payload_encoding)


def _is_device(name: str) -> bool:
    """A gateway's EUI, or the name of something nested, says nothing of the node."""
    parent = name.rpartition(".")[0].lower()
    return not parent or bool(re.search("dev|node", name.lower()))


def _server_columns(table: Table) -> Columns | None:
    """The Things Stack and ChirpStack leave out zero and empty fields, so no one field is sure."""
    for top in ("", "result."):
        if f"{top}end_device_ids.device_id" in table.sample and "JSON" in table.format:
            return Columns(
                time=(f"{top}received_at",),
                payload=f"{top}uplink_message.frm_payload",
                devices=(f"{top}end_device_ids.device_id", f"{top}end_device_ids.dev_eui"),
                payload_encoding="base64",
                uplink_signs=(f"{top}uplink_message",),
                server="The Things Stack v3",
            )
    if {"deviceInfo.devEui", "deviceInfo.deviceName"} & set(
        table.sample
    ) and "JSON" in table.format:
        return Columns(
            time=("time",),
            payload="data",
            devices=tuple(
                n for n in ("deviceInfo.devEui", "deviceInfo.deviceName") if n in table.sample
            ),
            payload_encoding="base64",
            # Not `txInfo`, which downlink acknowledgements have too.
            uplink_signs=("data", "fCnt", "fPort", "rxInfo"),
            server="ChirpStack v4",
        )
    return None


def _named(table: Table, pattern: re.Pattern[str]) -> list[str]:
    return [name for name in table.sample if pattern.fullmatch(plain(name))]


def _mostly(table: Table, name: str, test: Callable[[str], object]) -> bool:
    values = table.sample[name]
    some = values[:: len(values) // 50 + 1]
    return 2 * sum(bool(test(value)) for value in some) >= len(some) > 0


def _only(names: list[str], role: str) -> str | None:
    if len(names) > 1:
        raise InputError(
            f"{' and '.join(map(repr, names))} could each be the {role}; choose with "
            f"--{role}-column"
        )
    return names[0] if names else None


def _is_none(given: str) -> bool:
    return given.strip().lower() == "none"


def _find(table: Table, given: str, role: str) -> str | None:
    names = list(table.sample)
    alike = [name for name in names if name.lower() == given.strip().lower()]
    if given in names or len(alike) == 1:
        return given if given in names else alike[0]
    if given.isdecimal() and 1 <= int(given) <= len(names):
        return names[int(given) - 1]
    if role != "time" and _is_none(given):
        return None
    raise InputError(f"--{role}-column: no column {given!r}; {suggest(given, names)}")


def _find_time(table: Table, given: str | None) -> tuple[str, ...]:
    if given:
        parts = [given] if given in table.sample else given.split("+", 1)
        return tuple(filter(None, (_find(table, part, "time") for part in parts)))
    dated = [name for name in table.sample if _mostly(table, name, is_date)]
    full = [name for name in dated if any(":" in value for value in table.sample[name])]
    clocks = [name for name in table.sample if _mostly(table, name, is_clock)]
    epochs = [name for name in table.sample if _mostly(table, name, is_epoch)]
    counted = [name for name in _named(table, _TIME) if _mostly(table, name, is_number)]
    counted += [name for name in epochs if _TIMELIKE.fullmatch(plain(name)) and name not in counted]
    if not full and not counted and len(dated) == len(clocks) == 1:
        return dated[0], clocks[0]
    found = _only(full + counted or epochs or _named(table, _TIME), "time")
    if found is None:
        names = ", ".join(list(table.sample)[:30])
        raise InputError(
            f"no column looks like a time of day; choose one of {names} with --time-column"
        )
    return (found,)
