"""Ask a chat model whether the source supports a claim, and hold it to a real quotation."""

import re
from collections.abc import Sequence

from sciread.conversation import DATA_RULE, Chat, ChatRequest, Reply, ask_fitted, object_schema, quote
from sciread.flags.case import MAX_EVIDENCE_PASSAGES, Doubt
from sciread.flags.checks import Examined
from sciread.records.flags import Passage, Reason
from sciread.records.papers import Work
from sciread.text.citations import surname
from sciread.text.display import one_line
from sciread.text.sources import SourcePart
from sciread.text.statements import read_source
from sciread.text.withheld import without_gaps

_SYSTEM = f"You check claims about a research paper against its source. {DATA_RULE}"
_TASK = """\
Does the source support the claim? Judge by the source alone, not by what you know.
- supported: the source states or plainly implies all of the claim
- partial: it supports some of the claim, and not the rest
- unsupported: it contradicts the claim, or does not say it
Answer with a JSON object. "quote" is the one sentence of the source that decides the matter, copied word \
for word, or "" if there is none. "label" is supported, partial or unsupported."""
_SCHEMA = object_schema(
    quote={"type": "string", "maxLength": 400},
    label={"type": "string", "enum": ["supported", "partial", "unsupported"]},
)
_MAX_WHOLE_SOURCE_CHARS = 6000
"""A source of up to this many characters is sent whole. Of a longer one, the evidence is sent."""
_DOUBT_STRENGTHS = {"partial": 0.55, "unsupported": 0.8}
_SUPPORTED_LOG_ODDS = -2.0
"""Added to a claim's log odds when the judge supports it with a real quotation."""
_MIN_QUOTATION_WORDS = 3
_RELATED = re.compile(r"related\[(\d+)\]")


def find_quotation(quotation: str, parts: Sequence[SourcePart]) -> Passage | None:
    """Where the source has these words in this order, whatever their case, spacing and quotation marks.

    The signs that change a number's meaning must match too, and no word may be cut.
    """
    pieces = re.findall(r"(?:(?<![\w)])[-−](?=\d))?\d+(?:[.,]\d+)*|[^\W\d_]+|[%<>=≤≥]", quotation[:1000])
    if len(pieces) < _MIN_QUOTATION_WORDS:
        return None
    gap = r"[^\w%<>=≤≥]{0,12}?(?!(?<=\s[-−])\d)(?!(?<=\d[.,])\d)"
    pattern = re.compile(rf"(?<!\w)(?<!\d[.,]){gap.join(map(re.escape, pieces))}(?!\w|[.,]\d)", re.I)
    for field, text in parts:
        shown = read_source(text)
        if match := pattern.search(shown.text):
            return Passage(field, *shown.to_stored(*match.span()), match.group())
    return None


def _attributed(field: str, text: str, related: Sequence[Work]) -> str:
    """A text, with whose it is, so that the model can tell a related paper's result from the paper's own."""
    if (match := _RELATED.match(field)) is None:
        return text
    position = int(match[1])
    work = related[position]
    names = [work.label or f"[{position + 1}]", *map(surname, work.authors[:1])]
    if work.year:
        names.append(str(work.year))
    return f"(From the related paper {' '.join(names)}) {text}"


def judge_claim(
    chat: Chat,
    examined: Examined,
    parts: Sequence[SourcePart],
    related: Sequence[Work] = (),
    *,
    has_gaps: bool = False,
) -> Reply:
    """Add the model's verdict, or its failure to give one, to what is known of a claim.

    `has_gaps` says that a reference is blanked out of the parts.
    """
    passages = dict.fromkeys([*examined.evidence, *examined.context])
    best_first = "\n".join(_attributed(each.field, each.text, related) for each in passages)
    sent = [(field, without_gaps(text)) for field, text in parts] if has_gaps else parts
    whole = sum(len(text) for _, text in sent) <= _MAX_WHOLE_SOURCE_CHARS
    texts = (_attributed(field, read_source(text).text, related) for field, text in sent)
    source = "\n".join(texts) if whole else best_first

    def build(text: str) -> ChatRequest:
        prompt = f"{quote('source', text)}\n\n{quote('claim', examined.claim)}\n\n{_TASK}"
        return ChatRequest(prompt, _SYSTEM, _SCHEMA, max_tokens=256)

    reply = ask_fitted(chat, build, source, lambda _, keep: best_first[:keep]).reply
    if reply.failure:
        text = f"could not check with the judge: {one_line(reply.problem, 160)}"
        examined.doubts.append(Doubt(0.0, Reason("unchecked", text)))
    else:
        _apply_verdict(examined, reply.data["label"], reply.data["quote"], parts)
    return reply


def _apply_verdict(examined: Examined, label: str, quotation: str, parts: Sequence[SourcePart]) -> None:
    """Record the verdict on the claim. "supported" counts only with a quotation that is in the source."""
    found = find_quotation(quotation, parts)
    text = f"the judge says {label}"
    if found:
        text += f": “{one_line(found.text, 160)}”"
        # Evidence stays whole sentences: the one that holds the quotation moves to the front.
        known = [*examined.evidence, *examined.context]
        holders = (p for p in known if p.field == found.field and p.start < found.end and found.start < p.end)
        first = next(holders, found)
        examined.evidence = [first, *(each for each in examined.evidence if each != first)][
            :MAX_EVIDENCE_PASSAGES
        ]
    elif quotation.strip():
        text += "; its quotation is not in the source and was discarded"
    if label != "supported":
        examined.doubts.append(Doubt(_DOUBT_STRENGTHS[label], Reason("judge", text)))
    elif not found:
        cause = text if quotation.strip() else f"{text}, but quotes nothing"
        examined.doubts.append(Doubt(0.0, Reason("unchecked", cause)))
    elif examined.log_odds is not None:
        examined.log_odds += _SUPPORTED_LOG_ODDS
