"""LaTeX as Unicode. pylatexenc parses it and knows the symbols.

Its own conversion drops unknown commands and writes `\\frac{a+b}{c}` as "a+b/c". Here nothing is dropped, and
brackets keep the meaning.
"""

import logging
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

from sciread.text.sentences import word_set

_RAISED = dict(zip("0123456789+-−=()niTk,*′⊤", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿⁱᵀᵏ˒*′ᵀ", strict=True)) | {"∘": "°"}
_LOWERED = dict(zip("0123456789+-−=()aeoxijkmnt", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₑₒₓᵢⱼₖₘₙₜ", strict=True))
_SYMBOLS = {
    "|": "‖", "\\": "; ", "!": "", "quad": " ", "qquad": " ", "top": "⊤", "mid": "|", "prime": "′",
    "ne": "≠", "lt": "<", "gt": ">", "textless": "<", "textgreater": ">", "implies": "⇒", "iff": "⇔", "gets": "←",
    "land": "∧", "lor": "∨", "neg": "¬", "colon": ":", "coloneqq": "≔", "checkmark": "✓", "degree": "°", "S": "§",
    "euro": "€", "pounds": "£",
}  # fmt: skip
_SILENT = word_set(
    "left right big Big bigg Bigg bigl bigr Bigl Bigr displaystyle textstyle limits nolimits nonumber notag "
    "label rm bf it text textrm textbf textit texttt textsc textsf mbox mathrm mathbf mathit mathsf mathtt "
    "boldsymbol bm operatorname boxed ensuremath"
)
"""Commands that only choose a size or a font. A terminal's fonts seldom have the bold alphabets."""
_FUNCTIONS = word_set("log ln exp sin cos tan tanh max min arg argmax argmin sup inf lim det dim Pr mod")
_FRACTIONS = ("frac", "dfrac", "tfrac", "nicefrac")
_ACCENTS = {
    "hat": "\u0302", "widehat": "\u0302", "tilde": "\u0303", "widetilde": "\u0303", "bar": "\u0304",
    "overline": "\u0305", "dot": "\u0307", "ddot": "\u0308", "vec": "\u20d7", "not": "\u0338",
}  # fmt: skip
_RELATION = re.compile(r" ?([×≤≥≈≠≪≫∈→←⇒≡∝∉≉≢]\u0338?) ?")
_ALIGNMENT = re.compile(r"(?<!\\)&")
_SCRIPT = re.compile(
    r"\{,\}|(?<!\\)([_^])\s*(-?\d+|\\\w?frac(?:\{[^{}]*\}){2}|\\[A-Za-z]+(?:\{[^{}]*\})?)?|(?<!\\)%"
)
_ONE_FACTOR = re.compile(r"[\d.]+|.[\u0300-\u036f\u1d2c-\u1d6a\u2070-\u209c²³¹]*|\([^()]*\)")
_MAX_NESTING = 20


def raised(text: str) -> str:
    """A superscript: in raised characters where Unicode has them all, else after a caret."""
    return _script(text, "^", _RAISED)


def lowered(text: str) -> str:
    """A subscript: in lowered characters where Unicode has them all, else after an underscore."""
    return _script(text, "_", _LOWERED)


@lru_cache(4096)
def to_unicode(latex: str) -> str:
    """A formula or a symbol on one line. What cannot be parsed is given back as it is."""
    if not re.search(r"[\\{^_~&]", latex):
        return " ".join(latex.split())
    from pylatexenc.latexwalker import LatexWalker, LatexWalkerError

    steps = (-1 if mark in ("}", "\\end") else 1 for mark in re.findall(r"[{}]|\\begin|\\end", latex))
    if max(accumulate(steps), default=0) > _MAX_NESTING:
        return " ".join(latex.split())
    has_columns = "cases}" in latex or "matrix}" in latex
    marked = _SCRIPT.sub(_spelled_out, latex if has_columns else _ALIGNMENT.sub(" ", latex))
    try:
        nodes = LatexWalker(marked, _commands(), tolerant_parsing=False).get_latex_nodes()[0]
        return " ".join(_RELATION.sub(r" \1 ", unicodedata.normalize("NFC", _text_of(nodes))).split())
    except (LatexWalkerError, RecursionError):
        return " ".join(latex.split())


def is_symbol(command: str) -> bool:
    """Whether a command, named without its backslash, stands for a character by itself."""
    spec = _converter().latex_context.get_macro_spec(command)
    symbol = _SYMBOLS.get(command, spec and spec.simplify_repl)
    return isinstance(symbol, str) and len(symbol.strip()) == 1


def _spelled_out(match: re.Match[str]) -> str:
    """A script as a command with an argument, all of "10^23" raised as is meant; `%` and `{,}` as themselves."""
    if not match[1]:
        return r"\%" if match[0] == "%" else ","
    return (r"\sp " if match[1] == "^" else r"\sb ") + (f"{{{match[2]}}}" if match[2] else "")


@cache
def _commands() -> Any:
    from pylatexenc.latexwalker import get_default_latex_context_db
    from pylatexenc.macrospec import MacroSpec

    commands = get_default_latex_context_db()
    arguments = {"sp": "{", "sb": "{", "operatorname": "*{", "\\": ""} | dict.fromkeys(_FRACTIONS, "{{")
    arguments |= dict.fromkeys(_ACCENTS, "{")
    commands.add_context_category("formulas", [MacroSpec(*each) for each in arguments.items()], prepend=True)
    return commands


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)  # It would write over the screen.
    return LatexNodes2Text()


def _script(text: str, sign: str, characters: dict[str, str]) -> str:
    if all(character in characters for character in text.replace(" ", "")):
        return "".join(characters[character] for character in text.replace(" ", ""))
    return sign + (text if text.isalpha() else _bracketed(text))


def _bracketed(text: str) -> str:
    return text if _ONE_FACTOR.fullmatch(text) else f"({text})"


def _text_of(nodes: Sequence[Any]) -> str:
    from pylatexenc import latexwalker

    pieces: list[str] = []
    follows_unknown = False
    for node in nodes:
        if isinstance(node, latexwalker.LatexCharsNode):
            piece = node.chars
        elif isinstance(node, latexwalker.LatexMacroNode):
            piece = _command_text(node)
        elif isinstance(node, latexwalker.LatexSpecialsNode):
            piece = {"&": ", ", "~": " "}.get(node.specials_chars, node.specials_chars)
        else:
            piece = _text_of(getattr(node, "nodelist", ()))
        is_argument = follows_unknown and isinstance(node, latexwalker.LatexGroupNode)
        if is_argument:
            piece = f"{{{piece}}}"
        elif pieces and getattr(node, "macroname", "") in ("sp", "sb"):
            pieces[-1] = pieces[-1].rstrip()
        elif getattr(node, "macroname", "") in _FRACTIONS and pieces and pieces[-1][-1:].isalnum():
            piece = f" {piece}"  # Two and a half is not "21/2".
        elif pieces and pieces[-1].strip() in _FUNCTIONS and piece[:1].isalnum():
            piece = f" {piece}"
        follows_unknown = is_argument or piece.startswith("\\")
        pieces.append(piece)
    return "".join(pieces)


def _command_text(node: Any) -> str:
    name, space = node.macroname, node.macro_post_space
    given = [each for each in (node.nodeargd.argnlist if node.nodeargd else ()) if each is not None]
    arguments = [_text_of([each]).strip() for each in given]
    if name in ("sp", "sb") and arguments:
        return raised(arguments[0]) if name == "sp" else lowered(arguments[0])
    if name in _FRACTIONS and len(arguments) == 2:
        return "/".join(map(_bracketed, arguments)) + " "
    if name == "sqrt" and arguments:
        return "".join(map(raised, arguments[:-1])) + "√" + _bracketed(arguments[-1])
    if name in _ACCENTS and arguments:
        return "".join(character + _ACCENTS[name] for character in arguments[0])
    if name in _SILENT:
        return _text_of(given[-1:]) if name != "label" else ""
    if name in _SYMBOLS or name in _FUNCTIONS:
        return f"{_SYMBOLS.get(name, f' {name}')}{space}"
    known = _converter().latex_context.get_macro_spec(name)
    is_simple = (
        name not in _FRACTIONS
        and len(arguments) < 2
        and all(each.isalnum() and each.isascii() for each in arguments)
    )
    if known and is_simple and (text := _converter().macro_node_to_text(node)):
        return f"{text}{'' if arguments else space}"
    return f"\\{name}{''.join(f'{{{each}}}' for each in arguments) or space}"
