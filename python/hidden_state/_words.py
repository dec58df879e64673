"""Python's arguments as the words of a command line."""

import math
import numbers
import os
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from . import _native
from ._bundled import bundled
from ._errors import TaskError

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
            if value is not None and value is not False:
                words.append(flag if value is True else f"{flag}={value}")
    return words


def several(given: Any) -> list[Any]:
    """A lone name or path stands for a list of one."""
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def locate(path: File) -> tuple[str, str | None]:
    """The file that a path or a registered id means, and the id's task."""
    file, task = bundled().get(os.fspath(path), (path, None))
    return os.fspath(file), task


def reading(options: Mapping[str, Any]) -> list[str]:
    """The flags that say how to read a file. A constant's string is the language's own text, as for ``--set``."""
    constants = (options.get("constants") or {}).items()
    assignments = [
        f"{name} = {value if isinstance(value, str) else _literal(value, True)}" for name, value in constants
    ]
    return flags(**{name: value for name, value in options.items() if name != "constants"}, set=assignments)


def task_words(path: File, task: str | None, parameters: Mapping[str, Any]) -> list[str]:
    """The words that pick a file and one of its tasks. They go last on a line."""
    file, own_task = locate(path)
    task = own_task if task is None else task
    options = {name: value for name, value in parameters.items() if name in _OPTIONS}
    if parameters and not file.lower().endswith(".pomdp"):
        opening = reading({name: value for name, value in options.items() if name in _OPENING_OPTIONS})
        first_name, declared = _native.signature([*flags(task=task), *opening, "--", file])
        takes_text = dict(reversed(declared))
        options = {name: value for name, value in options.items() if name not in takes_text}
        arguments = [
            f"{name} = {_literal(value, takes_text.get(name, False))}"
            for name, value in parameters.items()
            if name not in options
        ]
        task = _applied(task or first_name, arguments) if arguments else task
    elif unknown := parameters.keys() - options.keys():
        raise TaskError(f"a .POMDP file has no parameters, so `{min(unknown)}` cannot be set")
    return [*flags(task=task), *reading(options), "--", file]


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
