"""How many shared episodes a population should play, so that luck does not rank it."""

import numpy as np

from nm_envs.core.kernel import Floats

MOST_EPISODES = 256
WANTED_SIGNAL = 0.6  # the share of the variance between candidates' means that is not luck
FEWEST_GENERATIONS = 200  # a generation never grows so long that fewer fit in the budget
PACE = 1.15
PROBE_EVERY = 8  # generations; one episode each cannot tell luck from skill


class EpisodeCount:
    """Grows while luck decides the ranking, and shrinks while it does not, unless it is `fixed`."""

    def __init__(self, fixed: int | None = None, most: int = MOST_EPISODES) -> None:
        self._fixed, self._most = fixed, most
        self._wanted = 2.0
        self._generation = 0
        self._share = 0.0

    @property
    def episodes(self) -> int:
        """How many to play in the coming generation."""
        return self._fixed or max(round(self._wanted), 1 + (self._generation % PROBE_EVERY == 0))

    def note(self, returns: Floats, spent: float) -> None:
        """Take a generation's returns, by candidate and episode, and the budget's share spent."""
        share, self._share = spent - self._share, spent
        self._generation += 1
        episodes = returns.shape[1]
        if episodes < 2 or not np.ptp(returns, axis=0).any():  # a tie shows neither luck nor skill
            return
        lead = returns - returns.mean(axis=0)
        spread, luck = lead.mean(axis=1).var(), lead.var(axis=1, ddof=1).mean() / self._wanted
        skill = spread - luck * self._wanted / episodes
        is_lucky = luck > 0 and skill < WANTED_SIGNAL * (skill + luck)
        grows = is_lucky and share * FEWEST_GENERATIONS < 1
        self._wanted = float(np.clip(self._wanted * PACE ** (1 if grows else -1), 1, self._most))
