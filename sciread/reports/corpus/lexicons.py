"""The words and phrases that are counted: SciZoom's, and the inflected forms of any list."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

HEDGES = (
    "may",
    "might",
    "could",
    "possibly",
    "potentially",
    "suggest",
    "indicate",
    "appear",
    "seem",
    "likely",
)
ASSERTIVES = ("demonstrate", "achieve", "outperform", "prove", "show", "establish", "confirm")
FORMULAIC = (
    "novel framework that",
    "recent advancements in",
    "extensive experiments across",
    "address this gap",
    "building on this",
    "emerged as promising",
    "emerged as a promising",
    "analysis reveals that",
    "existing methods often",
)
"""SciZoom's Table 9. Its "emerged as promising" may be "emerged as a promising" without one-letter words."""
Forms = Literal["exact", "inflected"]
"""Whether a list's words are counted as they stand, or with their inflections."""
FORMS: tuple[Forms, ...] = ("exact", "inflected")

# Modal verbs and other words whose regular "forms" are different words: cans, wills, mighted, fared.
_UNINFLECTED = frozenset(
    {"may", "might", "could", "can", "will", "would", "shall", "should", "must", "ought", "far"}
)
_ADVERB = re.compile(r"(?<!\bimp)(?<!\bapp)(?<!\bre)(?<!\bsupp)(?<!\bcomp)(?<!\bmultip)(?<!\brep)ly$")
_IRREGULAR = {
    "be": "am is are was were been being",
    "bring": "brought",
    "feel": "felt",
    "find": "found",
    "give": "gave given",
    "have": "has had",
    "hold": "held",
    "know": "knew known",
    "lead": "led",
    "make": "made",
    "mean": "meant",
    "prove": "proven",
    "say": "said",
    "see": "saw seen seeing",
    "show": "shown",
    "take": "took taken",
    "think": "thought",
    "understand": "understood",
}


def _inflections(word: str) -> Iterator[str]:
    """A word with -s, -ed and -ing. A form that English lacks does no harm: no text has it."""
    yield word
    if word in _UNINFLECTED or _ADVERB.search(word) or not word.isalpha():
        return
    yield from _IRREGULAR.get(word, "").split()
    if len(word) < 3:
        return
    if re.search(r"[^aeiou]y$", word):
        yield from (word[:-1] + "ies", word[:-1] + "ied", word + "ing")
        return
    yield word + ("es" if re.search(r"(?:[sxzo]|[cs]h)$", word) else "s")
    stems = [word if word.endswith("ee") else word.removesuffix("e")]
    if re.search(r"[^aeiou][aeiou][bdglmnprt]$", word):
        # One syllable always doubles (plan, planned). More do if the last is stressed (infer, but limit).
        doubled, syllables = word + word[-1], len(re.findall(r"[aeiou]+", word))
        stems = [doubled, *stems] if syllables > 1 else [doubled]
    for stem in stems:
        yield from (stem.removesuffix("e") + "ed", stem + "ing")


def expand_word_list(entries: Sequence[str], forms: Forms) -> list[str]:
    """A word list as it is counted. In a phrase it is the first word that is inflected."""
    cleaned = [entry.lower().split() for entry in entries]
    if forms == "inflected":
        cleaned = [[form, *rest] for first, *rest in cleaned for form in _inflections(first)]
    return list(dict.fromkeys(" ".join(words) for words in cleaned))
