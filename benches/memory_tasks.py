"""POPGym's tasks through the Python package: one copy beside POPGym, and many beside ports to JAX.

Actions are random, and drawn before the clock starts. Any arguments pick the tasks whose names contain one of them.
Run it under `taskset --cpu-list 0`, which keeps JAX to one core.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import jax
import numpy as np
import popgym.envs
from peers.popgym_jax import PORTS, Port, stepper

import hidden_state

FAMILIES = [
    "RepeatPrevious",
    "RepeatFirst",
    "Autoencode",
    "CountRecall",
    "HigherLower",
    "Concentration",
    "MineSweeper",
    "MultiarmedBandit",
    "PositionOnlyCartPole",
    "NoisyPositionOnlyCartPole",
]
STEPS, COPIES, BATCHES, ROUNDS = 10_000, 1024, 1000, 5

# It does some work, and says how many steps that was.
Work = Callable[[], int]


def stepping(env: gymnasium.Env[Any, Any], repeats: int) -> Work:
    env.action_space.seed(0)
    actions = [np.asarray(env.action_space.sample()).tolist() for _ in range(STEPS)] * repeats
    env.reset(seed=0)

    def work() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return work


def stepping_together(envs: hidden_state.VectorEnv, actions: Any) -> tuple[Work, float]:
    """Also gives the mean reward of a step. A step that only resets a copy is not counted."""
    envs.reset(seed=0)
    shown = [envs.step(row)[1:3] for row in actions]
    steps = int(actions.size - np.sum([ended for _, ended in shown]))

    def work() -> int:
        envs.reset(seed=0)
        for row in actions:
            envs.step(row)
        return steps

    return work, float(np.sum([rewards for rewards, _ in shown])) / steps


def stepping_in_jax(port: Port, actions: Any) -> tuple[Work, Work, float]:
    """One call for each step, and one `scan` for all of them. Also gives the mean reward of a step."""
    first, step = stepper(port, COPIES)
    table = jax.device_put(actions)
    rows, jitted, scan = list(table), jax.jit(step), jax.jit(lambda carry, table: jax.lax.scan(step, carry, table))

    def called() -> int:
        carry = first
        for row in rows:
            carry, _ = jitted(carry, row)
        jax.block_until_ready(carry)
        return int(actions.size)

    def scanned() -> int:
        jax.block_until_ready(scan(first, table))
        return int(actions.size)

    called()
    return called, scanned, float(scan(first, table)[1][1].mean())


def best_rates(*sides: Work) -> list[float]:
    """In millions of steps a second. The rounds alternate, so that a busy spell does not favour any side."""
    rates = [0.0] * len(sides)
    for _ in range(ROUNDS):
        for side, work in enumerate(sides):
            begun = time.process_time()
            rates[side] = max(rates[side], work() / (time.process_time() - begun) / 1e6)
    return rates


def main() -> None:
    names = [family + level for family in FAMILIES for level in ["Easy", "Medium", "Hard"]]
    names = [name for name in names if any(part in name for part in sys.argv[1:] or [""])]
    print(f"{'One copy, million steps a second':34}{'ours':>8}{'POPGym':>8}{'ratio':>7}")
    for name in names:
        env = hidden_state.make(f"hidden_state/{name}-v0")
        ours, theirs = best_rates(stepping(env, 10), stepping(getattr(popgym.envs, name)(), 1))
        print(f"{name:34}{ours:8.3f}{theirs:8.3f}{ours / theirs:7.1f}", flush=True)

    print(f"\n{f'{COPIES} copies':34}{'ours':>8}{'JAX':>8}{'ratio':>7}{'scan':>8}{'ratio':>7}  mean rewards")
    for name in (name for name in names if name in PORTS):
        envs = hidden_state.make_vec(f"hidden_state/{name}-v0", COPIES)
        actions = np.random.default_rng(0).integers(len(envs.action_names), size=(BATCHES, COPIES))
        work, our_reward = stepping_together(envs, actions)
        *their_work, their_reward = stepping_in_jax(PORTS[name], actions)
        ours, called, scanned = best_rates(work, *their_work)
        rates = f"{ours:8.2f}{called:8.2f}{ours / called:7.1f}{scanned:8.2f}{ours / scanned:7.1f}"
        print(f"{name:34}{rates}  {our_reward:.5f} and {their_reward:.5f}", flush=True)


if __name__ == "__main__":
    main()
