"""Which parts of a paper an output is checked against, and which it is compared with."""

import re
from typing import NamedTuple

from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.protocol import SourceChoice
from sciread.text.introduction import introduction_span
from sciread.text.withheld import without_references

ABSTRACT_ONLY = "abstract only"
THIN_SOURCES = (ABSTRACT_ONLY, "related papers only", "title only", "no source")
"""The descriptions of a source that lacks what the task's claims rest on."""
REFERENCE_FIELDS = ("introduction", "abstract", "contributions", "tldr")
"""The tasks whose reference is the paper's field of the same name."""
WITHHOLDING_FIELDS = (*REFERENCE_FIELDS, "reference", "sections")
"""The paper fields that decide what `source: full` withholds."""
OUTPUT_FIELD = "output"
"""The `field` of a passage that was cited from the output itself, as for a key point."""
_WHOLE_PAPER = "full text without the"
_PART_FIELD = re.compile(r"title|abstract|source|related\[([0-9]{1,9})\]\.(title|abstract)")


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
    return task if task in REFERENCE_FIELDS else "reference"


def source_parts(paper: Paper, output: Output, choice: SourceChoice = "inputs") -> list[SourcePart]:
    """The texts that an output's claims are checked against. Empty ones are left out.

    Each has the offsets of its field in the paper. With "full", the reference in it is white space.
    """
    fields = list(source_fields(output.task))
    if output.task == "introduction" and (
        choice == "full" or "source" in output.inputs or not paper.abstract.strip()
    ):
        fields.append("source")
    is_all_there_is = not paper.source.strip() and output.copy_of != "abstract"
    if output.task == "abstract" and choice == "inputs" and is_all_there_is:
        fields.append("abstract")
    parts = []
    for name in fields:
        if name == "related":
            for index, work in enumerate(paper.related):
                parts.append(SourcePart(f"related[{index}].title", work.title))
                parts.append(SourcePart(f"related[{index}].abstract", work.abstract))
        elif choice == "full" and name != "title":
            parts.append(SourcePart(name, _without_reference(paper, output, name)))
        else:
            parts.append(SourcePart(name, getattr(paper, name)))
    return [part for part in parts if part.text.strip()]


def _without_reference(paper: Paper, output: Output, field: str) -> str:
    """A field of the paper without the paper's own reference for the task, nor any from the output's row."""
    own = getattr(paper, reference_field(output.task))
    texts = (*((own,) if isinstance(own, str) else own), *output.reference)
    if output.task == "contributions":  # Each may stand by itself.
        texts = tuple(line for text in texts for line in text.splitlines())
    section = introduction_span(paper) if (output.task, field) == ("introduction", "source") else None
    # Authors reuse their abstract's sentences, and the system was given it, so only a whole copy in it counts.
    return without_references(getattr(paper, field), texts, section, in_part=field == "source")


def is_part_field(field: str) -> bool:
    """Whether this is what a `SourcePart` or a passage may have as its `field`."""
    return field == OUTPUT_FIELD or _PART_FIELD.fullmatch(field) is not None


def paper_field(field: str) -> str:
    """The paper's field that holds a part or a passage: "related" for "related[2].abstract"."""
    return field.partition("[")[0]


def stored_text(paper: Paper, field: str, output: Output | None = None) -> str:
    """The text that a passage with this `field` has offsets into. Empty if there is none."""
    if field == OUTPUT_FIELD:
        return output.text if output else ""
    if (match := _PART_FIELD.fullmatch(field)) is None:
        return ""
    if match[1] is None:
        return str(getattr(paper, field))
    return str(getattr(paper.related[int(match[1])], match[2])) if int(match[1]) < len(paper.related) else ""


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


def is_whole_paper(description: str) -> bool:
    """Whether what `describe_source` said is the full text with the reference withheld."""
    return _WHOLE_PAPER in description


def describe_source(paper: Paper, output: Output, choice: SourceChoice = "inputs") -> str:
    """What there is to check against, in the words that screens, labels and reports use."""
    present = {paper_field(part.field) for part in source_parts(paper, output, choice)}
    if "source" in present:
        return _describe_whole_paper(paper, output, "related" in present) if choice == "full" else "full text"
    if "related" in present:
        return "abstract and related papers" if "abstract" in present else "related papers only"
    if "abstract" in present:
        return ABSTRACT_ONLY
    return "title only" if present else "no source"


def _describe_whole_paper(paper: Paper, output: Output, has_related: bool) -> str:
    text = f"{_WHOLE_PAPER} reference"
    if output.task == "introduction":
        is_known = references(paper, output) or introduction_span(paper)
        text = f"{_WHOLE_PAPER} introduction" if is_known else "full text"
    return f"related papers and {text}" if has_related else text
