"""What one environment and a vector of them share: the task's interface, its copies, and how they are pickled."""

import json
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from . import _native
from ._display import card, listed
from ._errors import warn
from ._request import NO_LIMIT, Request

RENDER_MODES = ["ansi", "human", "rgb_array"]

# So that copying an environment does not build its task again.
_built: weakref.WeakValueDictionary[str, _native.Task] = weakref.WeakValueDictionary()


class Sampler:
    """Copies of one task.

    Attributes:
        task: Its name, with its arguments.
        discount: The discount that its values are defined by.
        max_episode_steps: The most steps that an episode can take, or ``None``.
        horizon: The number of steps after which every episode terminates, or ``None``.
        rewards: ``"hidden"`` if a policy must not depend on past rewards, ``"visible"`` if it may, or ``None``.
        action_names: By number.
        has_guards: Whether some actions are allowed only in some states.
        sensors: For each, its ``name``, its ``cost``, and the ``values`` that its readings 0, 1, 2… stand for,
            which is ``None`` for a real one.
    """

    metadata: dict[str, Any]

    def _open(self, request: Request, count: int, render_mode: str | None, true_state: bool) -> None:
        if render_mode not in [None, *RENDER_MODES]:
            raise ValueError(f"render_mode is {render_mode!r}, but must be None, 'ansi', 'human' or 'rgb_array'")
        self._task = _native.Task(request)
        self._copies = _native.Environments(self._task, count)
        self._true_state = true_state
        # The generator that was in place when the copies were last seeded.
        self._seeded_under: np.random.Generator | None = None
        interface = json.loads(self._task.interface())
        self.task: str = interface["name"]
        self.discount: float = interface["discount"]
        self.horizon: int | None = interface["horizon"]
        self.rewards: str | None = interface["rewards"]
        self.action_names: list[str] = interface["actions"]
        self.has_guards: bool = interface["has_guards"]
        self.sensors = sensors_of(interface)
        self.max_episode_steps: int | None = _longest_episode(interface)
        if not interface["has_picture"]:
            if render_mode == "rgb_array":
                raise ValueError(
                    f"render_mode='rgb_array' needs a task with `picture` or `show`, and {self.task} has none"
                )
            self.metadata = self.metadata | {"render_modes": RENDER_MODES[:-1]}

    def _repr_html_(self) -> str:
        facts = {
            "discount": self.discount,
            "horizon": self.horizon,
            "longest episode": self.max_episode_steps,
            "rewards": self.rewards,
            "actions": listed(self.action_names),
            "sensors": listed([_described(sensor) for sensor in self.sensors]),
        }
        return card(self.task, facts, json.loads(self._task.interface())["picture"])

    def _masks(self, count: int) -> NDArray[np.bool_]:
        return self._copies.masks().astype(bool) if self.has_guards else np.ones((count, len(self.action_names)), bool)

    def __getstate__(self) -> dict[str, Any]:
        recipe = self._task.recipe
        _built[recipe] = self._task
        return {**self.__dict__, "_task": recipe, "_copies": self._copies.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"horizon": None, "rewards": None, "has_guards": False} | state)
        self._task = _built.get(state["_task"]) or _native.Task.reopen(state["_task"])
        self.max_episode_steps = _longest_episode(json.loads(self._task.interface()))
        self._copies = _native.Environments.restore(self._task, state["_copies"])


def observation_space(sensors: list[dict[str, Any]], copies: _native.Environments) -> spaces.Space[Any]:
    counts = [len(sensor["values"]) for sensor in sensors if sensor["values"] is not None]
    bits, positions, reals = copies.widths()
    if not bits and not reals and positions <= 1:
        return spaces.Discrete(counts[0] if counts else 1)
    parts: dict[str, spaces.Space[Any]] = {}
    if counts:
        parts["discrete"] = spaces.MultiBinary(bits) if bits else spaces.MultiDiscrete(counts)
    if reals:
        parts["real"] = spaces.Box(-np.inf, np.inf, (reals,), np.float64)
    return spaces.Dict(parts) if len(parts) > 1 else parts.popitem()[1]


def _longest_episode(interface: dict[str, Any]) -> int | None:
    steps: int | None = interface["longest_episode"]
    return None if steps == NO_LIMIT else steps


def _described(sensor: dict[str, Any]) -> str:
    values = sensor["values"]
    if isinstance(values, range):
        return f"{sensor['name']} ({values[0]} to {values[-1]})"
    return f"{sensor['name']} ({'real' if values is None else listed(values)})"


def warn_of_options(options: Mapping[str, Any] | None, known: set[str]) -> None:
    if unknown := (options or {}).keys() - known:
        warn(f"`reset` ignores the option `{min(map(str, unknown))}`; a task's parameters are set when it is made")


def sensors_of(interface: dict[str, Any]) -> list[dict[str, Any]]:
    sensors: list[dict[str, Any]] = interface["sensors"]
    for sensor in sensors:
        if (ends := sensor.pop("range")) is not None:
            sensor["values"] = range(ends[0], ends[1] + 1)
    return sensors


def readings(observation: Any, sensors: list[dict[str, Any]]) -> list[float]:
    """An observation as an environment gives it, as a number for each sensor in turn."""
    if not isinstance(observation, Mapping):
        return np.asarray(observation, np.float64).ravel().tolist()[: None if sensors else 0]
    parts = {key: iter(np.ravel(observation[key]).tolist()) for key in ["discrete", "real"]}
    return [float(next(parts["real" if sensor["values"] is None else "discrete"])) for sensor in sensors]


def fitted(seed: int) -> int:
    """Gymnasium allows seeds of any size, and a stream takes 64 bits."""
    return seed if seed < 2**64 else int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


def drawn(generator: np.random.Generator) -> int:
    return int(generator.integers(2**63))
