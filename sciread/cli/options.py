"""Arguments and options that mean the same in every command."""

import getpass
import unicodedata
from pathlib import Path
from typing import Annotated

import typer

from sciread.errors import SciReadError
from sciread.records.scope import Scope

StudyPath = Annotated[Path, typer.Argument(metavar="STUDY", help="The study file.", show_default=False)]
As = Annotated[
    str | None,
    typer.Option(
        "--as", metavar="NAME", envvar="SCIREAD_ANNOTATOR", help="Who is judging. Default: your login name."
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        "--where", metavar="FIELD=VALUE", help="Only where a field has this value. May be repeated."
    ),
]
Assigned = Annotated[bool, typer.Option("--assigned", help="Only outputs that are assigned to someone.")]
Blind = Annotated[bool, typer.Option("--blind", help="Hide scores and flags, which may sway you.")]
Map = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="FIELD=COLUMN",
        help="Read a field from this column. May be repeated. COLUMN may also be #3 (the third), "
        "a.0.b (a path into the cell), A+B (joined), A[-6:] (a part), :TEXT (that text in every row), "
        "@file (the file's name) or empty (none).",
    ),
]
PROTOCOL_HELP = "support, summary, introduction, sciig, preference, coverage or a YAML file."
ProtocolName = Annotated[
    str | None,
    typer.Option("--protocol", metavar="NAME|FILE", help=PROTOCOL_HELP),
]
Split = Annotated[
    str | None,
    typer.Option(
        "--split",
        metavar="CUT",
        help="How to cut claims: structured (the default: by Markdown and LaTeX, without headings, lead-ins and "
        "reasoning) or plain (sentences and whole bullets).",
    ),
]
OutFile = Annotated[
    Path | None,
    typer.Option(
        "-o",
        "--output",
        metavar="FILE",
        parser=lambda name: None if name == "-" else Path(name),
        help="Write to this file. Default: stdout, as with -.",
    ),
]


def study_file(name: str) -> Path:
    """The `-o` of a command that writes a study, which cannot go to stdout."""
    if name == "-":
        raise typer.BadParameter("a study cannot be written to stdout. Name a file.")
    return Path(name)


Seed = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="The same seed gives the same result.")]
Round = Annotated[
    int | None, typer.Option("--round", metavar="N", help="Only the labels that were given in this round.")
]
Workers = Annotated[
    int | None,
    typer.Option(
        "--workers", metavar="N", min=1, max=1024, help="Processes to use. Default: as many as help."
    ),
]


def pairs(option: str, given: list[str] | None) -> list[tuple[str, str]]:
    """The NAME=VALUE pairs of a repeated option."""
    result = []
    for text in given or ():
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise SciReadError(f"{option} {text}: give a name and a value with = between them.")
        result.append((name.strip(), value.strip()))
    return result


def names(given: str | None) -> list[str]:
    """The items of a comma-separated option."""
    return [name.strip() for name in (given or "").split(",") if name.strip()]


def scope(where: list[str] | None, assigned: bool = False) -> Scope:
    """The scope that `--where` and `--assigned` select."""
    return Scope(tuple(pairs("--where", where)), assigned)


def annotator(given: str | None) -> str:
    """The name of whoever is judging: `--as`, else $SCIREAD_ANNOTATOR, else the login name."""
    return unicodedata.normalize("NFC", (given or "").strip() or getpass.getuser())
