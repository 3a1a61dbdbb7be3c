"""A study that is exported and rebuilt gives the same report."""

import json
import random
from pathlib import Path

import pytest

from sciread.records.labels import Label, Mark
from sciread.records.scope import Scope
from sciread.records.scores import Measure, Score
from sciread.store import labels, outputs, reviews, scores, team
from sciread.workflows.annotating import review
from sciread.workflows.study import connect
from sciread.workflows.team.status import status

KINDS = ("papers", "outputs", "labels", "scores")
SUPPORT = ["Unsupported", "Partial", "Supported", "Supported", "NA"]


def answer(path, rng, name, work, day, **more):
    """Answer every question on some outputs, given by key with their kind of label."""
    with connect(Path(path)) as store:
        given = []
        for output in sorted(outputs.get_many(store, work).values(), key=lambda output: output.text):
            places = [(n, "support", SUPPORT) for n in range(1, len(output.claims) + 1)]
            for claim, question, options in [*places, (0, "clarity", "12345")]:
                faulty = claim and rng.random() < 0.1
                given.append(
                    Label(
                        output.key, claim, name, question, rng.choice(options), work[output.key],
                        note=f"={name} doubts it" if faulty else "", spans=(Mark(0, 5, "number"),) if faulty else (),
                        time=f"2026-03-{day:02}T10:00:00.000+00:00", seconds=rng.uniform(1, 400),
                        scores_seen=rng.choice(["no", "no", "yes"]), **more,
                    )
                )  # fmt: skip
        labels.append(store, given)


def build_a_study_that_uses_everything(desk):
    rng = random.Random(0)
    rows = [
        {
            "id": f"{system}{n}",
            "paper": f"p{n}",
            "system": system,
            "venue": "ACL" if n % 3 else "ICLR",
            "size": 7 if system == "bart" else 13,
            "abstract": f"We prune net {n}. It keeps {70 + n} percent of its accuracy. The code is public.",
            "reference": f"Pruning net {n} keeps its accuracy.",
            "output": f"Net {n} is pruned by {system}. It keeps {70 + n + rng.choice([0, 0, 9])} percent.",
        }
        for n in range(18)
        for system in ("bart", "t5")
    ]
    desk.take("outputs", rows, "--protocol", "p.yaml")
    desk.cli("score", "s.db", "--metrics", "rouge1")
    desk.cli("flag", "s.db")
    own = "".join(f"{row['id']},{rng.random()}\n" for row in rows)
    desk.take("scores", "id,own\n" + own, "--map", "direction=:lower")
    desk.save("practice.csv", "output,claim,value,explanation\nbart0,1,Partial,=See the text\n")
    desk.save("checks.csv", "output,claim,value\nbart1,1,Supported\nt51,2,Unsupported\nt52,1,Supported\n")
    with connect(Path("s.db")) as store:
        keys = {output.id: output.key for output in outputs.stream(store)}
    for name in ("ana", "ben"):  # Before it became a check item.
        answer("s.db", rng, name, {keys["bart1"]: "independent"}, 1)
    items = ["--practice", "practice.csv", "--checks", "checks.csv"]
    sample = ["--sample", 14, "--seed", 3, "--stratify", "venue"]
    desk.cli("assign", "s.db", "--annotators", "ana,ben,cat,spam", "--overlap", 3, *sample, *items)
    with connect(Path("s.db")) as store:
        work = team.assignments(store)
    for own in work.values():
        del own[keys["t52"]]  # A check item that no one reached.
    desk.cli("pack", "s.db", "--for", "ben", "-o", "ben.db")
    answer("s.db", rng, "cat", work["cat"], 2, wording="Is it so?", shown="full text")
    answer("ben.db", rng, "ben", work["ben"], 3, wording="Is it true?", shown="title and abstract")
    answer("s.db", rng, "ana", work["ana"], 4, wording="Is it right?", shown="introduction")
    answer("s.db", rng, "ana", dict(list(work["ana"].items())[:4]), 5)  # Second thoughts.
    answer("s.db", rng, "spam", work["spam"], 5)
    desk.cli("merge", "s.db", "ben.db")
    desk.cli("assign", "s.db", "--set-aside", "spam")
    answer("s.db", rng, "judge-7b", dict.fromkeys(keys.values(), "model"), 6)
    for name in ("lead", "ana"):
        answer("s.db", rng, name, {keys[f"t5{n}"]: "adjudication" for n in range(4, 9)}, 7 + (name == "ana"))
    review.sample(Path("s.db"), "lead", 20).close()
    review.sample(Path("s.db"), "lead", 10, seed=1, scope=Scope([("system", "t5")])).close()
    with connect(Path("s.db")) as store:
        first, second = reviews.samples(store)
        drawn = [*first.claims[:15], first.claims[17], *second.claims]  # The first has a gap.
        labels.append(
            store,
            [
                Label(each.output, each.claim, "lead", "support", rng.choice(SUPPORT), "review")
                for each in drawn
            ],
        )
        for signature, some in (("v1", list(keys.values())[18:]), ("v2", list(keys.values())[:18])):
            scores.declare(store, [Measure("judge", signature, "Judge", "higher", 1, 5)])
            scores.put(store, [Score(key, "judge", rng.uniform(1, 5), signature) for key in some])


def rebuild(desk, ending, *where):
    desk.save("again.yaml", desk.cli("protocol", "s.db").stdout)
    Path("new").mkdir()
    told = ""
    for kind in KINDS:
        file = f"{kind}-export.{ending}"
        desk.cli("export", kind, "s.db", "-o", file, *where, *["--history"] * (kind == "labels"))
        told += desk.cli(
            "import", kind, "new/s.db", file, *["--protocol", "again.yaml"] * (kind == "outputs")
        ).stderr
    return told


