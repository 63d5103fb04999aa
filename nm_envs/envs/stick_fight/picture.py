"""A bout as a scene."""

from nm_envs.envs.stick_fight.bout import BOUT_STEPS, RING_EDGE, Bout, is_out
from nm_envs.physics import figure
from nm_envs.physics.bridge import STEP_SECONDS
from nm_envs.physics.figure import BODIES, HEAD, LEFT_FOREARM, RIGHT_FOREARM, TORSO
from nm_envs.physics.ring import GLOVE_RADIUS
from nm_render import palette
from nm_render.scene import Circle, Line, Scene, Shape, Text, box

NAMES, COLOURS = ("Blue", "Orange"), (palette.BLUE, palette.ORANGE)
VIEW_WIDTH = 4.8  # m
BOARD_HEIGHT = 2.45  # m
FLASH_STEPS = 8


def bout_scene(lane: Bout) -> Scene:
    """The ring, the figures, a flash where a blow has landed, and the score."""
    rig = lane.ring.rig
    shapes: list[Shape] = [
        box(-VIEW_WIDTH, -1.0, VIEW_WIDTH, 0.0, palette.FAINT),
        box(-RING_EDGE, -0.25, RING_EDGE, 0.0, palette.MUTED),
        *(Line([(-RING_EDGE, y), (RING_EDGE, y)], palette.FAINT, 0.025) for y in (0.4, 0.8, 1.2)),
        *(Line([(x, 0.0), (x, 1.3)], palette.MUTED, 0.07) for x in (-RING_EDGE, RING_EDGE)),
    ]
    for side in range(2):
        for body, step in zip((TORSO, HEAD), lane.struck_at[side], strict=True):
            if step and (age := (lane.steps - step) / FLASH_STEPS) < 1:
                pose = rig.poses[side * BODIES + body]
                shade = palette.blend(palette.YELLOW, palette.PAPER, age)
                shapes.append(Circle((pose.x, pose.y), 0.2 + 0.1 * age, shade))
    for side, colour in enumerate(COLOURS):
        shapes += figure.figure_shapes(rig, side * BODIES, colour)
        shapes.append(Text((2.6 * side - 1.3, BOARD_HEIGHT), str(lane.points[side]), colour, 44))
    for side, colour in enumerate(COLOURS):
        for arm in (LEFT_FOREARM, RIGHT_FOREARM):
            shapes.append(Circle(figure.tip(rig, side * BODIES, arm), GLOVE_RADIUS, colour))
    shapes.append(Text((0.0, BOARD_HEIGHT), _verdict(lane), palette.INK, 24))
    return Scene(shapes, (0.0, 1.15), VIEW_WIDTH)


def _verdict(lane: Bout) -> str:
    if lane.steps < BOUT_STEPS and not (is_out(lane, 0) or is_out(lane, 1)):
        return f"{(BOUT_STEPS - lane.steps) * STEP_SECONDS:.1f} s"
    return f"{NAMES[int(lane.secret < 0)]} wins" if lane.secret else "Draw"
