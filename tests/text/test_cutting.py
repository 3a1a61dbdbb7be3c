import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sciread.records.outputs import Output
from sciread.records.papers import Work
from sciread.text.claims import (
    Piece,
    cited_works,
    cut_text,
    read_claim,
    reference_claims,
    split_claims,
    split_plain_claims,
)
from sciread.text.claims.plain_prose import is_sentence_on_each_line, plain_sentences
from sciread.text.markup.parsing import parse_text
from tests.text.markup_texts import marked_up_texts


def read(text, split=split_claims):
    output = Output("o", "p", text, split(text))
    return [read_claim(output, number) for number in range(1, len(output.claims) + 1)]


def judged(text):
    return [" ".join(claim.whole.text.split()) for claim in read(text)]


# Braces mark each claim, and `<<` and `>>` stand for braces of the text.
CUTS = [
    # Headings and labels
    "# Title\n{We prune.}\n\n**Our approach**\n{It works.}\n\nA study\n=====\n{It is fast.}",
    "1. Related Work\n\n{Moss is old.}\n\n1.1 Copper Strips [2]\n{They halve it.}",
    "Open problems\n\n{Nobody knows why north roofs suffer.}",
    "**The gap.** {Surveys ignore shade.}\n\n- **Speed**: {It runs in 3 ms.} {It is small.}",
    "{Moss grows.}\n\nOur approach. {We count.}",
    "\\section<<Method>>\n\\label<<m>>\n% plan\n\\paragraph<<Our approach.>> {We count~\\cite<<a.b>>.} {It works.}",
    "TL;DR: {We find moss.}",
    "**Quote:** {“We prune.”}\n**Context:** Section 2\n\n**Actors:** {In this study we asked roofers.}",
    "- {**Actors**: The people involved (e.g., roofers).}\n- {**Reach:** Good on roofs it has never seen.}",
    "{Moss grows.}\n\nReferences\n{[1] Moss}\n{[2] Rot}\n{[3] on slate}\nLet me know if this suits you!",
    "{MossNet: A network that finds moss.}",
    "- {**RoofSet**: Covers seven tasks.}\n- {**Data set:** RoofSet}\n- {**90% less moss**: copper strips work.}",
    "1. Moss Counts\n2. Roof Ages\n\n1. Moss Counts\n\n{We count.}\n\n2. Roof Ages\n\n{We date.}",
    # Headings that state something
    "{Moss grows.}\n\n{**Copper cuts growth by 90%**}\n\n{**Shade is the cause.**} {North roofs have more.}",
    "## {Larger Models Are More Robust}\n## {Dropout confuses small models}\n## {Copper Halves Growth}\n## Results",
    "## How MossNet Works\n## Limitations of Existing Methods\n## What is moss?\n## Time Series Models\n{We see.}",
    "{Paul was on for seven minutes}\n{Andros scored the equaliser}\n{England drew with Italy in Turin on Tuesday.}",
    "# {Only a heading}",
    # Talk
    "Sure! Below is a short introduction to your paper.\n\n{Moss grows.} I hope this helps!\n\n(Word count: 2)",
    "Based on the paper, here is a summary: {Moss grows.}",
    "I'll give you an overview.\n\n{Moss grows.}\n\nWould you like me to:\n- shorten it?\n- add more?",
    "{Moss grows.}\n\n---\n\n**Notes:**\n- I kept the citations.\n- The introduction has about 650 words.",
    "{Moss grows.}\n\n---\n\n{Copper halves it.}\n\n*Let me know what you think.*",
    "{I have built a text classifier.} {Here, I test it.}\n\n{I show that you can trust it.}",
    "{Here is a new way to find moss.} {' I 'm not sure that you know , ' he adds .}",
    "Great question — a fine paper. Let's see.\n\n{Moss grows.}\n\nHappy to say more. Good luck! 🚀",
    "{Moss grows.}\n\n> 💡 **Tip**: Add your own name.\n\nNote: {Shade was not measured.}\n\n{It spreads.}",
    "{Moss grows.}\n\n### Key Features of This Introduction\n1. It opens with a fact.\n2. It is short.",
    "{Moss grows.}\n\n## What this means for you\n- {Copper is cheap.}",
    "{Moss grows.}\n\n---\n\n{One owner wrote: “I can’t stop it.”}",
    "{Moss grows.} Does copper stop it? {Only partly.}\n\n**Keywords**: moss, roofs\n\nTable 1: Sites by age.",
    "### {No effect on leaks}\n{Shade works.[^1]}\n\n✅ **Bottom line:** {It is cheap.}",
    "- {**Collected roof samples:** This tests the cause.}\n\n{**H2:** The effect is stronger in cities.}",
    "# Summary: “Small Roofs Are Enough”\n**Title:** Moss Is Back\n\n**Adaptive retrieval.** {We look it up.}",
    "- {**No survival benefit.**} {We waited a year.}\n\n{**Leaks Declined**}\n\n{It ended.}",
    "- Arms were compared:\n  1. {**Control**}\n  2. {**Copper**}\n- {We measured again.}",
    "{Moss grows.}\n\nLet me know if you need more. {The trial had 400 roofs.}",
    "\\section<<A>>\n{On slate roofs in the north, it outperforms\nUNet by far.}",
    "Moss poses several problems:\n1. **Leaks:** {It lifts the slates.} {Rain gets in.}",
    "{Copper slows moss in several ways:}\n\n3.1 Ion Leaching\n\n{Rain carries the ions.}",
    # Lists
    "Our contributions are as follows:\n- {We propose MossNet.} {It is small.}\n• {We release\n  the code.}",
    "{We propose MossNet, a network for aerial photographs, and make the following contributions:}\n- {Code.}",
    "{Copper strips halve growth on wet slate roofs:}\n- {They leach ions.}",
    "{We ask (i) where moss grows, (ii) how fast, and (iii) why.} {We add: 1. a model; 2. a test.}",
    "We do two things: (1) {we prune}; and (2) {we retrain.} {It works.}",
    "(1) {We prune.} {It is cheap.} (2) {We retrain.}",
    "• {A model} • {A test}",
    "<ul><li>{We prune.} {It works.}</li><li>{We stop.}</li></ul>{One.}<br>{Two.}",
    # Formulas, code and citations
    "{We minimise:\n\n$$\nL = a. B\n- c\n$$\n\nwhere $a. B$ is small.} {It is convex.}",
    "{The loss is\n\\begin<<equation>>\nL = x.\n\\end<<equation>>}\n{It is convex.}",
    "{Call `a. B` first.}\n\n```python\nx = 1  # It is. So.\n```\n{It works.}",
    "```\n{Moss grows on old roofs.} {Copper stops most of it.}\n```",
    "{Copper stops it.4} {Rain matters.¹} {So does wind.<sup>2,3</sup>} {It is wet.[1][2]} {Fig.4 Shows it.}",
    "{“We prune.” (Abstract)} - {*This is the main idea.*}\n\n{“We stop.” (Results) - *Gives the end.*}",
    "<think>\nWas it 90? Let me see.\n</think>\n{Moss grows.}<n>{It spreads.}</s>",
    "<think>Was it 90?",
    "## 引言\n{苔藓损坏屋顶。}{我们提出新方法。}",
]  # fmt: skip


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("marked", CUTS)
def test_claims_are_the_statements_and_nothing_else(marked, line_end):
    def stored(text):
        return text.replace("<<", "{").replace(">>", "}").replace("\n", line_end)

    text = stored(re.sub("[{}]", "", marked))
    expected = [stored(claim) for claim in re.findall("{(.*?)}", marked, re.S)]
    assert [text[start:end] for start, end in split_claims(text)] == expected


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        (
            "These systems involve:\n\n- Face detection\n- Tracking",
            ["These systems involve: Face detection", "These systems involve: Tracking"],
        ),
        ("On slate, we find that:\n1. Moss grows faster.", ["On slate, we find that: Moss grows faster."]),
        (
            "Our contributions are:\n- We propose MossNet.\n- A new data set.",
            ["We propose MossNet.", "Our contributions are: A new data set."],
        ),
        ("2.1 Fusion\nCombining sensors to cut errors.", ["Fusion: Combining sensors to cut errors."]),
        ("We use:\n- Radar\n\n2. Missing Data\n\nIt is common.", ["We use: Radar", "It is common."]),
        ("1. **Aims**:\n   - Counts\n2. Dates too", ["Aims: Counts", "Dates too"]),
        ("• It is free of:\n\t+ Rot\n• It is cheap.", ["It is free of: Rot", "It is cheap."]),
        ("**Not shown:**\n- Moss harms slate.", ["Not shown: Moss harms slate."]),
        ("We aim to:\n\na. count; and\nb. date.", ["We aim to: count; and", "We aim to: date."]),
        ("Moss grows.\n\nDoes it harm? Only partly.", ["Moss grows.", "Does it harm? Only partly."]),
        ("| A | n |\n|-|-|\n| *Panel A* | |\n| Moss | 17<br>250 more |", ["A: Moss; n: 17; 250 more"]),
        ("\\begin{tabular}{ll}\n\\toprule\nA & B \\\\\n\\midrule\n1 & 2\n\\end{tabular}", ["A: 1; B: 2"]),
        (
            "- **Placebo:**\n  - Rot was 20%.\n- **Copper:** Rot was 12%.",
            ["Placebo: Rot was 20%.", "Copper: Rot was 12%."],
        ),
        (
            "Earlier work wrongly assumed that:\n1. Moss is rare. It is dry.",
            [
                "Earlier work wrongly assumed that: Moss is rare.",
                "Earlier work wrongly assumed that: It is dry.",
            ],
        ),
        ("## Risks\n- Rot\n\nIt is rare.\n\n- Leaks", ["Risks: Rot", "It is rare.", "Leaks"]),
        (
            "- Copper helps.\n  - on slate\n- Zinc fails.",
            ["Copper helps.", "Copper helps: on slate", "Zinc fails."],
        ),
        (
            "The authors conclude that:\n\nMoss is harmless.\n\nWe differ.",
            ["The authors conclude that: Moss is harmless.", "We differ."],
        ),
        (
            "| Cure | Effect |\n|-|-|\n| Copper | Halves it. Cheap. |\n| | None |",
            ["Cure: Copper; Effect: Halves it. Cheap.", "Effect: None"],
        ),
        (
            r"\begin{tabular}{ll} Model & Acc. \\ Ours & \textbf{95} \\ \end{tabular}",
            ["Model: Ours; Acc.: 95"],
        ),
        ("<table><tr><th>A</th><th>B</th></tr><tr><td>1</td><td>2</td></tr></table>", ["A: 1; B: 2"]),
    ],
)
def test_an_item_is_judged_with_its_stem_and_a_row_with_its_header(text, claims):
    assert judged(text) == claims


