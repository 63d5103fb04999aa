"""A car: a chassis on two sprung, driven wheels."""

import math
from typing import NamedTuple

import pymunk

from nm_envs.core.kernel import kernel
from nm_envs.physics.bridge import (
    Rig,
    attach,
    new_space,
    point_on,
    put,
    set_max_force,
    set_motor_rate,
    set_torque,
)
from nm_envs.physics.terrain import add_tiles
from nm_render import palette
from nm_render.scene import Circle, Line, Polygon, Shape

ITERATIONS, SUBSTEPS = 4, 1
CHASSIS, REAR, FRONT = range(3)  # bodies; joints 0 and 1 are the rear and front motors

CHASSIS_MASS = 120.0  # kg
WHEEL_MASS = 25.0  # kg
TYRE_FRICTION = 1.3
TRAVEL = 0.6  # m; how far a wheel can slide above or below its resting place
LEAN_TORQUE = 500.0  # N m


class Car(NamedTuple):
    """A car's build, in metres from the chassis's centre of mass, newtons and radians."""

    length: float = 2.2
    height: float = 0.5
    rear_x: float = -0.75
    front_x: float = 0.75
    wheel_drop: float = 0.55
    rear_radius: float = 0.4
    front_radius: float = 0.4
    stiffness: float = 7000.0  # of each spring
    damping: float = 600.0
    wheel_torque: float = 420.0  # of each motor
    top_spin: float = 50.0


def outline(car: Car) -> list[tuple[float, float]]:
    """The corners of the chassis."""
    x, y = car.length / 2, car.height / 2
    return [(-x, -y), (x, -y), (x, 0.1 * y), (0.35 * x, y), (-0.9 * x, y), (-x, 0.4 * y)]


def build_car(rig: Rig, car: Car) -> pymunk.Space:
    """A space with ground and the car in it, attached to `rig`."""
    space = new_space(ITERATIONS)
    add_tiles(space, friction=1.0)
    parts = pymunk.ShapeFilter(group=1)
    chassis = pymunk.Body(CHASSIS_MASS, pymunk.moment_for_poly(CHASSIS_MASS, outline(car)))
    hull = pymunk.Poly(chassis, outline(car))
    hull.friction, hull.filter = 0.5, parts
    space.add(chassis, hull)
    motors, mounts = [], []
    for x, radius in ((car.rear_x, car.rear_radius), (car.front_x, car.front_radius)):
        wheel = pymunk.Body(WHEEL_MASS, pymunk.moment_for_circle(WHEEL_MASS, 0, radius))
        tyre = pymunk.Circle(wheel, radius)
        tyre.friction, tyre.filter = TYRE_FRICTION, parts
        space.add(wheel, tyre)
        top, bottom = (x, TRAVEL - car.wheel_drop), (x, -TRAVEL - car.wheel_drop)
        motors.append(pymunk.SimpleMotor(chassis, wheel, 0))
        mounts += [
            pymunk.DampedSpring(
                chassis, wheel, (x, 1 - car.wheel_drop), (0, 0), 1, car.stiffness, car.damping
            ),
            pymunk.GrooveJoint(chassis, wheel, top, bottom, (0, 0)),
        ]
    space.add(*motors, *mounts)
    attach(rig, space, SUBSTEPS)
    return space


@kernel
def park(rig: Rig, car: Car) -> None:
    """Pose the car at x = 0, just clear of level ground."""
    axle_height = max(car.rear_radius, car.front_radius)
    put(rig.poses[CHASSIS], 0.0, axle_height + car.wheel_drop, 0.0)
    put(rig.poses[REAR], car.rear_x, axle_height, 0.0)
    put(rig.poses[FRONT], car.front_x, axle_height, 0.0)


@kernel
def drive(rig: Rig, car: Car, throttle: float, lean: float) -> None:
    """Set the motors, and lean back (1) or forward (-1), for the coming step."""
    for motor in range(2):
        set_motor_rate(rig.joints[motor], math.copysign(car.top_spin, throttle))
        set_max_force(rig.joints[motor], abs(throttle) * car.wheel_torque)
    # A torque lasts for one substep.
    set_torque(rig.bodies[CHASSIS], lean * LEAN_TORQUE * rig.substeps)


def car_shapes(rig: Rig, car: Car) -> list[Shape]:
    """The car as it stands."""
    chassis = rig.poses[CHASSIS]
    struts: list[Shape] = []
    wheels: list[Shape] = []
    for body, x, radius in (
        (REAR, car.rear_x, car.rear_radius),
        (FRONT, car.front_x, car.front_radius),
    ):
        wheel = rig.poses[body]
        hub = (wheel.x, wheel.y)
        struts.append(Line([point_on(chassis, x, 0.0), hub], palette.MUTED, 0.12))
        wheels += [
            Circle(hub, radius, palette.INK),
            Circle(hub, 0.6 * radius, palette.FAINT),
            Circle(point_on(wheel, 0.35 * radius, 0.0), 0.15 * radius, palette.RED),
        ]
    hull = Polygon([point_on(chassis, x, y) for x, y in outline(car)], palette.BLUE)
    return [*struts, hull, *wheels]
