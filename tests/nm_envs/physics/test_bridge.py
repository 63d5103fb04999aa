"""The bridge, against pymunk's public API."""

import numpy as np
import pymunk
import pytest

from nm_envs.core.kernel import kernel, records
from nm_envs.physics import bridge
from nm_envs.physics.drift import joint_drift

SUBSTEPS = 2
DT = bridge.STEP_SECONDS / SUBSTEPS


def tumbler():
    """Two hinged balls with a motor between them, above a floor."""
    space = bridge.new_space(iterations=4)
    space.add(pymunk.Poly(space.static_body, [(-50, -1), (50, -1), (50, 0), (-50, 0)]))
    for x, y in ((0.0, 0.6), (0.9, 1.0)):
        body = pymunk.Body(2, 0.3)
        body.position = x, y
        space.add(body, pymunk.Circle(body, 0.3))
    for shape in space.shapes:
        shape.friction = 0.9
    motor = pymunk.SimpleMotor(*space.bodies, 0)
    motor.max_force = 20
    space.add(motor, pymunk.PivotJoint(*space.bodies, (0.45, 0.8)))
    return space


def rigged(space):
    (rig,) = records(bridge.Rig, 1)
    bridge.attach(rig, space, SUBSTEPS)
    return rig


def poses_of(space):
    return [(b.angle, *b.position, *b.velocity, b.angular_velocity) for b in space.bodies]


def tumble(rig, seed, steps=100):
    poses = []
    for rate in np.random.default_rng(seed).uniform(-9, 9, steps):
        bridge_rate(rig, rate)
        bridge.simulate(rig)
        poses.append(rig.poses[:2].tolist())
    return poses


@kernel
def bridge_rate(rig, rate):
    bridge.set_motor_rate(rig.joints[0], rate)


def test_stepping_equals_the_public_api_bit_for_bit():
    space, twin = tumbler(), tumbler()
    rig, expected = rigged(space), []
    for joint in twin.constraints:
        joint.error_bias = 0.5 ** (1 / DT)
    for rate in np.random.default_rng(0).uniform(-9, 9, 100):
        next(iter(twin.constraints)).rate = rate
        for _ in range(SUBSTEPS):
            twin.step(DT)
        expected.append(poses_of(twin))
    assert tumble(rig, 0) == expected
    assert expected[-1] != expected[-2]


def test_a_restart_forgets_all_that_went_before():
    spaces, runs = [tumbler(), tumbler()], []
    for past, space in enumerate(spaces):
        rig = rigged(space)
        tumble(rig, past, steps=1 + 70 * past)
        bridge.put(rig.poses[0], 0.0, 0.3, 0.0)
        bridge.put(rig.poses[1], 0.9, 0.7, 0.0)
        bridge.restart(rig)
        runs.append(tumble(rig, 5))
    assert runs[0] == runs[1]


def test_moving_a_body_leaves_the_others_alone():
    space = tumbler()
    rig, first = rigged(space), poses_of(space)[0]
    rig.poses[1] = (1, 2, 3, 4, 5, 6)
    bridge.move(rig, 1)
    assert poses_of(space) == [first, (1, 2, 3, 4, 5, 6)]


def test_contacts_are_those_that_pymunk_reports():
    space, reported, new_ones = tumbler(), {}, 0
    rig, (contacts,) = rigged(space), records(bridge.Contacts, 1)
    bridge.watch(contacts, space)

    def note(arbiter, *_):
        key = frozenset(body.id for body in arbiter.bodies)
        reported[key] = arbiter.is_first_contact, arbiter.total_impulse.length

    space.on_collision(post_solve=note)
    for step in range(400):
        reported.clear()
        bridge_rate(rig, 9.0 if step % 80 < 40 else -9.0)
        space.step(DT)
        count = bridge.read_contacts(rig, contacts)
        read = zip(contacts.touches[:count].tolist(), contacts.impulses, strict=False)
        assert reported == {
            frozenset((one, other)): (is_new, pytest.approx(np.hypot(*impulse)))
            for (one, other, is_new), impulse in read
        }
        new_ones += contacts.touches["is_new"][:count].sum()
    assert new_ones > 2


def test_drift_is_the_gap_at_a_pivot_or_beside_a_groove():
    space = tumbler()
    one, other = space.bodies
    other.position += (0.03, 0.04)
    assert joint_drift(space) == pytest.approx(0.05)
    space.add(pymunk.GrooveJoint(one, other, (0, -2), (0, 2), (0, 0)))
    assert joint_drift(space) == pytest.approx(0.93)
