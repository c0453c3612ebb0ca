"""Building the module on this machine, and playing its decisions in the engine."""

import os
import shlex
import shutil
import subprocess
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from multirat.engine.program import Senses
from multirat.engine.stepper import Choice, Stepper
from multirat.engine.world import DROP
from multirat.scenario import DAY_S, Scenario
from multirat.traffic.episode import Episode

C_SEND, C_HOLD = 1, 2


class BuildError(Exception):
    pass


class Decision(NamedTuple):
    action: int
    hold_s: float


def find_compiler() -> list[str] | None:
    commands = (
        [shlex.split(os.environ["CC"])] if os.environ.get("CC") else [["cc"], ["gcc"], ["clang"]]
    )
    return next((command for command in commands if command and shutil.which(command[0])), None)


def build(
    compiler: Sequence[str], folder: Path, files: Mapping[str, str], sources: Sequence[str]
) -> Path:
    """Write `files` into `folder`, and link some of them into a program."""
    for name, text in files.items():
        if name.endswith((".c", ".h")):
            (folder / name).write_text(text, encoding="utf-8")
    program = folder / f"{Path(sources[0]).stem}.exe"
    command = [*compiler, "-std=c99", "-O1", "-o", program.name, *sources]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BuildError(done.stderr.strip().partition("\n")[0])
    return program


def replay_input(episode: Episode) -> str:
    """An episode as replay.c reads it."""
    changes = [
        (t, f"link,{t * 1000:.0f},{radio},{mode % 256}")
        for t, radio, mode in episode.link_changes.tolist()
    ]
    packets = [
        (t, f"{t * 1000:.0f},{size},{priority!r},{source}")
        for t, priority, size, source in episode.packets.tolist()
    ]
    events = sorted(changes + packets, key=lambda event: event[0])
    return "\n".join([f"luck,{episode.luck}", *(line for _, line in events), ""])


def decisions(replay: Path, scenario: Scenario, episode: Episode) -> dict[int, deque[Decision]]:
    """What the C chose each time that each packet was offered."""
    done = subprocess.run(
        [replay, "--offers"],
        input=replay_input(episode),
        capture_output=True,
        text=True,
        check=True,
    )
    numbers = {(C_SEND, index): 1 + index for index in range(len(scenario.radios))}
    for name in scenario.holders:
        numbers[C_HOLD, list(scenario.radios).index(name)] = scenario.actions.index(f"hold:{name}")
    found: dict[int, deque[Decision]] = defaultdict(deque)
    rows = np.array(done.stdout.replace(",", " ").split(), int).reshape(-1, 4)
    for packet, verb, radio, hold_ms in rows.tolist():
        found[packet].append(Decision(numbers.get((verb, radio), DROP), hold_ms / 1000))
    return found


def play(replay: Path, scenario: Scenario, episode: Episode) -> tuple[float, int]:
    """The reward that the engine gives the C's decisions, and how many it had to refuse."""
    made, refused = decisions(replay, scenario, episode), 0
    stepper = Stepper(
        scenario, Senses(), [Choice(action) for action in range(len(scenario.actions))]
    )
    node, allowed = stepper.nodes[0], stepper.allowed[0]
    on_offer, now_s, holds_s = node["offer"]["packet"], node["now_s"], stepper.menu["hold_s"]
    stepper.begin(0, episode)
    while not stepper.step():
        left = made[int(on_offer[0])]
        # The C's ticks can add a retry that finds a radio still busy.
        while len(left) > 1 and left[0].action == DROP and not allowed[DROP]:
            left.popleft()
        waits_too = (
            bool(left) and not allowed[left[0].action] and allowed[DROP] and scenario.has_guarantees
        )
        action, hold_s = left.popleft() if left and not waits_too else (DROP, 0.0)
        stepper.choices[0], holds_s[action] = action, hold_s
        # The run's last midnight renews nothing, which the C cannot know.
        refused += not allowed[action] and now_s[0] < episode.days * DAY_S
    return float(stepper.outcome().totals["reward"][0]), refused
