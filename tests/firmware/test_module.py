"""The exported C: that it builds everywhere, and decides alike and within the model."""

import functools
import random
import subprocess
from dataclasses import replace

import cortex
import numpy as np
import pytest
from slow_simulator import simulate
from strategies import make_case, make_episode

import multirat
from multirat.firmware import compiled
from multirat.firmware.source import module_files
from multirat.firmware.vectors import in_whole_ms
from multirat.policies import Policy
from multirat.policies.rule import Rule, Step, Tier
from multirat.traffic.synthetic import draw_episode

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
SOURCES = ["multirat_policy.c", "multirat_selftest.c"]
NETWORKS = [(preset, "network") for preset in multirat.preset_names()]
OTHERS = [(p, kind) for p in ("paper", "field", "cold-chain") for kind in ("rule", "prices")]
ALL = pytest.mark.parametrize(("preset", "kind"), [*NETWORKS, *OTHERS, ("paper", "paper")])


@pytest.fixture(scope="module")
def exported(trained, tool, tmp_path_factory):
    @functools.cache
    def export(preset, kind):
        tool("cc")
        policy = (
            trained(preset, "paper").policy if kind == "paper" else trained(preset).contenders[kind]
        )
        folder = tmp_path_factory.mktemp("module")
        return policy, folder, multirat.export(policy, folder, days=60).score

    return export


def run(folder, *command, **options):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, **options).stdout


def on_pc(folder, events, *flags):
    run(folder, "cc", "-std=c99", "-O1", *flags, "-I.", "-o", "driver", cortex.DRIVER, *SOURCES)
    return np.frombuffer(run(folder, "./driver", input=events.tobytes()), cortex.RESULT)


@ALL
def test_the_c_earns_what_the_python_policy_earns(exported, preset, kind):
    *_, score = exported(preset, kind)
    assert score.selftest_passed
    assert score.c_reward == pytest.approx(score.python_reward, rel=0.005)


@ALL
def test_it_compiles_without_warnings_and_calls_no_library(exported, tool, preset, kind):
    _, folder, _ = exported(preset, kind)
    run(folder, "cc", "-std=c99", "-O2", *STRICT, "-c", *SOURCES, "replay.c")
    run(folder, tool("c++"), "-xc++", *STRICT, "-fsyntax-only", *SOURCES)
    run(folder, tool("avr-gcc"), "-std=c99", "-Os", "-mmcu=atmega328p", *STRICT, "-c", *SOURCES)
    run(folder, tool(cortex.GCC[0]), *cortex.GCC[1:], *STRICT, "-c", *SOURCES)
    symbols = run(folder, "arm-none-eabi-nm", "multirat_policy.o", text=True).splitlines()
    assert {line.split()[-2].upper() for line in symbols} == {"T", "R"}  # code and constants only


@pytest.mark.parametrize(("preset", "kind"), [*NETWORKS, ("field", "rule"), ("paper", "paper")])
def test_a_cortex_m_decides_as_the_pc_does(exported, tool, preset, kind):
    tool(cortex.GCC[0])
    policy, folder, _ = exported(preset, kind)
    count = 100_000 if preset in ("paper", "field") else 10_000
    days = int(1.5 * count / policy.scenario.traffic.packets_a_day)
    events = cortex.events_of(draw_episode(policy.scenario, np.random.default_rng(1), days))[:count]
    sources = [cortex.DRIVER, *(folder / name for name in SOURCES)]
    board = cortex.link(folder / "m0.elf", sources, "drive", f"-I{folder}")
    results = board.drive(events)
    assert len(results) == count
    assert len(set(results["action"])) > 1
    assert (results == on_pc(folder, events)).all()
    assert board.call("multirat_selftest") == 0


