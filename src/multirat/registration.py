"""Making `multirat/Node-v0` known to Gymnasium, whichever of the two is imported first.

Gymnasium has no entry points, and importing it here would slow every command.
"""

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def _register(gymnasium: ModuleType) -> None:
    gymnasium.register(
        "multirat/Node-v0", "multirat.gym:NodeEnv", vector_entry_point="multirat.gym:NodeVectorEnv"
    )


class _AfterImport:
    is_finding = False

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name != "gymnasium" or self.is_finding:
            return None
        self.is_finding = True
        spec: Any = importlib.util.find_spec(name)
        self.is_finding = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                _register(module)

            spec.loader.exec_module = execute_and_register
        found: ModuleSpec | None = spec
        return found


def register_environment() -> None:
    if gymnasium := sys.modules.get("gymnasium"):
        _register(gymnasium)
    else:
        finder: Any = _AfterImport()
        sys.meta_path.insert(0, finder)
