"""Doing what a plan still lacks in a results folder."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from nm_envs.bench.exhibit import Showing, make_exhibit
from nm_envs.bench.job import Job, do_run
from nm_envs.bench.plan import Plan
from nm_envs.bench.pool import Pool
from nm_envs.bench.reads import file_digest
from nm_envs.bench.record import Exhibit, Record
from nm_envs.bench.results import Results, numbered, summarise_differences, writing
from nm_envs.bench.seeds import Purpose
from nm_envs.bench.sheets import write_sheets
from nm_envs.bench.worker import Failure
from nm_envs.errors import UsageError

USUAL_FOLDER = Path("runs", "bench")
SHEETS_SHARE = 0.01  # of the time may go to keeping the CSV files up to date

#: Is told the share of the missing runs that is done, and each run's record as it ends.
Progress = Callable[[float, Record | None], None]


@contextmanager
def results_for(plan: Plan, out: Path | None) -> Iterator[Results]:
    """The folder `out`, if the plan may add to it.

    With no `out`, it is the first of runs/bench, runs/bench-2... that holds nothing but runs of
    this plan. So the same command resumes, and any other leaves earlier results alone.
    """
    with ExitStack() as opened:
        if out is None:
            results = opened.enter_context(_usual_results(plan))
        else:
            results = opened.enter_context(writing(out))
            if differences := _differences(results, plan):
                raise UsageError(
                    f"{out} holds results with other settings: "
                    f"{summarise_differences(differences)}. Choose another folder"
                )
        results.adopt(plan.settings, [plan.command])
        yield results


@contextmanager
def _usual_results(plan: Plan) -> Iterator[Results]:
    for folder in numbered(USUAL_FOLDER):
        with ExitStack() as opened:
            results = None
            with suppress(UsageError):  # it is busy, damaged or someone else's
                results = None if folder.is_file() else opened.enter_context(writing(folder))
            is_ours = results and results.records.keys() <= set(plan.keys)
            if results and is_ours and not _differences(results, plan):
                yield results
                return


def _differences(results: Results, plan: Plan) -> list[str]:
    names = {name for name, _ in results.files()}
    return results.differences(plan.settings, [(name, file_digest(name)) for name in names])


def run_plan(plan: Plan, results: Results, pool: Pool, on_progress: Progress) -> None:
    """Do each run that has not finished well, and then make the exhibits that are missing."""
    purpose = Purpose.TUNING if plan.request.tuning else Purpose.HELD_OUT
    done = {record.key for record in results.finished()}
    keys = [key for key in plan.keys if key not in done]
    jobs = [Job(key, plan.budgets[key.env], purpose, plan.request.episodes) for key in keys]
    running: dict[int, float] = {}
    ended, sheets_due = 0, 0.0

    def report(record: Record | None = None) -> None:
        on_progress((ended + sum(running.copy().values())) / len(jobs), record)

    def on_heartbeat(index: int, share: float) -> None:
        running[index] = share
        report()

    try:
        for index, outcome in pool.outcomes(partial(do_run, plan.kit), jobs, on_heartbeat):
            if isinstance(outcome, Failure):
                outcome = Record(*keys[index], "failed", outcome.reason, outcome.traceback), None
            results.add(*outcome)
            if (now := time.monotonic()) >= sheets_due:
                with suppress(PermissionError):  # on Windows, a spreadsheet may hold one open
                    write_sheets(results)
                sheets_due = now + (time.monotonic() - now) / SHEETS_SHARE
            running.pop(index, None)
            ended += 1
            report(outcome[0])
    except KeyboardInterrupt:
        write_sheets(results)
        raise
    _add_exhibits(plan, results, pool, purpose)


def _add_exhibits(plan: Plan, results: Results, pool: Pool, purpose: Purpose) -> None:
    showings, planned = [], {key[:2] for key in plan.keys}
    for key, is_filmed in sorted(results.highlights().items(), key=lambda item: not item[1]):
        record, made = results.records[key], results.exhibit(key)
        is_missing = made is None or made.problem or is_filmed > made.is_filmed
        if is_missing and key[:2] in planned and (policy := results.policy(record)):
            showings.append(Showing(key, policy, purpose, record.episodes or 1, is_filmed))
    for index, outcome in pool.outcomes(partial(make_exhibit, plan.kit), showings):
        showing = showings[index]
        if isinstance(outcome, Failure):
            outcome = Exhibit(is_filmed=showing.is_filmed, problem=outcome.reason), None
        results.add_exhibit(showing.key, *outcome)
