"""Every `console` and `python` block of the docs runs, page by page, in an empty folder.

A block after `<!-- file: NAME -->` is saved under that name instead.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import multirat
from multirat.bound import hindsight_bounds
from multirat.scenario import radio, schema, traffic
from multirat.traffic.days import DrawnDays

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)
WITH_EXAMPLES = [
    page for page in PAGES if re.search("```(console|python)", page.read_text("utf-8"))
]


@pytest.mark.skipif(sys.platform == "win32", reason="the examples use a POSIX shell")
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for name, language, text in BLOCK.findall(page.read_text("utf-8")):
        if name:
            (tmp_path / name).write_text(text)
        elif language in ("console", "python"):
            script = "\n".join(line[2:] for line in text.splitlines() if line.startswith("$ "))
            command = (
                ["sh", "-ec", script] if language == "console" else [sys.executable, "-c", text]
            )
            environment = os.environ | {"PATH": path}
            done = subprocess.run(
                command, cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, text + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text("utf-8"))
    assert targets
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_scenario_key_is_documented():
    tables = [schema.Battery, schema.Objective, schema.Requirement, schema.Training, radio.Radio]
    tables += [radio.Mode, radio.Outage, traffic.Source, traffic.Traffic]
    page = (ROOT / "docs" / "scenarios.md").read_text("utf-8")
    assert [key for table in tables for key in table.key_names() if f"`{key}`" not in page] == []


def test_the_published_benchmark_has_not_drifted():
    suite = json.loads((ROOT / "benchmarks" / "suite-v1.json").read_text())
    for preset, bound in suite["bounds"].items():
        days = DrawnDays(multirat.load_scenario(preset))
        episodes = [days.test(suite["test_seed"], n) for n in range(days.test_count(None))]
        found = hindsight_bounds(days.scenario, episodes).mean() / days.scenario.episode_days
        assert found == pytest.approx(bound, rel=2e-4), preset
