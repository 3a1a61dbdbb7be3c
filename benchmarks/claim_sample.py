"""A seeded sample of the claims of real chat text, to read one by one, and all that the cut left out.

It first prints how many claims each cut gives, and what each takes in processor time.

    python -m benchmarks.claim_sample [--seed N] [--size N] [--left-out]
"""

import argparse
import json
import random
import time
from pathlib import Path

from sciread.records.outputs import Output
from sciread.text.claims import cut_text, read_claim, split_claims, split_plain_claims
from sciread.text.display import one_line

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "chat_text"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--left-out", action="store_true", help="print the context in place of the sample")
    options = parser.parse_args()
    lines = [line for path in sorted(DATA.glob("*.jsonl")) for line in path.read_text("utf-8").splitlines()]
    texts = [json.loads(line)["output"] for line in lines]
    if not texts:
        parser.error(f"there is no chat text in {DATA}")
    split_claims("- *Loads* the parser.")
    thousands = sum(len(text.split()) for text in texts) / 1000
    for name, split in (("plain", split_plain_claims), ("structured", split_claims)):
        start = time.process_time()
        total = sum(len(split(text)) for text in texts)
        spent = 1000 * (time.process_time() - start) / thousands
        print(f"{name}: {total:,} claims of {len(texts)} outputs, {spent:.1f} ms for 1,000 words")
    if options.left_out:
        context = ((piece, text) for text in texts for piece in cut_text(text) if not piece.is_claim)
        print(
            *sorted({f"{piece.role}: {one_line(text[slice(*piece.span)], 300)}" for piece, text in context}),
            sep="\n",
        )
        return
    outputs = [Output("", "", text, split_claims(text)) for text in texts]
    claims = [read_claim(output, number) for output in outputs for number in range(1, len(output.claims) + 1)]
    for number, claim in enumerate(random.Random(options.seed).sample(claims, options.size), 1):
        print(number, "(entry)" if claim.is_reference else "", one_line(claim.whole.text, 600))


if __name__ == "__main__":
    main()
