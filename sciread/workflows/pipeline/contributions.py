"""Find each paper's contributions, and put them before annotators."""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import accumulate, islice
from pathlib import Path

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
from sciread.workflows.pipeline.browse import count_papers
from sciread.workflows.pipeline.generate import add_output
from sciread.workflows.study import connect, drop_stale

ORIGIN = "contrib_source"
_TASK = "contributions"
_READ = ("abstract", "introduction", "source", "sections")
_PAPERS_A_COMMIT = 100


@dataclass
class Extracted:
    origins: Counter[str] = field(default_factory=Counter)
    already: int = 0
    skipped: FailureCounts = field(default_factory=FailureCounts)
    failed: FailureCounts = field(default_factory=FailureCounts)


def find_contributions(
    study: Path,
    scope: Scope,
    settings: ChatSettings,
    prompts: Path | None,
    notify: Callable[[str], None],
    progress: Progress = no_progress,
) -> Extracted:
    """By rule alone, unless a chat model is named. That also checks the lists of an earlier run by rule."""
    texts, result = templates.load(prompts), Extracted()
    with (
        connect(study) as store,
        open_chat(store, settings, notify) if settings.wanted else nullcontext() as chat,
    ):
        count_papers(store, scope)
        wanted = []
        for paper in papers.stream(store, scope, (_TASK, ORIGIN)):
            unchecked = chat and paper.extra.get(ORIGIN) == "rule" and not _is_shown(store, paper)
            if paper.contributions and not unchecked:
                result.already += 1
            else:
                wanted.append(paper.key)

        def work(paper: Paper) -> tuple[Paper, Contributions | Skipped | Reply]:
            return paper, extract(paper, chat, texts)

        progress(0, len(wanted))
        loaded = (papers.get(store, key, (*_READ, _TASK)) for key in wanted)
        outcomes = enumerate(chat.each(work, loaded) if chat else map(work, loaded), 1)
        # The rule takes milliseconds, so that a commit for each paper would be most of its time.
        while group := list(islice(outcomes, 1 if chat else _PAPERS_A_COMMIT)):
            with store.write():
                for _, (paper, outcome) in group:
                    if isinstance(outcome, Skipped):
                        result.skipped.add(outcome.reason, paper.id)
                    elif isinstance(outcome, Reply):
                        result.failed.add_failure(paper.id, outcome)
                    elif not settings.dry_run:
                        _keep(store, paper, outcome, chat.model if chat else "")
                        result.origins[outcome.origin] += 1
            progress(group[-1][0], len(wanted))
    return result


def _is_shown(store: Store, paper: Paper) -> bool:
    """A list that annotators may have judged stays the paper's."""
    return any(output.copy_of == _TASK for output in outputs.of_paper(store, paper.key))


def _keep(store: Store, paper: Paper, found: Contributions, model: str) -> None:
    made_by = {"contrib_model": model} if model else {}
    papers.update(store, paper.key, {_TASK: found.items, ORIGIN: found.origin, **made_by})
    if found.items != paper.contributions:
        drop_stale(store, paper.key, [_TASK])


def show_contributions(
    study: Path, scope: Scope, protocol: str | None, progress: Progress = no_progress
) -> tuple[int, int]:
    """Make an output of each stored list, with its origin as the system. Returns (new, there already)."""
    chosen = read_protocol(protocol) if protocol else None
    with connect(study) as store:
        made = [
            _as_output(paper) for paper in papers.stream(store, scope, (_TASK, ORIGIN)) if paper.contributions
        ]
        if not made:
            which = "that matches --where" if scope.where else f"in {study}"
            raise SciReadError(
                f"No paper {which} has contributions. Find them: sciread contributions {shell.quote(study)}"
            )
        if chosen:
            protocols.change(store, chosen)
        new = 0
        for start in range(0, len(made), _PAPERS_A_COMMIT):
            with store.write():
                new += sum(add_output(store, output) for output in made[start : start + _PAPERS_A_COMMIT])
            progress(start, len(made))
    return new, len(made) - new


def _as_output(paper: Paper) -> Output:
    origin = str(paper.extra.get(ORIGIN) or "imported")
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
