import pytest

from sciread.records import Page, Paper, Section, Work
from sciread.screens.app import SciReadApp
from sciread.screens.papers import PapersScreen
from sciread.workflows.browse import list_papers
from sciread.workflows.importing import add_papers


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
    async with SciReadApp(screen).run_test(size=size) as pilot:

        async def see(pane, *keys):
            await pilot.press(*keys)
            await pilot.pause()
            await pilot.pause()
            view = screen.query_one(pane)
            return "\n".join(view.render_line(y).text.rstrip() for y in range(view.size.height))

        assert "Arrays x[i] [bold]␛[31m" in await see("#paper")
        assert "p. 4   On page four." in await see("#paper", "3")
        assert "✗ [Lee, 2020] (no bibliography entry)" in await see("#paper", "tab")
        assert "`sciread resolve` finds them" in await see("#paper", "j")
        assert "Title 99" in await see("#list", "end")
        assert "! no abstract found" in await see("#paper", "1", "d")
        assert (await see("#list", "d", "slash", *"p42", "enter")).strip() == "Title 42"
        assert screen.paper.id == "p42"
        assert "No paper matches" in await see("#list", "d", "j")
        await pilot.press("q")
        assert screen not in pilot.app.screen_stack


def test_without_a_terminal_the_doubtful_papers_are_listed(cli, library):
    result = cli("papers", library, "--doubtful")
    assert result.stdout == "p70  Title 70  ! no abstract found\n"
    assert "100 papers, 1 doubtful" in result.stderr
