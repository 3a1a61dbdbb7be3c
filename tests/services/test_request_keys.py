"""Users paid for their cached replies, so a request with a schema must keep its key and its body."""

import hashlib
import json

import pytest

from sciread.flags import judge as flag_judge
from sciread.flags.checks import Examined
from sciread.generation import contributions, templates
from sciread.metrics import judge_protocol
from sciread.records.papers import Paper, Work
from sciread.records.protocol import Question
from sciread.text import cited
from tests.metrics.helpers import item, scored

WORKS = (Work("Routing", authors=("Di Park",), year=2019),)
TEXT = "Tokens are routed (Parc, 2019). It is fast."
ITEM = item(TEXT, "We route tokens.", title="Experts", abstract="We route tokens to experts.", related=WORKS)
LISTED = "Our contributions are: (1) We route tokens to experts. (2) We prune the idle experts."


def ask_protocol(chat, unit, claims):
    judge_protocol.answer(chat, ITEM, Question("good", unit, "Is it good?", ("No", "Yes")), claims, "")


def ask_contributions(chat, introduction):
    contributions.extract(Paper("p", introduction=introduction), chat, templates.load())


ASK = {
    "judge metric": lambda chat: scored("judge_faithfulness", [ITEM], chat=chat),
    "protocol, claims": lambda chat: ask_protocol(chat, "claim", [1, 2]),
    "protocol, output": lambda chat: ask_protocol(chat, "output", [0]),
    "flags judge": lambda chat: flag_judge.judge_claim(chat, Examined("It is fast."), ITEM.parts),
    "citations": lambda chat: scored("citation_recall_chat", [ITEM], chat=chat),
    "cited entry": lambda chat: cited.ask_for_entry(cited.link_citations(TEXT, WORKS)[0], TEXT, WORKS, chat),
    "contributions, verdict": lambda chat: ask_contributions(chat, LISTED),
    "contributions, list": lambda chat: ask_contributions(chat, TEXT),
}
# How the key of the request starts, that of the reminder after a malformed reply, and a hash of both bodies.
PINNED = {
    "judge metric": ["726a563fa795d99b", "0ee0f94c4ffd0a88", "28c7921cc53fe087"],
    "protocol, claims": ["60ee850f2fe59aa4", "d1173f5a516680ac", "aee69598afc437ff"],
    "protocol, output": ["971296f106b32095", "1c940223113b6a3d", "4e3e65560d6eed52"],
    "flags judge": ["00c4cc4729c58dd5", "1e0f948979c40501", "719a950d0efabaec"],
    "citations": ["eeed33063e75270e", "68835aabbf736483", "518c5b741c96c403"],
    "cited entry": ["236f4e00415ebaa0", "d9bdc63fa53878fd", "b7ff0fc3dc44c681"],
    "contributions, verdict": ["eeef127b36daf1ad", "8e81ee1420d0e520", "925c972f1953e8ed"],
    "contributions, list": ["e1383627551ab0e0", "b9dbb5e9c432e40f", "0b78b07514d36276"],
}


@pytest.mark.parametrize("kind", ASK)
def test_a_request_keeps_its_cache_key_and_its_body(mock_chat, chat, kind):
    mock_chat.answer = "Not JSON."
    ASK[kind](chat)
    # The order of a body's own keys is the client library's. That of a schema's guides the model.
    sent = [sorted(body.items()) for body in mock_chat.requests]
    bodies = hashlib.sha256(json.dumps(sent).encode()).hexdigest()
    assert [digest[:16] for digest in (*chat.cache, bodies)] == PINNED[kind]
