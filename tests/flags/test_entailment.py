"""How a model's answer is weighed with the checks'."""

import pytest

from sciread.flags import nli
from sciread.flags.checks import OutputClaims, examine_all
from sciread.flags.risk import make_flag
from sciread.text.sources import SourcePart
from tests.flags.test_checks import ABSTRACT, RELATED

ENTAILED, NEUTRAL, CONTRADICTED = (0.99, 0.009, 0.001), (0.01, 0.98, 0.01), (0.002, 0.008, 0.99)


def weighed(claim, answer, model=nli.DEFAULT_MODEL, asked=None):
    (examined,) = examine_all([OutputClaims([claim], (SourcePart("source", ABSTRACT),), RELATED)])

    def classify(pairs):
        if asked is not None:
            asked.extend(pairs)
        return [answer] * len(pairs)

    nli.weigh_entailment(examined, classify, nli.weights_of(model))
    return make_flag(examined[0])


@pytest.mark.parametrize("model", nli.MODELS.values())
@pytest.mark.parametrize(
    ("claim", "answer", "flagged", "kind"),
    [
        ("Pruned models transfer to seen languages after tuning.", CONTRADICTED, True, "nli"),
        ("Recall reaches 84.37 with a CNN, says Zorblat.", ENTAILED, False, "entity"),
        ("Removing half the experts costs 2.1 points of accuracy.", ENTAILED, True, "number"),
        ("The router needs no labelled data (Stone, 2021).", ENTAILED, True, "citation"),
    ],
)
def test_a_model_outweighs_words_and_names_but_no_changed_number_or_citation(
    model, claim, answer, flagged, kind
):
    found = weighed(claim, answer, model)
    assert (found.flagged, found.reasons[0].kind) == (flagged, kind)


def test_the_risk_rises_with_the_models_doubt_whatever_its_classes():
    claim = "Half of the experts can go at a small cost."
    risks = [weighed(claim, answer).risk for answer in (ENTAILED, NEUTRAL, CONTRADICTED)]
    assert risks[0] < risks[1] < risks[2] and risks[0] < 0.5 < risks[2]
    assert weighed(claim, (0.9, 0.1)).risk < 0.5 < weighed(claim, (0.1, 0.9)).risk


def test_the_model_reads_no_heading_no_citation_and_no_copy():
    asked = []
    for claim in (
        "Key Findings: The router is trained without labels [1].",
        "We study pruning",
        "Dolphins sleep.",
    ):
        weighed(claim, NEUTRAL, asked=asked)
    assert [claim for _, claim in asked] == ["The router is trained without labels.", "Dolphins sleep."]
    assert asked[1][0].startswith("We study pruning")  # Nothing matches, so it is given the opening.


def test_a_copy_of_a_known_model_keeps_its_weights():
    thorough = nli.MODELS["thorough"]
    assert nli.weights_of(f"models/{thorough.partition('/')[2]}") == nli.WEIGHTS[thorough]
    assert nli.weights_of("other/model") == nli.WEIGHTS[nli.DEFAULT_MODEL] != nli.WEIGHTS[thorough]
