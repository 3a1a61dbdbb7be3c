"""`export`: a study's papers, outputs, labels, scores, flags or key points as rows."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from sciread.errors import SciReadError
from sciread.progress import Notify, Progress, no_progress
from sciread.readers.mapping.listed_outputs import list_items
from sciread.records.outputs import Output
from sciread.records.protocol import NONE_OF_THESE
from sciread.records.scope import Scope
from sciread.records.scores import Measure
from sciread.reports.sheets import BINARY_FORMATS, WRITERS, ColumnTypes
from sciread.store import exports, flags, outputs, papers, points, protocols, scores
from sciread.store import scope as scopes
from sciread.store.connection import Store
from sciread.store.points import PaperTask
from sciread.text.display import count
from sciread.workflows.claim_context import ContextsByOutput, claim_contexts
from sciread.workflows.importing.history import check_not_an_input
from sciread.workflows.label_export import LabelExport, with_options_in_words
from sciread.workflows.output_roles import ROLE_FIELD, ExportedRoles
from sciread.workflows.result_files import atomic_result_file
from sciread.workflows.study import connect
from sciread.workflows.verdicts import verdicts

_Rows = Iterator[dict[str, Any]]
_OUTPUTS_PER_PAGE = 200
_SCORES_PER_PAGE = 2000


class ExportTable(NamedTuple):
    """The columns of an export, and its rows, which are read as they are asked for."""

    columns: ColumnTypes
    rows: _Rows


@dataclass
class _Selection:
    """Which part of a study is exported, and whom to tell of the progress."""

    store: Store
    scope: Scope
    history: bool
    progress: Progress
    tell: Notify

    def pages(self) -> Iterator[dict[str, Output]]:
        """The outputs in scope by key, a few at a time."""
        remaining, done = outputs.stream(self.store, self.scope), 0
        total = None if self.scope.where else outputs.count(self.store)
        while page := {output.key: output for output in islice(remaining, _OUTPUTS_PER_PAGE)}:
            yield page
            done += len(page)
            self.progress(done, total)


def _columns(names: str, **types: type) -> dict[str, type]:
    """The columns in a space-separated list, each with its type. The default is any JSON value."""
    return {name: types.get(name, object) for name in names.split()}


def _with_kept_columns(own: dict[str, Any], kept: Any) -> dict[str, Any]:
    """A record's own fields, followed by the kept columns that have another name."""
    return own | {name: value for name, value in dict(kept).items() if name not in own}


def _paper_table(selection: _Selection) -> ExportTable:
    store = selection.store
    own = ["id", *(name for name in papers.FIELDS if name != "points")]  # That may also be a kept column.

    def rows() -> _Rows:
        total = None if selection.scope.where else papers.count(store)
        for number, paper in enumerate(papers.stream(store, selection.scope), 1):
            row = {name: getattr(paper, name) for name in own}
            row |= {name: [work.as_dict() for work in row[name]] for name in ("related", "bibliography")}
            row |= {name: [item._asdict() for item in row[name]] for name in ("sections", "pages")}
            yield _with_kept_columns(_with_kept_columns(row, paper.extra), {"points": paper.points})
            selection.progress(number, total)

    kept = dict.fromkeys([*exports.kept_paper_columns(store), "points"], object)
    return ExportTable(_with_kept_columns(_columns(" ".join(own), year=int), kept), rows())


def _as_given(output: Output) -> str | list[str]:
    """An output's text, or its items if it was given as a list."""
    if not output.listed:
        return output.text
    return [output.text[start:end] for start, end in list_items(output.text, output.claims)]