ENTRIES = [
    ["[1] A. Lee. Moss on roofs. 2020.", "[2] B. Kim. Copper. Roof Letters. 2021."],
    [
        "Lee, A., & Kim, B. (2020). Moss grows. *Roof Letters*, 3(1), 1-9.",
        "Wu, C. (2019). Copper. Slate Press.",
    ],
    ["Ann Lee and Bo Kim. 2020. Moss is green. In Roofs.", "Cy Wu. 2021. Copper. arXiv:2101.00001."],
    ["Lee A, Kim B. Moss on roofs. Roof Lett. 2020;3:1-9.", "Wu C, et al. Copper. Slate. 2019."],
    ["[1] vLLM: Fast serving. 2023.", "[2] mBERT. Many tongues. 2019."],
    ["[1] https://example.org/a", "[2] https://example.org/b"],
    ["[1] Moss is green. It grows.", "[2] Copper works. It is dear."],
]


@pytest.mark.parametrize("entries", ENTRIES)
@pytest.mark.parametrize("heading", ["", "Citations:\n", "## References\n", "**Weiterführendes**\n\n"])
@pytest.mark.parametrize("item", ["{}\n", "{}\n\n", "- {}\n"])
def test_an_entry_of_a_reference_list_stays_whole_under_any_heading_or_none(entries, heading, item):
    text = f"Moss grows.\n\n{heading}{''.join(map(item.format, entries))}\nSo we must act."
    output = Output("o", "p", text, split_claims(text))
    assert [text[start:end] for start, end in output.claims] == ["Moss grows.", *entries, "So we must act."]
    assert reference_claims(output) == {2, 3}


