"""Policies side by side with the bound, on the same episodes."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from multirat.bound import hindsight_bounds
from multirat.evaluation.players import Player
from multirat.evaluation.requirements import Verdict
from multirat.evaluation.scores import Batch, Score, Tally, interval, priority_bands
from multirat.files import csv_text, write_set
from multirat.scenario import Scenario
from multirat.traffic.episode import Episode

BATCH_PACKETS, BATCH_EPISODES = 400_000, 1024  # bound the memory, whatever the number of days


@dataclass(frozen=True)
class Comparison:
    """Rewards are means a day. `days_note` says which days these are."""

    scenario: str
    seed: int
    days: int
    days_note: str
    packets: int
    too_large: int  # packets that fit no radio
    bound: float
    bound_interval: float | None
    episode_bounds: list[float]
    policies: dict[str, Score]
    requirements: dict[str, list[Verdict]] = dataclasses.field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def save(self, out: str | os.PathLike[str]) -> Path | None:
        """Write `days.csv`. Returns where an earlier one was moved."""
        return write_set(Path(out), {"days.csv": csv_text(episode_rows(self.to_dict()))})


def episode_rows(results: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """From a comparison's dictionary, a row for each policy and episode, for paired tests."""
    for name, score in results["policies"].items():
        pairs = zip(score["episode_rewards"], results["episode_bounds"], strict=True)
        for number, (reward, bound) in enumerate(pairs):
            where = {"seed": results["seed"], "policy": name, "episode": number}
            yield where | {"reward": reward, "bound": bound}


def compare(
    scenario: Scenario,
    players: Mapping[str, Player],
    episodes: Iterable[Episode],
    seed: int = 0,
    days_note: str = "",
) -> Comparison:
    tallies: dict[str, Tally] = {}
    bands: dict[str, float] = {}
    bounds: list[float] = []
    days = packets = too_large = 0
    for some in _in_batches(episodes):
        bands = bands or priority_bands(np.concatenate([e.packets["priority"] for e in some]))
        batch, lengths = Batch(scenario, some, bands), [episode.days for episode in some]
        bounds += (hindsight_bounds(scenario, some) / lengths).tolist()
        days, packets = days + sum(lengths), packets + len(batch.group)
        too_large += batch.too_large
        for name, play in players.items():
            tallies.setdefault(name, Tally(scenario, bands)).add(batch, play(some))
    bound = float(np.mean(bounds))
    scores = {name: tally.score(bound) for name, tally in tallies.items()}
    return Comparison(
        scenario.name,
        seed,
        days,
        days_note,
        packets,
        too_large,
        bound,
        interval(bounds),
        bounds,
        scores,
    )


def _in_batches(episodes: Iterable[Episode]) -> Iterator[list[Episode]]:
    batch, packets = [], 0
    for episode in episodes:
        batch.append(episode)
        packets += len(episode.packets)
        if packets >= BATCH_PACKETS or len(batch) == BATCH_EPISODES:
            yield batch
            batch, packets = [], 0
    if batch:
        yield batch
