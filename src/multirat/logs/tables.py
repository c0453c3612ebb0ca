"""Any file or frame as a table of text, with nested fields named by dots."""

import csv
import glob
import gzip
import io
import itertools
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from multirat.errors import InputError
from multirat.logs.database import Database, identifier, literal
from multirat.logs.layout import find_layout

MAX_FILE_BYTES = 2_000_000_000
MAX_COLUMNS = 2000
HEAD_BYTES, HEAD_LINES, SAMPLE_ROWS = 1_000_000, 200, 2000


@dataclass
class Table:
    """`query(names)` selects those columns as text, called c0, c1..., and `broken` and `empty`."""

    format: str
    sample: dict[str, list[str]]  # for each column, its first values that are not blank
    query: Callable[[list[str]], str]
    locate: Callable[[int], str] = lambda row: f"row {row + 1}"
    has_header: bool = True
    decimal_commas: bool = False
    skipped: dict[str, int] = field(default_factory=dict)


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
    with _open(path, is_gzip) as file:
        head = file.read(HEAD_BYTES)
    if head.startswith(b"PAR1"):
        path = _plain_copy(path, is_gzip, scratch, 0) if is_gzip else path
        database.execute(f"CREATE VIEW given AS FROM read_parquet({_source(path)})")
        return _typed_table(database, "Parquet")
    if head.startswith(b"PK\x03\x04"):
        raise InputError("is a workbook or a zip archive; save the sheet as CSV")
    text = io.TextIOWrapper(
        io.BytesIO(
            head[: head.rfind(b"\n") + 1] if len(head) == HEAD_BYTES and b"\n" in head else head
        ),
        "utf-8-sig",
    ).read()
    if not text.strip(" \t\n;,|"):
        raise InputError("is empty: line 1 should hold a header or a packet")
    if text.lstrip()[0] not in "[{":
        return _csv_table(database, path, is_gzip, text.splitlines(keepends=True)[:HEAD_LINES])
    if head.startswith(b"\xef\xbb\xbf"):  # DuckDB's JSON reader refuses a byte-order mark
        path, is_gzip = _plain_copy(path, is_gzip, scratch, 3), False
    return _json_table(database, path, is_gzip, text.lstrip())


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
    column = np.ravel(values)
    return (
        column.astype("M8[us]")
        if column.dtype.kind == "M"
        else column.astype(object)
        if column.dtype.kind == "U"
        else column
    )


def _open(path: Path, is_gzip: bool) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if is_gzip else path.open("rb")


def _plain_copy(path: Path, is_gzip: bool, scratch: Path, skipped_bytes: int) -> Path:
    with _open(path, is_gzip) as file, (scratch / "log").open("wb") as copy:
        file.read(skipped_bytes)
        shutil.copyfileobj(file, copy)
    return scratch / "log"


def _lines(path: Path, is_gzip: bool) -> Iterator[str]:
    with io.TextIOWrapper(_open(path, is_gzip), "utf-8-sig") as text:
        yield from text


def _source(path: Path, is_gzip: bool | None = None) -> str:
    """Arguments that name one local file: DuckDB would expand a pattern, or fetch a URL."""
    compression = (
        "" if is_gzip is None else f", compression = '{'gzip' if is_gzip else 'uncompressed'}'"
    )
    return f"{literal(glob.escape(str(path.absolute())))}, hive_partitioning = false{compression}"


def _select(cells: Iterable[str], source: str, broken: str = "false", empty: str = "false") -> str:
    columns = "".join(f"{cell} AS c{index}, " for index, cell in enumerate(cells))
    return f"SELECT {columns}{broken} AS broken, {empty} AS empty FROM {source}"


def _sample(names: Iterable[str], rows: list[Any]) -> dict[str, list[str]]:
    return {
        name: [text for row in rows if (text := (row[index] or "").strip())]
        for index, name in enumerate(names)
    }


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
    rows = database.execute(f"{_select(cells.values(), 'given')} LIMIT {SAMPLE_ROWS}").fetchall()
    empty = f"concat({', '.join(cells.values()) or 'NULL'}) = ''"
    return Table(
        format,
        _sample(cells, rows),
        lambda names: _select(map(cells.__getitem__, names), "given", empty=empty),
    )


