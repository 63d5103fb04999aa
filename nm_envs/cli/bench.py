"""`nm-envs bench`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nm_envs.cli.arguments import AGENT_HELP, ENV_HELP, CpuSeconds, Episodes, Steps, Tuning
from nm_envs.cli.report import print_report
from nm_envs.cli.terminal import printable, progress_bar, show_return

if TYPE_CHECKING:
    from nm_envs.bench.record import Record

SOME_FAILED = 1  # exit status

Workers = Annotated[int | None, typer.Option(help="Local processes. Default: one for each core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
]


def bench(
    env: Annotated[list[str] | None, typer.Option(help=f"{ENV_HELP} Repeat for more.")] = None,
    agent: Annotated[list[str] | None, typer.Option(help=f"{AGENT_HELP} Repeat for more.")] = None,
    suite: Annotated[str, typer.Option(help="quick or full: what is not given.")] = "quick",
    steps: Steps = None,
    cpu_seconds: CpuSeconds = None,
    seeds: Annotated[int | None, typer.Option(help="Runs of each agent per environment.")] = None,
    episodes: Episodes = None,
    tuning: Tuning = False,
    out: Annotated[
        Path | None, typer.Option(help="The results folder, new or resumed. Default: one in runs.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    patience: Annotated[
        float, typer.Option(help="Seconds without a step after which a run counts as hung.")
    ] = 300,
) -> int:
    """Compare agents on environments, and write a report. The same command resumes."""
    from nm_envs.bench.plan import Request
    from nm_envs.bench.pool import Pool
    from nm_envs.report.benchmark import compare

    request = Request(
        envs=env or None,
        agents=agent or None,
        suite=suite,
        steps=steps,
        cpu_seconds=cpu_seconds,
        seeds=seeds,
        episodes=episodes,
        tuning=tuning,
    )
    ended = 0
    with progress_bar("Benchmark") as update:

        def on_progress(share: float, record: "Record | None") -> None:
            nonlocal ended
            ended += record is not None
            update(share, record and _outcome(record))
            if record and not sys.stderr.isatty():  # a log shows no bar
                print(printable(f"{share:4.0%} {_outcome(record)}"), file=sys.stderr)

        try:
            done = compare(request, out, Pool(workers, scheduler, patience), on_progress)
        except KeyboardInterrupt:
            print("Finished runs are kept, and the same command goes on.", file=sys.stderr)
            raise
    if kept := len(done.records) - ended:
        print(printable(f"{kept} of the {len(done.records)} runs were in {done.results.folder}."))
    print_report(done.results, done.summary)
    return SOME_FAILED if any(record.status == "failed" for record in done.records) else 0


def _outcome(record: "Record") -> str:
    earned = record.mean_return
    result = record.status if earned is None else show_return(earned, record.score)
    return f"{record.agent} on {record.env}, seed {record.seed}: {result}"
