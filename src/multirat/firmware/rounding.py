"""Rounding a network's weights to 8 bits, where that costs next to nothing."""

from dataclasses import replace

import numpy as np

from multirat.engine.rollout import Simulator
from multirat.firmware.policy import integer_layers, quantise
from multirat.policies import Network, Policy
from multirat.traffic.days import DrawnDays, Use, draw_about, random_stream
from multirat.training.fitness import fitness, judge

ROUNDINGS, JUDGING_PACKETS, MOST_LOSS = 31, 300_000, 0.0008


def with_narrowest_weights(policy: Policy) -> tuple[Policy, int]:
    """The policy that the C will run, and the bits in each of its weights."""
    network, scenario = policy.method, policy.scenario
    # A log's policy is judged here on the scenario's traffic, which may not show what it loses.
    if (
        not isinstance(network, Network)
        or "log" in policy.origin
        or abs(network.parameters).max() > 63
    ):
        return policy, 16
    layers, rng = integer_layers(network, 8), random_stream(0, Use.VALIDATION)
    steps = np.concatenate([np.full(np.size(layer.rows), 2.0**-layer.shift) for layer in layers])
    # Weights near a half step may go either way, and some ways cancel each other's errors.
    dither = rng.uniform(-0.2, 0.2, (ROUNDINGS, len(steps))) * (np.arange(ROUNDINGS) > 0)[:, None]
    rounded = quantise(network.parameters / steps + dither, 1).clip(-127, 127) * steps
    episodes = draw_about(DrawnDays(scenario), rng, JUDGING_PACKETS)
    candidates = np.vstack([network.parameters, rounded])
    exact, *scores = fitness(
        *judge(scenario, Simulator(scenario, network.program), candidates, episodes)
    )
    if max(scores) < exact - MOST_LOSS * abs(exact):
        return policy, 16
    return replace(policy, method=network.with_parameters(rounded[np.argmax(scores)])), 8
