"""Files in SciIG's layouts, and outputs that find their papers by the text of the reference."""

import json

import pytest

RUN = "acme_Big-2_b:free_ICLR_2025_TWO_SHOT.jsonl"


def work(title, abstract="It is measured.", authors=("Ann Lee", "Bo Kim", "Cy Roy"), **flags):
    return {"title": title, "abstract": abstract, "authors": list(authors), "fetch_success": True, **flags}


def record(name, **changes):
    works = {
        "Lee et al., 2020": work("Counting eels", fetch_success=False, missing_abstract=True),
        "Orr et al., 2018b": work("Counting eels"),
        "Fox, 2019": work("Weirs", "", ["Al Fox"]),
        "Ghost, 1999": work("Lost", "", [], fetch_success=False),
    }
    return {
        "title": f"On {name}",
        "abstract": f"We count {name}.",
        "authors": "Di Park, Ed Cho",
        "introduction": f"Few count {name} (Lee et al., 2020) .\n\nWe do.",
        "neighbors": [works],
        **changes,
    }


def row(paper, pred="Eels are counted (Lee et al., 2020). They swim (Orr et al., 2018b).", **changes):
    prompt = f"Write it.\n\nTitle: {paper['title']}\n\nAbstract: {paper['abstract']}"
    return {"pred": pred, "label": paper["introduction"], "desc": prompt, **changes}


EELS, BEES, OWLS = map(record, ("eels", "bees", "owls"))


def corpus(desk, *records, name="corpus.json"):
    return desk.take("papers", json.dumps(records), name=name)


def joined(desk):
    titles = dict(desk.fields("papers", "id", "title"))
    return sorted((system, titles[paper]) for system, paper in desk.fields("outputs", "system", "paper"))


def citation_scores(desk):
    desk.cli("score", "s.db", "--metrics", "citations")
    return {value for (value,) in desk.fields("scores", "value")}


@pytest.mark.parametrize(
    "shape",
    [lambda works: [works], lambda works: works, lambda works: [{key: works[key]} for key in works]],
)
def test_works_come_under_their_keys_by_content_and_survive_an_export(desk, shape):
    corpus(desk, EELS | {"neighbors": shape(EELS["neighbors"][0])}, BEES | {"neighbors": []})
    eels, bees = desk.rows("papers")
    assert [(w["label"], w["year"], w["resolved"], w.get("offered", True)) for w in eels["related"]] == [
        ("Lee et al., 2020", 2020, True, True),
        ("Orr et al., 2018b", 2018, True, True),
        ("Fox, 2019", 2019, True, False),
        ("Ghost, 1999", 1999, False, False),
    ]
    assert eels["authors"] == ["Di Park", "Ed Cho"] and bees["related"] == []
    desk.cli("export", "papers", "s.db", "-o", "out.csv")
    desk.cli("import", "papers", "t.db", "out.csv")
    assert desk.rows("papers", "t.db") == [eels, bees]


def test_neighbors_that_are_no_works_are_only_kept(desk):
    desk.take("papers", [{"title": "A graph", "neighbors": ["n1", "n2"]}])
    assert desk.fields("papers", "related", "neighbors") == [([], ["n1", "n2"])]


@pytest.mark.parametrize("corpus_at", [0, 1, 2])
def test_outputs_join_their_papers_in_any_order_and_only_once(desk, corpus_at):
    respaced = row(BEES, "", label=" " + BEES["introduction"].replace(" .\n\n", ".\r\n"))
    steps = [
        lambda: desk.take("outputs", [row(EELS), row(BEES)], name=RUN),
        lambda: desk.take("outputs", [respaced, row(EELS, None)], name="renamed.jsonl"),
    ]
    steps.insert(corpus_at, lambda: corpus(desk, EELS, OWLS, BEES))
    assert not any("Warning" in step() for step in steps)
    systems = ("acme_Big-2_b:free/two-shot", "renamed")
    assert joined(desk) == [(system, title) for system in systems for title in ("On bees", "On eels")]
    before = desk.rows("papers"), desk.rows("outputs")
    first = next(each for each in before[1] if each["system"] == systems[0])
    assert (first["model"], first["dataset"], first["strategy"]) == (
        "acme_Big-2_b:free",
        "ICLR_2025",
        "two-shot",
    )
    assert (first["task"], first["reference"]) == ("introduction", [EELS["introduction"]])
    assert first["generation"] == {"prompt": row(EELS)["desc"]}
    assert [paper["source"] for paper in before[0]] == [""] * 3
    assert "3 unchanged papers." in corpus(desk, BEES, OWLS, EELS, name="again.json")
    assert "2 unchanged outputs" in desk.take("outputs", [row(BEES), row(EELS)], name=RUN)
    assert "2 unchanged outputs" in desk.take("outputs", [row(EELS, None), respaced], name="renamed.jsonl")
    assert (desk.rows("papers"), desk.rows("outputs")) == before


def test_citing_exactly_the_offered_keys_is_perfect_and_unflagged(desk):
    corpus(desk, EELS)
    desk.take("outputs", [row(EELS)], name=RUN)
    assert citation_scores(desk) == {1}
    desk.cli("flag", "s.db")
    assert "not among" not in json.dumps(desk.rows("flags"))


