"""A car: a chassis on two sprung, driven wheels."""

import math
from typing import Any, NamedTuple

import numpy as np
import pymunk

from nm_envs.core.kernel import Singles, kernel
from nm_envs.physics.bridge import (
    GRAVITY,
    Rig,
    attach,
    move,
    new_space,
    point_on,
    put,
    restart,
    set_max_force,
    set_motor_rate,
    set_torque,
    simulate,
)
from nm_envs.physics.terrain import add_tiles
from nm_render import palette
from nm_render.scene import Circle, Line, Polygon, Shape

ITERATIONS, SUBSTEPS = 4, 1
CHASSIS, REAR, FRONT = range(3)  # bodies; joints 0 and 1 are the rear and front motors

ENGINE_MASS, CHASSIS_DENSITY = 34.4, 90.0  # kg, and kg for each m^2 of length by height
BRACING = 2.0  # kg for each metre of length squared over height: a slender frame needs it
HUB_MASS, WHEEL_DENSITY = 9.0, 100.0  # kg, and kg for each m^2 of squared radius
POWER = 28_550.0  # W of each motor in a chassis of 1 m^2; it grows with the root of the area
LOSSY_SPIN = 250.0  # rad/s; a gearbox for this top spin would waste half of the power
LEAST_OFFSET = 0.42  # m from the middle to a wheel
PITCH_MARGIN = 1.5  # springs are always this much stiffer than would just keep a car from toppling
TYRE_FRICTION, USUAL_RADIUS = 1.3, 0.4  # grip grows with the root of a tyre's radius in metres
TRAVEL = 1.2  # m; how far a wheel could slide, which is more than any landing asks of it
SPRING_LENGTH = 2.0  # m
LEAN_TORQUE = 1000.0  # N m

#: What each number of a design means at -1, 0 and 1.
DESIGN = {
    "length": (1.1, 1.55, 2.8),  # m
    "height": (0.25, 0.5, 0.8),  # m
    "ride_height": (0.55, 1.05, 1.3),  # m from the ground to the middle of the chassis
    "rear_radius": (0.2, 0.4, 0.6),  # m
    "front_radius": (0.2, 0.4, 0.6),  # m
    "rear_place": (0.0, 0.3, 1.0),  # from LEAST_OFFSET to the end of the chassis
    "front_place": (0.0, 0.3, 1.0),
    "stiffness": (0.7, 2.4, 3.2),  # Hz at which the chassis bounces
    "damping": (0.1, 0.18, 0.9),  # share of critical damping
    "gearing": (25.0, 60.0, 200.0),  # the wheels' top spin in rad/s; torque falls as it rises
}
RANGES = np.array(list(DESIGN.values()))
LENGTH, HEIGHT, RIDE_HEIGHT, RADII, _, PLACES, _, STIFFNESS, DAMPING, GEARING = range(len(DESIGN))


class Car(NamedTuple):
    """A car's build, in SI units. Pairs are rear then front, and x is from the chassis's middle."""

    length: float
    height: float
    mass: float  # of the chassis
    ride_height: float
    wheel_x: tuple[float, float]
    radii: tuple[float, float]
    stiffness: float  # of each spring
    damping: float
    wheel_torque: float  # of each motor
    top_spin: float


@kernel
def measure(design: Singles, part: int) -> float:
    """One number of a design, in the units of `DESIGN`."""
    low, usual, high = RANGES[part, 0], RANGES[part, 1], RANGES[part, 2]
    return float(usual + design[part] * (high - usual if design[part] > 0 else usual - low))


@kernel
def car_from(design: Singles) -> Car:
    """The car that a design describes. A design of zeros is the default car."""
    length, height = measure(design, LENGTH), measure(design, HEIGHT)
    mass = ENGINE_MASS + CHASSIS_DENSITY * length * height + BRACING * length**2 / height
    room, top_spin = length / 2 - LEAST_OFFSET, measure(design, GEARING)
    rear_x = -LEAST_OFFSET - room * measure(design, PLACES)
    front_x = LEAST_OFFSET + room * measure(design, PLACES + 1)
    ride_height = measure(design, RIDE_HEIGHT)
    softest = math.sqrt(PITCH_MARGIN * GRAVITY * ride_height) / min(-rear_x, front_x)
    bounce = max(math.tau * measure(design, STIFFNESS), softest)
    return Car(
        length,
        height,
        mass,
        ride_height,
        (rear_x, front_x),
        (measure(design, RADII), measure(design, RADII + 1)),
        mass / 2 * bounce**2,
        mass * bounce * measure(design, DAMPING),
        POWER * math.sqrt(length * height) / (1 + (top_spin / LOSSY_SPIN) ** 2) / top_spin,
        top_spin,
    )


