"""Citation precision and recall against the paper's related works. Each cited work counts once."""

from collections.abc import Callable, Sequence
from functools import partial

from sciread.conversation import DATA_RULE, Chat, ChatRequest, object_schema, quote
from sciread.metrics.base import Metric, MetricInput, MetricResult, MetricSettings
from sciread.records.papers import Work
from sciread.text.citations import Citation, can_match, find_citations, match_citation

_PROMPT = (
    "List every work that the text cites, each once. Write an author-year citation as "
    '"Lee et al., 2020", "Lee and Kim, 2020" or "Lee, 2020", and a numbered one as "[12]". '
    'Reply with JSON: {"citations": ["..."]}. If the text cites nothing, the list is empty.\n\n'
)
_SCHEMA = object_schema(citations={"type": "array", "items": {"type": "string"}})
_Matches = dict[str, int | None]
"""For each citation's label, the position of its related work, or None if it matches none."""
_Measure = Callable[[_Matches, Sequence[Work]], MetricResult]


def _precision(matches: _Matches, works: Sequence[Work]) -> MetricResult:
    if not matches:
        return MetricResult(None, "the output cites nothing")
    known = [label for label, position in matches.items() if position is not None]
    unknown = [label for label, position in matches.items() if position is None]
    note = f"{len(known)}/{len(matches)} matched" + (": " + "; ".join(known) if known else "")
    if unknown:
        note += ". Not among the related papers: " + "; ".join(unknown)
    return MetricResult(len(known) / len(matches), note)


def _recall(matches: _Matches, works: Sequence[Work]) -> MetricResult:
    """The share of the related works that the output cites.

    Works that a look-up failed to find are left out, as they are from SciIG's prompts.
    """
    offered = {position for position, work in enumerate(works) if work.resolved is not False}
    if not offered:
        return MetricResult(None, "none of the related papers was resolved")
    cited = [label for label, position in matches.items() if position in offered]
    note = f"{len(cited)}/{len(offered)} cited" + (": " + "; ".join(cited) if cited else "")
    return MetricResult(len(cited) / len(offered), note)


def _compare(measure: _Measure, citations: Sequence[Citation], works: Sequence[Work]) -> MetricResult:
    if not all(can_match(citation, works) for citation in citations):
        return MetricResult(None, "the related papers have no authors to match citations with")
    dated = {citation.authors for citation in citations if citation.year}
    matches: _Matches = {}
    for citation in citations:
        # A later "Lee et al." is the "Lee et al. (2020)" of before.
        if citation.authors and not citation.year and citation.authors in dated:
            continue
        position = match_citation(citation, works)
        if position is None or position not in matches.values():
            matches[citation.label] = position
    return measure(matches, works)


def _by_rule(measure: _Measure, items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    return [_compare(measure, find_citations(item.text), item.paper.related) for item in items]


def _ask(measure: _Measure, chat: Chat, item: MetricInput) -> MetricResult:
    reply = chat(ChatRequest(_PROMPT + quote("text", item.text), DATA_RULE, _SCHEMA, max_tokens=1024))
    if reply.failure:
        return MetricResult(None, reply.problem, retry=True)
    citations = []
    for written in reply.data["citations"]:
        found = find_citations(written) or find_citations(f"({written.strip('() ')})")
        if not found:
            return MetricResult(
                None, f"the model listed {written[:60]!r}, which is not a citation", retry=True
            )
        citations += found
    # Models also list works that the text never names.
    text = item.text.casefold()
    numbers = {citation.number for citation in find_citations(item.text)}

    def is_named(citation: Citation) -> bool:
        if citation.authors:
            return citation.authors[0].casefold() in text
        return citation.number in numbers or str(citation.number) in text

    named = list(filter(is_named, citations))
    return _compare(measure, named, item.paper.related)


def _by_chat(measure: _Measure, items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    return list(settings.chat.each(partial(_ask, measure, settings.chat), items))


_MEASURES = (("precision", _precision), ("recall", _recall))
METRICS = (
    *(
        Metric(
            f"citation_{name}",
            f"Citation {name}",
            "citations",
            partial(_by_rule, measure),
            ("related",),
            variant="parsed by rule",
        )
        for name, measure in _MEASURES
    ),
    *(
        Metric(
            f"citation_{name}_chat",
            f"Citation {name}, chat",
            "citations",
            partial(_by_chat, measure),
            inputs=("related",),
            variant="parsed by chat",
            detail=lambda settings, task: f"model={settings.chat.model}",
            chat=True,
            by_name_only=True,
        )
        for name, measure in _MEASURES
    ),
)
