"""The commands `report` and `plan`."""

from typing import Annotated, Literal

import typer

from sciread.cli import options, publishing
from sciread.cli.console import progress, suggest

app = typer.Typer()


def _names_option(flag: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(flag, metavar="NAME,...", help=help)
    return option


Questions = Annotated[str | None, _names_option("--questions", "Only these questions.")]
Systems = Annotated[str | None, _names_option("--systems", "Only these systems.")]
ConsensusOption = Annotated[
    Literal["mean", "majority"],
    typer.Option(help="How a unit's labels become one value, unless it was adjudicated."),
]


@app.command()
def report(
    study: options.StudyPath,
    format: publishing.ReportFormatOption = None,
    output: options.OutFile = None,
    sections: Annotated[
        str | None,
        _names_option(
            "--sections",
            "findings, baseline, preferences, agreement, labels, systems, metrics, hallucinations, references,"
            " omissions,"
            " annotators, disagreements, comments, differences, comparisons, outliers, dimensions, blind, judge,"
            " methods, datasheet, or all. Default: a short report; for HTML, CSV and JSON, all.",
        ),
    ] = None,
    questions: Questions = None,
    metrics: Annotated[
        str | None, _names_option("--metrics", "Only these metrics; rouge means all of ROUGE.")
    ] = None,
    systems: Systems = None,
    where: options.Where = None,
    by: Annotated[
        str,
        typer.Option(
            metavar="FIELD", show_default=False, help="Results for each value of a field, such as era."
        ),
    ] = "",
    round: options.Round = None,
    baseline: Annotated[
        str,
        typer.Option(
            metavar="SYSTEM", show_default=False, help="Each system's wins, ties and losses against this one."
        ),
    ] = "",
    consensus: ConsensusOption = "mean",
    statistic: Annotated[
        Literal["pearson", "spearman", "kendall"], typer.Option(help="The correlation that tables show.")
    ] = "spearman",
    lower: Annotated[
        str | None, _names_option("--lower", "Imported scores for which lower is better.")
    ] = None,
    judge: Annotated[
        list[str] | None,
        typer.Option(
            metavar="QUESTION=SCORE", help="A score that is an LLM judge's answer. May be repeated."
        ),
    ] = None,
    epsilon: Annotated[
        float,
        typer.Option(
            metavar="X", help="The alt-test's allowance: 0.2 for experts, 0.15 skilled, 0.1 a crowd."
        ),
    ] = 0.2,
    anonymous: Annotated[bool, typer.Option("--anonymous", help="Call the annotators A, B, C.")] = False,
    resamples: Annotated[int, typer.Option(metavar="N", help="For intervals and permutation tests.")] = 2000,
    seed: options.Seed = 0,
    tables: publishing.Tables = None,
    plots: publishing.Plots = None,
    plot_format: publishing.PlotFormat = "pdf",
) -> None:
    """Agreement, systems and metric–human correlations, with 95% intervals.

    Example: sciread report study.db --by era -o results.html
    """
    from sciread.workflows.reporting.report import ALL_SECTIONS, ReportOptions, build_report

    destination = publishing.choose_destination(study, format, output, tables, plots, plot_format)
    wanted = ReportOptions(
        sections=options.names(sections) or (ALL_SECTIONS if destination.full else ()),
        questions=options.names(questions),
        metrics=options.names(metrics),
        systems=options.names(systems),
        where=options.pairs("--where", where),
        by=by.strip(),
        consensus=consensus,
        statistic=statistic,
        lower=options.names(lower),
        judges=options.pairs("--judge", judge),
        epsilon=epsilon,
        anonymous=anonymous,
        resamples=resamples,
        round=round,
        baseline=baseline.strip(),
        seed=seed,
        paper_rows=destination.everything,
    )
    with progress("Computing") as on_progress:
        result = build_report(study, wanted, on_progress)
    publishing.print_or_save(result, destination)
    if destination.format == "terminal" and not wanted.sections:
        if wanted.baseline:
            suggest("results", study, "--baseline", wanted.baseline)
        else:
            suggest("report", study, "-o", study.with_suffix(".html"))


@app.command()
def plan(
    study: options.StudyPath,
    margin: Annotated[
        float | None,
        typer.Option(metavar="X", help="The half-width wanted of κ's 95% interval, such as 0.1."),
    ] = None,
    difference: Annotated[
        float | None,
        typer.Option(metavar="X", help="The gap between two systems to detect, in points of the scale."),
    ] = None,
    power: Annotated[float, typer.Option(metavar="X", help="The chance of detecting that gap.")] = 0.8,
    pace: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Time for one label. Default: as timed so far.")
    ] = None,
    questions: Questions = None,
    systems: Systems = None,
    where: options.Where = None,
    consensus: ConsensusOption = "mean",
    seed: options.Seed = 0,
    format: publishing.ReportFormatOption = None,
    output: options.OutFile = None,
) -> None:
    """How many more papers and hours a result needs.

    Example: sciread plan study.db --margin 0.1 --difference 0.2 --systems a,b
    """
    from sciread.workflows.reporting.plan import Goal, ReportOptions, build_plan

    destination = publishing.choose_destination(study, format, output, None, None, "pdf")
    wanted = ReportOptions(
        questions=options.names(questions),
        systems=options.names(systems),
        where=options.pairs("--where", where),
        consensus=consensus,
        seed=seed,
    )
    publishing.print_or_save(build_plan(study, Goal(margin, difference, power, pace), wanted), destination)
    if destination.format == "terminal":
        suggest("status", study)
