"""`list`, `train` and `evaluate`, and how they refuse."""

import json
import sys
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nm_envs
from nm_envs.bench.plain import from_plain, to_plain
from nm_envs.cli import main

TRAIN = ["train", "--env", "NumberGuess,size=50", "--agent", "random-search", "--steps", "20k"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_list_names_everything_and_describes_one(capsys):
    assert main(["list"]) == main(["list", "NumberGuess"]) == 0
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("StickWalk", "cma-es", "size=1000"))
    assert "cannot be loaded" not in printed


def test_a_saved_policy_earns_what_was_reported_and_other_returns_on_fresh_episodes(capsys):
    assert main([*TRAIN, "--out", "deep/p.json"]) == 0
    reported = capsys.readouterr().out.partition(", after")[0]
    main(["evaluate", "deep/p.json", "--held-out"])
    assert capsys.readouterr().out.startswith(reported)
    main(["evaluate", "deep/p.json"])
    assert not capsys.readouterr().out.startswith(reported)


def test_nothing_is_overwritten():
    Path("mine.json").write_text("precious")
    assert main([*TRAIN, "--out", "mine.json"]) == 2
    assert Path("mine.json").read_text() == "precious"
    assert main(TRAIN) == main(TRAIN) == 0
    assert len(list(Path("runs").iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trian"], "did you mean 'train'"),
        (["train", "--env", "cardrive"], "did you mean 'CarDrive'"),
        (["train", "--env", "CarDrive", "--agent", "cmaes"], "did you mean 'cma-es'"),
        (["train", "--env", "NumberGuess,sise=5"], "did you mean 'size'"),
        (["train", "--env", "CarDrive", "--agent", "nodemap,cost=-1"], "cost must be a number"),
        (["train", "--env", "CarDrive", "--steps", "lots"], "not a whole number"),
        (["train", "--env", "CarDrive", "--seed", "-1"], "seed must be"),
        (["train", "--env", "CartPole-v1", "--agent", "reference"], "have a reference"),
        (["train", "--env", "FrozenLake-v1,map_name=9x9"], "KeyError: '9x9'"),
        (["train", "--env", "a/b/c"], "unknown environment"),
        (["train", "--env", "../mine.py:make"], "down from the current folder"),
        (["evaluate", "absent.json"], "cannot read absent.json"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message, capsys):
    assert main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format version 2"),
        ({"format": "other"}, "not a policy"),
        ({"agent": "trap:Agent"}, "cannot ask for code"),
        ({"env": "trap:make"}, "cannot ask for code"),
        ({"env": "TaskFamily,family=trap:make"}, "cannot ask for code"),
        ({"env": "TaskFamily,family=trap:"}, "cannot ask for code"),
        ({"env": "TaskFamily,family=./trap.py:make"}, "cannot ask for code"),
        ({"env": "TaskFamily,family=trap:a b"}, "cannot ask for code"),
        ({"agent": "reference", "policy": {"env": "trap:make", "seed": 0}}, "--agent reference"),
        ({"env": "CarDrive"}, "other spaces"),
        ({"policy": {"centre": [0], "scale": [1], "hidden": [], "weights": [1]}}, "4 fields"),
        ({"policy": None}, "damaged"),
    ],
)
def test_a_changed_file_is_refused_and_never_runs_code(change, message, capsys):
    main([*TRAIN, "--out", "p.json"])
    Path("trap.py").write_text("open('sprung', 'w')")
    Path("p.json").write_text(json.dumps(json.loads(Path("p.json").read_text()) | change))
    assert main(["evaluate", "p.json"]) == 2
    assert message in capsys.readouterr().err
    assert not Path("sprung").exists()


def test_a_zip_file_packed_in_an_unknown_way_gets_one_line(capsys):
    with zipfile.ZipFile("p.npz", "w") as archive:
        archive.writestr("document.npy", "{}")
        archive.infolist()[0].compress_type = 9  # Deflate64, as Windows may write
    assert main(["evaluate", "p.npz"]) == 2
    assert "damaged or not a policy" in capsys.readouterr().err


def test_an_environment_that_lacks_a_library_gets_one_line(monkeypatch, capsys):
    spec = gym.envs.registration.EnvSpec("Needy-v0", "absent_library:Needy")
    monkeypatch.setitem(gym.registry, spec.id, spec)
    assert main(["train", "--env", "Needy"]) == 2
    assert "No module named 'absent_library'" in capsys.readouterr().err


def test_a_file_that_an_installed_module_hides_is_named(monkeypatch, capsys):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("queue.py").write_text("def make(): ...")
    assert main(["train", "--env", "queue:make"]) == 2
    assert "rename it" in capsys.readouterr().err


def test_a_users_factory_never_passes_for_a_registered_environment(capsys):
    def CartPole():  # noqa: N802
        return gym.wrappers.TransformReward(gym.make("CartPole-v1"), lambda reward: -reward)

    nm_envs.train(CartPole, "random", episodes=1).save("p.json")
    assert main(["evaluate", "p.json"]) == 2
    assert "pass --env" in capsys.readouterr().err


def test_a_policy_is_saved_even_if_nobody_reads_the_output(monkeypatch):
    def write(text):
        if text:
            raise OSError("the output is closed")

    monkeypatch.setattr(sys.stdout, "write", write)
    assert main([*TRAIN, "--out", "p.json"]) == 2
    assert nm_envs.load_policy("p.json").interface.choices == 50


def test_a_map_saved_under_any_name_can_be_explained(capsys):
    assert main(["train", "--env", "NumberGuess", "--steps", "0", "--out", "p.policy"]) == 0
    described = capsys.readouterr().out.partition("\n\n")[0]
    assert main(["explain", "p.policy"]) == 0
    assert capsys.readouterr().out.startswith(described)


keys = st.text(max_size=3) | st.integers() | st.tuples(st.integers(), st.booleans())
leaves = keys | st.none() | st.floats(allow_nan=False) | st.binary(max_size=3) | st.sets(keys)
values = st.recursive(
    leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=8
)


@given(values, st.lists(st.floats(width=32)))
def test_values_and_arrays_survive_strict_json(value, numbers):
    array = np.array(numbers, np.float32)
    same, same_array = from_plain(
        json.loads(json.dumps(to_plain([value, array]), allow_nan=False)), {}
    )
    assert same == value
    np.testing.assert_array_equal(same_array, array, strict=True)
