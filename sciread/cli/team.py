"""Running a study with a team: `status`, `assign`, `pack` and `merge`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sciread.cli import options, team_text
from sciread.cli.console import progress, say, suggest, warn
from sciread.cli.options import StudyPath, Where
from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.text.display import count

app = typer.Typer()


def parse_people(option: str, given: str) -> list[str]:
    """The names of a comma-separated option, spelled as `--as` would store them."""
    names = [options.annotator(name) for name in options.names(given)]
    if not names:
        raise SciReadError(f"{option} needs names, as in: {option} ana,ben")
    folded = [name.casefold() for name in names]
    if twice := next((name for name in names if folded.count(name.casefold()) > 1), None):
        raise SciReadError(f"{option} names {twice} twice. Give each person a name of their own.")
    return names


def _parse_share(given: str) -> float:
    try:
        share = float(given.removesuffix("%").replace(",", ".")) / (100 if given.endswith("%") else 1)
    except ValueError:
        share = 0
    if not 0 < share <= 1:
        raise SciReadError(f"--share {given}: give a share above 0 and up to 1, such as 0.2 or 20%.")
    return share


def _parse_overlap(given: str) -> int:
    if not given.strip().isdecimal() or not 1 <= int(given) <= 1000:
        raise SciReadError(
            f"--overlap {given}: give the number of people who judge each output, such as 2. "
            "For only some of the papers to overlap, use --share 20%."
        )
    return int(given)


@app.command()
def status(study: StudyPath, name: options.As = None) -> None:
    """Show what a study holds, each person's progress, and the next step.

    Example: sciread status study.db
    """
    from sciread.workflows.team.status import status as read_status

    study_status = read_status(study)
    say("\n".join(team_text.status_lines(study_status)))
    step = study_status.next_step(study, options.annotator(name))
    if step.remark:
        warn(step.remark)
    if step.command:
        suggest(*step.command)


@app.command()
def assign(
    study: StudyPath,
    annotators: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="The whole team. Name it again when someone joins or leaves."),
    ] = None,
    overlap: Annotated[
        str | None, typer.Option(metavar="K", help="How many people judge each output. Default: 2.")
    ] = None,
    share: Annotated[
        str | None,
        typer.Option(
            "--share",
            metavar="SHARE",
            help="Only this share of papers overlaps, such as 20%. The rest get one person.",
        ),
    ] = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Draw this many papers. Default: 0, which is all.")
    ] = None,
    stratify: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Keep this field's proportions in the sample.")
    ] = None,
    where: Where = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="The same seed gives the same deal. Default: 0.")
    ] = None,
    pairs: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="Draw this many pairs of each paper. Default: 0, which is all."
        ),
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="SYSTEM", help="Pair every system with this one, and with no other.")
    ] = None,
    blind: Annotated[
        bool | None,
        typer.Option(
            "--blind/--no-blind", help="Hide scores and flags from every annotator.", show_default=False
        ),
    ] = None,
    practice: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Known answers, with explanations, for a practice round."),
    ] = None,
    checks: Annotated[
        str | None, typer.Option(metavar="FILE", help="Known answers for hidden check items.")
    ] = None,
    set_aside: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Leave these people's labels out of the results.")
    ] = None,
    bring_back: Annotated[str | None, typer.Option(metavar="A,B,...", help="Undo --set-aside.")] = None,
) -> None:
    """Share a study out among annotators. Run again, it changes only what you name, and begun work stays put.

    Example: sciread assign study.db --annotators ana,ben --sample 50 --blind
    """
    from sciread.workflows.team import assign as assigning

    given: dict[str, Any] = {
        "annotators": None if annotators is None else parse_people("--annotators", annotators),
        "overlap": None if overlap is None else _parse_overlap(overlap),
        "share": None if share is None else _parse_share(share),
        "sample": sample,
        "stratify": stratify,
        "where": options.pairs("--where", [text for text in where if text]) if where else None,
        "seed": seed,
        "pairs": pairs,
        "baseline": baseline and baseline.strip(),
    }
    changes = {field: value for field, value in given.items() if value is not None}
    files: dict[assigning.ItemField, str | None] = {"practice": practice, "checks": checks}
    items = {kind: Path(file) if file else None for kind, file in files.items() if file is not None}
    if set_aside is not None or bring_back is not None:
        if changes or items or blind is not None or None not in (set_aside, bring_back):
            raise SciReadError(
                "Give --set-aside or --bring-back on its own, and share the work out in another command."
            )
        aside = set_aside is not None
        names = parse_people("--set-aside" if aside else "--bring-back", set_aside or bring_back or "")
        names = assigning.set_aside(study, names, aside)
        effect = "stay in the study and out of its results, until --bring-back" if aside else "count again"
        say(f"The labels of {', '.join(names)} {effect}.")
        suggest("report", study)
        return
    with progress("Dealing"):
        outcome = assigning.assign(study, changes, blind, items)
    say("\n".join(team_text.assignment_lines(outcome)))
    if outcome.blind:
        say(
            "Blind: scores and flags are hidden, so they cannot sway the labels that they will be compared with."
        )
    else:
        say(
            "To publish, add --blind: scores in view can sway labels and inflate their correlation with metrics."
        )
    if outcome.plan.readers_per_paper == 1 and len(outcome.workloads) > 1:
        warn("With no overlap there is no kappa. --overlap 2 --share 20% buys one for a fifth more work.")
    for note in (*team_text.pair_advice(outcome), *outcome.notes):
        warn(note)
    warn("For people on their own laptops, use `sciread pack`; for a browser, `sciread serve`.")
    suggest("annotate", study, "--as", outcome.plan.annotators[0])


@app.command()
def pack(
    study: StudyPath,
    name: Annotated[
        str, typer.Option("--for", metavar="NAME", help="Whose work to pack.", show_default=False)
    ],
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            parser=options.study_file,
            help="The new file.",
            show_default=False,
        ),
    ],
) -> None:
    """Make a small study to mail: one person's work, and nothing that would unblind them.

    Example: sciread pack study.db --for ana -o ana.db
    """
    from sciread.workflows.team.pack import pack as make_pack

    names = parse_people("--for", name)
    if len(names) > 1:
        raise SciReadError("A pack is for one person. Run pack once for each.")
    with progress("Packing") as on_progress:
        packed = make_pack(study, names[0], output, on_progress)
    own = f" and {count(packed.labels, 'label')} of their own" if packed.labels else ""
    shown = "blind" if packed.blind else "not blind: scores and flags go with it"
    pairs = f", {count(packed.pairs, 'pair')}" if packed.pairs else ""
    contents = f"{count(packed.papers, 'paper')}, {count(packed.outputs, 'output')}{pairs}{own}"
    say(f"{output}: {contents} for {packed.annotator} ({shown}).")
    for note in packed.notes:
        warn(note)
    warn(
        f"Send it to {packed.annotator}, who runs `sciread annotate {shell.quote(output.name)}` and sends it back."
    )
    suggest("merge", study, output)


@app.command()
def merge(
    study: StudyPath,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Packs or copies of the study.", show_default=False),
    ],
    anyway: Annotated[
        bool,
        typer.Option(
            "--anyway",
            help="Where texts differ, keep the study's. Labels of changed outputs and points stay out.",
        ),
    ] = False,
) -> None:
    """Bring the labels of packs or other copies into a study, in any order and as often as you like.

    Example: sciread merge study.db ana.db ben.db
    """
    from sciread.workflows.team.merge import merge as merge_files

    with progress("Merging") as on_progress:
        merged = merge_files(study, files, anyway, on_progress)
    say("\n".join(team_text.merge_lines(merged)))
    for names in merged.namesakes:
        warn(
            f"{' and '.join(names)} count as different people, so a report would pair them. If they are one, see "
            '"One person under two names" in docs/teams.md.'
        )
    warn(f"The study as it was before is in {merged.backup}.")
    suggest("status", study)
