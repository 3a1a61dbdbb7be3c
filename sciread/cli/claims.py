"""The command `claims`."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sciread.cli import options
from sciread.cli.console import progress, say, suggest, warn
from sciread.cli.options import Assigned, StudyPath, Where
from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.progress import no_progress
from sciread.records.scope import Scope
from sciread.text.display import count, one_line

if TYPE_CHECKING:
    from sciread.workflows.claim_view import CutLine, CutSurvey, OutputCut

app = typer.Typer()

_DEFAULT_LIMIT = 3
_GUTTER = len("table header")
_MAX_WIDTH = 120
_NOUNS = {
    "reasoning": ["stretch of reasoning", "stretches of reasoning"],
    "code": ["block of code", "blocks of code"],
}
_MAX_ASIDE_CHARS = 200
"""On a terminal, reasoning and code are cut short here, unless only what was left out is shown."""


@app.command()
def claims(
    study: StudyPath,
    where: Where = None,
    assigned: Assigned = False,
    limit: Annotated[
        int | None,
        typer.Option("--limit", min=1, metavar="N", help=f"Show so many outputs. Default: {_DEFAULT_LIMIT}."),
    ] = None,
    show_all: Annotated[bool, typer.Option("--all", help="Show every output.")] = False,
    left_out: Annotated[bool, typer.Option("--left-out", help="Show only what is in no claim.")] = False,
    summary: Annotated[bool, typer.Option("--summary", help="Only count, over every output.")] = False,
    recut: Annotated[
        bool, typer.Option("--recut", help="Cut again the outputs that have no labels or assignments.")
    ] = False,
    split: options.Split = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what --recut would do.")] = False,
) -> None:
    """Show the claims as annotators will read them, and what was left out. Or cut them again.

    In a pipe, each line has the output's id, the claim's number, the kind and the text, with tabs between.

    Example: sciread claims study.db --where system=gpt

    Example: sciread claims study.db --recut --dry-run
    """
    scope = options.scope(where, assigned)
    if recut and (limit or show_all or left_out or summary):
        raise SciReadError(
            "--limit, --all, --left-out and --summary choose what is shown, and do not go with --recut. "
            "To cut only some outputs again, give --where."
        )
    if recut:
        _recut(study, scope, split, dry_run)
    elif split or dry_run:
        raise SciReadError("--split and --dry-run go with --recut. Without it, the stored claims are shown.")
    else:
        _show(study, scope, 0 if summary else None if show_all else limit or _DEFAULT_LIMIT, left_out)


def _scope_words(scope: Scope) -> list[str]:
    """The options that select a scope."""
    words = [word for name, value in scope.where for word in ("--where", f"{name}={value}")]
    return words + ["--assigned"] * scope.assigned


def _recut(study: Path, scope: Scope, given_split: str | None, dry_run: bool) -> None:
    from sciread.workflows.importing.cuts import DEFAULT_SPLIT, read_split
    from sciread.workflows.importing.recut import recut

    split = read_split(given_split) or DEFAULT_SPLIT
    with progress("Cutting") as advance:
        outcome = recut(study, split, scope, dry_run, advance)
    for line in outcome.lines:
        warn(line)
    if not outcome.changed:
        reason = (
            ""
            if outcome.lines
            else f" No output{' in scope' * bool(_scope_words(scope))} would get other claims."
        )
        warn(f"Nothing was changed.{reason}")
    elif dry_run:
        warn("Nothing was changed. Flags and scores that rest on the old claims would be dropped.")
        suggest("claims", study, *_scope_words(scope), "--recut", *["--split", split] * bool(given_split))
    else:
        suggest("claims", study, *_scope_words(scope))


def _show(study: Path, scope: Scope, limit: int | None, only_left_out: bool) -> None:
    from sciread.workflows.claim_view import CutSurvey, view_claims

    survey, is_summary = CutSurvey(), limit == 0
    with progress("Counting") if is_summary else nullcontext(no_progress) as advance:
        for cut in view_claims(
            study,
            scope,
            survey,
            limit=limit,
            only_left_out=only_left_out,
            survey_all=is_summary,
            progress=advance,
        ):
            lines = _terminal_lines(cut, only_left_out) if sys.stdout.isatty() else _piped_lines(cut)
            sys.stdout.writelines(f"{line}\n" for line in lines)
            sys.stdout.flush()
    command = shell.command("claims", study, *_scope_words(scope))
    for line in _summary_lines(survey, command):
        (say if is_summary else warn)(line)
    if survey.has_more_to_show and limit:
        warn(
            f"Only {count(limit, 'output')} shown. For more, add --limit N or --all, or --where id=ID for one."
        )


def _words(line: "CutLine") -> str:
    return one_line(f"{line.stem} {line.text}")


def _piped_lines(cut: "OutputCut") -> Iterator[str]:
    for line in cut.lines:
        yield "\t".join([one_line(cut.output.id), str(line.number or ""), line.kind, _words(line)])


def _terminal_lines(cut: "OutputCut", only_left_out: bool) -> Iterator[str]:
    """An output under its name, with the claims' numbers, and the kinds of all else, in a gutter."""
    from sciread.text.wrapping import wrap

    output, width = cut.output, min(shutil.get_terminal_size().columns, _MAX_WIDTH) - _GUTTER - 3
    facts = [output.system, output.task, count(len(output.claims), "claim")]
    if cut.default_claim_count is not None:
        facts.append(f"the default cut would give {cut.default_claim_count:,} others")
    yield _styled(one_line(output.id), "1") + "  " + one_line(" · ".join(filter(None, facts)))
    for line in cut.lines:
        text, style = _words(line), "" if line.number or only_left_out else "2"
        if line.kind in ("reasoning", "code") and not only_left_out:
            text = one_line(text, _MAX_ASIDE_CHARS)
        label = line.kind if line.number is None else f"{'ref. ' * (line.kind == 'reference')}{line.number}"
        stem_end = len(one_line(line.stem))
        for start, end in wrap(text, max(width, 20)):
            joint = min(max(stem_end, start), end)
            gutter = _styled(f"{'' if start else label:>{_GUTTER}}", "1" if line.number else "2")
            yield f"{gutter}  {_styled(text[start:joint], '3')}{_styled(text[joint:end], style)}"
    yield ""


