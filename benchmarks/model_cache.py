"""Keep the raw outputs of models in a file, so that an accuracy benchmark runs each text through them once."""

import pickle
from functools import cache
from pathlib import Path

import numpy as np


@cache
def _stored(path: Path | None) -> dict:
    found = {}
    if path and path.exists():
        with path.open("rb") as file:
            while file.peek(1):
                found.update(pickle.load(file))
    return found


def cached(path: Path | None, model: str, compute):
    """`compute`, a function from a list of inputs to an array, asked only for those that the file lacks."""
    known = _stored(path)

    def call(inputs):
        if new := [each for each in dict.fromkeys(inputs) if (model, each) not in known]:
            fresh = {(model, each): row for each, row in zip(new, compute(new), strict=True)}
            known.update(fresh)
            if path:
                with path.open("ab") as file:
                    file.write(pickle.dumps(fresh))
        return np.array([known[model, each] for each in inputs])

    return call


def embed(path: Path | None, model: str):
    from sciread.models.embedder import embedder

    return cached(path, model, lambda texts: embedder(model).embed(texts))


def classify(path: Path | None, model: str):
    from sciread.models.fact_checkers import fact_checker

    return cached(path, model, lambda pairs: fact_checker(model).check(pairs))
