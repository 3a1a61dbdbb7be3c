"""What one prompt shows besides its paper's own texts: the related works and the examples, in their order."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from sciread.generation.recipes import Recipe
from sciread.records.papers import Paper, Work


class Example(NamedTuple):
    """A paper that is shown with its introduction, and with these of its related works."""

    paper: Paper
    works: Sequence[Work] = ()


class Materials(NamedTuple):
    """The related works and the examples of one prompt."""

    works: list[Work]
    examples: list[Example]


def choose_materials(paper: Paper, recipe: Recipe, held_out: Sequence[Paper]) -> Materials:
    """What a recipe shows with a paper.

    SciIG's draws follow from the seed, the paper and the strategy. So every model gets the same prompt, in
    whatever order the papers are taken.
    """
    if not recipe.is_sciig:
        works = _found_works(paper, recipe.unresolved) if "related" in recipe.fields else []
        return Materials(works, [Example(each) for each in held_out[: recipe.shots]])
    draw = random.Random(f"{recipe.seed} {paper.id} {recipe.strategy}")

    def shuffled(owner: Paper) -> list[Work]:
        complete = [work for work in owner.related if work.is_complete]
        return draw.sample(complete, len(complete))

    works = shuffled(paper)
    return Materials(works, [Example(each, shuffled(each)) for each in draw.sample(held_out, recipe.shots)])


def _found_works(paper: Paper, with_unresolved: bool) -> list[Work]:
    """The related works, as a rule without those that a look-up failed to find. Others count as found."""
    return [work for work in paper.related if (with_unresolved or work.resolved is not False) and work.name]
