"""Small valid scenarios and episodes that reach every rule of the model, from a seed.

    scenario, episode = make_case(seed, features={"hold", "tail"}, radios=2, packets=8)

Times are whole eighths of a second and most figures are powers of two, so that ties are exact:
timers fall on packets, starts on midnight, and costs use a budget to the last joule.
"""

import random

import numpy as np
from hypothesis import strategies as st

from multirat.scenario import DAY_S, load_scenario
from multirat.traffic.episode import DOWN, LINK_CHANGE, Episode, make_packets

FEATURES = frozenset(
    {
        "carry_over",
        "deadline",
        "hold",
        "lorawan",
        "loss",
        "modes",
        "monthly",
        "must_deliver",
        "outages",
        "tail",
    }
)
SIZES_BYTES = (0, 1, 8, 8, 16, 16, 24, 32, 48, 51, 52, 64, 300)
GAPS_S = (0, 0, 0.125, 0.5, 1, 1, 2, 4, 8, 16, 64, 128, 512)
HOLDS_S = (0, 0.5, 1, 2, 4, 8, 16, 64, 512, 1e6)


def make_case(seed, features=None, radios=None, packets=40):
    """Without `features`, each case draws its own."""
    rng = random.Random(seed)
    if features is None:
        features = {name for name in sorted(FEATURES) if rng.random() < 0.6}
    scenario = make_scenario(rng, features, radios)
    return scenario, make_episode(rng, scenario, packets)


def cases(**options):
    """`make_case` as a Hypothesis strategy."""
    return st.integers(0, 2**32).map(lambda seed: make_case(seed, **options))


def random_chooser(seed):
    """A chooser for the slow simulator that takes any allowed action, with tastes of its own."""
    rng = random.Random(seed)
    tastes = [rng.choice((1, 1, 8)) for _ in range(17)]

    def choose(offer):
        action = rng.choices(offer.allowed, [tastes[action] for action in offer.allowed])[0]
        return action, rng.choice(HOLDS_S)

    return choose


def make_scenario(rng, features=FEATURES, radios=None):
    """Only the given features occur, and each of them on most draws."""
    count = radios or rng.choice((1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 7, 8))
    tables = {f"r{index}": _radio(rng, features) for index in range(count)}
    document = {
        "battery": {"capacity": f"{rng.choice((2, 4, 8, 16, 32, 1024))} J", "lifetime": "1 d"},
        "traffic": {"sources": {f"s{n}": _source(rng, features) for n in range(rng.randint(1, 3))}},
        "objective": {"kind": "freshness", "half_life": rng.choice(("16 s", "15 min", "1 d"))},
        "radios": tables,
    }
    if "hold" not in features and rng.random() < 0.5:
        document["objective"] = {"kind": "throughput"}
    if "carry_over" in features:
        document["battery"]["carry_over"] = rng.choice(("1 J", "4 J", "4096 J"))
    if "outages" in features:
        names = rng.sample(sorted(tables), rng.randint(1, count))
        document["outages"] = {"out": {"radios": names, "share": "10 %", "mean_duration": "1 h"}}
    return load_scenario(document)


def make_episode(rng, scenario, packets=40, days=None):
    """At most `packets` packets, in clusters, many of them around a midnight."""
    days = days or rng.choice((1, 2, 3, 32) if scenario.quota_days > 1 else (1, 1, 2, 3))
    times_s = _clustered_times(rng, days, rng.choice((packets, packets, rng.randint(0, packets))))
    sizes_bytes = rng.choice((SIZES_BYTES, SIZES_BYTES, (8, 16), (11, 51, 51)))
    rows = make_packets(
        times_s,
        [rng.choice(sizes_bytes) for _ in times_s],
        [rng.choice((0, 0.25, 0.5, 1, rng.randint(0, 1000) / 1000)) for _ in times_s],
        [rng.randrange(len(scenario.traffic.sources)) for _ in times_s],
    )
    return Episode(days, rows, _link_changes(rng, scenario, days, times_s), rng.randrange(2**52))


def _clustered_times(rng, days, count):
    times_s = []
    while len(times_s) < count:
        day = rng.choice((0, days - 1, max(days - 3, 0), rng.randrange(days)))
        time_s = day * DAY_S + rng.choice((0, 40_000, DAY_S - 512, DAY_S - 8, DAY_S - 1))
        for _ in range(rng.randint(1, count - len(times_s))):
            if time_s < days * DAY_S:
                times_s.append(time_s)
            time_s += rng.choice(GAPS_S)
    return sorted(times_s)


