"""Protocols as people write YAML."""

import pytest

from sciread.errors import SciReadError
from sciread.readers.protocol import read_protocol


def read(tmp_path, text):
    (tmp_path / "p.yaml").write_text(text)
    return read_protocol(str(tmp_path / "p.yaml"))


def test_questions_can_share_a_scale_through_an_alias(tmp_path):
    text = "questions:\n- &q {name: a, unit: output, options: [1, 2]}\n- {<<: *q, name: b}\n"
    assert [(q.name, q.options) for q in read(tmp_path, text).questions] == [
        ("a", ("1", "2")),
        ("b", ("1", "2")),
    ]


def test_a_forgotten_dash_does_not_drop_a_question(tmp_path):
    question = "name: {}\n  unit: output\n  options: [1, 2]\n"
    with pytest.raises(SciReadError, match="line 5 gives name a second time"):
        read(tmp_path, f"questions:\n- {question.format('a')}  {question.format('b')}")


def test_a_long_text_counts_each_time_that_an_alias_repeats_it(tmp_path):
    with pytest.raises(SciReadError, match="over the limit"):
        read(tmp_path, f"guidelines: &a {'x' * 20_000}\nquestions: [{'*a, ' * 60}]")


def test_a_prompt_in_braces_may_end_in_a_question_mark(tmp_path):
    text = "questions:\n  - {name: a, unit: claim, prompt: Is it true?, options: [No, Not sure?, Yes]}\n"
    (question,) = read(tmp_path, text).questions
    assert (question.prompt, question.options) == ("Is it true?", ("No", "Not sure?", "Yes"))
