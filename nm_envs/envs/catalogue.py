"""A table of things and their traits, as answers to yes-or-no questions."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nm_envs.errors import UsageError
from nm_envs.tables import Table, read_table

Floats = NDArray[np.float64]

BUILT_IN = Path(__file__).with_name("everyday_things.csv")
MOST_TARGETS, MOST_QUESTIONS, MOST_CELLS = 20_000, 5_000, 5_000_000
MOST_PER_COLUMN = 32  # questions
FEW_NUMBERS = 8  # up to this many in a column are asked for one by one, and more by "at least"

NAME_HEADINGS = ("name", "thing")
TICKS = ("x", "✓", "✔")
CHANCE_OF_YES = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", *TICKS), 1.0),
    **dict.fromkeys(("no", "n", "false", "f", "0"), 0.0),
    **dict.fromkeys(("maybe", "sometimes"), 0.5),
    **dict.fromkeys(("", "unknown", "don't know"), np.nan),
}


class Catalogue(NamedTuple):
    """Targets by questions."""

    targets: list[str]
    questions: list[str]
    yes: Floats  # by question and target: the chance of a yes, or NaN for "don't know"

    def most_alike(self) -> int:
        """The size of the largest group of targets that no question separates."""
        columns = np.ascontiguousarray(np.nan_to_num(self.yes.T, nan=-1))
        return int(np.unique(columns.view(f"V{columns[0].nbytes}"), return_counts=True)[1].max())


@cache
def everyday_things() -> Catalogue:
    """The built-in catalogue, which is model-labelled."""
    return read_catalogue(BUILT_IN)


def read_catalogue(path: str | os.PathLike[str]) -> Catalogue:
    """Read a table with a row for each target. Rows that share a name are averaged."""
    table = read_table(Path(path))
    heading = _name_column(table)
    targets, codes = table.categories(heading)
    if (codes < 0).any():
        line = table.lines[int(np.argmin(codes))]
        raise UsageError(f"{path}, line {line}: the target has no name in column {heading!r}")
    if not 2 <= len(targets) <= MOST_TARGETS:
        found = f"column {heading!r} names {len(targets):,}"
        raise UsageError(f"{path} needs from 2 to {MOST_TARGETS:,} targets, and {found}")
    most = min(MOST_QUESTIONS, MOST_CELLS // len(targets))
    questions: list[str] = []
    rows: list[Floats] = []
    for column in (name for name in table.names if name != heading):
        for question, answers in _questions(table, column):
            if len(questions) == most:
                raise UsageError(f"{path} makes over {most:,} questions; leave some columns out")
            questions.append(question)
            rows.append(_mean_by_target(answers, codes, len(targets)))
    if not questions:
        raise UsageError(f"{path} needs a column of traits beside the names in {heading!r}")
    return Catalogue(list(targets), questions, np.array(rows))


def _name_column(table: Table) -> str:
    """The column with a heading such as "name", or else the first of words."""
    for name in table.names:
        if name.casefold() in NAME_HEADINGS:
            return name
    worded = (name for name in table.names if not table.is_numeric(name))
    return next((name for name in worded if _yes_or_no(table, name) is None), table.names[0])


def _yes_or_no(table: Table, column: str) -> Floats | None:
    """By row, the chance of a yes, if the column holds nothing else."""
    values, codes = table.categories(column)
    words = [value.casefold() for value in values]
    if not all(word in CHANCE_OF_YES for word in words):
        return None
    blank = 0.0 if words and all(word in TICKS for word in words) else np.nan
    return np.array([*(CHANCE_OF_YES[word] for word in words), blank])[codes]


def _questions(table: Table, column: str) -> Iterator[tuple[str, Floats]]:
    """The questions that a column answers, each with the chance of a yes by row."""
    topic = column.rstrip("?？")  # noqa: RUF001
    whole_question = column if topic != column else f"{column}?"
    if (answers := _yes_or_no(table, column)) is not None:
        if not np.isnan(answers).all():
            yield whole_question, answers
    elif table.is_numeric(column):
        numbers = table.numbers(column)
        known = ~np.isnan(numbers)
        values = np.unique(numbers[known])
        if set(values[:3].tolist()) <= {0, 1}:
            yield whole_question, numbers
        elif len(values) <= FEW_NUMBERS:
            for value in values:
                yield f"{topic}: {value:.12g}?", np.where(known, numbers == value, np.nan)
        else:
            places = np.linspace(0, len(values), MOST_PER_COLUMN + 2)[1:-1].astype(int)
            for value in values[np.unique(places.clip(1))]:
                yield f"{topic}: at least {value:.12g}?", np.where(known, numbers >= value, np.nan)
    else:
        words, codes = table.categories(column)
        commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
        for code in commonest[: 1 if len(words) == 2 else MOST_PER_COLUMN]:
            yield f"{topic}: {words[code]}?", np.where(codes >= 0, codes == code, np.nan)


def _mean_by_target(answers: Floats, codes: NDArray[np.int64], targets: int) -> Floats:
    known = ~np.isnan(answers)
    with np.errstate(invalid="ignore"):  # no known answer gives NaN, as it should
        total = np.bincount(codes[known], answers[known], targets)
        return total / np.bincount(codes[known], minlength=targets)
