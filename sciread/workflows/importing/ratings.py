"""A study from a sheet of ratings alone: outputs with no text, made so that the labels have a place."""

import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import fold, quote
from sciread.readers.mapping.columns import is_total
from sciread.readers.mapping.labels import ImportedAnswer
from sciread.readers.mapping.listed_outputs import join_claims
from sciread.readers.mapping.targets import OutputRef
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.records.units import UnitKind
from sciread.store import imports, outputs, papers, points
from sciread.store.ledger import LedgerTopic
from sciread.text.points import POINT_FIELDS, key_points
from sciread.workflows.importing.matching import EXTENDED_CLAIM_COUNTS
from sciread.workflows.importing.outputs import default_id
from sciread.workflows.importing.papers import put_paper
from sciread.workflows.importing.point_matching import RATED_POINTS, points_key
from sciread.workflows.importing.run import ImportRun

MAX_CLAIMS = 1_000


class _RatedOutput(NamedTuple):
    """What the sheets have said of an output so far. What they have not is empty."""

    paper: str
    system: str
    task: str
    claims: list[str]
    """The words of each claim."""
    points: list[tuple[int, str]]
    """The number and the words of each key point that a row gave. The paper's other outputs share them."""


_RATED_OUTPUTS = LedgerTopic[_RatedOutput]("rated outputs", may_be_long=True)
"""By id."""
_FIRST_IDS = LedgerTopic[str]("first ids")
"""By `_id_key`, the first spelling of an id."""
_RESPELLED_IDS = LedgerTopic[bool]("respelled ids")
"""The other spellings that the user is already being told of."""


def _id_key(output_id: str) -> str:
    """An id in the form that is compared.

    One person's `Item 3` is another's `item 3`, and pandas makes `3.0` of `3` where a cell is empty.
    """
    return re.sub(r"^(\d+)\.0$", r"\1", fold(output_id))


def note_stored_ids(run: ImportRun) -> None:
    """Note the ids of the outputs that earlier sheets made, so that they keep their spelling."""
    for output in outputs.headers(run.store):
        run.ledger.put(_FIRST_IDS, _id_key(output.id), output.id)


def with_rated_ids(run: ImportRun, answer: ImportedAnswer) -> ImportedAnswer:
    """An answer with the ids that its outputs have in a study of ratings alone."""
    if answer.other and not answer.target.paper and not outputs.find(run.store, answer.target.id):
        raise RowError(
            "a new study needs the paper that both outputs of a pair belong to: --map paper=COLUMN."
        )
    target, other = _with_rated_id(run, answer.target), answer.other and _with_rated_id(run, answer.other)
    return answer._replace(target=target, other=other)


def _with_rated_id(run: ImportRun, target: OutputRef) -> OutputRef:
    if not (target.id or target.paper):
        raise RowError(
            "a new study needs an id for each output: --map output=COLUMN (or COLUMN+COLUMN), or else "
            "--map paper=COLUMN --map system=COLUMN."
        )
    if is_total(target.id or target.paper):
        raise RowError(
            f"{quote(target.id or target.paper)} looks like a total, not an output. Delete the row."
        )
    system = run.first_spelling("system", target.system)
    output_id = target.id or default_id(target.paper, target.task or "summary", system)
    first = run.ledger.get(_FIRST_IDS, _id_key(output_id))
    if first is None:
        run.ledger.put(_FIRST_IDS, _id_key(output_id), output_id)
    elif first != output_id and not run.ledger.get(_RESPELLED_IDS, output_id):
        run.ledger.put(_RESPELLED_IDS, output_id, True)
        run.remark("id", "Taken as the same output", f"{output_id} as {first}")
    return target._replace(id=first or output_id, system=system)


def gather_rated_outputs(run: ImportRun, answers: Iterable[ImportedAnswer]) -> None:
    """Gather what a sheet of ratings says about the outputs themselves, for `add_rated_outputs`."""
    for answer in answers:
        if answer.rejected:
            continue
        named = with_rated_ids(run, answer)
        for target in filter(None, (named.target, named.other)):
            _gather(run, target, answer)


def _gather(run: ImportRun, target: OutputRef, answer: ImportedAnswer) -> None:
    rated = run.ledger.get(_RATED_OUTPUTS, target.id) or _RatedOutput("", "", "", [], [])
    rated = rated._replace(
        paper=_agreed(target.id, "paper", rated.paper, target.paper),
        system=_agreed(target.id, "system", rated.system, target.system),
        task=_agreed(target.id, "task", rated.task, target.task),
    )
    unit, given = answer.question.unit, (answer.label.unit.number, answer.region.text)
    if unit is UnitKind.CLAIM:
        _add_unit(rated.claims, unit, *given)
    elif unit is UnitKind.POINT and given not in rated.points:
        _add_unit([], unit, *given)  # Refuses a number past the limit while its row is known.
        rated.points.append(given)
    run.ledger.put(_RATED_OUTPUTS, target.id, rated)


def _agreed(output_id: str, field: str, earlier: str, given: str) -> str:
    """The one value that the rows give for a field of an output."""
    if earlier and given and earlier != given:
        raise RowError(
            f"{output_id} has the {field} {quote(given)} here and {quote(earlier)} above. "
            "If the id alone does not tell outputs apart, join columns: --map output=COLUMN+COLUMN."
        )
    return earlier or given


def _add_unit(texts: list[str], unit: UnitKind, number: int, words: str) -> None:
    """Extend claims or points to hold one that a row gives by its number (0 for none), its words or both."""
    if number > MAX_CLAIMS:
        raise RowError(f"{unit} {number:,} is past the limit of {MAX_CLAIMS:,} {unit}s in an output.")
    if words and not number and fold(words) not in map(fold, texts):
        number = len(texts) + 1
    texts += [""] * (max(number, 1) - len(texts))
    if number:
        texts[number - 1] = texts[number - 1] or words


def _add_points(run: ImportRun, output: Output, given: list[tuple[int, str]]) -> None:
    """Extend the key points of an output's paper by those that its rows gave, unless the paper has its own."""
    if not given:
        return
    key, owner = points_key(output.paper, output.task), points.PaperTask(output.paper, output.task)
    paper = papers.get_many(run.store, [output.paper], POINT_FIELDS).get(output.paper)
    own = key_points(paper, output) if paper else ()
    texts = list(run.ledger.get(RATED_POINTS, key) or points.fixed(run.store, [owner]).get(owner, own))
    for number, words in () if own else given:
        _add_unit(texts, UnitKind.POINT, number, words)
    run.ledger.put(RATED_POINTS, key, tuple(texts))


def add_rated_outputs(run: ImportRun) -> None:
    """Add the gathered outputs, with no text but their claims' words. Each is its own paper unless one was named."""
    for output_id, (paper, system, task, claims, given_points) in run.ledger.items(_RATED_OUTPUTS):
        if stored := outputs.find(run.store, output_id):
            if not stored.text and len(claims) > len(stored.claims):
                run.ledger.put(EXTENDED_CLAIM_COUNTS, stored.key, len(claims))
                run.final_writes.append(partial(imports.extend_claims, run.store, stored.key, len(claims)))
            _add_points(run, stored, given_points)
            continue
        listed = any(claims)
        text, spans = join_claims(claims) if listed else ("", (Span(0, 0),) * len(claims))
        key = put_paper(run, Paper(paper or output_id))
        run.outputs.append(Output(output_id, key, text, spans, system, task or "summary", listed=listed))
        _add_points(run, run.outputs[-1], given_points)
        run.counts["output", "new"] += 1
        run.count_size(text, spans)
    run.flush()
