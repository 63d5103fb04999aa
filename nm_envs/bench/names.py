"""The one grammar for naming an environment or an agent: `NAME,option=value,list=[1,2]`."""

import json
import re
from collections.abc import Mapping
from typing import Any

from nm_envs.errors import UsageError

LONGEST_NAME = 10_000  # characters
WORDS = {"true": True, "false": False, "none": None}
NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.IGNORECASE)
_QUOTED = r"""\s*"[^"]*"\s*|\s*'[^']*'\s*"""
_ITEM = rf"(?>{_QUOTED}|[^,\]]*)"
OPTION = re.compile(rf"\s*([\w-]+)\s*=({_QUOTED}|\s*\[{_ITEM}(?:,{_ITEM})*\]\s*|[^,]*)(?:,|$)")
ITEM = re.compile(rf"(?:^|,)({_ITEM})")


def parse_name(text: str) -> tuple[str, dict[str, Any]]:
    """Split a name from its options. Backslashes are plain text; quotes protect commas."""
    if len(text) > LONGEST_NAME:
        raise UsageError(f"a name and its options may have {LONGEST_NAME:,} characters at most")
    name, _, rest = text.partition(",")
    options: dict[str, Any] = {}
    while rest.strip():
        if not (match := OPTION.match(rest)):
            raise UsageError(
                f"expected option=value at {rest!r} in {text!r}; quote a value that has a comma"
            )
        option = match[1].replace("-", "_")
        if option in options:
            raise UsageError(f"option {option!r} is given twice in {text!r}")
        options[option], rest = _value(match[2].strip()), rest[match.end() :]
    return name.strip(), options


def _value(text: str) -> Any:
    if text.startswith("[") and text.endswith("]"):
        inside = text[1:-1].strip().removesuffix(",")
        return [_atom(item.strip()) for item in ITEM.findall(inside)] if inside else []
    return _atom(text)


def _atom(text: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1]
    if NUMBER.fullmatch(text):
        digits = text.replace("_", "")
        if digits.lstrip("+-").isdigit() and len(digits) < 100:
            return int(digits)
        value = float(digits)
        return int(value) if "." not in digits and value.is_integer() else value  # as in 1e6
    return WORDS.get(text.casefold(), text)


def write_name(name: str, options: Mapping[str, Any]) -> str:
    """The text that `parse_name` reads as this name and these options."""
    return ",".join([name, *(f"{option}={_text(value)}" for option, value in options.items())])


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_text, value))}]"
    if isinstance(value, bool) or value is None:
        return json.dumps(value).replace("null", "none")
    if not isinstance(value, str):
        return str(value)
    is_plain = value and _atom(value.strip()) == value and not set(value) & set(",[]\"'")
    quote = "" if is_plain else "'" if '"' in value else '"'
    return quote + value + quote
