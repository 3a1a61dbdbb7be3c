"""The builder of a corpus report, and the estimates and cells that its analyses share."""

from collections.abc import Sequence
from typing import Any

from sciread.reports.document import Block, Cell, Paragraph, Report, ReportRow, ReportSection
from sciread.reports.rows import UNDEFINED, row
from sciread.stats.estimate import Bools, Estimate, Floats, Ints, undefined
from sciread.stats.means import mean
from sciread.stats.shifts import PER_WORDS, Shift

MAX_SHOWN_VENUES = 12
"""Tables show the largest venues. The lists have them all."""
_LIST_NAMES = (
    "findings warnings skipped eras papers lengths compression tldr_share contribution_origins coverage keywords "
    "citations emerging_phrases phrases phrase_rates phrase_tests style style_overall style_tests style_years "
    "style_trends system_style retrieval paper_distance reference_similarity embedding_map"
)


class ReportBuilder:
    """A corpus report in the making. Each analysis adds its rows, its blocks and what it found."""

    def __init__(self) -> None:
        self.lists: dict[str, list[ReportRow]] = {name: [] for name in _LIST_NAMES.split()}
        self._sections: list[ReportSection] = []
        self._blocks: list[Block] = []
        self._summary: list[Paragraph] = []

    def start_section(self, name: str, title: str) -> None:
        self._blocks = []
        self._sections.append(ReportSection(name, title, self._blocks))

    def show(self, *blocks: Block) -> None:
        """Add tables, plots or paragraphs to the current section."""
        self._blocks.extend(blocks)

    def add(self, name: str, estimate: Estimate, /, **keys: Any) -> ReportRow:
        """Add an estimate to the list `name`, and return its row."""
        self.lists[name].append(row(estimate, **keys))
        return self.lists[name][-1]

    def add_test(self, name: str, shift: Shift, /, **keys: Any) -> ReportRow:
        """Add a test's effect, U and p to the list `name`, and return its row."""
        if shift.u is not None:
            keys["U"] = shift.u
        return self.add(name, shift.effect, **keys, p=shift.p)

    def add_finding(self, about: str, text: str, estimate: Estimate) -> None:
        """Add a sentence to the report's first section, with the estimate that it rests on."""
        self.add("findings", estimate, about=about, text=text)
        self._summary.append(Paragraph(text, "finding"))

    def add_warning(self, about: str, text: str, estimate: Estimate) -> None:
        """Add a warning, which follows the findings in the first section."""
        self.add("warnings", estimate, about=about, text=text)
        self._summary.append(Paragraph(text, "warning"))

    def skip(self, about: str, what: str, reason: str) -> None:
        """Record that an analysis was left out, and say why in the current section."""
        self.add("skipped", undefined(reason), about=about)
        self.show(Paragraph(f"No {what}: {reason}."))

    def report(self, title: str, notices: Sequence[str]) -> Report:
        """The finished report, led by its findings and warnings."""
        summary = sorted(self._summary, key=lambda paragraph: paragraph.tone == "warning")
        return Report(
            title, self.lists, [ReportSection("findings", "Findings", summary), *self._sections], notices
        )


def exact_estimate(value: float, n: int) -> Estimate:
    """A count or a share of the corpus itself, which has no interval."""
    return Estimate(float(value), n=int(n))


def share(values: Bools | Floats, reason: str = "no papers") -> Estimate:
    """The mean of values from 0 to 1, with its interval. Undefined, for this reason, if there are none."""
    return mean(values, bounds=(0, 1)) if len(values) else undefined(reason)


def pooled_rate(matches: Any, words: Any) -> Estimate:
    """All matches per 1,000 words, with an interval that treats the paper as the unit."""
    if not len(words):
        return undefined("no abstracts")
    pooled = mean(matches / words, bounds=(0, 1), weights=words.astype(float), step=float(1 / words.mean()))
    low, high = (None if end is None else PER_WORDS * end for end in (pooled.low, pooled.high))
    return pooled._replace(
        value=float(PER_WORDS * matches.sum() / words.sum()), low=low, high=high, papers=None
    )


def totals(matches: Ints, words: Ints) -> dict[str, int]:
    """The `matches` and `words` fields of a rate's row."""
    return {"matches": int(matches.sum()), "words": int(words.sum())}


def cells(*texts: object) -> list[Cell]:
    """Plain cells. Whole numbers get their commas."""
    return [Cell(f"{text:,}" if isinstance(text, int) else str(text)) for text in texts]


def format_change(fraction: float | None) -> str:
    """A relative change as text, such as "+4.2%"."""
    return UNDEFINED if fraction is None else f"{fraction:+z.1%}"


def p_clause(p: float) -> str:
    """A p-value for a sentence: "p = 0.042" or "p < 0.001"."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
