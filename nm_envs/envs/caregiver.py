"""Caregivers: the phrases that they know, and which they may reply to each."""

import random
from collections.abc import Iterable
from typing import NamedTuple

from nm_envs.envs.words import phrase_key
from nm_envs.errors import UsageError

CRIES = ("*waaa*", "*cooo*")
MOST_PHRASES = 10_000
REPLY_COUNTS = (0, 0, 0, 1, 1, 1, 2, 6)  # as in real talk, most phrases draw a stock reply or none
CRY_REPLIES = 9

# The built-in small talk. Each topic has its wordings, and the topics that may follow it.
TOPICS = {
    "worry": (("What's wrong?", "Why the tears?", "Oh dear, what is it?"), "hunger sleep comfort"),
    "delight": (("Oh you like me, huh", "What a smile!", "Who's happy?"), "love play praise"),
    "hello": (("Hello, little one", "Good morning!", "Hi there"), "hello health play"),
    "health": (("How are you?", "Yo, how you doing?", "All well?"), "well tired hunger"),
    "well": (("I'm fine", "Very well, thanks", "Never better"), "delight outing praise"),
    "tired": (("I'm so tired", "What a long day", "I need a rest"), "sleep comfort night"),
    "hunger": (("Are you hungry?", "Time to eat?", "Want a snack?"), "food yes no"),
    "food": (("Here is your milk", "Have some banana", "Open wide"), "taste thanks no"),
    "taste": (("Yummy!", "That tastes good", "More, please"), "food praise bath"),
    "sleep": (("Are you sleepy?", "Time for a nap", "Off to bed"), "story night no"),
    "story": (("Once upon a time", "Let's read a book", "Story time"), "animal question night"),
    "night": (("Good night", "Sweet dreams", "Sleep tight"), "night love hello"),
    "comfort": (("There, there", "I'm right here", "It's all right"), "love thanks story"),
    "love": (("I love you", "You are my sunshine", "Give me a hug"), "love delight thanks"),
    "play": (("Let's play", "Peekaboo!", "Catch the ball"), "praise yes outing"),
    "praise": (("Well done!", "Clever you", "That's it!"), "thanks play question"),
    "outing": (("Let's go outside", "Off to the park", "Shoes on"), "weather animal yes"),
    "weather": (("It's raining", "What a sunny day", "It's cold out"), "outing bath story"),
    "animal": (("Look, a dog!", "There's a duck", "See the cow?"), "noise question delight"),
    "noise": (("Woof woof", "Quack quack", "Moo"), "praise animal noise"),
    "question": (("What's that?", "Who is it?", "Can you see it?"), "animal food weather"),
    "bath": (("Bath time", "Splish splash", "Let's wash up"), "play sleep no"),
    "thanks": (("Thank you", "How kind", "Thanks a lot"), "love praise well"),
    "yes": (("Yes", "Of course", "Good idea"), "play food outing"),
    "no": (("No", "Not now", "Maybe later"), "worry comfort tired"),
}
AFTER_CRIES = ("worry hunger sleep comfort", "delight hello love play")


class Caregiver(NamedTuple):
    """Phrases are numbered, and the two cries come first."""

    phrases: list[str]
    replies: list[list[int]]  # by phrase; none for a phrase that the baby can never hear

    @property
    def reactions(self) -> int:
        """How many pairs of a phrase and a reply there are to find."""
        return sum(map(len, self.replies))


def built_in_caregiver(instance: int) -> Caregiver:
    """Every instance has the same phrases, and its own habits in replying to them."""
    chance = random.Random(instance)

    def replies(topics: str, count: int) -> list[int]:
        wordings = [phrases.index(words) for topic in topics.split() for words in TOPICS[topic][0]]
        return sorted(chance.sample(wordings, count))

    phrases = [*CRIES, *(words for wordings, _ in TOPICS.values() for words in wordings)]
    habits = [replies(topics, CRY_REPLIES) for topics in AFTER_CRIES]
    for wordings, following in TOPICS.values():
        habits += [replies(following, chance.choice(REPLY_COUNTS)) for _ in wordings]
    heard = list(range(len(CRIES)))
    for phrase in heard:
        heard += [reply for reply in habits[phrase] if reply not in heard]
    return Caregiver(phrases, [habit * (phrase in heard) for phrase, habit in enumerate(habits)])


def caregiver_from(dialogues: Iterable[list[str]]) -> Caregiver:
    """Each line is a reply to the one before it. The opening lines go to the two cries in turn."""
    phrases, numbers = list(CRIES), {phrase_key(cry): number for number, cry in enumerate(CRIES)}
    replies: list[dict[int, None]] = [{} for _ in CRIES]  # as sets that keep their order
    openings: dict[int, None] = {}
    for dialogue in dialogues:
        followers = openings
        for line in dialogue:
            number = numbers.setdefault(phrase_key(line), len(phrases))
            if number == len(phrases):
                phrases.append(line)
                replies.append({})
            followers[number] = None
            followers = replies[number]
        if len(phrases) > MOST_PHRASES:
            raise UsageError(f"the dialogues have over {MOST_PHRASES:,} different phrases")
    for cry in range(len(CRIES)):
        replies[cry] |= dict.fromkeys(list(openings)[cry :: len(CRIES)] or openings)
    return Caregiver(phrases, [list(followers) for followers in replies])
