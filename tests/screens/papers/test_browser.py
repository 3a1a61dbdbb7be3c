import pytest

from sciread.records.papers import Page, Paper, Section, Work
from sciread.screens.papers.screen import PapersScreen
from sciread.workflows.importing.files import add_papers
from sciread.workflows.pipeline.browse import list_papers
from tests.support.builders import listed, make_study
from tests.support.driving import showing


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study.db"


@pytest.fixture
def library(study):
    first = Paper(
        "[/INST]",
        title="Arrays x[i] [bold]\x1b[31m",
        abstract="An abstract.",
        source="1 Introduction\n\nOn page one.\n\nOn page four.",
        introduction="On page one.",
        sections=(Section("1 Introduction", 0),),
        pages=(Page(1, 0), Page(4, 30)),
        related=(Work("Found", "Its abstract.", resolved=True), Work(label="Lee, 2020", resolved=False)),
    )
    rest = [
        Paper(f"p{n}", title=f"Title {n}", doubts=("no abstract found",) * (n == 70)) for n in range(1, 100)
    ]
    add_papers(study, [first, *rest], "test", create=True)
    return study


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_papers_and_their_parts_can_be_browsed(library, size):
    screen = PapersScreen(library, list_papers(library))
    async with showing(screen, size) as user:
        await user.sees("An abstract.")
        assert "Arrays x[i] [bold]␛[31m" in user.text
        for keys, text in [
            (["3"], "p. 4   On page four."),
            (["tab"], "✗ [Lee, 2020] (no bibliography entry)"),
            (["j"], "`sciread resolve` finds them"),
            (["end"], "Title 99"),
            (["1", "d"], "! no abstract found"),
            (["d", "/"], "Words of a title"),
            ([*"p42", "enter"], "id  p42"),
            (["d", "j"], "No paper matches"),
        ]:
            await user.press(*keys)
            await user.sees(text)
        await user.press("q")
        assert screen not in user.app.screen_stack


def test_without_a_terminal_the_doubtful_papers_are_listed(cli, library):
    result = cli("papers", library, "--doubtful")
    assert result.stdout == "p70  Title 70  ! no abstract found\n"
    assert "100 papers, 1 doubtful" in result.stderr


def test_a_mended_paper_is_no_longer_doubtful(cli, library, tmp_path):
    (tmp_path / "mended.jsonl").write_text('{"id": "p70", "abstract": "Here it is."}')
    cli("import", "papers", library, tmp_path / "mended.jsonl")
    assert "100 papers, 0 doubtful" in cli("papers", library).stderr


async def test_the_overview_lists_the_key_points_that_a_protocol_asks_about(tmp_path):
    its_papers = [
        Paper("p1", title="One", reference=("Nets shrink. It is [bold]cheap.",)),
        Paper("p2", title="Two"),
    ]
    study = make_study(
        tmp_path / "s.db", its_papers, [listed(each, ["Text."]) for each in its_papers], protocol="coverage"
    )
    async with showing(PapersScreen(study, list_papers(study)), (100, 30)) as user:
        await user.sees("Key points · summary")
        assert "1.  Nets shrink." in user.text and "2.  It is [bold]cheap." in user.text
        await user.press("j")
        await user.sees("None. Give the paper points")
