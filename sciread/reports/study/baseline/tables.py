"""The table of wins, ties and losses against the baseline, and that of the papers that gained and lost most."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sciread.reports.document import Cell, Table
from sciread.reports.rows import UNDEFINED, format_p_value, join_sentences, join_words, undefined_note
from sciread.reports.study.baseline.matches import Match
from sciread.reports.study.baseline.pages import MatchPages, side_by_side
from sciread.reports.study.basis.wording import count_cell, cut_short_note
from sciread.reports.study.systems.differences import HOLM_NOTE, caveats_note, verdict_cell
from sciread.reports.study.systems.verdicts import NOT_COMPARED, is_withheld


class Panel(NamedTuple):
    """The matches of one table: one system on several measures, or several systems on one."""

    matches: Sequence[Match]
    by_system: bool
    """Whether each row is a system."""

    @property
    def name(self) -> str:
        first = self.matches[0]
        return f"{first.task}-{first.measure if self.by_system else first.system}"

    @property
    def subject(self) -> str:
        first = self.matches[0]
        against = f"against {first.result['other']}"
        if self.by_system:
            return f"{against} on {first.title}"
        return f"of {first.system} {against}{first.analysis.task_suffix(first.task)}"

    @property
    def key_heading(self) -> str:
        return "System" if self.by_system else "Measure"

    def key_cell(self, match: Match) -> Cell:
        return Cell(match.system if self.by_system else match.heading)


def panels(found: Sequence[Match]) -> Iterator[Panel]:
    """One task's matches in as few tables as can be, such that a row needs only one name."""
    by_measure: dict[tuple[str, str], list[Match]] = {}
    by_rival: dict[str, list[Match]] = {}
    for each in found:
        by_measure.setdefault((each.kind, each.measure), []).append(each)
        by_rival.setdefault(each.result["system"], []).append(each)
    by_system = len(by_measure) < len(by_rival)
    return (Panel(own, by_system) for own in (by_measure.values() if by_system else by_rival.values()))


def _tally_cell(match: Match, outcome: int) -> Cell:
    if match.sign is None:
        return Cell(UNDEFINED) if outcome else count_cell(match.result["ties"])
    places = match.places(outcome)
    return Cell(f"{len(places):,}", pages=MatchPages(match, places))


def _scales_note(shown: Sequence[Match]) -> str:
    def names(chosen: Iterator[Match]) -> str:
        return join_words(list(dict.fromkeys(each.measure for each in chosen)))

    lower, votes = names(m for m in shown if m.sign == -1), names(m for m in shown if m.kind == "pair")
    unknown = names(each for each in shown if each.result.get("direction") == "unknown")
    undirected = names(each for each in shown if each.sign is None)
    return join_sentences(
        *dict.fromkeys(each.display.note for each in shown),
        votes and f"On {votes}, a figure is a share of the votes, with a tie as half.",
        lower and f"Lower is better on {lower}.",
        unknown and f"Higher is taken as better on {unknown}, or else give --lower.",
        undirected and f"Neither way is better on {undirected}, so nobody wins.",
    )


def _same_text_note(shown: Sequence[Match]) -> str:
    """A sentence on the wins and losses that only the annotators can have made."""
    decided = sum(int((each.same_text & (each.gains != 0)).sum()) for each in shown)
    return f"In {decided:,} of the wins and losses, both systems wrote the same text." * bool(decided)


def tally_table(panel: Panel, limit: int) -> Table:
    """The wins, ties and losses of a panel's first matches, with their differences and verdicts."""
    shown = panel.matches[:limit]
    body = [
        [
            panel.key_cell(each),
            count_cell(len(each.gains)),
            *(_tally_cell(each, outcome) for outcome in (1, 0, -1)),
            each.cell(each.difference),
            Cell(format_p_value(each.result["p_holm"])),
            verdict_cell(each.result),
        ]
        for each in shown
    ]
    results = [each.result for each in shown]
    untested = (each for each in results if each["verdict"] == NOT_COMPARED and each["value"] is not None)
    has_family = any(each["p"] != each["p_holm"] for each in results) or panel.by_system
    note = join_sentences(
        f"Of the n papers that both have. The difference is the mean less that of {shown[0].result['other']}, with"
        " a 95% interval and a permutation test.",
        f"Over the systems of a measure, {HOLM_NOTE}" * has_family,
        _scales_note(shown),
        _same_text_note(shown),
        undefined_note(results),
        *dict.fromkeys(f"Not compared: {each['reason']}." for each in untested),
        caveats_note(results),
        cut_short_note(len(shown), len(panel.matches), "row"),
    )
    columns = [panel.key_heading, "n", "Wins", "Ties", "Losses", "Difference", "p", "Verdict"]
    title = f"Wins and losses {panel.subject}"
    return Table(f"baseline-{panel.name}", title, columns, body, note, paper_role="baseline")


def _change_cell(match: Match, place: int) -> Cell:
    """It is marked as a quotation, so that "loss" is not taken for the name of a metric."""
    change = "gain" if match.gains[place] > 0 else "loss"
    return Cell(change + ", same text" * bool(match.same_text[place]), is_quotation=True)


def papers_table(panel: Panel, each_way: int) -> Table | None:
    """So many of each match's largest gains and of its largest losses. None if all papers tie."""
    listed = [
        (match, place)
        for match in panel.matches
        for outcome in ((1, -1) if match.sign else ())
        for place in match.places(outcome)[:each_way].tolist()
    ]
    if not listed:
        return None
    pages, has_keys = [side_by_side(*each) for each in listed], len(panel.matches) > 1
    body = [
        [
            *[panel.key_cell(match)] * has_keys,
            Cell(
                match.paper(place),
                is_quotation=True,
                pages=pages,
                page=number,
                tells=match.answers_told(place),
            ),
            _change_cell(match, place),
            *(Cell(match.figure(values[place])) for values in match.gaps[1:]),
        ]
        for number, (match, place) in enumerate(listed)
    ]
    shown = list(dict.fromkeys(match for match, _ in listed))
    reasons = (each.result["reason"] for each in shown if is_withheld(each.result) and len(each.gains) > 1)
    note = join_sentences(
        f"Up to {each_way} each way, the largest first, and equal ones by name. One paper's gap may be chance.",
        "Where both wrote the same text, the gap is in the answers alone."
        * any(match.same_text[place] for match, place in listed),
        _scales_note(shown),
        *dict.fromkeys(f"Beware: {reason}." for reason in reasons),
    )
    first = panel.matches[0]
    subject = panel.subject if has_keys else f"of {first.system} {panel._replace(by_system=True).subject}"
    keys = [*[panel.key_heading] * has_keys, "Paper"]
    columns = [*keys, "Change", "Its value", "Baseline's", "Difference"]
    return Table(
        f"baseline-papers-{panel.name}", f"Largest gains and losses {subject}", columns, body, note, len(keys)
    )
