"""The fields of a row of labels, and which of a sheet's columns holds each of them but the answers."""

from collections.abc import Sequence
from typing import get_args

from sciread.readers.formats.rows import (
    IsKnownColumn,
)
from sciread.readers.mapping import label_cells
from sciread.readers.mapping.answers import question_named
from sciread.readers.mapping.cells import fold
from sciread.readers.mapping.columns import Aliases, ColumnMap, Pairs, known_column_test
from sciread.readers.mapping.label_layout import (
    NOTE_ALIASES,
    VALUE_ALIASES,
    VOTE_ALIASES,
    AnswerLayout,
)
from sciread.readers.mapping.label_tools import (
    ITEM_COLUMN,
    REJECTED_COLUMN,
    TOOL_COLUMNS,
)
from sciread.readers.mapping.pair_columns import (
    PAIR_FIELDS,
    SIDE_FIELDS,
    WhatIsNamed,
    find_sides,
    is_side_name,
)
from sciread.readers.mapping.round_column import ROUND_SYNONYM
from sciread.readers.mapping.targets import (
    TARGET_FIELDS,
    find_target,
)
from sciread.records.labels import (
    LABEL_KINDS,
    Presentation,
    ScoresSeen,
)
from sciread.records.protocol import Question
from sciread.records.units import UnitKind

_LABEL_FIELDS: Aliases = {
    "claim": ("claim_number", "claim_no", "claim_id", "claim_index", "sentence", "sentence_number"),
    "claim_text": ("sentence_text",),
    "annotator": (
        "rater", "judge", "coder", "worker", "labeler", "labeller", "evaluator", "reviewer", "user",
        "username", "annotator_id", "annotator_name", "rater_id", "user_id", "worker_id",
    ),
    "question": ("criterion", "dimension", "aspect", "question_name"),
    "note": NOTE_ALIASES,
}  # fmt: skip
POINT_FIELDS: Aliases = {
    "point": ("point_number", "point_no", "point_id", "point_index", "key_point"),
    "point_text": ("key_point_text",),
}
FIELDS: Aliases = {
    **TARGET_FIELDS,
    **_LABEL_FIELDS,
    **POINT_FIELDS,
    **PAIR_FIELDS,
    "value": VALUE_ALIASES,
    "kind": (),
    "scores_seen": (),
    "others_seen": (),
    "seconds": (),
    "status": (),
    "round": (),
    "redo": (),
}
EXPORT_FIELDS = (
    *("id", "revision", "time", "seconds", "scores_seen", "others_seen", "spans", "kind"),
    *Presentation._fields,
)
"""What an export adds so that nothing is lost."""
_CONTEXT_COLUMNS = ("claim_stem", "claim_is_reference")
"""What an export tells its reader of a claim. The study finds it again in the text."""
_SYSTEM_COLUMNS = ("system_a", "system_b")
"""What an export tells its reader of a pair. The ids say it all."""
_ROUND_FIELDS = ("round", "redo", "repeated")
"""An export has all of them, or is from before there were rounds."""
_SHARED_NAMES = ("status", "round", "redo", *POINT_FIELDS, *PAIR_FIELDS)
"""The fields that give way to a question of the same name, as all do to a question of free text."""
_MAP_SYNONYMS = {"id": "output", "winner": "value", **SIDE_FIELDS}


def known_label_column(mapping: Pairs, questions: Sequence[Question]) -> IsKnownColumn:
    """The test of a column's name that `open_table` needs."""
    asked = [text for question in questions for text in (question.name, question.prompt) if text]
    # "Round 2" may stand above a header, as its title.
    fields = {field: names for field, names in FIELDS.items() if field not in _ROUND_FIELDS}
    is_known = known_column_test(fields, mapping, ("id", *TOOL_COLUMNS, *asked))
    if all(question.unit is not UnitKind.PAIR for question in questions):
        return is_known
    is_vote = known_column_test({"value": VOTE_ALIASES}, ())
    return lambda name: is_known(name) or is_vote(name) or is_side_name(name)


