"""A baby raised by a person. Each turn is an event in its memory file: [said, heard or null]."""

from pathlib import Path
from typing import Any

from nm_agents.baby.mind import Baby
from nm_agents.journal import Journal


class Chat:
    """A talk with the baby in a memory file. `said` holds its last words."""

    def __init__(self, path: Path) -> None:
        self.baby = Baby()
        self._journal = Journal(path, "chat", self._apply)
        self.said = self.baby.speak()

    def reply(self, heard: str) -> str:
        """Save what the last words drew, which is empty for silence, and say the next."""
        self._journal.add([self.said, heard or None])
        self.said = self.baby.speak(heard)
        return self.said

    def close(self) -> None:
        """Let the file go."""
        self._journal.close()

    def _apply(self, event: Any) -> None:
        said, heard = event
        self.baby.learn(said, heard)
