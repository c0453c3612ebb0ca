"""Pass or fail on a scenario's [require] table, from unbroken runs of many weeks."""

from dataclasses import dataclass

from multirat.evaluation.players import Player
from multirat.evaluation.scores import Batch, Tally
from multirat.scenario import MONTH_DAYS, Scenario
from multirat.traffic.days import Days, Use, random_stream
from multirat.traffic.episode import Episode

MOST_RUNS, MOST_MONTHS, PACKETS = 16, 12, 1_000_000


@dataclass(frozen=True)
class Verdict:
    """`measure` is "delivered" or "on_time". With no packets, nothing is shown and it fails."""

    source: str
    measure: str
    required: float
    achieved: float | None
    packets: int
    worst_delay_s: float | None
    runs: int
    run_days: int
    passed: bool

    @property
    def label(self) -> str:
        return f"{self.source} {self.measure.replace('_', ' ')}"


def long_runs(days: Days, seed: int, use: Use = Use.LONG_RUN, attempt: int = 0) -> list[Episode]:
    months = PACKETS / (days.packets_a_day * MONTH_DAYS)
    length = max(int(min(max(months, 2), MOST_MONTHS, 4 * months) * MONTH_DAYS), 1)
    if length > MONTH_DAYS:
        length -= length % MONTH_DAYS
    count = min(max(int(months / MOST_MONTHS), 1), MOST_RUNS)
    rng = random_stream(seed, use, attempt)
    return [days.long_run(rng, length, is_test=use == Use.LONG_RUN) for _ in range(count)]


def check_requirements(scenario: Scenario, play: Player, runs: list[Episode]) -> list[Verdict]:
    bands = {"all": 0.0}
    tally = Tally(scenario, bands)
    tally.add(Batch(scenario, runs, bands), play(runs))
    services, verdicts = tally.score(0).by_source, []
    for source, need in scenario.require.items():
        service = services[source]
        for measure, required in need:
            if required is not None:
                achieved = getattr(service, measure)
                passed = achieved is not None and achieved >= required
                figures = required, achieved, service.packets, service.worst_delay_s
                verdicts.append(Verdict(source, measure, *figures, len(runs), runs[0].days, passed))
    return verdicts
