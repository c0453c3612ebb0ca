import csv
import json

import pytest

import multirat
from multirat import Modulation


def lorawan(**keys):
    radio = {"kind": "lorawan", "region": "EU868", "data_rate": 0} | keys
    return multirat.load_scenario("field", {"radios": {"lora": radio}})


def test_published_airtimes(shared):
    with (shared / "lora_airtime_vectors.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if "127" not in row["chip"]]
    assert len(rows) > 100
    for row in rows:
        keys = (
            "sf",
            "bandwidth_hz",
            "coding_rate_denom",
            "preamble_symbols",
            "explicit_header",
            "crc",
            "ldro",
        )
        airtime_s = Modulation(*(int(row[key]) for key in keys)).airtime_s(
            int(row["phy_payload_bytes"])
        )
        assert 1000 * airtime_s == pytest.approx(
            float(row["airtime_ms"]), abs=float(row["tolerance_ms"])
        )


def test_the_low_data_rate_optimisation_follows_the_symbol_time(command):
    done = command(
        "airtime", "--sf=12", "--bandwidth=125kHz", "--payload=24", "--coding-rate=4/7", "--json"
    )
    assert json.loads(done.stdout) == {"airtime_s": pytest.approx(1.810432)}
    assert Modulation(12, 250e3).airtime_s(51) == Modulation(
        12, 250e3, low_data_rate=True
    ).airtime_s(51)


def sent(scenario, time_s, size_bytes):
    log = {"time": time_s, "size": size_bytes, "priority": [1] * len(time_s)}
    return multirat.replay(scenario, "lora-first", log).delay_s


def test_the_off_period_is_applied():
    first_s, second_s = sent(lorawan(data_rate=5), [0, 0], [10, 10])
    assert first_s == pytest.approx(0.061696)
    assert second_s - 2 * first_s == pytest.approx(6.107904)


def test_framing_does_not_count_against_the_payload_limit():
    assert sent(lorawan(), [0, 1000], [51, 52]) == pytest.approx(
        [2.793472, float("nan")], nan_ok=True
    )


def test_a_long_off_period():
    first_s, second_s = sent(lorawan(duty_cycle="0.01 %"), [0, 0], [51, 51])
    assert second_s - 2 * first_s == pytest.approx(27_931.926528)


@pytest.mark.parametrize(("keys", "frames"), [({}, 12), ({"duty_cycle": "1 %"}, 13)])
def test_a_regions_duty_cycle_holds_over_a_sliding_hour(keys, frames):
    assert (sent(lorawan(**keys), [0] * 20, [51] * 20) < 3600).sum() == frames


@pytest.mark.parametrize(
    ("region", "dwell", "sizes"),
    [
        ("EU868", True, {0: 51, 3: 115, 6: 242}),
        ("US915", True, {0: 11, 1: 53, 2: 125, 4: 242}),
        ("AS923", False, {0: 51, 2: 115}),
        ("AU915", True, {2: 11, 3: 53, 4: 125}),
    ],
)
def test_regional_payload_limits(region, dwell, sizes):
    for rate, size_bytes in sizes.items():
        radio = lorawan(region=region, dwell_limit=dwell, data_rate=rate).radios["lora"]
        assert radio.max_payload_bytes == size_bytes
        assert radio.airtime_s(size_bytes) <= 0.401 or region == "EU868" or not dwell
