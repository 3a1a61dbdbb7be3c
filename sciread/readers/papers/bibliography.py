"""One printed bibliography entry to its title, authors and year, in the usual citation styles."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from sciread.records.papers import Work
from sciread.text.citations import surname
from sciread.text.sentences import word_set

MAX_ENTRY_CHARS = 20_000
"""Characters of an entry that are parsed: room for a thousand authors."""
_MAX_TITLE_CHARS = 600

_YEAR = r"((?:1[6-9]|20)\d\d)([a-z]?)"
_ANY_YEAR = re.compile(rf"(?<![\w/:–-])(?<!\d\.){_YEAR}(?![\w/–-]|\.\d)")
_LEADING_YEAR = re.compile(
    rf"[ ,.]{{0,3}}[(\[]?(?:{_YEAR}|n\. ?d\.)(?:, [A-Z][\w ]{{2,14}}(?=\)))?[)\]]?[.,:]? "
)
_URL_OR_ID = re.compile(r"(?:https?:|www\.|doi: ?|URL |ISBN |ISSN |arXiv: ?|abs/)\S{1,300}", re.IGNORECASE)
_QUOTED = re.compile(
    r"[,.:] [“\"‘](.{3,400}?)(?:[,.][”\"’]|[”\"’][,.]|(?<=[?!])[”\"’]|[”\"](?= [Ii]n | [A-Z(]))"
)
_INITIALS = re.compile(r"(?:[^\W\d_a-z](?:[a-z](?=\.-))?(?:\.?-[^\W\d_])?(?:\. ?|$| )){1,4}")
_PARTICLES = word_set(
    "al bin da dal das de del della den der des di do dos du el la le st ten ter van vom von zu"
)
_NAME_SUFFIX = re.compile(r"(?:Jr|Sr|II|III|IV)\.?")
_SEPARATOR = re.compile(r"[,;] ?(?:and |& )?| and | & ")
_ET_AL_OR_EDITORS = re.compile(
    r"[,;]? (?:(?<=; )others\b|et\.? al\b\.?|and \d{1,4} others?\b|and others\b|\(?[Ee]ds?\.\)?|editors?\b)"
)
# "Lee, A. B., and Wu, B."
_SURNAME_FIRST = re.compile(
    r"(?:[^\W\d_][\w'’-]{0,30} ){0,3}[^\W\d_][\w'’-]{1,30},(?: Jr\.,)? "
    r"(?:[^\W\d_a-z][a-z]?(?:\.?-[^\W\d_])?\.(?: ?-?[^\W\d_](?:\.|(?=-))){0,4})(?:,? (?:Jr\.|III))?"
    r"(?: (?:van|von|de|der|den|da)\b){0,2}"
    r"(?P<more>[,;] (?:and |& |\.\.\. |… |\. \. \. )?| and | & )?"
)
# "Lee AB, Wu B."
_VANCOUVER = re.compile(
    r"(?:[^\W\d_][\w'’-]{1,30} ){1,3}[A-Z]{1,3}(?:-[A-Z])?(?=[,.]| \(| et al)(?P<more>, (?:& )?)?"
)
# "Lee A. B."
_TRAILING_INITIALS = re.compile(r"([^.]{2,40}?) ((?:[A-Z]\.[ -]?){1,4})")
_TEAM = re.compile(rf", [^.()]{{1,60}}(?= \({_YEAR}\)\. )")
_AUTHORS_END = re.compile(r"[.:] |,? \(?(?=(?:1[6-9]|20)\d\d[a-z]?[).,])")
_TITLE_END = re.compile(
    r"(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<!\bSt)(?<!\bDr)(?<!\bU\.S)(?<!\.\.)\.(?= |$)"
    r"|(?<=[?!])(?= (?:In:? [A-Z0-9]|arXiv|ArXiv|CoRR|Preprint|Proc|Advances in|Trans|IEEE|ACM|(?:The )?Journal)"
    r"| [A-Z][\w&: ]{1,100}, ?\d{1,3}\b|(?: [A-Z][\w&]{0,20}\.?){1,6},? \d)"
    r"|; (?=[^;:]{3,60}: [A-Z][\w ,]{2,40}\d{4})"
    rf"|, (?=in:? [A-Z:]|arXiv|volume \d|vol\. |pp\. |(?:[A-Z][a-z]{{2,8}} )?{_YEAR}(?:\.|$))| \({_YEAR}\)"
)
_VENUE = re.compile(
    r"[Ii]n:? [A-Z]\S{0,30} ?(?:of|Conf|\d)|in [A-Z]|arXiv|https?:|ibid\b|\(?(?:unpublished|private comm|in press)"
)
_JOURNAL_WORD = r"(?:[A-Z][\w&’'/:-]{0,24}\.?|\([A-Z][\w. ]{1,14}\)|of|the|and|de|für|in|on|&|-)"
# "Phys. Rev. Lett. 98, 1234", "J. Am. Chem. Soc. 2007, 129, 1234", "ApJ, 12, 345", "Nature 521:436"
_PLACE = re.compile(
    rf"(?P<journal>{_JOURNAL_WORD}(?:,? {_JOURNAL_WORD}|(?<=\.)[A-Z][a-z]{{0,12}}\.){{0,9}}?),? "
    r"(?:\(?\d{4}\)?[,;] ?)?(?:[Vv]ol\. ?)?[A-Z]?\d{1,4}[A-Z]?(?: ?\([\d–-]{1,9}\)[,:]? ?|[,:] ?| )"
    r"(?:pp?\. ?)?[A-Za-z]{0,4}\d+\b(?! [A-Za-z]{2,}\b(?![:.]\S))"
)
_ABBREVIATION = re.compile(
    r"J|Lett|Rev|Res|Sci|Med|Eng|Rep|Soc|Mech|Phys|Chem|Biol|Trans|Angew|Comput|Commun|Environ|Mater|Inorg|Front"
    r"|Philos|Struct|Theor|Polym|Catal|Genet|Coord|\w+(?:[^ro]ol|phys|chem|sci|osc|tron|ogr|tall|technol)"
)
_INVERTED_START = re.compile(r"[^.,]{2,40},? [A-Z]\.(?: ?[A-Z]\.){0,3},")
_NAMES_END = re.compile(rf" et al\.?(?: \([^()]{{3,60}}\))?,? |(?=,? \(?{_YEAR}\)?,? )")
_FIRST_OF_SEVERAL = re.compile(r"(?:[^:]{0,150}\bsee\b[^:]{0,20}: )?(?:\(a\) )?(?<= )")
"""What chemists put before an entry, or before the first of several under one number."""
_NO_TITLE = re.compile(r"[A-Z]{0,2}|[\d ,–-]+|\S+ et al|\S+, in press")
"""What is left where the names or the journal were misread."""
_DITTO = re.compile(r"[—–_-]{2,9}[,.:]?|,")
_COMMA_TITLE_END = re.compile(r", (?=[A-Z][\w&.:’' -]{1,90}(?:\d|\(|, \d|, [A-Z]))")


class _Split(NamedTuple):
    """An entry, cut after its authors."""

    names: str
    rest: str
    by_comma: bool = False
    """Whether only a comma parts the two."""


def parse_entry(raw: str, label: str = "", previous_authors: tuple[str, ...] = ()) -> Work:
    """The work that a printed entry names. A field that cannot be told stays empty.

    `label` is the entry's printed number or key. A leading dash stands for `previous_authors`.
    """
    text = " ".join(raw[:MAX_ENTRY_CHARS].split()).replace("‘‘", "“").replace("’’", "”")
    if first := _FIRST_OF_SEVERAL.match(text):
        text = text[first.end() :].partition(" (b) ")[0]
    if ditto := _DITTO.match(text):
        names, rest, by_comma, authors = "", text[ditto.end() :], ditto[0].endswith(","), previous_authors
    else:
        names, rest, by_comma = _split_authors(text)
        authors = _parse_names(names)
    if dated := _LEADING_YEAR.match(rest):
        year, letter, rest = dated[1], dated[2], rest[dated.end() :]
    else:
        years = _ANY_YEAR.findall(_URL_OR_ID.sub(" ", rest)) or _ANY_YEAR.findall(text)
        year, letter = years[-1] if years else ("", "")
    if (
        len(authors) > 1
        and _INITIALS.match(authors[-1])
        and re.match(r"[., ]*\d{1,4}(?:, | \(\d{4}\) )\d", rest)
    ):
        authors, rest = authors[:-1], ""  # "A. Lee, Z. Phys. 3, 21": the last name was the journal's.
    return Work(
        title=_parse_title(rest.lstrip(" ,.:"), by_comma),
        authors=authors,
        year=int(year) if year else None,
        label=label or author_year_label(authors, f"{year}{letter}" if year else "", "et al" in names),
        raw=raw,
    )


def author_year_label(authors: Sequence[str], year: str, et_al: bool = False) -> str:
    """A work's label as a citation prints it: "Lee and Wu, 2020a". Empty without authors or a year."""
    if not authors or not year:
        return ""
    who = (
        f"{surname(authors[0])} et al." if et_al or len(authors) > 2 else " and ".join(map(surname, authors))
    )
    return f"{who}, {year}"


