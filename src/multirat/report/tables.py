"""Tables of text, the same on a terminal and in a page."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from multirat.evaluation.comparison import Comparison
from multirat.evaluation.requirements import Verdict
from multirat.evaluation.scores import Score
from multirat.evaluation.what_if import WhatIf
from multirat.scenario.units import spell_duration, spell_quota

NOTHING = "-"


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    marked: int | None = None  # the row of the policy that was kept


def as_lines(table: Table) -> list[str]:
    rows, lines = [table.header, *table.rows], []
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for index, (first, *rest) in enumerate(rows, start=-1):
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        lines.append(("* " if index == table.marked else "  ") + "  ".join(cells))
    return lines


def percent(share: float | None, decimals: int = 1) -> str:
    return NOTHING if share is None else f"{100 * share:.{decimals}f} %"


def _served(share: float | None) -> str:
    """A share of packets, rounded down so that 100 % means every one."""
    return percent(share and math.floor(share * 10_000 + 1e-9) / 10_000, 2)


def figure(value: float, scale: float) -> str:
    """To the precision that suits rewards of the size `scale`."""
    if scale >= 1e6:
        return f"{value / 1e6:,.{2 if scale >= 1e7 else 3}f} M"
    return f"{value:,.{min(max(4 - len(str(int(scale))) + (scale < 1), 0), 4)}f}"


def _duration(seconds: float | None) -> str:
    return NOTHING if seconds is None else spell_duration(seconds)


def _reward(reward: float, interval: float | None, scale: float) -> str:
    return figure(reward, scale) + ("" if interval is None else f" ± {figure(interval, scale)}")


def ranked(comparison: Comparison) -> dict[str, Score]:
    return dict(sorted(comparison.policies.items(), key=lambda item: -item[1].reward))


def reward_table(comparison: Comparison, kept: str | None = None) -> Table:
    scores, bound = ranked(comparison), comparison.bound
    rows = [
        ["bound", _reward(bound, comparison.bound_interval, bound), percent(1 if bound else None)]
    ]
    for name, score in scores.items():
        rows.append(
            [name, _reward(score.reward, score.interval, bound), percent(score.share_of_bound)]
        )
    marked = 1 + list(scores).index(kept) if kept else None
    return Table(["policy", "reward a day (95 %)", "of bound"], rows, marked)


def usage_table(comparison: Comparison, kept: str | None = None) -> Table:
    """Where the packets went, and how much of each budget that took."""
    scores = ranked(comparison)
    radios = next(iter(scores.values())).radios
    fates = [
        "dropped",
        *(f for f in ("lost", "waiting") if any(s.fates[f] for s in scores.values())),
    ]
    quotas = [name for name, use in radios.items() if use.quota_share is not None]
    rows = [
        [name]
        + [percent(use.delivered, 0) for use in score.radios.values()]
        + [percent(score.fates[fate], 0) for fate in fates]
        + [percent(score.energy_share, 0)]
        + [percent(score.radios[radio].quota_share, 0) for radio in quotas]
        for name, score in scores.items()
    ]
    header = [*(f"by {name}" for name in radios), *fates, "energy used"]
    header += [f"{name} quota" for name in quotas]
    return Table(["policy", *header], rows, list(scores).index(kept) if kept else None)


def service_table(comparison: Comparison, names: Sequence[str]) -> Table:
    rows = [
        [
            band,
            name,
            f"{got.packets:,}",
            _served(got.delivered),
            _duration(got.mean_delay_s),
            _duration(got.worst_delay_s),
        ]
        for band in reversed(comparison.policies[names[0]].by_priority)
        for name in names
        if (got := comparison.policies[name].by_priority[band]).packets
    ]
    return Table(["priority", "policy", "packets", "delivered", "mean delay", "worst delay"], rows)


def monthly_table(score: Score) -> Table:
    rows = [
        [
            name,
            spell_quota(use.used_a_month, use.unit),
            percent(use.quota_share, 0),
            f"{use.messages_a_day:,.1f}",
        ]
        for name, use in score.radios.items()
    ]
    return Table(["radio", "used in 30 days", "of its quota", "messages a day"], rows)


def requirement_table(requirements: dict[str, list[Verdict]]) -> Table:
    rows = [
        [
            name,
            verdict.label,
            _served(verdict.required),
            _served(verdict.achieved),
            f"{verdict.packets:,}",
            _duration(verdict.worst_delay_s),
            "pass" if verdict.passed else "FAIL",
        ]
        for name, verdicts in requirements.items()
        for verdict in verdicts
    ]
    return Table(
        ["policy", "requirement", "needs", "got", "packets", "worst delay", "result"], rows
    )


def runs_note(requirements: dict[str, list[Verdict]]) -> str:
    one = next(verdict for verdicts in requirements.values() for verdict in verdicts)
    return f"{one.runs} unbroken run{'s' * (one.runs > 1)} of {one.run_days} days"


def what_if_table(what_ifs: Sequence[WhatIf]) -> Table:
    scale = what_ifs[0].bound
    rows = [
        [case.change]
        + [
            f"{figure(reward, scale)} ({percent(reward / case.bound if case.bound else None, 0)})"
            for reward in case.rewards.values()
        ]
        for case in what_ifs
    ]
    return Table(["if", *what_ifs[0].rewards], rows)
