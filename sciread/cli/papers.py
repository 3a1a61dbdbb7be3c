"""`fetch`, `resolve` and `papers`: building a corpus of papers, and looking through it."""

import os
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sciread.cli import options
from sciread.cli.chat_options import with_chat_options
from sciread.cli.console import resumable_progress, say, suggest, warn
from sciread.cli.options import StudyPath, Where
from sciread.conversation import ChatSettings
from sciread.text.display import count, one_line

app = typer.Typer()
_MAX_NOTES_SHOWN = 20

Rate = Annotated[
    float,
    typer.Option("--rate", metavar="N", min=0.001, help="Send at most N requests a second to the service."),
]


class Service(StrEnum):
    OPENREVIEW = "openreview"
    ANTHOLOGY = "anthology"


def _url_option(name: str, what: str) -> typer.models.OptionInfo:
    variable = f"SCIREAD_{name.upper().replace('-', '_')}_URL"
    option: typer.models.OptionInfo = typer.Option(
        f"--{name}-url",
        metavar="URL",
        envvar=variable,
        help=f"Another address for {what}.",
        show_default=False,
    )
    return option


@app.command()
def fetch(
    study: StudyPath,
    venue: Annotated[
        str,
        typer.Option(
            "--venue",
            metavar="NAME",
            help="ICLR, NeurIPS, ICML, ACL, NAACL, EMNLP, ... or OpenReview's venue id.",
        ),
    ],
    year: Annotated[
        int | None,
        typer.Option("--year", metavar="YEAR", min=1950, max=2200, help="Not needed with a venue id."),
    ] = None,
    service: Annotated[
        Service | None, typer.Option("--from", case_sensitive=False, help="Default: where the venue is.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all-submissions", help="OpenReview: also the papers that were not accepted.")
    ] = False,
    volume: Annotated[
        str | None,
        typer.Option("--volume", metavar="NAME,...", help="Anthology: only these, as in long,short."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", metavar="N", min=1, help="Only the first N.")
    ] = None,
    pdfs: Annotated[bool, typer.Option("--pdfs/--no-pdfs", help="Download and read the PDFs.")] = True,
    folder: Annotated[
        Path | None,
        typer.Option("--folder", metavar="FOLDER", help="Where downloads are kept. Default: STUDY-pdfs."),
    ] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Ask for the list of papers again.")] = False,
    rate: Rate = 1.0,
    openreview_url: Annotated[str, _url_option("openreview", "OpenReview's API v2")] = "",
    openreview_v1_url: Annotated[str, _url_option("openreview-v1", "OpenReview's API v1")] = "",
    anthology_url: Annotated[str, _url_option("anthology", "the Anthology's PDFs")] = "",
    anthology_xml_url: Annotated[str, _url_option("anthology-xml", "the Anthology's XML files")] = "",
) -> None:
    """Add a venue's papers from OpenReview or the ACL Anthology, with their PDFs.

    OpenReview needs a login: set OPENREVIEW_USERNAME and OPENREVIEW_PASSWORD. Stop with Ctrl-C at any time;
    the same command goes on from there. Then find the related papers with `sciread resolve`.

    Example: sciread fetch naacl.db --venue NAACL --year 2025 --limit 50
    """
    from sciread.services.openreview import Login
    from sciread.workflows.pipeline import fetch as workflow

    fetch_options = workflow.FetchOptions(
        venue=venue.strip(),
        year=year,
        folder=folder or study.with_name(f"{study.stem}-pdfs"),
        service=service.value if service else None,
        all_submissions=everything,
        volumes=tuple(options.names(volume)),
        limit=limit,
        pdfs=pdfs,
        refresh=refresh,
        rate=rate,
        login=Login(
            *(os.environ.get(f"OPENREVIEW_{name}", "") for name in ("USERNAME", "PASSWORD", "TOKEN"))
        ),
        openreview_url=openreview_url,
        openreview_v1_url=openreview_v1_url,
        anthology_url=anthology_url,
        anthology_xml_url=anthology_xml_url,
    )
    with resumable_progress("Fetching") as progress:
        result = workflow.fetch(study, fetch_options, warn, progress)
    say(result.imported)
    if pdfs:
        listed = count(result.listed, "paper")
        say(f"{result.with_text:,} of {listed} with full text. PDFs are in {fetch_options.folder}.")
    _warn_of("Without full text", result.failures)
    _warn_of("Doubtful parses", result.doubts)
    if result.with_text:
        suggest("resolve", study, "--online")
    else:
        suggest("papers", study)


def _warn_of(heading: str, notes: Sequence[tuple[str, str]]) -> None:
    if notes:
        warn(f"{heading} ({len(notes):,}):")
    for paper_id, note in notes[:_MAX_NOTES_SHOWN]:
        warn(f"  {paper_id}: {note}")
    if len(notes) > _MAX_NOTES_SHOWN:
        warn(f"  and {len(notes) - _MAX_NOTES_SHOWN:,} more")


@app.command()
@with_chat_options
def resolve(
    study: StudyPath,
    online: Annotated[
        bool | None,
        typer.Option(
            "--online/--offline",
            help="Look the cited works up in Semantic Scholar. Default: only if --s2-url is given.",
            show_default=False,
        ),
    ] = None,
    s2_url: Annotated[str, _url_option("s2", "Semantic Scholar's Graph API")] = "",
    rate: Rate = 1.0,
    where: Where = None,
    *,
    chat: ChatSettings,
) -> None:
    """Find the works that each introduction cites, and keep them as the paper's related papers.

    Offline, the bibliography gives titles and authors. --online adds abstracts from Semantic Scholar, with
    the key in S2_API_KEY if you have one. A chat model, if named, places the citations that rules cannot.
    Then write introductions with `sciread generate`.

    Example: sciread resolve naacl.db --online
    """
    from sciread.workflows.pipeline import resolve as workflow

    looks_up = bool(s2_url) if online is None else online
    scholar_options = (
        workflow.ScholarOptions(s2_url, os.environ.get("S2_API_KEY", ""), rate) if looks_up else None
    )
    with resumable_progress("Resolving") as progress:
        result = workflow.resolve(study, scholar_options, chat, warn, options.scope(where), progress)
    for line in result.lines():
        say(line)
    if online is None and not looks_up:
        warn(
            "Nothing was looked up. --online adds abstracts, by sending the cited titles to Semantic Scholar."
        )
    suggest("generate", study, "--endpoint", "http://localhost:8000/v1")


@app.command()
def papers(
    study: StudyPath,
    doubtful: Annotated[bool, typer.Option("--doubtful", help="Only papers with a doubtful parse.")] = False,
    listed: Annotated[
        bool,
        typer.Option("--list", help="Print id, title and doubts, as is done where there is no terminal."),
    ] = False,
    where: Where = None,
) -> None:
    """Browse the papers and their parts: introduction, full text, related papers and bibliography.

    To mend a part, import a row with the paper's id and that field: `sciread import papers`.

    Example: sciread papers naacl.db --doubtful
    """
    from sciread.workflows.pipeline.browse import list_papers

    entries = list_papers(study, options.scope(where))
    if listed or not (sys.stdin.isatty() and sys.stdout.isatty()):
        chosen = [entry for entry in entries if entry.doubts or not doubtful]
        for entry in chosen:
            cells = [entry.id, entry.title, *(f"! {doubt}" for doubt in entry.doubts)]
            say("  ".join(filter(None, map(one_line, cells))))
        warn(f"{count(len(entries), 'paper')}, {sum(bool(entry.doubts) for entry in entries):,} doubtful.")
        return
    from sciread.screens.app import SciReadApp
    from sciread.screens.papers.screen import PapersScreen

    SciReadApp(PapersScreen(study, entries, doubtful)).run_until_closed()
