import random

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from benchmarks.sample import simulate
from sciread import SciReadError, open_study
from sciread.flags import risk
from sciread.records.flags import Flag, Passage, Reason
from sciread.records.labels import Mark
from sciread.records.papers import Paper
from sciread.records.scope import Scope
from sciread.reports.rows import select
from sciread.screens.annotating.compare import CompareScreen
from sciread.stats import sampling
from sciread.store import flags, labels, reviews, scores, settings
from sciread.workflows.annotating import review
from sciread.workflows.annotating.compare import Comparison
from sciread.workflows.study import connect
from tests.support.builders import label, listed, make_study, small_study
from tests.support.driving import judging, saved, showing


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study.db"


@pytest.fixture
def outputs(study):
    """Sixty claims whose risk rises from first to last. The last twenty are flagged."""
    made = small_study(study, paper_count=15)
    claims = [(output, claim) for output in made for claim in (1, 2)]
    evidence = (Passage("abstract", 0, 8, "We prune"),)
    with connect(study) as store:
        for n, (output, claim) in enumerate(claims):
            reason = Reason("number" if n % 2 else "entity", f"reason {n}")
            flags.put(store, [Flag(output.key, claim, n / 60, n >= 40, (reason,), evidence, "checks=1")])
    return made


def add(study, given):
    with connect(study) as store:
        labels.append(store, given)


async def test_triage_goes_riskiest_first_and_resumes(study, outputs):
    async with judging(review.triage(study, "lead")) as user:
        await user.sees("reason 59")
        assert "1 of 20" in user.text
        await user.sees("▌We prune")  # Evidence follows the first frame.
        await user.press(*"us")
        await user.sees("reason 57")
    assert [(g.output, g.claim, g.kind, g.value) for g in saved(study)] == [
        (outputs[-1].key, 2, "review", "Unsupported"), (outputs[-1].key, 1, "review", "Supported"),
    ]  # fmt: skip
    async with judging(review.triage(study, "lead", Scope([("system", "beta")]), ["entity"])) as user:
        await user.sees("reason 54")
        assert "2 of 5" in user.text
    report = open_study(study).report(resamples=100)
    assert report["hallucination_rates"] == report["sample_rates"] == []  # Triage gives no rate.
    (found,) = report["hallucinations"]
    assert (found["text"], found["evidence"]) == ("Text 2 on p15 makes claim 2.", "We prune")
    verdicts = [row["verdict"] for row in open_study(study).rows("outputs")]
    assert verdicts == ["not reviewed"] * 29 + ["unsupported"]


@pytest.mark.parametrize(
    ("keys", "found"), [("ss", "judged 0 Unsupported and 0"), ("pu", "judged 1 Unsupported and 1")]
)
async def test_the_report_says_what_a_review_found_also_if_nothing(cli, study, outputs, keys, found):
    async with judging(review.triage(study, "lead")) as user:
        await user.sees("reason 59")
        await user.press(*keys)
    assert (
        f"Of 2 claims reviewed, people {found} Partial."
        in cli("report", study, "--format", "markdown").stdout
    )


def test_a_reviewed_claim_stays_in_that_count_when_it_is_adjudicated(cli, study, outputs):
    first, second, other = outputs[:3]
    add(study, [label(each, 1, "lead", "Unsupported", kind="review") for each in (first, second)])
    add(study, [label(each, 1, "lead", "Unsupported", kind="adjudication") for each in (first, other)])
    said = cli("report", study, "--format", "markdown").stdout
    assert "Of 2 claims reviewed, people judged 2 Unsupported" in said


async def test_a_sample_is_stored_and_counts_only_up_to_its_first_gap(study, outputs):
    async with judging(review.sample(study, "lead", 30)) as user:
        await user.press(*"us" * 10, "n", "u")
        await user.sees("21 of 30")
        await user.sees("21 done")
    review.sample(study, "other", 30).close()
    with connect(study) as store:
        (sample,) = reviews.samples(store)
    assert sum(sample.strata.values()) == 60 and len(set(sample.claims)) == 30
    by_stratum = {
        name: [n % 2 == 0 for n, c in enumerate(sample.claims[:20]) if c.stratum == name]
        for name in sample.strata
    }
    expected = sum(size / 60 * np.mean(by_stratum[name]) for name, size in sample.strata.items())
    report = open_study(study).report(resamples=100)
    (rate,) = select(report["sample_rates"], system=None, fault="Unsupported")
    assert (rate["value"], rate["n"]) == (pytest.approx(expected), 20)
    assert {row["basis"] for row in report["flagger"]} == {"the sample"}