def _csv_table(database: Database, path: Path, is_gzip: bool, head: list[str]) -> Table:
    layout = find_layout(head)
    if layout.width > MAX_COLUMNS:
        raise InputError(f"has more than {MAX_COLUMNS:,} columns")
    names: list[str] = []
    for position, name in enumerate(layout.names or [""] * layout.width, start=1):
        names.append(f"{name} ({position})" if name in names else name or str(position))

    def rows() -> Iterator[tuple[int, list[str]]]:
        lines = itertools.islice(_lines(path, is_gzip), layout.skipped_lines, None)
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True)
        return (
            (layout.skipped_lines + reader.line_num, row)
            for row in reader
            if row or layout.width == 1
        )

    # One spare column and a null string that never occurs make short and long rows visible.
    cells = [f"f{index}" for index in range(layout.width + 1)]
    source = (
        f"read_csv({_source(path, is_gzip)}, delim = {literal(layout.delimiter)}, quote = '\"', "
        f"escape = '\"', header = false, skip = {layout.skipped_lines}, auto_detect = false, "
        f"null_padding = true, strict_mode = false, nullstr = chr(1), parallel = {_is_one_line_a_row(head, layout.delimiter)}, "
        f"columns = {dict.fromkeys(cells, 'VARCHAR')})"
    )
    filled = max((n for n, name in enumerate(layout.names or names) if name), default=0)
    broken = f"({cells[filled]} IS NULL OR coalesce(trim({cells[-1]}), '') <> '')"
    empty = f"trim(concat({', '.join(cells)}), ' \t') = ''"
    first_rows = [[*row, *[""] * layout.width] for _, row in itertools.islice(rows(), SAMPLE_ROWS)]
    return Table(
        format={"\t": "TSV", ",": "CSV"}.get(layout.delimiter, f"CSV with {layout.delimiter}"),
        sample=_sample(names, first_rows),
        query=lambda wanted: _select((f"f{names.index(n)}" for n in wanted), source, broken, empty),
        locate=lambda row: f"line {next(itertools.islice(rows(), row, None), ('?',))[0]}",
        has_header=layout.names is not None,
        decimal_commas=layout.delimiter != ",",
        skipped={"title": layout.title_rows},
    )


def _is_one_line_a_row(head: list[str], delimiter: str) -> bool:
    """DuckDB pads rows in parallel only where no quoted cell spans lines."""
    return not any('"' in line for line in head)


def _json_table(database: Database, path: Path, is_gzip: bool, head: str) -> Table:
    first_line, _, rest = head.partition("\n")
    is_lines = head[0] == "{" and first_line.rstrip() != "{" and bool(rest.strip())
    shape = "newline_delimited" if is_lines else "array" if head[0] == "[" else "unstructured"
    source = (
        f"read_json_objects({_source(path, is_gzip)}, format = '{shape}', "
        f"ignore_errors = {is_lines}, maximum_object_size = {2**24 if shape != 'unstructured' else 2**27})"
    )

    def first_records() -> list[Any]:
        texts = database.execute(f"SELECT json FROM {source} LIMIT {SAMPLE_ROWS}").fetchall()
        return [json.loads(text) for (text,) in texts if text]

    records = first_records()
    if len(records) == 1 and isinstance(records[0], dict):
        lists = [key for key, value in records[0].items() if isinstance(value, list) and value]
        if len(lists) == 1 and not any(isinstance(value, dict) for value in records[0].values()):
            inner = f"(json -> {literal(_pointer((lists[0],)))})::JSON[]"  # as in {"rows": [...]}
            source = f"(SELECT unnest({inner}) AS json FROM {source})"
            records = first_records()
    sample: dict[str, list[str]] = {}
    pointers = {}
    for keys, value in itertools.chain.from_iterable(map(_leaves, records)):
        pointers.setdefault(name := ".".join(keys), _pointer(keys))
        sample.setdefault(name, []).extend([] if value in (None, "") else [str(value).strip()])

    def query(names: list[str]) -> str:
        paths = ", ".join(literal(pointers.get(n) or _pointer(tuple(n.split(".")))) for n in names)
        extracted = f"(SELECT json_extract_string(json, [{paths}]) AS cells FROM {source})"
        return _select((f"cells[{n + 1}]" for n in range(len(names))), extracted, "cells IS NULL")

    def locate(row: int) -> str:
        if not is_lines:
            return f"record {row + 1}"
        numbers = (n for n, line in enumerate(_lines(path, is_gzip), start=1) if line.strip())
        return f"line {next(itertools.islice(numbers, row, None))}"

    return Table("JSON Lines" if is_lines else "JSON", sample, query, locate)


def _pointer(keys: tuple[str, ...]) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)


def _leaves(record: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(record, dict):
        for key, value in record.items():
            yield from _leaves(value, (*keys, key))
    elif keys and not isinstance(record, list):
        yield keys, record
