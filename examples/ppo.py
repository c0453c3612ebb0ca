"""Train Stable-Baselines3's PPO on the paper's node, and score it beside multirat's own policy.

pip install ".[gym]" stable-baselines3
python examples/ppo.py
"""

import time

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import multirat

STEPS = 1_000_000

envs = DummyVecEnv([lambda: gymnasium.make("multirat:multirat/Node-v0", scenario="paper")] * 16)
envs = VecNormalize(envs, norm_obs=False, gamma=0.999)  # a packet earns up to 100,000
started = time.perf_counter()
model = PPO("MlpPolicy", envs, gamma=0.999, n_steps=512, batch_size=512, seed=0).learn(STEPS)
print(f"PPO trained in {time.perf_counter() - started:.0f} s")


def ppo(node):
    return lambda observation, allowed: int(model.predict(observation, deterministic=True)[0])


training = multirat.train("paper", policies=[ppo], days=50)
print(f"multirat's network trained in {training.history.seconds:.1f} s")
for name, score in training.comparison.policies.items():
    print(f"{name:16}{score.reward:14,.0f} a day, {score.share_of_bound:.1%} of the bound")