def _link_changes(rng, scenario, days, times_s):
    """Changes close to packets. As in drawn episodes, each link ends in its roomiest mode."""
    end_s, changes = (days + 1) * DAY_S, []
    for index, (name, radio) in enumerate(scenario.radios.items()):
        if scenario.is_steady(name):
            continue
        goes_down = any(mode.down for mode in radio.modes.values()) or any(
            name in outage.radios for outage in scenario.outages.values()
        )
        modes = [*range(len(radio.links)), *[DOWN] * goes_down]
        near_s = [0.0, days * DAY_S, *times_s]
        count, mode = rng.randint(0, 2 + len(times_s) // 4), 0
        for time_s in sorted({rng.choice(near_s) + rng.choice(GAPS_S) for _ in range(count)}):
            mode = rng.choice([other for other in modes if other != mode])
            changes.append((time_s, index, mode))
        roomiest = int(np.argmax([link.max_payload_bytes for link in radio.links]))
        if mode != roomiest:
            changes.append((end_s, index, roomiest))
    return np.array(sorted(changes), LINK_CHANGE)


def _source(rng, features):
    source = {
        "mean_interval": "1 h",
        "size": {"min": "0 B", "max": "64 B"},
        "priority": {"min": 0, "max": 1},
    }
    if "deadline" in features and rng.random() < 0.6:
        source["deadline"] = f"{rng.choice((1, 4, 16, 64, 1024))} s"
        source["reserve"] = rng.choice(("0 %", "12.5 %", "25 %"))
    if "must_deliver" in features and rng.random() < 0.7:
        source |= {"must_deliver": True, "backlog": rng.choice((1, 2, 4, 64))}
    return source


def _radio(rng, features):
    lorawan = "lorawan" in features and rng.random() < 0.5
    radio = _link(rng, features, lorawan)
    if lorawan:
        radio |= {"kind": "lorawan", "region": rng.choice(("EU868", "EU868", "EU868", "US915"))}
    if "tail" in features and not lorawan and rng.random() < 0.7:
        radio |= {"tail": "4 s", "tail_power": "0.0625 W"}
    elif rng.random() < (0.2 if lorawan else 0.5):
        radio["duty_cycle"] = rng.choice(("50 %", "12.5 %", "1 %"))
    if rng.random() < 0.4:
        radio["max_wait"] = rng.choice(("0 s", "1 s", "8 s", "5 min"))
    if "hold" in features and rng.random() < 0.7:
        radio["max_hold"] = rng.choice(("4 s", "64 s", "1 h", "2 d"))
    if rng.random() < 0.6:
        unit, step = rng.choice((("B", 16), ("s", 0.5), ("messages", 1)))
        period = "monthly" if "monthly" in features and rng.random() < 0.7 else "daily"
        radio[f"{period}_quota"] = f"{step * rng.choice((2, 4, 8, 16, 64))} {unit}"
        if rng.random() < 0.4:
            radio["billing_increment"] = f"{step * rng.choice((1, 2))} {unit}"
    if "modes" in features and rng.random() < 0.6:
        spell = {"share": "10 %", "mean_duration": "1 h"}
        radio["modes"] = {
            f"m{n}": spell | _link(rng, features, lorawan) | {"down": rng.random() < 0.3}
            for n in range(rng.randint(1, 3))
        }
    return radio


def _link(rng, features, lorawan):
    link = {
        "power": f"{rng.choice((0, 0.125, 0.5))} W",
        "message_energy": f"{rng.choice((0.25, 0.5, 1) if 'tail' in features else (0, 0.25, 1))} J",
        "byte_energy": f"{rng.choice((0, 0, 1 / 64))} J",
        "latency": f"{rng.choice((0, 0, 1, 8))} s",
    }
    if "loss" in features:
        link["loss"] = rng.choice(("0 %", "25 %", "50 %"))
    if lorawan:
        return link | {"data_rate": rng.choice((0, 0, 0, 1, 3, 4))}
    link |= {
        "bitrate": f"{rng.choice((128, 512, 8192))} bps",
        "overhead": f"{rng.choice((0, 8))} B",
    }
    if rng.random() < 0.7:
        link["max_payload"] = f"{rng.choice((16, 32, 64, 256))} B"
    return link