def report(desk, study, *options):
    return json.loads(desk.cli("report", study, "--format", "json", "--resamples", 100, *options).stdout)


@pytest.fixture
def full(desk):
    build_a_study_that_uses_everything(desk)
    return desk


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_a_rebuilt_study_gives_the_same_report(full, ending, monkeypatch):
    monkeypatch.setattr("sciread.workflows.export._OUTPUTS_PER_PAGE", 5)
    monkeypatch.setattr("sciread.workflows.export._SCORES_PER_PAGE", 7)
    assert "sciread_role" not in rebuild(full, ending)
    full.cli("flag", "new/s.db")
    for options in ([], ["--by", "size", "--where", "venue=ACL"]):
        old, new = (report(full, study, *options) for study in ("s.db", "new/s.db"))
        assert all(
            old[name] for name in ("agreement", "sample_rates", "flagger", "hallucinations", "correlations")
        )
        for name in old:
            assert new[name] == old[name], name
        assert new == old


def test_an_export_changes_nothing_in_its_own_study_even_after_later_decisions(full):
    files = {kind: f"{kind}-export.csv" for kind in KINDS}
    for kind, file in files.items():
        full.cli("export", kind, "s.db", "-o", file, *["--history"] * (kind == "labels"))
    full.cli("assign", "s.db", "--checks", "", "--seed", 4)
    full.cli("assign", "s.db", "--bring-back", "spam")

    def everything():
        with connect(Path("s.db")) as store:
            design = team.decisions(store), team.known_answers(store), reviews.samples(store)
        return design, [full.rows(kind, history=True) for kind in KINDS]

    before = everything()
    for kind, file in files.items():
        full.cli("import", kind, "s.db", file)
    assert everything() == before


def test_work_goes_on_in_a_rebuilt_study_with_its_samples_and_known_answers(full):
    rebuild(full, "csv")
    assert "come or gone" not in str(full.cli("status", "new/s.db"))
    said = full.cli("assign", "new/s.db", "--annotators", "ana,ben,cat", "--overlap", 3).stdout
    assert "14 papers" in said and "(seed 3)" in said
    assert full.fields("outputs", "sciread_role", study="new/s.db") == full.fields("outputs", "sciread_role")
    old, new = (status(Path(study)).people[0] for study in ("s.db", "new/s.db"))
    assert old.checks and (new.practice, new.checks) == (old.practice, old.checks)
    told = []
    review.sample(Path("new/s.db"), "lead", 20, tell=told.append).close()
    assert told[0].startswith("Resuming")


def test_part_of_a_sample_is_left_out_and_the_items_of_that_part_are_kept(full):
    told = rebuild(full, "jsonl", "--where", "system=t5", "--where", "venue=ACL")
    assert "Left out: 3 samples" in told and "wrong estimates" in told
    old, new = report(full, "s.db", "--where", "system=t5", "--where", "venue=ACL"), report(full, "new/s.db")
    assert new["sample_rates"] == [] and "random sample" not in new["methods"][0]["text"]
    assert new["agreement"] == old["agreement"] != [] and new["systems"] == old["systems"]


def test_roles_come_back_after_their_import_was_removed(full):
    full.cli("export", "outputs", "s.db", "-o", "all.jsonl")
    full.cli("import", "outputs", "new.db", "all.jsonl", "--protocol", "p.yaml")
    full.cli("import", "remove", "new.db", 1)
    full.cli("import", "outputs", "new.db", "all.jsonl")
    assert full.fields("outputs", "sciread_role", study="new.db") == full.fields("outputs", "sciread_role")


def test_check_items_stay_out_of_kappa_with_the_default_export_of_labels(desk):
    desk.with_outputs().save("checks.csv", "output,claim,value\nb,1,Supported\n")
    desk.cli("assign", "s.db", "--annotators", "ana,ben", "--checks", "checks.csv")
    rows = "a,1,Supported,Supported\na,2,Partial,Partial\n007,1,Partial,Partial\nb,1,Supported,Partial\n"
    desk.take("labels", "output,claim,ana,ben\n" + rows, "--map", "support=ana,ben")
    for kind in ("outputs", "labels"):
        desk.take(kind, desk.rows(kind), *["--protocol", "p.yaml"] * (kind == "outputs"), study="new.db")
    old, new = (report(desk, study)["agreement"] for study in ("s.db", "new.db"))
    assert new == old and {row["value"] for row in new if row["value"] is not None} == {1.0}


def test_an_export_without_the_column_still_reads_back(desk):
    rows = desk.with_outputs().rows("outputs")
    older = [{name: value for name, value in row.items() if name != "sciread_role"} for row in rows]
    desk.take("outputs", older, "--protocol", "p.yaml", study="new.db")
    assert desk.rows("outputs", "new.db") == rows


@pytest.mark.parametrize(
    "cell", ["check", {"item": "gold"}, {"known_answers": [{"claim": 1}]}, {"paper_sample": {"turn": 0}}, [1]]
)
def test_a_spoilt_role_is_refused_with_its_row(desk, cell):
    rows = desk.with_outputs().rows("outputs")
    told = desk.refused("outputs", [rows[0], rows[1] | {"sciread_role": cell}], study="new.db")
    assert "line 2" in told.lower() and "sciread_role is not as `export` wrote it" in told
    assert not Path("new.db").exists()
