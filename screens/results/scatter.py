"""Scatter and line plots on the results screen. They stand apart because plotext is slow to import."""

import math
from collections import Counter
from collections.abc import Iterator

from rich.text import Text
from textual.widget import Widget
from textual.widgets import Static
from textual_plotext import PlotextPlot

from sciread.reports.document import Points
from sciread.text.display import one_line

_SERIES = [
    ("●", (66, 146, 214)), ("▲", (224, 120, 40)), ("■", (30, 168, 125)), ("◆", (204, 121, 167)),
    ("▼", (190, 160, 30)), ("×", (140, 140, 220)), ("+", (140, 140, 140)),
]  # fmt: skip
_PILES = "·•●█"
_MOST_TICKS = 12


def _pile_sizes(plot: Points) -> list[int]:
    """The least number of coinciding points for each sign. Nothing where all get their series' own sign."""
    if plot.joined or len(plot.series) != 1:
        return []
    most = max(Counter(*plot.series.values()).values(), default=1)
    return sorted({round(most ** (step / len(_PILES))) for step in range(len(_PILES))}) if most > 2 else []


def _round_step(top: float) -> float:
    """1, 2 or 5 times a power of ten, of which at most five reach the top."""
    unit = 10.0 ** math.floor(math.log10(top / 5))
    return next(unit * times for times in (1, 2, 5, 10) if 5 * unit * times >= top * (1 - 1e-9))


class _Canvas(PlotextPlot):
    def __init__(self, plot: Points) -> None:
        super().__init__()
        self._points = plot

    def on_mount(self) -> None:
        plot, sizes = self._points, _pile_sizes(self._points)
        for number, points in enumerate(plot.series.values()):
            marker, colour = _SERIES[number % len(_SERIES)]
            if plot.joined and points:
                self.plt.plot(*zip(*points, strict=True), marker="·", color=colour)
            piles = Counter(points)
            for sign, least in zip(_PILES if sizes else marker, sizes or [1], strict=False):
                if spots := [spot for spot, size in piles.items() if size >= least]:
                    self.plt.scatter(*zip(*spots, strict=True), marker=sign, color=colour)
        xs = sorted({x for points in plot.series.values() for x, _ in points})
        ys = [y for points in plot.series.values() for _, y in points]
        if 0 < len(xs) <= _MOST_TICKS and all(float(x).is_integer() for x in xs):
            self.plt.xticks(xs, [f"{x:g}" for x in xs])
        if plot.joined and min(ys, default=-1) >= 0 and any(ys):
            step = _round_step(max(ys))
            ticks = [step * at for at in range(math.ceil(max(ys) / step) + 1)]
            self.plt.ylim(0, ticks[-1])
            self.plt.yticks(ticks, [f"{tick:,g}" for tick in ticks])


def widgets(plot: Points) -> Iterator[Widget]:
    # plotext would misplace wide characters, so it is given no names.
    yield Static(Text(f"Up: {one_line(plot.y_title)}   Across: {one_line(plot.x_title)}", "dim"))
    yield _Canvas(plot)
    legend = Text()
    for number, name in enumerate(plot.series if len(plot.series) > 1 else ()):
        marker, colour = _SERIES[number % len(_SERIES)]
        legend.append(marker, "rgb({},{},{})".format(*colour)).append(f"\xa0{one_line(name)}  ")
    if sizes := _pile_sizes(plot):
        signs = (f"{sign} {least:,}+" for sign, least in zip(_PILES, sizes, strict=False))
        legend.append("Points that coincide: " + "   ".join(signs), "dim")
    yield Static(legend)