def _styled(text: str, code: str) -> str:
    """Text in bold (1), faint (2) or italics (3), unless the user's terminal wants none."""
    is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb"
    return f"\x1b[{code}m{text}\x1b[0m" if code and text.strip() and is_wanted else text


def _summary_lines(survey: "CutSurvey", command: str) -> Iterator[str]:
    if not survey.outputs:
        yield "No output is in scope."
        return
    is_part = survey.outputs < survey.outputs_in_scope
    whole = f"The first {survey.outputs:,} of {survey.outputs_in_scope:,} outputs" if is_part else ""
    entries = count(survey.references, "reference entry", "reference entries")
    yield (
        f"{whole or count(survey.outputs, 'output')}: {count(survey.claims, 'claim')}"
        f"{f', with {entries}' if survey.references else ''}."
    )
    kinds = [count(number, *_NOUNS.get(kind, [kind])) for kind, number in survey.left_out.most_common()]
    yield f"Left out: {', '.join(kinds) or 'nothing'}."
    if survey.cut_otherwise:
        free = survey.cut_otherwise - survey.kept.total()
        kept = "".join(
            f" {number:,} cannot, as they {reason}." for reason, number in survey.kept.most_common()
        )
        yield (
            f"The default cut would give other claims to {count(survey.cut_otherwise, 'output')}, of which "
            f"{free:,} can be cut again.{kept}"
        )
        if free:
            yield f"To do that: {command} --recut"
    if is_part:
        yield f"To count them all: {command} --summary"
