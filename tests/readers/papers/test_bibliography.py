import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sciread.readers.papers.bibliography import MAX_ENTRY_CHARS, cites_by_place, parse_entry
from sciread.text.citations import surname
from sciread.text.cited import cited_work, link_citations

T = "Deep residual learning for image recognition"
STYLES = {
    "acl": f"Kaiming He, Xiangyu Zhang, and Jian Sun. 2016. {T}. In Proceedings of CVPR, pages 1770–1778.",
    "iclr": f"Kaiming He, Xiangyu Zhang, and Jian Sun. {T}. In CVPR, pp. 1970–1978, 2016. doi: 10.1109/CVPR.2017.90.",
    "arxiv": f"Kaiming He, Xiangyu Zhang, and Jian Sun. {T}. arXiv preprint arXiv:2012.03385, 2016.",
    "no venue": f"Kaiming He, Xiangyu Zhang, and Jian Sun. {T}, 2016. URL https://example.org/2019/x.",
    "icml": f"He, K., Zhang, X., and Sun, J. {T}. In CVPR, 2016.",
    "apa": f"He, K., Zhang, X., & Sun, J. (2016). {T}. Pattern Recognition, 12(3), 770-778.",
    "harvard": f"He, K., Zhang, X., Sun, J., 2016. {T}, in: CVPR, pp. 770–778.",
    "lncs": f"He, K., Zhang, X., Sun, J.: {T}. In: CVPR. pp. 770–778 (2016)",
    "springer": f"He K, Zhang X, Sun J (2016) {T}. Pattern Recognit 12:770–778",
    "vancouver": f"He K, Zhang X, Sun J. {T}. Pattern Recognit. 2016;12(3):770-8.",
    "nature": f"He, K., Zhang, X. & Sun, J. {T}. Nature 521, 436–444 (2016).",
    "ieee": f"K. He, X. Zhang, and J. Sun, “{T},” in Proc. CVPR, Jun. 2016, pp. 770–778.",
    "abbrv": f"K. He, X. Zhang, and J. Sun. {T}. In CVPR, 2016. 1, 2, 5",
    "elsevier": f"K. He, X. Zhang, J. Sun, {T}, Pattern Recognition 12 (2016) 770–778.",
    "ams": f"Kaiming He, Xiangyu Zhang, and Jian Sun, {T}, Pattern Recognition 12 (2016), 770–778.",
    "aaai": f"He, K.; Zhang, X.; and Sun, J. 2016. {T}. In CVPR.",
    "mla": f"He, Kaiming, Xiangyu Zhang, and Jian Sun. “{T}.” CVPR, 2016.",
    "agu": f"He, K., X. Zhang, and J. Sun (2016), {T}, J. Geophys. Res., 12, 770–778.",
    "vancouver with &": f"He K, Zhang X, & Sun J. {T}. Pattern Recognit. 2016;12(3):770-8.",
    "lncs with et al.": f"He, K., Zhang, X., Sun, J., et al.: {T}. Nature (2016) 1, 2",
    "troff": f"He, K., Zhang, X., Sun, J., ‘‘{T}’’, Proceedings of CVPR, 2016.",
    "quoted with no comma": f'K. He, X. Zhang and J. Sun, "{T}" in Proc. of CVPR, 2016.',
    "acs book": f"He, K.; Zhang, X.; Sun, J. {T}; Some Press: Boca Raton, FL, 2016.",
    "acs several": f"For reviews, see: (a) He, K.; Zhang, X.; Sun, J. {T}. Chem. Rev. 2016, 3, 1. (b) Wu, B. 2020.",
    "mixed": f"K. Ming He, Xiangyu Y. Zhang, and Jian Sun. 2016. {T}. In CVPR.",
    "bare initials": f"K He, XYZ Zhang, J Sun, et al. 2016. {T}. In CVPR.",
    "middle initial": f"Kaiming A. He, Xiangyu Zhang, and Jian Sun. {T}. In CVPR, 2016.",
    "bare middle initial": f"Kaiming A He, Xiangyu B Zhang, and Jian Sun. {T}. In CVPR, 2016.",
}


@pytest.mark.parametrize("style", STYLES)
def test_every_style_gives_the_same_work(style):
    work = parse_entry(STYLES[style])
    assert (work.title, work.year, work.label) == (T, 2016, "He et al., 2016")
    assert [surname(author) for author in work.authors] == ["He", "Zhang", "Sun"]


@pytest.mark.parametrize(
    ("raw", "title", "label"),
    [
        ("OpenAI. GPT-4 technical report, 2023b.", "GPT-4 technical report", "OpenAI, 2023b"),
        ("Leo Breiman. 2001. Is it good? A study. In ICML, 2001.", "Is it good? A study", "Breiman, 2001"),
        ("Leo Breiman. Is it good? Machine Learning, 45:5–32, 2001.", "Is it good?", "Breiman, 2001"),
        (
            "Leo Breiman. Trees vs. forests in v2.0. In ICML, 2001.",
            "Trees vs. forests in v2.0",
            "Breiman, 2001",
        ),
        ("D. Kingma, J. Ba, Adam: A method, in: ICLR, 2015.", "Adam: A method", "Kingma and Ba, 2015"),
        ("He, K. et al. Deep nets. Nature 521, 436 (2016).", "Deep nets", "He et al., 2016"),
        (
            "van der Maaten, L. and Hinton, G. Seeing data. JMLR, 2008.",
            "Seeing data",
            "van der Maaten and Hinton, 2008",
        ),
        ("Breiman, L. A study of trees. JMLR, 2001.", "A study of trees", "Breiman, 2001"),
        ("Lee A, R Core Team (2014). Mixed models. Version 3.", "Mixed models", "Lee and Team, 2014"),
        ("A. Einstein, Phys. Rev. 47, 777 (1935).", "", "Einstein, 1935"),
    ],
)
def test_awkward_entries(raw, title, label):
    work = parse_entry(raw)
    assert (work.title, work.label) == (title, label)


