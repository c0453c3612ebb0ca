import json
import pickle

import numpy as np
import pytest

import multirat
from multirat.evaluation.scores import interval
from multirat.training.optimisers import CrossEntropy, EvolutionStrategy, centred_ranks

BRIEF = {"iterations": 10, "days": 3}


def test_tied_scores_share_a_rank():
    assert centred_ranks(np.array([5, 9, 5, 5])) == pytest.approx([-1 / 6, 0.5, -1 / 6, -1 / 6])


def test_when_all_candidates_tie_nothing_moves():
    optimiser = EvolutionStrategy(np.ones(3), 4, np.random.default_rng(0))
    optimiser.ask()
    optimiser.tell(np.full(4, 40.0))
    assert optimiser.mean.tolist() == [1, 1, 1]


def test_weight_decay_shrinks_the_mean_when_all_candidates_tie():
    optimiser = EvolutionStrategy(np.ones(3), 4, np.random.default_rng(0))
    optimiser.learning_rate, optimiser.weight_decay = 0.5, 0.2
    optimiser.ask()
    optimiser.tell(np.full(4, 40.0))
    assert optimiser.mean == pytest.approx([0.9] * 3)


def test_both_optimisers_climb_a_hill():
    rng, top = np.random.default_rng(0), np.array([1.0, -2.0, 0.5])
    for optimiser in (
        EvolutionStrategy(np.zeros(3), 32, rng),
        CrossEntropy(np.zeros(3), np.ones(3), 32, rng),
    ):
        for _ in range(300):
            optimiser.tell(-((optimiser.ask() - top) ** 2).sum(axis=1))
        assert optimiser.mean == pytest.approx(top, abs=0.1)


def test_the_interval_is_students():
    assert interval([1, 2, 3]) == pytest.approx(4.303 / 3**0.5, rel=1e-3)
    assert interval([1]) is None


def test_the_papers_scenario_gives_the_known_shares():
    scores = multirat.train("paper").comparison.policies
    assert scores["5g-first"].share_of_bound == pytest.approx(0.56, abs=0.01)
    assert 0.995 < scores["network"].share_of_bound < 1
    assert 0.995 < scores["prices"].share_of_bound < 1


def test_the_papers_method_has_its_shape_and_learns(trained):
    training = trained("paper", "paper")
    assert training.policy.method.widths == [8, 45, 5, 3]
    assert len(training.history.mean_rewards) == 100
    assert training.comparison.policies["network"].share_of_bound > 0.95


def test_a_training_can_be_sent_to_another_process(trained):
    training = trained("field")
    arrived = pickle.loads(pickle.dumps(training))
    assert arrived.policy == training.policy
    assert arrived.to_dict() == training.to_dict()


def test_with_holding_the_network_beats_the_rule_and_the_rule_the_baselines(trained):
    shares = {name: s.share_of_bound for name, s in trained("field").comparison.policies.items()}
    assert 1 > shares["network"] > shares["rule"] > 0.8 > shares["lora-first"]


def test_where_nothing_can_be_gained_the_simplest_policy_is_kept():
    scenario = multirat.load_scenario("paper", {"traffic.mean_interval": "600 s"})
    assert multirat.train(scenario, **BRIEF).policy.name == "5g-first"


