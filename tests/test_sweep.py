import csv
import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

GRID = "paper", "--vary=traffic.mean_interval=300s,600s", "--iterations=5", "--days=3", "--json"
OWN_POLICY = """
import os
def make(node):
    if node.scenario.traffic.packets_a_day < 200 and os.path.exists("trouble"):
        {trouble}
    return lambda seen, allowed: 1
"""


def counts(done):
    printed = json.loads(done.stdout)
    return printed["trained"], printed["reused"]


def test_a_rerun_does_only_what_is_missing_or_changed(command, tmp_path):
    assert counts(command("sweep", *GRID, "--out=s")) == (2, 0)
    assert counts(command("sweep", *GRID, "--out=s", "--seeds=2")) == (2, 2)
    with (tmp_path / "s" / "sweep.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["policy"] == "network"]
    assert [(row["traffic.mean_interval"], row["seed"]) for row in rows] == [
        (interval, seed) for interval in ("300s", "600s") for seed in "01"
    ]
    assert (tmp_path / "s" / "sweep.png").read_bytes().startswith(b"\x89PNG")
    assert counts(command("sweep", *GRID, "--out=s", "--set=radios.5g.power=1W")) == (2, 0)


@pytest.mark.parametrize("trouble", ["1 / 0", "__import__('time').sleep(5), os._exit(1)"])
def test_finished_points_survive_a_bad_point_or_a_dead_worker(command, tmp_path, trouble):
    (tmp_path / "own.py").write_text(OWN_POLICY.format(trouble=trouble))
    (tmp_path / "trouble").touch()
    done = command("sweep", *GRID, "--policy=own:make", status=1, NUMBA_NUM_THREADS="2")
    assert "failed: 600s, seed 0" in done.stderr
    kept, _ = counts(done)
    (tmp_path / "trouble").unlink()
    assert counts(command("sweep", *GRID, "--policy=own:make")) == (2 - kept, kept)
    assert kept == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_finished_points_survive_ctrl_c(command, tmp_path):
    arguments = "sweep", *GRID, "--seeds=12", "--out=s"
    with subprocess.Popen([sys.executable, "-m", "multirat", *arguments], cwd=tmp_path) as child:
        while child.poll() is None and not list(tmp_path.glob("s/points/[!.]*.json")):
            time.sleep(0.02)
        child.send_signal(signal.SIGINT)
    assert child.returncode == 130
    trained, reused = counts(command(*arguments))
    assert reused >= 1
    assert trained + reused == 24


@pytest.mark.parametrize(
    "vary", ["traffic.mean_intervl=9s", "traffic.mean_interval=9s,9", "traffic"]
)
def test_a_bad_grid_is_refused_before_any_work(command, tmp_path, vary):
    assert "traffic" in command("sweep", "paper", f"--vary={vary}", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_names_stay_text_in_the_csv(command, tmp_path):
    radios = '--set=radios={"=cmd()" = {bitrate = "9 kbps"}, "$x^$" = {bitrate = "1 kbps"}}'
    command("sweep", *GRID, radios, "--out=s")
    with (tmp_path / "s" / "sweep.csv").open() as file:
        assert {"'=cmd()-first", "$x^$-first"} <= {row["policy"] for row in csv.DictReader(file)}


@pytest.fixture
def scheduler(tmp_path_factory):
    """A real scheduler and two workers on loopback, each in a folder of its own."""
    with ExitStack() as stack:

        def dask(*arguments):
            folder = tmp_path_factory.mktemp("dask")
            command = [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                "--host=127.0.0.1",
                "--no-dashboard",
            ]
            process = subprocess.Popen([*command, "--dashboard-address=127.0.0.1:0"], cwd=folder)
            stack.enter_context(process)
            stack.callback(process.terminate)
            return folder, process

        folder, process = dask("scheduler", "--port=0", "--scheduler-file=address.json")
        file = folder / "address.json"
        while process.poll() is None and not (file.exists() and file.read_text().endswith("}")):
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            dask("worker", address, "--nthreads=1", "--no-nanny")
        yield address


def test_a_dask_cluster_gives_the_same_results(command, scheduler, tmp_path):
    (tmp_path / "own.py").write_text(OWN_POLICY.format(trouble="pass"))
    (tmp_path / "log.csv").write_text("time\n" + "".join(f"{n * 999}\n" for n in range(400)))
    arguments = "sweep", *GRID, "--policy=own:make", "--trace=log.csv", "--seeds=2"
    command(*arguments, "--out=here")
    assert counts(command(*arguments, "--out=there", f"--scheduler={scheduler}")) == (4, 0)
    for name in ("sweep.csv", "days.csv"):
        assert (tmp_path / "here" / name).read_text() == (tmp_path / "there" / name).read_text()


@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_scheduler_is_refused(command, listens):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()  # and never answers
        address = f"--scheduler=tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert "cannot reach the scheduler" in command("sweep", *GRID, address, status=2).stderr


def test_reproduce_writes_the_papers_figures(command, tmp_path):
    done = command("reproduce", "--out=r", "--seeds=1", "--iterations=100", "--days=10", "--json")
    best = json.loads(done.stdout)["largest_gain"]
    assert best["interval"] == "30 s"
    assert 0.7 < best["gain"] < best["most_possible"] < 0.8
    figures = {
        f"{name}.{kind}" for name in ("load", "training", "actions") for kind in ("svg", "png")
    }
    assert figures | {"reproduce.csv", "days.csv"} < {
        path.name for path in (tmp_path / "r").iterdir()
    }
    assert "75.6" in (tmp_path / "r" / "report.html").read_text()
