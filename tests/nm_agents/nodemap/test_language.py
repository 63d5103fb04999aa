"""The sweep is the oracle: the tape, the text and the edits are all checked against it."""

import itertools
import math
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nm_agents.nodemap import library
from nm_agents.nodemap.edits import Editor
from nm_agents.nodemap.graph import Map, check_types
from nm_agents.nodemap.language import BOOLEAN, INTEGER, NOT_ZERO, NUMBER, RECALL, Function
from nm_agents.nodemap.learners import LEARNERS
from nm_agents.nodemap.patterns import Patterns, patterns_of
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.reading import read_map
from nm_agents.nodemap.simplify import simplify
from nm_agents.nodemap.sweep import Sweep
from nm_agents.nodemap.vocabulary import Input, Output, Vocabulary
from nm_agents.nodemap.writing import write_map
from nm_envs.errors import UsageError

BUILT_IN = [each for each in vars(library).values() if isinstance(each, Function)]
VOCABULARY = Vocabulary(
    (Input("x"), Input("obs[1]", 3.0, 2.0), Input("cell == 2", type=BOOLEAN)),
    (Output("out"), Output("score[0]", contest="score"), Output("score[1]", contest="score")),
    (*BUILT_IN, *LEARNERS, RECALL),
    most_nodes=120,
)
AWKWARD = [0.0, -0.0, 1.0, -1.0, 2.5, 1e300, -1e300, 1e-300, NOT_ZERO]
seeds = st.integers(0, 2**32)
numbers = st.sampled_from(AWKWARD) | st.floats(-5, 5)
steps = st.lists(st.tuples(numbers, numbers, st.sampled_from([0.0, 1.0])), min_size=1, max_size=5)


def lineage(seed, edits=25):
    generator = np.random.default_rng(seed)
    maps = [Editor(Map(()), VOCABULARY, generator).design()]
    for _ in range(edits):
        maps.append(Editor(maps[-1], VOCABULARY, generator).edit())
    return maps


def swept(map, rows, shuffle=None):
    nodes = list(map.nodes)
    random.Random(shuffle).shuffle(nodes)
    sweep = Sweep(nodes)
    results = [sweep.run(dict(zip(VOCABULARY.input_at, row, strict=True))) for row in rows]
    return [[result.get(name, 0.0) for result in results] for name in VOCABULARY.output_at]


def taped(map, rows):
    return Probes(VOCABULARY, np.array(rows), np.arange(len(rows)) == 0).run(map).tolist()


def read(text):
    return read_map(text, VOCABULARY)


@given(seeds, steps)
def test_the_tape_equals_the_sweep_in_any_order_of_nodes(seed, rows):
    for map in lineage(seed)[::5]:
        assert taped(map, rows) == swept(map, rows, seed)


@given(seeds, steps)
def test_printed_text_reads_back_as_a_map_that_does_the_same(seed, rows):
    map = lineage(seed)[-1]
    assert swept(read(write_map(map, VOCABULARY)), rows) == swept(map, rows)


@given(seeds)
def test_no_edit_makes_an_ill_typed_or_oversized_map(seed):
    for map in lineage(seed):
        assert map.size <= VOCABULARY.most_nodes
        for node in map.nodes:
            check_types(node)


@pytest.mark.parametrize("function", BUILT_IN, ids=lambda function: function.name)
def test_every_function_is_defined_on_awkward_values_alike_on_the_tape(function):
    spelled = {"number": ["x", "obs[1]"], "integer": ["floor(obs[1])"], "phase": ["cycle(x)"]}
    spelled |= {"boolean": ["x < obs[1]", "x > 0"], "point": ["(x, obs[1])", "(1, x)"]}
    spelled |= {"list": ["[x, obs[1], 1]"]}
    lines = [
        f"{name} = {spelled[kind.name][at % len(spelled[kind.name])]}"
        for at, (name, kind) in enumerate(zip(function.parameters, function.takes, strict=True))
    ]
    lines = [line for line in lines if line != "x = x"]
    result = {1: "v", 2: "heading(v)", 3: "v[1]"}[function.gives.width]
    map = read("\n".join([*lines, f"v = {function.form}", f"out = {result}"]))
    for pair in itertools.product(AWKWARD, repeat=2):
        rows = [(*pair, 0.0)] * 2
        outputs = swept(map, rows)
        assert outputs == taped(map, rows)
        assert all(math.isfinite(value) or value == NOT_ZERO for value in outputs[0])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 / x", NOT_ZERO),
        ("-1 / x", NOT_ZERO),
        ("x / x", NOT_ZERO),
        ("5 / (1 / x)", 0.0),
        ("1 / x - 1 / x", NOT_ZERO),
        ("1 / x > 0", 0.0),
        ("0 < 1 / x", 0.0),
        ("1 / x == -1 / x", 1.0),
        ("sort([3, 1 / x, 2])[0]", 2.0),
        ("distance((x, x), (3, 4))", 5.0),
    ],
)
def test_not_zero_is_one_unsigned_infinity(formula, expected):
    assert taped(read(f"out = {formula}"), [(0.0, 0.0, 0.0)])[0] == [expected]


