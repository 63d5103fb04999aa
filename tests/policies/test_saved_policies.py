"""Policies that were saved earlier still load, and files that are not policies are refused."""

import json
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest

from nm_envs.bench.judge import Judge
from nm_envs.bench.policy_file import read_policy_file
from nm_envs.bench.seeds import Purpose
from nm_envs.cli import main

SAMPLES = Path(__file__).with_name("v1")
FILES = sorted([*SAMPLES.glob("*.json"), *SAMPLES.glob("*.npz")])
TEXT = (SAMPLES / "cma-es.json").read_text()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_sample_earns_what_it_earned_when_it_was_saved(path):
    earned = json.loads(path.with_suffix(".returns").read_text())
    file = read_policy_file(path)
    returns = Judge(file.stage(), Purpose.HELD_OUT, len(earned)).returns(file.policy)
    assert returns.tolist() == pytest.approx(earned)


def test_every_agent_has_a_sample():
    sampled = {json.loads(path.read_bytes())["agent"] for path in SAMPLES.glob("*.json")}
    assert sampled == entry_points(group="nm_envs.agents").names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT[: len(TEXT) // 2].encode(), "damaged"),
        ((SAMPLES / "cma-es.npz").read_bytes()[:-30], "damaged"),
        (b"[" * 100_000, "not a policy"),
        (b'{"weights": [1, 2]}', "not a policy"),
        (TEXT.replace('"version": 1', '"version": 2').encode(), "version 2"),
        (TEXT.replace('"cma-es"', '"mine:Agent"').encode(), "pass --agent"),
        (TEXT.replace('"CartPole-v1"', '"mine:make"').encode(), "pass --env"),
    ],
    ids=["cut", "cut archive", "nested", "foreign", "newer", "own agent", "own environment"],
)
def test_a_bad_file_is_refused_in_one_line(content, cause, tmp_path, capsys):
    (path := tmp_path / "policy.json").write_bytes(content)
    assert main(["evaluate", str(path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_an_archive_that_holds_a_pickle_is_refused(tmp_path, capsys):
    with np.load(SAMPLES / "cma-es.npz") as archive:
        np.savez(tmp_path / "policy.npz", **archive, extra=np.array([{}]))
    assert main(["evaluate", str(tmp_path / "policy.npz")]) == 2
    assert "pickle" in capsys.readouterr().err
