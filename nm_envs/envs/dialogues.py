"""Reading dialogues from YAML: a list of lists of lines, under the key `conversations`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from nm_envs.errors import UsageError

KEY = "conversations"
LARGEST_FILE = 4 * 2**20  # bytes
DEEPEST = 16  # levels of nesting; the format has three
FORMAT = "each dialogue starts with '- - ', and its further lines with '  - '"

# Every scalar stays text under a base loader, so "Yes" and "1.10" are what they seem.
Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read_dialogues(path: Path) -> list[list[str]]:
    """The dialogues in a file, each a list of its lines. Empty lines are left out."""
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise UsageError(f"{path} is larger than {LARGEST_FILE >> 20} MB")
        _check_outline(path, content)
        documents = list(yaml.compose_all(content, Loader))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        advice = "check its indentation, or put the line in quotes"
        raise _fault(path, error.problem_mark, f"{error.problem}; {advice}") from None
    except yaml.reader.ReaderError as error:
        raise UsageError(f"{path} is not UTF-8 text ({error.reason})") from None
    dialogues = [
        lines
        for document in documents
        for dialogue in _dialogues(path, document)
        if (lines := list(_lines(path, dialogue)))
    ]
    if not dialogues:
        raise UsageError(f"{path} has no dialogues under '{KEY}:'; {FORMAT}")
    return dialogues


def _check_outline(path: Path, content: bytes) -> None:
    """Refuse what would let a small file take great time or depth, or would swallow words."""
    depth = 0
    for event in yaml.parse(content, Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > DEEPEST:
            raise _fault(path, event.start_mark, f"it is nested over {DEEPEST} deep")
        if getattr(event, "anchor", None) or getattr(event, "tag", None):
            raise _fault(path, event.start_mark, "put a line that starts with *, & or ! in quotes")


def _dialogues(path: Path, document: Any) -> Iterator[Any]:
    lists = [document]
    if isinstance(document, yaml.MappingNode):
        lists = [node for key, node in document.value if str(key.value).casefold() == KEY]
    for node in lists:
        yield from _items(path, node)


def _lines(path: Path, dialogue: Any) -> Iterator[str]:
    for node in _items(path, dialogue):
        if not isinstance(node, yaml.ScalarNode):
            problem = "a line must be plain text; put it in quotes if it holds ': ' or brackets"
            raise _fault(path, node.start_mark, problem)
        if line := " ".join(node.value.split()):
            yield line


def _items(path: Path, node: Any) -> Any:
    if node.value and not isinstance(node, yaml.SequenceNode):
        raise _fault(path, node.start_mark, f"expected a list: {FORMAT}")
    return node.value


def _fault(path: Path, mark: Any, problem: str) -> UsageError:
    return UsageError(f"{path}, line {mark.line + 1}: {problem}")
