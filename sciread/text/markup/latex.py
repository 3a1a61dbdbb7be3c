"""LaTeX commands in running text: styles, sections, lists, tables, citations and layout."""

import re
from functools import cached_property

from sciread.records.outputs import Span
from sciread.text.markup import maths
from sciread.text.markup.findings import Findings
from sciread.text.markup.structure import Boundary, CitationMark, Edit, Style, Styled
from sciread.text.sentences import word_set

_STYLES: dict[str, Style | None] = {
    "textbf": "bold", "paragraph": "bold", "subparagraph": "bold", "emph": "italic", "textit": "italic",
    "texttt": "code", "url": "link", "sout": "struck",
    **dict.fromkeys(word_set("textsc textrm textsf textnormal text mbox underline hl num")),
}  # fmt: skip
_AFTER_SETTINGS = {"textcolor": 1, "href": 1, "multicolumn": 2, "multirow": 2, "resizebox": 2}
"""Commands whose last argument is text, with the number of settings before it."""
_HEADINGS = word_set("title chapter section subsection subsubsection")
_LAYOUT = word_set(
    "centering noindent maketitle newpage clearpage hline toprule midrule bottomrule small footnotesize large "
    "Large smallskip medskip bigskip hfill vfill appendix tableofcontents printbibliography newblock protect"
)
_LAYOUT_WITH_SETTINGS = word_set(
    "label vspace hspace includegraphics usepackage documentclass bibliography bibliographystyle setlength "
    "newcommand renewcommand cline cmidrule input author date addbibresource nocite captionsetup"
)
_LISTS = ("itemize", "enumerate", "description", "compactitem", "compactenum")
_COMMAND = re.compile(r"\\([A-Za-z]+)\*?")
_CITE = re.compile(r"(?:paren|text|auto|foot|short|new)?[Cc]ite[a-z]*")
_REF = re.compile(r"(?:eq|auto|page|[cC])?ref")
_ACCENT = re.compile(r"""\{\\['"`^~][A-Za-z]\}|\\['"^~](?:\{[A-Za-z]\}|[A-Za-z])|\\[`cvH]\{[A-Za-z]\}""")
_STYLED_GROUP = re.compile(r"\{\\(bf|it|em)(?:series|shape)?\b ?")
_DEFINITION = re.compile(
    r"\\newcommand\{\\([A-Za-z]+)\}\{((?:[^{}#]|\{[^{}#]{0,60}\}){1,60}?)(?:\\xspace)?\}"
)
_OPTION = re.compile(r"\[([^\[\]\n]{0,200})\]")
_MAX_KEY_CHARS = 1000


