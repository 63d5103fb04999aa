"""Tasks in which an action changes nothing but its own reward."""

from dataclasses import replace

from numpy.random import Generator

from nm_envs.envs.families.problem import Outcome, Problem, State, spread, tabulate, whole


def steady_bandit(generator: Generator) -> Problem:
    """Arms of fixed worth, which pay with normal noise or as coins, often or seldom."""
    arms, pays_coins = whole(generator, 2, 10), generator.random() < 0.5
    worth = generator.random(arms) * (spread(generator, 0.15, 1) if pays_coins else 1)
    after = None if generator.random() < 0.6 else (0,)

    def pull(_: State, arm: int) -> list[Outcome]:
        if pays_coins:
            return [(worth[arm], after, 1.0), (1 - worth[arm], after, 0.0)]
        return [(1, after, worth[arm])]

    noise = 0 if pays_coins else spread(generator, 0.05, 0.8)
    horizon, lifetime = whole(generator, 5, 50), whole(generator, 300, 3000)
    return tabulate([(0,)], arms, pull, horizon=horizon, lifetime=lifetime, noise=noise)


def drifting_bandit(generator: Generator) -> Problem:
    """Arms whose worth wanders or jumps, unseen, in the course of a long episode."""
    arms, phases = whole(generator, 2, 6), whole(generator, 3, 10)
    worth, memory = generator.normal(size=(phases, arms)), generator.uniform(0, 0.9)
    for phase in range(1, phases):
        worth[phase] = memory * worth[phase - 1] + (1 - memory**2) ** 0.5 * worth[phase]
    horizon = phases * whole(generator, 50, 150)
    still = tabulate(
        [(0,)],
        arms,
        lambda state, _: [(1, state, 0)],
        horizon=horizon,
        lifetime=int(horizon * (whole(generator, 2, 3) + 0.1)),
        noise=spread(generator, 0.1, 1),
    )
    return replace(still, rewards=worth.reshape(phases, 1, arms, 1))


def contextual_bandit(generator: Generator) -> Problem:
    """Each of several contexts, drawn afresh at every step, has its own best arm."""
    contexts, arms = whole(generator, 2, 10), whole(generator, 2, 6)
    worth = generator.random((contexts, arms)) + generator.random((contexts, 1))
    states = [(context,) for context in range(contexts)]
    following: list[State | None] = [None] if generator.random() < 0.6 else [*states]

    def pull(state: State, arm: int) -> list[Outcome]:
        return [(1 / len(following), after, worth[state[0], arm]) for after in following]

    horizon, lifetime = whole(generator, 5, 50), contexts * whole(generator, 100, 600)
    noise = spread(generator, 0.05, 0.6)
    return tabulate(states, arms, pull, horizon=horizon, lifetime=lifetime, noise=noise)
