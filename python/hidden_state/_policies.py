"""Policies, which act and do not learn. Each function takes ``path``, ``task`` and ``parameters`` as `make` does.

An argument called ``policy`` is a file, or the name of a written policy with any arguments: ``"Count(k = 2)"``.
"""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._display import card, listed
from ._errors import refusal
from ._logs import READING_OPTIONS, Log, log_options, log_source
from ._request import File, Model, SolveOptions, count, literal, number, request
from ._sampler import fitted, readings, sensors_of
from ._spaces import action_of, flattened


class Policy:
    """Acts on the observations of an environment from `make`. `policy`, `load_policy` and `train` give one.

    One that was trained on a Gymnasium environment takes its observations and gives its actions.

    Attributes:
        action_names: By number.
    """

    def __init__(self, acting: _native.Acting, seed: int = 0) -> None:
        interface, saved = json.loads(acting.interface()), acting.saved()
        self._acting, self._seed, self._interface, self._sensors = acting, seed, interface, sensors_of(interface)
        self._layouts = None if saved is None else json.loads(saved).get("spaces")
        self.action_names: list[str] = interface["actions"]

    def reset(self) -> None:
        """An episode begins."""
        self._acting.reset()

    def act(
        self, observation: Any, reward: float = 0.0, training: bool = False, *, action_mask: ArrayLike | None = None
    ) -> Any:
        """The action to take, given what the last one led to. ``training`` is ignored.

        A task with guards needs the ``action_mask``, unless it is finite and the mask follows from the episode so far.
        """
        allowed = None if action_mask is None else np.asarray(action_mask, bool).ravel().tolist()
        if self._layouts is None:
            return self._acting.act(readings(observation, self._sensors), reward, allowed)
        shown = flattened(self._layouts["observation"], observation)
        return action_of(self._layouts["action"], self._acting.act(shown, reward, allowed))

    def save(self, path: File) -> None:
        """Writes an agent that has learned to a file, for `load_policy`."""
        Path(path).write_text(self._saved(), encoding="utf-8")

    def belief(self) -> dict[str, float]:
        """The probability of each state, at the last observation that `act` was given."""
        return dict(self._acting.belief())

    def action_values(self, precision: float | None = None, timeout: float | None = None) -> dict[str, list[float]]:
        """For each allowed action, bounds on the value of taking it and then playing best, as in `advise`."""
        return dict(json.loads(self._acting.action_values(number("precision", precision), number("timeout", timeout))))

    def __reduce__(self) -> tuple[Any, ...]:
        """The copy is at the start of an episode."""
        return saved_agent, (self._saved(), self._seed)

    def _saved(self) -> str:
        if (text := self._acting.saved()) is None:
            raise TypeError("only an agent that has learned is saved or pickled; `solve(…, save=path)` saves a policy")
        return text

    def _repr_html_(self) -> str:
        saved = json.loads(self._acting.saved() or "{}")
        facts = {
            "made for": self._interface["name"],
            "steps of training": saved.get("steps"),
            "seed": saved.get("seed"),
            "actions": listed(self.action_names),
        }
        return card(self._interface["policy"], facts, self._interface["summary"])


def saved_agent(text: str, seed: int) -> Policy:
    return Policy(_native.Acting.of_agent(text, seed), seed)


def policy(
    path: Model,
    task: str | None = None,
    *,
    precision: float | None = None,
    timeout: float | None = None,
    seed: int = 0,
    **parameters: Any,
) -> Policy:
    """Solves a task as `solve` does. The policy earns at least the lower bound. ``seed`` is for any random actions."""
    asked = request(path, task, parameters, precision=precision, timeout=timeout)
    options = SolveOptions(number("precision", precision), number("timeout", timeout))
    return Policy(_native.Acting.solve(asked, options, fitted(seed)))


