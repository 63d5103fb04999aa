"""Be a baby: say what you have heard, and find out what a caregiver replies."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nm_envs.core.kernel import Floats, Ints, Singles, kernel
from nm_envs.core.simulation import (
    RUNNING,
    TERMINATED,
    TRUNCATED,
    Choice,
    Lane,
    Reference,
    Rules,
    Simulation,
)
from nm_envs.core.streams import below, uniform
from nm_envs.envs.caregiver import CRIES, Caregiver, built_in_caregiver, caregiver_from
from nm_envs.envs.dialogues import read_dialogues
from nm_envs.envs.words import file_path, one_line
from nm_envs.options import option
from nm_render import palette
from nm_render.scene import Scene, Shape, Text, box

JOY, PAIN = 1.0, -0.1
TURNS_PER_REACTION = 4
NOTHING = -1  # heard in silence, and said by a baby that tries a phrase it has not heard
BABBLE = "*babble*"

# After `heard`, an observation has these blocks, each with a field for every phrase.
BLOCKS = ("action_mask", "untried", "drawn", "once")
MASK, UNTRIED, DRAWN, ONCE = range(len(BLOCKS))


class Childhood(Lane):
    """The last turn, and the progress so far."""

    said: int
    heard: int
    is_new: bool
    found: int


class World(NamedTuple):
    """The caregiver and the options, and what each lane's baby has met."""

    first_reply: Ints  # by phrase, and one more: where its replies begin
    replies: Ints  # by reaction
    silence: float
    turns: int
    tries: Ints  # by lane and phrase
    hearings: Ints  # by lane and reaction
    sheets: Singles  # by lane: the blocks of its observation


@kernel
def field_of(block: int, phrase: int, phrases: int) -> int:
    """Where a phrase's field of a block lies in an observation."""
    return 1 + block * phrases + phrase


@kernel
def start(child: Childhood, world: World) -> None:
    """Be born, able only to cry and coo."""
    child.said, child.heard, child.is_new, child.found = NOTHING, NOTHING, False, 0
    sheet, phrases = world.sheets[child.index], world.tries.shape[1]
    for phrase in range(phrases):
        world.tries[child.index, phrase] = 0
        for block in range(len(BLOCKS)):
            sheet[field_of(block, phrase, phrases)] = block == UNTRIED
        sheet[field_of(MASK, phrase, phrases)] = phrase < len(CRIES)
    for reaction in range(len(world.replies)):
        world.hearings[child.index, reaction] = 0


@kernel
def respond(child: Childhood, world: World, phrase: int) -> None:
    """Reply to a phrase or stay silent, and note what it has drawn so far."""
    sheet, hearings = world.sheets[child.index], world.hearings[child.index]
    first, last = world.first_reply[phrase], world.first_reply[phrase + 1]
    phrases = world.tries.shape[1]
    if first < last and uniform(child.random) >= world.silence:
        reaction = first + below(child.random, last - first)
        child.heard, child.is_new = world.replies[reaction], hearings[reaction] == 0
        hearings[reaction] += 1
        sheet[field_of(MASK, child.heard, phrases)] = 1
    world.tries[child.index, phrase] += 1
    share = 1 / (world.tries[child.index, phrase] + 1)
    drawn = once = 0
    for reaction in range(first, last):
        drawn += hearings[reaction] > 0
        once += hearings[reaction] == 1
    sheet[field_of(UNTRIED, phrase, phrases)] = share
    sheet[field_of(DRAWN, phrase, phrases)] = drawn * share
    sheet[field_of(ONCE, phrase, phrases)] = once * share


@kernel
def step(child: Childhood, world: World, action: Singles) -> tuple[float, int]:
    """Take one turn of talk."""
    phrase = int(action[0])
    child.said, child.heard, child.is_new = NOTHING, NOTHING, False
    if world.sheets[child.index, field_of(MASK, phrase, world.tries.shape[1])]:
        child.said = phrase
        respond(child, world, phrase)
    child.found += child.is_new
    if child.found == len(world.replies):
        return JOY if child.is_new else PAIN, TERMINATED
    return JOY if child.is_new else PAIN, TRUNCATED if child.steps >= world.turns else RUNNING


@kernel
def observe(child: Childhood, world: World, observation: Singles) -> None:
    """Show the phrase heard, then the blocks."""
    sheet = world.sheets[child.index]
    for field in range(len(sheet)):
        observation[field] = sheet[field]
    observation[0] = (child.heard + 1) / world.tries.shape[1]


@kernel
def seek_unheard(observation: Singles, replies: Floats, memory: Floats, action: Singles) -> None:
    """The reference knows how many replies each phrase has, and says the one with most to give."""
    phrases, choice, best = len(replies), 0, 0.0
    for phrase in range(phrases):
        if replies[phrase] and observation[field_of(MASK, phrase, phrases)]:
            drawn = observation[field_of(DRAWN, phrase, phrases)]
            found = round(drawn / observation[field_of(UNTRIED, phrase, phrases)])
            unheard = 1 - found / replies[phrase]
            if unheard > best:
                choice, best = phrase, unheard
    action[0] = choice


