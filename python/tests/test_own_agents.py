import functools
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import hidden_state as hs

# Three steps, which pay 1, 2 and 3 times the action.
COUNT = """task Count {
  discount 0.5
  var x: 0..3 = 0
  terminal when x == 3
  action go(size in 0..2) { x += 1; reward x * size }
  sensor at = x
}
"""
QUICK = {"steps": 60, "seeds": 2}


class Steady(hs.Agent):
    def __init__(self, spec, seed, size=1, mood="calm"):
        self.size = size

    def act(self, observation, reward, training):
        return self.size


class Drifting(hs.Agent):
    """It draws from a generator that all its runs share."""

    def __init__(self, spec, seed):
        random.seed(seed)

    def act(self, observation, reward, training):
        return random.randrange(3)


def steady_loop(env, seed, checkpoint, size=1):
    checkpoint(lambda observation: size)
    while True:
        env.reset()
        while not any(env.step(size)[2:4]):
            pass


@pytest.mark.parametrize(("rule", "shown"), [("visible", 2.0), ("hidden", 0.0)])
def test_an_agent_is_called_as_the_manual_says(rule, shown):
    calls = []

    class Noting(hs.Agent):
        def __init__(self, spec, seed):
            calls.append((spec.observation_space.n, spec.action_space.n, spec.discount, spec.steps, seed))
            self.learned = 0

        def reset(self):
            calls.append("reset")

        def act(self, observation, reward, training):
            calls.append((observation, reward, training))
            self.learned += 100 * (not training)
            return np.int64(2)

        def learn(self, *step):
            self.learned += 1
            calls.append((*step, self.learned))

    experiment = "experiment E { agents Noting; seeds [7]; train 3 steps; evaluate at 2 steps; evaluate 1 episode }"
    [row] = hs.run(COUNT + experiment, agents=[Noting], rewards=rule, limit=2)
    first, second = (0, 2, 2.0, 1, False, False), (1, 2, 4.0, 2, False, True)
    evaluation = ["reset", (0, 0.0, False), (1, shown, False)]
    episode = ["reset", (0, 0.0, True), (*first, 1), (1, shown, True), (*second, 2)]
    rest = ["reset", (0, 0.0, True), (*first, 3), (1, shown, True)]
    assert calls == [(4, 3, 0.5, 3, 7), *episode, *evaluation, *rest, *evaluation]
    assert (row["agent"], row["mean_return"]) == ("Noting", 4.0)


@pytest.mark.parametrize("declaration", ["", "agent NAME = external\n"])
@pytest.mark.parametrize("agent", [Steady, steady_loop])
def test_an_experiment_names_it_and_sweeps_and_tunes_its_keywords(agent, declaration, tmp_path):
    experiments = """agent Large = NAME(size = 2)
        experiment Swept { agents NAME, random; sweep size in [0, 1]; seeds 2; train 30 steps; evaluate 20 episodes
          expect mean_return(NAME, size = 1) == 2.75 and beats(random, NAME, size = 0) == 1 }
        experiment Tuned { agents NAME; tune size in [0, 2, 1]; seeds 1; train 3 steps; evaluate 1 episode }
        experiment Named { agents Large; seeds 1; train 30 steps; evaluate 1 episode }"""
    results = hs.run((COUNT + declaration + experiments).replace("NAME", agent.__name__), agents=agent, out=tmp_path)
    assert [claim["holds"] for claim in results.claims] == [True]
    assert results[4]["tuned"] == {"size": 2}
    assert [results[5][key] for key in ["mean_return", "training_return", "steps", "episodes"]] == [5.5, 5.5, 30, 10]
    assert "Large, seed 0&quot;,&quot;episodes" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_partials_and_names_give_rows():
    large = functools.partial(Steady, size=2, mood="very bold")
    results = hs.run(COUNT, agents=[Steady, large, "Steady(size = 0)"], **QUICK)
    rows = {"Steady": 2.75, 'Steady(size = 2, mood = "very bold")': 5.5, "Steady(size = 0)": 0}
    assert {row["agent"]: row["mean_return"] for row in results} == rows
    assert hs.run(COUNT, agents={"Large": large}, **QUICK)[0]["agent"] == "Large"
    with pytest.raises(hs.TaskError, match="did you mean `size`"):
        hs.run(COUNT, agents=[Steady, "Steady(sise = 0)"])
    with pytest.raises(hs.TaskError, match="already an agent called `nsm`"):
        hs.run(COUNT, agents={"nsm": Steady})
    with pytest.raises(TypeError, match=r"must be \(env, seed, checkpoint\)"):
        hs.run(COUNT, agents={"Made": lambda spec, seed: Steady(spec, seed)})


