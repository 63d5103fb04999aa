import io
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from nm_agents.probqa.lore import Lore
from nm_envs.cli import main

TABLE = "name,Does it purr?\ncat,yes\ndog,no\n"


@pytest.fixture
def ask(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*lines, table=None):
        if table:
            Path("table.csv").write_text(table)
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        assert main(["ask", "--memory", "memory.db", *["table.csv"] * bool(table)]) == 0
        return capsys.readouterr().out

    return run


def remembered():
    lore = Lore(Path("memory.db"))
    with closing(lore.journal):
        return lore.targets.words, lore.questions.words, lore.engine().counts.tolist()


def test_it_shows_the_candidates_and_guesses(ask):
    shown = ask("perhaps", "YES!", "y", "n", table=TABLE)
    assert "Please answer" in shown
    assert "cat 99%" in shown or "cat 100%" in shown
    assert "I guess: cat." in shown
    assert remembered()[2] == [[[0, 2], [3, 0]]]


def test_a_new_memory_starts_from_everyday_things(ask):
    assert "I know 103 things" in ask("quit")


def test_undo_asks_again_and_dont_know_counts_for_nothing(ask):
    shown = ask("undo", "y", "undo", "don't know", "y", table=TABLE)
    assert "nothing to undo" in shown
    assert shown.count("1. Does it purr?") == 3
    assert remembered()[2] == [[[0, 2], [2, 0]]]


def test_after_a_loss_it_knows_the_target_and_the_question_that_tells_it_apart(ask):
    ask("n", "n", "n", "Ёж", "Is it spiny?", "y", table=TABLE)
    assert remembered()[:2] == (["cat", "dog", "Ёж"], ["Does it purr?", "Is it spiny?"])
    lore = Lore(Path("memory.db"))
    with closing(lore.journal):
        for spiny, expected in ((1, "Ёж"), (0, "dog")):
            quiz = lore.engine().start_quiz()
            quiz.answer(0, 0)
            quiz.answer(1, spiny)
            assert lore.targets.words[quiz.top(1)[0][0]] == expected


def test_a_near_spelling_of_a_known_target_makes_no_new_one(ask):
    assert "Do you mean dog?" in ask("give up", "A Dog", "y", "", table=TABLE)
    assert remembered()[0] == ["cat", "dog"]


def test_it_guesses_through_targets_that_no_question_separates(ask):
    shown = ask(*"n" * 6, table="name,fur\n" + "".join(f"cat {n},yes\n" for n in range(6)))
    assert all(f"I guess: cat {n}." in shown for n in range(6))


def test_an_unfinished_quiz_is_taken_up_again(ask):
    ask("n", table=TABLE)
    shown = ask("y", "y")
    assert "unfinished: Does it purr? no" in shown
    assert "2. I guess: dog." in shown
    assert "unfinished" not in ask()


def test_a_table_counts_once_and_a_corrected_one_replaces_it(ask):
    ask(table=TABLE)
    saved = Path("memory.db").read_bytes()
    ask(table=TABLE)
    assert Path("memory.db").read_bytes() == saved
    ask(table="name,does it purr\nDog,yes\nhen,no\n")
    assert remembered() == (["cat", "dog", "hen"], ["Does it purr?"], [[[0, 0, 2], [2, 2, 0]]])


def test_names_cannot_steer_the_terminal(ask):
    assert "\x1b" not in ask("y", table=TABLE.replace("cat", "\x1b[2Jcat"))


def test_a_memory_of_format_1_is_read(ask):
    shutil.copy(Path(__file__).with_name("format-1.db"), "memory.db")
    assert remembered() == (
        ["cat", "dog", "hen"],
        ["Does it purr?", "Does it lay eggs?"],
        [[[0, 2, 1], [2, 0, 0]], [[0, 2, 0], [0, 0, 2]]],
    )
