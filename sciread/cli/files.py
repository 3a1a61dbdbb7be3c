"""The commands `import` and `export`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sciread.cli import options
from sciread.cli.console import progress, say, suggest, warn
from sciread.cli.options import Map, OutFile, ProtocolName, StudyPath, Where
from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.progress import no_progress

if TYPE_CHECKING:
    from sciread.workflows.importing.run import ImportKind

app = typer.Typer()
import_app = typer.Typer(no_args_is_help=True)
export_app = typer.Typer(no_args_is_help=True)
app.add_typer(
    import_app,
    name="import",
    help="Bring in papers, outputs, labels or scores.\n\n"
    "Files may be JSONL, JSON, CSV, TSV, XLSX, Parquet or plain text. "
    "They go in whole or not at all, and a missing study is made.\n\n"
    "Example: sciread import outputs study.db outputs.jsonl",
)
app.add_typer(
    export_app,
    name="export",
    help="Write out papers, outputs, labels, scores, flags or key points.\n\n"
    "Example: sciread export labels study.db -o labels.csv",
)

Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="The files to read.", show_default=False)
]
Sheet = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")
]
Encoding = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="If not UTF-8: cp1252, utf-16 and so on.")
]
Rows = Annotated[
    str | None,
    typer.Option("--rows", metavar="PATH", help="Where the rows lie in a JSON file, or in each row."),
]
ExportFormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help="jsonl (lossless), csv, xlsx, json, tsv or parquet. Default: by the file's ending, or jsonl.",
    ),
]


def _import(
    study: Path,
    kind: "ImportKind",
    files: list[Path],
    mapping: list[str] | None,
    sheet: str | None,
    encoding: str | None,
    rows: str | None,
    protocol: str | None = None,
    *,
    annotator: str | None = None,
    model: str | None = None,
    answers: list[str] | None = None,
    lines: list[str] | None = None,
    split: str | None = None,
) -> None:
    from sciread.readers.formats.opening import FileOptions
    from sciread.readers.formats.text_files import LineFile
    from sciread.workflows.importing.cuts import read_split
    from sciread.workflows.importing.files import import_files

    aligned = tuple(
        LineFile(field, Path(name).expanduser()) for field, name in options.pairs("--lines", lines) if name
    )
    if any(file.field == "output" for file in aligned):
        raise SciReadError(
            "--lines output=FILE: the files of outputs come after the study. --lines names the others."
        )
    if model is not None and not model.strip():
        raise SciReadError("--model needs the model's name.")
    recodes = []
    for answer in answers or ():
        text, equals, option = answer.rpartition("=")  # The text may hold = itself, as in "1 = poor".
        if not equals or not text.strip():
            raise SciReadError(f"--answer {answer}: give the text and our option with = between them.")
        recodes.append((text.strip(), option.strip()))
    with progress(f"Importing {kind}") as advance:
        import_files(
            study,
            kind,
            files,
            mapping=options.pairs("--map", mapping),
            protocol=protocol,
            annotator=options.annotator(annotator) if annotator else None,
            model=options.annotator(model) if model else None,
            answers=recodes,
            reading=FileOptions(encoding, sheet, rows, aligned if lines else None),
            split=read_split(split),
            progress=advance,
            tell=warn,
        )


@import_app.command("papers")
def import_papers(
    study: StudyPath,
    files: Files,
    mapping: Map = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    rows: Rows = None,
) -> None:
    """Add papers from tables, PDFs or folders. GROBID TEI, S2ORC JSON and ACL Anthology XML are read too.

    Fields: id, title, authors, abstract, source (the full text), introduction, contributions, tldr,
    reference, related, keywords, venue, year, submitted, era, points. A paper that the study has is updated.

    Example: sciread import papers study.db papers.jsonl

    Example: sciread import papers study.db pdfs/
    """
    from sciread.workflows.importing.files import step_after_papers

    _import(study, "papers", files, mapping, sheet, encoding, rows)
    suggest(*step_after_papers(study, files))


@import_app.command("outputs")
def import_outputs(
    study: StudyPath,
    files: Files,
    mapping: Map = None,
    protocol: ProtocolName = None,
    rows: Rows = None,
    lines: Annotated[
        list[str] | None,
        typer.Option(
            "--lines",
            metavar="FIELD=FILE",
            help="Read each line as an output, with this field on the same line of this file. May be repeated.",
        ),
    ] = None,
    split: options.Split = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Add what systems wrote, and split it into claims.

    Fields: output, and optionally id, paper, system, task, scores and any field of a paper. For a column
    per system, give --map output=COLUMN,COLUMN. In a folder, each .txt or .md file is one output: its name
    is the paper, and its folder the system. Outputs that the study has keep their claims, unless --split is
    given and they have no labels or assignments.

    Example: sciread import outputs study.db outputs.csv --map system=model+strategy

    Example: sciread import outputs study.db test.hypo --lines source=test.source
    """
    _import(study, "outputs", files, mapping, sheet, encoding, rows, protocol, lines=lines, split=split)
    suggest("annotate", study)