@pytest.mark.parametrize(
    "text",
    [
        "[1] used a model.\n[2] Lee et al. (2020) propose a fix.\n[3] Kim (2021) shows that it fails.",
        "- Lee, A. et al. (2020) showed that moss grows.\n- Kim and Wu (2021) found none.",
        "Kevin J. Anderson was born on March 27, 1962.\nJ. Smith, a roofer, met him in May, 2020.",
        "[^1]: The gain is $250 a roof.\n[^2]: It was measured twice.",
        "- **Lee et al. (2020)**: Boosting for roofs.\n- Kim and Wu (2021): Proposed a sparse model.",
        "## Sources\n- Rain is the main one.\n- Shade is another.",
        "## Data Sources\n- Aerial photographs of 2020\n- Surveys",
    ],
)
def test_sentences_about_works_are_no_entries(text):
    assert [claim.is_reference for claim in read(text)] in ([False] * 2, [False] * 3)


def test_claims_that_were_cut_elsewhere_are_read_too():
    text = "<think>\nWas it 90?\n</think>\n**Moss** grows.\n\nCitations:\n[1] A. Lee. Moss on roofs. 2020."
    claims = {claim.shown.text: claim.is_reference for claim in read(text, split_plain_claims)}
    assert claims["Was it 90?"] is claims["Moss grows."] is False
    assert claims["Moss on roofs."] is claims["2020."] is True


