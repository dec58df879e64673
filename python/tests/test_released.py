"""Every call that release 0.1.0 accepted is still accepted, and means the same."""

import inspect
import json
import operator
from pathlib import Path

import pytest
from gymnasium.vector import AutoresetMode

import hidden_state

# A function has its parameters, and a class or a property has null.
PINNED = json.loads((Path(__file__).parents[2] / "tests/stored/0.1.0/python.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", PINNED)
def test_a_signature_only_gains_optional_parameters(name):
    found = operator.attrgetter(name)(hidden_state)
    if PINNED[name] is None:
        assert isinstance(found, type | property)
        return
    then = inspect.signature(eval(f"lambda {PINNED[name]}: None", {"AutoresetMode": AutoresetMode})).parameters
    now = inspect.signature(found).parameters
    for position, old in enumerate(then.values()):
        if old.kind is old.VAR_KEYWORD:
            assert any(new.kind is new.VAR_KEYWORD for new in now.values())
            continue
        new = now[old.name]
        assert old.default is old.empty or new.default == old.default
        if old.kind is old.POSITIONAL_OR_KEYWORD:
            assert (new.kind, list(now).index(new.name)) == (old.kind, position)
    for new in now.values():
        assert new.name in then or new.default is not new.empty or new.kind in (new.VAR_KEYWORD, new.VAR_POSITIONAL)
