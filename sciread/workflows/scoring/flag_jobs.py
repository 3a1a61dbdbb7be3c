"""What a `flag` run has to do for one output, and how its flags and risk scores are stored."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from sciread.flags import methods, risk
from sciread.flags.checks import Examined, OutputClaims
from sciread.flags.passages import as_stored
from sciread.metrics.base import ONLY_REASONING
from sciread.records.flags import Flag
from sciread.records.outputs import Output
from sciread.records.papers import Paper, Work
from sciread.records.protocol import SourceChoice
from sciread.records.scores import Score
from sciread.store import flags, scores
from sciread.store.connection import Store
from sciread.text.citation_keys import rests_on_keys
from sciread.text.markup.set_aside import answer_text
from sciread.text.sources import source_parts
from sciread.text.statements import Statement, has_source_markup, read_statements, reading_hash


class Job(NamedTuple):
    """An output as the checks read it, and what flags it has."""

    output: str
    text: OutputClaims
    inputs_hash: str
    earlier: frozenset[str]
    """The signatures of its flags. There are two where a model has been through only some of its claims."""
    is_stale: bool
    """Whether those were made on another reading of it or of its source."""
    is_only_reasoning: bool

    def flag(self, examined: Examined, number: int, signature: str) -> Flag:
        """The flag of one of its claims, with the evidence as it is stored."""
        if any(has_source_markup(part.text) for part in self.text.parts):
            examined = replace(examined, evidence=as_stored(examined.evidence, self.text.parts))
        return risk.make_flag(examined, self.output, number, signature)


class Checked(NamedTuple):
    """An output whose claims have been through the checks."""

    job: Job
    claims: list[Examined]

    def results(self, signature: str, *, unfinished: bool) -> tuple[list[Flag], list[Score]]:
        """Its flags and its risk scores. They are `unfinished` if the judge gave no answer for some claims."""
        job, marked = self.job, signature + methods.UNFINISHED if unfinished else signature
        made = [job.flag(each, number, marked) for number, each in enumerate(self.claims, 1)]
        if unfinished:
            return made, risk.missing_scores(
                job.output, "the judge gave no answer for some claims", signature
            )
        if job.is_only_reasoning:
            return made, risk.missing_scores(job.output, ONLY_REASONING, signature, job.inputs_hash)
        counted = [flag for flag, each in zip(made, self.claims, strict=True) if each.is_statement]
        return made, risk.output_scores(job.output, counted, signature, job.inputs_hash)


def jobs_of(store: Store, paper: Paper, outputs: Sequence[Output], choice: SourceChoice) -> Iterator[Job]:
    """A job for each of some outputs of a paper."""
    keys = [output.key for output in outputs]
    with store.read():
        signatures = flags.signatures(store, keys)
        scored = {each.output: each for each in scores.of_outputs(store, keys) if each.metric == "risk_mean"}
    cached_digest, related_hash = cache(digest), digest(repr(paper.related))
    for output in outputs:
        parts, score = tuple(source_parts(paper, output, choice)), scored.get(output.key)
        earlier = signatures.get(output.key, frozenset())
        if score and not output.claims:
            earlier = frozenset([score.signature])
        claims = read_statements(output, paper.related)
        bibliography = _further_works(paper, claims)
        inputs = [*(each.field + cached_digest(each.text) for each in parts), related_hash]
        if reading := reading_hash(claims, (each.text for each in parts)):
            inputs += (reading, repr(bibliography))
        inputs_hash = digest(*inputs, *["keys"] * rests_on_keys(output.text, paper.related))
        yield Job(
            output.key,
            OutputClaims(claims, parts, paper.related, bibliography),
            inputs_hash,
            earlier,
            is_stale=score is not None and score.inputs_hash not in ("", inputs_hash),
            is_only_reasoning=bool(output.text) and not answer_text(output.text),
        )


def digest(*texts: str) -> str:
    """A short hash of some texts."""
    return hashlib.blake2b("\0".join(texts).encode(errors="surrogatepass"), digest_size=12).hexdigest()


def _further_works(paper: Paper, claims: Sequence[str | Statement]) -> tuple[Work, ...]:
    """What an output's own reference list may name besides the related papers. Empty if it has no list."""
    if not any(cited.entry for claim in claims if isinstance(claim, Statement) for cited in claim.cited):
        return ()
    itself = Work(paper.title, authors=paper.authors)
    return (*paper.bibliography, itself) if paper.bibliography else ()