def _output_table(selection: _Selection) -> ExportTable:
    store = selection.store

    def rows() -> _Rows:
        roles = ExportedRoles(store)
        for page in selection.pages():
            paper_of = papers.get_many(store, {output.paper for output in page.values()}, only=())
            verdict_of = verdicts(store, list(page.values()))
            for key, output in page.items():
                verdict, claim_verdicts = verdict_of[key]
                claims = [
                    {
                        "start": start,
                        "end": end,
                        "text": output.text[start:end],
                        "verdict": claim_verdict,
                        "stem": stem,
                        "is_reference": is_reference,
                    }
                    for (start, end), claim_verdict, (stem, is_reference) in zip(
                        output.claims, claim_verdicts, claim_contexts(output), strict=True
                    )
                ]
                row = {
                    "id": output.id,
                    "paper": paper_of[output.paper].id,
                    "system": output.system,
                    "task": output.task,
                    "output": _as_given(output),
                    "reference": output.reference,
                    "verdict": verdict,
                    "claims": claims,
                    "listed": output.listed,
                    "copy_of": output.copy_of,
                    "inputs": output.inputs,
                    "generation": dict(output.generation),
                    ROLE_FIELD: roles.of(output),
                }
                yield _with_kept_columns(row, output.extra)

    columns = _columns(
        f"id paper system task output reference verdict claims listed copy_of inputs generation {ROLE_FIELD}",
        listed=bool,
    )
    return ExportTable(
        _with_kept_columns(columns, dict.fromkeys(exports.kept_output_columns(store), object)), rows()
    )


def _label_table(selection: _Selection) -> ExportTable:
    rows = LabelExport(selection.store, selection.scope, selection.history, selection.tell)
    return ExportTable(rows.columns, chain.from_iterable(map(rows.of, selection.pages())))


def _point_table(selection: _Selection) -> ExportTable:
    store = selection.store

    def rows() -> _Rows:
        seen: set[PaperTask] = set()
        for page in selection.pages():
            owners = dict.fromkeys(PaperTask(output.paper, output.task) for output in page.values())
            found = points.of_tasks(store, (owner for owner in owners if owner not in seen))
            paper_of, fixed = (
                papers.get_many(store, {each.paper for each in found}, ()),
                points.fixed(store, found),
            )
            seen.update(found)
            for owner, texts in found.items():
                where = {"paper": paper_of[owner.paper].id, "task": owner.task}
                for number, text in enumerate(texts, 1):
                    yield where | {"point": number, "text": text, "fixed": owner in fixed}

    return ExportTable(_columns("paper task point text fixed", point=int, fixed=bool), rows())


def _score_table(selection: _Selection) -> ExportTable:
    measures = scores.measures(selection.store)
    of_score = _columns(
        "output metric value signature note share_read inputs_hash", value=float, share_read=float
    )
    of_measure = _columns("title direction low high reads", low=float, high=float)

    def rows() -> _Rows:
        # As they were stored, since a report orders metrics, and names their signatures, by which came first.
        in_scope = scopes.of_outputs(selection.store, selection.scope)
        remaining, done = scores.stream(selection.store), 0
        while page := list(islice(remaining, _SCORES_PER_PAGE)):
            ids = exports.output_ids(selection.store, {score.output for score in page}, in_scope)
            for score in page:
                if score.output in ids:
                    measure = measures.get((score.metric, score.signature)) or Measure(score.metric, "")
                    yield {
                        **{name: getattr(score, name) for name in of_score},
                        "output": ids[score.output],
                        **{name: getattr(measure, name) for name in of_measure},
                    }
            done += len(page)
            selection.progress(done, None)

    return ExportTable(of_score | of_measure, rows())


def _flag_table(selection: _Selection) -> ExportTable:
    def rows() -> _Rows:
        contexts = ContextsByOutput()
        for page in selection.pages():
            order = {key: place for place, key in enumerate(page)}
            found = {
                (order[flag.output], flag.claim): flag for flag in flags.of_outputs(selection.store, page)
            }
            for _, flag in sorted(found.items()):
                yield {
                    "output": page[flag.output].id,
                    "claim": flag.claim,
                    "text": page[flag.output].claim_text(flag.claim),
                    "risk": flag.risk,
                    "flagged": flag.flagged,
                    "reasons": [reason.text for reason in flag.reasons],
                    "evidence": [passage._asdict() for passage in flag.evidence],
                    "kinds": [reason.kind for reason in flag.reasons],
                    "signature": flag.signature,
                    **contexts.of(page[flag.output], flag.claim)._asdict(),
                }

    names = "output claim text risk flagged reasons evidence kinds signature stem is_reference"
    return ExportTable(_columns(names, claim=int, risk=float, flagged=bool, is_reference=bool), rows())


