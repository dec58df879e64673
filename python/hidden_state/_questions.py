"""Questions about a task. Each function takes ``path``, ``task`` and ``parameters`` as `make` does."""

import json
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _native
from ._errors import TaskError, refusal
from ._request import File, count, load_options, locate, number, planning, request, several

# A gigabyte of reals.
_MOST_DENSE_ENTRIES = 2**27


def analyze(
    path: File,
    task: str | None = None,
    *,
    observe_reward: bool = False,
    policy: str | None = None,
    exploration: float | None = None,
    **parameters: Any,
) -> dict[str, Any]:
    """What a finite task hides and how much that costs, with the keys of ``hidden-state analyze --json``."""
    asked = planning(request(path, task, parameters, policy=policy, exploration=exploration), observe_reward)
    held = None if policy is None else str(policy)
    return dict(json.loads(_native.analyze(asked, held, number("exploration", exploration) or 0)))


def solve(
    path: File,
    task: str | None = None,
    *,
    precision: float | None = None,
    timeout: float | None = None,
    horizon: int | None = None,
    observe_reward: bool = False,
    jobs: int | None = None,
    out: File | None = None,
    **parameters: Any,
) -> dict[str, Any]:
    """Bounds on the optimal value, as ``lower`` and ``upper``, with the other keys of ``hidden-state solve --json``."""
    asked = request(path, task, parameters, precision=precision, timeout=timeout, horizon=horizon)
    # The search needs only one thread, so any cap is met.
    if count("jobs", jobs) == 0:
        raise refusal("`jobs` cannot be 0: expected at least 1")
    stops = number("precision", precision), number("timeout", timeout)
    return dict(json.loads(_native.solve(planning(asked, observe_reward, horizon), *stops, out)))


def lint(
    paths: File | Iterable[File],
    *,
    allow: Iterable[str] = (),
    warn: Iterable[str] = (),
    deny: Iterable[str] = (),
    **options: Any,
) -> list[dict[str, Any]]:
    """A row for each mistake in the files, with the keys of ``hidden-state lint --json``. Errors are rows too."""
    files = [locate(path)[0] for path in several(paths)]
    found = _native.lint(files, load_options(options), several(allow), several(warn), several(deny))
    return list(json.loads(found)["diagnostics"])


def score(
    mean_return: float, path: File, task: str | None = None, *, planning_effort: float | None = None, **parameters: Any
) -> dict[str, Any]:
    """Places your own agent's mean discounted return on the scale that `run` uses.

    ``score`` is 0 for a random policy and ``memory_gain`` is 0 for the best memoryless one. Both are 1 at the optimum.
    They go by lower bounds, and are ``None`` where the optimum is too unsure. ``score_bounds`` and
    ``memory_gain_bounds`` give the least and the most that they can be. The values behind them are ``random_value``,
    ``memoryless_bounds`` and ``optimal_bounds``, and ``planning_effort`` multiplies the work spent on those.
    """
    if not math.isfinite(mean_return):
        raise ValueError(f"mean_return is {mean_return}, but must be finite")
    asked = request(path, task, parameters, planning_effort=planning_effort)
    return dict(json.loads(_native.score(asked, mean_return, number("planning_effort", planning_effort))))


def matrices(path: File, task: str | None = None, *, sparse: bool = False, **parameters: Any) -> dict[str, Any]:
    """A finite task as arrays.

    ``states``, ``actions`` and ``observations`` name the positions in ``start[s]``, ``terminal[s]``, ``reward[a, s]``,
    ``transition[a, s, next]``, ``observation[a, next, o]`` and ``first_observation[s, o]``.
    With ``sparse``, each of the last three is ``(values, indices)``, as ``scipy.sparse.coo_array`` takes them.
    """
    model = _native.matrices(request(path, task, parameters))
    states, actions, observations = (len(model[key]) for key in ["states", "actions", "observations"])
    model["reward"] = model["reward"].reshape(actions, states)
    shapes = {
        "transition": (actions, states, states),
        "observation": (actions, states, observations),
        "first_observation": (states, observations),
    }
    if not sparse and (entries := sum(map(math.prod, shapes.values()))) > _MOST_DENSE_ENTRIES:
        raise TaskError(f"`{model['task']}` would take {entries * 8 / 1e9:.1f} GB as dense arrays; pass sparse=True")
    for key, shape in shapes.items():
        positions, values = model[key]
        indices = tuple(positions.reshape(-1, len(shape)).T.astype(np.int64))
        model[key] = (values, indices) if sparse else np.zeros(shape)
        if not sparse:
            model[key][indices] = values
    return model
