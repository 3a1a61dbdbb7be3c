"""Finding the entries of reference lists, by their form and by their company, under any heading or none."""

import re
from collections.abc import Sequence

from sciread.text.claims.grammar import has_subject_and_verb, is_whole_sentence
from sciread.text.claims.lines import Line
from sciread.text.claims.talk import is_closing
from sciread.text.markup.parsing import has_markup

HEADING = re.compile(
    r"(?:\d+\.? )?(?:(?:key|selected|main|relevant|cited|additional|further|recommended|suggested|example) )?"
    r"(?:references?(?: list| cited)?|bibliography|citations?|sources?|(?:works|literature|papers) cited|"
    r"readings?|footnotes|literatur\w*|références|referencias|参考文献)(?: \([^()]*\))?[:：.]?",
    re.I,
)
_RUN_IN_HEADING = re.compile(rf"(?:{HEADING.pattern})(?<=[:：])\s*", re.I)
_LABEL = re.compile(
    r"(?:\[[^\[\]\n]{1,60}\]:?|[⁰¹²³⁴⁵⁶⁷⁸⁹]+)\s*(?=[^\sa-z,.;\[]|\[\d+\]\S|[a-z]+[A-Z]|http|www|doi|arxiv|van |de )"
)
_NUMBER = re.compile(r"\[\d+\] ")
_SURNAME = r"(?:(?:van|von|de|der|den|del|di|da|la|le) ){0,2}[^\W\da-z_][\w'’-]+(?: [^\W\da-z_][\w'’-]+)?"
_INITIALS = r"(?:[^\W\da-z_]\. ?-?){1,4}"
_YEAR = r"(?:1[89]|20)\d\d[a-z]?"
_AUTHORS = re.compile(
    rf"{_SURNAME}, {_INITIALS}(?:[,&(\"“]|and |et al|[A-Z\d])"
    rf"|{_INITIALS}{_SURNAME}(?:[,.] (?![a-z])|,? (?:and |et al|&))"
    rf"|{_SURNAME} [A-Z]{{1,3}}(?:, {_SURNAME} [A-Z]{{1,3}}[,.]|, et al|\. [A-Z](?=.*\. \d{{4}}))"
    rf"|{_SURNAME}(?:(?:,| and| &|, and|, &) {_SURNAME}){{0,12}}(?:,? et al)?[.,]{{0,2}} "
    rf"(?:\({_YEAR}\)[.,] +[^\sa-z\d]|(?<=[.,] ){_YEAR}\. +[^\sa-z]|(?<=\. )[\"“])"
)
_NARRATIVE = re.compile(
    rf"[^\"“:]{{0,200}}?(?:{_YEAR}\)|et al\.|\]),? (?!and |pp?\. |in |doi|http|ar[xX]iv)[a-z]"
)
"""Authors as the subject of a sentence: "Lee et al. (2020) showed"."""
_ADDRESS = re.compile(r"https?://|www\.|\bdoi\b|\b10\.\d{4,}/|arXiv[: ]", re.I)
_DATED = re.compile(rf"\b{_YEAR}\b|\bn\.d\.")
_YEAR_APART = re.compile(rf"\((?:\w+\.? )?{_YEAR}[,)]|[.,;)] (?:\w+\.? )?{_YEAR}(?:[.;,:]| \(|\Z)|\(n\.d\.")
_TITLE_FIRST = re.compile(
    rf"[\"“][^\"“”]{{10,250}}[\"”](?:(?![a-z]+ [a-z]+ [a-z]+ )[^\"“”]){{0,200}}\b{_YEAR}\b.{{0,80}}\Z"
)
_BARE_ADDRESS = re.compile(r"(?:https?://|doi: ?)\S+\Z", re.I)
_MAX_LINES_TO_NEXT_LABEL = 4
"""A paragraph is more of an entry only if the next label is fewer lines than this from the entry's own."""


def may_have_entries(text: str) -> bool:
    """A quick test, which spares plain prose the search. A text of one line has no list of references."""
    if text.isprintable() and "<" not in text and "\\" not in text:
        return False
    lines = [line for line in text.splitlines() if line]
    return any(map(starts_like_entry, lines)) or any(map(has_markup, lines))


