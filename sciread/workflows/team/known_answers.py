"""Reading the right answers to practice and check items."""

from pathlib import Path

from sciread.errors import SciReadError
from sciread.readers.formats.opening import FileOptions, open_table
from sciread.readers.formats.rows import InputRow, RowError, RowFaults
from sciread.readers.mapping.answers import OptionMatcher, question_named
from sciread.readers.mapping.cells import as_integer, as_name, as_text, quote
from sciread.readers.mapping.columns import Aliases, ColumnMap, known_column_test
from sciread.readers.mapping.label_layout import NOTE_ALIASES, VALUE_ALIASES
from sciread.records.keys import text_digest
from sciread.records.labels import ABSTENTIONS
from sciread.records.outputs import Output
from sciread.records.protocol import Protocol, Question
from sciread.records.units import WHOLE_OUTPUT, Place, Unit, UnitKind
from sciread.store import outputs, points, team
from sciread.store.connection import Store
from sciread.store.team import KnownAnswer
from sciread.text.display import count

_FIELDS: Aliases = {
    "output": ("output_id", "output_a", "id"),
    "other": ("other_id", "output_b"),
    "claim": ("claim_number",),
    "point": ("point_number",),
    "question": (),
    "value": VALUE_ALIASES,
    "explanation": ("why", "reason", *NOTE_ALIASES),
}
_KIND_OF_FIELD = {"claim": UnitKind.CLAIM, "point": UnitKind.POINT, "other": UnitKind.PAIR}


def read_known_answers(store: Store, protocol: Protocol, path: Path) -> list[KnownAnswer]:
    """Read known answers from a table with rows as `export labels` writes them.

    The question may be left out where only one fits. A pair is given to everyone on the sides that it first had.
    """
    table = open_table(path, known_column_test(_FIELDS, ()), FileOptions())
    columns, faults = ColumnMap(table), RowFaults(table.name)
    for field, names in _FIELDS.items():
        for name in (field, *names):
            if found := columns.named(name):
                columns.find(field, found[0])
    if missing := [field for field in ("output", "value") if field not in columns.fields]:
        raise SciReadError(
            f"{path} has no column {' or '.join(missing)}. Known answers need the columns output, "
            f"claim (or point, or other), question, value and explanation. It has: {', '.join(table.columns[:20])}."
        )
    options = OptionMatcher(protocol.questions)
    known: dict[Place, KnownAnswer] = {}
    sides = {answer.unit.either_way: answer.unit for answer in team.known_answers(store)}
    for row in table.rows():
        with faults.at(row.place):
            answer = _read_answer(store, protocol, options, columns, row)
            if sides.setdefault(answer.unit.either_way, answer.unit) != answer.unit:
                answer = answer.turned
            if known.setdefault(answer.place, answer).value != answer.value:
                raise RowError("an earlier row has another answer for this unit.")
    faults.check()
    if not known:
        raise SciReadError(f"{path} has no rows of known answers.")
    return list(known.values())


def _read_answer(
    store: Store, protocol: Protocol, options: OptionMatcher, columns: ColumnMap, row: InputRow
) -> KnownAnswer:
    output = _find_output(store, columns.get(row, "output", as_name))
    other_id = columns.get(row, "other", as_name)
    other = _find_output(store, other_id) if other_id else None
    claim, point = (columns.get(row, name, as_integer) or WHOLE_OUTPUT for name in ("claim", "point"))
    unit = Unit(output.key, claim, point, other.key if other else "")
    question = _find_question(protocol, columns.get(row, "question", as_name), unit.kind)
    if question.text:
        raise RowError(
            f"{question.name} is answered in free text, which has no right answer. Leave the row out."
        )
    for name, kind in _KIND_OF_FIELD.items():
        if getattr(unit, name) and question.unit is not kind:
            raise RowError(
                f"{question.name} is asked of {question.unit.phrase}, so its {name} must be empty."
            )
    if question.unit is UnitKind.PAIR:
        _check_pair(question, output, other)
    elif question.unit.is_numbered:
        point_count = len(points.of_task(store, output.paper, output.task)) if not claim else 0
        if unit.number not in (numbers := question.unit.numbers(len(output.claims), point_count)):
            raise RowError(
                f"{output.id} has {count(len(numbers), question.unit)}. Give the number of one, from 1."
            )
    given = columns.get(row, "value", lambda cell: cell)
    value = options.match(question, given) if options.fits(question, given) else None
    if value is None or not (question.multiple or value in (*question.choices, *ABSTENTIONS)):
        raise RowError(
            f"{quote(given if isinstance(given, list) else as_text(given))} is not an option of {question.name} "
            f"({', '.join(question.choices)})."
        )
    return KnownAnswer(unit, question.name, value, columns.get(row, "explanation", as_text).strip())


def _find_output(store: Store, alias: str) -> Output:
    if output := outputs.find(store, alias):
        return output
    raise RowError(f"the study has no output {quote(alias)}.")


def _check_pair(question: Question, output: Output, other: Output | None) -> None:
    if other is None:
        raise RowError(f"{question.name} is asked of a pair. Give the id of its output B under other.")
    if (output.paper, output.task) != (other.paper, other.task):
        raise RowError(f"{output.id} and {other.id} are no pair: they are not of one paper and task.")
    if text_digest(output.text) == text_digest(other.text):
        raise RowError(f"{output.id} and {other.id} have the same text, so nobody is asked to compare them.")


def _find_question(protocol: Protocol, name: str, kind: UnitKind) -> Question:
    """The question that a row names, or else the only one with options that is asked of its kind of unit."""
    if name:
        if question := question_named(protocol.questions, name):
            return question
        fault = f"the protocol has no question {quote(name)}"
    else:
        fitting = [question for question in protocol.questions_on(kind) if not question.text]
        if len(fitting) == 1:
            return fitting[0]
        fault = "it needs a question, and a claim, point or other for some"
    names = ", ".join(question.name for question in protocol.questions)
    raise RowError(f"{fault}. The questions are: {names}.")
