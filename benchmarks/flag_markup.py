"""Flags for markup alone: each chat model's output is checked against its own readable text."""

from collections import Counter

from benchmarks.flag_data import DATA, rows
from sciread.flags.checks import OutputClaims, examine_all
from sciread.flags.risk import make_flag
from sciread.records.outputs import Output
from sciread.text.claims import split_claims
from sciread.text.markup.parsing import readable
from sciread.text.sources import SourcePart
from sciread.text.statements import read_statements


def main() -> None:
    texts = [row["output"] for path in sorted((DATA / "chat_text").glob("*.jsonl")) for row in rows(path)]
    outputs = [Output("", "", text, split_claims(text)) for text in texts]
    readings = {
        "as stored": lambda output: [output.text[start:end] for start, end in output.claims],
        "as read": read_statements,
    }
    for name, read in readings.items():
        jobs = [OutputClaims(read(each), (SourcePart("source", readable(each.text)),)) for each in outputs]
        flags = [make_flag(each) for claims in examine_all(jobs) for each in claims]
        kinds = Counter(flag.reasons[0].kind for flag in flags if flag.flagged)
        print(f"{name}: {kinds.total()} of {len(flags):,} claims in {len(outputs)} outputs, {dict(kinds)}")


if __name__ == "__main__":
    main()
