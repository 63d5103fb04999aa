"""Controls for any environment whose action is one discrete choice."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from nm_envs.core.kernel import Singles
from nm_envs.viewer.controls import (
    LINES,
    Controls,
    Gesture,
    line_at,
    list_shapes,
    panel,
)
from nm_envs.viewer.layout import HEIGHT, WIDTH, Hint
from nm_envs.viewer.seat import Seat
from nm_render import palette
from nm_render.page import Input
from nm_render.scene import Scene, Text

MOST_BUTTONS = 10
ARROWS = {2: ("left", "right"), 3: ("left", "down", "right"), 4: ("left", "down", "right", "up")}


class Chooser(Controls):
    """Controls for one discrete choice."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.chosen: deque[int] = deque()  # a slow frame may bring several

    def open_choices(self) -> list[int]:
        """The choices that the observation's mask allows."""
        start, count = self.seat.interface.mask_at, self.seat.interface.choices
        is_open = self.seat.observation[start : start + count] if start >= 0 else np.ones(count)
        return np.flatnonzero(is_open).tolist()

    def action(self) -> Singles | None:
        return np.array([self.chosen.popleft()], np.float32) if self.chosen else None


class Buttons(Chooser):
    """A few choices, each with a key. A press takes one step, and a held key repeats."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        count = seat.interface.choices
        self._arrows = ARROWS.get(count, ())
        self.hints = [("digits", "act; hold to repeat"), ("click", "act")]

    def read(self, gesture: Gesture) -> None:
        choices = self.open_choices()
        by_key = {key: choice for choice in choices for key in self._keys(choice)}
        self.chosen += (by_key[key] for key in gesture.keys.pressed if key in by_key)
        lines = map(line_at, gesture.side_clicks)
        self.chosen += (choices[line] for line in lines if line is not None and line < len(choices))

    def side(self) -> Scene:
        name, first = self.seat.interface.controls[0][:2]
        lines = [
            f"{name} {int(first) + choice}:   press {' or '.join(self._keys(choice))}"
            for choice in self.open_choices()
        ]
        return panel("Choose", list_shapes(lines))

    def _keys(self, choice: int) -> tuple[str, ...]:
        return str(choice), *self._arrows[choice : choice + 1]


class Menu(Chooser):
    """Many choices in a list, which typing narrows down."""

    takes_text = True
    hints = (("type", "search"), ("up down", "select"), ("enter", "choose"), ("click", "choose"))

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._search, self._selected = "", 0
        self._matches = self._find()

    def label(self, choice: int) -> str:
        """A choice in words."""
        name, first = self.seat.interface.controls[0][:2]
        return f"{name} {int(first) + choice}"

    def read(self, gesture: Gesture) -> None:
        keys = gesture.keys
        search = _edited(self._search, keys)
        if search != self._search or self._found_at != self.seat.steps:
            self._search, self._selected = search, 0
            self._matches = self._find()
        moves = {"up": -1, "down": 1, "page up": -LINES, "page down": LINES}
        self._selected += sum(moves.get(key, 0) for key in keys.pressed)
        self._selected = max(min(self._selected, len(self._matches) - 1), 0)
        first = self._selected // LINES * LINES
        picks = [first + line for line in map(line_at, gesture.side_clicks) if line is not None]
        for pick in picks + [self._selected] * ("return" in keys.pressed):
            if pick < len(self._matches):
                self.chosen.append(self._matches[pick])
                self._search = ""

    def side(self) -> Scene:
        first = self._selected // LINES * LINES
        lines = [self.label(choice) for choice in self._matches[first : first + LINES]]
        count = Text(
            (WIDTH - 20, HEIGHT - 24), f"{len(self._matches):,}", palette.MUTED, 20, "right"
        )
        shapes = list_shapes(lines, self._selected - first)
        return panel(f"Search: {self._search}|", [*shapes, count])

    def _find(self) -> list[int]:
        """The open choices that hold all the words searched for, whole words first."""
        self._found_at, words = self.seat.steps, self._search.casefold().split()
        labels = {choice: self.label(choice).casefold() for choice in self.open_choices()}
        found = [choice for choice, label in labels.items() if all(word in label for word in words)]
        return sorted(found, key=lambda at: not set(words) <= set(labels[at].strip("?.!").split()))


class Keypad(Chooser):
    """A choice that is a number."""

    hints: Sequence[Hint] = (("digits", "type a number"), ("enter", "choose it"))

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._digits = ""
        self._low, self._high = map(int, seat.interface.controls[0][1:3])

    def read(self, gesture: Gesture) -> None:
        self._digits = "".join(filter(str.isdecimal, _edited(self._digits, gesture.keys)))[:9]
        if "return" in gesture.keys.pressed and self._is_valid():
            self.chosen.append(int(self._digits) - self._low)
            self._digits = ""

    def side(self) -> Scene:
        colour = palette.INK if self._is_valid() or not self._digits else palette.RED
        title = f"Type a {self.seat.interface.controls[0].name} from {self._low} to {self._high}"
        return panel(title, [Text((WIDTH / 2, HEIGHT / 2), f"{self._digits}|", colour, 80)])

    def _is_valid(self) -> bool:
        return bool(self._digits) and self._low <= int(self._digits) <= self._high


def _edited(text: str, keys: Input) -> str:
    """A line of typing after one frame's keys."""
    return (text[: max(len(text) - keys.pressed.count("backspace"), 0)] + keys.typed)[:40]
