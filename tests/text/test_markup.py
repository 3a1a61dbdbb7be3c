import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sciread.text.markup.maths import to_unicode
from sciread.text.markup.parsing import has_markup, parse_source, parse_text, readable
from sciread.text.markup.set_aside import answer_text, find_set_aside
from tests.text.markup_texts import marked_up_texts


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("**Moss** grows *fast* on ~~tile~~ `slate`.", "Moss grows fast on tile slate."),
        (
            "See [the paper](https://example.org/a_(b)) or <https://example.org>.",
            "See the paper or https://example.org.",
        ),
        (r"It holds \[[Lee' 2020](http://example.org)\].", "It holds [Lee' 2020]."),
        ("# Title\n\n- a\n  1. b\n* c", "Title\n\n• a\n  1. b\n• c"),
        ("- 12% of roofs\n- 0.3", "• 12% of roofs\n- 0.3"),
        ("- >50% of roofs\n- - 0.5 loss", "• >50% of roofs\n• - 0.5 loss"),
        ("\\newcommand{\\ours}{MossNet}\n\\emph{\\ours{}} takes \\SI{3}{ms}.", "MossNet takes 3 ms."),
        ("> One\n> two.", "One\ntwo."),
        ("| A | B |\n|--|--|\n| 1 | $a|b$ | 3 |", "A │ B\n1 │ a|b │ 3"),
        ("<p>A&nbsp;&amp; <b>B</b></p><ul><li>CO<sub>2</sub></li></ul><!-- c -->", "A\xa0& B\n\n• CO₂"),
        (
            r"\emph{M\"uller}~\citep[p.~3]{a,b} gains 15\%---in ``all'' of \ref{t}.",
            "Müller [a, b, p. 3] gains 15%—in “all” of ‹t›.",
        ),
        ("\\section{A}\n% plan\n\\begin{enumerate}\n\\item b\n\\item c\n\\end{enumerate}", "A\n\n1. b\n2. c"),
        (r"\begin{tabular}{ll} A & B \\ \hline 1 & 2 \end{tabular}", "A │ B\n1 │ 2"),
        (r"With \(\alpha \le 10^{-3}\), CO$_2$ falls $\sim$5%.", "With α ≤ 10⁻³, CO₂ falls ∼5%."),
        ("```markdown\nMoss grows.\n```", "Moss grows."),
        ("```python\nx = a*b*c  # <b>$d$</b>\n```", "x = a*b*c  # <b>$d$</b>"),
        ("**R**oof **M**oss", "Roof Moss"),
        ("Moss grows.4 Rain helps.[^2]", "Moss grows.⁴ Rain helps.[2]"),
        ("<think>Hm.</think>\n\nMoss grows.</s>", "Moss grows."),
    ],
)
def test_markup_is_shown_as_its_reader_sees_it(stored, shown):
    assert readable(stored) == shown


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 or $10, and US$3-$4; the KV$ cache (KV$) is free.",
        "Take 2*3*4 or 2*x*3, f**k and b***h, at p < .05* or p < .01**.",
        "Use snake_case_names and x[i](t), with x<y and z>1, in C:\\alpha\\new.",
        "> 50% of roofs\n# of papers: 12",
        "`` It is over , '' he said of ` moss ' and ` rot ' .",
        "About ~5% -- or 50 % of them, as in Fig.4 Left and v1.2 Beta, on 3 m² of it.",
        "The <s> token, an <unk> and a \\method{} stay. We wrap it in <think> and </think> tags.",
        "It rose in\n2020. Then, as in Table\n3. It fell by 50\n% in a year.",
    ],
)
def test_what_only_looks_like_markup_is_shown_as_it_is(text):
    assert parse_text(text).render().text == text


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\frac{a+b}{c}", "(a+b)/c"),
        (r"1/\sqrt{NT} + \frac{1}{NT}", "1/√(NT) + 1/(NT)"),
        (r"x_\text{max} \not\in n^\frac{1}{2}", "xₘₐₓ ∉ n^(1/2)"),
        (r"L = \begin{cases}0 & x<1\\2 & x>1\end{cases}", "L = 0 , x<1; 2 , x>1"),
        (r"2\frac12", "2 1/2"),
        (r"\sqrt{x+1} \ne 10^23", "√(x+1) ≠ 10²³"),
        (r"\mathcal{L} = \sum_i \hat{x}_i^{q+1}", "ℒ = ∑ᵢ x̂ᵢ^(q+1)"),
        (r"\operatorname{KL}(p\|q) \not= 1{,}000", "KL(p‖q) ≠ 1,000"),
        (r"\binom{n}{k} + \mine{a}", r"\binom{n}{k} + \mine{a}"),
        (r"50% \text{ of } x", "50% of x"),
        (r"\frac{a}{", r"\frac{a}{"),
        ("{" * 500 + "x" + "}" * 500, "{" * 500 + "x" + "}" * 500),
    ],
)
def test_a_formula_keeps_its_meaning_in_unicode(latex, shown):
    assert to_unicode(latex) == shown


