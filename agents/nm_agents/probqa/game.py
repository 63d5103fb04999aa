"""Twenty questions with a person."""

from difflib import get_close_matches

from nm_agents.console import hear, say
from nm_agents.probqa.engine import Quiz
from nm_agents.probqa.lore import ANSWER_NUMBERS, DONT_KNOW, NO, WRONG, YES, Lore, Turn
from nm_envs.envs.words import phrase_key

MOST_QUESTIONS, MOST_GUESSES = 20, 3
MOST_EQUAL_GUESSES = 12  # while the next candidate is as likely as the last, it deserves its turn
SURE_ENOUGH = 0.9
LEAST_GAIN = 0.1  # bits
SHOWN = 5  # candidates

UNDO, GIVE_UP, QUIT = "undo", "give up", "quit"
SPELLINGS = {
    YES: ("y", "yes", "yeah", "yep", "true", "1"),
    NO: ("n", "no", "nope", "false", "0"),
    DONT_KNOW: ("?", "d", "don't know", "dont know", "i don't know", "idk", "maybe", "sometimes"),
    UNDO: ("u", "undo", "back"),
    GIVE_UP: ("g", "give up"),
    QUIT: ("q", "quit", "exit"),
}
MEANINGS = {word: meaning for meaning, words in SPELLINGS.items() for word in words}


def pick(prompt: str, *allowed: str) -> str:
    """One of the allowed replies. To quit is to end the input."""
    while (meaning := MEANINGS.get(phrase_key(hear(f"{prompt} ")))) not in allowed:
        if meaning == QUIT:
            raise EOFError
        say(f"Please answer {', '.join(allowed)} or {QUIT}.")
    return meaning


def play(lore: Lore) -> None:
    """Play quizzes until the person has had enough."""
    say(f"I know {len(lore.targets.words):,} things. Think of one, or of something new.")
    say("Answer yes (y), no (n), don't know (?), undo (u), give up (g) or quit (q).")
    turns = lore.unfinished
    if turns:
        so_far = "; ".join(f"{subject} {answer}" for subject, answer in turns)
        if pick(f"A quiz is unfinished: {so_far}. Go on with it?", YES, NO) == NO:
            turns = []
    Game(lore, turns).run()
    while pick("\nPlay again?", YES, NO) == YES:
        Game(lore, []).run()


class Game:
    """One quiz, which is saved after every turn."""

    def __init__(self, lore: Lore, turns: list[Turn]) -> None:
        self._lore, self._turns = lore, list(turns)
        self._quiz: Quiz = lore.engine().start_quiz()
        self._is_tied = False  # whether the last wrong guess had a rival nearly as likely
        for turn in turns:
            self._tell_engine(turn)

    def run(self) -> None:
        """Ask and guess until the target is found, or has to be told."""
        targets, questions = self._lore.targets.words, self._lore.questions.words
        again: tuple[str, bool] | None = None  # the turn that was just undone
        while move := again or self._next_move(targets, questions):
            (subject, is_guess), again = move, None
            prompt = f"I guess: {subject}. Am I right?" if is_guess else subject
            allowed = (YES, NO) if is_guess else (YES, NO, DONT_KNOW)
            reply = pick(f"{len(self._turns) + 1}. {prompt}", *allowed, UNDO, GIVE_UP)
            if reply == GIVE_UP:
                break
            if reply == YES and is_guess:
                self._lore.journal.add(["quiz", subject, self._turns])
                say("Got it!")
                return
            if reply != UNDO:
                self._turns.append((subject, WRONG if is_guess else reply))
                self._tell_engine(self._turns[-1])
            elif self._turns:
                subject, answer = self._turns.pop()
                again = subject, answer == WRONG
                self._quiz.undo()
            else:
                say("There is nothing to undo.")
                again = move
                continue
            self._lore.journal.add(["turns", self._turns])
            leaders = (
                f"{targets[target]} {chance:.0%}" for target, chance in self._quiz.top(SHOWN)
            )
            say(f"   {', '.join(leaders)}")
        self._lose()

    def _tell_engine(self, turn: Turn) -> None:
        subject, answer = turn
        if answer == WRONG:
            chances = [chance for _, chance in self._quiz.top(2)]
            self._is_tied = len(chances) == 2 and chances[1] > chances[0] / 2
            self._quiz.rule_out(self._lore.targets.number(subject))
        else:
            self._quiz.answer(self._lore.questions.number(subject), ANSWER_NUMBERS[answer])

    def _guesses(self) -> list[str]:
        return [subject for subject, answer in self._turns if answer == WRONG]

    def _next_move(self, targets: list[str], questions: list[str]) -> tuple[str, bool] | None:
        """A question's words or a guess's name, and which it is. None if the quiz is lost."""
        guesses, leaders = len(self._guesses()), self._quiz.top(1)
        if not leaders or guesses >= (MOST_EQUAL_GUESSES if self._is_tied else MOST_GUESSES):
            return None
        ((target, chance),) = leaders
        question = self._quiz.next_question()
        is_spent = len(self._turns) - guesses >= MOST_QUESTIONS
        if question is None or is_spent or chance >= SURE_ENOUGH or self._quiz.gain < LEAST_GAIN:
            return targets[target], True
        return questions[question], False

    def _lose(self) -> None:
        """Learn the target, and a question that tells it from the first wrong guess."""
        journal, name = self._lore.journal, self._hear_name()
        if not name:
            journal.add(["turns", []])
            return
        journal.add(["quiz", name, self._turns])
        leaders = [self._lore.targets.words[target] for target, _ in self._quiz.top(2)]
        rivals = [
            rival for rival in self._guesses() + leaders if phrase_key(rival) != phrase_key(name)
        ]
        if rivals:
            question = hear(
                f"Which yes-or-no question tells {name} from {rivals[0]}? (Enter skips) "
            )
            _quit_on(question)
            if question:
                answer = pick(f"And the answer for {name}?", YES, NO)
                journal.add(["fact", name, question, answer])
                journal.add(["fact", rivals[0], question, NO if answer == YES else YES])
        say(f"Thank you. I will remember {name}.")

    def _hear_name(self) -> str:
        """The target, spelled as it is known if it is."""
        targets = self._lore.targets
        name = hear("You win. What was it? (Enter skips) ")
        _quit_on(name)
        if name and name not in targets:
            bare = phrase_key(name).removeprefix("a ").removeprefix("an ").removeprefix("the ")
            known = {phrase_key(words): words for words in targets.words}
            for near in get_close_matches(bare, known, n=1, cutoff=0.8):
                if pick(f"Do you mean {known[near]}?", YES, NO) == YES:
                    return known[near]
        return name


def _quit_on(line: str) -> None:
    if phrase_key(line) == QUIT:
        raise EOFError
