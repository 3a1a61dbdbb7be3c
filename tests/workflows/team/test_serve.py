import asyncio
import signal
import stat
from pathlib import Path

import httpx
import pytest

from sciread.workflows.team import serve as serving
from sciread.workflows.team.guest_links import GuestLinks
from tests.support.builders import small_study
from tests.support.serving import TIMEOUT, WINDOWS_HOME, children, printed_links, server, until
from tests.workflows.team.conftest import log, query

AWKWARD = "-b $(echo) 'en;"


def links_of(cli, study, *more):
    return printed_links(cli("serve", study, "--links", *more).stdout)


def get(link, **headers):
    return httpx.get(link, headers=headers, trust_env=False, timeout=TIMEOUT)


async def screen_of(socket, wanted):
    seen = b""
    async with asyncio.timeout(TIMEOUT):
        while wanted not in seen:
            if isinstance(data := (await socket.receive()).data, bytes):
                seen += data
            assert not socket.closed
    return seen


async def closing_of(socket):
    async with asyncio.timeout(TIMEOUT):
        async for _ in socket:
            pass


def test_links_last_until_revoked_and_stay_out_of_the_study(study, cli):
    assert "--annotators" in cli("serve", study, "--links", code=1).stderr
    cli("assign", study, "--annotators", "ana,ben")
    links = links_of(cli, study)
    assert links == links_of(cli, study)
    assert links["ana"].startswith("http://127.0.0.1:8000/")
    secret = links["ana"].split("/")[-2]
    assert len(secret) >= 32
    assert secret.encode() not in study.read_bytes()
    kept = GuestLinks(query(study, "SELECT json_extract(value, '$') FROM settings WHERE name = 'key'")[0][0])
    assert stat.S_IMODE(kept.folder.stat().st_mode) == 0o700
    assert [kept.guest_of(given) for given in (secret, secret[:-1], "", "é")] == ["ana", None, None, None]

    cli("serve", study, "--revoke", "ana")
    assert links_of(cli, study) == {"ben": links["ben"]}
    assert links_of(cli, study, "--annotators", "ana")["ana"] != links["ana"]
    assert kept.guest_of(secret) is None
    assert "no link for cat" in cli("serve", study, "--revoke", "cat", code=1).stderr
    assert (
        "Nothing is assigned to cat" in cli("serve", study, "--links", "--annotators", "cat", code=1).stderr
    )
    cli("assign", study, "--annotators", "ben")
    assert links_of(cli, study, "--annotators", "Ben") == {"ben": links["ben"]}
    assert "--url" in cli("serve", study, "--links", "--url", "lab.example", code=1).stderr


def test_a_guest_of_a_preference_study_has_work_only_with_a_pair(pair_study, cli, tmp_path):
    cli("assign", pair_study, "--annotators", "ana,ben", "--pairs", 1)
    assert set(links_of(cli, pair_study)) == {"ana", "ben"}
    assert [serving._StudyGuests(pair_study).has_work(name) for name in ("Ana", "cat")] == [True, False]
    small_study(tmp_path / "alone.db", systems=["alpha"], protocol="preference")
    assert not serving._StudyGuests(tmp_path / "alone.db").has_work("ana")


def test_a_missing_extra_gives_the_install_line(study, cli, monkeypatch):
    monkeypatch.setattr(serving, "find_spec", lambda name: None)
    assert 'pip install ".[serve]"' in cli("serve", study, "--annotators", "ana", code=1).stderr


