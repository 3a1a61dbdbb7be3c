"""`review` and `compare`."""

from typing import Annotated

import typer

from sciread.cli import options, terminal
from sciread.cli.console import suggest, warn
from sciread.cli.options import As, Blind, Seed, StudyPath, Where
from sciread.errors import SciReadError
from sciread.records.flags import REASON_KINDS

app = typer.Typer()


@app.command()
def review(
    study: StudyPath,
    name: As = None,
    sample: Annotated[
        int | None,
        typer.Option(metavar="N", help="Judge N random claims, which estimates the rate of errors."),
    ] = None,
    disagreements: Annotated[
        bool, typer.Option("--disagreements", help="Adjudicate where annotators differ.")
    ] = False,
    judge: Annotated[
        bool, typer.Option("--judge", help="Read where an LLM judge and people differ, widest gap first.")
    ] = False,
    model: Annotated[
        str, typer.Option(metavar="NAME", show_default=False, help="Which judge, if the study has several.")
    ] = "",
    reason: Annotated[
        str | None,
        typer.Option(metavar="KIND,...", help=f"Only claims flagged for: {', '.join(REASON_KINDS)}."),
    ] = None,
    where: Where = None,
    seed: Seed = 0,
    blind: Blind = False,
) -> None:
    """Go through flagged claims, riskiest first, or a random sample, annotators' disagreements or a judge's.

    Annotators' own labels, and so kappa, stay as they are. Only a sample gives a rate.

    Example: sciread review outputs.db --where system=gpt-4o --reason number
    """
    from sciread.workflows.annotating import review as queues

    annotator, scope = options.annotator(name), options.scope(where)
    reasons = [kind.lower() for kind in options.names(reason)]
    if (sample is not None) + disagreements + judge > 1:
        raise SciReadError("Choose one queue: --sample, --disagreements or --judge.")
    if model and not judge:
        raise SciReadError("--model names the judge of --judge. Give both.")
    terminal.require(study)
    if sample is not None:
        session = queues.sample(
            study, annotator, sample, seed=seed, scope=scope, reasons=reasons, blind=blind, tell=warn
        )
    elif disagreements:
        session = queues.disagreements(study, annotator, scope, reasons, blind)
    elif judge:
        session = queues.judge(study, annotator, model.strip(), scope, reasons, blind)
    elif blind:
        raise SciReadError("Triage goes through the flags, so it cannot be blind. Try --sample 100 --blind.")
    else:
        session = queues.triage(study, annotator, scope, reasons)
    terminal.run_annotation_screen(session)
    suggest("report", study)


@app.command()
def compare(study: StudyPath, name: As = None, where: Where = None) -> None:
    """See each paper's outputs side by side, with their systems, scores and the reference.

    Example: sciread compare outputs.db --where system=bart --where system=gpt-4o
    """
    from sciread.screens.annotating.compare import CompareScreen
    from sciread.screens.app import SciReadApp
    from sciread.workflows.annotating.compare import Comparison

    comparison = Comparison(study, options.annotator(name), options.scope(where))
    terminal.require(study)
    SciReadApp(CompareScreen(comparison)).run_until_closed()
