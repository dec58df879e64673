import json
import pickle

import numpy as np
import pandas as pd
import pytest

import hidden_state as hs

CHEESE, TIGER = "hidden_state/Cheese-v0", "hidden_state/Tiger-v0"
KINDS = """const scale = 1
task T(n = 1, r = 1.0, on = false, side = left, word = "a", list = [1], pair = (1, 2), limit = 1) {
  discount 0.5
  var s: {left, right} = side
  const bonus = if on and word == "b" then 1 else 0
  action a { reward scale * (n + r + sum(x for x in list) + limit + (if s == right then bonus else 0)) }
}"""


def test_parameters_of_every_kind_reach_the_task(write):
    given = {"r": np.float32(0.5), "on": True, "side": "right", "word": "b", "list": np.array([10, 20]), "limit": 100}
    env = hs.make(write(KINDS), "T(n = 2,)", pair=(3, 4), constants={"scale": 2}, discount=0.25, **given)
    env.reset()
    assert env.step(0)[1] == 2 * (2 + 0.5 + 30 + 100 + 1)
    assert env.discount == 0.25
    assert 'word = "\\"é\\\\"' in hs.make(write(KINDS), word='"é\\').task


def test_a_layout_is_read_as_in_a_file():
    assert hs.analyze(CHEESE, layout="\n    ..\n    .G\n    ")["states"] == 3


def test_errors_show_the_diagnostic_and_carry_its_data(write):
    with pytest.raises(hs.TaskError, match=r"(?s)a\.task:2.*reward oops") as caught:
        hs.make(write("task T {\n  discount 0.9; action a { reward oops }\n}"))
    error = pickle.loads(pickle.dumps(caught.value))
    assert [(entry["code"], entry["line"]) for entry in error.diagnostics] == [("unknown-name", 2)]
    for call, complaint in [
        (lambda: hs.make(TIGER, acuracy=0.9), "did you mean `accuracy`"),
        (lambda: hs.make("-missing.task"), "cannot read -missing.task"),
        (lambda: hs.make("hidden_state/Chese"), "did you mean `hidden_state/Cheese-v0`"),
        (lambda: hs.make("a.POMDP", size=3), "no parameters"),
        (lambda: hs.solve(TIGER, timeout=-1), "at least 0"),
        (lambda: hs.solve("hidden_state/Pole-v0"), "no exact model"),
        (lambda: hs.solve(CHEESE, max_states=3), "no exact model"),
        (lambda: hs.score(0, "hidden_state/Pole-v0"), "no scale"),
    ]:
        with pytest.raises(hs.TaskError, match=complaint):
            call()
    with pytest.raises(TypeError, match="finite"):
        hs.make(TIGER, accuracy=float("nan"))


def test_analyze_gives_the_commands_json(command):
    found = hs.analyze(CHEESE)
    assert found == json.loads(command("analyze", hs.bundled()[CHEESE][0], "--json"))
    assert pd.json_normalize(found)["values.optimal.lower"][0] == pytest.approx(0.425456, abs=1e-6)


def test_analyze_takes_a_planning_effort():
    verdicts = [hs.analyze("@tasks/rock_sample.task", planning_effort=x)["needs_memory"] for x in [1e-5, 0.03]]
    assert verdicts == [None, True]


def test_solve_meets_the_published_value_and_a_closed_form():
    assert hs.solve(TIGER)["lower"] == pytest.approx(19.371368, abs=1e-5)
    assert hs.solve(TIGER, accuracy=1.0, horizon=2)["upper"] == pytest.approx(-1 + 0.95 * 10)


def test_lint_gives_rows(write):
    path = write("const spare = 1\ntask T { discount 0.5; action a { reward 1 } }")
    rows = pd.DataFrame(hs.lint(path, deny="unused-name")).set_index("code")
    assert rows.loc["unused-name", ["severity", "line"]].tolist() == ["error", 1]
    assert "unused-name" not in [row["code"] for row in hs.lint([path], allow=["unused-name"])]
    assert [row["code"] for row in hs.lint(write("task {"))] == ["syntax"]


def test_a_score_runs_from_random_through_memoryless_to_optimal():
    floor, top = hs.score(-4.994605, CHEESE), hs.score(0.425456, CHEESE)
    assert (floor["score"], top["score"], top["memory_gain"]) == pytest.approx((0, 1, 1), abs=1e-5)
    assert hs.score(top["memoryless_value"], CHEESE)["memory_gain"] == 0


def test_what_would_silently_mislead_is_a_warning(write):
    path = write("task T(horizon = 2) { discount 0.5; action a { reward horizon } }")
    with pytest.warns(hs.TaskWarning, match="function's own"):
        assert hs.solve(path, horizon=1)["lower"] == pytest.approx(2)
    assert hs.solve(path, "T(horizon = 3)", horizon=np.int64(1), observe_reward=0)["lower"] == pytest.approx(3)
    with pytest.warns(hs.TaskWarning, match="read as two numbers") as warned:
        hs.make(write("const pay = [0,5, 1,25]\ntask T(n = 0) { action a { reward pay[n] } }"), n=1)
    assert len(warned) == 1


