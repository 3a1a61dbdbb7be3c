"""The systems of a run: each model with each task, strategy and choice of inputs."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from sciread.errors import SciReadError
from sciread.generation import templates

INTRODUCTION = "introduction"
_SUMMARY_MAX_TOKENS = {"abstract": 512, "contributions": 512, "tldr": 64}
SHOTS = {"one-shot": 1, "two-shot": 2, "three-shot": 3}
"""How many examples each few-shot strategy shows."""
STRATEGIES = ("short", "medium", "elaborate", *SHOTS, "autocot")
_SPELLINGS = {"1-shot": "one-shot", "2-shot": "two-shot", "3-shot": "three-shot", "tl;dr": "tldr"}
# What each task may be given. The first is its default.
_INPUTS = {
    INTRODUCTION: ("related", "title", "abstract", "full"),
    "abstract": ("full",),
    "contributions": ("full", "abstract"),
    "tldr": ("full", "abstract"),
}


@dataclass(frozen=True)
class GenerateOptions:
    """What the user asked for. Empty and None stand for the papers' own choices."""

    tasks: Sequence[str] = ()
    strategies: Sequence[str] = ()
    inputs: Sequence[str] = ()
    examples: Sequence[str] = ()
    """Ids of the papers that few-shot prompts show."""
    unresolved: bool = False
    prompts: Path | None = None
    temperature: float | None = None
    top_p: float | None = None
    seed: int = 0
    tag: str = ""
    style: str = ""
    """With "sciig", it builds the prompts as SciIG's code does."""


@dataclass(frozen=True)
class Recipe:
    """How one system writes for one task."""

    model: str
    task: str
    strategy: str
    inputs: str
    template: str
    max_tokens: int
    temperature: float
    top_p: float
    seed: int
    unresolved: bool
    tag: str
    style: str = ""

    @property
    def is_sciig(self) -> bool:
        return self.style == templates.SCIIG

    @property
    def splits_reasoning(self) -> bool:
        """Whether a reply's reasoning is stored apart. SciIG scores its AutoCoT replies whole."""
        return "<reasoning>" in self.template or (self.strategy == "autocot" and not self.is_sciig)

    @property
    def shots(self) -> int:
        """How many examples its prompt shows."""
        return SHOTS.get(self.strategy, 0)

    @property
    def system(self) -> str:
        """The name of the system that its outputs go under.

        A model has one name across the summary tasks, so that its abstract and TL;DR can be compared.
        """
        strategy = self.strategy if self.task == INTRODUCTION else ""
        inputs = "" if self.inputs == _INPUTS[self.task][0] else self.inputs
        return "/".join(part for part in (self.model, strategy, inputs, self.style, self.tag) if part)

    @property
    def fields(self) -> tuple[str, ...]:
        """The paper fields that its prompt shows."""
        if self.inputs == "full":
            return ("title", "abstract", "source") if self.task == INTRODUCTION else ("title", "source")
        shortest_first = ("title", "abstract", "related")
        return shortest_first[: shortest_first.index(self.inputs) + 1]

    def digest(self, examples: Sequence[str]) -> str:
        """A hash of the settings that the system's name leaves out, so that one name never has two set-ups."""
        unresolved = self.unresolved and self.inputs == "related"
        parts = [
            self.template,
            self.temperature,
            self.top_p,
            self.seed,
            unresolved,
            [*examples] if self.is_sciig and self.shots else [*examples[: self.shots]],
            *filter(None, [self.style]),
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def _parse_choices(option: str, given: Sequence[str], known: Collection[str]) -> list[str]:
    """The known names for what was typed after an option, each once, however they were spelt."""
    spelt = {name.replace("_", "-"): name for name in known}
    chosen = []
    for typed in given:
        name = typed.casefold().replace("_", "-")
        name = _SPELLINGS.get(name, name)
        if name not in spelt:
            raise SciReadError(f"{option} {name}: choose from {', '.join(known)}.")
        chosen.append(spelt[name])
    return list(dict.fromkeys(chosen))


def _parse_style(options: GenerateOptions, tasks: Sequence[str], inputs: Sequence[str]) -> str:
    """The style's name, or "" for our own."""
    if not options.style:
        return ""
    (style,) = _parse_choices("--style", [options.style], [templates.SCIIG])
    if list(tasks) != [INTRODUCTION] or set(inputs) - {"related"} or options.unresolved:
        raise SciReadError(
            f"--style {style} writes introductions from complete related papers. "
            "Leave out --task, --inputs and --unresolved."
        )
    return style


def plan_recipes(options: GenerateOptions, models: Sequence[str]) -> list[Recipe]:
    """The recipes that the options ask for. Raises SciReadError for options that do not go together."""
    prompts = templates.load(options.prompts)
    user_prompts = [name for name in prompts if not (templates.BUILT_IN / f"{name}.txt").exists()]
    tasks = _parse_choices("--task", options.tasks, _INPUTS) or [INTRODUCTION]
    strategies = _parse_choices(
        "--strategy", options.strategies, dict.fromkeys([*STRATEGIES, *user_prompts, "all"])
    )
    inputs = _parse_choices("--inputs", options.inputs, ("title", "abstract", "related", "full"))
    style = _parse_style(options, tasks, inputs)
    if strategies and INTRODUCTION not in tasks:
        raise SciReadError("--strategy is for --task introduction. The other tasks have one prompt each.")
    if "all" in strategies:
        strategies = [*STRATEGIES, *(name for name in strategies if name in user_prompts)]
    if options.examples and SHOTS.keys().isdisjoint(strategies):
        raise SciReadError(f"--examples is for the strategies {', '.join(SHOTS)}.")
    for name in inputs:
        if not any(name in _INPUTS[task] for task in tasks):
            raise SciReadError(
                f"--inputs {name}: {tasks[0]} is written from {' or '.join(_INPUTS[tasks[0]])}."
            )

    def recipe(model: str, task: str, strategy: str, given: str) -> Recipe:
        if task == INTRODUCTION:
            prompt = "few-shot" if strategy in SHOTS and strategy not in prompts else strategy
            prompt = f"{style}-{prompt}" if f"{style}-{prompt}" in prompts else prompt
            max_tokens = 2560 if strategy == "autocot" else 1536
            temperature, top_p = 0.7, 0.95
        else:
            prompt, max_tokens, temperature, top_p = task, _SUMMARY_MAX_TOKENS[task], 0.0, 1.0
        return Recipe(
            model,
            task,
            strategy,
            given,
            prompts[prompt],
            max_tokens,
            temperature if options.temperature is None else options.temperature,
            top_p if options.top_p is None else options.top_p,
            options.seed,
            options.unresolved,
            options.tag.strip(),
            style,
        )

    recipes = []
    for model, task in product(models, tasks):
        task_inputs = [name for name in inputs if name in _INPUTS[task]] or _INPUTS[task][:1]
        task_strategies = (strategies or ["elaborate"]) if task == INTRODUCTION else ["zero-shot"]
        recipes += [
            recipe(model, task, strategy, given) for given, strategy in product(task_inputs, task_strategies)
        ]
    return recipes
