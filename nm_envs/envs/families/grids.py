"""Tasks on a grid of squares. A state begins with its column and row."""

from collections.abc import Container, Iterator
from itertools import product

from numpy.random import Generator

from nm_envs.envs.families.problem import Outcome, Problem, State, spread, tabulate, whole

MOVES = ((1, 0), (0, 1), (-1, 0), (0, -1))


def squares(width: int, height: int) -> list[State]:
    """Every square of a rectangle."""
    return list(product(range(width), range(height)))


def landings(
    floor: Container[State], at: State, move: int, slip: float
) -> Iterator[tuple[float, State]]:
    """Where a move may end, and how likely. A slip goes sideways, and walls stop a move."""
    for turn, chance in ((0, 1 - slip), (1, slip / 2), (3, slip / 2)):
        across, up = MOVES[(move + turn) % 4]
        square = at[0] + across, at[1] + up
        yield chance, square if square in floor else at[:2]


def reachable(floor: Container[State], start: State) -> list[State]:
    """The squares that can be walked to, nearest first."""
    found = [start]
    for at in found:
        steps = ((at[0] + across, at[1] + up) for across, up in MOVES)
        found += [square for square in steps if square in floor and square not in found]
    return found


def rubble(generator: Generator, width: int, height: int, share: float) -> list[State]:
    """Most of a rectangle, connected to its first corner, nearest squares first."""
    while True:
        floor = {square for square in squares(width, height) if generator.random() > share}
        if len(found := reachable(floor, (0, 0))) > width * height / 2:
            return found


def _slip(generator: Generator, most: float) -> float:
    return generator.uniform(0, most) * (generator.random() < 0.5)


def maze(generator: Generator) -> Problem:
    """Reach the farthest square among walls. Either steps cost, or only the goal pays."""
    way = rubble(generator, whole(generator, 4, 10), whole(generator, 4, 10), 0.25)
    floor, slip = set(way), _slip(generator, 0.3)
    cost, prize = ((1, 0), (0, 1), (0.02, 1))[generator.integers(3)]

    def walk(at: State, move: int) -> list[Outcome]:
        return [
            (chance, None, prize - cost) if to == way[-1] else (chance, to, -cost)
            for chance, to in landings(floor, at, move, slip)
        ]

    horizon, lifetime = len(way) * whole(generator, 1, 4), len(way) * whole(generator, 60, 300)
    return tabulate(way[:1], 4, walk, horizon=horizon, lifetime=lifetime)


def cliff(generator: Generator) -> Problem:
    """The short way runs along a drop, which ends the episode or sends one back, at great cost."""
    width, height, slip = whole(generator, 4, 12), whole(generator, 3, 5), _slip(generator, 0.15)
    floor, horizon = set(squares(width, height)), width * whole(generator, 5, 30)
    after = None if generator.random() < 0.3 else (0, 0)
    fall = width * spread(generator, 2, 15) if after else width * spread(generator, 4, 15)

    def walk(at: State, move: int) -> Iterator[Outcome]:
        for chance, to in landings(floor, at, move, slip):
            if to[1] == 0 and to[0] > 0:
                yield (chance, None, -1) if to[0] == width - 1 else (chance, after, -fall)
            else:
                yield chance, to, -1

    lifetime = len(floor) * whole(generator, 50, 250)
    return tabulate([(0, 0)], 4, walk, horizon=horizon, lifetime=lifetime)


def ice(generator: Generator) -> Problem:
    """Cross slippery ground between holes. Only arriving pays."""
    width, height = whole(generator, 3, 6), whole(generator, 3, 6)
    floor, safe = set(squares(width, height)), rubble(generator, width, height, 0.2)
    slip = generator.uniform(0.05, 0.7)

    def slide(at: State, move: int) -> list[Outcome]:
        return [
            (chance, to if to in safe[:-1] else None, to == safe[-1])
            for chance, to in landings(floor, at, move, slip)
        ]

    horizon, lifetime = len(floor) * whole(generator, 2, 8), len(floor) * whole(generator, 150, 700)
    return tabulate(safe[:1], 4, slide, horizon=horizon, lifetime=lifetime)


