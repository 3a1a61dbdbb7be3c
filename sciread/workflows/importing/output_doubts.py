"""Doubts about imported outputs: what was read, held against itself and against the study.

Any of these readings may be meant, so each is a warning with the options that would mend it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from statistics import median
from typing import Any, NamedTuple

from sciread.platform import shell
from sciread.readers.mapping.columns import ColumnMap
from sciread.readers.mapping.field_sources import column_key, map_option
from sciread.readers.mapping.outputs import OutputRows, is_task
from sciread.readers.mapping.text_paths import TextPath, likely_source, looks_like_prose, text_paths
from sciread.records.outputs import Output
from sciread.store import imports, outputs, papers
from sciread.store.connection import Store
from sciread.text.display import one_line
from sciread.text.markup.set_aside import answer_text, split_thinking
from sciread.text.sentences import split_sentences
from sciread.workflows.importing.telling_apart import (
    CLAIM_WORDS,
    PERSON_WORDS,
    SAMPLE_WORDS,
    SYSTEM_WORDS,
    differing_columns,
    grouping_columns,
)

_SAMPLE_SIZE = 60
_MAX_GROUPS = 40
_MIN_LONG_OUTPUT_CHARS = 200
_NEW_IN_A_TWIN = {(True, True): "id", (True, False): "system", (False, True): "source"}
"""What is new in an output that the study had, by whether its paper and its system are the same."""
_SHORTER = "is shorter than its outputs"


class _Source(NamedTuple):
    """A paper's source, in outline."""

    length: int
    digest: int
    start: str


class _Reading(NamedTuple):
    """A finished import of outputs, with an even sample of what it added."""

    store: Store
    batch: int
    rows: OutputRows
    """How its first file was read."""
    file_count: int
    sample: list[Output]
    answers: dict[str, str]
    """By key, the sample's texts without their reasoning and tokens."""
    sources: dict[str, _Source]
    """Of the sample's papers that have one, by key."""
    unread: list[TextPath]
    """The texts in the sample's kept columns."""

    def label(self, field: str) -> str:
        """What `--map` calls the column that a field was read from. Empty if there is none."""
        source = self.rows.columns.fields.get(field)
        return source.label if source and source.parts else ""

    def differing_columns(self, groups: list[list[Output]]) -> list[str]:
        """The kept columns that tell the outputs of each group apart."""
        return differing_columns(
            [[_flat_columns_of(self.rows, output) for output in group] for group in groups]
        )

    @property
    def output_length(self) -> float:
        return median(map(len, self.answers.values()))

    @property
    def source_length(self) -> float:
        return median(source.length for source in self.sources.values()) if self.sources else 0

    @property
    def longer_text(self) -> TextPath | None:
        """The unread text that is most like a source, if it is longer than the one that was read."""
        return likely_source(
            place for place in self.unread if place.length > self.source_length and not place.is_constant
        )


def _mostly(sample: Sequence[Any], test: Callable[[Any], object]) -> bool:
    return 2 * sum(bool(test(item)) for item in sample) > len(sample)


def _columns_of(rows: OutputRows, output: Output) -> dict[str, Any]:
    """An output's kept columns, under the names that its file gave them."""
    return {name: output.extra[kept] for name, kept in rows.kept_names.items() if kept in output.extra}


