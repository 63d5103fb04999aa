"""The loops that run any rules. Each is compiled with the rules inside it, when first used."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nm_envs.core.kernel import Flags, Floats, Ints, Singles, clip, inlined_kernel, kernel
from nm_envs.core.simulation import RUNNING, TERMINATED, TRUNCATED, Rules
from nm_envs.core.streams import scramble

REFUSED = -1  # returned in place of a result when an action is not valid


class State(NamedTuple):
    """All that a batch of lanes keeps between steps."""

    lanes: Any
    world: Any
    actions: Singles  # by lane: the actions for the coming step
    history: Singles  # by lane and step: the actions of the episode so far
    revealing: Flags  # by lane: whether the rules ended the episode in the last step
    revealed: Ints  # by lane: the secret if so, else 0
    choices: int  # the number of discrete actions, or 0 if they are continuous
    limit: int  # the step at which an episode is cut short


class Drivers(NamedTuple):
    """The kernels made from one set of rules; `drivers` documents them."""

    begin: Callable[..., None]
    advance: Callable[..., tuple[float, bool]]
    reset: Callable[..., None]
    step_one: Callable[..., tuple[float, int]]
    step_many: Callable[..., int]
    step_live: Callable[..., int]


@kernel
def accept(actions: Singles, choices: int) -> bool:
    """Whether every action is valid. Clips continuous ones to their bounds."""
    values: Any = actions.flat  # `reshape` calls into C, which doubles a cheap step's time
    faults = 0
    if choices:
        for index in range(actions.size):
            faults += not 0 <= values[index] < choices
    else:
        for index in range(actions.size):
            faults += np.isnan(values[index])
            values[index] = clip(values[index], -1.0, 1.0)
    return faults == 0


@kernel
def seed_lanes(lanes: Any, indices: Ints, seeds: Any) -> None:
    """Start the given lanes' streams from their seeds."""
    for position in range(len(indices)):
        lanes[indices[position]].random.state = scramble(seeds[position])


@inlined_kernel
def remember(state: State, index: int) -> None:
    """Add a lane's coming action to its history."""
    step = np.uint64(state.lanes[index].steps)
    state.history[index, step, 0] = state.actions[index, 0]  # so that a choice needs no loop
    for part in range(1, state.actions.shape[1]):
        state.history[index, step, part] = state.actions[index, part]


@cache
def drivers(rules: Rules) -> Drivers:
    """Build the loops for `rules`."""
    _, start, step, observe = rules

    @kernel
    def begin(lane: Any, world: Any, observation: Singles) -> None:
        """Start an episode in one lane."""
        lane.first_random = lane.random.state
        lane.steps = 0
        lane.ending = RUNNING
        start(lane, world)
        observe(lane, world, observation)

    @inlined_kernel
    def advance(
        lane: Any, world: Any, action: Singles, observation: Singles, limit: int
    ) -> tuple[float, bool]:
        """Step one lane. Returns the reward, and whether the rules ended the episode."""
        lane.steps += 1
        reward, ending = step(lane, world, action)
        lane.ending = ending | (TRUNCATED if lane.steps >= limit else RUNNING)
        observe(lane, world, observation)
        return reward, ending != RUNNING

    @kernel
    def reset(state: State, mask: Flags, observations: Singles) -> None:
        """Start episodes in the masked lanes, and leave the others' observations as they are."""
        for index in range(len(mask)):
            if mask[index]:
                begin(state.lanes[index], state.world, observations[index])

    @kernel
    def step_one(state: State, observation: Singles) -> tuple[float, int]:
        """Step the only lane. Returns the reward, and the ending or REFUSED."""
        if not accept(state.actions, state.choices):
            return 0.0, REFUSED
        remember(state, 0)
        lane = state.lanes[0]
        reward, _ = advance(lane, state.world, state.actions[0], observation, state.limit)
        return reward, lane.ending

    @kernel
    def step_many(
        state: State,
        observations: Singles,
        rewards: Floats,
        terminated: Flags,
        truncated: Flags,
        first: int,
        last: int,
    ) -> int:
        """Step a range of lanes, or reset those that had ended. Returns how many reveal."""
        count = 0
        for index in range(max(first, 0), last):  # so that indexing need not test for negatives
            lane, reward, ended = state.lanes[index], 0.0, False
            if lane.ending == RUNNING:
                remember(state, index)
                action, observation = state.actions[index], observations[index]
                reward, ended = advance(lane, state.world, action, observation, state.limit)
            else:
                begin(lane, state.world, observations[index])
            ending = lane.ending
            rewards[index] = reward
            terminated[index] = ending & TERMINATED != 0
            truncated[index] = ending & TRUNCATED != 0
            state.revealing[index] = ended
            state.revealed[index] = lane.secret * ended
            count += ended
        return count

    @kernel
    def step_live(state: State, live: Ints, observations: Singles, returns: Floats) -> int:
        """Step the lanes in `live`, and move those still running to its front.

        Returns how many they are, or REFUSED. Keeps no history.
        """
        running = 0
        for index in live:
            lane, action = state.lanes[index], state.actions[index]
            if not accept(action, state.choices):
                return REFUSED
            reward, _ = advance(lane, state.world, action, observations[index], state.limit)
            returns[index] += reward
            live[running] = index
            running += lane.ending == RUNNING
        return running

    return Drivers(begin, advance, reset, step_one, step_many, step_live)
