"""The exports of Label Studio, Potato and MTurk, turned into a sheet with a column for each question."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from sciread.readers.formats.rows import Faults, InputRow, InputTable, RowError, is_blank
from sciread.readers.mapping.cells import as_list, as_mapping, as_name, as_text, fold, quote
from sciread.readers.mapping.literals import read_printed

ITEM = "(item)"
"""The tool's own number for what was judged."""
REJECTED = "(rejected)"
TOOL_COLUMNS = (
    "annotations", "completions", "data", "instance_id", "user_id", "HITId", "WorkerId", "AssignmentId",
)  # fmt: skip
_Cells = dict[str, Any]
_TICKED = ("true", "1", "on")
_ZONES = {"PDT": "-0700", "PST": "-0800", "UTC": "+0000", "GMT": "+0000"}


class Region(NamedTuple):
    """An answer about a stretch of the output. Offsets may be in UTF-16 units, so the text comes first."""

    answer: Any
    text: str = ""
    start: int | None = None
    end: int | None = None


def regions(value: Any) -> list[Region]:
    """The answers in a cell: one plain answer, or what Label Studio nests there."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        value = read_printed(value) or value
    if not isinstance(value, list | dict):
        return [Region(value)]
    found = []
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, dict):
            found.append(Region(item))
            continue
        start, end = (
            item.get(name) if isinstance(item.get(name), int) else None for name in ("start", "end")
        )
        kinds = ("choices", "rating", "number", "labels", *(["text"] if start is None else []))
        answer = next((item[kind] for kind in kinds if kind in item), item)
        words = item.get("text") if start is not None and isinstance(item.get("text"), str) else ""
        for one in answer if isinstance(answer, list) else [answer]:
            found.append(Region(one, words or "", start, end))
    return found


def _objects(value: Any) -> list[_Cells]:
    items = as_list(value)
    if items is None or not all(isinstance(item, dict) for item in items):
        raise RowError(f"{quote(value)} should be a list of objects.")
    return items


def _label_studio(task: _Cells) -> Iterator[_Cells]:
    for annotation in _objects(task.get("annotations") or task.get("completions")):
        if annotation.get("was_cancelled"):
            continue
        who = annotation.get("completed_by")
        answers: dict[str, list[Any]] = {}
        for result in _objects(annotation.get("result")):
            if "from_name" in result:  # Relations have none.
                answers.setdefault(as_text(result["from_name"]), []).append(result.get("value"))
        yield (
            as_mapping(task.get("data"))
            | answers
            | {
                ITEM: task.get("id"),
                "annotator": who.get("email") or who.get("id") if isinstance(who, dict) else who,
                "seconds": annotation.get("lead_time"),
                "time": annotation.get("updated_at") or annotation.get("created_at"),
            }
        )


def _label_studio_flat(cells: _Cells) -> Iterator[_Cells]:
    """JSON-MIN and CSV, where `id` is Label Studio's number for the task."""
    renamed = {"id": ITEM, "lead_time": "seconds", "updated_at": "time"}
    dropped = ("annotation_id", "created_at", "agreement")
    if not is_blank(cells.get("annotation_id")):
        yield {renamed.get(name, name): value for name, value in cells.items() if name not in dropped}


def _potato_answer(chosen: _Cells) -> list[Any]:
    """A ticked label's value is its name or "true". A text box or a slider has what was entered."""
    return [
        label if fold(as_text(value)) in ("true", "on") else value
        for label, value in chosen.items()
        if not is_blank(value) and fold(as_text(value)) != "false"
    ]


def _potato_row(item: Any, who: Any, labels: _Cells) -> _Cells:
    answers = {schema: _potato_answer(as_mapping(chosen)) for schema, chosen in labels.items()}
    return {"instance_id": item, "annotator": who, **answers}


def _potato(cells: _Cells) -> Iterator[_Cells]:
    labels = dict(as_mapping(cells.get("labels")))
    for name, value in cells.items():  # The CSV has a column for each label that was used.
        schema, dot, label = name.partition(".")
        if dot and label != "_spans":
            labels.setdefault(schema, {})[label] = value
    yield _potato_row(cells.get("instance_id"), cells.get("user_id"), labels)


