"""The kernel cache: an entry is either right or absent."""

import importlib
import os
import subprocess
import sys

import pytest

CALLEE = """
from typing import NamedTuple

import numpy as np
from nm_envs.core.kernel import kernel

class Gains(NamedTuple):
    near: int = 1
    far: int = 2

OFFSET, TABLE, GAINS = 10, np.array([100, 200]), Gains()

@kernel
def inner(x, extra=1000):
    return x * 3 + OFFSET + TABLE[1] + GAINS.far + extra
"""
CALLER = """
import callee
import numpy as np
from nm_envs.core.kernel import kernel

@kernel
def outer(x):
    return callee.inner(x) + np.size(callee.TABLE)
"""
ANSWER = 3 + 10 + 200 + 2 + 1000 + 2  # outer(1)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("NM_ENVS_CACHE", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "callee.py").write_text(CALLEE)
    (tmp_path / "caller.py").write_text(CALLER)
    return tmp_path


def call_afresh():
    """`outer(1)` from newly imported source, and whether it came from the cache."""
    importlib.invalidate_caches()
    outer = importlib.import_module("caller").outer
    answer = outer(1)
    del sys.modules["caller"], sys.modules["callee"]
    return answer, bool(outer.stats.cache_hits)


def start_process(project, code):
    settings = os.environ | {"PYTHONPATH": os.pathsep.join([str(project), *sys.path])}
    return subprocess.Popen([sys.executable, "-c", code], env=settings, stdout=subprocess.PIPE)


def printed(process):
    output, _ = process.communicate()
    assert process.returncode == 0
    return output.decode().split()


def test_unchanged_code_is_loaded(project):
    assert call_afresh() == (ANSWER, False)
    assert call_afresh() == (ANSWER, True)


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("x * 3", "x * 4", 1),
        ("+ OFFSET", "- OFFSET", -20),
        ("= 10,", "= 15,", 5),
        ("200]", "207]", 7),
        ("far: int = 2", "far: int = 5", 3),
        ("near: int = 1\n    far: int = 2", "far: int = 1\n    near: int = 2", -1),
        ("extra=1000", "extra=1009", 9),
    ],
)
def test_an_edit_in_another_file_is_never_run_stale(project, old, new, change):
    call_afresh()
    (project / "callee.py").write_text(CALLEE.replace(old, new))
    assert call_afresh() == (ANSWER + change, False)


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: b"",
        lambda entry: entry[: len(entry) // 2],
        lambda entry: entry[:1000] + bytes([entry[1000] ^ 1]) + entry[1001:],
    ],
    ids=["empty", "cut short", "one bit"],
)
def test_a_damaged_entry_is_compiled_again_and_replaced(project, damage):
    call_afresh()
    for entry in (project / "cache").iterdir():
        entry.write_bytes(damage(entry.read_bytes()))
    assert call_afresh() == (ANSWER, False)
    assert call_afresh() == (ANSWER, True)


def test_kernels_run_where_no_cache_folder_can_be_made(project):
    (project / "cache").write_text("a file is in the way")
    assert call_afresh() == call_afresh() == (ANSWER, False)


def test_a_read_only_cache_is_read_and_left_alone(project):
    call_afresh()
    cache = project / "cache"
    entries = set(cache.iterdir())
    cache.chmod(0o555)
    try:
        if os.access(cache, os.W_OK):
            pytest.skip("this user can write anywhere")
        assert call_afresh() == (ANSWER, True)
        (project / "callee.py").write_text(CALLEE.replace("x * 3", "x * 4"))
        assert call_afresh() == (ANSWER + 1, False)
        assert set(cache.iterdir()) == entries
    finally:
        cache.chmod(0o755)


def test_processes_that_start_cold_together_leave_one_entry_a_kernel_for_the_next(project):
    code = "from caller import outer; print(outer(1), len(outer.stats.cache_hits))"
    for process in [start_process(project, code) for _ in range(3)]:
        assert printed(process)[0] == str(ANSWER)
    assert len(list((project / "cache").iterdir())) == 2
    assert printed(start_process(project, code)) == [str(ANSWER), "1"]


def test_a_warm_process_runs_kernels_without_loading_the_compiler(project):
    code = """
import sys
import numpy as np
from nm_envs.core.kernel import allocating_kernel

@allocating_kernel
def varied(count):
    np.random.seed(0)
    return np.arange(count), hash("text"), np.random.random()

numbers, hashed, drawn = varied(3)
print(numbers.sum(), hashed == hash("text"), drawn, "numba.np.linalg" in sys.modules)
"""
    cold, warm = (printed(start_process(project, code)) for _ in range(2))
    assert cold[:3] == warm[:3] == ["3", "True", "0.5488135039273248"]
    assert (cold[3], warm[3]) == ("True", "False")
