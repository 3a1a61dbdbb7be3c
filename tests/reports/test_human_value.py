"""Which labels decide a unit: the same in the export, the list of hallucinations and the rates."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread import open_study
from sciread.readers.protocol import read_protocol
from sciread.records.labels import LABEL_KINDS, Label
from sciread.reports.human_value import unit_verdicts
from sciread.store import labels
from sciread.workflows.study import connect
from tests.support.builders import label, small_study

U, P, S = "Unsupported", "Partial", "Supported"
IND, REV, ADJ = "independent", "review", "adjudication"


def study_with(tmp_path, answers):
    """One claim, answered by a new person each time and each time later."""
    (output,) = small_study(tmp_path / "s.db", paper_count=1, systems=["a"], claim_count=1)
    with connect(tmp_path / "s.db") as store:
        for n, (kind, value) in enumerate(answers, 1):
            labels.append(
                store, [label(output, 1, f"r{n}", value, kind=kind, time=f"2026-01-0{n}T00:00:00Z")]
            )
    return open_study(tmp_path / "s.db")


@pytest.mark.parametrize(
    ("answers", "verdict", "decided_by", "unsupported_rate"),
    [
        ([(IND, S), (ADJ, U), (REV, P), (REV, P)], U, ADJ, 1),
        ([(IND, U), (ADJ, S), (REV, U)], S, ADJ, 0),
        ([(IND, S), (IND, S), (REV, U)], U, REV, 0),
        ([(IND, U), (IND, U), (IND, S), ("model", S), ("model", S)], U, IND, 2 / 3),
        ([(IND, U), (IND, S)], "disputed", IND, 0.5),
        ([(IND, "NA"), (IND, "NA"), (IND, P)], P, IND, 0),
        ([(IND, S), (ADJ, S), (ADJ, S), (ADJ, U)], U, ADJ, 1),
        ([(IND, U), (ADJ, U), (ADJ, S)], S, ADJ, 0),
    ],
)
def test_an_adjudication_overrules_a_review_and_a_review_the_annotators(
    tmp_path, answers, verdict, decided_by, unsupported_rate
):
    study = study_with(tmp_path, answers)
    (exported,) = study.rows("outputs")
    assert exported["claims"][0]["verdict"] == verdict
    report = study.report(resamples=100)
    confirmed = [(row["label"], row["decided_by"]) for row in report["hallucinations"]]
    assert confirmed == ([(verdict, decided_by)] if verdict in (U, P) else [])
    rate = next(row for row in report["hallucination_rates"] if (row["unit"], row["fault"]) == ("claim", U))
    assert rate["value"] == pytest.approx(unsupported_rate, abs=1e-6)  # A review never enters a rate.


@pytest.mark.parametrize("abstention", ["NA", "NC"])
def test_a_disagreement_that_is_adjudicated_as_an_abstention_says_so(tmp_path, abstention):
    report = study_with(tmp_path, [(IND, U), (IND, S), (ADJ, abstention)]).report(resamples=100)
    assert [row["adjudicated"] for row in report["disagreements"]] == [abstention]
    assert report["hallucinations"] == []


@given(
    st.lists(st.tuples(st.integers(1, 3), st.sampled_from(LABEL_KINDS), st.sampled_from([U, S]))),
    st.randoms(),
)
def test_verdicts_follow_the_rule_as_the_manual_words_it_in_any_order(answers, random):
    entries = [
        Label("o", claim, f"r{n}", "support", value, kind, time=f"{2000 + n}-01-01T00:00:00Z")
        for n, (claim, kind, value) in enumerate(answers)
    ]
    expected = {}
    for unit in {entry.unit for entry in entries}:
        said = {
            kind: [e.value for e in entries if (e.unit, e.kind) == (unit, kind)] for kind in (ADJ, REV, IND)
        }
        if votes := said[ADJ][-1:] or said[REV] or said[IND]:
            expected[unit] = "disputed" if votes.count(U) == votes.count(S) else max(votes, key=votes.count)
    random.shuffle(entries)
    found = unit_verdicts(entries, read_protocol("support").support)
    assert {unit: verdict.value for unit, verdict in found.items()} == expected
