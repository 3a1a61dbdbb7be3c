"""Doubts about imported labels and scores: whose they are, and which system they are about."""

import re
from collections.abc import Iterator, Sequence

from sciread.platform import shell
from sciread.readers.mapping.cells import fold
from sciread.readers.mapping.columns import ColumnMap
from sciread.readers.mapping.field_sources import map_option
from sciread.readers.mapping.labels import LabelRows
from sciread.store import imports
from sciread.store.connection import Store
from sciread.text.display import count
from sciread.workflows.importing.labels import LabelImporter
from sciread.workflows.importing.telling_apart import (
    PERSON_WORDS,
    SYSTEM_WORDS,
    grouping_columns,
    options_for_answers,
)

_MODEL_NAME = re.compile(
    r"gpt|\bllm|llama|deepseek|qwen|(?:claude|gemini|gemma|mistral)[\W_]?(?:\d|sonnet|opus|haiku|pro|flash|large)",
    re.IGNORECASE,
)


def doubts_about_labels(
    importer: LabelImporter, rows: LabelRows, makes_outputs: bool, rows_path: str | None, told: Sequence[str]
) -> list[str]:
    """What looks wrong with the labels of an import, apart from what is `told` already. `rows` read its first file."""
    doubts = list(_pooled(rows, makes_outputs, importer.is_model))
    if rows_path and rows.list_columns and importer.has_numbered_raters:
        doubts.append(
            f"The lists in {', '.join(rows.list_columns)} were read as raters' answers. If they run beside the "
            f"rows, item for item: --rows {shell.quote(','.join([rows_path, *rows.list_columns]))}"
        )
    if importer.unclear_count:
        doubts.append(
            f"NA was read as can't tell, and so as an answer, {count(importer.unclear_count, 'time')}. If it "
            "stands for a missing one, as in files from R: --answer NA="
        )
    if models := [name for name in importer.people if _MODEL_NAME.search(name)]:
        doubts.append(f"{', '.join(models[:3])} will count as a person. For a model's labels: --model NAME")
    return [doubt for doubt in doubts if not any(doubt.rpartition(": ")[2] in other for other in told)]


def _pooled(rows: LabelRows, makes_outputs: bool, is_model: bool) -> Iterator[str]:
    """Unread columns that seem to name several raters, or several systems in a study that has no other record."""
    columns = rows.columns
    names = grouping_columns(columns)
    if not (rows.names_annotators or is_model or "annotator" in columns.settled):
        for name in list(filter(PERSON_WORDS.search, names))[:1]:
            options = map_option("annotator", name)
            yield f"All answers count as one person's, though {name} has several names. To read it: {options}"
    joined = columns.fields["output"].label.split("+") if "output" in columns.fields else []
    if (
        makes_outputs
        and "paper" not in columns.settled
        and len(joined) > 1
        and not columns.fields["output"].column
    ):
        paper = next((name for name in joined if not SYSTEM_WORDS.search(name)), joined[0])
        yield f"Each output is its own paper. If {paper} names the paper: {map_option('paper', paper)}"
    if makes_outputs and "system" not in columns.settled:
        for name in list(filter(SYSTEM_WORDS.search, names))[:1]:
            options = options_for_answers(name, columns, (), makes_outputs)
            yield f"All outputs count as one system's, though {name} has several names. To read it: {options}"


def hints_for_refusal(store: Store, columns: ColumnMap, annotator_columns: Sequence[str]) -> list[str]:
    """Advice for a refused table that names the study's systems where they were not looked for."""
    systems = set(map(fold, imports.systems(store))) - {""}
    if "system" in columns.settled:
        return []
    if annotator_columns and set(map(fold, annotator_columns)) <= systems:
        return ["Its columns are named for the study's systems. To read them so: --map system=@column"]
    for name in columns.free:
        values = {fold(str(value)) for value in columns.table.samples[name]}
        if values and values <= systems:
            return [
                f"{name} holds the study's systems, and was not read. To read it: {map_option('system', name)}"
            ]
    return []
