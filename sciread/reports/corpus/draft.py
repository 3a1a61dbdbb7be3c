"""A corpus report as it is written: each analysis adds its rows, its blocks and what it found."""

from collections.abc import Iterable, Sequence
from typing import Any

from sciread.reports.document import Block, Cell, Paragraph, Report, ReportRow, ReportSection
from sciread.reports.rows import row
from sciread.stats.estimate import Bools, Estimate, Floats, Ints, undefined
from sciread.stats.means import mean
from sciread.stats.shifts import PER, Shift

SHOWN_VENUES = 12
"""Tables show the largest venues. The lists have them all."""
_LISTS = (
    "findings warnings skipped eras papers lengths compression tldr_share contribution_origins coverage keywords "
    "citations emerging_phrases phrases phrase_rates phrase_tests style style_overall style_tests style_years "
    "style_trends system_style retrieval paper_distance reference_similarity embedding_map"
)


class Draft:
    def __init__(self) -> None:
        self.lists: dict[str, list[ReportRow]] = {name: [] for name in _LISTS.split()}
        self._sections: list[ReportSection] = []
        self._blocks: list[Block] = []
        self._summary: list[Paragraph] = []

    def section(self, name: str, title: str) -> None:
        self._blocks = []
        self._sections.append(ReportSection(name, title, self._blocks))

    def show(self, *blocks: Block) -> None:
        self._blocks.extend(blocks)

    def add(self, name: str, estimate: Estimate, /, **keys: Any) -> ReportRow:
        self.lists[name].append(row(estimate, **keys))
        return self.lists[name][-1]

    def add_test(self, name: str, shift: Shift, /, **keys: Any) -> ReportRow:
        return self.add(name, shift.effect, **keys, **({} if shift.u is None else {"U": shift.u}), p=shift.p)

    def find(self, about: str, text: str, estimate: Estimate) -> None:
        """A sentence for the report's first section, and the figure that it turns on."""
        self.add("findings", estimate, about=about, text=text)
        self._summary.append(Paragraph(text, "finding"))

    def warn(self, about: str, text: str, estimate: Estimate) -> None:
        self.add("warnings", estimate, about=about, text=text)
        self._summary.append(Paragraph(text, "warning"))

    def skip(self, about: str, what: str, reason: str) -> None:
        self.add("skipped", undefined(reason), about=about)
        self.show(Paragraph(f"No {what}: {reason}."))

    def report(self, title: str, notices: Sequence[str]) -> Report:
        summary = sorted(self._summary, key=lambda paragraph: paragraph.tone == "warning")
        return Report(
            title, self.lists, [ReportSection("findings", "Findings", summary), *self._sections], notices
        )


def tally(value: float, n: int) -> Estimate:
    """A count or a share of the corpus itself, which has no interval."""
    return Estimate(float(value), n=int(n))


def share(chosen: Bools | Floats, reason: str = "no papers") -> Estimate:
    return mean(chosen, bounds=(0, 1)) if len(chosen) else undefined(reason)


def rate(matches: Any, words: Any) -> Estimate:
    """All matches per 1,000 words, with an interval that treats the paper as the unit."""
    if not len(words):
        return undefined("no abstracts")
    pooled = mean(matches / words, bounds=(0, 1), weights=words.astype(float), step=float(1 / words.mean()))
    low, high = (None if end is None else PER * end for end in (pooled.low, pooled.high))
    return pooled._replace(value=float(PER * matches.sum() / words.sum()), low=low, high=high, papers=None)


def totals(matches: Ints, words: Ints) -> dict[str, int]:
    return {"matches": int(matches.sum()), "words": int(words.sum())}


def cells(*texts: object) -> list[Cell]:
    """Plain cells. Whole numbers get their commas."""
    return [Cell(f"{text:,}" if isinstance(text, int) else str(text)) for text in texts]


def count_cells(numbers: Iterable[Any]) -> list[Cell]:
    return cells(*map(int, numbers))


def change(fraction: float | None) -> str:
    return "–" if fraction is None else f"{fraction:+z.1%}"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
