"""Give every claim a risk, reasons and evidence, and every output its mean and worst risk."""

import hashlib
import json
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, NoReturn

from sciread.conversation import Chat, ChatSettings, Reply
from sciread.errors import SciReadError
from sciread.flags import judge, methods, nli, risk
from sciread.flags.checks import Examined, OutputClaims, examine_all
from sciread.flags.passages import as_stored
from sciread.metrics.base import ONLY_REASONING
from sciread.models import loading
from sciread.platform import processes
from sciread.progress import Progress, no_progress
from sciread.records.flags import RISK_METRICS, Flag
from sciread.records.outputs import Output
from sciread.records.papers import Paper, Work
from sciread.records.scope import EVERYTHING, Scope
from sciread.store import cache as reply_cache
from sciread.store import flags, outputs, scores
from sciread.store.connection import Store
from sciread.text.markup.set_aside import answer_text
from sciread.text.sources import source_parts
from sciread.text.statements import Statement, has_source_markup, read_statements, reading_hash
from sciread.workflows.study import connect, protocol_of

_PAPER_FIELDS = ("title", "abstract", "source", "related", "bibliography")
_OUTPUTS_PER_WORKER = 300
_MIN_CHUNK_CHARS = 300_000
"""The least work that is sent to a worker process at once, in characters of source."""
_CLAIM_COST_CHARS = 500
"""Checking a claim takes as long as reading this many characters of source."""
_MIN_BATCH_CLAIMS = 4
_MAX_BATCH_CLAIMS = 2000
_BATCH_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class FlagOptions:
    """What `sciread flag` is asked to do. A model that is not named is the default one."""

    using: Sequence[str] = ("checks",)
    scope: Scope = EVERYTHING
    nli_model: str = ""
    embedding_model: str = ""
    redo: bool = False
    workers: int | None = None
    chat: ChatSettings = field(default_factory=ChatSettings)


@dataclass
class FlagOutcome:
    """The counts of what a run flagged, kept and could not check."""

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
    """An output that needs flags."""

    output: str
    text: OutputClaims
    inputs_hash: str
    earlier_signature: str
    """The signature of the flags that it has. Empty if it has none."""
    is_only_reasoning: bool


class _Checked(NamedTuple):
    """An output whose claims have been through the checks."""

    job: _Job
    claims: list[Examined]


def first_flags(study: Path) -> None:
    """Run the checks that need no model on every output that has no flags yet."""
    flag_study(study, FlagOptions(workers=1), lambda _: None)


