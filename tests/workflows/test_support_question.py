"""A protocol says which question is support, in any wording or order, and every figure follows that."""

import json
from pathlib import Path

import pytest

from sciread import SciReadError, open_study
from sciread.readers.protocol import read_protocol, write_protocol
from sciread.records.flags import Flag
from sciread.records.option_words import seems_best_first
from sciread.records.protocol import Question
from sciread.records.samples import Drawn, Sample
from sciread.store import flags, labels, reviews
from sciread.workflows.study import connect
from tests.support.builders import label, small_study
from tests.support.driving import annotating, answers

USUAL = "options: [Unsupported, Partial, Supported]"
BEST_FIRST = "options: [Yes, In part, No], support: {Yes: Supported, In part: Partial, No: Unsupported}"
SHUFFLED = "options: [Half, Backed, Wrong], support: {Half: partial, Backed: supported, Wrong: unsupported}"
SPLIT = (
    "options: [Backed, Half, Absent, Refuted],"
    " support: {Backed: Supported, Half: Partial, Absent: Unsupported, Refuted: Unsupported}"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def protocol(settings, name="p.yaml"):
    Path(name).write_text(f"questions:\n  - {{name: grounded, unit: claim, {settings}}}\n")
    return name


def judged(name, settings, texts):
    """A study in which alpha is better than beta. `texts` are each annotator's, from worst to best."""
    study = Path(name)
    outputs = small_study(study, paper_count=12, protocol=protocol(settings))
    entries, claims = [], []
    for index, output in enumerate(outputs):
        for claim in (1, 2):
            degree = (
                min(2, (index // 2 + claim) % 4 + 1) if output.system == "alpha" else (index // 2 * claim) % 2
            )
            for person, own in zip(("ana", "ben"), texts, strict=True):
                entries.append(label(output, claim, person, own[degree], "grounded"))
            entries.append(label(output, claim, "llm", texts[0][degree], "grounded", kind="model"))
            if index < 6:
                entries.append(label(output, claim, "cat", texts[1][degree], "grounded", kind="review"))
            claims.append(Flag(output.key, claim, (index * 7 + claim) % 10 / 10, degree == 0 or index == 2))
    drawn = tuple(Drawn(flag.output, flag.claim, "all") for flag in claims[:12])
    with connect(study) as store:
        labels.append(store, entries)
        flags.put(store, claims)
        reviews.add_sample(store, Sample(12, 0, "", {"all": 48}, drawn))
    return study


def figures(study):
    report = open_study(study).report(resamples=50)
    lists = ("hallucination_rates", "sample_rates", "flagger", "systems", "differences")
    assert all(report[name] for name in lists)
    return (
        {name: [(row["value"], row.get("verdict")) for row in report[name]] for name in lists},
        sorted((row["output"], row["claim"]) for row in report["hallucinations"]),
        [row["verdict"] for row in open_study(study).rows("outputs")],
    )


@pytest.mark.parametrize(
    ("settings", "texts"),
    [
        (BEST_FIRST, [["No", "In part", "Yes"]] * 2),
        (SHUFFLED, [["Wrong", "Half", "Backed"]] * 2),
        (SPLIT, [["Absent", "Half", "Backed"], ["Refuted", "Half", "Backed"]]),
    ],
    ids=["best first", "shuffled", "two of one meaning"],
)
def test_any_wording_and_order_gives_the_figures_of_the_usual_one(settings, texts):
    usual = judged("usual.db", USUAL, [["Unsupported", "Partial", "Supported"]] * 2)
    assert figures(judged("other.db", settings, texts)) == figures(usual)


def test_two_options_count_as_zero_and_one():
    settings = "options: [Yes, No], support: {Yes: Supported, No: Unsupported}"
    report = open_study(judged("s.db", settings, [["No", "No", "Yes"]] * 2)).report(resamples=50)
    assert {row["system"]: row["value"] for row in report["systems"]} == {"alpha": 0.75, "beta": 0}
    rates = {
        (r["system"], r["fault"]): r["value"] for r in report["hallucination_rates"] if r["unit"] == "claim"
    }
    assert rates["alpha", "Unsupported"] == rates["alpha", "Unsupported or Partial"] == 0.25


def test_a_judge_is_compared_by_its_option_where_two_count_the_same():
    study = judged("s.db", SPLIT, [["Absent", "Half", "Backed"]] * 2)
    rows = open_study(study).report(resamples=50)["judge_agreement"]
    assert [row["value"] for row in rows if row["statistic"] == "cohen_kappa"] == [1]


@pytest.mark.parametrize(
    "settings", [BEST_FIRST, SHUFFLED, SPLIT, "options: [1, 2], support: {1: Supported, 2: Unsupported}"]
)
def test_a_printed_protocol_reads_back_the_same(settings):
    read = read_protocol(protocol(settings))
    Path("p.yaml").write_text(write_protocol(read))
    assert read_protocol("p.yaml") == read and read.support


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("options: [Yes, No], support: {Yes: Supported}", "whether No means"),
        ("options: [Yes, No], support: {Yes: Fine, No: Unsupported}", "whether Yes means"),
        ("options: [Yes, No], support: {Ja: Supported, No: Unsupported}", "names Ja"),
        ("options: [Yes, No], support: {Yes: Supported, No: Supported}", "one that does not"),
        ("options: [1, 2, 3], support: {1: Partial, 2: Supported, 3: Unsupported}", "rise or fall"),
        (f"{SPLIT}}}\n  - {{name: b, unit: claim, {SPLIT}", "only one question"),
        (f"{USUAL}}}\n  - {{name: b, unit: output, {SPLIT}", "needs unit: claim"),
    ],
)
def test_a_mapping_that_cannot_be_meant_is_refused(settings, message):
    with pytest.raises(SciReadError, match=message):
        read_protocol(protocol(settings))


@pytest.mark.parametrize(
    ("options", "texts"),
    [
        ("[Not supported, Partly supported, Supported]", ["Not supported", "Partly supported", "Supported"]),
        ("[Yes, In part, No]", ["No", "In part", "Yes"]),
    ],
)
def test_the_report_says_how_to_mark_the_question_and_a_labelled_study_takes_it(cli, options, texts):
    study = judged("s.db", f"options: {options}", [texts] * 2)
    text = " ".join(cli("report", study, "--resamples", 50).stdout.split())
    assert "No question of the protocol is marked as support" in text
    mapping = text[text.index("support: {") :].split("}")[0] + "}"
    cli("protocol", study, protocol(f"options: {options}, {mapping}"))
    assert "marked as support" not in cli("report", study, "--resamples", 50).stdout
    assert figures(study) == figures(judged("usual.db", USUAL, [["Unsupported", "Partial", "Supported"]] * 2))


def test_options_listed_best_first_are_questioned_and_can_be_turned_round(cli):
    def verdicts():
        rows = json.loads(cli("report", study, "--sections", "differences", "--format", "json").stdout)
        return {(row["system"], row["verdict"]) for row in rows["differences"]}

    study = judged("s.db", "options: [Good, Fair, Poor]", [["Poor", "Fair", "Good"]] * 2)
    assert "listed best first" in " ".join(cli("report", study, "--resamples", 50).stdout.split())
    assert "listed best first" in cli("protocol", study, "p.yaml").stderr
    assert verdicts() <= {("beta", "higher"), ("alpha", "lower")}
    assert "best first" not in cli("protocol", study, protocol("options: [Poor, Fair, Good]")).stderr
    assert verdicts() in ({("alpha", "better")}, {("beta", "worse")})


@pytest.mark.parametrize(
    ("prompt", "options", "doubted"),
    [
        ("", "Supported/Unsupported", True),
        ("", "Correct/Partly correct/Incorrect", True),
        ("", "Fully grounded/Not grounded", True),
        ("Is it faithful?", "Yes/No", True),
        ("Is anything hallucinated?", "No/Yes", True),
        ("Is anything hallucinated?", "Yes/No", False),
        ("Is it free of errors?", "No/Yes", False),
        ("Is it long?", "Yes/No", False),
        ("", "Not supported/Supported", False),
        ("", "Major errors/No errors", False),
    ],
)
def test_only_words_that_tell_raise_a_doubt(prompt, options, doubted):
    assert seems_best_first(Question("q", "claim", prompt, tuple(options.split("/")))) == doubted


async def test_the_keys_and_signs_follow_the_meanings():
    small_study(Path("s.db"), claim_count=5, protocol=protocol(SPLIT))
    async with annotating(Path("s.db")) as user:
        await user.press(*"spu1")
        for shown in ("✓ 1", "◐ 2", "✗ 3", "✗ 4", "grounded: Refuted", "u\xa0Absent"):
            await user.until(lambda shown=shown: shown.replace("\xa0", " ") in user.text.replace("\xa0", " "))
    assert answers(Path("s.db")) == [(1, "Backed"), (2, "Half"), (3, "Absent"), (4, "Refuted")]
