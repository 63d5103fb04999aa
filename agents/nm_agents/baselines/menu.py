"""Any action space as a short menu of options, which are the columns of a table."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from nm_envs.bench.coding import decoding_for, is_open, nearest_open
from nm_envs.bench.interface import Interface
from nm_envs.core.kernel import Flags, Ints, Record, Singles, kernel
from nm_envs.core.streams import Stream, below
from nm_envs.errors import UnsupportedError

MOST_CHOICES, MOST_COMBINATIONS = 1024, 256
LONE_LEVELS, LEVELS = 5, 3  # of a continuous control, alone or beside others
MANY_ORDERED, RANGES, STRIDE = 48, 6, 3
NO_CHOICE = -1


class Menu(NamedTuple):
    """The action of each option.

    Many ordered choices are too many for a column each. An option is then any of `widths` choices
    from its action on: one of a few ranges, or a move of some size from the episode's last choice.
    """

    actions: Singles
    widths: Ints  # empty if every option is a single action
    choices: int
    mask_at: int


class Hand(Record):
    """What serving options needs to remember."""

    random: Stream
    last_choice: int  # NO_CHOICE when an episode begins


def menu_for(interface: Interface) -> Menu:
    """Each choice, ranges and moves among many ordered ones, or a coarse grid of the controls."""
    choices = interface.choices
    if interface.ordered and choices > MANY_ORDERED:
        edges = np.linspace(0, choices, RANGES + 1).astype(np.int64)
        sizes = STRIDE ** np.arange(int(math.log(choices, STRIDE)))
        firsts = np.concatenate([edges[:-1], sizes, 1 - STRIDE * sizes])
        widths = np.concatenate([np.diff(edges), np.tile((STRIDE - 1) * sizes, 2)])
        return Menu(firsts[:, None].astype(np.float32), widths, choices, interface.mask_at)
    decoding = decoding_for(interface)
    steps = np.linspace(-1, 1, LONE_LEVELS if len(interface.controls) == 1 else LEVELS)
    settings = [
        np.arange(levels, dtype=float) if levels else (centre + reach * steps).clip(low, high)
        for centre, reach, low, high, levels in zip(*decoding[:5], strict=True)
    ]
    most = MOST_CHOICES if choices else MOST_COMBINATIONS
    if math.prod(map(len, settings)) > most:
        raise UnsupportedError(f"a table would need over {most:,} columns for these actions")
    actions = np.array(list(itertools.product(*settings)), np.float32)
    return Menu(actions, np.zeros(0, np.int64), choices, interface.mask_at)


@kernel
def mark_open(menu: Menu, observation: Singles, offered: Flags) -> None:
    """Note which options the observation's mask allows. If it allows none, all are offered."""
    mask_at, count = -1 if len(menu.widths) else menu.mask_at, 0
    for option in range(len(menu.actions)):
        offered[option] = is_open(observation, mask_at, option)
        count += offered[option]
    if count == 0:
        for option in range(len(menu.actions)):
            offered[option] = True


@kernel
def serve(menu: Menu, option: int, observation: Singles, hand: Hand, action: Singles) -> None:
    """Fill `action` with an option's."""
    for control in range(len(action)):
        action[control] = menu.actions[option, control]
    if len(menu.widths):
        choice = int(action[0]) + below(hand.random, menu.widths[option])
        if option >= RANGES:
            choice += menu.choices // 2 if hand.last_choice == NO_CHOICE else hand.last_choice
        choice = min(max(choice, 0), menu.choices - 1)
        hand.last_choice = nearest_open(observation, menu.mask_at, choice, menu.choices)
        action[0] = hand.last_choice
