"""Names of methods, data sets, people and acronyms that a claim has and its source lacks."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from sciread.flags.case import Case, Doubt, comma_list
from sciread.flags.evidence import SourceIndex
from sciread.records.flags import Reason
from sciread.text.sentences import word_set
from sciread.text.statements import read_source
from sciread.text.terms import NUMBER_WORDS, STOP_WORDS, fold, term, terms, words

# Words in plain lower case are passed over at once.
_TOKEN = re.compile(
    r"(?<![^\W_])(?![a-z]++(?![-‐\w]))[^\W_]++(?:(?:[-‐]|\.(?=\d)|,(?=\d{3}))[^\W_]++)*+(?:\+\+?(?!\w))?"
)
_PIECE = re.compile(r"[^-‐]+")
_QUANTITY = re.compile(r"(?:USD|EUR|x)?\d[\d.,]*(?:[A-Za-z]{0,3}|e\d*|[a-z]+)")
_LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)*|\+")
_SENTENCE_OPENING = re.compile(r"""(?:\A[\d.]*|[:.!?"“'‘`)•*]|\s[-–—])\s*\Z""")
# Any writer may bring these along, so they give a reason but little risk.
_GENERIC = word_set("ai ml dl nlp cv llm lm nn dnn gpu cpu api us usa uk eu tv ci phd ceo english")
_ORDINARY = re.compile(r"(?:\w{3,}(?:tions?|sions?|ments?|ness|ity|ive|ing|ed|al|sian|ies)\b ?)+")
"""Capitalised for emphasis or as part of a term, more likely than as a name: "Reinforcement", "Bayesian"."""
_NOT_NAMES = word_set(
    "sota tl dr ii iii iv ok mr mrs ms figure fig table section subsection sec appendix equation eq algorithm theorem"
)
_DOTTED = re.compile(r"\b[a-z](?:\.[a-z])+\b")
_DERIVED = re.compile(r"(?<=....)(?:i?an|n|ese|ish|ern|ia|i|a|e|y)\Z")
_BETWEEN_NAMES = (" ", " of ", " and ", " for ", " of the ")
_MAX_NAME_CHARS = 60
_MIN_OVERLAP_TO_RESTATE = 0.6


class Name(NamedTuple):
    """A word of a text that looks like a name, with its offsets."""

    start: int
    end: int
    text: str
    coined: bool
    """Spelled as no ordinary word is: "BERT", "iCaRL", "word2vec". Otherwise it only has a capital."""


def _is_coined(piece: str) -> bool:
    if piece.isalpha():
        return piece[1:] != piece[1:].lower()
    if _QUANTITY.fullmatch(piece):
        return False
    return piece[1:] != piece[1:].lower() or (piece[0].isalpha() and any(map(str.isdigit, piece)))


def find_names(text: str) -> list[Name]:
    """One name for each word that looks like one. "BERT-based" gives "BERT"; "CIFAR-10" stays whole."""
    names: list[Name] = []
    for token in _TOKEN.finditer(text):
        word = token.group()
        if len(word) > _MAX_NAME_CHARS:
            continue
        if not word.isalpha():
            names += _names_in_compound(text, token)
        elif word[0].isupper() or _is_coined(word):
            names.append(Name(*token.span(), word, _is_coined(word)))
    return names


def _names_in_compound(text: str, token: re.Match[str]) -> Iterator[Name]:
    """The names in a word with hyphens or digits: each run of its pieces that look like part of one."""
    runs: list[list[re.Match[str]]] = [[]]
    for piece in _PIECE.finditer(text, *token.span()):
        part, run = piece.group(), runs[-1]
        if part[0].isupper() or _is_coined(part):
            belongs = True
        elif run:
            belongs = part[0].isdigit()  # The "10" of "CIFAR-10".
        else:
            before_capitals = text[piece.end() + 1 : piece.end() + 3].isupper()  # The "k" of "k-NN".
            belongs = len(part) == 1 and part.isalpha() and before_capitals and len(token.group()) > 3
        if belongs:
            run.append(piece)
        elif run:
            runs.append([])
    for run in filter(None, runs):
        start, end = run[0].start(), run[-1].end()
        coined = any(_is_coined(each.group()) or each.group()[0].isdigit() for each in run)
        yield Name(start, end, text[start:end], coined)


def _singular(name: str) -> str:
    return name[:-1] if len(name) > 2 and name[-1] == "s" and not name[-2].islower() else name


def _claimed_names(text: str, is_known: Callable[[Name], bool]) -> list[Name]:
    """The names that are worth checking. A capital that opens a sentence or fills a title shows nothing."""
    if text.isupper():
        return []
    names = [name for name in find_names(text) if len(name.text) > 1]
    capitals = sum(not name.coined for name in names)
    title_case = capitals >= 4 and not any(len(word) > 4 and word.islower() for word in text.split())
    kept = []
    for place, name in enumerate(names):
        key = fold(_singular(name.text))
        ordinary = key in STOP_WORDS or key in NUMBER_WORDS or title_case
        if key in _NOT_NAMES or (ordinary and not name.coined):
            continue
        if not name.coined and _SENTENCE_OPENING.search(text, max(0, name.start - 6), name.start):
            following = names[place + 1] if place + 1 < len(names) else None
            joined = following and not following.coined and following.start == name.end + 1
            if not following or not joined or name.text.endswith(("ing", "ed", "ly")) or is_known(following):
                continue
        kept.append(name)
    return kept


def _initials(text: str) -> str:
    return "".join(word[0] for word in words(text) if word not in STOP_WORDS)


class NameCheck:
    """Checks that the source has each name of a claim, and says it of the same thing."""

    def __init__(self, index: SourceIndex) -> None:
        self._index = index
        self._in_source_cache: dict[str, bool] = {}

    @cached_property
    def _folded_source(self) -> str:
        authors = (author for work in self._index.related for author in work.authors)
        text = fold("\n".join([*(read_source(part.text).text for part in self._index.parts), *authors]))
        return "\n".join([text, *(each.replace(".", "") for each in _DOTTED.findall(text))])

    def __call__(self, case: Case) -> Iterator[Doubt]:
        names = _claimed_names(case.text, partial(self._in_source, case))
        missing: list[Name] = []
        for name in names:
            if self._in_source(case, name):
                yield from _check_misplaced(case, name)
            elif not self._is_spelled_otherwise(case, name, names):
                if missing and missing[-1].end + 1 == name.start and not (name.coined or missing[-1].coined):
                    start = missing.pop().start
                    name = Name(start, name.end, case.text[start : name.end], False)
                missing.append(name)
        first_mentions = {name.text: name for name in reversed(missing)}
        for name in first_mentions.values():
            text = f"{case.quoted(name.start, name.end)} is not in the source"
            rivals = _rival_names(case, name)
            if rivals:
                text += f"; it has {comma_list(rivals, 2)}"
            strength = 0.7 if name.coined or rivals else 0.45
            if fold(_singular(name.text)) in _GENERIC or (not name.coined and _ORDINARY.fullmatch(name.text)):
                strength = 0.2
            yield Doubt(strength, Reason("entity", text, name.start, name.end))

    def _in_source(self, case: Case, name: Name) -> bool:
        """Whether the source has a name. Most are in the evidence, which spares reading all of it."""
        if name.text not in self._in_source_cache:
            plain = not name.coined and all(map(self._index.positions_of, terms(name.text)))
            near = (each for each in map(case.passage_text, case.evidence) if name.text in each)
            self._in_source_cache[name.text] = (
                plain
                or any(_occurs(name.text, f" {fold(each)} ") for each in near)
                or _occurs(name.text, self._folded_source)
            )
        return self._in_source_cache[name.text]

    def _is_spelled_otherwise(self, case: Case, name: Name, names: list[Name]) -> bool:
        """Whether the source has the words that an acronym stands for, or the acronym of these words."""
        letters = _singular(name.text)
        for acronym, meaning in case.acronyms.items():
            if letters in acronym.split("-") or letters == acronym:
                # Where the claim has the words too, it is they that are checked.
                if meaning in case.text or all(map(self._index.positions_of, terms(meaning))):
                    return True
            elif name.text in meaning.split() and _occurs(acronym, self._folded_source):
                return True
        if letters.isupper() and letters.isalpha() and len(letters) <= 8:
            wanted = letters.lower()
            defined = case.text[name.start - 1 : name.start] == "("
            before = _initials(case.text[max(0, name.start - 80) : name.start])[-len(wanted) - 1 :]
            if defined and sum(letter in before for letter in wanted) >= max(2, len(wanted) - 1):
                return True
            short = self._index.is_short and len(wanted) > 2
            positions = range(len(self._index.words)) if short else case.surroundings
            return any(_spells(wanted, self._index.words[each]) for each in positions)
        if name.coined:
            pieces = find_names(name.text.replace("-", " "))
            mixed = "-" in name.text and len(pieces) == name.text.count("-") + 1
            return mixed and all(self._in_source(case, each) for each in pieces)
        kin = rf"{re.escape(_DERIVED.sub('', fold(name.text)))}(?:i?an|n|ese|ish|ern|ia|i|a|e|y)?\b"
        if len(name.text) > 4 and re.search(kin, self._folded_source):
            return True  # "Bayes" for "Bayesian", or "Korean" for "Korea".
        first = last = names.index(name)
        while first and case.text[names[first - 1].end : names[first].start] in _BETWEEN_NAMES:
            first -= 1
        while last + 1 < len(names) and case.text[names[last].end : names[last + 1].start] in _BETWEEN_NAMES:
            last += 1
        acronym = _initials(case.text[names[first].start : names[last].end][:200])
        return (
            len(acronym) > 1 and acronym not in STOP_WORDS and bool(self._index.positions_of(term(acronym)))
        )


def _spells(acronym: str, passage_words: list[str]) -> bool:
    """Whether neighbouring words have these initials. Stop words count only inside longer acronyms."""
    initials = "".join(" " if word in STOP_WORDS else word[0] for word in passage_words)
    if acronym in initials:
        return True
    return len(acronym) > 2 and (
        acronym in initials.replace(" ", "") or acronym in "".join(word[0] for word in passage_words)
    )


def _occurs(name: str, text: str) -> bool:
    """Whether a folded text has a name, however it is spaced or hyphenated: "CIFAR10", "Cifar-10"."""
    runs = _LETTERS_OR_DIGITS.findall(fold(_singular(name)))
    if not runs:
        return True
    if fold(_singular(name)).isalpha():
        runs = [fold(run) for run in re.findall(r"[A-Z]?[^A-Z]+|[A-Z]+(?![a-z])", _singular(name))] or runs
    if not all(run in text for run in runs):
        return False
    if f" {fold(name)} " in text:
        return True
    end = r"(?!\d|\.\d)" if runs[-1][0].isdigit() else r"(?:e?s)?(?![^\W\d_])"
    # The pattern opens with plain letters, which the regex engine finds fast; the look behind comes after.
    first = re.escape(runs[0])
    pattern = r"[-‐–_\s]{0,2}".join([rf"{first}(?<![^\W\d_]{first})", *map(re.escape, runs[1:])]) + end
    return re.search(pattern, text) is not None


def _context_words(text: str, name: Name) -> set[tuple[int, str]]:
    """The two words on each side of a name, each with its slot: 10 and 11 before it, 0 and 1 after."""
    before, after = words(text[max(0, name.start - 30) : name.start]), words(text[name.end : name.end + 30])
    return {*enumerate(reversed(before[-2:]), 10), *enumerate(after[:2])}


def _rival_names(case: Case, name: Name, min_score: int = 2) -> list[str]:
    """Names that the best evidence has in this one's place, and the claim does not use."""
    context, stem = _context_words(case.text, name), name.text[: 3 if name.coined else 5].lower()
    scored = []
    for position in case.closest:
        text = case.passage_text(position)
        for other in find_names(text):
            if other.coined == name.coined and other.text.lower() not in STOP_WORDS:
                score = len(context & _context_words(text, other))
                if other.text.lower().startswith(stem):
                    score += 2
                if score >= min_score and not set(terms(other.text)) <= set(case.terms):
                    scored.append((score, other.text))
    best = max((score for score, _ in scored), default=0)
    return sorted(text for score, text in scored if score == best)


def _check_misplaced(case: Case, name: Name) -> Iterator[Doubt]:
    """Doubt a name from elsewhere in the source, in a claim that restates a sentence about another."""
    if not case.evidence or case.overlap(best := case.evidence[0]) < _MIN_OVERLAP_TO_RESTATE:
        return
    nearby = set().union(*(case.index.terms[each] for each in (best, *case.index.neighbours(best))))
    if not nearby.issuperset(terms(name.text)) and (rivals := _rival_names(case, name, min_score=3)):
        text = f"the evidence says this of {comma_list(rivals, 2)}, not of {name.text}"
        yield Doubt(0.5, Reason("entity", text, name.start, name.end))
