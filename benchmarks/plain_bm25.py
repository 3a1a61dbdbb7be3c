"""The simple baseline for evidence: textbook BM25 over sentences, with lower-cased words and no stop words."""

import math
import re
from collections import Counter

from sciread.text.terms import STOP_WORDS


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def content_words(text: str) -> list[str]:
    return [word for word in tokens(text) if word not in STOP_WORDS]


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n+", text)


class PlainBM25:
    def __init__(self, texts: list[str], k1: float = 1.5, b: float = 0.75) -> None:
        self.k1 = k1
        self.counts = [Counter(content_words(text)) for text in texts]
        lengths = [counts.total() for counts in self.counts]
        mean = sum(lengths) / len(lengths) or 1
        self.norms = [k1 * (1 - b + b * length / mean) for length in lengths]
        self.holding = Counter(word for counts in self.counts for word in counts)

    def rank(self, claim: str, limit: int = 5) -> list[int]:
        size = len(self.counts)
        weights = {
            word: math.log(1 + (size - self.holding[word] + 0.5) / (self.holding[word] + 0.5))
            for word in content_words(claim)
            if word in self.holding
        }
        scores = [
            sum(
                w * counts[word] * (self.k1 + 1) / (counts[word] + norm)
                for word, w in weights.items()
                if word in counts
            )
            for counts, norm in zip(self.counts, self.norms, strict=True)
        ]
        return sorted(range(size), key=scores.__getitem__, reverse=True)[:limit]
