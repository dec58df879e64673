import copy
import csv
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import hidden_state
from hidden_state import TaskError

OPTIMUM = 19.371368
LEVER = """task Lever {
  rewards visible
  var good: {left, right} = uniform({left, right})
  action pull(arm in {left, right}) { reward if arm == good then 1 else 0 }
  sensor nothing = 0
}"""


@pytest.fixture
def tiger(root):
    return root / "tasks/tiger.task"


def test_every_kind_of_policy_acts_and_keeps_the_belief(tiger, tmp_path):
    copied = tmp_path / "tiger.task"
    copied.write_text(tiger.read_text())
    hidden_state.solve(copied, save=tmp_path / "saved", out=tmp_path / "p")
    copied.unlink()
    policies = [hidden_state.policy(tiger), hidden_state.load_policy(tmp_path / "saved")]
    policies += [hidden_state.load_policy(name, tiger) for name in ["Count(k = 2)", tmp_path / "p.alpha"]]
    for policy in policies * 2:
        policy.reset()
        assert policy.belief() == {"tiger=left": 0.5, "tiger=right": 0.5}
        assert [policy.action_names[policy.act(seen, -1)] for seen in [1, 0, 0]] == ["listen", "listen", "open(right)"]
        left = policy.belief()["tiger=left"]
        assert left == pytest.approx(0.85**2 / (0.85**2 + 0.15**2))
        assert policy.action_values()["open(right)"] == pytest.approx([110 * left - 100 + 0.95 * OPTIMUM] * 2)
    with pytest.raises(TaskError, match="go from 0 to 1"):
        policies[0].act(2)
    with pytest.raises(TaskError, match="needs its task"):
        hidden_state.load_policy(tmp_path / "p.pg")


def test_a_policy_earns_its_bound_in_an_environment(root):
    path = root / "tasks/cheese.task"
    env, policy, returns = hidden_state.make(path), hidden_state.policy(path), []
    for seed in range(2000):
        (seen, _), reward, total, weight, over = env.reset(seed=seed), 0.0, 0.0, 1.0, False
        policy.reset()
        while not over:
            seen, reward, over, _, _ = env.step(policy.act(seen, reward))
            total, weight = total + weight * reward, weight * env.discount
        returns.append(total)
    assert np.mean(returns) == pytest.approx(0.425456, abs=0.02)


def test_a_policy_sees_rewards_only_under_its_own_rule():
    for rule, belief in [("visible", 1.0), ("hidden", 0.5)]:
        policy = hidden_state.policy(LEVER, rewards=rule)
        first = policy.act(0)
        policy.act(0, reward=1.0)
        assert list(policy.belief().values())[first] == belief


def test_a_saved_agent_acts_without_its_task(tiger, tmp_path):
    hidden_state.run(tiger, agents="planner", steps=0, seeds=1, out=tmp_path, save_agents=True)
    [path] = (tmp_path / "agents").iterdir()
    agent = hidden_state.load_policy(path)
    assert [agent.act(seen, -1.0) for seen in [0, 1, 1]] == [0, 0, 1]
    with pytest.raises(TaskError, match="loaded with its task"):
        agent.belief()
    assert hidden_state.evaluate(path, tiger, episodes=2)["exact_return"] == pytest.approx(OPTIMUM)


def test_advice_sweeps_and_rules(tiger):
    for known in [{"history": "listen: left, listen: left"}, {"belief": {"left": 0.97}}, {"belief": np.array([1, 0])}]:
        assert hidden_state.advise(tiger, **known)["action"] == "open(right)"
    with pytest.raises(TaskError, match="only one"):
        hidden_state.advise(tiger, history="", belief=[1, 0])
    assert [point["value"] for point in hidden_state.sweep(tiger, "accuracy", [0.6, 0.9])["points"]] == [0.6, 0.9]
    source = hidden_state.solve(tiger, rules=True)["controller"]["source"]
    assert hidden_state.evaluate("Planned", tiger.read_text() + source)["exact_return"] == pytest.approx(OPTIMUM)


