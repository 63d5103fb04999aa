"""Learner steps per CPU-second: in meta-train's lifetimes, and through the agents."""

import time

import nm_envs
from nm_agents.meta.lifetimes import Lifetimes
from nm_agents.meta.rule import Rule
from nm_agents.meta.rule_file import read_rule
from nm_agents.meta.step_form import STEPS
from nm_envs.envs.families import TRAINING, draw

TARGET = 20e6
TILED = ("hill", "balance")
PLAIN = {"choose": "score = noise if coin < 0.05 else value", "learn": "add_value = 0.3 * error"}


def lifetime_rate(rule: Rule, families: list[str]) -> float:
    lives = Lifetimes([draw(families[at % len(families)], at) for at in range(48)], 0)
    lives.run(rule)
    began = time.process_time()
    for _ in range(10):
        lives.run(rule)
    return 10 * lives.steps / (time.process_time() - began)


if __name__ == "__main__":
    tables = [name for name in TRAINING if name not in TILED]
    print(f"meta-train, 48 lives side by side (target {TARGET / 1e6:.0f}M)")
    for name, rule in (("plain Q", Rule.from_json(STEPS, PLAIN)), ("shipped", read_rule("steps"))):
        updates = 1 + rule.settings["replays"] + rule.settings["sweeps"]
        for label, families in (("tables", tables), ("all training families", list(TRAINING))):
            rate = lifetime_rate(rule, families) / 1e6
            print(f"  {name} rule, {label}: {rate:.1f}M steps, {rate * updates:.1f}M updates")
    print("one life through the agent")
    for env in ("TaskFamily,family=maze", "TaskFamily,family=hill"):
        for agent in ("q-learning", "meta"):
            run = nm_envs.train(env, agent, steps=500_000, episodes=10)
            print(f"  {agent} on {env}: {run.steps / run.cpu_seconds / 1e6:.1f}M steps")
