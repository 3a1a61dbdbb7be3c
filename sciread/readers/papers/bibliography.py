"""One printed bibliography entry to its title, authors and year, in the usual citation styles."""

import re
from collections.abc import Sequence

from sciread.records.papers import Work
from sciread.text.citations import surname
from sciread.text.sentences import word_set

MAX_ENTRY = 20_000
"""Characters of an entry that are parsed: room for a thousand authors."""

_YEAR = r"((?:1[6-9]|20)\d\d)([a-z]?)"
_ANY_YEAR = re.compile(rf"(?<![\w/:–-])(?<!\d\.){_YEAR}(?![\w/–-]|\.\d)")
_LEADING_YEAR = re.compile(
    rf"[ ,.]{{0,3}}[(\[]?(?:{_YEAR}|n\. ?d\.)(?:, [A-Z][\w ]{{2,14}}(?=\)))?[)\]]?[.,:]? "
)
_ADDRESS = re.compile(r"(?:https?:|www\.|doi: ?|URL |ISBN |ISSN |arXiv: ?|abs/)\S{1,300}", re.IGNORECASE)
_QUOTED = re.compile(r"[,.:] [“\"‘](.{3,400}?)(?:[,.][”\"’]|[”\"’][,.]|(?<=[?!])[”\"’])")
_INITIALS = re.compile(r"(?:[^\W\d_a-z](?:[a-z](?=\.-))?(?:\.?-[^\W\d_])?(?:\. ?|$| )){1,4}")
_PARTICLES = word_set(
    "al bin da dal das de del della den der des di do dos du el la le st ten ter van vom von zu"
)
_SUFFIX = re.compile(r"(?:Jr|Sr|II|III|IV)\.?")
_SEPARATOR = re.compile(r"[,;] ?(?:and |& )?| and | & ")
_OTHERS = re.compile(r",? (?:et\.? al\b\.?|and \d{1,4} others?\b|and others\b|\(?[Ee]ds?\.\)?|editors?\b)")
_SURNAME_FIRST = re.compile(
    r"(?:[^\W\d_][\w'’-]{0,30} ){0,3}[^\W\d_][\w'’-]{1,30},(?: Jr\.,)? "
    r"(?:[^\W\d_a-z][a-z]?(?:\.?-[^\W\d_])?\.(?: ?-?[^\W\d_](?:\.|(?=-))){0,4})(?:,? (?:Jr\.|III))?"
    r"(?: (?:van|von|de|der|den|da)\b){0,2}"
    r"(?P<more>[,;] (?:and |& |\.\.\. |… |\. \. \. )?| and | & )?"
)
_VANCOUVER = re.compile(
    r"(?:[^\W\d_][\w'’-]{1,30} ){1,3}[A-Z]{1,3}(?:-[A-Z])?(?=[,.]| \(| et al)(?P<more>, )?"
)
_TEAM = re.compile(rf", [^.()]{{1,60}}(?= \({_YEAR}\)\. )")
_STOP = re.compile(r"[.:] |,? \(?(?=(?:1[6-9]|20)\d\d[a-z]?[).,])")
_TITLE_END = re.compile(
    r"(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<!\bSt)(?<!\bDr)(?<!\bU\.S)(?<!\.\.)\.(?= |$)"
    r"|(?<=[?!])(?= (?:In:? [A-Z0-9]|arXiv|ArXiv|CoRR|Preprint|Proc|Advances in|Trans|IEEE|ACM|(?:The )?Journal)"
    r"| [A-Z][\w&: ]{1,100}, ?\d{1,3}\b|(?: [A-Z][\w&]{0,20}\.?){1,6},? \d)"
    rf"|, (?=in:? [A-Z:]|arXiv|volume \d|vol\. |pp\. |(?:[A-Z][a-z]{{2,8}} )?{_YEAR}(?:\.|$))| \({_YEAR}\)"
)
_VENUE = re.compile(
    r"[Ii]n:? [A-Z]\S{0,30} ?(?:of|Conf|\d)|arXiv|https?:|(?:[A-Z][a-z]{0,9}\. ){2}|[\w ]{1,40} \d{1,4}, \w?\d"
)
_DITTO = re.compile(r"[—–_-]{2,9}[,.:]?|,")
_COMMA_TITLE_END = re.compile(r", (?=[A-Z][\w&.:’' -]{1,90}(?:\d|\(|, \d|, [A-Z]))")


def parse_entry(raw: str, label: str = "", previous: tuple[str, ...] = ()) -> Work:
    """What cannot be told stays empty.

    `label` is the entry's printed number or key. `previous` are the authors that a leading rule repeats.
    """
    text = " ".join(raw[:MAX_ENTRY].split())
    if ditto := _DITTO.match(text):
        names, rest, by_comma, authors = "", text[ditto.end() :], ditto[0].endswith(","), previous
    else:
        names, rest, by_comma = _split_authors(text)
        authors = _names(names)
    if dated := _LEADING_YEAR.match(rest):
        year, letter, rest = dated[1], dated[2], rest[dated.end() :]
    else:
        year, letter = (_ANY_YEAR.findall(_ADDRESS.sub(" ", rest)) or _ANY_YEAR.findall(text) or [("", "")])[
            -1
        ]
    return Work(
        title=_title(rest.lstrip(" ,.:"), by_comma),
        authors=authors,
        year=int(year) if year else None,
        label=label or author_year_label(authors, f"{year}{letter}" if year else "", "et al" in names),
        raw=raw,
    )


