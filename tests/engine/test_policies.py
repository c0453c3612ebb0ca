"""Whole rollouts: the choices that programs make, and that every lane is on its own."""

import random

import numpy as np
import pytest
from slow_simulator import simulate
from strategies import make_case, make_episode

from multirat import parallel
from multirat.bound import hindsight_bounds
from multirat.engine.program import Input, Quantity, Senses, network_program
from multirat.engine.rollout import Simulator
from multirat.policies import Network
from multirat.policies.baselines import RandomChoice, radio_first
from multirat.policies.rule import Rule, Step, Tier
from multirat.policies.senses import Scales, full_senses
from multirat.scenario import load_scenario
from multirat.traffic.episode import Episode, make_packets
from multirat.traffic.synthetic import draw_episode


def follow(method, scenario, episode):
    program, parameters = method.runnable(scenario)
    return Simulator(scenario, program).follow(parameters, [episode])


def test_equal_scores_take_the_first_action():
    scenario = load_scenario("paper")
    network = Network.zeros(scenario, Senses([Input(Quantity.SIZE)]), (), skips=False)
    episode = draw_episode(scenario, np.random.default_rng(0))
    assert set(follow(network, scenario, episode).ledgers[0]["action"]) == {0}


def test_radio_first_is_the_first_allowed_send():
    for seed in range(60):
        scenario, episode = make_case(seed)
        sends = range(1, 1 + len(scenario.radios))

        def choose(offer, sends=sends):
            return next((a for a in offer.allowed if a in sends), offer.allowed[0]), 1e9

        outcome = follow(radio_first(scenario, "r0"), scenario, episode)
        assert outcome.totals["reward"] == pytest.approx(
            [simulate(scenario, episode, choose).reward]
        )


def test_a_rules_conditions():
    scenario = load_scenario("field")
    hold, drop = Step(action="hold:ltem", within_s=600), Step(action="drop")
    lora, flush = Step(action="send:lora", within_s=0), Step(action="send:ltem", least_age_s=100)
    tiers = [Tier(least_priority=0, steps=[hold, drop, lora, flush])]
    tiers.append(Tier(least_priority=0.5, steps=[flush, lora, drop, hold]))
    packets = make_packets([0, 10, 11, 100, 200, 500], 20, [0.1, 1, 1, 1, 0.1, 0.1])
    (ledger,) = follow(Rule(tiers=tiers), scenario, Episode(1, packets, [])).ledgers
    names = [scenario.actions[action] for action in ledger["action"]]
    assert names == ["hold:ltem", "send:lora", "drop", "send:ltem", "hold:ltem", "hold:ltem"]
    assert ledger["delay_s"][[0, 4, 5]] == pytest.approx([101, 601, 301], abs=0.01)


def test_random_takes_each_allowed_action_as_often():
    scenario = load_scenario("paper", {"battery.lifetime": "1 d", "radios.lora.duty_cycle": None})
    episode = draw_episode(scenario, np.random.default_rng(0))
    counts = np.bincount(follow(RandomChoice(), scenario, episode).ledgers[0]["action"])
    assert counts / counts.sum() == pytest.approx([1 / 3] * 3, abs=0.04)


def test_a_candidate_scores_the_same_in_any_lane_and_with_any_threads():
    for seed in range(40):
        scenario, first = make_case(seed)
        episodes = [first, make_episode(random.Random(seed), scenario)]
        senses = full_senses(scenario, Scales.of(scenario, episodes))
        network = Network.zeros(scenario, senses, (6,), skips=True)
        candidates = np.random.default_rng(seed).normal(0, 1, (21, len(network.parameters)))
        together = Simulator(scenario, network.program).score(candidates, episodes)["reward"]
        token = parallel.threads.set(1)
        alone = Simulator(scenario, network.program)
        parallel.threads.reset(token)
        singly = [alone.follow(own, episodes).totals["reward"] for own in candidates]
        assert together.T.tolist() == np.array(singly).tolist()
        assert (together <= hindsight_bounds(scenario, episodes)[:, None] * (1 + 1e-9)).all()


def test_the_wrong_number_of_parameters_is_refused():
    scenario = load_scenario("paper")
    simulator = Simulator(scenario, network_program(Senses([Input(Quantity.SIZE)]), [1, 3], False))
    with pytest.raises(ValueError, match="6 parameters"):
        simulator.score(np.zeros((1, 5)), [])
