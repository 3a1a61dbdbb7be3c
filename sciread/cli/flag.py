"""`flag`: a risk, reasons and evidence for every claim."""

from __future__ import annotations

import gc
from typing import TYPE_CHECKING, Annotated

import typer

from sciread.cli import options
from sciread.cli.chat_options import with_chat_options
from sciread.cli.console import progress, say, suggest, warn
from sciread.conversation import ChatSettings
from sciread.text.display import count, one_line

if TYPE_CHECKING:
    from sciread.workflows.scoring.flag import FlagOutcome

app = typer.Typer()
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
"""The index of a paper is thousands of lists and sets, which the collector would walk again and again."""


@app.command()
@with_chat_options
def flag(
    study: options.StudyPath,
    using: Annotated[
        list[str] | None,
        typer.Option(
            "--using",
            metavar="checks,nli,judge",
            help="checks needs no model and always runs. nli adds an entailment model, and ranks the "
            "evidence with embeddings; embeddings does only that. judge asks a chat model.",
        ),
    ] = None,
    nli_model: Annotated[
        str | None,
        typer.Option(
            "--nli-model",
            metavar="MODEL",
            help="standard, or thorough, which is better, slower and the default on a GPU. Or the hub name or "
            "folder of another entailment model, or of MiniCheck, FactCG or HHEM.",
        ),
    ] = None,
    embedding_model: Annotated[
        str | None,
        typer.Option("--embedding-model", metavar="MODEL", help="Another sentence-transformers model."),
    ] = None,
    redo: Annotated[
        bool, typer.Option("--redo", help="Replace the stored flags, even those that a model made.")
    ] = False,
    workers: options.Workers = None,
    where: options.Where = None,
    assigned: options.Assigned = False,
    *,
    chat: ChatSettings,
) -> None:
    """Give every claim a risk, reasons and evidence. A rerun does only what is missing.

    Flags are suggestions, and never become labels. Go through them with `sciread review`.

    Example: sciread flag study.db --using checks,nli
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from sciread.workflows.scoring.flag import FlagOptions, flag_study

    methods = options.names(",".join(using or ()))
    request = FlagOptions(
        methods, options.scope(where, assigned), nli_model or "", embedding_model or "", redo, workers, chat
    )
    if chat.models and "judge" not in map(str.lower, methods):
        warn("--model names a chat model, which only --using judge asks.")
    try:
        with progress("Flagging") as on_progress:
            outcome = flag_study(study, request, warn, on_progress)
    except KeyboardInterrupt:
        warn("Stopped. The flags so far are saved, and the same command goes on from there.")
        raise typer.Exit(130) from None
    if not chat.dry_run:
        _print_outcome(outcome)
        suggest("review", study)


def _print_outcome(outcome: FlagOutcome) -> None:
    if outcome.outputs:
        kinds = ", ".join(f"{kind} {number:,}" for kind, number in outcome.kinds.most_common())
        by_reason = f" By main reason: {kinds}." if kinds else ""
        say(
            f"Flagged {outcome.flagged:,} of {count(outcome.claims, 'claim')} in "
            f"{count(outcome.outputs, 'output')}.{by_reason}"
        )
    for methods, number in outcome.kept.most_common():
        say(f"Kept the flags of {count(number, 'output')} ({methods}). --redo replaces them.")
    for cause, number in outcome.unchecked.most_common():
        say(f"Could not check {count(number, 'claim')}: {cause}.")
    if outcome.unchecked_citations:
        citations = count(outcome.unchecked_citations, "citation")
        say(f"Could not check {citations}, for want of related papers that they can be matched with.")
    for cause, number in outcome.unanswered.most_common(3):
        warn(f"The judge gave no answer for {count(number, 'claim')}: {one_line(cause, 200)}")
    if outcome.unanswered:
        warn("Run the same command again, with --retry-failed, to ask for those.")
    if outcome.replaced:
        lost = ",".join(sorted(outcome.replaced))
        number = max(outcome.replaced.values())
        warn(f"The flags of {count(number, 'output')} no longer use {lost}. Add it to --using to have both.")
