"""Results on standard output, as plain text that survives a pipe."""

import shutil
import textwrap
from typing import TYPE_CHECKING

from multirat.evaluation.comparison import Comparison
from multirat.jobs.train import Training
from multirat.report import answer, tables
from multirat.training.contest import RULE

if TYPE_CHECKING:
    from multirat.jobs.reproduce import Reproduction
    from multirat.jobs.sweep import Sweep


def print_table(table: tables.Table) -> None:
    print("", *tables.as_lines(table), sep="\n")


def print_paragraph(*sentences: str) -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    print("\n" + textwrap.fill(" ".join(sentences).replace(" %", "\0%"), width).replace("\0", " "))


def print_comparison(comparison: Comparison, kept: str | None = None) -> None:
    print(f"{comparison.scenario}: {comparison.days:,} {comparison.days_note}")
    print_table(tables.reward_table(comparison, kept))
    print_table(tables.usage_table(comparison, kept))
    if any(comparison.requirements.values()):
        print_table(tables.requirement_table(comparison.requirements))
    if comparison.too_large:
        print_paragraph(f"{comparison.too_large:,} packets fit no radio, and were dropped.")


def print_training(training: Training) -> None:
    print_comparison(training.comparison, training.policy.name)
    print("\nThe rule:", *training.contenders[RULE].describe(), sep="\n  ")
    print_paragraph(*answer.verdict(training), answer.limits(training))


def print_sweep(sweep: "Sweep") -> None:
    from multirat.report.studies import sweep_table

    print(f"{sweep.trained} trained, {sweep.reused} from an earlier run. Shares of the bound:")
    print_table(sweep_table(sweep))


def print_reproduction(reproduction: "Reproduction") -> None:
    from multirat.report.studies import reproduction_summary, sweep_table

    print("Shares of the bound, on unseen days:")
    print_table(sweep_table(reproduction.sweep))
    print_paragraph(*reproduction_summary(reproduction))
