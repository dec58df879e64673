"""Python's arguments as the typed request that the Rust side takes."""

import difflib
import math
import numbers
import os
import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import _native
from ._bundled import bundled
from ._errors import TaskError, refusal, warn

File = str | os.PathLike[str]


@dataclass(frozen=True)
class Source:
    """The text of a model, which serves wherever its file would.

    Attributes:
        text: What the file would hold.
        name: What it would be called. The extension gives the format, and ``use`` looks beside it.
    """

    text: str = field(repr=False)
    name: str = "text.task"


# A file, a registered id, the text of a `.task` file, or a `Source`.
Model = File | Source

# An agent that Python supplies: its name, the settings that it takes unless it takes any, and a digest of its code.
External = tuple[str, list[str] | None, str]

# Each is an option, unless the task has a parameter of that name. The first are needed even to find that out.
_OPENING_OPTIONS = {"constants", "max_file_size", "max_tokens", "max_expansion", "max_members"}
_OPTIONS = _OPENING_OPTIONS | {"discount", "limit", "rewards", "first_observation"}
_OPTIONS |= {"horizon", "max_states", "max_edges", "max_observations", "max_runs", "max_episode_steps"}
_QUOTAS = {name for name in _OPTIONS if name.startswith("max_")} - {"max_episode_steps"}

# Above this, a real no longer holds every whole number.
_LARGEST_COUNT = 9e15
NO_LIMIT = int(_LARGEST_COUNT)
_LONGEST_HORIZON = 2**32 - 1


@dataclass(frozen=True)
class LoadOptions:
    discount: float | None
    limit: int | None
    horizon: int | None
    rewards: str | None
    first_observation: bool
    constants: list[str]
    limits: list[tuple[str, int]]
    environment: str | None = None
    externals: list[External] = field(default_factory=list)


@dataclass(frozen=True)
class Request:
    path: str
    text: str | None
    task: str | None
    options: LoadOptions


@dataclass(frozen=True)
class RunOptions:
    experiment: str | None
    agents: list[str]
    steps: int | None
    seeds: int | None
    save_agents: bool
    curves: list[File]
    planning_effort: float | None
    control_variates: bool
    evaluation_exploration: float | None


@dataclass(frozen=True)
class SolveOptions:
    precision: float | None
    timeout: float | None
    out: File | None = None
    save: File | None = None
    plot: File | None = None
    rules: int | None = None
    jobs: int | None = None
    report: File | None = None


def number(name: str, value: Any) -> float | None:
    """``None`` and ``False`` leave an option unset."""
    if value is None or value is False:
        return None
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise refusal(f"`{name}` cannot be {value!r}: expected a number") from None


def count(name: str, value: Any, largest: float = _LARGEST_COUNT) -> int | None:
    """As `number`, for a whole one that is not negative, such as ``5000`` or ``1e6``."""
    real = number(name, value)
    if real is not None and not (0 <= real <= largest and real.is_integer()):
        raise refusal(f"`{name}` cannot be {value!r}: expected a whole number from 0 to {largest:.0f}")
    return None if real is None else int(real)


def several(given: Any) -> list[Any]:
    """A lone name or path stands for a list of one."""
    return [given] if isinstance(given, str | os.PathLike | Source) else list(given)


def locate(path: Model) -> tuple[str, str | None, str | None]:
    """The name of the file that is meant, any text that stands in for it, and the task of a registered id."""
    if isinstance(path, str) and _is_text(path):
        path = Source(path)
    if isinstance(path, Source):
        return path.name, path.text, None
    name = os.fspath(path)
    if name in bundled():
        file, task = bundled()[name]
        return os.fspath(file), None, task
    if name.startswith("hidden_state/") and not os.path.splitext(name)[1]:
        [nearest] = difflib.get_close_matches(name, bundled(), n=1, cutoff=0)
        raise TaskError(f"`{name}` is not a registered id; did you mean `{nearest}`?")
    return name, None, None


def _is_text(given: str) -> bool:
    """No file's name has several lines, or declares a task."""
    return bool(re.search(r"\n|\btask\s+\w.*[{=]", given)) and not os.path.exists(given)


