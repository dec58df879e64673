"""The episode viewer, figures and diagrams, at the widths of a desktop and a phone."""

import base64
import json
import re
import shutil

import pytest
from playwright.sync_api import expect

BEND = 'use std.maze\ntask Bend = Maze("S.#\\n#.G")\nexperiment E { agents planner, usm; seeds 2; train 300 steps }'
TIGER = """
use "@tasks/tiger.task"
experiment E { task Tiger; agents planner, online_planner(simulations = 50), random; seeds 1; train 0 steps
  evaluate 1 episode }
"""
CHEESE = """
use "@tasks/cheese.task"
experiment E { task Cheese; agents u_tree, belief_learner; seeds 1; train 3000 steps; evaluate 10 episodes }
"""
OPEN_ALL = 'document.querySelectorAll("details").forEach((details) => (details.open = true))'
# A diagram is meant to be larger than its frame.
CUT_OFF = """[document.documentElement, ...document.querySelectorAll("body *:not(.view, option, svg *)")]
    .filter((part) => part.clientWidth && part.scrollWidth > part.clientWidth + 1)
    .map((part) => part.outerHTML.slice(0, 80))"""


def place(page):
    return page.locator('.true [data-mark="@"]').get_attribute("data-at")


def test_the_keyboard_walks_through_a_maze_and_keeps_the_focus_at_its_end(report, browse):
    page = browse(report(BEND))
    expect(page.locator(".seen")).to_have_text("The agent sees wall[north], wall[south], wall[west]")
    page.locator(".next").focus()
    places = []
    for _ in range(5):
        places.append(place(page))
        page.keyboard.press("Enter")
    assert places == ["0,0", "1,0", "1,1", "2,1", "2,1"]
    expect(page.locator(".next")).to_be_focused()
    expect(page.locator(".deed")).to_have_text("The episode ends")


def test_the_controls_and_the_picture_agree_after_the_browsers_back(report, browse):
    page = browse(report(BEND))
    page.locator(".next").click(click_count=2)
    page.get_by_role("link", name="figures/e-curves-1.svg").click()
    page.wait_for_url("**/e-curves-1.svg")
    page.go_back()
    page.wait_for_timeout(200)
    step = int(page.get_by_label("Step").input_value())
    expect(page.locator(".time")).to_have_text(f"Step {step} of 3.")
    assert place(page) == ["0,0", "1,0", "1,1"][step]


def test_the_belief_is_drawn_over_the_picture_for_an_agent_that_has_one(report, browse):
    page = browse(report(TIGER))
    for agent in [0, 1]:
        page.get_by_label("Agent", exact=True).select_option(index=agent)
        assert page.locator(".believed g").all_text_contents() == [" tiger 50%"] * 2
        page.locator(".next").click()
        # One growl is right 85 times in 100.
        shares = ["85%", "15%"] if "left" in page.locator(".seen").inner_text() else ["15%", "85%"]
        assert [page.locator(f'.believed [data-at="{x},0"] text').last.text_content() for x in [0, 1]] == shares
    page.get_by_label("Agent", exact=True).select_option(index=2)
    expect(page.locator(".belief")).to_be_hidden()
    assert page.locator(".true g").count() == 2


def test_a_learned_belief_names_the_states_of_the_learned_model(report, browse):
    folder = report(CHEESE)
    page = browse(folder)
    page.get_by_label("Agent", exact=True).select_option(index=1)
    shares = dict(line.split(": ") for line in page.locator(".chances div").all_inner_texts())
    assert sum(float(share[:-1]) for share in shares.values()) == pytest.approx(100, abs=3)
    assert all(f'"{state}\\n' in (folder / "learned-1.dot").read_text() for state in shares)


def test_an_earlier_releases_episodes_are_still_drawn(report, command, browse, tmp_path):
    shutil.copytree(report(BEND), tmp_path / "old")
    path = tmp_path / "old/runs/0-seed0.json"
    run = json.loads(path.read_text())
    moments = [{"state": "s", "place": at, "seen": "o", "deed": ["east", 0], "ending": None} for at in [[0, 0], [1, 1]]]
    run["showcase"]["episodes"] = [moments] * 3
    path.write_text(json.dumps(run))
    assert command(tmp_path, "merge", "old", "-o", "out").returncode == 0
    page = browse(tmp_path / "out")
    page.locator(".next").click()
    assert place(page) == "1,1"


@pytest.mark.parametrize("width", [1280, 360])
def test_a_large_tree_opens_readable_and_is_zoomed_and_dragged(report, browse, width):
    page = browse(report(CHEESE), width)
    page.get_by_text("What the agents learned").click()
    tree = page.locator(".diagram").first
    image, view = tree.locator("img"), tree.locator(".view")
    expect(image).to_have_attribute("style", re.compile("width"))

    def zoom():
        return image.evaluate("(image) => image.clientWidth / image.naturalWidth")

    assert zoom() > 0.74 and image.evaluate("(image) => image.clientWidth") > width
    view.hover()
    before, box = view.evaluate("(view) => view.scrollLeft"), view.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + 100, box["y"] + box["height"] / 2, steps=4)
    page.mouse.up()
    assert view.evaluate("(view) => view.scrollLeft") == pytest.approx(before - 100, abs=2)
    tree.get_by_role("button", name="Zoom in").click()
    assert zoom() > 1
    tree.get_by_role("button", name="Show all").click()
    assert view.evaluate("(view) => view.scrollWidth <= view.clientWidth")
    expect(tree.locator(".key")).to_contain_text("Leaves of one colour have the same action")


def test_figures_are_saved_from_the_page_and_every_link_leads_somewhere(report, browse):
    folder = report(CHEESE)
    page = browse(folder)
    saved = {}
    for kind in ["SVG", "PNG"]:
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Save as {kind}").first.click()
        saved[download.value.suggested_filename] = download.value.path().read_bytes()
    assert saved["e-curves-1.svg"] == (folder / "figures/e-curves-1.svg").read_bytes()
    assert saved["e-curves-1.png"].startswith(b"\x89PNG")
    links = [link.get_attribute("href") for link in page.locator("a").all()]
    assert {"learned-1.task", "runs.csv"} <= set(links)
    assert all(page.locator(link).count() if link[0] == "#" else (folder / link).is_file() for link in links)
    for image in page.locator("figure:not(.diagram) img").all():
        svg = base64.b64decode(image.get_attribute("src").split(",")[1]).decode()
        assert re.search(r"rotate\(-90\)[^>]*>\w", svg), "a figure has no label on its y axis"


@pytest.mark.parametrize("task", [CHEESE, TIGER, "gamble.task", "../examples/hostile.task"])
def test_nothing_is_cut_off_on_a_phone(report, browse, task):
    page = browse(report(task), 360)
    page.evaluate(OPEN_ALL)
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


def test_users_text_stays_text(report, browse):
    folder = report("../examples/hostile.task")
    page = browse(folder)
    page.evaluate(OPEN_ALL)
    expect(page.locator(".seen").first).to_have_text('The agent sees sign="</script><script>x=1"')
    page.locator(".next").first.click()
    expect(page.locator(".seen").first).to_contain_text("<img src=x onerror=x=1>")
    assert page.evaluate("typeof x") == "undefined" and page.locator("script").count() == 1
    assert (folder.parent / "a.task").read_text() in page.locator("body").text_content()
