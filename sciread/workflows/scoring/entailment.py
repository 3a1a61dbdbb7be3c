"""The entailment model of a `flag` run: which one it is, and its answers, which the study keeps."""

import json
from collections.abc import Sequence
from functools import partial

from sciread.flags import methods, nli
from sciread.flags.checks import Examined
from sciread.models import loading
from sciread.store import cache as reply_cache
from sciread.store import flags
from sciread.store.connection import Store
from sciread.workflows.scoring.flag_jobs import digest


def choose_model(store: Store, asked: str) -> str:
    """The model that was asked for. Else the one of ours that the study has used, or the best that is quick here."""
    if asked:
        return nli.MODELS.get(asked.lower(), asked)
    with store.read():
        used = {methods.parse_signature(each).get("nli") for each in flags.signatures_in_use(store)}
    if ours := [model for model in nli.MODELS.values() if model in used]:
        return ours[-1]
    return nli.MODELS["standard" if loading.device() == "cpu" else "thorough"]


def weigh(store: Store, model: str, claims: Sequence[Examined]) -> None:
    """Add a model's opinion to what is known of each claim."""
    nli.weigh_entailment(claims, partial(_classify, store, model), nli.weights_of(model))


def _classify(store: Store, model: str, pairs: Sequence[tuple[str, str]]) -> list[nli.Answer]:
    """A model's probabilities for each pair. It is asked only for those that the study does not have yet."""
    from sciread.models.fact_checkers import fact_checker

    keys = {pair: digest(loading.identity(model), *pair) for pair in pairs}
    with store.read():
        known = {pair: reply_cache.get(store, "nli", key) for pair, key in keys.items()}
    if new := [pair for pair, reply in known.items() if reply is None]:
        answers = fact_checker(model).check(new).tolist()
        with store.write():
            for pair, answer in zip(new, answers, strict=True):
                known[pair] = reply = json.dumps([round(each, 6) for each in answer])
                reply_cache.put(store, "nli", keys[pair], reply)
    return [json.loads(known[pair] or "") for pair in pairs]
