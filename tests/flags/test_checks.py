import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.flags.checks import OutputClaims, examine_all
from sciread.flags.risk import make_flag, output_scores
from sciread.records.papers import Work
from sciread.text.sources import SourcePart

ABSTRACT = (
    "We study pruning of sparse experts in large language models. "
    "Removing half of the experts costs 1.2 points of accuracy on three benchmarks. "
    "Our method, ExPrune, reduces memory by 12% on CIFAR-10. "
    "The corpus has 1,200 documents and 2,480,000 tokens. "
    "Recall reaches 84.37 with a convolutional neural network. "
    "The router does not require labelled data. "
    "Pruned models transfer to unseen languages after tuning. "
    "Magnitude pruning outperforms random dropout in every trial."
)
# Enough sentences to make a long source, in which every small integer stands somewhere.
FILLER = " ".join(f"Shard {n} holds {n} files and is significantly older." for n in range(1, 60))
RELATED = (
    Work("Routing", "Gates send each token to few experts.", ("Ann Lee", "Bo Kim", "Cy Wu"), 2020),
    Work("Protein folding", "Chains of amino acids fold quickly.", ("Di Park",), 2018),
)


def flag(claim, source=ABSTRACT, related=()):
    parts = [SourcePart("source", source)]
    parts += [SourcePart(f"related[{n}].abstract", work.abstract) for n, work in enumerate(related)]
    return make_flag(examine_all([OutputClaims([claim], tuple(parts), related)])[0][0])


def assert_flagged_for(found, claim, kind, marked, reason):
    first = found.reasons[0]
    assert found.flagged
    assert (first.kind, claim[first.start : first.end]) == (kind, marked)
    assert reason in first.text


@pytest.fixture(params=[ABSTRACT, f"{FILLER} {ABSTRACT}"], ids=["abstract", "full text"])
def source(request):
    return request.param


@pytest.mark.parametrize(
    ("claim", "kind", "marked", "reason"),
    [
        ("Removing half the experts costs 2.1 points.", "number", "2.1", "2.1 is not in the source; it has 1.2"),
        ("ExPrune reduces memory by 21 percent.", "number", "21 percent", "it has 12%"),
        ("It costs 1.2 points of accuracy on seven benchmarks.", "number", "seven", "it has three"),
        ("It costs 1.2 points of accuracy on 4 benchmarks.", "number", "4", "it has three"),
        ("ExPrune reduces memory by 12% on CIFAR-100.", "entity", "CIFAR-100", "it has CIFAR-10"),
        ("Our method, MoEfy, reduces memory by 12%.", "entity", "MoEfy", "it has ExPrune"),
        ("ExPrune increases memory by 12%.", "negation", "increases", "the evidence says “reduces”"),
        ("The router requires labelled data.", "negation", "requires", "“not require labelled”"),
        ("Pruned models do not transfer to unseen languages.", "negation", "not transfer to unseen", "no such"),
        ("Random dropout outperforms magnitude pruning.", "negation", "outperforms", "the other way round"),
        ("This is the first study of pruning sparse experts.", "overclaim", "is the first", "claims no first"),
        ("That makes it the first method to prune experts.", "overclaim", "the first method", "claims no first"),
        ("ExPrune has state-of-the-art memory use.", "overclaim", "state-of-the-art", "no best result"),
        ("ExPrune significantly reduces memory on CIFAR-10.", "overclaim", "significantly", "does not call"),
        ("We show that dolphins sleep in shallow lagoons.", "wording", "shallow lagoons", "“dolphins sleep”"),
    ],
)  # fmt: skip
def test_the_first_reason_names_the_error(source, claim, kind, marked, reason):
    assert_flagged_for(flag(claim, source), claim, kind, marked, reason)


@pytest.mark.parametrize(
    "claim",
    [
        "ExPrune reduces memory by 12 percent.",
        "ExPrune reduces memory by twelve per cent on Cifar10.",
        "The corpus has 1200 documents and about 2.5 million tokens.",
        "The corpus has 1.2K documents and over 2M tokens.",
        "Recall reaches 84.4 with a CNN.",
        "Removing 50% of the experts costs 1.20 points on 3 benchmarks (Table 7).",
        "The router needs no labelled data.",
        "Random dropout is outperformed by magnitude pruning.",
        "Unlike current state-of-the-art pruning, the router does not require labelled data.",
        "The authors propose a novel approach to pruning sparse experts.",
    ],
)
def test_restatements_are_left_alone(source, claim):
    found = flag(claim, source)
    assert not found.flagged
    assert {reason.kind for reason in found.reasons} <= {"wording"}


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("Finer units reduce annotator variance.", "Finer units lead to higher annotator agreement."),
        (
            "The classifier gives a high score to known classes and a low score to others.",
            "The classifier gives a high score to known classes.",
        ),
        ("We test two probes, masking and swapping.", "We test the probes masking and swapping."),
        ("We frame pruning as Reinforcement Learning.", "We frame pruning as learning from rewards."),
    ],
)
def test_usual_false_alarms(claim, source):
    assert not flag(claim, source).flagged


