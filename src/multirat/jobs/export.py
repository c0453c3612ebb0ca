"""Writing a policy as C, and checking the compiled code against the Python policy."""

import os
import subprocess
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from multirat.errors import InputError
from multirat.evaluation.players import player
from multirat.files import write_set
from multirat.firmware import compiled
from multirat.firmware.rounding import with_narrowest_weights
from multirat.firmware.source import module_files
from multirat.firmware.vectors import in_whole_ms, selftest_cases
from multirat.jobs.evaluate import MAX_DAYS
from multirat.policies import Policy, load_policy
from multirat.traffic.days import DrawnDays
from multirat.training.settings import MAX_SEED, check_range

SCORED_PACKETS = 600_000


@dataclass(frozen=True)
class CompiledScore:
    """Rewards are means a day. `refused` counts decisions that the exact model does not allow."""

    days: int
    packets: int
    c_reward: float
    python_reward: float
    refused: int
    selftest_passed: bool


@dataclass(frozen=True)
class Export:
    """Without a `score`, `unchecked` says why."""

    files: list[str]
    score: CompiledScore | None
    unchecked: str | None
    archive: Path | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "files": self.files,
            "score": self.score and asdict(self.score),
            "unchecked": self.unchecked,
        }

    def describe(self) -> list[str]:
        if (score := self.score) is None:
            return [
                f"Not checked, because {self.unchecked}:",
                "  that the module compiles, that it passes its self-test, and the "
                "reward that it earns.",
            ]
        share = (
            f" ({100 * score.c_reward / score.python_reward:.2f} %)" if score.python_reward else ""
        )
        return [
            f"Reward a day on {score.days:,} unseen days of the scenario's own traffic:",
            f"  Python policy  {score.python_reward:,.6g}",
            f"  compiled C     {score.c_reward:,.6g}{share}",
            f"Decisions on {score.packets:,} packets that the exact model refuses: "
            f"{score.refused:,}",
            f"Self-test: {'passed' if score.selftest_passed else 'FAILED'}",
        ]


def export(
    policy: Policy | str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    prefix: str = "multirat",
    days: int | None = None,
    seed: int = 0,
) -> Export:
    """Write a policy as an integer-only C module, and score it with any `$CC` or `cc`."""
    check_range("days", days, 1, MAX_DAYS)
    check_range("seed", seed, 0, MAX_SEED)
    policy = policy if isinstance(policy, Policy) else load_policy(policy)
    module_files(policy, prefix, 16, [])  # refuse a scenario that does not fit before running it
    rounded, bits = with_narrowest_weights(policy)
    cases = next(selftest_cases(rounded), None)
    if cases is None:
        raise InputError(
            "cannot export: the policy's choices are all too close to call for a self-test"
        )
    files, score, unchecked = module_files(rounded, prefix, bits, cases), None, None
    if compiler := compiled.find_compiler():
        try:
            score = _score(policy, compiler, files, prefix, days, seed)
        except (compiled.BuildError, OSError) as error:  # a cross-compiler, say
            unchecked = f"{compiler[0]} could not build a program for this machine ({error})"
    else:
        unchecked = "no C compiler was found (set CC to one)"
    return Export(list(files), score, unchecked, write_set(Path(out), files))


def _score(
    policy: Policy,
    compiler: list[str],
    files: dict[str, str],
    prefix: str,
    days: int | None,
    seed: int,
) -> CompiledScore:
    scenario, traffic = policy.scenario, DrawnDays(policy.scenario)
    count = traffic.test_count(days)
    if days is None:
        count = min(count, int(SCORED_PACKETS / traffic.packets_a_day / scenario.episode_days) + 1)
    main = f'#include "{prefix}_policy.h"\nint main(void) {{ return {prefix}_selftest(); }}\n'
    c_reward = python_reward = 0.0
    packets = refused = 0
    with tempfile.TemporaryDirectory() as name:
        folder, module, play = Path(name), f"{prefix}_policy.c", player(policy, scenario)
        replay = compiled.build(compiler, folder, files, ["replay.c", module])
        selftest = compiled.build(
            compiler, folder, {"main.c": main}, ["main.c", f"{prefix}_selftest.c", module]
        )
        passed = subprocess.run([selftest], check=False).returncode == 0
        for number in range(count):
            episode = in_whole_ms(traffic.test(seed, number))
            reward, not_allowed = compiled.play(replay, scenario, episode)
            c_reward += reward
            refused += not_allowed
            packets += len(episode.packets)
            python_reward += float(play([episode]).totals["reward"][0])
    days = count * scenario.episode_days
    return CompiledScore(days, packets, c_reward / days, python_reward / days, refused, passed)
