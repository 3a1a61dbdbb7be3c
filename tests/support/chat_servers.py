"""Chat servers on loopback: a mock that can fail in every way, and a real llama-server."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import pytest


class Http(NamedTuple):
    """A raw answer. A body that is not text is sent as JSON; status 0 drops the connection."""

    status: int
    body: object = ""
    headers: tuple = ()


def completion(content, finish_reason="stop", usage=None, **message):
    """An answer as OpenAI sends it. `usage` is (prompt, completion); the mock counts where it is None."""
    message = {"role": "assistant", "content": content, **message}
    body = {
        "object": "chat.completion",
        "model": "mock",
        "system_fingerprint": "fp_mock",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
    }
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Http(200, body)


def error(status, message, headers=(), **more):
    return Http(status, {"error": {"message": message, **more}}, headers)


def with_fields(answer, **fields):
    return answer._replace(body={**answer.body, **fields})


def ollama(context=4096, written=800, too_long="halves", fingerprint="fp_ollama"):
    """Answers as Ollama, with "Whole." if the model had all of the prompt to the end, and else "Blind."

    A prompt over the context is one that it "halves", "cuts" to the context, "refuses", or leaves to "llama-server".
    """

    def answer(body):
        tokens, length = mock_tokens(prompt_of(body)), min(written, body["max_tokens"])
        read, ending = tokens, "stop" if length == written else "length"
        if tokens >= context and too_long == "refuses":
            return error(400, "the prompt is longer than the context length currently available to the model")
        if tokens >= context and too_long == "llama-server":
            inner = {"type": "exceed_context_size_error", "n_prompt_tokens": tokens, "n_ctx": context}
            return error(400, json.dumps({"error": inner}))
        if tokens >= context:
            read = context - (context - 5) // 2 if too_long == "halves" else context
        elif tokens + length > context and too_long == "refuses":
            length, ending = context - tokens, "length"
        text = "Whole." if tokens + written <= context else "Blind."
        return with_fields(completion(text, ending, (read, length)), system_fingerprint=fingerprint)

    return answer


def prompt_of(body):
    return "\n".join(message["content"] for message in body["messages"])


def mock_tokens(text):
    return len(text) // 4 + 1


class MockChat(ThreadingHTTPServer):
    """Set `answer` to text, a dict (sent as JSON text), an `Http`, or a function from a request to those.

    Answers in `queue` come first, one a request. `requests` has each body that arrived.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.options = ("--endpoint", self.url, "--model", "mock")
        self.answer, self.queue, self.models = "Hello.", [], ["mock"]
        self.requests, self.headers, self.times = [], [], []
        self.busy = self.most_busy = 0
        self.lock = threading.Lock()

    @property
    def prompts(self):
        return [prompt_of(body) for body in self.requests]

    def respond(self, body, headers):
        with self.lock:
            self.requests.append(body)
            self.headers.append(headers)
            self.times.append(time.monotonic())
            self.busy += 1
            self.most_busy = max(self.most_busy, self.busy)
            answer = self.queue.pop(0) if self.queue else self.answer
        answer = answer(body) if callable(answer) else answer
        with self.lock:
            self.busy -= 1
        if not isinstance(answer, Http):
            answer = completion(answer if isinstance(answer, str) else json.dumps(answer))
        if isinstance(answer.body, dict) and answer.body.get("choices"):
            written = str(answer.body["choices"][0]["message"]["content"])
            usage = {"prompt_tokens": mock_tokens(prompt_of(body)), "completion_tokens": mock_tokens(written)}
            answer = answer._replace(body={"usage": usage, **answer.body})
        return answer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        found = self.path == "/v1/models"
        self.reply(Http(200, {"data": [{"id": name} for name in self.server.models]}) if found else Http(404))

    def do_POST(self):
        with contextlib.suppress(ConnectionError, json.JSONDecodeError):  # The client was killed.
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            found = self.path == "/v1/chat/completions"
            self.reply(self.server.respond(body, self.headers) if found else Http(404, "Not Found"))

    def reply(self, answer):
        if answer.status == 0:
            return
        is_text = isinstance(answer.body, str)
        data = (answer.body if is_text else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        self.send_header("Content-Type", "text/html" if is_text else "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name, value in answer.headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def no_ambient_endpoint(monkeypatch):
    """No test may reach the developer's own server, or send their key."""
    for name in ("SCIREAD_ENDPOINT", "SCIREAD_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def mock_chat(monkeypatch):
    monkeypatch.setattr("sciread.services.chat_server.FIRST_BACKOFF", 0.001)
    with MockChat() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class Llama(NamedTuple):
    url: str
    model: str = "smollm2"
    context: int = 1024

    @property
    def options(self):
        return ("--endpoint", self.url, "--model", self.model)


def _smollm(shared):
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sciread-tests"
    model = folder / "smollm2-135m-instruct.gguf"
    if not model.exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f"draft-{os.getpid()}.gguf"
        subprocess.run([sys.executable, shared / "tools/smollm_to_gguf.py", draft], check=True)
        draft.replace(model)
    return model


@pytest.fixture(scope="session")
def llama_server(shared, tmp_path_factory):
    """SmolLM2-135M with a context of 1,024 tokens. It proves the plumbing, never quality."""
    yield from run_llama(shared, tmp_path_factory)


def run_llama(shared, tmp_path_factory, *options):
    program = shutil.which("llama-server")
    assert program, "llama-server is not on PATH; conda-forge's llama.cpp has it"
    model, log = _smollm(shared), tmp_path_factory.mktemp("llama") / "server.log"
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    llama = Llama(f"http://127.0.0.1:{port}/v1")
    # One thread: its threads spin while they wait, so two are slower than one on a busy machine.
    arguments = f"--host 127.0.0.1 --port {port} -c {llama.context} -np 1 -t 1 --alias {llama.model}".split()
    with (
        log.open("w") as out,
        subprocess.Popen([program, "-m", model, *arguments, *options], stdout=out, stderr=out) as run,
    ):
        try:
            deadline = time.monotonic() + 300
            while not _healthy(port):
                assert run.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield llama
        finally:
            run.kill()


def _healthy(port):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), direct.open(f"http://127.0.0.1:{port}/health", timeout=30):
        return True
    return False
