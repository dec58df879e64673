"""``python -m hidden_state`` is the ``hidden-state`` command."""

import sys

from hidden_state_command import main

if __name__ == "__main__":
    sys.exit(main())
