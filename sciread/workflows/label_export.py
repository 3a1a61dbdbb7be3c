"""The rows of `export labels`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from sciread.progress import Notify, Progress
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.answers import OptionMatcher
from sciread.records.labels import ABSTENTIONS, FIRST_ROUND, Label, Slot, answer_before_others
from sciread.records.outputs import Output
from sciread.records.protocol import Protocol, Question
from sciread.records.scope import EVERYTHING, Scope
from sciread.store import exports, health, imports, labels, outputs, points, protocols, rounds
from sciread.store import scope as scopes
from sciread.store.connection import Store
from sciread.store.points import PaperTask
from sciread.workflows.claim_context import ContextsByOutput

_Row = dict[str, Any]
_Entry = tuple[Label, Label | None]
"""A label, with the answer that agreement uses instead, if there is one."""
_LABELS_PER_PAGE = 2000
_COLUMNS = (
    "output", "claim", "annotator", "question", "value", "note", "claim_text", "kind", "spans", "scores_seen",
    "shown", "wording", "seconds", "time", "revision", "id", "set_aside", "claim_stem", "claim_is_reference",
    "others_seen", "guidelines_hash", "options_hash", "related_papers", "related_abstracts",
    "value_before_others", "scores_seen_before_others", "evidence", "true_in_paper", "paper_at_hand",
    "point", "point_text", "other", "system_a", "system_b", "round", "redo", "repeated", "superseded",
)  # fmt: skip
_TYPES: dict[str, type] = {
    "seconds": float,
    **dict.fromkeys(("claim", "point", "revision", "related_papers", "related_abstracts", "round"), int),
    **dict.fromkeys(("set_aside", "claim_is_reference", "true_in_paper", "paper_at_hand"), bool),
    **dict.fromkeys(("repeated", "superseded"), bool),
}


def _is_swayed(label: Label) -> bool:
    return label.others_seen == "yes" and label.kind == "independent"


def _current_labels(log: list[Label]) -> Iterator[_Entry]:
    """The last entry of each slot in a sorted log, unless it is empty, with the answer that agreement uses instead."""
    slots: dict[Slot, list[Label]] = {}
    for label in log:
        slots.setdefault(label.slot, []).append(label)
    for *earlier, label in slots.values():
        before = answer_before_others(earlier) if _is_swayed(label) else None
        if label.value is not None or any(label.remarks) or before:
            yield label, before


class LabelExport:
    """The labels of the outputs in a scope as rows: each round's answers, or with `history` the whole log."""

    def __init__(
        self, store: Store, scope: Scope, history: bool, tell: Notify, every_column: bool = False
    ) -> None:
        self._store, self._scope, self._history, self._tell = store, scope, history, tell
        protocol = protocols.current(store) or Protocol(())
        self._of_several = {question.name: question for question in protocol.questions if question.multiple}
        self._contexts = ContextsByOutput()
        self._has_told_of_pairs = False
        self._has_rounds = rounds.current(store) > FIRST_ROUND
        self._aside = labels.annotators_set_aside(store)
        if self._aside and not history:
            tell(f"Left out as set aside: {', '.join(sorted(self._aside))}. --history has their labels too.")
        unused = ("value_before_others", "scores_seen_before_others") if history else ("set_aside",)
        self.columns = {
            name: _TYPES.get(name, object) for name in _COLUMNS if every_column or name not in unused
        }

    def of(self, page: Mapping[str, Output]) -> Iterator[_Row]:
        """The rows of some outputs, given by key. Those of a pair go with the output shown as A."""
        log = imports.log_of(self._store, page)
        others = self._others_in_scope({label.other for label in log if label.other})
        log = [
            label
            for label in log
            if (not label.other or label.other in others)
            and (self._history or label.annotator not in self._aside)
        ]
        places = {key: place for place, key in enumerate(page)}

        def order(label: Label) -> tuple[Any, ...]:
            unit = label.unit._replace(other=label.other and others[label.other].id)
            return places[label.output], label.annotator, unit.order, label.question, label.kind, label.round

        log.sort(key=order)
        entries = [(each, None) for each in log] if self._history else list(_current_labels(log))
        return self.rows(entries, {**others, **page})

    def rows(self, entries: Sequence[_Entry], known: Mapping[str, Output]) -> Iterator[_Row]:
        """The rows of some entries, whose outputs are among the `known`."""
        pointed = (known[label.output] for label, _ in entries if label.point)
        fixed = points.fixed(self._store, {PaperTask(each.paper, each.task) for each in pointed})
        keys = {label.output for label, _ in entries}
        superseded = exports.superseded_ids(self._store, keys) if self._has_rounds else set()
        for label, before in entries:
            output = known[label.output]
            texts = fixed.get(PaperTask(output.paper, output.task), ()) if label.point else ()
            yield self._row(label, before, output, known.get(label.other), texts, label.id in superseded)

    def _others_in_scope(self, keys: set[str]) -> dict[str, Output]:
        """The outputs shown as B. A pair needs both in scope, or a system's votes would depend on its side."""
        if keys and self._scope.where:
            in_scope = exports.output_ids(self._store, keys, scopes.of_outputs(self._store, self._scope))
            if len(in_scope) < len(keys) and not self._has_told_of_pairs:
                self._tell("Left out: the labels of pairs of which --where selects only one output.")
                self._has_told_of_pairs = True
            keys = set(in_scope)
        return outputs.get_many(self._store, keys)

    def _row(
        self,
        label: Label,
        before: Label | None,
        output: Output,
        other: Output | None,
        texts: points.Points,
        is_superseded: bool,
    ) -> _Row:
        stem, is_reference = self._contexts.of(output, label.claim)
        given = {
            "output": output.id,
            "claim": label.claim or None,
            "value": self._value(label),
            "claim_text": output.claim_text(label.claim) if label.claim else "",
            "spans": [mark._asdict() for mark in label.spans],
            "evidence": [passage._asdict() for passage in label.evidence],
            "set_aside": label.annotator in self._aside,
            "claim_stem": stem,
            "claim_is_reference": is_reference,
            "value_before_others": before and self._value(before),
            "scores_seen_before_others": before and before.scores_seen,
            "point": label.point or None,
            "point_text": label.unit.text(output, texts) if label.point else "",
            "other": other.id if other else "",
            "system_a": output.system if other else "",
            "system_b": other.system if other else "",
            "superseded": is_superseded,
        }
        return {name: given[name] if name in given else getattr(label, name) for name in self.columns}

    def _value(self, label: Label) -> str | list[str] | None:
        """A label's value, with several options as a list in the protocol's order."""
        question = self._of_several.get(label.question)
        if question is None or label.value in (None, *ABSTENTIONS):
            return label.value
        places = {option: place for place, option in enumerate(question.options)}
        return sorted(question.chosen(label.value), key=lambda option: places.get(option, len(places)))


