import copy
import gc
import pickle
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from slow_simulator import simulate

import multirat
from multirat.gym import NodeEnv, NodeVectorEnv
from multirat.traffic.synthetic import draw_episode

SPARSE = {"traffic.mean_interval": "1 h"}


@pytest.mark.parametrize("preset", multirat.preset_names())
def test_check_env_has_no_complaint(preset):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        env = gymnasium.make("multirat:multirat/Node-v0", scenario=preset)
        check_env(env.unwrapped)
    assert env.action_space.n == len(env.unwrapped.interface.actions)


@pytest.mark.parametrize("first", ["gymnasium", "multirat"])
def test_it_is_found_whichever_is_imported_first(first):
    code = (
        f"import {first}, gymnasium as g; print(g.make('multirat:multirat/Node-v0').action_space)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "Discrete(3)"


@pytest.mark.parametrize("preset", ["field", "wildlife-camera"])
def test_an_episode_earns_what_the_slow_simulator_says(preset):
    env, rng, taken, total = NodeEnv(preset), np.random.default_rng(0), [], 0.0
    (observation, info), ended = env.reset(seed=5), False
    while not ended:
        assert observation in env.observation_space
        taken.append(rng.choice(np.flatnonzero(info["action_mask"])))
        observation, reward, ended, _, info = env.step(taken[-1])
        total += reward
    scenario, choices = env.interface.scenario, (env.interface.menu[number] for number in taken)
    run = simulate(
        scenario, draw_episode(scenario, np.random.default_rng(5)), lambda _: next(choices)
    )
    assert total == pytest.approx(run.reward)
    assert total > 0


def test_a_reset_without_a_seed_goes_on_from_the_last_seed():
    first, second = ([env.reset(seed=123)[0], env.reset()[0]] for env in (NodeEnv(), NodeEnv()))
    assert np.array_equal(first, second)
    assert not np.array_equal(*first)


def test_an_action_off_the_menu_is_an_error_and_a_masked_one_a_drop():
    env = NodeEnv(settings={"radios.5g.daily_quota": "0 B"})
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [1, 0, 1]
    with pytest.raises(ValueError, match="0 to 2"):
        env.step(3)
    assert env.step(1)[1] == 0


def test_the_vector_environment_is_many_single_ones():
    envs = gymnasium.make_vec("multirat:multirat/Node-v0", 19, scenario="field", settings=SPARSE)
    assert isinstance(envs, NodeVectorEnv)
    observations, _ = envs.reset(seed=1)
    rng, singles = np.random.default_rng(1), [NodeEnv("field", SPARSE) for _ in range(19)]
    for env in singles:
        env.np_random = rng  # the nodes draw their episodes from one generator, in turn
    assert np.array_equal(observations, [env.reset()[0] for env in singles])
    ended, episodes = [False] * 19, 0
    for actions in np.random.default_rng(2).integers(0, envs.single_action_space.n, (80, 19)):
        steps = [
            (env.reset()[0], 0.0, False) if over else env.step(action)[:3]
            for env, over, action in zip(singles, ended, actions, strict=True)
        ]
        observations, rewards, ended, _, _ = envs.step(actions)
        assert [rewards.tolist(), ended.tolist()] == [[step[n] for step in steps] for n in (1, 2)]
        assert np.array_equal(observations[~ended], [step[0] for step in steps if not step[2]])
        episodes += ended.sum()
    assert episodes > 19


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("count", [None, 19])
@pytest.mark.parametrize("preset", ["field", "cold-chain"])
def test_a_copy_goes_on_alone_as_the_original_would(preset, count, clone):
    env = NodeVectorEnv(count, scenario=preset) if count else NodeEnv(preset)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(2500)]

    def play(env, actions):
        for action in actions:
            observation, reward, ended, *_ = env.step(action)
            yield np.append(observation, reward)
            if not count and ended:
                env.reset()

    env.reset(seed=0)
    list(play(env, actions[:100]))
    twin = clone(env)
    expected = list(play(env, actions[100:]))
    del env
    gc.collect()
    assert np.array_equal(list(play(twin, actions[100:])), expected)
