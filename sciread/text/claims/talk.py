"""What a chat model says to its user around an answer: sentences about the exchange, not about the paper.

It takes two signs to make one: a place at either end or apart, and a speaker, a listener or the answer itself as
its subject. In doubt a sentence is a claim, since an annotator can pass over it but cannot bring it back.
"""

import re
from collections.abc import Iterator, Sequence

from sciread.records.outputs import Span
from sciread.text.claims.grammar import has_quantity, without_quotations
from sciread.text.claims.lines import Line, sentences_of

_ANSWER = r"(?:introduction|abstract|summary|tl;?dr|output|response|answer|draft|version|overview|rewrite|write-?up)"
_PART = rf"(?:{_ANSWER}|summaries|contributions|section|paragraphs?|sentences?|text|information|list|breakdown|points)"
_EDITING = re.compile(
    r"\b(?:placeholders?|citations|citation keys|references|tone|preamble|venue|word (?:count|limit)|\d+[ -]words?|"
    r"verify|double-check|shorten|lengthen|tailor|rephrase|reword|draft)\b",
    re.I,
)
"""The words in which one speaks of a text as a piece of work."""
_GREETING = re.compile(
    r"(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely|alright|all right|got it|understood|no problem|"
    r"(?:great|good|excellent) (?:question|choice|topic)|thanks?(?: you)?(?: for [^.!]{1,80})?)(?: ?[!,.—–]|\Z) *",
    re.I,
)
_PRESENTS = re.compile(
    r"(?:\A|[,—–] ?)(?:(?:here|below|the following|what follows)(?: is|['’]s| are| you)|let(?:['’]s| us| me))\b",
    re.I,
)
_PRESENTED = re.compile(rf"\b{_PART}\b|:\Z|\Alet(?:['’]s| me)", re.I)
_SPEAKER = re.compile(r"(?:\A|[,a-z] )(?<![Tt]ype )(?<![Pp]hase )I\b(?![./-])|\b(?:me|my)\b")
_CHATTY = re.compile(
    rf"\bI['’](?:ll|ve|d|m)\b|\b[Ll]et me\b|\bI (?:have|can|will|kept)\b.*\b(?:the|this|an?) (?:\w+ )?{_ANSWER}\b"
)
"""A speaker as no paper's author is one."""
_LISTENER = re.compile(r"\b[Yy]our?\b")
_ADDRESSES = re.compile(
    r"(?:if|would|do|should|could|let|just|want|need|shall|good luck|(?:these|this) should)\b", re.I
)
_COURTESY = re.compile(
    r"(?:please|feel free|(?:I )?hope (?:this|that|it) (?:\w+ )?help|(?:happy|glad) to|good luck)", re.I
)
"""How a sentence opens that has a listener without naming one."""
_ORDER = re.compile(
    r"\b(?:as (?:requested|instructed)|(?:the|your|this) (?:\w+ )?(?:request|requirements|prompt|query|instructions)|"
    r"word (?:count|limit)|\d+[ -]words?|language model, I|an AI, I)\b",
    re.I,
)
_THE_ANSWER = re.compile(
    rf"(?:this|the above|the(?=.* words\b)) (?:(?:\w+ )?{_ANSWER}\b|(?=.*\d words\b))(?!.* that )", re.I
)
_END_MARK = re.compile(
    rf"(?:word count\W+(?:\w+\W+)?[\d,]+(?: words)?|"
    rf"(?:about |approx\w*\.? )?[\d,]+ words|end of (?:the )?{_PART})\W*\Z",
    re.I,
)
_SERVICE = re.compile(rf"\b(?:{_PART}|help|helps|assist|question|know|like|access)\b", re.I)
_QUOTED = re.compile(r"[\"“”`]|''|\s'(?:\s|\Z)|\b(?:said|says|told)\b|\[\d")
_REPORTED = re.compile(r"\A\W*[\"“]|[:,] [\"“]|\b(?:said|says|told)\b")
_NOTE = re.compile(r"\W*(?P<label>(?:important |pro |please )?(?:note|disclaimer|tip)\W*[:：]\W*)?", re.I)
_NOTES_TITLE = re.compile(r"\W*(?:\w+ ){0,2}notes?\b[^.:]{0,40}:?\Z", re.I)
_DRAFT_TITLE = re.compile(
    r"[^.:]{0,40}\b(?:(?:of|on|about|in) this (?:introduction|draft|version|rewrite)|notes for you|"
    r"why this \w+ works):?\Z",
    re.I,
)
_MAX_SIGN_OFF_LINES = 12
MAX_TALK_SENTENCES = 4


def presenting_start(sentence: str) -> int | None:
    """Where a sentence starts to point to what follows, as "Here are the steps" and "Let's see why" do."""
    presents = _PRESENTS.search(sentence)
    return presents.start() if presents else None


def is_opening(sentence: str) -> bool:
    """Whether a sentence that comes before any claim is a model's preamble."""
    greeting = _GREETING.match(sentence)
    rest = sentence[greeting.end() :] if greeting else sentence
    if greeting and (not any(map(str.isalpha, rest)) or sentence[0] in "GET"):  # A compliment, or thanks.
        return not any(map(str.isdigit, rest)) and len(rest) < 60
    if _PRESENTS.search(rest):
        return bool(greeting or _PRESENTED.search(rest)) and not has_quantity(without_quotations(rest))
    return _speaks(rest) and not _QUOTED.search(rest) and bool(greeting or _is_about_exchange(rest))


