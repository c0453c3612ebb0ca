import numpy as np
import pytest
from scipy import optimize, sparse
from slow_simulator import simulate
from strategies import FEATURES, make_case, random_chooser

from multirat.bound import best_prices, hindsight_bounds
from multirat.scenario import load_scenario
from multirat.traffic.episode import LINK_CHANGE, Episode, make_packets
from multirat.traffic.synthetic import draw_episode


def linear_programme(scenario, episode):
    """Each packet may be split among the radios, and nothing waits."""
    packets, radios = episode.packets, list(scenario.radios.values())
    airtime_s = np.array([[r.airtime_s(size) for size in packets["size_bytes"]] for r in radios])
    energy_j = np.array([[r.energy_j(size) for size in packets["size_bytes"]] for r in radios])
    reward = packets["priority"] * 8 * packets["size_bytes"] / airtime_s
    rows, limits = [energy_j.ravel()], [scenario.daily_energy_j]
    for index, radio in enumerate(radios):
        if radio.quota:
            rows.append(np.outer(np.arange(len(radios)) == index, packets["size_bytes"]).ravel())
            limits.append(radio.quota.amount)
    once = sparse.hstack([sparse.eye(len(packets))] * len(radios))
    matrix, limits = sparse.vstack([np.array(rows), once]), limits + [1] * len(packets)
    return -optimize.linprog(-reward.ravel(), matrix, limits).fun


THIRD_RADIO = {
    "radios": {
        "a": {"bitrate": "100 kbps", "power": "2 W", "daily_quota": "20 kB"},
        "b": {"bitrate": "50 kbps", "power": "0.5 W", "daily_quota": "10 kB"},
        "c": {"bitrate": "9 kbps", "power": "0.1 W", "daily_quota": "30 kB"},
    },
    "battery.lifetime": "4000 d",
}


@pytest.mark.parametrize("settings", [{}, {"battery.lifetime": "9000 d"}, THIRD_RADIO])
@pytest.mark.parametrize("interval", ["60 s", "600 s"])
def test_without_holding_the_bound_is_the_linear_programme(settings, interval):
    scenario = load_scenario("paper", settings | {"traffic.mean_interval": interval})
    episode = draw_episode(scenario, np.random.default_rng(1))
    (bound,), optimum = hindsight_bounds(scenario, [episode]), linear_programme(scenario, episode)
    assert optimum * (1 - 1e-9) <= bound <= optimum * 1.0005


def brute_force(scenario, episode, holds_s=(0, 2, 1e6), limit=1500):
    """The best reward over every sequence of allowed choices, or the first `limit` of them."""
    best, scripts = 0.0, [[]]
    while scripts and (limit := limit - 1):
        script, made = scripts.pop(), []

        def choose(offer, script=script, made=made):
            sends = len(scenario.radios)
            options = [(a, s) for a in offer.allowed for s in (holds_s if a > sends else (0,))]
            if len(made) >= len(script):
                scripts.extend([*made, option] for option in options[:-1])
            made.append(script[len(made)] if len(made) < len(script) else options[-1])
            return made[-1]

        best = max(best, simulate(scenario, episode, choose).reward)
    return best


@pytest.mark.parametrize("features", [[], ["hold"], ["hold", "tail"], ["tail"], None], ids=str)
def test_on_tiny_days_the_bound_is_at_least_the_optimum(features):
    shares = []
    for seed in range(40):
        scenario, episode = make_case(seed, features, radios=1 + seed % 2, packets=4)
        (bound,), optimum = hindsight_bounds(scenario, [episode]), brute_force(scenario, episode)
        assert optimum <= bound * (1 + 1e-9), seed
        shares.append(optimum / bound if bound else 1)
    assert np.median(shares) > 0.9


@pytest.mark.parametrize("features", [FEATURES, None], ids=["all", "some"])
def test_no_random_policy_beats_the_bound(features):
    for seed in range(150):
        scenario, episode = make_case(seed, features)
        (bound,) = hindsight_bounds(scenario, [episode])
        assert simulate(scenario, episode, random_chooser(seed)).reward <= bound * (1 + 1e-9), seed


def test_with_holding_the_bound_meets_a_plan_worked_out_by_hand():
    # Ten pairs of packets a minute apart, and energy for ten messages: each pair shares one.
    radio = {"bitrate": "1 Gbps", "message_energy": "1 J", "max_hold": "1 h"}
    settings = {"radios": {"only": radio}, "battery": {"capacity": "10 J", "lifetime": "1 d"}}
    scenario = load_scenario("field", settings)
    time_s = np.repeat(np.arange(10) * 8000.0, 2) + np.tile([0, 60], 10)
    episode = Episode(1, make_packets(time_s, 10, 1.0), np.zeros(0, LINK_CHANGE))
    by_hand = 10 * (1 + 2 ** (-60 / 900))
    assert hindsight_bounds(scenario, [episode]) == pytest.approx([by_hand], rel=1e-3)
    assert best_prices(scenario, [episode]).batch_s == pytest.approx(8640)
