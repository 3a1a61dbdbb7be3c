"""Holding a row's two outputs to what a pair is, and reading a vote that names its winner."""

from sciread.errors import SciReadError
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import fold, quote
from sciread.readers.mapping.labels import ImportedAnswer
from sciread.readers.mapping.pair_words import why_no_vote
from sciread.records.keys import text_digest
from sciread.records.labels import FIRST, MIN_VOTES_AS_EVIDENCE, SECOND, TIE
from sciread.records.outputs import Output
from sciread.store import imports
from sciread.workflows.importing.run import ImportRun


class VoteReader:
    """Reads the votes of one import, whose words may name a side or an output."""

    def __init__(self, run: ImportRun) -> None:
        self._run = run
        self._has_texts = not imports.is_ratings_only(run.store)
        self._has_names = False
        """Whether this file has a vote that can only be an id or a system."""
        self._unclear = ""
        """The fault of its first vote that is one side as a word, and the other as a name."""
        self._wins = {FIRST: 0, SECOND: 0}

    def value(self, answer: ImportedAnswer, first: Output, second: Output) -> str | None:
        """The value of an answer about the pair that has `first` as A."""
        _check_pair(first, second)
        value, question = self._side(answer, first, second), answer.question
        is_equal = self._has_texts and text_digest(first.text) == text_digest(second.text)
        if value == TIE and not (question.ties or is_equal or answer.label.is_unasked):
            if not answer.is_log_entry:
                raise RowError(
                    f"it is a tie, but {question.name} has ties: false. Allow ties in the protocol, or leave such "
                    "votes out with --answer TEXT= for the file's word."
                )
            # The exporting study may have allowed ties when this one was given.
            self._run.remark("label", f"Kept as a tie, though {question.name} has ties: false", first.id)
        if value in self._wins and not (question.text or answer.is_log_entry):
            self._wins[value] += 1
        return value

    def _side(self, answer: ImportedAnswer, first: Output, second: Output) -> str | None:
        as_word, text = answer.label.value, answer.winner
        if not text:
            return as_word
        sides = ((FIRST, first, answer.target), (SECOND, second, answer.other or answer.target))
        named = [
            side
            for side, output, given in sides
            if fold(text) in map(fold, (output.id, output.system, given.id))
        ]
        if len(named) == 1 and (as_word is None or answer.is_winner_a_name):
            self._has_names = True
            return named[0]
        if as_word is None:
            raise RowError(why_no_vote(answer.question, text))
        if len(named) == 1 and named[0] != as_word:
            fault = (
                f"{quote(text)} may be the side {as_word}, or the name of the output on the other side. If votes "
                "name sides, say so as in --answer A=A --answer B=B. If they name winners: --map winner=COLUMN"
            )
            # A bare letter or digit beside ids is a side, unless the file's other votes are names.
            if len(text) > 1 or fold(text) in (fold(given.system) for _, _, given in sides):
                raise RowError(fault)
            self._unclear = self._unclear or f"{self._run.place}: {fault}"
        return as_word

    def end_file(self, name: str) -> None:
        """Refuse a file in which votes that were read as sides may be names, as others of it are."""
        unclear, has_names = self._unclear, self._has_names
        self._unclear, self._has_names = "", False
        if unclear and has_names:
            raise SciReadError(unclear if unclear.startswith(name) else f"{name}, {unclear}")

    def doubts(self) -> list[str]:
        """The warning for votes that all go to one side, as in a file that lists the winner first."""
        side = max(self._wins, key=self._wins.__getitem__)
        if min(self._wins.values()) or self._wins[side] < MIN_VOTES_AS_EVIDENCE:
            return []
        return [
            f"No vote is against {side}. If the file sorts each pair by who won, and not by how it was shown, "
            "that is as it should be. The report will give no figure for the first position."
        ]


def _check_pair(first: Output, second: Output) -> None:
    if first.key == second.key:
        raise RowError(f"it pairs {first.id} with itself.")
    if first.paper != second.paper:
        raise RowError(
            f"{first.id} and {second.id} are outputs of different papers, so they make no pair. If they are of "
            "one, import the outputs with --map paper=COLUMN."
        )
    if first.task != second.task:
        raise RowError(
            f"{first.id} has the task {first.task} and {second.id} {second.task}, so they make no pair."
        )
