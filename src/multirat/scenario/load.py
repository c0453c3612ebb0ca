"""Reading scenarios from presets, files and dictionaries, with overrides."""

import copy
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from multirat.errors import InputError, suggest
from multirat.files import read_text
from multirat.scenario.schema import Scenario
from multirat.scenario.traffic import ONLY_SOURCE

MAX_FILE_BYTES = 1_000_000
PRESETS = Path(__file__).parent / "presets"

ScenarioLike: TypeAlias = Scenario | str | Path | Mapping[str, Any]


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def preset_text(name: str) -> str:
    """A built-in scenario as commented TOML."""
    if name not in preset_names():
        raise InputError(f"no preset {name!r}; {suggest(name, preset_names())}")
    return read_text(PRESETS / f"{name}.toml", MAX_FILE_BYTES)


def load_scenario(
    source: ScenarioLike, settings: Mapping[str, Any] | None = None, *, name: str | None = None
) -> Scenario:
    """Read a preset's name, a TOML file or its keys as a dictionary.

    `settings` overrides dotted keys, as in `{"traffic.mean_interval": "90 s"}`; None removes one.
    """
    if isinstance(source, Scenario):
        if not settings and name is None:
            return source
        label, name, document = source.name, name or source.name, source.document
    elif isinstance(source, Mapping):
        label, document = name or "scenario", dict(source)
    else:
        label, document = str(source), _read_toml(source)
    document = copy.deepcopy(document)
    for key, value in (settings or {}).items():
        _override(document, key, value)
    try:
        return Scenario.from_document(document, name or Path(label).stem)
    except ValidationError as error:
        raise InputError(f"{label}: {explain(error)}") from None


def parse_value(text: str) -> Any:
    """A value as typed on a command line: TOML where it is TOML, `none`, or else plain text."""
    if text.strip().lower() == "none":
        return None
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def parse_values(text: str) -> list[Any]:
    """Values with commas between them. A comma inside brackets, braces or quotes parts nothing."""
    values, pending = [], []
    for part in text.split(","):
        pending.append(part)
        value = parse_value(joined := ",".join(pending).strip())
        if not (value == joined and joined.startswith(("[", "{", '"'))):
            values.append(value)
            pending.clear()
    if pending or "" in values:
        raise InputError(f"cannot read the values {text!r}; write them like 30s,60s,90s")
    return values


def explain(error: ValidationError) -> str:
    """The first problem that pydantic found, as `dotted.key: what is wrong`."""
    # A mode repeats its radio's mistakes, but comes after it.
    problem = error.errors()[0]
    key = ".".join(str(part) for part in problem["loc"])
    key = key.replace(f"sources.{ONLY_SOURCE}.", "").removesuffix(f".sources.{ONLY_SOURCE}")
    if problem["type"] == "missing":
        return f"{key} is missing"
    message = problem["msg"].removeprefix("Value error, ")
    says_enough = problem["type"] in ("value_error", "json_invalid")
    if not says_enough and isinstance(problem["input"], str | int | float):
        message += f", not {problem['input']!r}"
    return f"{key.removesuffix('.values.0')}: {message}" if key else message


def _read_toml(source: str | Path) -> dict[str, Any]:
    if source in preset_names():
        text = preset_text(str(source))
    elif Path(source).exists():
        text = read_text(Path(source), MAX_FILE_BYTES)
    else:
        raise InputError(
            f"{source}: no such file or preset; {suggest(str(source), preset_names())}"
        )
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source}: not valid TOML: {error}") from None


def _override(document: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = key.split(".")
    table: Any = document
    for depth, part in enumerate(parents):
        known = _find(table, part)
        if parents[:depth] == ["radios"] and table and known not in table:
            raise InputError(f"cannot set {key}: unknown radio {part!r}; {suggest(part, table)}")
        table = table.setdefault(known, {})
        if not isinstance(table, dict):
            raise InputError(f"cannot set {key}: {'.'.join(parents[: depth + 1])} is not a table")
    known = _find(table, last)
    if value is not None:
        table[known] = value
    elif known in table:
        del table[known]
    else:
        raise InputError(f"cannot remove {key}: it is not set; {suggest(last, table)}")


def _find(table: Mapping[str, Any], key: str) -> str:
    """The table's own spelling of a key."""
    key = key.strip()
    return key if key in table else next((k for k in table if k.lower() == key.lower()), key)
