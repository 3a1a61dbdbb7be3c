"""A paper, its parts and the works that it cites."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from sciread.records.keys import new_key


class Section(NamedTuple):
    """A heading, and where its section starts in a paper's `source`."""

    title: str
    start: int


class Page(NamedTuple):
    """A page of the PDF, and where its text starts in a paper's `source`."""

    number: int
    start: int


@dataclass(frozen=True, slots=True)
class Work:
    """A related paper, or an entry of a bibliography."""

    title: str = ""
    abstract: str = ""
    authors: tuple[str, ...] = ()
    year: int | None = None
    label: str = ""
    """How the citing paper refers to it, where known: "12" or "Lee et al., 2023a"."""
    raw: str = ""
    """The bibliography entry as printed."""
    resolved: bool | None = None
    """Whether a look-up found it. None where none was tried."""
    offered: bool = field(default=True, repr=False)
    """False where its corpus keeps it from the systems as incomplete. Stored hashes rest on the `repr`."""

    def as_dict(self) -> dict[str, Any]:
        """Its fields as they are stored and exported: `offered` only where it is false."""
        return {name: value for name, value in asdict(self).items() if name != "offered" or not value}

    @property
    def is_complete(self) -> bool:
        """Whether it has a title, an abstract and authors."""
        return bool(self.title.strip() and self.abstract.strip() and self.authors)

    @property
    def name(self) -> str:
        """What an output's record calls it."""
        return self.label or self.title or self.raw


@dataclass(frozen=True, slots=True)
class Paper:
    """A paper: the source that outputs are written from, with its own parts and metadata."""

    id: str
    key: str = field(default_factory=new_key)
    title: str = ""
    authors: tuple[str, ...] = ()
    abstract: str = ""
    source: str = ""
    introduction: str = ""
    contributions: tuple[str, ...] = ()
    tldr: str = ""
    reference: tuple[str, ...] = ()
    related: tuple[Work, ...] = ()
    keywords: tuple[str, ...] = ()
    venue: str = ""
    year: int | None = None
    submitted: str = ""
    """An ISO date."""
    era: str = ""
    sections: tuple[Section, ...] = ()
    pages: tuple[Page, ...] = ()
    bibliography: tuple[Work, ...] = ()
    doubts: tuple[str, ...] = ()
    """What the parser was unsure of."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Kept columns, as JSON values. No name repeats a field's, but for `points` that are no list of texts."""
    points: tuple[str, ...] = ()
    """The key points that a question of coverage is asked about."""
