"""What the passes over a text collect, and the mask through which each hides its findings from the next."""

from dataclasses import dataclass, field

from sciread.records.outputs import Span
from sciread.text.markup.structure import Boundary, CitationMark, Edit, Style, Styled

FILLER = "\ue000"
"""Stands in the mask for a character that is accounted for. To Markdown it is like a letter."""


@dataclass
class Findings:
    """The edits, styles, boundaries and citations of one text."""

    text: str
    is_latex: bool = False
    edits: list[Edit] = field(default_factory=list)
    styles: list[Styled] = field(default_factory=list)
    boundaries: list[Boundary] = field(default_factory=list)
    citations: list[CitationMark] = field(default_factory=list)
    comments: list[Span] = field(default_factory=list)
    cell_breaks: list[Span] = field(default_factory=list)
    """Where one cell of a LaTeX or HTML table ends and the next starts."""
    _masks: list[tuple[int, str]] = field(default_factory=list)

    def mask(self, start: int, characters: str) -> None:
        """Have later passes see other characters here. Calls must come in the text's order."""
        self._masks.append((start, characters))

    def replace(self, edit: Edit, style: Style | None = None) -> int:
        """Note an edit, and give the offset at which to go on."""
        self.edits.append(edit)
        self.mask(edit.start, FILLER * (edit.end - edit.start))
        if style:
            self.styles.append(Styled(edit.start, edit.end, style))
        return edit.end

    def replace_by_word(self, start: int, end: int, text: str) -> int:
        """Note an edit whose text no sentence may end in."""
        return self.replace(Edit(start, end, text, None if text.isalnum() else "x"))

    def hide(self, start: int, end: int) -> int:
        return self.replace(Edit(start, end))

    def blank(self, start: int, end: int) -> int:
        """Hide what is as good as space, such as a comment. Alone on its line, it then ends a paragraph."""
        self.edits.append(Edit(start, end))
        is_inside_sentence = self.text[end : end + 2].strip()[:1].islower()
        self.mask(start, (FILLER if is_inside_sentence else " ") * (end - start))
        return end

    def divide(self, boundary: Boundary) -> int:
        """Note a boundary. Inside a table's row, where it divides nothing, it shows as a semicolon."""
        self.boundaries.append(boundary)
        return self.replace(Edit(boundary.start, boundary.end, "; ", " "))

    def masked(self) -> str:
        """The text at the same length, with all that is accounted for masked."""
        pieces, position = [], 0
        for start, characters in self._masks:
            pieces += [self.text[position:start], characters]
            position = start + len(characters)
        return "".join([*pieces, self.text[position:]])
