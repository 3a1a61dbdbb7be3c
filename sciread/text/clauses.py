"""The clauses of a sentence, each of which can be true or false by itself."""

import re

from sciread.records.outputs import Span
from sciread.text.claims.grammar import has_subject_and_verb
from sciread.text.terms import terms

_JOINT = re.compile(
    r"(?=[(\[;,. ])(?:(?P<bracket>[(\[][^()\[\]]{0,200}[)\]])"
    r"|(?P<sure>; (?:however,? |and |but )?|,? (?:but|whereas|although|though) |, (?:while|whilst|yet|however,) "
    r"|(?<=[a-z)]{2})\. (?=[A-Z]))"
    r"|(?P<relative>, (?=which |(?:thus |thereby )?(?!including|during|using|according)[a-z]{3,}ing ))"
    r"|,? (?:and|while|because) |, )"
)
_SUBORDINATE = re.compile(r"\s*(?:although|though|while|whilst|whereas|despite|because|since|when)\b", re.I)
_MIN_TERMS = 2
_MAX_CLAUSES = 8


def split_clauses(text: str) -> list[Span]:
    """A sentence's clauses, in order and without the words that join them. Brackets are never cut."""
    clauses: list[Span] = []
    start = 0
    for joint in _JOINT.finditer(text):
        if joint["bracket"] or len(clauses) + 1 >= _MAX_CLAUSES:
            continue
        if joint[0] == ", " and not joint["relative"] and not _SUBORDINATE.match(text, start):
            continue
        before, after = text[start : joint.start()], text[joint.end() : joint.end() + 200]
        if not (joint["sure"] or joint["relative"]):
            if not (_opens_clause(after) and has_subject_and_verb(before)):
                continue
        elif min(len(terms(before)), len(terms(after))) < _MIN_TERMS:
            continue
        clauses.append(Span(start, joint.start()))
        start = joint.end()
    return [*clauses, Span(start, len(text))]


def _opens_clause(text: str) -> bool:
    """Whether a subject and its verb come before the next comma."""
    return has_subject_and_verb(text.partition(", ")[0])
