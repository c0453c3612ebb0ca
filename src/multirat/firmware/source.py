"""Filling the C templates. Users' names reach the source only through the filters here."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import Any

import jinja2

from multirat import __version__
from multirat.engine.inputs import QUICK_MEMORY_S, SLOW_MEMORY_S
from multirat.errors import InputError
from multirat.firmware import fixed
from multirat.firmware.node import Fields, IntegerNode
from multirat.firmware.policy import integer_inputs, integer_layers, integer_tiers
from multirat.policies import Network, Policy, PricePolicy, Rule

_FILES = {
    "policy.h": "{prefix}_policy.h",
    "policy.c": "{prefix}_policy.c",
    "selftest.c": "{prefix}_selftest.c",
    "replay.c": "replay.c",
    "CMakeLists.txt": "CMakeLists.txt",
    "module.yml": "zephyr/module.yml",
    "library.properties": "library.properties",
    "selftest.ino": "examples/selftest/selftest.ino",
}


def _comment(text: object) -> str:
    return re.sub(r"[^\w .,:;()<>=%+'-]", "_", str(text), flags=re.ASCII)


def _string(text: str) -> str:
    plain = (
        chr(b) if re.fullmatch(rb"[\w :.-]", bytes([b])) else f"\\{b:03o}" for b in text.encode()
    )
    return '"' + "".join(plain) + '"'


def _macros(names: Iterable[str]) -> list[str]:
    """Distinct endings for macro names."""
    endings: list[str] = []
    for index, name in enumerate(names):
        ending = "_".join(re.findall(r"[A-Z0-9]+", name.upper()))[:24] or str(index)
        while ending in endings:
            ending += f"_{index}"
        endings.append(ending)
    return endings


def _initialiser(row: Fields, names: Sequence[str]) -> str:
    def spelt(value: int | str) -> str:
        return f"{value}u" if isinstance(value, int) and value > 32767 else str(value)

    return "{" + ", ".join(spelt(row[name]) for name in names) + "}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("multirat.firmware"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {
    "comment": _comment,
    "c_string": _string,
    "macros": _macros,
    "initialiser": _initialiser,
}
_TEMPLATES.globals["factor"] = fixed.factor


def module_files(policy: Policy, prefix: str, bits: int, vectors: Sequence[Any]) -> dict[str, str]:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,23}", prefix):
        raise InputError(
            f"the prefix {prefix!r} must be a letter, then up to 23 letters, digits or _"
        )
    node = IntegerNode(policy.scenario)
    node.check()
    values = _node_values(node) | _policy_values(node, policy, bits)
    identity = hashlib.sha256((__version__ + policy.to_json()).encode()).hexdigest()[:8]
    values |= {"p": prefix, "P": prefix.upper(), "policy": policy, "vectors": vectors}
    values |= {"identity": identity, "version": __version__}
    return {
        name.format(prefix=prefix): _TEMPLATES.get_template(f"{template}.jinja").render(values)
        for template, name in _FILES.items()
    }


def _node_values(node: IntegerNode) -> dict[str, Any]:
    """The tables, and which features the code needs."""
    scenario = node.scenario
    radios, sources = scenario.radios.values(), list(scenario.traffic.sources.values())
    backlogs = [index for index, source in enumerate(sources) if source.must_deliver]
    return {
        "scenario": scenario,
        "sources": sources,
        "budgets": node.budgets(),
        "radios": node.radios(),
        "links": node.links(),
        "units_a_joule": node.units_a_joule,
        "holders": [list(scenario.radios).index(name) for name in scenario.holders],
        "backlogs": sorted(backlogs, key=lambda index: sources[index].deadline_s is None),
        "deadlines_ms": [
            fixed.down(s.deadline_s * 1000) if s.deadline_s else None for s in sources
        ],
        "has_deadlines": any(source.deadline_s for source in sources),
        "has_reserves": any(source.reserve for source in sources),
        "has_months": scenario.quota_days > 1,
        "has_tails": any(radio.tail_s for radio in radios),
        "has_hours": any(radio.rest_s for radio in radios),
        "has_billing": any(radio.billing_increment for radio in radios),
    }


def _policy_values(node: IntegerNode, policy: Policy, bits: int) -> dict[str, Any]:
    method = policy.method
    if isinstance(method, PricePolicy):
        method = method.as_network(policy.scenario)
    if isinstance(method, Rule):
        return {
            "tiers": integer_tiers(node, method),
            "network": None,
            "calls": "",
            "has_rates": False,
        }
    if not isinstance(method, Network):
        raise InputError("a random policy cannot be exported")
    inputs = integer_inputs(node, method)
    calls = " ".join(item.expression for item in inputs)  # so that no unused helper is written
    return {
        "network": method,
        "inputs": inputs,
        "layers": integer_layers(method, bits),
        "weight_bits": bits,
        "calls": calls,
        "has_rates": "_rate" in calls,
        "memories_s": {"quick": QUICK_MEMORY_S, "slow": SLOW_MEMORY_S},
    }
