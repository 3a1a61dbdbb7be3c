"""The annotation screen in a guest's browser."""

from textual import events

from sciread.records.units import Place
from sciread.screens.annotating.layout import Notice
from sciread.screens.annotating.screen import AnnotationScreen
from sciread.screens.annotating.welcome import welcome_blocks
from sciread.screens.guest_driver import tell_page
from sciread.screens.widgets.text_screen import TextScreen
from sciread.workflows.annotating.guest_memory import Draft, GuestMemory
from sciread.workflows.annotating.session import Cursor, Session

_NEW_LINE_SECONDS = 3


class GuestScreen(AnnotationScreen, inherit_bindings=False):
    """It welcomes a guest once, keeps their place and unfinished comment, and tells the page what there is to copy."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, guest=True)
        self._memory = GuestMemory(session.study_key, session.viewer.annotator)
        self._told: dict[str, object] = {}
        self._typing_ended: tuple[float, str] | None = None
        """If the last key ended a comment or an answer in words: when, and the action that opens it again."""

    async def started(self) -> None:
        session, memory = self.session, self._memory
        self.tell_of_round()
        if not memory.is_welcomed:
            page = TextScreen(
                f"Welcome, {session.viewer.annotator}", welcome_blocks(session), closing="Start"
            )
            self.app.push_screen(page, lambda _: memory.keep())
        if not session.round.is_unread and (cursor := await self._find(memory.cursor)):
            if not await session.go_to_cursor(cursor):
                await session.start()
            self.notice = Notice("Welcome back. If your last answer has no tick, give it again.", "muted")
        draft = memory.draft
        if draft and (cursor := await self._find(draft.place)):
            has_arrived = draft.is_answer and cursor == session.home
            if has_arrived or await session.step_aside(cursor):
                self.notice = None
                (self.action_write if draft.is_answer else self.action_comment)(draft.text)
        self.action_write()

    async def _find(self, place: Place | None) -> Cursor | None:
        index = place and await self.session.index_of(place.unit)
        return None if index is None else Cursor(index, place)

    def on_unmount(self) -> None:
        session = self.session
        here = session.place if self.is_commenting or self.is_writing else None
        if self._memory.is_welcomed:
            self._memory.keep(session.home.place, here and Draft(here, self.entry.value, self.is_writing))

    async def on_key(self, event: events.Key) -> None:
        """Comes before the base class's handler."""
        ended, self._typing_ended = self._typing_ended, None
        if event.key == "ctrl+c":  # The page copies. It must neither quit nor drop a comment.
            event.stop()
            event.prevent_default()
        elif event.key == "enter" and self.is_commenting:
            self._typing_ended = (
                event.time,
                "on_last_answer('comment')" if self.session.is_aside else "comment",
            )
        elif event.key == "enter" and self.is_writing:
            self._typing_ended = (event.time, "on_last_answer('write')") if self.entry.value else None
        elif (
            ended
            and not self.entry.is_open
            and (event.character or "").isupper()
            and event.time - ended[0] < _NEW_LINE_SECONDS
        ):
            # That Enter was meant as a new line, and the next sentence must not be read as answers.
            await self.run_action(ended[1])
            self.entry.paste(" ")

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
