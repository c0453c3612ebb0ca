import csv
import json
import signal
import subprocess
import sys

import pytest

import multirat

BRIEF = "--iterations=20", "--days=5"


def test_train_prints_a_table_and_keeps_earlier_results(command, tmp_path):
    done = command("train", "paper", "--out=run", *BRIEF)
    assert all(word in done.stdout for word in ("bound", "5g-first", "±", "energy used", "Kept"))
    first = (tmp_path / "run" / "policy.json").read_text()
    command("train", "paper", "--out=run", "--set=traffic.size=0", status=2)
    assert (tmp_path / "run" / "policy.json").read_text() == first
    printed = json.loads(
        command("train", "paper", "--out=run", "--seed=1", "--json", *BRIEF).stdout
    )
    assert printed == json.loads((tmp_path / "run" / "results.json").read_text())
    assert (tmp_path / "run" / "earlier-1" / "policy.json").read_text() == first


@pytest.mark.parametrize("arguments", [("paper", "--method=paper"), ("field",)])
def test_one_seed_gives_one_policy_whatever_the_threads(command, tmp_path, arguments):
    for threads in "13":
        command("train", *arguments, f"--out={threads}", *BRIEF, NUMBA_NUM_THREADS=threads)
    assert (tmp_path / "1" / "policy.json").read_text() == (
        tmp_path / "3" / "policy.json"
    ).read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_keeps_the_best_policy_so_far(tmp_path):
    arguments = [sys.executable, "-m", "multirat", "train", "paper", "--iterations=1000000"]
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as child:
        next(line for line in child.stderr if "training the network" in line)
        child.send_signal(signal.SIGINT)
        assert "best policy so far" in child.stderr.read()
    assert child.returncode == 130
    assert multirat.load_policy(tmp_path / "runs" / "paper").name == "prices"


def test_replay_matches_a_day_worked_out_by_hand(command, tmp_path):
    (tmp_path / "log.csv").write_text("time,size,priority\n1,100,0.5\n1,50,1\n9,125000,1\n")
    done = command("replay", "paper", "--policy=5g-first", "--trace=log.csv")
    header, *rows = csv.reader(done.stdout.splitlines())
    assert header == ["time", "size", "priority", "action", "delay", "reward"]
    assert [row[3] for row in rows] == ["send:5g", "send:5g", "drop"]
    assert [float(row[4]) for row in rows[:2]] == pytest.approx([0.008, 0.012])
    assert [float(row[5]) for row in rows] == pytest.approx([50_000, 400 / 0.012, 0])
    assert rows[2][4] == ""


def test_replay_gives_a_holds_seconds(trained, command, tmp_path):
    trained("field").contenders["prices"].save(tmp_path / "p.json")
    (tmp_path / "log.csv").write_text("time,size,priority\n1,10,0.05\n")
    _, row = csv.reader(
        command("replay", "field", "--policy=p.json", "--trace=log.csv").stdout.splitlines()
    )
    verb, radio, seconds = row[3].split(":")
    assert (verb, radio) == ("hold", "ltem")
    assert float(row[4]) == pytest.approx(int(seconds) + 1, abs=0.01)


def test_evaluate_takes_files_baselines_and_a_users_own_policy(trained, command, tmp_path):
    trained("paper").policy.save(tmp_path / "p.json")
    (tmp_path / "mine.py").write_text(
        "def make(node):\n    return lambda seen, ok: 1 if ok[1] else 2\n"
    )
    policies = "--policy=p.json", "--policy=own=mine:make", "--policy=same=5g-first"
    results = json.loads(
        command("evaluate", "paper", *policies, "--days=4", "--out=.", "--json").stdout
    )
    rewards = {name: score["reward"] for name, score in results["policies"].items()}
    assert rewards["own"] == pytest.approx(rewards["5g-first"])
    assert rewards["5g-first"] == rewards["same"] < rewards["p"] < results["bound"]
    with (tmp_path / "days.csv").open() as file:
        own = [float(row["reward"]) for row in csv.DictReader(file) if row["policy"] == "own"]
    assert sum(own) / 4 == pytest.approx(rewards["own"])


def test_init_prints_a_scenario_that_loads(command, tmp_path):
    (tmp_path / "node.toml").write_text(command("init", "field").stdout)
    assert (
        multirat.load_scenario(tmp_path / "node.toml").document
        == multirat.load_scenario("field").document
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train papr", "did you mean 'paper'"),
        ("train paper --set traffic", "KEY=VALUE"),
        ("train paper --population 3", "even"),
        ("train paper --seed -1", "seed"),
        ("train paper --days 0", "days"),
        ("train paper --out p.json/x", "not a writable folder"),
        ("train paper --trace missing.csv", "missing.csv: no such file"),
        ("evaluate field --policy p.json", "made for other radios"),
        ("evaluate paper --policy a=p.json --policy a=prices", "two policies are named 'a'"),
        ("evaluate paper --policy 5g-frist", "did you mean '5g-first'"),
        ("evaluate paper --policy nowhere:make", "cannot load"),
        ("evaluate paper --policy cut.json", "damaged policy file"),
        ("export p.json --out c --prefix 5g", "prefix"),
        ("airtime --sf 13 --bandwidth 125kHz --payload 9", "5 to 12"),
        ("airtime --sf 7 --bandwidth 125 --payload 9", "no unit"),
    ],
)
def test_bad_input_exits_with_2(trained, command, tmp_path, arguments, message):
    trained("paper").policy.save(tmp_path / "p.json")
    (tmp_path / "cut.json").write_text(trained("paper").policy.to_json()[:200])
    done = command(*arguments.split(), status=2)
    assert message in done.stderr
    assert not done.stdout


def test_help_loads_nothing_heavy():
    code = "import sys, multirat.cli; print({'numpy', 'pydantic', 'duckdb'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
