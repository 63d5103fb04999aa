import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import nm_envs

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_short_agent_finds_the_shortest_way_past_the_cliff():
    agent = runpy.run_path(EXAMPLES / "own_agent.py")["QTable"]
    assert nm_envs.train("CliffWalking-v1", agent, steps=10_000, episodes=1).mean_return == -13


def test_the_new_environment_meets_the_contract():
    # In a process of its own, since registering it would add it to the other tests' suite.
    command = "-m", "pytest", "-n0", "-p", "no:cacheprovider", "test_own_environment.py"
    subprocess.run([sys.executable, *command], cwd=EXAMPLES, check=True)


def test_another_package_plugs_both_in_through_entry_points(tmp_path):
    (package := tmp_path / "harbour-1.0.dist-info").mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: harbour\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(
        "[nm_envs.agents]\nq-table = own_agent:QTable\nbroken = no_such_module:Agent\n"
        "[nm_envs.envs]\nharbour = own_environment\n"
    )
    code = "import sys, nm_envs.cli; sys.exit(nm_envs.cli.main(sys.argv[1:]))"
    words = "bench --env Docking --env FrozenLake-v1 --agent reference --seeds 1 --workers 1"
    settings = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path, EXAMPLES)))}
    command = [sys.executable, "-c", code, *words.split(), "--agent", "q-table", "--steps", "99"]
    command += "--agent", "broken", "--episodes", "3"
    assert subprocess.run(command, cwd=tmp_path, env=settings).returncode == 1
    rows = (tmp_path / "runs/bench/results.csv").read_text()
    assert "Docking,broken,0,failed" in rows
    assert "Docking,reference,0,ok" in rows
    assert "Docking,q-table,0,unsupported" in rows
    assert "FrozenLake-v1,q-table,0,ok" in rows


@pytest.mark.parametrize(
    ("script", "needs", "steps"),
    [("stable_baselines.py", "stable_baselines3", 1024), ("cleanrl_style.py", "torch", 8192)],
)
def test_other_libraries_train_on_our_environments(script, needs, steps):
    pytest.importorskip(needs)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        assert -50 < runpy.run_path(EXAMPLES / script)["main"](steps) < 500
