import html
import pickle

import gymnasium
import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import hidden_state as hs

matplotlib.use("Agg")


def test_plot_draws_each_curve_and_names_the_yardsticks(tmp_path):
    results = hs.run("hidden_state/Cheese-v0", agents=["nsm", "random"], steps=400, seeds=2, out=tmp_path)
    axes = results.plot(log_x=True, y_label="return")
    assert [line.get_label() for line in axes.lines][:3] == ["nsm", "random", "optimal"]
    assert list(axes.lines[1].get_ydata()) == [point["mean_return"] for point in results[1]["curve"]]
    assert (axes.get_xscale(), axes.get_ylabel()) == ("log", "return")
    pyplot.close("all")
    [tables] = hs.export(tmp_path, "latex")
    assert tables.read_text(encoding="utf-8") == pickle.loads(pickle.dumps(results)).to_latex()
    assert "<th>nsm</th>" in results._repr_html_() and "| nsm | random |" in results.to_markdown()


def test_tasks_and_policies_show_themselves_as_text():
    env = hs.make('task T { action go { }; sensor word = "<b>"; limit 9 steps }')
    assert "word (&lt;b&gt;)" in env._repr_html_()
    assert "once P(tiger=right) is over 0.96" in hs.policy("@tasks/tiger.task")._repr_html_()
    assert "nsm(k = 2)" in hs.train("nsm(k = 2)", "@tasks/tiger.task", steps=10)._repr_html_()


def test_a_picture_becomes_pixels_that_follow_the_agent():
    env = gymnasium.make("hidden_state/Cheese-v0", render_mode="rgb_array")
    env.reset(seed=0)
    text = hs.make("hidden_state/Cheese-v0", render_mode="ansi")
    text.reset(seed=0)
    rows = [line[2:] for line in text.render().splitlines()[2:]]
    [(row, column)] = [(y, line.index("@")) for y, line in enumerate(rows) if "@" in line]
    pixels = env.render()
    assert pixels.shape == (32 * len(rows), 32 * len(rows[0]), 3) and pixels.dtype == np.uint8
    assert pixels[32 * row + 16, 32 * column + 16].tolist() == [0xD5, 0x5E, 0]
    with pytest.raises(ValueError, match="has none"):
        hs.make("@tasks/gift.task", render_mode="rgb_array")


def test_what_show_draws_has_its_colours_and_one_size():
    env = hs.make("@tasks/blocks.task", "FourCovered", render_mode="rgb_array")
    for seed in range(3):
        env.reset(seed=seed)
        pixels = env.render()
        # A pile always has one green block.
        assert pixels.shape == (480, 640, 3) and (pixels == [0x8F, 0xD6, 0xA5]).all(axis=2).sum() > 1000


def test_each_question_can_write_a_page(tmp_path):
    hs.solve("@tasks/tiger.task", report=tmp_path / "solve.html")
    hs.analyze("@tasks/tiger.task", report=tmp_path / "analyze.html")
    hs.sweep("@tasks/tiger.task", "accuracy", [0.6, 1.0], timeout=0.05, report=tmp_path / "sweep.html")
    for name, words in [("solve", "What to do"), ("analyze", "States that look alike"), ("sweep", "best first action")]:
        assert words in (tmp_path / f"{name}.html").read_text(encoding="utf-8")


class Listens(hs.Agent):
    def act(self, observation, reward, training):
        return 0


def test_the_report_of_a_run_from_python_gives_the_call_that_repeats_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hs.run("@tasks/tiger.task", agents=[Listens, "random"], steps=10, seeds=1, limit=5, accuracy=0.7, out="first")
    page = (tmp_path / "first/report.html").read_text(encoding="utf-8")
    call = html.unescape(page.split('<pre class="command">')[1].split("</pre>")[0])
    eval(call, {"hidden_state": hs, "Listens": Listens})
    assert (tmp_path / "tiger-results/report.html").read_text(encoding="utf-8") == page
