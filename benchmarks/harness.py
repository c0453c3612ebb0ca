"""What every benchmark shares: timing a process, and printing figures beside their targets."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared"
MULTIRAT = [sys.executable, "-m", "multirat"]


@dataclass(frozen=True)
class Process:
    seconds: float
    peak_mb: float
    output: str


def run(command, *, keep_output=True, **options):
    """Run a command to its end, measuring wall time and peak memory."""
    started = time.perf_counter()
    stdout = subprocess.PIPE if keep_output else subprocess.DEVNULL
    with subprocess.Popen([str(part) for part in command], stdout=stdout, **options) as child:
        output = child.stdout.read().decode() if keep_output else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Process(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6, output)


class Targets:
    """Prints figures; as a context manager, exits with 1 if any missed its target."""

    def __init__(self):
        self.missed = False

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        if error_type is None and self.missed:
            sys.exit(1)

    def note(self, label, value, unit=""):
        print(f"      {label}: {value:,.5g} {unit}", flush=True)

    def at_least(self, label, value, target, unit=""):
        self._judge(label, value, unit, value >= target, f"at least {target:,.5g}")

    def at_most(self, label, value, target, unit=""):
        self._judge(label, value, unit, value <= target, f"at most {target:,.5g}")

    def _judge(self, label, value, unit, met, target):
        self.missed |= not met
        print(f"{'ok  ' if met else 'MISS'}  {label}: {value:,.5g} {unit} ({target})", flush=True)