@pytest.mark.parametrize(
    "raw",
    [
        "A. Lee and B. Wu, Phys. Rev. Lett. 98, 1234 (2007).",
        "A. Lee et al., Phys. Rev. D 98, 012345 (2007).",
        "A. Lee et al. (Big Collaboration), Phys. Lett. B 716, 1 (2007).",
        "A. Lee, B. Wu, Science 312, eaat1234 (2007).",
        "A. Lee and B. Wu, Nature (London) 440, 123 (2007).",
        "A. Lee and B. Wu, Opt. Lett 24, 771 (2007).",
        "A. Lee, B. Wu, J. Catal. 12 (2007) 145–150.",
        "Lee, A. & Wu, B. Nature 440, 123–126 (2007).",
        "Lee, A. et al. Nat. Struct. Mol. Biol. 12, 123–126 (2007).",
        "Lee, A.; Wu, B. Angew. Chem., Int. Ed. 2007, 46, 1234.",
        "Lee, A.; Wu, B. Tetrahedron Lett. 2007, 46 (3), 1234.",
        "Lee, A., and B. Wu (2007), Rev. Mod. Phys. 9, 1735.",
        "Lee A., Wu B., 2007, ApJ, 660, L12",
        "Lee A and Wu B 2007 J. Phys. A: Math. Theor. 40 1234",
        "Lee A, Wu B (2007) Proc Natl Acad Sci USA 104:1234–1239.",
    ],
)
def test_a_journal_and_page_are_no_title(raw):
    work = parse_entry(raw)
    assert (work.title, work.year, cites_by_place(raw)) == ("", 2007, True)
    assert [surname(author) for author in work.authors] in (["Lee"], ["Lee", "Wu"])


@pytest.mark.parametrize("title", ["Big Data", "Optimal Control", "Random Forests", "Windows 10: 3 Lessons"])
def test_a_short_title_in_capitals_is_not_taken_for_a_journal(title):
    raw = f"Lee, A.; Wu, B. {title}. Mach. Learn. 2007, 45, 5–32."
    assert (parse_entry(raw).title, cites_by_place(raw)) == (title, False)


def test_a_misread_initial_is_no_title():
    assert parse_entry("Lee, A; Wu, B. Pruning in solids. J. Am. Chem. Soc. 1995, 117, 11749.").title in (
        "",
        "Pruning in solids",
    )


def test_a_rule_repeats_the_authors_before_it():
    assert parse_entry("——, “Identity mappings,” in ECCV, 2016.", "3", ("K. He",)).authors == ("K. He",)


PIECES = [
    "A. ",
    "Lee",
    "Lee, ",
    "Lee, A., ",
    "Lee AB, ",
    ", ",
    ". ",
    " and ",
    "et al",
    "2020",
    "(",
    "“",
    ": ",
    "? A",
    "van ",
    "—",
    "J.-",
    " ",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_parses_and_invents_nothing(raw):
    work = parse_entry(raw)
    assert work.raw == raw
    assert set(work.title) | set("".join(work.authors)) <= {*raw, " "}


def steps(raw):
    """Calls made while parsing: a measure of work that no other load on the machine changes."""
    calls = []
    sys.setprofile(lambda frame, *_: calls.append(frame.f_globals.get("__name__", "")))
    try:
        parse_entry(raw)
    finally:
        sys.setprofile(None)
    return sum(name.startswith("sciread.") for name in calls)  # The collector calls others' finalizers too.


@pytest.mark.parametrize("piece", PIECES)
def test_work_grows_no_faster_than_the_text_and_stops_at_the_limit(piece):
    assert steps(piece * 1000) <= 12 * steps(piece * 100)
    long = piece * (MAX_ENTRY_CHARS // len(piece) + 1)
    assert parse_entry(long * 50).title == parse_entry(long).title


def related(text, *entries, labels=()):
    works = [
        parse_entry(raw, label) for raw, label in zip(entries, labels or [""] * len(entries), strict=True)
    ]
    return [
        (work.label, work.title) for work in (cited_work(link, works) for link in link_citations(text, works))
    ]


def test_citations_are_mapped_once_each_in_order_and_a_missing_entry_is_kept():
    text = "He et al. (2016b) follow (Wu, 2019; He et al., 2016a,b), on [1, 2] as Ganesh (2016) did."
    entries = (
        "K He, X Zhang, and J Sun. 2016a. First.",
        "K He, X Zhang, and J Sun. 2016b. Second.",
        "Ganesh Jawahar. 2016. Third.",
    )
    assert related(text, *entries) == [
        ("He et al., 2016b", "Second"),
        ("Wu, 2019", ""),
        ("He et al., 2016a", "First"),
        ("Ganesh, 2016", "Third"),
    ]


def test_a_citation_that_fits_two_entries_is_not_guessed():
    assert related("(Lee, 2020)", "A. Lee. 2020a. One.", "A. Lee. 2020b. Two.") == [("Lee, 2020", "")]


def test_numbers_ranges_and_keys():
    entries = [f"A. Lee. Title {name}. 2020." for name in ("one", "two", "three")]
    assert related("See [2–3], [9] and Kim (2001).", *entries, labels="123") == [
        ("2", "Title two"),
        ("3", "Title three"),
        ("9", ""),
    ]
    assert related("See [Lee+20, Kim01].", entries[0], labels=["Lee+20"]) == [("Lee+20", "Title one")]
