"""Find each paper's contributions, and put them before annotators."""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

from sciread.conversation import ChatSettings, Reply
from sciread.errors import SciReadError
from sciread.generation import templates
from sciread.generation.contributions import Contributions, extract
from sciread.generation.writing import Skipped
from sciread.platform import shell
from sciread.progress import Progress, no_progress
from sciread.readers.protocol import read_protocol
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.records.scope import Scope
from sciread.store import outputs, papers
from sciread.store.connection import Store
from sciread.workflows import protocol as protocols
from sciread.workflows.chat import FailureCounts, open_chat
from sciread.workflows.importing.point_notes import points_that_stay
from sciread.workflows.pipeline.browse import require_papers
from sciread.workflows.pipeline.generate import add_output
from sciread.workflows.study import connect, drop_stale

_ORIGIN_FIELD = "contrib_source"
"""The paper's field that says where its list came from."""
_TASK = "contributions"
_INPUT_FIELDS = ("abstract", "introduction", "source", "sections")
_PAPERS_PER_COMMIT = 100


@dataclass
class ContributionsOutcome:
    """What `find_contributions` did."""

    origins: Counter[str] = field(default_factory=Counter)
    """How many lists were stored, by their origin."""
    already: int = 0
    """How many papers had a list before."""
    skipped: FailureCounts = field(default_factory=FailureCounts)
    failed: FailureCounts = field(default_factory=FailureCounts)


class AddedOutputs(NamedTuple):
    """How many lists became outputs, and how many were outputs before."""

    new: int
    already: int


def find_contributions(
    study: Path,
    scope: Scope,
    settings: ChatSettings,
    prompts: Path | None,
    notify: Callable[[str], None],
    progress: Progress = no_progress,
) -> ContributionsOutcome:
    """Find and store a list of contributions for each paper that lacks one.

    It goes by rule alone, unless a chat model is named. That also checks the lists of an earlier run by rule.
    """
    prompt_texts, result = templates.load(prompts), ContributionsOutcome()
    with (
        connect(study) as store,
        open_chat(store, settings, notify) if settings.wanted else nullcontext() as chat,
    ):
        require_papers(store, scope)
        due_keys = []
        for paper in papers.stream(store, scope, (_TASK, _ORIGIN_FIELD)):
            unchecked = chat and paper.extra.get(_ORIGIN_FIELD) == "rule" and not _is_output(store, paper)
            if paper.contributions and not unchecked:
                result.already += 1
            else:
                due_keys.append(paper.key)

        def work(paper: Paper) -> tuple[Paper, Contributions | Skipped | Reply]:
            return paper, extract(paper, chat, prompt_texts)

        progress(0, len(due_keys))
        loaded = (papers.get(store, key, (*_INPUT_FIELDS, _TASK)) for key in due_keys)
        outcomes = enumerate(chat.each(work, loaded) if chat else map(work, loaded), 1)
        # The rule takes milliseconds, so that a commit for each paper would be most of its time.
        while group := list(islice(outcomes, 1 if chat else _PAPERS_PER_COMMIT)):
            with store.write():
                for _, (paper, outcome) in group:
                    if isinstance(outcome, Skipped):
                        result.skipped.add(outcome.reason, paper.id)
                    elif isinstance(outcome, Reply):
                        result.failed.add_failure(paper.id, outcome)
                    elif not settings.dry_run:
                        _store_list(store, paper, outcome, chat.model if chat else None)
                        result.origins[outcome.origin] += 1
            progress(group[-1][0], len(due_keys))
        for line in points_that_stay(store, ((key, [_TASK]) for key in due_keys if result.origins)):
            notify(line)
    return result


def _is_output(store: Store, paper: Paper) -> bool:
    """Whether the paper's list is an output. Annotators may have judged it, so it must stay as it is."""
    return any(output.copy_of == _TASK for output in outputs.of_paper(store, paper.key))


def _store_list(store: Store, paper: Paper, found: Contributions, model: str | None) -> None:
    made_by = {"contrib_model": model} if model else {}
    papers.update(store, paper.key, {_TASK: found.items, _ORIGIN_FIELD: found.origin, **made_by})
    if found.items != paper.contributions:
        drop_stale(store, paper.key, [_TASK])


def add_as_outputs(
    study: Path, scope: Scope, protocol: str | None, progress: Progress = no_progress
) -> AddedOutputs:
    """Make an output of each stored list, with its origin as the system."""
    chosen_protocol = read_protocol(protocol) if protocol else None
    with connect(study) as store:
        lists = [
            _as_output(paper)
            for paper in papers.stream(store, scope, (_TASK, _ORIGIN_FIELD))
            if paper.contributions
        ]
        if not lists:
            which = "that matches --where" if scope.where else f"in {study}"
            raise SciReadError(
                f"No paper {which} has contributions. Find them: sciread contributions {shell.quote(study)}"
            )
        if chosen_protocol:
            protocols.change(store, chosen_protocol)
        new = 0
        for start in range(0, len(lists), _PAPERS_PER_COMMIT):
            with store.write():
                new += sum(add_output(store, output) for output in lists[start : start + _PAPERS_PER_COMMIT])
            progress(start, len(lists))
    return AddedOutputs(new, len(lists) - new)


def _as_output(paper: Paper) -> Output:
    origin = str(paper.extra.get(_ORIGIN_FIELD) or "imported")
    items = [item for item in paper.contributions if item.strip()]
    ends = accumulate(len(item) + 1 for item in items)
    return Output(
        id=f"{paper.id}-{_TASK}-{origin}",
        paper=paper.key,
        text="\n".join(items),
        claims=tuple(Span(end - 1 - len(item), end - 1) for item, end in zip(items, ends, strict=True)),
        system=origin,
        task=_TASK,
        listed=True,
        copy_of=_TASK,
        inputs=("abstract", "introduction") if origin == "llm_generated" else (),
    )
