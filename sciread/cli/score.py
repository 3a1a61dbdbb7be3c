"""`score` and `metrics`: computing automatic scores, and listing the metrics."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sciread.cli import options
from sciread.cli.chat_options import with_chat_options
from sciread.cli.console import progress, say, suggest, warn
from sciread.conversation import ChatSettings
from sciread.text.display import count, one_line

if TYPE_CHECKING:
    from sciread.workflows.scoring.missing_scores import Tally
    from sciread.workflows.scoring.run_plan import ScoreOutcome

app = typer.Typer()
_MAX_REASONS_SHOWN = 3
EmbeddingEndpoint = Annotated[
    str | None,
    typer.Option(
        "--embedding-endpoint",
        metavar="URL",
        help="An OpenAI-compatible server of embeddings. Text is sent there. "
        "Key: $SCIREAD_EMBEDDING_API_KEY, else the chat key.",
    ),
]


@app.command()
@with_chat_options
def score(
    study: options.StudyPath,
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metrics",
            metavar="NAME,...",
            help="Metrics, families, or the presets sciig, sciig_code (as SciIG's own code scores) and "
            "scizoom. `sciread metrics` lists them. "
            "Default: ROUGE, BLEU, length, compression and new word pairs.",
        ),
    ] = None,
    references: Annotated[
        Literal["max", "mean"],
        typer.Option("--references", case_sensitive=False, help="How to combine several references."),
    ] = "max",
    metric_model: Annotated[
        list[str] | None,
        typer.Option(
            "--metric-model",
            metavar="METRIC=MODEL",
            help="Use this hub name or folder for a metric or family. Its scores are named METRIC@MODEL.",
        ),
    ] = None,
    embedding_endpoint: EmbeddingEndpoint = None,
    embedding_model: Annotated[
        str | None,
        typer.Option(
            "--embedding-model",
            metavar="NAME|FOLDER",
            help="The model of embedding_similarity. With --embedding-endpoint, the default is its only one.",
        ),
    ] = None,
    trust_remote_code: Annotated[
        bool, typer.Option("--trust-remote-code", help="Let an embedding model run its repository's code.")
    ] = False,
    workers: options.Workers = None,
    cluster: Annotated[
        str | None, typer.Option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    where: options.Where = None,
    assigned: options.Assigned = False,
    *,
    chat: ChatSettings,
) -> None:
    """Compute automatic scores. A rerun computes only what is missing.

    Example: sciread score study.db --metrics lexical,bertscore
    """
    from sciread.workflows.scoring.run_plan import ScoreOptions
    from sciread.workflows.scoring.score import score_study

    score_options = ScoreOptions(
        metrics=options.names(",".join(metrics or ())) or ["default"],
        scope=options.scope(where, assigned),
        references=references,
        models=options.pairs("--metric-model", metric_model),
        trust_code=trust_remote_code,
        workers=workers,
        cluster=cluster or "",
        chat=chat,
        embedding_endpoint=embedding_endpoint or "",
        embedding_model=embedding_model or "",
    )
    try:
        outcome = score_study(study, score_options, warn, progress)
    except KeyboardInterrupt:
        warn("Stopped. The scores so far are saved, and the same command goes on from there.")
        raise typer.Exit(130) from None
    if not chat.dry_run:
        _print_outcome(outcome)
    elif outcome.labels:
        say(outcome.labels)
    if outcome.dropped:
        again = "A run without --where and --assigned computes the rest again." if where or assigned else ""
        warn(
            f"Dropped {count(outcome.dropped, 'stale score')}: reasoning and tokens are not scored. {again}".strip()
        )
    if outcome.with_reasoning:
        stale = ", ".join(outcome.with_reasoning)
        warn(
            f"Some scores of {stale} still include reasoning or tokens. Name them in --metrics to mend that."
        )
    for cause, names in outcome.stopped.items():
        warn(f"sciread: could not compute {', '.join(names)}. {cause}")
    if outcome.stopped:
        if outcome.tallies and not chat.dry_run:
            warn("The other scores are saved. Once that is mended, the same command computes only the rest.")
        raise typer.Exit(1)
    if not chat.dry_run:
        # The short report has room for a few metrics, and would show ours in place of theirs.
        suggest(
            "report", study, *(("--metrics", "sciig_code") if "sciig_code" in score_options.metrics else ())
        )


def _print_outcome(outcome: ScoreOutcome) -> None:
    tallies = outcome.tallies
    if tallies:
        rows = [(name, f"{t.new:,}", f"{t.kept:,}", f"{t.unscored.total():,}") for name, t in tallies.items()]
        say("\n".join(_aligned([("metric", "scored", "already had", "could not score"), *rows], str.rjust)))
    if outcome.labels:
        say(outcome.labels)
    metrics_by_remark: dict[str, list[str]] = {}
    for name, tally in tallies.items():
        for remark in _remarks(tally):
            metrics_by_remark.setdefault(remark, []).append(name)
    for remark, names in metrics_by_remark.items():
        say(f"{', '.join(names)}: {remark}")


def _remarks(tally: Tally) -> Iterator[str]:
    """What to say of the outputs that a metric could not score, or read only in part."""
    for reason, number in tally.unscored.most_common(_MAX_REASONS_SHOWN):
        yield f"{count(number, 'output')} could not be scored: {one_line(reason, 200).rstrip('.')}."
    if len(tally.unscored) > _MAX_REASONS_SHOWN:
        yield "`sciread export scores` gives the other reasons."
    if tally.empty:
        yield f"the figures include {count(tally.empty, 'empty output')}, as those of SciIG's code do."
    if tally.truncated:
        advice = f" {tally.windowed_variant} reads all of it." if tally.windowed_variant else ""
        yield (
            f"read only part of the text for {count(tally.truncated, 'output')}, "
            f"{int(100 * tally.min_share_read)}% at the least.{advice}"
        )
    if not (tally.new or tally.kept or tally.unscored):
        yield "no output is of a task that this applies to."


def _aligned(rows: Sequence[Sequence[str]], align: Callable[[str, int], str]) -> Iterator[str]:
    """Rows as the lines of a table. The first column is set left, and `align` pads the others."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *others in rows:
        yield "  ".join([first.ljust(widths[0]), *map(align, others, widths[1:])]).rstrip()


@app.command("metrics")
def metrics_command() -> None:
    """List the metrics and what each one needs.

    Gives inputs, direction, range, the model with its download size, and what is installed.

    Example: sciread metrics
    """
    from sciread.workflows.scoring.metric_list import list_metrics

    entries, notes = list_metrics()
    # Metrics that share a family and a model go under one heading, so that the list fits 80 columns.
    groups: dict[tuple[str | None, ...], list[tuple[str, ...]]] = {}
    for entry in entries:
        groups.setdefault((entry.family, entry.model, entry.download, entry.state), []).append(
            (entry.metric, entry.inputs, entry.better, entry.range)
        )
    all_rows = [row for rows in groups.values() for row in rows]
    lines = _aligned([("metric", "inputs", "better", "range"), *all_rows], str.ljust)
    say(f"  {next(lines)}")
    for (family, model, download, state), rows in groups.items():
        say(f"{family}: {state}" if model is None else f"{family}: {model}, {download}, {state}")
        for _ in rows:
            say(f"  {next(lines)}")
    say("\n" + "\n".join(notes))
    suggest("score", "STUDY", "--metrics", "lexical")
