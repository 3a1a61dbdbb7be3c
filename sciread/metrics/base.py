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
from sciread.records.protocol import SourceChoice
from sciread.records.scores import Direction
from sciread.text import sources
from sciread.text.markup.set_aside import answer_text, find_set_aside

CombineRule = Literal["max", "mean"]
"""How the scores against several references become one."""
_EMPTY_OUTPUT = "the output is empty"
ONLY_REASONING = "the output is empty but for reasoning or tokens"
SET_ASIDE = "reasoning and tokens set aside"
"""Ends every signature in a study where any output has either."""
_ABSENT_INPUT_NOTES = {
    "reference": "no reference",
    "source": "no source",
    "related": "no related papers",
    "system_abstract": "this system wrote no single abstract for the paper",
}


class MetricResult(NamedTuple):
    """What a metric gives for one output."""

    value: float | None
    """None where the output could not be scored, and `note` then says why."""
    note: str = ""
    share_read: float | None = None
    """How much of the texts the metric read, from 0 to 1, where it may have read less than all."""
    retry: bool = False
    """Whether the failure may pass, so that the next run should try again."""
    is_sampled: bool = False
    """Whether a chat model answered at its server's temperature, which the signature must then say."""


@dataclass(frozen=True)
class MetricInput:
    """One output, with all that a metric may read."""

    paper: Paper
    output: Output
    system_abstract: str = ""
    """What the same system wrote for the task `abstract` of this paper, without reasoning and tokens."""
    source_choice: SourceChoice = "inputs"
    """Only the judge of the protocol's questions follows the protocol. Metrics read the task's inputs."""

    @cached_property
    def text(self) -> str:
        """What is scored: the output without its reasoning and tokens, and with all other markup."""
        return answer_text(self.output.text)

    @property
    def is_only_reasoning(self) -> bool:
        return bool(self.output.text) and not self.text

    @property
    def empty_note(self) -> str:
        """What to say of an output that has no text to score. Empty for any other."""
        if self.text.strip():
            return ""
        return ONLY_REASONING if self.is_only_reasoning else _EMPTY_OUTPUT

    @cached_property
    def references(self) -> tuple[str, ...]:
        """The texts to compare the output with, never the one that it was itself taken from."""
        output = self.output
        found = sources.references(self.paper, output)
        if output.copy_of:
            if output.listed and output.text.split() == " ".join(found).split():
                return ()
            found = tuple(text for text in found if text.split() != output.text.split())
        if self.text == output.text:
            return found
        # A reference that went through the same tokenizer has the same tokens, which would count as missed.
        tokens = _set_aside(output.text)
        return tuple(answer_text(text) if tokens & _set_aside(text) else text for text in found)

    @cached_property
    def parts(self) -> tuple[sources.SourcePart, ...]:
        """The fields of the source, without the one that the output was taken from."""
        found = sources.source_parts(self.paper, self.output, self.source_choice)
        return tuple(part for part in found if part.field != self.output.copy_of)

    @cached_property
    def source(self) -> str:
        return "\n\n".join(part.text for part in self.parts)

    @property
    def title_and_abstract(self) -> tuple[str, str]:
        """Those of the task's source. The full text stands in where that has no abstract."""
        parts = dict(self.parts)
        return parts.get("title", ""), parts.get("abstract") or parts.get("source", "")

    @property
    def overview(self) -> str:
        """The title and abstract as one text."""
        return " ".join(self.title_and_abstract).strip()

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
        texts = (value,) if isinstance(value, str) else value
        return tuple(text for text in texts if text.strip())

    def skip_reason(self, metric: Metric) -> str | None:
        """Why the metric cannot score this output, if that is plain without running it."""
        if self.empty_note and not metric.scores_empty:
            return self.empty_note
        for name in metric.inputs:
            if not self.texts(name):
                if name == "reference" and sources.references(self.paper, self.output):
                    return "the output is the reference itself"
                if name == self.output.copy_of:
                    return f"the output is the paper's {name} itself"
                return _ABSENT_INPUT_NOTES.get(name, f"the paper has no {name}")
        return None

    def digest(self, metric: Metric) -> str:
        """A hash that changes when anything that a metric reads does."""
        groups = [(self.text,), *map(self.texts, metric.reads)]
        if metric.reading and (reading := metric.reading(self)):
            groups.append((reading,))
        joined = "\x1d".join("\x1e".join(group) for group in groups)
        return hashlib.sha256(joined.encode(errors="surrogatepass")).hexdigest()[:16]


