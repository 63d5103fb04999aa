"""Between an interface and a network: scaled features in, actions from outputs out."""

from typing import Any, NamedTuple

import numpy as np

from nm_envs.bench.interface import Interface
from nm_envs.core.kernel import Floats, Ints, Singles, clip, kernel
from nm_envs.core.streams import Stream, below, between, normal
from nm_envs.errors import UsageError

UNBOUNDED = 1e6  # a wider range says nothing about the size of the numbers in it
LARGEST_FEATURE = 10.0


class Scaling(NamedTuple):
    """By field: `(value - centre) / scale` is roughly within [-1, 1]. Categories are one-hot."""

    centre: Floats
    scale: Floats
    levels: Ints

    @property
    def features(self) -> int:
        """How many numbers `encode` fills."""
        return int(np.maximum(self.levels, 1).sum())


def fit_scaling(interface: Interface, samples: Singles) -> Scaling:
    """Scales from the spread of some observations, held near the fields' bounds where they help.

    Random play reaches little of a task, so a scale is never under a quarter of a bounded range.
    """
    centres, scales = [], []
    for field, column in zip(interface.fields, samples.T.astype(float), strict=True):
        values = column[np.isfinite(column)]
        mean, spread = (values.mean(), 2 * values.std()) if len(values) else (0.0, 0.0)
        reach = (field.high - field.low) / 2
        if field.levels:
            centre, scale = field.low, 1.0
        elif 0 < reach < UNBOUNDED:
            centre, scale = field.low + reach, min(max(spread, reach / 4), reach)
            if abs(mean - centre) > scale:
                centre = mean
        else:
            centre, scale = mean if abs(mean) > spread / 2 else 0.0, spread or 1.0
        scale = float(f"{scale:.1g}")
        centres.append(round(centre / scale, 1) * scale if not field.levels else centre)
        scales.append(scale)
    return scaling_for(interface, centres, scales)


def scaling_for(interface: Interface, centre: Any, scale: Any) -> Scaling:
    """A scaling from a number of each kind per field, such as those in a file."""
    levels = np.array([field.levels for field in interface.fields], np.int64)
    scaling = Scaling(np.array(centre, float), np.array(scale, float), levels)
    if not scaling.centre.shape == scaling.scale.shape == levels.shape:
        raise UsageError(f"a scaling needs a centre and a scale for each of {len(levels)} fields")
    return scaling


@kernel
def encode(observation: Singles, scaling: Scaling, features: Singles) -> None:
    """Fill `features` from an observation. What is not a number counts as the centre."""
    at = 0
    for field in range(len(observation)):
        value = (observation[field] - scaling.centre[field]) / scaling.scale[field]
        if scaling.levels[field]:
            for level in range(scaling.levels[field]):
                features[at + level] = value == level
            at += scaling.levels[field]
        else:
            features[at] = clip(value, -LARGEST_FEATURE, LARGEST_FEATURE) if value == value else 0
            at += 1


class Decoding(NamedTuple):
    """By control: how outputs become an action.

    A quantity or an ordered choice takes one output, and -1 to 1 spans it. Any other choice takes
    an output per option, and the largest open one wins.
    """

    centre: Floats
    reach: Floats
    low: Floats
    high: Floats
    levels: Ints
    ordered: bool
    mask_at: int

    @property
    def outputs(self) -> int:
        """How many numbers `decode` reads."""
        return len(self.levels) if self.ordered else int(np.maximum(self.levels, 1).sum())


def decoding_for(interface: Interface) -> Decoding:
    """The decoding of an interface. An unbounded control takes its output as it is."""
    levels = np.array([control.levels for control in interface.controls], np.int64)
    low, high = np.array([control[1:3] for control in interface.controls], float).T
    low, high = np.where(levels, 0, low), np.where(levels, levels - 1, high)
    low, high = low.clip(-(UNBOUNDED**2)), high.clip(None, UNBOUNDED**2)
    is_bounded = high - low < UNBOUNDED
    centre = np.where(is_bounded, (low + high) / 2, np.clip(0, low, high))
    reach = np.where(is_bounded, (high - low) / 2, 1.0)
    return Decoding(centre, reach, low, high, levels, interface.ordered, interface.mask_at)


@kernel
def is_open(observation: Singles, mask_at: int, choice: int) -> bool:
    """Whether the observation's mask, if it has one, allows a choice."""
    return mask_at < 0 or observation[mask_at + choice] != 0


@kernel
def decode(outputs: Singles, observation: Singles, decoding: Decoding, action: Singles) -> None:
    """Fill `action` from a network's outputs."""
    at = 0
    for control in range(len(action)):
        levels = decoding.levels[control]
        if levels and not decoding.ordered:
            best = -1
            for choice in range(levels):
                is_better = best < 0 or outputs[at + choice] > outputs[at + best]
                if is_better and is_open(observation, decoding.mask_at, choice):
                    best = choice
            action[control] = max(best, 0)
            at += levels
        else:
            value = decoding.centre[control] + decoding.reach[control] * outputs[at]
            value = clip(value, decoding.low[control], decoding.high[control])
            if levels:
                value = nearest_open(observation, decoding.mask_at, int(value + 0.5), levels)
            action[control] = value
            at += 1


@kernel
def nearest_open(observation: Singles, mask_at: int, choice: int, levels: int) -> int:
    """The open choice nearest to `choice`, the lower of two, or itself if none is open."""
    for distance in range(levels):
        if choice >= distance and is_open(observation, mask_at, choice - distance):
            return choice - distance
        if choice + distance < levels and is_open(observation, mask_at, choice + distance):
            return choice + distance
    return choice


@kernel
def random_choice(stream: Stream, observation: Singles, mask_at: int, levels: int) -> int:
    """Any open choice, each as likely as the others."""
    count = 0
    if mask_at >= 0:
        for choice in range(levels):
            count += is_open(observation, mask_at, choice)
    if count == 0:
        return below(stream, levels)
    rank, choice = below(stream, count), -1
    while rank >= 0:
        choice += 1
        rank -= is_open(observation, mask_at, choice)
    return choice


@kernel
def random_action(
    stream: Stream, observation: Singles, decoding: Decoding, action: Singles
) -> None:
    """Fill `action` uniformly, or from a normal distribution where it has no bounds."""
    for control in range(len(action)):
        low, high, levels = decoding.low[control], decoding.high[control], decoding.levels[control]
        if levels:
            action[control] = random_choice(stream, observation, decoding.mask_at, levels)
        elif high - low < UNBOUNDED:
            action[control] = between(stream, low, high)
        else:
            action[control] = clip(decoding.centre[control] + normal(stream), low, high)