def starts_like_entry(line: str) -> bool:
    """Whether a line without markup may be an entry, or the heading of some."""
    start = line.strip()[:1000]
    return any(pattern.match(start) for pattern in (HEADING, _LABEL, _AUTHORS, _BARE_ADDRESS))


def entry_start(text: str) -> int:
    """Where an entry starts in its line: after a "Source:", if it has one."""
    heading = _RUN_IN_HEADING.match(text)
    return heading.end() if heading and heading.end() < len(text) else 0


def find_entries(lines: Sequence[Line]) -> dict[int, int]:
    """The entries among some lines: for the first line of each, the position of its last."""
    labelled = [_is_labelled(line) for line in lines]
    plain = [_has_form_of_entry(line) for line in lines]
    entries: dict[int, int] = {}
    under_heading, first = False, -1
    for place, line in enumerate(lines):
        if HEADING.fullmatch(line.text) or line.block.kind not in ("paragraph", "item", "entry"):
            under_heading, first = bool(HEADING.fullmatch(line.text)), -1
            continue
        labelled[place] |= bool(
            (under_heading or (first >= 0 and labelled[first])) and _NUMBER.match(line.text)
        )
        in_company = _has_company(lines, place, labelled if labelled[place] else plain)
        if plain[place] or (labelled[place] and (under_heading or in_company or first >= 0)):
            is_entry = True
        elif first >= 0 and _continues(lines, first, place, labelled):
            entries[first] = place
            continue
        else:
            is_entry = (under_heading or (line.is_item and in_company)) and _may_be_entry(line, under_heading)
        under_heading, first = under_heading and is_entry, place if is_entry else -1
        if is_entry:
            entries[place] = place
    return entries


def _is_labelled(line: Line) -> bool:
    label = _LABEL.match(line.text)
    if (
        label and label[0].rstrip().endswith(":") and not _DATED.search(line.text)
    ):  # A footnote may be a remark.
        return not is_whole_sentence(line.text[label.end() :])
    return bool(label) and not line.text.startswith(("[ ]", "[x]"))


def _has_form_of_entry(line: Line) -> bool:
    """Whether a line is an entry wherever it stands."""
    text = line.text[entry_start(line.text) :][:1000]
    label = _LABEL.match(text)
    rest = text[label.end() :] if label else text
    if line.block.kind == "entry" or _BARE_ADDRESS.match(rest):
        return True
    if _AUTHORS.match(rest) and not _NARRATIVE.match(rest):
        return bool(label or _YEAR_APART.search(rest) or _ADDRESS.search(rest))
    if (label or entry_start(line.text)) and not _NARRATIVE.match(rest):
        return bool(_ADDRESS.search(rest)) or (bool(_DATED.search(rest)) and not has_subject_and_verb(rest))
    return line.is_item and bool(_TITLE_FIRST.match(rest))


def _has_company(lines: Sequence[Line], place: int, is_alike: Sequence[bool]) -> bool:
    """Whether the line above or below is of the same make, and this one is no sentence about a work."""
    line = lines[place]
    beside = [other for other in (place - 1, place + 1) if 0 <= other < len(lines) and is_alike[other]]
    label = _LABEL.match(line.text)
    is_narrative = _NARRATIVE.match(line.text, label.end() if label else 0)
    return not is_narrative and any(lines[other].depth == line.depth for other in beside)


def _continues(lines: Sequence[Line], first: int, place: int, labelled: Sequence[bool]) -> bool:
    """Whether a line is more of the entry that starts at `first`."""
    entry, line = lines[first], lines[place]
    if is_closing(line.text, is_set_apart=False):
        return False
    if line.block is entry.block:
        return entry.is_item or labelled[first] or bool(_BARE_ADDRESS.match(line.text))
    return labelled[first] and any(labelled[place + 1 : first + _MAX_LINES_TO_NEXT_LABEL])


def _may_be_entry(line: Line, under_heading: bool) -> bool:
    """Whether a line can be an entry, given that others around it are."""
    if _DATED.search(line.text) or _ADDRESS.search(line.text):
        return line.is_item or (
            len(line.text) < 400 and not has_subject_and_verb(line.text.partition(". ")[0])
        )
    return (
        under_heading and line.is_item and not (line.text.endswith(".") and has_subject_and_verb(line.text))
    )
