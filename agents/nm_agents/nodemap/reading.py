"""Text as a map. The text is parsed as Python, and never run."""

import ast
import re
from typing import Any

import nm_agents.nodemap.learners  # noqa: F401 (declares their functions)
from nm_agents.nodemap.graph import Map, Node, act, check_types, number
from nm_agents.nodemap.language import (
    BOOLEAN,
    DECLARED,
    INPUT,
    INTEGER,
    NESTED,
    NOT_ZERO,
    NUMBER,
    RECALL,
    STORE,
    Function,
    Type,
    constant,
    copy,
    settle,
    weighted,
)
from nm_agents.nodemap.vocabulary import MOST_NODES, Input, Output, Vocabulary
from nm_agents.nodemap.writing import expression
from nm_envs.errors import UsageError, unknown

LONGEST_TEXT = 200_000  # characters
INNER = Vocabulary((Input("a"), Input("b")), (Output("result"),))
HINTS = {
    ast.LtE: "write a <= b as not a > b",
    ast.GtE: "write a >= b as not a < b",
    ast.NotEq: "write a != b as not a == b",
    ast.Pow: "write a ** 2 as a * a",
    ast.BitXor: "write a ^ 2 as a * a",
}


def read_map(text: str, vocabulary: Vocabulary) -> Map:
    """The map that `text` spells, exactly: nothing is simplified."""
    reader = _Reader(vocabulary)
    for statement in statements(text):
        try:
            reader.read(statement)
        except UsageError as error:
            raise UsageError(f"line {statement.lineno}: {error}") from None
        except RecursionError:
            raise UsageError(f"line {statement.lineno} is nested too deeply") from None
    return reader.map()


def statements(text: str) -> list[ast.stmt]:
    """The lines of a map's text."""
    if len(text) > LONGEST_TEXT:
        raise UsageError(f"a map's text has at most {LONGEST_TEXT:,} characters")
    try:
        # Text that was pasted from a page has stray indents, special spaces and long minus signs.
        plain = re.sub(r"(?m)^[^\S\n]+", "", re.sub(r"[^\S\r\n]", " ", text))
        return ast.parse(plain.replace("\N{MINUS SIGN}", "-")).body
    except SyntaxError as error:
        raise UsageError(f"line {error.lineno or 1}: {error.msg}") from None
    except (RecursionError, MemoryError, ValueError):
        raise UsageError("the text is nested too deeply, or is not text") from None


def unused_names(text: str) -> list[str]:
    """The names that a map's text sets and never reads."""
    names = [n for line in statements(text) for n in ast.walk(line) if isinstance(n, ast.Name)]
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    return [name.id for name in names if name.id not in read]


