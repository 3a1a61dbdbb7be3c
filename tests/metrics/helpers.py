from sciread.metrics import choices, jobs, registry
from sciread.metrics.base import MetricInput, MetricSettings
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.store import scores
from sciread.text.claims import split_claims
from sciread.workflows.study import connect


def output_of(paper, text, system="a", task="summary", **more):
    return Output(f"{paper.id}-{task}-{system}", paper.key, text, split_claims(text), system, task, **more)


def item(text, *references, task="summary", copy_of="", system_abstract="", **fields):
    paper = Paper("p", reference=references, **fields)
    return MetricInput(paper, output_of(paper, text, task=task, copy_of=copy_of), system_abstract)


def scored(name, items, model="", **settings):
    """The scores of one metric, by the same path as in a run."""
    (choice,) = choices.choose(
        [registry.find(name)], MetricSettings(**settings), [(name, str(model))] if model else []
    )
    return jobs.run(
        [choice], {name: [jobs.MissingScore(one, choice.signature(one.output.task), "-") for one in items]}
    )


def values(name, items, model="", **settings):
    return [score.value for score in scored(name, items, model, **settings)]


def value(name, one, **settings):
    return values(name, [one], **settings)[0]


def stored(study):
    with connect(study) as store:
        return list(scores.stream(store))
