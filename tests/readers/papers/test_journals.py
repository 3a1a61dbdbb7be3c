import json

import pymupdf
import pytest

from benchmarks.papers import wrong_parts
from sciread.readers.papers.pdf.hidden import read_page
from sciread.readers.papers.pdf.parse import parse_pdf
from sciread.records.parse_doubts import ParseDoubt
from tests.readers.papers import journals
from tests.readers.papers.journals import Box, Frame, Layout, Type

PLAIN = Layout()


def parse(tmp_path, layout, change=None):
    document = journals.draw(layout)
    if change:
        change(document)
    document.save(tmp_path / "paper.pdf")
    return parse_pdf(tmp_path / "paper.pdf")


def kinds(paper):
    return [ParseDoubt.of(doubt) for doubt in paper.doubts]


def retyped(old, new):
    """A change that replaces some words of the drawn text."""

    def change(document):
        old_hex, new_hex = (text.encode("latin-1").hex().encode() for text in (old, new))
        streams = {xref: document.xref_stream(xref) for page in document for xref in page.get_contents()}
        assert any(old_hex in stream for stream in streams.values())
        for xref, stream in streams.items():
            document.update_stream(xref, stream.replace(old_hex, new_hex))

    return change


def restyled(first, last, old, new):
    """A change of operators in some lines of the first page, counted from the introduction's first."""

    def change(document):
        [xref] = document[0].get_contents()
        lines = document.xref_stream(xref).split(b"\n")
        start = next(n for n, line in enumerate(lines) if b"long history".hex().encode() in line)
        lines[start + first : start + last] = [
            line.replace(old, new) for line in lines[start + first : start + last]
        ]
        document.update_stream(xref, b"\n".join(lines))

    return change


@pytest.mark.parametrize("name", ["bmc", "mdpi", "peerj"])
def test_a_journals_paper_matches_its_labels(shared, name):
    folder = shared / "data" / "pdfs_journals"
    [gold] = [
        row for row in map(json.loads, (folder / "gold.jsonl").read_text().splitlines()) if row["id"] == name
    ]
    paper = parse_pdf(folder / f"{name}.pdf")
    assert (wrong_parts(paper, gold), paper.doubts) == ([], ())


@pytest.mark.parametrize("name", journals.LAYOUTS)
def test_a_layout_is_read_word_for_word_and_not_doubted(tmp_path, name):
    paper = parse(tmp_path, journals.LAYOUTS[name])
    assert (journals.wrong_parts(paper, journals.LAYOUTS[name]), paper.doubts) == ([], ())
    assert paper.introduction.split("\n\n") == list(journals.INTRODUCTION)


@pytest.mark.parametrize("name", journals.UNHEADED)
def test_an_introduction_with_no_heading_is_read_and_called_a_guess(tmp_path, name):
    paper = parse(tmp_path, journals.UNHEADED[name])
    assert journals.wrong_parts(paper, journals.UNHEADED[name]) == []
    assert kinds(paper) in ([ParseDoubt.UNHEADED_INTRODUCTION], [ParseDoubt.OPENING_TAKEN])


@pytest.mark.parametrize("seed", range(15))
def test_any_layout_is_read_right_or_doubted(tmp_path, seed):
    layout = journals.random_layout(seed)
    paper = parse(tmp_path, layout)
    assert paper.doubts or not journals.wrong_parts(paper, layout)


