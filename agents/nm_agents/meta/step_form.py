"""The form of step-by-step rules, and the rules that a search may start from."""

from typing import Any

from nm_agents.meta import memory
from nm_agents.meta.rule import Form, Rule, Setting, vocabulary
from nm_agents.meta.stepping import Learning

SPANS = {
    **dict.fromkeys(("tiled", "again", "fresh")),
    **dict.fromkeys(("value", "best", "next_value"), (-4, 4)),
    **dict.fromkeys(("a", "b", "next_a", "noise", "reward", "error", "gap"), (-1, 1)),
    "tries": (0, 40),
    "visits": (0, 200),
    "height": (0, 4),
    "peak": (0, 6),
    "jitter": (0, 0.4),
}
FAVOURED = ("value", "error", "gap", "doubt")
CHANGES = {"add_value": 0.1, "add_state": 0.05, "add_a": 0.1, "add_b": 0.1}

STEPS = Form(
    "steps",
    {
        "choose": vocabulary(memory.CHOOSE_INPUTS, {"score": 0.2}, SPANS, FAVOURED),
        "learn": vocabulary(memory.LEARN_INPUTS, CHANGES, SPANS, FAVOURED),
    },
    {
        "discount": Setting(0.95, 0, 0.999, "how much the next state's value counts"),
        "span": Setting(30.0, 1, 10_000, "how many of an action's latest rewards `gap` covers"),
        "replays": Setting(0, 0, 3, "recent steps gone over again after each step, backwards", 25),
        "sweeps": Setting(0, 0, 3, "of all actions ever tried, how many are gone over in turn", 25),
    },
    {
        "choose": memory.CHOOSE_INPUTS | memory.CHOOSE_OUTPUTS,
        "learn": memory.LEARN_INPUTS | memory.LEARN_OUTPUTS,
    },
)

ON_TILES = "0.35 * gap + 0.01 * next_value - 0.012 * spare * (1 + peak)"
UNTRIED_FIRST = (
    "score = value + (1 + peak) * max(1 - tries - tiled, 0) + 2.2 * spare * jitter * doubt"
)

#: Known methods, with settings chosen by trial on the training and choosing families.
CLASSICS: dict[str, dict[str, Any]] = {
    "optimistic Q-learning with replay": {
        "discount": 0.96,
        "replays": 1,
        "choose": "score = value + 0.05 * doubt + (3 * noise if coin < 0.03 * spare else 0)",
        "learn": "add_value = max(0.2, 1.4 * doubt) * (error - 0.03 - 0.7 * ended)",
    },
    "Dyna-Q with count bonuses": {
        "sweeps": 2,
        "choose": UNTRIED_FIRST + " + 0.03 * spare * height * noise",
        "learn": [
            "on_table = gap + spare * (0.1 * next_new + (0.5 * jitter + 0.15 * luck) * doubt)",
            f"add_value = {ON_TILES} if tiled else on_table",
        ],
    },
    "Dyna-Q with R-max optimism": {
        "sweeps": 2,
        "choose": UNTRIED_FIRST,
        "learn": [
            "hope = (peak + 0.01) * spare * (1.2 * doubt + 0.9 * next_new) - 60 * jitter",
            "on_table = max(gap + spare * (0.4 * jitter * doubt + 0.05 * next_new), hope - value)",
            f"add_value = {ON_TILES} if tiled else on_table",
        ],
    },
    "Dyna-Q with R-max optimism, replay and recent errors": {
        "replays": 1,
        "sweeps": 2,
        "choose": UNTRIED_FIRST + " + 0.5 * b",
        "learn": [
            "hope = (peak + 0.01) * spare * (1.2 * doubt + 0.9 * next_new) - 30 * jitter",
            "on_table = max(gap + spare * (0.4 * jitter * doubt + 0.05 * next_new), hope - value)",
            f"add_value = {ON_TILES} if tiled else on_table",
            "add_b = fresh * (1 - tiled) * (0.05 * (1 - luck) * (error - gap) - 0.15 * b)",
        ],
    },
}


def learning_of(rule: Rule, kept: memory.Memory) -> Learning:
    """A rule, ready to run on the lives of a memory."""
    return Learning(
        rule.program("choose", int(kept.lives["options"].sum())),
        rule.program("learn", len(kept.lives)),
        float(rule.settings["discount"]),
        int(rule.settings["replays"]),
        int(rule.settings["sweeps"]),
    )
