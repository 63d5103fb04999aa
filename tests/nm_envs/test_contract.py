"""The contract, for every registered environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from nm_envs import contract
from nm_envs.registry import environments

PINS = Path(__file__).with_name("trajectories")
NAMES = list(environments())


def settings(name):
    """What differs from the contract's defaults, and the first steps from seed 0."""
    return json.loads((PINS / f"{name}.json").read_text())


for name in NAMES:
    differences = settings(name)["contract"] if (PINS / f"{name}.json").exists() else {}
    sets = {key: set(value) for key, value in differences.items() if isinstance(value, list)}
    globals()[f"Test{name}"] = type(
        f"Test{name}", (contract.Contract,), {"name": name} | differences | sets
    )


def trajectory(name, steps):
    env = gym.make(environments()[name])
    results = [env.reset(seed=0), *contract.play(env, steps)]
    return [[float(result[0].sum(dtype=float)), *map(float, result[1:-1])] for result in results]


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_trajectory_pins_the_rules(name):
    """A released id never changes. To pin a new one, run this test with NM_ENVS_PIN=NAME."""
    if os.environ.get("NM_ENVS_PIN") == name:
        differences = settings(name)["contract"] if (PINS / f"{name}.json").exists() else {}
        steps = min(40, differences.get("steps", 40))
        pin = {"contract": differences, "steps": steps, "trajectory": trajectory(name, steps)}
        (PINS / f"{name}.json").write_text(json.dumps(pin) + "\n")
    pin = settings(name)
    now = trajectory(name, pin["steps"])
    # Platforms differ in the last bits of sines and cosines.
    np.testing.assert_allclose(np.hstack(now), np.hstack(pin["trajectory"]), atol=1e-4)


def test_importing_the_suite_loads_neither_numba_nor_pygame():
    code = "import sys, nm_envs; print({'numba', 'pygame'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_id_works_without_the_import():
    code = "import gymnasium as gym; print(gym.make('nm_envs:nm_envs/NumberGuess-v0').action_space)"
    assert "Discrete(1000)" in subprocess.check_output([sys.executable, "-c", code], text=True)
