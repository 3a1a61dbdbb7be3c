import pytest

from sciread.workflows.study import connect, protocol_of
from tests.support.chat_servers import completion, prompt_of
from tests.support.marked_papers import outputs_in, paper, papers_in, study_of

OWN = ("We prune the experts. It works.", "We retrain the router.")
WRITTEN = ("It ranks experts.", "It saves memory.")


@pytest.fixture
def study(tmp_path):
    return study_of(
        tmp_path,
        paper(1, introduction="Our contributions are:\n" + "\n".join(f"• {item}" for item in OWN)),
        paper(2, introduction="Our contributions answer:\n• Why is it slow?\n• When is it safe?"),
        paper(3, introduction="An early paragraph.\n\nThe closing paragraph."),
        paper(4, contributions=("Given by the user.",)),
    )


def model(body):
    if '"valid"' in prompt_of(body):
        return {"reason": "It shows.", "valid": "slow?" not in prompt_of(body)}
    return {"contributions": [f"- {item}" for item in WRITTEN]}


def found(study):
    return [(each.extra.get("contrib_source"), each.contributions) for each in papers_in(study)]


def test_the_rule_serves_without_an_endpoint(cli, study):
    result = cli("contributions", study)
    assert [origin for origin, _ in found(study)] == ["rule", "rule", None, None]
    assert found(study)[0][1] == OWN
    assert "2 papers (2 rule); 1 had them already" in result.stdout and "--endpoint" in result.stderr


@pytest.mark.parametrize("rule_first", [False, True])
def test_the_three_stages(cli, mock_chat, study, rule_first):
    mock_chat.answer = model
    if rule_first:
        cli("contributions", study)
    for _ in range(2):
        cli("contributions", study, *mock_chat.options)
    assert found(study) == [
        ("rule_validated", OWN),
        ("llm_generated", WRITTEN),
        ("llm_generated", WRITTEN),
        (None, ("Given by the user.",)),
    ]
    assert len(mock_chat.requests) == 4
    (third,) = (prompt for prompt in mock_chat.prompts if "Abstract3" in prompt)
    assert "The closing paragraph." in third and "early" not in third


@pytest.mark.parametrize(
    "answer",
    [
        "Yes, I think so.",
        completion(None, refusal="No."),
        {"contributions": []},
        {"contributions": ["2", "1"]},
    ],
)
def test_a_bad_reply_neither_validates_nor_replaces(cli, mock_chat, study, answer):
    cli("contributions", study)
    before = found(study)
    mock_chat.answer = answer
    assert "Failed" in cli("contributions", study, *mock_chat.options).stderr
    assert found(study) == before


def test_a_dry_run_stores_nothing(cli, study):
    before = study.read_bytes()
    assert "3 requests" in cli("contributions", study, "--dry-run").stderr
    assert study.read_bytes() == before


def test_stored_lists_go_before_annotators_without_an_endpoint(cli, mock_chat, study):
    mock_chat.answer = model
    cli("contributions", study, *mock_chat.options)
    cli(
        "contributions",
        study,
        "--as-outputs",
        "--where",
        "contrib_source=llm_generated",
        "--protocol",
        "support",
    )
    assert [(each.system, each.task, each.copy_of) for each in outputs_in(study)] == [
        ("llm_generated", "contributions", "contributions")
    ] * 2
    assert "Added 2 outputs; 2 were there" in cli("contributions", study, "--as-outputs").stdout
    own = outputs_in(study)[2]
    assert (own.claim_text(1), own.claim_text(2)) == OWN
    with connect(study) as store:
        assert protocol_of(store).name == "support"


def test_a_list_before_annotators_is_never_replaced(cli, mock_chat, study):
    cli("contributions", study)
    cli("contributions", study, "--as-outputs")
    mock_chat.answer = model
    cli("contributions", study, *mock_chat.options)
    assert [origin for origin, _ in found(study)] == ["rule", "rule", "llm_generated", None]


def test_with_no_lists_to_show_the_step_before_is_named(cli, study):
    assert "Find them" in cli("contributions", study, "--as-outputs", "--where", "id=p1", code=1).stderr
