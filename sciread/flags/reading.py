"""What a claim asserts: its words without a run-in heading, and without pointers to references.

Claims that were given as a list were never cut, so they keep what the cut leaves out of prose.
"""

import re

from sciread.records.outputs import Span
from sciread.text.claims.grammar import has_subject_and_verb, is_title_case, words_of
from sciread.text.statements import Statement

_HEADING = re.compile(
    r"[\W\d]{0,8}?(?P<words>[^\W\d][^:：\n.!?]{0,120}?)(?:(?P<colon>:\s|：|\s*\n)|\.\s|\s[-–]\s|\s?—)\s*(?=\S)"
)
_MAX_TITLE_CASE_WORDS = 14
_MAX_PLAIN_WORDS = 7
_LEANS_ON_HEADING = re.compile(r"(?:It|Its|They|Their)\b")
_NUMBERS = r"[,;–\s-]*\d{1,3}(?:[,;–\s-]+\d{1,3}){0,30}[,;–\s-]*"
_POINTER = re.compile(
    rf"[(\[](?<![\d%][(\[])(?<![\d%] [(\[])(?<!(?:CI|QR|ge)[ :][(\[]){_NUMBERS}(?:[)\]]|\Z)"
    rf"|[(\[](?i:(?:(?:ref(?:erence)?|source|paper|abstract|doc(?:ument)?|passage|context)s?\.?{_NUMBERS}){{1,9}})[)\]]"
    r"|[(\[]?\bPM(?:ID|C):? ?\d+[)\]]?"
    r"|\.(?<=[a-z)]{3}\.)\d{1,3}(?:[,–-]\d{1,3}){0,30}(?= [A-Z]|\Z)"
)
"""As in "(4, 5)", "[Source 2]", "PMID 123" and "in mice.12", but not the range of "45 (12-80)"."""
_POINTER_CUE = re.compile(r"[(\[]|PM|\.\d")


def as_asserted(claim: Statement) -> Statement:
    """A claim with its run-in headings among its `titles`, and its pointers among its `notation`."""
    text, titles = claim.text, list(claim.titles)
    start = titles[0].end + 1 if titles and titles[0].start == 0 else 0
    while (heading := _HEADING.match(text, start)) and _is_heading(heading):
        titles.append(Span(*heading.span()))
        start = heading.end()
    pointers = []
    if _POINTER_CUE.search(text):
        known = claim.not_words
        found = (Span(*match.span()) for match in _POINTER.finditer(text))
        pointers = [each for each in found if not any(a < each.end and each.start < b for a, b in known)]
    if not pointers and len(titles) == len(claim.titles):
        return claim
    return claim._replace(titles=tuple(sorted(titles)), notation=tuple(sorted([*claim.notation, *pointers])))


def sentence_start(claim: Statement) -> int:
    """Where the claim's own sentence starts, if it makes sense without the headings before it. Else 0."""
    start = 0
    for title in claim.titles:
        if claim.text[start : title.start].strip():
            return 0  # The names of a table's columns.
        start = title.end
    rest = claim.text[start:].lstrip()
    return start if start and has_subject_and_verb(rest) and not _LEANS_ON_HEADING.match(rest) else 0


def _is_heading(match: re.Match[str]) -> bool:
    words, size = match["words"], len(words_of(match["words"]))
    if is_title_case(words):
        is_abbreviation = match[0].rstrip().endswith(".") and len(words.rpartition(" ")[2]) < 4
        return size <= _MAX_TITLE_CASE_WORDS and bool(match["colon"] or (size > 1 and not is_abbreviation))
    return bool(match["colon"]) and size <= _MAX_PLAIN_WORDS and not has_subject_and_verb(words)
