"""A map as a picture: inputs on the left, outputs on the right."""

import ast
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from nm_agents.nodemap.graph import Map, Node
from nm_agents.nodemap.language import ACT, NOT_ZERO, RECALL, STORE, constant
from nm_agents.nodemap.library import add, multiply, subtract
from nm_agents.nodemap.writing import named_nodes, spell
from nm_render import palette
from nm_render.scene import FRAME_SIZE, Circle, Line, Scene, Shape, Text, box

ROW, GAP = 1.0, 2.2  # between boxes in a column, and between columns
BOX_HEIGHT, LETTER_WIDTH, LETTER_HEIGHT = 0.72, 0.235, 0.62
LARGEST_SCALE = 34.0  # pixels to a unit
SIGNS = {"multiply": "*", "divide": "/", "less": "<", "greater": ">", "equal": "==", "choose": "if"}
CURVE = np.linspace(0, 1, 9)


class Figure(NamedTuple):
    """A box. A whole sum is drawn as one."""

    label: str
    sources: list[tuple[Node, float]]  # the boxes that feed it, and with what sign


def map_scene(map: Map, values: Mapping[Node, Any] | None = None) -> Scene:
    """The map's graph, with a value beside each box that has one. Orange wires subtract."""
    figures = _figures(map)
    labels = {node: figure.label for node, figure in figures.items()}
    values = values or {}
    widths = {
        node: LETTER_WIDTH
        * (len(label) + 2 + 7 * (node in values and bool(_readout(node, values))))
        for node, label in labels.items()
    }
    places, width, height = _places(figures, widths)
    scale = min(FRAME_SIZE[0] / (width + 1), FRAME_SIZE[1] / (height + 1), LARGEST_SCALE)
    size = max(1, round(LETTER_HEIGHT * scale))
    wires: list[Shape] = []
    boxes: list[Shape] = []
    for node, figure in figures.items():
        x, y = places[node]
        for source, sign in figure.sources:
            start = places[source][0] + widths[source], places[source][1]
            across = start[0] + (x - start[0]) * CURVE
            up = start[1] + (y - start[1]) * CURVE**2 * (3 - 2 * CURVE)
            colour = palette.ORANGE if sign < 0 else palette.MUTED
            wires.append(Line(list(zip(across.tolist(), up.tolist(), strict=True)), colour))
        fill, reach = _colour(node), BOX_HEIGHT / 2
        boxes.append(box(x + reach, y - reach, x + widths[node] - reach, y + reach, fill))
        boxes += [Circle((end, y), reach, fill) for end in (x + reach, x + widths[node] - reach)]
        if node in values and (readout := _readout(node, values)):
            right = (x + widths[node] - LETTER_WIDTH, y)
            boxes.append(Text(right, readout, palette.BLUE, size, "right"))
            boxes.append(Text((x + LETTER_WIDTH, y), figure.label, size=size, align="left"))
        else:
            boxes.append(Text((x + widths[node] / 2, y), figure.label, size=size))
    return Scene([*wires, *boxes], (width / 2, 0), FRAME_SIZE[0] / scale)


def _readout(node: Node, values: Mapping[Node, Any]) -> str:
    value = values[node]
    if node.function is constant or isinstance(value, tuple):
        return ""
    return "Not 0" if value == NOT_ZERO else f"{value:.2f}" if abs(value) < 100 else f"{value:.3g}"


def _colour(node: Node) -> palette.Colour:
    if node.function in (RECALL, STORE):
        return palette.blend(palette.PURPLE, palette.PAPER, 0.6)
    if node.function is ACT:
        return palette.blend(palette.GREEN, palette.PAPER, 0.6)
    return (
        palette.blend(palette.LIGHT_BLUE, palette.PAPER, 0.6) if node.reads_input else palette.FAINT
    )


def _figures(map: Map) -> dict[Node, Figure]:
    names = named_nodes(map, set())
    cells = {node.name: name for node, name in names.items() if node.function is RECALL}
    figures: dict[Node, Figure] = {}

    def terms(node: Node, sign: float) -> list[tuple[Node, float]]:
        if node.function not in (add, subtract) or node in names:
            return [(node, sign)]
        return [(source, sign * own) for source, own in figures.pop(node).sources]

    for node in map.nodes:
        function, parents = node.function, node.parents
        sources = [(parent, 1.0) for parent in parents]
        if function in (add, subtract):
            label = "+"
            sources = terms(parents[0], 1) + terms(parents[1], -1 if function is subtract else 1)
        elif function is multiply and parents[0].function is constant and parents[0] in figures:
            label, sources = f"* {figures[parents[0]].label}", sources[1:]
        elif function is ACT:
            label, sources = node.name, terms(parents[0], 1)
        elif function in (RECALL, STORE):
            label = cells[node.name] + ".next" * (function is STORE)
        else:
            label = (
                SIGNS.get(function.name, function.name) if parents else ast.unparse(spell(node, []))
            )
        figures[node] = Figure(label, sources)
    wired = {source for figure in figures.values() for source, _ in figure.sources}
    return {node: each for node, each in figures.items() if node in wired or node in map.roots}


def _places(
    figures: dict[Node, Figure], widths: dict[Node, float]
) -> tuple[dict[Node, tuple[float, float]], float, float]:
    """Each box's left end, and the size of all. A box lies as far right as its readers allow."""
    depth = dict.fromkeys(figures, 0)
    readers: dict[Node, list[Node]] = {node: [] for node in figures}
    for node in reversed(figures):
        for source, _ in figures[node].sources:
            depth[source] = max(depth[source], depth[node] + 1)
            readers[source].append(node)
    columns = [
        [node for node in figures if depth[node] == at]
        for at in range(max(depth.values(), default=0) + 1)
    ]
    width = sum(max((widths[node] for node in column), default=0) + GAP for column in columns)
    tallest = ROW * max(map(len, columns))
    height = min(max(tallest, 0.55 * width), 4 * tallest)  # room for wires, if the frame has it
    heights: dict[Node, float] = {}
    for column in columns:  # near its readers, which keeps wires from crossing
        column.sort(
            key=lambda node: -sum(heights[r] for r in readers[node]) / (len(readers[node]) or 1)
        )
        heights |= {n: height * (0.5 - (at + 0.5) / len(column)) for at, n in enumerate(column)}
    places: dict[Node, tuple[float, float]] = {}
    left = 0.0
    for column in reversed(columns):
        widest = max((widths[node] for node in column), default=0.0)
        places |= {node: (left + widest - widths[node], heights[node]) for node in column}
        left += widest + GAP
    return places, left - GAP, height
