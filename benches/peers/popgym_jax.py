"""Three of POPGym's tasks in JAX, written for speed: no deck is shuffled, so a reset costs little more than a step.

Each function is for one copy. `stepper` gives the step of many, which resets a copy on the step that ends it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp


class Port(NamedTuple):
    """`start` and `step` each take `draws` uniform numbers. `step` gives the state, the reward and the ending."""

    draws: int
    start: Callable[[Any], Any]
    step: Callable[[Any, Any, Any], tuple[Any, Any, Any]]
    observe: Callable[[Any], Any]


def deal(left: Any, draw: Any) -> tuple[Any, Any]:
    """A kind of card, in proportion to how many are left, and what is left then."""
    totals = jnp.cumsum(left)
    kind = jnp.sum(totals <= jnp.minimum((draw * totals[-1]).astype(int), totals[-1] - 1))
    return kind, left - (jnp.arange(len(left)) == kind)


def repeat_previous(decks: int, k: int) -> Port:
    size = 52 * decks

    def start(draws: Any) -> Any:
        suit, left = deal(jnp.full(4, 13 * decks), draws[0])
        return suit, left, jnp.full(k, suit, jnp.int8), 1

    def step(state: Any, action: Any, draws: Any) -> tuple[Any, Any, Any]:
        _, left, ring, dealt = state
        reward = jnp.where(action == ring[dealt % k], 1, -1) * (dealt >= k) / (size - k)
        suit, left = deal(left, draws[0])
        ring = jnp.where(jnp.arange(k) == dealt % k, suit.astype(jnp.int8), ring)
        return (suit, left, ring, dealt + 1), reward, dealt + 1 == size

    return Port(1, start, step, lambda state: state[0])


def count_recall(kinds: int, copies: int) -> Port:
    size = kinds * copies

    def turn(left: Any, unasked: Any, dealt: Any, draws: Any) -> Any:
        (shown, left), (query, unasked) = deal(left, draws[0]), deal(unasked, draws[1])
        return shown, query, left, unasked, dealt + 1

    def start(draws: Any) -> Any:
        return turn(jnp.full(kinds, copies), jnp.full(kinds, copies), 0, draws)

    def step(state: Any, action: Any, draws: Any) -> tuple[Any, Any, Any]:
        _, query, left, unasked, dealt = state
        reward = jnp.where(action == copies - left[query], 1, -1) / (size - 1)
        return turn(left, unasked, dealt, draws), reward, dealt + 1 == size

    return Port(2, start, step, lambda state: jnp.stack(state[:2]))


def cart_pole(length: int) -> Port:
    def start(draws: Any) -> Any:
        return *(0.1 * draws - 0.05), 0

    def step(state: Any, action: Any, _: Any) -> tuple[Any, Any, Any]:
        x, speed, angle, spin, time = state
        sine, cosine = jnp.sin(angle), jnp.cos(angle)
        drive = (20 * action - 10 + 0.05 * spin**2 * sine) / 1.1
        swing = (9.8 * sine - cosine * drive) / (0.5 * (4 / 3 - 0.1 * cosine**2 / 1.1))
        x, angle = x + 0.02 * speed, angle + 0.02 * spin
        speed, spin = speed + 0.02 * (drive - 0.05 * swing * cosine / 1.1), spin + 0.02 * swing
        is_over = (abs(x) > 2.4) | (abs(angle) > jnp.pi / 15) | (time + 1 == length)
        return (x, speed, angle, spin, time + 1), 1 / length, is_over

    return Port(4, start, step, lambda state: jnp.stack([state[0], state[2]]))


PORTS = {
    "RepeatPreviousHard": repeat_previous(3, 64),
    "CountRecallHard": count_recall(13, 16),
    "PositionOnlyCartPoleEasy": cart_pole(200),
}


def stepper(port: Port, copies: int) -> tuple[Any, Callable[[Any, Any], tuple[Any, Any]]]:
    """The first carry, and a step from a carry and actions to the next carry, and observations, rewards and endings."""

    def step_one(state: Any, action: Any, draws: Any) -> tuple[Any, Any]:
        state, reward, is_over = port.step(state, action, draws)
        # An episode's last draws decide nothing that is shown, so they serve to start the next.
        state = jax.tree.map(lambda fresh, old: jnp.where(is_over, fresh, old), port.start(draws), state)
        return state, (port.observe(state), reward, is_over)

    def step(carry: Any, actions: Any) -> tuple[Any, Any]:
        key, used = jax.random.split(carry[0])
        states, shown = jax.vmap(step_one)(carry[1], actions, jax.random.uniform(used, (copies, port.draws)))
        return (key, states), shown

    key, used = jax.random.split(jax.random.key(0))
    return (key, jax.vmap(port.start)(jax.random.uniform(used, (copies, port.draws)))), step
