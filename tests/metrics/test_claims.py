from dataclasses import replace

from sciread.metrics import registry
from sciread.metrics.base import MetricInput
from sciread.metrics.claims import statements
from sciread.records.outputs import Span
from tests.metrics.helpers import item

MARKED = (
    "<think>Was it ten?</think>\n\n## Results\n\nFrost split:\n\n- **nine** tiles<sup>1</sup>\n- no slates\n\n"
    "References\n[1] Orr, G. (2022). Zinc coatings against urban lichen. Roof Letters."
)


def test_metrics_read_statements_with_their_stems_and_without_markup():
    assert statements(item(MARKED)) == {1: "Frost split: nine tiles", 2: "Frost split: no slates"}


def test_only_a_new_reading_changes_the_hash_of_a_score_of_claims():
    summac = registry.find("summac")

    def is_as_before(one):
        return one.digest(summac) == one.digest(replace(summac, reading=None))

    assert is_as_before(
        item("Frost split nine tiles (Lee, 2020).\n\nSalt split none.", source="Tiles split.")
    )
    assert not is_as_before(item("Frost split **nine** tiles.", source="Tiles split."))
    assert not is_as_before(item("Frost split nine tiles.", source=r"Of all tiles, 9\% split."))
    marked = item(MARKED, source="Tiles split.")
    whole = MetricInput(marked.paper, replace(marked.output, claims=(Span(0, len(MARKED)),)))
    assert whole.digest(summac) != marked.digest(summac)
