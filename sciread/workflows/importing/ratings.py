"""A study from a sheet of ratings alone: outputs with no text, made so that the labels have a place."""

import re
from collections.abc import Iterable
from functools import partial

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import fold, quote
from sciread.readers.mapping.columns import is_total
from sciread.readers.mapping.labels import ImportedAnswer
from sciread.readers.mapping.outputs import join_claims
from sciread.readers.mapping.targets import OutputRef
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.store import imports, outputs
from sciread.workflows.importing.outputs import default_id
from sciread.workflows.importing.papers import put_paper
from sciread.workflows.importing.run import ImportRun

MAX_CLAIMS = 1_000


def _loosely(alias: str) -> str:
    """One person's `Item 3` is another's `item 3`, and pandas makes `3.0` of `3` where a cell is empty."""
    return re.sub(r"^(\d+)\.0$", r"\1", fold(alias))


def know_rated(intake: ImportRun) -> None:
    """The outputs that earlier sheets made keep their ids."""
    for output in outputs.headings(intake.store):
        intake.ledger.put("rated id", _loosely(output.id), output.id)


def with_id(intake: ImportRun, target: OutputRef) -> OutputRef:
    """The id of an output that is known from its ratings alone."""
    if not (target.id or target.paper):
        raise RowError(
            "a new study needs an id for each output: --map output=COLUMN (or COLUMN+COLUMN), or else "
            "--map paper=COLUMN --map system=COLUMN."
        )
    if is_total(target.id or target.paper):
        raise RowError(
            f"{quote(target.id or target.paper)} looks like a total, not an output. Delete the row."
        )
    system = intake.spelling("system", target.system)
    alias = target.id or default_id(target.paper, target.task or "summary", system)
    first = intake.ledger.get("rated id", _loosely(alias))
    if first is None:
        intake.ledger.put("rated id", _loosely(alias), alias)
    elif first != alias and not intake.ledger.get("respelled", alias):
        intake.ledger.put("respelled", alias, True)
        intake.remark("id", "Taken as the same output", f"{alias} as {first}")
    return target._replace(id=first or alias, system=system)


def note_rated(intake: ImportRun, answers: Iterable[ImportedAnswer]) -> None:
    """Gather what a sheet of ratings says about the outputs themselves, for `add_rated`."""
    for answer in answers:
        if answer.rejected:
            continue
        target, number = with_id(intake, answer.target), answer.label.claim
        facts = intake.ledger.get("rated", target.id) or ["", "", "", []]
        for index, name in enumerate(("paper", "system", "task")):
            given = getattr(target, name)
            if given and facts[index] not in ("", given):
                raise RowError(
                    f"{target.id} has the {name} {quote(given)} here and {quote(facts[index])} above. "
                    "If the id alone does not tell outputs apart, join columns: --map output=COLUMN+COLUMN."
                )
            facts[index] = facts[index] or given
        claims, words = facts[3], answer.region.text
        if answer.question.unit.is_numbered:
            if number > MAX_CLAIMS:
                raise RowError(f"claim {number:,} is past the limit of {MAX_CLAIMS:,} claims in an output.")
            if words and not number and fold(words) not in map(fold, claims):
                number = len(claims) + 1
            claims += [""] * (max(number, 1) - len(claims))
            if number:
                claims[number - 1] = claims[number - 1] or words
        intake.ledger.put("rated", target.id, facts)


def add_rated(intake: ImportRun) -> None:
    """Outputs with no text, each its own paper unless one was named."""
    for alias, (paper, system, task, claims) in intake.ledger.items("rated"):
        if stored := outputs.find(intake.store, alias):
            if not stored.text and len(claims) > len(stored.claims):
                intake.ledger.put("claims", stored.key, len(claims))
                intake.last_steps.append(
                    partial(imports.extend_claims, intake.store, stored.key, len(claims))
                )
            continue
        listed = any(claims)
        text, spans = join_claims(claims) if listed else ("", (Span(0, 0),) * len(claims))
        key = put_paper(intake, Paper(paper or alias))
        intake.outputs.append(Output(alias, key, text, spans, system, task or "summary", listed=listed))
        intake.counts["output", "new"] += 1
        intake.grew(text, spans)
    intake.flush()
