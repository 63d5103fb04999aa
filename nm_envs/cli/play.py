"""`nm-envs play`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from nm_envs.cli.arguments import ENV_HELP, PolicyAgent
from nm_envs.viewer import need_display


def play(
    env: Annotated[str, typer.Argument(help=ENV_HELP)],
    policy: Annotated[
        Path | None,
        typer.Option("--policy", "--opponent", help="A saved policy to fight in StickFight."),
    ] = None,
    agent: PolicyAgent = None,
    seed: Annotated[int, typer.Option(help="Fixes the first episode.")] = 0,
) -> None:
    """Play an environment yourself, by keyboard or mouse."""
    from nm_envs.bench.policy_file import load_policy
    from nm_envs.bench.seeds import LARGEST_SEED
    from nm_envs.bench.sources import env_source
    from nm_envs.bench.stage import Stage
    from nm_envs.options import whole_number
    from nm_envs.viewer.game import Game
    from nm_envs.viewer.playback import show
    from nm_envs.viewer.seat import Seat

    source = env_source(env)
    if policy is not None:
        source = replace(source, options=source.options | {"opponent": load_policy(policy, agent)})
    stage = Stage(source, whole_number("seed", seed, 0, LARGEST_SEED))
    need_display("`nm-envs watch ENV --record FILE.gif` to see a policy play")
    with closing(Seat("you" if policy is None else f"you against {policy}", stage)) as seat:
        game = Game(seat, seed)
        show(source.label, game.page, game.update)
