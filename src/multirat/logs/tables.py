"""A log as a table of text, whatever its format, with nested fields named by dots."""

import glob
import gzip
import io
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from multirat.logs.database import literal

SAMPLE_ROWS = 2000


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


def open_bytes(path: Path, is_gzip: bool) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if is_gzip else path.open("rb")


def plain_copy(path: Path, is_gzip: bool, scratch: Path, skipped_bytes: int) -> Path:
    with open_bytes(path, is_gzip) as file, (scratch / "log").open("wb") as copy:
        file.read(skipped_bytes)
        shutil.copyfileobj(file, copy)
    return scratch / "log"


def text_lines(path: Path, is_gzip: bool) -> Iterator[str]:
    with io.TextIOWrapper(open_bytes(path, is_gzip), "utf-8-sig") as text:
        yield from text


def file_sql(path: Path, is_gzip: bool | None = None) -> str:
    """Arguments that name one local file: DuckDB would expand a pattern, or fetch a URL."""
    compression = (
        "" if is_gzip is None else f", compression = '{'gzip' if is_gzip else 'uncompressed'}'"
    )
    return f"{literal(glob.escape(str(path.absolute())))}, hive_partitioning = false{compression}"


def select_sql(
    cells: Iterable[str], source: str, broken: str = "false", empty: str = "false"
) -> str:
    columns = "".join(f"{cell} AS c{index}, " for index, cell in enumerate(cells))
    return f"SELECT {columns}{broken} AS broken, {empty} AS empty FROM {source}"


def sample_of(names: Iterable[str], rows: list[Any]) -> dict[str, list[str]]:
    return {
        name: [text for row in rows if (text := (row[index] or "").strip())]
        for index, name in enumerate(names)
    }
