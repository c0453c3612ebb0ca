import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from multirat.jobs.days import drawn_traffic
from multirat.jobs.train import train_on
from multirat.scenario import load_scenario
from multirat.training.settings import Settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no ../shared folder")
    return folder


@pytest.fixture(scope="session")
def tool():
    """A program's path. CI installs them all, so there a missing one is a failure."""

    def find(name):
        if not shutil.which(name):
            (pytest.fail if os.environ.get("MULTIRAT_NEEDS_TOOLS") else pytest.skip)(f"no {name}")
        return shutil.which(name)

    return find


@pytest.fixture(scope="session")
def trained():
    """A brief training of a preset, made once."""

    @functools.cache
    def train(preset, method="auto"):
        brief = Settings(method, iterations=100 if method == "paper" else None, effort=0.1)
        return train_on(drawn_traffic(load_scenario(preset)), brief, days=60)

    return train


@pytest.fixture
def command(tmp_path):
    """Run `multirat` as a user would, in an empty folder."""

    def run(*arguments, status=0, **environment):
        done = subprocess.run(
            [sys.executable, "-m", "multirat", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