def flag_study(
    study: Path, options: FlagOptions, notify: Callable[[str], None], progress: Progress = no_progress
) -> FlagOutcome:
    """Flag the outputs in scope, and store their flags and risk scores batch by batch."""
    using = _chosen_methods(options)
    with connect(study) as store, ExitStack() as stack:
        protocol_of(store)
        total = outputs.count(store, options.scope)
        if not total:
            raise SciReadError(f"No output of {study} matches. Check --where and --assigned.")
        chat = None
        if "judge" in using:
            from sciread.workflows.chat import open_chat

            chat = stack.enter_context(open_chat(store, options.chat, notify))
        # A model is loaded once, and torch then uses every core.
        useful_workers = min(processes.cores(), total // _OUTPUTS_PER_WORKER) if using == {"checks"} else 1
        run = _FlagRun(store, options, using, chat)
        progress(0, total)
        run.flag_all(options.workers or max(1, useful_workers), lambda done: progress(done, total))
        return run.outcome


def _chosen_methods(options: FlagOptions) -> set[str]:
    """The methods to run, refusing options that do not fit them.

    The checks always run, and `nli` reads the evidence that embeddings rank.
    """
    using = {"checks", *(name.lower() for name in options.using)}
    if unknown := sorted(using - set(methods.METHODS)):
        raise SciReadError(f"--using {unknown[0]}: choose among {', '.join(methods.METHODS)}.")
    if "nli" in using:
        using.add("embeddings")
    for given, option, method in (
        (options.nli_model, "--nli-model", "nli"),
        (options.embedding_model, "--embedding-model", "embeddings"),
        (options.chat.dry_run, "--dry-run", "judge"),
    ):
        if given and method not in using:
            raise SciReadError(f"{option} has no effect without --using {method}.")
    if "embeddings" in using:
        loading.require(f"--using {'nli' if 'nli' in using else 'embeddings'}")
    return using


def _examine(embedding_model: str, texts: list[OutputClaims]) -> list[list[Examined]]:
    if not embedding_model:
        return examine_all(texts)
    from sciread.models.embedder import embedder

    return examine_all(texts, embedder(embedding_model).embed)


def _raise_worker_lost(texts: list[OutputClaims], exit_code: int | None) -> NoReturn:
    raise SciReadError("A worker was killed, perhaps for want of memory. Go on with: --workers 1")


class _FlagRun:
    """One run of `flag_study`, which keeps its counts in `outcome`."""

    def __init__(self, store: Store, options: FlagOptions, using: set[str], chat: Chat | None) -> None:
        self.outcome = FlagOutcome()
        self._store, self._options, self._chat = store, options, chat
        self._dry_run = chat is not None and chat.dry_run
        self._embedding_model = self._nli_model = ""
        models = {"judge": chat.model} if chat else {}
        if "embeddings" in using:
            from sciread.models.embedder import MINILM

            self._embedding_model = options.embedding_model or MINILM
            models["embeddings"] = loading.identity(self._embedding_model)
        if "nli" in using:
            self._nli_model = options.nli_model or nli.DEFAULT_MODEL
            models["nli"] = loading.identity(self._nli_model)
        self._signature = methods.make_signature(models)

    def flag_all(self, workers: int, on_progress: Callable[[int], None]) -> None:
        """Flag the outputs in paper order.

        The first batch is small, so that flags reach an open screen at once, and later ones take a few
        seconds, so that Ctrl-C loses little.
        """
        min_size = self._options.chat.concurrency * 4 if self._chat else _MIN_BATCH_CLAIMS
        seconds = _BATCH_SECONDS * (5 if self._nli_model else 1)
        batch: list[_Checked] = []
        size, claims, done, started = min_size, 0, 0, time.monotonic()

        def report_progress() -> None:
            on_progress(done + self.outcome.kept.total())

        with closing(self._check_outputs(workers, report_progress)) as checked:
            for item in checked:
                batch.append(item)
                claims += len(item.claims) or 1
                if claims >= size:
                    self._finish_batch(batch)
                    done += len(batch)
                    pace = seconds / (time.monotonic() - started + 1e-6)
                    size = max(min_size, min(int(claims * min(pace, 4)), _MAX_BATCH_CLAIMS))
                    batch, claims, started = [], 0, time.monotonic()
        self._finish_batch(batch)
        done += len(batch)
        report_progress()

    def _check_outputs(
        self, workers: int, report_progress: Callable[[], None]
    ) -> Generator[_Checked, None, None]:
        waiting: deque[list[_Job]] = deque()

        def chunks() -> Iterator[list[OutputClaims]]:
            """Yield whole papers, and enough of them to be worth sending to another process."""
            jobs: list[_Job] = []
            size = 0
            for paper, group in outputs.by_paper(self._store, self._options.scope, _PAPER_FIELDS):
                if own := list(self._jobs(paper, group)):
                    jobs += own
                    claims_and_outputs = sum(len(job.text.claims) + 1 for job in own)
                    size += len(paper.source) + _CLAIM_COST_CHARS * claims_and_outputs
                report_progress()
                if jobs and (workers == 1 or size >= _MIN_CHUNK_CHARS):
                    waiting.append(jobs)
                    yield [job.text for job in jobs]
                    jobs, size = [], 0
            if jobs:
                waiting.append(jobs)
                yield [job.text for job in jobs]

        work = partial(_examine, self._embedding_model)
        results = (
            processes.map_in_workers(work, chunks(), workers, _raise_worker_lost)
            if workers > 1
            else map(work, chunks())
        )
        for examined in results:
            yield from map(_Checked, waiting.popleft(), examined)

    def _jobs(self, paper: Paper, group: list[Output]) -> Iterator[_Job]:
        """Yield those of a paper's outputs that need new flags, and count the others as kept."""
        keys = [output.key for output in group]
        with self._store.read():
            signatures = flags.signatures(self._store, keys)
            stored = [each for each in scores.of_outputs(self._store, keys) if each.metric == "risk_mean"]
        hashes = {(each.output, each.signature): each.inputs_hash for each in stored}
        empty = {output.key for output in group if not output.claims}
        signatures |= {key: signature for key, signature in hashes if key in empty}
        cached_digest, related_hash = cache(_digest), _digest(repr(paper.related))
        for output in group:
            parts, earlier = tuple(source_parts(paper, output)), signatures.get(output.key, "")
            claims = read_statements(output, paper.related)
            bibliography = _further_works(paper, claims)
            inputs = [*(each.field + cached_digest(each.text) for each in parts), related_hash]
            if reading := reading_hash(claims, (each.text for each in parts)):
                inputs += (reading, repr(bibliography))
            inputs_hash = _digest(*inputs)
            if self._keeps_flags(earlier) and hashes.get((output.key, earlier)) in (None, "", inputs_hash):
                self.outcome.kept[",".join(methods.parse_signature(earlier))] += 1
            else:
                text = OutputClaims(claims, parts, paper.related, bibliography)
                is_only_reasoning = bool(output.text) and not answer_text(output.text)
                yield _Job(output.key, text, inputs_hash, earlier, is_only_reasoning)

    def _keeps_flags(self, earlier: str) -> bool:
        return not self._options.redo and methods.satisfies(earlier, self._signature)

    def _classify(self, pairs: Sequence[tuple[str, str]]) -> list[Sequence[float]]:
        """The entailment model's probabilities for each pair.

        The study keeps the model's answers, so that adding the judge later does not cost them again.
        """
        from sciread.models.nli import classifier

        model = methods.parse_signature(self._signature)["nli"]
        keys = {pair: _digest(model, *pair) for pair in pairs}
        with self._store.read():
            known = {pair: reply_cache.get(self._store, "nli", key) for pair, key in keys.items()}
        if new := [pair for pair, reply in known.items() if reply is None]:
            answers = classifier(self._nli_model).classify(new).tolist()
            with self._store.write():
                for pair, answer in zip(new, answers, strict=True):
                    known[pair] = reply = json.dumps([round(each, 6) for each in answer])
                    reply_cache.put(self._store, "nli", keys[pair], reply)
        return [json.loads(known[pair] or "") for pair in pairs]

    def _ask_judge(self, chat: Chat, batch: list[_Checked]) -> set[str]:
        """Ask the judge about each claim, and return the keys of the outputs with one that got no answer."""

        def work(item: tuple[_Job, Examined]) -> tuple[str, Reply]:
            job, examined = item
            return job.output, judge.judge_claim(chat, examined, job.text.parts, job.text.related)

        items = [(job, examined) for job, claims in batch for examined in claims if examined.can_be_weighed]
        failed = [(key, reply) for key, reply in chat.each(work, items) if reply.failure]
        self.outcome.unanswered.update(reply.problem for _, reply in failed if not self._dry_run)
        return {key for key, _ in failed}

    def _finish_batch(self, batch: list[_Checked]) -> None:
        """Add the models' opinions to a batch, and store it in one transaction."""
        if self._nli_model and not self._dry_run:
            nli.weigh_entailment([examined for _, claims in batch for examined in claims], self._classify)
        unfinished = self._ask_judge(self._chat, batch) if self._chat else set()
        if self._dry_run or not batch:
            return
        with self._store.write():
            scores.declare(self._store, risk.measures(self._signature))
            outdated = [
                (metric, signature)
                for metric, signature in scores.measures(self._store)
                if metric in RISK_METRICS and signature != self._signature
            ]
            # Another run may have stored a model's flags since this batch began.
            now = flags.signatures(self._store, [job.output for job, _ in batch])
            for job, claims in batch:
                latest = now.get(job.output, job.earlier_signature)
                if latest == job.earlier_signature or not self._keeps_flags(latest):
                    scores.drop(self._store, job.output, outdated)
                    self._save(job, claims, job.output in unfinished)

    def _save(self, job: _Job, claims: list[Examined], unfinished: bool) -> None:
        key = job.output
        signature = self._signature + methods.UNFINISHED if unfinished else self._signature
        if any(has_source_markup(part.text) for part in job.text.parts):
            for examined in claims:
                examined.evidence = as_stored(examined.evidence, job.text.parts)
        claim_flags = [risk.make_flag(each, key, number, signature) for number, each in enumerate(claims, 1)]
        flags.put(self._store, claim_flags)
        if unfinished:
            results = risk.missing_scores(key, "the judge gave no answer for some claims", self._signature)
        elif job.is_only_reasoning:
            results = risk.missing_scores(key, ONLY_REASONING, self._signature, job.inputs_hash)
        else:
            counted = [flag for flag, each in zip(claim_flags, claims, strict=True) if each.is_statement]
            results = risk.output_scores(key, counted, self._signature, job.inputs_hash)
        scores.put(self._store, results)
        self._count(job, claim_flags)

    def _count(self, job: _Job, claim_flags: list[Flag]) -> None:
        outcome = self.outcome
        outcome.outputs += 1
        outcome.claims += len(claim_flags)
        earlier, current = map(methods.parse_signature, (job.earlier_signature, self._signature))
        outcome.replaced.update(earlier.keys() - current.keys())
        for flag in claim_flags:
            if flag.risk is None:
                outcome.unchecked[flag.reasons[-1].text.removeprefix("could not check: ")] += 1
            elif flag.flagged:
                outcome.flagged += 1
                outcome.kinds[flag.reasons[0].kind] += 1
            outcome.unchecked_citations += sum(
                reason.kind == "unchecked" and reason.start < reason.end for reason in flag.reasons
            )


def _further_works(paper: Paper, claims: Sequence[str | Statement]) -> tuple[Work, ...]:
    """What an output's own reference list may name besides the related papers. Empty if it has no list."""
    if not any(cited.entry for claim in claims if isinstance(claim, Statement) for cited in claim.cited):
        return ()
    itself = Work(paper.title, authors=paper.authors)
    return (*paper.bibliography, itself) if paper.bibliography else ()


def _digest(*texts: str) -> str:
    return hashlib.blake2b("\0".join(texts).encode(errors="surrogatepass"), digest_size=12).hexdigest()