def courier(generator: Generator) -> Problem:
    """Fetch a parcel and deliver it. Reaching for it or dropping it elsewhere is fined."""
    way = rubble(generator, whole(generator, 3, 6), whole(generator, 3, 6), 0.15)
    floor, fine, fee = set(way), spread(generator, 1, 15), spread(generator, 2, 30)
    stops = [way[at] for at in generator.choice(len(way), 2, replace=False)]

    def drive(state: State, action: int) -> list[Outcome]:
        carries = state[2]
        if action < 4:
            return [
                (chance, (*to, carries), -1) for chance, to in landings(floor, state, action, 0)
            ]
        if action - 4 != carries or state[:2] != stops[carries]:
            return [(1, state, -fine)]
        return [(1, None, fee) if carries else (1, (*state[:2], 1), -1)]

    horizon, lifetime = len(way) * whole(generator, 3, 10), len(way) * whole(generator, 150, 600)
    return tabulate([(*at, 0) for at in way], 6, drive, horizon=horizon, lifetime=lifetime)


def trap(generator: Generator) -> Problem:
    """Small prizes near the start end the episode, and hide a large one far away."""
    size = whole(generator, 4, 8)
    floor, slip = set(squares(size, size)), _slip(generator, 0.2)
    prizes: dict[State, float] = {at: generator.uniform(0.05, 0.4) for at in ((2, 0), (0, 2))}
    prizes[size - 1, int(generator.integers(2, size))] = 1
    cost = generator.choice([0, 0.1 / size])

    def walk(at: State, move: int) -> list[Outcome]:
        return [
            (chance, None if to in prizes else to, prizes.get(to, -cost))
            for chance, to in landings(floor, at, move, slip)
        ]

    horizon, lifetime = size * whole(generator, 4, 12), len(floor) * whole(generator, 80, 300)
    return tabulate([(0, 0)], 4, walk, horizon=horizon, lifetime=lifetime)


def key_door(generator: Generator) -> Problem:
    """Fetch a key from one room, to open the door to the prize in the other."""
    width, height, slip = whole(generator, 5, 9), whole(generator, 3, 6), _slip(generator, 0.2)
    wall, cost = width // 2, generator.choice([0, 0.01])
    door, key, goal = ((x, int(generator.integers(1, height))) for x in (wall, 0, width - 1))
    rooms = {square for square in squares(width, height) if square[0] != wall}
    floors = rooms, rooms | {door}

    def walk(state: State, move: int) -> list[Outcome]:
        return [
            (chance, None, 1) if to == goal else (chance, (*to, int(state[2] or to == key)), -cost)
            for chance, to in landings(floors[state[2]], state, move, slip)
        ]

    horizon, lifetime = len(rooms) * whole(generator, 2, 5), len(rooms) * whole(generator, 120, 400)
    return tabulate([(wall - 1, 0, 0)], 4, walk, horizon=horizon, lifetime=lifetime)


def windy(generator: Generator) -> Problem:
    """Cross a field whose columns have steady or gusty winds. Every step costs."""
    width, height, gusts = whole(generator, 6, 11), whole(generator, 5, 8), _slip(generator, 0.6)
    winds = [0, *generator.integers(3, size=width - 2).tolist(), 0]
    floor, goal = set(squares(width, height)), (width - 1, int(generator.integers(height - 2)))

    def walk(at: State, move: int) -> Iterator[Outcome]:
        _, (x, y) = next(landings(floor, at, move, 0))
        for chance, wind in ((1 - gusts, winds[at[0]]), (gusts, winds[at[0]] // 2)):
            to = x, min(y + wind, height - 1)
            yield chance, None if to == goal else to, -1

    horizon, lifetime = len(floor) * whole(generator, 2, 5), len(floor) * whole(generator, 60, 250)
    return tabulate([(0, height // 2)], 4, walk, horizon=horizon, lifetime=lifetime)
