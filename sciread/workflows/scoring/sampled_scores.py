"""Keeping a chat metric's two signatures in order: for replies at our temperature, and at the server's.

Which of them a score gets is known only from its reply, and so not when its measure is declared.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sciread.metrics import judge
from sciread.progress import Notify
from sciread.services.chat_replies import Completion, is_old, read_reply
from sciread.store import cache, scores
from sciread.store.connection import Store
from sciread.text.display import count
from sciread.workflows.chat import CACHE_SERVICE

_Verdict = tuple[float | None, str]
"""A judge's score and rationale."""


@contextmanager
def signed_as_sent(store: Store, retry_failed: bool, notify: Notify) -> Iterator[None]:
    """The time in which chat metrics are scored. Before it old signatures are corrected, and after it settled."""
    try:
        if corrected := _correct_old(store, retry_failed):
            notify(
                f"No longer signed greedy: {count(corrected, 'score')} of the judge for which the temperature "
                "was not sent. --retry-failed asks again where the server may take it."
            )
        yield
    finally:
        store.roll_back()
        _settle(store)


def _settle(store: Store) -> None:
    """Drop a score that one under the other signature has outdated, and declare just the signatures in use.

    Scores without a value have no reply to go by, and join the metric's others.
    """
    sampled = {
        key: replace(measure, signature=judge.as_sampled(key[1]))
        for key, measure in scores.measures(store).items()
        if judge.as_sampled(key[1]) != key[1]
    }
    scores.declare(store, sampled.values(), overwrite=False)
    scores.undeclare_unused(store, sampled.values())
    declared = scores.measures(store)
    sampled = {key: each for key, each in sampled.items() if (each.name, each.signature) in declared}
    if not sampled:
        return
    wanted = {*sampled, *((each.name, each.signature) for each in sampled.values())}
    found = [score for score in scores.stream(store) if (score.metric, score.signature) in wanted]
    latest = {(each.output, each.metric, judge.as_sampled(each.signature)): each for each in found}
    with store.write():
        kept = []
        for score in found:
            newest = latest[score.output, score.metric, judge.as_sampled(score.signature)]
            if score is newest or (score.value is not None and score.inputs_hash == newest.inputs_hash):
                kept.append(score)
            else:
                scores.move(store, score, None)
        without_values = set(sampled) - {(s.metric, s.signature) for s in kept if s.value is not None}
        for score in kept:
            if (score.metric, score.signature) in without_values:
                scores.move(store, score, judge.as_sampled(score.signature))
    scores.undeclare_unused(store, (declared[key] for key in wanted))


def _correct_old(store: Store, ask_again: bool) -> int:
    """Sign anew the judge's scores that an earlier release called greedy, though no temperature was sent.

    They are known by their cached replies. With `ask_again` they become due. Returns how many were signed anew.
    """
    if not any(name in judge.CRITERIA for name, _ in scores.measures(store)):
        return 0
    if not any(_is_old_and_sampled(json.loads(each)) for each in cache.replies(store, CACHE_SERVICE)):
        return 0
    without, with_temperature = set[_Verdict](), set[_Verdict]()
    for cached in cache.replies(store, CACHE_SERVICE):
        reply = read_reply(json.loads(cached), judge.request_for("")) if "rationale" in cached else None
        if reply and reply.data:
            verdict = (reply.data["score"], reply.data["rationale"].strip())
            (without if reply.is_sampled else with_temperature).add(verdict)
    # What a greedy reply said too, word for word, cannot be told apart.
    doubtful = without - with_temperature
    found = [
        score
        for score in scores.stream(store)
        if score.metric in judge.CRITERIA and score.inputs_hash and (score.value, score.note) in doubtful
    ]
    wrong = [score for score in found if judge.as_sampled(score.signature) != score.signature]
    with store.write():
        if ask_again:
            scores.put(store, (replace(score, inputs_hash="") for score in found))
        for score in wrong:
            scores.move(store, score, judge.as_sampled(score.signature))
    return len(wrong)


def _is_old_and_sampled(cached: Completion) -> bool:
    return is_old(cached) and "temperature" not in cached["settings"]
