"""Two stick figures on level ground, with gloves, heads and torsos that collide."""

import math
from typing import Annotated, Any

import pymunk

from nm_envs.core.kernel import Ints, Record, kernel
from nm_envs.physics import figure
from nm_envs.physics.bridge import (
    Contacts,
    Rig,
    attach,
    new_space,
    read_contacts,
    read_poses,
    substep,
    watch,
)
from nm_envs.physics.figure import BODIES, HEAD, LEFT_FOREARM, PARTS, RIGHT_FOREARM, TORSO

GLOVE_RADIUS, TORSO_RADIUS = 0.075, 0.075  # m
SKIN_FRICTION = 0.3
FLOOR, FOOT, UPPER_BODY = 1, 2, 4  # collision categories; legs pass each other, as if side by side
LEAST_BLOW = 3.0  # N s; less is a tap
LEAST_SWING = 1.0  # m/s of a glove, against its own torso; an arm that is held out scores nothing
HEAD_WORTH = 2  # a blow to the torso is worth 1


class Ring(Record):
    """The two figures, and the blows of the last step."""

    rig: Rig
    contacts: Contacts
    body_ids: Annotated[Ints, 2 * BODIES]
    # By striker and target (torso, head), in whole N s, so that their order cannot change a sum.
    blows: Annotated[Ints, 2, 2]


def build_ring(ring: Any) -> pymunk.Space:
    """A space with a floor and two figures, attached to `ring`."""
    space = new_space(figure.ITERATIONS)
    floor = pymunk.Poly(space.static_body, [(-10, -1), (10, -1), (10, 0), (-10, 0)])
    floor.friction, floor.filter = 1.0, pymunk.ShapeFilter(categories=FLOOR)
    space.add(floor)
    for group in (1, 2):
        bodies = figure.add_figure(space, pymunk.ShapeFilter(group, FOOT, FLOOR))
        half = abs(PARTS[TORSO].length) / 2
        for shape in (
            pymunk.Segment(bodies[TORSO], (0, -half), (0, half), TORSO_RADIUS),
            pymunk.Circle(bodies[HEAD], figure.HEAD_RADIUS),
            *(
                pymunk.Circle(bodies[arm], GLOVE_RADIUS, (0, -PARTS[arm].length / 2))
                for arm in (LEFT_FOREARM, RIGHT_FOREARM)
            ),
        ):
            shape.friction = SKIN_FRICTION
            shape.filter = pymunk.ShapeFilter(group, UPPER_BODY, UPPER_BODY)
            space.add(shape)
    attach(ring.rig, space, figure.SUBSTEPS)
    watch(ring.contacts, space)
    ring.body_ids[:] = [body.id for body in space.bodies]
    return space


@kernel
def exchange_blows(ring: Ring) -> None:
    """Move on by one step. A blow is the impulse with which a swung glove arrives."""
    ring.blows[:] = 0
    for _ in range(ring.rig.substeps):
        substep(ring.rig)
        for index in range(read_contacts(ring.rig, ring.contacts)):
            touch, impulse = ring.contacts.touches[index], ring.contacts.impulses[index]
            size = math.hypot(impulse[0], impulse[1])
            if touch.is_new and size >= LEAST_BLOW:
                _note_blow(ring, touch.one, touch.other, size)
                _note_blow(ring, touch.other, touch.one, size)
    read_poses(ring.rig)


@kernel
def _note_blow(ring: Ring, striker: int, struck: int, impulse: float) -> None:
    for side in range(2):
        own, foe, ids = side * BODIES, (1 - side) * BODIES, ring.body_ids
        for arm in (LEFT_FOREARM, RIGHT_FOREARM):
            if striker == ids[own + arm] and _swing(ring.rig, own, arm) >= LEAST_SWING:
                ring.blows[side, 0] += round(impulse) * (struck == ids[foe + TORSO])
                ring.blows[side, 1] += round(impulse) * (struck == ids[foe + HEAD])


@kernel
def _swing(rig: Rig, first: int, arm: int) -> float:
    forearm, torso = rig.poses[first + arm], rig.poses[first + TORSO]
    x, y = figure.tip(rig, first, arm)
    vx = forearm.vx - forearm.spin * (y - forearm.y) - torso.vx
    vy = forearm.vy + forearm.spin * (x - forearm.x) - torso.vy
    return math.hypot(vx, vy)


@kernel
def points_scored(ring: Ring, side: int) -> int:
    """What one side's blows of the last step are worth."""
    return int(ring.blows[side, 0] + HEAD_WORTH * ring.blows[side, 1])
