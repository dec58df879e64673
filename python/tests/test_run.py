import json
import multiprocessing
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import hidden_state as hs

WORLD = """use std.maze
task Hook = Maze(layout = "..\\n.#\\n.G")
"""
EXPERIMENTS = """use "world.task"
experiment One {
  task Hook
  agents q_learning, nsm
  sweep slip in [0.0, 0.2]
  seeds 3
  train 600 steps
  evaluate every 300 steps
  expect mean_return(nsm, slip = 0.0) > -10
}
experiment Two { task Hook; agents sarsa_lambda; seeds 5..6; train 20 episodes }
"""


@pytest.fixture
def path(write):
    write(WORLD, "world.task")
    return write(EXPERIMENTS)


def whole(results):
    return {"format": 1, "results": results, **vars(results)}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_results_are_the_commands_and_pandas_takes_them(path, command):
    results = hs.run(path)
    assert whole(results) == json.loads(command("run", path, "--json"))
    table, runs = pd.DataFrame(results), pd.DataFrame(results.runs)
    assert (len(table), len(runs), len(pd.DataFrame(results.claims))) == (5, 14, 1)
    means = runs.groupby(["agent", "sweep_slip"]).mean_return.mean()
    assert means["q_learning", 0.0] == pytest.approx(table.mean_return[0])
    assert set(pd.DataFrame(results.curves).query("experiment == 'One'")["at"]) >= {300, 600}


def test_a_dask_cluster_gives_the_results_of_one_process(path):
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        assert whole(hs.run(path, executor=client.get_executor(), shards=5)) == whole(hs.run(path, jobs=1))
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(done.values()) == 5


def test_workers_make_the_same_folder_and_only_what_it_lacks(path, tmp_path):
    options = {"agents": ["nsm", "q_learning"], "steps": 300, "seeds": 3, "save_agents": True}
    hs.run(path, out=tmp_path / "alone", **options)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        hs.run(path, out=tmp_path / "spread", executor=pool, **options)
    assert contents(tmp_path / "spread") == contents(tmp_path / "alone")

    class Noting(ThreadPoolExecutor):
        def submit(self, *arguments):
            made.append(super().submit(*arguments))
            return made[-1]

    made = []
    (tmp_path / "spread/runs/1-seed2.json").unlink()
    with Noting() as pool:
        hs.run(path, out=tmp_path / "spread", executor=pool, **options)
    assert [list(future.result()) for future in made] == [["agents/1-q_learning-seed2.agent", "runs/1-seed2.json"]]
    assert contents(tmp_path / "spread") == contents(tmp_path / "alone")


def test_a_parameter_never_changes_which_task_an_experiment_runs(path):
    path.write_text(EXPERIMENTS + 'task First = Maze(layout = ".G")\nuse std.maze')
    assert hs.run(path, experiment="Two", discount=0.5)[0]["task"] == "Hook"
    with pytest.raises(hs.TaskError, match="experiments name their own tasks"):
        hs.run(path, experiment="Two", slip=0.5)
    assert hs.run(path, "Hook", experiment="Two", slip=0.5)[0]["task"] == "Hook(slip = 0.5)"
    assert hs.run(path, agents="random", steps=1e2, slip=0.5)[0]["task"] == "First(slip = 0.5)"


def test_a_failed_claim_warns_at_the_callers_line(path):
    path.write_text(EXPERIMENTS.replace("> -10", "> 10"))
    with pytest.warns(hs.TaskWarning, match="does not hold") as warned:
        assert not hs.run(path, experiment="One").claims[0]["holds"]
    assert warned[0].filename == __file__


@pytest.mark.filterwarnings("ignore::hidden_state.TaskWarning")
def test_failed_runs_are_the_same_on_an_executor(write):
    path = write("task T { discount 0.5; var x: real = normal(3.6, 1); action a { reward sqrt(x) }; sensor s = x > 3 }")
    options = {"agents": "random", "steps": 2000, "seeds": 12}
    with ThreadPoolExecutor(2) as pool:
        spread = hs.run(path, executor=pool, **options)
    assert spread and spread.failures
    assert whole(spread) == whole(hs.run(path, **options))


@pytest.mark.parametrize(
    "call",
    [
        "hs.run('hidden_state/Cheese-v0', agents='q_learning', steps=10**13, seeds=50)",
        "hs.run('hidden_state/Cheese-v0', agents='random', steps=10**13, executor=ThreadPoolExecutor(2))",
        "hs.solve('hidden_state/NoisyHallway-v0', precision=0)",
    ],
)
def test_ctrl_c_stops_a_long_call_and_its_work(call):
    script = f"""
import os, signal, threading, time, hidden_state as hs
from concurrent.futures import ThreadPoolExecutor
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    used = -1
    while time.process_time() - used > 0.01:
        used = time.process_time()
        time.sleep(0.5)
    print("idle")
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120).stdout.strip() == b"idle"


def test_the_command_has_its_exit_statuses_and_hears_ctrl_c(executable, command):
    assert command("--version").split() == ["hidden-state", hs.__version__]
    for words, status in [(["lint", "missing.task"], 1), (["unheard-of"], 2)]:
        assert subprocess.run([executable, *words], capture_output=True).returncode == status
    words = [executable, "run", hs.bundled()["hidden_state/Tiger-v0"][0], "--agent", "random", "--steps", "1e13"]
    with subprocess.Popen(words, stderr=subprocess.PIPE) as process:
        # Its first note shows that it has begun.
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT


@pytest.mark.filterwarnings("ignore::hidden_state.TaskWarning")
@pytest.mark.parametrize("name", hs.bundled())
def test_on_a_bundled_task_with_a_settled_optimum_the_planner_scores_1_and_random_0(name):
    # To plan RockSample(11, 11) would take two minutes.
    limits = {"max_states": 20_000} if hs.bundled()[name][0].parent.name == "benchmarks" else {}
    try:
        planner, random = hs.run(name, agents=["planner", "random"], steps=0, seeds=2, **limits)
    except hs.TaskError as error:
        assert "the planner cannot play" in str(error)
        return
    # Five standard errors allow for so many tests, and the cut-off takes 0.1% of the weight.
    # A rare reward may never be drawn, so the allowance is a share of the whole scale.
    for result, expected in [(planner, planner["optimal_value"]), (random, random["random_value"])]:
        allowed = 5 * result["standard_error"] + 0.003 * max(abs(planner["optimal_value"]), abs(random["random_value"]))
        assert result["mean_return"] >= expected - allowed
        assert result["mean_return"] <= (planner["optimal_bounds"][1] if result is planner else expected) + allowed
