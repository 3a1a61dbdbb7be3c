"""Invented papers whose every part can be told apart in a prompt."""

from dataclasses import replace

from sciread.records.papers import Paper, Work
from sciread.store import outputs, papers, schema
from sciread.workflows.study import connect


def paper(number, **changes):
    introduction = " ".join(f"Opening{number} remark{number} {word}{number} stands." for word in "abcdef")
    made = Paper(
        id=f"p{number}",
        title=f"Title{number} on pruning",
        abstract=f"Abstract{number} says that pruning costs little.",
        introduction=introduction,
        source=f"1 Introduction\n\n{introduction}\n\n2 Method\n\nBody{number} ranks the experts by load.",
        related=(
            Work("Found work", "It prunes heads.", ("Ann Lee",), 2020, resolved=True),
            Work("Bare work", "", ("Bo Kim",), 2021, resolved=True),
            Work("Lost work", resolved=False),
        ),
    )
    return replace(made, **changes)


def study_of(folder, *its_papers):
    """A study as `import papers` leaves it: with no outputs and no protocol."""
    with schema.create(folder / "study.db", None) as store:
        papers.add(store, its_papers)
    return folder / "study.db"


def outputs_in(study):
    with connect(study) as store:
        return list(outputs.stream(store))


def papers_in(study):
    with connect(study) as store:
        return list(papers.stream(store))
