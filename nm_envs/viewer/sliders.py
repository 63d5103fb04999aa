"""Controls for any environment whose action is a row of numbers."""

from collections.abc import Sequence

import numpy as np

from nm_envs.core.kernel import Floats, Singles
from nm_envs.viewer.controls import (
    LINES,
    PITCH,
    TOP,
    Controls,
    Gesture,
    line_at,
    panel,
)
from nm_envs.viewer.layout import WIDTH, Hint
from nm_envs.viewer.seat import Seat
from nm_render import palette
from nm_render.scene import Circle, Line, Scene, Shape, Text, shortened

MOST_SLIDERS = 20  # on show at once
TRACK = (230, 510)  # where a slider begins and ends
KEY_PAIRS = (("left", "right"), ("down", "up"), *zip("asdghjkl", "qwetyuio", strict=True))


class Sliders(Controls):
    """A slider for each control. Enter takes the action."""

    hints: Sequence[Hint] = (
        ("drag", "set"),
        ("up down", "select"),
        ("left right", "adjust"),
        ("enter", "go"),
    )

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.names, *numbers = zip(*seat.interface.controls, strict=True)
        low, high, levels = np.array(numbers, float)
        self._is_whole = levels > 0
        self.low = np.where(np.isfinite(low), low, np.minimum(high, 1) - 2)
        self.high = np.where(np.isfinite(high), high, np.maximum(self.low, -1) + 2)
        self.values = np.clip(0.0, self.low, self.high)
        self._selected, self._is_due = 0, False

    def read(self, gesture: Gesture) -> None:
        self.drag(gesture)
        for key in gesture.keys.pressed:
            at = self._selected = (self._selected + (key == "down") - (key == "up")) % len(self.low)
            notch = 1 if self._is_whole[at] else (self.high[at] - self.low[at]) / 20
            self.values[at] += notch * ((key == "right") - (key == "left"))
            self.values = self.values.clip(self.low, self.high)
            self._is_due |= key == "return"

    def drag(self, gesture: Gesture) -> None:
        """Select the slider that is clicked, and move it with the pointer."""
        for click in gesture.side_clicks:
            lines = self._lines()
            if (line := line_at(click, self._pitch())) is not None and line < len(lines):
                self._selected = lines[line]
        for x, _ in filter(None, [*gesture.side_clicks, gesture.side_drag]):
            if x > TRACK[0] - 20:
                at = self._selected
                self.values[at] = np.interp(x, TRACK, (self.low[at], self.high[at]))

    def action(self) -> Singles | None:
        is_due, self._is_due = self._is_due, False
        return self.row() if is_due else None

    def setting(self) -> Floats:
        """Where each slider stands."""
        return np.asarray(np.where(self._is_whole, self.values.round(), self.values), np.float64)

    def row(self) -> Singles:
        """The setting as a row of controls, in which choices count from 0."""
        return np.asarray(self.setting() - self.low * self._is_whole, np.float32)

    def side(self) -> Scene:
        shapes: list[Shape] = []
        setting = self.setting()
        for line, at in enumerate(self._lines()):
            y = TOP - line * self._pitch()
            x = float(np.interp(setting[at], (self.low[at], self.high[at]), TRACK))
            colour = palette.ORANGE if at == self._selected and not self.is_live else palette.BLUE
            shapes += [
                Text((20, y), shortened(self.names[at], 24), align="left"),
                Line([(TRACK[0], y), (TRACK[1], y)], palette.FAINT, 5),
                Circle((x, y), 7, colour),
                Text((WIDTH - 20, y), f"{setting[at]:z.2f}", palette.MUTED, 20, "right"),
            ]
        return panel("Your action", shapes)

    def _pitch(self) -> float:
        return PITCH * LINES / max(len(self._lines()), LINES)

    def _lines(self) -> range:
        first = self._selected // MOST_SLIDERS * MOST_SLIDERS
        return range(first, min(first + MOST_SLIDERS, len(self.low)))


class Levers(Sliders):
    """Sliders in real time, which a pair of keys each pushes to its ends."""

    is_live = True

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._held: frozenset[str] = frozenset()
        pairs = zip(KEY_PAIRS, self.names, strict=False)
        self.hints = [*((" ".join(keys), name) for keys, name in pairs), ("drag", "set")]

    def read(self, gesture: Gesture) -> None:
        self.drag(gesture)
        self._held = gesture.keys.held

    def action(self) -> Singles:
        return self.row()

    def setting(self) -> Floats:
        setting = super().setting()
        for at, (less, more) in enumerate(KEY_PAIRS[: len(setting)]):
            if (less in self._held) != (more in self._held):
                setting[at] = self.high[at] if more in self._held else self.low[at]
        return setting
