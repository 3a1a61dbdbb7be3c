"""Strong words, such as "first", "only" and "causes", that nothing in the source backs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sciread.flags.case import Case, Doubt
from sciread.records.flags import Reason
from sciread.text.terms import term, terms


class _Overclaim(NamedTuple):
    """One kind of strong claim: how a claim makes it, and how a source would back it."""

    cues: frozenset[str]
    """Terms, one of which any match has. They spare most claims the pattern."""
    claimed: re.Pattern[str]
    backing_cues: frozenset[str]
    backing: re.Pattern[str]
    lack: str
    """Ends the reason, after "the source" or "the evidence"."""


def _overclaim(cues: str, claimed: str, backing_cues: str, backing: str, lack: str) -> _Overclaim:
    return _Overclaim(
        frozenset(map(term, cues.split())),
        re.compile(rf"\b(?:{claimed})\b", re.I),
        frozenset(map(term, f"{cues} {backing_cues}".split())),
        re.compile(rf"\b(?:{claimed}|{backing})", re.I),
        lack,
    )


_STATE_OF_THE_ART = r"state[-\s]+of[-\s]+the[-\s]+art|sota"
# "Current state-of-the-art models" describes other work, and is no overclaim.
_NOT_OTHERS = "(?<!current )(?<!existing )(?<!previous )(?<!prior )(?<!recent )(?<!other )"
_OTHER_SYSTEMS = "models|methods|systems|approaches|baselines|algorithms|techniques|architectures|LLMs"
_OVERCLAIMS = (
    _overclaim(
        "first unprecedented pioneering groundbreaking",
        r"(?:is|are|be|as|\w+(?:sent|duce|pose|vide|lease)s?) the (?:very )?first(?! (?:step|stage|place|of|two|half))|"
        r"the first (?:[\w-]+ ){0,4}(?:method|approach|work|study|model|system|framework|data ?set|benchmark)"
        r"(?= (?:to|that|which|for)\b)|"
        r"first[- ](?:ever|of its kind)|for the first time|first to|unprecedented|pioneering|groundbreaking",
        "knowledge prior previous existing unexplored yet",
        r"(?:the|a|his|her|its|their|['’]s) first\b(?! (?:step|stage|layer|row|column|part|term|one))|"
        r"our knowledge|no (?:prior|previous|existing)|unexplored|not yet",
        "claims no first",
    ),
    _overclaim(
        "art sota",
        rf"(?:outperform|surpass|beat)\w* (?:\w+ ){{0,2}}(?:{_STATE_OF_THE_ART})|"
        rf"{_NOT_OTHERS}(?:{_STATE_OF_THE_ART})(?![-\s]+(?:\w+ ){{0,3}}(?:{_OTHER_SYSTEMS}))",
        "best outperform surpass record top",
        rf"{_STATE_OF_THE_ART}|best\b|(?:outperform|surpass)\w* (?:all|every|prior|previous|existing)|new record",
        "claims no best result",
    ),
    _overclaim(
        "significant significantly substantially dramatically drastically vastly margin",
        r"(?:statistically )?significantly|statistically significant|substantially|dramatically|drastically|"
        r"vastly|significant (?:\w+ )?(?:improvement|gain|increase|reduction|difference|margin|effect)s?|"
        r"by a (?:large|wide) margin",
        "p considerably greatly markedly much far large magnitude remarkable strongly",
        r"significan|substantial|dramatic|drastic|considerabl|greatly|markedly|remarkabl|strongly|p\s?[<=≤]|"
        r"(?:much|far) (?:\w+er|more|less)|large (?:margin|gain|improvement)|orders? of magnitude",
        "does not call it significant or large",
    ),
    _overclaim(
        "always guarantee guarantees provably universally perfectly flawless outperform surpass beats",
        r"always|guarantees?|guaranteed|provably|universally|perfectly|flawless(?:ly)?|"
        r"(?:outperform|surpass|beat)(?:e?s|ed|ing)? (?:all|every)",
        "prove proof theorem theoretical consistently ensure certified best art bound every",
        r"guarant|prov(?:e|abl)|proof|theor|consistently|ensur|certif|perfect|universal|best\b|every|all\b|"
        rf"{_STATE_OF_THE_ART}",
        "says nothing so sweeping",
    ),
    _overclaim(
        "only sole solely exclusively",
        r"(?:the|its|their) (?:only|sole)|solely|exclusively|"
        r"(?:\A|(?<=[:;,] ))\s*only(?= [a-z]+\b)(?! (?:a|one|two|few)\b)|"
        r"(?<!not )only(?= (?:in|with|when|if|for|among|on|by|be)\b)",
        "alone unique single just one other none limited restricted specific except unless lone",
        r"only|sole|exclusiv|alone|uniqu|single|just\b|lone\b|no other|none|(?:limit|restrict|confin)ed to|specific|"
        r"except|unless|but not",
        "rules out nothing else",
    ),
)
_NEGATED = re.compile(r"(?:\b(?:not|no|without|never)|n['’]t) (?:\w+ ){0,2}\Z", re.I)
_CAUSE = re.compile(
    r"\b(?<!all-)(?<!all )(?:caus(?:e[sd]?|ing|al(?:ly)?)|(?:leads?|led|leading) to|result(?:s|ed|ing) in|"
    r"responsible for|due to|because of|(?:induce|trigger|drive|prevent|protect|reduce|lower|raise)s|prevent(?:ed)?)\b",
    re.I,
)
_ASSOCIATION = re.compile(
    r"\b(?:(?:associated|correlate[sd]) with|linked (?:to|with)|(?:association|correlation)s?)\b"
)
_ASSOCIATION_CUES = frozenset(terms("associated association correlates correlation linked"))
_MIN_SHARE_TO_RESTATE = 0.4
_MIN_SHARED_SUBJECT = 0.25


def check_overclaims(case: Case) -> Iterator[Doubt]:
    """Doubt each kind of strong wording that the claim has and its evidence does not back."""
    for overclaim in _OVERCLAIMS:
        match = None if overclaim.cues.isdisjoint(case.terms) else overclaim.claimed.search(case.text)
        if match is None or _is_negated(case.text, match):
            continue
        in_source, subject = False, case.content_terms - set(terms(match.group()))
        for position in _backing_passages(case, overclaim):
            in_source = True
            # A full paper says "significantly" of something. It must be of this.
            needed = 1 if position in case.surroundings else max(1, _MIN_SHARED_SUBJECT * len(subject))
            if case.index.is_short or len(subject & case.index.terms[position]) >= needed:
                break
        else:
            where = "evidence" if in_source else "source"
            text = f"“{case.quoted(*match.span())}”: the {where} {overclaim.lack}"
            yield Doubt(0.5 if in_source else 0.55, Reason("overclaim", text, *match.span()))


def check_causes(case: Case) -> Iterator[Doubt]:
    """Doubt a cause where the evidence's clause about the same things has only an association."""
    if all(_ASSOCIATION_CUES.isdisjoint(case.index.terms[position]) for position in case.closest):
        return
    for clause in case.clauses:
        claimed = _CAUSE.search(clause.text)
        if claimed is None or _ASSOCIATION.search(clause.text) or _is_negated(clause.text, claimed):
            continue
        close = [other.text for other, share in case.matches(clause) if share >= _MIN_SHARE_TO_RESTATE]
        given = _ASSOCIATION.search(close[0]) if close else None
        if given and not any(map(_CAUSE.search, close)):
            span = clause.start + claimed.start(), clause.start + claimed.end()
            text = f"“{case.quoted(*span)}”: the evidence says only “{given[0]}”"
            yield Doubt(0.55, Reason("overclaim", text, *span))


def _backing_passages(case: Case, overclaim: _Overclaim) -> Iterator[int]:
    """The passages with wording that could back an overclaim, those most like the claim first."""
    positions = {position for cue in overclaim.backing_cues for position in case.index.positions_of(cue)}
    for position in sorted(positions, key=case.overlap, reverse=True):
        text = case.passage_text(position)
        if any(not _is_negated(text, match) for match in overclaim.backing.finditer(text)):
            yield position


def _is_negated(text: str, match: re.Match[str]) -> bool:
    return _NEGATED.search(text, max(0, match.start() - 30), match.start()) is not None
