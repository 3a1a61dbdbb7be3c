"""`demo`, `annotate` and `protocol`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

from sciread.cli import options, terminal
from sciread.cli.console import progress, say, suggest, warn
from sciread.cli.options import PROTOCOL_HELP, As, Map, ProtocolName, StudyPath, Where
from sciread.errors import SciReadError
from sciread.platform import shell

app = typer.Typer()

_TABLE_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt", ".xlsx", ".parquet")


@app.command()
def demo(
    study: Annotated[Path, typer.Argument(metavar="[STUDY]", help="Where to keep it.")] = Path("demo.db"),
    name: As = None,
) -> None:
    """Try sciread on a small invented study. Answer a few outputs, then press r for your kappa.

    Example: sciread demo
    """
    from sciread.workflows.annotating.demo import prepare

    prepare(study)
    annotate(study, name)


@app.command()
def annotate(
    path: Annotated[
        Path, typer.Argument(metavar="STUDY|FILE", help="A study, or a file of outputs to make one from.")
    ],
    name: As = None,
    blind: options.Blind = False,
    protocol: ProtocolName = None,
    mapping: Map = None,
    split: options.Split = None,
    where: Where = None,
    guest: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Judge outputs beside their sources. Each answer is saved at once, and a restart resumes.

    A file is imported into a study of the same name, outputs.db for outputs.jsonl, and scored in the
    background.

    Example: sciread annotate outputs.jsonl --as ana
    """
    with terminal.gc_paused():
        from sciread.workflows.annotating.background_scoring import scoring_in_background
        from sciread.workflows.annotating.start import open_session, pack_owner
        from sciread.workflows.study import is_study

    from_file = path.suffix.lower() in _TABLE_SUFFIXES and not is_study(path)
    study = path.with_suffix(".db") if from_file else path
    scope = options.scope(where)
    warning = ""
    if from_file:
        from sciread.workflows.importing.cuts import read_split
        from sciread.workflows.importing.files import import_files

        with progress("Importing") as report:
            columns = options.pairs("--map", mapping)
            doubts = import_files(
                study,
                "outputs",
                [path],
                mapping=columns,
                protocol=protocol,
                split=read_split(split),
                progress=report,
                tell=warn,
            )
        if doubts:  # The screen covers what was printed.
            warning = f"{path.name} may be misread. Before you answer, press q to see why."
    elif mapping:
        raise SciReadError(f"--map names columns of a file of outputs, and {path} is not one.")
    elif split:
        raise SciReadError(
            f"--split cuts a file of outputs, and {path} is not one. For a study: "
            + shell.command("claims", path, "--recut", "--split", split)
        )
    elif protocol:
        _change_protocol(study, protocol)
    owner = pack_owner(study)
    annotator = options.annotator(name or owner)
    if not guest:
        terminal.require(study)
    session = open_session(study, annotator, blind=blind, scope=scope, guest=guest)
    with scoring_in_background(study, warn) if from_file else nullcontext():
        terminal.run_annotation_screen(session, guest, warning)
    if owner:
        warn(f"When you have finished, send {study} back.")
    elif not guest:
        suggest("report", study)


@app.command("protocol")
def protocol_command(
    study: StudyPath,
    new: Annotated[
        str | None,
        typer.Argument(metavar="[NAME|FILE]", help=PROTOCOL_HELP),
    ] = None,
    new_round: Annotated[
        bool,
        typer.Option(
            "--new-round", help="Keep the labels so far as a round, such as a pilot, and begin the next."
        ),
    ] = False,
    redo: Annotated[
        Literal["disputed", "all"] | None,
        typer.Option(case_sensitive=False, help="What the new round asks again. Default: nothing."),
    ] = None,
) -> None:
    """Print a study's questions as YAML, change them, or begin a new round. A renamed option keeps its labels.

    Nothing that would orphan a label is accepted.

    Example: sciread protocol outputs.db > questions.yaml

    Example: sciread protocol outputs.db questions.yaml --new-round --redo all
    """
    if redo and not new_round:
        raise SciReadError(f"--redo {redo} asks again in a new round: add --new-round. Nothing was changed.")
    if new_round:
        from sciread.cli.team_text import round_lines
        from sciread.workflows.rounds import begin_round

        for line in round_lines(begin_round(study, new, redo or "", warn), study):
            say(line)
        suggest("status", study)
    elif new:
        _change_protocol(study, new)
        suggest("annotate", study)
    else:
        from sciread.workflows.protocol import protocol_yaml

        say(protocol_yaml(study).rstrip("\n"))


def _change_protocol(study: Path, new: str) -> None:
    from sciread.workflows.protocol import replace_protocol

    changed = replace_protocol(study, new, warn)
    warn(f"{study} now follows {new}." if changed else f"{study} already follows {new}.")
