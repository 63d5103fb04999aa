"""A memory file: a list of events that only grows, kept in SQLite.

SQLite makes each event durable or absent, and lets several programs add to one file. It does not
notice a changed letter, so each event carries a checksum.
"""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nm_envs.errors import UsageError

APPLICATIONS = {"ask": 0x6E6D4153, "chat": 0x6E6D4348}  # SQLite's application ids: nmAS and nmCH
VERSION = 1
PATIENCE = 30.0  # seconds to wait for another program's write
SCHEMA = "CREATE TABLE events (id INTEGER PRIMARY KEY, event BLOB NOT NULL, crc INTEGER NOT NULL)"


class Journal:
    """The memory of one tool. `apply` gets every event once, in order, whoever wrote it."""

    def __init__(self, path: Path, tool: str, apply: Callable[[Any], None]) -> None:
        self._path, self._tool, self._apply = path.expanduser(), tool, apply
        self._applied = 0
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            self._path.touch(mode=0o600, exist_ok=False)  # it holds a person's words
        with self._errors("read"):
            self._database = sqlite3.connect(self._path.absolute(), PATIENCE, isolation_level=None)
        try:
            with self._errors("read"):
                self._claim()
            self.catch_up()
        except BaseException:
            self.close()
            raise

    def add(self, event: Any) -> None:
        """Save an event of plain values, and then apply it, after any that others have added."""
        content = json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode()
        with self._errors("save to"):
            insert = "INSERT INTO events (event, crc) VALUES (?, ?)"
            self._database.execute(insert, (content, zlib.crc32(content)))
        self.catch_up()

    def catch_up(self) -> None:
        """Apply the events that have been added since the last look."""
        with self._errors("read"):
            select = "SELECT id, event, crc FROM events WHERE id > ? ORDER BY id"
            rows = self._database.execute(select, (self._applied,)).fetchall()
        for number, content, checksum in rows:
            try:
                if number != self._applied + 1 or zlib.crc32(content) != checksum:
                    raise ValueError("it is missing or has been altered")
                self._apply(json.loads(content.decode()))
            except (ValueError, TypeError, LookupError, RecursionError) as error:
                raise self._damage(f"event {self._applied + 1}: {error}") from error
            self._applied = number

    def close(self) -> None:
        """Let the file go. All is saved already."""
        self._database.close()

    def _claim(self) -> None:
        """Check that the file is this tool's and sound, or make it so if it is empty."""
        run, application = self._database.execute, APPLICATIONS[self._tool]
        if self._path.stat().st_size == 1:  # SQLite would take this for an empty file
            raise self._damage("file is not a database")
        run("PRAGMA synchronous = FULL")
        if run("PRAGMA page_count").fetchone()[0] == 0:
            run("BEGIN IMMEDIATE")
            if run("PRAGMA application_id").fetchone()[0] == 0:  # another copy may have been first
                run(SCHEMA)
                run(f"PRAGMA application_id = {application}")
                run(f"PRAGMA user_version = {VERSION}")
            run("COMMIT")
        if run("PRAGMA application_id").fetchone()[0] != application:
            raise UsageError(f"{self._path} is not a memory of `nm-envs {self._tool}`")
        if (version := run("PRAGMA user_version").fetchone()[0]) != VERSION:
            raise UsageError(f"{self._path} has format version {version}; upgrade nm-envs")
        if (verdict := run("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise self._damage(verdict)

    def _damage(self, reason: object) -> UsageError:
        return UsageError(
            f"{self._path} is damaged or not a memory ({reason}); it is left as it is"
        )

    @contextmanager
    def _errors(self, verb: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise UsageError(f"cannot {verb} {self._path}: {error}") from error
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise self._damage(error) from error
