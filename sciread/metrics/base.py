"""What a metric declares, what it is given and what it gives back."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.scores import Direction
from sciread.text import sources

Combine = Literal["max", "mean"]
EMPTY = "the output is empty"
_ABSENT = {
    "reference": "no reference",
    "source": "no source",
    "related": "no related papers",
    "system_abstract": "this system wrote no single abstract for the paper",
}


class MetricResult(NamedTuple):
    value: float | None
    """None where the output could not be scored, and `note` then says why."""
    note: str = ""
    share_read: float | None = None
    retry: bool = False
    """The failure may pass, so the next run tries again."""


@dataclass(frozen=True)
class MetricInput:
    """One output, with all that a metric may read."""

    paper: Paper
    output: Output
    system_abstract: str = ""
    """What the same system wrote for the task `abstract` of this paper."""

    @property
    def text(self) -> str:
        return self.output.text

    @cached_property
    def references(self) -> tuple[str, ...]:
        """Never the text that the output itself was taken from."""
        output = self.output
        found = sources.references(self.paper, output)
        if not output.copy_of:
            return found
        if output.listed and output.text.split() == " ".join(found).split():
            return ()
        return tuple(text for text in found if text.split() != output.text.split())

    @cached_property
    def parts(self) -> tuple[sources.SourcePart, ...]:
        found = sources.source_parts(self.paper, self.output)
        return tuple(part for part in found if part.field != self.output.copy_of)

    @cached_property
    def source(self) -> str:
        return "\n\n".join(part.text for part in self.parts)

    @property
    def overview(self) -> str:
        """The title and abstract. The full text stands in where the task's source has no abstract."""
        parts = dict(self.parts)
        return f"{parts.get('title', '')} {parts.get('abstract') or parts.get('source', '')}".strip()

    def texts(self, name: str) -> tuple[str, ...]:
        """The texts of one of a metric's `inputs`. Empty where the study lacks it."""
        if name == "reference":
            return self.references
        if name == "source":
            return tuple(part.text for part in self.parts)
        if name == "related":
            return tuple(map(repr, self.paper.related))
        if name == self.output.copy_of:
            return ()
        value = self.system_abstract if name == "system_abstract" else getattr(self.paper, name)
        return tuple(text for text in ((value,) if isinstance(value, str) else value) if text.strip())

    def lacks(self, metric: Metric) -> str:
        """Why the metric cannot score this output, if that is plain without running it."""
        if not self.text.strip() and not metric.scores_empty:
            return EMPTY
        for name in metric.inputs:
            if not self.texts(name):
                if name == "reference" and sources.references(self.paper, self.output):
                    return "the output is the reference itself"
                if name == self.output.copy_of:
                    return f"the output is the paper's {name} itself"
                return _ABSENT.get(name, f"the paper has no {name}")
        return ""

    def digest(self, inputs: Sequence[str]) -> str:
        """Changes when the output or one of these inputs does."""
        groups = [(self.text,), *map(self.texts, inputs)]
        joined = "\x1d".join("\x1e".join(group) for group in groups)
        return hashlib.sha256(joined.encode(errors="surrogatepass")).hexdigest()[:16]


@dataclass(frozen=True)
class Settings:
    """The choices of one run, as one metric sees them."""

    references: Combine = "max"
    model: str = ""
    """The hub name or folder to load: the metric's default unless the user named another."""
    layer: int | None = None
    trust_code: bool = False
    """Whether a model may run code from its own repository."""
    survey: Any = None
    """What the metric's `survey` returned."""
    chat: Any = None
    """The `conversation.Chat`, for metrics that declare `chat`."""


class Model(NamedTuple):
    name: str
    megabytes: int
    layer: int | None = None
    """For a metric that reads one layer."""
    own_code: bool = False
    """Loading it runs code from its repository."""


Scorer = Callable[[Sequence[MetricInput], Settings], Sequence[MetricResult]]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    family: str
    score: Scorer = field(repr=False)
    """Gets only items that have all of `inputs`. SciReadError stops the metric; others fail an output."""
    inputs: tuple[str, ...] = ()
    """Needed besides the output: "reference", "source", "system_abstract" or a paper field."""
    optional_inputs: tuple[str, ...] = ()
    direction: Direction = "higher"
    low: float | None = 0.0
    high: float | None = 1.0
    variant: str = ""
    """The fixed settings, for the signature. Change it with any change to the values."""
    detail: Callable[[Settings, str], str] | None = None
    """The part of the signature that is known only in a run, given the task."""
    model: Model | None = None
    chat: bool = False
    """Asks the chat model, and so never leaves the coordinating process."""
    tasks: tuple[str, ...] = ()
    """The only tasks that it applies to. Empty for all."""
    combines: bool = True
    """Whether `--references` changes it, if it reads references."""
    scores_empty: bool = False
    plugin: bool = False
    by_name_only: bool = False
    """A variant that its family's name does not select."""
    missing: Callable[[], str] | None = None
    """How to install what it needs, or "" if that is there."""
    survey: Callable[[Iterable[MetricInput]], Mapping[str, Any]] | None = None
    """Reads the whole study first, for a metric whose values depend on a corpus."""

    @property
    def reads(self) -> tuple[str, ...]:
        return self.inputs + self.optional_inputs


def each(score: Callable[[MetricInput, Settings], MetricResult]) -> Scorer:
    """The `Scorer` of a metric that gains nothing from batches."""
    return lambda items, settings: [score(item, settings) for item in items]


def combine(results: Sequence[MetricResult], how: Combine) -> MetricResult:
    """One result from those against each reference. References that could not be used are left out."""
    scored = [(result.value, result) for result in results if result.value is not None]
    if len(scored) < 2:
        return scored[0][1] if scored else results[0]
    best = max(scored, key=lambda pair: pair[0])[1]
    shares = [result.share_read for _, result in scored if result.share_read is not None]
    share = min(shares, default=None)
    if how == "max":
        return best._replace(share_read=share)
    # Summed in order, as rouge-score's users do, because the last bit decides ties between ranks.
    total = 0.0
    for value, _ in scored:
        total += value
    return MetricResult(total / len(scored), best.note and f"closest reference: {best.note}", share)


def against_references(
    items: Sequence[MetricInput],
    settings: Settings,
    score: Callable[[list[tuple[str, str]]], Sequence[MetricResult]],
) -> list[MetricResult]:
    """Score each distinct (output, reference) pair once, all in one call, and combine them by output."""
    pairs = list(dict.fromkeys((item.text, reference) for item in items for reference in item.references))
    found = dict(zip(pairs, score(pairs), strict=True))
    return [
        combine([found[item.text, reference] for reference in item.references], settings.references)
        for item in items
    ]


def windowed(metric: Metric, score: Scorer) -> Metric:
    """The variant of a metric that reads all of a text that its model would cut."""
    return replace(
        metric,
        name=f"{metric.name}_windowed",
        title=f"{metric.title}, windowed",
        score=score,
        variant=f"{metric.variant}|windowed",
        by_name_only=True,
    )


def finite(result: MetricResult) -> MetricResult:
    if result.value is None or math.isfinite(result.value):
        return result
    return MetricResult(None, f"the metric gave {result.value}")
