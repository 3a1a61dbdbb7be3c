import pytest

from sciread.services import web
from tests.support.drawn_pdf import INTRODUCTION
from tests.support.paper_services import CHALLENGE, AnthologyMock, Mock, OpenReviewMock

REJECTED = "ICLR.cc/2025/Conference/Rejected_Submission"


@pytest.fixture
def openreview(shared, pdf, monkeypatch):
    with OpenReviewMock(shared / "data/services/openreview", pdf).serving() as mock:
        monkeypatch.setenv("SCIREAD_OPENREVIEW_URL", f"{mock.url}/v2")
        monkeypatch.setenv("SCIREAD_OPENREVIEW_V1_URL", f"{mock.url}/v1")
        monkeypatch.setenv("OPENREVIEW_USERNAME", "reader@example.org")
        monkeypatch.setenv("OPENREVIEW_PASSWORD", "right")
        yield mock


@pytest.fixture
def iclr(cli, study, openreview):
    def fetch(year, *options, code=0):
        return cli("fetch", study, "--venue", "iclr", "--year", year, "--rate", 5000, *options, code=code)

    return fetch


@pytest.fixture
def anthology(shared, pdf):
    with AnthologyMock(shared / "data/acl/2022.naacl.xml", pdf).serving() as mock:
        yield mock


@pytest.fixture
def naacl(cli, study, anthology):
    def fetch(*options, year=2022, code=0):
        address = ("--anthology-url", anthology.url, "--rate", 5000)
        return cli("fetch", study, "--venue", "NAACL", "--year", year, *address, *options, code=code)

    return fetch


@pytest.fixture
def pauses(monkeypatch):
    """The client's pauses, which are noted and not made."""
    noted = []
    monkeypatch.setattr(web, "sleep", noted.append)
    return noted


def test_v2_gives_accepted_papers_with_their_fields_and_full_text(openreview, iclr, stored, study):
    openreview.add_v2(
        "a", TLDR="In short.", authors=[{"fullname": "Ge Zhu", "username": "~Ge_Zhu1"}, "Julian McAuley"]
    )
    openreview.add_v2("b", abstract=None, keywords=None, authors=None, pdf=None)["pdate"] = None
    openreview.add_v2("c", venueid=REJECTED)
    result = iclr(2025)
    a, b = stored().values()
    assert (a.title, a.tldr, a.authors) == ("Paper a", "In short.", ("Ge Zhu", "Julian McAuley"))
    assert (a.venue, a.year, a.submitted, a.keywords[0]) == ("ICLR", 2025, "2024-09-25", "music generation")
    assert (a.extra["accepted"], a.extra["published"], a.extra["decision"]) == (
        True,
        "2025-01-22",
        "ICLR 2025 Spotlight",
    )
    assert a.abstract.startswith("Despite advances") and a.introduction.startswith(INTRODUCTION[0])
    assert (b.abstract, b.authors, b.source) == ("", (), "")
    assert "1 of 2 papers with full text" in result.stdout and "b: OpenReview has no PDF" in result.stderr
    kept = b"".join(path.read_bytes() for path in study.parent.rglob("*") if path.is_file())
    assert b"token1" not in kept and b"reader@" not in kept
    openreview.calls.clear()
    iclr(2025)
    assert openreview.calls == []


def test_all_submissions_keeps_acceptance_in_a_column(openreview, iclr, stored):
    openreview.add_v2("a")
    openreview.add_v2("c", venueid=REJECTED)
    iclr(2025, "--all-submissions", "--no-pdfs")
    assert {name: paper.extra["accepted"] for name, paper in stored().items()} == {"a": True, "c": False}


def test_v1_is_tried_when_v2_is_empty_and_a_venue_id_does_not_mean_accepted(openreview, iclr, stored):
    openreview.add_v1("a", "Accept (Poster)")
    openreview.add_v1("b", "Reject")
    openreview.add_v1("c", venue="ICLR 2022 Submitted")
    openreview.add_v1("d", venue="Submitted to ICLR 2023")
    openreview.add_v1(
        "e", venue="ICLR 2022 Poster", **{"TL;DR": None, "one-sentence_summary": "One sentence."}
    )
    openreview.add_v1("f", "Accept (Talk)", title="Paper a")
    openreview.add_v1("g")
    iclr(2020, "--no-pdfs")
    assert {name: paper.tldr[:13] for name, paper in stored().items()} == {
        "a": "In network pr",
        "e": "One sentence.",
    }


