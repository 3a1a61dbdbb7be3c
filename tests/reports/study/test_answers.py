"""The three answers that open a report, and support as a share of claims."""

import re
from dataclasses import replace

import pytest

from sciread.reports.document import Forest, Table
from sciread.reports.study.basis.bands import ALPHA, CORRELATION, KAPPA
from sciread.workflows.annotating.demo import prepare
from sciread.workflows.reporting.report import ALL_SECTIONS, ReportOptions, build_report
from tests.support.invented import CLARITY, SUPPORT, lists, only, prose, select

QUESTIONS = ["Do annotators agree?", "Which system is better?", "Which metric can be trusted?"]


def findings(path, **options):
    return build_report(path, ReportOptions(resamples=500, **options)).sections[0].blocks


def test_three_answers_come_first_each_with_its_table_and_then_the_cautions_shortest_first(invent):
    study = invent(papers=30).score("m")
    study.rate("ana", outputs=study.outputs[3:] + study.outputs[:2], scores_seen="yes").rate(
        "ben", outputs=study.outputs[3:30]
    )
    report = build_report(study.save(), ReportOptions(resamples=500))
    top = report.sections[0].blocks
    tables = {
        block.name for section in report.sections for block in section.blocks if isinstance(block, Table)
    }
    assert [each.lead for each in top[:3]] == QUESTIONS
    assert all(each.table in tables for each in top[:3])
    cautions = [each for each in top if each.tone == "warning"]
    assert len(cautions) > 2
    assert top[3 : 3 + len(cautions)] == sorted(cautions, key=lambda each: len(each.text))


def test_the_demo_names_its_systems_and_metrics(tmp_path):
    prepare(tmp_path / "demo.db")
    _, systems, metrics, *_ = findings(tmp_path / "demo.db")
    assert re.search("cannot be told apart.* careful-small comes first.* may be chance", systems.text)
    assert "too early to say of rouge1" in metrics.text


@pytest.mark.parametrize(
    ("bands", "value", "word", "number"),
    [
        (ALPHA, 0.7964, "passable", "0.796"),
        (ALPHA, 0.8, "good", "0.80"),
        (ALPHA, 0.6662, "poor", "0.666"),
        (KAPPA, 0.403, "only fair", "0.40"),
        (KAPPA, 0.407, "moderate", "0.41"),
        (KAPPA, -0.2, "no better than chance", "-0.20"),
        (CORRELATION, 0.398, "weakly", "0.398"),
    ],
)
def test_a_number_is_never_rounded_into_another_band_than_its_word(bands, value, word, number):
    assert (bands.word(value), bands.number(value)) == (word, number)


def rate_by_system(study, question, merit):
    """Adds ana's answers to a question on which each system's quality is its merit plus the paper's ease."""
    for output in study.outputs:
        value = merit[output.system] + int(output.id[1:4]) % 3 - 1
        study.answer(output, "ana", str(value))
        study.labels[-1] = replace(study.labels[-1], question=question)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((4, 2, 2, 2), (4, 2, 2, 2), "a is significantly better than every other system on one and two"),
        ((4, 2, 2, 2), (3, 3, 3, 3), "every other system on one .*. No one system is clearly best on two"),
        ((4, 2, 2, 2), (2, 4, 2, 2), "no system leads throughout .*: a leads on one; b leads on two"),
        (
            (4, 4, 2, 2),
            (4, 4, 2, 2),
            "[ab] and [ab] lead: they are the only systems that no other beats on one or two",
        ),
        ((4, 4, 4, 2), (3, 3, 3, 3), "only d falls behind"),
        ((3, 3, 3, 3), (3, 3, 3, 3), "the systems cannot be told apart on one or two"),
    ],
)
def test_the_leading_group_over_several_questions(invent, first, second, expected):
    study = invent(systems="abcd")
    for question, merits in (("one", first), ("two", second)):
        rate_by_system(study, question, dict(zip("abcd", merits, strict=True)))
    path = study.save(questions=[replace(CLARITY, name=name) for name in ("one", "two")])
    assert re.search(expected, findings(path)[1].text)