def author_year_label(authors: Sequence[str], year: str, et_al: bool = False) -> str:
    if not authors or not year:
        return ""
    who = (
        f"{surname(authors[0])} et al." if et_al or len(authors) > 2 else " and ".join(map(surname, authors))
    )
    return f"{who}, {year}"


def _split_authors(text: str) -> tuple[str, str, bool]:
    """The authors, what follows them, and whether only a comma parts the two."""
    for style in (_SURNAME_FIRST, _VANCOUVER):
        end, last = 0, 0
        while match := style.match(text, end):
            end, last = match.end(), match.start("more") if match["more"] else match.end()
            if not match["more"]:
                break
        # "Ada B. Lee" and "Ada Lee, B. Wu, and ..." begin as these styles do, and go on with a name.
        if end and (last < end or not _continues_name(text, end)):
            if others := _OTHERS.match(text, last) or (style is _VANCOUVER and _TEAM.match(text, last)):
                return text[: others.end()], text[others.end() :], False
            if not text.startswith(("and ", "& "), end) and (last == end or not _is_name(_part(text, end))):
                return text[:last], text[last:], last < end
    stop = next((m for m in _STOP.finditer(text) if not _ends_in_initial(text, m)), None)
    end = stop.start() if stop else len(text)
    if (quoted := _QUOTED.search(text, 0, end + 500)) and quoted.start() <= end:
        return text[: quoted.start()], text[quoted.start() :], False
    if position := _comma_before_title(text, end):
        return text[:position], text[position:], True
    return (text[:end], text[end:], False) if stop else ("", text, False)


def _comma_before_title(text: str, stop: int) -> int:
    """Where the names end in "A. Lee, B. Wu, A title, Journal 3 (2020)". 0 if they run up to `stop`."""
    parts = _SEPARATOR.split(_OTHERS.sub("", text[:stop]))
    last = text[:stop].removesuffix(parts[-1])
    if all(map(_is_name, parts)) and last.endswith(("and ", "& ", "et al", "et al.")):
        return 0
    abbreviated = bool(_INITIALS.match(text))
    position, end, closed = 0, 0, False
    while position < stop:
        if others := _OTHERS.match(text, end):
            return others.end() if text.startswith(", ", others.end()) and others.end() < stop - 4 else 0
        part = _part(text, position)
        within = text[position : min(stop, position + len(part))]
        if abbreviated:
            is_name = _is_name(within) and bool(_INITIALS.match(part) or _SUFFIX.fullmatch(part))
        else:  # Full names come in all shapes: "shuai zhang", "Wen tau Yih", "OpenAI".
            is_name = within.islower() or not re.search(r" [a-z]{4}| \w+ \w+ \w+ \w+ \w", within)
        if closed or not is_name:
            return end if text.startswith(", ", end) and (closed or "and " not in text[end:position]) else 0
        closed = text[end:position].endswith(("and ", "& "))
        end = position + len(part)
        separator = _SEPARATOR.match(text, end)
        if separator is None or end >= stop:
            break
        position = separator.end()
        closed = closed and not _SUFFIX.match(text, position)
    return 0


def _part(text: str, start: int) -> str:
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
            _is_name(_part(text, after).removeprefix("and ").partition(". ")[0])
            or text[after : after + 1] in '“"'
        )
    return "," not in text[:end]


def _ends_in_initial(text: str, stop: re.Match[str]) -> bool:
    before = text[max(0, stop.start() - 4) : stop.start()]
    if stop[0] != ". " or _LEADING_YEAR.match(text, stop.start()):
        return False
    if before.endswith(" Jr"):
        return text.startswith("and ", stop.end())
    return bool(re.search(r"(?:^|[ .-])(?:[^\W\d_a-z]|St|Md|Ch|Th|Ph)$|\.-[a-z]$", before))


def _names(text: str) -> tuple[str, ...]:
    names: list[str] = []
    for part in _SEPARATOR.split(_OTHERS.sub("", text)):
        part = part.strip(" :…").removeprefix("... ")
        words = part.split()
        if not words or _SUFFIX.fullmatch(part):
            continue
        if names and _INITIALS.fullmatch(part):
            names[-1] = f"{part} {names[-1]}"
        elif len(names) == 1 and " " not in names[0] and text.startswith(f"{names[0]}, {part}"):
            names[0] = f"{part} {names[0]}"  # "Lee, Ada, and Bo Wu"
        elif (
            len(words) > 1 and _VANCOUVER.fullmatch(part + ", ") and len(words[-1]) < 4 and words[-1] != "AI"
        ):
            names.append(" ".join([words[-1], *words[:-1]]))
        else:
            names.append(part.removesuffix("."))
    return tuple(names)


def _title(rest: str, by_comma: bool) -> str:
    if quoted := _QUOTED.match(", " + rest):
        return quoted[1].strip()
    if _VENUE.match(rest):  # Physics styles print no title.
        return ""
    end = _TITLE_END.search(rest, 0, 600)
    title = rest[: end.start() if end else 600]
    if by_comma and (venue := _COMMA_TITLE_END.search(rest, 0, 600)):
        title = title[: venue.start()]
    return _ADDRESS.sub("", title).strip(" ,.")
