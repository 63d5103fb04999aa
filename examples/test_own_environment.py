"""All that the suite's own environments meet: `python -m pytest test_own_environment.py`."""

import own_environment  # noqa: F401 (registers it)

from nm_envs.contract import Contract


class TestDocking(Contract):
    name = "Docking"
