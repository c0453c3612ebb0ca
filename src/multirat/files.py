"""Reading and writing users' files without ever leaving half of one."""

import csv
import io
import itertools
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from multirat.errors import InputError


def read_text(path: Path, limit_bytes: int) -> str:
    """Read a UTF-8 file of at most `limit_bytes`."""
    try:
        with path.open("rb") as file:
            content = file.read(limit_bytes + 1)
        if len(content) > limit_bytes:
            raise InputError(f"{path}: larger than the limit of {limit_bytes:,} bytes")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file atomically."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def check_writable(folder: Path) -> None:
    """Fail before the work rather than after it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"cannot write to {folder}: {existing} is not a writable folder")


def write_set(
    folder: Path, contents: Mapping[str, str | bytes], family: Iterable[str] = ()
) -> Path | None:
    """Write files that belong together, and return the folder that earlier ones were moved to.

    `family` names more files that would be stale beside these.
    """
    new = {
        folder / n: text.encode() if isinstance(text, str) else text for n, text in contents.items()
    }
    with ExitStack() as stack:
        for path, content in new.items():
            stack.enter_context(replacing(path)).write_bytes(content)
        earlier = [path for path in {*new, *(folder / name for name in family)} if path.exists()]
        if all(path.read_bytes() == new.get(path) for path in earlier):
            return None
        archive = next(p for n in itertools.count(1) if not (p := folder / f"earlier-{n}").exists())
        for path in earlier:
            target = archive / path.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
        return archive


def csv_text(rows: Iterable[Mapping[str, object]]) -> str:
    """A table in which no text can pass for a spreadsheet formula."""
    table = [{_as_text(key): _as_text(value) for key, value in row.items()} for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(itertools.chain(*table)), lineterminator="\n")
    writer.writeheader()
    writer.writerows(table)
    return text.getvalue()


def _as_text(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
