"""Taking people's names, and what tells of a machine, out of texts that are to be published."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping

ADDRESS = "[address]"

_LETTER = "[A-Za-zÀ-ÖØ-öø-ɏͰ-ԯḀ-ỿ]"
"""A letter of a script that parts its words. In others, a name may stand in the midst of letters."""
_LETTER_OR_DIGIT = f"[0-9{_LETTER[1:]}"
_NAME_PART_BREAK = re.compile(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z][a-z])")
_MIN_PART_LETTERS = 3
"""A shorter part of a name is looked for only with its capital."""
_MIN_INFLECTED_LETTERS = 4
_UPPER, _LOWER = "A-ZÀ-ÖØ-ÞЀ-Я", "a-zß-öø-ÿā-ſа-џ"
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})
_NO_NAMES = frozenset(
    {
        "and", "annotator", "coder", "crowd", "del", "den", "der", "expert", "first", "gold", "guest", "human",
        "judge", "labeler", "labeller", "lead", "pass", "pilot", "prof", "rater", "review", "reviewer", "round",
        "second", "student", "team", "test", "the", "user", "van", "von", "worker",
        "al", "an", "as", "at", "be", "de", "do", "dr", "el", "go", "he", "if", "in", "is", "it", "la", "le",
        "me", "mr", "ms", "my", "no", "of", "on", "or", "so", "to", "we",
    }
)  # fmt: skip
"""Words that are often what an annotator is called, or a part of it, and seldom name anyone."""
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}")
_URL = re.compile(r"\b(?:https?|wss?|tcp|file)://[^\s|\"'<>)]*[^\s|\"'<>).,;]")
_PRIVATE_URL = re.compile(
    r"://(?:[^/.]*|[\d.]+|[^/]*[:@][^/]*|[^/]*\.(?:local|internal|lan))(?:/|$)"
    r"|/v1(?:/|$)|[?&#][\w-]*(?:key|token|secret|sig)",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?<![\w/.)\]}<])(?:~?/(?:[\w.@+-]+/)+|[A-Za-z]:[\\/](?:[\w .@+-]+[\\/])+)(?=[\w.@+-])")
_KEY = re.compile(r"\b(?:sk-|hf_|Bearer )[\w-]{16,}")
_SECRET_FIELD = re.compile(
    r"(?:.*[\W_])?(?:api_?key|authorization|password|secret|(?:access|auth|api)_token|base_url|endpoint|headers)",
    re.IGNORECASE,
)


def without_machine_details(text: str) -> str:
    """A text without endpoints and keys, and with files' names in place of their paths."""
    if "/" in text or "\\" in text:
        text = _URL.sub(lambda url: ADDRESS if _PRIVATE_URL.search(url[0]) else url[0], text)
        text = _PATH.sub("", text)
    return _KEY.sub("[key]", text)


def is_secret_field(name: str) -> bool:
    """Whether a column or a setting of this name holds a key or an endpoint."""
    return bool(_SECRET_FIELD.fullmatch(name))


def _parts(name: str) -> Iterator[str]:
    """The words by which someone may be called: Ana and Lopez, of "Ana Lopez" or ana.lopez2@example.org."""
    for part in _NAME_PART_BREAK.split(name.partition("@")[0]):
        word = part.rstrip("0123456789")
        if word.isalpha() and len(word) > 1 and word.lower() not in _NO_NAMES:
            yield word


def _spellings(word: str) -> set[str]:
    """A word in lower case: as it is, with its accents apart, without them, and with umlauts spelt out."""
    apart = unicodedata.normalize("NFD", word)
    bare = re.sub("[\u0300-\u036f]", "", apart)
    return {each.lower() for each in (word, apart, bare, word.lower().translate(_UMLAUTS))}


def _any_of(words: Iterable[str]) -> str:
    """A pattern for some words, the longest first."""
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"


class NameFinder:
    """Finds some people's names in texts, in any case, whole or by a part.

    A name of one letter, or of none, is also a word or a number, and is not looked for. Nor is a mere role.
    """

    def __init__(self, stand_ins: Mapping[str, str], unnamed: str) -> None:
        """`stand_ins` has what replaces each name. `unnamed` replaces a part that several names share."""
        self._unnamed = unnamed
        names = [name for name in stand_ins if len(name) > 1 and any(map(str.isalpha, name))]
        names = [name for name in names if name.lower() not in _NO_NAMES]
        self._stand_ins: dict[str, str] = {}
        for name in names:
            for word in (word for part in _parts(name) for word in _spellings(part)):
                is_shared = self._stand_ins.get(word, stand_ins[name]) != stand_ins[name]
                self._stand_ins[word] = unnamed if is_shared else stand_ins[name]
        # With its capital, a part is a name also in JMüller, ZhangWei, Josés and Иванова.
        inflected = _any_of(
            word.capitalize() for word in self._stand_ins if len(word) >= _MIN_INFLECTED_LETTERS
        )
        self._capitalised = re.compile(
            f"(?:({inflected})(?:s|[а-я]{{1,2}})?|({_any_of(map(str.capitalize, self._stand_ins))}))"
            f"(?![{_LOWER}]|[{_UPPER}]{{2}})"
        )
        parts = [word for word in self._stand_ins if len(word) >= _MIN_PART_LETTERS]
        whole = {word: stand_ins[name] for name in names for word in _spellings(name)}
        self._stand_ins |= whole
        words = _any_of([*parts, *whole])
        # "ana2" names Ana. A hash that happens to hold ada, or e1, names nobody.
        ending = f"(?:{words})(?!(?<={_LETTER})[0-9]*{_LETTER}|(?<=[0-9]){_LETTER_OR_DIGIT})"
        self._in_lower_case = re.compile(ending)  # Ten times as fast, and rules most texts out.
        self._mention = re.compile(f"(?!(?<={_LETTER_OR_DIGIT}){_LETTER}){ending}", re.IGNORECASE)

    def found_in(self, text: str) -> set[str]:
        """The names and parts of names in a text, in lower case."""
        found = self._mention.findall(text) if self._in_lower_case.search(text.lower()) else []
        return {word.lower() for word in (*found, *map("".join, self._capitalised.findall(text)))}

    def unnamed(self, text: str) -> str:
        """A text with stand-ins for the names, and without e-mail addresses."""
        if "@" in text:
            text = _EMAIL.sub(ADDRESS, text)
        if self._in_lower_case.search(text.lower()):
            text = self._mention.sub(self._stand_in, text)
        return self._capitalised.sub(self._stand_in, text)

    def _stand_in(self, match: re.Match[str]) -> str:
        return self._stand_ins.get(match[match.lastindex or 0].lower(), self._unnamed)