@import_app.command("labels")
def import_labels(
    study: StudyPath,
    files: Files,
    mapping: Map = None,
    protocol: ProtocolName = None,
    annotator: options.As = None,
    answers: Annotated[
        list[str] | None,
        typer.Option(
            "--answer",
            metavar="TEXT=OPTION",
            help="Read an answer as this option, as NA (can't tell) or, if empty, as none. May be repeated.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model", metavar="NAME", help="These are a model's labels, which never count as a person's."
        ),
    ] = None,
    rows: Rows = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Add labels that were made elsewhere. It reads sheets, our exports, Label Studio, Potato and MTurk.

    Fields: output (or paper and system, or text), claim or point, annotator, question, value, note, round. A pair has
    output_a and output_b, or paper, system_a and system_b. For a column per question, give --map
    QUESTION=COLUMN; per annotator, --map value=COLUMN,COLUMN. With --protocol, a sheet of ratings is enough
    for a new study.

    Example: sciread import labels study.db ana.csv --as ana --map 'fluency=Is it fluent?'
    """
    _import(
        study,
        "labels",
        files,
        mapping,
        sheet,
        encoding,
        rows,
        protocol,
        annotator=annotator,
        model=model,
        answers=answers,
    )
    suggest("report", study)


@import_app.command("scores")
def import_scores(
    study: StudyPath,
    files: Files,
    mapping: Map = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    rows: Rows = None,
) -> None:
    """Add scores that were computed elsewhere.

    Fields: output (or paper and system), metric, value, direction (higher or lower is better). A column
    per metric works too.

    Example: sciread import scores study.db scores.csv --map direction=:higher
    """
    _import(study, "scores", files, mapping, sheet, encoding, rows)
    suggest("report", study)


@import_app.command("list")
def list_imports(study: StudyPath) -> None:
    """List a study's imports by number.

    Example: sciread import list study.db
    """
    from sciread.text.display import one_line
    from sciread.workflows.importing import history

    entries = history.list_imports(study)
    for entry in entries:
        when = entry.time[:16].replace("T", " ")
        say(f"{entry.id:>3}  {when} UTC  {entry.kind:<7}  {one_line(entry.file, 60)}: {entry.summary}")
    warn(
        f"To take one back: sciread import remove {shell.quote(study)} NUMBER"
        if entries
        else f"{study} has no imports."
    )


@import_app.command("remove")
def remove_import(
    study: StudyPath,
    number: Annotated[int, typer.Argument(metavar="NUMBER", help="From `import list`.", show_default=False)],
    labels: Annotated[
        bool, typer.Option("--labels", help="Take back an import of labels. Its answers stay in the history.")
    ] = False,
) -> None:
    """Take back a mistaken import. What it replaced comes back. Outputs that have labels stay.

    Example: sciread import remove study.db 2
    """
    from sciread.workflows.importing import history

    history.remove_import(study, number, warn, labels)
    suggest("import", "list", study)


def _export(
    study: Path,
    kind: str,
    file_format: str | None,
    target: Path | None,
    where: list[str] | None,
    history: bool = False,
) -> None:
    from sciread.workflows.export import export

    # Rows on stdout may reach the terminal, also through a pipe, where a bar would garble them.
    with progress(f"Exporting {kind}") if target else nullcontext(no_progress) as advance:
        export(
            study,
            kind,
            target,
            file_format=file_format,
            where=options.pairs("--where", where),
            history=history,
            progress=advance,
            tell=warn,
        )


@export_app.command("papers")
def export_papers(
    study: StudyPath, file_format: ExportFormatOption = None, target: OutFile = None, where: Where = None
) -> None:
    """Write the papers, with all their fields and kept columns.

    Example: sciread export papers study.db -o papers.jsonl
    """
    _export(study, "papers", file_format, target, where)


@export_app.command("outputs")
def export_outputs(
    study: StudyPath, file_format: ExportFormatOption = None, target: OutFile = None, where: Where = None
) -> None:
    """Write the outputs, with their claims and verdicts. --where also takes verdict.

    Example: sciread export outputs study.db --where system=bart -o bart.csv
    """
    _export(study, "outputs", file_format, target, where)


@export_app.command("labels")
def export_labels(
    study: StudyPath,
    file_format: ExportFormatOption = None,
    target: OutFile = None,
    where: Where = None,
    history: Annotated[
        bool, typer.Option("--history", help="The whole log, with answers that were changed or taken back.")
    ] = False,
) -> None:
    """Write each round's answers. --where also takes annotator, question, kind, value and round.

    It takes scores_seen, others_seen, redo, repeated and superseded too. For only the answers that stand, give
    --where superseded=false.

    Example: sciread export labels study.db -o labels.xlsx
    """
    _export(study, "labels", file_format, target, where, history)


@export_app.command("scores")
def export_scores(
    study: StudyPath, file_format: ExportFormatOption = None, target: OutFile = None, where: Where = None
) -> None:
    """Write the scores, with their signatures. --where also takes metric and signature.

    Example: sciread export scores study.db --where metric=rougeL --format csv
    """
    _export(study, "scores", file_format, target, where)


@export_app.command("flags")
def export_flags(
    study: StudyPath, file_format: ExportFormatOption = None, target: OutFile = None, where: Where = None
) -> None:
    """Write each checked claim with its risk, reasons and evidence. --where also takes flagged.

    Example: sciread export flags study.db --where flagged=true -o flags.csv
    """
    _export(study, "flags", file_format, target, where)


@export_app.command("points")
def export_points(
    study: StudyPath, file_format: ExportFormatOption = None, target: OutFile = None, where: Where = None
) -> None:
    """Write the key points of each paper and task. Questions on points ask about these.

    Example: sciread export points study.db -o points.csv
    """
    _export(study, "points", file_format, target, where)
