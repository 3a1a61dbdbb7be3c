import json

import pytest

from benchmarks.papers import INTRODUCTIONS, alike, beside_grobid, leaks
from sciread.readers.papers.pdf.parse import parse_pdf
from sciread.readers.papers.pdf.words import (
    SUP_END,
    SUP_START,
    Vocabulary,
    mend_characters,
    resolve_superscripts,
)
from sciread.text.cited import link_citations
from tests.readers.papers import typeset
from tests.support import drawn_pdf as drawn


@pytest.fixture(scope="module")
def public(shared):
    folder = shared / "data" / "pdfs"
    gold = map(json.loads, (folder / "gold.jsonl").read_text().splitlines())
    return {row["file"].removesuffix(".pdf"): (parse_pdf(folder / row["file"]), row) for row in gold}


@pytest.mark.parametrize("name", INTRODUCTIONS)
def test_a_published_paper_is_cut_into_its_parts(public, name):
    paper, gold = public[name]
    start, end = INTRODUCTIONS[name]
    assert paper.title.lower() == gold["title"].lower()
    assert len(paper.authors) == len(gold["authors"])
    assert paper.introduction.startswith(start) and paper.introduction.endswith(end)
    assert paper.introduction in paper.source
    assert not leaks(paper)
    assert len(paper.bibliography) > 15
    assert all(paper.source.startswith(section.title, section.start) for section in paper.sections)
    assert not {*"ﬁﬂ\t", SUP_START, SUP_END} & {*paper.source}
    assert "Published at 1st Conference" not in paper.source and "Checklist" not in paper.source


def test_abstracts_match_the_publishers(public):
    assert sum(alike(paper.abstract, gold["abstract"]) >= 0.95 for paper, gold in public.values()) >= 14


def test_only_the_paper_without_an_abstract_is_doubtful(public):
    doubts = {name: paper.doubts for name, (paper, _) in public.items() if paper.doubts}
    assert doubts == {"2023.acl-tutorials.1": ("no abstract found",)}


@pytest.mark.parametrize("name", ["N18-3011", "2020.acl-main.207"])
def test_the_introduction_and_its_citations_agree_with_grobid(public, shared, name):
    similarity, found, wanted = beside_grobid(
        public[name][0], shared / f"data/services/grobid_s2orc/{name}.tei.xml"
    )
    assert similarity >= 0.9
    assert found >= 0.9 * wanted > 0


def test_floats_and_notes_are_kept_outside_the_sentences_that_they_interrupt(public):
    graph, specter = public["N18-3011"][0], public["2020.acl-main.207"][0]
    assert "(e.g., Xiong et al., 2017)" in graph.introduction
    assert "\n\nFigure 1: Part of the literature graph.\n\n" in graph.source
    assert "\nWith LM | 54.1\n" in graph.source
    assert "SPECTER, incorporates" in specter.introduction
    assert "outperform the state-of-the-art" in specter.introduction


def test_text_that_flows_round_a_figure_is_kept(public):
    assert "Figure 2 shows that the performance of our method drops" in public["pmlr-v199-kim22a"][0].source


@pytest.mark.parametrize(
    "how",
    [{}, {"order": "rows"}, {"order": "backwards"}, {"numbered": True, "order": "rows"}, {"turned": True}],
    ids=str,
)
def test_reading_order_comes_from_the_page_and_not_from_the_file(tmp_path, how):
    (path := tmp_path / "drawn.pdf").write_bytes(drawn.draw(**how))
    paper = parse_pdf(path)
    assert (paper.title, paper.abstract, paper.doubts) == (drawn.TITLE, drawn.ABSTRACT, ())
    assert paper.authors == ("Ada Lovelace", "Charles Babbage")
    assert paper.introduction == "\n\n".join(drawn.INTRODUCTION)
    assert paper.source.endswith("This ends the body.") and "Journal of" not in paper.source
    assert [work.raw for work in paper.bibliography] == drawn.ENTRIES
    assert [page.number for page in paper.pages] == [1, 2]
    assert paper.source[paper.pages[1].start :].startswith(drawn.second_page_opening())


