"""A release of a study that has everything: its figures, what it hides, its database and its card."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import yaml
from markdown_it import MarkdownIt

from sciread.reports.card_fields import FIELD_MEANINGS
from sciread.reports.renderers import render
from sciread.workflows.reporting.report import ALL_SECTIONS, ReportOptions, build_report
from tests.workflows.releasing.conftest import NAMES, PRIVATE, SOURCE_WORDS, follow_card, found_in, rows_of

FIGURES = (
    "agreement", "preferences", "head_to_head", "preference_bias", "omissions", "systems", "differences",
    "correlations", "sample_rates", "flagger", "hallucinations", "comments",
)  # fmt: skip
WORDS = {"text", "notes", "note", "evidence", "reasons", "cited_by", "signature", "point_text"}
"""The keys of a report's rows that hold what a release rewrites."""


@pytest.fixture(scope="module")
def original(released):
    options = ReportOptions(ALL_SECTIONS, anonymous=True, resamples=50)
    return json.loads(render(build_report(released / "quillon.db", options), "json"))


def figures(name, rows):
    found = [{key: value for key, value in row.items() if key not in WORDS} for row in rows]
    return sorted(found, key=repr) if name in ("comments", "text_answers") else found


@pytest.mark.parametrize("name", ["full", "bare"])
def test_the_cards_commands_give_the_same_figures(released, original, name, cli, tmp_path):
    told, rebuilt = follow_card(cli, shutil.copytree(released / name, tmp_path / name))
    assert "Warning" not in told and "sciread_release" not in told
    assert rebuilt.keys() == original.keys() and all(original[each] for each in FIGURES)
    for each, rows in original.items():
        assert figures(each, rebuilt[each]) == figures(each, rows), each
    facts = {row["item"]: row["text"] for row in rebuilt["datasheet"]}
    assert "Read it all. Ask" in facts["Instructions"] and "Numbers count" in facts["Instructions"]
    assert "As A showed" in facts["Criterion: clarity"]
    assert "These labels are examples." in cli("status", tmp_path / "rebuilt.db").stdout


def test_no_name_and_nothing_private_is_in_any_byte(released):
    assert {word for word, _ in found_in(released / "full", SOURCE_WORDS)} == set(SOURCE_WORDS)
    study = (released / "quillon.db").read_bytes().lower()
    assert all(word.encode() in study for word in (*NAMES, *PRIVATE))
    assert found_in(released / "full", (*NAMES, *PRIVATE, "api_key")) == set()
    assert found_in(released / "bare", (*NAMES, *PRIVATE, *SOURCE_WORDS)) == set()
    assert "is still in" not in (released / "full.txt").read_text(encoding="utf-8")


def test_rows_and_report_call_people_as_the_anonymous_report_does(released):
    rows = rows_of(released / "full", "labels")
    firsts = {row["annotator"]: row["time"][:10] for row in reversed(rows)}
    assert firsts == {
        "A": "2026-03-02", "B": "2026-03-03", "C": "2026-03-04", "judge-7b": "2026-03-05", "D": "2026-03-06",
        "E": "2026-03-01",
    }  # fmt: skip
    assert {row["annotator"] for row in rows if row["set_aside"]} == {"E"}
    signed = next(row["value"] for row in rows if (row["annotator"], row["question"]) == ("A", "mend"))
    assert signed.startswith("Tell B it says") and signed.endswith("-A")
    assert signed in (released / "full/report.html").read_text(encoding="utf-8")


def test_without_sources_ids_titles_and_the_systems_own_texts_stay(released):
    (full, bare) = (
        {row["id"]: row for row in rows_of(released / name, "outputs")} for name in ("full", "bare")
    )
    assert (
        bare["t51"]["output"] == full["t51"]["output"] == "Net 1 gets smaller.\nIt is nearly free, they say."
    )
    assert bare["authors1"]["output"].startswith("xxxxxxx xxxxxxxx xxx 0 xxxxx")
    assert json.loads(bare["bart1"]["generation"]) == {"model": "m.gguf", "settings": {"seed": 1}}
    assert (
        "prompt_text" in full["t51"] and "prompt_text" not in bare["t51"] and bare["t51"]["size"] == "large"
    )
    filled = {name for row in rows_of(released / "bare", "papers") for name, value in row.items() if value}
    assert filled == {"id", "title", "submitted"}
    told = (released / "bare.txt").read_text(encoding="utf-8")
    assert "8 outputs" in told and "prompt_text" in told


