"""The cluster network as an agent: observations excite its inputs, and its outputs are actions."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nm_agents.cluster_net.network import (
    Activity,
    Wiring,
    reinforce,
    resolve,
    synapse_count,
    wire,
)
from nm_envs.bench.agent import Agent
from nm_envs.bench.coding import Decoding, Scaling, decoding_for, encode, is_open, scaling_for
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import KernelPolicy, Policy
from nm_envs.bench.stepwise import Kernels
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Floats, Ints, Record, Singles, clip, kernel, records
from nm_envs.core.simulation import RUNNING, Reference
from nm_envs.core.streams import Stream, draw_streams, uniform
from nm_envs.errors import UnsupportedError, UsageError
from nm_envs.options import option, whole_number

USUAL_SYNAPSES, MOST_SYNAPSES = 20_000, 1_000_000
SLOW_SYNAPSES, SLOW_OPTIONS = 80_000, 256  # past either, a step may take a millisecond
SMALLEST_CLOUD, USUAL_CLOUD, LARGEST_CLOUD = 2, 12, 256
SETTINGS = 5  # outputs for a continuous control, spread evenly over its range
TRAIL = 1000  # steps; a longer episode is reinforced in parts
DISCOUNT = 0.98
HABIT = 2000  # steps over which the usual return is averaged
LARGEST_SURPRISE = 3.0  # standard deviations
LEAST_CHANCE = 0.01  # a less likely rival of the answer is left alone


class Brain(NamedTuple):
    """A network, joined to an interface. It has two inputs for a quantity, one for each sign."""

    wiring: Wiring
    weights: Floats
    activity: Activity
    scaling: Scaling
    decoding: Decoding
    first_output: Ints  # by control, and one more: where its outputs begin
    features: Singles
    stimulus: Floats
    chances: Floats  # by output

    @classmethod
    def of(cls, interface: Interface, scaling: Scaling, cloud: int | None, seed: int) -> "Brain":
        """An untrained network."""
        decoding = decoding_for(interface)
        first_output = np.cumsum([0, *(levels or SETTINGS for levels in decoding.levels)])
        inputs = 1 + sum(int(levels) or 2 for levels in scaling.levels)
        outputs = int(first_output[-1])
        affordable = USUAL_SYNAPSES // synapse_count(inputs, outputs, 1)
        cloud = cloud or min(max(affordable, SMALLEST_CLOUD), USUAL_CLOUD)
        if synapse_count(inputs, outputs, cloud) > MOST_SYNAPSES:
            raise UnsupportedError(f"the network would have over {MOST_SYNAPSES:,} synapses")
        wiring, weights = wire(inputs, outputs, cloud, seed)
        space = np.zeros(scaling.features, np.float32), np.zeros(inputs), np.zeros(outputs)
        return cls(wiring, weights, Activity.of(wiring), scaling, decoding, first_output, *space)


@kernel
def consider(brain: Brain, observation: Singles) -> None:
    """Resolve an observation, and give each output a chance among those of its control."""
    encode(observation, brain.scaling, brain.features)
    brain.stimulus[0] = 1.0  # always on, so that an observation of zeros has an answer too
    feature, neuron = 0, 1
    for levels in brain.scaling.levels:
        for _ in range(max(levels, 1)):
            brain.stimulus[neuron] = brain.features[feature]
            feature, neuron = feature + 1, neuron + 1
        if not levels:
            brain.stimulus[neuron] = -brain.features[feature - 1]
            neuron += 1
    resolve(brain.wiring, brain.weights, brain.stimulus, brain.activity)
    totals, chances = brain.activity.totals[-brain.wiring.outputs :], brain.chances
    for control in range(len(brain.first_output) - 1):
        first, last = brain.first_output[control], brain.first_output[control + 1]
        whole = 1e-300
        for output in range(first, last):
            is_allowed = is_open(observation, brain.decoding.mask_at, output - first)
            chances[output] = math.exp(clip(totals[output], -300.0, 300.0)) * is_allowed
            whole += chances[output]
        for output in range(first, last):
            chances[output] /= whole


@kernel
def setting(brain: Brain, control: int, output: int) -> float:
    """The value of a control that an output stands for."""
    level, decoding = output - brain.first_output[control], brain.decoding
    if decoding.levels[control]:
        return float(level)
    value = decoding.centre[control] + decoding.reach[control] * (2 * level / (SETTINGS - 1) - 1)
    return clip(value, decoding.low[control], decoding.high[control])


@kernel
def answer(observation: Singles, brain: Brain, memory: Floats, action: Singles) -> None:
    """The frozen policy: the strongest output of each control."""
    consider(brain, observation)
    for control in range(len(action)):
        best = brain.first_output[control]
        for output in range(best, brain.first_output[control + 1]):
            if brain.chances[output] > brain.chances[best]:
                best = output
        action[control] = setting(brain, control, best)


class Progress(Record):
    """How far the episode has come, and what returns have been like."""

    random: Stream
    steps: int  # in the trail
    samples: int
    mean: float
    variance: float


class Pupil(NamedTuple):
    """A brain that learns, with the trail of the episode so far."""

    brain: Brain
    rate: float
    progress: Any  # one Progress
    observations: Singles  # by step
    answers: Ints  # by step and control: the output that was drawn
    returns: Floats  # by step: the reward, until the trail is reviewed


@kernel
def review(pupil: Pupil) -> None:
    """Reward each answer of the trail by how much better than usual things went after it."""
    brain, progress, returns = pupil.brain, pupil.progress[0], pupil.returns
    for step in range(progress.steps - 2, -1, -1):
        returns[step] += DISCOUNT * returns[step + 1]
    for step in range(progress.steps):
        progress.samples += 1
        pace, gap = 1 / min(progress.samples, HABIT), returns[step] - progress.mean
        progress.mean += pace * gap
        progress.variance = (1 - pace) * (progress.variance + pace * gap * gap)
    for step in range(progress.steps if progress.variance > 0 else 0):
        surprise = (returns[step] - progress.mean) / math.sqrt(progress.variance)
        reward = pupil.rate * clip(surprise, -LARGEST_SURPRISE, LARGEST_SURPRISE)
        consider(brain, pupil.observations[step])
        for control in range(len(brain.first_output) - 1):
            for output in range(brain.first_output[control], brain.first_output[control + 1]):
                part = (output == pupil.answers[step, control]) - brain.chances[output]
                if abs(part) > LEAST_CHANCE:
                    reinforce(brain.wiring, brain.weights, brain.activity, output, reward * part)
    progress.steps = 0


@kernel
def _begin(pupil: Pupil, observation: Singles) -> None:
    pupil.progress[0].steps = 0


@kernel
def _act(pupil: Pupil, observation: Singles, action: Singles) -> None:
    brain, progress = pupil.brain, pupil.progress[0]
    for field in range(len(observation)):
        pupil.observations[progress.steps, field] = observation[field]
    consider(brain, observation)
    for control in range(len(action)):
        output, draw = brain.first_output[control], uniform(progress.random)
        while draw >= brain.chances[output] and output + 1 < brain.first_output[control + 1]:
            draw -= brain.chances[output]
            output += 1
        pupil.answers[progress.steps, control] = output
        action[control] = setting(brain, control, output)


@kernel
def _observe(
    pupil: Pupil, action: Singles, reward: float, observation: Singles, ending: int, secret: int
) -> None:
    progress = pupil.progress[0]
    pupil.returns[progress.steps] = reward
    progress.steps += 1
    if ending != RUNNING or progress.steps == TRAIL:
        review(pupil)


@dataclass(kw_only=True)
class ClusterNetAgent(Agent):
    """Clouds of neurons that share each reward among their cheapest paths.

    Options:
        cloud: how many neurons each input and output has. By default 12, or as few as 2 where
            that would make the network slow. Unless it is given, a task is refused that needs over
            80,000 synapses, or has a choice of over 256 options.
        rate: how far a reward moves the weights.
    """

    cloud: int | None = option(None, SMALLEST_CLOUD, LARGEST_CLOUD)
    rate: float = option(0.03, 0, 10)

    def learn(self, task: Task) -> None:
        interface = self._interface = task.interface
        self._wiring_seed = int(task.generator.integers(2**32))
        self._brain = Brain.of(interface, task.scaling, self.cloud, self._wiring_seed)
        synapses, options = len(self._brain.weights), self._brain.decoding.levels.max()
        if self.cloud is None and (synapses > SLOW_SYNAPSES or options > SLOW_OPTIONS):
            raise UnsupportedError(
                f"it is too slow past {SLOW_SYNAPSES:,} synapses or {SLOW_OPTIONS} options, and"
                f" this needs {synapses:,} and {options:,}; set cloud=2 to try anyway"
            )
        progress = records(Progress, 1)
        progress["random"] = draw_streams(task.generator)
        observations = np.zeros((TRAIL, len(interface.fields)), np.float32)
        answers = np.zeros((TRAIL, len(interface.controls)), np.int64)
        pupil = Pupil(self._brain, self.rate, progress, observations, answers, np.zeros(TRAIL))
        task.teach(Kernels(_begin, _act, _observe), pupil)

    def policy(self) -> Policy:
        centre, scale, _ = self._brain.scaling
        cloud = self._brain.wiring.cloud
        state = {"cloud": cloud, "wiring": self._wiring_seed, "centre": centre, "scale": scale}
        return self.restore(self._interface, state | {"weights": self._brain.weights.copy()})

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        scaling = scaling_for(interface, state["centre"], state["scale"])
        cloud = whole_number("cloud", state["cloud"], SMALLEST_CLOUD, LARGEST_CLOUD)
        brain = Brain.of(interface, scaling, cloud, whole_number("wiring", state["wiring"]))
        weights, limits = np.array(state["weights"], float), brain.wiring.limits
        if weights.shape != limits.shape or not (abs(weights) <= limits).all():
            raise UsageError(f"this network needs {len(limits)} weights within their bounds")
        brain.weights[:] = weights
        return KernelPolicy(interface, Reference(answer, brain), state)
