"""One pool of threads for the compiled kernels, which release the GIL."""

import functools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

# Every core that this process may use, or NUMBA_NUM_THREADS. Results never depend on it.
CORES: int = numba.config.NUMBA_NUM_THREADS
threads = ContextVar("threads", default=CORES)


@functools.cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES, thread_name_prefix="multirat")


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    return list(pool().map(function, items) if threads.get() > 1 else map(function, items))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.cache_clear)  # a child inherits no threads
