"""Give every claim a risk, reasons and evidence, and every output its mean and worst risk."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sciread.conversation import Chat, ChatSettings, Reply
from sciread.flags import judge, nli, risk
from sciread.flags.checks import VERSION, Checker, Examined
from sciread.models import loading
from sciread.records import EVERYTHING, Output, Paper, Progress, SciReadError, Scope, no_progress
from sciread.store import cache, flags, outputs, scores
from sciread.store.connection import Store
from sciread.text.sources import Part, source_parts
from sciread.workflows.study import connect, protocol_of

METHODS = ("checks", "embeddings", "nli", "judge")
_PAPER_FIELDS = ("title", "abstract", "source", "related")
_UNFINISHED = "|unfinished"
"""Ends the signature of flags for which the judge gave no answer, so that the next run asks again."""
_FIRST_BATCH = 4
_LARGEST_BATCH = 2000
_BATCH_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Request:
    using: Sequence[str] = ("checks",)
    scope: Scope = EVERYTHING
    nli_model: str = ""
    embedding_model: str = ""
    redo: bool = False
    chat: ChatSettings = field(default_factory=ChatSettings)


@dataclass
class Outcome:
    outputs: int = 0
    claims: int = 0
    flagged: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    """Flagged claims by their first reason."""
    unchecked: Counter[str] = field(default_factory=Counter)
    """Claims without a risk, by cause."""
    unchecked_citations: int = 0
    kept: Counter[str] = field(default_factory=Counter)
    """Outputs that were left as they were, by their methods."""
    replaced: Counter[str] = field(default_factory=Counter)
    """Outputs whose earlier flags used a method that this run did not, by that method."""
    unanswered: Counter[str] = field(default_factory=Counter)
    """Claims for which the judge gave no answer, by cause."""


class _Job(NamedTuple):
    output: Output
    paper: Paper
    parts: list[Part]
    inputs_hash: str
    claims: list[Examined]
    earlier: str
    """The signature of the flags that it has."""


def first_flags(study: Path) -> None:
    """The checks that need no model, for all that has no flags yet."""
    flag_study(study, Request(), lambda _: None)


def flag_study(
    study: Path, request: Request, notify: Callable[[str], None], progress: Progress = no_progress
) -> Outcome:
    methods = _methods(request)
    with connect(study) as store, ExitStack() as stack:
        protocol_of(store)
        total = outputs.count(store, request.scope)
        if not total:
            raise SciReadError(f"No output of {study} matches. Check --where and --assigned.")
        chat = None
        if "judge" in methods:
            from sciread.workflows.chatting import open_chat

            chat = stack.enter_context(open_chat(study, request.chat, notify))
        run = _Run(store, request, methods, chat)
        progress(0, total)
        run.all(lambda done: progress(done, total))
        return run.outcome


def _methods(request: Request) -> set[str]:
    """The checks always run, and `nli` reads the evidence that embeddings rank."""
    methods = {"checks", *(name.lower() for name in request.using)}
    if unknown := sorted(methods - set(METHODS)):
        raise SciReadError(f"--using {unknown[0]}: choose among {', '.join(METHODS)}.")
    if "nli" in methods:
        methods.add("embeddings")
    for given, option, method in (
        (request.nli_model, "--nli-model", "nli"),
        (request.embedding_model, "--embedding-model", "embeddings"),
        (request.chat.dry_run, "--dry-run", "judge"),
    ):
        if given and method not in methods:
            raise SciReadError(f"{option} has no effect without --using {method}.")
    if "embeddings" in methods:
        loading.require(f"--using {'nli' if 'nli' in methods else 'embeddings'}")
    return methods


def _settings(signature: str) -> dict[str, str]:
    return {name: value for name, _, value in (each.partition("=") for each in signature.split("|")) if name}


class _Run:
    def __init__(self, store: Store, request: Request, methods: set[str], chat: Chat | None) -> None:
        self.outcome = Outcome()
        self._store, self._request, self._chat = store, request, chat
        self._dry_run = chat is not None and chat.dry_run
        self._embedding_model = self._nli_model = ""
        self._settings = {"checks": str(VERSION)}
        if "embeddings" in methods:
            from sciread.models.embedder import MINILM

            self._embedding_model = request.embedding_model or MINILM
            self._settings["embeddings"] = loading.identity(self._embedding_model)
        if "nli" in methods:
            self._nli_model = request.nli_model or nli.MODEL
            self._settings["nli"] = loading.identity(self._nli_model)
        if chat is not None:
            self._settings["judge"] = chat.model.replace("|", "/")
        self._signature = "|".join(f"{name}={value}" for name, value in self._settings.items())

    def all(self, tell: Callable[[int], None]) -> None:
        """Work in paper order. The first batch is small, so that flags reach an open screen at once, and
        later ones take a few seconds, so that Ctrl-C loses little."""
        least = self._request.chat.concurrency * 4 if self._chat else _FIRST_BATCH
        batch: list[_Job] = []
        size, claims, started = least, 0, time.monotonic()
        for done, job in enumerate(self._jobs(), 1):
            if job is not None:
                batch.append(job)
                claims += len(job.claims) or 1
            if claims >= size:
                self._finish(batch)
                pace = _BATCH_SECONDS * (5 if self._nli_model else 1) / (time.monotonic() - started + 1e-6)
                size = max(least, min(int(claims * min(pace, 4)), _LARGEST_BATCH))
                batch, claims, started = [], 0, time.monotonic()
            if not batch:
                tell(done)
        self._finish(batch)

    def _jobs(self) -> Iterator[_Job | None]:
        """For each output in scope, its checked claims, or None if its flags stay."""
        for paper, group in outputs.by_paper(self._store, self._request.scope, _PAPER_FIELDS):
            keys = [output.key for output in group]
            signatures = flags.signatures(self._store, keys)
            stored = [each for each in scores.of_outputs(self._store, keys) if each.metric == "risk_mean"]
            hashes = {(each.output, each.signature): each.inputs_hash for each in stored}
            empty = {output.key for output in group if not output.claims}
            signatures |= {key: signature for key, signature in hashes if key in empty}
            checkers: dict[tuple[Part, ...], Checker] = {}
            digests: dict[tuple[Part, ...], str] = {}
            for output in group:
                parts = source_parts(paper, output)
                source, earlier = tuple(parts), signatures.get(output.key, "")
                if source not in digests:
                    digests[source] = _digest([parts, repr(paper.related)])
                if self._stays(earlier) and hashes.get((output.key, earlier)) in (None, "", digests[source]):
                    self.outcome.kept[",".join(name for name in _settings(earlier) if name in METHODS)] += 1
                    yield None
                    continue
                if source not in checkers:
                    checkers[source] = self._checker(parts, paper)
                claims = [checkers[source].examine(output.text[start:end]) for start, end in output.claims]
                yield _Job(output, paper, parts, digests[source], claims, earlier)

    def _stays(self, earlier: str) -> bool:
        """Whether stored flags have all that was asked for. The checks alone never replace a model's work."""
        had = _settings(earlier)
        if not earlier or self._request.redo or (self._chat and earlier.endswith(_UNFINISHED)):
            return False
        return self._settings.items() <= had.items() or (len(self._settings) == 1 and len(had) > 1)

    def _checker(self, parts: list[Part], paper: Paper) -> Checker:
        if not self._embedding_model:
            return Checker(parts, paper.related)
        from sciread.models.embedder import embedder

        return Checker(parts, paper.related, embedder(self._embedding_model).embed)

    def _classify(self, pairs: Sequence[tuple[str, str]]) -> list[Sequence[float]]:
        """The study keeps the model's answers, so that adding the judge later does not cost them again."""
        from sciread.models.nli import classifier

        keys = {pair: _digest([self._settings["nli"], *pair]) for pair in pairs}
        with self._store.read():
            known = {pair: cache.get(self._store, "nli", key) for pair, key in keys.items()}
        if new := [pair for pair, reply in known.items() if reply is None]:
            answers = classifier(self._nli_model).classify(new).tolist()
            with self._store.write():
                for pair, answer in zip(new, answers, strict=True):
                    known[pair] = reply = json.dumps([round(each, 6) for each in answer])
                    cache.put(self._store, "nli", keys[pair], reply)
        return [json.loads(known[pair] or "") for pair in pairs]

    def _ask_judge(self, chat: Chat, batch: list[_Job]) -> set[str]:
        """Returns the keys of the outputs with a claim that got no answer."""

        def work(item: tuple[_Job, Examined]) -> tuple[str, Reply]:
            job, examined = item
            return job.output.key, judge.ask(chat, examined, job.parts, job.paper.related)

        items = [(job, examined) for job in batch for examined in job.claims if examined.log_odds is not None]
        failed = [(key, reply) for key, reply in chat.each(work, items) if reply.failure]
        self.outcome.unanswered.update(reply.problem for _, reply in failed if not self._dry_run)
        return {key for key, _ in failed}

    def _finish(self, batch: list[_Job]) -> None:
        if self._nli_model and not self._dry_run:
            nli.weigh([examined for job in batch for examined in job.claims], self._classify)
        unfinished = self._ask_judge(self._chat, batch) if self._chat else set()
        if self._dry_run or not batch:
            return
        with self._store.write():
            scores.declare(self._store, risk.measures(self._signature))
            others = [
                key
                for key in scores.measures(self._store)
                if key[0] in risk.METRICS and key[1] != self._signature
            ]
            # Another run may have stored a model's flags since this batch began.
            now = flags.signatures(self._store, [job.output.key for job in batch])
            for job in batch:
                latest = now.get(job.output.key, job.earlier)
                if latest == job.earlier or not self._stays(latest):
                    scores.drop(self._store, job.output.key, others)
                    self._save(job, job.output.key in unfinished)

    def _save(self, job: _Job, unfinished: bool) -> None:
        key, signature = job.output.key, self._signature + _UNFINISHED * unfinished
        found = [risk.conclude(each, key, number, signature) for number, each in enumerate(job.claims, 1)]
        flags.put(self._store, found)
        if unfinished:
            results = risk.no_scores(key, "the judge gave no answer for some claims", self._signature)
        else:
            results = risk.output_scores(key, found, self._signature, job.inputs_hash)
        scores.put(self._store, results)
        outcome = self.outcome
        outcome.outputs += 1
        outcome.claims += len(found)
        outcome.replaced.update(set(METHODS) & _settings(job.earlier).keys() - self._settings.keys())
        for flag in found:
            if flag.risk is None:
                outcome.unchecked[flag.reasons[-1].text.removeprefix("could not check: ")] += 1
            elif flag.flagged:
                outcome.flagged += 1
                outcome.kinds[flag.reasons[0].kind] += 1
            outcome.unchecked_citations += sum(
                r.kind == "unchecked" and r.start < r.end for r in flag.reasons
            )


def _digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=12).hexdigest()
