"""A map as text: lines of Python syntax that mean exactly what it does."""

import ast
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from nm_agents.nodemap.graph import Map, Node
from nm_agents.nodemap.language import (
    ACT,
    BOOLEAN,
    INPUT,
    NESTED,
    NOT_ZERO,
    RECALL,
    STORE,
    Function,
    constant,
    weighted,
)
from nm_agents.nodemap.vocabulary import Vocabulary

LINE_WIDTH = 96
DEEPEST = 40  # a deeper expression is split over named lines

#: Spells a node, given its parents' expressions.
Speller = Callable[[Node, list[ast.expr]], ast.expr]


@cache
def expression(text: str) -> ast.expr:
    """The syntax tree of an expression. It is shared, so leave it unchanged."""
    return ast.parse(text, mode="eval").body


def literal(value: float) -> ast.expr:
    """A number, as briefly as it can be written exactly."""
    if value == NOT_ZERO:
        return ast.Name("NOT_ZERO")
    text = repr(float(value))
    return expression.__wrapped__(text if text == "-0.0" else text.removesuffix(".0"))


def fill(form: ast.AST, parts: dict[str, ast.expr]) -> ast.expr:
    """A copy of `form` with some names replaced."""

    def copied(value: object) -> object:
        if isinstance(value, list):
            return [copied(each) for each in value]
        if isinstance(value, ast.Name):
            return parts.get(value.id, value)
        if isinstance(value, ast.AST):
            return type(value)(**{key: copied(each) for key, each in ast.iter_fields(value)})
        return value

    filled = copied(form)
    assert isinstance(filled, ast.expr)
    return filled


def spell(node: Node, parents: list[ast.expr]) -> ast.expr:
    """A node in its function's printed form."""
    function: Function = node.function
    if function is INPUT or (function is weighted and node.weights[0] == 1):
        return expression(node.name)
    if function is weighted:
        if node.weights[0] == -1:
            return ast.UnaryOp(ast.USub(), expression(node.name))
        return ast.BinOp(literal(node.weights[0]), ast.Mult(), expression(node.name))
    if function is constant:
        is_truth = node.type is BOOLEAN
        return ast.Constant(bool(node.weights[0])) if is_truth else literal(node.weights[0])
    if function is NESTED:
        return ast.Call(inner_lambda(node.state, spell), parents, [])
    parts = dict(zip(function.parameters, parents, strict=True))
    parts["weights"] = ast.List([literal(weight) for weight in node.weights])
    return fill(expression(function.form), parts)


def inner_lambda(map: Map, speller: Speller) -> ast.expr:
    """A nested map, which has no memory, as one expression."""
    spelled: dict[Node, ast.expr] = {}
    for node in map.nodes[:-1]:
        spelled[node] = speller(node, [spelled[parent] for parent in node.parents])
    return fill(expression("lambda a, b: body"), {"body": spelled[map.outputs["result"]]})


def named_nodes(map: Map, taken: set[str]) -> dict[Node, str]:
    """A name for each node that needs a line of its own."""

    def free(stem: str) -> Iterator[str]:
        return (name for n in itertools.count(1) if (name := f"{stem}{n}") not in taken)

    cells, values = free("m"), free("v")
    uses = Counter(parent for node in map.nodes for parent in node.parents)
    names: dict[Node, str] = {}
    depth: dict[Node, int] = {}
    for node in map.nodes:
        depth[node] = 1 + max((depth[parent] for parent in node.parents), default=0)
        is_shared = node.parents and uses[node] > 1
        if node.function is RECALL:
            names[node] = next(cells)
        elif node.function not in (ACT, STORE) and (
            is_shared or not uses[node] or depth[node] > DEEPEST
        ):
            names[node], depth[node] = next(values), 0
    return names


def write_map(map: Map, vocabulary: Vocabulary) -> str:
    """The text that `read_map` reads back as this map."""
    names = named_nodes(map, {*vocabulary.input_at, *vocabulary.output_at})
    cells = {node.name: name for node, name in names.items() if node.function is RECALL}
    spelled: dict[Node, ast.expr] = {}
    memories, values, acts, stores = [], [], {}, []
    for node in map.nodes:
        parents = [spelled[parent] for parent in node.parents]
        if node.function is RECALL:
            memories.append(f"{names[node]} = memory({ast.unparse(literal(node.weights[0]))})")
        elif node.function is ACT:
            acts[vocabulary.output_at[node.name]] = _line(node.name, parents[0])
        elif node.function is STORE:
            stores.append(_line(f"{cells[node.name]}.next", parents[0]))
        else:
            spelled[node] = spell(node, parents)
            if node in names:
                values.append(_line(names[node], spelled[node]))
        if node in names:
            spelled[node] = ast.Name(names[node])
    return "\n".join([*memories, *values, *(acts[at] for at in sorted(acts)), *stores])


def _line(target: str, value: ast.expr) -> str:
    text = ast.unparse(value)
    if len(target) + len(text) + 3 <= LINE_WIDTH:
        return f"{target} = {text}"
    rows = [""]
    for piece in re.split(r"(?= [-+] )|(?<=,)(?= )", text):
        if rows[-1] and len(rows[-1]) + len(piece) + 4 > LINE_WIDTH:
            rows.append("")
        rows[-1] += piece
    return "\n    ".join([f"{target} = (", *map(str.strip, rows)]) + "\n)"
