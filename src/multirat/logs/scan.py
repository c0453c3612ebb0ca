"""One pass over a table, and the account of which of its rows are still kept."""

from collections.abc import Mapping

import numpy as np

from multirat.errors import InputError
from multirat.logs.columns import Columns, plain
from multirat.logs.database import Database, literal
from multirat.logs.numbers import payload_sizes_sql, priority_sql, size_sql
from multirat.logs.options import LogOptions
from multirat.logs.tables import Table
from multirat.logs.times import time_readings
from multirat.traffic.episode import Rows

MAX_ROWS = 30_000_000
SKIPS = ("empty", "repeated header", "not an uplink")
BROKEN = len(SKIPS) + 1


class Scan:
    """Reads every value in each way that it could be meant, for the reader to choose among."""

    def __init__(
        self,
        database: Database,
        table: Table,
        columns: Columns,
        options: LogOptions,
        labels: Mapping[str, float],
    ) -> None:
        self._database, self.table, self.columns = database, table, columns
        self._skips_bad_rows = options.skip_bad_rows
        self._cells = cells = {name: f"c{index}" for index, name in enumerate(columns.used)}
        time = " || ' ' || ".join(f"trim({cells[name]})" for name in columns.time)
        time = time if len(columns.time) > 1 else cells[columns.time[0]]
        samples = zip(*(table.sample.get(name, []) for name in columns.time), strict=False)
        sample = [" ".join(parts) for parts in samples]
        times = time_readings(
            time, columns.time[0], sample, options.time_format, table.decimal_commas
        )
        self._readings = {"time": times.seconds, "size": self._size_readings(), "priority": {}}
        if columns.priority:
            self._readings["priority"] = {"number": priority_sql(cells[columns.priority], labels)}

        selected = {
            f"{role}{index}": f"coalesce(({sql})::DOUBLE, 'nan')"
            for role, ways in self._readings.items()
            for index, sql in enumerate(ways.values())
        }
        selected["is_absolute"] = f"coalesce({times.is_absolute}, false)"
        selected |= {
            f"device{n}": f"trim(replace({cells[name]}, chr(0), ''))"
            for n, name in enumerate(columns.devices)
        }
        if columns.payload:
            selected["lacks_payload"] = f"coalesce({cells[columns.payload]}, '') = ''"
        is_other = (
            " AND ".join(f"{cells[name]} IS NULL" for name in columns.uplink_signs) or "false"
        )
        is_header = f"trim({cells[columns.time[0]]}, ' \ufeff') = {literal(columns.time[0])}"
        selected["state"] = (
            f"CASE WHEN isnan(time0) AND empty THEN 1 WHEN broken THEN {BROKEN} WHEN "
            f"{is_other} THEN 3 "
            f"WHEN isnan(time0) AND {table.has_header} AND {is_header} THEN 2 ELSE 0 END::TINYINT"
        )
        fields = ", ".join(f"{sql} AS {name}" for name, sql in selected.items())
        database.execute(
            f"CREATE TEMP TABLE scan AS SELECT {fields} FROM ({table.query(columns.used)})"
        )
        state = self.fetch("state")
        if len(state) > MAX_ROWS:
            raise InputError(f"past the limit of {MAX_ROWS:,} rows; split it by date or device")
        self.kept = np.ones(len(state), bool)
        self.skipped = {reason: count for reason, count in table.skipped.items() if count}
        for code, reason in enumerate(SKIPS, start=1):
            self.skip(state == code, reason)
        self.refuse(state == BROKEN, (), "is cut off, or does not have the others' fields", "")

    def _size_readings(self) -> dict[str, str]:
        columns = self.columns
        if columns.size:
            return {"bytes": size_sql(self._cells[columns.size])}
        if not columns.payload:
            return {}
        ways = payload_sizes_sql(f"coalesce({self._cells[columns.payload]}, '')")
        named = [way for way in ways if way in plain(columns.payload)]
        return {
            way: ways[way]
            for way in ([columns.payload_encoding] if columns.payload_encoding else named or ways)
        }

    def fetch(self, sql: str) -> Rows:
        return np.asarray(self._database.execute(f"SELECT {sql} AS x FROM scan").fetchnumpy()["x"])

    def readings(self, role: str) -> dict[str, Rows]:
        return {way: self.fetch(f"{role}{n}") for n, way in enumerate(self._readings[role])}

    def devices(self) -> tuple[Rows, list[list[str]]]:
        """Each row's device as a number, and each device's names, the most readable first."""
        columns = self.columns.devices
        if not columns:
            return np.zeros(len(self.kept), np.int8), [[]]
        named = ", ".join(f"nullif(device{n}, '')" for n in range(len(columns)))
        key = f"coalesce({named}, '')"
        order = sorted(range(len(columns)), key=lambda n: "name" not in plain(columns[n]))
        names = ", ".join(f"min(device{n})" for n in order)
        rows = self._database.execute(
            f"SELECT {key} AS id, {names} FROM scan WHERE state = 0 GROUP BY id ORDER BY id"
        ).fetchall()
        keys = ", ".join(literal(row[0]) for row in rows) or "''"
        self._database.execute(f"CREATE TYPE device AS ENUM ({keys})")
        numbers = self.fetch(f"coalesce(enum_code(try_cast({key} AS device)), 0)::INTEGER")
        return numbers, [list(dict.fromkeys(filter(None, row[1:]))) for row in rows]

    def skip(self, rows: Rows, reason: str) -> None:
        if count := int(np.count_nonzero(rows & self.kept)):
            self.skipped[reason] = self.skipped.get(reason, 0) + count
            self.kept &= ~rows

    def refuse(self, rows: Rows, columns: tuple[str, ...], problem: str, fix: str) -> None:
        """Stop at the first of these rows that is still kept, unless bad rows are to be skipped."""
        rows = rows & self.kept
        if self._skips_bad_rows or not rows.any():
            return self.skip(rows, "unreadable")
        row, count = int(rows.argmax()), int(rows.sum())
        subject = "it"
        if columns:
            query = f"{self.table.query(list(columns))} LIMIT 1 OFFSET {row}"
            text = " ".join(cell or "" for cell in self._database.execute(query).fetchall()[0][:-2])
            subject = f"{' + '.join(columns)} {text[:80]!r}"
        others = f" (as on {count - 1:,} more)" * (count > 1)
        options = f"{fix}, or --skip-bad-rows" if fix else "--skip-bad-rows"
        raise InputError(
            f"{self.table.locate(row)}: {subject} {problem}{others}; mend it, or give {options}"
        )
