"""The frozen policy of a learner that keeps a value for each row and option."""

from typing import Any

import numpy as np

from nm_agents.baselines.menu import NO_CHOICE, Hand, Menu, mark_open, menu_for, serve
from nm_agents.baselines.tiles import UNSEEN, Index, Tiling, new_index, row_of, slot_of, tile_key
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Actor, Policy, bind_actor
from nm_envs.core.kernel import Flags, Floats, Ints, Singles, kernel, records
from nm_envs.core.streams import below, streams_for
from nm_envs.errors import UsageError

MOST_ROWS, MOST_CELLS = 2**18, 2**22


def table_rows(tiling: Tiling, menu: Menu, steps: int | None) -> int:
    """How many rows a learner should make room for."""
    most = min(MOST_ROWS, MOST_CELLS // len(menu.actions))
    return most if steps is None else min(most, 2 * (steps + 1) * len(tiling.fields))


class TablePolicy(Policy):
    """Takes the open option of the highest value among those that were tried, or else any."""

    def __init__(self, interface: Interface, state: dict[str, Any]) -> None:
        super().__init__(interface)
        self._state, self._menu = state, menu_for(interface)
        fields, keys = np.array(state["fields"], np.int64), np.array(state["keys"], np.uint64)
        tiling = Tiling(fields, np.array(state["density"], float), np.array(state["shift"], float))
        self._values = np.array(state["values"], np.float32)
        self._tried = np.array(state["tried"], np.bool_)
        if not (
            fields.ndim == 2
            and fields.shape == tiling.density.shape == tiling.shift.shape
            and ((fields >= 0) & (fields < len(interface.fields))).all()
            and keys.ndim == 1
            and self._values.shape == self._tried.shape == (len(keys), len(self._menu.actions))
        ):
            raise UsageError("the table does not fit the spaces that were saved with it")
        self._index = new_index(tiling, max(len(keys), 1))
        _enter(self._index, keys)

    @classmethod
    def freeze(
        cls, interface: Interface, index: Index, values: Any, tries: Any, **notes: Any
    ) -> "TablePolicy":
        """A copy of the rows that a learner has used."""
        used = slice(index.used[0])
        table = {"keys": index.keys[used].copy(), "values": values[used].astype(np.float32)}
        return cls(interface, notes | index.tiling._asdict() | table | {"tried": tries[used] > 0})

    def actor(self, episodes: Ints) -> Actor:
        options = len(self._menu.actions)
        hands = records(Hand, len(episodes))
        hands["random"], hands["last_choice"] = streams_for(episodes), NO_CHOICE
        table = self._index, self._menu, self._values, self._tried, hands
        scratch = np.zeros(options), np.zeros(options, np.bool_), np.zeros(options, np.bool_)
        return bind_actor(_act, *table, scratch)

    def state(self) -> dict[str, Any]:
        return self._state


@kernel
def _enter(index: Index, keys: Any) -> None:
    for key in keys:
        row_of(index, key)


@kernel
def _act(
    index: Index,
    menu: Menu,
    values: Singles,
    tried: Flags,
    hands: Any,
    scratch: tuple[Floats, Flags, Flags],
    observations: Singles,
    live: Ints,
    actions: Singles,
) -> None:
    totals, known, offered = scratch
    for lane in live:
        observation = observations[lane]
        for option in range(len(totals)):
            totals[option], known[option] = 0.0, False
        for grid in range(len(index.tiling.fields)):
            row = index.slots[slot_of(index, tile_key(observation, index.tiling, grid))]
            for option in range(len(totals) if row != UNSEEN else 0):
                totals[option] += values[row, option]
                known[option] |= tried[row, option]
        mark_open(menu, observation, offered)
        best, top, ties = 0, -np.inf, 0
        for option in range(len(totals)):
            value = totals[option] if known[option] else -np.inf
            if offered[option] and value >= top:
                ties = 1 if value > top else ties + 1
                if ties == 1 or below(hands[lane].random, ties) == 0:
                    best, top = option, value
        serve(menu, best, observation, hands[lane], actions[lane])
