"""Plays our POPGym and MiniGrid tasks beside the originals, and compares their returns and their episodes' lengths.

It needs the packages `popgym`, `minigrid` and `scipy`. docs/reproductions/benchmarks.md has the method and the figures.
Any arguments pick the tasks whose names contain one of them.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import gymnasium
import minigrid.envs
import numpy as np
import popgym.envs
import scipy.stats
from numpy.typing import NDArray

import hidden_state

EPISODES = 1000
LEVELS = ["Easy", "Medium", "Hard"]
SCRIPTS = {
    "RepeatPrevious": "Remember",
    "RepeatFirst": "Remember",
    "Autoencode": "Remember",
    "CountRecall": "Tally",
    "HigherLower": "CountCards",
    "Concentration": "Recall",
    "MineSweeper": "Cautious",
    "MultiarmedBandit": "Thompson",
    "PositionOnlyCartPole": "Balance",
    "NoisyPositionOnlyCartPole": "Balance",
}
# MiniGrid's numbers for unseen, empty, wall, key and ball, which is the order of our symbols.
THINGS = np.array([0, 1, 2, -1, -1, 3, 4])

Env = gymnasium.Env[Any, Any]


@dataclass
class Pair:
    """A task of ours, a written policy for it, and the original, wrapped to have our actions and sensors."""

    name: str
    script: str
    original: Env


def from_popgym(name: str) -> Env:
    env: Env = getattr(popgym.envs, name)()
    if isinstance(env.action_space, gymnasium.spaces.MultiDiscrete):
        rows, columns = env.action_space.nvec
        env = gymnasium.wrappers.TransformAction(
            env, lambda cell: divmod(cell, columns), gymnasium.spaces.Discrete(rows * columns)
        )
    return env


def from_minigrid(size: int, random_length: bool) -> Env:
    def seen(observation: dict[str, Any]) -> NDArray[np.int64]:
        # Their image goes by column, and then from far to near.
        return np.append(THINGS[observation["image"][:, ::-1, 0].T], observation["direction"])

    return gymnasium.wrappers.TransformObservation(minigrid.envs.MemoryEnv(size, random_length), seen, None)


def pairs() -> Iterator[Pair]:
    for family, script in SCRIPTS.items():
        for level in LEVELS:
            yield Pair(family + level, script, from_popgym(family + level))
    for size, random_length in [(7, False), (9, False), (11, False), (13, False), (13, True), (17, True)]:
        yield Pair(f"MiniGridMemoryS{size}{'Random' * random_length}", "LookBack", from_minigrid(size, random_length))


def play(
    env: Env, reset: Callable[[], None], act: Callable[[Any], int], seed: int, episodes: int
) -> NDArray[np.float64]:
    """A row for each episode, with its undiscounted return and its length."""
    rows = np.zeros((episodes, 2))
    for episode, row in enumerate(rows):
        observation, _ = env.reset(seed=None if episode else seed)
        reset()
        total, steps, is_over = 0.0, 0, False
        while not is_over:
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total, steps, is_over = total + float(reward), steps + 1, terminated or truncated
        # Sums that differ only by rounding must tie in the test.
        row[:] = round(total, 9), steps
    return rows


def outcomes(env: Env, name: str, script: str | None, seed: int, episodes: int) -> NDArray[np.float64]:
    if script is not None:
        policy = hidden_state.load_policy(script, f"hidden_state/{name}-v0", seed=seed, max_states=1)
        return play(env, policy.reset, policy.act, seed, episodes)
    assert isinstance(env.action_space, gymnasium.spaces.Discrete)
    # The environment's own seed would give the actions the same stream as its draws.
    actions, random = int(env.action_space.n), np.random.default_rng([seed, 1])
    return play(env, lambda: None, lambda _: int(random.random() * actions), seed, episodes)


def compare(pair: Pair, episodes: int = EPISODES) -> None:
    """Prints a row of the table for each policy."""
    ours = hidden_state.make(f"hidden_state/{pair.name}-v0")
    for script in [None, pair.script]:
        sides = [outcomes(env, pair.name, script, seed, episodes) for seed, env in enumerate([ours, pair.original])]
        returns = [f"{side[:, 0].mean():.3f} ± {scipy.stats.sem(side[:, 0]):.3f}" for side in sides]
        lengths = [f"{side[:, 1].mean():.1f}" for side in sides]
        tests = [f"{p:.2g}" for p in scipy.stats.ks_2samp(*sides, method="asymp").pvalue]
        cells = [pair.name, script or "random", *returns, tests[0], *lengths, tests[1]]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    for pair in pairs():
        if any(part in pair.name for part in sys.argv[1:] or [""]):
            compare(pair)
