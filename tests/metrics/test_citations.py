import pytest

from sciread.records.papers import Paper, Work
from tests.metrics.helpers import item, output_of, scored, stored
from tests.support.builders import make_study

WORKS = (
    Work("Sparse experts", authors=("Ann Lee", "Bo Kim", "Cy Roy"), year=2020),
    Work("Routing", authors=("Di Park",), year=2019),
    Work("Pruning", authors=("Ed Cho", "Flo Ray"), year=2021),
    Work("Distillation", authors=("Gus Orr",), year=2018),
)
TEXT = "Lee et al. (2020) route tokens (Park, 2019; Moss, 2022). Lee et al. also prune (Lee et al., 2020)."


def both(text, works=WORKS):
    return [scored(f"citation_{name}", [item(text, related=works)])[0] for name in ("precision", "recall")]


def test_each_work_counts_once_and_the_note_names_the_matches():
    precision, recall = both(TEXT)
    assert (precision.value, recall.value) == (2 / 3, 2 / 4)
    assert (
        precision.note
        == "2/3 matched: Lee et al., 2020; Park, 2019. Not among the related papers: Moss, 2022"
    )
    assert recall.note == "2/4 cited: Lee et al., 2020; Park, 2019"


@pytest.mark.parametrize(
    ("text", "works", "expected"),
    [
        ("Experts help [1-3], as does [9].", WORKS, [3 / 4, 3 / 4]),
        ("Park (2023) routes.", WORKS, [0, 0]),
        ("Word", WORKS, [None, 0]),
        ("", WORKS, [None, None]),
        (TEXT, (), [None, None]),
        (TEXT, (Work("Only a title"),), [None, None]),
        (TEXT, (*WORKS[:2], Work("Lost", authors=("Al Fox",), resolved=False)), [2 / 3, 1]),
    ],
)
def test_edge_cases(text, works, expected):
    assert [score.value for score in both(text, works)] == expected


def test_the_chat_model_can_do_the_parsing(tmp_path, cli, mock_chat):
    paper = Paper("p", abstract="We prune.", related=WORKS)
    study = make_study(
        tmp_path / "s.db", [paper], [output_of(paper, "In 2019 Park routed; so did Moss in 2022.")]
    )
    command = (
        "score",
        study,
        "--metrics",
        "citation_precision_chat,citation_recall_chat",
        *mock_chat.options,
    )
    cli(*command, "--dry-run")
    assert (stored(study), mock_chat.requests) == ([], [])

    mock_chat.answer = "I would rather not."
    cli(*command)
    assert [score.value for score in stored(study)] == [None, None]

    mock_chat.answer = {"citations": ["Park, 2019", "Moss (2022)", "Orr, 2018"]}
    cli(*command, "--retry-failed")
    assert [score.value for score in stored(study)] == [1 / 2, 1 / 4]
    assert all("model=mock" in score.signature for score in stored(study))
