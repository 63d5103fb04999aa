"""What is kept of a run, and of the best runs besides."""

import json
import math
import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from nm_envs.bench.modules import digest
from nm_envs.options import check_options

ANCHORS = ("random", "reference")  # these mark the ends of the scale, and do not compete
CURVE_COLUMNS = ("share", "steps", "cpu_seconds", "return", "score")
PLAIN_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]{0,39}")


class RunKey(NamedTuple):
    """Which run. The labels are as the user typed them."""

    env: str
    agent: str
    seed: int

    @property
    def stem(self) -> str:
        """The name of the run's files, which is safe on every platform."""
        return f"{safe_name(self.env)}_{safe_name(self.agent)}_{self.seed}"


def safe_name(label: str) -> str:
    """A part of a file's name. Labels that had to be changed for it are told apart by a hash."""
    if PLAIN_LABEL.fullmatch(label):
        return label
    words = "-".join(re.findall("[A-Za-z0-9]+", label))[:32]
    return f"{words}-{digest(label.encode(errors='backslashreplace'))[:8]}".lstrip("-")


@dataclass(frozen=True)
class Record:
    """One row of the results."""

    env: str
    agent: str
    seed: int
    status: Literal["ok", "failed", "unsupported"]
    reason: str = ""
    traceback: str = ""
    steps: int | None = None
    cpu_seconds: float | None = None  # of learning alone
    wall_seconds: float | None = None  # with compiling and judging
    episodes: int | None = None
    mean_return: float | None = None
    score: float | None = None
    curve_area: float | None = None
    curve: list[list[Any]] = field(default_factory=list)  # rows of CURVE_COLUMNS
    policy_format: Literal["json", "npz"] | None = None
    is_readable: bool = False  # whether the policy has a description or a picture
    files: dict[str, str] = field(default_factory=dict)  # hashes of the data that it may have read
    machine: dict[str, str] = field(default_factory=dict)  # the worker's hardware and versions

    @property
    def key(self) -> RunKey:
        """Which run this is."""
        return RunKey(self.env, self.agent, self.seed)

    @property
    def merit(self) -> tuple[float, int]:
        """Orders the finished runs of one environment. The best is last."""
        return self.score if self.score is not None else self.mean_return or 0.0, -self.seed

    def to_json(self) -> str:
        """The text of its file."""
        return json.dumps(vars(self), allow_nan=False) + "\n"

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        """The record in a file. One that is damaged raises ValueError or TypeError."""
        record = cls(**json.loads(content))
        check_options(record)
        texts = [record.env, record.agent, record.reason, record.traceback]
        texts += [*dict.values(record.files), *dict.values(record.machine)]
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("a name or a message is not text")
        if record.status == "ok":
            numbers = [record.steps, record.cpu_seconds, record.mean_return]
            for share, steps, cpu_seconds, mean_return, score in record.curve:
                numbers += share, steps, cpu_seconds, mean_return, score or 0
            if not record.curve or not all(map(math.isfinite, numbers)):  # type: ignore[arg-type]
                raise ValueError("a finished run lacks its numbers")
        return record


@dataclass(frozen=True)
class Exhibit:
    """What a report shows of a policy. It is made while the user's code is at hand."""

    description: str = ""
    picture: str = ""  # SVG
    is_filmed: bool = False  # whether an animation was asked for
    returns: tuple[float, ...] = ()  # of the first judged episodes, played after reloading
    problem: str = ""  # why something is missing

    def __post_init__(self) -> None:
        check_options(self)
        if not all(
            isinstance(text, str) for text in (self.description, self.picture, self.problem)
        ):
            raise TypeError("a description is not text")