def test_a_recommendation_decides_only_where_nothing_else_does(openreview, iclr, stored):
    for name, advice, decision, content in (
        ("a", "Accept (Poster)", None, {}),
        ("b", "Reject", None, {}),
        ("c", "Accept (Poster)", "Reject", {}),
        ("d", "Reject", None, {"venue": "ICLR 2020 Poster"}),
    ):
        review = {
            "invitation": "ICLR.cc/2020/Conference/-/Paper1/Meta_Review",
            "content": {"recommendation": advice},
        }
        openreview.add_v1(name, decision, **content)["details"]["directReplies"].insert(0, review)
    iclr(2020, "--no-pdfs")
    assert list(stored()) == ["a", "d"] and stored()["a"].extra["decision"] == "Accept (Poster)"


def test_a_rejected_copy_does_not_hide_the_accepted_one(openreview, iclr, stored):
    openreview.add_v1("a", "Reject", title="Twice")
    openreview.add_v1("b", "Accept", title="Twice")
    iclr(2020, "--no-pdfs")
    assert list(stored()) == ["b"]


@pytest.mark.parametrize(
    ("venue", "paper"),
    [
        ("LREC", "L18-1001"),
        ("SemEval", "S18-2001"),
        ("WMT", "W18-6301"),
        ("CoNLL", "W18-0501"),
        ("IWSLT", "2018.iwslt-1.1"),
        ("INLG", None),
    ],
)
def test_the_anthologys_old_ids(cli, study, stored, venue, paper):
    files = {
        "L18": {1: "lrec"},
        "S18": {1: "starsem", 2: "semeval"},
        "W18": {5: "conll", 63: "wmt", 64: "bea"},
        "2018.iwslt": {1: "iwslt"},
    }

    def answer(call):
        name = call.path[1:].removesuffix(".xml")
        volumes = "".join(
            f'<volume id="{number}"><meta><year>2018</year><venue>{its_venue}</venue></meta>'
            '<paper id="1"><title>On pruning</title></paper></volume>'
            for number, its_venue in files.get(name, {}).items()
        )
        return (200, f'<collection id="{name}">{volumes}</collection>'.encode()) if volumes else (404, b"")

    with Mock().serving() as mock:
        mock.interfere = answer
        options = ("--from", "anthology", "--anthology-url", mock.url, "--rate", 5000, "--no-pdfs")
        result = cli("fetch", study, "--venue", venue, "--year", 2018, *options, code=0 if paper else 1)
    if paper:
        assert {name: each.venue for name, each in stored().items()} == {paper: venue.upper()}
    else:
        assert "no collection 2018.inlg or W18 with papers of INLG" in result.stderr


def test_pages_are_followed_through_an_expired_login_and_a_rate_limit(
    openreview, iclr, stored, monkeypatch, pauses
):
    monkeypatch.setattr("sciread.services.openreview.PAGE", 2)
    for name in "abcde":
        openreview.add_v2(name)
    limited = [(429, {"name": "RateLimitError", "status": 429}, {"ratelimit-reset": 1800})]

    def interfere(call):
        if call.query.get("after") == "b":
            openreview.tokens.discard("token1")
        return limited.pop() if call.query.get("after") == "d" and limited else None

    openreview.interfere = interfere
    result = iclr(2025, "--no-pdfs")
    assert list(stored()) == list("abcde") and openreview.logins == 2
    assert max(pauses) == pytest.approx(1800, abs=30) and "Ctrl-C loses nothing" in result.stderr


def test_a_stopped_listing_goes_on_from_its_last_page(openreview, iclr, stored, monkeypatch, pauses):
    monkeypatch.setattr("sciread.services.openreview.PAGE", 2)
    for name in "abc":
        openreview.add_v2(name)
    openreview.interfere = lambda call: (503, {"message": "Down"}) if call.query.get("after") else None
    assert "503 (Down)" in iclr(2025, "--no-pdfs", code=1).stderr
    openreview.interfere = lambda call: None
    iclr(2025, "--no-pdfs")
    assert list(stored()) == list("abc")
    assert sum("after" not in call.query for call in openreview.called("notes")) == 1
    openreview.add_v2("d")
    iclr(2025, "--no-pdfs", "--refresh")
    assert "d" in stored()


