"""Find the citations in a text, and the works that they refer to."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sciread.records.papers import Work
from sciread.text.sentences import word_set


class Citation(NamedTuple):
    """One cited work. "[3-5]" is three citations with one span; "Lee (2020a,b)" is two."""

    start: int
    end: int
    authors: tuple[str, ...] = ()
    """The surnames that are written out. Empty for a numeric citation."""
    year: int | None = None
    suffix: str = ""
    """The "a" of "2020a"."""
    number: int | None = None
    et_al: bool = False

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    @property
    def label(self) -> str:
        """The citation in one standard spelling: "[12]" or "Lee et al., 2020a"."""
        if self.number is not None:
            return f"[{self.number}]"
        names = (
            f"{self.authors[0]} et al." if self.et_al or len(self.authors) > 2 else " and ".join(self.authors)
        )
        return names if self.year is None else f"{names}, {self.year}{self.suffix}"


_PARTICLE = r"(?:[Vv][ao]n|[Dd](?:e|er|en|el|ella|a|i|u|os)|[Ll][ae]|[Tt]e[rn]|[AaEe]l|[Bb]in)"
_CAPITALISED = r"(?:d['’]|al-)?[A-ZÀ-ÖØ-ÞĀ-žΑ-ΩА-Я](?:[^\W\d_]|[\u0300-\u036f´¨]|['’-](?=[^\W\d_]{2}))++"
_ET_AL = r"et\.?\s+al\b(?: ?\.)?|and\s+(?:colleagues|others)"


def _names_pattern(word: str) -> re.Pattern[str]:
    """A pattern for the authors at the end of a text, given the pattern of one surname."""
    name = rf"(?:{_PARTICLE}\s){{0,2}}{word}(?:\s(?:Jr\.?|III?))?"
    return re.compile(
        rf"(?<![\w'’-])(?P<names>{name}(?:(?:,\s+{name}){{0,4}},?\s+(?:and|&)\s+{name})?)"
        rf"(?P<others>,?\s+(?:{_ET_AL}))?(?:['’]s)?(?P<gap>\s*,?\s*[(\[]?\s*)\Z"
    )


_NAMES = _names_pattern(_CAPITALISED)
_LOWER_CASED_NAMES = _names_pattern(r"(?!al\b)[^\W\d_](?:[^\W\d_]|-(?=\w))++")
_YEAR = re.compile(r"(?<![\w.–/-])((?:1[89]|20)\d\d)([a-z]?)(?![\w%]|[.,–/-]\d{1,3}\b)")
_MORE_YEARS = re.compile(r"\s?[,;]\s?(?:((?:1[89]|20)\d\d)([a-z]?)|([a-z]))(?=\s?[,;)\]])")
_CLOSING_BRACKET = re.compile(r"\s?(?:[,:]\s?(?:pp?\.|ch\.|sec\.)?\s?\d{1,4}(?:[–-]\d{1,4})?\s?)?[)\]]", re.I)
_UNDATED = re.compile(r"\bet\.?\s+al\b(?: ?\.)?")
_RANGE = r"\d{1,3}(?:\s?(?:--?|[–—])\s?\d{1,3})?"
_NUMERIC = re.compile(rf"\[\s?({_RANGE}(?:\s?[,;]\s?{_RANGE}){{0,40}})\s?\](?:[–-]\[(\d{{1,3}})\])?")
_BEFORE_INTERVAL = re.compile(
    r"(?:\b(?:range|interval|CI|IQR|scale|shape|size|between|within)|[∈=×])(?: of| is| from|:)?\s?\Z"
)
_SUBSCRIPTED = re.compile(r"\b[A-Za-z]\Z")
_NOT_NAMES = word_set(
    "january february march april june july august september october november december jan feb mar apr may "
    "jun jul aug sep sept oct nov dec spring summer autumn fall winter in since from until before after by "
    "the a of and see also however recently similarly moreover furthermore additionally finally first "
    "second later then thus here notably specifically likewise previously following table figure section "
    "year version born died circa early late for example instance work works study studies"
)
_SEPARATOR = re.compile(r",?\s+(?:and|&)\s+|,\s+")
_MAX_NAMES_CHARS = 110
_MAX_NUMERIC_RANGE = 50
_MAX_YEARS_IN_CITATION = 10


def find_citations(text: str) -> list[Citation]:
    """The citations of a text, in order. A span holds only the brackets that are its own.

    They are author-year ("(Lee et al., 2020a; Kim, 2019)", "Lee and Kim (2020)", "Lee et al.") or numeric
    ("[3]", "[1, 4-6]").
    """
    pattern = _LOWER_CASED_NAMES if text.islower() else _NAMES
    found = [*_dated_citations(text, pattern)]
    if "al" in text:
        starts = {citation.start for citation in found}
        found += (citation for citation in _undated_citations(text, pattern) if citation.start not in starts)
    if "[" in text:
        found += _numeric_citations(text)
    return sorted(found, key=lambda citation: citation.start)


def _names_before(text: str, end: int, pattern: re.Pattern[str]) -> tuple[Citation, str] | None:
    """The authors that end at a position, and the punctuation after them."""
    match = pattern.search(text, max(0, end - _MAX_NAMES_CHARS), end)
    if match is None:
        return None
    names, start = _SEPARATOR.split(match["names"]), match.start()
    # "However, Lee and Kim (2020)"; "BERT and Lee et al. (2020)".
    while len(names) > 1 and (match["others"] or names[0].lower() in _NOT_NAMES or names[0].isupper()):
        start += len(names.pop(0))
        start = text.index(names[0], start)
    if names[-1].lower() in _NOT_NAMES and not (match["others"] and names[-1].istitle()):  # "May et al."
        return None
    authors = tuple(" ".join(name.split()) for name in names)
    return Citation(start, end, authors, et_al=bool(match["others"])), match["gap"].strip()


def _dated_citations(text: str, pattern: re.Pattern[str]) -> Iterator[Citation]:
    for year in _YEAR.finditer(text):
        if (found := _names_before(text, year.start(), pattern)) is None:
            continue
        citation, gap = found
        dates, end = [(int(year[1]), year[2])], year.end()
        while len(dates) < _MAX_YEARS_IN_CITATION and (more := _MORE_YEARS.match(text, end)):
            dates.append((int(more[1]), more[2]) if more[1] else (dates[-1][0], more[3]))
            end = more.end()
        narrative = gap.endswith(("(", "["))
        closing = _CLOSING_BRACKET.match(text, end)
        if not citation.et_al and not _is_citation(text, citation, gap, end, bool(closing)):
            continue
        end = closing.end() if narrative and closing else end
        for cited_year, suffix in dates:
            yield citation._replace(end=end, year=cited_year, suffix=suffix)


def _is_citation(text: str, names: Citation, gap: str, end: int, closed: bool) -> bool:
    """Whether names and a year without "et al." are a citation.

    Brackets must show that they are not "ACL 2020" or "in Paris, 2019".
    """
    last = names.authors[-1]
    if gap.endswith(("(", "[")):
        return closed and not last.isupper() and (not last.islower() or len(names.authors) == 2)
    before = text[max(0, names.start - 200) : names.start]
    inside = max(before.rfind("("), before.rfind("[")) > max(before.rfind(")"), before.rfind("]"))
    plain_name = gap == "," or len(names.authors) > 1 or last.istitle()
    return inside and plain_name and (closed or text[end : end + 2].lstrip()[:1] in (";", ","))


def _undated_citations(text: str, pattern: re.Pattern[str]) -> Iterator[Citation]:
    for match in _UNDATED.finditer(text):
        found = _names_before(text, match.end(), pattern)
        # In "Lee et al. [3]" the number is the citation.
        if found and found[0].et_al and not _NUMERIC.match(text[match.end() : match.end() + 60].lstrip()):
            yield found[0]


def _numeric_citations(text: str) -> Iterator[Citation]:
    for match in _NUMERIC.finditer(text):
        before = text[max(0, match.start() - 16) : match.start()]
        if _SUBSCRIPTED.search(before) or (not match[1].isdecimal() and _BEFORE_INTERVAL.search(before)):
            continue
        listed = match[1] + (f"-{match[2]}" if match[2] else "")
        ranges = [_range_ends(item) for item in re.split("[,;]", listed)]
        if all(0 < first <= last <= first + _MAX_NUMERIC_RANGE for first, last in ranges):
            for first, last in ranges:
                yield from (Citation(*match.span(), number=each) for each in range(first, last + 1))


def _range_ends(item: str) -> tuple[int, int]:
    """The first and the last number of "4-6", or of "4"."""
    numbers = re.findall(r"\d+", item)
    return int(numbers[0]), int(numbers[-1])


_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "´": "", "¨": ""}
)


def _plain(name: str) -> str:
    """A name without case, accents and apostrophes."""
    plain = unicodedata.normalize("NFKD", name.casefold().translate(_PLAIN_LETTERS))
    return re.sub("[\u0300-\u036f'’]", "", plain)


@lru_cache(maxsize=4096)
def _name_words(name: str) -> tuple[str, ...]:
    words = re.findall(r"[^\W\d_]+", _plain(name))
    return tuple(word for word in words if word not in ("jr", "ii", "iii")) or tuple(words)


def surname(author: str) -> str:
    """The family name in "Ann Lee", "Lee, Ann", "Lee AB" or "Ann van der Berg"."""
    name = re.sub(r",?\s+(?:Jr\.?|III?|et al\.?)\Z", "", author.strip()).partition(",")[0]
    words = name.split()
    while len(words) > 1 and re.fullmatch(r"(?:[A-Z]\.?-?){1,3}", words[-1]) and not name.isupper():
        words.pop()
    first = len(words) - 1
    while first > 0 and words[first - 1].islower() and re.fullmatch(_PARTICLE, words[first - 1]):
        first -= 1
    return " ".join(words[max(first, 0) :])


@lru_cache(maxsize=4096)
def _same_name(cited: str, author: str) -> bool:
    """Whether a cited surname is an author's.

    Particles and the first half of a double name are often dropped, so the last words decide.
    """
    cited_words, author_words = _name_words(cited), _name_words(surname(author))
    return bool(cited_words and author_words) and cited_words[-1] == author_words[-1]


@lru_cache(maxsize=4096)
def citation_in_label(label: str) -> Citation | None:
    """The citation that a work's label spells, if it does."""
    return next(iter(find_citations(f"({label.strip('()[] ')})")), None) if label else None


