"""Joining outputs and papers that share no id or source, by the text of the reference. Either may come first."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import fold
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.store import imports, outputs, papers
from sciread.store.ledger import LedgerTopic
from sciread.text.sources import reference_field
from sciread.workflows.importing.papers import identify, put_paper
from sciread.workflows.importing.run import ImportRun

_TASK_BY_FIELD = {
    "reference": "summary",
    "introduction": "introduction",
    "abstract": "abstract",
    "tldr": "tldr",
}
"""The paper fields that a reference is looked for in, in that order where the task is not known."""
_OWN_PAPERS = LedgerTopic[str]("papers of references")
"""By the `_text_hash` of a reference that no paper has, the id of the paper that its outputs were given."""
_INTRODUCTIONS = LedgerTopic[str]("introductions")
"""By the id that a paper's source gave it, the `_text_hash` of its introduction."""


class Joined(NamedTuple):
    """The id of an output's paper, and the task that its reference is for."""

    paper: str
    task: str


def _text_hash(text: str) -> str:
    """A hash that ignores white space, case and Unicode form."""
    return _short_hash("".join(fold(text).split()), 16)


def _short_hash(text: str, size: int = 6) -> str:
    return hashlib.blake2b(text.encode(), digest_size=size).hexdigest()


def _reference_hashes(paper: Paper) -> Iterator[tuple[str, str]]:
    """Each field of a paper that may be a reference, with the `_text_hash` of each of its texts."""
    for field in _TASK_BY_FIELD:
        texts = paper.reference if field == "reference" else (getattr(paper, field),)
        yield from ((field, _text_hash(text)) for text in dict.fromkeys(texts) if text.strip())


def _waiting_papers(run: ImportRun) -> dict[tuple[str, str], str]:
    """The keys of the papers that came with no source, by their outputs' references as in `_reference_hashes`."""
    found: dict[tuple[str, str], str] = {}
    for key in imports.papers_added_without_source(run.store) if run.had_papers else ():
        for output in outputs.of_paper(run.store, key):
            for text in output.reference[:1]:
                found.setdefault((reference_field(output.task), _text_hash(text)), key)
    return found


class PaperFinder:
    """Finds the paper of an output whose row has neither a paper's id nor a source."""

    def __init__(self, run: ImportRun) -> None:
        self._run = run

    @cached_property
    def _keys(self) -> dict[tuple[str, str], list[str]]:
        """The keys of the study's papers, by `_reference_hashes`."""
        found: dict[tuple[str, str], list[str]] = {}
        for paper in papers.stream(self._run.store, only=_TASK_BY_FIELD) if self._run.had_papers else ():
            for each in _reference_hashes(paper):
                found.setdefault(each, []).append(paper.key)
        return found

    def find(self, output: Output, has_task: bool) -> Joined:
        """The one paper that has the output's reference. Else outputs share a paper if they share that."""
        run = self._run
        own_id = "p" + _short_hash("\n".join(output.reference) or output.id or output.text)
        if not output.reference:
            return Joined(output.id or own_id, output.task)
        earlier = papers.key_of(run.store, own_id) if run.had_papers else None
        # An earlier import gave this very output a paper of its own, where its labels are.
        for stored in outputs.of_paper(run.store, earlier) if earlier else ():
            is_same = (stored.system, stored.text.split()) == (output.system, output.text.split())
            if is_same and (stored.task == output.task or not has_task):
                return Joined(own_id, stored.task)
        fields = [reference_field(output.task)] if has_task else _TASK_BY_FIELD
        text_hash = _text_hash(output.reference[0])
        field = next((name for name in fields if (name, text_hash) in self._keys), "")
        if not field:
            if not earlier and any(name in fields for name in self._fields):
                self._remark(
                    "whose reference is no paper's", "Are they of a corpus that is not imported yet?"
                )
            return Joined(self._shared_id(output, text_hash, own_id), output.task)
        found = papers.get_many(run.store, self._keys[field, text_hash], ("title", "abstract")).values()
        prompt = output.generation.get("prompt", "")
        named = [each for each in found if len(found) == 1 or _is_shown(each, prompt)]
        if len(named) != 1:
            self._remark("whose reference is that of several papers", "Name theirs with --map paper=COLUMN.")
            return Joined(own_id, output.task)
        return Joined(named[0].id, output.task if has_task else _TASK_BY_FIELD[field])

    def _shared_id(self, output: Output, text_hash: str, own_id: str) -> str:
        """The id of the first paper that was made for this reference, however it was spaced there."""
        if len(output.reference) > 1:
            return own_id
        run = self._run
        if (paper_id := run.ledger.get(_OWN_PAPERS, text_hash)) is None:
            key = self._waiting.get((reference_field(output.task), text_hash))
            paper_id = papers.get(run.store, key, only=()).id if key else own_id
            run.ledger.put(_OWN_PAPERS, text_hash, paper_id)
        return paper_id

    @cached_property
    def _waiting(self) -> dict[tuple[str, str], str]:
        return _waiting_papers(self._run)

    @cached_property
    def _fields(self) -> set[str]:
        return {field for field, _ in self._keys}

    def _remark(self, which: str, advice: str) -> None:
        self._run.remark("output", f"Joined to no paper of the study, {which}", self._run.place, advice)


