"""Where everything goes on the viewer's page."""

import textwrap
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from nm_envs.bench.policy import Policy
from nm_envs.viewer.seat import Seat
from nm_render import palette
from nm_render.page import Page, Panel
from nm_render.scene import FRAME_SIZE, Line, Scene, Shape, Text, box, shortened

Hint = tuple[str, str]  # a key, and what it does

WIDTH, HEIGHT = FRAME_SIZE
WHITE = (255, 255, 255)
GAP, HEADER, ROW, HINT_ROW = 12, 52, 18, 26  # pixels
CELL = 200  # pixels for a named observation
MOST_FIELDS, FEW_FIELDS = 42, 18  # all are shown up to the first number, and past it the second
SEATS_ACROSS = 3
LETTER = 7.2  # pixels; roughly the width of one in a hint


def page(
    seats: Sequence[Seat], sides: Sequence[Scene | None], status: str, hints: Sequence[Hint] = ()
) -> Page:
    """A card for each seat, above the keys. Each scene's panel is followed by its side's, if any.

    A lone seat has its side picture on the right, and several have theirs underneath.
    """
    has_sides = any(side is not None for side in sides)
    is_wide = has_sides and len(seats) == 1
    width = 2 * WIDTH + GAP if is_wide else WIDTH
    pictures = HEIGHT + (HEIGHT + GAP) * (has_sides and not is_wide)
    columns = width // CELL
    readings = list(map(_readings, seats))
    rows = -(-len(readings[0]) // columns)
    height = HEADER + pictures + GAP + rows * ROW

    panels: list[Panel] = []
    shapes: list[Shape] = []
    for index, (seat, side) in enumerate(zip(seats, sides, strict=True)):
        row, column = divmod(index, SEATS_ACROSS)
        left, top = GAP + column * (width + GAP), row * height
        panels.append(Panel(seat.picture(), (left, top + HEADER)))
        if side is not None:
            across, down = (WIDTH + GAP, 0) if is_wide else (0, HEIGHT + GAP)
            panels.append(Panel(side, (left + across, top + HEADER + down)))
        shapes += _header(seat, left, top, status if index == 0 else "")
        shapes += _table(readings[index], left, top + HEADER + pictures + GAP + 4, rows)
    right, bottom = GAP + min(len(seats), SEATS_ACROSS) * (width + GAP), top + height + 6
    keys, keys_height = _keys(hints, right, bottom)
    return Page(panels, shapes + keys, (right, bottom + keys_height), WHITE)


def policy_picture(policy: Policy | None) -> Scene | None:
    """A policy's own picture, or else its description, if it has either."""
    if policy is None:
        return None
    scene = policy.scene()
    return scene if scene and scene.shapes else _description(policy) or scene


@lru_cache(maxsize=16)
def _description(policy: Policy) -> Scene | None:
    lines = (policy.describe() or "").splitlines()[:20]
    wrapped = [part for line in lines for part in textwrap.wrap(line[:2000], 72) or [""]]
    shown = wrapped if len(wrapped) < 18 else [*wrapped[:16], "…"]
    shapes = [Text((-284, 176 - 22 * row), line, align="left") for row, line in enumerate(shown)]
    return Scene(shapes, (0, 0), WIDTH) if shapes else None


def _header(seat: Seat, left: int, top: int, status: str) -> list[Shape]:
    progress = f"step {seat.steps}    reward {round(seat.reward, 4):z.4g}    {seat.ending}"
    return [
        Text((left, top + 18), shortened(seat.title, 46), size=24, align="left"),
        Text(
            (left + WIDTH, top + 18),
            f"return {round(seat.total, 3):z.5g}",
            palette.BLUE,
            24,
            "right",
        ),
        Text((left, top + 39), progress, palette.MUTED, 18, "left"),
        Text((left + WIDTH, top + 39), status, palette.MUTED, 18, "right"),
    ]


def _readings(seat: Seat) -> list[tuple[str, str]]:
    """The named observations, masks apart. Of very many, those that changed last."""
    fields, more = seat.unmasked, []
    if len(fields) > MOST_FIELDS:
        more = [(f"and {len(fields) - FEW_FIELDS + 1:,} more", "")]
        newest = np.argsort(-seat.changed_at[fields], kind="stable")[: FEW_FIELDS - 1]
        fields = np.sort(fields[newest])
    return [(seat.interface.fields[at].name, _figure(seat.observation[at])) for at in fields] + more


def _table(cells: Sequence[tuple[str, str]], left: int, top: int, rows: int) -> list[Shape]:
    shapes: list[Shape] = []
    for index, (name, value) in enumerate(cells):
        x, y = left + CELL * (index // rows), top + ROW * (index % rows)
        shapes += [
            Text((x, y), shortened(name, 21), palette.MUTED, 17, "left"),
            Text((x + CELL - 16, y), value, size=17, align="right"),
        ]
    return shapes


def _figure(value: float) -> str:
    return f"{value:z.2f}" if abs(value) < 1000 else f"{value:.3g}"


def _keys(hints: Sequence[Hint], right: int, top: int) -> tuple[list[Shape], int]:
    """Key caps with their meanings, in as many rows as they need; and the height of those."""
    if not hints:
        return [], 0
    shapes: list[Shape] = [Line([(0, top), (right, top)], palette.FAINT)]
    x, y = float(GAP), top + 4 + HINT_ROW // 2
    for key, meaning in hints:
        cap, words = LETTER * len(key) + 12, LETTER * len(meaning) + 18
        if x + cap + words > right:
            x, y = GAP, y + HINT_ROW
        shapes += [
            box(x, y - 10, x + cap, y + 9, palette.FAINT),
            Text((x + cap / 2, y), key, size=18),
            Text((x + cap + 5, y), meaning, palette.MUTED, 18, "left"),
        ]
        x += cap + words
    return shapes, y + HINT_ROW // 2 + 4 - top
