"""Policy files of each released version must open, and decide as they did, in every later one."""

import json
from pathlib import Path

import numpy as np
import pytest

import multirat

STORED = Path(__file__).parent / "stored"
NUMBER = np.arange(3000)
LOG = {
    "time": NUMBER * 57.0,
    "size": 10 + NUMBER * 7 % 41,
    "priority": np.where(NUMBER % 31 == 0, 1, np.where(NUMBER % 6 == 0, 0.3, 0.05)),
}


@pytest.mark.parametrize("name", ["v1-network", "v1-rule", "v1-prices"])
def test_a_stored_policy_still_earns_what_it_did(name):
    policy = multirat.load_policy(STORED / f"{name}.json")
    earned = json.loads((STORED / "rewards.json").read_text())[name]
    assert multirat.replay(policy.scenario, policy, LOG).reward.sum() == pytest.approx(
        earned, 0.003
    )
