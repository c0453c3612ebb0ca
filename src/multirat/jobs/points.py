"""One training of a sweep, and the workers that run many: local processes or a Dask cluster."""

import asyncio
import hashlib
import importlib
import inspect
import json
import logging
import sys
import sysconfig
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeAlias

import cloudpickle
import joblib

from multirat import __version__, parallel
from multirat.errors import InputError
from multirat.evaluation.players import Resolved
from multirat.jobs.days import fingerprint, training_traffic
from multirat.jobs.train import train_on
from multirat.logs import Log
from multirat.policies import Policy
from multirat.scenario import Scenario
from multirat.training.settings import Settings

CONNECT_S = 3

Finished: TypeAlias = tuple[int, dict[str, Any] | str]  # a task's number, and its outcome


@dataclass(frozen=True)
class Task:
    """All that a worker needs: it shares no folder with the client."""

    scenario: Scenario
    settings: Settings
    days: int | None
    log: Log | None
    policies: dict[str, Resolved]

    @property
    def key(self) -> str:
        """Changes whenever the result could."""
        policies = {name: _identity(policy) for name, policy in self.policies.items()}
        log = self.log and fingerprint(self.log)
        # The order of radios and sources matters, so keys are not sorted.
        parts = __version__, self.scenario.document, asdict(self.settings), self.days, log, policies
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def _identity(policy: Resolved) -> str:
    if isinstance(policy, str | Policy):
        return policy if isinstance(policy, str) else policy.to_json()
    source = getattr(inspect.getmodule(policy), "__file__", None)
    return hashlib.sha256(
        cloudpickle.dumps(policy) + (Path(source).read_bytes() if source else b"")
    ).hexdigest()


def _train(task: Task, threads: int) -> dict[str, Any] | str:
    """The results, or what went wrong: one bad point must not end the others."""
    started, token = time.perf_counter(), parallel.threads.set(min(threads, parallel.CORES))
    try:
        traffic = training_traffic(task.scenario, task.log, None)
        training = train_on(traffic, task.settings, task.policies, task.days)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    finally:
        parallel.threads.reset(token)
    return training.comparison.to_dict() | {
        "kept": training.policy.name,
        "training": asdict(training.history),
        "policy": training.policy.to_json(),
        "seconds": time.perf_counter() - started,
    }


def _train_pickled(number: int, task: bytes, threads: int) -> Finished:
    return number, _train(cloudpickle.loads(task), threads)


def _pickled(task: Task) -> bytes:
    """A user's own module travels with the task, unless it is an installed package."""
    names = [policy.__module__ for policy in task.policies.values() if callable(policy)]
    modules = [sys.modules[name] for name in set(names) if name in sys.modules]
    own = [
        m
        for m in modules
        if not str(getattr(m, "__file__", "")).startswith(sysconfig.get_path("purelib"))
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(task))
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def run_locally(tasks: Sequence[Task]) -> Generator[Finished, None, None]:
    """Each task's number and outcome, as they finish."""
    processes, left = min(len(tasks), parallel.CORES), set(range(len(tasks)))
    threads = parallel.CORES // max(processes, 1)
    jobs = (
        joblib.delayed(_train_pickled)(n, _pickled(task), threads) for n, task in enumerate(tasks)
    )
    try:
        for number, outcome in joblib.Parallel(
            processes or 1, return_as="generator_unordered", batch_size=1
        )(jobs):
            left.remove(number)
            yield number, outcome
    except BrokenExecutor:
        yield from ((number, "a worker process died; run again to go on") for number in left)


@contextmanager
def cluster(address: str) -> Iterator[Any]:
    try:
        distributed: Any = importlib.import_module("distributed")
    except ImportError:
        raise InputError("--scheduler needs Dask: install multirat with its extra `dask`") from None

    async def greet() -> None:
        security = distributed.Security().get_connection_args("client")
        async with distributed.rpc(address, connection_args=security) as scheduler:
            await asyncio.wait_for(scheduler.identity(), CONNECT_S)

    # A Client can wait for ever on a port that accepts and never answers.
    try:
        with ThreadPoolExecutor(1) as apart:  # from any event loop of the caller's
            apart.submit(asyncio.run, greet()).result()
    except (OSError, ValueError) as error:
        reason = str(error) or f"no answer in {CONNECT_S} s"
        raise InputError(f"cannot reach the scheduler {address}: {reason}") from None
    with distributed.Client(address, set_as_default=False) as client:
        yield client


def run_on_cluster(client: Any, tasks: Sequence[Task]) -> Generator[Finished, None, None]:
    import distributed

    as_completed: Any = distributed.as_completed
    if not client.nthreads():
        logging.getLogger("multirat").warning("The scheduler has no workers yet; waiting for some.")
    futures = {
        client.submit(_train_pickled, n, _pickled(task), 1, pure=False): n
        for n, task in enumerate(tasks)
    }
    for future in as_completed(futures, loop=client.loop):
        try:
            yield future.result()
        except Exception as error:  # a worker that lacks multirat, or died too often
            yield futures[future], f"{type(error).__name__}: {error}"
