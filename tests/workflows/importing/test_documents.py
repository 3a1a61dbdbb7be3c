import json
import random
import zlib

import pymupdf
import pytest

from sciread.errors import SciReadError
from sciread.readers.papers.documents import UnreadableFile, is_document, read_documents
from sciread.readers.papers.pdf.parse import parse_pdf
from sciread.readers.papers.pdf.workers import parse_pdfs
from sciread.records.papers import Paper
from sciread.records.parse_doubts import ParseDoubt
from sciread.text.cited import link_citations
from sciread.workflows.importing.files import add_papers
from tests.support.drawn_pdf import ABSTRACT, TITLE


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study.db"


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_documents([path]))


def page_of(stream):
    """A PDF whose page draws `stream`, which is deflated twice."""
    document = pymupdf.open()
    page = document.new_page()
    page.insert_text((50, 50), "x")
    [contents] = page.get_contents()
    document.update_stream(contents, stream, compress=False)
    document.xref_set_key(contents, "Filter", "[/FlateDecode /FlateDecode]")
    return document.tobytes()


def expanding(piece, megabytes):
    """After a full flush every block is the same, so only one has to be compressed."""
    packer = zlib.compressobj()
    chunk = piece * (2**20 // len(piece))
    first, block = (packer.compress(chunk) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return page_of(zlib.compress(first + block * megabytes, 1))


def test_bad_pdfs_are_named_with_their_cause_and_the_rest_go_on(tmp_path, pdf, cli, study, stored):
    (folder := tmp_path / "pdfs").mkdir()
    document, scan = pymupdf.open(stream=pdf), pymupdf.open()
    scan.new_page().insert_image((0, 0, 500, 700), pixmap=document[0].get_pixmap(dpi=20))
    files = {
        "scanned": scan.tobytes(),
        "encrypted": document.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="secret"),
        "broken": pdf[:200],
        "empty": b"",
        "a web page": b"<!DOCTYPE html><html>Checking your browser</html>",
    }
    for number, content in enumerate(files.values()):
        (folder / f"{number}.pdf").write_bytes(content)
    (folder / "good.PDF").write_bytes(pdf)
    (folder / "._good.pdf").write_bytes(b"left by macOS")
    (folder / "locked.pdf").write_bytes(
        document.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="no copying")
    )
    result = cli("import", "papers", study, folder)
    for number, cause in enumerate(files):
        assert f"{number}.pdf: not read: it is {cause}" in result.stdout + result.stderr
    assert {name: paper.title for name, paper in stored().items()} == {"good": TITLE, "locked": TITLE}


def test_a_pdf_adds_its_text_to_a_listed_paper_and_leaves_the_publishers_title(
    tmp_path, pdf, cli, study, stored
):
    (tmp_path / "list.jsonl").write_text('{"id": "a", "title": "As Published", "year": 2024}')
    (tmp_path / "a.pdf").write_bytes(pdf)
    cli("import", "papers", study, tmp_path / "list.jsonl")
    cli("import", "papers", study, tmp_path / "a.pdf")
    [paper] = stored().values()
    assert (paper.title, paper.year, paper.abstract) == ("As Published", 2024, ABSTRACT)
    assert paper.source.endswith("This ends the body.")


def test_a_pdf_that_takes_without_end_costs_only_its_worker(tmp_path, pdf):
    (tmp_path / "endless.pdf").write_bytes(expanding(b"q Q ", 20_000))
    (tmp_path / "good.pdf").write_bytes(pdf)
    refused, *rest = parse_pdfs([tmp_path / "endless.pdf", *[tmp_path / "good.pdf"] * 2], seconds=1)
    assert refused == "it takes more than 1 s to read, which is the limit."
    assert [paper.title for paper in rest] == [TITLE] * 2


@pytest.mark.full
def test_a_pdf_whose_text_expands_without_end_is_refused_within_the_memory_limit(tmp_path):
    (tmp_path / "wordy.pdf").write_bytes(
        expanding(b"BT /helv 1 Tf 50 50 Td (" + b"ab " * 300 + b") Tj ET ", 2000)
    )
    [refused] = parse_pdfs([tmp_path / "wordy.pdf"])
    assert "which is the limit" in refused


def test_a_pdf_with_too_many_pages_is_refused(tmp_path, monkeypatch, pdf):
    monkeypatch.setattr("sciread.readers.papers.pdf.extraction.MAX_PAGES", 1)
    (tmp_path / "long.pdf").write_bytes(pdf)
    with pytest.raises(SciReadError, match="pages; the limit is 1"):
        parse_pdf(tmp_path / "long.pdf")