def test_the_rows_of_a_simulation_are_those_of_its_file(tiger, tmp_path):
    rows = hidden_state.simulate(tiger, policy="Count", episodes=3, limit=4, seed=5, state=True)
    assert len(rows) == 15 and rows[0]["action"] is None and rows[1]["reward"] == -1 and rows[1]["ended"] is False
    assert hidden_state.simulate(tiger, agent="Count", episodes=3, limit=4, seed=5, out=tmp_path / "log.csv") == []
    with (tmp_path / "log.csv").open(newline="") as log:
        assert [row["growl"] for row in csv.DictReader(log)] == [row["growl"] for row in rows]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_the_belief_as_an_observation_is_that_of_the_matrices(root):
    path = root / "tasks/grid_4x3.task"
    env, model = hidden_state.BeliefObservation(hidden_state.make(path, true_state=True)), hidden_state.matrices(path)
    check_env(env, skip_render_check=True)
    assert env.states == model["states"]
    belief, _ = env.reset(seed=0)
    for action in [0, 1, 0, 1]:
        twin = copy.deepcopy(env)
        after, _, ended, _, info = env.step(action)
        assert (twin.step(action)[0] == after).all() and after[env.states.index(info["state"])] > 0
        joint = (belief @ model["transition"][action] * (model["terminal"] == ended))[:, None]
        columns = (joint * model["observation"][action]).T
        assert any(np.allclose(column / column.sum(), after) for column in columns if column.sum() > 0)
        belief = after
        if ended:
            break


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("name", ["tiger", "cheese", "rock_sample"])
def test_from_matrices_is_the_inverse_of_matrices(root, name, sparse):
    path = root / f"tasks/{name}.task"
    source = hidden_state.from_matrices(hidden_state.matrices(path, sparse=sparse, horizon=40))
    before, after = hidden_state.matrices(path, horizon=40), hidden_state.matrices(source)
    for key, value in before.items():
        assert np.allclose(value, after[key]) if isinstance(value, np.ndarray) else value == after[key], key


def test_bare_arrays_make_a_task():
    listen, fresh = np.array([[0.85, 0.15], [0.15, 0.85]]), np.full((2, 2), 0.5)
    parts = {"discount": 0.95, "transition": [np.eye(2), fresh, fresh], "observation": [listen, fresh, fresh]}
    source = hidden_state.from_matrices(parts, reward=[[-1, -1], [-100, 10], [10, -100]])
    assert hidden_state.solve(source)["lower"] == pytest.approx(OPTIMUM)
    env = hidden_state.make(source)
    env.reset(seed=0)
    assert pickle.loads(pickle.dumps(env)).step(0)[:2] == env.step(0)[:2]
    for wrong, complaint in [
        ({"transition": [np.eye(2), fresh, 2 * fresh]}, r"transition\[2, 0\]` sums to 2"),
        ({"observation": [listen, fresh]}, "has the shape"),
        ({"states": ["a", "a"]}, "twice"),
        ({"start": [np.nan, 1]}, "not finite"),
    ]:
        with pytest.raises(TaskError, match=complaint):
            hidden_state.from_matrices(parts | wrong, reward=np.zeros((3, 2)))


def test_text_serves_as_a_file(tmp_path):
    assert hidden_state.solve(LEVER)["lower"] == pytest.approx(9.5)
    assert hidden_state.run(LEVER, agents="planner", steps=0, seeds=1)[0]["optimal_value"] == pytest.approx(9.5)
    assert [row["code"] for row in hidden_state.lint("task T { action go { reward x } }")] == ["unknown-name"]
    hidden_state.convert(LEVER, out=tmp_path / "a.pomdpx")
    source = hidden_state.Source((tmp_path / "a.pomdpx").read_text(), "lever.pomdpx")
    assert hidden_state.solve(source, rewards="hidden")["lower"] == pytest.approx(5)


def test_a_policy_acts_on_another_thread():
    policy = hidden_state.policy(LEVER)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(policy.act, 0).result()
    assert policy.act(0, reward=0.0) == 1 - first


def test_the_online_planner_acts_advises_and_estimates_where_nothing_is_listed(write):
    path = write("""task Sign {
      horizon 2 steps; discount 1; rewards hidden
      var x: real = normal(0, 1)
      action wait when elapsed == 0 { }
      action guess(above in {false, true}) when elapsed == 1 { reward int(above == (x > 0)) }
      sensor y = normal(x, 0.1)
    }""")
    env, planner = hidden_state.make(path), hidden_state.load_policy("online_planner(simulations = 100)", path)
    earned = 0.0
    for seed in range(40):
        (observation, info), reward = env.reset(seed=seed), 0.0
        planner.reset()
        for _ in range(2):
            observation, reward, *_, info = env.step(planner.act(observation, reward, action_mask=info["action_mask"]))
        earned += reward
    assert earned >= 34
    advice = hidden_state.advise(path, history="start: -1, wait: -1.1", timeout=0.1)
    assert (advice["action"], advice["estimated"]) == ("guess(false)", True)
    assert hidden_state.analyze(path, planning_effort=0.05)["estimates"]["memoryless"]["mean_return"] > 0.8
