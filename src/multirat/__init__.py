"""Learn which radio a battery-powered IoT node should use for each packet.

Each name is imported on first use, so that `multirat --help` need not load Numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

from multirat.registration import register_environment

__version__ = "0.1.1"

if TYPE_CHECKING:
    from multirat.errors import InputError
    from multirat.evaluation.comparison import Comparison
    from multirat.evaluation.interface import Interface
    from multirat.jobs.evaluate import evaluate
    from multirat.jobs.export import Export, export
    from multirat.jobs.replay import Replay, replay
    from multirat.jobs.reproduce import Reproduction, reproduce
    from multirat.jobs.size import Sizing, size
    from multirat.jobs.sweep import Sweep, sweep
    from multirat.jobs.train import Interrupted, Training, train
    from multirat.logs import Log, LogOptions, read_log
    from multirat.policies import Policy, load_policy
    from multirat.radios.lora import Modulation
    from multirat.scenario import Scenario, load_scenario, preset_names, preset_text

__all__ = [
    "Comparison",
    "Export",
    "InputError",
    "Interface",
    "Interrupted",
    "Log",
    "LogOptions",
    "Modulation",
    "Policy",
    "Replay",
    "Reproduction",
    "Scenario",
    "Sizing",
    "Sweep",
    "Training",
    "evaluate",
    "export",
    "load_policy",
    "load_scenario",
    "preset_names",
    "preset_text",
    "read_log",
    "replay",
    "reproduce",
    "size",
    "sweep",
    "train",
]

_HOMES = {
    "errors": ["InputError"],
    "evaluation.comparison": ["Comparison"],
    "evaluation.interface": ["Interface"],
    "jobs.evaluate": ["evaluate"],
    "jobs.export": ["Export", "export"],
    "jobs.replay": ["Replay", "replay"],
    "jobs.reproduce": ["Reproduction", "reproduce"],
    "jobs.size": ["Sizing", "size"],
    "jobs.sweep": ["Sweep", "sweep"],
    "jobs.train": ["Interrupted", "Training", "train"],
    "logs": ["Log", "LogOptions", "read_log"],
    "policies": ["Policy", "load_policy"],
    "radios.lora": ["Modulation"],
    "scenario": ["Scenario", "load_scenario", "preset_names", "preset_text"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"multirat.{module}"), name)
    raise AttributeError(f"module 'multirat' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


register_environment()
