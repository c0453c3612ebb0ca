"""Tables, plots and words for many trainings: a sweep, and the paper's experiment."""

import functools
import itertools
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from multirat.report import charts
from multirat.report.figures import both_kinds, looks, reward_axis
from multirat.report.pages import fill_page
from multirat.report.tables import Table, percent
from multirat.traffic.days import DrawnDays
from multirat.training.contest import NETWORK

if TYPE_CHECKING:
    from multirat.jobs.reproduce import Reproduction
    from multirat.jobs.sweep import Sweep

PAPERS_GAIN = 0.756
FIGURE_1_ITERATIONS, MOST_PANELS = 250, 12
WIDE = (8.4, 3.8)


def sweep_table(sweep: "Sweep") -> Table:
    means = sweep.mean_rewards()
    names = list(dict.fromkeys(name for own in means.values() for name in own if name != "bound"))
    rows = [
        [*values, *(percent(own[n] / own["bound"] if n in own and own["bound"] else None) for n in names)]
        for values, own in means.items()
    ]
    return Table([*(key.rpartition(".")[2] for key in sweep.keys), *names], rows)


def sweep_figures(sweep: "Sweep", name: str = "sweep") -> dict[str, bytes]:
    """Reward against the first key, in a panel for each combination of the others."""
    means = sweep.mean_rewards()
    panels = list(dict.fromkeys(values[1:] for values in means))[:MOST_PANELS] or [()]
    rows, columns = -(-len(panels) // 2), min(len(panels), 2)
    names = list(dict.fromkeys(itertools.chain(*means.values())))
    styles = dict(zip((n for n in names if n != "bound"), looks(), strict=False))
    styles["bound"] = {"color": "black", "linestyle": ":"}

    def draw(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        lines = {}
        for number, panel in enumerate(panels, start=1):
            axes = figure.add_subplot(rows, columns, number)
            points = {values[0]: own for values, own in means.items() if values[1:] == panel}
            for policy in names:
                rewards = [own.get(policy, np.nan) for own in points.values()]
                (lines[policy],) = axes.plot(rewards, **styles[policy])
            axes.set_xticks(range(len(points)), list(points), rotation=45 * (len(points) > 5))
            title = ", ".join(map(" = ".join, zip(sweep.keys[1:], panel, strict=True)))
            axes.set_title(title, fontsize=10)
            axes.set(xlabel=sweep.keys[0], ylim=(0, None))
            reward_axis(axes)
        figure.legend(lines.values(), lines, loc="outside upper center", ncols=4, fontsize=9)

    return both_kinds(name, draw, (WIDE[0] if columns > 1 else 6, 0.6 + 3.4 * rows))


def reproduction_summary(found: "Reproduction") -> list[str]:
    best, means = found.largest_gain, found.sweep.mean_rewards()
    room = max(own["bound"] / own["5g-first"] - 1 for key, own in means.items() if float(key[0].split()[0]) >= 90)
    return [
        f"The largest gain of the paper's method over 5G-first is {100 * best.gain:.1f} %, at a mean "
        f"interval of {best.interval} with a LoRa duty cycle of {best.duty_cycle}. The paper reports "
        f"{100 * PAPERS_GAIN:.1f} %. No policy could gain more than {100 * best.most_possible:.1f} % there.",
        f"From 90 s up no policy can gain: nearly every day's packets fit in the 5G quota, and "
        f"5G-first is within {100 * room:.2f} % of the bound.",
    ]


def reproduction_files(found: "Reproduction") -> dict[str, Any]:
    files = sweep_figures(found.sweep, "load")
    files |= both_kinds("training", functools.partial(_draw_training, found), WIDE)
    files |= both_kinds("actions", functools.partial(_draw_actions, found), WIDE)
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
    return files | {"report.html": page}


def _two_panels(figure: Figure, titles: list[str]) -> list[Axes]:
    figure.set_layout_engine("constrained")
    panels = list(figure.subplots(1, 2))
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title, pad=24, fontsize=10, loc="left", weight="bold")
    return panels


def _draw_training(found: "Reproduction", figure: Figure) -> None:
    panels = _two_panels(figure, ["90 s, without the off-period", "30 s, with it"])
    cases = (("90 s", "100 %"), FIGURE_1_ITERATIONS), (("30 s", "1 %"), None)
    for axes, (values, shown) in zip(panels, cases, strict=True):
        results = found.sweep.find(values).results
        rewards = results["training"]["mean_rewards"][:shown]
        levels = {"5g-first": results["policies"]["5g-first"]["reward"], "bound": results["bound"]}
        charts.draw_curve(axes, list(range(1, len(rewards) + 1)), rewards, NETWORK, levels)


def _draw_actions(found: "Reproduction", figure: Figure) -> None:
    from multirat.policies import Policy
    from multirat.policies.baselines import radio_first

    learned = found.sweep.find(("30 s", "1 %")).policy
    first = Policy("5g-first", learned.scenario, radio_first(learned.scenario, "5g"))
    day = DrawnDays(learned.scenario).test(0, 0)
    for axes, policy in zip(_two_panels(figure, ["learned", "5G-first"]), (learned, first), strict=True):
        charts.draw_action_map(axes, policy, day)
