import pickle
import sys
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import hidden_state as hs

CHEESE = "hidden_state/Cheese-v0"


def plain(value):
    """Gymnasium leaves Python's integers among the last observations, where ours are NumPy's."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return [item.item() if isinstance(item, np.generic) else item for item in value]
    return {key: plain(item) for key, item in value.items()} if isinstance(value, dict) else value


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("name", ["Cheese", "Tiger", "Pole", "Docking"])
def test_it_gives_what_gymnasiums_own_vector_does(name, mode):
    name = f"hidden_state/{name}-v0"
    ours = gymnasium.make_vec(name, 5, autoreset_mode=mode, true_state=True)
    theirs = SyncVectorEnv([lambda: hs.make(name, true_state=True)] * 5, autoreset_mode=mode)
    assert isinstance(ours, hs.VectorEnv)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)

    def both(act):
        one, other = ([plain(part) for part in act(envs)] for envs in [ours, theirs])
        assert data_equivalence(one, other, exact=True), (one, other)
        return one

    both(lambda envs: envs.reset(seed=11))
    ours.action_space.seed(0)
    endings = 0
    for _ in range(300):
        _, _, terminated, truncated, _ = both(lambda envs, actions=ours.action_space.sample(): envs.step(actions))  # noqa: B008
        ended = terminated | truncated
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            both(lambda envs, ended=ended: envs.reset(options={"reset_mask": ended}))
    assert endings >= 5
    both(lambda envs: envs.reset(seed=[4, None, 0, None, 2]))


def test_a_pickle_goes_on_as_the_original_does():
    envs, actions = hs.make_vec(CHEESE, 50), np.random.default_rng(0).integers(4, size=(200, 50))
    envs.reset(seed=0)
    for row in actions[:100]:
        envs.step(row)
    twin = pickle.loads(pickle.dumps(envs))
    assert all(data_equivalence(envs.step(row), twin.step(row), exact=True) for row in actions[100:])


def test_gymnasiums_wrappers_count_its_episodes():
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(hs.make_vec(CHEESE, 2, limit=3))
    envs.reset(seed=0)
    for _ in range(7):
        info = envs.step([0, 0])[4]
    assert info["episode"]["l"].tolist() == [3, 3]


def test_other_threads_run_during_a_step():
    envs, has_begun, has_run = hs.make_vec("hidden_state/Pole-v0", 2000), threading.Lock(), threading.Event()
    envs.reset(seed=0)
    actions = np.zeros(2000, np.int64)
    has_begun.acquire()
    other = threading.Thread(target=lambda: has_begun.acquire() and has_run.set())
    interval = sys.getswitchinterval()
    # Python now never takes the lock away, so the other thread gets it only if a step gives it up.
    sys.setswitchinterval(1e6)
    try:
        other.start()
        has_begun.release()
        assert any(envs.step(actions) and has_run.is_set() for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_misuse_is_refused_and_moves_nothing():
    envs = hs.make_vec(CHEESE, 2, autoreset_mode="Disabled", limit=1, render_mode="ansi")
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])
    envs.reset(seed=0)
    before = envs.render()
    for actions, error in [([1, 4], ValueError), ([1, -1], ValueError), ([1], ValueError), ([1.5, 1.0], TypeError)]:
        with pytest.raises(error):
            envs.step(actions)
    assert envs.render() == before
    envs.step(np.array([0, 9, 0], np.uint8)[::2])
    with pytest.raises(ResetNeeded):
        envs.step([0, 0])
    with pytest.raises(ValueError, match="needs 2"):
        envs.reset(seed=[1])
