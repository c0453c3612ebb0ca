"""One training run: every contender is made, and judged on the same validation days."""

from dataclasses import dataclass, field
from functools import cached_property

from multirat.bound import Prices, best_prices
from multirat.policies import Method, PricePolicy
from multirat.policies.baselines import RandomChoice, priority_split, radio_first
from multirat.policies.senses import Scales
from multirat.progress import Progress, quietly
from multirat.scenario import Scenario
from multirat.traffic.days import Days, Use, draw_about, random_stream
from multirat.traffic.episode import Episode
from multirat.training.evolution import History, Trainer
from multirat.training.rule_search import tune_rule
from multirat.training.selection import Selection
from multirat.training.settings import Settings

NETWORK, RULE, PRICES = "network", "rule", "prices"
SAMPLE_PACKETS, VALIDATION_PACKETS = 30_000, 200_000


def baseline_names(scenario: Scenario) -> list[str]:
    """From the simplest to the most elaborate."""
    return [
        *(f"{name}-first" for name in scenario.radios),
        "priority-split",
        RULE,
        PRICES,
        "random",
    ]


@dataclass
class Contest:
    days: Days
    settings: Settings
    progress: Progress = quietly
    history: History = field(default_factory=History)

    @cached_property
    def selection(self) -> Selection:
        rng = random_stream(self.settings.seed, Use.VALIDATION)
        return Selection(self.days.scenario, draw_about(self.days, rng, VALIDATION_PACKETS))

    @cached_property
    def _sample(self) -> list[Episode]:
        return draw_about(
            self.days, random_stream(self.settings.seed, Use.TRAINING), SAMPLE_PACKETS
        )

    @cached_property
    def _scales(self) -> Scales:
        return Scales.of(self.days.scenario, self._sample)

    @cached_property
    def _prices(self) -> Prices:
        return best_prices(self.days.scenario, self._sample)

    def baseline(self, name: str) -> Method:
        scenario = self.days.scenario
        if name == RULE:
            rng = random_stream(self.settings.seed, Use.TRAINING, 1)
            stage = "tuning the rule"
            return tune_rule(
                self.days, rng, self.settings.effort, lambda x: self.progress(stage, x)
            )
        if name == PRICES:
            return PricePolicy.at(self._prices, self._scales)
        if name == "priority-split":
            return priority_split(scenario, self._scales)
        if name == "random":
            return RandomChoice()
        return radio_first(scenario, name.removesuffix("-first"))

    def run(self) -> dict[str, Method]:
        """Every contender. If this is interrupted, `selection` holds the best so far."""
        methods = {}
        for name in baseline_names(self.days.scenario):
            methods[name] = self.baseline(name)
            if name != "random":  # a yardstick only: it cannot be exported
                self.selection.enter(name, methods[name])
        rng = random_stream(self.settings.seed, Use.TRAINING, 2)
        trainer = Trainer(
            NETWORK, self.days, self.settings, rng, self.selection, self.history, self.progress
        )
        if self.settings.method == "paper":
            trainer.train_as_the_paper(self._scales)
        else:
            trainer.train(self._scales, self._prices)
        return methods | {NETWORK: self.selection.methods[NETWORK]}

    @property
    def kept(self) -> str:
        if self.settings.method == "paper" and NETWORK in self.selection.entries:
            return NETWORK
        return self.selection.winner

    @property
    def has_entries(self) -> bool:
        return "selection" in vars(self) and bool(self.selection.entries)
