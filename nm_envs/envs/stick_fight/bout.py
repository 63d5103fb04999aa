"""The rules of a bout between two sides. Side 0 starts on the left."""

from typing import Annotated

import numpy as np

from nm_envs.core.kernel import Floats, Ints, Singles, clip, kernel
from nm_envs.core.simulation import RUNNING, TERMINATED, Lane
from nm_envs.core.streams import between
from nm_envs.physics import figure
from nm_envs.physics.bridge import restart
from nm_envs.physics.figure import BODIES, CONTROLS, HEAD, LEFT_FOREARM, LEFT_SHIN, TORSO
from nm_envs.physics.ring import Ring, exchange_blows, points_scored
from nm_envs.physics.senses import (
    BEAT_FIELDS,
    BEAT_STEPS,
    BODY_FIELDS,
    CONTACTS,
    SPEED_UNIT,
    beat,
    sense_body,
)

BOUT_STEPS = 500
RING_EDGE = 2.0  # m from the middle
FIRST_PLACES = (0.55, 0.85)  # m from the middle; the nearest and the farthest
FIRST_STANCE = 0.2  # rad; each hip starts this far from rest, the left one ahead
START_NOISE = 0.04  # rad
POINT_UNIT = 200.0  # points that are worth as much as the win

FIELDS = {
    **BODY_FIELDS,
    "distance": (0.0, 4.5),
    "foe_speed": (-4.0, 4.0),
    "foe_angle": (-1.0, 1.0),
    "foe_hip_height": (0.0, 2.0),
    **{
        f"foe_{hand}_glove_{axis}": bounds
        for hand in ("left", "right")
        for axis, bounds in (("ahead", (-1.0, 3.0)), ("above", (-1.5, 1.5)))
    },
    "room": (0.0, 4.0),
    "lead": (-3.0, 3.0),
    "clock": (0.0, 1.0),
    **BEAT_FIELDS,
}
BOUNDS = np.array(list(FIELDS.values()))
DISTANCE, FOE_SPEED, FOE_ANGLE, FOE_HIP_HEIGHT, FOE_GLOVES = len(BODY_FIELDS) + np.arange(5)
ROOM, LEAD, CLOCK, BEAT_SIN, BEAT_COS = range(len(FIELDS) - 5, len(FIELDS))


class Bout(Lane):
    """One bout. Its secret is the outcome for side 0: 1 for a win, 0 for a draw, -1 for a loss."""

    points: Annotated[Ints, 2]
    struck_at: Annotated[Ints, 2, 2]  # by side and target: the step of the last blow taken, or 0
    first_beats: Annotated[Floats, 2]
    first_angles: Annotated[Floats, BODIES]
    foe_observation: Annotated[Singles, len(FIELDS)]  # side 1's, when it is an opponent
    foe_action: Annotated[Singles, CONTROLS]
    ring: Ring


@kernel
def open_bout(lane: Bout) -> None:
    """Stand the figures face to face, each a little differently."""
    angles = lane.first_angles
    for side in range(2):
        for body in range(BODIES):
            angles[body] = figure.RESTS[body] + between(lane.random, -START_NOISE, START_NOISE)
        angles[figure.LEFT_THIGH] += FIRST_STANCE
        angles[figure.RIGHT_THIGH] -= FIRST_STANCE
        place = between(lane.random, FIRST_PLACES[0], FIRST_PLACES[1])
        figure.stand(lane.ring.rig, side * BODIES, -figure.facing(side * BODIES) * place, angles)
        lane.first_beats[side] = between(lane.random, 0.0, BEAT_STEPS)
    restart(lane.ring.rig)
    lane.points[:], lane.struck_at[:], lane.secret = 0, 0, 0


@kernel
def is_planted(lane: Bout, side: int, foot: int) -> bool:
    """Whether a side's left (0) or right (1) foot is on the floor."""
    _, height = figure.tip(lane.ring.rig, side * BODIES, LEFT_SHIN + foot)
    return height < figure.LIMB_RADIUS + figure.TOUCHING


@kernel
def is_out(lane: Bout, side: int) -> bool:
    """Whether a side is down, or out of the ring."""
    x, _ = figure.root(lane.ring.rig, side * BODIES, TORSO)
    return abs(x) > RING_EDGE or figure.has_fallen(lane.ring.rig, side * BODIES, 0.0)


@kernel
def fight(lane: Bout, left: Singles, right: Singles) -> tuple[float, int]:
    """Box for a fiftieth of a second. Returns side 0's reward, which is side 1's loss."""
    ring = lane.ring
    figure.move_joints(ring.rig, 0, left, is_planted(lane, 0, 0) or is_planted(lane, 0, 1))
    figure.move_joints(ring.rig, BODIES, right, is_planted(lane, 1, 0) or is_planted(lane, 1, 1))
    exchange_blows(ring)
    for side in range(2):
        lane.points[side] += points_scored(ring, side)
        for target in range(2):
            if ring.blows[side, target]:
                lane.struck_at[1 - side, target] = lane.steps
    reward = (points_scored(ring, 0) - points_scored(ring, 1)) / POINT_UNIT
    if is_out(lane, 0) or is_out(lane, 1):
        lane.secret = int(is_out(lane, 1)) - int(is_out(lane, 0))
    elif lane.steps >= BOUT_STEPS:
        lead = lane.points[0] - lane.points[1]
        ground_won = figure.root(ring.rig, 0, TORSO)[0] + figure.root(ring.rig, BODIES, TORSO)[0]
        lane.secret = int(np.sign(lead if lead else ground_won))
    else:
        return reward, RUNNING
    return reward + lane.secret, TERMINATED


@kernel
def sense(lane: Bout, side: int, observation: Singles) -> None:
    """What one side sees. Each sees itself facing right, so a policy can play either."""
    rig, own, foe = lane.ring.rig, side * BODIES, (1 - side) * BODIES
    way, head = figure.facing(own), rig.poses[own + HEAD]
    x, _ = figure.root(rig, own, TORSO)
    foe_x, foe_y = figure.root(rig, foe, TORSO)
    sense_body(rig, own, 0.0, observation)
    for limb in range(2):
        observation[CONTACTS + limb] = is_planted(lane, side, limb)
        glove_x, glove_y = figure.tip(rig, foe, LEFT_FOREARM + limb)
        observation[FOE_GLOVES + 2 * limb] = way * (glove_x - head.x)
        observation[FOE_GLOVES + 2 * limb + 1] = glove_y - head.y
    observation[DISTANCE] = way * (foe_x - x)
    observation[FOE_SPEED] = -way * rig.poses[foe + TORSO].vx / SPEED_UNIT
    observation[FOE_ANGLE] = figure.joint_angle(rig, foe, TORSO)
    observation[FOE_HIP_HEIGHT] = foe_y
    observation[ROOM] = RING_EDGE + way * x
    observation[LEAD] = (lane.points[side] - lane.points[1 - side]) / POINT_UNIT
    observation[CLOCK] = lane.steps / BOUT_STEPS
    observation[BEAT_SIN], observation[BEAT_COS] = beat(lane.steps + lane.first_beats[side])
    for index in range(len(BOUNDS)):
        observation[index] = clip(observation[index], BOUNDS[index, 0], BOUNDS[index, 1])
