"""Python's arguments as the words of a command line."""

import difflib
import math
import numbers
import os
import re
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from . import _native
from ._bundled import bundled
from ._errors import TaskError, warn

File = str | os.PathLike[str]

# Each is a flag, unless the task has a parameter of that name.
_OPENING_OPTIONS = {"constants", "max_file_size", "max_tokens", "max_expansion", "max_members"}
_OPTIONS = _OPENING_OPTIONS | {"discount", "limit", "first_observation"}
_OPTIONS |= {"max_states", "max_edges", "max_observations", "max_runs"}


def flags(**options: Any) -> list[str]:
    """``None`` and ``False`` give no flag, and a list gives one for each item."""
    words = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            value = value.item() if isinstance(value, np.generic) else value
            if isinstance(value, float) and value.is_integer():
                value = int(value)
            if value is not None and value is not False:
                words.append(flag if value is True else f"{flag}={value}")
    return words


def several(given: Any) -> list[Any]:
    """A lone name or path stands for a list of one."""
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def locate(path: File) -> tuple[str, str | None]:
    """The file that a path or a registered id means, and the id's task."""
    name = os.fspath(path)
    if name in bundled():
        file, task = bundled()[name]
        return os.fspath(file), task
    if name.startswith("hidden_state/") and not os.path.splitext(name)[1]:
        [nearest] = difflib.get_close_matches(name, bundled(), n=1, cutoff=0)
        raise TaskError(f"`{name}` is not a registered id; did you mean `{nearest}`?")
    return name, None


def reading(options: Mapping[str, Any]) -> list[str]:
    """The flags that say how to read a file. A constant's string is the language's own text, as for ``--set``."""
    constants = (options.get("constants") or {}).items()
    assignments = [
        f"{name} = {value if isinstance(value, str) else _literal(value, True)}" for name, value in constants
    ]
    return flags(**{name: value for name, value in options.items() if name != "constants"}, set=assignments)


def task_words(
    path: File, task: str | None, parameters: Mapping[str, Any], *, is_run: bool = False, **own: Any
) -> list[str]:
    """The flags of a function's ``own`` arguments, and then the words that pick a file and one of its tasks."""
    file, task_of_id = locate(path)
    task = task_of_id if task is None else task
    signature = None
    if (parameters or flags(**own)) and not file.lower().endswith(".pomdp"):
        opening = reading({name: value for name, value in parameters.items() if name in _OPENING_OPTIONS})
        choices = flags(task=task, experiment=own.get("experiment"), agent=own.get("agent"))
        signature = _native.signature([*choices, *opening, "--", file], is_run)
    name_of_task, takes_text = (signature[0], dict(reversed(signature[1]))) if signature else (None, {})
    for name, value in own.items():
        if value is not None and name in takes_text and not re.search(rf"\b{name}\s*=", task or ""):
            warn(f"`{name}` is the function's own; for the task's parameter, write task='{name_of_task}({name} = …)'")

    options = {name: value for name, value in parameters.items() if name in _OPTIONS and name not in takes_text}
    if given := {name: value for name, value in parameters.items() if name not in options}:
        if name_of_task is None:
            cause = "a .POMDP file has no parameters"
            if not file.lower().endswith(".pomdp"):
                cause = "experiments name their own tasks, and no `task` is given in their place"
            raise TaskError(f"`{min(given)}` cannot be set: {cause}")
        arguments = (f"{name} = {_literal(value, takes_text.get(name, False))}" for name, value in given.items())
        task = _applied(task or name_of_task, arguments)
    return [*flags(**own, task=task), *reading(options), "--", file]


def _applied(task: str, arguments: Iterable[str]) -> str:
    """``T`` or ``T(a = 1)``, with more arguments."""
    name, _, given = task.strip().removesuffix(")").partition("(")
    return f"{name}({', '.join(filter(None, [given.strip().removesuffix(','), *arguments]))})"


def _literal(value: Any, as_text: bool) -> str:
    """A string is a symbol, unless text is wanted or it could not be one."""
    match value:
        case np.ndarray() | np.generic():
            return _literal(value.tolist(), as_text)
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
            return "(" + ", ".join(_literal(item, as_text) for item in value) + (",)" if len(value) == 1 else ")")
        case list() | range():
            return "[" + ", ".join(_literal(item, as_text) for item in value) + "]"
        case Set():
            # Python's own order changes from one process to the next.
            return "{" + ", ".join(_literal(item, as_text) for item in sorted(value)) + "}"
    raise TypeError(f"{value!r} cannot be a value in a task: give a finite number, a boolean, a string or a list")