@pytest.mark.parametrize("answered", [100, 40])
def test_the_samples_rate_is_unbiased_and_its_interval_covers(answered):
    truth, estimates = simulate(rate=0.16, answered=answered, trials=600)
    values = [estimate.value for estimate in estimates if estimate.value is not None]
    assert abs(np.mean(values) - truth) < 3 * np.std(values) / len(values) ** 0.5
    assert 0.925 < np.mean([e.low <= truth <= e.high for e in estimates if e.value is not None]) < 0.985


def test_finding_nothing_is_never_certain_and_an_unseen_stratum_gives_no_rate():
    none = sampling.stratified_rate({"a": 900, "b": 100}, {"a": [0] * 30, "b": [0] * 20})
    assert none.value == none.low == 0 and 0.05 < none.high < 0.15
    assert "'b'" in sampling.stratified_rate({"a": 900, "b": 100}, {"a": [0] * 30}).reason


async def test_adjudicating_shows_everyone_and_leaves_kappa_alone(study, outputs):
    add(study, [label(o, 1, name, "Supported") for o in outputs[:6] for name in ("ana", "ben")])
    add(
        study,
        [
            label(outputs[0], 2, "ana", "Partial", note="too strong"),
            label(outputs[0], 2, "ben", "Unsupported"),
        ],
    )
    before = open_study(study).report(resamples=100)
    async with judging(review.disagreements(study, "lead"), size=(80, 24)) as user:
        await user.sees("ana: Partial ✎ too strong")
        assert "ben: Unsupported" in user.text and "1 of 1" in user.text
        await user.press("c", *"fine", "enter", "s")
        await user.sees("All done")
    after = open_study(study).report(resamples=100)
    assert (saved(study)[-1].kind, saved(study)[-1].note) == ("adjudication", "fine")
    assert after["agreement"] == before["agreement"]
    rates = [
        select(r["hallucination_rates"], system=None, unit="claim", fault="Unsupported")[0]
        for r in (before, after)
    ]
    assert [rate["value"] for rate in rates] == [pytest.approx(0.5 / 7), 0]
    with pytest.raises(SciReadError, match="no open disagreement"):
        review.disagreements(study, "someone else")


def test_the_flagger_is_judged_on_blind_labels_as_scikit_learn_would(study, outputs):
    rng = random.Random(0)
    claims = [(output, claim) for output in outputs for claim in (1, 2)]
    faulty = [rng.random() < n / 60 for n in range(60)]
    for (output, claim), bad in zip(claims, faulty, strict=True):
        spans = (Mark(*output.claims[claim - 1], "number"),) if bad else ()
        value = "Unsupported" if bad else "Supported"
        add(study, [label(output, claim, "ana", value, scores_seen="no", spans=spans)])
        add(study, [label(output, claim, "ben", "Partial", scores_seen="yes")])
    report = open_study(study).report(resamples=200)
    found = {row["statistic"]: row for row in select(report["flagger"], fault="Unsupported or Partial")}
    flagged = [n >= 40 for n in range(60)]
    assert found["precision"]["value"] == pytest.approx(precision_score(faulty, flagged))
    assert found["recall"]["value"] == pytest.approx(recall_score(faulty, flagged))
    assert found["auc"]["value"] == pytest.approx(roc_auc_score(faulty, range(60)))
    assert found["auc"]["low"] < found["auc"]["value"] < found["auc"]["high"] < 1
    assert found["auc"]["basis"] == "blind labels"
    assert sum(row["value"] for row in select(report["error_kinds"], kind="number")) == sum(faulty)


async def test_systems_stand_side_by_side_with_the_reference(study, outputs):
    add(study, [label(outputs[3], 1, "ana", "Unsupported")])
    async with showing(CompareScreen(Comparison(study, "lead"))) as user:
        await user.sees("Pruning model 1 costs little accuracy.")
        await user.press("n")
        await user.sees("✗  Text 2 on p2")
        assert "alpha" in user.text and "beta" in user.text and "Text 1 on p2" in user.text


def test_reviews_are_closed_to_someone_with_blind_work_left(study, outputs):
    add(study, [label(outputs[0], 1, "ana", "Supported")])
    with connect(study) as store:
        settings.put(store, "blind", True)
    for start in (review.triage, review.disagreements, Comparison):
        with pytest.raises(SciReadError, match="still has blind work"):
            start(study, "ana")
    review.triage(study, "lead").close()


