"""`nm-envs watch`."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nm_envs.cli.arguments import ENV_HELP, PolicyAgent, check_new_file
from nm_envs.cli.terminal import printable
from nm_envs.errors import UsageError
from nm_envs.viewer import need_display

if TYPE_CHECKING:
    from nm_envs.bench.policy import Policy
    from nm_envs.bench.stage import Stage
    from nm_envs.viewer.playback import Playback

MOST_POLICIES = 9
FIXED = ("reference", "random")  # policies that need no file


def watch(
    env: Annotated[str | None, typer.Argument(help=f"{ENV_HELP} Default: the policy's.")] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="A saved policy, 'random' or 'reference' (the default). Repeat to compare.",
        ),
    ] = None,
    agent: PolicyAgent = None,
    seed: Annotated[int, typer.Option(help="Fixes the first episode.")] = 0,
    speed: Annotated[float, typer.Option(help="A multiple of the usual speed.")] = 1.0,
    record: Annotated[
        Path | None, typer.Option(help="Write one episode as .gif or .mp4, with no window.")
    ] = None,
) -> None:
    """Watch policies play, in a window or a recording."""
    from nm_envs.bench.seeds import LARGEST_SEED
    from nm_envs.options import number, whole_number
    from nm_envs.viewer.playback import FASTEST, SLOWEST, Playback, show
    from nm_envs.viewer.seat import Seat
    from nm_render.recorder import SUFFIXES

    whole_number("seed", seed, 0, LARGEST_SEED)
    number("speed", speed, SLOWEST, FASTEST)
    if record is not None and record.suffix.lower() not in SUFFIXES:
        raise UsageError(f"--record must end in .gif or .mp4, not {record.name!r}")
    names = policy or ["reference"]
    stage, policies = _cast(env, names, agent, seed)
    if record is None:
        need_display("--record FILE.gif or --record FILE.mp4")
    else:
        check_new_file(record)
    with ExitStack() as stack:
        seats = [
            stack.enter_context(closing(Seat(name, stage, each)))
            for name, each in zip(names, policies, strict=True)
        ]
        playback = Playback(seats, seed, speed)
        if record is None:
            show(stage.source.label, playback.page, playback.update)
        else:
            _record(playback, record)


def _cast(
    env: str | None, names: list[str], agent: str | None, seed: int
) -> tuple["Stage", list["Policy"]]:
    """The policies, and the one stage that they share: that of the first saved one, if any."""
    from nm_envs.bench.policy import RandomPolicy
    from nm_envs.bench.policy_file import read_policy_file
    from nm_envs.bench.sources import env_source
    from nm_envs.bench.stage import Stage

    if len(names) > MOST_POLICIES:
        raise UsageError(f"at most {MOST_POLICIES} policies fit side by side, not {len(names)}")
    files = {
        at: read_policy_file(name, agent) for at, name in enumerate(names) if name not in FIXED
    }
    if files:
        stage = next(iter(files.values())).stage(env)
    elif env is None:
        raise UsageError("name an environment, as in: nm-envs watch CarDrive")
    else:
        stage = Stage(env_source(env), seed)
    if "reference" in names and stage.simulation is None:
        raise UsageError(f"{stage.source.label} has no reference; give --policy FILE or random")
    for at, file in files.items():
        if not file.policy.interface.fits(stage.interface):
            raise UsageError(
                f"{names[at]} is for {file.env}; {stage.source.label} has other spaces"
            )
    policies = []
    for at, name in enumerate(names):
        if at in files:
            policies.append(files[at].policy)
        else:
            policies.append(
                RandomPolicy(stage.interface) if name == "random" else stage.reference()
            )
    return stage, policies


def _record(playback: "Playback", path: Path) -> None:
    from nm_envs.core.env import replay_fps
    from nm_envs.viewer.playback import RECORDING_FPS
    from nm_render.recorder import record

    fps = min(
        (replay_fps(playback.seats[0].env) or playback.pace.fps) * playback.pace.speed,
        RECORDING_FPS,
    )
    record(playback.frames(fps), path, fps)
    for seat in playback.seats:
        print(f"{printable(seat.title)}: return {seat.total:.4g} in {seat.steps:,} steps")
    print(f"saved {printable(path)}")
