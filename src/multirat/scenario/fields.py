"""The kinds of value that scenario keys take."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from multirat.errors import suggest
from multirat.scenario import units

MAX_BYTES = 10**9


class Table(BaseModel):
    """A TOML table. A key is its attribute's name without the unit: `lifetime` is `lifetime_s`."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def arrange(cls, table: dict[str, Any]) -> dict[str, Any]:
        """Expand the shorthands that this table accepts."""
        return table

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            raise ValueError(f"expected a table with the keys {', '.join(cls.key_names())}")
        arranged = cls.arrange(lower_keys(table))
        for key in arranged:
            if key not in cls.key_names():
                raise ValueError(f"unknown key {key!r}; {suggest(key, cls.key_names())}")
        return arranged


def lower_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    lowered = {key.strip().lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise ValueError("two keys differ only in letter case")
    return lowered


def inherit(table: Any, defaults: Mapping[str, Any]) -> Any:
    """Fill in what a table leaves out. Anything but a table is left for validation to refuse."""
    return {**defaults, **lower_keys(table)} if isinstance(table, Mapping) else table


def inherit_each(tables: Any, defaults: Mapping[str, Any]) -> Any:
    if not isinstance(tables, Mapping):
        return tables
    return {name: inherit(table, defaults) for name, table in tables.items()}


def only(table: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: table[key] for key in keys if key in table}


def _measured_in(dimension: units.Dimension) -> BeforeValidator:
    def read(text: object, info: ValidationInfo) -> float:
        return dimension.read(text, (info.data or {}).get("voltage_v"))

    return BeforeValidator(read)


def _above_zero(value: float) -> float:
    if value <= 0:
        raise ValueError("must be above zero")
    return value


def _at_most_all(share: float) -> float:
    if share > 1:
        raise ValueError("must be at most 100 %")
    return share


def _whole_bytes(text: object) -> int:
    size = units.DATA.read(text)
    if abs(size - round(size)) > 1e-6 or size > MAX_BYTES:
        raise ValueError(f"{text!r} must be whole bytes, at most 1 GB")
    return round(size)


def _printable(name: str) -> str:
    if not 0 < len(name) <= 64 or not name.isprintable():
        raise ValueError("a name is 1 to 64 printable characters")
    return name


class Quota(NamedTuple):
    amount: float
    unit: Literal["B", "s", "messages"]


def _quota(text: object) -> Quota:
    unit = units.split(text, "137 kB")[1]
    if units.DATA.spelling(unit):
        return Quota(units.DATA.read(text), "B")
    if units.TIME.spelling(unit):
        return Quota(units.TIME.read(text), "s")
    if units.MESSAGES.spelling(unit):
        return Quota(units.MESSAGES.read(text), "messages")
    problem = f"the wrong unit {unit!r}" if unit else "no unit"
    raise ValueError(f'{text!r} has {problem}; write it like "137 kB", "30 s" or "140 messages"')


AboveZero = AfterValidator(_above_zero)
LowerCase = BeforeValidator(lambda word: str(word).strip().lower())
UpperCase = BeforeValidator(lambda word: str(word).strip().upper())

Name = Annotated[str, AfterValidator(_printable)]
Seconds = Annotated[float, _measured_in(units.TIME)]
Duration = Annotated[Seconds, AboveZero]
Joules = Annotated[float, _measured_in(units.ENERGY)]
Watts = Annotated[float, _measured_in(units.POWER)]
Volts = Annotated[float, _measured_in(units.VOLTAGE), AboveZero]
Bitrate = Annotated[float, _measured_in(units.BITRATE), AboveZero]
Bytes = Annotated[int, BeforeValidator(_whole_bytes)]
Share = Annotated[float, _measured_in(units.SHARE), AfterValidator(_at_most_all)]
ShareADay = Annotated[float, _measured_in(units.SHARE_A_DAY)]
Priority = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=units.LARGEST)]
QuotaAmount = Annotated[Quota, BeforeValidator(_quota)]
