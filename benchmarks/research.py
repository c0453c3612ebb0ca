"""Gymnasium beside CartPole, a sweep's overhead, and the whole of `reproduce`."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import gymnasium
import numpy as np
from harness import MULTIRAT, Targets, run

import multirat

NODE, CARTPOLE = "multirat:multirat/Node-v0", "CartPole-v1"
GRID = "--vary=traffic.mean_interval=30s,45s,60s,75s,90s", "--vary=radios.5g.power=1W,2W,3W,4W"


def steps_a_second(env, steps, count=None):
    """With random actions, and with the resets that fall due."""
    space = env.single_action_space if count else env.action_space
    actions = np.random.default_rng(0).integers(space.n, size=(500, count or 1))
    actions = list(actions) if count else actions.ravel().tolist()
    env.reset(seed=0)
    started = time.perf_counter()
    for step in range(steps):
        _, _, terminated, truncated, _ = env.step(actions[step % 500])
        if not count and (terminated or truncated):
            env.reset()
    return steps * (count or 1) / (time.perf_counter() - started)


def gym(targets):
    for scenario in ("paper", "field"):
        for count, steps, target in ((None, 100_000, 1), (1024, 9000, 2)):
            if count:
                envs = [
                    gymnasium.make_vec(NODE, count, scenario=scenario),
                    gymnasium.make_vec(CARTPOLE, count),
                ]
            else:
                envs = [gymnasium.make(NODE, scenario=scenario), gymnasium.make(CARTPOLE)]
            rounds = [[steps_a_second(env, steps, count) for env in envs] for _ in range(5)]
            ours, theirs = map(median, zip(*rounds, strict=True))
            label = f"{scenario}, {count or 1} at a time: {ours / 1e6:.2f} M steps/s, over CartPole"
            targets.at_least(label, ours / theirs, target, "x")


def sweep(targets):
    with tempfile.TemporaryDirectory() as out:
        whole = run([*MULTIRAT, "sweep", "paper", *GRID, f"--out={out}"], stderr=subprocess.DEVNULL)
        inside_s = sum(json.loads(p.read_text())["seconds"] for p in Path(out).glob("points/*"))

    scenarios = [
        multirat.load_scenario(
            "paper", {"traffic.mean_interval": interval, "radios.5g.power": power}
        )
        for interval in GRID[0].split("=")[2].split(",")
        for power in GRID[1].split("=")[2].split(",")
    ]
    multirat.train(scenarios[0])
    started = time.perf_counter()
    for scenario in scenarios:
        multirat.train(scenario)
    alone_s = time.perf_counter() - started
    targets.note("20 trainings in a warm process, one after another on all cores", alone_s, "s")
    targets.note("their time inside the sweep's workers, summed", inside_s, "s")
    targets.at_most(
        f"the sweep command ({whole.seconds:.1f} s) over the first",
        whole.seconds / alone_s,
        1.1,
        "x",
    )


def reproduce(targets):
    with tempfile.TemporaryDirectory() as out:
        whole = run([*MULTIRAT, "reproduce", f"--out={out}", "--json"], stderr=subprocess.DEVNULL)
    printed = json.loads(whole.output)
    targets.at_most("multirat reproduce", whole.seconds, 180, "s")
    targets.at_least("  its largest gain", 100 * printed["largest_gain"]["gain"], 75.6, "%")
    shares = [row["share_of_bound"] for row in printed["rows"] if row["policy"] == "network"]
    targets.note("  the network's least share of the bound", 100 * min(shares), "%")


with Targets() as found:
    for part in (gym, sweep, reproduce):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part(found)
