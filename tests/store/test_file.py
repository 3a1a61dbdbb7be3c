import sqlite3
from contextlib import closing

import pytest

from sciread import SciReadError, open_study
from sciread.records.papers import Paper
from sciread.records.scope import Scope
from sciread.store import batches, labels, outputs, papers, schema
from tests.support.builders import label, listed, small_study


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study.db"


def run(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.mark.parametrize("kind", ["text", "empty", "other database", "newer"])
def test_any_other_file_is_refused_by_name_and_left_untouched(study, kind):
    if kind == "newer":
        small_study(study)
        run(study, "PRAGMA user_version = 999")
    elif kind == "other database":
        run(study, "PRAGMA journal_mode = WAL; CREATE TABLE labels (x)")
    else:
        study.write_text("id,output\n" * 200 if kind == "text" else "")
    before = study.read_bytes()
    with pytest.raises(
        SciReadError, match=r"study\.db is " + ("from a newer" if kind == "newer" else "not a")
    ):
        open_study(study)
    assert study.read_bytes() == before and list(study.parent.iterdir()) == [study]


def test_a_missing_study_is_not_created(study):
    with pytest.raises(SciReadError, match="There is no study"):
        open_study(study)
    assert not study.exists()


def test_commits_are_durable_on_a_rollback_journal_and_leave_one_file(study):
    output = small_study(study)[0]
    with schema.connect(study) as store:
        labels.append(store, [label(output, 1, "ana", "Partial")])
        assert (store.value("PRAGMA journal_mode"), store.value("PRAGMA synchronous")) == ("delete", 3)
        assert list(study.parent.iterdir()) == [study]


def test_a_migration_is_backed_up_first_and_is_all_or_nothing(study, tmp_path, monkeypatch):
    small_study(study)
    version, script = schema.format_version(), tmp_path / "next.sql"
    monkeypatch.setitem(schema.MIGRATIONS, version + 1, script)
    script.write_text("CREATE TABLE added (x);\nINSERT INTO absent VALUES (1);\n")
    before = study.read_bytes()
    with pytest.raises(SciReadError):
        schema.connect(study)
    assert study.read_bytes() == before
    script.write_text("CREATE TABLE added (x);\n")
    with schema.connect(study) as store:
        assert (store.value("PRAGMA user_version"), store.value("SELECT count(*) FROM added")) == (
            version + 1,
            0,
        )
    backup = next(tmp_path.glob(f"study.format-{version}-*.db"))
    monkeypatch.undo()
    assert len(list(open_study(backup).rows("outputs"))) == 6


def test_the_log_is_append_only_and_clocks_never_matter(study):
    output = small_study(study)[0]
    early, late = (
        label(output, 1, "ana", value, time=time) for value, time in (("Partial", "2030"), ("NA", "2001"))
    )
    with schema.connect(study) as store:
        labels.append(store, [early, late])
        assert labels.append(store, [early, late]) == []
        assert [(entry.value, entry.revision) for entry in labels.current(store)] == [("NA", 2)]
    for statement in ("DELETE FROM label_log", "UPDATE label_log SET value = 'Supported'"):
        with pytest.raises(sqlite3.IntegrityError, match="labels are never"):
            run(study, statement)


def test_an_import_is_hidden_until_its_last_commit_and_can_be_taken_back(study):
    old = small_study(study)[0]
    new = Paper("new", abstract="New.")
    with schema.connect(study) as store, schema.connect(study) as reader:

        def seen():
            return (
                papers.count(reader),
                outputs.find(reader, old.id).text,
                papers.get(reader, old.paper).title,
            )

        before = seen()
        with batches.begin(store, "outputs", "file") as batch:
            with batch.write():
                papers.add(store, [new], batch.id)
                papers.update(store, old.paper, {"title": "Changed"}, batch.id)
                outputs.replace(store, old.key, batch.id)
                outputs.add(store, [listed(new, ["Other."], id=old.id)], batch.id)
            assert seen() == before
            with (
                pytest.raises(SciReadError, match="import of file is running"),
                batches.begin(reader, "outputs", "x"),
            ):
                pass
            with batch.finish():
                pass
        assert seen() == (4, "Other.", "Changed")
        batches.remove(store, batch.id)
        assert seen() == before and store.value("SELECT count(*) FROM output_rows") == 6


def test_a_label_given_during_an_import_stops_it_from_replacing_that_output(study):
    old = small_study(study)[0]
    with schema.connect(study) as store:
        with (
            pytest.raises(SciReadError, match="have labels"),
            batches.begin(store, "outputs", "file") as batch,
        ):
            with batch.write():
                outputs.replace(store, old.key, batch.id)
                outputs.add(store, [listed(papers.get(store, old.paper), ["Other."], id=old.id)], batch.id)
            labels.append(store, [label(old, 1, "ana", "Partial")])
            with batch.finish():
                pass
        assert outputs.find(store, old.id) == old and batches.finished_imports(store) == []


@pytest.mark.parametrize(
    ("where", "count"),
    [
        ([("system", "ALPHA")], 3),
        ([("paper", "p1"), ("paper", "p2"), ("system", "beta")], 2),
        ([("Year", "2020")], 2),
        ([("accepted", "true")], 2),
        ([("keywords", "b")], 2),
        ([("title", "' OR 1 --")], 0),
    ],
)
def test_where_matches_fields_lists_and_kept_columns(study, where, count):
    first = small_study(study)[0]
    with schema.connect(study) as store:
        papers.update(store, first.paper, {"year": 2020, "accepted": True, "keywords": ("a", "b")})
        assert outputs.count(store, Scope(where)) == count
        with pytest.raises(SciReadError, match=r"no such field.*accepted"):
            outputs.count(store, Scope([("acepted", "true")]))
