"""The cheese maze through the Python package, beside the same maze written by hand for Gymnasium.

Actions are random, and drawn before the clock starts.
"""

import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import hidden_state

TASK = "hidden_state/Cheese-v0"
LAYOUT = ["#######", "#.....#", "#.#.#.#", "#.#G#.#", "#######"]
MOVES = [(0, -1), (1, 0), (0, 1), (-1, 0)]
LIMIT = 66
STEPS, COPIES, BATCHES, ROUNDS = 1_000_000, 1024, 10_000, 5


class Cheese(gymnasium.Env[Any, Any]):
    """As quick as plain Python makes it, with every move and observation looked up.

    It shows the four walls as an array, as the task does, or else saves making one by packing them into an integer.
    """

    def __init__(self, packed: bool) -> None:
        cells = [(x, y) for y, row in enumerate(LAYOUT) for x, mark in enumerate(row) if mark == "."]
        cells += [(x, y) for y, row in enumerate(LAYOUT) for x, mark in enumerate(row) if mark == "G"]
        self.goal = len(cells) - 1
        self.next = [
            [cells.index((x + dx, y + dy)) if (x + dx, y + dy) in cells else cell for dx, dy in MOVES]
            for cell, (x, y) in enumerate(cells)
        ]
        self.walls = [np.array([int(to == cell) for to in row], np.int8) for cell, row in enumerate(self.next)]
        self.packed = [int(walls @ [1, 2, 4, 8]) for walls in self.walls] if packed else None
        self.observation_space = gymnasium.spaces.Discrete(16) if packed else gymnasium.spaces.MultiBinary(4)
        self.action_space = gymnasium.spaces.Discrete(4)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.cell, self.steps = int(self.np_random.integers(self.goal)), 0
        return self.packed[self.cell] if self.packed else self.walls[self.cell].copy(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        cell = self.next[self.cell][action]
        terminated = cell == self.goal
        reward = 1.0 if terminated else -1.0 if cell == self.cell else -0.1
        self.cell = cell
        self.steps += 1
        seen = self.packed[cell] if self.packed else self.walls[cell].copy()
        return seen, reward, terminated, not terminated and self.steps >= LIMIT, {}


def stepping(env: gymnasium.Env[Any, Any]) -> Callable[[], int]:
    actions = np.random.default_rng(0).integers(4, size=STEPS).tolist()

    def work() -> int:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return STEPS

    return work


def stepping_together(envs: hidden_state.VectorEnv) -> Callable[[], int]:
    actions = list(np.random.default_rng(0).integers(4, size=(100, COPIES))) * (BATCHES // 100)

    def work() -> int:
        """A step that only resets a copy is not counted."""
        envs.reset(seed=0)
        resets = 0
        for row in actions:
            _, _, terminated, truncated, _ = envs.step(row)
            resets += int(np.count_nonzero(terminated | truncated))
        return BATCHES * COPIES - resets

    return work


def main() -> None:
    sides = {
        "written by hand": stepping(Cheese(packed=False)),
        "by hand, packed": stepping(Cheese(packed=True)),
        "hidden_state.make": stepping(hidden_state.make(TASK, limit=LIMIT)),
        f"{COPIES} copies": stepping_together(hidden_state.make_vec(TASK, COPIES, limit=LIMIT)),
    }
    # The rounds alternate, and each side keeps its best, so that a busy spell does not favour any.
    rates = dict.fromkeys(sides, 0.0)
    for _ in range(ROUNDS):
        for name, work in sides.items():
            begun = time.process_time()
            rates[name] = max(rates[name], work() / (time.process_time() - begun))
    for name, rate in rates.items():
        print(
            f"{name:18} {rate / 1e6:6.2f} million steps a second, {rate / rates['written by hand']:.2f} times the first"
        )


if __name__ == "__main__":
    main()
