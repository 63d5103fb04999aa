"""`nm-envs meta-train`."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from nm_envs.cli.bench import Scheduler, Workers
from nm_envs.cli.terminal import printable, progress_bar
from nm_envs.options import number, whole_number


def meta_train(
    out: Annotated[
        Path, typer.Option(help="The run's folder. A run that is there resumes.")
    ] = Path("runs/meta"),
    kind: Annotated[
        Literal["steps", "search"] | None,
        typer.Option(help="Step-by-step rules (the default), or rules that search for parameters."),
    ] = None,
    start: Annotated[
        Literal["classics", "nothing"] | None,
        typer.Option(help="From known methods (the default), or from empty maps."),
    ] = None,
    family: Annotated[
        list[str] | None, typer.Option(help="A module:function to train on as well. Repeatable.")
    ] = None,
    rounds: Annotated[int | None, typer.Option(help="Stop once the run has had so many.")] = None,
    minutes: Annotated[
        float | None, typer.Option(help="Stop after the round that passes this.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Fixes the whole run. Default: 0.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Search for a better learning rule, until stopped. Every round is saved."""
    from nm_agents.meta import session
    from nm_envs.bench.pool import Pool

    last = math.inf if rounds is None else whole_number("rounds", rounds, 1)
    seconds = math.inf if minutes is None else 60 * number("minutes", minutes, 0.001)
    given = {"kind": kind, "start": start, "seed": seed and whole_number("seed", seed)}
    given = {name: value for name, value in given.items() if value is not None}
    pool = Pool(workers, scheduler)
    with session.opened(out, given, family or []) as master, pool:
        state = master.state
        opening = f"resuming after round {state['round']}" if state["round"] else "starting"
        print(
            f"{opening} in {printable(out)}; Ctrl-C stops, and the same command resumes", flush=True
        )
        with progress_bar("meta-train") as update:

            def on_round(share: float) -> None:
                update(share, f"round {state['round']}, {state['candidates']:,} candidates")
                if state["history"][-1][0] == state["round"]:
                    print(_standing(state), flush=True)

            session.train(master, out, pool.map, last, seconds, on_round)
    if master.champion:
        print(f"\n{master.champion.describe()}\n")
        print(f"saved {printable(out / session.CHAMPION)} and {printable(out / session.PICTURE)}")


def _standing(state: dict[str, Any]) -> str:
    curves = {"champion": state["champion"]["curve"]} | state["baselines"]
    scores = ", ".join(f"{name} {sum(curve) / len(curve):.3f}" for name, curve in curves.items())
    return f"round {state['round']}, {state['candidates']:,} candidates: {scores}"
