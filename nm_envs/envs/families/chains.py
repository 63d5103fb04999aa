"""Tasks whose reward lies at the end of a line of decisions."""

from numpy.random import Generator

from nm_envs.envs.families.problem import Outcome, Problem, State, spread, tabulate, whole


def river(generator: Generator) -> Problem:
    """Swim against a current to a large reward, or drift back to a small one."""
    length, current = whole(generator, 4, 14), generator.uniform(0, 0.5)
    upstream, crumb = generator.integers(2, size=length), spread(generator, 0.003, 0.1)

    def swim(state: State, stroke: int) -> list[Outcome]:
        (place,) = state
        back, on = (max(place - 1, 0),), (min(place + 1, length - 1),)
        if stroke != upstream[place]:
            return [(1, back, crumb * (place == 0))]
        reward = float(place == length - 1)
        return [(1 - current, on, reward), (0.8 * current, state, 0), (0.2 * current, back, 0)]

    horizon, lifetime = length * whole(generator, 3, 10), length * whole(generator, 200, 1000)
    return tabulate([(0,)], 2, swim, horizon=horizon, lifetime=lifetime)


def delayed(generator: Generator) -> Problem:
    """The first action picks a corridor, whose worth shows only at its far end."""
    length, doors = whole(generator, 3, 20), whole(generator, 2, 4)
    worth, lure = generator.permutation(doors) / (doors - 1), generator.uniform(0, 0.4)
    crumbs = generator.normal(size=(length, doors)) * spread(generator, 0.01, 0.3) / length

    def walk(state: State, action: int) -> list[Outcome]:
        depth, door = state
        if depth == 0:
            return [(1, (1, action), lure * (1 - worth[action]))]
        if depth == length - 1:
            return [(1, None, worth[door])]
        return [(1, (depth + 1, door), crumbs[depth, action])]

    lifetime, noise = length * whole(generator, 80, 400), spread(generator, 0.01, 0.2)
    return tabulate([(0, 0)], doors, walk, horizon=length, lifetime=lifetime, noise=noise)


def lock(generator: Generator) -> Problem:
    """Only one long sequence of keys pays, and a wrong key undoes some or all of it."""
    length, keys = whole(generator, 4, 12), whole(generator, 2, 4)
    code, setback = generator.integers(keys, size=length), whole(generator, 2, 2 * length)
    cost = float(generator.random() < 0.5)

    def press(state: State, key: int) -> list[Outcome]:
        (depth,) = state
        if key != code[depth]:
            return [(1, (max(depth - setback, 0),), -cost)]
        return [(1, None, 1 - cost) if depth == length - 1 else (1, (depth + 1,), -cost)]

    horizon, lifetime = length * whole(generator, 2, 6), length * keys * whole(generator, 80, 300)
    return tabulate([(0,)], keys, press, horizon=horizon, lifetime=lifetime)


def number_guess(generator: Generator) -> Problem:
    """Find a hidden number from "lower" and "higher". The state is the interval that is left."""
    size, cost = int(generator.integers(5, 11)), float(generator.random() < 0.7)

    def ask(state: State, guess: int) -> list[Outcome]:
        low, high = state
        if not low <= guess <= high:
            return [(1, state, -cost)]
        share = 1 / (high - low + 1)
        return [
            (share * (guess - low), (low, guess - 1), -cost),
            (share, None, 1 - 2 * cost),
            (share * (high - guess), (guess + 1, high), -cost),
        ]

    horizon, lifetime = 2 * size if cost else 4, size * size * whole(generator, 40, 150)
    return tabulate([(0, size - 1)], size, ask, horizon=horizon, lifetime=lifetime)
