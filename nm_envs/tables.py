"""The one reader of users' tables: delimited text, as people and spreadsheets save it."""

import csv
import io
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nm_envs.errors import UsageError, unknown
from nm_envs.numerals import marks_that_fit, read_number, shown_mark

LARGEST_FILE = 100 * 2**20  # bytes
MOST_CELLS = 50_000_000  # counting those that short rows leave out
SAMPLE_ROWS = 200  # enough to tell the separator and the header by
SEPARATORS = "\t;|,"  # on a tie the first wins, since cells often hold the later ones
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "?", "-"})
TOTALS = frozenset({"total", "totals", "grand total"})
INVISIBLE = re.compile("[\0\u200b\ufeff]")  # padding and byte-order marks

Cells = tuple[str, ...]  # not lists, which the garbage collector would walk again and again
Row = tuple[int, Cells]  # a line number, and its cells up to the last that is filled


@dataclass(frozen=True)
class Table:
    """Named columns of cells. A missing cell is the empty string."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]  # where each row stands in the file
    decimal_mark: str | None  # if the file shows which it uses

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
        mark, values = shown_mark(cells) or self.decimal_mark, {}
        for cell in filter(None, dict.fromkeys(cells)):
            try:
                values[cell] = read_number(cell, mark)
            except ValueError as error:
                place = f"{self.path}, line {self.lines[cells.index(cell)]}"
                raise UsageError(f"{place}: {cell[:40]!r} in column {name!r} {error}") from None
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
        return replace(self, columns=columns, lines=list(compress(self.lines, keep)))


def read_table(path: str | os.PathLike[str]) -> Table:
    """Read a CSV file or the like. Without a header, columns are named "1", "2" and so on."""
    path = Path(path).expanduser()
    try:
        text = _read_text(path)
        separator = _separator(text)
        rows = _without_titles_and_notes(list(_rows(text, separator, strict=True)))
        header = rows[0][1] if _has_header(rows) else ()
        rows = [row for row in rows if row[1] != header]  # joined files repeat it
        columns = _columns(header, rows)
    except UsageError as error:
        raise UsageError(f"cannot read {path}: {error}") from None
    return Table(path, columns, [line for line, _ in rows], _decimal_mark(rows, separator))


def _decimal_mark(rows: list[Row], separator: str) -> str | None:
    numbers = [cell for _, cells in rows[:SAMPLE_ROWS] for cell in cells if marks_that_fit(cell)]
    may_be_comma = separator == ";" or any("," in number for number in numbers)
    return shown_mark(numbers) or (None if may_be_comma else ".")


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise UsageError(f"it is larger than {LARGEST_FILE >> 20} MiB")
        return INVISIBLE.sub("", unicodedata.normalize("NFC", content.decode()))
    except OSError as error:
        raise UsageError(error.strerror) from None
    except UnicodeDecodeError:
        raise UsageError("it is not UTF-8 text; save it as 'CSV UTF-8'") from None


def _rows(text: str, separator: str, *, strict: bool = False) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, tuple(cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise UsageError(f"line {line} has a stray quote or a huge cell ({error})") from None


def _separator(text: str) -> str:
    """The separator that splits the most rows alike. Spaces count only between numbers."""
    sample = text[: 2**20]

    def split(separator: str) -> list[Cells]:
        return [cells for _, cells in islice(_rows(sample, separator), SAMPLE_ROWS)]

    def agreement(separator: str) -> tuple[bool, int]:
        widths = [len(cells) for cells in split(separator)]
        counts = Counter(width for width in widths if width > 1)
        return 2 * counts.total() > len(widths), max(counts.values(), default=0)

    best = max(SEPARATORS, key=agreement)
    if agreement(best)[0] or not agreement(" ")[0]:
        return best
    return " " if any(map(_mostly_numbers, zip(*split(" ")[-2:], strict=False))) else best


def _without_titles_and_notes(rows: list[Row]) -> list[Row]:
    """The rows from the first that is as wide as the table, less lone cells beneath it."""
    if not rows:
        raise UsageError("it is empty")
    widths = Counter(len(cells) for _, cells in rows[:SAMPLE_ROWS] if len(cells) > 1)
    if not widths:
        return rows
    usual = max(widths, key=lambda width: (widths[width], width))
    wide = [at for at, (_, cells) in enumerate(rows[:SAMPLE_ROWS]) if len(cells) >= usual]
    first = next((at for at in wide if not _is_remark(rows[at][1])), wide[0])
    if first and len(rows[first - 1][1]) > 1 and not _has_header(rows[first:]):
        first -= not _is_remark(rows[first - 1][1])  # a header or a row that ends early
    last = len(rows)
    while len(rows[last - 1][1]) == 1:
        last -= 1
    is_set_apart = last < len(rows) and rows[last][0] > rows[last - 1][0] + 1
    is_note = is_set_apart or not any(map(str.isalnum, rows[-1][1][0]))
    rows = rows[first : last if is_note else None]
    return rows[:-1] if len(rows) > 2 and _is_total(rows) else rows


def _is_total(rows: list[Row]) -> bool:
    """Whether the last row is a spreadsheet's sums, and not one of a kind named "total"."""
    title, *sums = rows[-1][1]
    is_titled = title.casefold().rstrip(":") in TOTALS and all(
        map(marks_that_fit, filter(None, sums))
    )
    return is_titled and all(cells[0] != title for _, cells in rows[:-1])