def _split_authors(text: str) -> _Split:
    """Find where an entry's authors end, trying one citation style after another."""
    for cut in islice(_NAMES_END.finditer(text), 2):
        names, rest = text[: cut.end()], text[cut.end() :]
        dated = _LEADING_YEAR.match(rest)
        is_names = not re.search(
            r"[a-z]{2}\. |\b[a-z]{4}|:", re.sub(r" et al\.?(?: \(.*\))?,? ?$", "", names)
        )
        is_dated_list = dated and _INVERTED_START.match(names) and "." in _SEPARATOR.split(names)[-1]
        if is_names and (is_dated_list or _opens_with_place(rest[dated.end() :] if dated else rest)):
            return _Split(re.sub(r" \(.*", "", names), rest)
    for style in (_SURNAME_FIRST, _VANCOUVER):
        end, names_end = 0, 0
        while match := style.match(text, end):
            end, names_end = match.end(), match.start("more") if match["more"] else match.end()
            if not match["more"]:
                break
        # "Ada B. Lee" and "Ada Lee, B. Wu, and ..." begin as these styles do, and go on with a name.
        if end and (names_end < end or not _continues_name(text, end)):
            if others := _ET_AL_OR_EDITORS.match(text, names_end) or (
                style is _VANCOUVER and _TEAM.match(text, names_end)
            ):
                return _Split(text[: others.end()], text[others.end() :])
            if not text.startswith(("and ", "& "), end) and (
                names_end == end or not _is_name(_next_part(text, end))
            ):
                return _Split(text[:names_end], text[names_end:], by_comma=names_end < end)
    stop = next((m for m in _AUTHORS_END.finditer(text) if not _ends_in_initial(text, m)), None)
    end = stop.start() if stop else len(text)
    if (quoted := _QUOTED.search(text, 0, end + 500)) and quoted.start() <= end:
        return _Split(text[: quoted.start()], text[quoted.start() :])
    if position := _comma_before_title(text, end):
        return _Split(text[:position], text[position:], by_comma=True)
    return _Split(text[:end], text[end:]) if stop else _Split("", text)


