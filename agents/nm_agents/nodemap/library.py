"""The built-in functions.

Not Zero is infinite but has no sign, so it is neither less nor greater than anything. A number
divided by it is 0. All other arithmetic on it gives Not Zero.
"""

import math

from nm_agents.nodemap.language import (
    NOT_ZERO,
    Boolean,
    Integer,
    List,
    Number,
    Phase,
    Point,
    Previous,
    function,
)


@function("a + b", cost=0.5)
def add(a: Number, b: Number) -> Number:
    return a + b


@function("a - b", cost=0.5)
def subtract(a: Number, b: Number) -> Number:
    return a - b


@function("-a", cost=0.5)
def negate(a: Number) -> Number:
    return -a


@function("a * b", cost=0.5)
def multiply(a: Number, b: Number) -> Number:
    return a * b


@function("a / b", cost=2)
def divide(a: Number, b: Number) -> Number:
    return a / b


@function("abs(a)")
def absolute(a: Number) -> Number:
    return abs(a)


@function()
def sign(a: Number) -> Integer:
    return (0 < a < NOT_ZERO) - (a < 0)


@function(cost=3)
def floor(a: Number) -> Integer:
    return a // 1


@function("min(a, b)")
def minimum(a: Number, b: Number) -> Number:
    return min(a, b) if max(a, b) < NOT_ZERO else NOT_ZERO


@function("max(a, b)")
def maximum(a: Number, b: Number) -> Number:
    return max(a, b)


@function(cost=3)
def sqrt(a: Number) -> Number:
    return math.sqrt(a)


@function(cost=3)
def exp(a: Number) -> Number:
    return math.exp(a)


@function(cost=2)
def tanh(a: Number) -> Number:
    return math.tanh(a) if a < NOT_ZERO else NOT_ZERO


@function(cost=2)
def sin(a: Number) -> Number:
    return math.sin(a)


@function(cost=2)
def cos(a: Number) -> Number:
    return math.cos(a)


@function("a < b")
def less(a: Number, b: Number) -> Boolean:
    return a < b < NOT_ZERO


@function("a > b")
def greater(a: Number, b: Number) -> Boolean:
    return b < a < NOT_ZERO


@function("a == b")
def equal(a: Number, b: Number) -> Boolean:
    return a == b


@function("a and b", cost=2)
def both(a: Boolean, b: Boolean) -> Boolean:
    return a != 0 and b != 0


@function("a or b", cost=2)
def either(a: Boolean, b: Boolean) -> Boolean:
    return a != 0 or b != 0


@function("not a")
def opposite(a: Boolean) -> Boolean:
    return a == 0


@function("a if test else b")
def choose(a: Number, test: Boolean, b: Number) -> Number:
    return a if test else b


@function("(x, y)")
def point(x: Number, y: Number) -> Point:
    return x, y


@function(cost=3)
def distance(a: Point, b: Point) -> Number:
    across, up = a[0] - b[0], a[1] - b[1]
    return math.sqrt(across * across + up * up)


@function(cost=4)
def heading(a: Point) -> Number:
    return math.atan2(a[1], a[0]) if max(a[0], a[1]) < NOT_ZERO else NOT_ZERO


@function("[a, b, c]")
def gather(a: Number, b: Number, c: Number) -> List:
    return a, b, c


@function(cost=2)
def sort(items: List) -> List:
    """Rising order, with Not Zero last."""
    low, high = min(items[0], items[1]), max(items[0], items[1])
    return min(low, items[2]), max(low, min(high, items[2])), max(high, items[2])


@function("items[index]", cost=3)
def item(items: List, index: Integer) -> Number:
    """The index wraps around."""
    return items[int(index % 3)] if index < NOT_ZERO else NOT_ZERO


@function(cost=2)
def smooth(previous: Previous, a: Number, rate: Number = 0.3) -> Number:
    """Moves a share of the way towards `a` in each step."""
    return previous + rate * (a - previous)


@function(cost=2)
def hold(previous: Previous, a: Number, when: Boolean) -> Number:
    """What `a` was when `when` last held."""
    return a if when else previous


@function()
def cycle(previous: Previous, speed: Number = 0.15) -> Phase:
    """An oscillator's phase, which gains `speed` radians in each step."""
    return (previous + speed) % math.tau


@function()
def wave(phase: Phase, shift: Number = 1.5) -> Number:
    return math.sin(phase + shift)


#: What a search builds from unless it is told otherwise. It makes sums and differences itself.
STANDARD = (
    *(add, subtract, multiply, divide, absolute, sign, floor, minimum, maximum, sqrt, exp),
    *(tanh, sin, cos, less, both, either, choose, point, distance, heading, gather, sort, item),
    *(smooth, hold, cycle, wave),
)
