"""Telling a statement from a name or a fragment, by the small words and the word endings of English.

A tagger would do better, but takes seconds to load. In other languages only quantities and full stops count.
"""

import re

from sciread.text.sentences import word_set
from sciread.text.terms import STOP_WORDS

_WORD = re.compile(r"(?:\[\d[\d,; –-]{0,40}\])|([^\W_][\w'’/+-]*|[,:;()])")
"""A word or a mark between clauses, as the first group, which is empty for a citation."""
_QUANTITY = re.compile(r"\d ?(?:%|×|x\b|-?fold|percent|times\b|points?\b)|\d\.\d|[=<>≤≥] ?[-−]?\d")
_QUOTATION = re.compile(r"[\"“][^\"“”]{1,300}[\"”]")
_CHANGES = word_set(
    "fell rose grew dropped declined increased decreased improved worsened doubled persisted failed"
)
_SUBJECTS = word_set("we it they he she there you")
_AUXILIARIES = word_set(
    "is are was were has have had does do did can cannot could will would should must may might isn't aren't "
    "doesn't don't can't won't"
)
_DETERMINERS = word_set("a an the all no every each both our their its this these those most more less any")
_PREPOSITIONS = word_set(
    "of in on at to for by from with without via and or vs versus as into across over under between through "
    "about against among toward towards beyond within per than like"
)
_OPENERS = word_set("The This These Those Our Their Its In By For With As While When")
_QUESTION_WORDS = word_set("what why how when where which who whether")
_RELATIVES = word_set("that which who whose where when whether how why")
_VERBS = word_set(
    "achieve adapt affect allow analyse analyze appear apply argue assess assume beat become boost cause "
    "combine compare confirm consist contain converge create cut decline decrease define degrade "
    "demonstrate depend describe detect develop differ double drive drop eliminate emerge employ enable "
    "enhance ensure evaluate examine exceed exist explain explore extend facilitate fail fall find fix "
    "generalise generalize generate grow halve harm help hold hurt identify impair imply improve include "
    "incorporate increase indicate integrate introduce investigate involve lack lag lead learn leverage "
    "limit lower maintain make match matter mitigate need occur offer outperform perform pose predict "
    "present preserve prevent produce propose protect provide raise reach reduce rely remain represent "
    "require reveal rise save scale serve show slow solve speed stop struggle succeed suffer suffice "
    "suggest support surpass tend transfer triple use utilize vary win work yield"
)
"""Verbs in which research is told. Others are known by their endings alone."""
_ALSO_NOUNS = word_set(
    "cause cut decline decrease drive drop fall fix harm increase lag lead limit match need rise scale speed stop "
    "support transfer use win work yield"
)
_IRREGULAR_PAST = word_set("fell rose grew won led found made held became drove took gave")
_NO_PLURAL = re.compile(r"(?:ss|us|is|ics|['’]s|series|species|bias|bayes|lens|news|sports|systems)\Z")
_ABOUT_THE_TEXT = word_set(
    "paper work study article section summary overview contribution follow following below here key main major "
    "primary important several various some few many two three four five threefold twofold fourfold summarize "
    "summarise summarized summarised include including list point finding result approach method technique way "
    "aspect area factor step reason example specifically namely make present provide propose proposed researcher "
    "author address issue challenge overall particular briefly detail based use used"
)
"""Words with which a sentence announces what follows, and that say nothing about the subject."""
_SMALL_WORDS = STOP_WORDS | _PREPOSITIONS
_EMPTY_WORDS = STOP_WORDS | _ABOUT_THE_TEXT


def words_of(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if word[:1].isalnum()]


def has_quantity(text: str) -> bool:
    """Whether a text has a share, a ratio or a measured value. A count or a year is none."""
    return _QUANTITY.search(text) is not None


def without_quotations(text: str) -> str:
    """A text without what it has in double quotes, such as a paper's title."""
    return _QUOTATION.sub("", text)


def is_title_case(text: str) -> bool:
    """Whether every word but the small ones has a capital or a digit in it."""
    words = [word for word in words_of(text) if word not in _SMALL_WORDS]
    return (
        bool(words)
        and not text[:1].islower()
        and all(word != word.lower() or not word.isalpha() for word in words)
    )


def content_word_count(text: str) -> int:
    """How many words of a sentence are about its subject."""
    words = (word.lower() for word in words_of(text))
    return sum(not {word, word.removesuffix("s"), word.removesuffix("es")} & _EMPTY_WORDS for word in words)


def is_left_open(text: str) -> bool:
    """Whether a sentence that ends in a colon needs what follows to be a sentence at all."""
    last = "".join(words_of(text[-40:])[-1:]).lower()
    is_verb = last in _AUXILIARIES or _verb_form(last) in ("base", "third") or last in ("including", "namely")
    if last.removesuffix("s") in ("remain", "exist", "emerge", "occur", "differ", "matter"):
        return False
    return is_verb or last in _PREPOSITIONS or last in _RELATIVES or last in _SUBJECTS


