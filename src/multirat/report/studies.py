"""Tables, plots and words for many trainings: a sweep, and the paper's experiment."""

import itertools
from typing import TYPE_CHECKING

from multirat.policies import Policy
from multirat.policies.baselines import radio_first
from multirat.report import charts
from multirat.report.chart import BOUND, Chart, Series, look
from multirat.report.figures import figure_files
from multirat.report.pages import fill_page
from multirat.report.tables import Table, percent
from multirat.traffic.days import DrawnDays

if TYPE_CHECKING:
    from multirat.jobs.reproduce import Reproduction
    from multirat.jobs.sweep import Sweep

PAPERS_GAIN = 0.756
FIGURE_1_ITERATIONS, MOST_PANELS = 250, 12


def sweep_table(sweep: "Sweep") -> Table:
    means = sweep.mean_rewards()
    names = list(dict.fromkeys(name for own in means.values() for name in own if name != "bound"))
    rows = [
        [
            *values,
            *(percent(own[n] / own["bound"] if n in own and own["bound"] else None) for n in names),
        ]
        for values, own in means.items()
    ]
    return Table([*(key.rpartition(".")[2] for key in sweep.keys), *names], rows)


def sweep_figures(sweep: "Sweep", name: str = "sweep") -> dict[str, bytes]:
    """Reward against the first key, in a panel for each combination of the others."""
    means = sweep.mean_rewards()
    categories = list(dict.fromkeys(values[0] for values in means))
    names = list(dict.fromkeys(itertools.chain(*means.values())))
    panels = {}
    for others in list(dict.fromkeys(values[1:] for values in means))[:MOST_PANELS]:
        series = []
        for number, policy in enumerate(names, start=-1):
            points = {
                categories.index(values[0]): own[policy]
                for values, own in means.items()
                if values[1:] == others and policy in own
            }
            style = BOUND if policy == "bound" else look(number)
            series.append(Series(policy, list(points), list(points.values()), style))
        title = ", ".join(map(" = ".join, zip(sweep.keys[1:], others, strict=True)))
        panels[title] = Chart(sweep.keys[0], "reward a day", series)
    return figure_files(name, panels, categories)


def reproduction_summary(found: "Reproduction") -> list[str]:
    best, means = found.largest_gain, found.sweep.mean_rewards()
    room = max(
        own["bound"] / own["5g-first"] - 1
        for key, own in means.items()
        if float(key[0].split()[0]) >= 90
    )
    return [
        f"The largest gain of the paper's method over 5G-first is {100 * best.gain:.1f} "
        "%, at a mean "
        f"interval of {best.interval} with a LoRa duty cycle of {best.duty_cycle}. The "
        "paper reports "
        f"{100 * PAPERS_GAIN:.1f} %. No policy could gain more than "
        f"{100 * best.most_possible:.1f} % there.",
        f"From 90 s up no policy can gain: nearly every day's packets fit in the 5G quota, and "
        f"5G-first is within {100 * room:.2f} % of the bound.",
    ]


def reproduction_files(found: "Reproduction") -> dict[str, str | bytes]:
    curves = {
        "90 s, without the off-period": _curve(found, ("90 s", "100 %"), FIGURE_1_ITERATIONS),
        "30 s, with the off-period": _curve(found, ("30 s", "1 %")),
    }
    learned = found.sweep.find(("30 s", "1 %")).policy
    first = Policy("5g-first", learned.scenario, radio_first(learned.scenario, "5g"))
    day = DrawnDays(learned.scenario).test(0, 0)
    maps = {"learned": charts.action_map(learned, day), "5G-first": charts.action_map(first, day)}
    files = sweep_figures(found.sweep, "load") | figure_files("training", curves)
    files |= figure_files("actions", maps)
    training = found.sweep.points[0].results["training"]
    page = fill_page(
        "reproduction.html",
        summary=reproduction_summary(found),
        figures=files,
        shares=sweep_table(found.sweep),
        seeds=len({point.seed for point in found.sweep.points}),
        population=training["population"],
        iterations=training["iterations"],
    )
    return {**files, "report.html": page}


def _curve(found: "Reproduction", values: tuple[str, str], iterations: int | None = None) -> Chart:
    results = found.sweep.find(values).results
    rewards = results["training"]["mean_rewards"][:iterations]
    levels = {"5g-first": results["policies"]["5g-first"]["reward"], "bound": results["bound"]}
    return charts.learning_curve(range(1, len(rewards) + 1), rewards, levels)
