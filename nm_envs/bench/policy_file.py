"""Policies on disk, as JSON or `.npz`. Reading one never imports a module that it names."""

import io
import json
import re
import sys
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nm_envs.bench.agent import Agent, agent_source, installed_agent
from nm_envs.bench.interface import Interface
from nm_envs.bench.names import parse_name
from nm_envs.bench.plain import Arrays, from_plain, to_plain
from nm_envs.bench.policy import Policy
from nm_envs.bench.seeds import LARGEST_SEED
from nm_envs.bench.sources import EnvSource, env_source
from nm_envs.bench.stage import Stage
from nm_envs.errors import UsageError
from nm_envs.files import write_atomically
from nm_envs.options import whole_number

FORMAT, VERSION = "nm-envs policy", 1
LARGEST_JSON, LARGEST_NPZ = 2**28, 2**31  # bytes, unpacked
DRIVE = re.compile(r"^[A-Za-z]:[\\/]")  # any other colon in an option may be `module:member`
DAMAGE = (
    AttributeError,
    ArithmeticError,
    AssertionError,
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,  # too deep, or a zip file that is locked or packed in another way
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class PolicyFile:
    """A policy, and where it came from."""

    policy: Policy
    agent: str  # an installed name, or `module:Class`
    env: str  # as it was typed
    seed: int  # the run's, which fixes the environment's instance

    def content(self, *, packed: bool) -> bytes:
        """The bytes of a `.npz` file if `packed`, and otherwise of a JSON file."""
        arrays: Arrays = {}
        document = {
            "format": FORMAT,
            "version": VERSION,
            "agent": self.agent,
            "env": self.env,
            "seed": self.seed,
            "policy": to_plain(self.policy.state(), arrays if packed else None),
            "interface": to_plain(self.policy.interface.to_json()),
        }
        lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
        text = ("{\n" + ",\n".join(lines) + "\n}\n").encode()
        if not packed:
            return text
        archive = io.BytesIO()
        arrays["document"] = np.frombuffer(text, np.uint8)
        np.savez_compressed(archive, allow_pickle=False, **arrays)
        return archive.getvalue()

    def write(self, path: Path) -> None:
        """Write the file all at once, as `.npz` if its name ends so."""
        write_atomically(path, self.content(packed=path.suffix.lower() == ".npz"))

    def stage(self, env: Any = None) -> Stage:
        """The environment that the policy learned on, or another with the same spaces."""
        stage = Stage(saved_env_source(self.env) if env is None else env_source(env), self.seed)
        if not self.policy.interface.fits(stage.interface):
            raise UsageError(f"the policy is for {self.env}; {stage.source.label} has other spaces")
        return stage


def saved_env_source(label: str) -> EnvSource:
    """The environment that a file names, if it is a registered one."""
    name, options = parse_name(label)
    names_code = any(":" in DRIVE.sub("", str(value)) for value in options.values())
    if ":" in name or "simulation" in options or names_code:
        raise UsageError(f"a file cannot ask for code to be run: pass --env {label!r} to allow it")
    return env_source(label)


def read_policy_file(path: str | Path, agent: Any = None) -> PolicyFile:
    """Read a saved policy. `agent` is needed if its class is not installed or imported."""
    path = Path(path)
    try:
        document, arrays = _read_document(path)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise UsageError("it is not a policy saved by nm-envs")
        if whole_number("version", document["version"], 1) != VERSION:
            raise UsageError(f"it has format version {document['version']!r}; upgrade nm-envs")
        name, env = str(document["agent"]), str(document["env"])
        seed = whole_number("seed", document["seed"], 0, LARGEST_SEED)
        kind = _agent_class(name) if agent is None else type(agent_source(agent).make())
        interface = Interface.from_json(from_plain(document["interface"], {}))
        policy = kind.restore(interface, from_plain(document["policy"], arrays))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror or error}") from error
    except UsageError as error:
        raise UsageError(f"cannot read {path}: {error}") from error
    except DAMAGE as error:
        if isinstance(error, json.JSONDecodeError) and error.doc.lstrip()[:1] not in "{":
            raise UsageError(
                f"{path} is not a saved policy. If it is a map's text, make one with"
                f" `nm-envs train --env ENV --agent nodemap,start={path} --steps 0`"
            ) from error
        reason = f"{type(error).__name__}: {error}"[:200]
        raise UsageError(f"cannot read {path}: it is damaged or not a policy ({reason})") from error
    return PolicyFile(policy, name, env, seed)


def load_policy(path: str | Path, agent: Any = None) -> Policy:
    """Load a saved policy. `agent` is needed if its class is not installed or imported."""
    return read_policy_file(path, agent).policy


def _read_document(path: Path) -> tuple[Any, Arrays]:
    if not zipfile.is_zipfile(path):
        if path.stat().st_size > LARGEST_JSON:
            raise UsageError(f"it is larger than {LARGEST_JSON >> 20} MiB")
        return json.loads(path.read_bytes()), {}
    with np.load(path) as archive:
        if sum(entry.file_size for entry in archive.zip.infolist()) > LARGEST_NPZ:
            raise UsageError(f"it unpacks to more than {LARGEST_NPZ >> 30} GiB")
        return json.loads(archive["document"].tobytes()), dict(archive)


def _agent_class(name: str) -> type[Agent]:
    module, _, member = name.rpartition(":")
    if not module:
        return installed_agent(name)
    kind = vars(sys.modules[module]).get(member) if module in sys.modules else None
    if not (isinstance(kind, type) and issubclass(kind, Agent)):
        raise UsageError(f"a file cannot ask for code to be run: pass --agent {name!r} to allow it")
    return kind