def _authors(work: Work) -> Sequence[str]:
    """A work's authors, else those in its label, else the first name in its raw reference."""
    if work.authors:
        return work.authors
    if in_label := citation_in_label(work.label):
        return in_label.authors
    first = re.split(r",|\s(?:and|&)\s|(?<=[a-z]{2})\.|\(", re.sub(r"\A\W*\d+\W*", "", work.raw[:120]))[0]
    return (first,) if first.strip() else ()


def _year(work: Work) -> int | None:
    in_label = citation_in_label(work.label)
    if in_label and in_label.year:
        return in_label.year
    printed = None if work.year else _YEAR.search(work.raw)
    return int(printed[1]) if printed else work.year


def can_match(citation: Citation, works: Sequence[Work]) -> bool:
    """Whether the works say enough about themselves for a failure to match to mean anything."""
    return bool(works) if citation.number is not None else any(map(_authors, works))


def works_by_authors(citation: Citation, works: Sequence[Work]) -> list[int]:
    """The positions of the works by the cited authors, of whatever year."""
    found = []
    for index, work in enumerate(works if citation.authors else ()):
        authors = _authors(work)
        if authors and all(map(_same_name, citation.authors, authors)):
            found.append(index)
    return found


def candidate_works(citation: Citation, works: Sequence[Work]) -> list[int]:
    """The positions of all the works that a citation could mean, likeliest first.

    A number is a work's label where any work has a numeric one, else its place in the list, from 1.
    A work whose year is unknown matches any year.
    """
    if citation.number is not None:
        labels = [work.label.strip("[]. ") for work in works]
        if any(map(str.isdecimal, labels)):
            return [index for index, label in enumerate(labels) if label == str(citation.number)]
        return [citation.number - 1] if citation.number <= len(works) else []
    found = works_by_authors(citation, works)
    if citation.year is not None:
        dated = [index for index in found if citation.year in (_year(works[index]), works[index].year)]
        found = dated or [index for index in found if _year(works[index]) is None]
    # Works with as many authors as are cited come first. "et al." stands for three or more.
    found.sort(key=lambda index: min(len(works[index].authors), 3) != _author_count(citation))
    if citation.suffix:
        date = f"{citation.year}{citation.suffix}"
        if printed := [index for index in found if date in works[index].label or date in works[index].raw]:
            return printed
        place = ord(citation.suffix) - ord("a")
        if place < len(found):
            found.insert(0, found.pop(place))
    return found


