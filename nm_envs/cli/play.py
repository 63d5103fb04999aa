"""`nm-envs play`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from nm_envs.cli.arguments import ENV_HELP, PolicyAgent
from nm_envs.errors import UsageError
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
    from nm_envs.bench.policy_file import read_policy_file
    from nm_envs.bench.seeds import LARGEST_SEED
    from nm_envs.bench.sources import env_source
    from nm_envs.bench.stage import Stage
    from nm_envs.options import whole_number
    from nm_envs.viewer.game import Game
    from nm_envs.viewer.playback import show
    from nm_envs.viewer.seat import Seat

    source = env_source(env)
    stage = Stage(source, whole_number("seed", seed, 0, LARGEST_SEED))
    if policy is not None:
        if not hasattr(stage.simulation, "opponent"):
            raise UsageError(f"{env} has no opponent; to see the policy play, use `nm-envs watch`")
        file = read_policy_file(policy, agent)
        file.stage(source)  # refuses a policy with other spaces
        stage = Stage(replace(source, options=source.options | {"opponent": file.policy}), seed)
    need_display("`nm-envs watch ENV --record FILE.gif` to see a policy play")
    with closing(Seat("you" if policy is None else f"you against {policy}", stage)) as seat:
        game = Game(seat, seed)
        show(source.label, game.page, game.update)
