"""The ways to cut an output into claims, which `--split` names."""

from typing import Literal, get_args

from sciread.errors import SciReadError
from sciread.readers.mapping.listed_outputs import list_items, without_set_aside
from sciread.records.outputs import Output, Span
from sciread.text.claims import split_claims, split_plain_claims

Split = Literal["structured", "plain"]
SPLITS: tuple[Split, ...] = get_args(Split)
DEFAULT_SPLIT: Split = "structured"


def read_split(given: str | None) -> Split | None:
    """The cut that `--split` names, if it was given."""
    split = next((split for split in SPLITS if split == given), None)
    if split is None and given is not None:
        raise SciReadError(f"--split {given}: the cuts are {' and '.join(SPLITS)}.")
    return split


def cut_claims(output: Output, split: Split) -> tuple[Span, ...]:
    """The claims that a cut gives an output. Those of a list are its items in either."""
    if not output.listed:
        return split_plain_claims(output.text) if split == "plain" else split_claims(output.text)
    items = list_items(output.text, output.claims)
    return items if split == "plain" else without_set_aside(output.text, items)


def other_split(split: Split) -> Split:
    return "structured" if split == "plain" else "plain"


def split_behind(output: Output) -> Split | None:
    """The cut that gives an output's claims: "plain" if both do, and None if they were cut elsewhere."""
    return next((split for split in SPLITS[::-1] if cut_claims(output, split) == output.claims), None)
