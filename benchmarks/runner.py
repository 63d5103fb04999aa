"""Time the runner and the report: `python benchmarks/runner.py [scaling | report | bookkeeping]`.

With no word, it times the first two. `bookkeeping` runs the whole quick suite, and takes minutes.
"""

import os
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nm_envs.bench.plan import Request
from nm_envs.bench.pool import Pool
from nm_envs.bench.record import Record
from nm_envs.bench.results import writing
from nm_envs.cli.report import report as report_command
from nm_envs.core.threads import usable_cores
from nm_envs.report.benchmark import compare


def timed(request: Request, folder: Path, workers: int) -> tuple[list[Record], float, list[float]]:
    """The records, the time of the whole benchmark, and the time at which each run ended."""
    started, ends = time.perf_counter(), list[float]()

    def on_progress(_: float, record: Record | None) -> None:
        if record:
            ends.append(time.perf_counter() - started)

    records = compare(request, folder, Pool(workers), on_progress).records
    return records, time.perf_counter() - started, ends


def scaling(folder: Path, steps: int = 3_000_000) -> None:
    """Two workers against one. The time to start and to report is fixed, so more steps help."""
    timed(Request(envs="CarDrive", agents="cma-es", steps=5000, seeds=1), folder / "warm", 1)
    request = Request(envs="CarDrive", agents="cma-es", steps=steps, seeds=10)
    one, two = (timed(request, folder / str(workers), workers) for workers in (1, 2))
    is_same = [run.mean_return for run in one[0]] == [run.mean_return for run in two[0]]
    print(f"Two workers against one (target 1.8x); returns identical: {is_same}")
    print(f"  whole benchmark    {one[1]:5.1f} s / {two[1]:5.1f} s = {one[1] / two[1]:.2f}x")
    serial, shared = (ends[-1] - ends[1] for _, _, ends in (one, two))
    print(f"  runs 3 to 10       {serial:5.1f} s / {shared:5.1f} s = {serial / shared:.2f}x")


def report(folder: Path, envs: int = 20, agents: int = 10, seeds: int = 50) -> None:
    """`nm-envs report` on made-up runs."""
    random, shares = np.random.default_rng(0), np.arange(1, 21) / 20
    with writing(folder) as results:
        topics = [f"env E{at}" for at in range(envs)] + [f"agent a{at}" for at in range(agents)]
        results.adopt({topic: {} for topic in ["benchmark", *topics]}, [])
    for env, agent, seed in np.ndindex(envs, agents, seeds):
        score = random.normal(0.3 + 0.5 * agent / agents, 0.1)
        curve = [[at, int(1e6 * at), 9 * at, score * at, score * at] for at in shares.tolist()]
        numbers = 10**6, 9.0, 10.0, 100, score, score, score / 2
        record = Record(f"E{env}", f"a{agent}", seed, "ok", "", "", *numbers, curve)
        (folder / "records" / f"{record.key.stem}.json").write_text(record.to_json())
    started = time.perf_counter()
    with (folder / "printed").open("w", encoding="utf-8") as log, redirect_stdout(log):
        report_command([folder])
    seconds = time.perf_counter() - started
    print(f"A report over {envs * agents * seeds:,} runs (target 60 s): {seconds:.1f} s")


def bookkeeping(folder: Path) -> None:
    """The part of the quick suite's time in which workers are not in a run."""
    workers, os.environ["NM_ENVS_CACHE"] = usable_cores(), str(folder / "kernels")
    for cache in ("cold", "warm"):
        records, seconds, ends = timed(Request(), folder / cache, workers)
        inside = sum(record.wall_seconds or 0 for record in records) / workers
        around, after = (ends[-1] - inside) / seconds, 1 - ends[-1] / seconds
        print(f"The quick suite on {workers} workers, {cache} (target 180 s): {seconds:.0f} s")
        print(f"  outside the runs (target 5%)          {around + after:.1%}")
        print(f"    planning, starting, saving, idling  {around:.1%}")
        print(f"    animations and the report           {after:.1%}")
    scores = [(run.env, run.score) for run in records if run.agent == "nodemap"]
    for env in dict(scores):
        mean = np.mean([score for name, score in scores if name == env])
        print(f"nodemap's mean score on {env}: {mean:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scaling, report, bookkeeping)}
    for name in sys.argv[1:] or ("scaling", "report"):
        with TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