@pytest.mark.parametrize("method", ["auto", "paper"])
@pytest.mark.parametrize(
    "settings",
    [
        {"traffic.mean_interval": "1000 years"},
        {"traffic.mean_interval": "3 d"},
        {"traffic.priority": 0},
        {"traffic.size": "0 B"},
        {"radios.5g.daily_quota": "0 B"},
        {"radios.5g": None},
        {"training.hidden": []},
        {"training.hidden": [3, 9, 2]},
        {
            "radios": {
                f"r{n}": {"bitrate": f"{n + 1} kbps", "daily_quota": "9 kB"} for n in range(8)
            }
        },
    ],
    ids=str,
)
def test_odd_nodes_are_ordinary(tmp_path, settings, method):
    scenario = multirat.load_scenario("paper", {"traffic.mean_interval": "5 min"} | settings)
    training = multirat.train(scenario, method=method, population=6, **BRIEF)
    training.save(tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    assert all(
        0 <= s["reward"] <= results["bound"] * (1 + 1e-9) for s in results["policies"].values()
    )
    assert multirat.load_policy(tmp_path).method == training.policy.method


@pytest.mark.parametrize("name", ["network", "rule", "prices"])
def test_a_saved_policy_scores_as_it_did(trained, tmp_path, name):
    training = trained("field")
    training.contenders[name].save(tmp_path / "mine.json")
    score = multirat.evaluate("field", [tmp_path / "mine.json"], days=60).policies["mine"]
    assert score == training.comparison.policies[name]


def test_guarantees_are_reported_from_long_runs(trained):
    training = trained("cold-chain")
    verdicts = training.comparison.requirements[training.policy.name]
    assert [verdict.passed for verdict in verdicts] == [True] * 3
    assert all(verdict.run_days == 360 and verdict.packets > 1000 for verdict in verdicts)


def days_of_packets(days):
    return {"time": np.add.outer(np.array(days) * 86_400.0, np.arange(40) * 900).ravel()}


def test_a_logs_latest_days_are_kept_for_the_report():
    log = days_of_packets([0, 1, 2, 5, 6, 7, 8, 50, 51, 60])
    log["priority"] = np.repeat([0.5] * 7 + [1.0] * 3, 40)
    training = multirat.train("paper", trace=log, iterations=10)
    assert training.comparison.days == 3
    assert list(training.comparison.policies["rule"].by_priority) == ["1"]
    assert set(training.traffic.days.draw(np.random.default_rng(0)).packets["priority"]) == {0.5}
    assert multirat.evaluate("paper", [training.policy], trace=log).days == 3
    assert multirat.evaluate("paper", trace=log).days == 10


def test_a_log_too_short_to_split_says_so(caplog):
    training = multirat.train("paper", trace=days_of_packets([3]), iterations=10)
    assert "too short to split" in caplog.text
    assert "training saw" in training.comparison.days_note


def test_each_devices_days_are_apart():
    log = days_of_packets([0, 1, 0, 1]) | {"device": ["a"] * 80 + ["b"] * 80}
    comparison = multirat.evaluate("paper", trace=log)
    assert (comparison.days, comparison.packets) == (4, 160)
    with pytest.raises(multirat.InputError, match="--device"):
        multirat.replay("paper", "5g-first", log)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.pop("format"), "not a policy file"),
        (lambda file: file.update(version=2), "upgrade"),
        (lambda file: file["method"]["layers"][0][0].pop(), "needs .* numbers"),
        (lambda file: file["method"]["layers"][-1].pop(), "last layer"),
        (lambda file: file["method"]["inputs"][0].update(radio=5), "radio that the scenario lacks"),
        (lambda file: file["method"]["layers"][0][0].insert(0, float("nan")), "damaged"),
        (lambda file: file["scenario"].pop("battery"), "battery is missing"),
    ],
)
def test_a_damaged_policy_file_is_refused(trained, tmp_path, damage, message):
    file = json.loads(trained("paper").contenders["network"].to_json())
    damage(file)
    (tmp_path / "policy.json").write_text(json.dumps(file))
    with pytest.raises(multirat.InputError, match=message):
        multirat.load_policy(tmp_path / "policy.json")


def test_a_policy_file_that_was_cut_short_is_refused_in_one_line(trained, tmp_path):
    (tmp_path / "policy.json").write_text(trained("paper").policy.to_json()[:500])
    with pytest.raises(multirat.InputError, match=r"damaged.*JSON.*line \d+ column \d+$"):
        multirat.load_policy(tmp_path / "policy.json")
