"""Results as `results.csv` and `curves.csv`."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from nm_envs.bench.record import CURVE_COLUMNS, Record, RunKey
from nm_envs.bench.results import Results, policy_name
from nm_envs.files import write_atomically

COLUMNS = (
    *("env", "agent", "seed", "status", "steps", "cpu_seconds", "return", "score", "curve_area"),
    *("episodes", "wall_seconds", "policy", "reason", "traceback"),
)
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def result_row(record: Record) -> list[Any]:
    """A run's value for each of `COLUMNS`."""
    values = vars(record) | {"return": record.mean_return, "policy": policy_name(record)}
    return [values[column] for column in COLUMNS]


def write_sheets(results: Results) -> None:
    """Write both tables from the records, which are what counts."""
    rows = results.rows()
    lines = (_as_text(result_row(record)) for record in rows)
    _write(results.folder / "results.csv", COLUMNS, lines)
    keys = ((_as_text(record.key), record.curve) for record in rows)
    points = ([*key, *point] for key, curve in keys for point in curve)
    _write(results.folder / "curves.csv", (*RunKey._fields, *CURVE_COLUMNS), points)


def _as_text(cells: Iterable[Any]) -> list[Any]:
    """A spreadsheet would run some names as formulas, unless an apostrophe comes first."""
    return [
        f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
        for cell in cells
    ]


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(rows)
    write_atomically(path, text.getvalue().encode(errors="backslashreplace"))
