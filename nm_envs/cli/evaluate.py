"""`nm-envs evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from nm_envs.cli.arguments import ENV_HELP, Episodes, PolicyAgent
from nm_envs.cli.terminal import show_return


def evaluate(
    policy: Annotated[Path, typer.Argument(help="A saved policy.")],
    env: Annotated[str | None, typer.Option(help=f"{ENV_HELP} Default: the policy's.")] = None,
    agent: PolicyAgent = None,
    episodes: Episodes = None,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Replay its run's held-out episodes instead.")
    ] = False,
) -> None:
    """Play a saved policy on episodes that its run never met."""
    from nm_envs.bench.judge import Judge
    from nm_envs.bench.policy_file import read_policy_file
    from nm_envs.bench.seeds import Purpose

    file = read_policy_file(policy, agent)
    judge = Judge(file.stage(env), Purpose.HELD_OUT if held_out else Purpose.FRESH, episodes)
    returns = judge.returns(file.policy)
    print(f"{show_return(returns.mean(), judge.score(returns))} over {len(returns)} episodes")
    if len(returns) > 1:
        error = returns.std(ddof=1) / len(returns) ** 0.5
        print(f"standard error {error:.2g}; worst {returns.min():.4g}, best {returns.max():.4g}")
