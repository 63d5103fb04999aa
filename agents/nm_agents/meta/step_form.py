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
        "replays": Setting(0, 0, 3, "recent steps gone over again after each step, backwards", 12),
        "sweeps": Setting(0, 0, 3, "of all actions ever tried, how many are gone over in turn", 12),
    },
    {
        "choose": memory.CHOOSE_INPUTS | memory.CHOOSE_OUTPUTS,
        "learn": memory.LEARN_INPUTS | memory.LEARN_OUTPUTS,
    },
)

# On tiles, most of an error goes to the state and little to the action, as in dueling networks.
DUELING = [
    "on_tiles = gap + 0.028 * next_value - 0.06 * spare * (0.2 + peak)",
    "share = 0.2 * (jitter > 0.03)",
    "add_value = 0.03 * on_tiles if tiled else (1 - share) * on_table",
    "add_state = 0.28 * on_tiles if tiled else share * on_table",
]
UNTRIED_FIRST = "score = value + (1 + peak) * max(1 - tries - tiled, 0)"
R_MAX = [
    "hope = (peak + 0.008) * spare * (0.95 * doubt + 1.05 * next_new) - 130 * jitter",
    "on_table = max(gap + spare * (0.35 * jitter * doubt + 0.05 * next_new), hope - value)",
]

#: Known methods, with constants chosen by trial on the training and choosing families.
CLASSICS: dict[str, dict[str, Any]] = {
    "optimistic Q-learning with replay": {
        "discount": 0.96,
        "replays": 1,
        "choose": "score = value + 0.05 * doubt + (3 * noise if coin < 0.03 * spare else 0)",
        "learn": "add_value = max(0.2, 1.4 * doubt) * (error - 0.03 - 0.7 * ended)",
    },
    "dueling Dyna-Q with count bonuses": {
        "sweeps": 2,
        "choose": UNTRIED_FIRST + " + 4 * spare * jitter * doubt",
        "learn": [
            "on_table = gap + spare * (0.1 * next_new + (0.5 * jitter + 0.15 * luck) * doubt)",
            *DUELING,
        ],
    },
    "dueling Dyna-Q with R-max optimism": {
        "discount": 0.955,
        "sweeps": 3,
        "choose": UNTRIED_FIRST + " + 4 * spare * jitter * doubt",
        "learn": [*R_MAX, *DUELING],
    },
    "dueling Dyna-Q+ with R-max optimism": {
        "span": 40,
        "sweeps": 2,
        "choose": UNTRIED_FIRST + " + spare * jitter * (3.5 * doubt + b)",
        "learn": [*R_MAX, *DUELING, "add_b = 0.02 * (1 - luck) - fresh * b"],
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
