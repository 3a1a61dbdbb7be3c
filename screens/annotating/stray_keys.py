"""Keys that may not have been meant: those of another keyboard layout, and a key that is held."""

from sciread.records.protocol import Question
from sciread.screens.annotating.answer_keys import option_keys

_AZERTY_DIGITS = "&é\"'(§è_!çà"
"""What the row of digits types without Shift on French and Belgian keyboards."""
_MIN_RUN_ANSWERS = 6
_FIRST_REPEAT_SECONDS = 0.8
_REPEAT_SECONDS = 0.13
"""Keyboards repeat from 10 to 30 times a second, after a longer wait for the first repeat."""


def advice(character: str, question: Question) -> str | None:
    """Why a character gave no answer to a question, if it looks like an attempt at one."""
    if question.text:
        return "Press Enter to write your answer." if character.isalnum() else None
    if character in ("S", "P", "U", "X"):
        return "Is Caps Lock on?"
    if character in ("s", "p", "u") or (character.isascii() and character.isdecimal()):
        *others, last = option_keys(question)
        wanted = f"{', '.join(others)} or {last}" if question.is_support else "one of the numbers shown"
        return f"This question takes {wanted}."
    if character and character in _AZERTY_DIGITS:
        return f"That key typed {character}. On an AZERTY keyboard, hold Shift for a digit."
    if not character.isascii() and character.isprintable():
        return f"That key typed {character}. Switch the keyboard to plain Latin letters, or click."
    return None


class KeyRun:
    """The answers that one key has just given, faster than anyone reads.

    A terminal cannot tell a held key from keys that were typed ahead, so they all count, and can be taken back.
    """

    def __init__(self) -> None:
        self._key, self._time, self._answers, self._changes = "", 0.0, 0, 0

    def note(self, key: str, time: float, changes: int) -> None:
        """Note that a key gave an answer at some time, which made the undo stack so long."""
        wait = _FIRST_REPEAT_SECONDS if self._answers == 1 else _REPEAT_SECONDS
        if self.length(self._changes):  # A link may stutter in the middle of a run.
            wait = _FIRST_REPEAT_SECONDS
        goes_on = key == self._key and changes == self._changes + 1 and time - self._time <= wait
        self._answers = self._answers + 1 if goes_on else 1
        self._key, self._time, self._changes = key, time, changes

    def length(self, changes: int) -> int:
        """How many of the undo stack's last changes are a run that is worth pointing out."""
        return self._answers if changes == self._changes and self._answers >= _MIN_RUN_ANSWERS else 0

    def forget(self) -> None:
        self._key, self._answers = "", 0
