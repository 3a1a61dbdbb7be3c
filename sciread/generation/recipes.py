"""The systems of a run: each model with each task, strategy and choice of inputs."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from sciread.errors import SciReadError
from sciread.generation import templates

INTRODUCTION = "introduction"
SUMMARY_CAPS = {"abstract": 512, "contributions": 512, "tldr": 64}
SHOTS = {"one-shot": 1, "two-shot": 2, "three-shot": 3}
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

    @property
    def shots(self) -> int:
        return SHOTS.get(self.strategy, 0)

    @property
    def system(self) -> str:
        """A model has one name across the summary tasks, so that its abstract and TL;DR can be compared."""
        strategy = self.strategy if self.task == INTRODUCTION else ""
        inputs = "" if self.inputs == _INPUTS[self.task][0] else self.inputs
        return "/".join(part for part in (self.model, strategy, inputs, self.tag) if part)

    @property
    def fields(self) -> tuple[str, ...]:
        """The paper fields that its prompt shows."""
        if self.inputs == "full":
            return ("title", "abstract", "source") if self.task == INTRODUCTION else ("title", "source")
        ladder = ("title", "abstract", "related")
        return ladder[: ladder.index(self.inputs) + 1]

    def digest(self, examples: Sequence[str]) -> str:
        """Covers what the system's name does not, so that one name never stands for two set-ups."""
        unresolved = self.unresolved and self.inputs == "related"
        parts = [
            self.template,
            self.temperature,
            self.top_p,
            self.seed,
            unresolved,
            [*examples[: self.shots]],
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def _chosen(option: str, given: Sequence[str], known: Collection[str]) -> list[str]:
    names = [name.casefold().replace("_", "-") for name in given]
    spelt = {name.replace("_", "-"): name for name in known}
    chosen = []
    for name in names:
        if (name := _SPELLINGS.get(name, name)) not in spelt:
            raise SciReadError(f"{option} {name}: choose from {', '.join(known)}.")
        chosen.append(spelt[name])
    return list(dict.fromkeys(chosen))


def plan(order: GenerateOptions, models: Sequence[str]) -> list[Recipe]:
    prompts = templates.load(order.prompts)
    own = [name for name in prompts if not (templates.BUILT_IN / f"{name}.txt").exists()]
    tasks = _chosen("--task", order.tasks, _INPUTS) or [INTRODUCTION]
    strategies = _chosen("--strategy", order.strategies, dict.fromkeys([*STRATEGIES, *own, "all"]))
    inputs = _chosen("--inputs", order.inputs, ("title", "abstract", "related", "full"))
    if strategies and INTRODUCTION not in tasks:
        raise SciReadError("--strategy is for --task introduction. The other tasks have one prompt each.")
    if "all" in strategies:
        strategies = [*STRATEGIES, *(name for name in strategies if name in own)]
    if order.examples and SHOTS.keys().isdisjoint(strategies):
        raise SciReadError(f"--examples is for the strategies {', '.join(SHOTS)}.")
    for name in inputs:
        if not any(name in _INPUTS[task] for task in tasks):
            raise SciReadError(
                f"--inputs {name}: {tasks[0]} is written from {' or '.join(_INPUTS[tasks[0]])}."
            )

    def recipe(model: str, task: str, strategy: str, given: str) -> Recipe:
        if task == INTRODUCTION:
            prompt = "few-shot" if strategy in SHOTS and strategy not in prompts else strategy
            cap, temperature, top_p = 2560 if strategy == "autocot" else 1536, 0.7, 0.95
        else:
            prompt, cap, temperature, top_p = task, SUMMARY_CAPS[task], 0.0, 1.0
        return Recipe(
            model,
            task,
            strategy,
            given,
            prompts[prompt],
            cap,
            temperature if order.temperature is None else order.temperature,
            top_p if order.top_p is None else order.top_p,
            order.seed,
            order.unresolved,
            order.tag.strip(),
        )

    return [
        recipe(model, task, strategy, given)
        for model in models
        for task in tasks
        for given in [name for name in inputs if name in _INPUTS[task]] or _INPUTS[task][:1]
        for strategy in ((strategies or ["elaborate"]) if task == INTRODUCTION else ["zero-shot"])
    ]
