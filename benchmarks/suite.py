"""The multirat benchmark, version 1: fixed scenarios and test days, for comparing methods.

    python benchmarks/suite.py [NAME=module:factory ...]

Train on any days but these. `suite-v1.json` pins each scenario's bound, and a test checks it, so
a change to a scenario, its traffic or the bound needs a new version.
"""

import json
import sys
from pathlib import Path

import multirat
from multirat.evaluation.scores import interval

SUITE = json.loads((Path(__file__).parent / "suite-v1.json").read_text())

rows = []
for preset in SUITE["bounds"]:
    ours = {name: p for name, p in multirat.train(preset).contenders.items() if name == "network"}
    theirs = dict(argument.split("=", 1) for argument in sys.argv[1:])
    found = multirat.evaluate(preset, ours | theirs, seed=SUITE["test_seed"])
    names, cells = ["rule", *ours, *theirs], [f"`{preset}`", f"{found.days}", f"{found.bound:.4g}"]
    for name in names:
        score = found.policies[name]
        pairs = zip(score.episode_rewards, found.episode_bounds, strict=True)
        spread = interval([reward - score.share_of_bound * bound for reward, bound in pairs])
        cells.append(f"{100 * score.share_of_bound:.1f} ± {100 * spread / found.bound:.1f} %")
    rows.append(cells)
header = ["scenario", "test days", "bound a day", *names]
for row in (header, ["---"] * len(header), *rows):
    print("|", " | ".join(row), "|")