def match_citation(citation: Citation, works: Sequence[Work]) -> int | None:
    """The position of the work that a citation refers to, or None if it is not among them.

    A key that is cited as it stands wins, whoever wrote the work under it. Then come the works' own authors,
    and last a key that only shares the first author and the year.
    """
    keyed = _works_by_key(citation, works)
    exact = (index for index, is_exact in keyed if is_exact)
    if (found := next(exact, None)) is not None:
        return found
    return next(iter([*candidate_works(citation, works), *(index for index, _ in keyed)]), None)


@lru_cache(maxsize=4096)
def key_words(key: str) -> tuple[str, ...]:
    """The words and numbers of a key, without what differs between citation styles."""
    return tuple(word for word in re.findall(r"[^\W_]+", _plain(key)) if word != "and")


def has_other_authors(work: Work) -> bool:
    """Whether a work is listed under the key of other authors, as after a look-up that found the wrong one."""
    key = citation_in_label(work.label)
    return bool(key and not all(map(_same_name, key.authors, work.authors)))


def _author_count(citation: Citation) -> int:
    """1, 2, or 3 for more."""
    return 3 if citation.et_al else min(len(citation.authors), 3)


def _works_by_key(citation: Citation, works: Sequence[Work]) -> list[tuple[int, bool]]:
    """The positions of the works whose keys fit a citation, likeliest first, each with whether it is exact."""
    ranked = []
    for index, work in enumerate(works if citation.authors else ()):
        if not (key := citation_in_label(work.label)):
            if work.label and not citation.year and key_words(work.label) == key_words(citation.label):
                ranked.append((False, False, False, index))
        elif (
            key.authors
            and all(map(_same_name, citation.authors, key.authors))
            and (citation.year is None or _year(work) in (citation.year, None))
        ):
            is_loose = _author_count(key) != _author_count(citation) or citation.suffix not in (
                "",
                key.suffix,
            )
            has_other_suffix = citation.year is not None and key.suffix != citation.suffix
            ranked.append((is_loose, has_other_suffix, not work.offered, index))
    return [(index, not is_loose) for is_loose, _, _, index in sorted(ranked)]
