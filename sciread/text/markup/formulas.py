"""Finding formulas in a text, and telling them from prices and from escaped brackets."""

import re

from sciread.text.markup.findings import Findings
from sciread.text.markup.structure import Edit

MAX_FORMULA_CHARS = 2000
_ENVIRONMENTS = r"(?:equation|align|aligned|gather|multline|eqnarray|displaymath|math|cases|[pbv]?matrix)\*?"
_OPENING = re.compile(rf"\$\$?|\\[(\[]|\\begin\{{({_ENVIRONMENTS})\}}")
_CLOSING = {"$$": "$$", "$": "$", r"\(": r"\)", r"\[": r"\]"}
_WORDS_IN_COMMAND = re.compile(r"\\(?:text|math|mbox|operatorname|label)\w*\s*\{[^{}]*\}|\\[A-Za-z]+")
_PROSE = re.compile(
    r"[A-Za-z]{3}[,.;]?\s+[A-Za-z]{2,}[,.;]?\s+[A-Za-z]{2}|[a-z]{2}\.\s+[A-Z]|\n\s*\n|\]\(http"
)
_OPERATOR = re.compile(r"[=^_\\<>+\n]")
_FINAL_STOP = re.compile(r"\.(?:\s|\\\\|\\label\{[^{}]*\}|\\end\{[^{}]*\}|\\nonumber)*+\Z")
_BEFORE_LOWER_CASE = re.compile(r"\s++(?=[a-z])")


def read_formula(found: Findings, start: int, free_from: int) -> int | None:
    """Note the formula that starts here, if one does, and give its end. Nothing is noted since `free_from`."""
    text = found.text
    opening = _OPENING.match(text, start)
    if not opening:
        return None
    closing = _CLOSING.get(opening[0]) or f"\\end{{{opening[1]}}}"
    inner_end = text.find(closing, opening.end(), opening.end() + MAX_FORMULA_CHARS)
    while closing == "$" and inner_end > 0 and text[inner_end - 1] == "\\":
        inner_end = text.find(closing, inner_end + 1, opening.end() + MAX_FORMULA_CHARS)
    if inner_end < 0:
        return None
    latex, end = text[opening.end() : inner_end], inner_end + len(closing)
    if not latex.strip() or not _is_formula(opening[0], latex, text[start - 1 : start], text[end : end + 1]):
        return None
    is_displayed = opening[0] not in ("$", r"\(")
    before = text[free_from:start] if is_displayed else ""
    words_end = free_from + len(before.rstrip())
    if before.strip() and "\n" in text[words_end:start] and not _ends_heading(before.rstrip()):
        found.replace(Edit(words_end, start, "\n", " "))  # The sentence runs on into the formula.
    space = _BEFORE_LOWER_CASE.match(text, end) if is_displayed else None
    prose = "Formula." if _FINAL_STOP.search(latex[-80:]) and not space else "Formula"
    found.replace(Edit(start, end, latex, prose, is_latex=True), "maths")
    return found.replace(Edit(*space.span(), "\n", " ")) if space and "\n" in space[0] else end


def _ends_heading(text: str) -> bool:
    line = text[text.rfind("\n") + 1 :].lstrip()
    return line.startswith(("#", "|", "---", "===")) or (
        line[:2] == line[-2:] == "**" and line.count("**") == 2
    )


def _is_formula(opening: str, latex: str, before: str, after: str) -> bool:
    if opening.startswith(r"\begin"):
        return True
    if _PROSE.search(_WORDS_IN_COMMAND.sub("#", latex)):
        return False
    if opening == r"\[":
        return bool(_OPERATOR.search(latex)) and "](" not in latex[:200].replace("]((", "")
    if opening != "$":
        return True
    if before.isalnum() and latex[0] not in "^_\\{":  # "US$5", but "CO$_2$"
        return False
    if latex[0].isdigit() and re.search(" [A-Za-z]{2}", latex) and "\\" not in latex:  # "$4 for the KV$"
        return False
    if latex[0].isspace() or latex[-1].isspace():  # "$ 5 and $ 6", but "$ x = 1 $"
        return latex[0].isspace() and latex[-1].isspace() and bool(re.search(r"[=^_\\]", latex))
    return (
        not after.isdigit() or latex[0] == "\\" or not any(map(str.isdigit, latex))
    )  # "$5-$6", but "$\sim$5"
