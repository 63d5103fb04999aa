"""`nm-envs explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nm_envs.cli.arguments import ENV_HELP, PolicyAgent, check_new_file
from nm_envs.cli.terminal import printable
from nm_envs.errors import UsageError

if TYPE_CHECKING:
    from nm_agents.nodemap.policy import MapPolicy
    from nm_envs.bench.policy import Policy


def explain(
    file: Annotated[Path, typer.Argument(help="A saved policy or rule, or a map's text.")],
    picture: Annotated[Path | None, typer.Option(help="Draw the graph in this .svg file.")] = None,
    python: Annotated[
        Path | None, typer.Option(help="Write the policy as a module that needs only NumPy.")
    ] = None,
    sizes: Annotated[bool, typer.Option("--sizes", help="Show the best map of each size.")] = False,
    fields: Annotated[
        str | None, typer.Option(help="Names for the observation's numbers, with commas between.")
    ] = None,
    env: Annotated[str | None, typer.Option(help=f"What a map's text is for. {ENV_HELP}")] = None,
    agent: PolicyAgent = None,
) -> None:
    """Print a node map as formulas. What is printed reads back as the same map."""
    from nm_agents.meta.rule_file import explain_rule
    from nm_agents.nodemap.policy import MapPolicy
    from nm_envs.files import write_atomically

    if picture and picture.suffix.lower() != ".svg":
        raise UsageError(f"--picture writes SVG, so {picture} must end in .svg")
    for path in filter(None, (picture, python)):
        check_new_file(path)
    wants_map = picture or python or sizes or fields
    if not wants_map and (rule := explain_rule(file)):
        print(printable(rule))
        return
    policy = _policy(file, env, agent, fields.replace(",", " ").split() if fields else None)
    if not isinstance(policy, MapPolicy):
        if wants_map or not (description := policy.describe()):
            raise UsageError(f"{file} holds a policy that is not a node map")
        print(printable(description))
        return
    print(printable("\n".join([policy.describe(), *_remarks(policy, sizes)])))
    if picture:
        from nm_render.svg import svg

        write_atomically(picture, svg(policy.scene()))
    if python:
        from nm_agents.nodemap.export import python_source

        write_atomically(python, python_source(policy))


def _policy(file: Path, env: str | None, agent: str | None, fields: list[str] | None) -> "Policy":
    from nm_agents.nodemap.map_file import is_saved_policy, map_text, named_fields, read_start
    from nm_agents.nodemap.policy import MapPolicy
    from nm_agents.nodemap.wiring import Wiring
    from nm_agents.nodemap.writing import write_map
    from nm_envs.bench.agent import agent_source
    from nm_envs.bench.policy_file import load_policy
    from nm_envs.bench.sources import env_source
    from nm_envs.bench.stage import Stage

    if is_saved_policy(file):
        if env is not None:
            raise UsageError(f"--env is for a map's text; {file} names its own environment")
        policy = load_policy(file, agent)
        if fields and isinstance(policy, MapPolicy):
            return policy.renamed(named_fields(fields))
        return policy
    source = map_text(file)
    if env is None:
        raise UsageError(f"{file} is taken as a map's text; say what it is for with --env")
    if agent:
        agent_source(agent).make()  # declares its extra functions
    interface = Stage(env_source(env), 0).interface
    interface = interface.renamed(named_fields(fields)) if fields else interface
    vocabulary = Wiring(interface).vocabulary
    return MapPolicy(interface, write_map(read_start(source, vocabulary), vocabulary))


def _remarks(policy: "MapPolicy", sizes: bool) -> list[str]:
    """Comments, so that the whole output still reads back."""
    lines = []
    best = [each for each in policy.patterns if each[1] > 0]
    worst = [each for each in reversed(policy.patterns) if each[1] < 0]
    for title, patterns in ("Best", best), ("Worst", worst):
        if patterns:
            lines += ["", f"{title} patterns:"]
            lines += [f"  {score:+.2f}  {pattern}" for pattern, score in patterns]
    for size, mean_return, text in policy.sizes if sizes else ():
        lines += ["", f"{size} nodes earned {mean_return:.4g} in training:"]
        lines += [f"  {line}" for line in text.splitlines()]
    return [f"# {part}" if line else "" for line in lines for part in line.splitlines() or [""]]
