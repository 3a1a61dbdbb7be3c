"""Words reduced to the terms on which a claim and its source are compared.

The stemmer is a few suffix rules, because importing NLTK's would hold up the annotation screen for seconds.
"""

import re
import unicodedata
from collections.abc import Iterator

from sciread.text.sentences import word_set

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
_DIGITS = r"\d+(?:,\d{3}(?!\d))*(?:(?<!\d\.\d)(?<!\d\.\d\d)\.\d++(?!\.\d))?"
_SMALL_DIGITS = "⁰¹²³⁴-⁹₀-₉"
_LETTER = rf"[^\W\d_{_UNSPACED}{_SMALL_DIGITS}]"
WORD = re.compile(rf"{_DIGITS}|{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*|[{_SMALL_DIGITS}]+|[{_UNSPACED}]")
"""A number, a run of letters, or one character of a script that is written without spaces."""
_ASCII_WORD = re.compile(rf"[a-z]+|{_DIGITS}")
_LOWER_OR_BLANK = bytes(
    ord(each.lower() if each.isalpha() else "0" if each.isdigit() else " ") for each in map(chr, range(128))
).ljust(256)
_NON_ASCII_LETTER = re.compile(r"[^\W\x00-\x7f]|[\u0300-\u036f]")

STOP_WORDS = word_set(
    "a about above after again against all also am among an and any are as at be because been before being "
    "between both but by can could did do does doing during each either for from further had has have "
    "having he her here hers herself him himself his how however i if in into is it its itself just may me "
    "might moreover furthermore additionally must my no nor not of off on once onto or other our ours out "
    "over own s same shall she should so some such t than that the their theirs them themselves then there "
    "these they this those through thus to too under until up upon us very via was we well were what when "
    "where whereas whether which while who whom whose why will with within would you your ll re ve n d m"
)
_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_CARDINALS.split())} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS.split())
}
_BASE_FORMS = dict(
    pair.split(":")
    for pair in word_set(
        "jan:january feb:february apr:april aug:august sep:september sept:september oct:october "
        "nov:november dec:december won:win led:lead found:find made:make built:build began:begin begun:begin "
        "gave:give given:give took:take taken:take wrote:write written:write became:become held:hold "
        "ran:run chose:choose chosen:choose drew:draw drawn:draw grew:grow grown:grow fell:fall lost:lose "
        "shown:show known:know seen:see saw:see told:tell said:say sold:sell taught:teach bought:buy "
        "brought:bring spent:spend sent:send paid:pay met:meet came:come went:go gone:go died:die dies:die "
        "children:child women:woman men:man corpora:corpus criteria:criterion matrices:matrix "
        "reduction:reduce reductions:reduce production:produce analyses:analysis "
        "used:use uses:use using:use learnt:learn"
    )
)
_PLURAL = re.compile(r"(?<=...)(?<![sui])s\Z")
_ENDING = re.compile(
    r"(?<=....)(?:i[sz]ation|i[sz](?:ing|ed|e)|ically|ical|ation|at(?:ing|ed|e|ive|or)|ment|ness|ity|itie|ion|"
    r"ively|ive|ally|al|ly|ic|ance|ence|ant|ent|er|or)\Z|(?<=...)(?:ing|ied|ie|ed|e|y)\Z"
)
_MAX_STEM_CHARS = 7
_MAX_CACHED_TERMS = 200_000


def fold(text: str) -> str:
    """The text in lower case, with ligatures undone and the accents of Latin and Greek letters dropped."""
    if text.isascii():
        return text.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())


def _stem(word: str) -> str:
    word = fold(word)
    if word in STOP_WORDS:
        return ""
    if word[:1].isdigit():
        digits = word.replace(",", "")
        return digits.rstrip("0").rstrip(".") if digits.count(".") == 1 else digits.lstrip("0") or "0"
    if word in NUMBER_WORDS:
        return str(NUMBER_WORDS[word])
    stem = _ENDING.sub("", _PLURAL.sub("", _BASE_FORMS.get(word, word)[:40]), count=1)
    if len(stem) > 3 and stem[-1] == stem[-2]:  # "stopp", from "stopped".
        stem = stem[:-1]
    return stem[:_MAX_STEM_CHARS]


class _TermCache(dict[str, str]):
    """A cache that is read at the speed of a plain dictionary."""

    def __missing__(self, word: str) -> str:
        if len(self) >= _MAX_CACHED_TERMS:
            self.clear()
        self[word] = reduced = _stem(word)
        return reduced


term = _TermCache().__getitem__
"""What a word is compared as: "prunes" as "prun", "twelve" as "12", and a stop word as ""."""


def words(text: str) -> list[str]:
    """The words and numbers of a text, in lower case."""
    if not text.isascii() and _NON_ASCII_LETTER.search(text):
        return WORD.findall(text.lower())
    # Most sentences have no digit, and splitting those takes a third of the pattern's time.
    letters = text.encode("ascii", "replace").translate(_LOWER_OR_BLANK).decode()
    return _ASCII_WORD.findall(text.lower()) if "0" in letters else letters.split()


def terms(text: str) -> list[str]:
    """The terms of a text in order, without its stop words."""
    return list(filter(None, map(term, words(text))))


def placed_terms(text: str) -> Iterator[tuple[str, int, int]]:
    """The term of each word, empty for a stop word, with the word's offsets."""
    return ((term(match.group()), *match.span()) for match in WORD.finditer(text))
