"""Opening a file, by what is in it and not by its name, or a data frame."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from multirat.errors import InputError
from multirat.logs.database import Database, identifier
from multirat.logs.delimited import csv_table
from multirat.logs.records import json_table
from multirat.logs.tables import (
    SAMPLE_ROWS,
    Table,
    file_sql,
    open_bytes,
    plain_copy,
    sample_of,
    select_sql,
)

MAX_FILE_BYTES = 2_000_000_000
HEAD_CHARACTERS, HEAD_LINES = 1_000_000, 200


def open_file(database: Database, path: Path, scratch: Path) -> Table:
    if not path.is_file():
        raise InputError("is not a regular file" if path.exists() else "no such file")
    with path.open("rb") as file:
        is_gzip, size = file.read(2) == b"\x1f\x8b", path.stat().st_size
        if is_gzip:
            file.seek(-min(4, size), os.SEEK_END)
            size = max(size, int.from_bytes(file.read(), "little"))
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"past the limit of {MAX_FILE_BYTES / 1e9:g} GB; split it by date or device"
        )
    with open_bytes(path, is_gzip) as content:
        head = content.read(4)
    if head.startswith(b"PAR1"):
        path = plain_copy(path, is_gzip, scratch, 0) if is_gzip else path
        database.execute(f"CREATE VIEW given AS FROM read_parquet({file_sql(path)})")
        return _typed_table(database, "Parquet")
    if head.startswith(b"PK\x03\x04"):
        raise InputError("is a workbook or a zip archive; save the sheet as CSV")
    with io.TextIOWrapper(open_bytes(path, is_gzip), "utf-8-sig") as lines:
        text = lines.read(HEAD_CHARACTERS)
    if not text.strip(" \t\n;,|"):
        raise InputError("is empty: line 1 should hold a header or a packet")
    if text.lstrip()[0] not in "[{":
        return csv_table(database, path, is_gzip, text.splitlines(keepends=True)[:HEAD_LINES])
    if head.startswith(b"\xef\xbb\xbf"):  # DuckDB's JSON reader refuses a byte-order mark
        path, is_gzip = plain_copy(path, is_gzip, scratch, 3), False
    return json_table(database, path, is_gzip, text.lstrip())


def open_frame(database: Database, frame: Any) -> Table:
    if isinstance(frame, Mapping):
        frame = {str(name): _as_column(values) for name, values in frame.items()}
        if len({values.shape for values in frame.values()}) != 1:
            raise InputError("needs columns of one length")
    elif any(getattr(getattr(frame, "index", None), "names", ())):
        frame = frame.reset_index()  # a pandas frame indexed by time
    database.register("given", frame)
    return _typed_table(database, "data frame")


def _as_column(values: Any) -> Any:
    """In a type that DuckDB takes."""
    column = np.ravel(values)
    return column.astype({"M": "M8[us]", "U": "O"}.get(column.dtype.kind, column.dtype), copy=False)


def _typed_table(database: Database, format: str) -> Table:
    def leaves(
        fields: Iterable[tuple[str, Any]], parent: str, sql: str
    ) -> Iterator[tuple[str, str]]:
        for name, kind in fields:
            cell = sql + identifier(name)
            if kind.id == "struct":
                yield from leaves(kind.children, f"{parent}{name}.", f"{cell}.")
            elif kind.id not in ("list", "map", "array"):
                yield (
                    parent + name,
                    f"'0x' || hex({cell})" if kind.id == "blob" else f"{cell}::VARCHAR",
                )

    given = database.sql("FROM given")
    cells = dict(leaves(zip(given.columns, given.types, strict=True), "", "given."))
    rows = database.execute(f"{select_sql(cells.values(), 'given')} LIMIT {SAMPLE_ROWS}").fetchall()
    empty = f"concat({', '.join(cells.values()) or 'NULL'}) = ''"
    return Table(
        format,
        sample_of(cells, rows),
        lambda names: select_sql(map(cells.__getitem__, names), "given", empty=empty),
    )