def test_nothing_of_a_source_is_set_aside():
    source = "BERT reads [CLS] A. [SEP]\nA trace ends thus: done.</think>\n% change in recall\n% Recall of all runs"
    assert parse_source(source).render().text == source != parse_text(source).render().text


def test_styles_lie_on_the_shown_words():
    shown = parse_text("## A\n***b*** \\textbf{c} [d](http://e) $f$ <i>g</i>").render()
    assert {(shown.text[start:end], style) for start, end, style in shown.styles} == {
        *[("A", "heading"), ("b", "bold"), ("b", "italic"), ("c", "bold")],
        *[("d", "link"), ("f", "maths"), ("g", "italic")],
    }


def test_emphasis_and_links_leave_the_text_that_markdown_it_leaves():
    rng, parser = random.Random(0), MarkdownIt().enable("strikethrough")
    pieces = [" a", " *b", " **c", " _d", " ~~e", "* ", "** ", "_ ", "~~ ", " [f", "](http://g) ", "."]
    for _ in range(500):
        text = "".join(["Go", *rng.choices(pieces, k=12), " z"])
        expected = "".join(token.content for token in parser.parseInline(text)[0].children)
        assert readable(text) == expected, text


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>Hm.</think>A.", "A."),
        ("Hm.\n</think>\n<tool_call>x</tool_call>\n</think>\n<answer>A.</answer>", "A."),
        ("<|im_start|>assistant\n<THINKING>Hm.</THINKING>\nA.<|im_end|>", "A."),
        ("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>A.", "A."),
        ("[THINK]Hm.[/THINK]A.", "A."),
        ("<think>Hm, and", ""),
        ("<pad> A.<n>b <n> c.</s><pad>", "A.\nb\nc."),
        ("<t> a . </t> <t> b . </t>", "a .\nb ."),
        ("[CLS] A. [SEP]<｜end▁of▁sentence｜>", "A."),
        ("We add a `<think>` tag, the [CLS] token and <unk> . ", None),
        (" A plain text.\n", None),
    ],
)
def test_reasoning_and_tokens_are_no_part_of_the_answer(text, answer):
    assert answer_text(text) == (text if answer is None else answer)
    assert bool(find_set_aside(text)) == (answer is not None)


@settings(max_examples=400)
@given(marked_up_texts | st.text(), st.data())
def test_shown_and_stored_offsets_hold_together_in_any_stretch(text, data):
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    for shown in parse_text(text).render(), parse_text(text).render(start, end):
        assert len(shown.text) == len(shown.starts) == len(shown.ends)
        assert list(shown.starts) == sorted(shown.starts) and list(shown.ends) == sorted(shown.ends)
        assert all(0 <= left < right <= len(shown.text) for left, right, _ in shown.styles)
        for place in range(len(shown.text)):
            left, right = shown.to_shown(*shown.to_stored(place, place + 1))
            assert left <= place < right
        for word in re.finditer("prune", shown.text):
            assert "prune" in text[slice(*shown.to_stored(*word.span()))]
    assert parse_text(text).shows_anything(start, end) == bool(
        parse_text(text).prose(start, end).text.strip()
    )
    assert all(start <= offset <= end for offset in [*shown.starts, *shown.ends])


WRAPPINGS = [
    *("**{}**", "*{}*", "[{}](http://x.org/w0)", "<b>{}</b>", "\\emph{{{}}}", "{} $x_1$", "{}&amp;\\% \\cite{{k}}"),
    *("\n\n- {}\n\n", "\n\n> {}\n\n", "\n\n## {}\n\n", "<p>{}</p>", "\n\n| {} |\n|-|\n\n", "<!-- w0 -->{}<n>"),
]  # fmt: skip


@given(st.lists(st.lists(st.sampled_from(WRAPPINGS), max_size=3), min_size=1, max_size=12))
def test_every_word_is_shown_once_and_leads_back_to_where_it_is_stored(wrappings):
    words = [f"w{number}w" for number in range(1, len(wrappings) + 1)]
    pieces = []
    for piece, layers in zip(words, wrappings, strict=True):
        for layer in layers:
            piece = layer.format(piece)
        pieces.append(piece)
    text = " ".join(pieces)
    shown = parse_text(text).render()
    assert re.findall(r"w\d+w", shown.text) == words
    for word in words:
        stored, place = text.index(word), shown.text.index(word)
        assert shown.to_stored(place, place + len(word)) == (stored, stored + len(word))
        assert shown.to_shown(stored, stored + len(word)) == (place, place + len(word))


@given(marked_up_texts)
def test_the_quick_test_for_markup_misses_none(text):
    assert has_markup(text) or parse_text(text).render().text.split() == text.split()


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("> ", ""), ("- ", ""), ("[", "](http://a)"), ("\\emph{", "}"), ("<b>", "</b>"), ("*a ", " a*")],
)
@pytest.mark.parametrize("depth", [15, 30, 3000])
def test_no_word_is_lost_in_deep_nesting(opening, closing, depth):
    assert "We prune" in readable(f"{opening * depth}We prune{closing * depth}")
