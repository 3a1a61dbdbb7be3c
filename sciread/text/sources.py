"""Which parts of a paper an output is checked against, and which it is compared with."""

from typing import NamedTuple

from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.protocol import SourceChoice

ABSTRACT_ONLY = "abstract only"
THIN_SOURCES = (ABSTRACT_ONLY, "related papers only", "title only", "no source")
"""The descriptions of a source that lacks what the task's claims rest on."""
_REFERENCE_FIELDS = ("introduction", "abstract", "contributions", "tldr")


class SourcePart(NamedTuple):
    """One text of the source. `field` is "title", "abstract", "source" or "related[0].abstract" and so on."""

    field: str
    text: str


def source_fields(task: str) -> tuple[str, ...]:
    """The paper fields that make up the source of a task."""
    if task == "introduction":
        return ("title", "abstract", "related")
    return ("title", "source") if task == "abstract" else ("title", "abstract", "source")


def reference_field(task: str) -> str:
    """The paper field that a task's outputs are compared with."""
    return task if task in _REFERENCE_FIELDS else "reference"


def source_parts(paper: Paper, output: Output, choice: SourceChoice = "inputs") -> list[SourcePart]:
    """The texts that an output's claims are checked against. Empty ones are left out."""
    fields = list(source_fields(output.task))
    if output.task == "introduction" and (
        choice == "full" or "source" in output.inputs or not paper.abstract.strip()
    ):
        fields.append("source")
    if output.task == "abstract" and not paper.source.strip() and output.copy_of != "abstract":
        fields.append("abstract")
    parts = []
    for name in fields:
        if name != "related":
            parts.append(SourcePart(name, getattr(paper, name)))
            continue
        for index, work in enumerate(paper.related):
            parts.append(SourcePart(f"related[{index}].title", work.title))
            parts.append(SourcePart(f"related[{index}].abstract", work.abstract))
    return [part for part in parts if part.text.strip()]


def references(paper: Paper, output: Output) -> tuple[str, ...]:
    """What the output is compared with. A list of contributions is one reference, an item a line."""
    name = reference_field(output.task)
    if output.reference:
        texts = output.reference
    elif name == "contributions":
        texts = ("\n".join(paper.contributions),)
    else:
        texts = paper.reference if name == "reference" else (getattr(paper, name),)
    return tuple(text for text in texts if text.strip())


def count_related(paper: Paper, output: Output) -> tuple[int, int]:
    """How many related papers an output's source has, and how many of them have an abstract."""
    works = paper.related if "related" in source_fields(output.task) else ()
    return len(works), sum(bool(work.abstract.strip()) for work in works)


def has_related_papers(description: str) -> bool:
    """Whether what `describe_source` said names related papers."""
    return "related papers" in description


def describe_source(paper: Paper, output: Output, choice: SourceChoice = "inputs") -> str:
    """What there is to check against, in the words that screens, labels and reports use."""
    present = {part.field.partition("[")[0] for part in source_parts(paper, output, choice)}
    if "source" in present:
        return "full text"
    if "related" in present:
        return "abstract and related papers" if "abstract" in present else "related papers only"
    if "abstract" in present:
        return ABSTRACT_ONLY
    return "title only" if present else "no source"
