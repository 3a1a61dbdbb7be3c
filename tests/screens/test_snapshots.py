"""The look of the main screens, as text and styles.

After a change that is meant, write them anew and read the difference:

    SCIREAD_UPDATE_SNAPSHOTS=1 pytest tests/screens/test_snapshots.py
"""

import os
from itertools import groupby
from pathlib import Path
from string import ascii_letters

import pytest

from sciread.readers.protocol import read_protocol
from sciread.records.flags import Flag, Passage, Reason
from sciread.records.labels import Mark
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.scope import Scope
from sciread.records.scores import Score
from sciread.screens.annotating.compare import CompareScreen
from sciread.store import flags, protocols, scores
from sciread.text.claims import split_claims
from sciread.workflows.annotating import review
from sciread.workflows.annotating.compare import Comparison
from sciread.workflows.study import connect
from tests.support.builders import label, make_study
from tests.support.driving import annotating, judging, showing

SNAPSHOTS = Path(__file__).with_name("snapshots")
ABSTRACT = "We study moss on 40 roofs. Shade raised growth by 12%.\n\nCopper strips cut growth by half."
PLAIN = "Moss was studied on 40 roofs. Shade raised its growth by 21%.\n\nCopper strips halve it."
CHAT = r"""<think>Was it 12 or 21?</think>
Sure! Here is a summary:

## Moss on roofs

**Setting.** Moss was studied on [40 roofs](https://example.org/roofs). Shade raised its *growth* by **21%** [1].

We treated the roofs with:

1. copper strips, at a rate of $\alpha \le \frac{1}{2}$ a metre of ridge;
   - Zinc was tried on `roof_7` only.
2. nothing at all.

| Treatment | Plots | Growth |
|---|---|---|
| Copper | 20 | halved |
| None | 8 | as before |

### References

[1] *Shade and the growth of moss* (2020).

Let me know if you would like more detail!"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    """One paper with a plain and a chat output. Their flags and evidence are given, so only the screens count."""
    for name in ("NO_COLOR", "SCIREAD_THEME"):
        monkeypatch.delenv(name, raising=False)
    paper = Paper("p", title="Moss on Roofs", abstract=ABSTRACT, reference=("Shade helps moss.",))
    texts = {"plain": PLAIN, "chat": CHAT}
    outputs = [Output(name, paper.key, text, split_claims(text), name) for name, text in texts.items()]
    mark = Mark(CHAT.index("21%"), CHAT.index("21%") + 3, "number")
    labels = [
        label(outputs[1], 2, "ben", "Unsupported", spans=(mark,), note="It is 12."),
        label(outputs[1], 2, "cy", "Partial"),
    ]
    path = make_study(tmp_path / "study.db", [paper], outputs, labels, "summary")
    start, end = ABSTRACT.index("Shade"), ABSTRACT.index("\n")
    evidence = (Passage("abstract", start, end, ABSTRACT[start:end]),)
    with connect(path) as store:
        for number, output in enumerate(outputs):
            at = output.claim_text(2).index("21%")
            reason = Reason("number", "21% is not in the source", at, at + 3)
            flags.put(store, [Flag(output.key, 2, 0.9, True, (reason,), evidence)])
            scores.put(store, [Score(output.key, "overlap", 0.25 * (number + 1))])
    return path


def picture(user):
    """The screen's text, then a letter for the style of each character, then what the letters stand for."""
    letters = {}

    def letter(character, style):
        words = [
            name for name in ("bold", "italic", "underline", "strike", "reverse") if getattr(style, name)
        ]
        is_blank = character == " " and not (style.underline or style.reverse)
        look = [*([] if is_blank else [*words, style.color.name]), "on", style.bgcolor.name]
        return letters.setdefault(" ".join(look), f".{ascii_letters}"[len(letters) % 53])

    rows = [[letter(*cell) for cell in row] for row in user.cells]
    styles = [" ".join(f"{each}{len(list(run))}" for each, run in groupby(row)) for row in rows]
    legend = [f"{each} {look}" for look, each in letters.items()]
    return "\n".join([*map(str.rstrip, user.text.split("\n")), "", *styles, "", *legend, ""])


async def check(user, name):
    path = SNAPSHOTS / f"{name}.txt"
    await user.press()
    if os.environ.get("SCIREAD_UPDATE_SNAPSHOTS"):
        path.write_text(picture(user), encoding="utf-8")
    assert picture(user) == path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "system", "size", "keys"),
    [
        ("plain", "plain", (120, 32), ""),
        ("chat", "chat", (160, 36), ""),
        ("chat-narrow", "chat", (80, 24), ""),
        ("chat-raw", "chat", (160, 45), "R"),
    ],
)
async def test_the_annotation_screen(study, name, system, size, keys):
    async with annotating(study, size=size, scope=Scope([("system", system)])) as user:
        await user.press("s", *keys)
        await user.until(lambda: "evidence 1 of 1" in user.text and "✓" in user.text)
        await check(user, name)


@pytest.mark.parametrize(
    ("name", "keys", "wanted"),
    [("preference", ["tab"], "Copper strips cut"), ("coverage", [], "evidence 1 of")],
)
async def test_the_other_kinds_of_unit(study, name, keys, wanted):
    with connect(study) as store:
        protocols.put(store, read_protocol(name))
    scope = Scope([("system", "chat")] * (name == "coverage"))
    async with annotating(study, size=(120, 40), scope=scope) as user:
        await user.press(*keys)
        await user.sees(wanted)
        await check(user, name)


async def test_a_review(study):
    async with judging(review.disagreements(study, "lead"), (140, 32)) as user:
        await user.sees("evidence 1 of 1")
        await check(user, "review")


async def test_a_comparison(study):
    async with showing(CompareScreen(Comparison(study, "lead")), (120, 40)) as user:
        await user.sees("Copper strips halve it.")
        await check(user, "compare")