def test_the_winners_interval_allows_for_having_been_picked(cli, invent):
    study = invent(systems=[f"s{n}" for n in range(8)]).rate("ana")
    (best,) = [each for each in lists(cli, study.save())["systems"] if "low_as_best" in each]
    assert best["low_as_best"] < best["low"] < best["high"] < best["high_as_best"]
    assert (
        f"[{best['low_as_best']:.2f}, {best['high_as_best']:.2f}] on a scale from 1 to 5"
        in findings(study.path)[1].text
    )


def test_of_many_useless_metrics_none_is_named_and_none_draws_advice(cli, invent):
    study = invent(papers=40).rate("ana", "ben")
    for number in range(60):
        study.score(f"junk{number}", lambda output: study.random.normal())
    pooled = select(
        lists(cli, study.save(), "--sections", "metrics")["correlations"],
        level="pooled",
        statistic="spearman",
    )
    assert any(each["low"] > 0 for each in pooled)
    assert any(each["high"] < 0 for each in pooled)
    top = findings(study.path)
    assert top[2].text == "None: no metric clearly follows people on clarity."
    assert not [each for each in top if "junk" in each.text]


def test_metrics_that_cannot_be_told_apart_are_named_together_and_the_ceiling_says_what_it_is(cli, invent):
    path = (
        invent()
        .rate("ana", "ben", "cy")
        .score("m", noise=0.3)
        .score("n", noise=0.3)
        .score("poor", noise=3)
        .save()
    )
    assert re.search(
        r"[mn] follows people .*, and cannot be told apart from [mn]\. Schober", findings(path)[2].text
    )
    assert re.search(r"One annotator reaches 0\.\d\d against the mean of the others", prose(cli, path))


def test_kendalls_tau_is_not_read_by_a_scale_for_other_coefficients(invent):
    path = invent().rate("ana").score("m").save()
    assert findings(path, statistic="kendall")[2].text == findings(path)[2].text


def test_support_is_read_as_a_share_of_claims_and_the_rows_keep_their_values(cli, invent):
    study = invent(papers=20, systems=["a", "b"], claims=4)
    for output in study.outputs:
        answers = [
            "Supported",
            "Supported",
            "Partial",
            "Supported" if output.system == "a" else "Unsupported",
        ]
        for claim, answer in enumerate(answers, 1):
            study.answer(output, "ana", answer, claim)
    found = lists(cli, study.save(questions=[SUPPORT]))
    assert (only(found["systems"], system="a")["value"], only(found["differences"])["value"]) == (1.75, 0.5)
    text = prose(cli, study.path, "--sections", "all", "--resamples", 500)
    assert re.search(r"87\.5% \[.*\] of claims supported, counting Partial as half", text)
    assert "25.0%" in text.partition("Differences between systems")[2]
    assert not re.search(r"1\.75|1\.25|make up", text)
    assert "Each of the 40 outputs has a claim that is less than Supported" in text
    sections = build_report(study.path, ReportOptions(ALL_SECTIONS, resamples=50)).sections
    (forest,) = [block for section in sections for block in section.blocks if isinstance(block, Forest)]
    assert (forest.axis, forest.estimates[0][1]) == ("% of claims supported", 87.5)


def test_groups_of_one_system_each_are_named_as_the_reason_for_no_verdict(desk):
    texts = {"short": "Moss grows.", "long": "Moss grows on roofs."}
    rows = [
        {
            "source": f"Paper {n}.",
            "reference": "Moss grows on roofs.",
            "system": name,
            "size": name,
            "output": text,
        }
        for n in range(3)
        for name, text in texts.items()
    ]
    desk.take("outputs", rows)
    desk.cli("score", "s.db", "--metrics", "rouge1")
    said = desk.cli("report", "s.db", "--by", "size", "--format", "markdown").stdout
    assert "within each size, and each has only one" in said
