"""What the English words of a question's options suggest: which end is the good one, and degrees of support.

These are guesses. They raise a doubt or word a suggestion, and never decide what a label counts as.
"""

import re

from sciread.records.protocol import Question, Support
from sciread.records.units import UnitKind

_SUPPORT_WORDS = "supported grounded faithful entailed entailment attributable factual"
_GOOD = frozenset(
    f"{_SUPPORT_WORDS} good great excellent perfect best better correct accurate consistent fluent clear coherent"
    " relevant complete covered acceptable adequate helpful useful grammatical readable informative valid pass"
    " support supports".split()
)
_BAD = frozenset((
    "bad", "poor", "terrible", "awful", "worst", "worse", "wrong", "missing", "fail", "hallucinated", "hallucination",
    "hallucinations", "contradicted", "contradiction", "contradicts", "refuted", "fabricated", "invented", "error",
    "errors", "erroneous", "misleading", "toxic", "severe",
))  # fmt: skip
_NEGATIONS = frozenset({"not", "no", "non", "never", "without", "free"})
_HEDGES = frozenset({"partial", "partially", "partly", "part", "somewhat", "mostly", "half"})
_YES_OR_NO = {"yes": 1, "true": 1, "no": -1, "false": -1}


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+", text.casefold())


def _word_merit(word: str) -> int:
    if word in _GOOD:
        return 1
    return -(word in _BAD or re.sub(r"^(un|in|ir|im|non|dis)", "", word) in _GOOD)


def _merit(text: str) -> int:
    """1 if the words praise, -1 if they blame, and 0 if they do neither or both."""
    words = _words(text)
    merits = set(map(_word_merit, words)) - {0}
    if len(merits) != 1:
        return 0
    return merits.pop() * (1 if _NEGATIONS.isdisjoint(words) else -1)


def _option_merit(question: Question, option: str) -> int:
    """As `_merit`. Yes is as good as what the question asks about, and a number as its anchor."""
    words = _words(option)
    if len(words) == 1 and words[0] in _YES_OR_NO:
        return _YES_OR_NO[words[0]] * _merit(f"{question.name} {question.prompt}")
    anchor = question.anchors.get(option, "")
    return _merit(option if words or len(anchor.split()) > 3 else anchor)


def apparent_direction(question: Question) -> int:
    """1 if the options seem to run worst to best, -1 if best to worst, and 0 if their words do not tell."""
    if question.form != "one option":
        return 0
    first, last = (_option_merit(question, question.options[end]) for end in (0, -1))
    return last if first == -last else 0


def seems_best_first(question: Question) -> bool:
    """Whether a question's means would seem to rank the worst system first."""
    return question.ordered and not question.is_support and apparent_direction(question) < 0


def order_doubt(question: Question) -> str:
    """The warning about a question that `seems_best_first`."""
    first, last = question.options[0], question.options[-1]
    mend = f"list them from {last} to {first}"
    if question.has_numbers:
        mend = "rename the numbers to words, and in a second change list those worst first"
    if mapping := suggested_support(question):
        mend = f"add to the question {mapping}"
    return (
        f"The options of {question.name} seem to be listed best first, but they count as worst to best: {first} "
        f"lowest and {last} highest. So a higher mean is not called better. To mend it, {mend}"
    )


def suggested_support(question: Question) -> str:
    """The `support:` setting that a claim question's words suggest, as YAML. Empty if they leave any doubt."""
    asks = _words(" ".join([question.name, question.prompt, *question.options]))
    if (
        question.unit is not UnitKind.CLAIM
        or question.form != "one option"
        or not any(re.search("support|ground|faith|entail", word) for word in asks)
    ):
        return ""
    pairs = []
    for option in question.options:
        merit = _option_merit(question, option)
        if not _HEDGES.isdisjoint(_words(option)):
            meaning = Support.PARTIAL
        elif merit:
            meaning = Support.SUPPORTED if merit > 0 else Support.UNSUPPORTED
        else:
            return ""
        quoted = option if re.fullmatch(r"[\w ]+", option) else "'" + option.replace("'", "''") + "'"
        pairs.append(f"{quoted}: {meaning.word}")
    return f"support: {{{', '.join(pairs)}}}"
