"""Questions about a task. Each function takes ``path``, ``task`` and ``parameters`` as `make` does."""

import json
import math
from collections.abc import Iterable
from typing import Any

from . import _native
from ._errors import refusal
from ._request import (
    File,
    Model,
    Request,
    SolveOptions,
    count,
    load_options,
    locate,
    number,
    planning,
    request,
    several,
)

_USUAL_NODES, _MOST_NODES = 64, 2000


def analyze(
    path: Model,
    task: str | None = None,
    *,
    observe_reward: bool = False,
    policy: str | None = None,
    exploration: float | None = None,
    planning_effort: float | None = None,
    report: File | None = None,
    **parameters: Any,
) -> dict[str, Any]:
    """What a task hides and how much that costs, with the keys of ``hidden-state analyze --json``.

    A task that is too large to list gets estimates. ``report`` is where to write it all as a page.
    """
    own = {"policy": policy, "exploration": exploration, "planning_effort": planning_effort, "report": report}
    asked = request(path, task, parameters, None, (), **own)
    held = None if policy is None else str(policy)
    numbers = number("exploration", exploration) or 0, number("planning_effort", planning_effort)
    return dict(json.loads(_native.analyze(planning(asked, observe_reward), held, *numbers, report)))


def solve(
    path: Model,
    task: str | None = None,
    *,
    precision: float | None = None,
    timeout: float | None = None,
    horizon: int | None = None,
    observe_reward: bool = False,
    jobs: int | None = None,
    out: File | None = None,
    save: File | None = None,
    plot: File | None = None,
    rules: bool | int = False,
    report: File | None = None,
    **parameters: Any,
) -> dict[str, Any]:
    """Bounds on the optimal value, as ``lower`` and ``upper``, with the other keys of ``hidden-state solve --json``.

    ``out``, ``save``, ``plot`` and ``report`` write what the flags of those names do. With ``rules``, which may be the
    most nodes to allow, ``controller`` holds a small policy in words and as source.
    """
    asked = request(path, task, parameters, precision=precision, timeout=timeout, horizon=horizon, report=report)
    threads = count("jobs", jobs)
    if threads == 0:
        raise refusal("`jobs` cannot be 0: expected at least 1")
    stops = number("precision", precision), number("timeout", timeout)
    nodes = _USUAL_NODES if rules is True else count("rules", rules, _MOST_NODES) or None
    options = SolveOptions(*stops, out, save, plot, nodes, threads, report)
    return dict(json.loads(_native.solve(planning(asked, observe_reward, horizon), options)))


def convert(path: Model, task: str | None = None, *, out: File, **parameters: Any) -> None:
    """Writes a finite task in the format that the extension of ``out`` names, such as ``.POMDP`` or ``.pomdpx``."""
    _native.convert(request(path, task, parameters), out)


def lint(
    paths: Model | Iterable[Model],
    *,
    allow: Iterable[str] = (),
    warn: Iterable[str] = (),
    deny: Iterable[str] = (),
    **options: Any,
) -> list[dict[str, Any]]:
    """A row for each mistake in the files, with the keys of ``hidden-state lint --json``. Errors are rows too."""
    reading = load_options(options)
    files = [Request(*locate(path)[:2], None, reading) for path in several(paths)]
    found = _native.lint(files, several(allow), several(warn), several(deny))
    return list(json.loads(found)["diagnostics"])


def score(
    mean_return: float, path: Model, task: str | None = None, *, planning_effort: float | None = None, **parameters: Any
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
