import json

import pytest

import multirat

METER = {
    "battery": {"capacity": "10000 J", "lifetime": "3 years", "sleep_power": "10 uW"},
    "traffic": {"period": "5 min", "size": "12 B", "priority": 1},
    "objective": {"kind": "freshness", "half_life": "1 h"},
    "radios": {"ltem": {"bitrate": "100 kbps", "message_energy": "0.4 J", "byte_energy": "1 mJ"}},
    "require": {"traffic": {"delivered": "100 %"}},
}
PLAN = {"radios.ltem.overhead": "28 B", "radios.ltem.monthly_quota": "1 MB"}


@pytest.mark.parametrize(
    ("settings", "messages", "readings"),
    [
        ({}, 288, 288),
        ({"radios.ltem.max_hold": "1 h"}, 24, 288),
        ({"require.traffic.delivered": "50 %"}, 144, 144),
    ],
)
def test_sizes_agree_with_sums_by_hand(settings, messages, readings):
    sizing = multirat.size(multirat.load_scenario(METER, PLAN | settings))
    daily_bytes = 28 * messages + 12 * readings
    daily_j = 0.4 * messages + 0.001 * daily_bytes + 0.864
    assert sizing.is_met
    assert sizing.battery_life_days == pytest.approx(10_000 / daily_j, rel=0.02)
    assert sizing.capacity_j == pytest.approx(1095 * daily_j, rel=0.02)
    assert sizing.data["ltem"].needed == pytest.approx(30 * daily_bytes, rel=0.02)


def test_a_plan_that_is_too_small_is_sized_up(tmp_path):
    sizing = multirat.size(multirat.load_scenario(METER, {"radios.ltem.daily_quota": "1 kB"}))
    assert sizing.data["ltem"].needed == pytest.approx(30 * 288 * 12, rel=0.02)
    sizing.save(tmp_path)
    policy = multirat.load_policy(tmp_path)
    assert multirat.evaluate(policy.scenario, [policy], days=3).requirements["policy"][0].passed


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"traffic.deadline": "1 s", "radios.ltem.latency": "5 s"}, "on even the quickest radio"),
        (
            {"outages.cell": {"radios": ["ltem"], "share": "30 %", "mean_duration": "1 h"}},
            "no link is up",
        ),
    ],
)
def test_what_cannot_be_met_is_explained(tmp_path, settings, cause):
    alarms = {
        "traffic.period": "1 h",
        "traffic.deadline": "1 min",
        "require.traffic": {"on_time": "99 %"},
    }
    sizing = multirat.size(multirat.load_scenario(METER, alarms | settings))
    sizing.save(tmp_path)
    assert cause in json.loads((tmp_path / "size.json").read_text())["causes"][0]
    assert not sizing.is_met
    assert not (tmp_path / "policy.json").exists()
