"""Judge machine-written paper introductions and summaries."""

from sciread.api import Study, open_study
from sciread.errors import SciReadError

__all__ = ["SciReadError", "Study", "open_study"]