def rows_in_log_order(store: Store, progress: Progress) -> tuple[Mapping[str, type], Iterator[_Row]]:
    """The columns and rows of every slot's latest entry, also if it is empty or its annotator is set aside.

    One that came after seeing others' follows the answer before, as a superseded row, whose time a report needs.
    That is all that a report reads of the log, and in the order that gives the letters of `--anonymous`.
    """
    export = LabelExport(store, EVERYTHING, False, lambda line: None, every_column=True)

    def rows() -> Iterator[_Row]:
        remaining, done, total = labels.of_every_round(store), 0, health.log_size(store).entries
        while page := list(islice(remaining, _LABELS_PER_PAGE)):
            known = outputs.get_many(store, {key for label in page for key in label.unit.outputs})
            entries: list[_Entry] = []
            for label in (each for each in page if all(key in known for key in each.unit.outputs)):
                before = (
                    answer_before_others(labels.of_slot(store, label.slot)) if _is_swayed(label) else None
                )
                entries += [(before, None), (label, before)] if before else [(label, None)]
            changed = {before.id for _, before in entries if before}
            for row in export.rows(entries, known):
                yield row | {"superseded": True} if row["id"] in changed else row
            progress(done := done + len(page), total)

    return export.columns, rows()


def with_options_in_words(rows: Iterator[_Row], protocol: Protocol) -> Iterator[_Row]:
    """Rows for a sheet, with several options as "Wordy; Promotional". Where that could be misread, they stay JSON."""
    matcher, questions = OptionMatcher(protocol.questions), {each.name: each for each in protocol.questions}

    @lru_cache(maxsize=1024)
    def in_words(name: str, value: str) -> str:
        with suppress(RowError):
            if matcher.match(questions[name], words := questions[name].in_words(value)) == value:
                return words
        return value

    for row in rows:
        for column in ("value", "value_before_others"):
            if isinstance(row.get(column), list):
                row[column] = in_words(row["question"], Question.value_of(row[column]))
        yield row
