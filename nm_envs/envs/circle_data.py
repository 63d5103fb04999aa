"""Labelled points in the unit square: five built-in patterns, or two columns of a user's table."""

import math
import os
from typing import NamedTuple

import numpy as np

from nm_envs.core.kernel import Floats, Ints, clip, kernel
from nm_envs.core.streams import Stream, below, between, normal, uniform
from nm_envs.errors import UsageError
from nm_envs.tables import Table, read_table

PATTERNS = ("s-form", "outlier", "spiral", "moons", "blobs")
S_FORM, OUTLIER, SPIRAL, MOONS, BLOBS = range(len(PATTERNS))
BLOB_COUNT = 4
SPIRAL_TURNS = 1.25
MOST_CLASSES = 24  # as many as a picture can tell apart
FEWEST_ROWS = 4


@kernel
def class_count(pattern: int) -> int:
    """How many colours a pattern has."""
    return BLOB_COUNT if pattern == BLOBS else 2


@kernel
def draw_point(pattern: int, random: Stream) -> tuple[float, float, int]:
    """A point of a pattern, and its true colour."""
    if pattern == S_FORM:
        x, y = uniform(random), uniform(random)
        return x, y, int(x > 0.5 - 0.28 * math.sin(math.tau * y))
    if pattern == OUTLIER:
        x, y = uniform(random), uniform(random)
        return x, y, int(x > y)
    colour = below(random, class_count(pattern))
    if pattern == SPIRAL:
        along = math.sqrt(between(random, 0.03, 1.0))  # evenly by length
        angle = math.tau * SPIRAL_TURNS * along + math.pi * colour
        x, y, spread = 0.46 * along * math.cos(angle), 0.46 * along * math.sin(angle), 0.015
    elif pattern == MOONS:
        angle, side = math.pi * uniform(random), 1 - 2 * colour
        x, y = side * 0.3 * (math.cos(angle) - 0.5), side * 0.4 * (math.sin(angle) - 0.25)
        spread = 0.04
    else:
        angle = 0.4 + math.tau * colour / BLOB_COUNT
        x, y, spread = 0.29 * math.cos(angle), 0.29 * math.sin(angle), 0.08
    return _scatter(0.5 + x, spread, random), _scatter(0.5 + y, spread, random), colour


@kernel
def _scatter(value: float, spread: float, random: Stream) -> float:
    return clip(value + spread * normal(random), 0.0, 1.0)


@kernel
def draw_rows(rows: Ints, count: int, total: int, random: Stream) -> None:
    """Begin `rows` with `count` different numbers below `total`, in random order."""
    for filled in range(count):  # Floyd's sampling, whose time does not depend on `total`
        last = total - count + filled
        row, is_taken = below(random, last + 1), False
        for earlier in range(filled):
            is_taken |= rows[earlier] == row
        place = below(random, filled + 1)
        rows[filled] = rows[place]
        rows[place] = last if is_taken else row


class LabelledPoints(NamedTuple):
    """The complete rows of two numeric columns and a column of labels."""

    values: Floats  # by row: x and y, in the table's units
    colours: Ints
    classes: list[str]  # by colour
    columns: tuple[str, str, str]  # x, y and label
    incomplete: int  # rows left out for a missing cell


def read_points(
    path: str | os.PathLike[str], x: str | None, y: str | None, label: str | None
) -> LabelledPoints:
    """Read a table. A column may go unnamed if only one choice makes sense."""
    table = read_table(path)
    columns = _choose_columns(table, x, y, label)
    rows = table.complete(columns)
    values = np.column_stack([rows.numbers(name) for name in columns[:2]])
    if len(rows) < FEWEST_ROWS:
        raise UsageError(f"{table.path} has {len(rows)} complete rows; {FEWEST_ROWS} are needed")
    spellings, codes = rows.categories(columns[2])
    if not 2 <= len(spellings) <= MOST_CLASSES:
        raise UsageError(
            f"the label {columns[2]!r} must have 2 to {MOST_CLASSES} classes, not {len(spellings)}"
        )
    classes = sorted(spellings, key=str.casefold)  # so that the order of rows changes no colour
    colours = np.array([classes.index(spelling) for spelling in spellings], np.int64)[codes]
    return LabelledPoints(values, colours, classes, columns, len(table) - len(rows))


def _choose_columns(
    table: Table, x: str | None, y: str | None, label: str | None
) -> tuple[str, str, str]:
    x, y, label = (None if name is None else table.find(str(name)) for name in (x, y, label))
    free = [name for name in table.names if name not in (x, y, label)]
    numeric = [name for name in free if table.is_numeric(name)]
    if label is None:
        choices = [name for name in free if name not in numeric]
        if not choices and len(table.names) == 3:
            choices = free[-1:]
        if len(choices) != 1:
            raise UsageError(f"{table.path}: name the label, one of {_listed(free)}")
        (label,) = choices
    numeric = [name for name in numeric if name != label]
    if None in (x, y) and len(numeric) != (x, y).count(None):
        raise UsageError(f"{table.path}: name x and y; numeric columns: {_listed(numeric)}")
    columns = x or numeric[0], y or numeric[-1], label
    if len(set(columns)) < 3:
        raise UsageError(f"x, y and label must be three different columns, not {_listed(columns)}")
    return columns


def _listed(names: list[str] | tuple[str, ...]) -> str:
    return (", ".join(map(repr, names[:12])) or "none") + (", ..." if len(names) > 12 else "")


def into_unit_square(values: Floats) -> Floats:
    """Points with their columns at one standard deviation, centred in the unit square."""
    values = values / np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    spread = values.std(axis=0)
    middle = (values.min(axis=0) + values.max(axis=0)) / 2
    standard: Floats = (values - middle) / np.where(spread > 0, spread, 1.0)
    return 0.5 + standard / (float(np.ptp(standard, axis=0).max()) or 1.0)
