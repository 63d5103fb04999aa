"""Types and functions. A function is declared once, and every way of running a map uses that."""

import ast
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, get_type_hints

from nm_envs.errors import UsageError

#: The one unsigned infinity. Every result that is not a finite number becomes this.
NOT_ZERO = math.inf
MOST_ARGUMENTS = 4


@dataclass(frozen=True)
class Type:
    """A kind of value: one float, or a tuple of `width` floats."""

    name: str
    extends: "Type | None" = None
    width: int = 1

    def __post_init__(self) -> None:
        if self.extends is not None:
            object.__setattr__(self, "width", self.extends.width)

    def fits(self, wanted: "Type") -> bool:
        """Whether a value of this type can be used where `wanted` is."""
        return self.name == wanted.name or (self.extends is not None and self.extends.fits(wanted))


NUMBER = Type("number")
INTEGER = Type("integer", NUMBER)
BOOLEAN = Type("boolean", INTEGER)
PHASE = Type("phase", NUMBER)
POINT = Type("point", width=2)
LIST = Type("list", width=3)

Number = Annotated[float, NUMBER]
Integer = Annotated[float, INTEGER]
Boolean = Annotated[float, BOOLEAN]
Phase = Annotated[float, PHASE]
Point = Annotated[tuple[float, float], POINT]
List = Annotated[tuple[float, float, float], LIST]
#: As a first parameter: the node's own last result, which is 0 when an episode begins.
Previous = Annotated[float, "previous"]
#: As a last parameter: numbers that belong to the node.
Weights = Annotated[Sequence[float], "weights"]


@dataclass(frozen=True, eq=False)
class Function:
    """What a node does. Those without a body are the map's own wiring."""

    name: str
    body: Callable[..., Any] | None = None
    parameters: tuple[str, ...] = ()
    takes: tuple[Type, ...] = ()
    gives: Type = NUMBER
    cost: float = 1.0
    form: str = ""  # a Python expression in the parameters
    usual: tuple[float | None, ...] = ()  # by parameter: the size of the constant it often is
    remembers: bool = False
    weights: int = 0
    opcode: int = field(init=False, default=-1)

    def __post_init__(self) -> None:
        if self.body is not None:
            object.__setattr__(self, "opcode", len(BY_OPCODE))
            BY_OPCODE.append(self)
        DECLARED[self.name] = self

    def __call__(self, *arguments: Any) -> Any:
        """The result for plain Python values."""
        assert self.body is not None
        return evaluate(self.body, arguments, self.gives.width)

    def __repr__(self) -> str:
        return f"<function {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # A function that a worker can import is the worker's own. Any other travels whole.
        module = getattr(self.body, "__module__", __name__)
        if module.startswith("nm_agents."):
            return _built_in, (module, self.name)
        return Function, tuple(value for name, value in vars(self).items() if name != "opcode")


DECLARED: dict[str, Function] = {}
BY_OPCODE: list[Function] = []


def _built_in(module: str, name: str) -> Function:
    __import__(module)
    return DECLARED[name]


def settle(value: float) -> float:
    """A finite number as it is, and anything else as Not Zero."""
    return value if abs(value) < NOT_ZERO else NOT_ZERO


def evaluate(body: Callable[..., Any], arguments: Sequence[Any], width: int) -> Any:
    """Call a function in Python. Where compiled code would not get a number, this gets Not Zero."""
    try:
        result = body(*arguments)
    except (ArithmeticError, ValueError):
        result = NOT_ZERO if width == 1 else [NOT_ZERO] * width
    return settle(float(result)) if width == 1 else tuple(settle(float(part)) for part in result)


def function(
    form: str | None = None, *, cost: float = 1.0, weights: int = 0
) -> Callable[[Callable[..., Any]], Function]:
    """Declare a function, whose annotations are its types. numba must be able to compile it.

    `form` is how it is printed and read, such as "a + b"; by default, as a call. A parameter's
    default says that it is usually a constant of about that size.
    """

    def declare(body: Callable[..., Any]) -> Function:
        name, known = body.__name__, DECLARED.get(body.__name__)
        if known and getattr(known.body, "__module__", __name__).startswith("nm_agents."):
            raise UsageError(f"there is a built-in function named {name!r}; choose another name")
        hints = get_type_hints(body, include_extras=True)
        marks = {key: getattr(hint, "__metadata__", [None])[0] for key, hint in hints.items()}
        given = list(inspect.signature(body).parameters.values())
        remembers = bool(given) and marks.get(given[0].name) == "previous"
        given = given[remembers : len(given) - bool(weights)]
        names = tuple(parameter.name for parameter in given)
        for key in (*names, "return"):
            if not isinstance(marks.get(key), Type):
                raise UsageError(f"{name}: annotate {key!r} with a node-map type, such as Number")
        if len(names) + remembers > MOST_ARGUMENTS or (remembers and marks["return"].width > 1):
            raise UsageError(
                f"{name}: a function has at most {MOST_ARGUMENTS} parameters,"
                " and remembers only a single number"
            )
        shown = form or f"{name}({', '.join(names + ('weights=weights',) * bool(weights))})"
        used = [part.id for part in ast.walk(ast.parse(shown)) if isinstance(part, ast.Name)]
        if any(used.count(parameter) != 1 for parameter in names):
            raise UsageError(f"{name}: the form {shown!r} must use each parameter once")
        usual = tuple(None if each.default is each.empty else each.default for each in given)
        takes = tuple(marks[key] for key in names)
        return Function(
            name, body, names, takes, marks["return"], cost, shown, usual, remembers, weights
        )

    return declare


INPUT = Function("input")  # reads the input that the node names
RECALL = Function("memory")  # reads the named cell, whose first value is the node's weight
STORE = Function("store", takes=(NUMBER,), cost=0.5)  # sets the named cell for the next step
ACT = Function("act", takes=(NUMBER,), cost=0.5)  # sets the named output
NESTED = Function("nested", parameters=("a", "b"), takes=(NUMBER, NUMBER))  # runs a map of its own


@function(weights=1, cost=0.5)
def constant(weights: Weights) -> Number:
    """A number."""
    return weights[0]


@function(weights=1)
def weighted(a: Number, weights: Weights) -> Number:
    """An input times a coefficient. In a map it has no parent: it names the input."""
    return weights[0] * a


@function()
def copy(a: Number) -> Number:
    """Moves a value on the tape."""
    return a
