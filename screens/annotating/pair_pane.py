"""One of a pair's two outputs, as running text."""

from sciread.records.labels import FIRST
from sciread.records.outputs import Output
from sciread.screens.annotating.answer_keys import unsaved_sign
from sciread.screens.annotating.output_pane import REMOVED, about_output, task_name
from sciread.screens.widgets.buttons import clipped
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_block import Piece, TextBlock
from sciread.screens.widgets.typesetting import output_blocks, title_line
from sciread.workflows.annotating.items import Item
from sciread.workflows.annotating.session import Session


def paper_line(session: Session, width: int) -> TextBlock:
    """The line above a pair: its task, and its paper's title."""
    if session.item is None:
        return TextBlock()
    task, title = task_name(session.item.output.task), title_line(session.item.paper.title)
    return TextBlock.of(*clipped([(task, "key"), (f" · {title}" * bool(title), "plain")], width))


class PairPane(DocumentView):
    """The pane for one side, A or B. It shows nothing that could tell which system wrote the text."""

    def __init__(self, session: Session, side: str) -> None:
        super().__init__(classes="pane")
        self._session, self._side = session, side
        self._item: Item | None = None
        self._raw = False
        self._title: list[Piece] = []

    def prepare(self, item: Item) -> None:
        """Set and wrap its text ahead of need. Any thread may call it."""
        self.wrapped(self._blocks(item))

    def set_raw(self, raw: bool) -> None:
        """Show the stored text or its reading, at the same place."""
        self._raw = raw
        if self._item:
            self.show_other_view(self._blocks(self._item))

    def sync(self) -> None:
        """Bring the pane up to date with the session's pair."""
        session, item = self._session, self._session.item
        if item is None or item is not self._item:
            self._item = item
            self.show(self._blocks(item) if item else [TextBlock(REMOVED, "muted", indent=1)])
        label = session.label_here
        is_chosen = label is not None and label.value == self._side
        self._title = [(f"Text {self._side}", "chosen" if is_chosen else "heading")]
        if label and is_chosen:
            sign, tone = (
                ("✓", "good") if session.is_saved(label) else unsaved_sign(bool(session.saver.problem))
            )
            self._title.append((f" {sign}", tone))
        if item:
            self._title.append((about_output(session, self._output(item)), "muted"))
        self._set_caption()

    def scroll_lines_to(self, y: int) -> None:
        super().scroll_lines_to(y)
        self._set_caption()

    def _set_caption(self) -> None:
        has_more = self.top + self._height < len(self.lines)
        self.caption(self._title, [("↓ more", "fair")] * has_more)

    def _output(self, item: Item) -> Output:
        return item.output if self._side == FIRST or item.other is None else item.other

    def _blocks(self, item: Item) -> list[TextBlock]:
        return output_blocks(self._output(item).text, self._side, self._raw)
