"""Opening a study for one annotator."""

from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.records.scope import EVERYTHING, Scope
from sciread.store import labels, outputs, packing, permissions, settings, team, worklists
from sciread.store.connection import Store
from sciread.text.mentions import SystemNames
from sciread.workflows import progress
from sciread.workflows.annotating.delivery import recover_strays
from sciread.workflows.annotating.items import Viewer
from sciread.workflows.annotating.session import Change, Session
from sciread.workflows.annotating.worklist import AnnotatorWorklist
from sciread.workflows.importing.point_notes import outputs_without_points
from sciread.workflows.study import connect, is_blind, protocol_of


def open_session(
    study: Path, annotator: str, *, blind: bool = False, scope: Scope = EVERYTHING, guest: bool = False
) -> Session:
    """Start plain annotation, with the annotator's last change ready to be undone."""
    with connect(study) as store:
        protocol, annotator = protocol_of(store), team.canonical_name(store, annotator)
        if not write_problem(study):
            recover_strays(store)
        worklist = AnnotatorWorklist(store, protocol, annotator, scope)
        if not worklist.total:
            raise SciReadError(_why_no_work(store, annotator, scope))
        names = SystemNames(packing.system_names(store)) if guest else None
        viewer = Viewer(annotator, blind or is_blind(store), kept_from=names)
        session = Session(store, protocol, viewer, worklist)
        if last := worklists.last_change(store, annotator):
            session.changes.append(Change(last.label.place, last.previous))
        return session


def pack_owner(study: Path) -> str | None:
    """Whom a pack was made for. None for a whole study."""
    with connect(study) as store:
        owner: str | None = settings.get(store, "pack_for")
        return owner


def write_problem(study: Path) -> str | None:
    """Why answers could not be saved here, known before the first is given. None if they can."""
    if permissions.is_writable(study):
        return None
    return permissions.why_unwritable(study) or f"{study} is read-only, or its folder is."


def has_blind_work(study: Path, annotator: str) -> bool:
    """Whether seeing scores, system names or others' labels now would spoil labels still to be given.

    Where nobody has assignments, that goes for whoever has begun.
    """
    with connect(study) as store:
        if not is_blind(store):
            return False
        annotator = team.canonical_name(store, annotator)
        if not worklists.has_assignments(store):
            own = (label for label in labels.current(store, annotator) if label.kind == "independent")
            if next(own, None) is None:
                return False
        work = progress.work_progress(store, protocol_of(store), annotator)
        return work.done < work.total


def _why_no_work(store: Store, annotator: str, scope: Scope) -> str:
    people = team.assignees(store)
    if people and annotator not in people:
        return (
            f"Nothing in {store.path} is assigned to {annotator}. Give one of these names with --as: "
            f"{', '.join(people)}. To join the team, see: sciread assign --help"
        )
    if outputs.count(store, scope):
        if progress.work_noun(protocol_of(store)) == "pair":
            which = " that match --where" if scope.where else ""
            return f"The protocol asks about pairs, but no paper has two outputs of one task{which}."
        if lacking := next(outputs_without_points(store), None):
            return lacking
    if scope.where:
        return "No output matches " + " ".join(f"--where {name}={value}" for name, value in scope.where) + "."
    return f"{store.path} has no outputs yet. Add some: sciread import outputs {shell.quote(store.path)} FILE"
