"""Small studies for tests, written straight through the store."""

from sciread.readers.protocol import read_protocol
from sciread.records.labels import Label
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.store import labels, outputs, papers, points, schema


def listed(paper, claims, system="a", task="summary", **more):
    """An output whose claims are the given texts."""
    spans, start = [], 0
    for claim in claims:
        spans.append(Span(start, start + len(claim)))
        start += len(claim) + 1
    more.setdefault("id", f"{paper.id}-{task}-{system}")
    return Output(
        paper=paper.key,
        text="\n".join(claims),
        claims=tuple(spans),
        system=system,
        task=task,
        listed=True,
        **more,
    )


def make_study(path, its_papers, its_outputs=(), its_labels=(), protocol="support"):
    """`protocol` is a built-in name, a file or a Protocol. Returns `path`."""
    with schema.create(path, read_protocol(protocol) if isinstance(protocol, str) else protocol) as store:
        papers.add(store, its_papers)
        outputs.add(store, its_outputs)
        add_labels(store, its_labels)
    return path


def add_labels(store, its_labels):
    """Append labels, and fix the points that they name."""
    its_labels = list(its_labels)
    labelled = outputs.get_many(store, {each.output for each in its_labels if each.point}).values()
    points.fix(store, points.of_tasks(store, {points.PaperTask(each.paper, each.task) for each in labelled}))
    labels.append(store, its_labels)


def small_study(path, paper_count=3, systems=("alpha", "beta"), claim_count=2, protocol="support"):
    """A study with no labels. Returns its outputs."""
    its_papers = [
        Paper(
            id=f"p{n}",
            title=f"Paper {n}",
            abstract=f"We prune model {n}. It keeps {90 + n} percent of its accuracy.",
            reference=(f"Pruning model {n} costs little accuracy.",),
        )
        for n in range(1, paper_count + 1)
    ]
    its_outputs = [
        listed(paper, [f"Text {s} on {paper.id} makes claim {c}." for c in range(1, claim_count + 1)], system)
        for paper in its_papers
        for s, system in enumerate(systems, 1)
    ]
    make_study(path, its_papers, its_outputs, protocol=protocol)
    return its_outputs


def vote(first, second, annotator, value, question="better", **more):
    """A label on the pair that has `first` as A and `second` as B."""
    return Label(first.key, 0, annotator, question, value, other=second.key, **more)


def label(output, claim, annotator, value, question="support", **more):
    return Label(output.key, claim, annotator, question, value, **more)