TABLES = {
    "papers": _paper_table,
    "outputs": _output_table,
    "labels": _label_table,
    "scores": _score_table,
    "flags": _flag_table,
    "points": _point_table,
}
_ROUND_FIELDS = ("round", "redo", "repeated", "superseded")
_ROW_FILTER_FIELDS = {
    "outputs": ("verdict",),
    "labels": ("annotator", "question", "kind", "value", "scores_seen", "others_seen", *_ROUND_FIELDS),
    "scores": ("metric", "signature"),
    "flags": ("flagged",),
}
"""What `--where` takes beside the fields of outputs and papers."""


def _filter_texts(value: Any) -> list[str]:
    """What `--where` may say to select a cell. Any of several options selects their answer."""
    items = value or [NONE_OF_THESE] if isinstance(value, list) else [value]
    return [str(item).casefold() for item in items]


def table_rows(
    store: Store,
    kind: str,
    where: Sequence[tuple[str, str]] = (),
    history: bool = False,
    progress: Progress = no_progress,
    tell: Notify = lambda line: None,
) -> ExportTable:
    """The table of one kind of row, narrowed by the pairs of `--where`."""
    wanted: dict[str, set[str]] = {}
    own = set(_ROW_FILTER_FIELDS.get(kind, ()))
    if any(name.lower() in own.intersection(_ROUND_FIELDS) for name, _ in where):
        # A kept column of such a name goes first, as it does in a report.
        own -= {name.lower() for name in scopes.field_names(store)}.intersection(_ROUND_FIELDS)
    for name, value in where:
        if name.lower() in own:
            wanted.setdefault(name.lower(), set()).add(value.casefold())
    scope = Scope(tuple((name, value) for name, value in where if name.lower() not in wanted))
    columns, rows = TABLES[kind](_Selection(store, scope, history, progress, tell))

    def is_wanted(row: dict[str, Any]) -> bool:
        return all(not values.isdisjoint(_filter_texts(row[name])) for name, values in wanted.items())

    return ExportTable(columns, filter(is_wanted, rows))


def _choose_format(given: str | None, target: Path | None) -> str:
    ending = target.suffix.lower().removeprefix(".") if target else ""
    name = (given or (ending if ending in WRITERS else "jsonl")).lower()
    if name not in WRITERS:
        raise SciReadError(f"--format {given}: the formats are {', '.join(WRITERS)}.")
    if name in BINARY_FORMATS and target is None and sys.stdout.isatty():
        raise SciReadError(f"--format {name} cannot be shown in a terminal. Add -o FILE.{name}")
    return name


def _with_empty_claims_spelled(row: dict[str, Any]) -> dict[str, Any]:
    """An output's row for a sheet, where an empty cell of claims would ask `import` to cut the text anew."""
    return row | {"claims": "[]"} if row["output"] and not row["claims"] else row


def export(
    study: Path,
    kind: str,
    target: Path | None,
    *,
    file_format: str | None = None,
    where: Sequence[tuple[str, str]] = (),
    history: bool = False,
    progress: Progress = no_progress,
    tell: Notify,
) -> None:
    """Write one kind of row to `target`, whole or not at all, or else to stdout."""
    file_format = _choose_format(file_format, target)
    write, written = WRITERS[file_format], 0
    check_not_an_input(study, target, kind)

    def counted(rows: _Rows) -> _Rows:
        nonlocal written
        for row in rows:
            written += 1
            yield row

    with connect(study) as store:
        columns, rows = table_rows(store, kind, where, history, progress, tell)
        if kind == "outputs" and file_format not in ("jsonl", "json"):
            rows = map(_with_empty_claims_spelled, rows)
        if (
            kind == "labels"
            and file_format not in ("jsonl", "json")
            and (protocol := protocols.current(store))
        ):
            rows = with_options_in_words(rows, protocol)
        first = list(islice(rows, 1))  # A bad --where is refused before anything is written.
        rows = counted(chain(first, rows))
        if target is None:
            write(sys.stdout.buffer, columns, rows)
            sys.stdout.buffer.flush()
        else:
            with atomic_result_file(target) as draft, draft.open("wb") as file:
                write(file, columns, rows)
    if not written:
        step = {"scores": "score", "flags": "flag", "labels": "annotate"}.get(kind)
        advice = f" To make some: sciread {step} {study}" if step and not where else ""
        tell(f"{study} has no {kind}{' that match' if where else ''}.{advice}")
    elif target:
        tell(f"Wrote {count(written, 'row')} of {kind} to {target}.")
