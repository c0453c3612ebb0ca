"""CSV and its kin as a table."""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path

from multirat.errors import InputError
from multirat.logs.database import Database, literal
from multirat.logs.layout import find_layout
from multirat.logs.tables import (
    SAMPLE_ROWS,
    Table,
    file_sql,
    sample_of,
    select_sql,
    text_lines,
)

MAX_COLUMNS, LARGE_BYTES = 2000, 50_000_000


def csv_table(database: Database, path: Path, is_gzip: bool, head: list[str]) -> Table:
    layout = find_layout(head)
    if layout.width > MAX_COLUMNS:
        raise InputError(f"has more than {MAX_COLUMNS:,} columns")
    names: list[str] = []
    for position, name in enumerate(layout.names or [""] * layout.width, start=1):
        names.append(f"{name} ({position})" if name in names else name or str(position))

    def rows() -> Iterator[tuple[int, list[str]]]:
        lines = itertools.islice(text_lines(path, is_gzip), layout.skipped_lines, None)
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True)
        return (
            (layout.skipped_lines + reader.line_num, row)
            for row in reader
            if row or layout.width == 1
        )

    # DuckDB pads rows in parallel only where no quoted cell spans lines.
    in_parallel = (
        not any(line.count('"') % 2 for line in head) and path.stat().st_size > LARGE_BYTES
    )
    # One spare column and a null string that never occurs make short and long rows visible.
    cells = [f"f{index}" for index in range(layout.width + 1)]
    source = (
        f"read_csv({file_sql(path, is_gzip)}, delim = {literal(layout.delimiter)}, quote = '\"', "
        f"escape = '\"', header = false, skip = {layout.skipped_lines}, auto_detect = false, "
        f"null_padding = true, strict_mode = false, nullstr = chr(1), parallel = {in_parallel}, "
        f"columns = {dict.fromkeys(cells, 'VARCHAR')})"
    )
    filled = max((n for n, name in enumerate(layout.names or names) if name), default=0)
    broken = f"({cells[filled]} IS NULL OR coalesce(trim({cells[-1]}), '') <> '')"
    empty = f"trim(concat({', '.join(cells)}), ' \t') = ''"
    first_rows = [[*row, *[""] * layout.width] for _, row in itertools.islice(rows(), SAMPLE_ROWS)]
    return Table(
        format={"\t": "TSV", ",": "CSV"}.get(layout.delimiter, f"CSV with {layout.delimiter}"),
        sample=sample_of(names, first_rows),
        query=lambda wanted: select_sql(
            (f"f{names.index(n)}" for n in wanted), source, broken, empty
        ),
        locate=lambda row: f"line {next(itertools.islice(rows(), row, None), ('?',))[0]}",
        has_header=layout.names is not None,
        decimal_commas=layout.delimiter != ",",
        skipped={"title": layout.title_rows},
    )
