"""Cases for the self-test: a few packets on which the Python policy's choices are clear-cut."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from multirat.engine.rollout import Simulator
from multirat.engine.state import WAITING
from multirat.firmware.policy import integer_priority
from multirat.policies import Policy, Rule
from multirat.traffic.days import Use, random_stream
from multirat.traffic.episode import Episode
from multirat.traffic.synthetic import draw_episode

RUN_PACKETS, ATTEMPTS, NUDGES, NUDGE = 16, 60, 8, 2.0**-10


class Case(NamedTuple):
    time_ms: int
    size_bytes: int
    priority: int
    source: int
    verb: str
    radio: int


def in_whole_ms(episode: Episode) -> Episode:
    """The episode as a millisecond clock sees it."""
    packets, changes = episode.packets.copy(), episode.link_changes.copy()
    for rows in (packets, changes):
        rows["time_s"] = np.floor(rows["time_s"] * 1000) / 1000
    return replace(episode, packets=packets, link_changes=changes)


def selftest_cases(policy: Policy) -> Iterator[list[Case]]:
    """Sets of cases whose actions survive noise in the weights far above the C's rounding."""
    scenario, (program, parameters) = policy.scenario, policy.runnable()
    simulator, radios = Simulator(scenario, program), list(scenario.radios)
    rng = random_stream(0, Use.SEARCH)
    noise = 0 if isinstance(policy.method, Rule) else NUDGE
    for attempt in range(ATTEMPTS):
        episode = in_whole_ms(draw_episode(scenario, rng, days=2 if attempt < ATTEMPTS / 2 else 30))
        # Three runs of packets, so that budgets, idleness and a midnight all come in.
        length = max(RUN_PACKETS >> attempt // 10, 1)
        firsts = rng.integers(max(len(episode.packets), 1), size=3)
        picked = np.unique(firsts[:, None] + np.arange(length))
        packets = episode.packets[picked[picked < len(episode.packets)]]
        episode = replace(episode, packets=packets, link_changes=episode.link_changes[:0])
        if not len(packets) or any(
            node["is_retry"] for node in simulator.watch(parameters, episode, 1)
        ):
            continue
        nudged = [parameters + rng.normal(0, noise, len(parameters)) for _ in range(NUDGES)]
        ledger, *others = (
            simulator.follow(own, [episode]).ledgers[0] for own in (parameters, *nudged)
        )
        if (ledger["fate"] == WAITING).any() or any(
            (o["action"] != ledger["action"]).any() for o in others
        ):
            continue
        actions = [scenario.actions[number].partition(":") for number in ledger["action"]]
        yield [
            Case(
                round(time_s * 1000),
                size,
                integer_priority(priority),
                source,
                verb,
                radios.index(name) if name else 0,
            )
            for (time_s, priority, size, source), (verb, _, name) in zip(
                packets.tolist(), actions, strict=True
            )
        ]
