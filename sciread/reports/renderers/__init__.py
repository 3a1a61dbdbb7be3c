"""One renderer per format, and the table that names them. Each is imported only when it is used."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module

from sciread.errors import SciReadError
from sciread.reports.document import Report


@dataclass(frozen=True)
class RenderOptions:
    """Where a report will be read."""

    width: int = 80
    colour: bool = False
    figures: Mapping[str, str] = field(default_factory=dict)
    """The path of each plot that was saved, by the plot's name and as seen from the report."""


@dataclass(frozen=True)
class Format:
    module: str
    """Has `render(report, setting)`, which returns the text."""
    suffixes: tuple[str, ...]
    everything: bool = False
    """Shows the report's lists, not its sections."""
    plots: bool = False
    """Draws plots itself."""


FORMATS = {
    "terminal": Format("terminal", (".txt",)),
    "markdown": Format("markdown", (".md", ".markdown")),
    "latex": Format("latex", (".tex",)),
    "html": Format("html", (".html", ".htm"), plots=True),
    "csv": Format("csv_rows", (".csv",), everything=True),
    "json": Format("json_rows", (".json",), everything=True),
}


def format_named(name: str) -> str:
    """The format that a name or a suffix such as "md" stands for."""
    wanted = name.strip().lower().removeprefix(".")
    for known, entry in FORMATS.items():
        if wanted == known or f".{wanted}" in entry.suffixes:
            return known
    raise SciReadError(f'"{name}" is not a report format. Give --format with one of: {", ".join(FORMATS)}.')


def render(report: Report, format: str, setting: RenderOptions | None = None) -> str:
    module = import_module(f"{__name__}.{FORMATS[format_named(format)].module}")
    text: str = module.render(report, setting or RenderOptions())
    return text
