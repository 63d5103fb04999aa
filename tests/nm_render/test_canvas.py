import math
from xml.etree import ElementTree

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nm_render.canvas import pixels
from nm_render.page import Page, Panel
from nm_render.scene import Circle, Line, Polygon, Scene, Text, box
from nm_render.svg import svg

BLACK, WHITE = (0, 0, 0), (255, 255, 255)


def scene(*shapes):
    """A hundred pixels to the unit."""
    return Scene(shapes, (1, 1), 6, background=BLACK)


def ink(picture):
    return pixels(picture)[..., 0] / 255


def middle(weights):
    rows, columns = np.indices(weights.shape)
    return np.average(columns, weights=weights), np.average(rows, weights=weights)


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        (Circle((2, 2), 0.5, WHITE), math.pi * 50**2),
        (Circle((2, 2), 0.5, WHITE, 0.2), math.pi * (50**2 - 30**2)),
        (Polygon([(1.1, 2), (2, 1.3), (2.9, 2), (2, 2.7)], WHITE), 2 * 70 * 90),
        (Line([(1.2, 1.4), (2.8, 2.6)], WHITE, 0.2), 200 * 20 + math.pi * 10**2),
    ],
)
def test_a_shape_covers_its_area_in_its_place_with_smooth_edges(shape, area):
    weights = ink(scene(shape))
    assert weights.sum() == pytest.approx(area, rel=0.08)
    assert middle(weights) == pytest.approx((400, 100), abs=1)
    assert ((weights > 0.1) & (weights < 0.9)).sum() > 100


def test_shapes_with_no_size_draw_nothing():
    assert not ink(scene(Circle((1, 1), 0, WHITE), Polygon([], WHITE), Line([(1, 1)], WHITE))).any()


@given(st.text(st.characters(), max_size=20))
def test_any_words_can_be_drawn_and_stay_text_in_svg(words):
    picture = scene(Text((1, 1), f"<b>{words}</b>", WHITE))
    assert ink(picture).any()
    (text,) = ElementTree.fromstring(svg(picture)).findall("{*}text")
    assert (text.text[:3], text.text[-4:], len(text)) == ("<b>", "</b>", 0)


def test_svg_puts_shapes_where_the_canvas_does():
    root = ElementTree.fromstring(
        svg(scene(Circle((2, 2), 0.5, (1, 2, 3)), box(0, 0, 1, 1, WHITE)))
    )
    assert root.find("{*}circle").attrib == {
        "cx": "400.0",
        "cy": "100.0",
        "r": "50.0",
        "fill": "#010203",
    }
    assert (
        root.find("{*}polygon").get("points") == "200.0,300.0 300.0,300.0 300.0,200.0 200.0,200.0"
    )


def test_text_survives_another_library_quitting_pygame():
    for words in ("one", "two", "three"):
        assert ink(scene(Text((1, 1), words, WHITE))).any()
        pygame.quit()


@given(st.floats(-1.5, 3.5), st.floats(-0.5, 2.5))
def test_a_panel_locates_what_it_draws(x, y):
    panel = Panel(scene(Circle((x, y), 0.2, WHITE)), (40, 70), 0.5)
    drawn = middle(ink(Page([panel], size=(360, 280), background=BLACK)))
    assert panel.locate(drawn) == pytest.approx((x, y), abs=0.03)
    assert panel.locate((10, 10)) is None


def test_ready_made_pixels_keep_their_proportions():
    weights = ink(Page([Panel(np.full((50, 50, 3), 255, np.uint8))], background=BLACK))
    assert weights[:, 100:500].min() > 0.95
    assert not weights[:, :100].any()
