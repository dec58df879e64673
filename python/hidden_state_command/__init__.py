"""The ``hidden-state`` command. It stands apart from the package, so as not to wait for Gymnasium and NumPy to load."""

import signal
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec


def main() -> int:
    package = find_spec("hidden_state")
    spec = package and PathFinder.find_spec("hidden_state._native", package.submodule_search_locations)
    assert spec and spec.loader, "one wheel installs both"
    native = module_from_spec(spec)
    spec.loader.exec_module(native)
    # Python's own handler would wait for the command to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return int(native.main(["hidden-state", *sys.argv[1:]]))
