"""An OpenReview note as a paper. API v1 gives bare values; v2 wraps each in {"value": ...}."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from sciread.records.papers import Paper
from sciread.text.surrogates import replace_surrogates

_TLDR_FIELDS = ("tldr", "onesentencesummary", "toolongdidntread")
_KEPT_FIELDS = (
    "title",
    "abstract",
    "authors",
    "keywords",
    "venue",
    "venueid",
    "pdf",
    "primaryarea",
    *_TLDR_FIELDS,
)
_NOT_ACCEPTED = re.compile("submi(?:tted|ssion)|reject|withdraw", re.IGNORECASE)


def slim_note(note: Mapping[str, Any]) -> dict[str, Any]:
    """What is needed of a note, without its reviews. Names lose case and punctuation: "TL;DR" is "tldr"."""
    content = {re.sub(r"[\W_]", "", name).lower(): value for name, value in _content(note).items()}
    return {
        **{name: content[name] for name in _KEPT_FIELDS if content.get(name)},
        "id": str(note["id"]),
        "v2": "invitations" in note or isinstance((note.get("content") or {}).get("title"), dict),
        "decision": _decision(note, has_venue=bool(content.get("venue"))),
        "submitted": _iso_date(note.get("cdate") or note.get("tcdate")),
        "published": _iso_date(note.get("pdate")),
    }


def _decision(note: Mapping[str, Any], has_venue: bool) -> Any:
    """The decision among a note's replies, or "".

    A meta-review's recommendation is the decision only where nothing else gives one, as at ICLR 2019.
    """
    replies = [
        _content(reply)
        for reply in (note.get("details") or {}).get("directReplies") or ()
        if str(reply.get("invitation")).lower().endswith(("decision", "meta_review"))
    ]
    fields = ("decision",) if has_venue else ("decision", "recommendation")
    return next((reply[name] for name in fields for reply in replies if reply.get(name)), "")


def paper_from_note(note: Mapping[str, Any], venue_id: str, venue: str, year: int | None) -> Paper:
    """The paper for a note that `slim_note` gave."""
    authors = (a.get("fullname") if isinstance(a, dict) else a for a in _items(note.get("authors")))
    extra = {
        "accepted": _is_accepted(note, venue_id),
        "decision": note["decision"] or note.get("venue"),
        "published": note["published"],
        "primary_area": note.get("primaryarea"),
        "pdf_url": f"https://openreview.net/pdf?id={note['id']}" if note.get("pdf") else None,
    }
    return Paper(
        id=note["id"],
        title=" ".join(_text(note.get("title")).split()),
        authors=tuple(filter(None, map(_text, authors))),
        abstract=_text(note.get("abstract")),
        tldr=next(filter(None, (_text(note.get(name)) for name in _TLDR_FIELDS)), ""),
        keywords=tuple(filter(None, map(_text, _items(note.get("keywords"))))),
        venue=venue,
        year=year,
        submitted=note["submitted"],
        extra={name: value for name, value in extra.items() if value not in (None, "")},
    )


def _is_accepted(note: Mapping[str, Any], venue_id: str) -> bool | None:
    """Whether the paper was accepted; None where nothing says.

    On v1, rejected papers bear the venue's id too.
    """
    if note["v2"] and note.get("venueid"):
        return bool(note["venueid"] == venue_id)
    if note["decision"]:
        return str(note["decision"]).lower().startswith("accept")
    return not _NOT_ACCEPTED.search(str(note["venue"])) if note.get("venue") else None


def _content(note: Mapping[str, Any]) -> dict[str, Any]:
    fields = (note.get("content") or {}).items()
    return {name: value.get("value") if isinstance(value, dict) else value for name, value in fields}


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else re.split("[,;]", _text(value))


def _text(value: Any) -> str:
    return "" if value is None else replace_surrogates(str(value).strip())


def _iso_date(milliseconds: Any) -> str:
    with suppress(TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(milliseconds / 1000, UTC).date().isoformat()
    return ""
