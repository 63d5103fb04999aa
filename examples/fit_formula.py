"""Fit a formula to a table, with the search that evolves policies.

    python examples/fit_formula.py                  # rediscovers kinetic energy
    python examples/fit_formula.py TABLE COLUMN     # predicts COLUMN from the other numbers

A fifth of the rows is kept from the search, and the errors printed are on those.
"""

import sys
from pathlib import Path

import numpy as np

from nm_agents.nodemap import library
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.search import Search
from nm_agents.nodemap.vocabulary import Input, Output, Vocabulary
from nm_agents.nodemap.writing import write_map
from nm_envs.bench.spaces import identifier
from nm_envs.cli.terminal import printable
from nm_envs.errors import UsageError
from nm_envs.tables import read_table

TRIALS = 2500
FUNCTIONS = (library.multiply, library.divide, library.sqrt, library.absolute, library.maximum)


def collisions() -> tuple[dict[str, np.ndarray], str]:
    mass, speed, height = np.random.default_rng(0).uniform([1, -9, 0], [8, 9, 2], (300, 3)).T
    energy = 0.5 * mass * speed**2
    return {"mass": mass, "speed": speed, "height": height, "energy": energy}, "energy"


def from_file(path: str, column: str) -> tuple[dict[str, np.ndarray], str]:
    table = read_table(Path(path))
    target = table.find(column)
    names = [name for name in table.names if table.is_numeric(name) or name == target]
    whole = table.complete(names)
    if len(names) < 2 or len(whole) < 10:
        raise UsageError("a fit needs two columns of numbers, and ten rows with none missing")
    print(f"# {len(whole)} rows; {len(table) - len(whole)} with a missing number are left out")
    return {identifier(name): whole.numbers(name) for name in names}, identifier(target)


def fit(columns: dict[str, np.ndarray], target: str, trials: int = TRIALS) -> float:
    """Print the best formula of each size, and return the champion's error."""
    generator = np.random.default_rng(0)
    wanted = columns.pop(target)
    rows = np.column_stack(list(columns.values()))
    # Left uncentred, positive columns stay positive, as roots and ratios need.
    inputs = [Input(name, 0.0, np.abs(values).mean() or 1.0) for name, values in columns.items()]
    output = Output(target, wanted.mean(), wanted.std() or 1.0)
    vocabulary = Vocabulary(tuple(inputs), (output,), FUNCTIONS, most_nodes=30)
    kept, seen = np.split(generator.permutation(len(rows)), [len(rows) // 5])
    training, testing = Probes(vocabulary, rows[seen]), Probes(vocabulary, rows[kept])

    def error(map, probes, answers) -> float:
        return float(np.abs(probes.run(map)[0] - answers).clip(0, 1e3 * output.scale).mean())

    probes = Probes(vocabulary, rows[seen[:256]])
    search = Search(vocabulary, generator, probes=probes, cost_weight=0.01, episodes=1)
    for done in range(trials):
        errors = [[error(map, training, wanted[seen])] for map in search.ask().maps]
        search.tell(-np.array(errors), done / trials)

    for map in dict.fromkeys([*(entry.map for entry in search.front()), search.champion]):
        print(f"# {map.size} nodes, mean error {error(map, testing, wanted[kept]):.3g}")
        print(printable(write_map(map, vocabulary)))
    print("# the fittest, costs counted, is:", printable(write_map(search.champion, vocabulary)))
    return error(search.champion, testing, wanted[kept])


if __name__ == "__main__":
    try:
        fit(*(from_file(*sys.argv[1:]) if len(sys.argv) == 3 else collisions()))
    except UsageError as problem:
        sys.exit(printable(problem))
