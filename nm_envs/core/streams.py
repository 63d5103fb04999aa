"""Random numbers for kernels: SplitMix64, whose whole state is one word."""

import math
from typing import Any

import numpy as np

from nm_envs.core.kernel import Ints, Record, kernel, records

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


class Stream(Record):
    """An independent source of random numbers."""

    state: np.uint64


@kernel
def scramble(word: Any) -> np.uint64:
    """Map a 64-bit word one to one onto another that looks unrelated."""
    bits = np.uint64(word)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def fraction(word: Any) -> float:
    """A number in [0, 1) that depends only on `word`, and looks random."""
    return float(scramble(word) >> np.uint64(11)) * 2.0**-53


@kernel
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    stream.state += GOLDEN_GAMMA
    return fraction(stream.state)


@kernel
def between(stream: Stream, low: float, high: float) -> float:
    """A number in [low, high)."""
    return low + (high - low) * uniform(stream)


@kernel
def below(stream: Stream, count: int) -> int:
    """A whole number from 0 to `count` - 1."""
    return int(uniform(stream) * count)


@kernel
def normal(stream: Stream) -> float:
    """A standard normal number."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(stream)))
    return radius * math.cos(math.tau * uniform(stream))


def draw_streams(generator: np.random.Generator, count: int = 1) -> Any:
    """An array of `count` streams, started from `generator`."""
    streams = records(Stream, count)
    streams["state"] = generator.integers(2**64, size=count, dtype=np.uint64)
    return streams


def streams_for(episodes: Ints) -> Any:
    """A stream for each episode number, for a policy's own chance."""
    streams = records(Stream, len(episodes))
    _start_streams(streams, episodes)
    return streams


@kernel
def _start_streams(streams: Any, episodes: Ints) -> None:
    for index in range(len(streams)):
        streams[index].state = scramble(~episodes[index])  # no seed of a lane has its top bit set
