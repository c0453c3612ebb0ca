"""Compiling with Numba, once for each machine."""

import functools
import hashlib
import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code allocates nothing, so it needs no reference counts (`_nrt`) and no GIL.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def routine(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


def inlined(function: Function) -> Function:
    """A routine that is merged into its callers, so that its lanes stay in registers."""
    return cast(
        Function, numba.njit(function, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    )


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code for later runs."""
    dispatcher = numba.njit(function, **_OPTIONS)
    # Numba would miss an edit to a callee in another file, so the folder is named after them all.
    chosen = numba.config.CACHE_DIR
    root = Path(chosen or platformdirs.user_cache_dir("multirat"))
    numba.config.CACHE_DIR = str(root / _fingerprint(Path(inspect.getfile(function)).parent))
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        _say_once("No folder for compiled code is writable; set NUMBA_CACHE_DIR to one.")
    finally:
        numba.config.CACHE_DIR = chosen
    return cast(Function, dispatcher)


@functools.cache
def _fingerprint(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:16]


@functools.cache
def _say_once(message: str) -> None:
    logging.getLogger("multirat").warning(message)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, happening: Any) -> None:
        if happening.data["dispatcher"].py_func.__module__.startswith("multirat."):
            _say_once("Compiling the engine for this machine; later runs skip this.")

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
