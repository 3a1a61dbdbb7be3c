import pytest

from sciread.metrics.citations import METRICS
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


TITLED = (
    Work("Routing tokens to sparse experts", authors=("Ann Lee",), year=2020),
    Work("Pruning idle experts after training", authors=("Ed Cho",), year=2021),
)
OWN_LIST = (
    "\n\nReferences\n[1] Cho, E. (2021). Pruning idle experts after training. Expert Letters.\n"
    "[5] Lee, A. (2020). Routing tokens to sparse experts. Expert Letters."
)


@pytest.mark.parametrize(
    ("text", "precision", "recall"),
    [
        (f"Experts are pruned [1].{OWN_LIST}", 1, 0.5),
        (f"Experts are pruned [1] and routed [2].{OWN_LIST}", 0.5, 0.5),
        (f"Experts are pruned.<sup>1,5</sup>{OWN_LIST}", 1, 1),
        (r"Experts are pruned \citep{cho2021idle}, as in Cho (2021).", 1, 0.5),
        ("See [Routing tokens to sparse experts](https://example.org/a) (Moss, 2022).", 0.5, 0.5),
        ("<think>Is it (Moss, 2022)?</think>\nExperts are pruned (Cho, 2021).", 1, 0.5),
        (r"Experts are pruned \citep{smallnets}.", None, None),
    ],
)
def test_markup_and_the_outputs_own_list_lead_to_the_related_papers(text, precision, recall):
    assert [score.value for score in both(text, TITLED)] == [precision, recall]


def test_a_key_that_leads_nowhere_is_named_and_left_out():
    precision, _ = both(r"Experts are pruned \citep{cho2021idle,smallnets}.", TITLED)
    assert (precision.value, precision.share_read) == (1, 0.5)
    assert precision.note.endswith("Could not check: [smallnets]")


def test_what_a_chat_model_lists_goes_through_the_outputs_own_list(cli, mock_chat, tmp_path):
    mock_chat.answer = {"citations": ["[1]", "[5]", "Lee, 2020"]}
    paper = Paper("p", related=TITLED)
    study = make_study(tmp_path / "s.db", [paper], [output_of(paper, f"All 5 are pruned [1].{OWN_LIST}")])
    cli("score", study, "--metrics", "citation_recall_chat", *mock_chat.options)
    assert stored(study)[0].note == "1/2 cited: [1]"


KEYED = (
    Work("Routing", "It routes.", ("Ann Lee", "Bo Kim", "Cy Roy"), 2022, "Orr et al., 2022"),
    Work("Routing", "It routes.", ("Ann Lee", "Bo Kim", "Cy Roy"), 2020, "Lee et al., 2020"),
    Work("Pruning", "It prunes.", ("Ed Cho",), 2021, "Cho and Ray, 2021"),
    Work("Report", "It is large.", ("Gus Moss",), None, "Mos+23"),
    Work("Bare", "", ("Ed Cho", "Flo Ray"), 2019, "Cho and Ray, 2019", resolved=True, offered=False),
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is so (Orr et al., 2022; Lee et al., 2020; Cho & Ray, 2021) [Mos+23].", [1, 1]),
        ("It is so (Orr et al.; Lee et al.; Cho & Ray; Mos+23).", [1, 1]),
        ("# So\n\nOrr et al. (2022) **route** (Cho and Ray).", [1, 2 / 4]),
        ("It is so (Cho and Ray, 2019).", [1, 0]),
        ("It is so (Orr et al., 2018; Orr, 2022).", [1 / 2, 1 / 4]),
        ("Cho and Ray agree (with Mos+23, at times).", [None, 0]),
    ],
)
def test_a_key_counts_whatever_it_holds_and_recall_is_of_the_offered(text, expected):
    assert [score.value for score in both(text, KEYED)] == expected


def test_a_key_whose_parser_took_a_suffix_for_the_surname():
    works = (Work("Search", authors=("Hal Orr III",), label="Iii et al., 2009"),)
    assert [score.value for score in both("It is so (Iii et al., 2009).", works)] == [1, 1]


def test_scores_are_computed_again_only_where_keys_decide():
    def reading(text, works):
        return METRICS[0].reading(item(text, related=works))

    assert reading(TEXT, WORKS) == reading("It is so (Lee et al., 2020).", KEYED[:4]) == ""
    assert reading("It is so (Orr et al., 2022).", KEYED[:4]) and reading("It is so.", KEYED)
    assert "offered" not in repr(KEYED)
