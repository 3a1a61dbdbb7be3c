"""A report before it has a format: lists of flat rows, and the sections that present them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sciread.records.units import Place, Unit
from sciread.text.markup.structure import Styled

ReportRow = dict[str, Any]
"""One result: its keys, then `value`, `low`, `high` and `n`. An undefined value is None, with a `reason`."""
PaperRole = Literal["agreement", "systems", "correlations", "support", "preferences", "picks", "baseline"]


@dataclass(frozen=True)
class Paragraph:
    """Plain sentences. Never markup."""

    text: str
    tone: Literal["plain", "finding", "warning"] = "plain"
    lead: str = ""
    """The question that the text answers, which is set before it in bold."""
    table: str = ""
    """The name of the table that bears it out. It is linked only if the report has that table."""


class SideBySide(NamedTuple):
    """One paper's outputs by the baseline and by another system, which the results screen opens together."""

    outputs: Sequence[str]
    """Their keys."""
    baseline: str
    measure: str
    """The question or metric on which they were compared."""
    caption: str
    """What came of that."""


@dataclass(frozen=True)
class Cell:
    """One cell of a table, with what it opens in the results screen."""

    text: str
    interval: str = ""
    """Set after the text, smaller or dimmer where the format can."""
    rank: Literal["best", "second"] | None = None
    units: Sequence[Unit] = ()
    """The claims or outputs behind the cell, which the results screen opens."""
    marks: Sequence[tuple[int, int]] = ()
    """Stretches of `text` to highlight, such as a claim's faulty words."""
    question: str | None = None
    """The question on which `units` open."""
    styles: Sequence[Styled] = ()
    """Stretches of `text` that its writer set in bold, in italics and so on."""
    is_quotation: bool = False
    """Whether `text` is someone's own words, in which no name is put into words."""
    folded: str = ""
    """A long text, such as a whole source, that a reader of the HTML page can unfold under the cell."""
    pages: Sequence[SideBySide] = ()
    """The papers that the results screen opens side by side, in place of `units`."""
    page: int = 0
    """Which of `pages` it opens first."""
    tells: Sequence[Place] = ()
    """The places whose answers can be read from the figures in its row."""


@dataclass(frozen=True)
class Table:
    """A titled table with a note below it."""

    name: str
    """Unique in the report: its LaTeX label and file name come from this."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    keys: int = 1
    """How many leading columns name the row. The others are figures, unless `prose`."""
    prose: bool = False
    groups: Sequence[tuple[str, int]] = ()
    """Headings over the columns after the keys, each with the number of columns that it spans."""
    paper_role: PaperRole | None = None
    """Which of the few tables that papers print it is, if any. Tasks and groups may each have their own."""


@dataclass(frozen=True)
class HeatMap:
    """A plot of a matrix as coloured squares."""

    name: str
    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]
    scale: Literal["count", "correlation"]
    row_title: str = ""
    column_title: str = ""
    merits: Sequence[Sequence[float | None]] | None = None
    """The values turned so that higher is better, by which the squares are coloured, if they differ."""

    @property
    def shades(self) -> Sequence[Sequence[float | None]]:
        """What the squares are coloured by."""
        return self.values if self.merits is None else self.merits

    @property
    def key(self) -> str:
        """What the colours of correlations mean. Counts need no key."""
        if self.scale == "count":
            return ""
        if self.merits is None:
            return "Blue is positive, red negative."
        turned = any(list(one) != list(other) for one, other in zip(self.values, self.merits, strict=True))
        return (
            "Blue follows people, red opposes them."
            + " A negative value is blue where lower is better, or neither is." * turned
        )


@dataclass(frozen=True)
class Forest:
    """A forest plot: named estimates, each with its interval."""

    name: str
    title: str
    axis: str
    estimates: Sequence[tuple[str, float, float | None, float | None]]
    """Name, value, low and high."""
    reference: float | None = None
    """Where to draw a line, such as at 0 for differences."""
    log: bool = False
    """Whether the axis is logarithmic."""


@dataclass(frozen=True)
class Points:
    """A scatter or line plot of named series."""

    name: str
    title: str
    x_title: str
    y_title: str
    series: dict[str, Sequence[tuple[float, float]]]
    joined: bool = False
    """Whether to draw a line through each series, in place of a scatter."""


Plot = HeatMap | Forest | Points
Block = Paragraph | Table | Plot


@dataclass(frozen=True)
class ReportSection:
    """The paragraphs, tables and plots under one heading."""

    name: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    """A whole report, which a renderer turns into one format."""

    title: str
    lists: dict[str, list[ReportRow]]
    """Every result. JSON and CSV render these; the other formats render `sections`."""
    sections: Sequence[ReportSection] = field(default_factory=tuple)
    notices: Sequence[str] = ()
    """What every format must say, such as that a study's labels are examples."""
    names_in_words: Mapping[str, str] = field(default_factory=dict)
    """How a paper would print the names of questions and metrics: "Content coverage" for content_coverage."""
