"""Embeddings from an endpoint: every failure on a mock, and the whole path on a real llama-server."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import numpy as np
import pytest

from sciread.models import loading
from sciread.records.papers import Paper
from tests.metrics.helpers import output_of, stored
from tests.support.builders import make_study
from tests.support.chat_servers import run_llama

REFERENCE = "Removing experts barely hurts accuracy."
LONG = " ".join(f"word{number}" for number in range(400))
TEXTS = ["Removing experts costs little.", "Bakers knead dough.", LONG]
KEY = "sk-a-secret-of-some-length"


def vector(text):
    return np.bincount([zlib.crc32(word.encode()) % 64 for word in text.split()], minlength=64) * 3.0


def cosine(one, other):
    return float(np.dot(one, other) / np.linalg.norm(one) / np.linalg.norm(other))


class MockEmbeddings(ThreadingHTTPServer):
    """A word is a token. `trouble` maps a request's texts to (status, body), or to None for the usual answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.models, self.requests, self.keys = ["bag"], [], set()
        self.trouble, self.cuts_at, self.counts = lambda texts: None, None, True

    def answer(self, texts):
        self.requests.append(texts)
        read = [text.split()[: self.cuts_at] for text in texts]
        data = [{"index": at, "embedding": vector(" ".join(words)).tolist()} for at, words in enumerate(read)]
        usage = {"prompt_tokens": sum(map(len, read))} if self.counts else None
        return self.trouble(texts) or (200, {"data": data[::-1], "usage": usage})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add(self.headers["Authorization"])
        self.reply(*self.server.answer(body["input"]) if self.path == "/v1/embeddings" else (404, {}))

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/embeddings")
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("sciread.services.chat_server.FIRST_BACKOFF", 0.001)
    monkeypatch.setattr(loading, "installed", lambda: False)
    monkeypatch.delenv("SCIREAD_EMBEDDING_API_KEY", raising=False)
    with MockEmbeddings() as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def score(tmp_path, cli):
    """Scores `TEXTS` through an endpoint. Gives what the command said, and the scores of its embedding metric."""
    paper = Paper("p", reference=(REFERENCE,))
    study = make_study(
        tmp_path / "s.db", [paper], [output_of(paper, text, str(n)) for n, text in enumerate(TEXTS)]
    )

    def run(url, *options, metric="embedding_similarity", code=0):
        said = cli(
            "score", study, "--metrics", f"{metric},length", "--embedding-endpoint", url, *options, code=code
        )
        assert sum(each.metric == "length" for each in stored(study)) == len(TEXTS)
        return said.stdout + said.stderr, [
            each for each in stored(study) if each.metric.startswith(f"{metric}@")
        ]

    return run


def test_scores_come_in_one_batch_without_the_models_extra_and_are_signed(server, score, monkeypatch):
    monkeypatch.setenv("SCIREAD_API_KEY", KEY)
    said, found = score(f"{server.url}/embeddings", "--workers", "2")
    assert [each.value for each in found] == pytest.approx(
        [cosine(vector(t), vector(REFERENCE)) for t in TEXTS]
    )
    assert {(each.metric, each.signature, each.share_read) for each in found} == {
        ("embedding_similarity@bag", "cosine|bag (served, 64 dimensions)|max of references", 1)
    }
    assert f"sent to {server.url}" in said and server.keys == {f"Bearer {KEY}"}
    assert sorted(server.requests[-1]) == sorted([*TEXTS, REFERENCE])
    server.requests.clear()
    score(server.url)
    assert server.requests == [["test"]]


def test_a_chat_endpoint_gets_no_embeddings(server, cli, tmp_path, monkeypatch):
    paper = Paper("p", reference=(REFERENCE,), abstract=REFERENCE)
    study = make_study(tmp_path / "s.db", [paper], [output_of(paper, TEXTS[0])])
    monkeypatch.setenv("SCIREAD_ENDPOINT", server.url)
    cli("score", study, "--metrics", "embedding_similarity", "--endpoint", server.url, code=1)
    cli("corpus", study, "--coherence", code=1)
    assert server.requests == []


@pytest.mark.parametrize(
    "refusal",
    [
        (400, {"error": {"message": "This model's maximum context length is 100 tokens"}}),
        (500, {"error": {"message": "input is too large to process. increase the physical batch size"}}),
        (413, "Payload Too Large"),
        None,
    ],
)
def test_a_long_text_is_cut_and_recorded_whether_the_server_refuses_it_or_cuts_it_silently(
    server, score, refusal
):
    server.cuts_at = 100
    server.trouble = lambda texts: refusal if any(len(text.split()) > 100 for text in texts) else None
    said, (*short, long) = score(server.url)
    kept = LONG[: round(long.share_read * len(LONG))]
    assert 80 < len(kept.split()) <= 100 and [each.share_read for each in short] == [1, 1]
    assert long.value == pytest.approx(cosine(vector(kept), vector(REFERENCE)))
    assert "read only part of the text for 1 output" in said
    server.requests.clear()
    *_, whole = score(server.url, metric="embedding_similarity_windowed")[1]
    read = {
        word
        for texts in server.requests
        for text in texts
        if len(text.split()) < 100
        for word in text.split()
    }
    assert whole.share_read == 1 and read > set(LONG.split())


def test_a_refusal_in_unknown_words_costs_only_the_long_text(server, score):
    server.trouble = lambda texts: (400, {"message": "No."}) if max(map(len, texts)) > 200 else None
    assert [each.value is None for each in score(server.url)[1]] == [False, False, True]