def _comma_before_title(text: str, stop: int) -> int | None:
    """Where the names end in "A. Lee, B. Wu, A title, Journal 3 (2020)". None if they run up to `stop`."""
    parts = _SEPARATOR.split(_ET_AL_OR_EDITORS.sub("", text[:stop]))
    before_last = text[:stop].removesuffix(parts[-1])
    if all(map(_is_name, parts)) and before_last.endswith(("and ", "& ", "et al", "et al.")):
        return None
    abbreviated = bool(_INITIALS.match(text))
    position, end, past_last_name = 0, 0, False
    while position < stop:
        if others := _ET_AL_OR_EDITORS.match(text, end):
            return others.end() if text.startswith(", ", others.end()) and others.end() < stop - 4 else None
        part = _next_part(text, position)
        within = text[position : min(stop, position + len(part))]
        if abbreviated:
            is_name = _is_name(within) and bool(_INITIALS.match(part) or _NAME_SUFFIX.fullmatch(part))
        else:  # Full names come in all shapes: "shuai zhang", "Wen tau Yih", "OpenAI".
            is_name = within.islower() or not re.search(r" [a-z]{4}| \w+ \w+ \w+ \w+ \w", within)
        if past_last_name or not is_name:
            at_comma = text.startswith(", ", end) and (past_last_name or "and " not in text[end:position])
            return end if at_comma else None
        past_last_name = text[end:position].endswith(("and ", "& "))
        end = position + len(part)
        separator = _SEPARATOR.match(text, end)
        if separator is None or end >= stop:
            break
        position = separator.end()
        past_last_name = past_last_name and not _NAME_SUFFIX.match(text, position)
    return None


