"""Split prose into sentences where a reader would, in time linear in its length.

pysbd and syntok both break "Sec. 4.1 vs. Eq. 3". This also takes tokenised and lower-cased text, as
summarisation data sets ship it, hard-wrapped lines, and scripts that put no space after a full stop.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from sciread.records.outputs import Span


def word_set(text: str) -> frozenset[str]:
    """The set of the words in a space-separated list."""
    return frozenset(text.split())


# These never end a sentence.
_NEVER_FINAL = word_set(
    "e.g eg i.e ie cf c.f vs v.s viz approx w.r.t wrt a.k.a aka s.t incl excl esp mr mrs dr prof messrs "
    "fig figs eq eqs eqn eqns thm pp suppl supp lt sgt capt mt"
)
# These are abbreviations before a number or a label ("No. 5", "App. B"), and may be words elsewhere.
_BEFORE_LABEL = word_set(
    "sec secs sect tab tabs tbl no nos vol vols ch chap app appx alg algo def prop lem cor ref refs ex exp "
    "art ver p ca est max min avg std dev var dim acc prec rec corr coef ed para pt nr "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
# These end a sentence only before a word that usually starts one.
_SOMETIMES_FINAL = word_set(
    "al etc resp inc ltd corp co jr sr st dept univ proc conf eds ibid sp spp subsp ph.d misc ave bros"
)
_TITLES = word_set("Ms Gen Gov Sen Rep Rev Col Hon Pres")
_ABBREVIATIONS = _NEVER_FINAL | _BEFORE_LABEL | _SOMETIMES_FINAL | {title.lower() for title in _TITLES}
_SENTENCE_STARTERS = word_set(
    "The This These Those That There Their They It Its We Our I He She His Her You A An In On At To For By "
    "From With Without As If When While Where What Why How Which Although Though Because Since After Before "
    "However Moreover Furthermore Additionally Finally First Second Third Next Then Thus Therefore Hence "
    "But And Yet So Also Here Such Both Each All Some Most Many Several One Unlike Despite Instead Using "
    "Given Based Recent Recently Specifically Overall Results Experiments Existing Note Consider Let No Not"
)
# In lower-cased text "lee et al. in 2020" must hold together, so fewer words are trusted.
_LOWER_CASE_STARTERS = word_set("we our however moreover furthermore this these they it finally")
_LETTERED_THINGS = tuple(
    word_set("appendix section table figure vitamin model system group type task phase set hepatitis matrix")
)
# A line that ends in one of these is continued on the next.
_DANGLING = word_set(
    "a an the of in on at to for by from with and or but as than that which is are was were be our their its"
)

_OTHER_STOPS = "!?…。！？｡।॥؟۔።"
_AFTER_STOP = (
    r"""(?:(?<=[.!?…])(?<![.!?…].)[.!?…]*+(?:["'”’»)\]*_]|\ ''|\ [”’)](?=\s|\Z))*+"""
    r"""(?:\[\d[\d,;\ –-]{0,40}\])*+(?=\s|\Z|(?P<glued>[A-Z][a-z]+\b)|[\u3040-\u9fff])"""
    r"""|(?P<always>(?<![.!?…])[。！？｡।॥؟۔።]*+[”’」』）》"')]*+))"""
)
# The regex engine skips fast to a pattern's opening set of characters, and faster still to a single one.
_STOP = re.compile(f"[.{_OTHER_STOPS}]{_AFTER_STOP}")
_FULL_STOP = re.compile(rf"\.{_AFTER_STOP}")
_LAST_WORD = re.compile(r"(?<![\w.])[\w.]*\Z")
_NEXT_WORD = re.compile(r"""\s*+["'“‘`(\[*_¿¡]{0,4}\ ?([^\W_][\w-]{0,30}|\S)(\.?)""")
_LATE_CITATION = re.compile(
    r" (?:\[\d[\d,; –-]{0,40}\]|\([A-Z][^()\n]{1,120}(?:19|20)\d\d[a-z]?\))(?:\.|(?=\s+[A-Z]|\s*\Z))"
)
_LABEL = re.compile(r"\d.*|[A-Z]\d*|[IVX]{2,4}|[a-z]\d+")
_DOTTED = re.compile(r"(?:[^\W\d_]\.)*[^\W\d_]")
_BRACKET = re.compile(r"[()\[\]（）]")
_LINE_BREAKS = "\n\r\u2028\u2029\f"
_LINE = re.compile(rf"\S[^{_LINE_BREAKS}]*")
_BLANK_LINE = re.compile(r"(?>\r\n|[\r\n])[^\r\n]*[\r\n]|\u2029")
_OWN_LINE = re.compile(r"#{1,6}\s|[-*+–—]\s|[•‣◦▪●■·・|]|\(?\d{1,2}[.)]\s+[A-Z*]")
_NUMBERING = re.compile(r"[#*\s]*(?:\d{1,2}(?:\.\d{1,2})*|[IVX]{1,4}|[ivx]{1,4})")
_MAX_BRACKETED_CHARS = 300
_MIN_WRAP_WIDTH, _MAX_WRAP_WIDTH = 30, 140
"""The widths, in characters, at which a paragraph may have been hard-wrapped."""


def split_sentences(text: str) -> list[Span]:
    """The sentences of a text, in order and without the space around them. No other character is lost."""
    lower_cased = text.islower()
    if _is_one_line(text):
        return list(_split_line(text, trim(text, 0, len(text)), lower_cased))
    return [span for line in unwrapped_lines(text) for span in _split_line(text, line, lower_cased)]


def is_abbreviation(word: str) -> bool:
    """Whether a full stop after this word may be its own."""
    return word.lower() in _ABBREVIATIONS


def trim(text: str, start: int, end: int) -> Span:
    """A stretch of the text without the space at its ends."""
    piece = text[start:end].lstrip()
    start = end - len(piece)
    return Span(start, start + len(piece.rstrip()))


def _has_any(text: str, characters: str) -> bool:
    """Whether a text holds one of a few characters. On long prose, this is many times faster than a regex."""
    for character in characters:  # noqa: SIM110 (`any` takes twice as long)
        if character in text:
            return True
    return False


def _is_one_line(text: str) -> bool:
    """Whether a text has no line break, and is not blank."""
    return bool(text) and not text.isspace() and not _has_any(text, _LINE_BREAKS)


def lines(text: str) -> Iterator[tuple[Span, bool]]:
    """Each line that is not blank, trimmed, and whether it opens a paragraph."""
    if _is_one_line(text):
        yield trim(text, 0, len(text)), True
        return
    last = None
    for match in _LINE.finditer(text):
        start, end = match.span()
        if text[end - 1].isspace():
            end = trim(text, start, end).end
        gap = "\n\n" if last is None else text[last:start]
        yield Span(start, end), gap != "\n" and _BLANK_LINE.search(gap) is not None
        last = end


def unwrapped_lines(text: str) -> Iterator[Span]:
    """The lines of a text, joined where they were only wrapped. No sentence spans two of them."""
    paragraphs: list[list[Span]] = []
    for line, opens_paragraph in lines(text):
        if opens_paragraph:
            paragraphs.append([])
        paragraphs[-1].append(line)
    for paragraph in paragraphs:
        width = max(end - start for start, end in paragraph)
        lower_case_starts = sum(text[start].islower() for start, _ in paragraph[1:])
        wrapped = _MIN_WRAP_WIDTH <= width <= _MAX_WRAP_WIDTH and lower_case_starts * 3 >= len(paragraph)
        start = paragraph[0].start
        for above, below in pairwise(paragraph):
            full = wrapped and above.end - above.start >= 0.7 * width
            if not _is_continued(text[above.start : above.end], text[below.start : below.end], full):
                yield Span(start, above.end)
                start = below.start
        yield Span(start, paragraph[-1].end)


def _is_continued(above: str, below: str, full: bool) -> bool:
    """Whether the line below carries on the one above. `full`: that one fills a wrapped paragraph's width."""
    if above[0] in "#|" or _OWN_LINE.match(below):
        return False
    last = above[-12:].split()[-1]
    if full or above[-1] in ",，、" or last in _DANGLING or last.rstrip(".").lower() in _NEVER_FINAL:
        return True
    if last == "al." or (above[-1] == "-" and last[0].isalpha()):
        return True
    return below[0].islower() and above[-1] not in ".!?:" and not (above.islower() and len(above) < 60)


def _bracketed_spans(piece: str) -> list[Span]:
    """The outermost short stretches in brackets. A bracket that is never closed protects nothing."""
    if not _has_any(piece, "([（"):
        return []
    opened: list[int] = []
    found: list[Span] = []
    for match in _BRACKET.finditer(piece):
        if match.group() in "([（":
            opened.append(match.start())
        elif opened and match.end() - (start := opened.pop()) <= _MAX_BRACKETED_CHARS:
            while found and found[-1].start > start:
                found.pop()
            found.append(Span(start, match.end()))
    return found


def _split_line(text: str, line: Span, lower_cased: bool) -> Iterator[Span]:
    piece = text[line.start : line.end]
    stops = list((_STOP if _has_any(piece, _OTHER_STOPS) else _FULL_STOP).finditer(piece))
    if not stops or stops[0].end() == len(piece):
        yield line
        return
    bracketed = _bracketed_spans(piece)[::-1]
    start = 0
    for stop in stops:
        at, end = stop.span()
        while bracketed and bracketed[-1].end <= end:
            bracketed.pop()
        if at <= start or end == len(piece) or (bracketed and bracketed[-1].start < at):
            continue
        if stop["always"] is None and not _is_ordinary_end(piece, start, at):
            late = _LATE_CITATION.match(piece, end)
            if not _ends_sentence(piece, start, stop, late.end() if late else end, lower_cased):
                continue
            end = late.end() if late else end
        yield trim(text, line.start + start, line.start + end)
        start = end
    if piece[start:].strip():
        yield trim(text, line.start + start, line.end)


def _is_ordinary_end(piece: str, start: int, at: int) -> bool:
    """Whether a stop has a word before it, and a space and a capital after it.

    Most sentences end so, and need no closer look.
    """
    if at - start < 16 or piece[at : at + 2] != ". " or not piece[at + 2 : at + 3].isupper():
        return False
    word = piece[at - 16 : at].rpartition(" ")[2]
    return len(word) > 1 and word.isalpha() and word.lower() not in _ABBREVIATIONS


def _ends_sentence(piece: str, start: int, stop: re.Match[str], after: int, lower_cased: bool) -> bool:
    """Whether a stop ends the sentence that began at `start`, judging by the words on either side."""
    next_word = _NEXT_WORD.match(piece, after)
    if next_word is None:
        return False
    following, dot = next_word.groups()
    if following in ",;:.)]!?":
        return False
    at = stop.start()
    detached = piece[at - 1] == " "
    before = piece[max(start, at - 24) : at - detached]
    word = match.group() if (match := _LAST_WORD.search(before)) else ""
    lower_case_follows = following.islower() and following.isalpha() and following.isascii()
    if stop["glued"]:
        return following in _SENTENCE_STARTERS and len(word) > 2 and word.isalpha() and word.islower()
    if not stop.group().startswith(".") or stop.group().startswith(".."):
        return not lower_case_follows or ((lower_cased or detached) and stop.group() in ("?", "!"))
    if at - start < 16 and _NUMBERING.fullmatch(piece, start, at):
        return False
    key = word.lower()
    if key in _NEVER_FINAL or word in _TITLES or (key in _BEFORE_LABEL and _LABEL.fullmatch(following)):
        # "in 5 sec. A second run" has an article where "App. A" has a label.
        return following in ("A", "I") and key in _BEFORE_LABEL and word.islower()
    if detached and key != "al":
        return not (word[-1:].isdigit() and following.isdigit() and len(following) < 3 and len(word) < 3)
    stands_alone = not before[: -len(word) or None].endswith(("-", "'", "’", "/", "°", "^", "\\"))
    if key in _SOMETIMES_FINAL or (stands_alone and _DOTTED.fullmatch(word)):
        if lower_cased:
            return following in _LOWER_CASE_STARTERS
        if following in _SENTENCE_STARTERS:
            return not (dot and len(following) == 1)
        is_no_initial = (
            key == "etc" or _is_label(before, word) or (len(word) == 1 and word.islower() and key != "v")
        )
        return is_no_initial and following[0].isupper() and not dot
    if lower_case_follows and not lower_cased:
        # An abbreviation that is not listed is short; a forgotten capital follows any word.
        return len(word) > 6 and word.isalpha()
    return True


def _is_label(before: str, letter: str) -> bool:
    """Whether a lone letter names something ("Appendix B"), and is no one's initial."""
    return before[: -len(letter)].rstrip().lower().endswith(_LETTERED_THINGS)
