"""Numbers as they are written in tables: 1234.5, 1,234.5, 1.234,5, 1 234,5 and 1.2e3."""

import math
import re
from collections.abc import Iterable

PLAIN = str.maketrans("\N{MINUS SIGN}\xa0\u202f\u2009\u2019", "-   '")
GROUPING = {".": ",", ",": "."}  # by decimal mark
SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(?:[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|\d*)(?:[{mark}]\d*)?"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, other in GROUPING.items()
}


def marks_that_fit(text: str) -> list[str]:
    """The decimal marks with which `text` is a number: none, one, or both, as for 12 and 1,234."""
    plain = text if text.isascii() else text.translate(PLAIN)
    return [mark for mark, spelling in SPELLINGS.items() if spelling.fullmatch(plain)]


def shown_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of the first number that leaves no doubt about it."""
    fits = (marks_that_fit(text) for text in texts if "." in text or "," in text)
    return next((marks[0] for marks in fits if len(marks) == 1), None)


def read_number(text: str, usual_mark: str | None) -> float:
    """The finite number in `text`. The usual decimal mark settles what 1,234 and 1.234 mean."""
    marks = marks_that_fit(text)
    if not marks:
        raise ValueError("is not a number")
    if len(marks) == 2 and usual_mark is None and ("." in text or "," in text):
        raise ValueError("may hold thousands or decimals; save it with no thousands separator")
    mark = usual_mark if usual_mark in marks else marks[0]
    digits = text.translate(PLAIN).replace(GROUPING[mark], "").replace(" ", "").replace("'", "")
    value = float(digits.replace(mark, "."))
    if not math.isfinite(value):
        raise ValueError("is too large")
    return value
