import sys
from importlib import import_module, invalidate_caches

import gymnasium as gym
import pytest

from nm_envs.bench.fingerprint import Fingerprint

CELL = """
import dataclasses, functools, re
import numpy as np

RATE, NAMES, TABLE, PATTERN = 0.5, {"a", "b", "c"}, np.arange(3), re.compile("x")

@functools.cache
def helper():
    return RATE * TABLE.sum() + len(NAMES) + bool(PATTERN)

@dataclasses.dataclass
class Mine:
    size: int = 3

    @property
    def double(self):
        return 2 * self.size

    def act(self):
        return [helper() + step for step in range(4)]
"""


def in_notebook(cell):
    namespace = {"__name__": "__main__"}
    exec(compile(cell, f"<cell {len(cell)}>", "exec"), namespace)
    return namespace["Mine"]


def changed(before, after):
    return {name for name in before | after if before.get(name) != after.get(name)}


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/__init__.py").write_text("")
    (tmp_path / "parts/agent.py").write_text("def make():\n    from . import late\n")
    (tmp_path / "parts/late.py").write_text("import numpy, sibling\n")
    for name in ("sibling", "unrelated"):
        (tmp_path / f"{name}.py").write_text("RATE = 1\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    invalidate_caches()
    yield import_module("parts.agent").make
    del sys.modules["parts"], sys.modules["parts.agent"]


def test_an_edit_counts_in_all_that_is_imported_and_nowhere_else(project, tmp_path):
    before = Fingerprint(project, {})
    for name in ("sibling", "unrelated"):
        (tmp_path / f"{name}.py").write_text("RATE = 2\n")
    assert changed(before.digests, Fingerprint(project, {}).digests) == {"the code of sibling"}
    assert set(before.own_modules) == {"parts", "parts.agent", "parts.late", "sibling"}


def test_options_bring_in_the_modules_and_files_that_they_name(project, tmp_path):
    (tmp_path / "zoo.csv").write_text("a\n")
    fingerprint = Fingerprint(project, {"nodes": ["unrelated:f"], "catalogue": "zoo.csv"})
    assert "the code of unrelated" in fingerprint.digests
    assert fingerprint.option_files == ["zoo.csv"]


def test_a_cell_that_is_run_again_or_commented_is_the_same():
    used = in_notebook(CELL)
    used().act()
    moved = in_notebook("# a comment\n\n" + CELL)
    assert Fingerprint(used, {}).digests == Fingerprint(moved, {}).digests


@pytest.mark.parametrize(
    "edit",
    [
        ("= 0.5", "= 0.6"),
        ('"c"', '"d"'),
        ("arange(3)", "arange(4)"),
        ('"x"', '"y"'),
        ("RATE * ", "RATE - "),
        ("int = 3", "int = 4"),
        ("2 * self", "3 * self"),
        ("+ step", "- step"),
    ],
)
def test_any_edit_that_a_notebooks_class_reaches_counts(edit):
    before, after = (Fingerprint(in_notebook(at), {}).digests for at in (CELL, CELL.replace(*edit)))
    assert changed(before, after) == {"the definition"}


def test_a_factory_depends_on_the_rules_of_the_id_that_it_makes():
    digests = Fingerprint(lambda: gym.make("nm_envs/CarDrive-v0"), {}).digests
    assert "the code of nm_envs.physics.car" in digests
    assert "the code of nm_envs.envs.number_guess" not in digests