FAULTS = {
    "an abstract without its end": (PLAIN, retyped("summary.", "summary of"), ParseDoubt.ABSTRACT_CUT),
    "an abstract without its start": (PLAIN, retyped("Experts are", "and they are"), ParseDoubt.ABSTRACT_CUT),
    "an introduction without its end": (
        PLAIN,
        retyped("introduction.", "long and"),
        ParseDoubt.INTRODUCTION_CUT,
    ),
    "a notice in a sentence": (PLAIN, retyped("disagree", "© 2020"), ParseDoubt.INTRODUCTION_MIXED),
    "lines in another size": (PLAIN, restyled(2, 4, b"9.5 Tf", b"7 Tf"), ParseDoubt.INTRODUCTION_MIXED),
    "a title without its end": (PLAIN, retyped("benchmarks", "and"), ParseDoubt.ODD_TITLE),
    "a gap in the entries' numbers": (PLAIN, retyped("4. Euler", "Euler"), ParseDoubt.MISSED_ENTRIES),
    "fewer entries than are cited": (
        PLAIN._replace(entries=journals.ENTRIES[:4]),
        None,
        ParseDoubt.UNMATCHED_CITATIONS,
    ),
    "entries that run together": (
        PLAIN._replace(label="", entries=(" ".join(journals.ENTRIES[:3]), *journals.ENTRIES[3:])),
        None,
        ParseDoubt.MERGED_ENTRIES,
    ),
    "a heading set like no other": (
        PLAIN,
        restyled(1, 200, b"/hebo 10.5", b"/tiro 9.5"),
        ParseDoubt.INTRODUCTION_RUNS_ON,
    ),
    "much text in small print": (
        PLAIN._replace(
            boxes=(Box(Frame(1, 314, 562, 70, 730), ((journals.SIDE_TEXT * 40, Type("tiro", 8)),)),)
        ),
        None,
        ParseDoubt.TEXT_LOST,
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_parse_that_disagrees_with_itself_is_doubted(tmp_path, fault):
    layout, change, kind = FAULTS[fault]
    assert kind in kinds(parse(tmp_path, layout, change))


def test_the_outline_tells_a_subsection_from_a_section_in_the_same_type(tmp_path):
    layout = PLAIN._replace(sections=("Introduction", "Our aims", "Outlook", "References"))

    def add_outline(document):
        names = dict(zip(layout.sections, (1, 2, 1, 1), strict=True))
        pages = {name: next(p.number + 1 for p in document if f"{name}\n" in p.get_text()) for name in names}
        document.set_toc([[level, name, pages[name]] for name, level in names.items()])

    assert "Our aims" not in parse(tmp_path, layout).introduction
    assert "\n\nOur aims\n\n" in parse(tmp_path, layout, add_outline).introduction


def test_a_journals_name_in_larger_type_is_not_the_title(tmp_path):
    def add_masthead(document):
        document[0].insert_text((200, 45), "Drawn Letters Today", fontsize=24)
        document[0].insert_text((50, 18), "Drawn Letters Today 7 (2020) 1-3", fontsize=7)

    paper = parse(tmp_path, PLAIN, add_masthead)
    assert (paper.title, paper.doubts) == (journals.TITLE, ())


FIRST_PAGES = {
    "the journal and page": (PLAIN, (120, 40), "DRAWN REVIEW E 111, 035406 (2025)", 21),
    "a line under the columns": (
        PLAIN._replace(abstract_frame=Frame(0, 50, 562, 130), start=640),
        (50, 750),
        "Published by Drawn Letters on behalf of the Society for the Study of Sparse Experts.",
        9.5,
    ),
}


@pytest.mark.parametrize("matter", FIRST_PAGES)
def test_other_matter_of_the_first_page_enters_no_part(tmp_path, matter):
    layout, place, text, size = FIRST_PAGES[matter]
    paper = parse(
        tmp_path, layout, lambda pdf: pdf[0].insert_text(place, text, fontsize=size, fontname="tibo")
    )
    assert journals.wrong_parts(paper, layout) == []


def test_a_formula_in_larger_type_than_the_title_is_not_the_title(tmp_path):
    def add_formula(document):
        document[0].insert_text((520, 260), "max fg", fontsize=28)

    assert parse(tmp_path, journals.UNHEADED["nature"], add_formula).title == journals.TITLE


def test_a_badge_level_with_the_title_is_no_part_of_it(tmp_path):
    start = journals.TITLE[:6].encode().hex().encode()

    def add_badge(document):
        [xref] = document[0].get_contents()
        badge = b"(OPEN) Tj 70 0 Td <" + start
        document.update_stream(xref, document.xref_stream(xref).replace(b"<" + start, badge, 1))

    assert parse(tmp_path, PLAIN, add_badge).title == journals.TITLE


def test_a_heading_may_start_with_a_small_letter(tmp_path):
    layout = PLAIN._replace(sections=("Introduction", "de Morgan experts", "Discussion", "References"))
    assert journals.wrong_parts(parse(tmp_path, layout), layout) == []


def test_references_in_three_columns_after_a_body_in_two(tmp_path):
    entries = [f"{entry[:-1]} no. {n}." for n in range(3) for entry in journals.ENTRIES]

    def add_entries(document):
        shape = document.new_page(width=612, height=792).new_shape()
        for n, entry in enumerate(entries):
            x, y = 50 + 174 * (n // 8), 90 + 30 * (n % 8)
            shape.insert_textbox(
                (x, y, x + 162, y + 30), f"{n + 1}. {entry}", fontsize=7, fontname="tiro", align=3
            )
        shape.commit()

    paper = parse(tmp_path, PLAIN._replace(entries=()), add_entries)
    assert [work.raw for work in paper.bibliography] == entries
    assert paper.introduction.split("\n\n") == list(journals.INTRODUCTION)


def test_text_right_of_the_margin_that_other_pages_keep_is_read_whole(tmp_path):
    layout = journals.LAYOUTS["side bar"]._replace(
        boxes=(), sections=("Introduction", "Our way", "Outlook", "References")
    )

    def add_wide_pages(document):
        for _ in range(2):
            document.new_page().insert_textbox((36, 70, 570, 730), journals.SIDE_TEXT * 45, fontname="tiro")

    assert parse(tmp_path, layout, add_wide_pages).introduction.split("\n\n") == list(journals.INTRODUCTION)


def test_a_repositorys_cover_page_is_passed_over(tmp_path):
    def add_cover(document):
        cover = document.new_page(0)
        cover.insert_text((50, 80), "Research Archive of Some University", fontsize=24)
        cover.insert_text((50, 140), journals.TITLE, fontsize=11)

    assert journals.wrong_parts(parse(tmp_path, PLAIN, add_cover), PLAIN) == []


def test_every_doubt_is_known_again_by_its_wording():
    assert [ParseDoubt.of(kind.say("a (b", 2, "c\nd")) for kind in ParseDoubt] == list(ParseDoubt)
    assert ParseDoubt.of("the abstract has 1,200 words") is ParseDoubt.ABSTRACT_LENGTH  # As released.
    assert ParseDoubt.of("check the tables") is None


def test_a_passage_in_a_slightly_other_size_is_kept(tmp_path):
    paper = parse(tmp_path, PLAIN, restyled(2, 4, b"9.5 Tf", b"9 Tf"))
    assert journals.wrong_parts(paper, PLAIN) == []


def test_a_line_that_sticks_into_the_next_column_keeps_its_place(tmp_path):
    paper = parse(tmp_path, PLAIN, retyped("disagree", "wholly disagree with us"))
    assert paper.introduction == "\n\n".join(journals.INTRODUCTION).replace(
        "disagree", "wholly disagree with us"
    )


def test_an_upright_watermark_is_left_out(tmp_path):
    def stamp(document):
        for page in document:
            page.insert_text((60, 365), "For Peer Review", fontsize=60, color=(0.8, 0.8, 0.8), overlay=False)

    paper = parse(tmp_path, PLAIN, stamp)
    assert (journals.wrong_parts(paper, PLAIN), paper.doubts) == ([], ())


def test_methods_after_the_references_are_in_the_source_and_their_entries_in_the_list(tmp_path):
    more = [(f"{n}. {entry}", PLAIN.entry) for n, entry in enumerate(journals.ENTRIES[5:], 6)]
    methods = [("Methods", PLAIN.heading), (journals.SIDE_TEXT * 3, PLAIN.body)]
    paper = parse(tmp_path, PLAIN._replace(entries=journals.ENTRIES[:5], after_entries=(*methods, *more)))
    assert journals.wrong_parts(paper, PLAIN) == []
    assert paper.source.endswith(f"ends the body.\n\nMethods\n\n{journals.SIDE_TEXT * 3}".strip())


def test_an_entry_keeps_an_address_in_smaller_type(tmp_path):
    small = PLAIN.entry._replace(size=6.7, indent=12)
    paper = parse(tmp_path, PLAIN._replace(after_entries=(("https://example.org/n", small),)))
    assert paper.bibliography[-1].raw == f"{journals.ENTRIES[-1]} https://example.org/n"


def test_keys_that_hang_far_left_of_their_entries_stay_in_their_column(tmp_path):
    def add_entries(document):
        shape = document.new_page(width=612, height=792).new_shape()
        for n, entry in enumerate(journals.ENTRIES):
            x, y = 50 + 238 * (n // 4), 90 + 40 * (n % 4)
            shape.insert_text((x, y), f"[{entry[:3]}0{n}]", fontsize=7.5, fontname="tiro")
            for row, text in enumerate((entry[:49], entry[49:].strip())):
                shape.insert_text((x + 62, y + 9 * row), text, fontsize=7.5, fontname="tiro")
        shape.commit()

    paper = parse(tmp_path, PLAIN._replace(entries=()), add_entries)
    assert [(work.label, work.year) for work in paper.bibliography] == [
        (f"{entry[:3]}0{n}", 2001 + n) for n, entry in enumerate(journals.ENTRIES)
    ]


def span_texts(document):
    with pymupdf.open(stream=document.tobytes()) as saved:
        return [span["text"] for line in read_page(saved[0]).lines for span in line["spans"]]


def test_words_that_only_narrow_gaps_part_are_told_apart():
    document, words = pymupdf.open(), "a tight line keeps all its words apart"
    document.new_page().insert_text((50, 50), "x", fontname="tiro")
    shown = words.replace(" ", ") -135 (")
    document.update_stream(
        document[0].get_contents()[0], f"BT /tiro 10 Tf 50 700 Td [({shown})] TJ ET".encode()
    )
    assert span_texts(document) == [words]


def test_latin_letters_in_the_symbol_font_are_greek():
    document = pymupdf.open()
    document.new_page().insert_text((50, 50), "ab", fontname="tiro")
    document.xref_set_key(document[0].get_fonts()[0][0], "BaseFont", "/SymbolPlain")
    assert span_texts(document) == ["αβ"]


def test_a_manuscripts_labelled_title_is_read_behind_its_cover(tmp_path):
    def add_pages(document):
        document[0].add_redact_annot((0, 0, 612, 125))
        document[0].apply_redactions()
        document.new_page(0).insert_text((50, 140), journals.TITLE, fontsize=9)
        document.new_page(1).insert_text((50, 90), f"TITLE: {journals.TITLE}", fontsize=9.5, fontname="tibo")

    paper = parse(tmp_path, PLAIN, add_pages)
    assert (paper.title, paper.doubts) == (journals.TITLE, ())
