import tomllib

import pytest

from multirat import InputError, load_scenario, preset_names, preset_text
from multirat.scenario import parse_values


@pytest.mark.parametrize("name", ["paper", "field"])
def test_presets_are_the_given_scenarios(shared, name):
    assert (
        tomllib.loads(preset_text(name))
        == load_scenario(shared / "scenarios" / f"{name}.toml").document
    )


def test_units():
    paper, cold = load_scenario("paper"), load_scenario("cold-chain")
    assert paper.radios["5g"].quota == (125_000, "B")
    assert paper.daily_energy_j == pytest.approx(30_780 / 1095)
    assert cold.radios["ltem"].message_energy_j == pytest.approx(0.114 * 3.7)
    assert cold.radios["lora"].power_w == pytest.approx(0.0255 * 3.3)
    capacity_j = 2.6 * 3600 * 3.6
    others_j = 14e-6 * 3.6 * 86_400 + capacity_j * 0.01 / 365 + 288 * 0.002
    assert cold.daily_energy_j == pytest.approx(capacity_j * 0.85 / 1095 - others_j)


@pytest.mark.parametrize("name", preset_names())
def test_a_scenario_saved_by_windows_reads_the_same(tmp_path, name):
    text = preset_text(name).replace("[battery]", "[Battery]").replace("lifetime =", "LIFETIME  =")
    (tmp_path / "node.toml").write_bytes(
        text.replace("0.1353 W", "0,1353 W").replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert load_scenario(tmp_path / "node.toml").model_dump() == load_scenario(name).model_dump()


@pytest.mark.parametrize(
    ("preset", "key", "value", "message"),
    [
        ("paper", "traffic.mean_intervall", "9 s", "did you mean 'mean_interval'"),
        ("paper", "radios.5gg.power", "1 W", "did you mean '5g'"),
        ("paper", "radios.5g.power", 2, "radios.5g.power.*no unit"),
        ("paper", "radios.5g.power", "2 s", "wrong unit"),
        ("paper", "radios.5g.power", "-2 W", "negative"),
        ("paper", "radios.5g.power", "inf W", "not a finite"),
        ("paper", "radios.5g.power", "nan W", "not a finite"),
        ("paper", "radios.5g.power", "20 mA", "needs a voltage"),
        ("paper", "battery.capacity", "30,780 J", "thousands or decimals"),
        ("paper", "traffic.size.min", "300 B", "min is above max"),
        ("paper", "battery.sleep_power", "1 mW", "sleep_power"),
        ("paper", "traffic.mean_interval", "1 ms", "past the limit"),
        ("paper", "radios.5g.max_hold", "1 h", "holding needs"),
        ("paper", "radios", {f"r{n}": {"bitrate": "1 bps"} for n in range(9)}, "at most 8"),
        ("field", "radios.lora.data_rate", 7, "EU868 has no data_rate 7"),
        ("field", "traffic.size", "5 kB", "fits any radio"),
        ("cold-chain", "require.alarm.delivered", "9 %", "did you mean 'alarms'"),
        ("cold-chain", "require.readings.on_time", "9 %", "has no deadline"),
        ("cold-chain", "require.alarms.delivered", "9 %", "on_time is above delivered"),
    ],
)
def test_a_mistake_is_named(preset, key, value, message):
    with pytest.raises(InputError, match=message):
        load_scenario(preset, {key: value})


def test_lists_of_values():
    assert parse_values("30s, 1 min,3") == ["30s", "1 min", 3]
    assert parse_values('[4,2],{min="1 B",max="2 B"}') == [[4, 2], {"min": "1 B", "max": "2 B"}]
