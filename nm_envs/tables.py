"""The one reader of users' tables: delimited text, as people and spreadsheets save it."""

import csv
import io
import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nm_envs.errors import UsageError, unknown

LARGEST_FILE = 100 * 2**20  # bytes
SAMPLE_ROWS = 200  # enough to tell the separator and the header by
SEPARATORS = "\t;|, "  # on a tie the first wins, since cells often hold the later ones
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "?", "-"})
NUMBER = re.compile(r"[+-]?(?:\d[\d.,]*|[.,]\d+)(?:e[+-]?\d+)?", re.IGNORECASE)

Row = tuple[int, list[str]]  # a line number, and the cells that begin there


@dataclass(frozen=True)
class Table:
    """Named columns of cells. A missing cell is the empty string."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]  # where each row stands in the file

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        """The columns' names, from left to right."""
        return list(self.columns)

    def find(self, name: str) -> str:
        """The column that a user means by `name`, whatever its letter case and spacing."""
        if name in self.columns:
            return name
        matches = [known for known in self.columns if _loosely(known) == _loosely(name)]
        if len(matches) != 1:
            raise UsageError(f"{self.path}: {unknown('column', name, self.columns)}")
        return matches[0]

    def text(self, name: str) -> list[str]:
        """A column's cells."""
        return self.columns[self.find(name)]

    def is_numeric(self, name: str) -> bool:
        """Whether most of a column's cells are numbers. `numbers` names any that is not."""
        return _mostly_numbers(self.text(name))

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column as finite numbers, with NaN for missing cells."""
        cells = self.text(name)
        values = {cell: _number(cell) for cell in dict.fromkeys(cells) if cell}
        for cell, value in values.items():
            if not math.isfinite(value):
                line = self.lines[cells.index(cell)]
                raise UsageError(f"{self.path}, line {line}: {cell!r} in {name!r} is not a number")
        return np.array([values.get(cell, math.nan) for cell in cells])

    def categories(self, name: str) -> tuple[list[str], NDArray[np.int64]]:
        """A column's distinct values as first spelled, and each row's index (-1 if missing).

        Values that differ only in letter case are one.
        """
        cells = self.text(name)
        spellings: dict[str, str] = {}
        for cell in filter(None, cells):
            spellings.setdefault(cell.casefold(), cell)
        indices = {key: index for index, key in enumerate(spellings)}
        codes = [indices.get(cell.casefold(), -1) for cell in cells]
        return list(spellings.values()), np.array(codes, np.int64)

    def complete(self, names: Sequence[str]) -> "Table":
        """The rows that have a cell in each of the named columns."""
        keep = [all(cells) for cells in zip(*map(self.text, names), strict=True)]
        columns = {name: list(compress(cells, keep)) for name, cells in self.columns.items()}
        return Table(self.path, columns, list(compress(self.lines, keep)))


def read_table(path: str | os.PathLike[str]) -> Table:
    """Read a CSV file or the like. Without a header, columns are named "1", "2" and so on."""
    path = Path(path).expanduser()
    text = _read_text(path)
    try:
        separator = max(SEPARATORS, key=lambda mark: _agreement(text, mark))
        rows = list(_rows(text, separator))
    except csv.Error as error:
        raise UsageError(f"{path} is not a table: {error}") from None
    if not rows:
        raise UsageError(f"{path} is empty")
    width = _usual_width(rows[:SAMPLE_ROWS])
    first = next(index for index, (_, cells) in enumerate(rows) if len(cells) == width)
    rows = rows[first:]
    for line, cells in rows:
        if len(cells) != width:
            raise UsageError(f"{path}, line {line}: {len(cells)} cells where others have {width}")
    columns = list(zip(*(cells for _, cells in rows), strict=True))
    start = int(_has_header(columns))
    if len(rows) == start:
        raise UsageError(f"{path} has a header but no rows")
    named = {
        (column[0] if start else "") or str(place): [
            "" if cell.casefold() in MISSING else cell for cell in column[start:]
        ]
        for place, column in enumerate(columns, 1)
    }
    return Table(path, named, [line for line, _ in rows[start:]])


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise UsageError(f"{path} is larger than {LARGEST_FILE >> 20} MB")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _usual_width(rows: Sequence[Row]) -> int:
    return Counter(len(cells) for _, cells in rows).most_common(1)[0][0]


def _agreement(text: str, separator: str) -> int:
    rows = islice(_rows(text, separator), SAMPLE_ROWS)
    return max(Counter(len(cells) for _, cells in rows if len(cells) > 1).values(), default=0)


def _has_header(columns: Sequence[Sequence[str]]) -> bool:
    tops = [column[0] for column in columns if _mostly_numbers(column[1:SAMPLE_ROWS])]
    return not tops or not all(NUMBER.fullmatch(top) or top.casefold() in MISSING for top in tops)


def _mostly_numbers(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell.casefold() not in MISSING]
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in present) > len(present)


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()
