import imageio.v2 as imageio
import numpy as np
import pytest
from PIL import Image, ImageSequence

from nm_render.canvas import pixels
from nm_render.palette import BLUE
from nm_render.recorder import record
from nm_render.scene import Circle, Scene


def frames(count):
    return [
        pixels(Scene([Circle((at / 8, 0), 0.3, BLUE)], (1, 0), 4), (90, 60)) for at in range(count)
    ]


def read_gif(path):
    with Image.open(path) as gif:
        return [
            (np.array(each.convert("RGB"), int), each.info["duration"])
            for each in ImageSequence.Iterator(gif)
        ]


def test_a_gif_shows_each_frame_for_its_time(tmp_path):
    first, second, third = frames(3)
    record(iter([first, second, second, third]), tmp_path / "a.GIF", 10)
    shown, times = zip(*read_gif(tmp_path / "a.GIF"), strict=True)
    assert times == (100, 200, 100)
    assert np.abs(np.array(shown) - [first, second, third]).max() < 20


@pytest.mark.parametrize("fps", [30, 120])
def test_a_gif_keeps_time_at_rates_that_it_cannot_state(tmp_path, fps):
    record(frames(12), tmp_path / "a.gif", fps)
    times = [time for _, time in read_gif(tmp_path / "a.gif")]
    assert sum(times) == pytest.approx(12_000 / fps, abs=20)
    assert min(times) >= 20


def test_an_mp4_holds_every_frame(tmp_path):
    record(frames(6), tmp_path / "a.mp4", 12)
    with imageio.get_reader(tmp_path / "a.mp4") as video:
        assert video.get_meta_data()["fps"] == 12
        assert np.abs(np.array(list(video.iter_data()), int) - frames(6)).mean() < 3


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
def test_an_interruption_leaves_the_folder_as_it_was(tmp_path, name):
    def interrupted():
        yield from frames(3)
        raise KeyboardInterrupt

    (tmp_path / name).write_text("mine")
    with pytest.raises(KeyboardInterrupt):
        record(interrupted(), tmp_path / name, 10)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_another_suffix_or_no_frames_is_refused(tmp_path):
    with pytest.raises(ValueError, match="must end in"):
        record(frames(1), tmp_path / "a.avi", 10)
    with pytest.raises(ValueError, match="at least one frame"):
        record([], tmp_path / "a.gif", 10)