def test_a_map_can_run_one_function_at_a_time():
    sweep = Sweep(read("out = abs(x) + 1").nodes[::-1])
    ran = [(node.function.name, len(sweep.values)) for node in sweep.one_by_one({"x": -2.0})]
    assert [count for _, count in ran] == [1, 2, 3, 4, 5]
    assert [name for name, _ in ran][-2:] == ["add", "act"]
    assert sweep.outputs == {"out": 3.0}


def test_cells_are_all_read_before_any_is_stored():
    map = read("a = memory(1)\nb = memory(2)\nout = a\na.next = b\nb.next = a")
    assert taped(map, [(0.0, 0.0, 0.0)] * 3)[0] == [1, 2, 1]


def test_an_integer_is_a_number_but_not_the_reverse():
    assert BOOLEAN.fits(NUMBER)
    assert not NUMBER.fits(INTEGER)
    with pytest.raises(UsageError, match=r"takes \(list, integer\), not \(list, number\)"):
        read("out = [1, 2, 3][x]")


def test_useless_nodes_cost_too_until_they_are_tidied_away():
    lean, wasteful = read("out = 2 * x"), read("unused = sin(obs[1])\nout = 2 * x")
    assert wasteful.cost == lean.cost + library.sin.cost + 1
    assert simplify(wasteful).cost == lean.cost


def test_tidying_collects_terms_and_folds_constants():
    map = simplify(read("out = 2 * (x - 1) + x - 4 * obs[1] + max(2, 3) + 0 * sin(x)"))
    assert write_map(map, VOCABULARY) == "out = 3 * x - 4 * obs[1] + 1"


def test_patterns_are_chains_and_forks_seen_through_sums():
    found = patterns_of(read("out = 1 - 2 * min(x, 3 * obs[1])"))
    assert {"-minimum > out", "x > minimum > out", "obs[1] & x > minimum"} <= found
    patterns = Patterns()
    patterns.credit({"good"}, 1.0)
    patterns.credit({"bad"}, -1.0)
    assert patterns.promise({"good"}, {"bad"}) > 0 > patterns.promise({"bad"}, set())


def test_pasted_text_reads_as_clean_text_does():
    pasted = "v = 2\N{NO-BREAK SPACE}* x\r\n\t out = 1 \N{MINUS SIGN} v\r\n"
    assert write_map(read(pasted), VOCABULARY) == "out = 1 - 2 * x"


def test_a_pickled_map_keeps_its_functions():
    map = lineage(1)[-1]
    assert write_map(pickle.loads(pickle.dumps(map)), VOCABULARY) == write_map(map, VOCABULARY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("out = obs[2]", "did you mean 'obs.1.'"),
        ("out = wobble(x)", "unknown function 'wobble'"),
        ("out = __import__('os').getcwd()", "unknown function"),
        ("import os", "NAME = FORMULA"),
        ("out = 1\nout = 2", "line 2: out is set twice"),
        ("x = 1", "is an input"),
        ("m.next = 1", "memory"),
        ("out = x >= 1", "not a < b"),
        ("out = min(1, 2, 3)", r"write min as min\(a, b\)"),
        ("out = abs((1, 2))", "takes .number., not .point."),
        ("out = 0,5 * x", "not a comma"),
        ("out = (1 +", "line 1"),
        pytest.param("out = " + "-" * 5000 + "x", "deep", id="deep"),
        pytest.param("".join(f"v{n} = x + 1\n" for n in range(900)), "2,000 nodes", id="large"),
        pytest.param("#" * 300_000, "characters", id="long"),
    ],
)
def test_wrong_text_is_refused_with_its_cause(text, message):
    with pytest.raises(UsageError, match=message):
        read(text)
