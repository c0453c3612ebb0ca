"""SQL that reads sizes and priorities from text. What cannot be read is NULL."""

from collections.abc import Mapping

from multirat.logs.database import literal

_GROUPED = r"'^\s*[1-9]\d{0,2}[.,]\d{3}\s*$'"  # 1,234 or 1.234: thousands, or decimals?
_BASE64 = r"'([\w+/-]{4})*([\w+/-]{2}==|[\w+/-]{3}=)?'"
_BLOB = "'0x[[:xdigit:]]*'"


def number_sql(cell: str, decimal_commas: bool) -> str:
    with_comma = f"try_cast(replace({cell}, ',', '.') AS DOUBLE)"
    if not decimal_commas:
        with_comma = f"CASE WHEN NOT regexp_matches({cell}, {_GROUPED}) THEN {with_comma} END"
    return f"coalesce(try_cast({cell} AS DOUBLE), {with_comma})"


def size_sql(cell: str) -> str:
    bare = f"regexp_replace({cell}, '\\s*(B|bytes?)\\s*$', '')"
    return (
        f"CASE WHEN length({cell}) < 5 AND try_cast({cell} AS DOUBLE) IS NOT NULL THEN "
        f"{cell}::DOUBLE "
        f"WHEN NOT regexp_matches({bare}, {_GROUPED}) THEN {number_sql(bare, True)} END"
    )


def priority_sql(cell: str, labels: Mapping[str, float]) -> str:
    percent = number_sql(f"rtrim({cell}, '% ')", True)
    number = f"coalesce({number_sql(cell, True)}, {percent} / 100)"
    cases = "".join(
        f" WHEN {literal(k.strip().lower())} THEN {v!r}::DOUBLE" for k, v in labels.items()
    )
    return f"CASE lower(trim({cell})){cases} ELSE {number} END" if labels else number


def payload_sizes_sql(cell: str) -> dict[str, str]:
    """A payload's bytes under each encoding. Base64 counts only with its padding."""
    text = f"trim({cell})"
    digits = f"regexp_replace({text}, '^0x|[ :-]', '', 'g')"
    is_hex = f"regexp_full_match({digits}, '([[:xdigit:]]{{2}})*')"
    is_base64 = f"regexp_full_match({text}, {_BASE64}) AND NOT regexp_full_match({text}, {_BLOB})"
    return {
        "hex": f"CASE WHEN {is_hex} THEN length({digits}) / 2 END",
        "base64": f"CASE WHEN {is_base64} THEN length(rtrim({text}, '=')) * 3 // 4 END",
    }
