"""The node as a Gymnasium environment, `multirat/Node-v0`, on the same engine as training."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from multirat.engine.inputs import INPUT_LIMIT
from multirat.engine.stepper import Stepper
from multirat.evaluation.interface import Interface
from multirat.jobs.days import training_traffic
from multirat.logs import LogOptions, LogSource
from multirat.scenario import ScenarioLike, load_scenario
from multirat.traffic.episode import Rows


class _Nodes:
    def __init__(
        self,
        count: int,
        scenario: ScenarioLike = "paper",
        settings: Mapping[str, Any] | None = None,
        trace: LogSource | None = None,
        log_options: LogOptions | None = None,
        render_mode: None = None,
    ) -> None:
        self.days = training_traffic(load_scenario(scenario, settings), trace, log_options).days
        self.interface = interface = Interface.of(self.days.scenario)
        self.stepper = Stepper(interface.scenario, interface.senses, interface.menu, count)
        self.observation_space = Box(0, INPUT_LIMIT, (len(interface.observations),), np.float32)
        self.action_space: Discrete[np.int64] = Discrete(len(interface.actions))


class NodeEnv(gymnasium.Env[Rows, Any]):
    """One node through one episode, a packet a step.

    Arguments: `scenario`, a preset or a file; `settings`, which override its keys; and `trace`
    with `log_options`, to train on the earlier 70 % of a log's days.

    Observation: the numbers named in `interface.observations`, most of them from 0 to 1.

    Action: an index into `interface.actions`. `info["action_mask"]` and `action_masks()` say
    which are allowed. Any other becomes the first that is, which is usually `drop`.

    Reward: that of the packets whose message left since the last step, so a held packet's comes
    later. An episode's sum is what `multirat evaluate` reports.

    An episode terminates after its last packet, and is never truncated. `copy.deepcopy` and
    `pickle` keep the node as it is, mid-episode too.
    """

    metadata = {"render_modes": []}

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self._nodes = nodes = _Nodes(1, *arguments, **keywords)
        self.interface, self._stepper = nodes.interface, nodes.stepper
        self.observation_space, self.action_space = nodes.observation_space, nodes.action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Rows, dict[str, Any]]:
        super().reset(seed=seed)
        self._stepper.begin(0, self._nodes.days.draw(self.np_random))
        self._stepper.step()
        return self._stepper.observations[0].copy(), self._info()

    def step(self, action: Any) -> tuple[Rows, float, bool, bool, dict[str, Any]]:
        stepper = self._stepper
        stepper.choices[0] = action
        ended = stepper.step() > 0
        return stepper.observations[0].copy(), stepper.rewards.item(0), ended, False, self._info()

    def action_masks(self) -> Rows:
        return np.array(self._stepper.allowed[0])

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self._stepper.allowed[0].astype(np.int8)}


class NodeVectorEnv(VectorEnv[Rows, Rows, Rows]):
    """Many `NodeEnv`s in SIMD lanes. A node that has ended starts afresh in the next step."""

    metadata = {"render_modes": [], "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, **keywords: Any) -> None:
        self._nodes = nodes = _Nodes(num_envs, **keywords)
        self.num_envs, self.interface, self._stepper = num_envs, nodes.interface, nodes.stepper
        self.single_observation_space = nodes.observation_space
        self.single_action_space = nodes.action_space
        self.observation_space = batch_space(nodes.observation_space, num_envs)
        self.action_space = batch_space(nodes.action_space, num_envs)
        self._ended, self._all = 0, np.ones(num_envs, bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Rows, dict[str, Any]]:
        super().reset(seed=seed)
        self._stepper.ended[:], self._ended = True, self.num_envs
        observations, *_, info = self.step(np.zeros(self.num_envs, int))
        return observations, info

    def step(self, actions: Rows) -> tuple[Rows, Rows, Rows, Rows, dict[str, Any]]:
        stepper = self._stepper
        stepper.choices[:] = actions
        if self._ended:
            for index in stepper.ended.nonzero()[0].tolist():
                stepper.begin(index, self._nodes.days.draw(self.np_random))
        self._ended = stepper.step()
        info = {"action_mask": self.action_masks().view(np.int8), "_action_mask": self._all}
        observations = stepper.observations.copy("K")
        return observations, stepper.rewards.copy(), stepper.ended.copy(), ~self._all, info

    def action_masks(self) -> Rows:
        return self._stepper.allowed.copy("K")
