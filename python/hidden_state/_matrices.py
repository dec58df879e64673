"""A finite task as arrays, and arrays as a task."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._errors import TaskError, refusal
from ._request import Model, Source, count, number, request

# A gigabyte of reals.
_MOST_DENSE_ENTRIES = 2**27

_NEEDED = {"discount", "transition", "observation", "reward"}
_OPTIONAL = {"task", "horizon", "states", "actions", "observations", "start", "terminal", "first_observation"}


def matrices(path: Model, task: str | None = None, *, sparse: bool = False, **parameters: Any) -> dict[str, Any]:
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


def from_matrices(model: Mapping[str, Any] | None = None, /, **parts: Any) -> Source:
    """A task made of arrays, which every function takes in place of a path. It is the inverse of `matrices`.

    The keys are those that `matrices` gives, in a dictionary or as arguments. ``discount``, ``transition``,
    ``observation`` and ``reward`` are needed. By default the names are numbers, the start is uniform, no state is
    terminal, and nothing is seen before the first action.

    Raises:
        TaskError: If a shape does not fit, or a row does not sum to 1.
    """
    given = {key: value for key, value in {**(model or {}), **parts}.items() if value is not None}
    if missing := _NEEDED - given.keys():
        raise refusal(f"`from_matrices` needs `{min(missing)}`")
    if unknown := given.keys() - _NEEDED - _OPTIONAL:
        raise refusal(f"`from_matrices` has no `{min(unknown)}`; it takes {', '.join(sorted(_NEEDED | _OPTIONAL))}")
    reward = _array("reward", given["reward"], (None, None))
    actions, states = reward.shape
    observations = len(given["observations"]) if "observations" in given else None
    seen, observations = _entries("observation", given["observation"], (actions, states, observations))
    first = given.get("first_observation", np.zeros((states, observations)))
    sizes = {"states": states, "actions": actions, "observations": observations}
    names = {key: [str(name) for name in given.get(key, range(size))] for key, size in sizes.items()}
    if wrong := [key for key, size in sizes.items() if len(names[key]) != size]:
        raise refusal(f"`{wrong[0]}` has {len(names[wrong[0]])} names, but `reward` has the shape {reward.shape}")
    name = str(given.get("task", "Model")).replace("/", "_").replace("\\", "_")
    document = {
        "format": 1,
        "task": name,
        "discount": _array("discount", number("discount", given["discount"]), ()).item(),
        "horizon": count("horizon", given.get("horizon"), 2**32 - 1),
        **names,
        "terminal": _array("terminal", given.get("terminal", np.zeros(states)), (states,)).astype(bool).tolist(),
        "start": _array("start", given.get("start", np.ones(states) / max(states, 1)), (states,)).tolist(),
        "reward": reward.ravel().tolist(),
        "transition": _entries("transition", given["transition"], (actions, states, states))[0],
        "observation": seen,
        "first_observation": _entries("first_observation", first, (states, observations))[0],
    }
    source = Source(json.dumps(document), f"{name}.matrices")
    # A mistake is raised here, and not where the task is first used.
    _native.matrices(request(source, None, {}))
    return source


def _array(key: str, value: Any, shape: tuple[int | None, ...]) -> np.ndarray:
    """``None`` in the shape is any size."""
    try:
        array = np.asarray(value, np.float64)
    except (TypeError, ValueError):
        raise refusal(f"`{key}` must be an array of numbers") from None
    if array.ndim != len(shape) or any(size not in (None, own) for size, own in zip(shape, array.shape, strict=True)):
        wanted = ", ".join("any" if size is None else str(size) for size in shape)
        raise refusal(f"`{key}` has the shape {array.shape}, but must have ({wanted}); see `matrices` for the axes")
    if not np.isfinite(array).all():
        raise refusal(f"`{key}` has a number that is not finite")
    return array


def _entries(key: str, table: Any, shape: tuple[int | None, ...]) -> tuple[list[list[Any]], int]:
    """The positions and the values of a dense or a sparse table, and the size of its last axis."""
    is_sparse = isinstance(table, tuple) and len(table) == 2 and isinstance(table[1], tuple) and np.ndim(table[0]) == 1
    if is_sparse:
        values = _array(key, table[0], (None,))
        positions = _array(key, table[1], (len(shape), len(values))).astype(np.int64).T
        width = shape[-1] or int(positions[:, -1].max(initial=0)) + 1
    else:
        dense = _array(key, table, shape)
        positions, values, width = np.argwhere(dense), dense[dense != 0], dense.shape[-1]
    return [positions.ravel().tolist(), values.tolist()], width
