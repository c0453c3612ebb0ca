"""The flags of every command that reads a log, declared once."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

from multirat.errors import InputError
from multirat.logs import LogOptions

Result = TypeVar("Result")


def with_log_options(command: Callable[..., Result]) -> Callable[..., Result]:
    """Show a command's parameter `log_options: LogOptions` to Typer as one flag per field."""
    flags = [_flag(field) for field in dataclasses.fields(LogOptions)]
    signature = inspect.signature(command, eval_str=True)
    own = [item for item in signature.parameters.values() if item.name != "log_options"]

    @functools.wraps(command)
    def wrapper(*arguments: Any, **keywords: Any) -> Result:
        chosen = {flag.name: keywords.pop(flag.name, flag.default) for flag in flags}
        options = LogOptions(**chosen)
        if options != LogOptions() and keywords.get("trace", "a log") is None:
            raise InputError("options for reading a log need --trace LOG")
        return command(*arguments, **keywords, log_options=options)

    wrapper.__signature__ = signature.replace(parameters=own + flags)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {item.name: item.annotation for item in own + flags}
    return wrapper


def _flag(field: dataclasses.Field[Any]) -> inspect.Parameter:
    option = typer.Option(
        "--" + field.name.replace("_", "-"), rich_help_panel="Reading the log", **field.metadata
    )
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[field.type, option],
    )