@pytest.mark.parametrize(
    ("variables", "reply", "message"),
    [
        ({"USERNAME": ""}, None, "a browser check. It does so to all who are not logged in"),
        ({"USERNAME": ""}, (403, {"name": "ChallengeRequiredError"}), "OPENREVIEW_USERNAME"),
        ({"USERNAME": "", "TOKEN": "old"}, None, "OPENREVIEW_TOKEN may have expired"),
        ({"PASSWORD": "wrong"}, None, "Invalid username or password"),
        ({}, (200, {"mfaPending": True}), "two-step login"),
        ({}, None, "lists nothing under ICLR.cc/2025/Conference, on API v2"),
    ],
)
def test_no_list_is_an_explained_error_and_makes_no_study(
    openreview, iclr, study, monkeypatch, variables, reply, message
):
    for name, value in variables.items():
        monkeypatch.setenv(f"OPENREVIEW_{name}", value)
    openreview.interfere = lambda call: reply
    assert message in iclr(2025, code=1).stderr
    assert not study.exists()


def test_an_empty_list_is_asked_for_again(openreview, iclr, stored):
    iclr(2025, code=1)
    openreview.add_v2("a")
    iclr(2025, "--no-pdfs")
    assert list(stored()) == ["a"]


def test_one_replaced_address_serves_for_both_apis(openreview, iclr, monkeypatch):
    monkeypatch.delenv("SCIREAD_OPENREVIEW_V1_URL")
    sent = web.WebClient._send

    def only_to_the_mock(self, method, url, options):
        assert url.startswith(openreview.url)
        return sent(self, method, url, options)

    monkeypatch.setattr(web.WebClient, "_send", only_to_the_mock)
    assert f"or v1 ({openreview.url}/v2)" in iclr(2025, code=1).stderr


def test_the_anthology_with_a_missing_pdf_a_local_one_and_a_challenge(anthology, naacl, stored, study, pdf):
    (folder := study.with_name("study-pdfs")).mkdir()
    (folder / "2022.naacl-main.1.pdf").write_bytes(pdf)
    replies = {"/2022.naacl-main.2.pdf": (404, b""), "/2022.naacl-main.4.pdf": CHALLENGE}
    anthology.interfere = lambda call: replies.get(call.path)
    assert "browser check" in naacl("--limit", 4, code=1).stderr
    assert [bool(paper.source) for paper in stored().values()] == [True, False, True, False]
    assert stored()["2022.naacl-main.1"].title == "Social Norms Guide Reference Resolution"
    del replies["/2022.naacl-main.4.pdf"]
    anthology.calls.clear()
    assert "2022.naacl-main.2: its PDF was answered with 404" in naacl("--limit", 4).stderr
    assert [call.path for call in anthology.calls] == ["/2022.naacl-main.2.pdf", "/2022.naacl-main.4.pdf"]


def test_anthology_volumes_and_refusals(anthology, naacl, stored, pauses):
    assert "has no collection 2023.naacl" in naacl(year=2023, code=1).stderr
    assert "has no collection N18" in naacl(year=2018, code=1).stderr
    anthology.interfere = lambda call: CHALLENGE
    assert "a web page" in naacl(code=1).stderr
    limited = [(429, b"", {"retry-after": 7})]
    anthology.interfere = lambda call: limited and limited.pop()
    assert "has the volumes main, " in naacl("--volume", "long", code=1).stderr
    assert 6 < max(pauses) <= 7
    naacl("--volume", "tutorials", "--no-pdfs")
    assert {name.rpartition(".")[0] for name in stored()} == {"2022.naacl-tutorials"}


def test_requests_keep_to_the_rate_and_a_day_long_pause_is_not_sat_out(anthology, naacl, pauses):
    anthology.interfere = lambda call: (429, b"", {"retry-after": 86400}) if "main.3" in call.path else None
    anthology.pdf = b"not a PDF"
    assert "pause of 24.0 hours" in naacl("--limit", 3, "--rate", 0.01, code=1).stderr
    assert pauses[0] == 0 and len(pauses) == 4 and all(70 < pause <= 100 for pause in pauses[1:])
