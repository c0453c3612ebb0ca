"""Why a requirement fails even with all the energy and data that it could use."""

import numpy as np

from multirat.bound.relaxation import wait_for_mode_s
from multirat.evaluation.requirements import Verdict
from multirat.scenario import Scenario
from multirat.scenario.units import spell_duration
from multirat.traffic.episode import Episode, Rows


def prospects(scenario: Scenario, run: Episode) -> Rows:
    """For each packet on idle radios: its least wait for a link, its least delay with that wait,
    and its least delay were every link up.
    """
    size_bytes = run.packets["size_bytes"].astype(int)
    least_s = np.full((3, len(size_bytes)), np.inf)
    for index, radio in enumerate(scenario.radios.values()):
        for mode, link in enumerate(radio.links):
            wait_s = wait_for_mode_s(run, index, mode)
            transit_s = link.staircase.airtime_s(size_bytes + link.overhead_bytes) + link.latency_s
            fits = size_bytes <= link.max_payload_bytes
            np.minimum(least_s, [wait_s, wait_s + transit_s, transit_s], out=least_s, where=fits)
    return least_s


def cause(scenario: Scenario, runs: list[Episode], verdict: Verdict) -> str:
    source = scenario.traffic.sources[verdict.source]
    number = list(scenario.traffic.sources).index(verdict.source)
    own = np.concatenate([run.packets["source"] == number for run in runs])
    if not own.any():
        return "the source has no packets in these days"
    wait_s, found_s, best_s = np.hstack([prospects(scenario, run) for run in runs])[:, own]
    deadline_s = source.deadline_s if verdict.measure == "on_time" else None
    blocked = {"fit no radio": np.isinf(best_s)}
    if deadline_s:
        limit = spell_duration(deadline_s)
        blocked[f"take over {limit} on even the quickest radio"] = best_s > deadline_s
        blocked[f"come while no link is up that could deliver within {limit}"] = (
            found_s > deadline_s
        )
    elif not source.must_deliver:
        blocked["come while no link can take them, and only must_deliver packets wait"] = wait_s > 0
    for what, packets in blocked.items():
        if packets.mean() > 1 - verdict.required:
            return f"{100 * packets.mean():.3g} % of its packets {what}"
    suspects = ["the radios are too often busy (duty cycle, max_wait)"]
    if source.must_deliver and not deadline_s:
        suspects.insert(0, f"its backlog of {source.backlog} overflows in long outages")
    elif any(link.loss for radio in scenario.radios.values() for link in radio.links):
        suspects.insert(0, "messages are lost")
    return ", or ".join(suspects)
