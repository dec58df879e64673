import subprocess
import sysconfig
from pathlib import Path

import pytest


@pytest.fixture
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def executable():
    return Path(sysconfig.get_path("scripts")) / "hidden-state"


@pytest.fixture
def command(executable):
    def output(*words):
        return subprocess.run([executable, *map(str, words)], check=True, capture_output=True, encoding="utf-8").stdout

    return output


@pytest.fixture
def write(tmp_path):
    def path_with(text, name="a.task"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return path_with
