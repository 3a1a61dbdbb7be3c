"""A paper's key points: what an output is asked to have said."""

from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.text.sources import REFERENCE_FIELDS, references

POINT_FIELDS = ("points", "reference", *REFERENCE_FIELDS)
"""The fields of a paper that its points may come from."""


def key_points(paper: Paper, output: Output) -> tuple[str, ...]:
    """The paper's `points`, else its contributions, else the sentences of the output's first reference."""
    listed = paper.points or paper.contributions
    if not listed and (texts := references(paper, output)):
        from sciread.text.claims import split_claims

        listed = tuple(texts[0][start:end] for start, end in split_claims(texts[0])) or texts[:1]
    return tuple(filter(None, map(str.strip, listed)))