def load_policy(
    policy: File, path: Model | None = None, task: str | None = None, *, seed: int = 0, **parameters: Any
) -> Policy:
    """A file that `solve` or `run` saved needs nothing more. A written policy, or another solver's, needs ``path``."""
    if path is None and (task is not None or parameters):
        raise refusal("`task` and parameters need `path`, the task's file")
    asked = None if path is None else request(path, task, parameters)
    return Policy(_native.Acting.load(policy, asked, fitted(seed)), fitted(seed))


def advise(
    path: Model,
    task: str | None = None,
    *,
    history: str | None = None,
    log: Log | None = None,
    belief: str | Mapping[str, float] | Iterable[float] | None = None,
    policy: File | None = None,
    precision: float | None = None,
    timeout: float | None = None,
    **parameters: Any,
) -> dict[str, Any]:
    """What to do after a history, after a log or at a belief, with the keys of ``hidden-state advise --json``.

    A ``log`` is as for `fit`. With one, ``episode`` and the arguments that tell `fit` how to read it are taken too.
    """
    if sum(given is not None for given in [history, log, belief]) > 1:
        raise refusal("give only one of `history`, `log` and `belief`")
    if isinstance(belief, Mapping):
        belief = ", ".join(f"{state}: {float(chance)!r}" for state, chance in belief.items())
    elif belief is not None and not isinstance(belief, str):
        belief = ", ".join(repr(float(chance)) for chance in belief)
    own = {
        name: parameters.pop(name) for name in [*READING_OPTIONS, "episode"] if log is not None and name in parameters
    }
    asked = request(path, task, parameters, precision=precision, timeout=timeout, **own)
    label = str(own.pop("episode")) if "episode" in own else None
    episode = None if log is None else (log_source(log, "the log"), log_options(**own), label)
    stops = number("precision", precision), number("timeout", timeout)
    return dict(json.loads(_native.advise(asked, (history, episode, belief), policy, stops)))


def sweep(
    path: Model,
    parameter: str,
    values: Iterable[Any],
    task: str | None = None,
    *,
    timeout: float | None = None,
    report: File | None = None,
    **parameters: Any,
) -> dict[str, Any]:
    """Where the best first action changes with a parameter, with the keys of ``hidden-state solve --sweep --json``."""
    swept = f"{parameter} in {literal(list(values), False)}"
    asked = request(path, task, parameters, report=report)
    return dict(json.loads(_native.sweep(asked, swept, number("timeout", timeout), report)))


def evaluate(
    policy: File,
    path: Model,
    task: str | None = None,
    *,
    episodes: int = 1000,
    seed: int | None = None,
    planning_effort: float | None = None,
    control_variates: bool = False,
    evaluation_exploration: float | None = None,
    **parameters: Any,
) -> dict[str, Any]:
    """What a policy earns, with the keys of ``hidden-state evaluate --json``, such as ``exact_return``."""
    exploration = number("evaluation_exploration", evaluation_exploration)
    scoring = number("planning_effort", planning_effort), bool(control_variates), exploration
    asked, played = request(path, task, parameters), count("episodes", episodes) or 0
    return dict(json.loads(_native.evaluate(asked, policy, played, count("seed", seed), scoring)))


def simulate(
    path: Model,
    task: str | None = None,
    *,
    agent: str | None = None,
    policy: File | None = None,
    steps: int = 10_000,
    episodes: int = 100,
    seed: int = 0,
    state: bool = False,
    out: File | None = None,
    **parameters: Any,
) -> list[dict[str, Any]]:
    """The log of a policy, or of an agent that is first trained for ``steps``, as rows for a data frame.

    With ``out``, each row goes to that CSV file as it comes, and none is returned.
    """
    player: tuple[str, int | None]
    if agent is not None and policy is None:
        player = agent, count("steps", steps) or 0
    elif policy is not None and agent is None:
        player = os.fspath(policy), None
    else:
        raise refusal("give either `agent` or `policy`")
    asked, counts = request(path, task, parameters), (count("episodes", episodes) or 0, count("seed", seed) or 0)
    table = json.loads(_native.simulate(asked, player, *counts, bool(state), out))
    return [dict(zip(table[0], row, strict=True)) for row in table[1:]]
