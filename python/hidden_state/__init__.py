"""Reinforcement-learning tasks with hidden state, as Gymnasium environments.

Importing the package registers the bundled tasks, with ids such as ``hidden_state/Cheese-v0``.
"""

from importlib.metadata import version as _version

from ._bundled import bundled
from ._bundled import register as _register
from ._env import Env, make
from ._errors import TaskError, TaskWarning
from ._questions import analyze, lint, matrices, score, solve
from ._run import Results, run
from ._vector import VectorEnv, make_vec

__version__ = _version("hidden-state")

__all__ = [
    "Env",
    "Results",
    "TaskError",
    "TaskWarning",
    "VectorEnv",
    "analyze",
    "bundled",
    "lint",
    "make",
    "make_vec",
    "matrices",
    "run",
    "score",
    "solve",
]

_register()