def _next_part(text: str, start: int) -> str:
    """The text from `start` to the next separator of names."""
    separator = _SEPARATOR.search(text, start, start + 200)
    return text[start : separator.start() if separator else start + 200]


def _is_name(text: str) -> bool:
    words = text.split()
    return 1 <= len(words) <= 5 and all(w[0].isupper() or w in _PARTICLES for w in words) and ":" not in text


def _continues_name(text: str, end: int) -> bool:
    """Whether the initial before `end` is a middle one, so that a surname and more authors or a year follow."""
    following = re.match(
        r"\.? (?:[a-z]{2,3} ){0,2}[^\W\d_a-z][\w'’-]{1,30}(, | and | et al|\. )", text[end : end + 60]
    )
    if following is None:
        return False
    after = end + following.end()
    if following[1] in (", ", " and "):
        return (
            _is_name(_next_part(text, after).removeprefix("and ").partition(". ")[0])
            or text[after : after + 1] in '“"'
        )
    return "," not in text[:end]


def _ends_in_initial(text: str, stop: re.Match[str]) -> bool:
    """Whether a full stop belongs to an initial or the like, and so does not end the authors."""
    before = text[max(0, stop.start() - 4) : stop.start()]
    if stop[0] != ". " or _LEADING_YEAR.match(text, stop.start()):
        return False
    if before.endswith(" Jr"):
        return text.startswith("and ", stop.end())
    return bool(re.search(r"(?:^|[ .-])(?:[^\W\d_a-z]|St|Md|Ch|Th|Ph)$|\.-[a-z]$", before))


def _parse_names(text: str) -> tuple[str, ...]:
    """The names in a list of authors, each with the given name first."""
    names: list[str] = []
    for part in _SEPARATOR.split(_ET_AL_OR_EDITORS.sub("", text)):
        part = part.strip(" :…").removeprefix("... ")
        words = part.split()
        if not words or _NAME_SUFFIX.fullmatch(part):
            continue
        if names and _INITIALS.fullmatch(part):
            names[-1] = f"{part} {names[-1]}"
        elif len(names) == 1 and " " not in names[0] and text.startswith(f"{names[0]}, {part}"):
            names[0] = f"{part} {names[0]}"  # "Lee, Ada, and Bo Wu"
        elif initials := _TRAILING_INITIALS.fullmatch(part):
            names.append(f"{initials[2]} {initials[1]}")
        elif (
            len(words) > 1 and _VANCOUVER.fullmatch(part + ", ") and len(words[-1]) < 4 and words[-1] != "AI"
        ):
            names.append(" ".join([words[-1], *words[:-1]]))
        else:
            names.append(part.removesuffix("."))
    return tuple(names)


def _opens_with_place(text: str) -> bool:
    """Whether a journal, volume and page come first, so that there is no title.

    A short title in capitals looks like part of a journal's name, but its full stop ends no abbreviation.
    """
    place = _PLACE.match(text)
    if place is None:
        return False
    stop = re.search(r"(\w+)([.,]) (?=[A-Z(])", place["journal"])
    return stop is None or (stop[2] == "." and (stop.end(1) < 6 or bool(_ABBREVIATION.fullmatch(stop[1]))))


def cites_by_place(raw: str) -> bool:
    """Whether a printed entry gives no title but a journal and page, as in physics, or an id or address."""
    return bool(_PLACE.search(raw[:1000]) or _URL_OR_ID.search(raw)) and not parse_entry(raw).title


def _parse_title(rest: str, by_comma: bool) -> str:
    if quoted := _QUOTED.match(", " + rest):
        return quoted[1].strip()
    if _VENUE.match(rest) or _opens_with_place(rest):
        return ""
    end = _TITLE_END.search(rest, 0, _MAX_TITLE_CHARS)
    title = rest[: end.start() if end else _MAX_TITLE_CHARS]
    if by_comma and (venue := _COMMA_TITLE_END.search(rest, 0, _MAX_TITLE_CHARS)):
        title = title[: venue.start()]
    title = re.sub(r" \([^()]*$|, [A-Z]$", "", title)  # The start of a book's publisher, or of "J. Phys."
    title = _URL_OR_ID.sub("", title).strip(" ,.")
    return "" if _NO_TITLE.fullmatch(title) else title
