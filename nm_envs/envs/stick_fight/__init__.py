"""Two stick figures box in a ring. `parallel` has the game for two players."""

from nm_envs.envs.stick_fight.simulation import StickFight

__all__ = ["StickFight"]
