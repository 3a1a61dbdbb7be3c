"""Errors of meaning that share nearly every word with their source, and sound claims that look like errors."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.flags.checks import OutputClaims, examine_all
from sciread.flags.risk import make_flag
from sciread.records.papers import Paper, Work
from sciread.text.sources import SourcePart
from sciread.text.statements import read_statements
from tests.flags import test_checks
from tests.flags.test_checks import FILLER, assert_flagged_for
from tests.support.builders import listed

TRIAL = (
    "We ran a trial of kelp mulch against straw in 64 orchards. "
    "There was no significant difference in fruit yield between kelp and straw. "
    "Soil moisture was significantly higher with kelp. "
    "Leaf scab was alike in both (14% vs 15%, p = 0.62). "
    "Root depth correlated with rainfall (r = −0.37). "
    "Each tree got 250 mL of extract, and was watched for 24 months. "
    "The effect of pruning had p = 0.003. "
    "Kelp raised worm counts by 18%. "
    "We picked 31 400 apples. "
    "Nets can be used to keep birds off young trees. "
    "Hedge height was associated with lower frost damage. "
    "Total soluble solids (TSS) were measured at harvest. "
    "Bees were not counted, but wasps damaged the ripe fruit."
)


def flag(claim, source, related=()):
    """The flag of a claim that was given in a list."""
    (read,) = read_statements(listed(Paper("p"), [claim]), related)
    return test_checks.flag(read, source, related)


@pytest.fixture(params=[TRIAL, f"{FILLER} {TRIAL}"], ids=["abstract", "full text"])
def source(request):
    return request.param


@pytest.mark.parametrize(
    ("claim", "kind", "marked", "reason"),
    [
        ("Fruit yield was significantly higher with kelp than straw.", "negation", "significantly", "no significant"),
        ("Soil moisture did not differ between kelp and straw.", "negation", "not differ", "“significantly”"),
        ("Kelp significantly reduced leaf scab.", "negation", "significantly", "p = 0.62"),
        ("Root depth correlated with rainfall (r = 0.37).", "number", "0.37", "−0.37"),
        ("Each tree got 250 L of extract.", "number", "250 L", "250 mL"),
        ("Each tree was watched for 24 weeks.", "number", "24 weeks", "24 months"),
        ("Kelp raised worm counts by 18-fold.", "number", "18-fold", "18%"),
        ("Nets are the only way to keep birds off young trees.", "overclaim", "the only", "rules out nothing else"),
        ("Hedge height causes lower frost damage.", "overclaim", "causes", "only “associated with”"),
        (
            "Soil moisture was significantly higher with kelp, and fruit yield was significantly higher too.",
            "negation", "significantly", "no significant",
        ),
    ],
)  # fmt: skip
def test_an_error_of_meaning_is_flagged_and_named(source, claim, kind, marked, reason):
    assert_flagged_for(flag(claim, source), claim, kind, marked, reason)


@pytest.mark.parametrize(
    "claim",
    [
        "Fruit yield did not differ between kelp and straw.",
        "Soil moisture was significantly higher with kelp, but there was no significant difference in fruit yield.",
        "Root depth correlated with rainfall (r = -0.37).",
        "Each tree got 0.25 L of extract.",
        "Each tree was watched for 2 years.",
        "The effect of pruning had p < 0.01.",
        "We picked 31,400 apples.",
        "Hedge height was linked to lower frost damage.",
        "Wasps damaged the ripe fruit.",
        "TSS were measured at harvest.",
        "Soil moisture (SM) was significantly higher with kelp.",
        "Soil moisture was higher with kelp (4, 7).",
        "Kelp raised worm counts by 18% [Source 2].",
        "Kelp raised worm counts by 18% (PMID: 3141592).",
        "Kelp \\emph{raised} worm counts by 18\\% \\cref{tab:worms}.",
        "Main Agronomic Outcomes: Kelp raised worm counts by 18%.",
        "**Soil Life and Biodiversity**: Kelp raised worm counts by 18%.",
        "3. Effects on soil life: Kelp raised worm counts by 18%.",
    ],
)
def test_a_sound_claim_has_no_doubt_against_it(source, claim):
    found = flag(claim, source)
    assert not found.flagged
    assert {reason.kind for reason in found.reasons} <= {"wording", "unchecked"}


def test_a_name_in_a_heading_is_still_checked():
    found = flag("KelpNet Results: Kelp raised worm counts by 18%.", TRIAL)
    assert found.flagged and "KelpNet" in found.reasons[0].text


def test_an_acronym_may_be_defined_by_another_claim_of_the_output():
    def last_flag(*claims):
        return make_flag(examine_all([OutputClaims(claims, (SourcePart("source", TRIAL),))])[0][-1])

    used = "Hedge height was associated with HFD."
    assert last_flag(used).flagged
    assert not last_flag("We study hedge frost damage (HFD).", used).flagged


WORKS = (
    Work("Mulch", "Seaweed mulch keeps orchard soil moist through dry summers.", ("Ann Lee",), 2020),
    Work("Birds", "Fine nets protect ripening cherries from starlings.", ("Di Park",), 2018),
)


@pytest.mark.parametrize(
    ("claim", "blamed"),
    [
        ("Fine nets protect ripening cherries from starlings (Lee, 2020).", ["Lee, 2020"]),
        ("Lee (2020) finds that fine nets protect ripening cherries from starlings.", ["Lee (2020)"]),
        ("Fine nets protect ripening cherries from starlings (Lee, 2020; Park, 2018).", []),
        ("Seaweed mulch keeps orchard soil moist [1], and fine nets protect ripening cherries [2].", []),
        ("Seaweed mulch keeps orchard soil moist [1], and fine nets protect ripening cherries [1].", ["1"]),
    ],
)
def test_each_cited_statement_is_held_against_that_works_abstract(claim, blamed):
    found = flag(claim, TRIAL, WORKS)
    reasons = [each for each in found.reasons if each.kind == "citation"]
    assert [claim[each.start : each.end].strip("[]") for each in reasons] == blamed
    assert all("in the abstract of Park, 2018" in each.text for each in reasons)
    assert found.flagged == bool(blamed)


title_words = st.sampled_from(["Key", "Findings", "Clinical", "Outlook", "Wider", "Impact", "Takeaways"])


@given(st.lists(title_words, min_size=1, max_size=5), st.sampled_from(["{}: ", "**{}:** ", "1. **{}**: "]))
def test_a_run_in_heading_changes_no_risk(heading, form):
    claim = "Kelp made the soil wetter in 64 orchards."
    assert flag(form.format(" ".join(heading)) + claim, TRIAL).risk == flag(claim, TRIAL).risk


SMALL_INPUTS = {
    "colon57": [False],
    "heading": [False, False],
    "null": [True, True],
    "only": [True],
    "cause": [True],
    "prose": [False, False],
    "a": [True, True, True, True, True, False],
}


@pytest.mark.parametrize("using", ["checks", pytest.param("nli", marks=pytest.mark.full)])
def test_the_shared_small_inputs(cli, shared, tmp_path, using):
    found = {}
    for path in sorted((shared / "cases" / "flags").glob("*.jsonl")):
        study = tmp_path / f"{path.stem}.db"
        cli("import", "outputs", study, path)
        cli("flag", study, "--using", using)
        for row in map(json.loads, cli("export", "flags", study).stdout.splitlines()):
            found.setdefault(row["output"], []).append(row["flagged"])
    assert found == SMALL_INPUTS
