"""Give every claim a risk, reasons and evidence, and every output its mean and worst risk."""

import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from sciread.conversation import Chat, ChatSettings, Reply
from sciread.errors import SciReadError
from sciread.flags import judge, methods, risk
from sciread.flags.checks import Examined, Examiner, OutputClaims, examine_all
from sciread.models import loading
from sciread.platform import processes
from sciread.progress import Notify, Progress, no_progress
from sciread.records.flags import RISK_METRICS, Flag
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.scope import EVERYTHING, Scope
from sciread.store import flags, outputs, protocols, scores
from sciread.store.connection import Store
from sciread.text.sources import WITHHOLDING_FIELDS
from sciread.workflows.scoring import entailment
from sciread.workflows.scoring.flag_jobs import Checked, Job, jobs_of
from sciread.workflows.study import connect, protocol_of

if TYPE_CHECKING:
    from sciread.flags.meaning import Embed

_PAPER_FIELDS = ("title", "abstract", "source", "related", "bibliography")
_OUTPUTS_PER_WORKER = 300
_MIN_CHUNK_CHARS = 300_000
"""The least work that is sent to a worker process at once, in characters of source."""
_CLAIM_COST_CHARS = 500
"""Checking a claim takes as long as reading this many characters of source."""
_MIN_BATCH_CLAIMS = 4
_MAX_BATCH_CLAIMS = 2000
_BATCH_SECONDS = 2.0
_MODEL_BATCH_SECONDS = 5.0
_MAX_CLAIMS_TO_ORDER = 10_000
"""How many claims are held in memory, with their sources, to be put in order of risk."""
_MAX_SOURCES_INDEXED = 200
_MIN_CLAIMS_TO_WAIT_FOR = 100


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
        workers = options.workers or max(1, min(processes.cores(), total // _OUTPUTS_PER_WORKER))
        run = _FlagRun(store, options, using, chat, notify)
        progress(0, total)
        if "nli" in using and not options.chat.dry_run:
            _FlagRun(store, replace(options, redo=False), {"checks"}, is_first_pass=True).flag_all(workers)
        # A model is loaded once, and torch then uses every core.
        run.flag_all(
            workers if using == {"checks"} else options.workers or 1, lambda done: progress(done, total)
        )
        return run.outcome


def _chosen_methods(options: FlagOptions) -> set[str]:
    """The methods to run, refusing options that do not fit them.

    The checks always run. `nli` reads the evidence that embeddings rank.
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


def _embed(embedding_model: str) -> "Embed | None":
    if not embedding_model:
        return None
    from sciread.models.embedder import embedder

    return embedder(embedding_model).embed


def _examine(embedding_model: str, texts: list[OutputClaims]) -> list[list[Examined]]:
    return examine_all(texts, _embed(embedding_model))


def _raise_worker_lost(texts: list[OutputClaims], exit_code: int | None) -> NoReturn:
    raise SciReadError("A worker was killed, perhaps for want of memory. Go on with: --workers 1")


class _Pace:
    """How many claims to take at once. The first batch is small, and later ones take about `seconds`."""

    def __init__(self, least: int, seconds: float) -> None:
        self.size = self._least = least
        self._seconds, self._started = seconds, time.monotonic()

    def record(self, claims: int) -> None:
        """Set the size from how long the last batch took."""
        elapsed, self._started = time.monotonic() - self._started, time.monotonic()
        growth = min(self._seconds / (elapsed + 1e-6), 4)
        self.size = max(self._least, min(int(claims * growth), _MAX_BATCH_CLAIMS))


class _FlagRun:
    """One run of `flag_study`, which keeps its counts in `outcome`.

    A first pass gives the checks' flags to the outputs that have no model's, so that a review need not wait.
    """

    def __init__(
        self,
        store: Store,
        options: FlagOptions,
        using: set[str],
        chat: Chat | None = None,
        notify: Notify = lambda line: None,
        *,
        is_first_pass: bool = False,
    ) -> None:
        self.outcome = FlagOutcome()
        self._store, self._options, self._chat, self._notify = store, options, chat, notify
        self._is_first_pass, self._dry_run = is_first_pass, chat is not None and chat.dry_run
        self._done = 0.0
        self._on_progress: Callable[[int], None] = lambda done: None
        self._embedding_model = self._nli_model = ""
        models = {"judge": chat.model} if chat else {}
        if "embeddings" in using:
            from sciread.models.embedder import MINILM

            self._embedding_model = options.embedding_model or MINILM
            models["embeddings"] = loading.identity(self._embedding_model)
        if "nli" in using:
            self._nli_model = entailment.choose_model(store, options.nli_model)
            models["nli"] = loading.identity(self._nli_model)
        self._weigh = partial(entailment.weigh, store, self._nli_model)
        self._is_by_risk = bool(self._nli_model) and chat is None
        """The checks put the claims in order, and the models then take them one by one."""
        self._source = protocols.source_choice(store)
        self._signature = methods.make_signature(models, self._source)

    def flag_all(self, workers: int, on_progress: Callable[[int], None] = lambda done: None) -> None:
        """Flag the outputs in paper order, in batches that lose little to a Ctrl-C.

        Where claims go by risk, a batch is most of a study, and it is saved a few claims at a time.
        """
        self._on_progress = on_progress
        least = self._options.chat.concurrency * 4 if self._chat else _MIN_BATCH_CLAIMS
        if self._is_by_risk:
            least = _MAX_CLAIMS_TO_ORDER
        pace = _Pace(least, _MODEL_BATCH_SECONDS if self._nli_model else _BATCH_SECONDS)
        batch: list[Checked] = []
        claims = 0
        with closing(self._check_outputs(workers)) as checked:
            for item in checked:
                batch.append(item)
                claims += len(item.claims) or 1
                if claims >= pace.size:
                    self._finish_batch(batch)
                    pace.record(claims)
                    batch, claims = [], 0
        self._finish_batch(batch)

    def _check_outputs(self, workers: int) -> Generator[Checked, None, None]:
        waiting: deque[list[Job]] = deque()

        def chunks() -> Iterator[list[OutputClaims]]:
            """Yield whole papers, and enough of them to be worth sending to another process."""
            jobs: list[Job] = []
            size = 0
            fields = {*_PAPER_FIELDS, *(WITHHOLDING_FIELDS if self._source == "full" else ())}
            for paper, group in outputs.by_paper(self._store, self._options.scope, fields):
                if own := list(self._jobs(paper, group)):
                    jobs += own
                    claims_and_outputs = sum(len(job.text.claims) + 1 for job in own)
                    size += len(paper.source) + _CLAIM_COST_CHARS * claims_and_outputs
                self._advance()
                if jobs and (workers == 1 or size >= _MIN_CHUNK_CHARS):
                    waiting.append(jobs)
                    yield [job.text for job in jobs]
                    jobs, size = [], 0
            if jobs:
                waiting.append(jobs)
                yield [job.text for job in jobs]

        work = partial(_examine, "" if self._is_by_risk else self._embedding_model)
        results = (
            processes.map_in_workers(work, chunks(), workers, _raise_worker_lost)
            if workers > 1
            else map(work, chunks())
        )
        for examined in results:
            yield from map(Checked, waiting.popleft(), examined)

    def _jobs(self, paper: Paper, group: list[Output]) -> Iterator[Job]:
        """Yield those of a paper's outputs that need new flags, and count the others as kept."""
        for job in jobs_of(self._store, paper, group, self._source):
            used = _methods_of(job.earlier)
            if (self._keeps_flags(job.earlier) and not job.is_stale) or (
                self._is_first_pass and len(used) > 1
            ):
                self.outcome.kept[",".join(used)] += 1
            else:
                yield job

    def _keeps_flags(self, earlier: frozenset[str]) -> bool:
        suffices = bool(earlier) and all(methods.satisfies(each, self._signature) for each in earlier)
        return suffices and not self._options.redo

    def _ask_judge(self, chat: Chat, batch: list[Checked]) -> set[str]:
        """Ask the judge about each claim, and return the keys of the outputs with one that got no answer."""

        def work(item: tuple[Job, Examined]) -> tuple[str, Reply]:
            job, examined = item
            parts, related = job.text.parts, job.text.related
            return job.output, judge.judge_claim(
                chat, examined, parts, related, has_gaps=self._source == "full"
            )

        items = [(job, examined) for job, claims in batch for examined in claims if examined.can_be_weighed]
        replies = list(chat.each(work, items))
        if any(reply.is_sampled for _, reply in replies):
            self._signature = methods.as_sampled(self._signature)
        failed = [(key, reply) for key, reply in replies if reply.failure]
        self.outcome.unanswered.update(reply.problem for _, reply in failed if not self._dry_run)
        return {key for key, _ in failed}

    def _finish_batch(self, batch: list[Checked]) -> None:
        """Add the models' opinions to a batch, and store it."""
        if self._is_by_risk:
            self._weigh_riskiest_first(batch)
            return
        if self._nli_model and not self._dry_run:
            self._weigh([examined for _, claims in batch for examined in claims])
        unfinished = self._ask_judge(self._chat, batch) if self._chat else set()
        if batch and not self._dry_run:
            self._save(batch, unfinished=unfinished)
        self._advance(len(batch))

    def _weigh_riskiest_first(self, batch: list[Checked]) -> None:
        """Ask the entailment model about a few claims at a time, and store their flags at once.

        An output's risk scores change only when all of its claims are done.
        """
        by_risk = sorted(
            (-risk.risk_of(examined), place, number)
            for place, (_, claims) in enumerate(batch)
            for number, examined in enumerate(claims, 1)
            if examined.can_be_weighed
        )
        queue = [(place, number) for _, place, number in by_risk]
        totals = Counter(place for place, _ in queue)
        if idle := [checked for place, checked in enumerate(batch) if place not in totals]:
            self._save(idle)
            self._advance(len(idle))
        if not queue:
            return
        if len(queue) >= _MIN_CLAIMS_TO_WAIT_FOR:
            self._notify("The model takes the riskiest claims first. `sciread review` can start meanwhile.")
        examiner = Examiner(_embed(self._embedding_model), _MAX_SOURCES_INDEXED)
        waiting, pace = totals.copy(), _Pace(_MIN_BATCH_CLAIMS, _MODEL_BATCH_SECONDS)
        while queue:
            some, queue = queue[: pace.size], queue[pace.size :]
            for place, number in some:
                job, claims = batch[place]
                (claims[number - 1],) = examiner.examine(job.text, [number])
                waiting[place] -= 1
            done = [(place, number, batch[place].claims[number - 1]) for place, number in some]
            self._weigh([examined for _, _, examined in done])
            finished = dict.fromkeys(place for place, _ in some if not waiting[place])
            begun = [(batch[place].job, number, each) for place, number, each in done if waiting[place]]
            self._save([batch[place] for place in finished], begun)
            self._advance(sum(1 / totals[place] for place, _ in some))
            pace.record(len(some))

    def _save(
        self,
        finished: list[Checked],
        begun: Sequence[tuple[Job, int, Examined]] = (),
        unfinished: Collection[str] = (),
    ) -> None:
        """Store whole outputs, and single claims of others, in one transaction."""
        store, signature = self._store, self._signature
        with store.write():
            if protocols.source_choice(store) != self._source:
                raise SciReadError("The protocol's source was changed while this ran. Run it again.")
            scores.declare(store, risk.measures(signature))
            outdated = [
                each for each in scores.measures(store) if each[0] in RISK_METRICS and each[1] != signature
            ]
            jobs = [*(each.job for each in finished), *(job for job, _, _ in begun)]
            now = flags.signatures(store, {job.output for job in jobs})

            def is_superseded(job: Job) -> bool:
                """Whether another run has stored a model's flags since this one read the output."""
                latest = now.get(job.output, job.earlier)
                return not latest <= job.earlier | {signature} and self._keeps_flags(latest)

            flags.put(
                store, [job.flag(each, n, signature) for job, n, each in begun if not is_superseded(job)]
            )
            for checked in finished:
                if not is_superseded(job := checked.job):
                    claim_flags, results = checked.results(signature, unfinished=job.output in unfinished)
                    scores.drop(store, job.output, outdated)
                    flags.put(store, claim_flags)
                    scores.put(store, results)
                    self._count(job, claim_flags)

    def _advance(self, outputs_done: float = 0) -> None:
        self._done += outputs_done
        self._on_progress(round(self._done) + self.outcome.kept.total())

    def _count(self, job: Job, claim_flags: list[Flag]) -> None:
        outcome = self.outcome
        outcome.outputs += 1
        outcome.claims += len(claim_flags)
        outcome.replaced.update(set(_methods_of(job.earlier)) - set(_methods_of([self._signature])))
        for flag in claim_flags:
            if flag.risk is None:
                outcome.unchecked[flag.reasons[-1].text.removeprefix("could not check: ")] += 1
            elif flag.flagged:
                outcome.flagged += 1
                outcome.kinds[flag.reasons[0].kind] += 1
            outcome.unchecked_citations += sum(
                reason.kind == "unchecked" and reason.start < reason.end for reason in flag.reasons
            )


def _methods_of(signatures: Iterable[str]) -> list[str]:
    used = {name for each in signatures for name in methods.parse_signature(each)}
    return [name for name in methods.METHODS if name in used]