def test_the_database_has_the_same_rows_with_keys_and_search(released):
    with closing(sqlite3.connect(released / "full/release.db")) as database:
        database.row_factory = sqlite3.Row
        for name in FIELD_MEANINGS:
            stored, rows = (
                database.execute(f"SELECT * FROM {name}").fetchall(),
                rows_of(released / "full", name),
            )
            for row, cells in zip(rows, stored, strict=True):
                read = {
                    key: json.loads(cells[key]) if isinstance(row[key], list) else cells[key] for key in row
                }
                assert read == row | ({"other": row["other"] or None} if name == "labels" else {})
            assert any(column["pk"] for column in database.execute(f"PRAGMA table_info({name})"))
        keys = {(key["from"], key["table"]) for key in database.execute("PRAGMA foreign_key_list(labels)")}
        assert keys == {("output", "outputs"), ("other", "outputs")}
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        search = (
            "SELECT id FROM outputs WHERE rowid IN (SELECT rowid FROM outputs_fts WHERE outputs_fts MATCH ?)"
        )
        assert [row["id"] for row in database.execute(search, ["smaller 3"])] == ["t53"]


def test_the_card_names_every_field_and_asserts_no_licence(released):
    _, header, body = (released / "full/README.md").read_text(encoding="utf-8").split("---\n", 2)
    assert "license" not in yaml.safe_load(header) and "not known to allow" in body
    assert "A model's answer" in body and "These labels are examples." in body and "gave" in body
    shown = MarkdownIt("gfm-like", {"linkify": False}).render(body)
    assert "<b>" not in shown and shown.count("<h1>") == 1
    for name in FIELD_MEANINGS:
        assert all(field in shown for field in rows_of(released / "full", name)[0]), name
        described = {field for fields in FIELD_MEANINGS[name] for field in fields.split()}
        kept = {"size", "checked_by_B", "file", "prompt_text"} if name == "outputs" else set()
        assert rows_of(released / "full", name)[0].keys() == described | kept


def load(folder, *config):
    import datasets

    return datasets.load_dataset(str(folder), *config, split="train", cache_dir=folder.parent / "cache")


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


def as_json(rows):
    return json.loads(json.dumps(list(rows), default=str))


@pytest.mark.full
@pytest.mark.parametrize("name", ["full", "bare"])
def test_datasets_loads_each_table_by_the_card(released, name, offline):
    for table in FIELD_MEANINGS:
        assert as_json(load(released / name, table)) == rows_of(released / name, table), table
    assert as_json(load(released / name)) == rows_of(released / name, "labels")


@pytest.mark.full
def test_the_cards_python_runs_in_its_folder(released, offline, monkeypatch, tmp_path):
    monkeypatch.chdir(released / "full")
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path)
    card, names = (released / "full/README.md").read_text(encoding="utf-8"), {}
    exec(card.partition("```python")[2].partition("```")[0], names)
    assert len(names["rows"]) == len(rows_of(released / "full", "labels"))


@pytest.mark.full
def test_datasets_loads_a_large_file_whose_columns_fill_only_at_its_end(desk, tmp_path, offline):
    rows = [
        {"id": f"p{n}", "source": "Words of a paper. " * 2500, "mixed": n, "number": n} for n in range(600)
    ]
    late = {
        "related": [{"title": "Nets", "year": 2020, "authors": ["Lee"]}], "mixed": {"a": [1]}, "number": 0.5,
        "submitted": "2021-03-04", "year": 2021, "keywords": ["nets"], "points": ["A point is made."],
        "ID2": True, "tags": ["a"], "huge": 2**70, "none": float("nan"),
    }  # fmt: skip
    desk.take("papers", [*rows[:-1], rows[-1] | late])
    desk.take("outputs", [{"paper": "p0", "output": "It works."}])
    desk.cli("release", "s.db", "out")
    assert (tmp_path / "out/papers.jsonl").stat().st_size > 2 * 10 << 20
    assert as_json(load(tmp_path / "out", "papers")) == rows_of(tmp_path / "out", "papers")
    assert load(tmp_path / "out")["output"] == ["It works."]
    follow_card(desk.cli, tmp_path / "out")
    assert desk.fields("papers", "related", "points", study="rebuilt.db") == desk.fields(
        "papers", "related", "points"
    )
