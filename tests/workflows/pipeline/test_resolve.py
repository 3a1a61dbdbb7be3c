import subprocess
import sys
import threading

import pytest

from sciread.readers.papers.bibliography import parse_entry
from sciread.records.papers import Paper, Work
from sciread.services.semantic_scholar import similarity
from sciread.workflows.importing.files import add_papers
from tests.support.paper_services import ScholarMock

ENTRIES = (
    "Sepp Hochreiter and Jürgen Schmidhuber. 1997. Long short-term memory. Neural Computation.",
    "Diederik Kingma and Jimmy Ba. 2015. Adam: A method for stochastic optimization. arXiv:1412.6980.",
    "Leo Breiman. 2001. Random forests. Machine Learning.",
    "Yann LeCun, Yoshua Bengio, and Geoffrey Hinton. 2015. Deep learning. Nature.",
    "Alan Turing. 1950. Computing machinery and intelligence. Mind. doi: 10.1093/mind/LIX.236.433.",
)
CITING = "(Kingma and Ba, 2015; Hochreiter and Schmidhuber, 1997), Breiman (2001), LeCun et al. (2015), (Turning, 1950)"


@pytest.fixture
def scholar(shared, study):
    bibliography = tuple(map(parse_entry, ENTRIES))
    papers = [
        Paper("p", introduction=CITING, bibliography=bibliography),
        Paper("q", introduction="Only Breiman (2001).", bibliography=bibliography),
        Paper("r", abstract="No full text."),
    ]
    add_papers(study, papers, "test", create=True)
    with ScholarMock(shared / "data/services/semantic_scholar").serving() as mock:
        mock.ids["ARXIV:1412.6980"] = mock.record(
            "Adam: A Method for Stochastic Optimization", "Diederik P. Kingma", "Jimmy Ba", year=2014
        )
        mock.matches["long short term memory"] = mock.record(
            "Long Short-Term Memory", abstract=None, authors=None, year=None
        )
        mock.matches["random forests"] = mock.record("Random forests for big data", "Robin Genuer")
        mock.matches["deep learning"] = mock.record("Deep Learning", "Ian Goodfellow", abstract="The book.")
        mock.searches["deep learning"] = [mock.record("Deep learning", "Yann LeCun", abstract="The review.")]
        yield mock


@pytest.fixture
def resolve(cli, study, scholar):
    return lambda *options, code=0: cli(
        "resolve", study, "--s2-url", scholar.url, "--rate", 5000, *options, code=code
    )


def test_cited_works_are_filled_in_and_the_rate_is_reported(resolve, scholar, stored, monkeypatch):
    monkeypatch.setenv("S2_API_KEY", "secret")
    result = resolve()
    adam, memory, forests, deep, missing = stored()["p"].related
    assert (adam.authors[0], adam.year, adam.label) == ("Diederik P. Kingma", 2015, "Kingma and Ba, 2015")
    assert adam.abstract.startswith("About Adam")
    assert (memory.resolved, memory.abstract, memory.authors[0]) == (True, "", "Sepp Hochreiter")
    assert (forests.resolved, forests.title, forests.abstract) == (False, "Random forests", "")
    assert deep.abstract == "The review."
    assert missing == Work(label="Turning, 1950", year=1950, resolved=False)
    assert "Resolution rate: 3 of 6 (50.0%)" in result.stdout and "leaves out: 1 (q)" in result.stdout
    assert {call.headers["x-api-key"] for call in scholar.calls} == {"secret"}
    assert len({(call.path, call.query.get("query")) for call in scholar.calls}) == len(scholar.calls)
    scholar.calls.clear()
    assert resolve().stdout == result.stdout and scholar.calls == []


def test_a_journal_and_page_are_neither_stored_nor_searched_as_a_title(resolve, scholar, study, stored):
    printed = (
        "A. Lee, Opt. Lett 24, 771 (1999).",
        "B. Wu, Phys. Rev. Lett. 98, 1234 (2007), arXiv:1412.6980.",
    )
    as_released = Work("Opt", authors=("A. Lee",), year=1999, label="1", raw=printed[0])
    paper = Paper(
        "s", introduction="Light bends [1, 2].", bibliography=(as_released, parse_entry(printed[1], "2"))
    )
    add_papers(study, [paper], "test")
    result = resolve()
    unfound, found = stored()["s"].related
    assert (unfound.title, unfound.raw, unfound.resolved) == ("", printed[0], False)
    assert found.title.startswith("Adam") and found.resolved
    assert "opt" not in {call.query.get("query") for call in scholar.calls}
    assert "Printed without a title, so that only a DOI or an arXiv id can find them: 1." in result.stdout


