"""A hub model that cannot load is refused from its config files. The hub is a mock that records what is fetched."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.builders import small_study

pytestmark = pytest.mark.full

OWN_CODE = {"model_type": "homemade", "auto_map": {"AutoModel": "modeling.Model"}}
FILES = {
    "old/config.json": {**OWN_CODE, "transformers_version": "4.42.4"},
    "new/config.json": {**OWN_CODE, "transformers_version": "99.0.0"},
    "huge/config.json": {"model_type": "gpt2", "torch_dtype": "bfloat16"},
    "huge/model.safetensors.index.json": {
        "metadata": {"total_size": 10**14},
        "weight_map": {"w": "1.safetensors"},
    },
    "moods/config.json": {"model_type": "bert", "id2label": {"0": "sad", "1": "glad"}},
}
SCRIPT = """
import sys
from sciread.errors import SciReadError
from sciread.models.embedder import embedder
from sciread.models.loading import load
from sciread.models.nli import classifier

for make, *arguments in [(embedder, "o/old", True), (embedder, "o/new"), (load, "o/huge"), (classifier, "o/moods")]:
    try:
        make(*arguments)
    except SciReadError as error:
        print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.removeprefix("/o/").replace("/resolve/main", "").replace(f"/resolve/{'a' * 40}", "")
        self.server.asked.append(name)
        data = json.dumps(FILES.get(name)).encode()
        self.send_response(200 if name in FILES else 404)
        headers = {
            "X-Repo-Commit": "a" * 40,
            "ETag": hashlib.sha1(data).hexdigest(),
            "Content-Length": len(data),
        }
        for header in (headers | ({} if name in FILES else {"X-Error-Code": "EntryNotFound"})).items():
            self.send_header(*header)
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


def test_each_kind_is_refused_before_any_weights_are_asked_for(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.asked = []
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        # The hub's client reads its address when it is imported.
        address = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "NO_PROXY": "127.0.0.1"}
        own = os.environ | address | {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
        run = subprocess.run(
            [sys.executable, "-c", SCRIPT], env=own, capture_output=True, text=True, check=True
        )
        hub.shutdown()
    old, new, huge, moods = run.stdout.splitlines()
    assert "written for transformers 4" in old and "--embedding-endpoint" in old
    assert "--trust-remote-code" in new
    assert "200,000 GB in float32" in huge
    assert "has the labels sad, glad" in moods
    assert not [name for name in hub.asked if name.endswith((".safetensors", ".bin", ".py"))]


def test_the_default_embedding_model_is_refused_even_with_leave_to_run_its_code(tmp_path, cli):
    small_study(study := tmp_path / "s.db")
    said = cli("score", study, "--metrics", "embedding_similarity", "--trust-remote-code", code=1).stderr
    assert "needs transformers 4" in said and "--embedding-endpoint" in said and "downloaded" not in said
