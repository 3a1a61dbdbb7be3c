"""The checks on claims and sources with markup, citations and reference lists."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.flags import nli
from sciread.flags.checks import OutputClaims, examine_all
from sciread.flags.evidence import SourceIndex
from sciread.flags.judge import find_quotation
from sciread.flags.risk import make_flag
from sciread.records.outputs import Output
from sciread.records.papers import Work
from sciread.text.claims import split_claims, split_plain_claims
from sciread.text.sources import SourcePart
from sciread.text.statements import as_statement, read_statement, read_statements

SOURCE = "Shade raised growth by 12% in 40 plots. Copper strips cut growth by 55%. Code is public."
RELATED = (
    Work("Mosses of slate roofs", "Shade suits moss.", ("Ann Lee",), 2020),
    Work("Copper ions in rain water", "Copper slows growth.", ("Bo Kim",), 2019),
)
KIM = "Kim, B. (2019). Copper ions in rain water. Roof Letters."
INVENTED = "Orr, G. (2022). Zinc coatings against urban lichen. Roof Letters."


def examined(text, source=SOURCE, related=(), bibliography=(), cut=split_claims):
    output = Output("o", "p", text, cut(text))
    parts = [SourcePart("source", source)]
    parts += [SourcePart(f"related[{n}].abstract", work.abstract) for n, work in enumerate(related)]
    claims = read_statements(output, related)
    return output, examine_all([OutputClaims(claims, tuple(parts), related, bibliography)])[0]


def flags(*given, **more):
    return [make_flag(each) for each in examined(*given, **more)[1]]


def said(flag):
    return [reason.text for reason in flag.reasons]


@pytest.mark.parametrize(
    "text",
    [
        r"Shade raised \textbf{growth} by $12\%$ in 40 plots~\citep{Roof77b}.",
        r"Shade raised growth by 12\% in 40 plots \Cref{tab:Plots9}\xyzzy.",
        "Shade raised **growth** by 12% in [40 plots](https://example.org/Data77/9041).",
        "Shade raised growth by 12% in 40 plots ([RoofNet](https://example.org/a)).",
        "Shade raised growth by 12% in 40 plots.<sup>77</sup>",
        "Code is public (https://example.org/RoofNet/9041).",
        "## 3.1 Key Findings\n\n- 12% growth in 40 plots",
        "| Chosen Treatment | Observed Outcome |\n|---|---|\n| Copper strips | cut growth by 55% |",
    ],
)
def test_markup_is_not_read_as_words_names_or_numbers(text):
    (flag,) = flags(text)
    assert flag.risk < 0.2 and all(reason.kind == "unchecked" for reason in flag.reasons)


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("**Shade** raised [growth](https://example.org) by **19%** in 40 plots.", "19%"),
        (r"\emph{Shade} raised growth by $19\%$ in 40 plots.", r"$19\%$"),
        ("Copper strips cut growth by:\n\n- about *91%*\n- less", "91%"),
        ("| Treatment | Cut in growth |\n|---|---|\n| Copper strips | 91% |", "91%"),
    ],
)
def test_a_reason_points_into_the_stored_claim(text, marked):
    output, claims = examined(text)
    reason = make_flag(claims[0]).reasons[0]
    assert (reason.kind, output.claim_text(1)[reason.start : reason.end]) == ("number", marked)


def test_a_fault_in_a_stem_counts_against_its_items_and_marks_none_of_their_words():
    first, _ = flags("Shade raised growth by 97% in:\n\n- 40 plots\n- the plots")
    assert first.flagged and first.reasons[0].start == first.reasons[0].end


def test_a_source_with_markup_matches_its_claim_and_keeps_its_offsets():
    sentence = r"The \textbf{Ro}of\emph{Net} rate of $10^{-3}$ \citep{lee2020} saves 15\% of $\alpha$."
    source, claim = (
        f"\\section{{Method}}\nWe train.\n\n{sentence}",
        "The RoofNet rate of 10⁻³ saves 15% of α.",
    )
    (flag,) = flags(claim, source)
    assert flag.risk < 0.01
    parts = [SourcePart("source", source)]
    best = SourceIndex(parts).rank(claim)[0]
    assert best.text == source[best.start : best.end] == sentence
    quoted = find_quotation("saves 15% of", parts)
    assert source[quoted.start : quoted.end] == r"saves 15\% of"


def test_the_entailment_model_reads_words_and_no_reference_entry():
    text = f"Copper **halves** growth.<sup>1</sup>\n\nReferences\n[1] {KIM}"
    _, claims = examined(text, r"Copper strips cut growth by 55\%.", RELATED)
    asked = []
    weights = nli.weights_of(nli.DEFAULT_MODEL)
    nli.weigh_entailment(claims, lambda pairs: asked.extend(pairs) or [(0.9, 0.1, 0.0)] * len(pairs), weights)
    ((premise, hypothesis),) = asked
    assert "by 55%." in premise and hypothesis == "Copper halves growth."


@pytest.mark.parametrize(
    ("cited", "listed", "flagged", "reasons"),
    [
        ("[7]", f"[7] {KIM}", False, []),
        ("[2]", f"[1] {KIM}", True, ["[2] has no entry in the output's own list"]),
        ("[1]", f"[1] {INVENTED}", True, ["the entry for [1] is not in the related papers"]),
        ("[1]", "[1] https://example.org/a", False, []),
        ("[7]", "[7] https://example.org/a", False, ["could not check [7]: the entry has no title"]),
        (r"\citep{kim2019ions}", "", False, []),
        (r"\citep{orr2022}", "", False, ["could not check [orr2022]: no related paper is known by this key"]),
        (
            "([Orr, 2022](https://example.org))",
            "",
            False,
            ["could not check Orr, 2022: no related paper is known by this link"],
        ),
    ],
)
def test_where_a_citation_leads(cited, listed, flagged, reasons):
    text = f"Copper strips cut growth by 55% in shade {cited}." + (
        f"\n\nReferences\n{listed}" if listed else ""
    )
    flag = flags(text, related=RELATED)[0]
    assert (flag.flagged, [each for each in said(flag) if "support" not in each]) == (flagged, reasons)


def test_an_entry_is_looked_for_and_not_held_against_the_source():
    text = f"Code is public.\n\nReferences\n[1] {KIM}\n[2] {INVENTED}"
    _, found, absent = flags(text, related=RELATED)
    assert found.risk < 0.01 and [each.field for each in found.evidence] == ["related[1].abstract"]
    assert absent.flagged and said(absent) == ["the entry is not in the related papers"]
    printed = Work(raw="G. Orr. Zinc coatings against urban lichen. In Roof Letters, 2022.")
    assert not flags(text, related=RELATED, bibliography=(printed,))[2].flagged
    unknown = flags(text)[2]
    assert unknown.risk is None and "no related papers or bibliography" in said(unknown)[0]


def test_claims_of_the_plain_cut_that_lie_in_reasoning_are_not_checked():
    found = flags("<think>\nWas it 90 plots?\n</think>\n\nCode is public.", cut=split_plain_claims)
    assert [each.risk is None for each in found] == [True] * (len(found) - 1) + [False]
    assert "reasoning" in said(found[0])[0]


PIECES = [
    "Shade raised growth by 19%", ". ", "\n", "\n\n", "- ", "**", "$x^2$", " [1]", " (Lee, 2020)", ": ", "(1) ", "(2) ",
    "• ", r"\citep{a}", "[a b](https://x.org)", "| A | B |\n|-|-|\n| 7 | Zed |", "References\n", f"[1] {KIM}", KIM,
    "<think>", "</think>", "<n>", "## Title", "www.x.org", "Moss grows on:\n", "Main Findings\n", "wet slate.",
]  # fmt: skip


@given(
    st.lists(st.sampled_from(PIECES), max_size=14).map("".join),
    st.sampled_from([split_claims, split_plain_claims]),
)
def test_any_markup_gives_reasons_within_the_claim_and_the_short_cut_changes_nothing(text, cut):
    output, claims = examined(text, text + SOURCE, RELATED, cut=cut)
    for number, (each, read) in enumerate(zip(claims, read_statements(output, RELATED), strict=True), 1):
        if "\n" in text or KIM not in text:
            assert as_statement(read, RELATED) == read_statement(output, number, RELATED)
        size = len(output.claim_text(number))
        assert all(0 <= reason.start <= reason.end <= size for reason in make_flag(each).reasons)
