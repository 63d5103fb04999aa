"""`nm-envs train`."""

from pathlib import Path
from typing import Annotated

import typer

from nm_envs.cli.arguments import (
    AGENT_HELP,
    ENV_HELP,
    CpuSeconds,
    Episodes,
    Steps,
    Tuning,
    check_new_file,
)
from nm_envs.cli.terminal import printable, progress_bar, show_return


def train(
    env: Annotated[str, typer.Option(help=ENV_HELP)],
    agent: Annotated[str, typer.Option(help=AGENT_HELP)] = "nodemap",
    steps: Steps = None,
    cpu_seconds: CpuSeconds = None,
    seed: Annotated[int, typer.Option(help="Fixes the whole run.")] = 0,
    episodes: Episodes = None,
    tuning: Tuning = False,
    out: Annotated[
        Path | None,
        typer.Option(help="The policy's .json or .npz file. Default: a new one in runs."),
    ] = None,
) -> None:
    """Train one agent, for a million steps by default, and save its policy."""
    from nm_envs.bench import run

    if out is not None:
        check_new_file(out)
    with progress_bar(f"{agent} on {env}") as update:
        result = run.train(
            env,
            agent,
            steps=steps,
            cpu_seconds=cpu_seconds,
            seed=seed,
            episodes=episodes,
            tuning=tuning,
            on_progress=update,
            on_checkpoint=lambda _, at: update(at.share, show_return(at.mean_return, at.score)),
        )
    if description := result.policy.describe():
        print(printable(description), end="\n\n")
    print(
        f"{show_return(result.mean_return, result.score)} over {len(result.returns)} episodes,"
        f" after {result.steps:,} steps and {result.cpu_seconds:.1f} CPU seconds"
    )
    path = _free_path(out or Path("runs", _default_name(env, agent)))
    result.save(path)
    print(f"saved {printable(path)}")


def _default_name(env: str, agent: str) -> str:
    from nm_envs.bench.spaces import identifier

    return "-".join(identifier(label.partition(",")[0]) for label in (env, agent)) + ".json"


def _free_path(wanted: Path) -> Path:
    """`wanted`, or a numbered name beside it if that is taken, as it may be since the start."""
    wanted.parent.mkdir(parents=True, exist_ok=True)
    path, number = wanted, 1
    while path.exists():
        number += 1
        path = wanted.with_stem(f"{wanted.stem}-{number}")
    return path
