"""Random sequences of answers and of changes to the study around them: no ticked answer is lost.

Each answer carries its serial number as a comment, by which it is traced wherever it goes.
"""

import asyncio
import json
import os
import shutil
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import yaml
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from sciread import SciReadError
from sciread.readers.protocol import read_protocol
from sciread.records.scope import Scope
from sciread.store import labels, outputs
from sciread.workflows.annotating.start import open_session
from sciread.workflows.check import back_up, check
from sciread.workflows.importing.files import import_files
from sciread.workflows.importing.history import list_imports, remove_import
from sciread.workflows.importing.recut import recut
from sciread.workflows.protocol import protocol_yaml, replace_protocol
from sciread.workflows.rounds import begin_round
from sciread.workflows.study import connect, protocol_of
from sciread.workflows.team.merge import merge
from sciread.workflows.team.pack import pack

PROTOCOL = """questions:
  - {name: support, unit: claim, options: [Unsupported, Partial, Supported]}
  - {name: clarity, unit: output, options: [1, 2, 3]}
  - {name: tone, unit: output, options: [Flat, Plain, Lively]}
"""
EDITS = [
    "rename",
    "rename",
    "rename back",
    "drop",
    "insert",
    "append",
    "reverse",
    "unit",
    "mark",
    "drop question",
]
PEOPLE = st.sampled_from(["ana", "ben", "cat"])
"""Ana works in the study, ben in a pack and cat in a full copy."""
CHOICE = st.integers(0, 11)


def quiet(_line):
    pass


