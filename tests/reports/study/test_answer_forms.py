"""Answers of several options and of free text, a protocol's own kinds of error, and all kinds in one report."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from sciread.records.labels import EQUAL_TEXTS, Mark
from sciread.reports.renderers import FORMATS, render
from sciread.workflows.reporting.report import ALL_SECTIONS, ReportOptions, build_report
from tests.reports.study.voting import BETTER, COVERED, FAULTS, MEND, WHY, Voting
from tests.support.invented import CLARITY, SUPPORT, lists, only, prose, select


@pytest.fixture
def study(tmp_path):
    return Voting(tmp_path / "study.db", papers=8, systems=("a", "b"))


def test_each_of_several_options_has_a_share_and_an_agreement(cli, study):
    chosen = study.random.random((2, 16, 3)) < [0.6, 0.3, 0]
    for name, own in zip(("ana", "ben"), chosen, strict=True):
        for output, picks in zip(study.outputs, own, strict=True):
            study.tell(output, name, "faults", np.array(FAULTS.options)[picks].tolist())
    study.tell(study.outputs[0], "cy", "faults", "NA").tell(study.outputs[1], "cy", "faults", ["Gone"])
    found = lists(cli, study.save(questions=(FAULTS,)))
    for index, option in enumerate(FAULTS.options[:2]):
        shares = select(found["labels"], question="faults", label=option, annotator=None)
        expected = chosen[:, :, index].mean(), chosen[:, ::2, index].mean(), chosen[:, 1::2, index].mean()
        assert [each["value"] for each in shares] == pytest.approx(expected)
        assert all(each["low"] < each["high"] for each in shares)
        kappa = only(
            found["agreement"], question="faults", option=option, annotators=None, statistic="cohen_kappa"
        )
        assert kappa["value"] == pytest.approx(cohen_kappa_score(*chosen[:, :, index]))
    none = only(found["labels"], label="None of these", annotator=None, system=None)
    assert none["value"] == (~chosen.any(2)).mean()
    gaps = sorted((chosen[0] != chosen[1]).mean(1), reverse=True)
    assert [each["value"] for each in found["disagreements"]] == pytest.approx([gap for gap in gaps if gap])
    text = prose(cli, study.path)
    assert "Left out: 1 label with a question or option" in text and "(NC): 1 answer." in text
    assert "faults: Wordy" in cli("plan", study.path).stdout


def test_free_text_is_listed_and_counted_as_work_and_in_no_statistic(cli, study):
    first, second = study.outputs[:2]
    study.tell(first, "ana", "mend", "Ask Ben.", note="Sure.").tell(first, "ben", "mend", "NA")
    study.tell(second, "llm", "mend", "Shorter.", kind="model").say(
        second, first, "ben", "B is ana's", question="why"
    )
    path = study.score("mend_score").save(questions=(MEND, WHY))
    found, text = lists(cli, path, "--anonymous"), prose(cli, path)
    assert [
        (each["output"], each.get("other"), each["annotator"], each["text"]) for each in found["text_answers"]
    ] == [
        (first.id, None, "A", "Ask B."),
        (second.id, first.id, "B", "B is A's"),
    ]
    assert only(found["comments"])["label"] == "Ask B."
    assert found["agreement"] == found["labels"] == found["judge_agreement"] == []
    assert "2 annotators gave 3 labels to 2 outputs" in text and "protocol lacks" not in text
    assert "Answers in words: 1 to mend and 1 to why" in text


def test_the_kinds_of_error_are_the_protocols_and_any_others_that_were_marked(cli, study):
    study.answer(study.outputs[0], "ana", "Partial", 1, spans=(Mark(0, 5, "dose"), Mark(6, 7, "number")))
    found = lists(cli, study.save(questions=(SUPPORT,), error_kinds=("drug", "dose")))
    assert [(each["kind"], each["value"]) for each in found["error_kinds"]] == [
        ("drug", 0),
        ("dose", 1),
        ("number", 1),
    ]


def every_kind(study):
    on_claims, on_points = (
        replace(FAULTS, name="errors", unit="claim"),
        replace(MEND, name="add", unit="point"),
    )
    for name, kind in (("ana", "independent"), ("ben", "independent"), ("llm", "model")):
        study.compare(name, kind=kind).rate(name, claims=True, kind=kind)
        for output in study.outputs:
            study.cover(output, name, *study.random.choice(COVERED.options, 3).tolist(), kind=kind)
            for question, claim in (("faults", 0), ("errors", 1)):
                study.tell(
                    output, name, question, ["Wordy", "Rude"][: study.opinion(output) % 3], claim, kind=kind
                )
    study.tell(study.outputs[0], "ana", "add", "=1+1 <script> \\end{table} 5% & [red]so", point=2)
    return study.score("m"), (BETTER, WHY, SUPPORT, on_claims, COVERED, on_points, CLARITY, FAULTS, MEND)


def test_every_kind_in_every_format_keeps_users_text_as_text(study):
    study, questions = every_kind(study)
    report = build_report(
        study.save(questions=questions), ReportOptions(ALL_SECTIONS, resamples=50, anonymous=True)
    )
    assert not report.notices
    texts = {name: render(report, name) for name in FORMATS}
    assert all("ana" not in text.split() and "Wordy" in text for text in texts.values())
    assert "&lt;script&gt;" in texts["html"] and "<script>" not in texts["html"]
    assert "'=1+1" in texts["csv"] and "[red]so" in texts["terminal"]
    assert "5\\% \\&" in texts["latex"] and "> \\end{table}" not in texts["latex"]


@pytest.mark.parametrize(
    ("question", "value"),
    [(FAULTS, ["Wordy"]), (replace(FAULTS, multiple=False), "Wordy"), (MEND, "Less.")],
)
def test_a_question_that_ranks_nothing_promises_no_ranking(cli, study, question, value):
    for output in study.outputs[:4]:
        study.tell(output, "ana", question.name, value).tell(output, "ben", question.name, value)
    text = prose(cli, study.save(questions=(question,)))
    assert text.count("It cannot be said, however many labels are given") == 2 and "yet" not in text
    if not question.text:
        assert "estimated only for ordered options" in " ".join(cli("plan", study.path).stdout.split())


def test_no_figure_of_the_new_kinds_depends_on_the_order_of_import(cli, tmp_path):
    reports = []
    for name, step in (("a.db", 1), ("b.db", -1)):
        study, questions = every_kind(Voting(tmp_path / name, papers=4))
        study.papers, study.outputs, study.labels = (
            study.papers[::step],
            study.outputs[::step],
            study.labels[::step],
        )
        reports.append(lists(cli, study.save(questions=questions), "--by", "venue"))
    assert reports[0] == reports[1]


@pytest.mark.parametrize("seed", range(8))
def test_any_scatter_of_answers_gives_a_report(cli, tmp_path, seed):
    study, questions = every_kind(Voting(tmp_path / "study.db", papers=2, tasks=("summary", "tldr")))
    random, kept = np.random.default_rng(seed), {}
    for label in (study.labels[n] for n in random.choice(len(study.labels), 3 * (seed + 1) ** 2)):
        changes = {
            "kind": str(random.choice(["independent"] * 3 + ["adjudication", "review", "model"])),
            "value": [label.value, label.value, label.value, "NA", None][random.integers(5)],
            "others_seen": str(random.choice(["no", "no", "yes"])),
            "scores_seen": str(random.choice(["no", "yes"])),
            "shown": EQUAL_TEXTS * bool(label.other and label.value == "Tie"),
            "note": "Hm." * (random.random() < 0.2),
        }
        kept[label.id] = replace(label, **changes)
    study.labels = list(kept.values())
    found = lists(cli, study.save(questions=questions), *[(), ("--by", "venue")][seed % 2], "--resamples", 10)
    rates = select(found["preferences"], statistic="win_rate")
    assert sum(each["value"] * each["n"] for each in rates) == pytest.approx(
        sum(each["n"] for each in rates) / 2
    )
    assert "nan" not in prose(cli, study.path, "--resamples", 10).split()