def _own_fields(questions: Sequence[Question]) -> set[str]:
    """The fields but `value` whose names no question takes."""
    return {
        field
        for field in FIELDS.keys() - {"value"}
        if not ((asked := question_named(questions, field)) and (asked.text or field in _SHARED_NAMES))
    }


def apply_mapping(
    columns: ColumnMap, layout: AnswerLayout, mapping: Pairs, questions: Sequence[Question]
) -> None:
    """Apply each `--map`. Those of answers come last, since how they are read depends on the others."""
    own_fields = _own_fields(questions)
    mapping = [
        (field if question_named(questions, field) else _MAP_SYNONYMS.get(field, field), given)
        for field, given in mapping
    ]
    for field, given in sorted(mapping, key=lambda pair: pair[0] not in own_fields):
        if field == ROUND_SYNONYM and not question_named(questions, field):
            columns.apply("round", given, FIELDS)
        elif field in own_fields or not layout.apply(field, given):
            columns.apply(field, given, [*FIELDS, *(question.name for question in questions)])


def find_fields(
    columns: ColumnMap, questions: Sequence[Question], what_is_named: WhatIsNamed, is_tool_export: bool
) -> str:
    """Bind the fields other than the answers that no `--map` has settled. Returns what `find_sides` does."""
    samples, winners = columns.table.samples, ""
    is_own_export = {"output", "id", "revision"} <= samples.keys() and not is_tool_export
    columns.ignore(ITEM_COLUMN, REJECTED_COLUMN)
    if is_own_export:
        columns.recognise_exact("output", *EXPORT_FIELDS, "set_aside")
        if {"point", "other", *_SYSTEM_COLUMNS} <= samples.keys():
            columns.recognise_exact("point", "point_text", "other")
            columns.ignore(*_SYSTEM_COLUMNS)
        if set(_ROUND_FIELDS) <= samples.keys():
            columns.recognise_exact(*_ROUND_FIELDS)
            columns.ignore("superseded")  # It follows from the other rows.
    columns.recognise_exact("others_seen", "value_before_others", "scores_seen_before_others")
    if "claim_text" in samples:
        columns.ignore(*_CONTEXT_COLUMNS)
    if is_tool_export:
        columns.recognise_exact("time", "seconds")
    for field, choices in (("kind", LABEL_KINDS), ("scores_seen", get_args(ScoresSeen))):
        values = (value for name in columns.named(field) for value in samples[name])
        if any(fold(str(value)) in choices for value in values):
            columns.find(field, field)
    columns.find("claim_text", *filter(columns.is_prose, columns.named("claim", "sentence")))
    own = FIELDS.keys() - {"status"} if columns.named("question") else {*_own_fields(questions), "value"}
    asked = [name for name in columns.free if name not in own and question_named(questions, name)]
    units = {question.unit for question in questions}
    with columns.hiding(asked):
        columns.recognise(_LABEL_FIELDS)
        if UnitKind.POINT in units:
            columns.find("point_text", *filter(columns.is_prose, columns.named("point", "key_point")))
            columns.recognise(POINT_FIELDS)
        _find_reasons(columns, is_own_export)
        with columns.hiding(columns.named(*VALUE_ALIASES)):
            if not (is_own_export and "other" in columns.fields):
                winners = find_sides(columns, what_is_named, UnitKind.PAIR in units)
            find_target(columns, ITEM_COLUMN if ITEM_COLUMN in samples else None)
    return winners


def _find_reasons(columns: ColumnMap, is_own_export: bool) -> None:
    """Bind `evidence` and `true_in_paper` if they hold what an export does. Other sheets use such names freely."""
    samples = columns.table.samples
    has_both = is_own_export and {"evidence", "true_in_paper"} <= samples.keys()
    if has_both or any(map(label_cells.holds_passages, samples.get("evidence", ()))):
        columns.recognise_exact("evidence")
    if "true_in_paper" in samples and (
        has_both or all(map(label_cells.holds_truth, samples["true_in_paper"]))
    ):
        columns.recognise_exact("true_in_paper")
