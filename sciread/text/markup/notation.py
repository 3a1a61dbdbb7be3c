"""The first pass over a text: code, comments, formulas, LaTeX, HTML and superscript citations.

Markdown knows none of these but code, and would read a formula's `_` as italics or its `-` as a bullet. So they
are found first, from left to right, and masked.
"""

import html
import re
from collections.abc import Sequence

from sciread.records.outputs import Span
from sciread.text.markup import maths
from sciread.text.markup.findings import FILLER, Findings
from sciread.text.markup.formulas import read_formula
from sciread.text.markup.html import HtmlReader
from sciread.text.markup.latex import LatexReader
from sciread.text.markup.set_aside import SetAside
from sciread.text.markup.structure import Boundary, CitationMark, Edit
from sciread.text.sentences import is_abbreviation
from sciread.text.spans import blanked

_RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_TO_DIGITS = str.maketrans(_RAISED_DIGITS + "⁻–˒", "0123456789--,")
_MARKS = rf"[\\$`<&【{_RAISED_DIGITS}]|~~~|\[\^|\.(?<=[a-z)]\.)\d|%(?<![^\s]%)"
_MARK = re.compile(_MARKS)
_MARK_IN_LATEX = re.compile(rf"{_MARKS}|[}}\]~]|--+|''|\{{\\")
_IS_LATEX = re.compile(
    r"\\(?:begin|cite[a-z]*|(?:sub)*section\*?|text(?:bf|it)|emph|ref|label|paragraph)[{\[]"
)
_FENCE = re.compile(r"(`{3,}|~{3,})[ \t]*([\w+#-]*)[ \t]*(?=\n|\Z)")
_PROSE_LANGUAGES = ("markdown", "md", "latex", "tex", "text", "txt", "plain", "plaintext", "html")
_SENTENCE = re.compile(r"[A-Za-z]+,? [a-z]+,? [a-z]+(?: \S+){0,3}[.!?](?:\s|\Z)")
_CODE = re.compile(r"(``?)(?![\s`])((?:(?!'')[^`\n]){1,300})(?<!\s)\1(?![`\w])")
_LATEX_QUOTE = re.compile(r"``(?=[^`]{1,600}(?:''|\"))")
_WORDY_COMMENT = re.compile(r"%+ ?[A-Z][a-z]+(?: (?!of |in |with )[a-z]+){3}")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,10}|#\d{2,6}|#x[\da-fA-F]{2,5});")
_FOOTNOTE = re.compile(r"\[\^(\w{1,30})\^?\]|【(\d{1,3})(?::\d{1,3})?(?:†[^【】\n]{0,80})?】")
_NUMBERS = r"\d{1,3}(?:[,–-] ?\d{1,3}){0,20}"
_GLUED_NUMBERS = re.compile(rf"\.({_NUMBERS})(?= [A-Z][a-z ]|[ \t]*(?:\n|\Z))")
_RAISED_NUMBERS = re.compile(rf"[{_RAISED_DIGITS}]{{1,3}}(?:[,˒⁻–][{_RAISED_DIGITS}]{{1,3}}){{0,20}}")
_TAGGED_NUMBERS = re.compile(
    rf"<sup>\[?({_NUMBERS})\]?</sup>|\$\^\{{?({_NUMBERS})\}}?\$|\\textsuperscript\{{({_NUMBERS})\}}"
)
_BEFORE_CITATION = re.compile(r"(?:[^\W\d][.,;:!?][\"”’)]?|[%)][.,;]|\d\.|[a-z]{4})\Z")
"""What a raised number follows when it is no exponent, as it is in "m²" and "10³"."""
_LAST_WORD = re.compile(r"(?<![\w./-])(?:[a-z][a-z-]+|\w*\))\Z")
_MAX_CITED_RANGE = 50


