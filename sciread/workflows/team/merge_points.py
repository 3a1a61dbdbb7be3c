"""Holding other copies' key points against the study's, since a label names its point only by number."""

from collections import defaultdict

from sciread.errors import SciReadError
from sciread.store import merging, pairs, papers, points
from sciread.store.connection import Store
from sciread.store.points import PaperTask, Points
from sciread.text.display import count
from sciread.workflows.team.merge_texts import TextMerge, quote_difference

_TASKS_PER_READ = 200


class PointMerge:
    """The points that the files of one merge have labels on. Each file is also compared with those before it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._brought: dict[PaperTask, Points] = {}
        """Those that the study has not fixed."""

    def compare(self, texts: TextMerge) -> list[str]:
        """Add to `texts` where one file's points differ from fixed ones. Returns notes on those that it changes."""
        in_use = [key for key in merging.outputs_with_points_in_use(texts.other) if key in texts.keys]
        # A rescued file may have lost an output, and then has the study's key for it.
        found = pairs.contestants(self._store, in_use) | pairs.contestants(texts.other, in_use)
        keys_of = defaultdict(list)
        for key, output in found.items():
            keys_of[PaperTask(output.paper, output.task)].append(key)
        tasks, changed = list(keys_of), 0
        for start in range(0, len(tasks), _TASKS_PER_READ):
            theirs = points.of_tasks(texts.other, tasks[start : start + _TASKS_PER_READ])
            own = {task: task._replace(paper=texts.paper_keys.get(task.paper, task.paper)) for task in theirs}
            fixed = points.fixed(self._store, own.values())
            unfixed = points.from_fields(self._store, set(own.values()) - fixed.keys())
            for task, there in theirs.items():
                here = fixed.get(own[task]) or self._brought.get(own[task])
                if not here:
                    self._brought[own[task]] = there or unfixed.get(own[task], ())
                    changed += unfixed.get(own[task]) not in (None, self._brought[own[task]])
                elif there and here != there:
                    same = {n for n, (a, b) in enumerate(zip(here, there, strict=False), 1) if a == b}
                    texts.shared_points |= dict.fromkeys(keys_of[task], same)
                    texts.differences.append(self._difference(texts, task, own[task], here, there))
        note = (
            f"the key points of {count(changed, 'paper')} are now those that were labelled there, "
            "and not those that the study's fields give"
        )
        return [note] if changed else []

    def _difference(
        self, texts: TextMerge, theirs: PaperTask, ours: PaperTask, here: Points, there: Points
    ) -> str:
        paper = papers.get_many(self._store, [ours.paper], ()).get(ours.paper)
        alias = (paper or papers.get(texts.other, theirs.paper, ())).id
        first = next(((a, b) for a, b in zip(here, there, strict=False) if a != b), None)
        contrast = quote_difference(*first) if first else f"{len(there)} there, {len(here)} here"
        return f"paper {alias} has other key points for the task {ours.task}: {contrast}"

    def fix(self) -> None:
        """Fix the points that the files brought, in the merge's last commit."""
        if any(self._brought[task] != now for task, now in points.fixed(self._store, self._brought).items()):
            raise SciReadError(
                f"Other key points were labelled in {self._store.path} meanwhile. Nothing was merged. Run it again."
            )
        points.fix(self._store, self._brought)
