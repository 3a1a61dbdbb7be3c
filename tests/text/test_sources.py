"""What claims are checked against with `source: full`: the whole paper, and never the reference."""

import textwrap
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper, Section, Work
from sciread.text.sources import count_related, describe_source, has_related_papers, source_parts
from sciread.text.withheld import without_references
from tests.support.marked_papers import papers_in

FIRST = (
    "Sparse models route each token to a few specialised experts. Their efficiency has made them the "
    "first choice for training at scale."
)
SECOND = "Yet nobody knows how many experts a finished model needs. We find that half of them suffice."
TEXT = f"{FIRST}\n\n{SECOND}"
BODY = "We rank experts by their load. The router is then retrained for one epoch."
ABSTRACT = "Half of a model's experts can be pruned."
REPARSED = textwrap.fill(TEXT, 40).replace("specialised", "special-\nised").replace("fi", "ﬁ")


def output_of(task, **more):
    return Output("o", "", "", (), task=task, **more)


def kept(paper, task="introduction", **more):
    """The words that stay of the full text, which must all be where they were."""
    text = dict(source_parts(paper, output_of(task, **more), "full"))["source"]
    assert all(new == old or new.isspace() for new, old in zip(text, paper.source, strict=True))
    return " ".join(text.split())


@pytest.mark.parametrize(
    "copy",
    [
        TEXT,
        REPARSED,
        " ".join(TEXT.upper().split()),
        TEXT.replace("each token", "eachtoken").replace(".", " ."),
        TEXT.replace("experts.", "experts (Lee et al., 2020; $k = 2$)."),
        TEXT.replace("Sparse", "Thin").replace("suffice", "will do"),
        f"{TEXT}\n\n{TEXT}",
    ],
    ids=["same", "other parser", "one line", "tokenised", "citations", "other edges", "twice"],
)
def test_a_copy_of_the_introduction_goes_and_nothing_else(copy):
    paper = Paper("p", introduction=TEXT, source=f"A lead stands here. {copy} {BODY}")
    assert kept(paper) == f"A lead stands here. {BODY}"


def test_a_table_within_the_introduction_and_a_later_echo_of_it_stay():
    table, echo = "Model 71.5 80.25 " * 40, FIRST.partition(". ")[0]
    paper = Paper("p", introduction=TEXT, source=f"{FIRST}\n{table}\n{SECOND}\n{BODY} {echo}.")
    assert kept(paper) == f"{table}{BODY} {echo}."


def test_a_text_without_spaces_is_found():
    opening = "稀疏模型把每个词元分配给少数几个专家。没有人知道一个模型需要多少专家。"
    assert kept(Paper("p", introduction=opening, source=f"{opening}我们按负载排序。")) == "我们按负载排序。"


@pytest.mark.parametrize(
    ("source", "titles", "stays"),
    [
        (f"1 Introduction\n{TEXT}\n2 Pruning\n{BODY}", (), "2 Pruning"),
        (f"# Introduction\n\n{TEXT}\n\n# Pruning\n\n{BODY}", (), "# Pruning"),
        (f"Introduction\n{TEXT}\nResults\n{BODY}\nMethods", (), "Results"),
        (f"Introduction {TEXT} Pruning {BODY}", ("Introduction", "Pruning"), "Pruning"),
        (
            f"1. Introduction {FIRST} Aims {SECOND} 2. Cuts {BODY}",
            ("1. Introduction", "Aims", "2. Cuts"),
            "2. Cuts",
        ),
    ],
)
def test_an_introduction_is_known_by_its_heading(source, titles, stays):
    paper = Paper("p", source=source, sections=tuple(Section(title, source.index(title)) for title in titles))
    assert kept(paper).startswith(f"{stays} {BODY}")
    assert kept(paper, reference=(SECOND,)) == kept(paper)
    assert describe_source(paper, output_of("introduction"), "full") == "full text without the introduction"


def test_the_words_of_an_introduction_count_for_more_than_a_heading_that_was_missed():
    paper = Paper("p", introduction=TEXT, source=f"Introduction\n{TEXT}\nOur cuts\n{BODY}\nMethods")
    assert kept(paper) == f"Introduction Our cuts {BODY} Methods"


