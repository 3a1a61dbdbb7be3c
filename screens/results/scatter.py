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

_SERIES_STYLES = [
    ("●", (66, 146, 214)), ("▲", (224, 120, 40)), ("■", (30, 168, 125)), ("◆", (204, 121, 167)),
    ("▼", (190, 160, 30)), ("×", (140, 140, 220)), ("+", (140, 140, 140)),
]  # fmt: skip
_DENSITY_MARKERS = "·•●█"
_MAX_TICKS = 12


def _density_thresholds(plot: Points) -> list[int]:
    """How many points must coincide for each density marker. Empty where the series' own markers are used."""
    if plot.joined or len(plot.series) != 1:
        return []
    max_count = max(Counter(*plot.series.values()).values(), default=1)
    return (
        sorted({round(max_count ** (step / len(_DENSITY_MARKERS))) for step in range(len(_DENSITY_MARKERS))})
        if max_count > 2
        else []
    )


def _tick_step(top: float) -> float:
    """1, 2 or 5 times a power of ten, of which at most five reach the top."""
    unit = 10.0 ** math.floor(math.log10(top / 5))
    return next(unit * times for times in (1, 2, 5, 10) if 5 * unit * times >= top * (1 - 1e-9))


class _PointsPlot(PlotextPlot):
    def __init__(self, plot: Points) -> None:
        super().__init__()
        self._points = plot

    def on_mount(self) -> None:
        plot, thresholds = self._points, _density_thresholds(self._points)
        for number, points in enumerate(plot.series.values()):
            marker, colour = _SERIES_STYLES[number % len(_SERIES_STYLES)]
            if plot.joined and points:
                self.plt.plot(*zip(*points, strict=True), marker="·", color=colour)
            counts = Counter(points)
            layers = list(zip(_DENSITY_MARKERS, thresholds, strict=False)) or [(marker, 1)]
            for symbol, threshold in layers:
                if spots := [spot for spot, size in counts.items() if size >= threshold]:
                    self.plt.scatter(*zip(*spots, strict=True), marker=symbol, color=colour)
        xs = sorted({x for points in plot.series.values() for x, _ in points})
        ys = [y for points in plot.series.values() for _, y in points]
        if 0 < len(xs) <= _MAX_TICKS and all(float(x).is_integer() for x in xs):
            self.plt.xticks(xs, [f"{x:g}" for x in xs])
        if plot.joined and min(ys, default=-1) >= 0 and any(ys):
            step = _tick_step(max(ys))
            ticks = [step * at for at in range(math.ceil(max(ys) / step) + 1)]
            self.plt.ylim(0, ticks[-1])
            self.plt.yticks(ticks, [f"{tick:,g}" for tick in ticks])


def plot_widgets(plot: Points) -> Iterator[Widget]:
    """The axis titles, the plot and its legend."""
    # plotext would misplace wide characters, so it is given no names.
    yield Static(Text(f"Up: {one_line(plot.y_title)}   Across: {one_line(plot.x_title)}", "dim"))
    yield _PointsPlot(plot)
    legend = Text()
    names = list(plot.series) if len(plot.series) > 1 else []
    for number, name in enumerate(names):
        marker, colour = _SERIES_STYLES[number % len(_SERIES_STYLES)]
        legend.append(marker, "rgb({},{},{})".format(*colour)).append(f"\xa0{one_line(name)}  ")
    if thresholds := _density_thresholds(plot):
        entries = (
            f"{symbol} {threshold:,}+"
            for symbol, threshold in zip(_DENSITY_MARKERS, thresholds, strict=False)
        )
        legend.append("Points that coincide: " + "   ".join(entries), "dim")
    yield Static(legend)
