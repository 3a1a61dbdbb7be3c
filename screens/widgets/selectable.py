"""A scrolling text in which a drag selects, and a click takes a sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.message import Message

from sciread.screens.widgets.document import DocumentView, Spot
from sciread.text.sentences import split_sentences


class SourceSpan(NamedTuple):
    """A stretch of a text: the key of its blocks, and offsets into their stored text."""

    key: str
    start: int
    end: int


class SelectableView(DocumentView):
    """A view whose selection is kept by stored offsets. A subclass draws it, in `highlight`."""

    class Selected(Message):
        """The selection has changed."""

    _selection: Sequence[SourceSpan] = ()

    def highlight(self) -> None:
        raise NotImplementedError

    def select(self, spans: Sequence[SourceSpan]) -> None:
        if spans != self._selection:
            self._selection = spans
            self.highlight()
            self.post_message(self.Selected())

    def select_all(self) -> None:
        blocks = self.page.blocks
        self.select(self._between(Spot(0, 0), Spot(len(blocks) - 1, len(blocks[-1].text))) if blocks else ())

    def select_sentence_in_view(self) -> bool:
        """Select the sentence in the middle of the pane. False if there is no text."""
        in_view = range(self.top, min(self.top + self._height, len(self.lines)))
        middle = in_view.start + len(in_view) // 2
        for line in sorted(in_view, key=lambda line: abs(line - middle)):
            if spans := self.sentence_at(Spot(*self.lines[line][:2])):
                self.select(spans)
                return True
        return False

    @property
    def selected_text(self) -> str:
        """The selection as it is shown."""
        blocks = self.page.blocks
        pieces = (
            blocks[number].text[slice(*blocks[number].to_shown(*span[1:]))]
            for span in self._selection
            for number in self.page.blocks_near(*span)
        )
        return "\n".join(filter(None, pieces))

    async def point(self, spot: Spot) -> None:
        sentence = self.sentence_at(spot)
        self.select(() if sentence == self._selection else sentence)

    async def drag(self, start: Spot, end: Spot, is_over: bool) -> None:
        first, last = sorted((start, end))
        self.select(self._between(first, Spot(last.block, last.offset + 1)))

    def sentence_at(self, spot: Spot) -> Sequence[SourceSpan]:
        sentences = split_sentences(self.page.blocks[spot.block].text)
        start, end = next((each for each in sentences if spot.offset < each.end), (0, 0))
        return self._between(Spot(spot.block, start), Spot(spot.block, end))

    def _between(self, first: Spot, after: Spot) -> Sequence[SourceSpan]:
        """The stored stretches from one character up to another, one for each text."""
        spans: dict[str, SourceSpan] = {}
        for number in range(first.block, after.block + 1):
            block = self.page.blocks[number]
            left = first.offset if number == first.block else 0
            right = min(after.offset, len(block.text)) if number == after.block else len(block.text)
            if isinstance(block.key, str) and left < right:
                start, end = block.to_stored(left, right)
                spans[block.key] = SourceSpan(block.key, spans.get(block.key, (None, start))[1], end)
        return tuple(spans.values())
