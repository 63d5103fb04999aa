"""The baby's mind: what it can say, what each phrase has drawn, and which phrases are alike."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field

from nm_envs.envs.caregiver import CRIES
from nm_envs.envs.words import phrase_key

HOPE = 0.3  # reactions that a phrase is believed to hold back, whatever it has drawn
NO_EXPECTATION = 2.0  # the promise of an untried phrase, which is above any other


def promise(untried: float, once: float) -> float:
    """The chance that a phrase draws something new, as Good and Turing would estimate it.

    `untried` is 1 / (tries + 1), and `once` is that times the reactions that came exactly once.
    """
    return NO_EXPECTATION if untried == 1 else once + HOPE * untried


@dataclass(eq=False, slots=True)
class Phrase:
    """Something that the baby can say, in the words that it first heard."""

    words: str
    number: int
    tries: int = 0
    once: int = 0  # its reactions of strength 0
    reactions: dict["Phrase", int] = field(default_factory=dict, repr=False)  # with strengths
    causes: list["Phrase"] = field(default_factory=list, repr=False)  # it is a reaction to these
    expected: "Phrase | None" = field(default=None, repr=False)  # its strongest reaction
    guide: "Phrase | None" = field(default=None, repr=False)  # a reaction with reactions itself

    @property
    def promise(self) -> float:
        """The chance that it draws something new."""
        return promise(1 / (self.tries + 1), self.once / (self.tries + 1))


class Baby:
    """Learns from turns, and says what it has learned or wants to. It has no chance in it."""

    def __init__(self) -> None:
        self.phrases: list[Phrase] = []
        self._by_key: dict[str, Phrase] = {}
        self._wishes: list[tuple[float, int, int]] = []  # a heap of -promise, number and tries
        for cry in CRIES:
            self._acquire(cry)

    def find(self, words: str) -> Phrase | None:
        """The known phrase that these words match."""
        return self._by_key.get(phrase_key(words))

    def learn(self, said: str, heard: str | None) -> None:
        """Take in one turn. Silence counts as a try, and is not stored as a reaction."""
        action = self._acquire(said)
        action.tries += 1
        if heard:
            self._link(action, self._acquire(heard))
        heapq.heappush(self._wishes, (-action.promise, action.number, action.tries))
        self._drop_stale_wishes()

    def speak(self, heard: str | None = None) -> str:
        """What people answered to this or to something alike, or else the most promising phrase."""
        if heard and (phrase := self.find(heard)):
            guides = (cause.guide for cause in reversed(phrase.causes) if cause.guide)
            model = phrase if phrase.reactions else next(guides, phrase)
            if model.expected:
                return model.expected.words
        return self.phrases[self._wishes[0][1]].words

    def reactions(self, words: str) -> dict[str, int]:
        """The strength of each reaction to a phrase."""
        phrase = self.find(words)
        links = phrase.reactions if phrase else {}
        return {reaction.words: strength for reaction, strength in links.items()}

    def alike(self, words: str) -> Iterator[str]:
        """The other replies to what drew this phrase, and what else drew its own replies."""
        if phrase := self.find(words):
            met = {phrase}
            siblings = (other for cause in phrase.causes for other in cause.reactions)
            peers = (other for reaction in phrase.reactions for other in reaction.causes)
            for other in (other for group in (siblings, peers) for other in group):
                if other not in met:
                    met.add(other)
                    yield other.words

    def _acquire(self, words: str) -> Phrase:
        key = phrase_key(words)
        if key not in self._by_key:
            phrase = self._by_key[key] = Phrase(words, len(self.phrases))
            self.phrases.append(phrase)
            heapq.heappush(self._wishes, (-NO_EXPECTATION, phrase.number, 0))
        return self._by_key[key]

    def _link(self, action: Phrase, reaction: Phrase) -> None:
        if not action.reactions:
            for cause in action.causes:
                cause.guide = action
        strength = action.reactions[reaction] = action.reactions.get(reaction, -1) + 1
        action.once += (strength == 0) - (strength == 1)
        if strength == 0:
            reaction.causes.append(action)
        if action.expected is None or strength >= action.reactions[action.expected]:
            action.expected = reaction
        if reaction.reactions:
            action.guide = reaction

    def _drop_stale_wishes(self) -> None:
        while self.phrases[self._wishes[0][1]].tries != self._wishes[0][2]:
            heapq.heappop(self._wishes)
