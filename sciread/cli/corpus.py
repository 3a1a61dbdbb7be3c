"""The commands `corpus` and `results`."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sciread.cli import publishing, terminal
from sciread.cli.console import progress, suggest, warn
from sciread.cli.options import As, OutFile, Round, Seed, StudyPath, Where, annotator, pairs
from sciread.cli.score import EmbeddingEndpoint
from sciread.errors import SciReadError

if TYPE_CHECKING:
    from sciread.reports.document import Report

app = typer.Typer()


def _word_list_option(name: str, what: str) -> Any:
    return typer.Option(name, metavar="FILE|WORD,...", help=f"Your own {what}. Default: SciZoom's.")


def _parse_era_date(given: str) -> date:
    try:
        return date.fromisoformat(given.strip())
    except ValueError:
        raise SciReadError(f"--era-date {given}: give a day as YYYY-MM-DD, such as 2022-11-30.") from None


def _open_results_screen(
    study: Path, name: str, corpus: "Report | None" = None, baseline: str = "", round: int | None = None
) -> None:
    from sciread.screens.app import SciReadApp
    from sciread.screens.results.screen import ResultsScreen

    SciReadApp(ResultsScreen(study, name, corpus, baseline=baseline, round=round)).run_until_closed()


@app.command()
def corpus(
    study: StudyPath,
    format: publishing.ReportFormatOption = None,
    output: OutFile = None,
    tables: publishing.Tables = None,
    plots: publishing.Plots = None,
    plot_format: publishing.PlotFormat = "pdf",
    in_app: Annotated[bool, typer.Option("--app", help="Open the report in the app, with plots.")] = False,
    where: Where = None,
    era_date: Annotated[
        str, typer.Option("--era-date", metavar="YYYY-MM-DD", help="The first day of the post-LLM era.")
    ] = "2022-11-30",
    derive_eras: Annotated[
        bool, typer.Option("--derive-eras", help="Go by dates and deadlines even where an era is given.")
    ] = False,
    hedges: Annotated[str | None, _word_list_option("--hedges", "hedging words")] = None,
    assertives: Annotated[str | None, _word_list_option("--assertives", "assertive words")] = None,
    phrases: Annotated[str | None, _word_list_option("--phrases", "phrases to follow")] = None,
    min_count: Annotated[
        int, typer.Option("--min-count", min=1, metavar="N", help="Test trigrams that N abstracts have.")
    ] = 10,
    top: Annotated[
        int, typer.Option("--top", min=1, metavar="N", help="Show N keywords and N emerging trigrams.")
    ] = 15,
    coherence: Annotated[
        bool,
        typer.Option(
            "--coherence", help="Add retrieval between levels. Needs the models extra, or a server."
        ),
    ] = False,
    embedding_model: Annotated[
        str | None,
        typer.Option(
            "--embedding-model",
            metavar="NAME|FOLDER",
            help="For --coherence, in place of MiniLM or the server's only model.",
        ),
    ] = None,
    embedding_endpoint: EmbeddingEndpoint = None,
    seed: Seed = 0,
) -> None:
    """Describe the papers: eras, lengths, emerging phrases, hedging, and coherence across levels.

    Example: sciread corpus study.db -o corpus.html
    """
    from sciread.models.embedder import MINILM
    from sciread.reports.corpus.options import CorpusOptions
    from sciread.workflows.reporting.corpus import build_corpus_report, read_word_list

    given = {"hedges": hedges, "assertives": assertives, "phrases": phrases}
    lists: dict[str, Any] = {
        name: read_word_list(f"--{name}", text) for name, text in given.items() if text is not None
    }
    options = CorpusOptions(
        where=pairs("--where", where),
        boundary=_parse_era_date(era_date),
        use_given_eras=not derive_eras,
        min_count=min_count,
        top=top,
        embedding_model=embedding_model or ("" if embedding_endpoint else MINILM if coherence else None),
        embedding_endpoint=embedding_endpoint or "",
        seed=seed,
        **lists,
    )
    if in_app and (format or output or tables or plots):
        raise SciReadError("--app shows the report and saves nothing. Leave it out to use -o or --format.")
    if in_app:
        terminal.require(study)
    destination = publishing.choose_destination(study, format, output, tables, plots, plot_format)
    report = build_corpus_report(study, options, progress, warn)
    if in_app:
        _open_results_screen(study, annotator(None), report)
        return
    publishing.print_or_save(report, destination)
    if destination.format == "terminal" and not destination.plots:
        suggest("corpus", study, "-o", "corpus.html")


@app.command()
def results(
    study: StudyPath,
    name: As = None,
    baseline: Annotated[
        str,
        typer.Option(
            metavar="SYSTEM",
            show_default=False,
            help="Open on the papers that others won or lost against this one.",
        ),
    ] = "",
    round: Round = None,
) -> None:
    """Browse the report's tables and plots in the app, and open the items behind them.

    Example: sciread results study.db --baseline old-prompt

    To save them for a paper: sciread report study.db --tables tables --plots plots
    """
    from sciread.workflows.study import connect

    connect(study).close()
    terminal.require(study)
    _open_results_screen(study, annotator(name), baseline=baseline.strip(), round=round)
