"""What a chat model says to its user around an answer: sentences about the exchange, not about the paper.

Only their place at either end, together with a speaker, a listener or the answer itself as subject, makes them
so. In doubt a sentence is a claim, since an annotator can pass over it but cannot bring it back.
"""

import re
from collections.abc import Sequence

from sciread.text.claims.lines import Line, sentences_of

_ANSWER = r"(?:introduction|abstract|summary|tl;?dr|output|response|answer|draft|version|overview|rewrite|write-?up)"
_PART = rf"(?:{_ANSWER}|summaries|contributions|section|paragraphs?|sentences?|text|information|list|breakdown|points)"
_GREETING = re.compile(
    r"(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely|alright|all right|got it|understood|no problem|"
    r"(?:great|good|excellent) (?:question|choice|topic)|thanks?(?: you)?(?: for [^.!]{1,80})?)(?:[!,.—–]|\Z) *",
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
_LISTENER = re.compile(
    r"\b(?:you|your|feel free|hope (?:this|that|it) (?:\w+ )?(?:helps|is helpful))\b", re.I
)
_ADDRESSES = re.compile(
    r"(?:if|would|do|should|feel|please|let|(?:I )?hope|just|happy|want|need|shall)\b", re.I
)
_ORDER = re.compile(
    r"\b(?:as (?:requested|instructed)|(?:the|your|this) (?:\w+ )?(?:request|requirements|prompt|query|instructions)|"
    r"word (?:count|limit)|\d+[ -]words?|language model, I|an AI, I)\b",
    re.I,
)
_THE_ANSWER = re.compile(rf"(?:this|the above|the(?=.* words\b)) (?:\w+ )?{_ANSWER}\b(?!.* that )", re.I)
_WORD_COUNT = re.compile(
    r"\W*(?:word count\W+(?:\w+\W+)?[\d,]+(?: words)?|(?:about |approx\w*\.? )?[\d,]+ words)\W*\Z", re.I
)
_SERVICE = re.compile(rf"\b(?:{_PART}|help|helps|assist|question|know|like)\b", re.I)
_QUOTED = re.compile(r"[\"“”`]|''|\s'(?:\s|\Z)|\b(?:said|says|told)\b|\[\d")
_NOTE = re.compile(r"\W*(?:Note\W+)?")
_NOTES_TITLE = re.compile(r"\W*(?:\w+ ){0,2}notes?\b[^.:]{0,40}:?\Z", re.I)
_MAX_SIGN_OFF_LINES = 12


def presenting_start(sentence: str) -> int | None:
    """Where a sentence starts to point to what follows, as "Here are the steps" and "Let's see why" do."""
    presents = _PRESENTS.search(sentence)
    return presents.start() if presents else None


def is_opening(sentence: str) -> bool:
    """Whether a sentence that comes before any claim is a model's preamble."""
    greeting = _GREETING.match(sentence)
    rest = sentence[greeting.end() :] if greeting else sentence
    if greeting and not any(map(str.isalpha, rest)):
        return True
    if _PRESENTS.search(rest):
        return bool(greeting or _PRESENTED.search(rest))
    return _speaks(rest) and not _QUOTED.search(rest) and bool(greeting or _is_about_exchange(rest))


def is_closing(sentence: str, is_set_apart: bool) -> bool:
    """Whether a sentence at the end is a sign-off. `is_set_apart`: it stands below a rule, or in italics."""
    sentence = _NOTE.sub("", sentence[:600], count=1)
    lowered = sentence.lower()
    if "word" in lowered and _WORD_COUNT.match(sentence):
        return True
    listens = any(map(lowered.__contains__, ("you", "feel", "hope"))) and _LISTENER.search(sentence)
    speaks = _speaks(sentence)
    if not (listens or speaks or _THE_ANSWER.match(sentence)):
        return False
    if is_set_apart or _QUOTED.search(sentence):
        return is_set_apart
    if listens and _ADDRESSES.match(sentence):
        return True
    return _is_about_exchange(sentence) if speaks else _ORDER.search(sentence) is not None


def _speaks(sentence: str) -> bool:
    return any(map(sentence.__contains__, ("I", " me", "my "))) and _SPEAKER.search(sentence) is not None


def _is_about_exchange(sentence: str) -> bool:
    """Whether a sentence in the first person is a model's, and not an author's or someone's in the news."""
    is_personal = _CHATTY.search(sentence) or _LISTENER.search(sentence)
    return bool(_ORDER.search(sentence) or (is_personal and _SERVICE.search(sentence)))


def sign_off_start(lines: Sequence[Line]) -> int | None:
    """The stored offset from which a model only talks to its user, if there is one."""
    tail = [line for line in lines[-_MAX_SIGN_OFF_LINES:] if not line.text.islower()]
    kinds = [line.block.kind for line in tail]
    start = None
    for place in reversed(range(len(tail))):
        line = tail[place]
        if line.block.kind not in ("paragraph", "item"):
            break
        is_below_rule = [kind for kind in kinds[:place] if kind in ("rule", "heading")][-1:] == ["rule"]
        is_set_apart = is_below_rule or (0, len(line.text), "italic") in line.prose.styles
        sentences = sentences_of(line.text)
        is_talk = [is_closing(line.text[left:right], is_set_apart) for left, right in sentences]
        heads_talk = start is not None and is_below_rule and _NOTES_TITLE.match(line.text)
        is_all_talk = is_talk[:1] == [True] and (is_below_rule or all(is_talk))
        if line is not lines[0] and (is_all_talk or heads_talk):
            start = line.span.start
        elif not (line.is_item and start is None):  # The items may be what it offers to do next.
            while len(is_talk) > 1 and is_talk.pop():
                start = line.prose.starts[sentences[len(is_talk)].start]
            break
    return start
