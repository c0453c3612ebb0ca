"""Shares of the bound on unseen days, in the worst seed. Name parts to run only those."""

import sys

import numpy as np
from harness import SHARED, Targets

import multirat
from multirat.engine.rollout import Simulator

INTERVALS_S = 30, 45, 60, 75, 82, 90, 150, 300, 600
# Chosen after the training method was fixed, and never used to tune it.
BURSTY = {
    "long bursts": {"traffic.burst": {"packets": 150, "gap": "1 s"}},
    "short bursts by day": {
        "traffic.burst": {"packets": 8, "gap": "20 s"},
        "traffic.hourly_profile": [0] * 7 + [1, 3, 5, 2, 1, 1, 1, 2, 4, 6, 2] + [0] * 6,
        "traffic.mean_interval": {"min": "40 s", "max": "5 min"},
    },
}
BIRD_FEEDER = SHARED / "traces" / "rfid_finches_21d.csv"


def share(training, name=None):
    return 100 * training.comparison.policies[name or training.policy.name].share_of_bound


def paper_at(interval, **more):
    return multirat.load_scenario("paper", {"traffic.mean_interval": interval} | more)


def paper(targets):
    for duty_cycle in ("1 %", "100 %"):
        for seconds in INTERVALS_S:
            scenario = paper_at(f"{seconds} s", **{"radios.lora.duty_cycle": duty_cycle})
            worst = min(share(multirat.train(scenario, seed=seed)) for seed in range(10))
            targets.at_least(f"paper at {seconds} s, duty cycle {duty_cycle}", worst, 99.5, "%")


def method(targets):
    trainings = [multirat.train("paper", method="paper", seed=seed) for seed in range(10)]
    gain = min(100 * (share(one) / share(one, "5g-first") - 1) for one in trainings)
    targets.at_least("the paper's method over 5G-first at 30 s", gain, 75.6, "%")
    changed, moved = np.max([effect_of_integers(one) for one in trainings], axis=0)
    targets.note("choices that differ between 16-bit integers and floats", 100 * changed, "%")
    targets.note("  and the reward, by", 100 * moved, "%")


def effect_of_integers(training):
    """The share of choices that change over whole unseen days, and of the reward."""
    program, parameters = training.policy.runnable()
    days = [training.traffic.days.test(training.comparison.seed, n) for n in range(200)]
    floats, integers = (
        Simulator(training.policy.scenario, program, quantises=choice).follow(parameters, days)
        for choice in (False, True)
    )
    changed = np.concatenate(floats.ledgers)["action"] != np.concatenate(integers.ledgers)["action"]
    return changed.mean(), abs(integers.totals["reward"].sum() / floats.totals["reward"].sum() - 1)


def field(targets):
    trainings = [multirat.train("field", seed=seed) for seed in range(5)]
    for name, target in (("rule", 88), ("network", 93.5)):
        targets.at_least(f"field, {name}", min(share(one, name) for one in trainings), target, "%")


def bursty(targets):
    cases = {name: (multirat.load_scenario("field", keys), None) for name, keys in BURSTY.items()}
    if BIRD_FEEDER.exists():
        cases["the bird-feeder log"] = "field", BIRD_FEEDER
    for name, (scenario, log) in cases.items():
        trainings = [multirat.train(scenario, trace=log, seed=seed) for seed in range(5)]
        for policy in ("rule", "network"):
            targets.note(f"{name}, {policy}", min(share(one, policy) for one in trainings), "%")
        lead = min(share(one, "network") - share(one, "rule") for one in trainings)
        targets.at_least(f"{name}, the network's least lead", lead, 0, "points")


def fleet(targets):
    wide = paper_at({"min": "30 s", "max": "600 s"})
    policies = [multirat.train(wide, seed=seed).policy for seed in range(5)]
    for seconds in INTERVALS_S:
        ratios = []
        for seed, policy in enumerate(policies):
            own = multirat.train(paper_at(f"{seconds} s"), seed=seed, policies={"fleet": policy})
            ratios.append(100 * share(own, "fleet") / share(own))
        targets.at_least(f"one policy for all intervals, at {seconds} s", min(ratios), 98, "%")


with Targets() as found:
    for part in (paper, method, field, bursty, fleet):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part(found)
