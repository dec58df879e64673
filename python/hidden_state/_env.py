"""A task as a Gymnasium environment."""

import os
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from ._request import Model, Source, request
from ._sampler import RENDER_MODES, Sampler, drawn, fitted


class Env(Sampler, gymnasium.Env[Any, Any]):
    """One task. See `make` for the arguments, and `Sampler` for the attributes."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 4}  # noqa: RUF012 (Gymnasium declares it so)

    def __init__(
        self,
        path: Model,
        task: str | None = None,
        *,
        render_mode: str | None = None,
        true_state: bool = False,
        **parameters: Any,
    ) -> None:
        self._open(request(path, task, parameters), 1, render_mode, true_state)
        self.render_mode = render_mode
        self.observation_space = self._observation_space()
        self.action_space = gymnasium.spaces.Discrete(len(self.action_names))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """With a seed, the episodes are those of ``hidden-state play --seed``."""
        super().reset(seed=seed)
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
        """What the agent sees, the true state, and the task's picture if it has one."""
        if self.render_mode is None:
            gymnasium.logger.warn("render() shows nothing without a render_mode, such as 'ansi'")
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
        render_mode: ``"ansi"`` or ``"human"``.
        true_state: Whether ``info["state"]`` names the true state.
        parameters: The task's parameters. Where it has none of the name, ``discount``, ``limit``, ``horizon``,
            ``rewards``, ``first_observation``, ``constants`` and the ``max_`` limits act as the command's flags do.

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
