"""One unbroken run of a policy through a log, packet by packet."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from multirat.engine.state import DELIVERED, WAITING
from multirat.engine.world import DROP
from multirat.evaluation.players import PolicyLike, player, resolve
from multirat.jobs.days import open_log
from multirat.logs import LogOptions, LogSource
from multirat.logs.database import connect
from multirat.policies import Policy
from multirat.scenario import ScenarioLike, load_scenario
from multirat.traffic.days import DrawnDays
from multirat.traffic.episode import Rows
from multirat.traffic.logged import LoggedDays, whole_log, with_logged_rate
from multirat.training.contest import Contest, baseline_names
from multirat.training.settings import Settings

_CSV = """
COPY (
    SELECT time_s AS time, size_bytes AS size, priority,
        $actions[action + 1] || CASE WHEN starts_with($actions[action + 1], 'hold:')
            THEN ':' || regexp_replace(hold_s::VARCHAR, '\\.0$', '') ELSE '' END AS action,
        delay_s AS delay, reward
    FROM packets
) TO $path (FORMAT csv, HEADER)
"""


@dataclass(frozen=True)
class Replay:
    """Arrays with a row for each packet, in order of time.

    `action` indexes `actions`; its last, "backlog", is for a packet that was still waiting at the
    end. `delay_s` is NaN for a packet that did not arrive.
    """

    actions: list[str]
    time_s: Rows
    size_bytes: Rows
    priority: Rows
    action: Rows
    hold_s: Rows
    delay_s: Rows
    reward: Rows

    def write_csv(self, file: BinaryIO) -> None:
        """The columns are time, size, priority, action, delay and reward."""
        columns = {key: value for key, value in vars(self).items() if key != "actions"}
        with tempfile.TemporaryDirectory() as folder, connect() as database:
            path = Path(folder) / "replay.csv"
            database.register("packets", columns)
            database.execute(_CSV, {"actions": self.actions, "path": str(path)})
            with path.open("rb") as written:
                shutil.copyfileobj(written, file)


def replay(
    scenario: ScenarioLike,
    policy: PolicyLike,
    trace: LogSource,
    *,
    log_options: LogOptions | None = None,
    seed: int = 0,
) -> Replay:
    """Run a policy through a log. `seed` draws what the log lacks, and the links' changes."""
    node, settings = load_scenario(scenario), Settings(seed=seed)
    chosen = resolve(policy, node, baseline_names(node))
    log = open_log(node, trace, log_options)
    node = with_logged_rate(node, log)
    episode, time_s = whole_log(node, log, seed)
    if isinstance(chosen, str):
        is_fixed = chosen.endswith("-first") or chosen == "random"  # the rest are tuned to the log
        days = DrawnDays(node) if is_fixed else LoggedDays.whole(node, log)
        chosen = Policy(chosen, node, Contest(days, settings).baseline(chosen))
    (ledger,) = player(chosen, node)([episode]).ledgers

    size_bytes, priority = (episode.packets[key].copy() for key in ("size_bytes", "priority"))
    delay_s = np.where(ledger["fate"] == DELIVERED, ledger["delay_s"], np.nan)
    reward = np.nan_to_num(node.objective.reward(priority, size_bytes, delay_s), copy=False)
    action = ledger["action"].copy()
    action[(action == DROP) & (ledger["fate"] == WAITING)] = len(node.actions)
    hold_s = ledger["hold_s"].copy()
    return Replay(
        [*node.actions, "backlog"], time_s, size_bytes, priority, action, hold_s, delay_s, reward
    )
