"""Reading the right answers to practice and check items."""

from pathlib import Path

from sciread.errors import SciReadError
from sciread.readers.formats.opening import FileOptions, open_table
from sciread.readers.formats.rows import InputRow, RowError, RowFaults
from sciread.readers.mapping.answers import OptionMatcher
from sciread.readers.mapping.cells import as_integer, as_name, as_text, quote
from sciread.readers.mapping.columns import Aliases, ColumnMap, known_column_test
from sciread.readers.mapping.label_layout import NOTE_ALIASES, VALUE_ALIASES, question_named
from sciread.records.protocol import Protocol, Question
from sciread.records.units import WHOLE_OUTPUT, Place, Unit
from sciread.store import outputs
from sciread.store.connection import Store
from sciread.store.team import KnownAnswer
from sciread.text.display import count

_FIELDS: Aliases = {
    "output": ("output_id", "id"),
    "claim": ("claim_number",),
    "question": (),
    "value": VALUE_ALIASES,
    "explanation": ("why", "reason", *NOTE_ALIASES),
}


def read_known_answers(store: Store, protocol: Protocol, path: Path) -> list[KnownAnswer]:
    """Read known answers from a table with rows as `export labels` writes them.

    The question may be left out where only one fits.
    """
    table = open_table(path, known_column_test(_FIELDS, ()), FileOptions())
    columns, faults = ColumnMap(table), RowFaults(table.name)
    for field, names in _FIELDS.items():
        for name in (field, *names):
            if found := columns.named(name):
                columns.find(field, found[0])
    if missing := [field for field in ("output", "value") if field not in columns.fields]:
        raise SciReadError(
            f"{path} has no column {' or '.join(missing)}. Known answers need the columns output, claim, "
            f"question, value and explanation. It has: {', '.join(table.columns[:20])}."
        )
    options = OptionMatcher(protocol.questions)
    known: dict[Place, KnownAnswer] = {}
    for row in table.rows():
        with faults.at(row.place):
            answer = _read_answer(store, protocol, options, columns, row)
            if known.setdefault(answer.place, answer).value != answer.value:
                raise RowError("an earlier row has another answer for this unit.")
    faults.check()
    if not known:
        raise SciReadError(f"{path} has no rows of known answers.")
    return list(known.values())


def _read_answer(
    store: Store, protocol: Protocol, options: OptionMatcher, columns: ColumnMap, row: InputRow
) -> KnownAnswer:
    alias = columns.get(row, "output", as_name)
    claim = columns.get(row, "claim", as_integer) or WHOLE_OUTPUT
    output = outputs.find(store, alias)
    if output is None:
        raise RowError(f"the study has no output {quote(alias)}.")
    question = _find_question(protocol, columns.get(row, "question", as_name), claim)
    if claim and not question.unit.is_numbered:
        raise RowError(f"{question.name} is asked of a whole output, so its claim must be empty.")
    if claim not in question.unit.numbers(len(output.claims)):
        raise RowError(f"{alias} has {count(len(output.claims), 'claim')}. Give the number of one, from 1.")
    given = columns.get(row, "value", as_text)
    value = options.match(question, given) if options.fits(question, given) else None
    if value is None:
        raise RowError(f"{quote(given)} is not an option of {question.name} ({', '.join(question.options)}).")
    return KnownAnswer(
        Unit(output.key, claim), question.name, value, columns.get(row, "explanation", as_text).strip()
    )


def _find_question(protocol: Protocol, name: str, claim: int) -> Question:
    """The question that a row names, or else the only one that is asked of its kind of unit."""
    if name:
        if question := question_named(protocol.questions, name):
            return question
        fault = f"the protocol has no question {quote(name)}"
    else:
        fitting = protocol.questions_on(Unit("", claim).kind)
        if len(fitting) == 1:
            return fitting[0]
        fault = "it needs a question, and a claim for some"
    names = ", ".join(question.name for question in protocol.questions)
    raise RowError(f"{fault}. The questions are: {names}.")
