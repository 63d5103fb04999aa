"""The colours of every scene. The strong ones are Okabe and Ito's, safe for colour-blind eyes."""

Colour = tuple[int, int, int]

PAPER = (247, 249, 251)
INK = (33, 41, 54)
MUTED = (112, 122, 136)
FAINT = (219, 225, 232)
SKY = (228, 240, 250)
SOIL = (205, 214, 196)

BLUE = (0, 114, 178)
ORANGE = (230, 159, 0)
GREEN = (0, 158, 115)
RED = (213, 94, 0)
LIGHT_BLUE = (86, 180, 233)
PURPLE = (204, 121, 167)
YELLOW = (240, 228, 66)


def blend(colour: Colour, other: Colour, share: float) -> Colour:
    """`colour` with `share` of `other` mixed in."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(colour, other, strict=True))
    return red, green, blue
