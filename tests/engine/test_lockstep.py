"""The engine against the slow simulator, packet by packet."""

import random

import numpy as np
import pytest
from slow_simulator import simulate
from strategies import FEATURES, HOLDS_S, make_case, make_episode, random_chooser

from multirat.engine.program import Senses
from multirat.engine.state import FATES
from multirat.engine.stepper import Choice, Stepper


def assert_same_outcome(run, outcome, scenario):
    (totals,), (ledger,) = outcome
    fates = [outcome.fate.replace("never sent", "waiting") for outcome in run.outcomes]
    assert [FATES[fate] for fate in ledger["fate"]] == fates
    assert ledger["action"].tolist() == [outcome.action for outcome in run.outcomes]
    delays_s = [outcome.delay_s for outcome in run.outcomes if outcome.fate == "delivered"]
    assert ledger["delay_s"][ledger["fate"] == 1] == pytest.approx(delays_s, abs=1e-8)
    assert totals["reward"] == pytest.approx(run.reward, rel=1e-7, abs=1e-12)
    assert totals["energy_j"] == pytest.approx(charged(run, "energy_j"), abs=1e-9)
    for radio in range(len(scenario.radios)):
        assert totals["quota"][radio] == pytest.approx(charged(run, "quota", radio), abs=1e-9)
        assert totals["messages"][radio] == sum(m.radio == radio for m in run.messages)


def charged(run, budget, radio=None):
    messages = [message for message in run.messages if radio in (None, message.radio)]
    return sum(getattr(charge, budget) for message in messages for charge in message.charges)


def follow_in_lockstep(scenario, episodes, seed):
    """Replay the slow simulator's random choices in the engine, a lane for each episode."""
    runs = [simulate(scenario, e, random_chooser(seed + n)) for n, e in enumerate(episodes)]
    menu = [Choice(a, hold_s) for a in range(len(scenario.actions)) for hold_s in HOLDS_S]
    stepper = Stepper(scenario, Senses(), menu, len(runs), keeps_ledger=True)
    for index, episode in enumerate(episodes):
        stepper.begin(index, episode)
    stepper.step()
    for step in range(max(len(run.decisions) for run in runs) + 1):
        node = stepper.nodes[0]
        for lane, run in enumerate(runs):
            if step < len(run.decisions):
                offer, action, hold_s = run.decisions[step]
                allowed = np.flatnonzero(stepper.allowed[lane, :: len(HOLDS_S)])
                assert (node["offer"]["packet"][lane], *allowed) == (offer.packet, *offer.allowed)
                assert node["now_s"][lane] == pytest.approx(offer.time_s, abs=1e-8)
                left_j = node["energy"]["granted"][lane] - node["energy"]["used"][lane]
                assert left_j == pytest.approx(offer.energy_left_j, abs=1e-9)
                stepper.choices[lane] = menu.index((action, hold_s))
        stepper.step()
    assert stepper.ended.all()
    for lane, run in enumerate(runs):
        assert_same_outcome(run, stepper.outcome(lane), scenario)


@pytest.mark.parametrize("features", [set(), *({name} for name in sorted(FEATURES)), None], ids=str)
def test_the_engine_agrees_with_the_slow_simulator(features):
    for seed in range(150 if features is None else 8):
        scenario, first = make_case(seed, features)
        others = [make_episode(random.Random(seed * 7 + n), scenario) for n in range(3)]
        follow_in_lockstep(scenario, [first, *others], seed)