def test_an_exception_fails_its_own_run_with_its_traceback():
    class Brittle(hs.Agent):
        def act(self, observation, reward, training):
            return [0, 3, None, 1][self.seed] if self.seed < 4 else 1 / 0

    def broken(env, seed, checkpoint):
        raise KeyError("lost")

    with pytest.warns(hs.TaskWarning):
        results = hs.run(COUNT, agents=[Brittle, broken, "random"], steps=10, seeds=5)
    assert [[run["seed"] for run in row["runs"]] for row in results] == [[0, 3], [0, 1, 2, 3, 4]]
    out_of_range, _, divided, lost = results.failures[:4]
    assert "returned 3, but an action is an integer from 0 to 2" in out_of_range["message"]
    assert "ZeroDivisionError" in divided["message"] and "else 1 / 0" in divided["traceback"]
    assert 'raise KeyError("lost")' in lost["traceback"]


def test_guards_are_shown_to_an_agent_that_asks():
    class Lawful(hs.Agent):
        def act(self, observation, reward, training, action_mask=None):
            return self.spec.action_space.sample(action_mask)

    task = "task T { horizon 4 steps; var x: 0..1 = 0; action a when x == 0 { x = 1 }; action b when x == 1 { x = 0 } }"
    with pytest.warns(hs.TaskWarning, match="argument `action_mask`"):
        assert [row["agent"] for row in hs.run(task, agents=[Lawful, Steady], **QUICK)] == ["Lawful"]


def test_results_repeat_on_threads_and_on_dask():
    options = {"agents": [Drifting, steady_loop, "nsm"], "steps": 3000, "seeds": 4}
    alone = hs.run(COUNT, jobs=1, **options)
    assert hs.run(COUNT, jobs=4, **options) == alone

    class Local(hs.Agent):
        def act(self, observation, reward, training):
            return self.spec.action_space.sample() if self.seed else 1 / 0

    cluster = LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1")
    with cluster, Client(cluster) as client, pytest.warns(hs.TaskWarning, match="ZeroDivisionError"):
        spread = hs.run(COUNT, agents=Local, executor=client.get_executor(), **QUICK)
        assert spread == hs.run(COUNT, agents=Local, **QUICK) and len(spread.failures) == 1


def test_a_folder_resumes_and_grows_but_never_mixes_versions(tmp_path, command):
    made = []

    class Counted(hs.Agent):
        def __init__(self, spec, seed):
            made.append(seed)

        def act(self, observation, reward, training):
            return 1

    hs.run(COUNT, agents=[Counted], out=tmp_path, **QUICK)
    with ThreadPoolExecutor(1) as pool:
        grown = hs.run(COUNT, agents=["nsm", Counted], out=tmp_path, steps=60, seeds=3, executor=pool)
    assert made == [0, 1, 2] and grown == hs.run(COUNT, agents=["nsm", Counted], steps=60, seeds=3)
    assert json.loads(command("merge", tmp_path, "-o", tmp_path / "again", "--json"))["results"] == grown

    Counted.act = lambda self, observation, reward, training: 2
    with pytest.raises(hs.TaskError, match="other code"):
        hs.run(COUNT, agents=["nsm", Counted], out=tmp_path, steps=60, seeds=3)


def test_a_loop_is_evaluated_at_the_very_step_whichever_copies_take_them():
    def counting(env, seed, checkpoint, stop=1000):
        envs, steps = [env, env.copy()], 0
        for steps in range(stop):
            if steps == 15:
                checkpoint(lambda observation: steps // 20)  # noqa: B023
            envs[steps % 2].reset()
            envs[steps % 2].step(0)

    experiment = (
        "experiment E { agents counting; sweep stop in [1000, 30]; seeds 1; train 40 steps; evaluate every 10 steps }"
    )
    spent, returned = hs.run(COUNT + experiment, agents=counting)
    assert [(point["at"], point["mean_return"]) for point in spent["curve"]] == [(20, 2.75), (30, 2.75), (40, 5.5)]
    assert (returned["steps"], returned["curve"][-1]["at"], returned["mean_return"]) == (30, 40, 2.75)
    assert not any("_run" in thread.name for thread in threading.enumerate())
    with pytest.warns(hs.TaskWarning, match="call `checkpoint"):
        assert hs.run(COUNT, agents=counting, steps=10, seeds=1) == []


def test_a_loop_cannot_reach_the_true_state():
    def prying(env, seed, checkpoint):
        assert env.reset()[1] == {} and env.step(0)[4] == {}
        for look in [env._copies.states, env._copies.scenes, env._copies.save]:
            with pytest.raises(PermissionError):
                look()
        checkpoint(lambda observation: 0)

    assert hs.run(COUNT, agents=prying, **QUICK).failures == []