class _Reader:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._named: dict[str, Node] = {}
        self._inputs: dict[str, Node] = {}
        self._roots: dict[str, Node] = {}
        self._count = 0

    def map(self) -> Map:
        everything = Map([*self._roots.values(), *self._named.values()])
        used = {parent for node in everything.nodes for parent in node.parents}
        return Map(dict.fromkeys(root for root in everything.roots if root not in used))

    def read(self, statement: ast.stmt) -> None:
        if not isinstance(statement, ast.Assign) or len(statement.targets) != 1:
            raise UsageError("each line must be NAME = FORMULA")
        target, value = statement.targets[0], statement.value
        name = ast.unparse(target)
        if name in self._named or name in self._roots:
            raise UsageError(f"{name} is set twice")
        match target, value:
            case _, ast.Tuple() if name in self._vocabulary.output_at:
                raise UsageError(f"{name} takes one number; write 0.5 with a point, not a comma")
            case _ if name in self._vocabulary.output_at:
                self._roots[name] = self._checked(act(name, self.node(value)))
                if name not in self._vocabulary.input_at:
                    self._named[name] = self._roots[name].parents[0]
            case ast.Attribute(ast.Name(cell), "next"), _:
                recall = self._named.get(cell)
                if recall is None or recall.function is not RECALL:
                    raise UsageError(f"write {cell} = memory(FIRST_VALUE) before {name}")
                self._roots[name] = self._checked(Node(STORE, [self.node(value)], recall.name))
            case _ if name in self._vocabulary.input_at:
                raise UsageError(f"{name} is an input, and cannot be set")
            case ast.Name(), ast.Call(ast.Name("memory"), [first], []):
                self._named[name] = Node(RECALL, (), name, [self._number(first)])
            case ast.Name(), _:
                self._named[name] = self.node(value)
            case _:
                raise unknown("output", name, self._vocabulary.output_at)

    def node(self, tree: ast.expr) -> Node:
        self._count += 1
        if self._count > MOST_NODES:
            raise UsageError(f"a map has at most {MOST_NODES:,} nodes")
        if (value := _literal(tree)) is not None:
            return number(value, BOOLEAN if isinstance(value, bool) else NUMBER)
        if name := self._input_name(tree):
            kind = self._vocabulary.input(name).type
            return self._inputs.setdefault(name, Node(INPUT, name=name, type=kind))
        match tree:
            case ast.Name() | ast.Subscript() if ast.unparse(tree) in self._named:
                return self._named[ast.unparse(tree)]
            case ast.Name() | ast.Subscript(ast.Name()) if not self._is_item(tree):
                known = [*self._vocabulary.input_at, *self._named]
                raise unknown("name", ast.unparse(tree), known)
            case ast.BinOp(left, ast.Mult(), right) if _literal(left) is not None and (
                name := self._input_name(right)
            ):
                return Node(weighted, (), name, [self._number(left)])
            case ast.UnaryOp(ast.USub(), operand) if name := self._input_name(operand):
                return Node(weighted, (), name, [-1.0])
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.node(operand)
            case ast.BoolOp(operator, [*firsts, last]) if len(firsts) > 1:
                return self.node(ast.BoolOp(operator, [ast.BoolOp(operator, firsts), last]))
            case ast.Call(ast.Lambda(arguments, body), [a, b], []):
                return self._nested(arguments, body, [self.node(a), self.node(b)])
        return self._application(tree)

    def _is_item(self, tree: ast.expr) -> bool:
        return isinstance(tree, ast.Subscript) and ast.unparse(tree.value) in self._named

    def _input_name(self, tree: ast.expr) -> str | None:
        match tree:
            case ast.Name() | ast.Subscript(ast.Name()) | ast.Compare(_, [ast.Eq()], [_]):
                name = ast.unparse(tree)
                return name if name in self._vocabulary.input_at else None
        return None

    def _nested(self, arguments: ast.arguments, body: ast.expr, parents: list[Node]) -> Node:
        if self._vocabulary is INNER or ast.unparse(arguments) != "a, b":
            raise UsageError("a nested map is (lambda a, b: FORMULA)(x, y), with none inside it")
        reader = _Reader(INNER)
        reader._count = self._count
        inner = Map([self._checked(act("result", reader.node(body)))])
        self._count = reader._count
        if any(node.function.remembers for node in inner.nodes):
            raise UsageError("a nested map cannot remember")
        return self._checked(Node(NESTED, parents, state=inner))

    def _application(self, tree: ast.expr) -> Node:
        error: UsageError | None = None
        read: dict[ast.expr, Node] = {}
        for function in DECLARED.values():
            parts: dict[str, ast.expr] = {}
            if _is_written(function) and _matches(expression(function.form), tree, function, parts):
                trees = [parts[parameter] for parameter in function.parameters]
                read |= {each: self.node(each) for each in trees if each not in read}
                parents = [_cast(read[a], b) for a, b in zip(trees, function.takes, strict=True)]
                weights = self._weights(parts["weights"], function) if function.weights else ()
                try:
                    return self._checked(Node(function, parents, weights=weights))
                except UsageError as mismatch:
                    error = error or mismatch
        raise error or _not_understood(tree)

    def _weights(self, tree: ast.expr, function: Function) -> list[float]:
        if not isinstance(tree, ast.List) or len(tree.elts) != function.weights:
            raise UsageError(f"{function.name} needs a list of {function.weights} weights")
        return [self._number(each) for each in tree.elts]

    def _number(self, tree: ast.expr) -> float:
        if (value := _literal(tree)) is None:
            raise UsageError(f"expected a number, not {ast.unparse(tree)[:80]}")
        return float(value)

    def _checked(self, node: Node) -> Node:
        check_types(node)
        return node


def _literal(tree: ast.expr) -> float | None:
    match tree:
        case ast.Constant(bool(value)):
            return value
        case ast.Constant(int(value) | float(value)):
            return settle(float(value)) if value < 2**1023 * 1.99 else NOT_ZERO
        case ast.Name("NOT_ZERO"):
            return NOT_ZERO
        case ast.UnaryOp(ast.USub(), ast.Constant() as operand):
            size = _literal(operand)
            return None if size is None else settle(-float(size))
    return None


def _cast(node: Node, wanted: Type) -> Node:
    """A whole constant is an integer where one is wanted."""
    if wanted is INTEGER and node.function is constant and node.type is NUMBER:
        value = node.weights[0]
        return number(value, INTEGER) if value.is_integer() or value == NOT_ZERO else node
    return node


def _is_written(function: Function) -> bool:
    return bool(function.form) and function not in (constant, weighted, copy)


def _matches(form: Any, tree: Any, function: Function, parts: dict[str, ast.expr]) -> bool:
    if isinstance(form, ast.Name) and form.id in (*function.parameters, "weights"):
        parts[form.id] = tree
        return True
    if type(form) is not type(tree):
        return False
    if isinstance(form, ast.AST):
        form, tree = ([getattr(each, key, None) for key in form._fields] for each in (form, tree))
    if isinstance(form, list):
        pairs = zip(form, tree, strict=False)
        return len(form) == len(tree) and all(_matches(a, b, function, parts) for a, b in pairs)
    return bool(form == tree)


def _not_understood(tree: ast.expr) -> UsageError:
    forms = [function.form for function in DECLARED.values() if _is_written(function)]
    calls = {
        form.partition("(")[0]: form for form in forms if form.partition("(")[0].isidentifier()
    }
    match tree:
        case ast.Call(ast.Name(name)) if name in calls:
            return UsageError(f"write {name} as {calls[name]}")
        case ast.Call(ast.Name("memory")):
            return UsageError("a memory has a line of its own: NAME = memory(FIRST_VALUE)")
        case ast.Call(called):
            missing = unknown("function", ast.unparse(called)[:80], calls)
            return UsageError(f"{missing} A function of your own must be declared first.")
        case ast.Compare(_, [operator]) | ast.BinOp(_, operator) if type(operator) in HINTS:
            return UsageError(HINTS[type(operator)])
    return UsageError(f"no function is written like {ast.unparse(tree)[:80]}")
