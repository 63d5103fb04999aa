"""Policies playing side by side on one seed, in a window or into a recording."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from nm_envs.viewer import layout
from nm_envs.viewer.seat import Seat
from nm_render.canvas import pixels
from nm_render.page import Frame, Input, Page
from nm_render.window import Window

WINDOW_FPS, RECORDING_FPS = 50, 25
SLOWEST, FASTEST = 1 / 16, 64
REST_SECONDS = 2.0  # the end of an episode stays on show for this long
FASTER_KEYS, SLOWER_KEYS = {"+", "=", "[+]"}, {"-", "[-]"}
HINTS = (
    ("space", "pause"),
    ("right", "one step"),
    ("- +", "speed"),
    ("r", "restart"),
    ("n", "new seed"),
    ("esc", "quit"),
)


class Pace:
    """Turns frames into steps, at some multiple of an environment's own rate."""

    def __init__(self, fps: float, speed: float = 1.0) -> None:
        self.fps, self.speed, self.is_paused = fps, speed, False
        self._owed = 0.0

    def press(self, key: str) -> None:
        """Change the speed, if this is a key that does."""
        factor = 2 if key in FASTER_KEYS else 0.5 if key in SLOWER_KEYS else 1
        self.speed = min(max(self.speed * factor, SLOWEST), FASTEST)

    def steps(self, seconds: float) -> int:
        """How many steps fall due in the next `seconds`."""
        if self.is_paused:
            return 0
        due, self._owed = divmod(self._owed + seconds * self.fps * self.speed + 1e-9, 1)
        return int(due)

    def __str__(self) -> str:
        return "paused" if self.is_paused else f"speed {self.speed:g}x"


class Playback:
    """Some seats, which start and step together."""

    def __init__(self, seats: Sequence[Seat], seed: int, speed: float = 1.0) -> None:
        self.seats, self.pace = seats, Pace(seats[0].fps, speed)
        self.restart(seed)

    @property
    def has_ended(self) -> bool:
        """Whether every seat's episode is over."""
        return all(seat.ending and not seat.is_replaying for seat in self.seats)

    def restart(self, seed: int) -> None:
        """Begin an episode in every seat."""
        self.seed, self.rested = seed, 0.0
        for seat in self.seats:
            seat.restart(seed)

    def run(self, seconds: float) -> None:
        """Let some time pass."""
        self.rested += seconds * (self.has_ended and not self.pace.is_paused)
        for seat in self.seats:
            seat.pass_time(seconds * self.pace.speed * (not self.pace.is_paused))
        for _ in range(0 if self._is_replaying else self.pace.steps(seconds)):
            if not self._is_replaying:
                self._step()

    def update(self, given: Input) -> None:
        """Obey the keys, and move on by one frame of the window."""
        for key in given.pressed:
            self.pace.press(key)
            if key == "space":
                self.pace.is_paused = not self.pace.is_paused
            elif key == "right":
                self.pace.is_paused = True
                self._step()
                for seat in self.seats:
                    seat.pass_time(math.inf)
            elif key in ("r", "n"):
                self.restart(self.seed + (key == "n"))
        self.run(1 / WINDOW_FPS)
        if self.rested >= REST_SECONDS:
            self.restart(self.seed + 1)

    def page(self, hints: Sequence[layout.Hint] = HINTS) -> Page:
        """All the seats as they are now."""
        sides = [layout.policy_picture(seat.policy) for seat in self.seats]
        return layout.page(self.seats, sides, f"seed {self.seed}    {self.pace}", hints)

    def frames(self, fps: float) -> Iterator[Frame]:
        """The rest of the episode, for a recording."""
        size = self.page(()).size
        while not self.has_ended:
            yield pixels(self.page(()), size)
            self.run(1 / fps)
        yield from [pixels(self.page(()), size)] * max(1, round(REST_SECONDS * fps))

    @property
    def _is_replaying(self) -> bool:
        return any(seat.is_replaying for seat in self.seats)

    def _step(self) -> None:
        for seat in self.seats:
            seat.step()


def show(title: str, page: Callable[[], Page], update: Callable[[Input], None]) -> None:
    """Keep a window going until the user closes it or presses Escape."""
    with closing(Window(title, WINDOW_FPS)) as window:
        while True:
            given = window.show(page())
            if not window.is_open or "escape" in given.pressed:
                return
            update(given)
