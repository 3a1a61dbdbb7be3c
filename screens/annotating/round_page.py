"""The page that tells an annotator of a new round: what is asked again, and what has changed."""

from itertools import groupby

from sciread.screens.annotating.help import guideline_blocks
from sciread.screens.widgets.text_block import Button, TextBlock
from sciread.text.display import count
from sciread.workflows.annotating.session import Session
from sciread.workflows.progress import work_noun
from sciread.workflows.protocol_changes import differences

_ASKED_AGAIN = {
    "all": "Please judge everything again. Your earlier answers are kept, and hidden so that you judge afresh.",
    "disputed": (
        "Please judge again where annotators differed. The cursor goes to those places, where your earlier answer is "
        "kept but hidden. Your other answers stand."
    ),
    "": "Your earlier answers stand, and none is asked for again.",
}
_CHANGE_INDENT = 12


def round_page_blocks(session: Session) -> list[TextBlock]:
    progress, noun = session.worklist.work_progress, work_noun(session.protocol)
    if left := progress.total - progress.done:
        task = f"{_ASKED_AGAIN[session.round.redo]} You have {count(left, noun)} to do."
    else:
        task = "Your earlier answers stand, and you have nothing to do in this round so far."
    return [
        TextBlock(task),
        TextBlock(),
        *change_blocks(session),
        *guideline_blocks(session.protocol),
        TextBlock.of(
            Button("   Start   ", "chosen", "enter"), ("  Press Enter. Help has the changes too.", "muted")
        ),
    ]


def change_blocks(session: Session) -> list[TextBlock]:
    """What has changed since this person's last round, under a heading. Nothing if they had none."""
    if session.round.former is None:
        return []
    blocks = []
    for about, changes in groupby(
        differences(session.round.former, session.protocol), lambda each: each.about
    ):
        blocks.append(TextBlock(about, "accent"))
        for _, state, words in changes:
            is_new = state == "New"
            margin = [(f"  {state}", "good" if is_new else "bad")]
            blocks.append(
                TextBlock(words, "plain" if is_new else "muted", indent=_CHANGE_INDENT, margin=margin)
            )
    unchanged = [TextBlock("The guidelines and the questions are as they were.")]
    return [
        TextBlock(f"What has changed in round {session.round.number}", "heading"),
        *(blocks or unchanged),
        TextBlock(),
    ]
