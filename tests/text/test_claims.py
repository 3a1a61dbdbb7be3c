import hashlib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.text.claims import split_claims, split_plain_claims
from sciread.text.sentences import split_sentences

# A bar marks each place where a reader would split.
SENTENCES = [
    "Lee et al. (2020) prune experts. |We do not.",
    "This follows Lee et al. |We extend it.",
    "See Fig. 2 and Sec. 4.1 vs. Eq. 3 for more. |It holds, e.g. BERT gains 0.5 points.",
    "J. R. R. Tolkien and A. Smith met Dr. Who. |They left.",
    "It works (Lee et al., 2020; Kim, p. 3. Also Wu, 2019). |So do we.",
    "It works.[3] |It scales. [4, 5] |It is cheap. |[6] shows why.",
    "Details are in Appendix B. |Code is public.",
    "We test E. coli, S. aureus, etc. in the U.S. Army. |The U.S. |We stop at No. 5.",
    "The answer is no. |Models fail in 5 sec. |A second run helps.",
    "Is it robust? |Yes! |We ask “why?” and stop.",
    'He said "it works." |Nobody agreed.',
    "It beats the rest. |iCaRL does not. |k-NN fails. |3D data helps.",
    "Accuracy is 95.5. |Recall is lower.",
    "We use GPT-4o and Llama-2-7B. |Both fail at size n. |Larger ones pass.",
    "It is on example.org. |Results follow.|We conclude.",
    "paul was on for seven minutes . |andros scored 0.5 goals . |mr. lee et al . ( 2020 ) agreed .",
    "Paul left . |andros scored . |`` It is over . '' |He won .",
    "we follow lee et al. in fig. 2. |it works, e.g. on text. |we stop.",
    "我们提出了新方法。|准确率为95.5%！|他说：“很好。”|结束",
    "यह पहला वाक्य है। |यह दूसरा है।",
    "Sparse models route each token to the\nExperts in a layer and skip all the\nothers. |We prune them.",
    "A title without a stop\n|The text starts here.\n\n|a new paragraph",
    "First line.\r\n|Second line.",
    "An open bracket ( protects nothing. |The next sentence stands.",
    "It takes a while... and then ends. |Done.",
]


@pytest.mark.parametrize("marked", SENTENCES)
@pytest.mark.parametrize("split", [split_sentences, split_claims, split_plain_claims])
def test_splits_where_a_reader_would(split, marked):
    text = marked.replace("|", "")
    assert [text[start:end] for start, end in split(text)] == [each.strip() for each in marked.split("|")]


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("", []),
        (" \n...\n", []),
        ("# Title\nWe prune.\n## 2 Method\nIt works.", ["We prune.", "It works."]),
        ("**Introduction**\n\nWe prune.\n\n---\n\nIt works", ["We prune.", "It works"]),
        ("1. Introduction\nWe prune.\n\nA study\n=======\nIt works.", ["We prune.", "It works."]),
        ("**We prune half of the experts.**\nIt works.", ["**We prune half of the experts.**", "It works."]),
        (
            "We offer:\n- A model. It is small.\n* A test\n  of it\n• Code",
            ["We offer:", "A model. It is small.", "A test\n  of it", "Code"],
        ),
        (
            "1. We prune.\n2. We retrain.\n\nIt works. It is fast.",
            ["We prune.", "We retrain.", "It works.", "It is fast."],
        ),
        (
            "We (1) prune experts, (2) retrain the router, and (3) release code. It works.",
            ["We (1) prune experts", "retrain the router", "release code.", "It works."],
        ),
        ("(1) We prune. It is cheap. (2) We retrain.", ["We prune. It is cheap.", "We retrain."]),
        ("We add: (i) a model; (ii) a test.", ["We add: (i) a model", "a test."]),
        ("We add: 1) a model and 2) a test.", ["We add: 1) a model", "a test."]),
        ("1. We prune. 2. We retrain.", ["We prune.", "We retrain."]),
        ("• A model • A test", ["A model", "A test"]),
        ("贡献：（1）新模型；（2）新数据。", ["贡献：（1）新模型", "新数据。"]),
        ("Eq. (1) bounds the loss, and Eq. (2) the error.", None),
        ("Both (1) and (2) hold.", None),
        ("It rises (Table 1) and falls (Table 2) again.", None),
        ("1.1. Related work\nWe prune.\n2.5 GB is enough.", ["We prune.", "2.5 GB is enough."]),
        ("-5 degrees is cold.", None),
        ("Sure! Here is a short summary of the paper:\n\nWe prune.", ["We prune."]),
        ("Certainly!\nWe prune.", ["We prune."]),
        ("Here is the summary:", None),
        ("Here is why pruning works:\n- It is sparse.", ["Here is why pruning works:", "It is sparse."]),
        (
            "It works [1].\n\nReferences\n[1] A. Lee. Pruning. 2020.\n[2] B. Kim. Routing. 2021.",
            ["It works [1].", "[1] A. Lee. Pruning. 2020.", "[2] B. Kim. Routing. 2021."],
        ),
    ],
)
def test_the_plain_cut_of_lists_and_headings(text, claims):
    if claims is None:
        claims = [text]
    assert [text[start:end] for start, end in split_plain_claims(text)] == claims


PIECES = [
    *"aA1 .\n\r()[]#-*•:;,。!?\"'",
    "(1) ",
    "(2) ",
    "1. ",
    "2. ",
    "et al.",
    "We ",
    "Fig. ",
    " and ",
    "---",
    "é",
]
texts = st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | st.text()


@given(texts)
def test_sentences_keep_every_character(text):
    assert "".join("".join(text[a:b] for a, b in split_sentences(text)).split()) == "".join(text.split())


@given(texts)
def test_claims_are_ordered_trimmed_and_apart(text):
    last = 0
    for start, end in split_claims(text):
        assert last <= start < end <= len(text)
        assert text[start:end] == text[start:end].strip()
        last = end


@pytest.mark.parametrize(
    "first, second",
    [
        (shape.format(first), shape.format(second))
        for shape in ("({})", "( {} )", "{})")
        for first, second in [("1", "2"), ("a", "b"), ("i", "ii")]
    ]
    + [("1.", "2."), ("（1）", "（2）"), ("①", "②")],
)
def test_every_kind_of_marker_opens_an_inline_list(first, second):
    text = f"We give: {first} one data set; {second} one model"
    assert text[slice(*split_plain_claims(text)[-1])] == "one model"


def test_the_plain_cut_is_still_that_of_format_2():
    """Label sheets rest on its numbers. The digest is what d83eb42 gives for these texts."""
    rng = random.Random(0)
    pieces = [
        *PIECES,
        *(each.replace("|", "") + " " for each in SENTENCES),
        "\n- ",
        "\n\n",
        "**",
        "\nReferences\n",
    ]
    texts = ["".join(rng.choices(pieces, k=12)) for _ in range(3000)]
    cuts = [[tuple(span) for span in split_plain_claims(text)] for text in texts]
    assert hashlib.sha256(repr(cuts).encode()).hexdigest()[:16] == "4291101e936b2733"
