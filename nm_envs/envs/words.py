"""People's words: when two phrases are the same, and how one is shown."""

import os
import re
import unicodedata
from functools import cache
from pathlib import Path

from nm_envs.errors import UsageError
from nm_envs.steering import STEERING
from nm_render.scene import shortened

# Unicode's names find the marks of every script, and spare the signs in "C#" and "100%".
END_MARKS = re.compile(r"FULL STOP|QUESTION MARK|EXCLAMATION MARK|COMMA|COLON|DANDA|INTERROBANG")


def phrase_key(phrase: str) -> str:
    """What is left of a phrase without its letter case, spacing and end punctuation."""
    plain = " ".join(unicodedata.normalize("NFKC", phrase).casefold().split())
    plain = plain.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    end = len(plain)
    while end and _ends_sentences(plain[end - 1]):
        end -= 1
    return plain[:end].lstrip("¿¡ ") or plain


@cache
def _ends_sentences(letter: str) -> bool:
    is_mark = unicodedata.category(letter) == "Po"
    return letter == " " or (is_mark and bool(END_MARKS.search(unicodedata.name(letter))))


def one_line(words: str, width: int | None = None) -> str:
    """Words without line breaks or control characters, cut to `width` letters."""
    return shortened(STEERING.sub(" ", words), width or len(words))


def file_path(option: str, value: object) -> Path:
    """The file that an option names."""
    if not isinstance(value, str | os.PathLike):
        raise UsageError(f"{option} must be the path of a file, not {value!r}")
    return Path(value).expanduser()
