"""Texts for the metric benchmarks, from the public data in ../shared."""

import json
from pathlib import Path

from sciread.records.outputs import Output
from sciread.text.claims import split_claims

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def rows(name):
    if not (DATA / name).is_file():
        raise SystemExit(f"This benchmark needs {DATA / name}.")
    with (DATA / name).open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def output_of(paper, text, system, task="summary"):
    return Output(f"{paper.id}/{system}", paper.key, text, split_claims(text), system, task)