def load_options(options: Mapping[str, Any], environment: str | None = None) -> LoadOptions:
    """How to read a file. A constant's string is the language's own text, as for ``--set``."""
    if unknown := options.keys() - _OPTIONS:
        raise refusal(f"there is no option `{min(unknown)}`")
    if (rewards := options.get("rewards")) not in [None, "hidden", "visible"]:
        raise refusal(f"`rewards` cannot be {rewards!r}: expected 'hidden' or 'visible'")
    constants = (options.get("constants") or {}).items()
    limits = [(name, count(name, value)) for name, value in options.items() if name in _QUOTAS]
    return LoadOptions(
        discount=number("discount", options.get("discount")),
        limit=_limit(options),
        horizon=count("horizon", options.get("horizon"), _LONGEST_HORIZON),
        rewards=rewards,
        first_observation=bool(options.get("first_observation")),
        constants=[f"{name} = {text if isinstance(text, str) else literal(text, True)}" for name, text in constants],
        limits=[(name, most) for name, most in limits if most is not None],
        environment=environment,
    )


def _limit(options: Mapping[str, Any]) -> int | None:
    """Gymnasium's name for it is ``max_episode_steps``, where -1 means none at all."""
    given = options.get("max_episode_steps")
    limits = [count("limit", options.get("limit")), NO_LIMIT if given == -1 else count("max_episode_steps", given)]
    return min((limit for limit in limits if limit is not None), default=None)


def request(
    path: Model,
    task: str | None,
    parameters: Mapping[str, Any],
    run: RunOptions | None = None,
    externals: Iterable[External] = (),
    **own: Any,
) -> Request:
    """A file and one of its tasks. ``own`` are the function's own arguments, which no task's parameter can get."""
    file, text, task_of_id = locate(path)
    task = task_of_id if task is None else task
    signature: tuple[str, list[tuple[str, bool]]] | str = ""
    if parameters or any(value is not None for value in own.values()):
        opening = load_options({name: value for name, value in parameters.items() if name in _OPENING_OPTIONS})
        # A task that reads `elapsed` compiles only with a horizon, and any will do for this.
        opening = replace(
            opening, horizon=1 if parameters.get("horizon") or own.get("horizon") else None, externals=[*externals]
        )
        signature = _native.signature(Request(file, text, task, opening), run)
    name_of_task, takes_text = (None, {}) if isinstance(signature, str) else (signature[0], dict(signature[1][::-1]))
    for name, value in own.items():
        if value is not None and name in takes_text and not re.search(rf"\b{name}\s*=", task or ""):
            warn(f"`{name}` is the function's own; for the task's parameter, write task='{name_of_task}({name} = …)'")

    options = {name: value for name, value in parameters.items() if name in _OPTIONS and name not in takes_text}
    if given := {name: value for name, value in parameters.items() if name not in options}:
        if name_of_task is None:
            raise TaskError(f"`{min(given)}` cannot be set: {signature}")
        arguments = (f"{name} = {literal(value, takes_text.get(name, False))}" for name, value in given.items())
        task = _applied(task or name_of_task, arguments)
    return Request(file, text, task, replace(load_options(options), externals=[*externals]))


def planning(asked: Request, observe_reward: bool, horizon: int | None = None) -> Request:
    """With the arguments of a function's own that stand for options."""
    if observe_reward and asked.options.rewards is not None:
        raise refusal("`observe_reward` cannot be used with `rewards`")
    own = load_options({"horizon": horizon, "rewards": "visible" if observe_reward else None})
    steps = asked.options.horizon if own.horizon is None else own.horizon
    return replace(asked, options=replace(asked.options, horizon=steps, rewards=own.rewards or asked.options.rewards))


def _applied(task: str, arguments: Iterable[str]) -> str:
    """``T`` or ``T(a = 1)``, with more arguments."""
    name, _, given = task.strip().removesuffix(")").partition("(")
    return f"{name}({', '.join(filter(None, [given.strip().removesuffix(','), *arguments]))})"


def literal(value: Any, as_text: bool) -> str:
    """A string is a symbol, unless text is wanted or it could not be one."""
    match value:
        case np.ndarray() | np.generic():
            return literal(value.tolist(), as_text)
        case bool():
            return str(value).lower()
        case numbers.Integral():
            return str(int(value))
        case numbers.Real() if math.isfinite(value):
            return repr(float(value))
        case str() if value.isidentifier() and not as_text:
            return value
        case str() if "\n" in value and '"""' not in value:
            return f'"""\n{value}\n"""'
        case str():
            return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
        case tuple():
            return "(" + ", ".join(literal(item, as_text) for item in value) + (",)" if len(value) == 1 else ")")
        case list() | range():
            return "[" + ", ".join(literal(item, as_text) for item in value) + "]"
        case Set():
            # Python's own order changes from one process to the next.
            return "{" + ", ".join(literal(item, as_text) for item in sorted(value)) + "}"
    raise TypeError(f"{value!r} cannot be a value in a task: give a finite number, a boolean, a string or a list")
