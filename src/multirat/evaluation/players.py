"""Anything that can be run through episodes: one of our policies, or a user's own."""

import os
import pkgutil
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from multirat.engine.rollout import Outcome, Simulator
from multirat.engine.stepper import Stepper
from multirat.errors import InputError, suggest
from multirat.evaluation.interface import Factory, Interface
from multirat.policies import Policy, load_policy
from multirat.scenario import Scenario
from multirat.traffic.episode import Episode

Player: TypeAlias = Callable[[Sequence[Episode]], Outcome]
PolicyLike: TypeAlias = Policy | Factory | str | os.PathLike[str]
Policies: TypeAlias = Iterable[PolicyLike] | Mapping[str, PolicyLike]
Resolved: TypeAlias = Policy | Factory | str  # a string is a baseline's name

_FACTORY = re.compile(r"[\w.]{2,}:[\w.]+|\w:\w+")


def player(policy: Policy | Factory, scenario: Scenario) -> Player:
    if isinstance(policy, Policy):
        program, parameters = policy.runnable()
        simulator = Simulator(scenario, program)
        return lambda episodes: simulator.follow(parameters, episodes)
    interface = Interface.of(scenario)
    stepper = Stepper(scenario, interface.senses, interface.menu, keeps_ledger=True)

    def play(episode: Episode) -> Outcome:
        choose = policy(interface)
        observation = stepper.observations[0]
        allowed = stepper.allowed[0]
        stepper.begin(0, episode)
        ended = stepper.step()
        while not ended:
            if len(episode.packets):
                stepper.choices[0] = choose(observation.copy(), allowed.copy())
            ended = stepper.step()
        return stepper.outcome()

    def play_all(episodes: Sequence[Episode]) -> Outcome:
        outcomes = [play(episode) for episode in episodes]
        return Outcome(
            np.concatenate([o.totals for o in outcomes]), [o.ledgers[0] for o in outcomes]
        )

    return play_all


def resolve(given: PolicyLike, scenario: Scenario, baselines: Collection[str]) -> Resolved:
    """A policy file, a baseline's name or `module:factory`, checked against the scenario."""
    if isinstance(given, str) and given in baselines:
        return given
    if isinstance(given, str) and not Path(given).exists():
        if _FACTORY.fullmatch(given):
            return _import_factory(given)
        if not given.endswith(".json"):
            raise InputError(
                f"{given}: no such policy file or baseline; {suggest(given, baselines)}"
            )
    policy = load_policy(given) if isinstance(given, str | os.PathLike) else given
    if isinstance(policy, Policy):
        policy.check_fits(scenario)
    return policy


def resolve_all(
    given: Policies, scenario: Scenario, baselines: Collection[str]
) -> dict[str, Resolved]:
    pairs = given.items() if isinstance(given, Mapping) else map(_named, given)
    resolved: dict[str, Resolved] = {}
    for name, policy in pairs:
        if name in resolved or name == "bound" or (name in baselines and policy != name):
            raise InputError(f"two policies are named {name!r}; label one, as in other={policy}")
        resolved[name] = resolve(policy, scenario, baselines)
    return resolved


def _named(given: PolicyLike) -> tuple[str, PolicyLike]:
    if isinstance(given, Policy):
        return "policy", given
    if callable(given):
        return getattr(given, "__name__", "policy"), given
    if Path(given).exists():
        return Path(given).resolve().stem, given
    name, _, policy = str(given).partition("=")
    return (name, policy) if name and policy else (str(given), given)


def _import_factory(name: str) -> Factory:
    if "" not in sys.path:
        sys.path.append("")  # last, so that a file here cannot shadow a library
    try:
        factory: Factory = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load the policy {name}: {error}") from error
    if not callable(factory):
        raise InputError(f"the policy {name} is not a function or a class")
    return factory