@dataclass(frozen=True, kw_only=True)
class ChatBaby(Simulation):
    """Find a caregiver's reactions within one childhood. A reaction is a phrase and a reply to it.

    Observation: the number of the phrase just `heard`, plus 1, as a share of all phrases, or 0 for
    silence. Then for each phrase: `action_mask`, 1 if it can be said; `untried`, which is
    1 / (tries + 1); `drawn`, its different replies so far; and `once`, those of them that came
    exactly once. The last two are divided by tries + 1. `info["said"]` and `info["heard"]` hold the
    words, and `info["found"]` the share of the reactions found.

    Action: a phrase. At first only 0, `*waaa*`, and 1, `*cooo*`, can be said, and then every phrase
    that has been heard. Any other comes out as babble, and draws nothing.

    Reward: 1 for a reaction that is new in this episode, and -0.1 for any other turn.

    Ending: terminated when every reaction is found, truncated after `turns`.

    Options:
        instance: which built-in caregiver it is. All have the same phrases, and differ in replies.
        dialogues: a YAML file to make the caregiver from instead. Each line is a reply to the one
            before it, and the two cries draw the opening lines.
        silence: the chance that the caregiver has a reply and keeps it back.
        turns: the length of a childhood. By default, four turns for each reaction.
    """

    instance: int = option(0, 0)
    dialogues: str | os.PathLike[str] | None = None
    silence: float = option(0.1, 0, 1)
    turns: int | None = option(None, 1, 10**7)

    rules = Rules(Childhood, start, step, observe)
    render_fps = 2
    step_microseconds = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.caregiver  # a bad file is refused now, and a copy needs no file

    @cached_property
    def caregiver(self) -> Caregiver:
        """The words of the phrases, and the replies to each."""
        if self.dialogues is None:
            return built_in_caregiver(self.instance)
        return caregiver_from(read_dialogues(file_path("dialogues", self.dialogues)))

    def fields(self) -> dict[str, tuple[float, float]]:
        phrases = range(len(self.caregiver.phrases))
        names = (f"{block}[{phrase}]" for block in BLOCKS for phrase in phrases)
        return dict.fromkeys(["heard", *names], (0, 1))

    def actions(self) -> Choice:
        return Choice("phrase", len(self.caregiver.phrases))

    def world(self, lanes: int) -> World:
        habits, reactions = self.caregiver.replies, self.caregiver.reactions
        return World(
            first_reply=np.cumsum([0, *map(len, habits)], dtype=np.int64),
            replies=np.array([reply for habit in habits for reply in habit], np.int64),
            silence=self.silence,
            turns=self.turns or TURNS_PER_REACTION * reactions,
            tries=np.zeros((lanes, len(habits)), np.int64),
            hearings=np.zeros((lanes, reactions), np.int64),
            sheets=np.zeros((lanes, 1 + len(BLOCKS) * len(habits)), np.float32),
        )

    def reference(self) -> Reference:
        return Reference(seek_unheard, np.array([*map(len, self.caregiver.replies)], float))

    def info(self, lane: Any, world: World) -> dict[str, Any]:
        *_, steps, _, _, said, heard, _, found = lane.item()  # several times faster than by name
        phrases = self.caregiver.phrases
        return {
            "said": phrases[said] if said != NOTHING else BABBLE if steps else "",
            "heard": phrases[heard] if heard != NOTHING else "",
            "found": found / len(world.replies),
        }

    def infos(self, lanes: Any, world: World) -> dict[str, Any]:
        said = self._words[lanes["said"]]
        said[(lanes["said"] == NOTHING) & (lanes["steps"] > 0)] = BABBLE
        found = lanes["found"] / len(world.replies)
        return {"said": said, "heard": self._words[lanes["heard"]], "found": found}

    @cached_property
    def _words(self) -> Any:
        return np.array([*self.caregiver.phrases, ""], object)  # NOTHING picks the last

    def text(self, lane: Childhood, world: World) -> str:
        if lane.steps == 0:
            return "A baby is born."
        words = self.info(lane, world)
        reply = one_line(words["heard"]) or "..."
        return f"Baby: {one_line(words['said'])}\nCaregiver: {reply}{' (new)' * int(lane.is_new)}"

    def scene(self, lane: Childhood, world: World) -> Scene:
        words, phrases = self.info(lane, world), world.tries.shape[1]
        spoken = int(world.sheets[lane.index, 1 : 1 + phrases].sum())
        reply = words["heard"] or "..." * bool(lane.steps)
        shapes: list[Shape] = [
            Text((-270, 130), "Baby", palette.MUTED, align="left"),
            Text((-270, 100), one_line(words["said"], 52), palette.BLUE, 28, "left"),
            Text(
                (270, 50),
                "Caregiver" + ", a new reaction" * int(lane.is_new),
                palette.MUTED,
                20,
                "right",
            ),
            Text(
                (270, 20),
                one_line(reply, 52),
                palette.GREEN if lane.is_new else palette.INK,
                28,
                "right",
            ),
        ]
        bars = (
            (-80, "phrases that it can say", spoken, phrases, palette.LIGHT_BLUE),
            (-150, "reactions found", lane.found, len(world.replies), palette.GREEN),
        )
        for y, name, count, total, colour in bars:
            shapes += [
                Text((-270, y + 24), f"{name}: {count} of {total}", align="left"),
                box(-270, y - 8, 270, y + 8, palette.FAINT),
                box(-270, y - 8, -270 + 540 * count / total, y + 8, colour),
            ]
        return Scene(shapes, (0, 0), 600, f"turn {lane.steps} of {world.turns}")
