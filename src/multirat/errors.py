"""The one error that users are meant to see."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the file, the key or row, and the fix."""


def suggest(word: str, choices: Iterable[str], list_all: bool = True) -> str:
    """End an error message with the nearest right word, or else with all of them."""
    known = list(choices)
    nearest = difflib.get_close_matches(word, known, n=1)
    if nearest:
        return f"did you mean {nearest[0]!r}?"
    return f"choose from {', '.join(known)}" if list_all else ""
