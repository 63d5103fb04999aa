import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from nm_agents.journal import Journal
from nm_envs.errors import UsageError

WRITER = """
import itertools, pathlib, sys
from nm_agents.journal import Journal
journal = Journal(pathlib.Path(sys.argv[1]), "chat", lambda event: None)
for number in itertools.count():
    journal.add([sys.argv[2], number, "padding " * 100])
    print(number, flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "folder" / "memory.db"


def read(path, tool="chat"):
    events = []
    Journal(path, tool, events.append).close()
    return events


def write(path, events):
    with closing(Journal(path, "chat", lambda event: None)) as journal:
        for event in events:
            journal.add(event)


def writer(path, name, setup=""):
    command = [sys.executable, "-c", setup + WRITER, str(path), name]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_two_copies_each_get_every_event_once_in_one_order(path):
    mine, yours = [], []
    with closing(Journal(path, "chat", mine.append)) as first:
        with closing(Journal(path, "chat", yours.append)) as second:
            first.add("a")
            second.add("ж")
        first.add(["c", None])
    assert mine == read(path) == ["a", "ж", ["c", None]]
    assert yours == ["a", "ж"]


def test_killing_two_writers_loses_nothing_that_was_saved(path):
    writers, saved = {name: writer(path, name) for name in "ab"}, {}
    for name, process in writers.items():
        with process:
            lines = [process.stdout.readline() for _ in range(10)]
            process.kill()
            saved[name] = len(lines + process.stdout.readlines())
    for name, count in saved.items():
        numbers = [number for author, number, _ in read(path) if author == name]
        assert numbers in (list(range(count)), list(range(count + 1)))


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of files")
def test_a_full_disk_is_reported_and_loses_nothing_that_was_saved(path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))"
    saved, error = writer(path, "a", limit).communicate()
    assert "UsageError: cannot save to" in error
    assert [number for _, number, _ in read(path)] == list(map(int, saved.split())) != []


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[: len(content) // 2],
        lambda content: content[:50],
        lambda content: content[:1],
        lambda content: content.replace(b"event 17", b"event 71"),
        lambda content: content[:4096] + bytes(4096) + content[8192:],
        lambda content: b"my shopping list\n",
    ],
)
def test_a_damaged_file_is_reported_and_left_untouched(path, damage):
    write(path, [f"event {number} " * 40 for number in range(30)])
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(UsageError, match=r"damaged|not a memory"):
        read(path)
    assert path.read_bytes() == damaged
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA application_id = 0", "not a memory of `nm-envs chat`"),
        ("PRAGMA user_version = 2", "format version 2"),
        ("DELETE FROM events WHERE id = 1", "event 1: it is missing"),
    ],
)
def test_another_database_is_refused_and_left_untouched(path, change, message):
    write(path, "ab")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(change)
    content = path.read_bytes()
    with pytest.raises(UsageError, match=message):
        read(path)
    assert path.read_bytes() == content


def test_one_tool_does_not_take_the_others_memory(path):
    write(path, "a")
    with pytest.raises(UsageError, match="not a memory of `nm-envs ask`"):
        read(path, "ask")
