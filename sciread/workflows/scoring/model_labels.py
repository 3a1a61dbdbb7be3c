"""Have the chat model answer the protocol. Its labels are of kind "model", apart from people's."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sciread.conversation import Chat, Reply
from sciread.metrics import judge_protocol
from sciread.metrics.base import ONLY_REASONING, MetricInput
from sciread.progress import Progress, no_progress
from sciread.records.labels import Label
from sciread.records.protocol import Protocol, Question
from sciread.records.scope import Scope
from sciread.store import labels, outputs
from sciread.store.connection import Store
from sciread.text.display import count
from sciread.workflows import late_answers
from sciread.workflows.chat import FailureCounts
from sciread.workflows.study import connect, protocol_of


class _Job(NamedTuple):
    position: int
    """How many outputs come before its own."""
    item: MetricInput
    question: Question
    claims: list[int]


def _jobs(
    store: Store, scope: Scope, protocol: Protocol, model: str, failed: FailureCounts
) -> Iterator[_Job]:
    items = (
        MetricInput(paper, output, source_choice=protocol.source)
        for paper, group in outputs.by_paper(store, scope)
        for output in group
    )
    for position, item in enumerate(items):
        if item.is_only_reasoning:
            failed.add(ONLY_REASONING, item.output.id)
            continue
        given = [
            label for label in labels.of_outputs(store, [item.output.key], model) if label.kind == "model"
        ]
        for question in protocol.questions:
            if question.is_support and not item.parts:
                failed.add("no source to check the claims against", item.output.id)
                continue
            done = {
                label.claim
                for label in given
                if label.question == question.name and judge_protocol.is_current(label, item, question)
            }
            missing = [unit for unit in judge_protocol.units_to_ask(item, question) if unit not in done]
            for start in range(0, len(missing), judge_protocol.MAX_CLAIMS_PER_REQUEST):
                yield _Job(
                    position, item, question, missing[start : start + judge_protocol.MAX_CLAIMS_PER_REQUEST]
                )


def label_with_judge(study: Path, scope: Scope, chat: Chat, progress: Progress = no_progress) -> str:
    """Ask what is still unanswered. Returns what happened, in a few lines."""
    stored, failed = 0, FailureCounts()
    with connect(study) as store:
        protocol, total = protocol_of(store), outputs.count(store, scope)

        def work(job: _Job) -> tuple[_Job, list[Label] | Reply]:
            return job, judge_protocol.answer(chat, job.item, job.question, job.claims, protocol.guidelines)

        progress(0, total)
        for job, result in chat.each(work, _jobs(store, scope, protocol, chat.model, failed)):
            if isinstance(result, Reply):
                failed.add_failure(f"{job.item.output.id}, {job.question.name}", result)
            elif not chat.dry_run:
                with store.write():
                    stored += len(labels.append(store, late_answers.admit(store, job.question, result)))
            progress(job.position + 1, total)
    summary = f"judge_protocol: {count(stored, 'new model label')} under the name {chat.model}."
    return "\n".join([summary, *failed.lines("Not answered")])