def _set_aside(text: str) -> set[str]:
    return {text[start:end] for start, end, _ in find_set_aside(text)}


@dataclass(frozen=True)
class MetricSettings:
    """The choices of one run, as one metric sees them."""

    references: CombineRule = "max"
    model: str = ""
    """The hub name or folder to load: the metric's default unless the user named another."""
    layer: int | None = None
    trust_code: bool = False
    """Whether a model may run code from its own repository."""
    survey: Any = None
    """What the metric's `survey` returned."""
    chat: Any = None
    """The `conversation.Chat`, for metrics that declare `chat`."""
    server: Any = None
    """The `TextEmbedder` that answers in place of a local `model`, for metrics that are `servable`."""
    sets_aside: bool = False
    """Whether any output of the study has reasoning or tokens. It changes the signature, and no value."""


class DefaultModel(NamedTuple):
    """The model that a metric loads unless the user names another."""

    name: str
    megabytes: int
    layer: int | None = None
    """The layer to read, for a metric that reads one."""
    cannot_load: str = ""
    """Why it can be used only through a server, if so."""


Scorer = Callable[[Sequence[MetricInput], MetricSettings], Sequence[MetricResult]]
"""Scores a batch: one result for each item, in order."""


@dataclass(frozen=True)
class Metric:
    """A metric's declaration: what it reads, how it scores and what its values mean."""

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
    detail: Callable[[MetricSettings, str], str] | None = None
    """The part of the signature that is known only in a run, given the task."""
    model: DefaultModel | None = None
    chat: bool = False
    """Whether it asks the chat model, and so never leaves the coordinating process."""
    servable: bool = False
    """Whether its embeddings may come from --embedding-endpoint."""
    tasks: tuple[str, ...] = ()
    """The only tasks that it applies to. Empty for all."""
    combines: bool = True
    """Whether `--references` changes it, if it reads references."""
    scores_empty: bool = False
    """Whether an empty output gets a value too."""
    plugin: bool = False
    by_name_only: bool = False
    """Whether its family's name does not select it."""
    variant_of: str = ""
    """The metric that it is another setting of. That one's family and name select only its model."""
    missing: Callable[[], str] | None = None
    """How to install what it needs, or "" if that is there."""
    survey: Callable[[Iterable[MetricInput]], Mapping[str, Any]] | None = None
    """Reads the whole study first, for a metric whose values depend on a corpus."""
    reading: Callable[[MetricInput], str] | None = None
    """For a metric of claims or citations, what its value depends on besides the texts. Empty for plain prose."""

    @property
    def reads(self) -> tuple[str, ...]:
        """All its inputs, needed or optional."""
        return self.inputs + self.optional_inputs


def per_item(score: Callable[[MetricInput, MetricSettings], MetricResult]) -> Scorer:
    """The `Scorer` of a metric that gains nothing from batches."""
    return lambda items, settings: [score(item, settings) for item in items]


def combine_references(results: Sequence[MetricResult], how: CombineRule) -> MetricResult:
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
    note = f"closest reference: {best.note}" if best.note else ""
    return MetricResult(total / len(scored), note, share)


def against_references(
    items: Sequence[MetricInput],
    settings: MetricSettings,
    score: Callable[[list[tuple[str, str]]], Sequence[MetricResult]],
) -> list[MetricResult]:
    """Score each distinct (output, reference) pair once, all in one call, and combine them by output."""
    pairs = list(dict.fromkeys((item.text, reference) for item in items for reference in item.references))
    found = dict(zip(pairs, score(pairs), strict=True))
    return [
        combine_references(
            [found[item.text, reference] for reference in item.references], settings.references
        )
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
        variant_of=metric.name,
        by_name_only=True,
    )


def require_finite(result: MetricResult) -> MetricResult:
    """The result, or a failure in its place if its value is NaN or infinite."""
    if result.value is None or math.isfinite(result.value):
        return result
    return MetricResult(None, f"the metric gave {result.value}")
