"""What the baby has learned, as a graph: in lines of text, or as a picture."""

import heapq
from itertools import islice

from nm_agents.baby.mind import Baby, Phrase
from nm_envs.envs.words import one_line
from nm_render import palette
from nm_render.scene import Circle, Line, Scene, Shape, Text

MOST_PHRASES, MOST_BRANCHES = 12, 5  # in text
MOST_LINKS = 24  # in a picture


def _weight(phrase: Phrase) -> tuple[int, int]:
    """Well-trodden phrases come first, then recent ones."""
    return len(phrase.reactions) + sum(phrase.reactions.values()), phrase.number


def _summary(baby: Baby) -> str:
    links = sum(len(phrase.reactions) for phrase in baby.phrases)
    return f"phrases: {len(baby.phrases):,}, reactions: {links:,}"


def graph_text(baby: Baby, around: str = "") -> str:
    """The links of one phrase, or of the phrases that have drawn the most."""
    if not around:
        answered = (phrase for phrase in baby.phrases if phrase.reactions)
        shown, branches = heapq.nlargest(MOST_PHRASES, answered, key=_weight), MOST_BRANCHES
    elif found := baby.find(around):
        shown, branches = [found], MOST_PHRASES * MOST_BRANCHES
    else:
        return f"The baby has not heard {around!r}."
    lines = []
    for phrase in shown:
        lines.append(phrase.words)
        links = heapq.nlargest(branches, phrase.reactions.items(), key=lambda link: link[1])
        lines += [f"  -{strength}-> {reaction.words}" for reaction, strength in links]
        if (more := len(phrase.reactions) - len(links)) > 0:
            lines.append(f"  ...and {more:,} more")
        lines += [f"  alike {words}" for words in islice(baby.alike(phrase.words), branches)]
    return "\n".join([*lines, f"({_summary(baby)}; -N-> is a reaction of strength N)"])


def graph_scene(baby: Baby) -> Scene:
    """The strongest reactions, from said to heard. Phrases whose lines meet are alike."""
    every = (
        (strength, said.number, heard.number)
        for said in baby.phrases
        for heard, strength in said.reactions.items()
    )
    links = sorted(heapq.nlargest(MOST_LINKS, every), key=lambda link: link[1:])
    left, right = _column([link[1] for link in links]), _column([link[2] for link in links])
    shapes: list[Shape] = [
        Text((-70, 155), "the baby said", palette.MUTED, 18, "right"),
        Text((70, 155), "and heard", palette.MUTED, 18, "left"),
    ]
    for strength, said, heard in links:
        ends = [(-60, left[said]), (60, right[heard])]
        shapes.append(Line(ends, palette.LIGHT_BLUE, min(1 + strength, 6)))
    for side, column in ((-1, left), (1, right)):
        for number, y in column.items():
            words = one_line(baby.phrases[number].words, 40)
            shapes += [
                Circle((60 * side, y), 3.5, palette.BLUE),
                Text((70 * side, y), words, size=15, align="left" if side > 0 else "right"),
            ]
    return Scene(shapes, (0, 0), 600, f"{_summary(baby)}, drawn: {len(links)}")


def _column(numbers: list[int]) -> dict[int, float]:
    """The height of each phrase, in the order of first mention."""
    order = dict.fromkeys(numbers)
    return {number: 140 - 330 * (place + 0.5) / len(order) for place, number in enumerate(order)}
