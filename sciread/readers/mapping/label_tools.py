"""The exports of Label Studio, Potato and MTurk, turned into a sheet with a column for each question."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from sciread.readers.formats.literals import read_printed
from sciread.readers.formats.rows import InputRow, InputTable, RowError, RowFaults, is_blank
from sciread.readers.mapping.cells import as_list, as_mapping, as_name, as_text, fold, quote

ITEM_COLUMN = "(item)"
"""The added column with the tool's own number for what was judged."""
REJECTED_COLUMN = "(rejected)"
"""The added column that says whether the work was rejected on MTurk."""
TOOL_COLUMNS = (
    "annotations", "completions", "data", "instance_id", "user_id", "HITId", "WorkerId", "AssignmentId",
)  # fmt: skip
"""Columns by which the tools' exports are known."""
_Cells = dict[str, Any]
_ANSWER_KEYS = ("choices", "rating", "number", "labels", "selected")
_TICKED = ("true", "1", "on")
_UTC_OFFSETS = {"PDT": "-0700", "PST": "-0800", "UTC": "+0000", "GMT": "+0000"}


class Vocabulary(NamedTuple):
    """Tests of whether a word is in the protocol."""

    is_question: Callable[[str], bool]
    is_option: Callable[[str], bool]


class Region(NamedTuple):
    """An answer about a stretch of the output. Offsets may be in UTF-16 units, so the text comes first."""

    answer: Any
    text: str = ""
    start: int | None = None
    end: int | None = None


def is_tool_result(value: Any) -> bool:
    """Whether a value is one of Label Studio's, or a list of them."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and not first.keys().isdisjoint((*_ANSWER_KEYS, "text"))


def read_regions(value: Any) -> list[Region]:
    """The answers in a cell: one plain answer, or what Label Studio nests there."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        value = read_printed(value) or value
    if not isinstance(value, list | dict):
        return [Region(value)]
    items = value if isinstance(value, list) else [value]
    found = []
    for item in items:
        found += _result_regions(item) if isinstance(item, dict) else [Region(item)]
    return found


def _result_regions(result: _Cells) -> list[Region]:
    """The answers in one of Label Studio's values. Its `text` is the marked words if it has offsets."""
    start, end = (result[name] if isinstance(result.get(name), int) else None for name in ("start", "end"))
    answer_keys = [*_ANSWER_KEYS]
    words = ""
    if start is None:
        answer_keys.append("text")
    elif isinstance(result.get("text"), str):
        words = result["text"]
    answer = next((result[key] for key in answer_keys if key in result), result)
    if result.get("selected") == "none":  # A pairwise choice that was taken back.
        return []
    answers = answer if isinstance(answer, list) else [answer]
    return [Region(one, words, start, end) for one in answers]


def _as_objects(value: Any) -> list[_Cells]:
    items = as_list(value)
    if items is None or not all(isinstance(item, dict) for item in items):
        raise RowError(f"{quote(value)} should be a list of objects.")
    return items


def _label_studio(task: _Cells) -> Iterator[_Cells]:
    """A row for each annotation of a task in Label Studio's full JSON."""
    for annotation in _as_objects(task.get("annotations") or task.get("completions")):
        if annotation.get("was_cancelled"):
            continue
        annotator = annotation.get("completed_by")
        if isinstance(annotator, dict):
            annotator = annotator.get("email") or annotator.get("id")
        answers: dict[str, list[Any]] = {}
        for result in _as_objects(annotation.get("result")):
            if "from_name" in result:  # Relations have none.
                answers.setdefault(as_text(result["from_name"]), []).append(result.get("value"))
        yield (
            as_mapping(task.get("data"))
            | answers
            | {
                ITEM_COLUMN: task.get("id"),
                "annotator": annotator,
                "seconds": annotation.get("lead_time"),
                "time": annotation.get("updated_at") or annotation.get("created_at"),
            }
        )


def _label_studio_flat(cells: _Cells) -> Iterator[_Cells]:
    """A row of Label Studio's JSON-MIN or CSV, where `id` is its own number for the task."""
    renamed = {"id": ITEM_COLUMN, "lead_time": "seconds", "updated_at": "time"}
    dropped = ("annotation_id", "created_at", "agreement")
    if not is_blank(cells.get("annotation_id")):
        yield {renamed.get(name, name): value for name, value in cells.items() if name not in dropped}


def _potato_answers(schema: str, chosen: _Cells, words: Vocabulary) -> _Cells:
    """The columns that one of Potato's schemes gives, from its labels with their values.

    A ticked label's value is its own name, "true" or, before Potato 2.8, its key on the keyboard. A text box
    or a slider has what was entered. So has each item of a grid, which gets a column of its own.
    """
    filled = {label: fold(as_text(value)) for label, value in chosen.items() if not is_blank(value)}
    ticked = [
        label for label, value in filled.items() if value != "false" and value in ("true", "on", fold(label))
    ]
    entered = {
        label: chosen[label] for label, value in filled.items() if value != "false" and label not in ticked
    }
    if not (ticked or entered):  # "false" is also what a box that is not ticked has.
        return {
            schema: [label for label, value in filled.items() if value == fold(label)] if filled else None
        }
    items = {
        label if words.is_question(label) else f"{schema}.{label}": value for label, value in entered.items()
    }
    if all(map(words.is_option, entered)):
        return {schema: [*ticked, *entered], **(items if len(items) > 1 else {})}
    is_grid = len(entered) > 1 or any(map(words.is_question, entered))
    return {schema: ticked if is_grid else [*ticked, *entered.values()], **items}


