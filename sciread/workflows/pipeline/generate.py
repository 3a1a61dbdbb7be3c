"""Write outputs with chat models. Each is stored as it arrives, so a run goes on where the last stopped."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from sciread.conversation import Chat, ChatSettings, Reply
from sciread.errors import SciReadError
from sciread.generation import templates, writing
from sciread.generation.recipes import INTRODUCTION, GenerateOptions, Recipe, plan
from sciread.progress import Progress, no_progress
from sciread.readers.protocol import read_protocol
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.scope import Scope
from sciread.store import outputs, papers
from sciread.store.connection import Store
from sciread.text.display import count
from sciread.workflows import protocol as protocols
from sciread.workflows.chat import FailureCounts, open_chat
from sciread.workflows.pipeline import examples as held_out
from sciread.workflows.pipeline.browse import count_papers
from sciread.workflows.study import connect

__all__ = ["GenerateOptions", "Generated", "add_output", "copy_prompts", "generate"]

_Existing = dict[tuple[str, str], dict[str, str]]
"""By task and system: the key of each paper's output."""


@dataclass
class Generated:
    written: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By task and system."""
    already: int = 0
    cut_off: int = 0
    truncated: int = 0
    unmarked_reasoning: int = 0
    skipped: FailureCounts = field(default_factory=FailureCounts)
    failed: FailureCounts = field(default_factory=FailureCounts)

    def summary(self) -> list[str]:
        already = f"; {self.already:,} were there already" if self.already else ""
        systems = [f"  {task}, {system}: {number:,}" for (task, system), number in self.written.items()]
        return [f"Wrote {count(self.written.total(), 'output')}{already}.", *systems]

    def warnings(self) -> list[str]:
        notes = {
            "Kept, but cut off at the token cap (see --max-tokens)": self.cut_off,
            "Written from an input that was shortened to fit the context": self.truncated,
            "AutoCoT replies that marked no reasoning, and were kept whole": self.unmarked_reasoning,
        }
        counted = [f"{note}: {number:,}." for note, number in notes.items() if number]
        return [*counted, *self.skipped.lines("Outputs left out"), *self.failed.lines("Failed")]


def copy_prompts(folder: Path) -> int:
    return templates.copy_to(folder)


def add_output(store: Store, output: Output) -> bool:
    """Store it unless its id is taken, as by a run beside this one. A first output brings the protocol."""
    with store.write():
        if outputs.find(store, output.id):
            return False
        protocols.ensure(store, output.task)
        outputs.add(store, [output])
    return True


def generate(
    study: Path,
    scope: Scope,
    order: GenerateOptions,
    settings: ChatSettings,
    notify: Callable[[str], None],
    progress: Progress = no_progress,
    protocol: str | None = None,
) -> Generated:
    plan(order, [""])  # A misspelt option is refused before any server is asked.
    chosen = read_protocol(protocol) if protocol else None
    with connect(study) as store, open_chat(store, settings, notify, several_models=True) as chat:
        recipes, total = plan(order, chat.models), count_papers(store, scope)
        existing = _existing(store)
        examples: list[Paper] = []
        if any(recipe.task == INTRODUCTION for recipe in recipes):
            written_for = {
                key for (task, _), keys in existing.items() if task == INTRODUCTION for key in keys
            }
            examples = held_out.choose(store, scope, order, max(r.shots for r in recipes), written_for)
        _refuse_mixing(store, recipes, examples, existing)
        if examples:
            notify(f"Held out as few-shot examples: {', '.join(paper.id for paper in examples)}.")
        if not chat.dry_run:
            with store.write():
                held_out.remember(store, examples)
                if chosen:
                    protocols.change(store, chosen)
        result = Generated()
        progress(0, total * len(recipes))
        for done, job in enumerate(_run(store, scope, chat, recipes, examples, existing), 1):
            _take(store, result, *job, dry_run=chat.dry_run)
            progress(done, total * len(recipes))
        return result


def _existing(store: Store) -> _Existing:
    found: _Existing = {}
    for heading in outputs.headings(store):
        found.setdefault((heading.task, heading.system), {})[heading.paper] = heading.key
    return found


def _refuse_mixing(
    store: Store, recipes: Sequence[Recipe], examples: Sequence[Paper], existing: _Existing
) -> None:
    for recipe in recipes:
        key = next(iter(existing.get((recipe.task, recipe.system), {}).values()), None)
        earlier = outputs.get(store, key) if key else None
        if earlier and earlier.generation.get("recipe") != recipe.digest([paper.id for paper in examples]):
            how = "with another prompt, seed, sampling or examples" if earlier.generation else "elsewhere"
            raise SciReadError(
                f"The study has {recipe.task} outputs of {recipe.system} that were made {how}. "
                "Give this set-up a name of its own with --tag NAME."
            )


_Outcome = Output | writing.Skipped | Reply | None
"""None where the output was there already."""


def _run(
    store: Store,
    scope: Scope,
    chat: Chat,
    recipes: Sequence[Recipe],
    examples: Sequence[Paper],
    existing: _Existing,
) -> Iterator[tuple[Paper, Recipe, _Outcome]]:
    def jobs() -> Iterator[tuple[Paper, Recipe]]:
        # A model at a time, because a server that holds only one would reload for each request.
        for _, group in groupby(recipes, lambda recipe: recipe.model):
            own = list(group)
            needed = {name for recipe in own for name in recipe.fields} | {
                "abstract",
                "introduction",
                "sections",
            }
            yield from ((paper, recipe) for paper in papers.stream(store, scope, needed) for recipe in own)

    def work(job: tuple[Paper, Recipe]) -> tuple[Paper, Recipe, _Outcome]:
        paper, recipe = job
        if paper.key in existing.get((recipe.task, recipe.system), ()):
            return paper, recipe, None
        if recipe.task == INTRODUCTION and writing.is_held_out(paper, examples):
            return paper, recipe, writing.Skipped("held out as an example")
        return paper, recipe, writing.write(chat, paper, recipe, examples)

    return chat.each(work, jobs())


def _take(
    store: Store, result: Generated, paper: Paper, recipe: Recipe, outcome: _Outcome, dry_run: bool
) -> None:
    if isinstance(outcome, writing.Skipped):
        result.skipped.add(outcome.reason, paper.id)
    elif isinstance(outcome, Reply):
        result.failed.add_failure(f"{paper.id}, {recipe.system}", outcome)
    elif outcome is None or not (dry_run or add_output(store, outcome)):
        result.already += 1
    elif not dry_run:
        result.written[recipe.task, recipe.system] += 1
        result.cut_off += outcome.generation["finish_reason"] == "length"
        result.truncated += bool(outcome.generation["truncation"])
        result.unmarked_reasoning += recipe.strategy == "autocot" and not outcome.generation["reasoning"]
