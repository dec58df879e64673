"""Trains sb3-contrib's RecurrentPPO on the cheese maze, and places it on hidden-state's scale.

It needs `pip install sb3-contrib`. The arguments are the steps of training and the seed.
"""

import sys

import numpy as np
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.vec_env import DummyVecEnv

import hidden_state

TASK = "hidden_state/Cheese-v0"
EPISODES = 1000


def mean_return(agent: RecurrentPPO, seed: int) -> float:
    """Of the greedy policy. Returns are discounted, as the scale's own values are."""
    envs = hidden_state.make_vec(TASK, EPISODES)
    seen, _ = envs.reset(seed=seed)
    memory, returns, weights = None, np.zeros(EPISODES), np.ones(EPISODES)
    while weights.any():
        actions, memory = agent.predict(seen, memory, deterministic=True)
        seen, rewards, terminated, truncated, _ = envs.step(actions)
        returns += weights * rewards
        weights *= envs.discount * ~(terminated | truncated)
    return float(returns.mean())


def main(steps: int = 60_000, seed: int = 0) -> None:
    envs = DummyVecEnv([lambda: hidden_state.make(TASK)] * 16)
    settings = {"n_steps": 32, "batch_size": 512, "learning_rate": 0.003, "ent_coef": 0.01}
    [discount] = envs.get_attr("discount", 0)
    agent = RecurrentPPO(
        "MlpLstmPolicy", envs, gamma=discount, policy_kwargs={"lstm_hidden_size": 32}, seed=seed, **settings
    )
    agent.learn(steps)
    for name, value in hidden_state.score(mean_return(agent, seed + 1), TASK).items():
        print(f"{name:17} {value:.4f}" if isinstance(value, float) else f"{name:17} {value}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
