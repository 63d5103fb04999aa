"""Make the pictures in docs/images.

    python benchmarks/gallery.py

gallery.gif shows six references at play. viewer.png is the viewer on a node map trained here.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import nm_envs
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.viewer.layout import WHITE
from nm_envs.viewer.playback import Playback
from nm_envs.viewer.seat import Seat
from nm_render.canvas import pixels
from nm_render.page import Frame, Page, Panel
from nm_render.recorder import record
from nm_render.scene import Text

IMAGES = Path(__file__).parents[1] / "docs" / "images"
LARGEST = 1_500_000  # bytes, for both pictures
SECONDS, FPS = 6, 12.5
TILE, GAP, LABEL, ACROSS = (285, 190), 8, 24, 3  # pixels; tiles
SHOWS = {  # with the seconds that pass before the first frame, and the speed
    "CarDrive": (3, 1),
    "StickWalk": (1, 1),
    "StickFight": (0, 1),
    "CircleGrowth,data=moons,noise=0.1": (0, 4),
    "TwentyQuestions": (0, 1),
    "NumberGuess": (0, 1),
}


def gallery_frames() -> Iterator[Frame]:
    """The references side by side."""
    playbacks = []
    for env, (skipped, speed) in SHOWS.items():
        stage = Stage(env_source(env), 0)
        playbacks.append(Playback([Seat(env, stage, stage.reference())], 0, speed))
        playbacks[-1].run(skipped)
    width, height = TILE[0] + GAP, TILE[1] + LABEL
    corners = [(width * (at % ACROSS), height * (at // ACROSS)) for at in range(len(SHOWS))]
    labels = [
        Text((x + TILE[0] / 2, y + TILE[1] + 11), env.partition(",")[0])
        for env, (x, y) in zip(SHOWS, corners, strict=True)
    ]
    size = ACROSS * width - GAP, corners[-1][1] + height
    for _ in range(round(SECONDS * FPS)):
        panels = [
            Panel(playback.seats[0].picture(), corner, TILE[0] / 600)
            for playback, corner in zip(playbacks, corners, strict=True)
        ]
        large = pixels(Page(panels, labels, size, WHITE), (2 * size[0], 2 * size[1]))
        yield np.asarray(Image.fromarray(large).reduce(2))  # keeps small words legible
        for playback in playbacks:
            playback.run(1 / FPS)


def viewer_frame() -> Frame:
    """The viewer's page, three seconds into a node map's drive."""
    run = nm_envs.train("CarDrive", "nodemap,max_nodes=18", steps=1_000_000, tuning=True)
    playback = Playback([Seat("car.json", run.file.stage(), run.policy)], 0)
    playback.run(3)
    return pixels(playback.page())


def main() -> None:
    """Write the pictures, and check their size."""
    IMAGES.mkdir(parents=True, exist_ok=True)
    gallery, viewer = IMAGES / "gallery.gif", IMAGES / "viewer.png"
    record(gallery_frames(), gallery, FPS)
    Image.fromarray(viewer_frame()).save(viewer, optimize=True)
    total = gallery.stat().st_size + viewer.stat().st_size
    print(f"{total:,} bytes")
    if total > LARGEST:
        raise SystemExit(f"the pictures should stay under {LARGEST:,} bytes")


if __name__ == "__main__":
    main()
