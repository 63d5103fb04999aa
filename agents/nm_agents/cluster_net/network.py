"""The cluster network: its wiring, `resolve` and `reinforce`."""

from typing import NamedTuple

import numpy as np

from nm_envs.core.kernel import Floats, Ints, clip, kernel

HEAVIEST = 4.0  # the bound of a weight
HEAVIEST_IN_RING = 0.3  # a neuron has one synapse from its ring, so every cycle fades
SETTLED = 1e-3  # a smaller change of activation is not passed on
UNREACHED = 1e9


class Wiring(NamedTuple):
    """Neurons are numbered: the inputs, their clouds, the outputs' clouds, then the outputs.

    An input feeds its cloud, and a cloud feeds its output. Each cloud is a ring, and interlinks
    join every input's cloud to every output's. Input 0 also feeds each output directly, so that
    one whose cloud is silent still has a path. Synapses are sorted by their source.
    """

    inputs: int
    outputs: int
    cloud: int  # neurons in each
    sources: Ints  # by synapse
    targets: Ints
    limits: Floats  # by synapse: the bound of its weight
    first_out: Ints  # by neuron, and one more: where its synapses begin
    incoming: Ints  # the synapses, sorted by their target
    first_in: Ints  # by neuron, and one more: where its part of `incoming` begins


def synapse_count(inputs: int, outputs: int, cloud: int) -> int:
    """The size of a network, without building it."""
    return cloud * (2 * inputs + 2 * outputs + inputs * outputs) + outputs


def wire(inputs: int, outputs: int, cloud: int, seed: int) -> tuple[Wiring, Floats]:
    """A network with `cloud` neurons on each input and output, and its first weights."""
    generator = np.random.RandomState(seed)  # its numbers never change, so a seed saves a wiring
    clouds = inputs + np.arange((inputs + outputs) * cloud).reshape(-1, cloud)
    senders, receivers = clouds[:inputs], clouds[inputs:]
    neurons = inputs + clouds.size + outputs
    answers = np.arange(neurons - outputs, neurons)
    shuffles = generator.rand(inputs, outputs, cloud).argsort()
    kinds = (  # sources, targets, the bound, and the range of first weights
        (np.arange(inputs)[:, None], senders, HEAVIEST, 0.5, 0.9),
        (clouds, np.roll(clouds, 1, axis=1), HEAVIEST_IN_RING, -0.1, 0.1),
        (senders[:, None], receivers[:, :1] + shuffles, HEAVIEST, -0.4, 0.6),
        (receivers, answers[:, None], HEAVIEST, -0.5, 0.5),
        (np.zeros_like(answers), answers, HEAVIEST, 0.0, 0.0),
    )
    parts = []
    for starts, ends, limit, low, high in kinds:
        drawn = generator.uniform(low, high, np.broadcast(starts, ends).shape)
        parts.append([part.ravel() for part in np.broadcast_arrays(starts, ends, limit, drawn)])
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    sources, targets, limits, weights = (column[order] for column in columns)
    incoming, numbers = np.argsort(targets, kind="stable"), np.arange(neurons + 1)
    first_out, first_in = sources.searchsorted(numbers), targets[incoming].searchsorted(numbers)
    synapses = sources, targets, limits, first_out, incoming, first_in
    return Wiring(inputs, outputs, cloud, *synapses), weights


class Activity(NamedTuple):
    """By neuron: the last solution, and the last walk back from it."""

    totals: Floats  # all that has reached it
    activations: Floats  # what it has passed on: its total, held from 0 to 1
    costs: Floats  # of its cheapest path to the answer
    effects: Floats  # whether that path excites the answer (1) or inhibits it (-1)

    @classmethod
    def of(cls, wiring: Wiring) -> "Activity":
        """A network at rest."""
        return cls(*np.zeros((4, len(wiring.first_out) - 1)))


@kernel
def resolve(wiring: Wiring, weights: Floats, stimulus: Floats, activity: Activity) -> None:
    """Spread activation from the inputs until it settles. A neuron sends only what has changed."""
    totals, activations = activity.totals, activity.activations
    for neuron in range(len(totals)):
        totals[neuron] = stimulus[neuron] if neuron < wiring.inputs else 0.0
        activations[neuron] = 0.0
    is_settled = False
    while not is_settled:
        is_settled = True
        for neuron in range(len(totals)):
            margin = clip(totals[neuron], 0.0, 1.0) - activations[neuron]
            if abs(margin) > SETTLED:
                is_settled = False
                activations[neuron] += margin
                for synapse in range(wiring.first_out[neuron], wiring.first_out[neuron + 1]):
                    totals[wiring.targets[synapse]] += margin * weights[synapse]


@kernel
def walk_back(wiring: Wiring, weights: Floats, activity: Activity, answer: int) -> None:
    """Find each active neuron's cheapest path to the answer. What carried more costs less."""
    _, activations, costs, effects = activity
    for neuron in range(len(costs)):
        costs[neuron] = UNREACHED
    costs[answer], effects[answer] = 0.0, 1.0
    is_settled = False
    while not is_settled:
        is_settled = True
        for neuron in range(answer, wiring.inputs - 1, -1):
            if costs[neuron] < UNREACHED:
                for place in range(wiring.first_in[neuron], wiring.first_in[neuron + 1]):
                    synapse = wiring.incoming[place]
                    source, weight = wiring.sources[synapse], weights[synapse]
                    cost = costs[neuron] + 1 - activations[source] * min(abs(weight), 1.0)
                    if activations[source] > SETTLED and cost < costs[source]:
                        costs[source] = cost
                        effects[source] = effects[neuron] if weight > 0 else -effects[neuron]
                        is_settled &= source < neuron  # or else this sweep has passed it


@kernel
def reinforce(
    wiring: Wiring, weights: Floats, activity: Activity, output: int, reward: float
) -> None:
    """Share a positive or negative reward among the paths to an output, most to the cheapest.

    Each synapse that carried activation is paid for the cheapest path that it lies on, and moves
    so that the output is more likely after a positive reward.
    """
    totals, activations, costs, effects = activity
    answer = len(totals) - wiring.outputs + output
    walk_back(wiring, weights, activity, answer)
    whole = 0.0
    for neuron in range(wiring.inputs, answer + 1):
        if costs[neuron] < UNREACHED:
            whole += 1 / (1 + costs[neuron]) ** 2
    for neuron in range(wiring.inputs, answer + 1):
        if costs[neuron] < UNREACHED:
            share = reward * effects[neuron] / (1 + costs[neuron]) ** 2 / whole
            if share > 0 and totals[neuron] >= 1 and neuron != answer:
                continue  # it is fully active already
            for place in range(wiring.first_in[neuron], wiring.first_in[neuron + 1]):
                synapse = wiring.incoming[place]
                weight = weights[synapse] + share * activations[wiring.sources[synapse]]
                weights[synapse] = clip(weight, -wiring.limits[synapse], wiring.limits[synapse])
