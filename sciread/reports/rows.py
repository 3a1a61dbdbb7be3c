"""From estimates to a report's rows, and from rows to the cells and words that show them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from sciread.reports.document import Cell, ReportRow
from sciread.stats.estimate import Estimate

Style = Literal["number", "percent", "coefficient"]
Rank = Literal["best", "second"] | None
UNDEFINED = "–"


def rounded(value: float | None) -> float | None:
    """Twelve digits: beyond them a sum depends on the order of its terms."""
    return None if value is None or not math.isfinite(value) else float(f"{value:.12g}") + 0.0


def row(estimate: Estimate, **keys: Any) -> ReportRow:
    """The keys, then `value`, `low`, `high`, `n`, and whichever of `papers`, `method` and `reason` apply."""
    result = {
        **keys,
        "value": rounded(estimate.value),
        "low": rounded(estimate.low),
        "high": rounded(estimate.high),
        "n": int(estimate.n),
    }
    if estimate.papers is not None:
        result["papers"] = int(estimate.papers)
    if estimate.method:
        result["method"] = estimate.method
    if estimate.reason:
        result["reason"] = estimate.reason
    return result


def select(rows: Iterable[ReportRow], **keys: Any) -> list[ReportRow]:
    return [each for each in rows if all(each.get(key) == value for key, value in keys.items())]


def index(rows: Iterable[ReportRow], *keys: str) -> dict[tuple[Any, ...], ReportRow]:
    return {tuple(each[key] for key in keys): each for each in rows}


def distinct(rows: Iterable[ReportRow], key: str) -> list[Any]:
    """The values of a key, in the order in which they first come."""
    return list(dict.fromkeys(each[key] for each in rows))


def decimals(values: Iterable[float | None]) -> int:
    """Enough decimals to give the largest of a column's values three digits."""
    largest = max((abs(value) for value in values if value), default=1.0)
    return min(max(2 - math.floor(math.log10(largest)), 0), 8)


def figure(value: float | None, style: Style = "number", places: int | None = None) -> str:
    """ "4.12", "91.7%" or "0.50". Rounding never makes a share or a coefficient look perfect."""
    if value is None:
        return UNDEFINED
    if style == "number":
        places = decimals([value]) if places is None else places
    else:
        whole = 100 if style == "percent" else 1
        places = (1 if style == "percent" else 2) if places is None else places
        value *= whole
        edges = (0, 100) if style == "percent" else (-1, 1)
        while places < 5 and round(value, places) in edges and round(value, 9) not in edges:
            places += 1
    return f"{round(value, places) + 0.0:,.{places}f}" + ("%" if style == "percent" else "")


def interval(result: ReportRow, style: Style = "number", places: int | None = None) -> str:
    """ "[0.30, 0.70]", or nothing where the row has no interval."""
    if result["low"] is None or result["high"] is None:
        return ""
    if style == "number" and places is None:
        places = decimals([result["value"]])
    ends = [figure(result[end], style, places).removesuffix("%") for end in ("low", "high")]
    if style == "coefficient":  # A wide interval may round out to the limit: that claims nothing.
        for place, (end, limit) in enumerate((("low", -1), ("high", 1))):
            if result[end] * limit > 0 and abs(result["value"]) < 0.99:
                ends[place] = figure(result[end], "number", places or 2)
    return f"[{', '.join(ends)}]"


def span(sizes: Iterable[int]) -> str:
    """ "100", or "51–100"."""
    known = sorted(sizes) or [0]
    return f"{known[0]:,}" if known[0] == known[-1] else f"{known[0]:,}–{known[-1]:,}"


def ranks(values: Sequence[float | None]) -> list[Rank]:
    """Marks for values in which higher is better. Equal values share a mark."""
    top = sorted({value for value in map(rounded, values) if value is not None}, reverse=True)
    marks: dict[float | None, Rank] = {}
    if len(top) > 1:
        marks = {top[0]: "best", top[1]: "second" if len(values) > 2 else None}
    return [marks.get(rounded(value)) for value in values]


def cell(
    result: ReportRow | None, style: Style = "number", places: int | None = None, rank: Rank = None
) -> Cell:
    if result is None or result["value"] is None:
        return Cell(UNDEFINED)
    return Cell(figure(result["value"], style, places), interval(result, style, places), rank)


def phrase(result: ReportRow, style: Style = "number", places: int | None = None) -> str:
    """A value and its interval, for a sentence."""
    return f"{figure(result['value'], style, places)} {interval(result, style, places)}".rstrip()


def p_value(value: float | None) -> str:
    if value is None:
        return UNDEFINED
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def listing(words: Sequence[str], limit: int = 6) -> str:
    """ "a, b and c", or "a, b and 5 more"."""
    shown = list(words) if len(words) <= limit else [*words[: limit - 1], f"{len(words) - limit + 1:,} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def reasons(rows: Iterable[ReportRow | None]) -> str:
    """A sentence for a table's note, saying why its dashes stand there."""
    found = dict.fromkeys(each["reason"] for each in rows if each and each["value"] is None)
    return f"Undefined ({UNDEFINED}): {'; '.join(found)}." if found else ""


def note(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
