"""The tasks that come with the package."""

import functools
import json
import re
from pathlib import Path
from typing import Any

import gymnasium

from . import _native

# Ids for the tasks whose names make sense only in their own files.
_NAMES = {
    "Eight": "Maze8",
    "Fourteen": "Maze14",
    "Fifteen": "Maze15",
    "Four": "Blocks4",
    "FourCovered": "Blocks4Covered",
    "LargeCovered": "BlocksLargeCovered",
    "UpToTen": "BlocksUpTo10",
    "UpToFifty": "BlocksUpTo50",
    "Grid": "Grid4x3",
    "PublicGrid": "PublicGrid4x3",
    "Plain": "PlainCorridor",
    "Shoot": "AlignAndShoot",
    "Parity": "JointBits",
    "Small": "SmallNavigation",
    "Large": "LargeNavigation",
    "Lamps": "NavigationWithLamps",
}


def bundled_files() -> list[dict[str, Any]]:
    """A row for each bundled file, with the keys of ``hidden-state tasks --json``. Its ``file`` serves as a path."""
    return list(json.loads(_native.catalogue())["files"])


@functools.cache
def _catalogue() -> dict[str, tuple[Path, str]]:
    # The package holds a copy of each file, since `bundled` gives paths that any program can open. This runs on import,
    # so it does not parse them: they are formatted, and a task's name follows `task` at the start of a line.
    return {
        f"hidden_state/{_NAMES.get(name, name)}-v0": (path, name)
        for path in sorted((Path(__file__).parent / "tasks").rglob("*.task"))
        for name in re.findall(r"^task (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    }


def bundled() -> dict[str, tuple[Path, str]]:
    """The file and the task of each registered id."""
    return dict(_catalogue())


def register() -> None:
    for name in _catalogue():
        # The id stands for the path, so that a stored spec does not depend on where the package is installed.
        gymnasium.register(
            name, entry_point="hidden_state:Env", vector_entry_point="hidden_state:VectorEnv", kwargs={"path": name}
        )
