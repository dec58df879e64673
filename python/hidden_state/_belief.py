"""An environment whose observation is the exact belief."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ._env import Env
from ._sampler import readings

Belief = NDArray[np.float64]


class BeliefObservation(gymnasium.Wrapper[Belief, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Gives the probability of each state, in place of what the sensors show. The task must be finite.

    The belief draws on rewards only if the task says ``rewards visible``. Put this wrapper before any that changes
    observations, actions or rewards.

    Attributes:
        states: The names of the states, by position.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.Wrapper.__init__(self, env)
        self.states = self._own()._task.states()
        self.observation_space = gymnasium.spaces.Box(0.0, 1.0, (len(self.states),), np.float64)
        self._belief: Belief = np.zeros(len(self.states))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Belief, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._update(None, observation), info

    def step(self, action: Any) -> tuple[Belief, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._update((int(action), float(reward), terminated), observation), reward, terminated, truncated, info

    def _own(self) -> Env:
        if not isinstance(self.unwrapped, Env):
            raise TypeError("only an environment of hidden_state has an exact belief")
        return self.unwrapped

    def _update(self, step: tuple[int, float, bool] | None, observation: Any) -> Belief:
        own = self._own()
        # At an ending, the mask may allow everything in place of nothing.
        allowed = own.action_masks().tolist() if own.has_guards and not (step and step[2]) else None
        self._belief = own._task.belief_after(self._belief, step, readings(observation, own.sensors), allowed)
        return self._belief.copy()
