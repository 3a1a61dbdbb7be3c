"""What every workflow needs of a study: opening it, its protocol, and keeping derived data true."""

from collections.abc import Collection
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.records.flags import RISK_METRICS
from sciread.records.protocol import Protocol, SourceChoice
from sciread.store import flags, outputs, protocols, schema, scores, settings
from sciread.store.connection import Store
from sciread.text.display import count
from sciread.text.sources import reference_field


def connect(study: Path) -> Store:
    """Open a study, migrating it if it is old. Any other file is refused."""
    return schema.connect(study)


def is_study(path: Path) -> bool:
    return schema.is_study(path)


def format_version() -> int:
    """The format of the studies that this sciread writes."""
    return schema.format_version()


def protocol_of(store: Store) -> Protocol:
    """The protocol in force. Refuses a study that has none, which is one with no outputs yet."""
    protocol = protocols.current(store)
    if protocol is None:
        raise SciReadError(
            f"{store.path} has no outputs yet. Add some: sciread import outputs {shell.quote(store.path)} FILE. "
            f"Or have a model write them: sciread generate {shell.quote(store.path)}"
        )
    return protocol


def is_blind(store: Store) -> bool:
    """Whether the protocol or `assign --blind` hides scores and flags from every annotator."""
    protocol = protocols.current(store)
    return bool(settings.get(store, "blind")) or (protocol is not None and protocol.blind)


def drop_stale(store: Store, paper: str, changed: Collection[str]) -> None:
    """Forget the computed scores and flags that rested on fields of a paper that have changed."""
    touches_source = not {"title", "abstract", "source", "related"}.isdisjoint(changed)
    measures = scores.measures(store)
    with store.write():
        for output in outputs.of_paper(store, paper):
            stale = {*changed} - {"reference"}
            if touches_source:
                stale.add("source")
                flags.drop(store, output.key)
            if reference_field(output.task) in changed and not output.reference:
                stale.add("reference")
            if reference_field(output.task) in changed or "sections" in changed:
                drop_flags_on_reference(store, output.key)
            affected = [key for key, measure in measures.items() if stale.intersection(measure.reads)]
            scores.drop(store, output.key, affected)


def drop_flags_on_reference(store: Store, output: str) -> None:
    """Forget the flags and risks of an output whose reference has changed, if that changes its source."""
    if protocols.source_choice(store) == "full":
        flags.drop(store, output)
        scores.drop(store, output, [key for key in scores.measures(store) if key[0] in RISK_METRICS])


def drop_flags_of_other_source(store: Store, before: SourceChoice) -> str:
    """Forget all flags and risks if the protocol's `source` is no longer `before`. Returns what to tell, if anything.

    Their evidence and reasons are about texts that are not what claims are now checked against.
    """
    if (choice := protocols.source_choice(store)) == before:
        return ""
    scores.drop_metrics(store, RISK_METRICS)
    if not (dropped := flags.drop_all(store)):
        return ""
    return (
        f"The source is now {choice}, so the flags and risk scores of {count(dropped, 'output')} were dropped. "
        f"To make them again, with the same --using as before: {shell.command('flag', store.path)}"
    )
