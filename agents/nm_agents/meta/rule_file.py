"""Rule files: JSON with a rule's settings, and its maps as lines of equations."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from nm_agents.meta.rule import Rule
from nm_agents.meta.search_rule import SEARCH
from nm_agents.meta.step_form import STEPS
from nm_envs.errors import UsageError, unknown
from nm_envs.files import write_atomically

FORMAT, VERSION = "nm-envs rule", 1
FORMS = {form.kind: form for form in (STEPS, SEARCH)}
LARGEST_FILE = 2**20  # bytes


def shipped_path(kind: str) -> Path:
    """The file of the rule of this kind that `meta` runs unless it is given another."""
    return Path(str(files(__package__) / "rules" / f"{kind}.json"))


def write_rule(path: Path, rule: Rule, **notes: Any) -> None:
    """Save a rule, with notes on where it came from."""
    heading = {"format": FORMAT, "version": VERSION, "kind": rule.form.kind}
    write_atomically(path, json.dumps(heading | notes | {"rule": rule.to_json()}, indent=2) + "\n")


def read_rule(path: str | Path) -> Rule:
    """The rule in a file. The names "steps" and "search" stand for the shipped ones."""
    return _read(path)[0]


def explain_rule(path: str | Path) -> str | None:
    """A rule file's equations and origin, or None if it is some other file."""
    try:
        with _located(path).open("rb") as file:
            saved = json.loads(file.read(LARGEST_FILE))
    except (OSError, ValueError, RecursionError):  # the reader of policies will say what is wrong
        return None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        return None
    rule, saved = _read(path)
    notes = [
        f"# {key.replace('_', ' ')}: {saved[key]}"
        for key in ("kind", "started_from", "made_by")
        if key in saved
    ]
    return "\n".join([*notes, "", rule.describe()])


def _located(path: str | Path) -> Path:
    return (
        shipped_path(str(path))
        if str(path) in FORMS and not Path(path).is_file()
        else Path(path).expanduser()
    )


def _read(path: str | Path) -> tuple[Rule, dict[str, Any]]:
    try:
        with _located(path).open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise UsageError(f"a rule file has at most {LARGEST_FILE:,} bytes")
        saved = json.loads(content)
        if not isinstance(saved, dict) or saved.get("format") != FORMAT:
            raise UsageError(f'it is not a rule file, which has "format": "{FORMAT}"')
        if saved.get("version") != VERSION:
            raise UsageError(
                f"its version is {saved.get('version')!r}, and only {VERSION} is known"
            )
        if str(saved.get("kind")) not in FORMS:
            raise unknown("kind", saved.get("kind"), FORMS)
        if not isinstance(saved.get("rule"), dict):
            raise UsageError('it has no "rule" with settings and maps')
        return Rule.from_json(FORMS[saved["kind"]], saved["rule"]), saved
    except OSError as error:
        raise UsageError(f"cannot read the rule {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"cannot read the rule {path}: {error}") from error
