"""JSON and JSON Lines as a table."""

import itertools
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from multirat.logs.database import Database, literal
from multirat.logs.tables import SAMPLE_ROWS, Table, file_sql, select_sql, text_lines

MAX_RECORD_BYTES, MAX_DOCUMENT_BYTES = 2**24, 2**27


def json_table(database: Database, path: Path, is_gzip: bool, head: str) -> Table:
    first_line, _, rest = head.partition("\n")
    is_lines = head[0] == "{" and first_line.rstrip() != "{" and bool(rest.strip())
    shape = "newline_delimited" if is_lines else "array" if head[0] == "[" else "unstructured"
    most_bytes = MAX_DOCUMENT_BYTES if shape == "unstructured" else MAX_RECORD_BYTES
    source = (
        f"read_json_objects({file_sql(path, is_gzip)}, format = '{shape}', "
        f"ignore_errors = {is_lines}, maximum_object_size = {most_bytes})"
    )

    def first_records() -> list[Any]:
        texts = database.execute(f"SELECT json FROM {source} LIMIT {SAMPLE_ROWS}").fetchall()
        records = []
        for (text,) in texts:
            with suppress(TypeError, ValueError):  # the scan names the line of a broken one
                records.append(json.loads(text))
        return records

    records = first_records()
    if len(records) == 1 and isinstance(records[0], dict):
        lists = [key for key, value in records[0].items() if isinstance(value, list) and value]
        if len(lists) == 1 and not any(isinstance(value, dict) for value in records[0].values()):
            inner = f"(json -> {literal(_pointer((lists[0],)))})::JSON[]"  # as in {"rows": [...]}
            source = f"(SELECT unnest({inner}) AS json FROM {source})"
            records = first_records()
    sample: dict[str, list[str]] = {}
    pointers: dict[str, str] = {}
    for keys, value in itertools.chain.from_iterable(map(_leaves, records)):
        pointers.setdefault(name := ".".join(keys), _pointer(keys))
        sample.setdefault(name, []).extend([] if value in (None, "") else [str(value).strip()])

    def query(names: list[str]) -> str:
        paths = ", ".join(literal(pointers.get(n) or _pointer(tuple(n.split(".")))) for n in names)
        extracted = f"(SELECT json_extract_string(json, [{paths}]) AS cells FROM {source})"
        return select_sql(
            (f"cells[{n + 1}]" for n in range(len(names))), extracted, "cells IS NULL"
        )

    def locate(row: int) -> str:
        if not is_lines:
            return f"record {row + 1}"
        numbers = (n for n, line in enumerate(text_lines(path, is_gzip), start=1) if line.strip())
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