def test_a_server_that_estimates_its_tokens_is_not_taken_to_cut_texts(server, score):
    def estimated(texts):
        data = [{"embedding": vector(text).tolist()} for text in texts]
        return 200, {"data": data, "usage": {"prompt_tokens": len("".join(texts).replace(" ", "")) // 4}}

    server.trouble = estimated
    _, found = score(server.url)
    assert found[2].value == pytest.approx(cosine(vector(LONG), vector(REFERENCE)))
    assert [each.share_read for each in found] == [1.0] * 3


def test_a_server_that_counts_no_tokens_leaves_the_share_unknown(server, score):
    server.counts = False
    said, found = score(server.url)
    assert "counts no tokens" in said and [each.share_read for each in found] == [None] * 3


@pytest.mark.parametrize("status", [400, 403])
def test_trouble_of_the_moment_is_waited_out_and_a_refused_text_fails_alone(server, score, status):
    passing = [(429, {}), (503, "<html>"), (200, {"error": {"code": 429, "message": "Slow down"}})]
    refusal = status, {"error": {"message": "flagged"}}
    server.trouble = lambda texts: passing.pop() if passing else refusal if TEXTS[1] in texts else None
    _, found = score(server.url)
    assert [each.value is None for each in found] == [False, True, False] and f"{status} (flagged)" in found[
        1
    ].note
    server.trouble = lambda texts: None
    assert None not in [each.value for each in score(server.url)[1]]


def test_a_text_that_the_server_always_fails_on_fails_alone(server, score):
    server.trouble = lambda texts: (500, {"error": "unsupported value: NaN"}) if TEXTS[1] in texts else None
    _, found = score(server.url)
    assert [each.value is None for each in found] == [False, True, False]
    assert found[1].note.startswith("the server fails on this text")


def test_a_server_that_begins_to_fail_on_every_text_stops_its_metric(server, score):
    server.trouble = lambda texts: (500, {"error": "crashed"}) if len(server.requests) > 2 else None
    said, found = score(server.url, code=1)
    assert "keeps answering 500 (crashed)" in said and not found


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (
            (401, {"error": {"message": f"Incorrect key {KEY}"}}),
            "Incorrect key [key]). Check $SCIREAD_API_KEY",
        ),
        ((429, {"error": {"code": "insufficient_quota"}}), "no credit left"),
        ((200, {"error": {"code": 402, "message": "Pay"}}), "402 (Pay). The account has no credit left"),
        ((501, {"error": {"message": "Start it with `--embeddings`"}}), "Start it with `--embeddings`"),
        ((400, {"error": "Pooling type 'none' is not compatible"}), "gives no embeddings from bag"),
        ((307, {}), "not sent on to another address"),
        ((503, {}), "keeps answering 503"),
        ((200, "<html>Sign in</html>"), "one vector for each text"),
        ((200, {"data": []}), "one vector for each text"),
        ((200, {"data": [{"embedding": [[1.0], [2.0]]}]}), "one vector for each text"),
        ((200, {"data": [{"embedding": [0.0, 0.0]}]}), "zero or not a number"),
    ],
)
def test_a_server_that_cannot_embed_gets_no_text_and_stops_only_its_metric(
    server, score, monkeypatch, answer, message
):
    monkeypatch.setenv("SCIREAD_API_KEY", KEY)
    server.trouble = lambda texts: answer
    said, found = score(server.url, code=1)
    assert message in said and KEY not in said and not found
    assert {text for texts in server.requests for text in texts} == {"test"}


def test_the_model_and_the_address_must_be_right(server, score):
    assert "offers: bag" in score(server.url, "--embedding-model", "nvidia/NV-Embed-v2", code=1)[0]
    assert "--embedding-endpoint must be an http" in score("localhost", code=1)[0]
    server.models = ["bag", "box"]
    assert "Name one with --embedding-model" in score(server.url, code=1)[0]
    assert score(server.url, "--embedding-model", "box")[1][0].metric == "embedding_similarity@box"
    server.shutdown()
    server.server_close()
    assert "cannot be reached" in score(server.url, code=1)[0]


def test_coherence_takes_its_embeddings_from_the_server_once(server, cli, tmp_path):
    papers = [Paper(f"p{n}", abstract=f"on topic{n} theme{n}", tldr=f"topic{n} theme{n}") for n in range(39)]
    study = make_study(tmp_path / "s.db", [*papers, Paper("long", abstract=LONG, tldr="word1")], [])
    server.cuts_at = 100
    command = ("corpus", study, "--embedding-endpoint", server.url, "--format", "json")
    report = json.loads(cli(*command).stdout)
    assert {row["model"] for row in report["retrieval"]} == {"bag (served, 64 dimensions)"}
    assert any("only the beginning of 1 of the 80 texts" in row["text"] for row in report["warnings"])
    assert max(map(len, server.requests)) == 32
    server.requests.clear()
    assert json.loads(cli(*command).stdout) == report and server.requests == [["test"]]


@pytest.fixture
def llama(shared, tmp_path_factory):
    yield from run_llama(
        shared, tmp_path_factory, *["--embeddings", "--pooling", "mean", "-b", "64", "-ub", "64"]
    )


@pytest.mark.full
def test_a_real_llama_server(llama, score):
    def embed(text):
        return httpx.post(f"{llama.url}/embeddings", json={"input": text}, trust_env=False, timeout=60)

    _, found = score(llama.url)
    assert found[0].signature.startswith("cosine|smollm2 (served, 576 dimensions)")
    assert [each.share_read < 1 for each in found] == [False, False, True] and embed(LONG).is_error
    *own, reference = (
        embed(text).json()["data"][0]["embedding"]
        for text in (*TEXTS[:2], LONG[: round(found[2].share_read * len(LONG))], REFERENCE)
    )
    assert [each.value for each in found] == pytest.approx(
        [cosine(each, reference) for each in own], abs=1e-4
    )
