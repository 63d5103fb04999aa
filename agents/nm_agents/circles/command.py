"""`nm-envs grow`."""

from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nm_envs.cli.arguments import check_new_file
from nm_envs.cli.terminal import print_table, printable
from nm_envs.errors import UsageError
from nm_envs.files import write_atomically
from nm_envs.viewer import need_display

if TYPE_CHECKING:
    from nm_agents.circles.stages import Stages
    from nm_envs.envs.circle_data import LabelledPoints

SUFFIXES = (".png", ".gif", ".mp4")
PNG_SIZE = (1800, 1200)


def grow(
    file: Annotated[Path, typer.Argument(help="A table: CSV, TSV or the like.")],
    x: Annotated[str | None, typer.Option(metavar="COLUMN", help="Numbers, drawn across.")] = None,
    y: Annotated[str | None, typer.Option(metavar="COLUMN", help="Numbers, drawn up.")] = None,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="The classes.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="A .png, .gif or .mp4 file, in place of the window.")
    ] = None,
) -> None:
    """Grow a table's points into discs, show their boundary, and print its accuracy."""
    from nm_envs.envs.circle_data import read_points

    if out is not None and out.suffix.lower() not in SUFFIXES:
        raise UsageError(f"--out must end in .png, .gif or .mp4, not {out.name!r}")
    table = read_points(file, x, y, label)
    if out is not None:
        check_new_file(out)
    _report(table)

    from nm_agents.circles.stages import Stages

    if out is None:
        need_display("--out FILE.png or --out FILE.gif")
        _show(Stages(table), file.name)
    else:
        _write(Stages(table), out)
        print(f"saved {printable(out)}")


def _report(table: "LabelledPoints") -> None:
    from nm_agents.circles.accuracy import FOLDS, accuracies

    rows, (x, y, label) = len(table.colours), table.columns
    print(printable(f"{rows:,} rows of {x} and {y}, in {len(table.classes)} classes of {label}"))
    if table.incomplete:
        print(f"rows left out for a missing cell: {table.incomplete:,}")
    results = accuracies(table.values, table.colours).items()
    header = "classifier", f"{min(FOLDS, rows)}-fold accuracy"
    print_table(header, [(name, f"{share:.1%}") for name, share in results], numbers_from=1)


def _show(stages: "Stages", title: str) -> None:
    from nm_agents.circles.stages import FPS
    from nm_render.window import Window

    with closing(Window(f"{title} (Esc closes)", FPS)) as window:
        while True:
            for scene, frames in stages.scenes():
                for _ in range(frames):
                    if "escape" in window.show(scene).pressed or not window.is_open:
                        return


def _write(stages: "Stages", path: Path) -> None:
    import imageio.v3 as imageio

    from nm_agents.circles.stages import FPS
    from nm_render.canvas import pixels
    from nm_render.recorder import record

    if path.suffix.lower() == ".png":
        write_atomically(
            path, imageio.imwrite("<bytes>", pixels(stages.summary(), PNG_SIZE), extension=".png")
        )
    else:
        held = ([pixels(scene)] * frames for scene, frames in stages.scenes())
        record(chain.from_iterable(held), path, FPS)
