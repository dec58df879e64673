import copy
import pickle
import re
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence

import hidden_state as hs

CHEESE, POLE, TIGER = (f"hidden_state/{name}-v0" for name in ["Cheese", "Pole", "Tiger"])
WALK = """task Walk(goal = 3) {
  discount 0.9
  limit 3 steps
  var x: 0..9 = 0
  action go { x += 1; reward 2 }
  terminal when x == goal
}"""


def wander(env, steps, seed=0):
    made = []
    for action in np.random.default_rng(seed).integers(env.action_space.n, size=steps):
        made.append(env.step(action))
        if made[-1][2] or made[-1][3]:
            made.append(env.reset())
    return made


@pytest.mark.parametrize("name", hs.bundled())
def test_every_bundled_task_passes_gymnasiums_checks(name):
    # The checks make ten copies, and to list a large benchmark for each would take a minute.
    limits = {"max_states": 2000} if hs.bundled()[name][0].parent.name == "benchmarks" else {}
    check_env(gymnasium.make(name, **limits).unwrapped)


def test_every_task_in_the_repository_has_an_id(root):
    texts = [path.read_text(encoding="utf-8") for path in (root / "tasks").rglob("*.task")]
    names = [name for text in texts for name in re.findall(r"^task\s+(\w+)", text, re.MULTILINE)]
    assert len(names) > 40
    assert sorted(names) == sorted(task for _, task in hs.bundled().values())


