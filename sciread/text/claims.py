"""Cut an output into claims: its sentences, and one claim for each item of a list."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from sciread.records.outputs import Span
from sciread.text.sentences import lines, split_sentences, trim

_SECTION = (
    r"(?:introduction|abstract|summary|background|motivation|related work|overview|methods?|results|"
    r"discussion|conclusions?|(?:(?:main|key|our) )?contributions|tl;?dr|"
    r"(?P<references>references|bibliography))"
)
_SECTION_TITLE = re.compile(rf"[#*_ ]{{0,9}}(?:(?:\d{{1,2}}|[IVX]{{1,4}})\.? )?{_SECTION}[*_: ]{{0,5}}", re.I)
_SUBSECTION = re.compile(r"\d(?:\.\d{1,2}){1,2}\.? +[A-Z][a-z]*(?: [^\W\d][\w-]*){0,7}")
_HEADING = re.compile(r"#{1,6}\s+[^\s\d]|#{2,6}\s*\S|#\s+\d[\d.]*\s+[A-Z]|\\(?:sub)*section\*?\{[^{}]*\}\Z")
_EMPHASISED = re.compile(r"(?:\d{1,2}\. )?(\*\*|__)[^*_]{1,80}(?<![.!。])\1:?")
_PREAMBLE = re.compile(
    r"(?:(?:sure|certainly|of course|okay|absolutely)[!,.] *)?"
    r"(?:(?:here|below)(?: is|['’]s| are) [^.!?]{0,120}?"
    r"\b(?:introduction|abstract|summary|contributions|tl;?dr)\b[^.!?]{0,120}:)?",
    re.I,
)
"""What a chat model says before it begins."""
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_FENCE = re.compile(r"(?:```|~~~)[\w-]*")
_BULLET = re.compile(
    r"(?:[-*+–—]\s+|[•‣◦▪●■·・]\s*|\\item\s+|\(?(?:[a-h]|[ivx]{1,4})\)\s+|\(\d{1,2}\)\s+"
    r"|(?P<number>\d{1,2})(?:[.)]\s+|[、．](?!\d)))(?=\S)"
)
_MARKER = re.compile(
    r"(?:(?<![^\s:;,：；，。])(?:\( ?(?P<closed>\d{1,2}|[a-h]|[ivx]{1,4}) ?\)"
    r"|(?P<open>\d{1,2}|[a-h]|[ivx]{1,4})\))"
    r"|(?<![^\s:])(?P<dotted>\d{1,2})\.(?=\s)|（(?P<wide>\d{1,2})）|(?P<circled>[①-⑨]))\s*+"
)
_REFERS = re.compile(
    r"\b(?:eqs?|eqns?|equations?|figs?|figures?|tables?|sections?|steps?|examples?|panels?|see|formulas?|"
    r"conditions?|sentences?|cases?)\.?\s*\Z",
    re.I,
)
_JOINT = re.compile(r"(?:[,;，；、]\s*(?:(?:and|or|but|then)\b[\s,]*){0,2}|\s(?:and|or|as well as)\s*)\Z")
_SEQUENCES = (
    [str(number) for number in range(1, 100)],
    list("abcdefgh"),
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"],
    list("①②③④⑤⑥⑦⑧⑨"),
)
_LONGEST_ITEM = 800
_LONGEST_HEADING = 200


def split_claims(text: str) -> tuple[Span, ...]:
    """The claims of an output, in order. Headings, rules and list markers belong to none."""
    claims: list[Span] = []
    for (start, end), is_item in _blocks(text):
        block = text[start:end]
        pieces = _item_claims(block) if is_item else _prose_claims(block)
        claims += (trim(text, start + left, start + right) for left, right in pieces)
    return tuple(span for span in claims if any(map(str.isalnum, text[span.start : span.end])))


def _is_heading(line: str, below: str) -> bool:
    if len(line) > _LONGEST_HEADING:
        return False
    if _HEADING.match(line):
        return True
    if _UNDERLINE.fullmatch(below) and line[-1] not in ".!?。" and not _BULLET.match(line):
        return True
    return bool(below) and any(each.fullmatch(line) for each in (_SECTION_TITLE, _SUBSECTION, _EMPHASISED))


def _blocks(text: str) -> Iterator[tuple[Span, bool]]:
    """Stretches of prose and list items, and whether each is an item."""
    rows = list(lines(text))
    block: Span | None = None
    is_item = in_references = False
    number = 0
    for index, ((start, end), opens) in enumerate(rows):
        line = text[start:end]
        below = text[slice(*rows[index + 1][0])] if index + 1 < len(rows) else ""
        if _UNDERLINE.fullmatch(below) and rows[index + 1][1]:
            below = "."  # A rule after a blank line underlines nothing.
        heading = _is_heading(line, below) or bool(index == 0 and below and _PREAMBLE.fullmatch(line))
        skipped = heading or _FENCE.fullmatch(line) or not any(map(str.isalnum, line))
        bullet = _BULLET.match(line)
        if bullet and bullet["number"]:
            # "as in Table\n3. We" is a wrapped line, not the third item of a list.
            counts = opens or block is None or is_item or int(bullet["number"]) in (1, number + 1)
            number, bullet = (int(bullet["number"]), bullet) if counts else (number, None)
        if block and not (skipped or bullet or opens or in_references):
            indented = text[start - 1] in " \t"
            if not is_item or indented or line[0].islower() or text[block.end - 1] in ",:":
                block = Span(block.start, end)
                continue
        if block:
            yield block, is_item
        if heading:
            title = _SECTION_TITLE.fullmatch(line)
            in_references = bool(title and title["references"])
        is_item = bool(bullet) or in_references
        if bullet and _opens_list(line):
            bullet, is_item = None, False  # "(1) ... (2) ..." on one line.
        block = None if skipped else Span(start + (bullet.end() if bullet else 0), end)
    if block:
        yield block, is_item


def _item_claims(item: str) -> list[Span]:
    """One claim, unless the line holds further bullets."""
    return [Span(*match.span()) for match in re.finditer("[^•]+", item)]


def _runs_of_markers(text: str, sentences: list[Span]) -> list[list[Span]]:
    """The markers of each list within a paragraph: two or more that count up from the first."""
    starts = [sentence.start for sentence in sentences]
    runs: list[list[Span]] = []
    style, sequence = None, _SEQUENCES[0]
    for match in _MARKER.finditer(text):
        kind = match.lastgroup or ""
        before = text[max(0, match.start() - 16) : match.start()]
        opens = match.start() == starts[max(0, bisect_right(starts, match.start()) - 1)]
        apart = opens or before.rstrip().endswith(tuple(".:;：；。"))
        if _REFERS.search(before) or (kind == "dotted" and not apart):
            continue
        if text[match.end() : match.end() + 1] in ",.;:)":
            continue
        if kind == "open" and before.rfind("(") > before.rfind(")"):
            continue
        run = runs[-1] if runs else []
        expected = sequence[len(run) : len(run) + 1]
        if kind == style and [match[kind]] == expected and match.start() - run[-1].end <= _LONGEST_ITEM:
            item = _JOINT.sub("", " " + text[run[-1].end : match.start()])
            if (apart or kind in ("wide", "circled") or _JOINT.search(before)) and item.strip():
                run.append(Span(*match.span()))
            continue
        first = next((each for each in _SEQUENCES if each[0] == match[kind]), None)
        if first and (len(run) < 2 or kind == style or apart):
            runs.append([Span(*match.span())])
            style, sequence = kind, first
    return [run for run in runs if len(run) > 1]


def _opens_list(line: str) -> bool:
    return any(run[0].start == 0 for run in _runs_of_markers(line, split_sentences(line)))


def _prose_claims(text: str) -> list[Span]:
    """Sentences and items. Words that lead into a list within a sentence stay with its first item."""
    sentences = split_sentences(text)
    starts = [sentence.start for sentence in sentences]

    def sentence_at(position: int) -> Span:
        return sentences[bisect_right(starts, position) - 1]

    items: list[Span] = []
    covered: list[Span] = []
    for run in _runs_of_markers(text, sentences):
        lead_in = sentence_at(run[0].start).start
        if covered and lead_in < covered[-1].end:
            continue
        firsts = [run[0].end if lead_in == run[0].start else lead_in] + [marker.end for marker in run[1:]]
        for first, upcoming in zip(firsts, run[1:], strict=False):
            joint = _JOINT.search(text, max(first, upcoming.start - 24), upcoming.start)
            items.append(Span(first, joint.start() if joint else upcoming.start))
        items.append(Span(firsts[-1], sentence_at(firsts[-1]).end))
        covered.append(Span(lead_in, items[-1].end))
    lead_ins = [span.start for span in covered]
    for start, end in sentences:
        index = bisect_right(lead_ins, start) - 1
        if index < 0 or covered[index].end <= start:
            items += (Span(start + left, start + right) for left, right in _item_claims(text[start:end]))
    return sorted(items)
