"""`nm-envs train`."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from nm_envs.viewer import need_display

if TYPE_CHECKING:
    from nm_envs.bench.policy import Policy
    from nm_envs.bench.run import Run
    from nm_envs.viewer.champions import ChampionWindow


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
    watch: Annotated[
        bool, typer.Option("--watch", help="Show the best policy so far in a window.")
    ] = False,
) -> None:
    """Train one agent, for a million steps by default, and save its policy."""
    from nm_envs.bench import run

    if out is not None:
        check_new_file(out)
    with ExitStack() as stack:
        window = stack.enter_context(closing(_open_window(env, seed))) if watch else None
        with progress_bar(f"{agent} on {env}") as update:

            def on_checkpoint(champion: "Policy", at: run.Checkpoint) -> None:
                note = show_return(at.mean_return, at.score)
                update(at.share, note)
                if window is not None:
                    window.offer(f"{at.share:.0%} trained: mean {note}", champion)

            result = run.train(
                env,
                agent,
                steps=steps,
                cpu_seconds=cpu_seconds,
                seed=seed,
                episodes=episodes,
                tuning=tuning,
                on_progress=update,
                on_checkpoint=on_checkpoint,
            )
        _report(result, out or Path("runs", _default_name(env, agent)))
        if window is not None:
            note = show_return(result.mean_return, result.score)
            window.offer(f"trained: mean {note}", result.policy)
            window.wait()


def _open_window(env: str, seed: int) -> "ChampionWindow":
    from nm_envs.viewer.champions import ChampionWindow

    need_display("`nm-envs watch --policy FILE --record FILE.gif` after training")
    return ChampionWindow(env, seed)


def _report(result: "Run", wanted: Path) -> None:
    path = _free_path(wanted)
    try:
        result.save(path)  # first, since printing may fail, as into a closed pipe
    finally:
        _print_outcome(result)
    print(f"saved {printable(path)}", flush=True)


def _print_outcome(result: "Run") -> None:
    if description := result.policy.describe():
        print(printable(description), end="\n\n")
    print(
        f"{show_return(result.mean_return, result.score)} over {len(result.returns)} episodes,"
        f" after {result.steps:,} steps and {result.cpu_seconds:.1f} CPU seconds"
    )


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