def _potato_row(item: Any, annotator: Any, labels: _Cells, words: Vocabulary) -> _Cells:
    answers: _Cells = {}
    for schema, chosen in labels.items():
        for column, answer in _potato_answers(schema, as_mapping(chosen), words).items():
            if is_blank(answers.get(column)):
                answers[column] = answer
            elif not is_blank(answer):  # Two grids have an item of this name.
                answers[f"{schema}.{column}"] = answer
    return {"instance_id": item, "annotator": annotator, **answers}


def _potato(cells: _Cells, words: Vocabulary) -> Iterator[_Cells]:
    labels = dict(as_mapping(cells.get("labels")))
    for name, value in cells.items():  # The CSV has a column for each label that was used.
        schema, dot, label = name.partition(".")
        if dot and label != "_spans":
            labels.setdefault(schema, {})[label] = value
    yield _potato_row(cells.get("instance_id"), cells.get("user_id"), labels, words)


def _potato_state(state: _Cells, folder: str, words: Vocabulary) -> Iterator[_Cells]:
    """A row for each item in a user's saved state. The folder names a user who has no id there."""
    for item, pairs in as_mapping(state.get("instance_id_to_label_to_value")).items():
        labels: _Cells = {}
        for pair in as_list(pairs) or ():
            if not (isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], dict)):
                raise RowError(f"{quote(pair)} is not a label as Potato 2 saves it. Use its JSONL export.")
            labels.setdefault(as_text(pair[0].get("schema")), {})[as_text(pair[0].get("name"))] = pair[1]
        yield _potato_row(item, state.get("user_id") or folder, labels, words)


def _mturk_time(text: str) -> str:
    with suppress(ValueError):
        words = " ".join(_UTC_OFFSETS.get(word, word) for word in text.split())
        return datetime.strptime(words, "%a %b %d %H:%M:%S %z %Y").isoformat()
    return ""


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield name, value
        return
    for key, item in value.items():
        yield from _flatten(f"{name}.{key}", item)


def _mturk_answers(given: _Cells) -> _Cells:
    """The answers by question. Radio buttons and check boxes come as a column each: `Answer.fluent.Yes`."""
    groups: dict[str, _Cells] = {}
    for name, value in given.items():
        groups.setdefault(name.rpartition(".")[0], {})[name] = value
    answers: _Cells = {}
    for question, group in groups.items():
        states = {name.rpartition(".")[2]: fold(str(value or "")) for name, value in group.items()}
        if question != "Answer" and len(group) > 1 and {*states.values()} <= {*_TICKED, "false", "0", ""}:
            ticked = [option for option, state in states.items() if state in _TICKED]
            answers[question] = None if all(map(is_blank, group.values())) else ticked
        else:
            answers |= group
    return answers


def _mturk(cells: _Cells, study_key: str) -> Iterator[_Cells]:
    given = {name: value for name, value in cells.items() if name.startswith("Answer.")}
    for answers in _as_objects(given.pop("Answer.taskAnswers", None)):
        given.update(_flatten("Answer", answers))
    row = {name: value for name, value in cells.items() if name.startswith("Input.")} | _mturk_answers(given)
    if not (worker := as_name(cells.get("WorkerId"))):
        raise RowError("it has no WorkerId.")
    # Keyed by the study, so that a worker has one name in all batches and cannot be looked up by it.
    name = hashlib.blake2b(worker.encode(), key=study_key.encode()[:64], digest_size=5).hexdigest()
    status = fold(as_text(cells.get("AssignmentStatus")))
    yield row | {
        ITEM_COLUMN: cells.get("HITId"),
        REJECTED_COLUMN: status == "rejected" or not is_blank(cells.get("Reject")),
        "annotator": f"worker-{name}",
        "seconds": cells.get("WorkTimeInSeconds"),
        "time": _mturk_time(as_text(cells.get("SubmitTime"))),
    }


class _ToolFormat(NamedTuple):
    description: str
    convert: Callable[[_Cells], Iterator[_Cells]]
    """Turns one row of the export into rows of the sheet."""


def _recognise_tool(table: InputTable, study_key: str, words: Vocabulary) -> _ToolFormat | None:
    columns = set(table.columns)
    if "data" in columns and columns & {"annotations", "completions"}:
        return _ToolFormat(
            "a Label Studio export. Skipped tasks, drafts and predictions are left out", _label_studio
        )
    if {"annotator", "annotation_id", "id"} <= columns:
        return _ToolFormat("a Label Studio export", _label_studio_flat)
    if "instance_id_to_label_to_value" in columns:
        folder = Path(table.name).resolve().parent.name
        return _ToolFormat("a Potato user's state", lambda cells: _potato_state(cells, folder, words))
    if {"instance_id", "user_id"} <= columns and any("." in name or name == "labels" for name in columns):
        return _ToolFormat("a Potato export. Its spans are left out", lambda cells: _potato(cells, words))
    if {"HITId", "WorkerId"} <= columns:
        return _ToolFormat("an MTurk batch. Worker ids are replaced", lambda cells: _mturk(cells, study_key))
    return None


def as_sheet(table: InputTable, study_key: str, words: Vocabulary) -> InputTable | None:
    """A tool's export as a sheet, or None for any other table. MTurk ids are hashed with `study_key`."""
    if (tool := _recognise_tool(table, study_key, words)) is None:
        return None

    def rows() -> Iterator[InputRow]:
        faults = RowFaults(table.name)
        for place, cells in table.rows():
            converted = []
            with faults.at(place):
                converted = list(tool.convert(cells))
            yield from (InputRow(place, row) for row in converted)
        faults.check()

    return InputTable(table.name, rows, notes=[f"Read as {tool.description}.", *table.notes]).survey()
