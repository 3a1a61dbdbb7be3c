"""OpenReview, the ACL Anthology and Semantic Scholar on loopback, answering as the recorded replies do."""

import copy
import json
import threading
from collections import namedtuple
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

Call = namedtuple("Call", "method path query headers body")
CHALLENGE = (
    200,
    b"<!DOCTYPE html><html><body>Checking your browser</body></html>",
    {"content-type": "text/html"},
)


class Mock:
    """`interfere` may answer a call in the service's place."""

    def __init__(self):
        self.calls = []
        self.interfere = lambda call: None

    def called(self, path):
        return [call for call in self.calls if path in call.path]

    @contextmanager
    def serving(self):
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                address = urlsplit(self.path)
                sent = self.rfile.read(int(self.headers.get("content-length", 0)))
                query = dict(parse_qsl(address.query))
                call = Call(self.command, address.path, query, self.headers, json.loads(sent or "null"))
                mock.calls.append(call)
                status, body, *headers = mock.interfere(call) or mock.answer(call)
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"content-length": len(content), **dict(*headers)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield self
            finally:
                server.shutdown()


class OpenReviewMock(Mock):
    """API v2 is under /v2 and API v1 under /v1. Like the real ones, they turn away who is not logged in."""

    def __init__(self, recorded, pdf):
        super().__init__()
        self._v1 = json.loads((recorded / "v1_notes.json").read_text())["notes"]
        self._v2 = json.loads((recorded / "v2_notes.json").read_text())["notes"]
        self.notes = {"v1": [], "v2": []}
        self.pdf, self.tokens, self.logins = pdf, set(), 0

    def add_v2(self, name, **content):
        note = copy.deepcopy(self._v2[0]) | {"id": name}
        changes = {"title": f"Paper {name}", **content}
        note["content"] |= {field: {"value": value} for field, value in changes.items()}
        self.notes["v2"].append(note)
        return note

    def add_v1(self, name, decision=None, **content):
        note = copy.deepcopy(self._v1[0]) | {
            "id": name,
            "invitation": "ICLR.cc/2020/Conference/-/Blind_Submission",
        }
        note["content"] |= {"title": f"Paper {name}", "venueid": "ICLR.cc/2020/Conference", **content}
        replies = [
            {"invitation": "ICLR.cc/2020/Conference/Paper1/-/Official_Review", "content": {"rating": "8"}}
        ]
        if decision:
            replies.append(
                {"invitation": "ICLR.cc/2020/Conference/Paper1/-/Decision", "content": {"decision": decision}}
            )
        note["details"] = {"directReplies": replies}
        self.notes["v1"].append(note)
        return note

    def answer(self, call):
        _, version, action = call.path.split("/")
        if action == "login":
            if call.body["password"] != "right":
                return 400, {"name": "Error", "message": "Invalid username or password", "status": 400}
            self.logins += 1
            self.tokens.add(token := f"token{self.logins}")
            return 200, {"token": token, "user": {}}
        if call.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
            refusal = {
                "name": "ChallengeRequiredError",
                "message": "Challenge verification required",
                "status": 403,
            }
            return CHALLENGE if version == "v2" else (403, refusal)
        notes = sorted(self.notes[version], key=lambda note: note["id"])
        if action == "pdf":
            known = any(note["id"] == call.query["id"] for note in notes)
            return (200, self.pdf) if known else (404, {"name": "NotFoundError", "message": "Not found"})
        if int(call.query["limit"]) > 1000:
            return 400, {"name": "ValidationError", "message": "limit must be <= 1000"}
        if venue := call.query.get("content.venueid"):
            notes = [note for note in notes if note["content"]["venueid"] == {"value": venue}]
        else:
            notes = [
                n for n in notes if call.query["invitation"] in n.get("invitations", [n.get("invitation")])
            ]
        notes = [note for note in notes if note["id"] > call.query.get("after", "")]
        return 200, {"notes": notes[: int(call.query["limit"])]}


class AnthologyMock(Mock):
    def __init__(self, xml, pdf):
        super().__init__()
        self.xml, self.pdf = xml, pdf

    def answer(self, call):
        if call.path == f"/{self.xml.name}":
            return 200, self.xml.read_bytes(), {"content-type": "text/plain"}
        if call.path.startswith(f"/{self.xml.stem}-") and call.path.endswith(".pdf"):
            return 200, self.pdf
        return 404, b"<html>Not found</html>", {"content-type": "text/html"}


class ScholarMock(Mock):
    """`matches` and `searches` give the records for a query, `ids` the record for an id."""

    def __init__(self, recorded):
        super().__init__()
        self.recorded = {path.stem: json.loads(path.read_text()) for path in recorded.glob("*.json")}
        self.matches, self.searches, self.ids = {}, {}, {}

    def record(self, title, *authors, **fields):
        people = [{"authorId": None, "name": name} for name in authors]
        full = self.recorded["get_papers_return_not_found_0"][1]
        return full | {"title": title, "authors": people, "abstract": f"About {title}."} | fields

    def answer(self, call):
        fields = call.query["fields"].split(",")
        if not set(fields) <= set(self.record("")):
            return 400, self.recorded["bad_query_parameters_0"]

        def chosen(record):
            return record and {name: record[name] for name in ("paperId", *fields)}

        if call.path == "/paper/batch":
            found = [chosen(self.ids.get(each)) for each in call.body["ids"]]
            return (200, found) if any(found) else (400, {"error": "No valid paper ids given"})
        query = call.query.get("query", "")
        if call.path == "/paper/search/match":
            if query not in self.matches:
                return 404, {"error": "Title match not found"}
            [example] = self.recorded["search_paper_match_title_0"]["data"]
            return 200, {"data": [example | chosen(self.matches[query])]}
        if call.path == "/paper/search":
            if query not in self.searches:
                return 200, self.recorded["empty_paginated_results_0"]
            page = self.recorded["search_paper_0"]
            hits = [*page["data"][:3], *map(chosen, self.searches[query])]
            return 200, page | {"data": hits[: int(call.query["limit"])]}
        return 404, self.recorded["not_found_0"]