RELATED = [
    Work(
        "Copper strips on slate roofs", authors=("Bo Kim",), year=2021, label="copper", raw="arXiv:2101.00001"
    ),
    Work("Moss on old roofs", authors=("Ann Lee",), year=2020),
]
OWN_LIST = "\n\n[1] A. Lee. Moss on old roofs. 2020.\n[2] C. Wu. A paper that nobody has. 2019."


@pytest.mark.parametrize(
    ("text", "leads"),
    [
        ("It grows [1, 2].", [(None, 0), (None, 1)]),
        ("It grows [1, 2]." + OWN_LIST, [("[1] A", 1), ("[2] C", None)]),
        ("[This](https://arxiv.org/abs/2101.00001) shows it.", [(None, 0)]),
        ("It grows.¹" + OWN_LIST, [("[1] A", 1)]),
        ("It grows.2" + OWN_LIST, [("[2] C", None)]),
        ("It grows<sup>1</sup> on 3 m²." + OWN_LIST, [("[1] A", 1)]),
        ("It grows (Lee, 2020)." + OWN_LIST, [("[1] A", 1)]),
        ("It grows [2].\n\nReferences\n1. A. Lee. Rot. 2020.\n2. Moss on old roofs, 2020.", [("Moss ", 1)]),
        (r"It grows \citep{lee2020moss, copper, other}.", [(None, 1), (None, 0), (None, None)]),
        ("It grows \\cite{k}.\n\\bibitem{k} A. Lee. Moss on old roofs.", [("A. Le", 1)]),
        (
            "See [Moss on old roofs](http://example.org) and [this](https://arxiv.org/abs/2101.00001v2).",
            [(None, 1), (None, 0)],
        ),
        (
            "See [this](http://example.org/a).\n\n[1] http://example.org/b\n[2] http://example.org/a",
            [("[2] h", None)],
        ),
    ],
)
def test_citations_lead_to_the_outputs_own_list_and_the_related_papers(text, leads):
    found = cited_works(text, split_claims(text)[0], RELATED)
    assert [(cited.entry and text[slice(*cited.entry)][:5], cited.work) for cited in found] == leads


