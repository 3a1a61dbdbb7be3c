"""Running a screen from a command, and saying afterwards what became of the answers."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sciread.cli.console import warn
from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.text.display import count

if TYPE_CHECKING:
    from sciread.workflows.annotating.session import Session


def require(study: Path) -> None:
    """Refuse to start a screen where nobody could see it or press a key."""
    if not (sys.stdin.isatty() or os.environ.get("TEXTUAL_DRIVER")):
        raise SciReadError(f"Opening {study} on the screen needs a terminal. Over SSH, use ssh -t.")


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pause the garbage collector during the block, then freeze what the block made.

    Modules live as long as the process, so the collector need not walk them: at the start, or at a key.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def run_annotation_screen(session: "Session", guest: bool = False, warning: str = "") -> None:
    """Show a session until the user quits, then say how far they are, or raise if an answer is unsaved.

    A `warning` stands on the screen until the first key.
    """
    with gc_paused():
        from sciread.screens.annotating.layout import Notice
        from sciread.screens.annotating.screen import AnnotationScreen
        from sciread.screens.app import SciReadApp

        if guest:
            from sciread.screens.annotating.guest import GuestScreen

        screen = GuestScreen(session) if guest else AnnotationScreen(session)
        screen.notice = Notice(warning, "fair") if warning else None
        app = SciReadApp(screen)
    app.run_until_closed()
    saver, progress = session.saver, session.worklist.work_progress
    for note in session.rescue_notes:
        warn(note)
    if saver.strays:
        warn(
            f"Kept, but in no result: {count(len(saver.strays), 'answer')} to a text that had been corrected or "
            f"removed. See: {shell.command('check', session.study)}"
        )
    if saver.waiting:
        raise SciReadError(_unsaved_message(session))
    if app.return_code:
        raise SciReadError("The screen stopped on an error. Every answer is saved; start it again to go on.")
    warn(f"{session.viewer.annotator}: {progress.done:,} of {progress.total:,} done. Every answer is saved.")


def _unsaved_message(session: "Session") -> str:
    saver = session.saver
    cause = saver.problem or "Another program kept the study busy."
    lead = f"{count(len(saver.waiting), 'answer')} could not be saved in {session.study}. {cause}"
    if saver.rescued_in:
        return f"{lead} They are kept in {saver.rescued_in}, and go into that file when you next open it."
    listed = (
        f"{' '.join(label.unit.outputs)},{label.unit.number or ''},{label.question},{label.value or ''},{label.note}"
        for label, *_ in saver.waiting.values()
    )
    return "\n".join([f"{lead} Nor could they be kept elsewhere, so copy them from here:", *listed])
