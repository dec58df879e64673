"""A task as a Gymnasium environment."""

import os
import sys
from dataclasses import replace
from types import FrameType
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from ._request import Model, Source, request
from ._sampler import RENDER_MODES, Sampler, drawn, fitted, observation_space, warn_of_options


class Env(Sampler, gymnasium.Env[Any, Any]):
    """One task. See `make` for the arguments, and `Sampler` for the attributes."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 4}  # noqa: RUF012 (Gymnasium declares it so)
    _spec: EnvSpec | None = None

    def __init__(
        self,
        path: Model,
        task: str | None = None,
        *,
        render_mode: str | None = None,
        true_state: bool = False,
        **parameters: Any,
    ) -> None:
        steps = parameters.pop("max_episode_steps", None)
        steps = _steps_for_wrapper(sys._getframe(1)) if steps is None else steps
        self._limit = {} if steps is None else {"max_episode_steps": steps}
        self._open(request(path, task, parameters | self._limit), 1, render_mode, true_state)
        self.render_mode = render_mode
        self.observation_space = observation_space(self.sensors, self._copies)
        self.action_space = gymnasium.spaces.Discrete(len(self.action_names))

    @property
    def spec(self) -> EnvSpec | None:
        """Gymnasium sets it without knowing how long an episode can be."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            spec = replace(spec, max_episode_steps=self.max_episode_steps, kwargs=spec.kwargs | self._limit)
        # Touching `self.__dict__` would slow every later look-up of an attribute, and so each `step`.
        self._spec = spec

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An earlier release kept the spec under its public name, and had no `_limit`."""
        super().__setstate__({"_limit": {}, "_spec": state.pop("spec", None)} | state)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """With a seed, the episodes are those of ``hidden-state play --seed``."""
        super().reset(seed=seed)
        if options:
            warn_of_options(options, set())
        if seed is None and self.np_random is not self._seeded_under:
            seed = drawn(self.np_random)
        self._seeded_under = self.np_random
        self._copies.reset([(0, None if seed is None else fitted(seed))])
        info = {"action_mask": self._copies.masks()[0]} if self.has_guards else {}
        return self._copies.observe(), self._report(info)

    def step(self, action: int | np.integer[Any]) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """An action that a guard forbids raises ``ValueError``, and the episode can go on with another."""
        if not (self._true_state or self.render_mode):
            return self._copies.step(action)
        seen, reward, terminated, truncated, info = self._copies.step(action)
        return seen, reward, terminated, truncated, self._report(info)

    def action_masks(self) -> NDArray[np.bool_]:
        """For each action, whether it is allowed now. sb3-contrib's ``MaskablePPO`` calls this."""
        return self._masks(1).ravel()

    def render(self) -> Any:
        """What the agent sees, the true state, and the task's picture if it has one; or that picture as pixels."""
        if self.render_mode is None:
            gymnasium.logger.warn("render() shows nothing without a render_mode, such as 'ansi'")
        elif self.render_mode == "rgb_array":
            return self._copies.pixels(0)
        elif self.render_mode == "ansi":
            return self._copies.scenes()[0]
        else:
            print(self._copies.scenes()[0])
        return None

    def _report(self, info: dict[str, Any]) -> dict[str, Any]:
        if self._true_state:
            info["state"] = self._copies.states()[0]
        if self.render_mode == "human":
            self.render()
        return info


def _steps_for_wrapper(caller: FrameType) -> Any:
    """``gymnasium.make`` keeps its ``max_episode_steps`` for a wrapper, which could not lengthen our episodes."""
    return caller.f_locals.get("max_episode_steps") if caller.f_code is gymnasium.make.__code__ else None


def make(
    path: Model,
    task: str | None = None,
    *,
    render_mode: str | None = None,
    true_state: bool = False,
    **parameters: Any,
) -> Env:
    """Makes an environment of a task.

    Args:
        path: A ``.task``, ``.POMDP`` or ``.pomdpx`` file, a registered id, the text of a task, or a `Source`.
        task: Such as ``"TMaze"`` or ``"TMaze(length = 9)"``. By default, the file's first.
        render_mode: ``"ansi"``, ``"human"``, or for a task with a picture ``"rgb_array"``.
        true_state: Whether ``info["state"]`` names the true state.
        parameters: The task's parameters. Where it has none of the name, ``discount``, ``limit``, ``horizon``,
            ``rewards``, ``first_observation``, ``constants`` and the ``max_`` limits act as the command's flags do.
            ``max_episode_steps`` is Gymnasium's name for ``limit``.

    Raises:
        TaskError: If the task cannot be built.
    """
    model = path if isinstance(path, Source) else os.fspath(path)
    arguments = {"path": model, "task": task, "render_mode": render_mode, "true_state": true_state}
    env = Env(path, task, render_mode=render_mode, true_state=true_state, **parameters)
    env.spec = EnvSpec(
        "hidden_state/Task-v0",
        entry_point="hidden_state:Env",
        vector_entry_point="hidden_state:VectorEnv",
        kwargs=arguments | parameters,
    )
    return env