@settings(max_examples=500)
@given(marked_up_texts | st.text())
def test_any_text_is_cut_into_ordered_claims_that_can_be_read(text):
    claims, last = read(text), 0
    assert [claim.span for claim in claims] == [piece.span for piece in cut_text(text) if piece.is_claim]
    for start, end in (claim.span for claim in claims):
        assert last <= start < end <= len(text) and text[start:end] == text[start:end].strip()
        last = end
    for claim in claims + read(text, split_plain_claims):
        assert claim.shown.text.strip() and list(claim.whole.starts) == sorted(claim.whole.starts)
        assert all(claim.span.start <= cited.span.start for cited in cited_works(text, claim.span, RELATED))


@settings(max_examples=300)
@given(marked_up_texts)
def test_every_shown_word_is_in_a_claim_or_in_named_context(text):
    shown, pieces = parse_text(text).render(), cut_text(text)
    for word in re.finditer("moss|prune", shown.text):
        start, end = shown.to_stored(*word.span())
        assert any(piece.span.start <= start and end <= piece.span.end for piece in pieces)


LONG = "Moss grows on the roofs of nearly all the old houses that we saw in the north"
PROSE = [
    *(f"{LONG}. ", f"{LONG}.\n\n", f"{LONG.title()}.\n\n", f"{LONG} [1].", "\n\n", "\n", " "),
    *("Why? ", "Partly. ", "Note: ", "Sure! ", "Please ask. "),
    *("Our approach. ", "Table 1. ", "Lee, A. (2020). ", "[1] ", "(1) ", "(2) ", "I'll draft it. "),
]  # fmt: skip


def test_the_short_cut_for_plain_prose_gives_what_the_parser_gives():
    rng, taken = random.Random(0), 0
    for _ in range(3000):
        text = "".join(rng.choices(PROSE, [6, 12, *[1] * (len(PROSE) - 2)], k=rng.randint(1, 6))).strip()
        if sentences := plain_sentences(text):
            taken += "\n" in text
            assert cut_text(text) == [Piece(span, "statement") for span in sentences], text
    assert taken > 300


def test_lines_of_ordinary_sentences_have_no_stem_and_no_entry():
    rng, taken = random.Random(0), 0
    for _ in range(3000):
        weights = [6, 0, *[1] * (len(PROSE) - 2)]
        lines = ("".join(rng.choices(PROSE, weights, k=rng.randint(1, 3))).strip() for _ in range(2))
        if is_sentence_on_each_line(text := "\n".join(lines)):
            taken += 1
            assert not any(piece.stem or piece.role == "reference" for piece in cut_text(text)), text
    assert taken > 100


def outputs_of(path):
    return [json.loads(line)["output"] for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("name", ["scitldr", "summeval"])
def test_plain_prose_is_cut_as_the_plain_cut_does(shared, name):
    texts = [text for text in outputs_of(shared / f"data/{name}/outputs.jsonl") if isinstance(text, str)]
    differing = [text for text in texts if split_claims(text) != split_plain_claims(text)]
    # A remark in brackets after the last sentence is no claim of its own.
    assert len(texts) > 200 and all(text.endswith(")") for text in differing) and len(differing) < 2


@pytest.mark.parametrize("name", ["thinking", "tokens"])
def test_reasoning_and_tokens_change_no_claim(shared, name):
    for text in outputs_of(shared / f"cases/text/{name}.jsonl"):
        claims = [claim.lower().strip(" .") for claim in judged(text)]
        assert claims == ["shade raised growth by 12%", "copper halved it"]