def _flat_columns_of(rows: OutputRows, output: Output) -> dict[str, Any]:
    """As `_columns_of`, with the members of an object as columns of their own, named by their paths."""
    flat: dict[str, Any] = {}
    for name, value in _columns_of(rows, output).items():
        flat |= (
            {f"{name}.{key}": item for key, item in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
    return flat


def _doubt_source(reading: _Reading) -> Iterator[str]:
    """A source that is a name, is the same for all papers, is shorter than its outputs, or is missing."""
    label, longer = reading.label("source"), reading.longer_text
    option = map_option("source", longer.path) if longer else ""
    if not reading.sources:
        if column := _column_of_paper_ids(reading):
            yield f"The outputs have no source, but {column} names the study's papers: {map_option('paper', column)}"
        elif longer and longer.length > reading.output_length and "source" not in reading.rows.columns.mapped:
            yield f"The outputs have no source, but {longer.path} holds longer texts. If those are it: {option}"
        elif not reading.label("paper") and (column := _column_of_shared_ids(reading)):
            yield (
                f"Each output is its own paper, though several share a {column}. "
                f"If that names the paper: {map_option('paper', column)}"
            )
    elif label and (fault := _fault_of_source(reading)):
        if longer:
            mend = f"If the source is in {longer.path}: {option}"
        elif fault == _SHORTER:
            swapped = f"{map_option('source', reading.rows.output_label)} {map_option('output', label)}"
            mend = f"If the two are swapped: {swapped}"
        else:
            mend = "Name the column that holds it with --map source=COLUMN, or none with --map source="
        yield f"The source, read from {label}, {fault}. {mend}"


def _column_of_paper_ids(reading: _Reading) -> str | None:
    """An unread column that mostly holds the ids of papers with a source."""
    columns, store = reading.rows.columns, reading.store

    def is_paper(value: Any) -> bool:
        key = papers.key_of(store, str(value))
        return key is not None and imports.has_source(store, key)

    return next((name for name in columns.free if _mostly(columns.table.samples[name], is_paper)), None)


def _column_of_shared_ids(reading: _Reading) -> str | None:
    """An unread column of ids that several papers share, where no paper has more than one text."""
    columns = reading.rows.columns
    by_paper = {output.paper: output for output in reading.sample}
    if any(output.text != by_paper[output.paper].text for output in reading.sample):
        return None
    rows = [_columns_of(reading.rows, output) for output in by_paper.values()]
    for name in grouping_columns(columns):
        is_id = column_key(name).endswith("id") and not (
            PERSON_WORDS.search(name) or SYSTEM_WORDS.search(name)
        )
        drawn = [str(row[name]) for row in rows if name in row]
        # The first rows show it where the file is long and sorted by paper, and the drawn ones otherwise.
        first = columns.table.samples[name] if len(reading.sample) == _SAMPLE_SIZE else []
        if is_id and any(len(set(values)) < len(values) for values in (drawn, first)):
            return name
    return None


def doubts_about_papers(columns: ColumnMap) -> list[str]:
    """Doubts about a table of papers: a source that is a name, beside a column of long texts."""
    source = columns.fields.get("source")
    if not source or not source.column or columns.is_prose(source.column):
        return []
    free = ({name: row.cells.get(name) for name in columns.free} for row in columns.table.first_rows())
    longer, values = likely_source(text_paths(free)), columns.table.samples[source.column]
    if not (longer and values) or longer.length < len(str(values[0])):
        return []
    return [
        f'The source, read from {source.label}, is no running text ("{one_line(str(values[0]), 40)}"). '
        f"If the source is in {longer.path}: {map_option('source', longer.path)}"
    ]


def _fault_of_source(reading: _Reading) -> str:
    """What makes the sources unlike sources, if anything. Where no longer text is at hand, it takes more."""
    sources, longer = list(reading.sources.values()), reading.longer_text
    is_shorter = reading.source_length < reading.output_length
    if _mostly(
        sources, lambda source: len(source.start) == source.length and not looks_like_prose(source.start)
    ):
        is_doubtful = longer or 3 * reading.source_length < reading.output_length or "/" in sources[0].start
        return f'is no running text ("{one_line(sources[0].start, 40)}")' if is_doubtful else ""
    if len({source.digest for source in sources}) == 1 and (
        len(sources) > 2 or (longer and len(longer.hashes) > 1)
    ):
        return "is the same in all rows"
    # An introduction is longer than the abstract that it is written from.
    if not is_shorter or _mostly(reading.sample, lambda output: output.task == "introduction"):
        return ""
    is_far_shorter = reading.output_length > max(2 * reading.source_length, _MIN_LONG_OUTPUT_CHARS)
    return _SHORTER if longer or is_far_shorter else ""


def _doubt_output(reading: _Reading) -> Iterator[str]:
    """Outputs that lost their first line to the header, are their reference, or are the same for many papers."""
    answers, label = reading.answers, reading.rows.output_label
    sample = [output for output in reading.sample if answers[output.key].strip()]
    if reading.rows.columns.table.sheet and looks_like_prose(label) and not reading.rows.columns.fields:
        yield (
            f'The first line ("{one_line(label, 40)}") was read as the header. If it is an output too, leave out '
            "--map output, and give --lines source=FILE"
        )
    if _mostly(
        sample,
        lambda output: answers[output.key] in map(answer_text, output.reference) and not output.copy_of,
    ):
        yield f"Most outputs, read from {label}, are the very text of their reference."
    papers_by_text = Counter(text for text, _ in {(answers[output.key], output.paper) for output in sample})
    for text, paper_count in papers_by_text.most_common(1):
        if paper_count > 2 and 3 * paper_count > len(sample):
            yield f'Many papers have the very same output, read from {label}: "{one_line(text, 60)}"'


def _has_sentences(text: str) -> bool:
    return len(split_sentences(answer_text(text))) > 1


def has_long_item(output: Output) -> bool:
    """Whether an item of an output that was given as a list, and so one claim, holds several sentences."""
    return any(_has_sentences(output.text[start:end]) for start, end in output.claims)


def _doubt_lists(reading: _Reading) -> Iterator[str]:
    """Lists whose items are whole texts, each of which is then a single claim."""
    sample, label = reading.sample, reading.rows.output_label
    if "claim" in reading.rows.columns.fields or not all(output.listed for output in sample):
        return
    if not _mostly(
        [output.text[start:end] for output in sample for start, end in output.claims], _has_sentences
    ):
        return
    if all(len(output.claims) < 2 for output in sample):
        option = map_option("output", f"{label}.0")
        yield f"Each output is a list of one text, and so one claim. To split that text into claims: {option}"
    else:
        system = "" if "system" in reading.rows.columns.settled else " --map system=@key"
        options = f"--rows {shell.quote(label)} {map_option('output', label.rpartition('.')[2])}{system}"
        yield f"Each item of {label} is one claim, but most have several sentences. If each is an output: {options}"


def _doubt_unread_prose(reading: _Reading) -> Iterator[str]:
    """Unread prose that may be what a system wrote, where the column of outputs was chosen by its name."""
    if "output" in reading.rows.columns.mapped:
        return
    label, length = reading.rows.output_label, reading.output_length
    rivals = [
        place
        for place in reading.unread
        if not (place.is_aside or place.is_constant or place.is_named_as_reference)
    ]
    longest = min(length * 3, reading.source_length)
    if named := [place for place in rivals if place.is_named_as_output]:
        gold = "" if reading.label("reference") else f" {map_option('reference', label)}"
        yield (
            f"{label} was read as the output, but {named[0].path} looks like one too. If {label} is the gold "
            f"text: {map_option('output', named[0].path)}{gold}"
        )
    elif alike := [p for p in rivals if length / 3 < p.length < longest and not p.is_named_as_source]:
        yield (
            f"{alike[0].path} holds text that nobody will see. If it is what the system wrote: "
            f"{map_option('output', alike[0].path)}. If it is the reference: {map_option('reference', alike[0].path)}"
        )


def _doubt_systems(reading: _Reading) -> Iterator[str]:
    """Several outputs of one system for a paper, which are repeated rows, other systems' or further samples."""
    columns = reading.rows.columns
    groups = imports.crowded_groups(reading.store, reading.batch, _MAX_GROUPS)
    own = [[output for output, batch in group if batch == reading.batch] for group in groups]
    distinct = [list({output.text: output for output in group}.values()) for group in own]
    causes = reading.differing_columns(distinct)
    if not causes and "system" not in columns.settled:
        causes = list(filter(SYSTEM_WORDS.search, grouping_columns(columns)))
    parts = [part for part in (reading.label("system"), *causes[:1]) if part]
    if numbers := [
        name
        for name in causes
        if CLAIM_WORDS.search(name) and name in columns.free and columns.is_numeric(name)
    ]:
        own_id = " --map id=" if reading.label("id") else ""
        yield (
            f"Rows that differ in {numbers[0]} each became an output. To join them, as the claims of one: "
            f"{map_option('claim', numbers[0])}{own_id}"
        )
        return
    if causes and (SYSTEM_WORDS.search(causes[0]) or not any(map(SAMPLE_WORDS.search, causes))):
        cells = (_flat_columns_of(reading.rows, output) for output in chain(*distinct, reading.sample))
        values = list(dict.fromkeys(str(row[causes[0]]) for row in cells if causes[0] in row))
        field, given = (
            ("task", causes[0]) if values and all(map(is_task, values)) else ("system", "+".join(parts))
        )
        yield (
            f"Outputs that differ in {causes[0]} ({', '.join(values[:3])}) count as those of one {field}. "
            f"To tell them apart: {map_option(field, given)}"
        )
    elif not causes and (
        mixed := [group for group in groups if len({output.text for output, _ in group}) > 1]
    ):
        options = "system=@file" if reading.file_count > 1 else "system=COLUMN, or --map system=:NAME"
        yield (
            f"A paper has several outputs of one system ({', '.join(output.id for output, _ in mixed[0][:3])}), "
            f"which count as its samples. If they are different systems': --map {options}"
        )
    repeats = [group for group, texts in zip(own, distinct, strict=True) if len(texts) < len(group)]
    if repeats and not any(map(SAMPLE_WORDS.search, reading.differing_columns(repeats))):
        yield (
            f"The same text stands in several rows, and each became an output "
            f"({', '.join(output.id for output in repeats[0][:3])}). {_mend_for_repeats(reading, repeats, parts)}"
        )


def _mend_for_repeats(reading: _Reading, repeats: list[list[Output]], system_parts: list[str]) -> str:
    """The id that would make one output of the rows that repeat it."""
    cells = [[_columns_of(reading.rows, output) for output in group] for group in repeats]
    paper_names = (
        name
        for name in cells[0][0]
        if re.search("id|name|key", column_key(name))
        and all(len({str(row.get(name)) for row in group}) == 1 for group in cells)
        and len(
            {
                (str(rows[0].get(name)), group[0].system, group[0].task)
                for rows, group in zip(cells, repeats, strict=True)
            }
        )
        == len(repeats)
    )
    paper = reading.label("paper") or next(paper_names, "")
    if not paper:
        return "Keep one row of each, or give them one id."
    option = map_option("id", "+".join(filter(None, [paper, *system_parts, reading.label("task")])))
    return f"If there is a row for each rater or claim: {option}"


def _doubt_novelty(reading: _Reading) -> Iterator[str]:
    """Outputs that the study had already: under other ids, another system's name or for another source."""
    sample = [output for output in reading.sample if reading.answers[output.key].strip()]
    earlier = imports.earlier_with_texts(reading.store, reading.batch, {output.text for output in sample})
    twins: dict[str, list[str]] = {}
    for output in sample:
        alike = (twin for twin in earlier.get(output.text, ()) if twin.task == output.task)
        ids = {(twin.paper == output.paper, twin.system == output.system): twin.id for twin in alike}
        if (closest := max(ids, default=None)) in _NEW_IN_A_TWIN and closest:
            twins.setdefault(_NEW_IN_A_TWIN[closest], []).append(f"{output.id} is {ids[closest]}")
    has_ids = reading.label("paper") or reading.label("id")
    for what, found in twins.items():
        # Two systems, or one for two papers, may write the same now and then.
        if what == "id" or (what == "source" and not has_ids) or 10 * len(found) >= 9 * len(sample):
            share = f"{len(found)} of {len(sample)} outputs" + (
                " that were drawn" if len(reading.sample) == _SAMPLE_SIZE else ""
            )
            advice = (
                " To correct a source, give it to `import papers` under the paper's id."
                if what == "source"
                else ""
            )
            yield f"Added again, for another {what}, and so counted twice: {share} ({found[0]}).{advice}"


def _source_of(store: Store, key: str) -> _Source | None:
    paper = papers.get(store, key, only=("source", "abstract", "title"))
    text = paper.source or paper.abstract or paper.title
    return _Source(len(text), hash(text), text[:400]) if text else None


def doubts_about_outputs(store: Store, batch: int, rows: OutputRows, file_count: int) -> list[str]:
    """What looks wrong with the outputs that a finished import added. `rows` read the first of its files."""
    sample = [
        output
        for key in imports.sample_keys(store, batch, _SAMPLE_SIZE)
        if (output := outputs.get(store, key))
    ]
    if not sample:
        return []
    sources = {
        key: source for key in {output.paper for output in sample} if (source := _source_of(store, key))
    }
    unread = [place for place in text_paths(_columns_of(rows, output) for output in sample) if place.is_prose]
    answers = {output.key: answer_text(output.text) for output in sample}
    # Another column may hold the answer or the reasoning alone, or the reference again.
    read = {
        hash(text.strip())
        for output in sample
        for text in (output.text, answers[output.key], *split_thinking(output.text))
    }
    read |= {hash(" ".join(output.text[start:end] for start, end in output.claims)) for output in sample}
    read |= {hash(text.strip()) for output in sample for text in output.reference}
    unread = [place for place in unread if not _mostly(list(place.hashes), read.__contains__)]
    reading = _Reading(store, batch, rows, file_count, sample, answers, sources, unread)
    checks = (
        [_doubt_novelty]
        if rows.is_export
        else [_doubt_source, _doubt_output, _doubt_lists, _doubt_unread_prose, _doubt_systems, _doubt_novelty]
    )
    return [doubt for check in checks for doubt in check(reading)]
