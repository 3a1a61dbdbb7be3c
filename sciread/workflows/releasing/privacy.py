"""What a release keeps private: who its annotators are, and the machines that it was made on."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

from sciread.progress import Progress
from sciread.records.flags import Flag
from sciread.records.labels import ABSTENTIONS, Label
from sciread.records.protocol import Protocol
from sciread.reports.study.basis.anonymity import UNNAMED, pseudonyms
from sciread.store import health, labels, outputs, protocols, settings, team
from sciread.store.rewriting import ScratchCopy
from sciread.text.redaction import NameFinder, is_secret_field, without_machine_details
from sciread.workflows.releasing.sources import SourceRemover
from sciread.workflows.reporting.label_log import LabelLog
from sciread.workflows.study import protocol_of


def _people_of_the_report(copy: ScratchCopy) -> list[str]:
    """Those to whom `report --anonymous` gives letters, in its order."""
    store, items = copy.store, team.practice_and_check_keys(copy.store)
    keys = (header.key for header in outputs.headers(store) if header.key not in items)
    return list(
        LabelLog(store, protocol_of(store), {key: n for n, key in enumerate(keys)}, items, None).people
    )


def told_apart(names: Iterable[str], change: Callable[[str], str]) -> dict[str, str]:
    """What `change` makes of each name, with a number where that would make two of them one."""
    changed = {name: change(name) for name in names}
    taken = {name for name, new in changed.items() if new == name}
    for name, new in changed.items():
        if new != name:
            number = 1
            while changed[name] in taken or (number > 1 and changed[name] in changed):
                number += 1
                changed[name] = f"{new} ({number})"
            taken.add(changed[name])
    return changed


class Redactor:
    """Knows what a study's people are called in its release, and takes what is private out of texts."""

    def __init__(self, copy: ScratchCopy, anonymous: bool) -> None:
        self.pseudonyms: dict[str, str] = {}
        """For everyone with labels but models. Those in no result come after the report's letters."""
        self.changed: Counter[str] = Counter()
        """How many texts were changed, by where they are."""
        self.names_in_protocol: set[str] = set()
        """Those that were replaced there. "Mark" may have been a verb."""
        self._names = None
        if anonymous:
            reported, people = _people_of_the_report(copy), copy.people()
            self.pseudonyms = pseudonyms(dict.fromkeys([*reported, *people]), ())
            models = set(labels.annotators(copy.store)) - set(people)
            decided = (team.split_subject(subject)[1] for subject in team.decisions(copy.store))
            stand_ins = dict.fromkeys({*team.people(copy.store), *decided} - models, UNNAMED)
            self._names = NameFinder(stand_ins | {name: self.pseudonyms[name] for name in reported}, UNNAMED)

    def text(self, text: str, where: str) -> str:
        """A text that is neither a paper's nor an output's own, as it may be published."""
        if not text:
            return text
        new = without_machine_details(text)
        new = self._names.unnamed(new) if self._names else new
        self.changed[where] += new != text
        return new

    def value(self, value: Any, where: str) -> Any:
        """The same for a JSON value."""
        if isinstance(value, Mapping):
            names = told_apart(
                (name for name in value if not is_secret_field(name)), partial(self.text, where=where)
            )
            return {new: self.value(value[name], where) for name, new in names.items()}
        if isinstance(value, list | tuple):
            return [self.value(item, where) for item in value]
        return self.text(value, where) if isinstance(value, str) else value

    def names_in(self, text: str) -> set[str]:
        """The names that a text still has, if they are to be hidden."""
        return self._names.found_in(text) if self._names else set()

    def protocol(self, protocol: Protocol) -> Protocol:
        """A protocol without its contact. The names of its questions and options stay, as labels have them."""

        def clean(text: str) -> str:
            self.names_in_protocol |= self.names_in(text)
            return self.text(text, "the protocol")

        questions = tuple(
            replace(
                each,
                prompt=clean(each.prompt),
                anchors={key: clean(text) for key, text in each.anchors.items()},
            )
            for each in protocol.questions
        )
        name, guidelines = clean(protocol.name), clean(protocol.guidelines)
        return replace(protocol, questions=questions, name=name, guidelines=guidelines, contact="")


def clean_copy(
    copy: ScratchCopy, redactor: Redactor, remover: SourceRemover | None, progress: Progress
) -> None:
    """Rewrite all that a report may quote. Its people keep their names there, for the report to replace."""
    store, hashes, free_text = copy.store, {}, set()
    for _, old in protocols.history(store):
        new = redactor.protocol(old)
        hashes[old.guidelines_hash] = new.guidelines_hash
        hashes |= {a.options_hash: b.options_hash for a, b in zip(old.questions, new.questions, strict=True)}
        free_text |= {question.name for question in old.questions if question.text}
    free_text -= {question.name for question in protocol_of(store).questions if not question.text}
    wording = cache(partial(redactor.text, where="the protocol"))
    done, total = 0, health.log_size(store).entries

    def remark(text: str, output: str) -> str:
        return redactor.text(remover.without_quotes(text, output) if remover else text, "comments")

    def clean_label(label: Label) -> Label:
        nonlocal done
        if (done := done + 1) % 1000 == 0:
            progress(done, total)
        changes: dict[str, Any] = {
            "note": remark(label.note, label.output),
            "wording": wording(label.wording),
            "guidelines_hash": hashes.get(label.guidelines_hash, label.guidelines_hash),
            "options_hash": hashes.get(label.options_hash, label.options_hash),
        }
        if label.question in free_text and label.value and label.value not in ABSTENTIONS:
            changes["value"] = remark(label.value, label.output)
        if remover:
            changes["evidence"] = tuple(remover.passage(each, label.output) for each in label.evidence)
        is_same = all(getattr(label, name) == value for name, value in changes.items())
        return label if is_same else replace(label, **changes)

    def clean_flag(flag: Flag) -> Flag:
        reasons = tuple(each._replace(text=redactor.text(each.text, "flags")) for each in flag.reasons)
        return remover.flag(flag) if remover else replace(flag, reasons=reasons)

    copy.rewrite_labels(clean_label)
    copy.rewrite_protocols(redactor.protocol)
    copy.rewrite_explanations(remark)
    copy.rewrite_flags(clean_flag)
    for old_text, new_text in told_apart(
        copy.signatures(), partial(redactor.text, where="signatures")
    ).items():
        if new_text != old_text:
            copy.rename_signature(old_text, new_text)
    settings.put(store, "notice", redactor.text(settings.get(store, "notice") or "", "the notice"))
