"""The words and phrases that are counted: SciZoom's, and the inflected forms of any list."""

import re
from collections.abc import Iterator, Sequence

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
FORMS = ("exact", "inflected")

# Modal verbs and other words whose regular "forms" are different words: cans, wills, mighted, fared.
_FIXED = frozenset(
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


def _forms(word: str) -> Iterator[str]:
    """A word with -s, -ed and -ing. A form that English lacks does no harm: no text has it."""
    yield word
    if word in _FIXED or _ADVERB.search(word) or not word.isalpha():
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
        stems = [word + word[-1], *stems * (len(re.findall(r"[aeiou]+", word)) > 1)]
    for stem in stems:
        yield from (stem.removesuffix("e") + "ed", stem + "ing")


def in_form(entries: Sequence[str], forms: str) -> list[str]:
    """A word list as it is counted. In a phrase it is the first word that is inflected."""
    cleaned = [entry.lower().split() for entry in entries]
    if forms == "inflected":
        cleaned = [[form, *rest] for first, *rest in cleaned for form in _forms(first)]
    return list(dict.fromkeys(" ".join(words) for words in cleaned))
