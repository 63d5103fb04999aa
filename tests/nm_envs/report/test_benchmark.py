"""Whole benchmarks, as users run them: on their own files, in real processes."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, chdir
from pathlib import Path

import gymnasium as gym
import pandas as pd
import pytest

import nm_envs
from nm_envs.bench.results import Results, writing
from nm_envs.cli import main
from nm_envs.errors import UsageError

MINE = """
import json, os, time
from pathlib import Path

import gymnasium as gym
import numpy as np

import nm_envs
from my_settings import RATE
from nm_envs.errors import UnsupportedError


def lake(prize):
    env = gym.make("FrozenLake-v1", max_episode_steps=12, is_slippery=False)
    prize, cost = float(Path(prize).read_text()), json.loads(Path("cost.json").read_text())
    return gym.wrappers.TransformReward(env, lambda reward: prize * reward - cost)


class Table(nm_envs.Learner):
    def setup(self):
        self.values = np.random.random((16, 4))  # the global generator, as many users do
        with open("calls.log", "a") as log:
            log.write("run\\n")
        time.sleep(float(os.environ.get("DELAY", 0)))

    def act(self, observation, explore):
        return self.generator.choice(np.argsort(self.values[int(observation[0])])[[-1, -1, -2]])

    def observe(self, step):
        at = int(step.observation[0]), int(step.action[0])
        self.values[at] += RATE * (step.reward - self.values[at])


class Raises(Table):
    def observe(self, step):
        raise KeyError("my bug")


class Nan(Table):
    def act(self, observation, explore):
        return float("nan")


class Crashes(Table):
    def setup(self):
        os.abort()


class Picky(Table):
    def setup(self):
        raise UnsupportedError("needs a joystick")


class Unsaved(Table):
    def begin(self, observation):
        self.rule = lambda: 0
"""
AGENT, SETTINGS = "mine:Table", {"steps": 200, "episodes": 10, "seeds": 4}
COLUMNS = ["env", "agent", "seed", "status", "steps", "return", "curve_area"]


def lake(project):
    return f"mine:lake,prize={project.parent / 'prize.txt'},reference_return=5"


def words(project, out, **changes):
    given = {"env": lake(project), "agent": AGENT, "out": out} | SETTINGS | changes
    return ["bench", *(f"--{name}={value}" for name, value in given.items() if value is not None)]


def table(folder):
    return pd.read_csv(Path(folder, "results.csv"))[COLUMNS]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(opened, *arguments, delay=0.0, **settings):
    environment = os.environ | {"DELAY": str(delay)}
    process = subprocess.Popen([sys.executable, *arguments], env=environment, **settings)
    opened.enter_context(process)
    opened.callback(process.kill)
    return process


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A user's folder, where one benchmark has been run with one worker."""
    (folder := tmp_path_factory.mktemp("home") / "project").mkdir()
    (folder / "mine.py").write_text(MINE)
    (folder / "my_settings.py").write_text("RATE = 0.5\n")
    (folder / "cost.json").write_text("0.125")
    (folder.parent / "prize.txt").write_text("10")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        assert main(words(folder, None, workers=1)) == 0
        yield folder
    del sys.modules["mine"], sys.modules["my_settings"]


def calls():
    return len(Path("calls.log").read_text().split())


def test_the_same_command_again_does_nothing_and_overwrites_nothing(project):
    kept = [*Path("runs/bench/records").iterdir(), *Path("runs/bench/policies").iterdir()]
    before = calls(), [path.stat().st_mtime_ns for path in kept]
    assert main(words(project, None)) == 0
    assert (calls(), [path.stat().st_mtime_ns for path in kept]) == before
    assert len(kept) == 8
    assert table("runs/bench")["return"].nunique() > 1


def test_other_settings_with_no_folder_named_get_a_new_one(project):
    before = table("runs/bench")
    assert main(words(project, None, seeds=1, agent="random")) == 0
    assert table("runs/bench").equals(before)
    assert table("runs/bench-2")["agent"].tolist() == ["random"]


def test_a_wrapped_environment_gives_the_same_return_after_reloading(project, capsys):
    results = Results(Path("runs/bench"))
    (best,) = results.highlights()
    returns = results.exhibit(best).returns
    policy, seen = f"runs/bench/policies/{best.stem}.json", ["--env", lake(project)]
    for episodes, expected in ((10, results.records[best].mean_return), (1, returns[0])):
        again = ["--agent", AGENT, "--held-out", f"--episodes={episodes}"]
        assert main(["evaluate", policy, *seen, *again]) == 0
        assert capsys.readouterr().out.startswith(f"return {expected:.4g},")
    assert results.film_path(best).stat().st_size > 1000


def test_a_killed_benchmark_resumes_on_two_workers_with_the_same_returns(project):
    code = "import sys, nm_envs.cli; nm_envs.cli.main(sys.argv[1:])"
    with ExitStack() as opened:
        start(opened, "-c", code, *words(project, "killed", workers=1, seeds=3), delay=0.5)
        wait_for(Path("killed/results.csv").exists)
    finished, before = len(Results(Path("killed")).records), calls()
    assert 0 < finished < 3
    frame = nm_envs.benchmark(lake(project), AGENT, out="killed", workers=2, **SETTINGS)
    assert calls() - before in (4 - finished, 5 - finished)  # a run may have begun as it died
    assert table("killed").equals(table("runs/bench"))
    pd.testing.assert_frame_equal(frame[COLUMNS], table("killed"))
    assert all(Path(path).exists() for path in frame["policy"])


