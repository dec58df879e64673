"""Running experiments, here or on an executor."""

import json
import tempfile
import uuid
from collections.abc import Iterable
from concurrent.futures import CancelledError, Executor, as_completed
from pathlib import Path
from typing import Any

from . import _native
from ._errors import refusal
from ._request import File, Model, RunOptions, count, number, request, several

Row = dict[str, Any]

# Each shard plans its tasks again, so more of them is not always sooner.
_USUAL_SHARDS = 16

# The calls that nobody waits for any more. Their shards on this process's threads hear no Ctrl-C, but can see this.
_abandoned: set[uuid.UUID] = set()


class Results(list[Row]):
    """A row for each task and agent: the ``results`` of ``hidden-state run --json``.

    The attributes ``claims``, ``comparisons``, ``failures`` and ``tables`` are that JSON's other lists.
    """

    def __init__(self, document: dict[str, Any]) -> None:
        super().__init__(document["results"])
        self.claims: list[Row] = document["claims"]
        self.comparisons: list[Row] = document["comparisons"]
        self.failures: list[Row] = document["failures"]
        self.tables: list[Row] = document["tables"]

    @property
    def runs(self) -> list[Row]:
        """A row for each seed of each result."""
        return self._spread_out("runs")

    @property
    def curves(self) -> list[Row]:
        """A row for each point of each learning curve."""
        return self._spread_out("curve")

    def _spread_out(self, key: str) -> list[Row]:
        return [
            {name: result[name] for name in ["experiment", "task", "agent"]}
            | {f"sweep_{name}": value for name, value in result["sweep"].items()}
            | row
            for result in self
            for row in result[key]
        ]


def run(
    path: Model,
    task: str | None = None,
    *,
    experiment: str | None = None,
    agents: str | Iterable[str] = (),
    steps: int | None = None,
    seeds: int | None = None,
    jobs: int | None = None,
    out: File | None = None,
    save_agents: bool = False,
    planning_effort: float | None = None,
    control_variates: bool = False,
    evaluation_exploration: float | None = None,
    executor: Executor | None = None,
    shards: int | None = None,
    **parameters: Any,
) -> Results:
    """Runs a file's experiments, or the agents given, as ``hidden-state run`` does with the flags of these names.

    A claim that does not hold and a run that fails are warnings, and are in the results.

    Args:
        executor: Any ``concurrent.futures`` executor. Its workers need this package, but none of your files.
            The results are the same as without it.
        shards: How many pieces of work to give it. By default, 16.
        jobs: The threads of this process or, with an executor, of each shard, where the default is 1.
    """
    if min(1 if given is None else given for given in [shards, jobs]) < 1:
        raise ValueError("shards and jobs must be at least 1")
    if "agent" in parameters:
        raise TypeError("run() takes `agents`, which may be one name or a list")
    if save_agents and out is None:
        raise refusal("`save_agents` needs `out`, a folder to save them in")
    options = RunOptions(
        experiment,
        several(agents),
        count("steps", steps),
        count("seeds", seeds),
        bool(save_agents),
        number("planning_effort", planning_effort),
        bool(control_variates),
        number("evaluation_exploration", evaluation_exploration),
    )
    asked = request(path, task, parameters, options, experiment=experiment, steps=steps, seeds=seeds)
    jobs = count("jobs", jobs)
    if executor is None:
        return Results(json.loads(_native.run(asked, options, jobs, out, False)))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch if out is None else out)
        recipe, positions = _native.unfinished(asked, options, folder)
        call, pieces = uuid.uuid4(), min(shards or _USUAL_SHARDS, len(positions))
        futures = []
        try:
            for first in range(pieces):
                futures.append(executor.submit(_make_runs, call, recipe, options, positions[first::pieces], jobs or 1))
            for future in as_completed(futures):
                _keep(future.result(), folder)
        except BaseException:
            _abandoned.add(call)
            for future in futures:
                future.cancel()
            raise
        return Results(json.loads(_native.run(recipe, options, jobs, folder, out is None)))


def _make_runs(call: uuid.UUID, recipe: str, options: RunOptions, positions: list[int], jobs: int) -> dict[str, bytes]:
    """On a worker: the files that these runs add to a result folder."""

    def go_on() -> None:
        if call in _abandoned:
            raise CancelledError

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        _native.run_positions(recipe, options, jobs, Path(scratch), positions, go_on)
        # A run's own file marks it as finished, so it comes after its agent's.
        paths = [*Path(scratch).glob("agents/*"), *Path(scratch).glob("runs/*")]
        return {path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths}


def _keep(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        # Whole or not at all, under the name that a later run knows to clear away.
        draft = path.with_name(f".hidden-state-draft-{path.name}")
        draft.write_bytes(content)
        draft.replace(path)