def test_tigers_matrices_are_the_textbooks():
    tiger = hs.matrices(TIGER)
    assert tiger["actions"] == ["listen", "open(left)", "open(right)"]
    states = [tiger["states"].index(f"tiger={side}") for side in ["left", "right"]]
    heard = [tiger["observations"].index(side) for side in ["left", "right"]]
    assert np.allclose(tiger["observation"][0][np.ix_(states, heard)], [[0.85, 0.15], [0.15, 0.85]])
    assert np.allclose(tiger["transition"], [np.eye(2), np.full((2, 2), 0.5), np.full((2, 2), 0.5)])
    assert np.allclose(tiger["reward"][:, states], [[-1, -1], [-100, 10], [10, -100]])
    assert np.allclose(tiger["first_observation"], 0.5)


def test_value_iteration_on_the_matrices_gives_the_known_values():
    maze = hs.matrices(CHEESE)
    for table in ["start", "transition", "observation", "first_observation"]:
        assert np.allclose(maze[table].sum(axis=-1), 1)
    for combine, expected in [(np.max, 0.494236), (np.mean, -4.994605)]:
        values = np.zeros(len(maze["states"]))
        for _ in range(300):
            values = combine(maze["reward"] + maze["discount"] * maze["transition"] @ values, axis=0)
        assert maze["start"] @ values == pytest.approx(expected, abs=1e-6)
        assert not values[maze["terminal"]].any()


def test_a_large_model_comes_only_sparse(write):
    path = write("task T { discount 0.5; var x: 0..19999 = 0; action a { x = (x + 1) % 20000 } }")
    with pytest.raises(hs.TaskError, match="sparse=True"):
        hs.matrices(path)
    values, (_, state, following) = hs.matrices(path, sparse=True)["transition"]
    assert values.tolist() == [1] * 20000
    assert np.array_equal(following, (state + 1) % 20000)


def test_a_pomdp_file_keeps_its_states_and_their_order(root):
    model = hs.matrices(root / "tests/pomdp/start_include.POMDP")
    assert model["states"] == ["a", "b", "c", "d"]
    assert sorted(model["start"]) == [0, 0, 0.5, 0.5]


def test_an_mdp_file_takes_options_as_a_pomdp_file_does(write):
    text = "discount: 0.9 values: reward states: low high actions: stay swap start: 0 1 "
    path = write(text + "T: stay identity T: swap 0 1 1 0 R: stay : high : * 1", "options.MDP")
    assert hs.solve(path, discount=0.5)["lower"] == pytest.approx(1 / (1 - 0.5), abs=1e-5)
    assert hs.solve(path, horizon=2)["lower"] == pytest.approx(1 + 0.9)
    with pytest.raises(hs.TaskError, match="no parameters"):
        hs.make(path, size=3)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: hs.make(TIGER, discount=2), "from 0 to 1"),
        (lambda: hs.make(TIGER, limit=0), "at least 1"),
        (lambda: hs.make(TIGER, max_states=0), "from 1 to"),
        (lambda: hs.solve(TIGER, horizon=1.5), "whole number"),
        (lambda: hs.solve(TIGER, precision="fine"), "expected a number"),
        (lambda: hs.run(TIGER, seeds=0), "at least 1"),
        (lambda: hs.run(TIGER, save_agents=True), "needs `out`"),
        (lambda: hs.analyze(TIGER, exploration=2), "from 0 to 1"),
        (lambda: hs.lint(TIGER, allow="trap-stat"), "did you mean `trap-state`"),
        (lambda: hs.lint(TIGER, colour=True), "no option `colour`"),
    ],
)
def test_an_option_out_of_range_is_refused_by_name(call, complaint):
    with pytest.raises(hs.TaskError, match=complaint) as caught:
        call()
    assert [entry["code"] for entry in caught.value.diagnostics] == ["usage"]


def test_a_score_follows_the_limit_the_horizon_and_the_rule_for_rewards(root, write):
    path = write("task T { discount 0.5; action work { reward 1 } action rest { } }")
    assert hs.score(1.5, path, limit=2)["score"] == hs.score(1.75, path, horizon=3)["score"] == pytest.approx(1)
    lever = root / "tests/faults/informative_reward.task"
    with pytest.warns(hs.TaskWarning, match="undeclared-rewards"):
        assert hs.score(5, lever)["optimal_value"] == pytest.approx(9.5)
    assert hs.score(5, lever, rewards="hidden")["optimal_bounds"] == pytest.approx([5, 5])
    assert hs.solve(lever, rewards="visible")["lower"] == hs.solve(lever, observe_reward=True)["lower"] > 9.4


def test_an_unsettled_optimum_gives_a_range_and_no_score(root):
    found = hs.score(1.0, root / "tests/faults/repeat_previous.task", planning_effort=0.05, rewards="hidden")
    lower, upper = found["optimal_bounds"]
    assert lower < 0.7 and 1 <= upper < 1.1
    assert found["score"] is None
    assert found["score_bounds"] is None or found["score_bounds"][0] == pytest.approx(1)


def test_a_score_notices_an_edit_to_its_file(write):
    for pay in [1, 2]:
        path = write(f"task T {{ limit 1 step; action work {{ reward {pay} }} action rest {{ }} }}")
        assert hs.score(0, path)["optimal_value"] == pay


def test_a_horizon_terminates_an_environment(write):
    env = hs.make(write("task T { discount 1; action wait { } reward elapsed }"), horizon=2)
    env.reset()
    assert (env.horizon, env.step(0)[1:4], env.step(0)[1:4]) == (2, (1, False, False), (2, True, False))
