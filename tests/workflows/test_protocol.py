import pytest

from sciread import SciReadError
from sciread.readers.protocol import BUILT_IN, read_protocol, write_protocol
from sciread.store import labels, protocols
from sciread.workflows.study import connect
from tests.support.builders import label, small_study

FLUENT = "{name: fluent, unit: output, prompt: Fluent, options: [No, Somewhat, Yes]}"


@pytest.fixture
def written(tmp_path):
    def write(*questions, encoding="utf-8"):
        path = tmp_path / "questions.yaml"
        path.write_text("questions:\n" + "".join(f"  - {question}\n" for question in questions), encoding)
        return str(path)

    return write


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_protocols_have_an_anchor_for_each_point_and_survive_printing(name, tmp_path):
    protocol = read_protocol(name)
    assert bool(protocol.support) == (name not in ("preference", "coverage"))
    assert all(tuple(q.anchors) == q.options for q in protocol.questions if q.unit != "pair")
    (tmp_path / "copy.yaml").write_text(write_protocol(protocol))
    assert read_protocol(str(tmp_path / "copy.yaml")) == protocol


def test_every_form_of_question_survives_printing_and_the_study(written, tmp_path):
    protocol = read_protocol(
        written(
            "{name: a, unit: pair, options: [A, B], anchors: [The left one, The right one]}",
            "{name: b, unit: point, options: [x, y], multiple: true}",
            "{name: c, unit: pair, text: true}\nerror_kinds: [typo]",
        )
    )
    assert [(q.choices, q.ordered) for q in protocol.questions] == [
        (("A", "B"), False),
        (("x", "y"), False),
        ((), False),
    ]
    (tmp_path / "copy.yaml").write_text(write_protocol(protocol))
    assert read_protocol(str(tmp_path / "copy.yaml")) == protocol
    small_study(tmp_path / "s.db", protocol=protocol)
    with connect(tmp_path / "s.db") as store:
        assert protocols.current(store) == protocol


def test_an_optional_question_that_the_screen_cannot_reach_is_pointed_out(written, tmp_path, cli):
    small_study(tmp_path / "s.db")
    told = cli("protocol", tmp_path / "s.db", written(FLUENT, "{name: best, unit: pair, optional: true}"))
    assert "will not ask best" in told.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_options_are_text_and_count_from_zero_unless_they_are_numbers(written, encoding):
    words, numbers = read_protocol(
        written(FLUENT, "{name: n, unit: Claim, options: [1, 2.5, 10]}", encoding=encoding)
    ).questions
    assert (words.options, words.values) == (("No", "Somewhat", "Yes"), (0, 1, 2))
    assert numbers.values == (1, 2.5, 10)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("{name: a, unit: word, options: [1, 2]}", "question 1 unit"),
        ("{name: a, unit: claim}", "question a needs at least 2 options, or text: true"),
        ("{name: a, unit: claim, options: [1, 2], optinal: true}", "optinal is not a known setting"),
        ("{name: a, unit: claim, options: [Yes, yes]}", "same option twice"),
        ("{name: a, unit: claim, options: [1, 2, NA]}", "NA is always offered"),
        ("{name: a, unit: claim, options: [Supported, Partial, Unsupported]}", "worst to best"),
        ("name: a: b", "line 2: not valid YAML"),
        ("[" * 5000, "over the limit"),
        ("[&a0 [x, x], " + ", ".join(f"&a{n + 1} [*a{n}, *a{n}]" for n in range(60)) + "]", "over the limit"),
        ("{name: a, unit: pair, options: [Left, Right]}", "a pair is answered A, B or Tie"),
        ("{name: a, unit: output, options: [1, 2], ties: false}", "ties is a setting"),
        ("{name: a, unit: output, options: [1, 2], text: true}", "cannot have options"),
        ("{name: a, unit: claim, options: [x, y], multiple: true, support: {x: Supported}}", "one option"),
        (f"{FLUENT}\nerror_kinds: [typo, Typo]", "same kind twice"),
        (f"{FLUENT}\nerror_kinds: [a, b, c, d, e, f, g, h, i, j, k]", "at most 10"),
        ("{name: a, unit: output, options: [Wordy, none], multiple: true}", "leave none out"),
    ],
    ids=range(16),
)
def test_a_bad_protocol_is_refused_with_its_cause(written, question, message):
    with pytest.raises(SciReadError, match=message):
        read_protocol(written(question))


@pytest.mark.parametrize(
    ("questions", "refusal"),
    [
        (
            [
                FLUENT.replace("prompt: Fluent", "prompt: Reads well"),
                "{name: new, unit: claim, options: [1, 2]}",
            ],
            None,
        ),
        ([FLUENT.replace("Yes]", "Yes, Very]")], None),
        ([FLUENT.replace("fluent", "fluency")], "drops the question fluent"),
        ([FLUENT.replace(", Yes", "")], "drops the option Yes"),
        ([FLUENT.replace("No, Somewhat", "Somewhat, No")], "reorders"),
        ([FLUENT.replace("No,", "No, Barely,")], "other points of the scale"),
        ([FLUENT.replace("output", "claim")], "changes the unit"),
    ],
)
def test_a_running_study_takes_only_changes_that_keep_its_labels(written, tmp_path, cli, questions, refusal):
    study = tmp_path / "study.db"
    output = small_study(study, protocol=written(FLUENT))[0]
    with connect(study) as store:
        labels.append(store, [label(output, 0, "ana", "Yes", "fluent")])
    before = cli("protocol", study).stdout
    result = cli("protocol", study, written(*questions), code=1 if refusal else 0)
    assert (refusal or "now follows") in result.stderr
    assert (cli("protocol", study).stdout == before) == bool(refusal)
    with connect(study) as store:
        assert len(protocols.history(store)) == (1 if refusal else 2)
