"""A release's README: a Hugging Face data set card, by which `datasets` also loads the folder."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import yaml

from sciread.records.columns import ColumnType, TypedTable
from sciread.reports.card_fields import FIELD_MEANINGS, KIND_MEANINGS, ROW_MEANINGS
from sciread.reports.document import Block, Cell, Paragraph, Report, ReportSection, Table
from sciread.reports.renderers import render
from sciread.text.display import count, printable
from sciread.text.quotes import QUOTE_WORDS

CARD_FILE, PROTOCOL_FILE, REPORT_FILE, DATABASE_FILE = (
    "README.md",
    "protocol.yaml",
    "report.html",
    "release.db",
)
_ARROW_TYPES = {int: "int64", float: "float64", bool: "bool", date: "date32"}
_REBUILT = "../rebuilt.db"
"""Beside the folder, which a study would keep from being released again."""


@dataclass(frozen=True)
class CardFacts:
    """What a card is written from."""

    title: str
    tables: Sequence[TypedTable]
    sizes: Mapping[str, int]
    """Each table's number of rows."""
    label_kinds: Mapping[str, int]
    kept_columns: Mapping[str, Sequence[str]]
    protocol: str
    """As YAML."""
    report: Report
    anonymous: bool
    masked_outputs: int | None
    """None if the sources are there."""
    license: str
    version: str

    @property
    def filled(self) -> list[TypedTable]:
        """The tables that have rows. Neither `datasets` nor `import` takes an empty file."""
        return [table for table in self.tables if self.sizes[table.name]]

    @property
    def default(self) -> str:
        return "labels" if self.sizes["labels"] else "outputs"


def _features(columns: Mapping[str, ColumnType]) -> list[dict[str, Any]]:
    """Columns as a card declares them. Left to itself, `datasets` would guess from a file's first rows."""

    def inner(kind: ColumnType) -> Any:
        if isinstance(kind, dict):
            return _features(kind)
        return _ARROW_TYPES.get(kind, "string") if isinstance(kind, type) else {"list": inner(kind[0])}

    return [
        {"name": name} | (inner(kind) if isinstance(kind, list) else {"dtype": inner(kind)})
        for name, kind in columns.items()
    ]


def _header(facts: CardFacts) -> str:
    fields = {
        "pretty_name": facts.title,
        **({"license": facts.license} if facts.license else {}),
        "task_categories": ["summarization"],
        "tags": ["sciread"],
        "configs": [
            {"config_name": table.name, "data_files": [{"split": "train", "path": table.file}]}
            | ({"default": True} if table.name == facts.default else {})
            for table in facts.filled
        ],
        "dataset_info": [
            {"config_name": table.name, "features": _features(table.columns)} for table in facts.filled
        ],
    }
    return f"---\n{yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=1000)}---"


def _section(title: str, *blocks: Block | str) -> str:
    """A section in Markdown, in which every text stays text."""
    content = [Paragraph(block) if isinstance(block, str) else block for block in blocks if block]
    return (
        render(Report("-", {}, [ReportSection("", title, content)]), "markdown").partition("\n\n")[2].strip()
    )


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    return Table(title, title, columns, [[Cell(text) for text in row] for row in rows], prose=True)