def _is_shown(paper: Paper, prompt: str) -> bool:
    """Whether a prompt has a paper's title and abstract."""
    texts = [fold(text) for text in (paper.title, paper.abstract) if text.strip()]
    return bool(texts) and all(text in fold(prompt) for text in texts)


class PaperJoiner:
    """Adds the papers of a table. One with no id takes the place that its outputs have kept for it."""

    def __init__(self, run: ImportRun) -> None:
        self._run = run
        self._taken: dict[str, str] = {}
        """By the id of a waiting paper, the fingerprint of the row that filled it."""

    @cached_property
    def _waiting(self) -> dict[tuple[str, str], str]:
        return _waiting_papers(self._run)

    def put(self, paper: Paper) -> None:
        run = self._run
        if paper.id:
            if run.had_papers and not papers.key_of(run.store, paper.id) and self._waiting_for(paper):
                advice = "To join them, remove the import of those outputs, and import them again."
                run.remark("paper", "New, though earlier outputs have its reference", paper.id, advice)
            put_paper(run, paper)
            return
        paper = replace(paper, id=self._id_of(paper))
        try:
            put_paper(run, paper)
        except RowError:
            if not paper.introduction:
                raise
            # The same source and introduction: a paper that was parsed twice.
            run.remark("paper", "Given again with other details, of which the first are kept", run.place)

    def _waiting_for(self, paper: Paper) -> Paper | None:
        """The paper that outputs with this one's reference were given."""
        keys = (self._waiting.get(each) for each in _reference_hashes(paper)) if self._waiting else ()
        key = next(filter(None, keys), None)
        return papers.get(self._run.store, key, ("title", "abstract", "source")) if key else None

    def _id_of(self, paper: Paper) -> str:
        run = self._run
        if waiting := self._waiting_for(paper):
            own = papers.fingerprint(paper)
            if self._taken.setdefault(waiting.id, papers.fingerprint(waiting) or own) != own:
                advice = "Check the outputs of that paper: some may be this one's."
                run.remark("paper", f"Has the same reference as {waiting.id}", run.place, advice)
            elif not (own and papers.key_with_source(run.store, own)):
                return waiting.id
        paper_id, introduction = identify(run, paper).id, paper.introduction
        if not paper_id:
            return f"p{_short_hash(introduction)}"
        if not introduction.strip():
            return paper_id
        # A parser that misses the abstract leaves many papers with one title, such as a running head.
        first = run.ledger.get(_INTRODUCTIONS, paper_id) or self._stored_hash(paper, paper_id)
        run.ledger.put(_INTRODUCTIONS, paper_id, first or _text_hash(introduction))
        is_other = first not in ("", _text_hash(introduction))
        return f"{paper_id}-{_text_hash(introduction)[:6]}" if is_other else paper_id

    def _stored_hash(self, paper: Paper, paper_id: str) -> str:
        """The hash of the stored introduction, where only a title says that the paper is the same."""
        store = self._run.store
        key = None if paper.abstract.strip() or paper.source.strip() else papers.key_of(store, paper_id)
        stored = papers.get(store, key, ("introduction",)).introduction if key else ""
        return _text_hash(stored) if stored.strip() else ""
