"""The annotation screen in a guest's browser."""

from textual import events

from sciread.records.units import Place, Unit
from sciread.screens.annotating.screen import AnnotationScreen
from sciread.screens.annotating.welcome import welcome_blocks
from sciread.screens.guest_driver import tell_page
from sciread.screens.widgets.text_screen import TextScreen
from sciread.workflows.annotating.guest_memory import Draft, GuestMemory
from sciread.workflows.annotating.session import Cursor, Session


class GuestScreen(AnnotationScreen, inherit_bindings=False):
    """It welcomes a guest once, keeps their unfinished comment, and tells the page what there is to copy."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, guest=True)
        self._memory = GuestMemory(session.study_key, session.viewer.annotator)
        self._told: dict[str, object] = {}

    async def started(self) -> None:
        if not self._memory.is_welcomed:
            title = f"Welcome, {self.session.viewer.annotator}"
            page = TextScreen(title, welcome_blocks(self.session), closing="Start")
            self.app.push_screen(page, lambda _: self._memory.keep(None))
        elif draft := self._memory.draft:
            session, place = self.session, Place(Unit(draft.output, draft.claim), draft.question)
            index = await session.index_of(draft.position)
            if index is not None and await session.step_aside(Cursor(index, place)):
                self.action_comment(draft.text)

    def on_unmount(self) -> None:
        session, draft = self.session, None
        if self.is_commenting and session.place:
            draft = Draft(
                session.visit.position, *session.place.unit, session.place.question, self.entry.value
            )
        if self._memory.is_welcomed:
            self._memory.keep(draft)

    def on_key(self, event: events.Key) -> None:  # type: ignore[override]
        if event.key == "ctrl+c":  # The page copies. It must neither quit nor drop a comment.
            event.stop()
            event.prevent_default()

    def sync(self) -> None:
        super().sync()
        self.tell_of_selection()

    def on_selectable_view_selected(self) -> None:
        self.tell_of_selection()

    def tell_of_selection(self) -> None:
        marked = self.selection and self.output.shown_text(self.selection.span)
        state = {
            "typing": self.entry.is_open,
            "cuts": bool(self.entry.selected_text),
            "selection": self.entry.selected_text or marked or self.source.selected_text,
        }
        if state != self._told:
            self._told = state
            tell_page(self.app, state)