@pytest.mark.full
@pytest.mark.parametrize("layout", typeset.LAYOUTS)
def test_a_typeset_paper_comes_back_word_for_word(tmp_path, layout):
    paper = parse_pdf(typeset.typeset(tmp_path, typeset.LAYOUTS[layout]))
    assert paper.title.lower() == typeset.TITLE.lower()
    assert (paper.authors, paper.abstract) == (typeset.AUTHORS, typeset.ABSTRACT)
    assert not paper.doubts
    written = " ".join(typeset.introduction()).replace("ITEM ", "")
    read = " ".join(word for word in paper.introduction.split() if word not in ("•", "–"))
    assert read.startswith("Pruning has a long history")
    assert read.partition(" today. ")[2] == written.partition(" today. ")[2]
    assert paper.source.endswith("This sentence ends the body.")
    assert typeset.CAPTION in paper.source and typeset.FOOTNOTE in paper.source
    assert not [
        text for text in ("Hidden label", "Under review", "Copyright", "licence") if text in paper.source
    ]
    works = [(title.lower(), year) for title, _, year in typeset.WORKS]
    assert sorted((work.title.lower(), work.year) for work in paper.bibliography) == sorted(works)
    cited = [
        paper.bibliography[link.entry] for link in link_citations(paper.introduction, paper.bibliography)
    ]
    assert sorted((work.title.lower(), work.year) for work in cited) == sorted(works[: typeset.CITED])


@pytest.mark.full
@pytest.mark.parametrize(
    ("layout", "written", "read"),
    [
        ("icml", "mBERT", "2 mBERT"),
        ("icml", "T5", "2 T5"),
        ("icml", r"\texttt{Prune}", "2 Prune"),
        ("iclr", "$k$-NN", "2 k-NN"),
        ("centred-unnumbered", "mBERT", "mBERT"),
    ],
)
def test_a_section_named_after_a_system_ends_the_introduction(tmp_path, layout, written, read):
    paper = parse_pdf(typeset.typeset(tmp_path, typeset.LAYOUTS[layout], written))
    assert paper.introduction.endswith("This sentence ends the introduction.")
    assert paper.sections[1].title == read


@pytest.mark.full
@pytest.mark.parametrize(
    ("layout", "first"), [("centred-unnumbered", r"\bigskip"), ("title-page", r"\section{Pruning Experts}")]
)
def test_an_introduction_without_that_heading_is_taken_with_a_doubt(tmp_path, layout, first):
    paper = parse_pdf(
        typeset.typeset(tmp_path, typeset.LAYOUTS[layout], first=first, title="Pruning Experts")
    )
    assert (paper.title, paper.abstract) == ("Pruning Experts", typeset.ABSTRACT)
    assert paper.introduction.startswith("Pruning has a long history")
    assert paper.introduction.endswith("This sentence ends the introduction.")
    assert [doubt.endswith("was taken as the introduction") for doubt in paper.doubts] == [True]


@pytest.mark.full
def test_a_paper_about_abstract_things_keeps_its_title_and_abstract(tmp_path):
    title, abstract = "Abstract Meaning Representation for All", f"Abstract Meaning helps. {typeset.ABSTRACT}"
    paper = parse_pdf(typeset.typeset(tmp_path, typeset.LAYOUTS["icml"], title=title, abstract=abstract))
    assert (paper.title, paper.abstract) == (title, abstract)


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["a represen-", "tation"], "a representation"),
        (["we pre-", "train and pre-train"], "we pre-train and pre-train"),
        (["we pre-", "train and pretrain"], "we pretrain and pretrain"),
        (["off-", "the-shelf"], "off-the-shelf"),
        (["a rule, rule-", "enhanced"], "a rule, rule-enhanced"),
        (["in general, general-", "ization"], "in general, generalization"),
        (["Mikolov-", "Style"], "Mikolov-Style"),
        (["GPT-", "4"], "GPT-4"),
        (["short-", "and long-term"], "short- and long-term"),
        (["at https://example.org/", "code now"], "at https://example.org/code now"),
        (["soft\xad", "ware"], "software"),
    ],
)
def test_only_a_hyphen_that_breaks_a_word_goes(lines, joined):
    assert Vocabulary(lines).join(lines) == joined


def test_the_ligatures_of_old_bitmap_fonts_are_written_out():
    assert mend_characters("E\x0ecient \x0cne work\rows") == "Efficient fine workflows"


def test_accents_and_ligatures_are_mended():
    assert (
        mend_characters("Daum´e, M¨uller, Franc¸ois, Erd˝os: e\ufb03cient")
        == "Daumé, Müller, François, Erdős: efficient"
    )


@pytest.mark.parametrize(
    ("text", "cites_by_superscript", "resolved"),
    [
        ("by 90%<2>.", False, "by 90%."),
        ("SciDocs <2>, a set", False, "SciDocs, a set"),
        ("in 10<2> steps", False, "in 10^2 steps"),
        ("O(n<2>)", False, "O(n^2)"),
        ("10<−3>", True, "10^−3"),
        ("shown<3–5> here", True, "shown [3–5] here"),
        ("the 4<th>", False, "the 4th"),
    ],
)
def test_a_superscript_never_runs_into_a_number(text, cites_by_superscript, resolved):
    assert (
        resolve_superscripts(text.replace("<", SUP_START).replace(">", SUP_END), {"2"}, cites_by_superscript)
        == resolved
    )