def test_a_bundled_file_goes_by_the_same_name_as_in_the_command(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = hs.bundled_files()
    assert all(row["file"] in command("tasks") for row in rows)
    [row] = [row for row in rows if "NoisyCheese" in row["tasks"]]
    assert row["file"] == "@tasks/long/structure_and_noise.task"
    assert hs.make(row["file"], "NoisyCheese").action_names == hs.make("hidden_state/Cheese-v0").action_names
    with pytest.raises(hs.TaskError, match=r"did you mean `@tasks/cheese\.task`"):
        hs.make("@tasks/chese.task")


def test_no_released_id_goes_missing(root):
    released = (root / "python/tests/released_ids.txt").read_text().split()
    assert released and set(released) <= set(gymnasium.registry)


def test_files_pass_gymnasiums_checks(root):
    for path in [*(root / "tests/examples").glob("*.task"), root / "tests/pomdp/discount_one.POMDP"]:
        check_env(hs.make(path, true_state=True))


@pytest.mark.parametrize("name", ["Cheese", "Tiger", "NoisyHallway", "Pole", "BlocksUpTo10"])
def test_a_seed_gives_the_episodes_of_the_rust_sampler(name, command):
    path, task = hs.bundled()[f"hidden_state/{name}-v0"]
    env = hs.make(path, task, true_state=True, render_mode="ansi")
    actions = np.random.default_rng(1).integers(env.action_space.n, size=300)
    names = ",".join(env.action_names[action] for action in actions)
    printed = command("play", path, "--task", task, "--seed", 7, "--state", "--actions", names)

    states, sights, rewards, endings = [], [], [], []

    def note(info):
        states.append(info["state"])
        sights.append(env.render().splitlines()[0])

    note(env.reset(seed=7)[1])
    is_over = False
    for action in actions:
        if is_over:
            note(env.reset()[1])
        _, reward, terminated, truncated, info = env.step(action)
        note(info)
        rewards.append(reward)
        is_over = terminated or truncated
        endings += ["ends" if terminated else "is cut off"] * is_over
    assert states == re.findall(r"^ +state (.*)", printed, re.MULTILINE)
    assert sights == re.findall(r"; (sees .*)", printed)
    assert rewards == pytest.approx([float(reward) for reward in re.findall(r": reward (\S+);", printed)], rel=1e-5)
    assert endings == re.findall(r"the episode (ends|is cut off)", printed)
    assert endings


def test_a_random_policy_earns_its_exact_value():
    env, generator = hs.make(CHEESE), np.random.default_rng(0)
    returns = []
    for seed in range(3000):
        env.reset(seed=seed)
        total, weight, is_over = 0.0, 1.0, False
        while not is_over:
            _, reward, terminated, truncated, _ = env.step(generator.integers(4))
            total, weight, is_over = total + weight * reward, weight * env.discount, terminated or truncated
        returns.append(total)
    assert np.mean(returns) == pytest.approx(-4.994605, abs=4 * np.std(returns) / len(returns) ** 0.5)


@pytest.mark.parametrize(("goal", "flags"), [(3, (True, False)), (4, (False, True))])
def test_a_limit_truncates_and_an_ending_on_the_same_step_wins(write, goal, flags):
    env = hs.make(write(WALK), goal=goal)
    assert env.reset() == (0, {})
    assert [env.step(0) for _ in range(3)] == [(1, 2, False, False, {}), (2, 2, False, False, {}), (3, 2, *flags, {})]
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_an_episode_that_is_over_at_once_ends_on_its_first_step(write):
    env = hs.make(write(WALK), goal=0)
    env.reset()
    assert env.step(0) == (0, 0, True, False, {})


def test_an_undiscounted_task_without_a_limit_is_never_cut_off():
    env = hs.make(TIGER, discount=1)
    env.reset()
    assert not any(env.step(0)[3] for _ in range(1000))


@pytest.mark.parametrize(
    ("sensors", "space", "seen"),
    [
        ("", spaces.Discrete(1), 0),
        ("sensor a: {p, q, r} = q", spaces.Discrete(3), 1),
        ("sensor a = true; sensor b: -2..2 = -1", spaces.MultiDiscrete([2, 5]), np.array([1, 1])),
        ("sensor a = true", spaces.Discrete(2), 1),
        ("sensor a = true; sensor b = false", spaces.MultiBinary(2), np.array([1, 0], np.int8)),
        ("sensor a = 0.1", spaces.Box(-np.inf, np.inf, (1,), np.float64), np.array([0.1])),
        (
            "sensor a = -0.5; sensor b = true",
            spaces.Dict(discrete=spaces.MultiBinary(1), real=spaces.Box(-np.inf, np.inf, (1,), np.float64)),
            {"discrete": np.array([1], np.int8), "real": np.array([-0.5])},
        ),
    ],
)
def test_spaces_fit_the_sensors(write, sensors, space, seen):
    path = write(f"task T {{ discount 0.5; action a0 {{ reward 1 }}; {sensors} }}")
    env = hs.make(path)
    assert env.observation_space == space
    assert data_equivalence(env.reset()[0], seen, exact=True)
    copies = hs.make_vec(path, 3)
    assert copies.reset()[0] in copies.observation_space


def test_sensors_say_what_their_readings_stand_for(write):
    env = hs.make(write("task T { discount 0.5; action a {}; sensor b cost 2 = true; sensor c: -2..2 = -1 }"))
    assert [sensor["values"][reading] for sensor, reading in zip(env.sensors, env.reset()[0], strict=True)] == [
        True,
        -1,
    ]
    assert [(sensor["name"], sensor["cost"]) for sensor in env.sensors] == [("b", 2), ("c", 0)]


def test_unseeded_environments_differ_and_a_generator_decides():
    def start(generator=None, seed=None):
        env = hs.make(POLE)
        if generator is not None:
            env.reset(seed=0)
            env.np_random = np.random.default_rng(generator)
        return env.reset(seed=seed)[0].tolist()

    assert start() != start()
    assert start(generator=1) == start(generator=1) != start(generator=2)
    assert start(seed=2**80) == start(seed=2**80) != start(seed=0)


@pytest.mark.parametrize("name", [CHEESE, TIGER, POLE])
def test_a_copy_goes_on_from_mid_episode_as_the_original_does(name):
    env = gymnasium.make(name, true_state=True)
    env.reset(seed=3)
    wander(env, 75)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = wander(env, 200, seed=1)
    assert all(data_equivalence(wander(twin, 200, seed=1), expected, exact=True) for twin in twins)


def test_a_pickle_opens_in_another_process_without_its_files(write):
    base, path = write(WALK, "base.task"), write('use "base.task"\ntask Far = Walk(goal = 2)')
    env = hs.make(path)
    env.reset()
    env.step(0)
    base.unlink()
    path.unlink()
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).step(0))"
    printed = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(env), capture_output=True, check=True)
    assert printed.stdout.strip() == b"(2, 2.0, True, False, {})"


