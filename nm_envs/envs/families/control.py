"""A place and a speed, steered by a few forces, on a grid fine enough to need generalising.

Both run from -1 to 1. A move lands between grid points, and goes to each of the four around it
with a chance that keeps its mean.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from nm_envs.core.kernel import Floats
from nm_envs.envs.families.problem import END, LARGEST_FIELD, Problem, spread, whole

POINTS = 28  # along each axis

#: From arrays of places, speeds and forces: the next places and speeds, rewards, and terminations.
Dynamics = Callable[[Floats, Floats, Floats], tuple[Floats, Floats, Any, Any]]


def sample(
    dynamics: Dynamics, forces: int, start: tuple[float, float], horizon: int, lifetime: int
) -> Problem:
    """The task that begins almost at rest, at a place between the two in `start`."""
    axis = np.linspace(-1, 1, POINTS)
    place, speed, force = np.meshgrid(axis, axis, np.linspace(-1, 1, forces), indexing="ij")
    *moved, rewards, ends = (
        np.broadcast_to(part, place.shape).reshape(-1, forces, 1)
        for part in dynamics(place, speed, force)
    )
    successors, chances = np.zeros(1, np.int64), np.ones(1)
    for value, corners in zip(moved, ([0, 0, 1, 1], [0, 1, 0, 1]), strict=True):
        position = (value.clip(-1, 1) + 1) / 2 * (POINTS - 1)
        below = np.minimum(position.astype(np.int64), POINTS - 2)
        successors = successors * POINTS + below + corners
        chances = chances * np.where(corners, position - below, 1 - position + below).clip(0)
    points = np.stack([place, speed, -np.ones_like(place)], axis=-1)[:, :, 0].reshape(-1, 3)
    starts = (start[0] <= points[:, 0]) & (points[:, 0] <= start[1]) & (abs(points[:, 1]) < 0.05)
    return Problem(
        shown=((points + 1) / 2 * LARGEST_FIELD).astype(np.float32),
        starts=starts / starts.sum(),
        successors=np.where(ends, END, successors),
        chances=chances,
        rewards=(rewards + np.zeros(4))[None],
        horizon=horizon,
        lifetime=lifetime,
    )


def hill(generator: Generator) -> Problem:
    """Too weak to drive out of a valley, one must rock to and fro."""
    pace, bottom = generator.uniform(0.07, 0.14), generator.uniform(-0.35, 0)
    power, cost = generator.uniform(0.15, 0.3), float(generator.random() < 0.75)

    def roll(place: Floats, speed: Floats, force: Floats) -> tuple[Floats, Floats, Any, Any]:
        speed = speed + pace * (power * force - 0.6 * np.sin(2 * (place - bottom)) - 0.1 * speed)
        place = place + pace * speed
        arrives = place > 0.85
        return place, speed * (place > -1), arrives * (1 - cost) - cost, arrives

    horizon, lifetime = int(generator.uniform(16, 28) / pace), whole(generator, 6000, 20_000)
    return sample(roll, whole(generator, 2, 3), (bottom - 0.1, bottom + 0.1), horizon, lifetime)


def balance(generator: Generator) -> Problem:
    """Keep a pole from falling. Either each step pays, or the fall costs."""
    pace, power = generator.uniform(0.1, 0.25), generator.uniform(0.7, 1.5)
    lean, wage = generator.uniform(-0.2, 0.2), float(generator.random() < 0.7)

    def tip(place: Floats, speed: Floats, force: Floats) -> tuple[Floats, Floats, Any, Any]:
        place, speed = place + pace * speed, speed + pace * (1.5 * (place - lean) + power * force)
        falls = abs(place) > 0.8
        return place, speed, wage - (1 - wage) * falls, falls

    horizon, lifetime = whole(generator, 60, 400), whole(generator, 3000, 14_000)
    return sample(tip, whole(generator, 2, 3), (lean - 0.1, lean + 0.1), horizon, lifetime)


def docking(generator: Generator) -> Problem:
    """Bring a mass to rest at a mark. Distance and fuel cost, and a crash ends it."""
    pace, mark = generator.uniform(0.1, 0.25), generator.uniform(0.1, 0.6)
    fuel, wage = spread(generator, 0.01, 0.2), generator.uniform(0.8, 1.5)

    def coast(place: Floats, speed: Floats, force: Floats) -> tuple[Floats, Floats, Any, Any]:
        place, speed = place + pace * speed, speed + pace * force
        return place, speed, wage - abs(place - mark) - fuel * force**2, abs(place) > 1

    horizon, lifetime = whole(generator, 40, 150), whole(generator, 3000, 14_000)
    return sample(coast, whole(generator, 3, 5), (-0.7, -0.3), horizon, lifetime)


def swing(generator: Generator) -> Problem:
    """Swing a pendulum up with a weak motor, and hold it there. The place is its angle."""
    pace, power = generator.uniform(0.15, 0.3), generator.uniform(0.35, 0.7)

    def turn(place: Floats, speed: Floats, force: Floats) -> tuple[Floats, Floats, Any, Any]:
        speed = speed + pace * (power * force - np.sin(np.pi * place)) / 2.5
        place = (place + pace * 2.5 * speed / np.pi + 1) % 2 - 1
        return place, speed, -((1 - abs(place)) ** 2), False

    horizon, lifetime = whole(generator, 80, 200), whole(generator, 6000, 20_000)
    return sample(turn, 3, (-0.1, 0.1), horizon, lifetime)
