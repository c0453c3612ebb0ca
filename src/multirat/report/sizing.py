"""A sizing in words, and as a plot of service against battery life."""

from typing import TYPE_CHECKING

from multirat.report import tables
from multirat.report.chart import BOUND, Chart, Series, look
from multirat.report.figures import figure_files
from multirat.scenario.units import DAY_S, spell_duration, spell_quota

if TYPE_CHECKING:
    from multirat.jobs.size import Sizing

YEAR_DAYS = 365


def describe_sizing(sizing: "Sizing") -> list[str]:
    scenario, requirements = sizing.scenario, {sizing.policy.name: sizing.verdicts}
    table = tables.as_lines(tables.requirement_table(requirements))
    checked = ["", f"In {tables.runs_note(requirements)} that the search never saw:", *table]
    if not sizing.is_met:
        failed = [verdict for verdict in sizing.verdicts if not verdict.passed]
        lines = [
            f"{scenario.name}: no policy was found that meets the requirements, even with "
            "ample energy and data."
        ]
        for verdict, cause in zip(failed, sizing.causes, strict=True):
            lines.append(f"  {verdict.label} fails: {cause}.")
        return lines + checked
    battery = scenario.battery

    def capacity(energy_j: float) -> str:
        return (
            f"{energy_j / battery.voltage_v / 3.6:,.0f} mAh"
            if battery.voltage_v
            else f"{energy_j:,.0f} J"
        )

    needed = (
        capacity(sizing.capacity_j) if sizing.capacity_j else "none, as self-discharge empties any"
    )
    lines = [
        f"{scenario.name} meets its requirements with {sizing.radio_energy_a_day_j:.3g} J "
        "a day for the "
        f"radios, and {scenario.overhead_a_day_j:.3g} J for the rest.",
        f"  battery life on {capacity(battery.capacity_j)}: "
        f"{spell_duration(sizing.battery_life_days * DAY_S)}",
        f"  capacity for {spell_duration(battery.lifetime_s)}: {needed}",
    ]
    for name, data in sizing.data.items():
        text = f"uses {spell_quota(data.used, data.unit)}"
        if data.needed is not None and data.given is not None:
            text += f", and needs a quota of {spell_quota(data.needed, data.unit)}"
            only = "only " * (data.needed > data.given)
            text += f" (it has {only}{spell_quota(data.given, data.unit)})"
        lines.append(f"  {name} in 30 days: {text}")
    return [
        *lines,
        f"The policy is {sizing.policy.name}:",
        *(f"  {line}" for line in sizing.policy.describe()),
        *checked,
    ]


def sizing_figures(sizing: "Sizing") -> dict[str, bytes]:
    years, series = [days / YEAR_DAYS for days, _ in sizing.curve], []
    for index, verdict in enumerate(sizing.verdicts):
        shares = [100 * (verdicts[index].achieved or 0) for _, verdicts in sizing.curve]
        label = f"{verdict.label} (needs {100 * verdict.required:g} %)"
        series.append(Series(label, years, shares, look(index)))
    if sizing.is_met:
        life, lowest = sizing.battery_life_days / YEAR_DAYS, min(min(one.y) for one in series)
        series.append(Series("the longest life that meets all", [life, life], [lowest, 100], BOUND))
    chart = Chart("battery life in years", "share of packets (%)", series)
    return figure_files("size", {f"{sizing.scenario.name}, under the policy that was found": chart})
