"""Commands that a message suggests, written so that they can be pasted into the user's own shell."""

import re
import shlex
import sys

WINDOWS = sys.platform == "win32"
_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+")


def quote(word: object) -> str:
    """One argument. On Windows it gets double quotes, the only kind that cmd and PowerShell both take."""
    text = str(word)
    if not WINDOWS:
        return shlex.quote(text)
    if _PLAIN_ON_WINDOWS.fullmatch(text):
        return text
    from subprocess import list2cmdline

    # list2cmdline quotes only for a space, but the shells also act on & ( ; and others.
    return '"' + list2cmdline([" " + text])[2:]


def command(*words: object) -> str:
    """A sciread command with these arguments."""
    return " ".join(["sciread", *map(quote, words)])


def in_turn(*commands: str) -> str:
    """Commands to run one after the other. The PowerShell that comes with Windows has no &&."""
    return (" and then: " if WINDOWS else " && ").join(commands)


def copy_command(source: object, target: object) -> str:
    return f"{'copy' if WINDOWS else 'cp'} {quote(source)} {quote(target)}"