def test_a_cluster_without_our_files_gives_the_same_returns_though_a_worker_dies(project, tmp_path):
    pytest.importorskip("distributed")
    address_file, done = tmp_path / "scheduler.json", []
    common = "--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", str(address_file)
    with ExitStack() as opened:
        only_here = "--port", "0", "--dashboard-address", "127.0.0.1:0"
        start(opened, "-m", "dask", "scheduler", *common, *only_here, cwd=tmp_path)
        worker = "-m", "dask", "worker", *common, "--nthreads", "1", "--no-nanny"
        worker += "--dashboard-address", "127.0.0.1:0", "--local-directory", str(tmp_path)
        doomed = start(opened, *worker, delay=0.5, cwd=tmp_path)
        wait_for(lambda: address_file.exists() and address_file.read_text().endswith("}"))

        def on_progress(share, record):
            done.append(record)
            if len(done) == 1:
                doomed.kill()
                for path in (project, project.parent / "prize.txt"):  # no disk is shared
                    hidden = path / "cost.json" if path.is_dir() else path
                    opened.callback(hidden.rename(hidden.with_suffix(".gone")).rename, hidden)
                start(opened, *worker, cwd=tmp_path)

        address = json.loads(address_file.read_text())["address"]
        settings = {"out": "cluster", "scheduler": address, "on_progress": on_progress}
        nm_envs.benchmark(lake(project), AGENT, **SETTINGS, **settings)
    assert table("cluster").equals(table("runs/bench"))
    assert Results(Path("cluster")).files() == Results(Path("runs/bench")).files()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"steps": 300}, "was 200 and is now 300"),
        ({"episodes": 11}, "was 10 and is now 11"),
        ({"tuning": True}, "tuning was false and is now true"),
    ],
)
def test_other_settings_in_the_same_folder_are_refused_by_name(project, change, message):
    with pytest.raises(UsageError, match=message):
        nm_envs.benchmark(lake(project), AGENT, out="runs/bench", **SETTINGS | change)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("my_settings.py", "the code of my_settings has changed"),
        ("cost.json", "the file cost.json has changed"),
        ("../prize.txt", "prize.txt has changed"),
    ],
)
def test_edited_code_or_data_is_refused_by_name(project, capsys, file, message):
    original = Path(file).read_text()
    Path(file).write_text(original.strip() + "1")
    try:
        assert main(words(project, "runs/bench")) == 2
    finally:
        Path(file).write_text(original)
    assert message in capsys.readouterr().err


def test_more_agents_are_added_and_those_that_fail_become_rows(project):
    shutil.copytree("runs/bench", "failing")
    agents = [f"--agent=mine:{name}" for name in ("Crashes", "Raises", "Nan", "Picky", "Unsaved")]
    assert main([*words(project, "failing", seeds=1, workers=1), *agents]) == 1
    assert table("failing")[:4].astype({"steps": int}).equals(table("runs/bench"))
    rows = pd.read_csv("failing/results.csv")[4:]
    assert rows["status"].tolist() == ["failed"] * 3 + ["unsupported", "ok"]
    crashes, raises, nan, picky, unsaved = rows.itertuples()
    assert "in setup" in crashes.traceback
    assert 'raise KeyError("my bug")' in raises.traceback
    assert "nan" in nan.reason
    assert picky.reason == "needs a joystick"
    assert unsaved.reason.startswith("no policy was kept")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"env": "CarDriv"}, "did you mean 'CarDrive'"),
        ({"env": "NumberGuess,size=-1"}, "size must be"),
        ({"agent": "cma-es,sigm=1"}, "did you mean 'sigma'"),
        ({"suite": "ful"}, "did you mean 'full'"),
        ({"seeds": 0}, "seeds must be"),
        ({"seeds": 10**9}, "runs at most"),
        ({"cpu-seconds": "nan"}, "cpu_seconds must be"),
        ({"workers": 0}, "workers must be"),
    ],
)
def test_a_mistake_is_one_line_before_any_work(project, capsys, change, message):
    assert main(words(project, "never", **change)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not Path("never").exists()


def test_a_busy_folder_or_someone_elses_is_left_alone(project):
    Path("theirs").mkdir()
    Path("theirs/results.csv").write_text("precious")
    with writing(Path("busy")):
        for folder, message in (("busy", "at work"), ("theirs", "not a results folder")):
            with pytest.raises(UsageError, match=message):
                nm_envs.benchmark(lambda: gym.make("FrozenLake-v1"), "random", out=folder)
    assert Path("theirs/results.csv").read_text() == "precious"


NOTEBOOK = """
import gymnasium as gym, nm_envs

class Coin(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}
    def step(self, action):
        return 0, float(action), True, False, {}

class Heads(nm_envs.Learner):
    def act(self, observation, explore):
        return 1
    def observe(self, step):
        pass

gym.register("Coin-v0", Coin, reward_threshold=1)
tripled = lambda: gym.wrappers.TransformReward(gym.make("Coin-v0"), lambda reward: 3 * reward)
frame = nm_envs.benchmark({"plain": "Coin-v0", "x3": tripled}, Heads, steps=9, seeds=1, workers=1)
assert frame["return"].tolist() == [1, 3], frame["traceback"].tolist()
assert frame["score"].fillna(-1).tolist() == [1, -1]
assert nm_envs.load_policy(frame["policy"][0])(0) == 1
"""


def test_what_a_notebook_defines_and_registers_can_be_benchmarked(tmp_path):
    pytest.importorskip("ipykernel")
    from jupyter_client.manager import start_new_kernel

    manager, client = start_new_kernel(cwd=str(tmp_path))
    try:
        reply = client.execute_interactive(NOTEBOOK, timeout=200)["content"]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["status"] == "ok", reply
