from contextlib import closing

import pygame
import pytest

from nm_render.scene import Scene
from nm_render.window import Window, has_display

BLANK = Scene([], (0, 0), 1)


def post(kind, **details):
    pygame.event.post(pygame.event.Event(kind, **details))


@pytest.fixture
def window():
    with closing(Window("test", 1000)) as window:
        window.show(BLANK)
        yield window


def test_a_key_is_held_until_it_is_let_go_and_a_tap_for_one_frame(window):
    post(pygame.KEYDOWN, key=pygame.K_LEFT)
    post(pygame.KEYDOWN, key=pygame.K_KP_ENTER)
    post(pygame.KEYUP, key=pygame.K_KP_ENTER)
    post(pygame.TEXTINPUT, text="é")
    assert window.show(BLANK)[:3] == (("left", "return"), {"left", "return"}, "é")
    assert window.show(BLANK)[:3] == ((), {"left"}, "")


def test_a_click_in_a_resized_window_is_in_the_pages_pixels(window):
    window._window.size = (500, 200)  # the page is halved, with 100 pixels on either side
    post(pygame.MOUSEBUTTONDOWN, button=pygame.BUTTON_LEFT, pos=(150, 20))
    assert window.show(BLANK).clicks == ((100, 40),)


def test_closing_one_window_leaves_another_open(window):
    with closing(Window("other", 1000)) as other:
        other.show(BLANK)
        post(pygame.WINDOWCLOSE, window=other._window)
        window.show(BLANK)
        other.show(BLANK)
        assert (window.is_open, other.is_open) == (True, False)


def test_a_dummy_driver_is_no_display():
    assert not has_display()
