"""Opens reports in Chromium. HIDDEN_STATE names the binary, which is otherwise found on the PATH."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=10_000)


@pytest.fixture(scope="session")
def command():
    def run(folder, *words):
        binary = os.environ.get("HIDDEN_STATE", "hidden-state")
        return subprocess.run([binary, *map(str, words)], cwd=folder, capture_output=True, encoding="utf-8")

    return run


@pytest.fixture(scope="session")
def report(command, tmp_path_factory):
    """Gives the folder that `run` makes of a file's text, or of one of ours. Each is made once."""
    made = {}

    def folder(task, *flags):
        if (task, flags) not in made:
            desk = tmp_path_factory.mktemp("desk")
            ours = Path(__file__).parent / task if task.endswith(".task") else None
            (desk / "a.task").write_text(ours.read_text(encoding="utf-8") if ours else task, encoding="utf-8")
            done = command(desk, "run", "a.task", "--out", "out", *flags)
            assert (desk / "out/report.html").exists(), done.stderr
            made[task, flags] = desk / "out"
        return made[task, flags]

    return folder


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def browse(browser):
    """Opens a page. No script of it may fail, and it may ask for nothing from a network."""
    context, faults = browser.new_context(permissions=["clipboard-read", "clipboard-write"]), []

    def page_of(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url.startswith(("file:", "data:")) or faults.append(asked.url))
        page.goto((path / "report.html" if path.is_dir() else path).as_uri())
        return page

    yield page_of
    context.close()
    assert faults == []
