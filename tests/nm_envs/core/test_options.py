"""Options, and the errors that a wrong one gets."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nm_envs.errors import UsageError, unknown
from nm_envs.options import check_options, construct, option


@dataclass(frozen=True, kw_only=True)
class Oven:
    trays: int = option(2, 1, 1000)
    heat: float = option(0.5, 0, 1)
    fan: bool = False
    mode: Literal["bake", "grill"] = "bake"
    timer: int | None = option(None, 1)
    shelves: tuple[int, ...] = option((1,), 1, 5)

    def __post_init__(self):
        check_options(self)


def test_values_are_stored_as_exactly_their_declared_types():
    oven = Oven(trays=np.int8(3), heat=1, fan=np.True_, timer=np.uint64(9), shelves=np.arange(1, 3))
    assert repr(oven) == "Oven(trays=3, heat=1.0, fan=True, mode='bake', timer=9, shelves=(1, 2))"
    assert Oven(shelves=4).shelves == (4,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trays": 0}, "trays must be a whole number from 1 to 1,000, not 0"),
        ({"trays": 2.5}, "trays must be a whole number from 1 to 1,000, not 2.5"),
        ({"trays": True}, "trays must be a whole number from 1 to 1,000, not True"),
        ({"trays": None}, "trays must be a whole number from 1 to 1,000, not None"),
        ({"heat": math.nan}, "heat must be a number from 0 to 1, not nan"),
        ({"heat": "0.5"}, "heat must be a number from 0 to 1, not '0.5'"),
        ({"fan": "false"}, "fan must be true or false, not 'false'"),
        ({"timer": 0}, "timer must be a whole number of at least 1, not 0"),
        ({"shelves": [1, 6]}, "shelves must be a whole number from 1 to 5, not 6"),
        ({"mode": "gril"}, "unknown mode 'gril'; did you mean 'grill'? (choose from bake, grill)"),
    ],
)
def test_a_wrong_value_is_named_with_what_is_allowed(options, message):
    with pytest.raises(UsageError) as caught:
        Oven(**options)
    assert str(caught.value) == message


@given(st.integers() | st.floats())
def test_a_number_is_accepted_exactly_when_it_is_in_range(heat):
    if 0 <= heat <= 1:
        assert Oven(heat=heat).heat == heat
    else:
        with pytest.raises(UsageError, match="heat"):
            Oven(heat=heat)


def test_a_misspelt_option_gets_the_nearest_one():
    with pytest.raises(UsageError, match="unknown option 'tray'; did you mean 'trays'"):
        construct(Oven, tray=3)


def test_a_factory_that_takes_any_option_is_given_them_all():
    assert construct(lambda first, **rest: (first, rest), 1, other=2) == (1, {"other": 2})


def test_the_nearest_name_ignores_letter_case():
    assert "did you mean 'CarDrive'" in str(unknown("id", "CARDRIVE", ["CARDS", "CarDrive"]))


def test_choices_are_listed_only_when_they_are_few():
    assert str(unknown("id", "a", [])) == "unknown id 'a'; there are none"
    assert str(unknown("id", "x7", map(str, range(99)))) == "unknown id 'x7'; did you mean '7'?"


@given(st.text())
def test_an_unknown_name_gives_one_printable_line(name):
    assert str(unknown("id", name, ["a", "b"])).isprintable()
