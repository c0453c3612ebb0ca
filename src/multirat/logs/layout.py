"""Finding a delimited table's separator and header, below any title."""

import csv
import re
from collections import Counter
from typing import NamedTuple

DELIMITERS = "\t;|,"  # commas last: beside another separator they are decimal marks
_VALUE = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?\s*%?|.*\d[-/.:]\d+[-/.:]\d.*|.*\d:\d\d.*", re.I)
_TIME_WORD = re.compile(r"time|date|^ts?$|_at$|epoch", re.I)


class Layout(NamedTuple):
    delimiter: str
    names: list[str] | None
    width: int
    skipped_lines: int  # up to the first row of data
    title_rows: int


def _split(lines: list[str], delimiter: str) -> list[tuple[int, list[str]]]:
    """Rows that are not empty, each with the number of its last line."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    return [(line, row) for line, row in rows if any(row)]


def _values(row: list[str]) -> tuple[bool, ...]:
    return tuple(len(cell) < 64 and bool(_VALUE.fullmatch(cell)) for cell in row)


def find_layout(lines: list[str]) -> Layout:
    """`lines` are a file's first, and at least one is not blank."""
    for delimiter in DELIMITERS:
        rows = _split(lines, delimiter)
        later = rows[len(rows) // 2 :]
        if 2 * sum(len(row) > 1 for _, row in later) >= len(later) > 0:
            break
    shapes = Counter(_values(row) for _, row in rows if any(_values(row)))
    # Of equally common shapes the fullest is the data: titles and cut rows have few values.
    usual = max(shapes, key=lambda shape: (shapes[shape], sum(shape), len(shape)), default=None)
    first = next((n for n, (_, row) in enumerate(rows) if _values(row) == usual), len(rows))

    def likeness_to_header(index: int) -> tuple[bool, bool, int, int]:
        row = rows[index][1]
        has_time = any(_TIME_WORD.search(cell) for cell in row)
        return not any(_values(row)), has_time, sum(map(bool, row)), index

    width = len(usual or rows[0][1])
    headers = [
        index
        for index, (_, row) in enumerate(rows[:first])
        if sum(map(bool, row)) >= min(2, sum(usual or ())) and any(likeness_to_header(index)[:2])
        if len(row) > 1 or width == 1
    ]
    if headers:
        index = max(headers, key=likeness_to_header)
        line, names = rows[index]
        names = names + [""] * (width - len(names)) if _has_spare_cells(rows, names) else names
        return Layout(delimiter, names, len(names), line, index)
    titles = next((n for n, (_, row) in enumerate(rows) if any(_values(row))), 0)
    return Layout(delimiter, None, width, rows[titles - 1][0] if titles else 0, titles)


def _has_spare_cells(rows: list[tuple[int, list[str]]], names: list[str]) -> bool:
    """Whether rows run past the header only with empty cells, as after a trailing separator."""
    return not any(cell for _, row in rows for cell in row[len(names) :])