@pytest.mark.full
async def test_only_a_valid_link_from_the_own_origin_gets_anything(study, cli):
    import aiohttp

    with server(study) as (process, links):
        cli("serve", study, "--revoke", "ben")
        ana, origin = links["ana"], links["ana"].rsplit("/", 2)[0]
        page = get(ana)
        assert page.status_code == get(ana + "static/js/textual.js").status_code == 200
        assert "://" not in page.text
        assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert page.headers["Referrer-Policy"] == "no-referrer"
        assert get(ana[:-1]).status_code == 302
        # A tunnel may change the port, and a link may be followed from webmail.
        assert get(ana, Host="localhost:9000", Origin="http://localhost:9000").status_code == 200
        assert get(ana, **{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).status_code == 200

        assert get(ana + "static/..%2Fserver.py").status_code == 404
        refused = [
            *(
                (base, {}, 404)
                for base in (origin + "/", f"{origin}/{'x' * 32}/", ana[:-2] + "/", links["ben"])
            ),
            *(
                (ana, {"Origin": other}, 403)
                for other in ("http://other.example", "null", "http://127.0.0.1:1", "http://[")
            ),
            (ana, {"Host": "other.example", "Origin": "http://other.example"}, 403),
            (ana, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ]
        async with aiohttp.ClientSession() as session:
            for base, headers, status in refused:
                assert (
                    get(base, **headers).status_code
                    == get(base + "static/css/xterm.css", **headers).status_code
                    == status
                )
                with pytest.raises(aiohttp.WSServerHandshakeError) as refusal:
                    await session.ws_connect(base + "ws", headers=headers)
                assert refusal.value.status == status
        assert children(process) == []


@pytest.mark.full
def test_behind_a_proxy_its_origin_is_the_own_one(study, cli):
    with server(study, "--url", "https://lab.example/study/") as (process, links):
        assert links["ana"].startswith("https://lab.example/study/")
        port = process.stderr.readline().partition("port ")[2].partition(".")[0]
        link = f"http://127.0.0.1:{port}/{links['ana'].split('/')[-2]}/"
        for host in ("lab.example", f"127.0.0.1:{port}"):
            assert get(link, Host=host, Origin="https://lab.example").status_code == 200
            assert get(link, Host=host, Origin="http://lab.example").status_code == 403
        assert "is in use" in cli("serve", study, "--port", port, code=1).stderr


@pytest.mark.full
async def test_guests_are_capped_get_no_secrets_and_lose_no_answer(study):
    import aiohttp

    with server(study, "--max-connections", "1", names=(AWKWARD, "ana")) as (process, links):
        async with aiohttp.ClientSession() as session:
            first = await session.ws_connect(links[AWKWARD] + "ws?width=120&height=99999999")
            await screen_of(first, b"Your task")
            await first.send_json(["stdin", "\r"])
            await screen_of(first, b"makes claim")
            (child,) = children(process)
            assert b"made-up" in Path(f"/proc/{process.pid}/environ").read_bytes()
            assert b"made-up" not in Path(f"/proc/{child}/environ").read_bytes()
            inherited = Path(f"/proc/{child}/environ").read_text().split("\0")
            assert {f"{name}={value}" for name, value in WINDOWS_HOME.items()} <= set(inherited)
            assert get(links["ana"]).status_code == 503
            with pytest.raises(aiohttp.WSServerHandshakeError):
                await session.ws_connect(links["ana"] + "ws")

            for nonsense in ("{", "[]", '["stdin", 7]', '["resize", {"width": "wide", "height": null}]'):
                await first.send_str(nonsense)
            await first.send_json(["stdin", "s"])
            until(lambda: log(study))
            # A second tab takes over from the first, and goes on where that stopped.
            second = await session.ws_connect(links[AWKWARD] + "ws?width=120&height=40")
            await closing_of(first)
            await screen_of(second, b"makes claim")
            assert children(process) != [child]
            await second.send_json(["stdin", "p"])
            until(lambda: len(log(study)) == 2)
            (child,) = children(process)
            process.send_signal(signal.SIGINT)
            await closing_of(second)
        assert process.wait(TIMEOUT) == 0
        assert not Path(f"/proc/{child}").exists()
    assert {(x.annotator, x.claim, x.value) for x in log(study)} == {
        (AWKWARD, 1, "Supported"),
        (AWKWARD, 2, "Partial"),
    }
