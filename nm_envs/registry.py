"""Gymnasium ids for simulations."""

import gymnasium as gym

NAMESPACE = "nm_envs"


def register(name: str, simulation: str | type, *, max_episode_steps: int | None = None) -> None:
    """Make a `Simulation`, or its "module:Class", available as `nm_envs/NAME-v0`.

    Leave out `max_episode_steps` only if the rules end every episode themselves.
    """
    gym.register(
        f"{NAMESPACE}/{name}-v0",
        entry_point="nm_envs.core.env:SimulationEnv",
        vector_entry_point="nm_envs.core.vector:SimulationVectorEnv",
        max_episode_steps=max_episode_steps,
        kwargs={"simulation": simulation},
    )


def environments() -> dict[str, str]:
    """The id of each simulation, by its short name."""
    return {spec.name: spec.id for spec in gym.registry.values() if spec.namespace == NAMESPACE}


register("NumberGuess", "nm_envs.envs.number_guess:NumberGuess")
register("CarDrive", "nm_envs.envs.car_drive:CarDrive", max_episode_steps=1000)
register("StickWalk", "nm_envs.envs.stick_walk:StickWalk", max_episode_steps=1000)
register("TwentyQuestions", "nm_envs.envs.twenty_questions:TwentyQuestions")
register("CircleGrowth", "nm_envs.envs.circle_growth:CircleGrowth")
register("CarDesign", "nm_envs.envs.car_design:CarDesign")
register("StickFight", "nm_envs.envs.stick_fight:StickFight")
register("ChatBaby", "nm_envs.envs.chat_baby:ChatBaby")
register("TaskFamily", "nm_envs.envs.task_family:TaskFamily")
