"""`generate --style sciig`."""

import json
import re
from dataclasses import replace

import pytest

from sciread.generation.materials import choose_materials
from sciread.generation.recipes import STRATEGIES, GenerateOptions, plan_recipes
from sciread.records.papers import Work
from tests.metrics.helpers import stored
from tests.support.marked_papers import outputs_in, paper, study_of

CROWD = tuple(f"Al Name{letter}" for letter in "abcdefghijkl")
WORKS = (
    Work("Wrong find", "It routes.", CROWD, 2022, "Orr et al., 2022"),
    Work("Numbered", "It prunes.", ("Ann Lee", "Bo Kim"), 2020, "7"),
    Work("Bare work", "", ("Cy Roy",), 2021, "Roy, 2021", offered=False),
)


@pytest.fixture
def generate(cli, mock_chat):
    return lambda study, *more, code=0: cli(
        "generate", study, *mock_chat.options, "--style", "sciig", *more, code=code
    )


def test_prompts_show_instructions_then_examples_then_complete_works_by_key(generate, mock_chat, tmp_path):
    study = study_of(tmp_path, *(paper(n, related=WORKS) for n in range(4)), paper(4, related=WORKS[2:]))
    mock_chat.answer = "What is known?\n\nIntroduction\n\nIt is so."
    assert "no related paper with a title, an abstract" in generate(study, "--strategy", "all").stderr
    made = outputs_in(study)
    assert {o.system for o in made} == {f"mock/{s}/sciig" for s in STRATEGIES}
    for output in made:
        prompt, examples = output.generation["prompt"], output.generation["examples"]
        assert output.text == mock_chat.answer and prompt.startswith("Write")
        assert [f"p{n}" for n in re.findall(r"Title(\d)", prompt)] == [*examples, output.id[:2]]
        assert ("four paragraphs" in prompt) == (output.extra["strategy"] not in ("short", "medium"))
        lists = [
            json.loads(text) for text in re.findall(r"(?s)<related_papers>(.*?)</related_papers>", prompt)
        ]
        assert [set(each) for each in lists] == [{"Orr et al., 2022", "Lee and Kim, 2020"}] * (
            len(examples) + 1
        )
        assert lists[-1]["Orr et al., 2022"]["authors"] == list(CROWD)
    assert "Wrote 0 outputs; 7 were there" in generate(study, "--strategy", "all").stdout


def test_draws_differ_by_paper_and_seed_but_not_by_model():
    works = tuple(replace(WORKS[0], label=f"Orr, {2000 + n}") for n in range(8))
    pool = [paper(n, related=works) for n in range(9)]

    def drawn(number, model="a", seed=0):
        (recipe,) = plan_recipes(
            GenerateOptions(strategies=["three-shot"], seed=seed, style="sciig"), [model]
        )
        shown, examples = choose_materials(paper(number, related=works), recipe, pool)
        assert sorted(shown, key=lambda work: work.label) == list(works)
        return tuple(shown), tuple(example.paper.id for example in examples)

    assert drawn(10) == drawn(10, model="b") != drawn(10, seed=1)
    orders, examples = zip(*map(drawn, range(10, 40)), strict=True)
    assert len(set(orders)) > 25 and {each for three in examples for each in three} == {p.id for p in pool}


def test_recall_is_against_the_works_that_each_style_gave(generate, cli, mock_chat, tmp_path):
    study = study_of(tmp_path, paper(1, related=WORKS))
    mock_chat.answer = "It routes (Orr et al.). It prunes (Lee and Kim, 2020)."
    generate(study)
    cli("generate", study, *mock_chat.options)
    cli("score", study, "--metrics", "citation_recall")
    recall = {score.output: score.value for score in stored(study)}
    assert {output.system: recall[output.key] for output in outputs_in(study)} == {
        "mock/elaborate/sciig": 1,
        "mock/elaborate": 2 / 3,
    }


def test_the_pool_is_drawn_once_or_named_and_held_out_of_both_styles(generate, cli, mock_chat, tmp_path):
    study = study_of(
        tmp_path, *(paper(n, related=WORKS, venue="ab"[n < 4], year=2000 + n) for n in range(90))
    )
    assert "and 1 more" in generate(study, "--strategy", "one-shot", "--where", "venue=b").stderr
    named = ("--strategy", "two-shot", "--examples", "year=2000,p1,year=2002", "--where", "venue=b")
    generate(study, *named)
    assert "--tag" in generate(study, "--strategy", "one-shot", code=1).stderr
    cli("generate", study, *mock_chat.options, "--where", "venue=b")
    assert [output.id[:2] for output in outputs_in(study)[4:]] == ["p3", "p3"]


def test_examples_works_are_shortened_to_fit(generate, mock_chat, tmp_path):
    long = (replace(WORKS[1], abstract="It prunes heads. " * 2000),)
    study = study_of(tmp_path, paper(1, related=long), paper(2, related=WORKS))
    generate(study, "--strategy", "one-shot", "--examples", "p1", "--context", "3000")
    (output,) = outputs_in(study)
    assert output.generation["truncation"]["share_kept"] < 0.3
    assert output.generation["prompt"].count("Lee and Kim, 2020") == 2


@pytest.mark.parametrize("more", [("--task", "tldr"), ("--inputs", "full"), ("--unresolved",)])
def test_options_that_the_style_settles_are_refused(generate, tmp_path, more):
    assert "Leave out" in generate(study_of(tmp_path, paper(1)), *more, code=1).stderr