def test_a_pickle_does_not_grow_with_the_episode_and_another_release_must_reset_it():
    env = hs.make(TIGER, discount=1)
    env.reset(seed=0)
    size = len(pickle.dumps(env))
    wander(env, 5000)
    assert len(pickle.dumps(env)) < size + 50
    stamp = f'"release":"{hs.__version__}"'.encode()
    older = pickle.loads(pickle.dumps(env).replace(stamp, stamp[:-2] + b'x"'))
    with pytest.raises(ResetNeeded):
        older.step(0)
    assert older.reset() == env.reset() and wander(older, 50) == wander(env, 50)


def test_rendering_marks_the_place(capsys):
    layout = "#S.G#"
    env = hs.make(CHEESE, layout=layout, render_mode="ansi")
    env.reset()
    env.step(env.action_names.index("east"))
    assert env.render() == "sees wall[north],wall[south]\nstate x=2,y=0\n  #S@G#\n"
    hs.make(CHEESE, layout=layout, render_mode="human").reset()
    assert "#@.G#" in capsys.readouterr().out


def test_misuse_is_refused():
    env = hs.make(TIGER, render_mode="ansi")
    for early in [lambda: env.step(0), env.render]:
        with pytest.raises(ResetNeeded):
            early()
    env.reset()
    for action in [-1, 3]:
        with pytest.raises(ValueError, match="from 0 to 2"):
            env.step(action)
    with pytest.raises(TypeError):
        env.step(0.5)
    with pytest.raises(ValueError, match="render_mode"):
        hs.make("@tasks/gift.task", render_mode="rgb_array")


def test_a_fault_in_a_step_is_an_exception_with_its_place(write):
    env = hs.make(write("task T {\n discount 0.5\n var x: real = uniform_real(1, 2)\n action a { x = 1 / (x - x) }\n}"))
    env.reset()
    with pytest.raises(hs.TaskError, match=r"(?s)divides by zero.*a\.task:4"):
        env.step(0)
    with pytest.raises(ResetNeeded):
        env.step(0)


def length_of_an_episode(env):
    env.reset(seed=0)
    return next(steps for steps in range(1, 1000) if np.any(env.step(env.action_space.sample())[2:4]) or steps == 999)


def test_max_episode_steps_follows_gymnasium(root):
    path, tiger = root / "tests/faults/episode_steps.task", "hidden_state/Tiger-v0"
    assert gymnasium.wrappers.TimeAwareObservation(hs.make(path)).max_timesteps == 5
    assert length_of_an_episode(hs.make_vec(path, 2, max_episode_steps=3)) == 3
    assert gymnasium.make(tiger).spec.max_episode_steps == length_of_an_episode(gymnasium.make(tiger)) == 135
    longer = gymnasium.make(tiger, max_episode_steps=500)
    for env in [longer, gymnasium.make(longer.spec), gymnasium.make_vec(tiger, 2, max_episode_steps=500)]:
        assert length_of_an_episode(env) == 500
    assert length_of_an_episode(gymnasium.make(tiger, max_episode_steps=-1)) == 999


def test_options_that_reset_ignores_are_warned_of():
    for env in [hs.make("hidden_state/Tiger-v0"), hs.make_vec("hidden_state/Tiger-v0", 2)]:
        with pytest.warns(hs.TaskWarning, match="ignores the option `accuracy`"):
            env.reset(options={"accuracy": 1})
