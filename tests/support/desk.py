"""The `desk` fixture: importing and exporting through the commands."""

import json
from pathlib import Path

import pytest

from sciread.workflows.export import table_rows
from sciread.workflows.study import connect

PROTOCOL = """questions:
  - {name: support, unit: claim, prompt: "Does the source support this?", options: [Unsupported, Partial, Supported]}
  - {name: clarity, unit: output, prompt: "How clear is it?", options: [1, 2, 3, 4, 5]}
  - {name: fluent, unit: output, prompt: "Does it read well?", options: [No, Somewhat, Yes]}
"""
OUTPUTS = [
    {
        "id": "a",
        "paper": "p1",
        "system": "bart",
        "source": "We prune.",
        "output": "Pruning works. It is cheap.",
    },
    {"id": "b", "paper": "p1", "system": "gpt", "source": "We prune.", "output": "Pruning is free."},
    {"id": "007", "paper": "p2", "system": "bart", "source": "Nets are slow.", "output": "Nets are fast."},
]


class Desk:
    """A user in an empty folder, whose study is s.db."""

    def __init__(self, cli):
        self.cli = cli

    def save(self, name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def take(self, kind, content, *options, name=None, study="s.db", code=0):
        """Import a file with this content, and return what the user is told."""
        name = name or f"{kind}.{'jsonl' if isinstance(content, list) else 'csv'}"
        return self.cli("import", kind, study, self.save(name, content), *options, code=code).stderr

    def with_outputs(self):
        self.take("outputs", OUTPUTS, "--protocol", "p.yaml")
        return self

    def refused(self, kind, content, *options, **more):
        return self.take(kind, content, *options, code=1, **more)

    def rows(self, kind, study="s.db", **more):
        with connect(Path(study)) as store:
            return json.loads(json.dumps(list(table_rows(store, kind, **more)[1])))

    def fields(self, kind, *names, **more):
        return [tuple(row[name] for name in names) for row in self.rows(kind, **more)]

    def answers(self, **more):
        return set(self.fields("labels", "output", "claim", "annotator", "question", "value", **more))


@pytest.fixture
def desk(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.yaml").write_text(PROTOCOL)
    return Desk(cli)
