"""Sentences on what was judged: the outputs, how they were chosen, and what was left out."""

from collections import Counter

import numpy as np

from sciread.conversation import SERVER_TEMPERATURE
from sciread.records.labels import LABEL_KINDS
from sciread.records.units import UnitKind
from sciread.reports.rows import join_sentences, join_words
from sciread.reports.study.basis.data import Outputs, PointOrigin
from sciread.reports.study.basis.wording import system_name
from sciread.reports.study.writeup.record import Record
from sciread.text.display import count

MAX_NAMED_ANNOTATORS = 6
_POINT_ORIGINS: dict[PointOrigin, str] = {
    "points": "lists that came with the papers",
    "contributions": "the papers' contributions as the study holds them",
    "reference": "the sentences of the reference",
    "unknown": "texts that the study no longer holds",
}


def _in_words(record: Record, outputs: Outputs) -> str:
    tasks = join_words([record.data.tasks[task] for task in np.unique(outputs.task)])
    names = [record.data.systems[system] for system in np.unique(outputs.system)]
    # Outputs without a system's name may be those of any number of systems.
    named = [count(number, "system")] if (number := sum(map(bool, names))) else []
    systems = " and ".join(named + ["unnamed systems"] * ("" in names))
    papers = count(len(np.unique(outputs.paper)), "paper")
    return (
        f"{count(len(outputs), 'output')} ({tasks}) of {systems} for {papers}"
        if len(outputs)
        else "no outputs"
    )


def scope(record: Record) -> str:
    """What the report's options leave of the study."""
    options = record.options
    lists = {"system": options.systems, "question": options.questions}
    if options.metrics:
        lists["score"] = list(dict.fromkeys(metric.name for metric in record.data.metrics))
    limits = [
        f"the {noun}{'s' * (len(names) > 1)} {join_words(names, 30)}"
        for noun, names in lists.items()
        if names
    ]
    if options.where:
        limits.insert(0, f"outputs with {join_words([f'{name}={value}' for name, value in options.where])}")
    return f"What follows is limited to {'; '.join(limits)}." if limits else ""


def design(record: Record) -> str:
    """Who judged how much."""
    data, options = record.data, record.options
    is_narrowed = bool(options.where or options.systems or options.questions)
    if not len(record.labels):
        others = ["reviews"] * bool(len(record.reviews)) + ["adjudications"] * bool(len(record.adjudications))
        but = f", only {join_words(others)}" if others else ""
        whole = "That part of the study" if is_narrowed else "The study"
        return f"{whole} has {_in_words(record, data.outputs)}, and no annotator's label that counts{but}."
    people, total = count(len(record.people), "annotator"), len(data.outputs)
    if len(record.people) <= MAX_NAMED_ANNOTATORS:
        people += f" ({join_words([data.annotators[person] for person in record.people])})"
    rest = (
        f", out of {total:,} outputs{'' if is_narrowed else ' in all'}" if total > len(record.rated) else ""
    )
    return f"{people} judged {_in_words(record, record.rated)}{rest}."


def numbered_annotators(record: Record) -> str:
    """That some annotators may be no more than places in a list of answers."""
    names = {record.data.annotators[person] for person in np.unique(record.imported.annotator)}
    if not (number := len(names.intersection(record.provenance.numbered_annotators))):
        return ""
    return (
        f"The import knew {count(number, 'annotator')} only by a number, which may stand for several people."
    )


def systems(record: Record) -> str:
    """Each system with the number of its outputs that annotators, or else reviewers, judged."""
    sizes = np.bincount(record.data.outputs.system[record.judged.all_outputs])
    phrases = [
        f"{system_name(record.data.systems[each])} ({sizes[each]:,})"
        for each in np.flatnonzero(sizes).tolist()
    ]
    return f"{join_words(phrases, 30)}." if phrases else "No output was judged."