def may_have_notation(text: str) -> bool:
    """A test that is quick on plain prose, where one pattern for all marks would take ten times as long."""
    has_sign = any(map(text.__contains__, "\\$`<&^~%")) or not text.isascii()
    return (_MARK if has_sign else _GLUED_NUMBERS).search(text) is not None


def read_notation(text: str, set_aside: Sequence[SetAside]) -> Findings:
    """Find all that is not Markdown's own. To this pass and the next, what is set aside is blank lines."""
    reader = _NotationReader(blanked(text, [(start, end) for start, end, _ in set_aside], "\n"))
    reader.read()
    return reader.found


class _NotationReader:
    def __init__(self, text: str) -> None:
        self.found, self._text = Findings(text), text
        self._is_latex = self.found.is_latex = _IS_LATEX.search(text) is not None
        self._latex, self._html = LatexReader(self.found), HtmlReader(self.found)
        self._free_from = 0
        """The end of the last thing found."""
        self._closing_fence = -1
        self._has_comment_end = True

    def read(self) -> None:
        marks = _MARK_IN_LATEX if self._is_latex or "\\" in self._text else _MARK
        position = 0
        while mark := marks.search(self._text, position):
            end = self._read_citation(mark.start()) or self._read_mark(mark[0], mark.start())
            position = end or mark.end() - mark[0].startswith("{")
            self._free_from = end or self._free_from

    def _read_mark(self, mark: str, at: int) -> int | None:
        """Note what starts with this mark, if anything does, and give its end."""
        text, found = self._text, self.found
        if mark in ("`", "~~~"):
            return self._read_fence(at) or (self._read_backtick(at) if mark == "`" else None)
        if mark in ("$", "\\") and (end := read_formula(found, at, max(self._free_from, at - 400))):
            return end
        if mark in ("\\", "{\\"):
            return self._latex.read_command(at) or (self._read_escape(at) if mark == "\\" else None)
        if mark in "}]":
            return self._latex.read_closing_brace(at)
        if mark == "<":
            return self._read_html_comment(at) or self._html.read_tag(at)
        if mark == "&" and self._latex.in_table:
            return self._latex.read_cell_break(at)
        if mark == "&" and (entity := _ENTITY.match(text, at)):
            return found.replace(Edit(*entity.span(), html.unescape(entity[0])))
        if mark == "%":
            return self._read_latex_comment(at)
        return self._read_ligature(mark, at) if self._is_latex else None

    def _before(self, at: int, size: int = 40) -> str:
        """The last characters before an offset, on its line."""
        return self._text[max(at - size, 0) : at].rpartition("\n")[2]

    def _read_ligature(self, mark: str, at: int) -> int | None:
        before, after = self._before(at), self._text[at + len(mark) : at + len(mark) + 1]
        if mark == "~" and before[-1:].strip("([ ") and after.strip("~ "):  # Not "(~5%)".
            return self.found.replace(Edit(at, at + 1, " "))
        if mark == "''" or (mark in ("--", "---") and before.strip("|:- ") and after != "|"):
            return self.found.replace(Edit(at, at + len(mark), {"''": "”", "--": "–", "---": "—"}[mark]))
        return None

    def _read_escape(self, at: int) -> int | None:
        escaped = self._text[at + 1 : at + 2]
        if escaped == "\\" and (self._is_latex or self._text[at + 2 : at + 3] == "\n"):
            return self._latex.read_line_break(at)
        if escaped and escaped in ", " and self._is_latex:
            return self.found.replace(Edit(at, at + 2, " "))
        if escaped == "|" and self._is_latex:
            return None
        if escaped and escaped in "%&#_${}[]()*`|<>.-+":
            return self.found.replace(Edit(at, at + 2, escaped))
        return None

    def _read_backtick(self, at: int) -> int:
        text, found = self._text, self.found
        if code := _CODE.match(text, at):
            return found.replace(Edit(*code.span(), code[2], "Code"), "code")
        if self._is_latex and _LATEX_QUOTE.match(text, at):
            return found.replace(Edit(at, at + 2, "“"))
        end = at + 1 + text.startswith("``", at)
        found.mask(at, FILLER * (end - at))
        return end

    def _read_fence(self, at: int) -> int | None:
        """Note a block of code. A fence around prose is only blanked: models wrap whole answers in one."""
        text, found = self._text, self.found
        fence = None if self._before(at).strip() else _FENCE.match(text, at)
        if not fence:
            return None
        found.edits.append(Edit(*fence.span()))
        found.mask(at, "\n" * len(fence[0]))
        if at <= self._closing_fence:
            return fence.end()
        closing = re.compile(rf"^[ \t]*({fence[1][:3]}{fence[1][0]}*)[ \t]*$", re.M).search(text, fence.end())
        self._closing_fence = closing.start(1) if closing else len(text)
        code, language = text[fence.end() : self._closing_fence], fence[2].lower()
        is_prose = len(_SENTENCE.findall(code)) * 600 > len(code) or not closing
        if language in _PROSE_LANGUAGES or (is_prose and not language) or not code.strip():
            return fence.end()
        start, end = fence.end() + len(code) - len(code.lstrip("\n")), fence.end() + len(code.rstrip())
        found.boundaries.append(Boundary(start, start, "code"))
        found.mask(start, FILLER * (end - start))
        return end

    def _read_html_comment(self, at: int) -> int | None:
        if not (self._has_comment_end and self._text.startswith("<!--", at)):
            return None
        end = self._text.find("-->", at + 4)
        self._has_comment_end = end >= 0
        return self._hide_comment(at, end + 3) if end >= 0 else None

    def _read_latex_comment(self, at: int) -> int | None:
        """Note a comment. A model often forgets the backslash in "50 %", and nothing after that is hidden."""
        earlier = self._text[max(at - 40, 0) : at].rstrip()
        starts_line = not self._before(at).strip()
        follows_text = self._is_latex and earlier.endswith((".", "}", "]"))
        if earlier[-1:].isdigit() or not (starts_line or follows_text):
            return None
        if not (self._is_latex or _WORDY_COMMENT.match(self._text, at)):  # "% change" heads a column.
            return None
        end = self._text.find("\n", at)
        return self._hide_comment(at, len(self._text) if end < 0 else end)

    def _hide_comment(self, start: int, end: int) -> int:
        self.found.comments.append(Span(start, end))
        return self.found.blank(start, end)

    def _read_citation(self, at: int) -> int | None:
        """Note a footnote's mark, or numbers that are raised or were before the text lost its formatting."""
        text, found = self._text, self.found
        if footnote := _FOOTNOTE.match(text, at):
            name = footnote[1] or footnote[2]
            number = int(name) if name.isdecimal() else None
            found.citations.append(CitationMark(*footnote.span(), number, "" if name.isdecimal() else name))
            return found.replace(Edit(*footnote.span(), f"[{name}]", "[1]"), "link")
        if glued := _GLUED_NUMBERS.match(text, at):
            word = _LAST_WORD.search(self._before(at))
            if not word or is_abbreviation(word[0]):
                return None
            at, end, numbers = at + 1, glued.end(), glued[1]
        elif raised := _RAISED_NUMBERS.match(text, at) or _TAGGED_NUMBERS.match(text, at):
            if not _BEFORE_CITATION.search(self._before(at, 4)):
                return None
            end, numbers = raised.end(), raised[raised.lastindex or 0].translate(_TO_DIGITS)
        else:
            return None
        for item in numbers.replace("–", "-").split(","):
            first, last = int(item.split("-")[0]), int(item.split("-")[-1])
            cited = range(first, min(last, first + _MAX_CITED_RANGE) + 1)
            found.citations += (CitationMark(at, end, number) for number in cited)
        return found.replace(Edit(at, end, maths.raised(numbers.replace("–", "-")), "[1]"), "link")