def _code(language: str, text: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{language}\n{printable(text).strip()}\n{fence}"


def _contents(facts: CardFacts) -> str:
    files = [(table.file, f"{facts.sizes[table.name]:,}", ROW_MEANINGS[table.name]) for table in facts.tables]
    kinds = [
        (kind, f"{size:,}", meaning)
        for kind, meaning in KIND_MEANINGS.items()
        if (size := facts.label_kinds.get(kind))
    ]
    people = (
        "People are called A, B, C, also in the report and where a comment named them. Models keep their names."
        if facts.anonymous
        else ""
    )
    return _section(
        "What this is",
        f"Texts that systems wrote about papers, with the labels and automatic scores that they were given. It was "
        f"written by sciread {facts.version}. {REPORT_FILE} has the results, and {DATABASE_FILE} the same rows as "
        "SQLite tables.",
        _table("Files", ["File", "Rows", "A row is"], files),
        _table("Labels", ["kind", "Answers", "Each is"], kinds) if kinds else "",
        "For the annotators' answers that stand, take the rows of the kind independent that have a value, and are "
        f"neither superseded nor set_aside. {people}" * bool(kinds),
    )


def _licence(facts: CardFacts) -> str:
    given = (
        f"Those who made this release give it the licence {facts.license}."
        if facts.license
        else "No licence is given for this release."
    )
    return _section(
        "Licence",
        f"{given} sciread does not know the licence of the papers, or the terms of the systems that wrote the "
        "outputs. They are not known to allow that these texts be passed on, altered, used commercially or trained "
        "on, and no licence of this release extends to them. Check them before such a use.",
    )


def _sources_left_out(masked: int) -> str:
    return _section(
        "The papers' texts are left out",
        "Of a paper, these stay: id, title, authors, venue, year, submitted and era, and imported columns that "
        "hold only names or numbers. Key points have only their numbers, and cited passages only their places. "
        "Prompts, the notes of scores, and the reasons and evidence of flags are left out.",
        f"Where a comment or an answer quoted {QUOTE_WORDS} words or more of its paper, it has [left out]. "
        + f"In {count(masked, 'output')} made of the paper's own words, each letter is x and each digit 0. "
        * bool(masked)
        + "Any other output is as its system wrote it, and may quote its paper.",
        "Agreement, rates, systems, preferences and correlations rest on labels and scores, and a rebuilt study "
        "gives them all. Its report cannot show sources, and says that it holds none but titles. Scores and flags "
        "cannot be computed again."
        + " A reference list within a masked output is no longer known as one."
        * bool(masked),
    )


def _usage(facts: CardFacts) -> Iterator[str]:
    others = ", ".join(table.name for table in facts.filled if table.name != facts.default)
    yield _section("Using it", "In this folder:")
    yield _code(
        "python",
        "import os\n\nfrom datasets import load_dataset\n\n"
        f'rows = load_dataset(os.getcwd(), "{facts.default}", split="train")  # or {others}',
    )
    yield f"To browse and search it: `datasette {DATABASE_FILE}`. To rebuild the study, and get the report's figures:"
    commands = [
        f"sciread import {table.name} {_REBUILT} {table.file}"
        + f" --protocol {PROTOCOL_FILE}" * (table.name == "outputs")
        for table in facts.filled
    ]
    commands.append(f"sciread report {_REBUILT} --format json" + " --anonymous" * facts.anonymous)
    yield _code("sh", "\n".join(commands))


def _fields(facts: CardFacts) -> Iterator[Table]:
    for table in facts.tables:
        rows = [(names.replace(" ", ", "), meaning) for names, meaning in FIELD_MEANINGS[table.name].items()]
        if kept := facts.kept_columns.get(table.name):
            rows.append((", ".join(kept), "Further columns of the files that the study was made from"))
        yield _table(table.file, ["Field", "Holds"], rows)


def write_card(facts: CardFacts) -> str:
    report = facts.report
    parts = [
        _header(facts),
        render(Report(facts.title, {}, notices=report.notices), "markdown").strip(),
        _contents(facts),
        _licence(facts),
        "" if facts.masked_outputs is None else _sources_left_out(facts.masked_outputs),
        *_usage(facts),
        _section("How the labels were collected", *(row["text"] for row in report.lists.get("methods", ()))),
        _section("Protocol", f"This is {PROTOCOL_FILE}, as it was last in force."),
        _code("yaml", facts.protocol),
        _section(
            "Fields",
            "A column has one type in all rows. Where its values are records, or of several types, they are JSON "
            "written as text.",
            *_fields(facts),
        ),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
