"""Shown and stored offsets hold together through any markup and any cut, in the real panes.

Every word of a drawn text is unique, so the screen alone tells which stored word it shows.
"""

import random
import re
from itertools import count, pairwise
from types import SimpleNamespace

import pytest

from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.text.claims import split_claims, split_plain_claims
from tests.support.builders import make_study
from tests.support.driving import annotating, saved

WORD = re.compile(r"[wW]\d{3}z")
INLINE = [
    *["{} {}"] * 4, "**{} {}**", "*{}* {}", "***{}** {}*", "[{} {}](https://example.org/a_b)", "<b>{}</b> {}",
    r"\textbf{{{} \emph{{{}}}}}", r"{} $\alpha_i \le \frac{{1}}{{2}}$ {}", "{} &amp; {}", "{} 漢字 {}", "{}\n{}",
    "{} `a b` {}", "{} ** {}", "{} <!-- unseen --> {}", r"{} \citep{{key}} {}", "~~{}~~ {}¹",
]  # fmt: skip
BLOCKS = [
    "{}. {}.", "## {}\n{}.", "**Label:** {}. {}.", "- {}\n  - {}", "Made of:\n\n9. {}\n10. {}.", "> {}. {}.",
    "{}:\n\n$$\nx^2. Y\n$$\n\nwhere {}.", "| A | B |\n|---|---|\n| {} | {} |", "<p>{}</p><p>{}</p>",
    "\\begin{{itemize}}\n\\item {}\n\\item {}\n\\end{{itemize}}", "{}.<n>{}.\n\n---", "{}: (1) {}; and (2) it is.",
]  # fmt: skip


def drawn_text(rng):
    numbers = count(100)

    def phrase():
        return rng.choice(INLINE).format(f"W{next(numbers)}z", f"w{next(numbers)}z")

    blocks = [rng.choice(BLOCKS).format(phrase(), phrase()) for _ in range(5)]
    return rng.choice(["", "<think>Is it so? No.</think>\n"]) + "\n\n".join(blocks)


def cut_anywhere(text, rng):
    """Claims as another tool might give them: at any blank, with gaps between."""
    blanks = sorted(rng.sample([match.start() for match in re.finditer(r"\s", text)], 9))
    return tuple(Span(a + 1, b) for a, b in pairwise(blanks) if text[a:b].strip() and rng.random() < 0.8)


def shown_words(user, pane):
    """Each word in a pane, with the stored offset that a click on it gives."""
    left, top, width, height = pane.region
    for y, strip in enumerate(user.app.screen._compositor.render_strips()[top : top + height]):
        row = strip.crop(left, left + width).text.replace("漢字", "....")
        for word in WORD.finditer(row):
            yield word[0], pane.stored_at(pane.spot_at(SimpleNamespace(x=word.start() + 2, y=y)))


@pytest.mark.parametrize("seed", range(6))
async def test_a_click_and_a_mark_give_the_stored_offsets_of_the_words_shown(tmp_path, seed):
    rng = random.Random(seed)
    cuts = [split_claims, split_plain_claims, lambda text: cut_anywhere(text, rng)] * 2
    papers = [Paper(f"p{number}", abstract=drawn_text(rng)) for number in range(len(cuts))]
    outputs = [
        Output(paper.id, paper.key, paper.abstract, cut(paper.abstract))
        for paper, cut in zip(papers, cuts, strict=True)
    ]
    study, chosen = make_study(tmp_path / "study.db", papers, outputs), {}
    async with annotating(study, size=(rng.choice([110, 140, 200]), 90)) as user:
        screen = user.app.screen
        for _ in outputs:
            output = user.session.item.output
            for _ in ("one view", "the other"):
                for pane in (screen.source, screen.output):
                    words = list(shown_words(user, pane))
                    assert [word for word, _ in words] == WORD.findall(output.text), output.text
                    for word, (key, offset) in words:
                        assert offset == output.text.index(word) + 2, output.text
                        claims = [n for n, (a, b) in enumerate(output.claims, 1) if a <= offset < b]
                        assert pane is screen.source or claims in ([], [key]), output.text
                numbers = re.findall(r"│[▶ ]· +(\d+) ", user.text)
                assert list(map(int, numbers)) == list(range(1, len(output.claims) + 1)), output.text
                await user.press("R")
            await user.press(*"j" * rng.randrange(len(output.claims)), *"R" * rng.randrange(2))
            await user.press("m", *"l" * rng.randrange(3), *"L" * rng.randrange(4))
            # The list of clauses shows the words again, where they are one.
            chosen[output.key] = [*dict.fromkeys(WORD.findall(user.text_in(lambda style: style.reverse)))]
            await user.press("1", "n")
    by_key = {output.key: output for output in outputs}
    marked = {}
    for label in saved(study):
        (mark,), output = label.spans, by_key[label.output]
        start, end = output.claims[label.claim - 1]
        assert start <= mark.start < mark.end <= end
        marked[output.key] = WORD.findall(output.text[mark.start : mark.end])
    assert marked == chosen