class LatexReader:
    """Reads the commands of one text, in order, and keeps track of the environments that are open."""

    def __init__(self, found: Findings) -> None:
        self._found, self._text = found, found.text
        self._item_counts: list[int | None] = []
        """For each open list, how many items it has had. None where they have bullets."""
        self._closers: dict[int, Edit | Boundary] = {}
        """By offset, what the closing brace of an argument is."""
        self._own_words: dict[str, str] = {}
        """The commands that the text itself defines as a word."""
        self.in_table = False

    @cached_property
    def _mates(self) -> dict[int, int]:
        """For each opening brace that has one, the offset of its closing brace."""
        mates, opened = {}, []
        for match in re.finditer(r"\\[\\{}]|[{}]", self._text):
            if match[0] == "{":
                opened.append(match.start())
            elif match[0] == "}" and opened:
                mates[opened.pop()] = match.start()
        return mates

    def read_closing_brace(self, at: int) -> int | None:
        closer = self._closers.pop(at, None)
        if isinstance(closer, Boundary):
            return self._found.divide(closer)
        return self._found.replace(closer) if closer else None

    def read_command(self, start: int) -> int | None:
        """Note the command that starts here and give the offset at which to go on. None if it is unknown."""
        text, found = self._text, self._found
        if accent := _ACCENT.match(text, start):
            return found.replace(Edit(*accent.span(), maths.to_unicode(accent[0])))
        if (group := _STYLED_GROUP.match(text, start)) and start in self._mates:
            close = self._mates[start]
            self._closers[close] = Edit(close, close + 1)
            found.styles.append(Styled(start, close + 1, "bold" if group[1] == "bf" else "italic"))
            return found.hide(*group.span())
        command = _COMMAND.match(text, start)
        if not command:
            return None
        name, end = command[1], command.end()
        if name in ("begin", "end"):
            return self._read_environment(name, start, end)
        if name == "item":
            return self._read_item(start, end)
        if name in ("par", "newline"):
            return found.divide(Boundary(start, end))
        if definition := _DEFINITION.match(text, start):
            self._own_words[definition[1]] = maths.to_unicode(definition[2])
        if name in self._own_words:
            return found.replace_by_word(start, end + 2 * text.startswith("{}", end), self._own_words[name])
        if name in _LAYOUT or name in _LAYOUT_WITH_SETTINGS:
            return found.blank(start, end if name in _LAYOUT else self._after_arguments(end))
        options: list[str] = []
        while len(options) < 2 and (option := _OPTION.match(text, end)):
            options.append(option[1])
            end = option.end()
        if end in self._mates and (after := self._read_with_argument(name, start, end, options)):
            return after
        if text[start - 1 : start] not in (":", "\\") and maths.is_symbol(name):  # Not "C:\alpha".
            end = command.end() + 2 * text.startswith("{}", command.end())
            return found.replace(Edit(start, end, maths.to_unicode(command[0])))
        return None

    def _after_arguments(self, position: int, limit: int = 6) -> int:
        for _ in range(limit):
            if position in self._mates:
                position = self._mates[position] + 1
            elif option := _OPTION.match(self._text, position):
                position = option.end()
        return position

    def _read_with_argument(self, name: str, start: int, brace: int, options: list[str]) -> int | None:
        found, close = self._found, self._mates[brace]
        argument = self._text[brace + 1 : close] if close - brace <= _MAX_KEY_CHARS else ""
        if _CITE.fullmatch(name) and argument:
            keys = [key.strip() for key in argument.split(",")]
            found.citations += (CitationMark(start, close + 1, key=key) for key in keys if key)
            before, after = ["", "", *(each.replace("~", " ") for each in options)][-2:]
            shown = ", ".join([*keys, after] if after else keys)
            is_subject = name.lower() in ("citet", "textcite", "citeauthor", "newcite")
            edit = Edit(start, close + 1, f"[{f'{before} {shown}'.strip()}]", "Name" if is_subject else "[1]")
            return found.replace(edit, "link")
        if _REF.fullmatch(name) and argument:
            return found.replace(Edit(start, close + 1, f"‹{argument}›", "1"), "link")
        if name in ("textsuperscript", "textsubscript") and argument:
            script = maths.raised if name == "textsuperscript" else maths.lowered
            return found.replace_by_word(start, close + 1, script(argument))
        if name in ("SI", "qty") and argument and self._mates.get(close + 1, close + 99) < close + 99:
            end = self._mates[close + 1] + 1
            unit = self._text[close + 2 : end - 1].replace("\\%", "%").replace("\\", " ")
            return found.replace_by_word(start, end, " ".join([argument, *unit.split()]))
        if name == "bibitem":
            return found.divide(Boundary(start, close + 1, "entry", 0, argument))
        if name in _HEADINGS or name == "caption":
            self._closers[close] = Boundary(close, close + 1)
            return found.divide(Boundary(start, brace + 1, "caption" if name == "caption" else "heading"))
        if name == "footnote":
            self._closers[close] = Edit(close, close + 1, ")")
            return found.replace(Edit(start, brace + 1, " ("))
        brace = self._after_arguments(brace, _AFTER_SETTINGS.get(name, 0))
        if brace not in self._mates or not (name in _STYLES or name in _AFTER_SETTINGS):
            return None
        close = self._mates[brace]
        self._closers[close] = Edit(close, close + 1)
        if name == "href":
            found.citations.append(CitationMark(start, close + 1, url=argument))
        if style := "link" if name == "href" else _STYLES.get(name):
            found.styles.append(Styled(start, close + 1, style))
        return found.hide(start, brace + 1)

    def _read_environment(self, command: str, start: int, brace: int) -> int | None:
        if self._mates.get(brace, len(self._text) + 99) - brace > 40:
            return None
        end = self._mates[brace] + 1
        name, begins = self._text[brace + 1 : end - 1], command == "begin"
        if name in _LISTS and begins:
            self._item_counts.append(0 if "enum" in name else None)
        elif name in _LISTS and self._item_counts:
            self._item_counts.pop()
        is_table = name.startswith(("tabular", "longtable"))
        if is_table:
            self.in_table = begins
        if begins:
            end = self._after_arguments(end, 3)
        return self._found.divide(
            Boundary(start, end, "header" if is_table and begins else "paragraph", len(self._item_counts))
        )

    def _read_item(self, start: int, end: int) -> int:
        marker, counts = "•", self._item_counts
        if counts and counts[-1] is not None:
            counts[-1] += 1
            marker = f"{counts[-1]}."
        end = self._found.divide(Boundary(start, end, "item", max(len(counts), 1), marker))
        if label := _OPTION.match(self._text, end):
            self._found.styles.append(Styled(*label.span(), "bold"))
            self._closers[label.end() - 1] = Edit(label.end() - 1, label.end())
            return self._found.hide(end, end + 1)
        return end

    def read_line_break(self, start: int) -> int:
        """Note a `\\\\`, which ends a table's row or a line."""
        end = option.end() if (option := _OPTION.match(self._text, start + 2)) else start + 2
        if self.in_table:
            return self._found.divide(Boundary(start, end, "row"))
        return self._found.replace(
            Edit(start, start + 2, "" if self._text[start + 2 : start + 3] == "\n" else "\n")
        )

    def read_cell_break(self, at: int) -> int:
        self._found.cell_breaks.append(Span(at, at + 1))
        return self._found.replace(Edit(at, at + 1, " "))