def test_offline_the_bibliography_serves_and_earlier_answers_stay(resolve, scholar, stored):
    resolve("--offline")
    assert [(work.title[:4], work.resolved) for work in stored()["p"].related[:2]] == [
        ("Adam", None),
        ("Long", None),
    ]
    assert scholar.calls == []
    resolve()
    resolve("--offline")
    assert [work.resolved for work in stored()["p"].related] == [True, True, None, True, False]


def test_nothing_is_sent_unless_asked(cli, study, scholar, monkeypatch):
    monkeypatch.setattr("sciread.services.semantic_scholar.URL", scholar.url)
    assert "--online" in cli("resolve", study).stderr and scholar.calls == []
    cli("resolve", study, "--online", "--rate", 5000, "--where", "id=q")
    assert {call.query["query"] for call in scholar.calls} == {"random forests"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (
            (429, {"message": "Too Many Requests. Please wait and try again.", "code": "429"}),
            "too many requests",
        ),
        ((500, {"message": "Internal Server Error"}), "500"),
        ((403, {"message": "Forbidden"}), "S2_API_KEY"),
        ((404, {"error": "Not found"}), "right?"),
        ((200, b"<html>Log in to this network</html>"), "a web page"),
    ],
)
def test_a_failure_is_never_kept_as_not_found(resolve, scholar, stored, monkeypatch, reply, message):
    monkeypatch.setattr("sciread.services.web.sleep", lambda seconds: None)
    scholar.interfere = lambda call: reply if call.query.get("query") == "long short term memory" else None
    assert message in resolve(code=1).stderr
    assert stored()["p"].related == ()
    scholar.interfere = lambda call: None
    resolve()
    assert stored()["p"].related[1].resolved and len(scholar.called("batch")) == 1


def test_a_passing_429_is_waited_out_with_longer_and_longer_pauses(resolve, scholar, stored, monkeypatch):
    monkeypatch.setattr("sciread.services.web.sleep", (pauses := []).append)
    scholar.interfere = lambda call: (429, {"code": "429"}) if len(scholar.calls) < 4 else None
    resolve("--rate", 0.2)
    assert pauses[1:4] == pytest.approx([10, 20, 40], abs=4) and stored()["p"].related[0].resolved


def test_a_killed_run_repeats_no_finished_request(resolve, scholar, study, stored):
    reached, killed = threading.Event(), threading.Event()

    def interfere(call):
        if len(scholar.calls) == 4:
            reached.set()
            killed.wait(60)

    scholar.interfere = interfere
    command = [sys.executable, "-m", "sciread", "resolve", study, "--s2-url", scholar.url, "--rate", "5000"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        assert reached.wait(120)
        process.kill()
    killed.set()
    resolve()
    requests = [(call.path, call.query.get("query")) for call in scholar.calls]
    assert [request for request in requests if requests.count(request) > 1] == [requests[3]] * 2
    assert stored()["p"].related[3].abstract == "The review."


def test_the_chat_model_is_asked_only_about_what_rules_leave(resolve, scholar, stored, mock_chat):
    scholar.ids["DOI:10.1093/mind/LIX.236.433"] = scholar.record(
        "Computing Machinery and Intelligence", "A. Turing"
    )
    resolve(*mock_chat.options, "--dry-run")
    assert (scholar.calls, mock_chat.prompts, stored()["p"].related) == ([], [], ())
    mock_chat.answer = {"entry": 1}
    result = resolve(*mock_chat.options)
    [prompt] = mock_chat.prompts
    assert "1. Alan Turing" in prompt and "1 of them by the chat model" in result.stdout
    assert (stored()["p"].related[4].label, stored()["p"].related[4].resolved) == ("Turning, 1950", True)
    resolve()
    assert stored()["p"].related[4].resolved


def test_related_papers_that_were_imported_are_completed_and_not_replaced(resolve, study, stored):
    given = (Work("Deep learning", authors=("Yann LeCun",)), Work("Mine", "My own abstract."))
    add_papers(study, [Paper("p", related=given)], "test")
    resolve()
    resolve()
    assert [work.abstract for work in stored()["p"].related] == ["The review.", "My own abstract."]


def test_similarity_ignores_case_accents_and_lost_hyphens():
    assert similarity("Semisupervised naïve Bayes.", "Semi-Supervised Naive Bayes") == 1
    assert similarity("a" * 17 + "bbb", "a" * 17 + "ccc") == pytest.approx(0.85)
    assert similarity("", "") == 0
