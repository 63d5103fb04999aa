"""NEAT from neat-python. The networks that it evolves run compiled, as every other search's do."""

import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nm_agents.baselines.extras import need
from nm_agents.episodes import EpisodeCount
from nm_envs.bench.agent import Agent
from nm_envs.bench.coding import Decoding, Scaling, decode, decoding_for, encode, scaling_for
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Actor, Policy, bind_actor
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Floats, Ints, Singles, clip, kernel
from nm_envs.errors import UnsupportedError, UsageError
from nm_envs.options import option

MOST_CONNECTIONS = 5000  # in a first, fully connected genome
FINALISTS, FINAL_EPISODES = 3, 5


class Wired(NamedTuple):
    """A population's networks. A member's neurons are in the order in which they can run.

    Values are numbered: the features, the outputs, then the hidden neurons.
    """

    first_neuron: Ints  # by member, and one more
    neurons: Floats  # rows of: value number, bias, response, end of its links
    links: Floats  # rows of: value number, weight


@kernel
def _act(
    wired: Wired,
    scaling: Scaling,
    decoding: Decoding,
    members: Ints,
    values: Any,
    outputs: Any,
    observations: Singles,
    live: Ints,
    actions: Singles,
) -> None:
    for lane in live:
        encode(observations[lane], scaling, values)
        for output in range(len(outputs)):
            outputs[output] = 0.0
        for neuron in range(
            wired.first_neuron[members[lane]], wired.first_neuron[members[lane] + 1]
        ):
            number, bias, response, end = wired.neurons[neuron]
            total = 0.0
            for link in range(int(wired.neurons[neuron - 1, 3]) if neuron else 0, int(end)):
                total += values[int(wired.links[link, 0])] * wired.links[link, 1]
            values[int(number)] = clip(bias + response * total, -1.0, 1.0)
        decode(outputs, observations[lane], decoding, actions[lane])


def wire(networks: list[Any]) -> Wired:
    """Flatten neat-python's feed-forward networks, whose activation must be `clamped`."""
    first, neurons, links = [0], [], []
    for network in networks:
        numbers = {key: at for at, key in enumerate([*network.input_nodes, *network.output_nodes])}
        for key, _, _, bias, response, inputs in network.node_evals:
            links += [(numbers[source], weight) for source, weight in inputs]
            neurons.append((numbers.setdefault(key, len(numbers)), bias, response, len(links)))
        first.append(len(neurons))
    return Wired(
        np.array(first), np.reshape(neurons, (-1, 4)) * 1.0, np.reshape(links, (-1, 2)) * 1.0
    )


def actor_of(wired: Wired, scaling: Scaling, decoding: Decoding, members: Ints) -> Actor:
    """An actor that runs each lane's member."""
    first, end = scaling.features, scaling.features + decoding.outputs
    values = np.zeros(end + int(np.diff(wired.first_neuron).max()))
    return bind_actor(_act, wired, scaling, decoding, members, values, values[first:end])


class NeatPolicy(Policy):
    """One network."""

    def __init__(self, interface: Interface, scaling: Scaling, neurons: Any, links: Any) -> None:
        super().__init__(interface)
        neurons, links = (
            np.array(neurons, float).reshape(-1, 4),
            np.array(links, float).reshape(-1, 2),
        )
        self._scaling, self._decoding = scaling, decoding_for(interface)
        self._wired = Wired(np.array([0, len(neurons)]), neurons, links)
        values = scaling.features + self._decoding.outputs + len(neurons)
        ranges = (neurons[:, 0], values), (links[:, 0], values), (neurons[:, 3], len(links) + 1)
        is_finite = np.isfinite(neurons).all() and np.isfinite(links).all()
        if not (is_finite and all(((at >= 0) & (at < end)).all() for at, end in ranges)):
            raise UsageError("the network's links lead outside it")

    def actor(self, episodes: Ints) -> Actor:
        return actor_of(self._wired, self._scaling, self._decoding, np.zeros_like(episodes))

    def state(self) -> dict[str, Any]:
        centre, scale, _ = self._scaling
        _, neurons, links = self._wired
        return {"centre": centre, "scale": scale, "neurons": neurons, "links": links}


@dataclass(kw_only=True)
class Neat(Agent):
    """NEAT, from neat-python. It needs the `neat` extra.

    Its rates are those of the library's introductory example. Each generation's best few
    networks play again beside the champion, so that luck does not win.

    Options:
        population: genomes in a generation.
    """

    population: int = option(150, 10, 10_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        need("neat", "neat-python", "neat")

    def learn(self, task: Task) -> None:
        import neat

        scaling, decoding = task.scaling, decoding_for(task.interface)
        if scaling.features * decoding.outputs > MOST_CONNECTIONS:
            raise UnsupportedError(f"a genome would start with over {MOST_CONNECTIONS:,} links")
        self._policy = NeatPolicy(task.interface, scaling, [], [])
        count = EpisodeCount()
        champions: list[Any] = []

        def play(networks: list[Any], episodes: int) -> Floats:
            wired = wire(networks)
            return task.rollouts(
                lambda members, _: actor_of(wired, scaling, decoding, members),
                len(networks),
                task.episodes(episodes),
            )

        def judge(genomes: list[tuple[int, Any]], config: Any) -> None:
            networks = [neat.nn.FeedForwardNetwork.create(genome, config) for _, genome in genomes]
            returns = play(networks, count.episodes)
            count.note(returns, task.share)
            means = returns.mean(axis=1)
            for (_, genome), mean in zip(genomes, means.tolist(), strict=True):
                genome.fitness = mean
            rivals = champions + [networks[at] for at in np.argsort(-means)[:FINALISTS]]
            winner = rivals[play(rivals, FINAL_EPISODES * count.episodes).mean(axis=1).argmax()]
            if winner not in champions:
                champions[:] = [winner]
                _, neurons, links = wire(champions)
                self._policy = NeatPolicy(task.interface, scaling, neurons, links)

        with _own_chance(task.generator):
            config = _config(neat, self.population, scaling.features, decoding.outputs)
            neat.Population(config).run(judge, 2**62)

    def policy(self) -> Policy:
        return self._policy

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        scaling = scaling_for(interface, state["centre"], state["scale"])
        return NeatPolicy(interface, scaling, state["neurons"], state["links"])


def _config(neat: Any, population: int, inputs: int, outputs: int) -> Any:
    text = (files(__package__) / "neat.ini").read_text()
    with tempfile.TemporaryDirectory() as folder:  # neat-python reads settings only from a file
        path = Path(folder, "neat.ini")
        path.write_text(text.format(population=population, inputs=inputs, outputs=outputs))
        parts = neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        return neat.Config(neat.DefaultGenome, *parts, str(path))


@contextmanager
def _own_chance(generator: np.random.Generator) -> Iterator[None]:
    """neat-python draws on the global `random`, so seed that and then put it back."""
    state = random.getstate()
    random.seed(int(generator.integers(2**63)))
    try:
        yield
    finally:
        random.setstate(state)
