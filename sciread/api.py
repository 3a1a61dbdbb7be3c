"""The public Python API. Everything else in the package, and the study's tables, are private."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from sciread.errors import SciReadError


class Study:
    """A study, for reading. It holds no connection or lock between calls, so there is nothing to close."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        from sciread.workflows.study import connect

        self._path = Path(path)
        connect(self._path).close()

    def __repr__(self) -> str:
        return f"Study({str(self._path)!r})"

    def __enter__(self) -> "Study":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def rows(
        self,
        kind: Literal["papers", "outputs", "labels", "scores", "flags", "points"],
        *,
        where: Mapping[str, object] | None = None,
        history: bool = False,
    ) -> Iterator[dict[str, Any]]:
        """The rows that `sciread export` writes, read as they are asked for."""
        from sciread.workflows.export import TABLES

        if kind not in TABLES:
            raise SciReadError(f"A study has no rows called {kind!r}. It has {', '.join(TABLES)}.")
        return self._rows(kind, _pairs(where), history)

    def report(
        self,
        *,
        where: Mapping[str, object] | None = None,
        by: str | None = None,
        consensus: Literal["mean", "majority"] = "mean",
        resamples: int = 2000,
        seed: int = 0,
        round: int | None = None,
        baseline: str | None = None,
    ) -> dict[str, list[dict[str, Any]]]:
        """The lists of rows that `sciread report --format json` writes."""
        from sciread.reports.renderers import render
        from sciread.workflows.reporting.report import ALL_SECTIONS, ReportOptions, build_report

        options = ReportOptions(
            ALL_SECTIONS,
            where=_pairs(where),
            by=by or "",
            consensus=consensus,
            resamples=resamples,
            seed=seed,
            round=round,
            baseline=baseline or "",
        )
        lists: dict[str, list[dict[str, Any]]] = json.loads(render(build_report(self._path, options), "json"))
        return lists

    def _rows(self, kind: str, where: list[tuple[str, str]], history: bool) -> Iterator[dict[str, Any]]:
        from sciread.workflows.export import table_rows
        from sciread.workflows.study import connect

        with connect(self._path) as store:
            for row in table_rows(store, kind, where, history)[1]:
                yield json.loads(json.dumps(row))  # Lists where the records have tuples.


def open_study(path: str | os.PathLike[str]) -> Study:
    """Open an existing study. Raises `SciReadError` for any other file."""
    return Study(path)


def _pairs(where: Mapping[str, object] | None) -> list[tuple[str, str]]:
    return [(name, str(value)) for name, value in (where or {}).items()]