@ALL
def test_extreme_inputs_trip_no_sanitiser(exported, preset, kind):
    rng, events = np.random.default_rng(2), np.zeros(30_000, cortex.EVENT)

    def pick(usual, *extremes):
        return np.where(rng.random(len(events)) < 0.8, usual, rng.choice(extremes, len(events)))

    steps_ms = pick(
        rng.integers(0, 3, len(events)) ** 9, 0, 86_400_000, 2**31, 2**32 - 1, 3 * 10**9
    )
    events["now_ms"] = np.cumsum(steps_ms * (np.arange(len(events)) // 2000 % 2)) % 2**32
    events["kind"] = pick(cortex.PACKET, *range(5))
    events["value"] = pick(0, 1, 1000, 2**30, 2**31 - 1, 2**31, 2**32 - 1)
    events["size_bytes"] = pick(rng.integers(0, 60, len(events)), 0, 255, 340, 4000, 65_535)
    events["priority"] = pick(rng.integers(0, 2**15, len(events)), 0, 2**15, 65_535)
    events["source"], events["radio"] = pick(0, 1, 2, 255), pick(0, 1, 2, 255)
    for radio in range(3):
        events["modes"][:, radio] = pick(0, 1, 2, 255)
    flags = "-fsanitize=address,undefined", "-fno-sanitize-recover=all"
    assert len(on_pc(exported(preset, kind)[1], events, *flags)) == len(events)


def in_slow_simulator(replay, scenario, episode):
    """The slow simulator raises an error at any action that it does not allow."""
    made = compiled.decisions(replay, scenario, episode)

    def choose(offer):
        if offer.time_s >= episode.days * 86_400:  # the C knows of no last midnight
            return offer.allowed[0], 0
        return made[offer.packet].popleft()

    return simulate(scenario, episode, choose)


@ALL
def test_sixty_unbroken_days_of_decisions_are_all_allowed(exported, preset, kind):
    policy, folder, _ = exported(preset, kind)
    run(folder, "cc", "-O1", "-o", "replay", "replay.c", SOURCES[0])
    episode = in_whole_ms(draw_episode(policy.scenario, np.random.default_rng(3), 60))
    assert in_slow_simulator(folder / "replay", policy.scenario, episode).reward > 0


def test_on_generated_nodes_the_c_never_takes_what_is_not_allowed(tool, tmp_path):
    features = {"carry_over", "hold", "lorawan", "loss", "modes", "monthly", "outages", "tail"}
    for seed in range(25):
        rng, (scenario, _) = random.Random(seed), make_case(seed, features)
        steps = [
            Step(action=action, within_s=rng.choice((4, 64, None))) for action in scenario.actions
        ]
        tiers = [
            Tier(least_priority=p, steps=[*rng.sample(steps[1:], len(steps) - 1), steps[0]])
            for p in (0, 0.5)
        ]
        files = module_files(Policy("rule", scenario, Rule(tiers=tiers)), "multirat", 16, [])
        replay = compiled.build([tool("cc"), *STRICT], tmp_path, files, ["replay.c", SOURCES[0]])
        runs = [
            in_slow_simulator(replay, scenario, make_episode(rng, scenario, 80)) for _ in range(4)
        ]
        assert any(run.messages for run in runs)


def test_replay_prints_what_the_python_replay_does(exported):
    policy, folder, _ = exported("field", "rule")
    packets = in_whole_ms(draw_episode(policy.scenario, np.random.default_rng(4))).packets[:300]
    run(folder, "cc", "-O1", "-o", "replay", "replay.c", SOURCES[0])
    lines = "".join(
        f"{t * 1000:.0f},{size},{priority}\n" for t, priority, size, _ in packets.tolist()
    )
    printed = run(folder, "./replay", input=lines, text=True).split()
    log = {
        "time": packets["time_s"],
        "size": packets["size_bytes"],
        "priority": packets["priority"],
    }
    python = multirat.replay("field", policy, log)
    assert [":".join(line.split(":")[:2]) for line in printed] == [
        python.actions[a] for a in python.action
    ]


def test_odd_names_stay_text_and_two_policies_link_together(trained, tool, tmp_path):
    names = ["5g", 'a"b*/ ??/\\', "5G", "é\N{SATELLITE ANTENNA}"]
    radios = {name: {"bitrate": "9 kbps", "daily_quota": "1 messages"} for name in names}
    scenario = multirat.load_scenario("paper", {"radios": radios}, name="*/ #error")
    steps = [Step(action=action) for action in [*scenario.actions[1:], "drop"]]
    odd = Policy("*/", scenario, Rule(tiers=[Tier(least_priority=0, steps=steps)]), {"log": "*/"})
    multirat.export(odd, tmp_path, prefix="odd", days=1)
    run(tmp_path, tool("cc"), "-std=c99", *STRICT, "-o", "replay", "replay.c", "odd_policy.c")
    printed = run(tmp_path, "./replay", input="1,9,1\n" * 5, encoding="utf-8")
    assert printed.splitlines() == [*(f"send:{name}" for name in names), "drop"]

    multirat.export(trained("field").policy, tmp_path / "other", days=1)
    (tmp_path / "main.cpp").write_text(
        '#include "odd_policy.h"\n#include "other/multirat_policy.h"\n'
        "int main() { return odd_selftest() + multirat_selftest(); }"
    )
    sources = ["odd_policy.c", "odd_selftest.c", *(f"other/{name}" for name in SOURCES)]
    run(tmp_path, tool("cc"), "-o", "both", "main.cpp", *sources)
    assert run(tmp_path, "./both") == b""


def test_the_selftest_notices_a_wrong_build(exported, tmp_path):
    _, folder, _ = exported("field", "network")
    files = {path.name: path.read_text() for path in folder.glob("multirat_*.[ch]")}
    files["multirat_policy.c"] = files["multirat_policy.c"].replace("score > best", "score < best")
    files["main.c"] = "int multirat_selftest(void);\nint main(void) { return multirat_selftest(); }"
    assert subprocess.run(
        [compiled.build(["cc"], tmp_path, files, ["main.c", *SOURCES])]
    ).returncode


def test_it_builds_with_cmake(exported, tool):
    _, folder, _ = exported("field", "network")
    run(folder, tool("cmake"), "-B", "build")
    run(folder, "cmake", "--build", "build", "--target", "multirat_replay")
    assert run(folder, "build/multirat_replay", input=b"0,60000,1\n") == b"drop\n"


def test_with_no_compiler_it_exports_and_says_what_is_unchecked(trained, command, tmp_path):
    trained("paper").policy.save(tmp_path / "policy.json")
    done = command("export", "policy.json", "--out", "c", CC="no-such-compiler")
    assert "Not checked, because no C compiler" in done.stdout
    assert (tmp_path / "c" / "multirat_policy.c").exists()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("radios.5g.daily_quota", "5 GB"),
        ("traffic.size", "100 kB"),
        ("radios.lora.duty_cycle", "0.0001 %"),
        ("radios.lora.latency", "30 d"),
    ],
)
def test_what_the_integers_cannot_hold_is_refused_by_key(trained, tmp_path, key, value):
    scenario = multirat.load_scenario("paper", {key: value})
    with pytest.raises(multirat.InputError, match=key):
        multirat.export(replace(trained("paper").policy, scenario=scenario), tmp_path)
    assert not list(tmp_path.iterdir())
