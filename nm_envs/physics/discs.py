"""Coloured discs that grow in a pymunk space, which says when one touches another colour."""

from typing import Annotated, Any

import numpy as np
import pymunk
from numba import types
from pymunk.batch import BodyFields

from nm_envs.core.kernel import Floats, Record, kernel
from nm_envs.physics.bridge import Cursor, Request, address, c_function

MOST_DISCS = 200

_POINTER, _VOID = types.intp, types.void
_add = c_function("cpSpaceAddShape", _POINTER, _POINTER, _POINTER)
_remove = c_function("cpSpaceRemoveShape", _VOID, _POINTER, _POINTER)
_reindex = c_function("cpSpaceReindexShape", _VOID, _POINTER, _POINTER)
_touches_any = c_function("cpSpaceShapeQuery", types.uint8, *[_POINTER] * 4)
_set_radius = c_function("cpCircleShapeSetRadius", _VOID, _POINTER, types.float64)
_set_position = c_function("pmSpaceBodySetIteratorFuncBatched", _VOID, _POINTER, _POINTER)


class Disc(Record):
    """A labelled point that grows."""

    x: float
    y: float
    radius: float
    colour: int
    is_growing: bool
    body: int
    shape: int


class Dish(Record):
    """A space with discs in it, as addresses."""

    space: int
    count: int
    request_address: int
    request: Annotated[list[Request], 1]  # arrays of one, since only arrays tell their address
    cursor: Annotated[list[Cursor], 1]
    position: Annotated[Floats, 2]
    discs: Annotated[list[Disc], MOST_DISCS]


def build_dish(dish: Any, count: int) -> pymunk.Space:
    """Make `count` discs. The caller keeps the space alive, and the dish where it is in memory."""
    space = pymunk.Space()
    bodies = [pymunk.Body(body_type=pymunk.Body.STATIC) for _ in range(count)]
    shapes = [pymunk.Circle(body, 0.0) for body in bodies]
    space.add(*bodies, *shapes)
    dish.space, dish.count = address(space._space), count
    dish.discs["body"][:count] = [address(body._body) for body in bodies]
    dish.discs["shape"][:count] = [address(shape._shape) for shape in shapes]
    dish.cursor[0] = (0, len(dish.position), dish.position.ctypes.data)
    dish.request[0] = (0, dish.cursor.ctypes.data, BodyFields.POSITION.value)
    dish.request_address = dish.request.ctypes.data
    return space


@kernel
def sow(dish: Dish) -> None:
    """Put each disc at its `x` and `y`, as a point that is about to grow."""
    for index in range(dish.count):
        disc = dish.discs[index]
        dish.position[0], dish.position[1], dish.cursor[0].used = disc.x, disc.y, np.int32(0)
        _set_position(disc.body, dish.request_address)
        disc.is_growing = True
        resize(dish, disc, 0.0)


@kernel
def resize(dish: Dish, disc: Disc, radius: float) -> None:
    """Give a disc a new radius."""
    disc.radius = radius
    _set_radius(disc.shape, radius)
    _reindex(dish.space, disc.shape)


@kernel
def stop_touching(dish: Dish, colour: int) -> None:
    """Stop the growing discs of one colour that touch another.

    Colours change with every episode, and pymunk takes a collision filter only as a struct. So
    the colour leaves the space while its discs ask what they touch.
    """
    discs = dish.discs
    for index in range(dish.count):
        if discs[index].colour == colour:
            _remove(dish.space, discs[index].shape)
    for index in range(dish.count):
        if discs[index].colour == colour and discs[index].is_growing:
            discs[index].is_growing = not _touches_any(dish.space, discs[index].shape, 0, 0)
    for index in range(dish.count):
        if discs[index].colour == colour:
            _add(dish.space, discs[index].shape)
