"""Any action space as a short menu of options, which are the columns of a table."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from nm_envs.bench.coding import decoding_for, is_open, nearest_open
from nm_envs.bench.interface import Interface
from nm_envs.core.kernel import Flags, Singles, kernel
from nm_envs.core.streams import Stream, uniform
from nm_envs.errors import UnsupportedError

MOST_CHOICES, MOST_COMBINATIONS = 1024, 256
RANGES = 24  # many ordered choices are grouped into this many ranges
LONE_LEVELS, LEVELS = 5, 3  # of a continuous control, alone or beside others


class Menu(NamedTuple):
    """The action of each option. If `span` is over 1, an option is a range of so many choices."""

    actions: Singles
    span: float
    choices: int
    mask_at: int


def menu_for(interface: Interface) -> Menu:
    """Each choice, ranges of many ordered ones, or a coarse grid over the controls."""
    choices, span = interface.choices, 1.0
    if interface.ordered and choices > 2 * RANGES:
        span, settings = choices / RANGES, [np.zeros(RANGES)]
    else:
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
    return Menu(actions, span, choices, interface.mask_at)


@kernel
def mark_open(menu: Menu, observation: Singles, offered: Flags) -> None:
    """Note which options the observation's mask allows. If it allows none, all are offered."""
    mask_at, count = menu.mask_at if menu.span == 1 else -1, 0
    for option in range(len(menu.actions)):
        offered[option] = is_open(observation, mask_at, option)
        count += offered[option]
    if count == 0:
        for option in range(len(menu.actions)):
            offered[option] = True


@kernel
def serve(menu: Menu, option: int, observation: Singles, stream: Stream, action: Singles) -> None:
    """Fill `action` with an option's. From a range, it takes any choice."""
    for control in range(len(action)):
        action[control] = menu.actions[option, control]
    if menu.span > 1:
        choice = min(int((option + uniform(stream)) * menu.span), menu.choices - 1)
        action[0] = nearest_open(observation, menu.mask_at, choice, menu.choices)
