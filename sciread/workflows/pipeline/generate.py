"""Write outputs with chat models. Each is stored as it arrives, so a run goes on where the last stopped."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from sciread.conversation import Chat, ChatSettings, Reply
from sciread.errors import SciReadError
from sciread.generation import templates, writing
from sciread.generation.recipes import INTRODUCTION, GenerateOptions, Recipe, plan_recipes
from sciread.progress import Progress, no_progress
from sciread.readers.protocol import read_protocol
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.scope import Scope
from sciread.store import outputs, papers
from sciread.store.connection import Store
from sciread.text.display import count
from sciread.workflows import protocol as protocols
from sciread.workflows.chat import FailureCounts, open_chat, warn_of_broken_outputs
from sciread.workflows.pipeline import examples as held_out
from sciread.workflows.pipeline.browse import require_papers
from sciread.workflows.study import connect

__all__ = ["GenerateOptions", "GenerateOutcome", "add_output", "copy_prompts", "generate"]

_MAX_LISTED_EXAMPLES = 5
_OutputKeys = dict[tuple[str, str], dict[str, str]]
"""By task and system: the key of each paper's output."""


@dataclass
class GenerateOutcome:
    """What `generate` did, in counts of outputs."""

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
    """Write the built-in prompts to a folder, and return their number."""
    return templates.copy_to(folder)


def add_output(store: Store, output: Output) -> bool:
    """Store an output, and say whether it was new: a run beside this one may have taken its id.

    A study's first output brings the protocol.
    """
    with store.write():
        if outputs.find(store, output.id):
            return False
        protocols.ensure_protocol(store, output.task)
        outputs.add(store, [output])
    return True


def generate(
    study: Path,
    scope: Scope,
    options: GenerateOptions,
    settings: ChatSettings,
    notify: Callable[[str], None],
    progress: Progress = no_progress,
    protocol: str | None = None,
) -> GenerateOutcome:
    """Write and store an output for each paper and recipe that has none yet."""
    plan_recipes(options, [""])  # A misspelt option is refused before any server is asked.
    chosen_protocol = read_protocol(protocol) if protocol else None
    with connect(study) as store, open_chat(store, settings, notify, several_models=True) as chat:
        recipes, total = plan_recipes(options, chat.models), require_papers(store, scope)
        existing = _existing_outputs(store)
        examples: list[Paper] = []
        kept_out: list[Paper] = []
        if any(recipe.task == INTRODUCTION for recipe in recipes):
            written_for = {
                key for (task, _), keys in existing.items() if task == INTRODUCTION for key in keys
            }
            examples = held_out.choose(store, scope, options, max(r.shots for r in recipes), written_for)
            kept_out = [*examples, *held_out.of_other_style(store, options)]
        _refuse_mixing(store, recipes, examples, existing)
        if examples:
            ids = ", ".join(paper.id for paper in examples[:_MAX_LISTED_EXAMPLES])
            unlisted = len(examples) - _MAX_LISTED_EXAMPLES
            notify(
                f"Held out as few-shot examples: {ids}{f' and {unlisted:,} more' if unlisted > 0 else ''}."
            )
        if not chat.dry_run:
            with store.write():
                held_out.remember(store, examples, options)
                if chosen_protocol:
                    protocols.change(store, chosen_protocol)
        warn_of_broken_outputs(store, notify)
        result = GenerateOutcome()
        progress(0, total * len(recipes))
        finished = _run_jobs(store, scope, chat, recipes, examples, kept_out, existing)
        for done, (paper, recipe, outcome) in enumerate(finished, 1):
            _record(store, result, paper, recipe, outcome, dry_run=chat.dry_run)
            progress(done, total * len(recipes))
        return result


def _existing_outputs(store: Store) -> _OutputKeys:
    found: _OutputKeys = {}
    for heading in outputs.headers(store):
        found.setdefault((heading.task, heading.system), {})[heading.paper] = heading.key
    return found


def _refuse_mixing(
    store: Store, recipes: Sequence[Recipe], examples: Sequence[Paper], existing: _OutputKeys
) -> None:
    """Refuse to add to a system whose outputs were made with another set-up."""
    for recipe in recipes:
        key = next(iter(existing.get((recipe.task, recipe.system), {}).values()), None)
        earlier = outputs.get(store, key) if key else None
        if earlier and earlier.generation.get("recipe") != recipe.digest([paper.id for paper in examples]):
            how = "with another prompt, seed, sampling or examples" if earlier.generation else "elsewhere"
            raise SciReadError(
                f"The study has {recipe.task} outputs of {recipe.system} that were made {how}. "
                "Give this set-up a name of its own with --tag NAME."
            )


_JobResult = Output | writing.Skipped | Reply | None
"""None where the output was there already."""


def _run_jobs(
    store: Store,
    scope: Scope,
    chat: Chat,
    recipes: Sequence[Recipe],
    examples: Sequence[Paper],
    kept_out: Sequence[Paper],
    existing: _OutputKeys,
) -> Iterator[tuple[Paper, Recipe, _JobResult]]:
    def jobs() -> Iterator[tuple[Paper, Recipe]]:
        # A model at a time, because a server that holds only one would reload for each request.
        for _, group in groupby(recipes, lambda recipe: recipe.model):
            model_recipes = list(group)
            needed = {"abstract", "introduction", "sections"}
            needed.update(name for recipe in model_recipes for name in recipe.fields)
            yield from (
                (paper, recipe) for paper in papers.stream(store, scope, needed) for recipe in model_recipes
            )

    def work(job: tuple[Paper, Recipe]) -> tuple[Paper, Recipe, _JobResult]:
        paper, recipe = job
        if paper.key in existing.get((recipe.task, recipe.system), ()):
            return paper, recipe, None
        if recipe.task == INTRODUCTION and writing.is_held_out(paper, kept_out):
            return paper, recipe, writing.Skipped("held out as an example")
        return paper, recipe, writing.write(chat, paper, recipe, examples)

    return chat.each(work, jobs())


def _record(
    store: Store, result: GenerateOutcome, paper: Paper, recipe: Recipe, outcome: _JobResult, dry_run: bool
) -> None:
    """Store one job's output, if it has one, and count the job in `result`."""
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
