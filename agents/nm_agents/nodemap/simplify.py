"""Tidying a map: sums are collected, constants folded, repeats shared and dead parts dropped.

This is ordinary algebra, which rounding and Not Zero do not quite obey. So a search tidies a map
before it tests it, and never after.
"""

from collections import Counter
from collections.abc import Hashable

from nm_agents.nodemap.graph import Map, Node, ancestry, apply, number
from nm_agents.nodemap.language import (
    ACT,
    BOOLEAN,
    INTEGER,
    NUMBER,
    RECALL,
    STORE,
    constant,
    settle,
    weighted,
)
from nm_agents.nodemap.library import add, choose, multiply, negate, subtract

DIGITS = 6

#: Coefficients, by input name, by node, or by None for the constant term.
Sum = dict[str | Node | None, float]


def rounded(value: float, digits: int = DIGITS) -> float:
    """`value` to so many significant digits."""
    return settle(float(f"{value:.{digits}g}"))


def simplify(map: Map) -> Map:
    """A tidy map that does nearly the same."""
    map = _without_dead_parts(map)
    uses = Counter(parent for node in map.nodes for parent in node.parents)
    stored = {root.name for root in map.roots if root.function is STORE}
    sums: dict[Node, Sum] = {}
    built: dict[Node, Node] = {}
    shared: dict[Hashable, Node] = {}

    def value(node: Node) -> Node:
        if node not in built:
            made = _build(sums[node])
            if not made.parents:  # a leaf is never shared, so that each copy is tuned apart
                return made
            built[node] = made
        return built[node]

    def terms(node: Node) -> Sum:
        if node in sums and (uses[node] == 1 or len(sums[node]) <= 1):
            return sums[node]
        made = value(node)
        if made.function is constant:
            return {None: made.weights[0]}
        return {made.name if made.reads_input else made: 1.0}

    for node in map.nodes:
        function = node.function
        if function is weighted:
            sums[node] = {node.name: node.weights[0]}
        elif node.is_tunable and (function is constant or node.name not in stored):
            sums[node] = {None: node.weights[0]}
        elif function in (add, subtract, negate, multiply) and (
            (total := _combine(node, [terms(parent) for parent in node.parents])) is not None
        ):
            sums[node] = total
        else:
            made = _folded(node.on([value(parent) for parent in node.parents]))
            key = made.function, made.name, made.weights, id(made.state), made.type.name
            leaves = (p if p.parents else (p.function, p.name, p.weights) for p in made.parents)
            built[node] = shared.setdefault((*key, *leaves), made)
    return _without_dead_parts(Map(built[root] for root in map.roots))


def _combine(node: Node, parts: list[Sum]) -> Sum | None:
    if node.function is negate:
        return _scaled(parts[0], -1.0)
    if node.function is multiply:
        for factor, other in (parts, parts[::-1]):
            if factor.keys() <= {None}:
                return _scaled(other, factor.get(None, 0.0))
        return None
    total, sign = dict(parts[0]), 1.0 if node.function is add else -1.0
    for key, coefficient in parts[1].items():
        total[key] = total.get(key, 0.0) + sign * coefficient
    return total


def _scaled(terms: Sum, factor: float) -> Sum:
    return {key: factor * coefficient for key, coefficient in terms.items()}


def _build(terms: Sum) -> Node:
    total: Node | None = None
    for key in sorted(terms, key=lambda key: key is None):
        if coefficient := rounded(terms[key]):
            size = coefficient if total is None else abs(coefficient)
            if key is None:
                term = number(size)
            elif isinstance(key, str):
                term = Node(weighted, (), key, (size,))
            else:
                term = key if size == 1 else apply(multiply, number(size), key)
            total = apply(add if coefficient > 0 else subtract, total, term) if total else term
    return total or number(0)


def _folded(node: Node) -> Node:
    function, parents = node.function, node.parents
    if function is choose and parents[1].function is constant:
        return parents[0 if parents[1].weights[0] else 2]
    is_pure = function.body and not (function.remembers or function.weights)
    if is_pure and node.type in (NUMBER, INTEGER, BOOLEAN) and parents:  # noqa: SIM102
        if all(parent.function is constant for parent in parents):
            return number(rounded(function(*(parent.weights[0] for parent in parents))), node.type)
    return node


def _without_dead_parts(map: Map) -> Map:
    roots = [root for root in map.roots if root.function is ACT]
    stores = {root.name: root for root in map.roots if root.function is STORE}
    while stores:
        read = [n.name for n in ancestry(roots) if n.function is RECALL and n.name in stores]
        if not read:
            break
        roots += [stores.pop(name) for name in dict.fromkeys(read)]
    return map if tuple(roots) == map.roots else Map(roots)
