"""LaTeX: the whole report, which can be `\\input` or compiled alone, and its tables as files of their own."""

from dataclasses import replace

from sciread.reports.document import Block, Paragraph, Report, Table
from sciread.reports.renderers import RenderOptions
from sciread.reports.renderers.latex_tables import table_floats
from sciread.reports.renderers.latex_text import escape
from sciread.reports.renderers.layout import by_slug, plots_of, tables_of
from sciread.text.display import one_line

_PACKAGE_COMMENT = r"% Needs \usepackage{booktabs}."
# LaTeX makes \@nodocument \relax once a document has begun.
_PREAMBLE = r"""% Put this file into a paper with \input, or compile it as it is to see it in ACL's columns.
\expandafter\ifx\csname @nodocument\endcsname\relax \let\sciReadEnd\relax \else
\documentclass[11pt,a4paper,twocolumn]{article}
\usepackage[margin=2.5cm,columnsep=0.6cm]{geometry}
\usepackage{booktabs,graphicx}
\def\sciReadEnd{\csname end\endcsname{document}}
\begin{document}\sloppy\raggedbottom
\fi
% In the whole report, tables and figures stay under their headings.
\begingroup\makeatletter
\def\sciReadHere#1{\renewenvironment{#1}[1][]%
  {\par\medskip\noindent\minipage{\linewidth}\def\@captype{#1}}{\endminipage\par\bigskip}}
\sciReadHere{table}\sciReadHere{figure}\makeatother"""
_MAX_PENDING_FLOATS = 16
"""LaTeX gives up when too many floats wait for a place, so they are flushed this often."""


def _text(text: str) -> str:
    return escape(one_line(text), breakable=True)


def _floats(block: Block, label: str, report: Report, options: RenderOptions) -> list[str]:
    """The `table` or `figure` environments of a block. A plot has one only if it was saved as a PDF."""
    if isinstance(block, Table):
        # A table travels alone, so it carries the report's notices.
        return table_floats(replace(block, note=" ".join([block.note, *report.notices])), label)
    if isinstance(block, Paragraph) or not options.plot_paths.get(block.name, "").endswith(".pdf"):
        return []
    lines = [
        r"\begin{figure}[htbp]\centering % Needs \usepackage{graphicx}.",
        r"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]"
        f"{{{options.plot_paths[block.name]}}}",
        f"\\caption{{{_text(block.title)}.}}\\label{{fig:{label}}}",
        r"\end{figure}",
    ]
    return ["\n".join(lines)]


def _paragraph(paragraph: Paragraph) -> str:
    lead = r"\textbf{Warning.} " if paragraph.tone == "warning" else ""
    return lead + _text(paragraph.text)


def table_files(report: Report) -> dict[str, str]:
    """The text of a file for each table, by the file's name."""
    files = {}
    for name, table in by_slug(tables_of(report)).items():
        parts = _floats(table, name, report, RenderOptions())
        for at in range(_MAX_PENDING_FLOATS, len(parts), _MAX_PENDING_FLOATS):
            parts[at] = "\\clearpage\n" + parts[at]
        files[f"{name}.tex"] = _PACKAGE_COMMENT + "\n" + "\n\n".join(parts) + "\n"
    return files


def render(report: Report, options: RenderOptions) -> str:
    blocks = [*by_slug(tables_of(report)).items(), *by_slug(plots_of(report)).items()]
    labels = {id(block): name for name, block in blocks}
    parts = [f"{_PACKAGE_COMMENT}\n{_PREAMBLE}", f"\\section*{{{_text(report.title)}}}"]
    parts += [f"\\emph{{{_text(notice)}}}" for notice in report.notices]
    for section in report.sections:
        parts.append(f"\\subsection*{{{_text(section.title)}}}")
        for block in section.blocks:
            if isinstance(block, Paragraph):
                parts.append(_paragraph(block))
            else:
                parts += _floats(block, labels[id(block)], report, options)
    return "\n\n".join([*parts, r"\endgroup\sciReadEnd"]) + "\n"
