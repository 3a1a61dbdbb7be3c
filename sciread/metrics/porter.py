"""Porter's stemmer with NLTK's extensions, which rouge-score and METEOR use.

It gives NLTK's stems. NLTK takes seconds to import, and its stemmer would be most of ROUGE's time.
"""

from collections.abc import Callable


def _table(pairs: str) -> dict[str, str]:
    """A mapping from "old>new" pairs. A lone "old" is replaced by nothing."""
    return {old: new for old, _, new in (pair.partition(">") for pair in pairs.split())}


_IRREGULAR = _table(
    "sky>sky skies>sky dying>die lying>lie tying>tie news>news inning>inning innings>inning outing>outing "
    "outings>outing canning>canning cannings>canning howe>howe proceed>proceed exceed>exceed succeed>succeed"
)
_DOUBLE_SUFFIXES = _table(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e ousli>ous "
    "ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive "
    "biliti>ble fulli>ful"
)
_DERIVATIONS = _table("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_ENDINGS = _table("al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize")
_VOWEL_KINDS = dict.fromkeys("aeiou", "v") | {"y": "y"}
_LETTER_KINDS = "".join(_VOWEL_KINDS.get(chr(byte), "c") for byte in range(256)).encode()


def _shape(word: str) -> str:
    """The word with c for each consonant and v for each vowel. A y is a vowel only after a consonant."""
    shape = word.encode("ascii", "replace").translate(_LETTER_KINDS).decode()
    if "y" not in shape:
        return shape
    kinds = [""]
    for kind in shape:
        if kind == "y":
            kinds.append("v" if kinds[-1] == "c" else "c")
        else:
            kinds.append(kind)
    return "".join(kinds)


def _measure(word: str) -> int:
    """Porter's m: how often a vowel is followed by a consonant."""
    return _shape(word).count("vc")


def _is_short(word: str) -> bool:
    """Whether the word is one syllable that ends like "hop", and so needs an e to be long."""
    shape = _shape(word)
    return shape == "vc" or (shape.count("vc") == 1 and shape.endswith("cvc") and word[-1] not in "wxy")


def _step(rules: dict[str, str], min_measure: int) -> Callable[[str], str]:
    """A step that replaces the longest suffix that fits, if what is left has at least this measure."""
    suffixes = tuple(sorted(rules, key=len, reverse=True))

    def apply(word: str) -> str:
        if not word.endswith(suffixes):
            return word
        suffix = next(filter(word.endswith, suffixes))
        rest = word.removesuffix(suffix)
        return rest + rules[suffix] if _measure(rest) >= min_measure else word

    return apply


_step2, _step3, _step4 = _step(_DOUBLE_SUFFIXES, 1), _step(_DERIVATIONS, 1), _step(_ENDINGS, 2)


def _uninflected(word: str) -> str:
    """Porter's steps 1a and 1b: the word without a plural ending, -ed or -ing."""
    if word.endswith(("ies", "ied")):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("sses"):
        return word[:-2]
    if word.endswith("s") and not word.endswith("ss"):
        return _uninflected(word[:-1])
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    rest = word[:-3] if word.endswith("ing") else word.removesuffix("ed")
    if rest == word or "v" not in _shape(rest):
        return word
    if rest[-2:] == 2 * rest[-1] and _shape(rest)[-1] == "c":
        return rest if rest[-1] in "lsz" else rest[:-1]
    return rest + "e" if rest.endswith(("at", "bl", "iz")) or _is_short(rest) else rest


def stem(word: str) -> str:
    if len(word) <= 2:
        return word.lower()
    word = word.lower()
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    word = _uninflected(word)
    if word.endswith("y") and len(word) > 2 and _shape(word)[-2] == "c":
        word = word[:-1] + "i"
    if word.endswith("alli") and _measure(word[:-4]):
        word = word[:-2]
    word = _step3(word[:-1] if word.endswith("logi") and _measure(word[:-3]) else _step2(word))
    word = word[:-3] if word.endswith(("sion", "tion")) and _measure(word[:-3]) > 1 else _step4(word)
    if word.endswith("e") and _measure(word[:-1]) and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word[:-1]) > 1 else word