def test_a_text_with_no_known_introduction_is_not_said_to_lack_it():
    paper = Paper("p", source=f"{TEXT} {BODY}")
    assert describe_source(paper, output_of("introduction"), "full") == "full text"


@pytest.mark.parametrize(
    ("task", "fields", "own"),
    [
        ("abstract", {"abstract": TEXT}, ()),
        ("tldr", {"tldr": TEXT}, ()),
        ("contributions", {"contributions": (SECOND, FIRST)}, ()),
        ("contributions", {}, (f"{SECOND}\n{FIRST}",)),
        ("summary", {"reference": (FIRST, SECOND)}, ()),
        ("summary", {"reference": (FIRST,)}, (SECOND,)),
        ("introduction", {}, (TEXT,)),
    ],
)
def test_each_tasks_reference_is_withheld(task, fields, own):
    assert kept(Paper("p", source=f"{REPARSED}\n\n{BODY}", **fields), task, reference=own) == BODY


def test_a_sentence_that_an_absent_abstract_shares_with_the_body_is_evidence():
    source = f"{BODY} {FIRST.partition('. ')[0]}."
    assert kept(Paper("p", abstract=TEXT, source=source), "abstract") == source


def test_the_abstract_is_no_source_where_it_is_the_reference():
    paper = Paper("p", title="Pruning", abstract=TEXT, reference=(TEXT,))
    for output in (output_of("abstract"), output_of("summary")):
        assert describe_source(paper, output) == "abstract only"
        assert source_parts(paper, output, "full") == [("title", "Pruning")]


def test_an_abstract_that_the_introduction_reuses_stays_whole():
    abstract = " ".join(f"Finding number {n} concerns layer {n * 7}." for n in range(30))
    more = " ".join(f"Earlier study {n} has tried method {n * 3}." for n in range(30))
    paper = Paper("p", abstract=abstract, introduction=f"{more} {abstract}")
    assert source_parts(paper, output_of("introduction"), "full") == [("abstract", abstract)]


def test_the_whole_paper_comes_with_the_tasks_own_inputs():
    related = (Work("Heads", "It prunes heads."), Work("Bare"))
    paper = Paper("p", abstract=ABSTRACT, introduction=TEXT, source=f"{TEXT} {BODY}", related=related)
    output = output_of("introduction")
    assert source_parts(paper, output, "full")[:-1] == source_parts(paper, output)
    said = describe_source(paper, output, "full")
    assert said == "related papers and full text without the introduction"
    assert has_related_papers(said) and count_related(paper, output) == (2, 1)
    assert describe_source(paper, output_of("tldr"), "full") == "full text without the reference"
    assert describe_source(replace(paper, source=TEXT), output, "full") == "abstract and related papers"


def test_the_inputs_are_the_fields_as_they_are_stored():
    paper = Paper("p", abstract=TEXT, source=f"{TEXT} {BODY}")
    assert source_parts(paper, output_of("abstract")) == [("source", paper.source)]


PIECES = st.lists(st.sampled_from([FIRST, SECOND, BODY, "ﬁ", "İ", "½", " ", "\n", ".", "专家", "e\u0301"]))


@given(PIECES.map("".join), PIECES.map("".join), st.integers(0, 400), st.integers(0, 400))
def test_offsets_hold_for_any_text(text, reference, start, size):
    blanked = without_references(text, (reference,), Span(start, start + size))
    assert all(new == old or new.isspace() for new, old in zip(blanked, text, strict=True))


def test_exactly_the_introduction_of_a_real_pdf_is_withheld(cli, shared, tmp_path):
    cli("import", "papers", tmp_path / "s.db", *sorted((shared / "data/pdfs").glob("*.pdf"))[::4])
    found = papers_in(tmp_path / "s.db")
    assert len(found) == 4
    for paper in found:
        rewrapped = replace(paper, introduction=textwrap.fill(paper.introduction, 60), sections=())
        assert kept(rewrapped).split() == paper.source.replace(paper.introduction, "").split()
