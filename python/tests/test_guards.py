import copy

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import hidden_state as hs

# The last of the three steps leaves no action.
BOXES = """task Boxes {
  horizon 3 steps
  var prize: 0..2 = uniform(0..2)
  var opened[box in 0..2]: bool = false
  action open(box in 0..2) when not opened[box] { opened[box] = true; reward 1 when box == prize }
  terminal when prize == 0 and opened[0]
  sensor found = opened[prize]
}
task Sampled extends Boxes { var noise: real = normal(0, 1) }"""

DOOR = """task Door {
  rewards hidden
  var locked: bool = bernoulli(0.5)
  action enter when not locked { reward 1; locked = bernoulli(0.5) }
  action knock when locked { locked = bernoulli(0.5) }
  sensor day = true
}"""


@pytest.mark.parametrize("task", ["Boxes", "Sampled"])
def test_the_mask_is_given_as_gymnasium_and_sb3_contrib_take_it(task):
    env = hs.make(BOXES, task)
    assert env.observation_space == spaces.Discrete(2) and len(env.sensors) == 1
    with pytest.raises(ResetNeeded):
        env.action_masks()
    _, info = env.reset(seed=0)
    assert info["action_mask"].tolist() == [1, 1, 1]
    *_, info = env.step(1)
    assert env.action_masks().dtype == bool and env.action_masks().tolist() == [True, False, True]
    assert {env.action_space.sample(info["action_mask"]) for _ in range(50)} == {0, 2}

    with pytest.raises(ValueError, match=r"`open\(1\)` is not allowed now"):
        env.step(1)
    env = copy.deepcopy(env)
    assert env.step(2)[4]["action_mask"].tolist() == [1, 0, 0]
    *_, terminated, _, info = env.step(0)
    assert terminated and info["action_mask"].all()


def test_without_guards_all_is_allowed_and_info_stays_empty():
    env, envs = hs.make("hidden_state/Tiger-v0"), hs.make_vec("hidden_state/Tiger-v0", 2)
    assert env.reset(seed=0)[1] == env.step(0)[4] == envs.reset(seed=0)[1] == {}
    assert env.action_masks().tolist() == [True] * 3 and envs.action_masks().tolist() == [[True] * 3] * 2


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_vector_gives_the_masks_of_gymnasiums_own(mode):
    ours = hs.make_vec(BOXES, 6, autoreset_mode=mode)
    theirs = SyncVectorEnv([lambda: hs.make(BOXES)] * 6, autoreset_mode=mode)
    infos = [envs.reset(seed=0)[1] for envs in [ours, theirs]]
    for _ in range(20):
        for info in infos:
            info.pop("final_obs", None)
        assert data_equivalence(*infos, exact=True)
        assert (ours.action_masks() == theirs.call("action_masks")).all()
        actions = infos[0]["action_mask"].argmax(axis=1)
        infos = [envs.step(actions)[4] for envs in [ours, theirs]]


def test_one_forbidden_action_stops_every_copy():
    envs = hs.make_vec(BOXES, 2)
    envs.reset(seed=0)
    envs.step([1, 2])
    with pytest.raises(ValueError, match="in copy 1"):
        envs.step([2, 2])
    assert envs.action_masks().tolist() == [[True, False, True], [True, True, False]]


def test_a_policy_needs_the_mask_only_where_it_cannot_tell():
    env, best = hs.make(BOXES), hs.policy(BOXES, rewards="hidden")
    for seed in range(10):
        seen, ended = env.reset(seed=seed)[0], False
        best.reset()
        while not ended:
            seen, _, ended, _, _ = env.step(best.act(seen))

    best = hs.policy(DOOR)
    with pytest.raises(hs.TaskError, match="action_mask"):
        best.act(1)
    with pytest.raises(hs.TaskError, match="a length of 2"):
        best.act(1, action_mask=[1])
    assert [best.act(1, action_mask=mask) for mask in np.eye(2, dtype=np.int8)] == [0, 1]
    assert list(best.action_values()) == ["knock"]


def test_the_belief_draws_on_the_mask():
    env = hs.BeliefObservation(hs.make(DOOR, true_state=True))
    belief, info = env.reset(seed=0)
    for _ in range(10):
        assert belief[env.states.index(info["state"])] == 1
        belief, *_, info = env.step(info["action_mask"].argmax())