def test_a_reference_of_no_paper_or_of_two_is_not_guessed_at(desk):
    twin = BEES | {"introduction": EELS["introduction"]}
    corpus(desk, EELS, twin)
    told = desk.take("outputs", [row(twin), row(OWLS), row(EELS, "Other.", desc="Write it.")], name=RUN)
    assert "is no paper's: 1 output (line 2)" in told and "of several papers: 1 output (line 3)" in told
    assert [title for _, title in joined(desk)] == ["", "", "On bees"]
    assert "2 unchanged outputs" in desk.take("outputs", [row(twin), row(OWLS)], name=RUN)
    assert len(joined(desk)) == 3


def test_a_second_paper_with_the_reference_of_waiting_outputs_is_remarked(desk):
    desk.take("outputs", [row(EELS)], name=RUN)
    assert "Has the same reference as" in corpus(desk, EELS, BEES | {"introduction": EELS["introduction"]})
    assert "earlier outputs have its reference" in desk.take("papers", [EELS | {"id": "e1"}])


def test_badly_parsed_papers_keep_no_corpus_out(desk):
    headed = [each | {"title": "Under review", "abstract": ""} for each in (EELS, BEES, OWLS)]
    bare, again = record("ants", title="", abstract=""), headed[0] | {"neighbors": [{"Fox, 2019": work("W")}]}
    assert "Given again" in corpus(desk, *headed[:2], bare, again)
    corpus(desk, headed[2], name="split_2.json")
    assert "Joined to no" not in desk.take("outputs", [*map(row, (*headed, bare))], name=RUN)
    introductions = dict(desk.fields("papers", "id", "introduction"))
    assert len(introductions) == 4
    assert all([introductions[paper]] == own for paper, own in desk.fields("outputs", "paper", "reference"))


def test_any_file_joins_by_its_reference_which_tells_the_task(desk):
    corpus(desk, EELS, BEES)
    rows = [
        {"prediction": "One.", "labels": EELS["introduction"]},
        {"prediction": "Two.", "labels": BEES["abstract"]},
    ]
    desk.take("outputs", rows)
    assert joined(desk) == [("", "On bees"), ("", "On eels")]
    assert desk.fields("outputs", "task") == [("introduction",), ("abstract",)]


def test_a_further_column_is_kept_and_a_mapped_source_makes_it_another_file(desk):
    corpus(desk, EELS)
    desk.take("outputs", [row(EELS, seconds=3)], name="a.jsonl")
    desk.take("outputs", [row(BEES)], "--map", "source=desc", name="b.jsonl")
    assert desk.fields("outputs", "system", "task") == [("a", "introduction"), ("", "summary")]


def test_options_win_and_failed_requests_are_passed_over(desk):
    failed = desk.save(f"failed_samples_{RUN}", [{"index": 3, "node": EELS, "error": "429"}])
    told = desk.take("outputs", [row(EELS)], failed, "--map", "system=:mine", "--map", "prompt=", name=RUN)
    (output,) = desk.rows("outputs")
    assert "passed over" in told and (output["system"], output["generation"]) == ("mine", {})
    assert "desc" not in output and "holds outputs" in desk.refused("papers", [row(EELS)])


def test_the_corpus_given_as_outputs_is_sent_to_the_right_command(desk):
    told = desk.refused("outputs", [EELS])
    assert "import papers" in told and "output=introduction" not in told


@pytest.mark.parametrize(
    "options", [(), ("--map", "reference=gt"), ("--map", "reference=gt", "--map", "paper=n")]
)
def test_no_advice_makes_the_reference_the_source(desk, options):
    name = "gt" if options else "labels"
    rows = [
        {
            "n": n,
            "pred": "It is so.",
            name: each["introduction"],
            "copy": each["introduction"],
            "aim": "Say it all.",
        }
        for n, each in enumerate((EELS, BEES))
    ]
    told = desk.take("outputs", rows, *options, code=0 if "paper=n" in options else 1)
    assert f"source={name}" not in told and "source=copy" not in told


def test_the_shared_files(desk, shared):
    folder = shared / "cases/files"
    desk.cli("import", "papers", "s.db", folder / "sciig_corpus.json")
    desk.cli("import", "outputs", "s.db", *sorted(folder.glob("tiny_naacl_2025_*.jsonl")))
    assert len(set(joined(desk))) == 4 and len(desk.rows("papers")) == 3
    assert citation_scores(desk) == {1}


def test_scizooms_layout(desk):
    others = "type pdf_url api_version true_venue_full contrib_source primary_area presentation_type award"
    paper = {
        **dict.fromkeys(others.split(), "x"),
        "id": "z1",
        "venue": "ICLR",
        "year": 2024,
        "title": "On eels",
        "abstract": "We count.",
        "tldr": None,
        "keywords": ["eels"],
        "authors": ["Di Park"],
        "full_text": "We count eels.",
        "accepted": True,
        "contributions": ["A count."],
        "contrib_count": 1,
        "_cleaning_method": "none",
        "_chars_removed": 0,
        "era": "post-llm",
    }
    desk.take("papers", [paper])
    assert desk.fields("papers", "id", "source", "contributions", "tldr", "era") == [
        ("z1", "We count eels.", ["A count."], "", "post-llm")
    ]
