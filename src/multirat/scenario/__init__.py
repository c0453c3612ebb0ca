"""Scenarios: a node and its traffic, read from TOML with units."""

from multirat.scenario.load import (
    ScenarioLike,
    load_scenario,
    parse_value,
    parse_values,
    preset_names,
    preset_text,
)
from multirat.scenario.radio import MONTH_DAYS, Link, Radio
from multirat.scenario.schema import Scenario
from multirat.scenario.traffic import Source
from multirat.scenario.units import DAY_S

__all__ = [
    "DAY_S",
    "MONTH_DAYS",
    "Link",
    "Radio",
    "Scenario",
    "ScenarioLike",
    "Source",
    "load_scenario",
    "parse_value",
    "parse_values",
    "preset_names",
    "preset_text",
]