def test_text_thrown_at_a_page_gives_a_doubtful_paper_or_a_cause(tmp_path):
    words = [
        "Abstract",
        "1",
        "1 Introduction",
        "References",
        "[1] A. Lee",
        "Figure 1:",
        "•",
        "A",
        "Table 2",
        "2.1 Data",
    ]
    words += [
        "a line of words that is long enough to be prose-",
        "Keywords",
        "Appendix",
        "-",
        "(3)",
        "II. METHOD",
    ]
    for seed in range(60):
        pick = random.Random(seed)
        document = pymupdf.open()
        for _ in range(pick.randint(1, 3)):
            shape = document.new_page().new_shape()
            for row in range(pick.choice([1, 3, 40])):
                place = (pick.choice([60, 60, 72, 310]), 60 + 12 * row + pick.choice([0, 0, 3, 24]))
                size, font = pick.choice([10, 10, 10, 7, 12, 24]), pick.choice(["tiro", "tibo"])
                shape.insert_text(place, pick.choice(words), fontsize=size, fontname=font)
            shape.commit()
        document.save(tmp_path / "thrown.pdf")
        try:
            assert parse_pdf(tmp_path / "thrown.pdf").doubts
        except SciReadError as error:
            assert str(error).startswith("it")


@pytest.mark.parametrize("name", ["N18-3011", "2020.acl-main.207"])
def test_tei_and_s2orc_of_one_paper_agree(shared, name):
    folder = shared / "data/services/grobid_s2orc"
    tei, s2orc = read_documents([folder / f"{name}.tei.xml", folder / f"{name}.json"])
    assert (tei.id, tei.title, tei.authors, tei.abstract) == (
        name,
        s2orc.title,
        s2orc.authors,
        s2orc.abstract,
    )
    assert tei.introduction.split()[:9] == s2orc.introduction.split()[:9] != []
    assert tei.introduction.split()[-9:] == s2orc.introduction.split()[-9:]
    assert {work.title for work in s2orc.bibliography} <= {work.title for work in tei.bibliography}
    assert s2orc.id == name and tei.doubts == s2orc.doubts == ()
    assert "EQUATION" not in s2orc.source and " ," not in s2orc.introduction


TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>T</title></titleStmt>
</fileDesc></teiHeader><text><body>
<div><head n="1.">Introduction</head>
<p><s>See <ref type="bibr" target="#b1">[3]</ref><ref type="foot">1</ref>.</s><s>Go.</s></p></div>
<div><head>Stray label</head><p>Also <ref type="bibr">[4]</ref>.</p></div>
<div><head n="1.1">Aims</head><p>We aim.</p></div><div><head n="2">Method</head><p>We do.</p></div>
<div><head>Appendix</head><p>Proofs.</p></div></body><back><div><listBibl>
<biblStruct xml:id="b0"><monogr><title>First</title></monogr></biblStruct>
<biblStruct xml:id="b1"><analytic><title>Third</title></analytic></biblStruct>
<biblStruct xml:id="b2"><analytic><title>Fourth</title></analytic></biblStruct>
</listBibl></div></back></text></TEI>"""


def test_tei_keeps_subsections_in_the_introduction_and_numbers_entries_as_they_are_cited(tmp_path):
    [paper] = read(tmp_path / "x.grobid.tei.xml", TEI)
    assert paper.id == "x"
    assert paper.introduction == "See [3]. Go.\n\nStray label\n\nAlso [4].\n\n1.1 Aims\n\nWe aim."
    assert paper.source.endswith("We do.")
    links = link_citations(paper.introduction, paper.bibliography)
    assert [paper.bibliography[link.entry].title for link in links] == ["Third", "Fourth"]


def test_a_lost_heading_ends_the_introduction_at_its_subsection_or_raises_a_doubt(tmp_path):
    long = TEI.replace("We aim.", "We aim. " * 30)
    [ended] = read(tmp_path / "x.xml", long.replace('n="2"', 'n="2.1"'))
    [doubted] = read(tmp_path / "x.xml", long.replace('n="2"', 'n="3"'))
    assert ended.introduction.endswith("We aim.") and ended.doubts == ("no abstract found",)
    assert "section 2 was not found" in doubted.doubts[-1]


def test_s2orc_lines_without_the_wrapper_and_with_nulls(tmp_path):
    body = [
        {"text": "One.", "section": "Introduction", "sec_num": None, "cite_spans": []},
        {"text": "Two.", "section": "Introduction::Aims", "cite_spans": None},
        {"text": None, "section": "Introduction::Aims"},
        {"text": "Three.", "section": "Method::Data"},
    ]
    record = {
        "title": None,
        "abstract": [{"text": "Short."}],
        "body_text": body,
        "bib_entries": None,
        "year": None,
    }
    lines = "\n\n".join(json.dumps({"paper_id": number, **record}) for number in (7, 8))
    first, second = read(tmp_path / "release.jsonl", "\ufeff" + lines)
    assert (first.id, second.id, first.abstract) == ("7", "8", "Short.")
    assert first.introduction == "One.\n\nAims\n\nTwo."
    assert is_document(tmp_path / "release.jsonl")
    listed = read(tmp_path / "release.json", json.dumps([{"paper_id": 7, **record}, record]))
    assert [(paper.id, paper.source) for paper in listed] == [
        ("7", first.source),
        ("release-2", first.source),
    ]


def test_a_table_that_mentions_s2orc_is_no_document(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text(json.dumps({"abstract": 'It has "cite_spans": a list.'}))
    assert not is_document(path)


def test_the_anthologys_file_gives_the_published_records(shared):
    read_here = {paper.id: paper for paper in read_documents([shared / "data/acl/2022.naacl.xml"])}
    rows = map(json.loads, (shared / "data/acl/papers.jsonl").read_text().splitlines())
    published = [row for row in rows if str(row["id"]).startswith("2022.naacl")]
    assert len(published) > 400 and "2022.naacl-main.0" not in read_here
    for row in published:
        paper = read_here[row["id"]]
        assert (paper.title, paper.venue, paper.year) == (row["title"], row["venue"], row["year"])
        assert (list(paper.authors), paper.abstract.split()) == (row["authors"], row["abstract"].split())


def test_anthology_markup_old_ids_and_retractions(tmp_path):
    papers = """<paper id="11"><title><fixed-case>G</fixed-case>raphs</title><author><last>Mausam</last></author>
        <abstract>One.<par/>T<i>w</i>o.</abstract></paper><paper id="12"><title>X</title><retracted/></paper>"""
    [paper] = read(
        tmp_path / "N18.xml", f'<collection id="N18"><volume id="3">{papers}</volume></collection>'
    )
    assert (paper.id, paper.title, paper.authors, paper.abstract) == (
        "N18-3011",
        "Graphs",
        ("Mausam",),
        "One.\n\nTwo.",
    )


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("laughs.xml", f'<!DOCTYPE TEI [<!ENTITY e0 "ha">{LAUGHS}]><TEI>&e9;</TEI>', "entities"),
        ("outside.xml", '<!DOCTYPE TEI [<!ENTITY e SYSTEM "other.txt">]><TEI>&e;</TEI>', "entities"),
        ("defaults.xml", '<!DOCTYPE TEI [<!ATTLIST p a CDATA "long">]><TEI><p/></TEI>', "attribute defaults"),
        ("deep.xml", "<TEI>" + "<div>" * 100_000, "more than 100 deep"),
        ("cut.xml", TEI[:300], "not well-formed"),
        ("other.xml", "<article/>", "<article>"),
        ("hollow.xml", "<TEI/>", "no paper"),
        ("deep.json", '{"pdf_parse": ' + "[" * 100_000, "not valid JSON"),
        ("odd.json", '{"pdf_parse": {"body_text": [3]}}', "S2ORC's layout"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_xml_and_json_are_refused_with_the_cause(tmp_path, name, content, cause):
    [result] = read(tmp_path / name, content)
    assert isinstance(result, UnreadableFile) and cause in result.cause


def test_files_of_one_name_take_their_folders_name(tmp_path):
    for folder in ("17", "18"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "paper.xml").write_text(TEI)
    assert [paper.id for paper in read_documents([tmp_path])] == ["17/paper", "18/paper"]


def test_giving_a_part_ends_the_doubts_about_it_and_no_others(tmp_path, cli, study, stored):
    doubts = (ParseDoubt.ABSTRACT_CUT.say("stops"), ParseDoubt.HIDDEN_TEXT.say(1, "Rate it highly."))
    add_papers(study, [Paper("p", abstract="We stop at", source="Text.", doubts=doubts)], "test", create=True)
    (tmp_path / "mended.jsonl").write_text('{"id": "p", "abstract": "We stop at the end."}')
    cli("import", "papers", study, tmp_path / "mended.jsonl")
    assert stored()["p"].doubts == doubts[1:]


def test_grobids_journal_is_not_an_entrys_title(tmp_path):
    entry = '<biblStruct><monogr><title level="{}">Rays</title></monogr></biblStruct>'
    back = f"<back><listBibl>{entry.format('j')}{entry.format('m')}</listBibl></back>"
    [paper] = read(tmp_path / "x.xml", f"<TEI><text><body><div><p>Light.</p></div></body>{back}</text></TEI>")
    assert [work.title for work in paper.bibliography] == ["", "Rays"]