def _is_remark(cells: Cells) -> bool:
    return cells[0].startswith("# ") or (len(cells) > 2 and cells.count("") == len(cells) - 1)


def _has_header(rows: Sequence[Row]) -> bool:
    """Whether the first row differs in kind from those beneath it."""
    top, *others = (cells for _, cells in rows[:SAMPLE_ROWS])
    if len(top) > 2 and top == tuple(map(str, range(len(top)))) and top not in others:
        return True  # as pandas names an array's columns
    numbers = list(filter(marks_that_fit, top))
    if len(set(numbers)) < len(numbers):
        return False  # names would differ
    fits = []
    for place, cell in enumerate(top):
        beneath = [
            cells[place].casefold() for cells in others if place < len(cells) and cells != top
        ]
        if cell.casefold() in MISSING:
            continue
        if _mostly_numbers(beneath):
            if not marks_that_fit(cell):
                return True
            fits.append(True)
        elif 2 * len(set(beneath)) <= len(beneath):  # a few values, such as yes and no
            fits.append(cell.casefold() in beneath)
    return 2 * sum(fits) <= len(fits)


def _columns(header: Cells, rows: list[Row]) -> dict[str, list[str]]:
    if not rows:
        raise UsageError("it has a header but no rows")
    width = len(header) or max(len(cells) for _, cells in rows[:SAMPLE_ROWS])
    for line, cells in rows:
        if len(cells) > width:
            raise UsageError(f"line {line} has {len(cells)} cells, but there are {width} columns")
    if width * len(rows) > MOST_CELLS:
        raise UsageError(f"it has more than {MOST_CELLS:,} cells")
    padded = [cells + ("",) * (width - len(cells)) for _, cells in rows]
    columns: dict[str, list[str]] = {}
    for place, title in enumerate(header or [""] * width):
        column = [cells[place] for cells in padded]
        if title or any(column):
            name = title or str(len(columns) + 1)
            if name in columns:
                raise UsageError(f"two columns are named {name!r}")
            missing = {cell for cell in set(column) if cell.casefold() in MISSING}
            columns[name] = ["" if cell in missing else cell for cell in column]
    return columns


def _mostly_numbers(cells: Sequence[str]) -> bool:
    present = (cell for cell in cells if cell.casefold() not in MISSING)
    sample = list(islice(present, SAMPLE_ROWS))
    return 2 * sum(bool(marks_that_fit(cell)) for cell in sample) > len(sample)


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()
