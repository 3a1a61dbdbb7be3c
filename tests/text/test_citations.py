import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.records.papers import Work
from sciread.text.citations import can_match, find_citations, match_citation, surname


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("It works (Lee et al., 2020a; Kim and Wu, 2019).", ["Lee et al., 2020a", "Kim and Wu, 2019"]),
        ("However, Lee and Kim (2020) and Wu (2019, p. 3) differ.", ["Lee and Kim, 2020", "Wu, 2019"]),
        ("See (e.g., Lee 2020, Kim & Wu 2019).", ["Lee, 2020", "Kim and Wu, 2019"]),
        ("Lee et al. (2020a,b, 2021)", ["Lee et al., 2020a", "Lee et al., 2020b", "Lee et al., 2021"]),
        ("BERT [Devlin et al., 2019] and GPT (OpenAI, 2023)", ["Devlin et al., 2019", "OpenAI, 2023"]),
        ("As van der Maaten and Hinton (2008) do", ["van der Maaten and Hinton, 2008"]),
        ("(Müller-Lyer, 1889; O'Neil et al 2016)", ["Müller-Lyer, 1889", "O'Neil et al., 2016"]),
        ("However, May et al. (2019) agree (An, 2016).", ["May et al., 2019", "An, 2016"]),
        ("Lee, Kim, and Wu (2020) agree.", ["Lee et al., 2020"]),
        ("Lee et al.'s (2020) model", ["Lee et al., 2020"]),
        ("Lee et al. prune experts, as Kim et al. [4] do.", ["Lee et al.", "[4]"]),
        ("as shown ( lee et al . , 2020 ; kim , 2019 ) .", ["lee et al., 2020", "kim, 2019"]),
        ("Known [1, 3-5], [7]–[8].", ["[1]", "[3]", "[4]", "[5]", "[7]", "[8]"]),
        ("Scores in [0, 1], the range [1, 5], x[2] and 95% CI [12, 18].", []),
        ("At ACL 2020 (March 2020), in Paris, 2019, on WMT (2014) and (SemEval 2016).", []),
        ("It grew (from 2019 to 2020) in 2020 (2048 tokens).", []),
    ],
)
def test_finds_citations(text, labels):
    assert [citation.label for citation in find_citations(text)] == labels


def test_spans_hold_only_their_own_brackets():
    text = "Recently, Lee and Kim (2020) agree (Wu, 2019) [2]."
    assert [text[c.start : c.end] for c in find_citations(text)] == ["Lee and Kim (2020)", "Wu, 2019", "[2]"]


WORKS = [
    Work(authors=("Ann Lee", "Bo Kim", "Cy Wu"), year=2020),
    Work(authors=("Lee, Ann", "Wu, Cy", "Kim, Bo"), year=2020),
    Work(authors=("Jörg Müller",)),
    Work(authors=("Ann Lee", "Di Park"), year=2020),
    Work(label="Chen et al., 2018b"),
    Work(raw="Laurens van der Maaten and Geoffrey Hinton. 2008. Visualizing data."),
]


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("Lee et al. (2020)", 0),
        ("Lee et al. (2020b)", 1),
        ("Lee and Park (2020)", 3),
        ("Lee et al.", 0),
        ("(Muller, 1999)", 2),
        ("(Chen et al., 2018b)", 4),
        ("Van der Maaten and Hinton (2008)", 5),
        ("[2]", 1),
        ("[7]", None),
        ("Lee et al. (2015)", None),
        ("Kim et al. (2020)", None),
        ("Lee and Stone (2020)", None),
    ],
)
def test_matches_works(text, index):
    assert match_citation(find_citations(text)[0], WORKS) == index


def test_numeric_labels_win_over_position():
    works = [Work(label="12"), Work(label="[3]")]
    assert [match_citation(each, works) for each in find_citations("[1, 3, 12]")] == [None, 1, 0]


def test_titles_alone_cannot_refute_an_author():
    named, numbered = find_citations("Lee (2020) and [1]")
    assert not can_match(named, [Work(title="Pruning")])
    assert can_match(numbered, [Work(title="Pruning")])


def test_surnames():
    names = ["Ann Lee", "Lee, Ann", "Lee AB", "A. van der Berg", "Al Lee Jr.", ""]
    assert [surname(name) for name in names] == ["Lee", "Lee", "Lee", "van der Berg", "Lee", ""]


@given(st.lists(st.sampled_from([*"()[],;- \n3", "Lee", " et al.", "2020", "a", " and ", "van ", "In"])))
def test_any_text_gives_spans_within_it(pieces):
    text = "".join(pieces)
    for citation in find_citations(text):
        assert 0 <= citation.start < citation.end <= len(text)
        assert match_citation(citation, WORKS) in (None, *range(len(WORKS)))