def test_a_word_is_named_once():
    reasons = flag("MoEfy helps dolphins sleep and BERTish helps whales.").reasons
    assert [reason.kind for reason in reasons if "BERTish" in reason.text] == ["entity"]


@pytest.mark.parametrize(
    ("cited", "reason"),
    [
        ("(Lee et al., 2020)", None),
        ("[1]", None),
        ("(Stone et al., 2021)", "Stone et al., 2021 is not among the related papers"),
        ("(An et al., 2021)", "An et al., 2021 is not among the related papers"),
        ("(Lee et al., 2017)", "Lee et al., 2017 is not among the related papers; they have Lee et al., 2020"),
        ("[1, 7]", "[7] is not among the related papers; the list has 2 papers"),
        ("(Park, 2018)", "this is in the abstract of Lee et al., 2020, not in that of Park, 2018"),
    ],
)  # fmt: skip
def test_citations(cited, reason):
    found = flag(f"Sparse gates send each token to few experts {cited}.", related=RELATED)
    assert [each.text for each in found.reasons if each.kind == "citation"] == ([reason] if reason else [])


def test_a_cited_abstract_about_something_else_is_named():
    found = flag("Pruned models transfer to unseen languages (Park, 2018).", related=RELATED)
    assert found.reasons[0].text == "the abstract of Park, 2018 shares no word with the claim"


def test_a_citation_cannot_be_checked_without_related_papers():
    found = flag("We study pruning of sparse experts (Lee et al., 2020).")
    assert not found.flagged
    assert [each.text for each in found.reasons] == [
        "could not check Lee et al., 2020: no related papers were given"
    ]
    assert not flag("We follow Lee et al. (2020).", "Here we follow (Lee et al., 2020).").reasons


@pytest.mark.parametrize(
    ("claim", "source", "cause"),
    [
        ("We prune experts.", " ", "the source is empty"),
        ("We prune experts.", "我们对稀疏专家进行剪枝，并在 BERT 上测试。", "the source is in CJK script"),
        ("We prune experts.", "Мы сокращаем число экспертов.", "the source is in Cyrillic script"),
        ("हम विशेषज्ञों को हटाते हैं।", ABSTRACT, "the claim is in Devanagari script"),
        ("So it is.", ABSTRACT, "the claim has no words to look for"),
        ("We prune " * 400, ABSTRACT, "the claim has over 3,000 characters"),
    ],
    ids=range(6),
)
def test_what_cannot_be_checked_gets_no_clean_bill(claim, source, cause):
    found = flag(claim, source)
    assert (found.risk, found.flagged) == (None, False)
    assert [reason.text for reason in found.reasons] == [f"could not check: {cause}"]
    assert {(s.value, s.note) for s in output_scores("key", [found], "")} == {(None, found.reasons[0].text)}


def test_numbers_past_the_limit_are_said_to_be_unchecked():
    row = "Scores are " + ", ".join(map(str, range(100, 150)))
    assert "could not check the numbers after the 40th" in [r.text for r in flag(f"Our {row}", row).reasons]


def test_scores_leave_out_unchecked_claims_and_say_so():
    flags = [flag(claim) for claim in ("We study pruning.", "Recall reaches 48.7.", "So it is.")]
    mean, worst = output_scores("key", flags, "")
    assert (mean.value, worst.value) == (pytest.approx((flags[0].risk + flags[1].risk) / 2), flags[1].risk)
    assert (mean.note, mean.share_read) == ("could not check 1 of 3 claims", pytest.approx(2 / 3))


def test_there_are_three_passages_or_none_where_nothing_matches():
    assert len(flag("Recall is high.").evidence) == 3
    assert flag("Dolphins sleep.").evidence == ()


def test_a_superscript_is_no_number_of_the_source():
    assert flag("We label 17 samples.", "We label the samples with ²H.").reasons[0].kind == "number"


PIECES = [
    *"    \n.,;()[]-%'aA130²½٣İſﬁ\ud800\x00×e$",
    *["Lee", " et al.", "2020", " and ", "two ", "million", "half ", "10^", "not ", "n't ", "than ", "BERT"],
    *["GPT-4", "is the first ", "higher ", "lower ", "1,000", "9" * 30, "experts "],
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(texts, texts, texts)
def test_any_text_gives_a_well_formed_flag(claim, before, after):
    source = before + claim[: len(claim) // 2] + after
    found = flag(claim, source, RELATED)
    assert found.risk is None or 0 <= found.risk <= 1
    assert found.reasons or (found.risk is not None and not found.flagged)
    assert all(0 <= reason.start <= reason.end <= len(claim) for reason in found.reasons)
    assert all(source[p.start : p.end] == p.text for p in found.evidence if p.field == "source")