def outline(car: Car) -> list[tuple[float, float]]:
    """The corners of the chassis, anticlockwise."""
    x, y = car.length / 2, car.height / 2
    return [(-x, -y), (x, -y), (x, 0.1 * y), (0.35 * x, y), (-0.9 * x, y), (-x, 0.4 * y)]


class Parts(NamedTuple):
    """What `fit` changes in a space."""

    space: pymunk.Space
    hull: Any
    wheels: list[tuple[Any, pymunk.DampedSpring, pymunk.GrooveJoint]]  # each begins with its tyre


def build_car(rig: Rig, car: Car) -> Parts:
    """A space with ground and the car in it, attached to `rig`."""
    space = new_space(ITERATIONS)
    add_tiles(space, friction=1.0)
    chassis, same_car = pymunk.Body(1, 1), pymunk.ShapeFilter(group=1)
    hull = pymunk.Poly(chassis, outline(car))
    hull.friction, hull.filter = 0.5, same_car
    space.add(chassis, hull)
    motors, wheels = [], []
    for radius in car.radii:
        wheel = pymunk.Body(1, 1)
        tyre = pymunk.Circle(wheel, radius)
        tyre.filter = same_car
        space.add(wheel, tyre)
        motors.append(pymunk.SimpleMotor(chassis, wheel, 0))
        spring = pymunk.DampedSpring(chassis, wheel, (0, 0), (0, 0), SPRING_LENGTH, 1, 1)
        wheels.append((tyre, spring, pymunk.GrooveJoint(chassis, wheel, (0, 1), (0, 0), (0, 0))))
    space.add(*motors, *(joint for _, *joints in wheels for joint in joints))
    parts = Parts(space, hull, wheels)
    fit(parts, car)
    attach(rig, space, SUBSTEPS)
    return parts


def fit(parts: Parts, car: Car) -> None:
    """Make the parts into this car, which is far quicker than building it. Then `park` it."""
    chassis, corners = parts.hull.body, outline(car)
    chassis.mass = car.mass
    chassis.moment = car.mass * (car.length**2 + car.height**2) / 12
    parts.hull.unsafe_set_vertices(corners)
    for (tyre, spring, strut), x, radius in zip(parts.wheels, car.wheel_x, car.radii, strict=True):
        wheel, mass, y = tyre.body, HUB_MASS + WHEEL_DENSITY * radius**2, radius - car.ride_height
        wheel.mass, wheel.moment = mass, mass * radius**2 / 2
        tyre.unsafe_set_radius(radius)
        tyre.friction = TYRE_FRICTION * math.sqrt(radius / USUAL_RADIUS)
        spring.anchor_a = (x, y + SPRING_LENGTH)
        spring.stiffness, spring.damping = car.stiffness, car.damping
        strut.groove_a, strut.groove_b = (x, y + TRAVEL), (x, y - TRAVEL)


@kernel
def park(rig: Rig, car: Car) -> None:
    """Start the car at rest, on level ground at x = 0."""
    put(rig.poses[CHASSIS], 0.0, car.ride_height, 0.0)
    for side in range(2):
        put(rig.poses[REAR + side], car.wheel_x[side], car.radii[side], 0.0)
    restart(rig)


@kernel
def drive(rig: Rig, car: Car, throttle: float, lean: float) -> None:
    """Move on by one step, with the motors driving, and leaning back (1) or forward (-1)."""
    for motor in range(2):
        set_motor_rate(rig.joints[motor], math.copysign(car.top_spin, throttle))
        set_max_force(rig.joints[motor], abs(throttle) * car.wheel_torque)
    # A torque lasts for one substep.
    set_torque(rig.bodies[CHASSIS], lean * LEAN_TORQUE * rig.substeps)
    simulate(rig)
    # pymunk lifts a sunken wheel out of the ground without telling its joints, so after a hard
    # landing it is centimetres off its strut, whatever the solver's settings. Put it back.
    chassis = rig.poses[CHASSIS]
    cos, sin = math.cos(chassis.angle), math.sin(chassis.angle)
    for side in range(2):
        wheel, x = rig.poses[REAR + side], car.wheel_x[side]
        stray = (wheel.x - chassis.x) * cos + (wheel.y - chassis.y) * sin - x
        wheel.x -= stray * cos
        wheel.y -= stray * sin
        move(rig, REAR + side)


def car_shapes(rig: Rig, car: Car) -> list[Shape]:
    """The car as it stands."""
    chassis = rig.poses[CHASSIS]
    struts: list[Shape] = []
    wheels: list[Shape] = []
    for body, x, radius in zip((REAR, FRONT), car.wheel_x, car.radii, strict=True):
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
