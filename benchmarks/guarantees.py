"""Guarantees over a simulated year, monthly quotas, and the time that `size` takes."""

import subprocess
import sys
import tempfile
import time

import numpy as np
from harness import MULTIRAT, Targets

import multirat
from multirat.engine.rollout import Simulator
from multirat.engine.state import DELIVERED, DROPPED, LOST, WAITING
from multirat.evaluation.players import player
from multirat.sizing.causes import prospects
from multirat.traffic.days import Use, random_stream
from multirat.traffic.synthetic import draw_episode

YEARS = 10


def years(policy):
    """Unseen years, each with what became of its packets."""
    for number in range(YEARS):
        year = draw_episode(policy.scenario, random_stream(99, Use.TEST, number), 365)
        yield year, player(policy, policy.scenario)([year]).ledgers[0]


def cold_chain(targets):
    policy = multirat.train("cold-chain").policy
    lost = waiting = readings = late = alarms = 0
    for year, ledger in years(policy):
        is_alarm = year.packets["source"] == 1
        could_make_it = is_alarm & (prospects(policy.scenario, year)[1] <= 60)
        on_time = (ledger["fate"] == DELIVERED) & (ledger["delay_s"] <= 60 + 1e-6)
        lost += np.isin(ledger["fate"], (LOST, DROPPED)).sum()
        waiting += (ledger["fate"] == WAITING).sum()
        readings, alarms = readings + (~is_alarm).sum(), alarms + could_make_it.sum()
        late += (could_make_it & ~on_time).sum()
    targets.at_most(f"cold-chain: packets lost of {readings:,} readings in {YEARS} years", lost, 0)
    targets.note("  still in a backlog when a year ended", waiting)
    targets.at_most(f"  late, of {alarms:,} alarms that a link could deliver in time", late, 0)


def wildlife_camera(targets):
    monthly = multirat.train("wildlife-camera")
    keys = {"radios.iridium.monthly_quota": None, "radios.iridium.daily_quota": "166 B"}
    split = multirat.load_scenario("wildlife-camera", keys | {"training.episode": "30 d"})
    rewards = [
        t.comparison.policies[t.policy.name].reward for t in (monthly, multirat.train(split))
    ]
    targets.at_least(
        "wildlife-camera: monthly over daily credits", rewards[0] / rewards[1], 1.2, "x"
    )

    program, parameters = monthly.policy.runnable()
    simulator, most_bytes = Simulator(monthly.policy.scenario, program), 0.0
    for year, _ in years(monthly.policy):
        for node in simulator.watch(parameters, year, steps=1):
            most_bytes = max(most_bytes, node["radios"][1]["quota"]["used"][0])
    targets.at_most(f"  most credits used in any month of {YEARS} years", most_bytes / 50, 100)


def sizes(targets):
    for preset in multirat.preset_names():
        with tempfile.TemporaryDirectory() as out:
            started = time.perf_counter()
            command = [*MULTIRAT, "size", preset, f"--out={out}"]
            done = subprocess.run(command, capture_output=True, text=True)
            targets.at_most(f"multirat size {preset}", time.perf_counter() - started, 60, "s")
            print(done.stdout or sys.exit(done.stderr))


with Targets() as found:
    for part in (cold_chain, wildlife_camera, sizes):
        part(found)
