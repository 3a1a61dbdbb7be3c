"""Citation precision and recall against the paper's related works. Each cited work counts once."""

from collections.abc import Callable, Sequence
from functools import partial

from sciread.conversation import DATA_RULE, Chat, ChatRequest, Reply, object_schema, quote
from sciread.metrics.base import Metric, MetricInput, MetricResult, MetricSettings
from sciread.records.papers import Work
from sciread.text.citation_keys import find_citations_of, rests_on_keys
from sciread.text.citations import Citation, can_match, match_citation
from sciread.text.claims import reference_entries
from sciread.text.spans import between, blanked
from sciread.text.statements import Cited, citations_in, has_title, plain_citations

_PROMPT = (
    "List every work that the text cites, each once. Write an author-year citation as "
    '"Lee et al., 2020", "Lee and Kim, 2020" or "Lee, 2020", and a numbered one as "[12]". '
    'Reply with JSON: {"citations": ["..."]}. If the text cites nothing, the list is empty.\n\n'
)
_SCHEMA = object_schema(citations={"type": "array", "items": {"type": "string"}})
_Matches = dict[str, int | None]
"""For each citation's label, the position of its related work, or None if it matches none."""
_Measure = Callable[[_Matches, MetricInput], MetricResult]


def _precision(matches: _Matches, item: MetricInput) -> MetricResult:
    if not matches:
        return MetricResult(None, "the output cites nothing")
    known = [label for label, position in matches.items() if position is not None]
    unknown = [label for label, position in matches.items() if position is None]
    note = f"{len(known)}/{len(matches)} matched" + (": " + "; ".join(known) if known else "")
    if unknown:
        note += ". Not among the related papers: " + "; ".join(unknown)
    return MetricResult(len(known) / len(matches), note)


def _resolved(works: Sequence[Work]) -> set[int]:
    """The positions of the works, without those that a look-up failed to find."""
    return {position for position, work in enumerate(works) if work.resolved is not False}


def _offered(item: MetricInput) -> set[int]:
    """The positions of the works that the system was given: by the output's record, else by the paper's."""
    works, given = item.paper.related, item.output.generation.get("related")
    if isinstance(given, list):
        return {position for position, work in enumerate(works) if work.name in given}
    return {position for position in _resolved(works) if works[position].offered}


def _recall(matches: _Matches, item: MetricInput) -> MetricResult:
    """The share of the related works that the output cites, of those that its system was given."""
    if not (offered := _offered(item)):
        lack = "given to the system" if _resolved(item.paper.related) else "resolved"
        return MetricResult(None, f"none of the related papers was {lack}")
    cited = [label for label, position in matches.items() if position in offered]
    note = f"{len(cited)}/{len(offered)} cited" + (": " + "; ".join(cited) if cited else "")
    return MetricResult(len(cited) / len(offered), note)


def _cited(item: MetricInput) -> list[Cited]:
    """An output's citations. An entry of its own list is where one leads, and is none itself."""
    text = item.text
    body = between(text, reference_entries(text))
    return [cited for span in body for cited in citations_in(text, span, item.paper.related)]


def _reading(item: MetricInput) -> str:
    """The citations, if markup, keys or the output's own list make them other than its plain text's.

    The works that were offered are added where they are not just the resolved ones.
    """
    works, offered = item.paper.related, _offered(item)
    read, plain = (
        [(each.label, each.work, each.form, each.entry, each.is_unlisted) for each in found]
        for found in (_cited(item), plain_citations(item.text, works))
    )
    citations = "" if read == plain and not rests_on_keys(item.text, works) else ascii(read)
    return citations + ("" if offered == _resolved(works) else str(sorted(offered)))


def _can_tell(cited: Cited, works: Sequence[Work]) -> bool:
    """Whether a failure to match means that the work is not among the related papers."""
    if cited.entry:
        return has_title(cited.entry) and any(work.title for work in works)
    return cited.form not in ("key", "link")


def _compare(measure: _Measure, found: Sequence[Cited], item: MetricInput) -> MetricResult:
    """Measure the citations. Keys and links that lead nowhere are left out, and the note names them."""
    works = item.paper.related
    dated = {each.citation.authors for each in found if each.citation.year}
    matches: _Matches = {}
    labels_by_entry: dict[str, str] = {}
    unchecked: dict[str, None] = {}
    for cited in found:
        citation, label = cited.citation, labels_by_entry.setdefault(cited.entry or cited.label, cited.label)
        if cited.work is None and not _can_tell(cited, works):
            unchecked[label] = None
        elif cited.work is None and not cited.entry and not can_match(citation, works):
            return MetricResult(None, "the related papers have no authors to match citations with")
        elif citation.authors and not citation.year and citation.authors in dated:
            continue  # A later "Lee et al." is the "Lee et al. (2020)" of before.
        elif cited.work is None or cited.work not in matches.values():
            # Two links may have the same words.
            is_taken = matches.get(label, cited.work) != cited.work
            matches[f"{label} ({len(matches) + 1})" if is_taken else label] = cited.work
    if not unchecked:
        return measure(matches, item)
    if not matches:
        return MetricResult(None, "could not check: no related paper is known by the output's keys or links")
    result = measure(matches, item)
    note = f"{result.note}. Could not check: {'; '.join(unchecked)}"
    return result._replace(note=note, share_read=len(matches) / (len(matches) + len(unchecked)))


def _by_rule(measure: _Measure, items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    return [_compare(measure, _cited(item), item) for item in items]


def _ask(measure: _Measure, chat: Chat, item: MetricInput) -> MetricResult:
    reply = chat(ChatRequest(_PROMPT + quote("text", item.text), DATA_RULE, _SCHEMA, max_tokens=1024))
    return _measure_reply(measure, reply, item)._replace(is_sampled=reply.is_sampled)


def _measure_reply(measure: _Measure, reply: Reply, item: MetricInput) -> MetricResult:
    if reply.failure:
        return MetricResult(None, reply.problem, retry=True)
    citations, works = [], item.paper.related
    for written in reply.data["citations"]:
        found = find_citations_of(written, works) or find_citations_of(f"({written.strip('() ')})", works)
        if not found:
            return MetricResult(
                None, f"the model listed {written[:60]!r}, which is not a citation", retry=True
            )
        citations += found
    return _compare(measure, _as_cited(citations, item), item)


def _as_cited(listed: Sequence[Citation], item: MetricInput) -> list[Cited]:
    """Where the citations that a model listed lead, and those that only markup makes, which need no model.

    Models also list works that the text never cites, such as the entries of its reference list.
    """
    works, text, by_rule = item.paper.related, item.text, _cited(item)
    entries = reference_entries(text)
    marks = [each.citation.span for each in by_rule if each.form != "plain"]
    body = blanked(text, [*entries, *marks]).casefold()
    known = {each.label: each for each in by_rule}

    def is_named(citation: Citation) -> bool:
        if citation.authors:
            return citation.authors[0].casefold() in body
        return not entries and str(citation.number) in body

    found = [
        known.get(each.label) or Cited(each, each.label, match_citation(each, works))
        for each in listed
        if each.label in known or is_named(each)
    ]
    return found + [each for each in by_rule if each.form != "plain"]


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
            reading=_reading,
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
            reading=_reading,
        )
        for name, measure in _MEASURES
    ),
)
