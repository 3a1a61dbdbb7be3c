"""The client and the judge on a real llama-server. The model is tiny, so nothing here is about quality."""

import pytest

from sciread.conversation import GAP, ChatRequest, ask_fitted
from sciread.metrics.judge import CRITERIA
from tests.workflows.scoring.test_judge import scores_in, stored, study_with

pytestmark = pytest.mark.full


def test_the_real_servers_limit_sets_the_cut(llama_server, connect_to):
    chat = connect_to(llama_server.url, ())
    text = " ".join(f"Finding {number} holds." for number in range(600))
    # A large cap leaves little room, which keeps the prompt that is really read short.
    cap = llama_server.context - 150
    fitted = ask_fitted(
        chat, lambda kept: ChatRequest(f"{kept}\n\nSay yes or no. Is 2 even?", max_tokens=cap), text
    )
    assert chat.model == llama_server.model
    assert GAP in fitted.request.prompt and fitted.reply.text
    assert 100 < fitted.reply.prompt_tokens <= 150


def test_a_real_reply_that_meets_its_cap_is_cut_off(llama_server, connect_to):
    reply = connect_to(llama_server.url, ())(ChatRequest("Tell a long story.", max_tokens=4))
    assert (reply.failure, reply.completion_tokens) == ("cut_off", 4)


def test_the_judge_scores_and_labels(cli, llama_server, tmp_path):
    study = study_with(tmp_path)
    command = ("score", study, "--metrics", "judge,judge_protocol", *llama_server.options)
    assert "7 requests answered" in cli(*command).stderr
    rows = scores_in(study).values()
    assert {row["metric"] for row in rows} == set(CRITERIA)
    assert all(0 <= row["value"] <= 1 and row["note"] for row in rows)
    assert [each.question for each in stored(study) if each.kind == "model"] == ["support", "clarity"]
    assert "will be sent" not in cli(*command).stderr
