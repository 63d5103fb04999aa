"""A small neural policy, and the search over its weights that two baselines share."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from nm_agents.episodes import EpisodeCount
from nm_envs.bench.agent import Agent
from nm_envs.bench.coding import Decoding, Scaling, decode, decoding_for, encode, scaling_for
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Actor, Policy, bind_actor
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Floats, Ints, Singles, kernel
from nm_envs.errors import UnsupportedError, UsageError
from nm_envs.options import option, whole_number

MOST_WEIGHTS = 200_000
HIDDEN_GAIN = 0.25  # of the last hidden layer, so that a search starts among nearly linear policies


class Network(NamedTuple):
    """Layers of tanh-like units, then a linear one, which also sees the features directly.

    The weights are each layer's biases and then its matrix, and last those of the direct path.
    """

    scaling: Scaling
    decoding: Decoding
    widths: Ints  # of the features, the hidden layers and the outputs

    @classmethod
    def of(cls, interface: Interface, scaling: Scaling, hidden: Any) -> "Network":
        """The network for an interface."""
        decoding = decoding_for(interface)
        return cls(scaling, decoding, np.array([scaling.features, *hidden, decoding.outputs], "i8"))

    @property
    def size(self) -> int:
        """How many weights it has."""
        widths: list[int] = self.widths.tolist()
        direct = widths[0] * widths[-1] * (len(widths) > 2)
        return direct + sum((before + 1) * after for before, after in pairwise(widths))

    def actor(self, weights: Any, members: Ints) -> Actor:
        """An actor that uses the row of `weights` that each lane's member names."""
        layers = np.zeros((len(self.widths), self.widths.max()), np.float32)
        weights = np.ascontiguousarray(weights, np.float32)
        return bind_actor(_act, self, weights, members, layers)


@kernel
def squash(value: Any) -> Any:
    """A rational curve within 0.03 of tanh, at a fraction of its cost."""
    value = min(max(value, np.float32(-3)), np.float32(3))
    return (
        value * (np.float32(27) + value * value) / (np.float32(27) + np.float32(9) * value * value)
    )


@kernel
def _add_layer(before: Singles, weights: Singles, after: Singles) -> None:
    for source in range(len(before)):
        row, value = weights[source * len(after) :], before[source]
        for unit in range(len(after)):
            after[unit] += row[unit] * value


@kernel
def _act(
    network: Network,
    weights: Singles,
    members: Ints,
    layers: Singles,
    observations: Singles,
    live: Ints,
    actions: Singles,
) -> None:
    widths, last = network.widths, len(network.widths) - 1
    features, outputs = layers[0, : widths[0]], layers[last, : widths[last]]
    for lane in live:
        own, at = weights[members[lane]], 0
        encode(observations[lane], network.scaling, features)
        for layer in range(1, last + 1):
            before, after = layers[layer - 1, : widths[layer - 1]], layers[layer, : widths[layer]]
            for unit in range(len(after)):
                after[unit] = own[at + unit]
            _add_layer(before, own[at + len(after) :], after)
            at += (len(before) + 1) * len(after)
            if layer < last:
                for unit in range(len(after)):
                    after[unit] = squash(after[unit]) * (HIDDEN_GAIN if layer == last - 1 else 1)
        if last > 1:
            _add_layer(features, own[at:], outputs)
        decode(outputs, observations[lane], network.decoding, actions[lane])


class NetworkPolicy(Policy):
    """A network with one set of weights."""

    def __init__(self, interface: Interface, network: Network, weights: Any) -> None:
        super().__init__(interface)
        self._network, self._weights = network, np.array(weights, np.float32)
        if self._weights.shape != (network.size,) or not np.isfinite(self._weights).all():
            raise UsageError(f"this network needs {network.size} finite weights")

    def actor(self, episodes: Ints) -> Actor:
        return self._network.actor(self._weights[None], np.zeros_like(episodes))

    def state(self) -> dict[str, Any]:
        centre, scale, _ = self._network.scaling
        hidden = self._network.widths[1:-1].tolist()
        return {"centre": centre, "scale": scale, "hidden": hidden, "weights": self._weights}


class Search(Protocol):
    """A search over weights that leaves evaluation to its caller."""

    def ask(self) -> Floats:
        """Candidates, one to a row."""

    def tell(self, returns: Floats) -> None:
        """Take the candidates' returns on shared episodes, one candidate to a row."""

    def best(self) -> Floats:
        """The weights to use now. It is the same array until they change."""


@dataclass(kw_only=True)
class NetworkAgent(Agent):
    """Searches for a network's weights.

    Options:
        hidden: the width of each hidden layer; `[]` gives a linear policy.
        episodes: how many episodes each candidate plays. By default, as many as it takes to
            tell the candidates apart.
    """

    hidden: tuple[int, ...] = option((4,), 1, 1024)
    episodes: int | None = option(None, 1, 10_000)

    @abstractmethod
    def search(self, network: Network, generator: np.random.Generator) -> Search:
        """A new search for the network's weights."""

    def learn(self, task: Task) -> None:
        self._interface = task.interface
        network = self._network = Network.of(task.interface, task.scaling, self.hidden)
        if network.size > MOST_WEIGHTS:
            raise UnsupportedError(f"the network would have over {MOST_WEIGHTS:,} weights")
        self._search = self.search(network, task.generator)
        self._frozen: tuple[Floats, Policy] | None = None
        count = EpisodeCount(self.episodes)
        while True:
            weights = self._search.ask()
            episodes = task.episodes(count.episodes)
            returns = task.rollouts(
                lambda members, _, rows=weights: network.actor(rows, members),  # type: ignore[misc]
                len(weights),
                episodes,
            )
            count.note(returns, task.share)
            self._search.tell(returns)

    def policy(self) -> Policy:
        weights = self._search.best()
        if self._frozen is None or self._frozen[0] is not weights:
            self._frozen = weights, NetworkPolicy(self._interface, self._network, weights)
        return self._frozen[1]

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        scaling = scaling_for(interface, state["centre"], state["scale"])
        hidden = [whole_number("hidden", width, 1, MOST_WEIGHTS) for width in state["hidden"]]
        return NetworkPolicy(interface, Network.of(interface, scaling, hidden), state["weights"])
