"""Invented studies with a known truth, and ways to read a report of them."""

import json
from dataclasses import replace

import numpy as np
import pytest

from sciread.records.labels import Label
from sciread.records.papers import Paper
from sciread.records.protocol import Protocol, Question
from sciread.records.scores import Score
from sciread.reports.rows import select
from sciread.store import labels, schema, scores
from tests.support.builders import listed, make_study

SUPPORT = Question("support", "claim", "Is it in the source?", ("Unsupported", "Partial", "Supported"))
CLARITY = Question("clarity", "output", "How clear is it?", ("1", "2", "3", "4", "5"))


class Invented:
    """Each output has a quality from 1 to 5. The first system is better by a point; the rest are equal."""

    def __init__(self, path, papers=30, systems=("good", "plain", "same"), claims=2, tasks=("summary",)):
        self.path, self.random = path, np.random.default_rng(0)
        self.papers = [
            Paper(f"p{n:03}", source=f"We prune model {n}.", venue=("ACL", "ICLR")[n % 2])
            for n in range(papers)
        ]
        texts = [f"Claim {n} holds." for n in range(claims)]
        self.outputs = [
            listed(paper, texts, system, task)
            for paper in self.papers
            for task in tasks
            for system in systems
        ]
        self.quality = {o.key: self.random.normal(2.7 + (o.system == systems[0]), 0.9) for o in self.outputs}
        self.labels, self.scores = [], []

    def opinion(self, output, noise=0.4, bias=0):
        return int(np.clip(round(self.quality[output.key] + self.random.normal(bias, noise)), 1, 5))

    def answer(self, output, annotator, value, claim=0, **more):
        question = "support" if claim else "clarity"
        self.labels.append(Label(output.key, claim, annotator, question, value, **more))

    def rate(self, *annotators, outputs=None, bias=0, claims=False, **more):
        for output in self.outputs if outputs is None else outputs:
            for annotator in annotators:
                self.answer(output, annotator, str(self.opinion(output, bias=bias)), **more)
                for claim in range(1, 1 + claims * len(output.claims)):
                    self.answer(
                        output, annotator, SUPPORT.options[min(self.opinion(output) - 1, 2)], claim, **more
                    )
        return self

    def score(self, metric, value=None, noise=0.5, outputs=None, **more):
        value = value or (lambda output: self.quality[output.key] + self.random.normal(0, noise))
        self.scores += [Score(each.key, metric, value(each), **more) for each in outputs or self.outputs]
        return self

    def save(self, **protocol):
        its_protocol = replace(Protocol((SUPPORT, CLARITY)), **protocol)
        make_study(self.path, self.papers, self.outputs, protocol=its_protocol)
        with schema.connect(self.path) as store, store.write():
            labels.restore(store, self.labels)
            scores.put(store, self.scores)
        return self.path


def lists(cli, study, *options, command="report"):
    """The JSON report. Every row of it must have a value or a reason."""

    def refuse(constant):
        raise AssertionError(constant)

    quick = ("--resamples", 50) if command == "report" else ()
    found = json.loads(
        cli(command, study, "--format", "json", *quick, *options).stdout, parse_constant=refuse
    )
    for name, rows in found.items():
        for each in rows:
            assert {"value", "low", "high", "n"} <= set(each), (name, each)
            assert each["value"] is not None or each["reason"], (name, each)
            assert each["low"] is None or each["low"] <= each["value"] <= each["high"], (name, each)
    return found


def prose(cli, study, *options):
    """The Markdown report, without its escapes."""
    return cli("report", study, "--format", "markdown", "--resamples", 50, *options).stdout.replace("\\", "")


def only(rows, **keys):
    (found,) = select(rows, **keys)
    return found


@pytest.fixture
def invent(tmp_path):
    return lambda **design: Invented(tmp_path / "study.db", **design)
