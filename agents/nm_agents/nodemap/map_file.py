"""Files that hold a map: plain text, or a saved policy."""

from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from nm_agents.nodemap.graph import Map
from nm_agents.nodemap.policy import MapPolicy
from nm_agents.nodemap.reading import LONGEST_TEXT, read_map, unused_names
from nm_agents.nodemap.vocabulary import Vocabulary
from nm_envs.bench.policy_file import load_policy
from nm_envs.bench.spaces import identifier
from nm_envs.errors import UsageError, unknown

SAVED_SUFFIXES, SAVED_STARTS = (".json", ".npz"), (b"{", b"PK\x03\x04")


class MapText(NamedTuple):
    """A map's text, and the names of the fields if the file states them."""

    path: Path
    text: str
    fields: tuple[str, ...] | None = None


def is_saved_policy(path: Path) -> bool:
    """Whether a file is meant as a saved policy, which `train --out` writes under any name."""
    if path.suffix.lower() in SAVED_SUFFIXES or not path.is_file():  # a pipe can be read only once
        return path.suffix.lower() in SAVED_SUFFIXES
    with suppress(OSError), path.open("rb") as file:
        return file.read(4).startswith(SAVED_STARTS)
    return False


def map_text(path: Path) -> MapText:
    """Read a file's map, without yet knowing what it is for."""
    if is_saved_policy(path):
        policy = load_policy(path)
        if not isinstance(policy, MapPolicy):
            raise UsageError(f"{path} holds a policy that is not a node map")
        return MapText(path, policy.text, tuple(field.name for field in policy.interface.fields))
    try:
        with path.open(encoding="utf-8-sig") as file:
            return MapText(path, file.read(LONGEST_TEXT + 1))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise UsageError(f"cannot read {path}: it is not UTF-8 text; save it as UTF-8") from error


def read_start(source: MapText, vocabulary: Vocabulary) -> Map:
    """A hand-written map. A misspelt output is refused, as it would silently do nothing."""
    try:
        map = read_map(source.text, vocabulary)
    except UsageError as error:
        raise UsageError(f"{source.path}: {error}") from None
    for name in unused_names(source.text):
        if name not in vocabulary.output_at and get_close_matches(
            name.casefold(), vocabulary.output_at, cutoff=0.7
        ):
            raise UsageError(f"{source.path}: {unknown('output', name, vocabulary.output_at)}")
    if not map.outputs and source.fields is None:
        names = ", ".join(list(vocabulary.output_at)[:12])
        raise UsageError(f"{source.path} sets no output; the outputs are {names}")
    return map


def named_fields(names: Sequence[str]) -> Sequence[str]:
    """A user's names for fields, if a formula can hold them."""
    for name in names:
        if identifier(name) != name:
            raise UsageError(f"fields must be names such as cart_speed, not {name!r}")
    return names
