"""Seeds of episodes. No two runs, purposes or episodes share one, as `seed + lane` would."""

from enum import IntEnum
from typing import Any

import numpy as np

LARGEST_SEED = 2**30 - 1
LOW_BITS = 20


class Purpose(IntEnum):
    """What episodes are played for."""

    TRAINING = 0
    HELD_OUT = 1  # published results and their learning curves
    TUNING = 2  # the same, while settings are still being chosen
    FRESH = 3  # evaluating a saved policy


def episode_seeds(run: int, purpose: Purpose, episodes: Any) -> Any:
    """The seed of each episode number, below 2**31, of a run.

    The bits that differ most are lowest, for environments that keep only 32 of them.
    """
    high, low = np.divmod(np.asarray(episodes, np.uint64), np.uint64(2**LOW_BITS))
    return high << np.uint64(52) | np.uint64(run << LOW_BITS + 2 | purpose << LOW_BITS) | low
