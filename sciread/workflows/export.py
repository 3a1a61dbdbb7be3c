"""`export`: a study's papers, outputs, labels, scores or flags as rows that `import` reads back."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from sciread.errors import SciReadError
from sciread.progress import Progress, no_progress
from sciread.records.labels import Label
from sciread.records.outputs import Output
from sciread.records.scope import Scope
from sciread.records.scores import Measure
from sciread.reports.sheets import BINARY, WRITERS, Kinds
from sciread.store import exports, flags, imports, labels, outputs, papers, scores
from sciread.store.connection import Store
from sciread.text.display import count
from sciread.workflows.importing.history import check_not_an_input
from sciread.workflows.result_files import whole_file
from sciread.workflows.study import connect
from sciread.workflows.verdicts import verdicts

_Rows = Iterator[dict[str, Any]]


@dataclass
class _Selection:
    store: Store
    scope: Scope
    history: bool
    progress: Progress
    tell: Callable[[str], None]

    def pages(self) -> Iterator[dict[str, Output]]:
        """The outputs in scope by key, a few at a time."""
        remaining, done = outputs.stream(self.store, self.scope), 0
        total = None if self.scope.where else outputs.count(self.store)
        while page := {output.key: output for output in islice(remaining, 200)}:
            yield page
            done += len(page)
            self.progress(done, total)


def _columns(text: str, **kinds: type) -> dict[str, type]:
    return {name: kinds.get(name, object) for name in text.split()}


def _with_kept(own: dict[str, Any], kept: Any) -> dict[str, Any]:
    return own | {name: value for name, value in dict(kept).items() if name not in own}


def _papers(selection: _Selection) -> tuple[Kinds, _Rows]:
    store = selection.store

    def rows() -> _Rows:
        total = None if selection.scope.where else papers.count(store)
        for number, paper in enumerate(papers.stream(store, selection.scope), 1):
            row = {"id": paper.id, **{name: getattr(paper, name) for name in papers.FIELDS}}
            row |= {name: [asdict(work) for work in row[name]] for name in ("related", "bibliography")}
            row |= {name: [item._asdict() for item in row[name]] for name in ("sections", "pages")}
            yield _with_kept(row, paper.extra)
            selection.progress(number, total)

    kinds = _columns(" ".join(["id", *papers.FIELDS]), year=int)
    return _with_kept(kinds, dict.fromkeys(exports.kept_of_papers(store), object)), rows()


def _outputs(selection: _Selection) -> tuple[Kinds, _Rows]:
    store = selection.store

    def rows() -> _Rows:
        for page in selection.pages():
            owners = papers.get_many(store, {output.paper for output in page.values()}, only=())
            verdict_of = verdicts(store, list(page.values()))
            for key, output in page.items():
                verdict, of_claims = verdict_of[key]
                claims = [
                    {"start": a, "end": b, "text": output.text[a:b], "verdict": own}
                    for (a, b), own in zip(output.claims, of_claims, strict=True)
                ]
                row = {
                    "id": output.id,
                    "paper": owners[output.paper].id,
                    "system": output.system,
                    "task": output.task,
                    "output": [claim["text"] for claim in claims] if output.listed else output.text,
                    "reference": output.reference,
                    "verdict": verdict,
                    "claims": claims,
                    "listed": output.listed,
                    "copy_of": output.copy_of,
                    "inputs": output.inputs,
                    "generation": dict(output.generation),
                }
                yield _with_kept(row, output.extra)

    kinds = _columns(
        "id paper system task output reference verdict claims listed copy_of inputs generation", listed=bool
    )
    return _with_kept(kinds, dict.fromkeys(exports.kept_of_outputs(store), object)), rows()


def _counting(log: list[Label]) -> list[Label]:
    slots = {label.slot: label for label in log}
    return [label for label in slots.values() if label.value is not None or label.note or label.spans]


def _labels(selection: _Selection) -> tuple[Kinds, _Rows]:
    aside = labels.set_aside(selection.store)
    if aside and not selection.history:
        selection.tell(f"Left out as set aside: {', '.join(sorted(aside))}. --history has their labels too.")
    kinds = _columns(
        "output claim annotator question value note claim_text kind spans scores_seen shown wording seconds "
        f"time revision id {'set_aside' * selection.history}",
        claim=int,
        seconds=float,
        revision=int,
        set_aside=bool,
    )

    def rows() -> _Rows:
        for page in selection.pages():
            order = {key: place for place, key in enumerate(page)}
            log = imports.log_of(selection.store, page)
            log.sort(
                key=lambda label: (
                    order[label.output],
                    label.annotator,
                    label.unit.order,
                    label.question,
                    label.kind,
                )
            )
            for label in log if selection.history else _counting(log):
                output = page[label.output]
                given = {
                    "output": output.id,
                    "claim": label.claim or None,
                    "claim_text": output.claim_text(label.claim) if label.claim else "",
                    "spans": [mark._asdict() for mark in label.spans],
                    "set_aside": label.annotator in aside,
                }
                if selection.history or label.annotator not in aside:
                    yield {name: given[name] if name in given else getattr(label, name) for name in kinds}

    return kinds, rows()


def _scores(selection: _Selection) -> tuple[Kinds, _Rows]:
    measures = scores.measures(selection.store)
    of_score = _columns(
        "output metric value signature note share_read inputs_hash", value=float, share_read=float
    )
    of_measure = _columns("title direction low high reads", low=float, high=float)

    def rows() -> _Rows:
        for page in selection.pages():
            for score in scores.of_outputs(selection.store, page):
                measure = measures.get((score.metric, score.signature)) or Measure(score.metric, "")
                yield {
                    **{name: getattr(score, name) for name in of_score},
                    "output": page[score.output].id,
                    **{name: getattr(measure, name) for name in of_measure},
                }

    return of_score | of_measure, rows()


def _flags(selection: _Selection) -> tuple[Kinds, _Rows]:
    def rows() -> _Rows:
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
                }

    names = "output claim text risk flagged reasons evidence kinds signature"
    return _columns(names, claim=int, risk=float, flagged=bool), rows()


TABLES = {"papers": _papers, "outputs": _outputs, "labels": _labels, "scores": _scores, "flags": _flags}
_ROW_FIELDS = {
    "outputs": ("verdict",),
    "labels": ("annotator", "question", "kind", "value", "scores_seen"),
    "scores": ("metric", "signature"),
    "flags": ("flagged",),
}
"""What `--where` takes beside the fields of outputs and papers."""


def table_rows(
    store: Store,
    kind: str,
    where: Sequence[tuple[str, str]] = (),
    history: bool = False,
    progress: Progress = no_progress,
    tell: Callable[[str], None] = lambda line: None,
) -> tuple[Kinds, _Rows]:
    """The columns of one kind of row, and the rows, read as they are asked for."""
    wanted: dict[str, set[str]] = {}
    for name, value in where:
        if name.lower() in _ROW_FIELDS.get(kind, ()):
            wanted.setdefault(name.lower(), set()).add(value.casefold())
    scope = Scope(tuple(pair for pair in where if pair[0].lower() not in wanted))
    kinds, rows = TABLES[kind](_Selection(store, scope, history, progress, tell))
    return kinds, (row for row in rows if all(str(row[n]).casefold() in among for n, among in wanted.items()))


def _format(given: str | None, target: Path | None) -> str:
    ending = target.suffix.lower().removeprefix(".") if target else ""
    name = (given or (ending if ending in WRITERS else "jsonl")).lower()
    if name not in WRITERS:
        raise SciReadError(f"--format {given}: the formats are {', '.join(WRITERS)}.")
    if name in BINARY and target is None and sys.stdout.isatty():
        raise SciReadError(f"--format {name} cannot be shown in a terminal. Add -o FILE.{name}")
    return name


def export(
    study: Path,
    kind: str,
    target: Path | None,
    *,
    file_format: str | None = None,
    where: Sequence[tuple[str, str]] = (),
    history: bool = False,
    progress: Progress = no_progress,
    tell: Callable[[str], None],
) -> None:
    """Write to `target`, whole or not at all, or else to stdout."""
    write, written = WRITERS[_format(file_format, target)], 0
    check_not_an_input(study, target, kind)

    def counted(rows: _Rows) -> _Rows:
        nonlocal written
        for row in rows:
            written += 1
            yield row

    with connect(study) as store:
        kinds, rows = table_rows(store, kind, where, history, progress, tell)
        first = list(islice(rows, 1))  # A bad --where is refused before anything is written.
        rows = counted(row for part in (first, rows) for row in part)
        if target is None:
            write(sys.stdout.buffer, kinds, rows)
            sys.stdout.buffer.flush()
        else:
            with whole_file(target) as draft, draft.open("wb") as file:
                write(file, kinds, rows)
    if not written:
        step = {"scores": "score", "flags": "flag", "labels": "annotate"}.get(kind)
        advice = f" To make some: sciread {step} {study}" if step and not where else ""
        tell(f"{study} has no {kind}{' that match' if where else ''}.{advice}")
    elif target:
        tell(f"Wrote {count(written, 'row')} of {kind} to {target}.")
