"""CMA-ES from pycma, over a small network's weights."""

import warnings
from dataclasses import dataclass

import numpy as np

from nm_agents.baselines.network import Network, NetworkAgent, Search
from nm_envs.core.kernel import Floats
from nm_envs.options import option

with warnings.catch_warnings(action="ignore"):  # it warns about plotting and optional packages
    import cma

FULL_COVARIANCE_UP_TO = 100  # weights; past this, a full matrix learns too slowly to pay its way


class CmaSearch:
    """CMA-ES, restarted from its mean with twice the population whenever it stops (IPOP)."""

    def __init__(
        self, size: int, sigma: float, population: int | None, generator: np.random.Generator
    ) -> None:
        self._sigma, self._generator = sigma, generator
        self._mean = np.zeros(size)
        self._start(population or 2 * (4 + int(3 * np.log(size))))

    def _start(self, population: int) -> None:
        options = {
            "popsize": population,
            "CMA_diagonal": len(self._mean) > FULL_COVARIANCE_UP_TO,
            "randn": lambda *shape: self._generator.standard_normal(shape),
            "seed": np.nan,  # leaves NumPy's global generator alone
            "signals_filename": "",
            "verbose": -9,
        }
        self._strategy = cma.CMAEvolutionStrategy(self._mean, self._sigma, options)

    def ask(self) -> Floats:
        self._asked = self._strategy.ask()
        return np.array(self._asked)

    def tell(self, returns: Floats) -> None:
        self._strategy.tell(self._asked, (-returns.mean(axis=1)).tolist())
        self._mean = np.array(self._strategy.mean)
        if self._strategy.stop():
            self._start(min(2 * self._strategy.popsize, 1024))

    def best(self) -> Floats:
        return self._mean


@dataclass(kw_only=True)
class CmaEs(NetworkAgent):
    """CMA-ES over the weights of a small network.

    Options:
        sigma: the first step size.
        population: candidates in a generation. The default is twice pycma's, as returns are noisy.
    """

    sigma: float = option(0.3, 1e-6, 100)
    population: int | None = option(None, 4, 10_000)

    def search(self, network: Network, generator: np.random.Generator) -> Search:
        return CmaSearch(network.size, self.sigma, self.population, generator)
