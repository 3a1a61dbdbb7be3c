"""The papers that few-shot prompts show. The study remembers them, so that they never become targets."""

import hashlib
from collections.abc import Collection, Iterator
from itertools import islice

from sciread.errors import SciReadError
from sciread.generation.recipes import GenerateOptions
from sciread.records.papers import Paper
from sciread.records.scope import EVERYTHING, Scope
from sciread.store import papers, settings
from sciread.store.connection import Store
from sciread.text.display import count

_FIXED_SETTING = "example_papers"
_POOL_SETTING = "example_pool"
"""For SciIG's style, which draws each prompt's examples from it."""
_TEXT_FIELDS = ("title", "abstract", "introduction")
_MAX_POOL = 52
_PAPERS_PER_POOLED = 15
"""SciIG holds out 52 of its 800 NAACL papers, and as many of a larger corpus."""


def _setting(options: GenerateOptions) -> str:
    return _POOL_SETTING if options.style else _FIXED_SETTING


def _remembered_keys(store: Store, setting: str) -> list[str]:
    keys = (papers.key_of(store, alias) for alias in settings.get(store, setting, []))
    return [key for key in keys if key]


def choose(
    store: Store, scope: Scope, options: GenerateOptions, shots: int, written_for: Collection[str]
) -> list[Paper]:
    """The papers that this run's prompts take their examples from. `written_for` are papers with outputs."""
    if options.examples:
        named = (key for name in options.examples for key in _named_keys(store, name, options))
        keys = list(dict.fromkeys(named))
        if len(keys) < shots:
            raise SciReadError(
                f"--examples names {count(len(keys), 'paper')}, and the strategy shows {shots}."
            )
    else:
        keys = _remembered_keys(store, _setting(options))
        if len(keys) < shots:
            pool = min(papers.count(store) // _PAPERS_PER_POOLED, _MAX_POOL) if options.style else 0
            drawn = (key for key in _draw_keys(store, scope, options, written_for) if key not in keys)
            keys = [*keys, *islice(drawn, max(shots, pool) - len(keys))]
        if len(keys) < shots:
            related = ", complete related papers" if options.style else ""
            look_up = ", or look theirs up with resolve --online" if options.style else ""
            raise SciReadError(
                f"The strategy shows {count(shots, 'example paper')} with a title, an abstract{related} and an "
                f"introduction, and the study has {len(keys)}. Import more papers{look_up}."
            )
    return [_read(store, key, options) for key in keys]


def of_other_style(store: Store, options: GenerateOptions) -> list[Paper]:
    """The examples of runs in the other style. They stay held out, so that both have the same targets."""
    (other,) = {_FIXED_SETTING, _POOL_SETTING} - {_setting(options)}
    return [papers.get(store, key, ("title",)) for key in _remembered_keys(store, other)]


def remember(store: Store, examples: list[Paper], options: GenerateOptions) -> None:
    """Keep the examples' ids in the study, so that later runs use the same."""
    if examples:
        settings.put(store, _setting(options), [paper.id for paper in examples])


def _read(store: Store, key: str, options: GenerateOptions) -> Paper:
    return papers.get(store, key, (*_TEXT_FIELDS, "related") if options.style else _TEXT_FIELDS)


def _lack(store: Store, key: str, options: GenerateOptions) -> str:
    """The first thing that a prompt shows of an example and that a paper lacks, or ""."""
    paper = _read(store, key, options)
    missing = [name for name in _TEXT_FIELDS if not getattr(paper, name).strip()]
    if options.style and not any(work.is_complete for work in paper.related):
        missing.append("related paper with a title, an abstract and authors")
    return next(iter(missing), "")


def _named_keys(store: Store, name: str, options: GenerateOptions) -> list[str]:
    """The keys that one name in --examples stands for: a paper's id, or FIELD=VALUE for all that will do."""
    if key := papers.key_of(store, name):
        if lack := _lack(store, key, options):
            raise SciReadError(f"--examples {name}: this paper has no {lack}.")
        return [key]
    field, equals, value = name.partition("=")
    if not equals:
        raise SciReadError(f"--examples {name}: the study has no paper with this id.")
    return [key for key in papers.keys(store, Scope([(field, value)])) if not _lack(store, key, options)]


def _draw_keys(
    store: Store, scope: Scope, options: GenerateOptions, written_for: Collection[str]
) -> Iterator[str]:
    """The keys of the papers that can be examples, in a seeded order that costs as few targets as it can."""
    complete = set.intersection(*(papers.keys_with_field(store, name) for name in _TEXT_FIELDS))
    targets = set(papers.keys(store, scope)) if scope != EVERYTHING else complete

    def rank(paper: Paper) -> tuple[bool, bool, bytes]:
        return (
            paper.key in targets,
            paper.key in written_for,
            hashlib.sha256(f"{options.seed} {paper.id}".encode()).digest(),
        )

    candidates = (paper for paper in papers.stream(store, only=()) if paper.key in complete)
    return (paper.key for paper in sorted(candidates, key=rank) if not _lack(store, paper.key, options))
