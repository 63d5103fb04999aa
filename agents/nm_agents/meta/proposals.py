"""New rules from old: edits of their maps, steps of their settings, and parts of other rules."""

import math
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from nm_agents.meta.rule import Rule, Setting
from nm_agents.nodemap.edits import Editor
from nm_agents.nodemap.graph import Map
from nm_agents.nodemap.language import BOOLEAN
from nm_agents.nodemap.patterns import patterns_of
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.simplify import rounded, simplify
from nm_agents.nodemap.vocabulary import Vocabulary
from nm_envs.core.kernel import Floats

PROBE_ROWS, DIGITS = 64, 3
SETTING_SHARE, BORROWED_SHARE, SECOND_EDIT = 0.08, 0.05, 0.15


class Proposal(NamedTuple):
    """A rule, and how it differs from its parent."""

    rule: Rule
    gained: set[str]  # patterns, each after the name of its map
    lost: set[str]
    change: float  # of the outputs on the probes, in their own scales
    behaviour: tuple[object, ...]  # equal for rules that act alike


@cache
def probes_for(vocabulary: Vocabulary) -> Probes:
    """Fixed rows of inputs, each within its usual bounds."""
    shares = np.random.default_rng(0).uniform(-1, 1, (len(vocabulary.inputs), PROBE_ROWS))
    columns = [
        share > 0 if each.type is BOOLEAN else each.centre + each.scale * share
        for each, share in zip(vocabulary.inputs, shares, strict=True)
    ]
    return Probes(vocabulary, np.array(columns, float).T)


class Proposer:
    """Draws changes of one rule at random."""

    def __init__(self, parent: Rule, others: list[Rule], generator: np.random.Generator) -> None:
        self._parent, self._others, self._generator = parent, others, generator
        self._editors = {name: self._editor(name, map) for name, map in parent.maps.items()}
        self._patterns = {name: patterns_of(map) for name, map in parent.maps.items()}
        self._outputs = {name: self._outputs_of(name, map) for name, map in parent.maps.items()}
        #: The parent, as a proposal.
        self.unchanged = self._compared(parent)

    def draw(self, is_afresh: bool) -> Proposal:
        """A change, or with `is_afresh`, a new design of every map."""
        parent, generator = self._parent, self._generator
        luck, name = generator.random(), str(generator.choice(list(parent.maps)))
        if is_afresh:
            maps = {name: editor.design() for name, editor in self._editors.items()}
        elif luck < SETTING_SHARE:
            return self._compared(self._with_another_setting())
        elif luck < SETTING_SHARE + BORROWED_SHARE and self._others:
            maps = {name: self._borrowed(name)}
        else:
            maps = {name: self._editors[name].edit()}
            if generator.random() < SECOND_EDIT:
                name = str(generator.choice(list(parent.maps)))
                maps[name] = self._editor(name, (parent.maps | maps)[name]).edit()
        return self._compared(replace(parent, maps=parent.maps | maps))

    def _editor(self, name: str, map: Map) -> Editor:
        vocabulary = self._parent.form.vocabularies[name]
        return Editor(map, vocabulary, self._generator, probes_for(vocabulary))

    def _borrowed(self, name: str) -> Map:
        """The parent's map, with one output as another rule sets it, or no longer set."""
        own, theirs = (
            self._parent.maps[name],
            self._others[self._generator.integers(len(self._others))].maps[name],
        )
        if not (outputs := list(own.outputs | theirs.outputs)):
            return own
        output = str(self._generator.choice(outputs))
        if output in theirs.outputs and self._generator.random() < 0.7:
            return simplify(own.setting(output, theirs.outputs[output]))
        return Map(root for root in own.roots if root.name != output)

    def _with_another_setting(self) -> Rule:
        settings = self._parent.settings
        name = str(self._generator.choice(list(settings)))
        value = _moved(
            settings[name], self._generator.normal(0, 0.6), self._parent.form.settings[name]
        )
        return replace(self._parent, settings=settings | {name: value})

    def _outputs_of(self, name: str, map: Map) -> Floats:
        vocabulary = self._parent.form.vocabularies[name]
        scales = np.array([[output.scale] for output in vocabulary.outputs])
        outputs: Floats = probes_for(vocabulary).run(map) / scales
        outputs[[output.name not in map.outputs for output in vocabulary.outputs]] = 0
        return outputs.clip(-1e3, 1e3)

    def _compared(self, rule: Rule) -> Proposal:
        gained: set[str] = set()
        lost: set[str] = set()
        outputs, change = dict(self._outputs), 0.0
        for name, map in rule.maps.items():
            if map is not self._parent.maps[name]:
                own, outputs[name] = patterns_of(map), self._outputs_of(name, map)
                gained |= {f"{name}: {pattern}" for pattern in own - self._patterns[name]}
                lost |= {f"{name}: {pattern}" for pattern in self._patterns[name] - own}
                change += abs(outputs[name] - self._outputs[name]).max(axis=0).mean()
        for name, value in rule.settings.items():
            if value != self._parent.settings[name]:
                gained.add(f"{'more' if value > self._parent.settings[name] else 'less'} {name}")
                change += 1
        levels = ((rows.round(4) + 0.0).tobytes() for rows in outputs.values())
        return Proposal(rule, gained, lost, change, (*levels, *rule.settings.values()))


def _moved(value: float, move: float, setting: Setting) -> float:
    """A whole setting steps by 1. A share moves by its odds, and any other by a factor."""
    if isinstance(setting.usual, int):
        value += 1 if value == setting.low or (move > 0 and value < setting.high) else -1
    elif setting.high < 1:
        value = rounded(value / (value + (1 - value) * math.exp(-move)), DIGITS)
    else:
        value = rounded(value * math.exp(move), DIGITS)
    return min(max(value, setting.low), setting.high)


def _fine_settings(rule: Rule) -> list[str]:
    return [name for name, each in rule.form.settings.items() if not isinstance(each.usual, int)]


def count_constants(rule: Rule) -> int:
    """How many numbers `retuned` moves."""
    return len(_fine_settings(rule)) + sum(len(map.tunable) for map in rule.maps.values())


def retuned(rule: Rule, moves: Floats) -> Rule:
    """The rule with each constant, and each setting that is not whole, times `exp` of its move."""
    left = iter(moves.tolist())
    settings = {
        name: _moved(rule.settings[name], next(left), rule.form.settings[name])
        for name in _fine_settings(rule)
    }
    maps = {}
    for name, map in rule.maps.items():
        # A coefficient of exactly 1 stays, since it usually makes terms cancel.
        factors = [math.exp(next(left)) for _ in map.tunable]
        constants = [
            old if abs(old) == 1 else rounded(old * factor, DIGITS)
            for old, factor in zip(map.constants.tolist(), factors, strict=True)
        ]
        maps[name] = Map(map.tuned(np.array(constants)).roots)
    return replace(rule, maps=maps, settings=rule.settings | settings)
