"""Frames into a GIF or MP4 file, one at a time, so that memory does not grow with its length."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np

from nm_render.page import Frame

SUFFIXES = (".gif", ".mp4")
SHORTEST_DELAY = 2  # hundredths of a second; browsers play anything shorter slowly
LONGEST_DELAY = 2**16 - 1
CLEAR = 255  # the palette entry that lets the previous frame show through


def record(frames: Iterable[Frame], path: Path, fps: float) -> None:
    """Write frames of one size in the format of the suffix. A failure leaves `path` as it was."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"a recording's name must end in .gif or .mp4, not {path.name!r}")
    draft = path.with_name(f".{uuid.uuid4().hex}{suffix}")
    try:
        draft.touch()  # a folder that cannot be written fails here, before any frame is drawn
        frames = iter(frames)
        first = next(frames, None)
        if first is None:
            raise ValueError("a recording needs at least one frame")
        write = _write_gif if suffix == ".gif" else _write_mp4
        write(chain([first], frames), draft, fps, (first.shape[1], first.shape[0]))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_mp4(frames: Iterable[Frame], path: Path, fps: float, size: tuple[int, int]) -> None:
    import imageio.v2 as imageio

    options = {"fps": fps, "macro_block_size": 2, "output_params": ["-preset", "veryfast"]}
    with closing(imageio.get_writer(path, **options)) as writer:  # type: ignore[arg-type]
        for frame in frames:
            writer.append_data(frame)


def _write_gif(frames: Iterable[Frame], path: Path, fps: float, size: tuple[int, int]) -> None:
    # Pillow's own `save` holds every frame until the last, so its encoder is called per frame.
    from PIL import GifImagePlugin, Image, ImageChops

    with path.open("wb") as file:
        file.writelines(GifImagePlugin.getheader(Image.new("P", size), info={"loop": 0})[0])
        previous, settings = None, {"disposal": 1, "include_color_table": True}
        for frame, delay in _delays(frames, fps):
            image = Image.fromarray(frame)
            change = ImageChops.difference(image, previous) if previous else None
            area = (change.getbbox() or (0, 0, 1, 1)) if change else (0, 0, *size)
            patch = image.crop(area).quantize(CLEAR, Image.Quantize.FASTOCTREE)
            patch.putpalette(bytes(patch.getpalette() or ()).ljust(3 * 256, b"\0"))
            if change:
                same = change.crop(area).point(lambda gap: 255 * bool(gap)).convert("L")
                patch.paste(CLEAR, mask=same.point(lambda gap: 255 * (not gap)))
                settings["transparency"] = CLEAR
            file.writelines(
                GifImagePlugin.getdata(patch, area[:2], duration=10 * delay, **settings)
            )
            previous = image
        file.write(b";")


def _delays(frames: Iterable[Frame], fps: float) -> Iterator[tuple[Frame, int]]:
    """The frames that a GIF can show, each with its time in hundredths of a second."""
    held, since, now = None, 0, 0
    for count, frame in enumerate(frames, 1):
        if held is None or not np.array_equal(frame, held):
            if held is not None and now - since >= SHORTEST_DELAY:
                yield held, min(now - since, LONGEST_DELAY)
                since = now
            held = frame.copy()
        now = round(100 * count / fps)
    if held is not None:
        yield held, min(max(now - since, SHORTEST_DELAY), LONGEST_DELAY)
