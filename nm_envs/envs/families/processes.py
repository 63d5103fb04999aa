"""Tasks that go on and on, in which chance moves the state."""

import math

from numpy.random import Generator

from nm_envs.envs.families.problem import Outcome, Problem, State, spread, tabulate, whole


def random_process(generator: Generator) -> Problem:
    """Random branching, with dense or sparse rewards, and sometimes with deadly actions."""
    states, actions, branches = (
        whole(generator, 5, 30),
        whole(generator, 2, 5),
        whole(generator, 1, 3),
    )
    successors = generator.integers(states, size=(states, actions, branches)).tolist()
    chances = generator.dirichlet([1] * branches, (states, actions)).tolist()
    pays = generator.random((states, actions)) < spread(generator, 0.1, 1)
    rewards = generator.normal(generator.uniform(-1, 1), 1, (states, actions)) * pays
    risks = (generator.random((states, actions)) < 0.2) * generator.choice([0, 0.5])

    def move(state: State, action: int) -> list[Outcome]:
        reward, risk = rewards[state[0], action], risks[state[0], action]
        ways = zip(chances[state[0]][action], successors[state[0]][action], strict=True)
        return [
            *(((1 - risk) * chance, (to,), reward) for chance, to in ways),
            (risk, None, reward),
        ]

    lifetime = states * actions * whole(generator, 30, 120)
    horizon = whole(generator, 10, min(200, lifetime // 10))
    noise = spread(generator, 0.02, 1) * (generator.random() < 0.6)
    starts = [(state,) for state in range(whole(generator, 1, states))]
    return tabulate(starts, actions, move, horizon=horizon, lifetime=lifetime, noise=noise)


def repair(generator: Generator) -> Problem:
    """A machine earns less as it wears. Run it hard, run it gently, or pay to renew it."""
    stages, wear = whole(generator, 5, 15), generator.uniform(0.2, 0.7)
    price, damage = generator.uniform(1, 4), spread(generator, 2, 20)

    def run(state: State, action: int) -> list[Outcome]:
        if action == 2:
            return [(1, (0,), -price)]
        age, pace = state[0] / stages, (1, 0.6)[action]
        breaks, earned = pace * age**3, pace * (1 - age**2)
        worn, older = (1 - breaks) * wear * pace**2, (min(state[0] + 1, stages - 1),)
        return [
            (breaks, (0,), -price - damage),
            (worn, older, earned),
            (1 - breaks - worn, state, earned),
        ]

    horizon, lifetime = whole(generator, 40, 200), whole(generator, 1500, 8000)
    return tabulate([(0,)], 3, run, horizon=horizon, lifetime=lifetime)


def inventory(generator: Generator) -> Problem:
    """Order stock against a random demand, with costs for delivery and for storage."""
    room, orders, appetite = (
        whole(generator, 5, 15),
        whole(generator, 3, 6),
        generator.uniform(0.2, 0.6),
    )
    delivery, storage = generator.uniform(0, 1), generator.uniform(0.02, 0.15)
    demand = [math.comb(4, n) * appetite**n * (1 - appetite) ** (4 - n) for n in range(5)]

    def trade(state: State, order: int) -> list[Outcome]:
        stock = min(state[0] + order, room)
        cost = 0.4 * order + delivery * (order > 0) + storage * stock
        return [
            (chance, (max(stock - n, 0),), min(n, stock) - cost) for n, chance in enumerate(demand)
        ]

    horizon, lifetime = whole(generator, 20, 100), room * orders * whole(generator, 50, 200)
    return tabulate([(0,)], orders, trade, horizon=horizon, lifetime=lifetime)