def _potato_state(state: _Cells, folder: str) -> Iterator[_Cells]:
    for item, pairs in as_mapping(state.get("instance_id_to_label_to_value")).items():
        labels: _Cells = {}
        for pair in as_list(pairs) or ():
            if not (isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], dict)):
                raise RowError(f"{quote(pair)} is not a label as Potato 2 saves it. Use its JSONL export.")
            labels.setdefault(as_text(pair[0].get("schema")), {})[as_text(pair[0].get("name"))] = pair[1]
        yield _potato_row(item, state.get("user_id") or folder, labels)


def _mturk_time(text: str) -> str:
    with suppress(ValueError):
        words = " ".join(_ZONES.get(word, word) for word in text.split())
        return datetime.strptime(words, "%a %b %d %H:%M:%S %z %Y").isoformat()
    return ""


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield name, value
        return
    for key, item in value.items():
        yield from _flatten(f"{name}.{key}", item)


def _mturk_answers(given: _Cells) -> _Cells:
    """Radio buttons and check boxes come as a column for each option, such as `Answer.fluent.Yes`."""
    groups: dict[str, _Cells] = {}
    for name, value in given.items():
        groups.setdefault(name.rpartition(".")[0], {})[name] = value
    answers: _Cells = {}
    for question, group in groups.items():
        states = {name.rpartition(".")[2]: fold(str(value or "")) for name, value in group.items()}
        if question != "Answer" and len(group) > 1 and {*states.values()} <= {*_TICKED, "false", "0", ""}:
            answers[question] = [option for option, state in states.items() if state in _TICKED]
        else:
            answers |= group
    return answers


def _mturk(cells: _Cells, salt: str) -> Iterator[_Cells]:
    given = {name: value for name, value in cells.items() if name.startswith("Answer.")}
    for answers in _objects(given.pop("Answer.taskAnswers", None)):
        given.update(_flatten("Answer", answers))
    row = {name: value for name, value in cells.items() if name.startswith("Input.")} | _mturk_answers(given)
    if not (worker := as_name(cells.get("WorkerId"))):
        raise RowError("it has no WorkerId.")
    # Keyed by the study, so that a worker has one name in all batches and cannot be looked up by it.
    name = hashlib.blake2b(worker.encode(), key=salt.encode()[:64], digest_size=5).hexdigest()
    yield row | {
        ITEM: cells.get("HITId"),
        REJECTED: fold(as_text(cells.get("AssignmentStatus"))) == "rejected"
        or not is_blank(cells.get("Reject")),
        "annotator": f"worker-{name}",
        "seconds": cells.get("WorkTimeInSeconds"),
        "time": _mturk_time(as_text(cells.get("SubmitTime"))),
    }


def _recognise(table: InputTable, salt: str) -> tuple[str, Callable[[_Cells], Iterator[_Cells]]] | None:
    columns = set(table.columns)
    if "data" in columns and columns & {"annotations", "completions"}:
        return "a Label Studio export. Skipped tasks, drafts and predictions are left out", _label_studio
    if {"annotator", "annotation_id", "id"} <= columns:
        return "a Label Studio export", _label_studio_flat
    if "instance_id_to_label_to_value" in columns:
        return "a Potato user's state", lambda cells: _potato_state(
            cells, Path(table.name).resolve().parent.name
        )
    if {"instance_id", "user_id"} <= columns and any("." in name or name == "labels" for name in columns):
        return "a Potato export. Its spans are left out", _potato
    if {"HITId", "WorkerId"} <= columns:
        return "an MTurk batch. Worker ids are replaced", lambda cells: _mturk(cells, salt)
    return None


def as_sheet(table: InputTable, salt: str) -> InputTable | None:
    """None if the table is no tool's export. `salt` is the study's key."""
    if (tool := _recognise(table, salt)) is None:
        return None
    title, convert = tool

    def rows() -> Iterator[InputRow]:
        faults = Faults(table.name)
        for place, cells in table.rows():
            converted = []
            with faults.at(place):
                converted = list(convert(cells))
            yield from (InputRow(place, row) for row in converted)
        faults.check()

    return InputTable(table.name, rows, notes=[f"Read as {title}.", *table.notes]).survey()
