import json
from dataclasses import replace

import numpy as np
import pytest

from sciread.models import loading
from sciread.models.embedder import MINILM, Embedder
from sciread.records.papers import Paper
from tests.reports.corpus.conftest import one
from tests.support.builders import listed, make_study

STATISTICS = ("recall_at_1", "recall_at_5", "recall_at_10", "mrr")


def test_without_the_extra_the_install_line_is_given(two_eras, cli, monkeypatch):
    monkeypatch.setattr(loading, "installed", lambda: False)
    assert 'pip install ".[models]"' in cli("corpus", two_eras, "--coherence", code=1).stderr


def brute_force(queries, targets):
    """Query i belongs with target i."""
    ranks = np.array(
        [np.argsort(-(targets @ query)).tolist().index(at) + 1 for at, query in enumerate(queries)]
    )
    return [*((ranks <= k).mean() for k in (1, 5, 10)), (1 / ranks).mean()]


@pytest.mark.full
def test_retrieval_on_scitldr_equals_brute_force_and_is_cached(shared, tmp_path, corpus_json, monkeypatch):
    from sentence_transformers import SentenceTransformer

    with (shared / "data/scitldr/papers.jsonl").open(encoding="utf-8") as file:
        rows = [json.loads(line) for line in file][:120]
    made = [Paper(row["id"], abstract=row["abstract"], tldr=row["tldr"]) for row in rows]
    made[:40] = [
        replace(paper, contributions=(row["title"],)) for paper, row in zip(made[:40], rows, strict=False)
    ]
    outputs = [listed(paper, [paper.abstract[:60]], "lead", "tldr") for paper in made[:30]]
    outputs += [listed(paper, [paper.abstract[-60:]], "lead", "contributions") for paper in made[:30]]
    study = make_study(tmp_path / "s.db", made, outputs)
    lists = corpus_json(study, "--coherence")

    encode = SentenceTransformer(MINILM, device="cpu").encode
    abstracts, tldrs = (encode([getattr(paper, level) for paper in made]) for level in ("abstract", "tldr"))
    starts, ends = encode([o.text for o in outputs[:30]]), encode([o.text for o in outputs[30:]])
    for setting, query, target, expected in [
        ("references", "tldr", "abstract", brute_force(tldrs, abstracts)),
        ("references", "abstract", "tldr", brute_force(abstracts, tldrs)),
        ("system", "tldr", "contributions", brute_force(starts, ends)),
        ("system_to_references", "tldr", "abstract", brute_force(starts, abstracts)),
    ]:
        keys = {"setting": setting, "query": query, "target": target}
        assert [one(lists["retrieval"], **keys, statistic=s)["value"] for s in STATISTICS] == pytest.approx(
            expected
        )
    assert sum(row["setting"] == "references" for row in lists["retrieval"]) == 6 * 4

    distances = 1 - tldrs @ abstracts.T
    distance = one(lists["paper_distance"], system=None, level="tldr", other="abstract")
    assert distance["value"] == pytest.approx(distances.diagonal().mean(), abs=1e-5)
    assert distance["between_papers"] == pytest.approx(distances[~np.eye(120, dtype=bool)].mean(), abs=1e-5)
    similarity = one(lists["reference_similarity"], level="tldr")["value"]
    assert similarity == pytest.approx((starts * tldrs[:30]).sum(axis=1).mean(), abs=1e-5)
    assert len(lists["embedding_map"]) == 280
    assert 0 < one(lists["warnings"], about="cut_texts")["value"] < 120

    monkeypatch.setattr(Embedder, "__init__", lambda *_: pytest.fail("the model was loaded again"))
    assert corpus_json(study, "--coherence") == lists
