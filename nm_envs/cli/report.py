"""`nm-envs report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nm_envs.cli.terminal import print_table, printable

if TYPE_CHECKING:
    from nm_envs.bench.results import Results
    from nm_envs.report.summary import Cell, Summary

MOST_PROBLEMS = 20


def report(
    folders: Annotated[list[Path], typer.Argument(help="Results folders that `bench` wrote.")],
    out: Annotated[
        Path | None, typer.Option(help="The folder to merge into. Default: a new one in runs.")
    ] = None,
) -> None:
    """Build a benchmark's report again, or merge several benchmarks whose settings agree."""
    from nm_envs.report.merge import rebuild

    print_report(*rebuild(folders, out))


def print_report(results: "Results", summary: "Summary") -> None:
    """Print the table of scores, the ranking, what went wrong, and where the rest is."""
    from nm_envs.report.page import REPORT, problems
    from nm_envs.report.summary import show_interval, show_number

    rows, last_env = [], None
    for (env, agent), cell in summary.cells.items():
        rows.append([env if env != last_env else "", agent, *_numbers(cell)])
        last_env = env
    header = ["Environment", "Agent", "Score", "Return", "Steps", "CPU s", "Seeds"]
    print_table(header, rows, numbers_from=2)
    for ranking in summary.rankings[:1]:
        unscored = ", ".join(env for env in summary.envs if env not in summary.scored_envs)
        aside = f" (no score on {unscored})" if unscored else ""
        print(printable(f"Ranking on {', '.join(ranking.envs)}{aside}"))
        rows = [
            [each.agent, show_number(each.estimate.value), show_interval(each.estimate)]
            for each in ranking.standings
        ]
        print_table(["Agent", "Interquartile mean", "95% interval"], rows, numbers_from=1)
        print(printable(ranking.verdict()))
        if unranked := summary.unranked():
            print(printable(f"Not ranked, for lack of some environments: {', '.join(unranked)}"))
    found = problems(results.rows())
    for run, *_ in found[:MOST_PROBLEMS]:
        print(printable(f"{run.status}: {run.agent} on {run.env}: {run.reason}"))
    if len(found) > MOST_PROBLEMS:
        print(f"...and {len(found) - MOST_PROBLEMS} more")
    print(printable(f"Report: {results.folder / REPORT}"))


def _numbers(cell: "Cell") -> list[str]:
    from nm_envs.report.summary import show_count, show_number

    if not cell.runs:
        return ["failed" if cell.failures else "unsupported"]
    return [
        show_number(cell.estimate.value) if cell.is_scored else "-",
        show_number(cell.typical("mean_return"), is_score=False),
        show_count(cell.typical("steps")),
        f"{cell.typical('cpu_seconds'):.1f}",
        f"{len(cell.runs)}" + (f" of {len(cell.records)}" if cell.failures else ""),
    ]
