"""Finding the names of systems in texts that people who judge those systems would see."""

import re
from collections.abc import Iterable


class SystemNames:
    """The names of a study's systems, as whole words in any letter case."""

    def __init__(self, systems: Iterable[str]) -> None:
        # Shorter names, such as "A" or "v2", are ordinary words.
        self.patterns = {
            name: re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.IGNORECASE)
            for name in systems
            if len(name) > 2
        }

    def occur_in(self, text: str) -> bool:
        return any(pattern.search(text) for pattern in self.patterns.values())
