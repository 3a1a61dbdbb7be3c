"""What a chat model says to its user around an answer: sentences about the exchange, not about the paper."""

import re

_TEXT = (
    r"(?:introduction|abstract|summary|summaries|contributions|tl;?dr|output|response|answer|draft|version|"
    r"overview|section|paragraphs?|sentences?|text|information|list|breakdown|rewrite|write-?up)"
)
_GREETING = re.compile(
    r"(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely|alright|all right|got it|understood|no problem|"
    r"(?:great|good|excellent) (?:question|choice|topic)|thanks?(?: you)?(?: for [^.!]{1,80})?)(?:[!,.—–]|\Z) *",
    re.I,
)
_PRESENTS = re.compile(
    r"(?:\A|[,—–] ?)(?:(?:here|below|the following|what follows)(?: is|['’]s| are| you)|let(?:['’]s| us| me))\b",
    re.I,
)
_SPEAKER = re.compile(r"(?:\A|[,a-z] )(?<![Tt]ype )(?<![Pp]hase )I\b(?![./-])|\b(?:me|my)\b")
_INFORMAL_SPEAKER = re.compile(r"\bI['’](?:ll|ve|d|m)\b|\b[Ll]et me\b|\bI (?:have|can|hope)\b")
_LISTENER = re.compile(r"\b(?:you|your|feel free|please|hope (?:this|that|it))\b", re.I)
_ORDER = re.compile(
    r"\b(?:request(?:ed|s)?|requirements|(?:the|your|this) (?:prompt|query|instructions)|word (?:count|limit)|"
    r"\d+[ -]words?|language model, I|an AI, I)\b",
    re.I,
)
_OFFER = re.compile(
    r"\b(?:adjust|revis|shorte[nr]|expand|tailor|refine|rephras|elaborat|clarif|edit|modif|custom|helps?\b|"
    rf"assist|questions|more detail|anything else|{_TEXT})|\?\Z",
    re.I,
)
_THE_ANSWER = re.compile(
    rf"\A(?:this|the above|the) (?:\w+ )?{_TEXT}\b|\Aword count\b|\A\W*~?\d+ words\W*\Z", re.I
)
_QUOTED = re.compile(r"[\"“”]|``|''|\b(?:said|says|told)\b|\[\d")


def greeting_end(sentence: str) -> int:
    """Where the "Sure!" that opens a sentence ends. 0 if none does."""
    greeting = _GREETING.match(sentence)
    return greeting.end() if greeting else 0


def presents(sentence: str) -> bool:
    """Whether a sentence points to what follows, as "Here are the steps" and "Let's see why" do."""
    return _PRESENTS.search(sentence) is not None


def is_opening(sentence: str) -> bool:
    """Whether a sentence that comes before any claim is a model's preamble."""
    greeted = greeting_end(sentence)
    rest = sentence[greeted:]
    if not any(map(str.isalpha, rest)):
        return True
    if presents(rest):
        return bool(greeted or re.search(rf"\b{_TEXT}\b|:\Z|\A(?i:let)", rest, re.I))
    speaks = _SPEAKER.search(rest) and not _QUOTED.search(rest)
    return bool(
        speaks
        and (greeted or _INFORMAL_SPEAKER.search(rest) or _LISTENER.search(rest) or _ORDER.search(rest))
    )


def is_closing(sentence: str, is_set_apart: bool) -> bool:
    """Whether a sentence at the end is a sign-off. `is_set_apart`: it stands below a rule, or in italics."""
    if _QUOTED.search(sentence) and not is_set_apart:
        return False
    listener, speaker = _LISTENER.search(sentence), _SPEAKER.search(sentence)
    about_order = _ORDER.search(sentence)
    if listener:
        return bool(speaker or about_order or is_set_apart or _OFFER.search(sentence))
    if speaker:
        return bool(about_order or is_set_apart or _INFORMAL_SPEAKER.search(sentence))
    return bool(
        _THE_ANSWER.match(sentence) and (about_order or is_set_apart or sentence[:4].lower() == "word")
    )