def is_closing(sentence: str, is_set_apart: bool) -> bool:
    """Whether a sentence at the end is a sign-off. `is_set_apart`: it stands below a rule, or in italics."""
    note, whole = _NOTE.match(sentence), sentence
    sentence = sentence[note.end() if note else 0 :][:600]
    if _END_MARK.match(sentence) or (note and note["label"] and _is_note_on_answer(sentence)):
        return True
    listens = ("you" in sentence or "You" in sentence) and _LISTENER.search(sentence)
    speaks, is_courteous = _speaks(sentence), _COURTESY.match(sentence)
    if not (listens or speaks or is_courteous or _THE_ANSWER.match(sentence)):
        return False
    if is_set_apart or _QUOTED.search(sentence):
        return is_set_apart and not _REPORTED.search(whole)
    if is_courteous or (listens and (_ADDRESSES.match(sentence) or _EDITING.search(sentence))):
        return True
    return (
        _is_about_exchange(sentence) or sentence.endswith("?")
        if speaks
        else _ORDER.search(sentence) is not None
    )


def tells_a_figure(sentence: str) -> bool:
    """Whether a sentence among a model's last words has a number that is not about the answer."""
    has_number = re.search(r"(?<![\w[-])\d\d", sentence) is not None
    return has_quantity(sentence) or (
        has_number and not _EDITING.search(sentence) and not is_closing(sentence, True)
    )


def _speaks(sentence: str) -> bool:
    return any(map(sentence.__contains__, ("I", " me", "my "))) and _SPEAKER.search(sentence) is not None


def _is_about_exchange(sentence: str) -> bool:
    """Whether a sentence in the first person is a model's, and not an author's or someone's in the news."""
    is_personal = (
        _CHATTY.search(sentence) or _LISTENER.search(sentence) or re.search(r"\bI (?:can|do)", sentence)
    )
    return bool(
        _ORDER.search(sentence) or (is_personal and (_SERVICE.search(sentence) or _EDITING.search(sentence)))
    )


def _is_note_on_answer(note: str) -> bool:
    """Whether what follows "Note:" is about the answer. Many notes are about the paper."""
    return bool(
        _THE_ANSWER.match(note) or _LISTENER.search(note) or _speaks(note) or _EDITING.search(note[:40])
    )


def find_sign_offs(lines: Sequence[Line]) -> list[Span]:
    """The stored stretches in which a model only talks to its user: the end, and notes anywhere. In order."""
    start = _sign_off_start(lines)
    notes = [
        line.span for line in lines[1:] if _is_note(line.text) and (start is None or line.span.end <= start)
    ]
    return notes if start is None else [*notes, Span(start, lines[-1].span.end)]


def _is_note(text: str) -> bool:
    note = _NOTE.match(text)
    return bool(note and note["label"]) and len(text) < 400 and is_closing(text, is_set_apart=False)


def _sign_off_start(lines: Sequence[Line]) -> int | None:
    start = None
    for place, first_talk in _tail(lines):
        line = lines[place]
        is_notes_title = start is not None and _NOTES_TITLE.match(line.text)
        if (
            place
            and not line.is_item
            and (is_notes_title or _DRAFT_TITLE.match(line.text))
            and line is not lines[-1]
        ):
            start = line.span.start
        elif first_talk is not None:
            start = line.prose.starts[first_talk]
        # Items are talk if what leads to them is: an offer of what to do next, or notes on the draft.
        if not (
            line.is_item
            or line.block.kind == "rule"
            or (start == line.span.start and line.block.kind != "heading")
        ):
            break
    return start


def _tail(lines: Sequence[Line]) -> Iterator[tuple[int, int | None]]:
    """From the last line up, its position, and where in it the talk starts that runs on to the text's end."""
    is_all_talk = True
    for place in reversed(range(max(len(lines) - _MAX_SIGN_OFF_LINES, 0), len(lines))):
        line, first_talk = lines[place], None
        above = (each.block.kind for each in reversed(lines[max(place - _MAX_SIGN_OFF_LINES, 0) : place]))
        is_below_rule = next((kind for kind in above if kind in ("rule", "heading")), "") == "rule"
        is_set_apart = is_below_rule or (0, len(line.text), "italic") in line.prose.styles
        offers_items = not line.is_item and line.text.endswith(":")
        if (
            line.block.kind in ("paragraph", "item")
            and not line.text.islower()
            and (is_all_talk or offers_items)
        ):
            sentences = sentences_of(line.text)[0 if place else 1 :]
            # In a text's only line, a statement may still follow.
            last = sentences[-MAX_TALK_SENTENCES:]
            talks = [start for start, end in last if is_closing(line.text[start:end], is_set_apart)]
            first_talk = talks[0] if talks and (place or talks[-1] == last[-1].start) else None
        is_all_talk = first_talk == 0 or (is_all_talk and line.block.kind == "rule")
        yield place, first_talk
