"""Whether a paper was written before or after large language models came into general use."""

import re
from datetime import date
from functools import lru_cache
from typing import Final, Literal, NamedTuple

from sciread.records.papers import Paper

EraName = Literal["pre-llm", "post-llm", "unknown"]
PRE: Final = "pre-llm"
POST: Final = "post-llm"
UNKNOWN: Final = "unknown"
CHATGPT_RELEASE = date(2022, 11, 30)
"""The first day of the post-LLM era."""


class _Venue(NamedTuple):
    """A conference, by a pattern for its names, and when its papers are due."""

    pattern: str
    months: tuple[int, int]
    """The first and last month in which its deadline falls. 1 is January of its year, 0 the December before."""
    deadlines: str = ""
    """The years whose main deadline is known more closely, to the month or the day."""


# NAACL, EACL and AACL come before ACL, whose long name is part of theirs.
_VENUES = (
    _Venue(
        r"iclr|learning representations",
        (-3, 1),
        "2020:2019-09 2021:2020-10 2022:2021-10 2023:2022-09-28 2024:2023-09-28 2025:2024-10-01 2026:2025-09-24",
    ),
    _Venue(
        r"neurips|nips|neural information processing systems",
        (5, 6),
        "2020:2020-06 2021:2021-05-28 2022:2022-05 2023:2023-05 2024:2024-05 2025:2025-05",
    ),
    _Venue(r"icml|international conference on machine learning$", (1, 2), "2022:2022-01-27 2023:2023-01"),
    _Venue(r"emnlp|empirical methods in natural language", (5, 7), "2022:2022-06 2023:2023-06 2024:2024-06"),
    _Venue(
        r"naacl|north american chapter|americas chapter",
        (-2, 1),
        "2021:2020-11 2022:2022-01-15 2024:2023-12-15 2025:2024-10-15",
    ),
    _Venue(r"eacl|european chapter", (-3, -1), "2021:2020-10 2023:2022-10 2024:2023-10 2026:2025-10-06"),
    _Venue(r"aacl|asia pacific chapter", (5, 7)),
    _Venue(
        r"acl|annual meeting of the association for computational linguistics",
        (-1, 3),
        "2020:2019-12 2021:2021-02 2022:2021-11-15 2023:2023-01-20 2024:2024-02 2025:2025-02",
    ),
    _Venue(r"coling", (-3, 7), "2020:2020-07 2022:2022-05-17 2024:2023-10 2025:2024-09"),
    _Venue(r"colm|conference on language modeling", (3, 3)),
    _Venue(r"aaai", (-5, -3), "2022:2021-09-08 2023:2022-08-15 2024:2023-08-15 2025:2024-08-15"),
    _Venue(r"ijcai", (1, 2)),
    _Venue(r"aistats", (-3, -2)),
    _Venue(r"uai", (2, 3)),
    _Venue(r"cvpr", (-1, -1), "2022:2021-11-18 2023:2022-11-11 2024:2023-11-17 2025:2024-11-14"),
    _Venue(r"iccv|eccv", (3, 4)),
)
_OTHER_DEADLINE = re.compile(
    r"workshop|\bws\b|tiny|blog|demo|tutorial|industry|srw|student|symposium|\barr\b"
)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_ERA_SPELLING = re.compile(r"(pre|before|post|after)[\W_]*(?:llms?|chatgpt)?(?:[\W_]*era)?")
_DATE = re.compile(r"\d{4}(?:-\d\d){0,2}(?!\d)")


class Era(NamedTuple):
    """A paper's era, and what it was told by."""

    name: EraName
    basis: Literal["given", "submission date", "venue deadline", ""]
    """What settled it. Empty for an unknown era, as reports give it."""


def given_era(text: str) -> EraName | None:
    """The era that a user's spelling, such as "Pre-LLM" or "post_llm", means."""
    match = _ERA_SPELLING.fullmatch(text.strip().lower())
    if match is None:
        return None
    return PRE if match[1] in ("pre", "before") else POST


@lru_cache(4096)
def split_venue(venue: str) -> tuple[str, int | None]:
    """A venue without its year, and the year: "ICLR 2023" is ICLR in 2023."""
    year = _YEAR.search(venue)
    name = re.sub(r"\.cc/+(?:conference)?", " ", _YEAR.sub("", venue), flags=re.IGNORECASE)
    return " ".join(name.split()).strip(" -_/,.'") or venue.strip(), int(year[0]) if year else None


def year_of(paper: Paper) -> int | None:
    """The paper's year, else the year in its venue's name."""
    return paper.year if paper.year is not None else split_venue(paper.venue)[1]


def _iso_month(year: int, number: int) -> str:
    years, month = divmod(number - 1, 12)
    return f"{year + years:04}-{month + 1:02}"


@lru_cache(4096)
def _deadline_range(venue: str, year: int) -> tuple[str, str] | None:
    """The earliest and the latest that a venue's deadline can have been, as the starts of ISO dates."""
    words = " ".join(re.findall(r"[a-z]+", split_venue(venue)[0].lower()))
    known = next((each for each in _VENUES if re.search(rf"\b(?:{each.pattern})\b", words)), None)
    if known is None or _OTHER_DEADLINE.search(words):
        return None
    day = dict(entry.split(":") for entry in known.deadlines.split()).get(str(year))
    return (day, day) if day else (_iso_month(year, known.months[0]), _iso_month(year, known.months[1]))


def _era_of_period(first: str, last: str, boundary: str) -> EraName | None:
    """The era of a stretch of time, unless the boundary lies inside it."""
    if last < boundary[: len(last)]:
        return PRE
    first_day = first + "0000-01-01"[len(first) :]  # "2023" starts on "2023-01-01".
    return POST if first_day >= boundary else None


def era_of(paper: Paper, boundary: date = CHATGPT_RELEASE, use_given: bool = True) -> Era:
    """A paper's era: by its `era` field, else its submission date, else its venue's deadline for that year."""
    if use_given and (era := given_era(paper.era)):
        return Era(era, "given")
    submitted = _DATE.match(paper.submitted.strip())
    if submitted and (era := _era_of_period(submitted[0], submitted[0], boundary.isoformat())):
        return Era(era, "submission date")
    year = year_of(paper)
    deadline = None if year is None else _deadline_range(paper.venue, year)
    if deadline and (era := _era_of_period(*deadline, boundary.isoformat())):
        return Era(era, "venue deadline")
    return Era(UNKNOWN, "")
