"""Finding the key point that an answer is about, and fixing the points that an import's labels name."""

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import fold, quote
from sciread.readers.mapping.labels import ImportedAnswer
from sciread.records.outputs import Output
from sciread.store import imports, points
from sciread.store.ledger import LedgerTopic
from sciread.store.points import PaperTask, Points
from sciread.text.display import count
from sciread.text.markup.parsing import readable
from sciread.workflows.importing.run import ImportRun

RATED_POINTS = LedgerTopic[Points]("rated points", may_be_long=True)
"""By `points_key`, the points of a paper that is known from its ratings alone. Those with no words are empty."""
_POINTS_READ = LedgerTopic[Points]("points read", may_be_long=True)
"""By `points_key`, the points that this import holds its rows to."""
_LABELLED = LedgerTopic[PaperTask]("labelled points")
"""By `points_key`, those of them that this import adds a label on."""


def points_key(paper: str, task: str) -> str:
    return repr((paper, task))


def _reads_as(point: str, text: str) -> bool:
    return fold(point) == fold(text) or fold(readable(point)).rstrip(".") == fold(readable(text)).rstrip(".")


class PointFinder:
    """Finds the points that an import's rows name, and fixes them in its last commit."""

    def __init__(self, run: ImportRun) -> None:
        self._run = run
        run.final_writes.append(self._fix)

    def _points_of(self, output: Output) -> Points:
        ledger, key = self._run.ledger, points_key(output.paper, output.task)
        if (found := ledger.get(_POINTS_READ, key)) is None:
            found = ledger.get(RATED_POINTS, key) or points.of_task(
                self._run.store, output.paper, output.task
            )
            ledger.put(_POINTS_READ, key, found)
        return found

    def find(self, output: Output, answer: ImportedAnswer) -> int:
        """The number of the point that has an answer's number or its words. If it gives both, they must agree."""
        own, number, text = self._points_of(output), answer.label.point, answer.region.text
        study = self._run.store.path
        if not own:
            raise RowError(
                f"{output.id} has no key points. First give its paper points, contributions or a reference: "
                f"{shell.command('import', 'papers', study)} FILE"
            )
        to_see = f"To list them: {shell.command('export', 'points', study)}"
        has = f"{output.id} has {count(len(own), 'key point')}"
        if answer.claim_count not in (0, len(own)):
            raise RowError(f"it has {count(answer.claim_count, 'answer')} in a list, but {has}. {to_see}")
        if number > len(own):
            raise RowError(f"{has}, so there is no point {number}. {to_see}")
        if number:
            if text.strip() and own[number - 1] and not _reads_as(own[number - 1], text):
                raise RowError(
                    f"point {number} of {output.id} is {quote(own[number - 1])}, not {quote(text)}. {to_see}"
                )
            return number
        if not text.strip():
            raise RowError(
                "it needs the number or the words of a key point: --map point=COLUMN or --map point_text=COLUMN."
            )
        found = [number for number, point in enumerate(own, 1) if _reads_as(point, text)]
        if len(found) != 1:
            raise RowError(f"{quote(text)} is not exactly one key point of {output.id}. {to_see}")
        return found[0]

    def note_labelled(self, output: Output) -> None:
        """Note that the import adds a label on one of an output's points."""
        self._run.ledger.put(
            _LABELLED, points_key(output.paper, output.task), PaperTask(output.paper, output.task)
        )

    def _fix(self) -> None:
        store, ledger = self._run.store, self._run.ledger
        for key, owner in ledger.items(_LABELLED):
            if rated := ledger.get(RATED_POINTS, key):
                imports.put_rated_points(store, owner, rated)
                continue
            read = {owner: ledger.get(_POINTS_READ, key) or ()}
            points.fix(store, read)
            if points.fixed(store, [owner]) != read:
                raise SciReadError("A paper's key points were changed while this import ran. Run it again.")
