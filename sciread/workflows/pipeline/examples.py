"""The papers that few-shot prompts show. The study remembers them, so that they never become targets."""

import hashlib
from collections.abc import Collection

from sciread.errors import SciReadError
from sciread.generation.recipes import GenerateOptions
from sciread.records.papers import Paper
from sciread.records.scope import EVERYTHING, Scope
from sciread.store import papers, settings
from sciread.store.connection import Store
from sciread.text.display import count

_SETTING = "example_papers"
_SHOWN_FIELDS = ("title", "abstract", "introduction")


def _remembered_keys(store: Store) -> list[str]:
    keys = (papers.key_of(store, alias) for alias in settings.get(store, _SETTING, []))
    return [key for key in keys if key]


def choose(
    store: Store, scope: Scope, options: GenerateOptions, shots: int, written_for: Collection[str]
) -> list[Paper]:
    """The held-out papers, of which a prompt shows the first few. `written_for` are papers with outputs."""
    if options.examples:
        keys = [_named_key(store, alias) for alias in dict.fromkeys(options.examples)]
        if len(keys) < shots:
            raise SciReadError(
                f"--examples names {count(len(keys), 'paper')}, and the strategy shows {shots}."
            )
    else:
        keys = _remembered_keys(store)
        if len(keys) < shots:
            keys += _draw_keys(store, scope, options.seed, shots, keys, written_for)
    return [papers.get(store, key, _SHOWN_FIELDS) for key in keys]


def remember(store: Store, examples: list[Paper]) -> None:
    """Keep the examples' ids in the study, so that later runs use the same."""
    if examples:
        settings.put(store, _SETTING, [paper.id for paper in examples])


def _named_key(store: Store, alias: str) -> str:
    """The key of a paper that --examples names, which must have all that a prompt shows."""
    key = papers.key_of(store, alias)
    if key is None:
        raise SciReadError(f"--examples {alias}: the study has no paper with this id.")
    paper = papers.get(store, key, _SHOWN_FIELDS)
    if missing := [name for name in _SHOWN_FIELDS if not getattr(paper, name).strip()]:
        raise SciReadError(f"--examples {alias}: this paper has no {missing[0]}.")
    return key


def _draw_keys(
    store: Store, scope: Scope, seed: int, shots: int, taken: list[str], written_for: Collection[str]
) -> list[str]:
    """The keys of the examples still needed, in a seeded draw that costs as few targets as it can."""
    complete = set.intersection(*(papers.keys_with_field(store, name) for name in _SHOWN_FIELDS))
    if len(complete | set(taken)) < shots:
        raise SciReadError(
            f"The strategy shows {count(shots, 'example paper')} with a title, an abstract and an "
            f"introduction, and the study has {len(complete)}. Import more papers."
        )
    targets = set(papers.keys(store, scope)) if scope != EVERYTHING else complete

    def rank(paper: Paper) -> tuple[bool, bool, bytes]:
        return (
            paper.key in targets,
            paper.key in written_for,
            hashlib.sha256(f"{seed} {paper.id}".encode()).digest(),
        )

    candidates = (paper for paper in papers.stream(store, only=()) if paper.key in complete)
    ranked = [paper.key for paper in sorted(candidates, key=rank) if paper.key not in taken]
    return ranked[: shots - len(taken)]
