"""What no policy may do, checked on the messages of the slow simulator that the engine matches."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from slow_simulator import simulate
from strategies import cases, random_chooser

import multirat
from multirat.traffic.episode import DOWN
from multirat.traffic.synthetic import draw_episode


@settings(max_examples=200)
@given(cases(), st.integers(0, 99))
def test_no_budget_is_overspent_and_no_off_period_broken(case, seed):
    scenario, episode = case
    run = simulate(scenario, episode, random_chooser(seed))
    spent_j, left_j = Counter(), 0.0
    for charge in (charge for message in run.messages for charge in message.charges):
        spent_j[charge.day] += charge.energy_j
    for day in range(episode.days):
        left_j = min(left_j, scenario.battery.carry_over_j) + scenario.daily_energy_j - spent_j[day]
        assert left_j > -1e-9
    assert run.energy_j <= spent_j.total() + 1e-9
    for index, radio in enumerate(scenario.radios.values()):
        own, used = [message for message in run.messages if message.radio == index], Counter()
        for charge in (charge for message in own for charge in message.charges):
            used[charge.day // radio.quota_days] += charge.quota
        assert not radio.quota or max(used.values(), default=0) <= radio.quota.amount + 1e-9
        for before, after in pairwise(own):
            assert after.start_s >= before.start_s + before.airtime_s / radio.duty_cycle - 1e-6
        for first in own:
            in_hour = [m.airtime_s for m in own if 0 <= m.start_s - first.start_s < 3600]
            assert sum(in_hour) <= radio.hourly_airtime_s + 1e-9


def test_drawn_traffic_has_the_stated_rates_and_shapes():
    scenario = multirat.load_scenario("lora-nbiot")
    packets = draw_episode(scenario, np.random.default_rng(0), 360).packets
    readings, events = (packets[packets["source"] == n] for n in (0, 1))
    assert abs(np.diff(readings["time_s"])[1:-1] - 900).max() <= 10
    assert len(events) == pytest.approx(360 * 72, rel=0.05)
    hours = np.bincount((events["time_s"] // 3600 % 24).astype(int))
    assert hours[7] / hours[2] == pytest.approx(8, rel=0.3)
    assert np.mean(events["priority"] == 1) == pytest.approx(0.05, abs=0.01)
    assert (events["size_bytes"].min(), events["size_bytes"].max()) == (12, 80)


def test_links_spend_the_stated_shares_in_each_mode():
    scenario, days = multirat.load_scenario("lora-ltem"), 3000
    changes = draw_episode(scenario, np.random.default_rng(0), days).link_changes

    def share(radio, mode):
        own = changes[changes["radio"] == radio]
        return np.diff(own["time_s"])[own["mode"][:-1] == mode].sum() / (days * 86_400)

    assert share(0, 1) == pytest.approx(0.2 * 0.99, rel=0.05)
    assert share(1, DOWN) == pytest.approx(1 - 0.95 * 0.99, rel=0.1)
