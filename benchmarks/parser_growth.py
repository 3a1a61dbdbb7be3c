"""Whether the time of the text parsers grows faster than the text, on repetitive input made to trip them.

Each text is a prefix, a short unit repeated many times, and a suffix. Units are listed or drawn at random.
Some open a level of nesting, which is closed at the end.
A parser is timed on a text and on one 10 times as long. The ratio is about 10 if it is linear, 100 if quadratic.

    python -m benchmarks.parser_growth [--seed N] [--draws N]
"""

import argparse
import random
import time

from sciread.flags.checks import OutputClaims, examine_all
from sciread.flags.judge import find_quotation
from sciread.records.outputs import Output
from sciread.text.citations import find_citations
from sciread.text.claims import cut_text, read_claim, split_claims, split_plain_claims
from sciread.text.markup.maths import to_unicode
from sciread.text.markup.parsing import parse_source, parse_text
from sciread.text.numbers import find_numbers
from sciread.text.sentences import split_sentences
from sciread.text.sources import SourcePart
from sciread.text.statements import has_source_markup


def read_claims(text):
    output = Output("", "", text, split_claims(text))
    return [read_claim(output, number) for number in range(1, len(output.claims) + 1)]


CLAIM = "BERT is not significantly better than 3 of the first 12.5% in [1] (Lee et al., 2020)."
PARSERS = {
    "sentences": split_sentences,
    "markup": lambda text: parse_text(text).render(),
    "claims": read_claims,
    "plain claims": split_plain_claims,
    "citations": find_citations,
    "numbers": find_numbers,
    "checks of a source": lambda text: examine_all([OutputClaims([CLAIM], (SourcePart("source", text),))]),
    "quotation in a source": lambda text: find_quotation("a 1 a, Lee and BERT", [SourcePart("source", text)]),
}
UNITS = [
    *" \n.(1aA-*,#•", ". ", "A. ", "a. ", "1. ", "1,", "1.", "1,000", "(1) a, (2) b. ", "(1) a; ", "[1]", "[1-50]",
    ".[1]", "Lee, ", "Lee and ", "Lee et al. ", "(Lee, 2020; ", "2020, ", "van ", "one hundred ", "- a\n", "a\n",
    "Fig. ", "' ", "()", "BERT not 3 ", "。", "\r\n", "References\n", "a-",
    "*a ", "**a** ", "**A.** b. ", "_a", "[a](", "[a](http://b) ", "![", "[a](b \"", "$", "$a$ ", "$$", "$$a\n",
    "\\(", "`", "```\n",
    "```py\n", "<a ", "<!--", "<think>", "\n<think>", "</think>", "<n>", "<b>", "<p>", "<td>", "&", "%\n", "|a",
    "|a|b|\n|-|-|\n",
    "\\item ", "\\cite{a} ", "\\begin{equation}", "\\label", "A:\n", "# A\n", "a\n-\n", "[1] A.\n", "**A**\n", "A.¹ ",
    "• a: ", "Sure! ", "1. A. 2. B. ", "(A) - b. ",
]  # fmt: skip
NESTED = [
    ("> ", ""), ("- ", ""), ("1. ", ""), ("*a ", " a*"), ("**", "**"), ("[", "](http://b)"), ("(", ")"), ("<b>A. ",
    "</b>"),
    ("<ul><li>", "</ul>"), ("\\textbf{A b. ", "}"), ("\\cite{", "}"), ("\\begin{itemize}\\item a ", "\\end{itemize}"),
    ("$\\frac{", "}$"), ("\\section{", "}"),
]  # fmt: skip
"""What opens a level of nesting, and what closes it."""
PIECES = [
    *" \n.,;:()[]-*#%'\"•。aA13_`$\\{}<>|",
    "Lee",
    " et al.",
    "2020",
    "(1) ",
    "(2) ",
    " and ",
    "We ",
    "two ",
    "e.g.",
]
SHORT, FACTOR = 1_500, 10
NOTICEABLE = 0.004
"""Seconds. The ratio of two smaller times is mostly noise."""


def seconds(parser, text: str) -> float:
    for cached in (parse_text, parse_source, has_source_markup, cut_text, to_unicode):
        cached.cache_clear()
    start = time.process_time()
    parser(text)
    return time.process_time() - start


def growth(parser, shape: tuple[str, str, str, str], size: int, rounds: int) -> tuple[float, float]:
    """The ratio of the two times, and the longer text's time for each character."""
    prefix, unit, suffix, closing = shape
    counts = [each // len(unit + closing) for each in (size, size * FACTOR)]
    texts = [prefix + unit * count + suffix + closing * count for count in counts]
    short, long = (min(seconds(parser, text) for _ in range(rounds)) for text in texts)
    return long / max(short, NOTICEABLE / FACTOR), long / len(texts[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--draws", type=int, default=120)
    options = parser.parse_args()
    rng = random.Random(options.seed)

    def draw(least: int) -> str:
        return "".join(rng.choices(PIECES, k=rng.randint(least, 4)))

    shapes = [("We saw. A", unit, "x (2020).", "") for unit in UNITS]
    shapes += [("", opening, "We saw a.", closing) for opening, closing in NESTED]
    shapes += [(draw(0), draw(1), draw(0), "") for _ in range(options.draws)]
    print(f"{len(shapes)} texts{'worst ratio':>27}  linear  target  {'most µs a character':>20}  worst unit")
    for name, parse in PARSERS.items():
        first = {shape: growth(parse, shape, SHORT, 1) for shape in shapes}
        suspects = sorted(shapes, key=first.__getitem__)[-4:]
        again = {shape: growth(parse, shape, 4 * SHORT, 2) for shape in suspects}
        worst = max(again, key=again.__getitem__)
        slowest = 1e6 * max(each for _, each in [*first.values(), *again.values()])
        print(f"{name:25}{again[worst][0]:11.1f}{FACTOR:8}{2 * FACTOR:8}{slowest:22.1f}  {worst[1]!r}")


if __name__ == "__main__":
    main()
