"""How a row of labels or scores says which output it is about."""

from typing import Any, NamedTuple

from sciread.readers.formats.rows import InputRow, RowError
from sciread.readers.mapping.cells import as_list, as_name, as_text
from sciread.readers.mapping.columns import Aliases, ColumnMap
from sciread.readers.mapping.field_sources import column_key
from sciread.readers.mapping.outputs import OUTPUT_ALIASES, SYSTEM_ALIASES, as_task
from sciread.readers.mapping.papers import PAPER_FIELDS, PAPER_ID_ALIASES

TARGET_FIELDS: Aliases = {
    "output": ("output_id", "summary_id", "item", "item_id", "instance_id", "example_id", "sample_id", "uid"),
    "paper": PAPER_ID_ALIASES,
    "system": SYSTEM_ALIASES,
    "task": (),
    "text": (*OUTPUT_ALIASES, "summary"),
    "source": (),
}
_UNSURE_NAMES = ("text", "summary", "response")
COLUMN_NAME_FIELDS = ("output", "paper", "system")
"""The fields that a sheet may have a column of answers or scores for each of."""


class OutputRef(NamedTuple):
    """An output's id, or else whatever tells it from the others. What the row does not say is empty."""

    id: str
    paper: str = ""
    system: str = ""
    task: str = ""
    text: str = ""
    text_is_sure: bool = False
    """Whether `text` is known to be the output's. A column such as `summary` may hold another text."""
    source: str = ""
    """Its paper's text, where nothing shorter names the paper."""
    is_own_id: bool = False
    """Whether a study wrote the row, so that its id is not one that several systems' files share."""


def find_target(columns: ColumnMap, fallback: str | None = None) -> None:
    """Bind the fields that tell which output a row is about.

    `fallback` is the column with another tool's own number for the item, used where nothing else names it.
    """
    if "output" not in columns.settled:
        texts = list(filter(columns.is_prose, columns.named("output")))
        columns.find("text", *texts)
        columns.ignore(*texts)
    columns.find("output", "output")
    columns.find("output", *TARGET_FIELDS["output"])
    columns.find("output", "id")
    columns.recognise({field: TARGET_FIELDS[field] for field in ("paper", "system", "task")})
    if "paper" not in columns.fields:
        columns.find_in_index("output")
    if "output" not in columns.fields:
        columns.find("text", "text")
        columns.find("text", *TARGET_FIELDS["text"])
    for names in (OUTPUT_ALIASES, ("summary",), ("text",)):  # To be held against the id.
        columns.find("text", *[name for name in columns.named(*names) if columns.is_prose(name)][:1])
    if not columns.fields.keys() & {"output", "paper"} and fallback:
        columns.bind("number", columns.source("output", fallback))
    if not columns.fields.keys() & {"output", "paper", "text", "number"}:
        columns.find("source", *filter(columns.is_prose, columns.named("source", *PAPER_FIELDS["source"])))
    if not columns.fields.keys() & {"output", "paper", "text", "number", "source"}:
        raise columns.refusal(
            "no column is known to say which output a row is about. Give its id with --map output=COLUMN "
            "(or COLUMN+COLUMN), or else --map paper=COLUMN --map system=COLUMN, or --map text=COLUMN. "
            "If each output has a column that is named for it, give --map output=@column."
        )


def as_output_text(value: Any) -> str:
    """A cell as an output's text. The items of a list are its lines."""
    return "\n".join(map(as_text, as_list(value) or ())) if isinstance(value, list) else as_text(value)


def read_target(columns: ColumnMap, row: InputRow, ratings_only: bool = False) -> OutputRef:
    """Which output a row is about. With `ratings_only`, a tool's own number comes before the text."""
    target = OutputRef(
        columns.get(row, "output", as_name),
        columns.get(row, "paper", as_name),
        columns.get(row, "system", as_name),
        columns.get(row, "task", as_task),
        columns.get(row, "text", as_output_text),
        "text" in columns.fields
        and ("text" in columns.mapped or column_key(columns.fields["text"].label) not in _UNSURE_NAMES),
        columns.get(row, "source", as_output_text),
        "revision" in columns.fields or "inputs_hash" in columns.fields,
    )
    if not (target.id or target.paper) and (ratings_only or not target.text.strip()):
        target = target._replace(id=columns.get(row, "number", as_name))
        if not (target.id or target.text.strip() or target.source):
            raise RowError(
                "it does not say which output it is about. Merged cells must be filled in each row."
            )
    return target
