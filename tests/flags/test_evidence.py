import subprocess
import sys

import pytest

from sciread.flags.evidence import SourceIndex, shared_words
from sciread.records.outputs import Output
from sciread.records.papers import Work
from sciread.text.claims import split_claims
from sciread.text.sources import SourcePart

SOURCE = (
    "We study sparse models. Routers are trained once. Pruning twelve experts costs little accuracy. "
    "Pruning experts costs accuracy too. Code is public. Memory falls by half."
)


def ranked(claim, parts=None, related=()):
    return SourceIndex(parts or [SourcePart("source", SOURCE)], related).rank(claim)


def test_inflections_and_spelled_numbers_match():
    best = ranked("They pruned 12 of the experts.")[0]
    assert best.text == SOURCE[best.start : best.end] == "Pruning twelve experts costs little accuracy."


def test_the_second_passage_adds_what_the_first_lacks():
    found = ranked("Pruning twelve experts costs little accuracy, and memory falls.")
    assert [each.text for each in found[:2]] == [
        "Pruning twelve experts costs little accuracy.",
        "Memory falls by half.",
    ]


def test_a_sentence_in_both_abstract_and_full_text_comes_once():
    found = ranked(
        "Code is public.", [SourcePart("abstract", "Code is public."), SourcePart("source", SOURCE)]
    )
    assert [each.text for each in found] == ["Code is public."]


def test_nothing_shared_gives_nothing():
    assert ranked("Dolphins sleep.") == ranked("We prune.", [SourcePart("source", "")]) == []


def test_a_citation_leads_to_that_abstract():
    related = [Work(authors=("Bo Kim",), year=2019), Work(authors=("Ann Lee",), year=2020)]
    parts = [
        SourcePart("abstract", SOURCE),
        *(SourcePart(f"related[{n}].abstract", f"Gate {n} works.") for n in (0, 1)),
    ]
    for cited in ("(Lee, 2020)", "[2]"):
        found = ranked(f"Routers are trained once {cited}.", parts, related)
        assert [each.field for each in found] == ["abstract", "related[1].abstract"]
        assert ranked(f"A gate works {cited}.", parts, related)[0].field == "related[1].abstract"


def test_citations_push_out_no_supporting_sentence_and_bring_no_bare_title():
    related = [Work(f"Notes on routers, part {n}") for n in range(4)]
    titles = [SourcePart(f"related[{n}].title", work.title) for n, work in enumerate(related)]
    parts = [SourcePart("title", "Sparse routers"), SourcePart("abstract", SOURCE), *titles]
    found = ranked("Routers are trained just once, early on [1, 2, 3, 4].", parts, related)
    assert [each.text for each in found] == ["Routers are trained once."]
    assert ranked("Routers made of copper rust in salt water.", parts[:1] + titles, related) == []


def test_a_finding_leads_to_the_result_and_not_to_the_methods():
    paper = (
        "We compare kelp mulch with straw mulch in young apple orchards. "
        "Orchards were given kelp mulch or straw mulch, and soil moisture was recorded. "
        "Trees were pruned in March. Rain was scarce. "
        "Soil moisture was 31.2% against 24.5% (p = 0.01)."
    )
    claim = "Soil moisture was significantly higher with kelp mulch than with straw mulch."
    assert "p = 0.01" in ranked(claim, [SourcePart("source", paper)])[0].text


def test_an_acronym_is_found_by_its_words():
    paper = (
        "We track total soluble solids (TSS). Trees were pruned. Rain was scarce. By autumn, TSS had doubled."
    )
    found = ranked("Total soluble solids doubled.", [SourcePart("source", paper)])
    assert found[0].text == "By autumn, TSS had doubled."


def ranked_claim(text, number, parts=None, related=()):
    output = Output("one", "paper", text, split_claims(text))
    return SourceIndex(parts or [SourcePart("source", SOURCE)], related).rank_claim(output, number)


def test_an_item_is_ranked_with_its_stem_and_without_its_markup():
    text = (
        "Pruning twelve experts costs:\n\n- **little** [time](https://example.org/memory/falls/half)\n- much"
    )
    found = [each.text for each in ranked_claim(text, 1)]
    assert found[0] == "Pruning twelve experts costs little accuracy."
    assert "Memory falls by half." not in found


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Routers are trained once [1].\n\nReferences\n[1] A. Lee. Gates that open slowly. 2020.", 1),
        ("Routers are trained once [1].\n\nReferences\n[1] A. Lee. Gates that open slowly. 2020.", 2),
        ("Routers are trained once<sup>2</sup>.", 1),
        ("Routers are trained once ([Lee, 2020](https://example.org/a)).", 1),
        ("Routers are trained once \\citep{lee2020gates}.", 1),
    ],
)
def test_every_form_of_citation_leads_to_that_abstract(text, number):
    related = [
        Work("Doors that shut fast", authors=("Bo Kim",), year=2019),
        Work("Gates that open slowly", authors=("Ann Lee",), year=2020),
    ]
    parts = [
        SourcePart("abstract", SOURCE),
        *(SourcePart(f"related[{n}].abstract", f"Hinge {n} works.") for n in (0, 1)),
    ]
    found = [each.field for each in ranked_claim(text, number, parts, related)]
    assert [field for field in found if field != "abstract"] == ["related[1].abstract"]


def test_text_without_punctuation_is_ranked_in_pieces():
    (best,) = ranked("A needle.", [SourcePart("source", "hay " * 500 + "needle " + "hay " * 500)])
    assert "needle" in best.text and len(best.text) <= 400


def test_shared_words_include_rounded_numbers():
    passage = "We pruned experts, and recall was 84.37 in all."
    spans = shared_words("Pruning experts gives 84.4 recall.", passage)
    assert [passage[start:end] for start, end in spans] == ["pruned experts", "recall", "84.37"]


def test_the_ranker_imports_no_library():
    """The annotation screen loads it while someone waits."""
    code = (
        "import sys; before = set(sys.modules); import sciread.flags.evidence; "
        "print(*{name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["sciread"]
