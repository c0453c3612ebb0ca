"""Drawing when each radio's link changes mode or goes down."""

from collections.abc import Sequence

import numpy as np

from multirat.scenario import DAY_S, Radio, Scenario
from multirat.scenario.radio import Spell
from multirat.traffic.episode import DOWN, LINK_CHANGE, Rows, in_time_order


def draw_link_changes(scenario: Scenario, days: int, rng: np.random.Generator) -> Rows:
    """Links go on changing for a day after the run, then settle so that outboxes can leave."""
    end_s = (days + 1) * DAY_S
    outages = [(o, _draw_spells([o], end_s, rng)) for o in scenario.outages.values()]
    parts = []
    for index, (name, radio) in enumerate(scenario.radios.items()):
        if scenario.is_steady(name):
            continue
        own_s, own = _draw_spells(list(radio.modes.values()), end_s, rng)
        shared = [spells for outage, spells in outages if name in outage.radios]
        time_s = np.unique(np.concatenate([own_s, *(start_s for start_s, _ in shared)]))
        mode = _link_indices(radio)[own[np.searchsorted(own_s, time_s, side="right") - 1]]
        for start_s, is_out in shared:
            mode[is_out[np.searchsorted(start_s, time_s, side="right") - 1] > 0] = DOWN
        roomiest = np.argmax([link.max_payload_bytes for link in radio.links])
        changes = np.empty(len(time_s) + 1, LINK_CHANGE)
        changes["time_s"], changes["mode"] = np.append(time_s, end_s), np.append(mode, roomiest)
        changes["radio"] = index
        parts.append(changes[np.diff(changes["mode"], prepend=0) != 0])
    return in_time_order(parts) if parts else np.empty(0, LINK_CHANGE)


def _link_indices(radio: Radio) -> Rows:
    is_up = np.array([True, *(not mode.down for mode in radio.modes.values())])
    return np.where(is_up, np.cumsum(is_up) - 1, DOWN)


def _draw_spells(
    spells: Sequence[Spell], end_s: float, rng: np.random.Generator
) -> tuple[Rows, Rows]:
    """Start times and states of a Markov chain that returns to state 0 between spells."""
    if not spells:
        return np.zeros(1), np.zeros(1, int)
    shares = np.array([1 - sum(spell.share for spell in spells), *(s.share for s in spells)])
    starts_a_second = np.array([spell.share / spell.mean_duration_s for spell in spells])
    rate_hz = starts_a_second.sum()
    mean_s = np.array([shares[0] / rate_hz, *(spell.mean_duration_s for spell in spells)])

    # Durations have no memory, so starting in proportion to the shares needs no warm-up.
    states = rng.choice(len(shares), size=1, p=shares)
    durations_s = rng.exponential(mean_s[states])
    while durations_s.sum() < end_s:
        more = np.zeros(2 * int(end_s * rate_hz) + 8, int)
        after_rest = more[int(states[-1] != 0) :: 2]
        after_rest[:] = 1 + rng.choice(len(spells), len(after_rest), p=starts_a_second / rate_hz)
        states = np.append(states, more)
        durations_s = np.append(durations_s, rng.exponential(mean_s[more]))
    start_s = np.append(0.0, np.cumsum(durations_s[:-1]))
    return start_s[start_s < end_s], states[start_s < end_s]