class ChangingStudy(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.numbers = Path(tempfile.mkdtemp()), count(1)
        self.files = {"ana": self.folder / "study.db"}
        self.sessions = {}
        self.first_text = {}
        """For each text that a rename brought, the text that its option had at first."""
        self.given = {}
        """By serial number: who answered, and the first text of the option."""
        self.words = {}
        """By serial number: the words that were judged."""
        self.due = {"ana": set(), "ben": set(), "cat": set()}
        """The serial numbers that each person's file must have."""
        self.unticked = set()
        self.checked = {}
        (self.folder / "p.yaml").write_text(PROTOCOL)
        self.import_texts({"a": 0, "b": 0}, protocol=str(self.folder / "p.yaml"))
        self.import_texts({"c": 0})

    @property
    def study(self):
        return self.files["ana"]

    def new_file(self, suffix):
        return self.folder / f"file-{next(self.numbers)}{suffix}"

    def import_texts(self, versions, **options):
        rows = [
            {
                "id": name,
                "paper": name,
                "source": f"Source {name}.",
                "output": f"Sure! Here is the text:\n\nText {name} is at {version}. It is fine.",
            }
            for name, version in versions.items()
        ]
        file = self.new_file(".jsonl")
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
        import_files(self.study, "outputs", [file], tell=quiet, **options)

    def file_of(self, person):
        if person not in self.files:
            self.files[person] = self.new_file(".db")
            if person == "ben":
                pack(self.study, "ben", self.files["ben"])
            else:
                back_up(self.study, self.files["cat"])
                self.due["cat"] = set(self.due["ana"])
        return self.files[person]

    def settle(self, session):
        """Wait until the saver has taken or refused everything, and say which."""
        deadline = time.monotonic() + 30
        while session.saver.waiting and not session.saver.problem:
            assert time.monotonic() < deadline
            time.sleep(0.002)
        return not session.saver.waiting

    @rule(person=PEOPLE)
    def open_screen(self, person):
        if person not in self.sessions:
            session = self.sessions[person] = open_session(self.file_of(person), person)
            asyncio.run(session.start())
            assert self.settle(session), session.saver.problem
            if person == "ana":
                self.due["ana"] |= self.unticked
                self.unticked = set()
            for index in range(3):  # As the screen reads ahead.
                asyncio.run(session.go_to(index))

    @rule(person=PEOPLE)
    def close_screen(self, person):
        if session := self.sessions.pop(person, None):
            session.close()

    @rule(
        person=PEOPLE,
        output=st.integers(0, 2),
        places=st.lists(CHOICE, min_size=1, max_size=3),
        option=CHOICE,
    )
    def answer(self, person, output, places, option):
        self.open_screen(person)
        session = self.sessions[person]
        asyncio.run(session.go_to(output))
        for place in places if session.places else ():
            session.move_to(session.places[place % len(session.places)])
            value, serial = (
                session.question.options[option % len(session.question.options)],
                next(self.numbers),
            )
            self.given[serial] = person, self.first_text.get(value, value)
            self.words[serial] = session.place.unit.text(session.item.output)
            session.change(value=value, note=f"<{serial}>")
            is_ticked = self.settle(session)
            assert is_ticked or session.study != self.files[person], session.saver.problem
            (self.due[person] if is_ticked else self.unticked).add(serial)

    @precondition(lambda self: self.sessions)
    @rule()
    def screens_look_again(self):
        for session in self.sessions.values():
            asyncio.run(session.follow_protocol())
            asyncio.run(session.follow_texts())
            if take_up := asyncio.run(session.changed_work()):
                asyncio.run(take_up())

    @rule(
        person=st.sampled_from(["ana", "ana", "ana", "ben", "cat"]),
        edit=st.sampled_from(EDITS),
        which=CHOICE,
        option=CHOICE,
    )
    def edit_protocol(self, person, edit, which, option):
        protocol = yaml.safe_load(protocol_yaml(self.file_of(person)))
        question = protocol["questions"][which % len(protocol["questions"])]
        options, support = question["options"], question.get("support", {})
        at, fresh = option % len(options), f"Word{next(self.numbers)}"
        if edit.startswith("rename"):
            first = self.first_text.get(options[at], options[at])
            new = fresh if edit == "rename" else first
            self.first_text[new] = first
            if support:
                support[new] = support.pop(options[at])
            options[at] = new
        elif edit == "drop":
            support.pop(options.pop(at), None)
        elif edit in ("insert", "append"):
            is_numeric = all(map(str.isdigit, options))
            options.insert(
                at if edit == "insert" else len(options), str(int(options[-1]) + 1) if is_numeric else fresh
            )
        elif edit == "reverse":
            options.reverse()
        elif edit == "unit":
            question["unit"] = "claim" if question["unit"] == "output" else "output"
        elif edit == "mark":
            question["support"] = dict.fromkeys(options, "Unsupported") | {options[at]: "Supported"}
        else:
            protocol["questions"].remove(question)
        file = self.new_file(".yaml")
        file.write_text(yaml.safe_dump(protocol))
        with suppress(SciReadError):  # To refuse at once is allowed.
            replace_protocol(self.files[person], str(file))

    @rule(name=st.sampled_from("abc"), version=st.integers(0, 1))
    def import_again(self, name, version):
        with suppress(SciReadError):
            self.import_texts({name: version})

    @rule(
        person=PEOPLE, names=st.sets(st.sampled_from("abc")), split=st.sampled_from(["plain", "structured"])
    )
    def cut_again(self, person, names, split):
        recut(self.file_of(person), split, Scope([("id", name) for name in sorted(names) if person != "ben"]))

    @rule(person=st.sampled_from(["ana", "cat"]), redo=st.sampled_from(["", "disputed", "all"]))
    def new_round(self, person, redo):
        begin_round(self.file_of(person), None, redo)

    @rule()
    def remove_last_import(self):
        if len(imports := list_imports(self.study)) > 1:
            with suppress(SciReadError):
                remove_import(self.study, imports[-1].id, quiet)

    @precondition(lambda self: "ben" in self.files)
    @rule()
    def merge_pack(self):
        self.close_screen("ben")
        merge(self.study, [self.files.pop("ben")])
        self.due["ana"] |= self.due["ben"]
        self.due["ben"] = set()

    @precondition(lambda self: "cat" in self.files)
    @rule(homewards=st.booleans())
    def merge_copy(self, homewards):
        target, source = ("ana", "cat") if homewards else ("cat", "ana")
        outcome = merge(self.files[target], [self.files[source]], anyway=True)
        if not outcome.files[0].labels.left_out:  # Those of changed texts stay in their own file.
            self.due[target] |= self.due[source] & {*self.log(self.files[source])}

    @rule()
    def move_study(self):
        self.files["ana"] = self.study.rename(self.new_file(".db"))

    @precondition(lambda self: self.unticked)
    @rule()
    def open_a_backup(self):
        self.close_screen("ana")
        backup = back_up(self.study, self.new_file(".db"))
        open_session(backup, "ana").close()
        assert self.unticked.isdisjoint(self.log(backup))

    def log(self, file):
        with connect(file) as store:
            return {int(label.note[1:-1]): label for label in labels.history(store) if label.value}

    @invariant()
    def every_ticked_answer_counts(self):
        for person, file in self.files.items():
            state = file, file.stat().st_mtime_ns, len(self.due[person])
            if self.checked.get(person) == state:
                continue
            self.checked[person] = state
            result, log = check(file), self.log(file)
            assert not result.faults
            with connect(file) as store:
                protocol, counting = (
                    protocol_of(store),
                    {label.slot: label for label in labels.of_every_round(store)},
                )
                judged = outputs.get_many(store, {label.output for label in log.values()})
            for serial in self.due[person]:
                if serial not in log:  # It came too late for its text.
                    assert any(f"<{serial}>" in note for note in result.notes)
                    continue
                label, (annotator, option) = log[serial], self.given[serial]
                question = protocol.question(label.question)
                assert label.value in question.options and label.unit.kind is question.unit
                assert (label.annotator, self.first_text.get(label.value, label.value)) == (annotator, option)
                assert label.unit.text(judged[label.output]) == self.words[serial]
                winner = counting[label.slot]
                assert winner == label or int(winner.note[1:-1]) > serial
            (self.folder / "printed.yaml").write_text(protocol_yaml(file))
            assert read_protocol(str(self.folder / "printed.yaml")).questions == protocol.questions

    def teardown(self):
        try:
            for person in list(self.sessions):
                self.close_screen(person)
            self.open_screen("ana")
            self.close_screen("ana")
            if "ben" in self.files:
                self.merge_pack()
            self.every_ticked_answer_counts()
        finally:
            shutil.rmtree(self.folder)


def test_no_ticked_answer_is_lost_whatever_happens_around_it():
    """For a longer search, set SCIREAD_TEST_RUNS, which is also the seed."""
    runs = int(os.environ.get("SCIREAD_TEST_RUNS", "12"))
    run_state_machine_as_test(
        seed(runs)(ChangingStudy),
        settings=settings(max_examples=runs, stateful_step_count=25, phases=[Phase.generate]),
    )