async def test_a_blind_study_is_adjudicated_blind(study, outputs):
    add(study, [label(outputs[-1], 1, "ana", "Partial"), label(outputs[-1], 1, "ben", "Supported")])
    for blind in (False, True):
        with connect(study) as store:
            settings.put(store, "blind", blind)
        async with judging(review.disagreements(study, "lead")) as user:
            await user.sees("ana: Partial")
            assert ["beta" in user.text, "⚑" in user.text] == [not blind] * 2


async def test_the_report_says_what_part_of_a_sample_a_rate_rests_on(study, outputs, cli):
    async with judging(review.sample(study, "lead", 20)) as user:
        await user.press("x", *"us" * 9, "s")
        await user.sees("All done")
    with connect(study) as store:
        (sample,) = reviews.samples(store)
    own = {output.key for output in outputs if output.system == "beta"}
    inside = sum(drawn.output in own for drawn in sample.claims)

    def report(*options):
        return cli("report", study, "--format", "markdown", "--resamples", "50", *options).stdout

    whole = report()
    assert "from a random sample (20 of 20 answered) of 60 claims" in whole
    assert "nothing to check: 1." in whole and "1 review answer of can't tell" in whole
    assert "A random sample of 20 of 60 claims was drawn" in whole and "no labels yet" not in whole
    assert f"from the {inside} claims of these outputs in a random sample" in report("--systems", "beta")
    assert "20 of 20 claims reviewed" in cli("status", study).stdout
    told = []
    review.sample(study, "lead", 25, tell=told.append).close()
    assert "--sample 20 --seed 0 resumes" in told[-1]


def test_status_counts_the_disagreements_that_a_review_would_show(study, outputs, cli):
    add(study, [label(o, 1, "ana", "Partial") for o in outputs[:4]])
    add(
        study,
        [label(o, 1, "ben", "Supported") for o in outputs[:3]] + [label(outputs[3], 1, "ben", "Partial")],
    )
    add(study, [label(outputs[0], 1, "chair", "Partial", kind="adjudication")])
    session = review.disagreements(study, "lead")
    assert session.worklist.total == 2
    session.close()
    assert "2 units not adjudicated" in cli("status", study).stdout


def test_claims_that_could_not_be_judged_or_checked_are_owned_up_to(study, outputs, cli):
    add(study, [label(o, c, "ana", "Supported") for o in outputs[1:] for c in (1, 2)])
    add(study, [label(outputs[0], 1, "ana", "Supported"), label(outputs[0], 2, "ana", "NA")])
    add(study, [label(outputs[1], 1, "chair", "NA", kind="adjudication")])
    with connect(study) as store:
        scores.declare(store, risk.measures("checks"))
        found = [Flag(outputs[0].key, 1, 0.2, False), Flag(outputs[0].key, 2, None, False)]
        scores.put(store, risk.output_scores(outputs[0].key, found, "checks"))
    text = cli("report", study, "--format", "markdown", "--resamples", "50").stdout
    assert "None of the 30 outputs has a claim that is less than Supported" in text
    assert "by its worst claim, leaving out can't tell" in text
    assert "We left out 1 answer and 1 adjudicated unit of" in text
    assert "leaves out claims that could not be checked in 1 output" in text and "cut)" not in text


def test_flags_of_two_kinds_give_no_headline_figure(study, outputs, cli):
    values = ("Supported", "Unsupported")
    add(study, [label(output, 1, "ana", values[n % 2]) for n, output in enumerate(outputs)])
    assert "The flags caught" in cli("report", study, "--sections", "hallucinations").stdout
    with connect(study) as store:
        flags.put(store, [Flag(outputs[-1].key, 1, 0.9, True, (), (), "checks=1|nli=other")])
    told = " ".join(cli("report", study, "--sections", "hallucinations").stdout.split())
    assert "The flags caught" not in told and "not of a random part" in told


def test_the_report_says_where_no_passage_matches(study, cli):
    paper = Paper("odd", title="On whales and experts", abstract="We prune experts.")
    stray = listed(paper, ["Whales sing in cold water."])
    add(make_study(study, [paper], [stray]), [label(stray, 1, "ana", "Unsupported")])
    told = cli("report", study, "--sections", "hallucinations", "--format", "markdown").stdout
    assert "No passage matches." in told and paper.title not in told
