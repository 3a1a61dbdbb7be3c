"""Cutting an output into claims, and reading each claim with what it needs around it."""

from sciread.text.claims.citing import CitedWork, cited_works, work_named_in
from sciread.text.claims.cutting import Piece, cut_text, reference_entries, split_claims
from sciread.text.claims.plain import split_plain_claims
from sciread.text.claims.reading import Claim, read_claim, reference_claims

__all__ = [
    "CitedWork",
    "Claim",
    "Piece",
    "cited_works",
    "cut_text",
    "read_claim",
    "reference_claims",
    "reference_entries",
    "split_claims",
    "split_plain_claims",
    "work_named_in",
]
