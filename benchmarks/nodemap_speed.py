"""Nodes a second: the compiled tape beside DEAP over NumPy rows, on the same random expressions.

    python benchmarks/nodemap_speed.py

A population of different expressions runs on shared rows. Neither side's compiling is timed, and
both are credited with the nodes of DEAP's trees. Their results are compared before timing.
"""

import operator
import random
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from deap import gp

from nm_agents.nodemap import library
from nm_agents.nodemap.graph import Map, Node, act, number
from nm_agents.nodemap.interpreter import interpreter
from nm_agents.nodemap.language import INPUT
from nm_agents.nodemap.tape import reel_of
from nm_agents.nodemap.vocabulary import Input, Output, Vocabulary
from nm_envs.core.kernel import bind, kernel

POPULATION, INPUTS = 200, 4
LANES = (1, 4, 16, 64, 256)  # training gives each map from 1 to 256; on physics, under 10
ARITHMETIC = {
    library.add: operator.add,
    library.subtract: operator.sub,
    library.multiply: operator.mul,
    library.negate: operator.neg,
    library.absolute: np.abs,
    library.maximum: np.maximum,
}
MIXES = {
    "arithmetic": ARITHMETIC,
    "a quarter sines": ARITHMETIC | {library.sin: np.sin, library.cos: np.cos},
}
VOCABULARY = Vocabulary(tuple(Input(f"ARG{at}") for at in range(INPUTS)), (Output("out"),))
run = interpreter()


@kernel
def run_all(reel, registers, results):
    lanes, flat = registers.shape[1], registers.reshape(registers.size)
    for member, extent in enumerate(reel.extents):
        code = reel.code[extent.first_instruction : extent.end_instruction]
        run(code, reel.numbers[extent.first_number :], flat, lanes, 0, lanes)
        for lane in range(lanes):
            results[member, lane] = registers[INPUTS, lane]


def as_map(tree: gp.PrimitiveTree, functions: dict) -> Map:
    by_name, stack = {function.name: function for function in functions}, []
    for part in reversed(tree):
        if part.arity:
            stack.append(Node(by_name[part.name], [stack.pop() for _ in range(part.arity)]))
        else:
            is_input = isinstance(part.value, str)
            stack.append(Node(INPUT, name=part.value) if is_input else number(part.value))
    return Map([act("out", stack.pop())])


def seconds(work: Callable[[], object]) -> float:
    calls, began = 0, time.process_time()
    while time.process_time() - began < 0.05:
        work()
        calls += 1
    return (time.process_time() - began) / calls


def compare(name: str, functions: dict) -> None:
    random.seed(0)
    primitives = gp.PrimitiveSet("main", INPUTS)
    for function, theirs in functions.items():
        primitives.addPrimitive(theirs, len(function.takes), function.name)
    primitives.addEphemeralConstant(f"constant{len(functions)}", partial(random.uniform, -1, 1))
    trees = [gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 3, 7)) for _ in range(POPULATION)]
    compiled = [gp.compile(tree, primitives) for tree in trees]
    reel = reel_of([as_map(tree, functions) for tree in trees], VOCABULARY)
    for lanes in LANES:
        registers, results = np.zeros((reel.registers, lanes)), np.zeros((POPULATION, lanes))
        registers[:INPUTS] = np.random.default_rng(0).uniform(-1, 1, (INPUTS, lanes))
        rows = list(registers[:INPUTS].copy())
        ours = bind(run_all, (reel, registers, results), ())

        def theirs(rows=rows):
            return [each(*rows) for each in compiled]

        ours()
        np.testing.assert_allclose(results, [each + 0 * rows[0] for each in theirs()], atol=1e-9)
        times = np.median([(seconds(ours), seconds(theirs)) for _ in range(5)], axis=0)
        tape, deap = sum(map(len, trees)) * lanes / times / 1e6
        print(f"| {name} | {lanes} | {tape:,.0f} | {deap:,.1f} | {tape / deap:.1f}x |")


if __name__ == "__main__":
    print("| Functions | Lanes | Tape, M nodes/s | DEAP | Ratio |\n|---|--:|--:|--:|--:|")
    for mix in MIXES.items():
        compare(*mix)