def sampling(record: Record) -> str:
    """The sample that was assigned, and how far the labelled papers are that sample."""
    plan = record.data.assignment
    if not plan.get("sample"):
        return ""
    drawn, labelled = len(plan["drawn"]), set(np.unique(record.rated.paper).tolist())
    inside = len(labelled.intersection(record.provenance.sampled_papers))
    limits = join_words([f"{name}={value}" for name, value in plan["where"]])
    among = f" among those with {limits}" if limits else ""
    strata = f", stratified by {plan['stratify']}" if plan["stratify"] else ""
    outside = f", and {count(len(labelled) - inside, 'paper')} outside it" * (inside < len(labelled))
    return join_sentences(
        f"We assigned a random sample of {count(drawn, 'paper')}{among}{strata} (seed {plan['seed']}).",
        ""
        if inside == drawn == len(labelled)
        else f"The labels here cover {inside:,} of that sample{outside}.",
    )


def entries(record: Record) -> str:
    """That reference entries were judged apart, if a person judged any."""
    labels = record.of_chosen_questions(record.data.entry_labels)
    labels = labels.take(labels.kind != LABEL_KINDS.index("model"))
    judged = len(set(record.data.units(labels.output, labels.claim)))
    if not judged:
        return ""
    return (
        f"Entries of the outputs' reference lists ({judged:,}) were judged apart from the statements, and"
        " count in no rate of support, agreement or correlation."
    )


def key_points(record: Record) -> str:
    """How many key points people looked for, and where those came from."""
    data = record.data
    labels = record.judged.take(record.judged.are_about(UnitKind.POINT, data.protocol))
    paper, task = data.outputs.paper[labels.output], data.outputs.task[labels.output]
    points = np.unique(np.column_stack([paper, task, labels.claim]), axis=0).tolist()
    sizes = Counter(data.points[paper, task].origin for paper, task, _ in points)
    phrases = [f"{sizes[origin]:,} from {words}" for origin, words in _POINT_ORIGINS.items() if sizes[origin]]
    papers = count(len(np.unique(paper)), "paper")
    return (
        f"Outputs were checked for {count(len(points), 'key point')} of {papers}: {join_words(phrases)}."
        * bool(points)
    )


def unjudged(record: Record) -> str:
    """That reasoning and tokens were set aside, if they were in an output whose claims were judged."""
    data, labels = record.data, record.human
    names = {"reasoning": "reasoning", "token": "control tokens"}
    on_claims = labels.are_about(UnitKind.CLAIM, data.protocol)
    keys = set(data.outputs.key[labels.output[on_claims]]) if data.unjudged else set()
    sizes = {name: len(keys.intersection(data.unjudged.get(kind, ()))) for kind, name in names.items()}
    phrases = [f"the {name} in {count(size, 'output')}" for name, size in sizes.items() if size]
    return f"We set aside {join_words(phrases)}, which no claim includes." if phrases else ""


def models(record: Record) -> str:
    """That models' labels are no annotator's."""
    names = [record.data.annotators[model] for model in np.unique(record.models.annotator)]
    if not names:
        return ""
    sampled = len(record.where_shown(record.models, lambda shown: shown.shown.endswith(SERVER_TEMPERATURE)))
    how = f" For {count(sampled, 'label')} the server refused temperature 0, and used its own." * bool(
        sampled
    )
    return f"The labels of {count(len(names), 'model')} ({join_words(names)}) count as no person's.{how}"


def exclusions(record: Record) -> str:
    """The answers that are in no mean or rate, with the reasons."""
    adjudicated = sum(int(answers.adjudicated.is_abstention.sum()) for answers in record.analysis.answers)
    sizes = {
        "answer": int(record.labels.is_abstention.sum()),
        "adjudicated unit": adjudicated,
        "review answer": int(record.reviews.is_abstention.sum()),
    }
    skipped = join_words([count(size, noun) for noun, size in sizes.items() if size])
    aside = len({each.annotator for each in record.left_out("set aside")})
    others = {
        "with a question or option that the protocol lacks": record.left_out("outside the protocol"),
        "on outputs that serve as practice or check items": record.left_out("on an item", narrowed=False),
    }
    phrases = [f"{count(sum(found.values()), 'label')} {why}" for why, found in others.items() if found]
    return join_sentences(
        f"We left out {skipped} of can't tell or nothing to check." if skipped else "",
        f"The labels of {count(aside, 'more annotator')} were set aside." if aside else "",
        f"The results omit {join_words(phrases)}." if phrases else "",
    )
