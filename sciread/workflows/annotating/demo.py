"""The demo: a small invented study with a second annotator's example labels."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from sciread.errors import SciReadError
from sciread.platform.files import atomic_write
from sciread.records.labels import Label
from sciread.records.outputs import Output
from sciread.records.papers import Paper, Work
from sciread.records.protocol import Protocol
from sciread.records.units import WHOLE_OUTPUT
from sciread.store import labels, outputs, papers, schema, settings
from sciread.workflows.study import connect

EXAMPLE_ANNOTATOR = "model-labelled-examples"
NOTICE = (
    "This is the demo. Its papers and outputs are invented, and the labels of "
    f"{EXAMPLE_ANNOTATOR} are model-labelled examples, not a person's judgements."
)
_SUPPORT_BY_LETTER = {"s": "Supported", "p": "Partial", "u": "Unsupported"}
"""In demo.yaml, each claim starts with one of these letters and a space."""
_RUBRIC_QUESTIONS = ("faithfulness", "clarity")


def prepare(study: Path) -> None:
    """Make the demo study, or leave it as it is if it is there from an earlier try."""
    if study.exists():
        with connect(study) as store:
            if settings.get(store, "notice") != NOTICE:
                raise SciReadError(
                    f"{study} is a study of your own. Name another file: sciread demo tryout.db"
                )
        return
    with atomic_write(study, overwrite=False) as draft:
        _build(draft)


def _build(study: Path) -> None:
    import yaml

    from sciread.workflows.scoring.flag import first_flags
    from sciread.workflows.scoring.score import first_scores

    with schema.create(study, _protocol()) as store, store.write():
        settings.put(store, "notice", NOTICE)
        for entry in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8")):
            examples = entry.pop("outputs")
            entry["related"] = tuple(Work(**work) for work in entry["related"])
            paper = Paper(**{**entry, "contributions": tuple(entry["contributions"])})
            papers.add(store, [paper])
            for example in examples:
                output = _output(paper, example)
                outputs.add(store, [output])
                labels.append(store, _labels(output, example))
    first_scores(study)
    first_flags(study)


def _protocol() -> Protocol:
    from sciread.readers.protocol import read_protocol

    summary = read_protocol("summary")
    return replace(
        summary,
        name="demo",
        guidelines=f"{NOTICE} Answer a few outputs, then press r to see how far you agree.\n\n{summary.guidelines}",
        questions=tuple(q for q in summary.questions if q.is_support or q.name in _RUBRIC_QUESTIONS),
        dimensions={name: d for name, d in summary.dimensions.items() if d.question in _RUBRIC_QUESTIONS},
    )


def _output(paper: Paper, example: dict[str, Any]) -> Output:
    from sciread.text.claims import split_claims

    task, system = example["task"], example["system"]
    claims = [claim[2:] for claim in example["claims"]]
    text = "\n".join(f"- {claim}" for claim in claims) if task == "contributions" else " ".join(claims)
    text = example.get("text", text)
    return Output(f"{paper.id}-{task}-{system}", paper.key, text, split_claims(text), system, task)


def _labels(output: Output, example: dict[str, Any]) -> Iterator[Label]:
    answers = [(n, "support", _SUPPORT_BY_LETTER[claim[0]]) for n, claim in enumerate(example["claims"], 1)]
    answers += [
        (WHOLE_OUTPUT, name, str(value))
        for name, value in zip(_RUBRIC_QUESTIONS, example["rubric"], strict=True)
    ]
    for claim, question, value in answers:
        yield Label(output.key, claim, EXAMPLE_ANNOTATOR, question, value, scores_seen="no")
