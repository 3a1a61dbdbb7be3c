from datetime import date

import pytest

from sciread.records.papers import Paper
from sciread.text.eras import era_of, split_venue


@pytest.mark.parametrize(
    ("fields", "era", "basis"),
    [
        ({"era": "Post-LLM", "submitted": "2020-01-01"}, "post-llm", "given"),
        ({"era": " pre_llm "}, "pre-llm", "given"),
        ({"era": "preprint", "submitted": "2023-01-01"}, "post-llm", "submission date"),
        ({"submitted": "2022-11-29T23:59:00", "venue": "ICML", "year": 2023}, "pre-llm", "submission date"),
        ({"submitted": "2022-11-30"}, "post-llm", "submission date"),
        ({"submitted": "2022-12"}, "post-llm", "submission date"),
        ({"submitted": "2022-11"}, "unknown", ""),
        ({"submitted": "2022", "venue": "ICLR", "year": 2023}, "pre-llm", "venue deadline"),
        ({"year": 2019}, "unknown", ""),
        ({"venue": "ICLR"}, "unknown", ""),
        ({"venue": "Journal of Results", "year": 2024}, "unknown", ""),
        ({"venue": "ICLR 2023 Workshop on Agents"}, "unknown", ""),
    ],
)
def test_what_settles_the_era(fields, era, basis):
    assert era_of(Paper("p", **fields)) == (era, basis)


@pytest.mark.parametrize(
    ("era", "venues"),
    [
        # SciZoom's Table A2 first.
        ("pre-llm", "ICLR 2020,ICLR 2021,ICLR 2022,ICLR 2023,NeurIPS 2021,NeurIPS 2022"),
        ("post-llm", "NeurIPS 2023,NeurIPS 2025,ICLR 2024,ICLR 2025,ICML 2023,ICML 2025,EMNLP 2023"),
        (
            "pre-llm",
            "ICLR.cc/2023/Conference,iclr2023,nips 2017,EACL 2023,AAAI 2023,CVPR 2023,NAACL-HLT 2022",
        ),
        ("post-llm", "ACL 2023,Findings of EMNLP 2023,NAACL 2024,ICLR 2031"),
        (
            "pre-llm",
            "2023 Conference of the European Chapter of the Association for Computational Linguistics",
        ),
    ],
)
def test_venue_deadlines(era, venues):
    assert {era_of(Paper("p", venue=venue)) for venue in venues.split(",")} == {(era, "venue deadline")}


@pytest.mark.parametrize(
    ("boundary", "era"),
    [(date(2023, 5, 1), "post-llm"), (date(2023, 5, 15), "unknown"), (date(2023, 6, 1), "pre-llm")],
)
def test_a_date_moved_into_the_month_of_a_deadline_leaves_the_era_unknown(boundary, era):
    assert era_of(Paper("p", venue="NeurIPS", year=2023), boundary).name == era


def test_a_venue_is_named_without_its_year():
    assert split_venue("ICLR.cc/2023/Conference") == split_venue("ICLR 2023") == ("ICLR", 2023)
    assert split_venue("EMNLP") == ("EMNLP", None)
