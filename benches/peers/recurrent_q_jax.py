"""A recurrent Q-network acting and learning on a T-maze, wholly inside one JAX jit.

It prints the cell, the number of seeds run at once, and the median steps for each second of processor time.
Episodes are padded to 24 steps, and only real ones are counted. Compilation is left out.
"""

import statistics
import time
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import lax, random

Tree = Any

END, LENGTH = 24, 24
# States 0 to 11 are the corridor with one prize, and 12 to 23 with the other. Actions 0 and 1 turn, and 2 and 3 walk.
NEXT = jnp.array(
    [
        [END, END, END, END] if s == END else [END if s % 12 == 11 else s] * 2 + [s + (s % 12 < 11), s - (s % 12 > 0)]
        for s in range(END + 1)
    ]
)
REWARD = jnp.zeros((END + 1, 4)).at[11, :2].set(jnp.array([4, -0.1])).at[23, :2].set(jnp.array([-0.1, 4]))
SEEN = jnp.array([0] + [2] * 10 + [3, 1] + [2] * 10 + [3, 3])
OPTIMISER = optax.adam(3e-3)


def first_weights(key: Tree, kind: str, units: int) -> Tree:
    gates = 3 * units if kind == "gru" else units
    shapes, bound = [(20, gates), (units, gates), (gates,), (units, 4), (4,)], units**-0.5
    return [
        random.uniform(k, s, minval=-bound, maxval=bound) for k, s in zip(random.split(key, 5), shapes, strict=True)
    ]


def cell(weights: Tree, hidden: Tree, inputs: Tree) -> Tree:
    fed, kept, units = inputs @ weights[0] + weights[2], hidden @ weights[1], hidden.shape[-1]
    if fed.shape[-1] == units:
        hidden = jnp.tanh(fed + kept)
    else:
        reset, keep = jnp.split(jax.nn.sigmoid(fed[: 2 * units] + kept[: 2 * units]), 2)
        hidden = (1 - keep) * jnp.tanh(fed[2 * units :] + reset * kept[2 * units :]) + keep * hidden
    return hidden, hidden @ weights[3] + weights[4]


def encoded(state: Tree, action: Tree) -> Tree:
    return jnp.concatenate([jax.nn.one_hot(SEEN[state], 16), jax.nn.one_hot(action, 4)])


def episode(weights: Tree, key: Tree) -> Tree:
    def step(carried: Tree, draws: Tree) -> Tree:
        state, hidden, inputs = carried
        hidden, values = cell(weights, hidden, inputs)
        action = jnp.where(draws[0] < 0.1, (draws[1] * 4).astype(int), values.argmax())
        following = NEXT[state, action]
        inputs = encoded(following, action)
        record = inputs, action, REWARD[state, action], 1.0 * (following != END), 1.0 * (state != END)
        return (following, hidden, inputs), record

    draws = random.uniform(key, (LENGTH + 1, 2))
    start = 12 * (draws[0, 0] * 2).astype(int)
    first = encoded(start, -1)
    inputs, *rest = lax.scan(step, (start, jnp.zeros(weights[1].shape[0]), first), draws[1:])[1]
    return jnp.concatenate([first[None], inputs]), *rest


def loss(weights: Tree, inputs: Tree, actions: Tree, rewards: Tree, goes_on: Tree, is_real: Tree) -> Tree:
    values = lax.scan(partial(cell, weights), jnp.zeros(weights[1].shape[0]), inputs)[1]
    targets = rewards + 0.95 * goes_on * lax.stop_gradient(values[1:].max(-1))
    return (is_real * ((values[:-1] * jax.nn.one_hot(actions, 4)).sum(-1) - targets) ** 2).sum() / is_real.sum()


def train(kind: str, units: int, episodes: int, key: Tree) -> Tree:
    """Gives the weights too, so that the compiler cannot leave the learning out."""

    def learn(carried: Tree, key: Tree) -> Tree:
        weights, moments = carried
        experience = episode(weights, key)
        changes, moments = OPTIMISER.update(jax.grad(loss)(weights, *experience), moments)
        return (optax.apply_updates(weights, changes), moments), experience[-1].sum()

    weights = first_weights(key, kind, units)
    (weights, _), steps = lax.scan(learn, (weights, OPTIMISER.init(weights)), random.split(key, episodes))
    return steps, weights


def rate(kind: str, units: int, seeds: int) -> float:
    keys = [random.PRNGKey(seed) if seeds == 1 else random.split(random.PRNGKey(seed), seeds) for seed in range(3)]
    work = partial(train, kind, units, 10_000) if seeds == 1 else jax.vmap(partial(train, kind, units, 1000))
    compiled, rates = jax.jit(work).lower(keys[0]).compile(), []
    for key in keys:
        begun = time.process_time()
        steps, _ = jax.block_until_ready(compiled(key))
        seconds = time.process_time() - begun
        rates.append(float(steps.sum()) / seconds)
    return statistics.median(rates)


if __name__ == "__main__":
    for kind, units in [("elman", 16), ("gru", 32)]:
        for seeds in [1, 32]:
            print(kind, seeds, rate(kind, units, seeds))