def has_subject_and_verb(text: str) -> bool:
    """Whether a text has a main clause. "A model that finds moss" and "Finds moss" have none."""
    tokens = list(filter(None, _WORD.findall(text[:400])))
    words, in_capitals = [token.lower() for token in tokens], is_title_case(text[:400])
    if not words or (words[0] in _QUESTION_WORDS and "," not in words) or words[0] in _AUXILIARIES:
        return False
    if _verb_form(words[0]) == "third" and not any(map(_is_finite, words[1:2])):
        return False
    is_subordinate = False
    for place, word in enumerate(words):
        before, after = words[place - 1] if place else "", "".join(words[place + 1 : place + 2])
        if word in ",:;()" or (word in _RELATIVES and place):
            is_subordinate = word in _RELATIVES or word == "("
        if word in _SUBJECTS and after and not is_subordinate:
            if before in ",:;" or (word == "we" and words[0] in _PREPOSITIONS):
                return True
            is_subordinate = before not in _PREPOSITIONS  # "Tasks it has never seen"
        if is_subordinate or before == "to" or tokens[place] == "May":
            continue
        if place and (word in _AUXILIARIES or _is_main_verb(before, word, after, in_capitals)):
            return True
        if not in_capitals and _has_clause_endings(words[0], word, after, place > 0 or len(words) > 2):
            return True
    return False


def may_open_with_verb(text: str) -> bool:
    """Whether the first word may be a verb that lacks its subject, as in "Selects points at random"."""
    first, second = [*map(str.lower, words_of(text[:80])), "", ""][:2]
    return _is_plural(first) and not (
        _is_finite(second) or second in ("and", "that", "such") or second.endswith("ed")
    )


def stands_alone(text: str) -> bool:
    """Whether words after a label or a bullet say what they are about, as a sentence or a quotation does."""
    if text[0] in "\"“‘'":
        return True
    if text.startswith(("That the ", "That a ", "Whether ")):
        return False
    if has_subject_and_verb(text):
        return not may_open_with_verb(text)
    words = words_of(text[:400])
    return len(words) > 9 and words[0] in _OPENERS


def is_whole_sentence(text: str) -> bool:
    """Whether an item needs no stem: it stands alone, and has a capital and a full stop."""
    has_stop = text.rstrip("]0123456789[, ").endswith((".", "!", "?", '"', "”", ".)"))
    return has_stop and not text[0].islower() and stands_alone(text)


def opens_as_fragment(text: str) -> bool:
    """Whether a paragraph goes on from its heading, as "Combining data to cut errors." does."""
    first = "".join(words_of(text[:40])[:1]).lower()
    return not has_subject_and_verb(text) and (first.endswith("ing") or _verb_form(first) == "third")


def _is_finite(word: str) -> bool:
    return word in _AUXILIARIES or word in _PREPOSITIONS or _verb_form(word) in ("base", "past")


def _verb_form(word: str) -> str:
    if word in _VERBS:
        return "base"
    if word.endswith("s") and {word[:-1], word.removesuffix("es"), word.removesuffix("ies") + "y"} & _VERBS:
        return "third"
    is_past = word.endswith("ed") and {word[:-1], word[:-2], word[:-3]} & _VERBS
    return "past" if is_past or word in _IRREGULAR_PAST else ""


def _is_plural(word: str) -> bool:
    return len(word) > 3 and word.endswith("s") and word not in _SMALL_WORDS and not _NO_PLURAL.search(word)


def _is_main_verb(before: str, word: str, after: str, in_capitals: bool) -> bool:
    """Whether a word is one of the verbs in which results are told, and stands where a verb would."""
    if word in _CHANGES and not after and before.isalpha() and before not in _SMALL_WORDS:
        return True
    form = _verb_form(word)
    if (
        not form
        or before in _PREPOSITIONS
        or before in ("a", "an", "the", "our", "their", "its", ",", ":", "(")
    ):
        return False
    has_object = after.isalnum() and after not in ("of", "and", "or", "for", "vs")
    if not (after or in_capitals) and word.removesuffix("s") in ("fall", "rise", "drop", "decline"):
        return form == "third" or _is_plural(before)
    if {word, word[:-1]} & _ALSO_NOUNS and (not has_object or (in_capitals and after in _PREPOSITIONS)):
        return False
    if form == "past":  # Not "graph-based" or "newly developed", which describe a noun.
        return after not in ("by", "in", "for", "on", "(") and not in_capitals and not before.endswith("ly")
    return after not in ("of", "and") and (form == "third" or _is_plural(before))


def _has_clause_endings(first: str, word: str, after: str, is_long_enough: bool) -> bool:
    """Whether a word in -s or -ed has a word after it that no name of a thing would have.

    In "dropout confuses models" and "models confuse words" alike, that makes one of the two a verb.
    """
    if first.endswith("ing") or not is_long_enough or not after[:1].isalnum():
        return False
    if word.endswith("ed") and word != first:
        return after in _DETERMINERS or after.isdigit() or after == "that"
    is_modifier = (
        after in _PREPOSITIONS
        or after in _RELATIVES
        or after.endswith(("ing", "ed"))
        or after in ("such", *_SUBJECTS)
    )
    return _is_plural(word) and not is_modifier and (word != first or after not in _DETERMINERS)
