"""`nm_envs.benchmark`: the runs, and then the report."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from nm_envs.bench.plan import Plan, Request
from nm_envs.bench.pool import PATIENCE, Pool
from nm_envs.bench.record import Record
from nm_envs.bench.results import Results
from nm_envs.bench.runner import Progress, results_for, run_plan
from nm_envs.bench.sheets import COLUMNS, result_row
from nm_envs.report.page import write_report
from nm_envs.report.summary import Summary

if TYPE_CHECKING:
    from pandas import DataFrame


class Comparison(NamedTuple):
    """A finished benchmark."""

    results: Results
    summary: Summary
    records: list[Record]  # those that were asked for; the folder may hold more


def compare(request: Request, out: Path | None, pool: Pool, on_progress: Progress) -> Comparison:
    """Do the runs that are missing, and write the report."""
    plan = Plan(request, is_remote=pool.is_remote)
    with pool, results_for(plan, out) as results:
        run_plan(plan, results, pool, on_progress)
        asked = set(plan.keys)
        records = [record for record in results.rows() if record.key in asked]
        return Comparison(results, write_report(results), records)


def benchmark(
    envs: Any = None,
    agents: Any = None,
    *,
    suite: str = "quick",
    steps: int | None = None,
    cpu_seconds: float | None = None,
    seeds: int | None = None,
    episodes: int | None = None,
    tuning: bool = False,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    patience: float = PATIENCE,
    on_progress: Progress = lambda share, record: None,
) -> "DataFrame":
    """Run every agent on every environment, as `nm-envs bench` does, and return a row for each run.

    `envs` and `agents` are names with options, classes or factories: one, a list, or a dict by
    label. The suite supplies whatever is not given. Runs that `out` has already are not done
    again; by default it is a folder in `runs`, which the frame's `attrs["folder"]` names.
    A run that fails raises nothing: see the columns `status` and `traceback`.
    """
    request = Request(
        envs=envs,
        agents=agents,
        suite=suite,
        steps=steps,
        cpu_seconds=cpu_seconds,
        seeds=seeds,
        episodes=episodes,
        tuning=tuning,
    )
    folder = None if out is None else Path(out).expanduser()
    results, _, records = compare(request, folder, Pool(workers, scheduler, patience), on_progress)

    from pandas import DataFrame

    frame = DataFrame(map(result_row, records), columns=COLUMNS)
    numbers = ("cpu_seconds", "return", "score", "curve_area", "wall_seconds")
    frame = frame.astype(dict.fromkeys(numbers, float))
    frame["policy"] = frame["policy"].map(lambda name: str(results.folder / name), "ignore")
    frame.attrs["folder"] = str(results.folder)
    return frame
