"""Training speed beside the JAX peer, and the whole command's time and memory.

Give the Python of an environment that has the peer's packages, if it is not this one.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import MULTIRAT, Targets, run

import multirat

PEER = [*(sys.argv[1:] or [sys.executable]), Path(__file__).parent / "peer" / "jax_es.py"]
PAPERS_METHOD = "paper", "--method=paper", "--population=256"
ROUNDS = 5


def train(*arguments, **environment):
    with tempfile.TemporaryDirectory() as out:
        command = [*MULTIRAT, "train", *arguments, f"--out={out}", "--json"]
        return run(command, stderr=subprocess.DEVNULL, env=os.environ | environment)


def million_decisions_a_second(process):
    history = json.loads(process.output)["training"]
    return history["decisions"] / history["seconds"] / 1e6


def seconds_to_stop(*arguments):
    with tempfile.TemporaryDirectory() as out:
        command = [*MULTIRAT, "train", *arguments, "--iterations=1000000", f"--out={out}"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
            next(line for line in child.stderr if "training the network" in line)
            time.sleep(0.5)
            started = time.perf_counter()
            child.send_signal(signal.SIGINT)
            child.stderr.read()
        return time.perf_counter() - started


with Targets() as targets:
    train("paper")
    rounds = [(run(PEER), train(*PAPERS_METHOD), train("paper")) for _ in range(ROUNDS)]
    peer = [json.loads(p.output)["decisions_per_second"] / 1e6 for p, _, _ in rounds]
    ours = [million_decisions_a_second(own) for _, own, _ in rounds]
    for own, theirs in zip(ours, peer, strict=True):
        targets.note(f"a round, {own:.1f} against {theirs:.1f} M decisions/s", own / theirs, "x")
    targets.note("the peer", median(peer), "M decisions/s")
    targets.note("multirat", median(ours), "M decisions/s")
    targets.at_least("ratio", median(ours) / median(peer), 3)
    peer_s, whole_s = (median(each[n].seconds for each in rounds) for n in (0, 2))
    targets.note("the peer's whole process", peer_s, "s")
    targets.at_most("multirat train paper", whole_s, peer_s / 2, "s")
    targets.at_most("its memory", max(whole.peak_mb for *_, whole in rounds), 500, "MB")
    with tempfile.TemporaryDirectory() as cache:
        first = train("paper", NUMBA_CACHE_DIR=cache)
        targets.at_most("compiling on the first run", first.seconds - whole_s, 20, "s")
        targets.at_most("the first run's memory", first.peak_mb, 500, "MB")
    targets.at_most(
        "--help", median(run([*MULTIRAT, "--help"]).seconds for _ in range(9)), 0.3, "s"
    )
    targets.at_most("Ctrl-C", seconds_to_stop("paper"), 1, "s")
    heavy = "--set=traffic.mean_interval=3s"
    targets.at_most("Ctrl-C, heavy", seconds_to_stop("paper", heavy, "--population=4096"), 1, "s")

    usual, tenfold = (train(*PAPERS_METHOD, "--iterations=200", *more) for more in ((), (heavy,)))
    targets.at_most("time at ten times the traffic", tenfold.seconds / usual.seconds, 10, "x")
    targets.at_most("memory at ten times the traffic", tenfold.peak_mb / usual.peak_mb, 10, "x")
    targets.note("speed at ten times the traffic", million_decisions_a_second(tenfold), "M/s")
    crowd = train("paper", "--method=paper", "--population=2560", "--iterations=50")
    targets.note("speed with ten times the candidates", million_decisions_a_second(crowd), "M/s")
    avx2 = train(*PAPERS_METHOD, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx2,+fma")
    targets.note("speed when compiled for AVX2", million_decisions_a_second(avx2), "M/s")

    six_more = [f"--set=radios.r{n}={{bitrate='50 kbps', power='1 W'}}" for n in range(6)]
    eight = train(*PAPERS_METHOD, "--iterations=200", *six_more)
    targets.note("speed with eight radios", million_decisions_a_second(eight), "M/s")

    for preset in multirat.preset_names():
        targets.at_most(f"multirat train {preset}", train(preset).seconds, 20, "s")
        training = multirat.train(preset, iterations=20)
        with tempfile.TemporaryDirectory() as out:
            started = time.perf_counter()
            training.save(out)
            targets.at_most("  of which the report", time.perf_counter() - started, 2, "s")
            targets.at_most(
                "  its size", (Path(out) / "report.html").stat().st_size / 1e3, 1000, "kB"
            )
