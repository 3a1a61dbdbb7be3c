"""Any text as LaTeX that pdfLaTeX, XeLaTeX and LuaLaTeX set with no package, and how wide it will be."""

import re
import unicodedata
from functools import cache

from sciread.reports.renderers.layout import with_no_break_spaces
from sciread.text.display import printable


def _commands(table: str) -> dict[str, str]:
    """The command for each character, from words that are a character followed by its command's name."""
    return {word[0]: word[1:] for word in table.split()}


_MATH_COMMANDS = _commands(
    "αalpha βbeta γgamma δdelta εepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho σsigma "
    "τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi "
    "ΩOmega ×times ±pm ≤leq ≥geq ≈approx ≠neq →rightarrow ←leftarrow ↑uparrow ↓downarrow ↔leftrightarrow "
    "⇒Rightarrow ∞infty ·cdot ∈in ∼sim ∑Sigma √surd ÷div ∗ast ⋅cdot "
    "ϵepsilon ϑvartheta ϕphi ϖvarpi ϱvarrho ςvarsigma ℓell ∂partial ∇nabla ∏Pi ∫smallint ∀forall ∃exists ∅emptyset "
    "∉notin ⊂subset ⊆subseteq ⊃supset ⊇supseteq ∪cup ∩cap ∧wedge ∨vee ¬neg ≪ll ≫gg ≡equiv ≃simeq ∝propto ∓mp "
    "⊤top ⊥bot ⊕oplus ⊗otimes ⊙odot ∘circ ⋆star ⋯cdots ‖Vert ∥Vert ∣vert │vert ⟨langle ⟩rangle ⌊lfloor ⌋rfloor "
    "⌈lceil ⌉rceil ↦mapsto ⇐Leftarrow ⇔Leftrightarrow ‹langle ›rangle"
)
_TEXT_COMMANDS = _commands(
    "\\textbackslash ~textasciitilde ^textasciicircum <textless >textgreater |textbar …ldots •textbullet "
    "ßss øo ØO æae ÆAE œoe ŒOE łl ŁL ıi §S ¶P †dag ‡ddag °textdegree £pounds ©copyright"
)
_SYMBOLS = {
    **{character: "\\" + character for character in "_%&#{}$"},
    **{character: f"\\{name}{{}}" for character, name in _TEXT_COMMANDS.items()},
    **{character: f"$\\{name}$" for character, name in _MATH_COMMANDS.items()},
    "–": "--",
    "—": "---",
    "−": "$-$",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "\u2010": "-",
    "\u00a0": "~",
    "\u00ad": "\\-",
    "`": "{`}",
    '"': "''",
    "\n": " ",
    "²": "$^2$",
    "³": "$^3$",
    "′": "$'$",
    "˒": "\\textsuperscript{,}",
    "─": "--",
}
_ACCENTS = _commands(
    "\u0300` \u0301' \u0302^ \u0303~ \u0304= \u0306u \u0307. \u0308\" \u030ar \u030bH \u030cv \u0327c \u0323d"
)
_MATH_ACCENTS = _commands(
    "\u0302hat \u0303tilde \u0304bar \u0305overline \u0307dot \u0308ddot \u20d7vec \u0338not"
)
_SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}
_CHARACTER = re.compile(f"(?s).[{''.join(_MATH_ACCENTS)}]?")
"""With its accent, if it has one that Unicode does not join to it."""
_OPENING_QUOTE = re.compile(r'(?<![^\s(\[])"(?=\S)')
_MINUS = re.compile(r"(?<![^\s(\[,=])-(?=\.?\d)")
_LONG_WORD = re.compile(r"\S{13,}")
_ZERO_WIDTH_SPACE = "\u200b"


@cache
def _standard_latex(character: str) -> str | None:
    """The LaTeX for a character that the standard fonts have or can build."""
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isascii():
        return character
    if character == _ZERO_WIDTH_SPACE:
        return "\\allowbreak{}"
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks):
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    plain = unicodedata.normalize("NFKC", character)
    parts = [_standard_latex(part) for part in plain] if plain != character else [None]
    if None in parts:
        return None
    latex = "".join(map(str, parts))
    script = _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0])
    return f"\\{script}{{{latex}}}" if script else latex  # Or 10⁴ would be set as 104.


def _latex(text: str) -> str:
    return "".join(map(_character, _CHARACTER.findall(text)))


def _character(character: str) -> str:
    if len(character) > 1:
        base, accent = character[0], _MATH_ACCENTS[character[1]]
        if base in _MATH_COMMANDS:
            return f"$\\{accent}{{\\{_MATH_COMMANDS[base]}}}$"
        is_letter = base.isascii() and base.isalnum()
        return f"$\\{accent}{{{base}}}$" if is_letter else "".join(map(_character, character))
    known = _standard_latex(character)
    if known is not None:
        return known
    # pdfLaTeX would stop at it, so there it is set as its code point.
    return f"{{\\ifdefined\\Umathchar {character}\\else[U+{ord(character):04X}]\\fi}}\\allowbreak{{}}"


def _normalised(text: str) -> str:
    """The text in NFC, with no-break spaces, opening quotes and minus signs where they belong."""
    plain = with_no_break_spaces(unicodedata.normalize("NFC", printable(text)))
    return _MINUS.sub("−", _OPENING_QUOTE.sub("“", plain))


def _with_breaks(match: re.Match[str]) -> str:
    """A long word with break points after its punctuation, and between all letters of what is still long."""
    word = re.sub(r"[_/+=:,-](?=\S)", rf"\g<0>{_ZERO_WIDTH_SPACE}", match[0])
    pieces: list[str] = []
    for part in word.split(_ZERO_WIDTH_SPACE):
        max_length = 16 if part[1:].islower() else 12
        pieces += _CHARACTER.findall(part) if len(part) > max_length else [part]
    return _ZERO_WIDTH_SPACE.join(pieces)


def escape(text: str, breakable: bool = False) -> str:
    """Any text as LaTeX. With `breakable`, a long name or address may be broken over lines, without a hyphen."""
    text = _normalised(text)
    if breakable:
        text = _LONG_WORD.sub(_with_breaks, text)
    latex = _latex(text)
    if "--" in text:
        latex = "-{}".join(map(_latex, text.split("-")))
    # After \\ or a rule, [ and * would be read as part of that command.
    return "{}" + latex if latex.startswith(("[", "*")) else latex


def unbroken_parts(text: str) -> list[str]:
    """The stretches of a text that `escape(text, breakable=True)` keeps on one line."""
    return re.split(f"[ {_ZERO_WIDTH_SPACE}]", _LONG_WORD.sub(_with_breaks, _normalised(text)))


# In ems of Computer Modern at 9 points, rounded up. Times, which the ACL style uses, is narrower.
_WIDTHS_IN_EMS = {
    **dict.fromkeys("il.,:;'![]|`‘’", 0.29),
    **dict.fromkeys(" \xa0f-I", 0.37),
    **dict.fromkeys("jrst()", 0.41),
    **dict.fromkeys("cez", 0.46),
    **dict.fromkeys('0123456789ago/*_\\{}$?"“”–~^↑↓', 0.52),
    **dict.fromkeys("bdhknpquvxyJS", 0.58),
    **dict.fromkeys("w", 0.75),
    **dict.fromkeys("m%#", 0.86),
    **dict.fromkeys("MW—…→←↔⇒∞æÆœŒ©", 1.15),
}
_OTHER_EMS = 0.81
_CODE_POINT_EMS = 5.2
"""The width of "[U+6A21]", which stands for a character that the fonts lack."""
_BOLD_FACTOR = 1.16


@cache
def _ems(character: str) -> float:
    if _standard_latex(character) is None:
        return _CODE_POINT_EMS
    if character in _WIDTHS_IN_EMS or character in _SYMBOLS:
        return _WIDTHS_IN_EMS.get(character, _OTHER_EMS)
    parts = [part for part in unicodedata.normalize("NFKD", character) if not unicodedata.combining(part)]
    return sum(_WIDTHS_IN_EMS.get(part, _OTHER_EMS) for part in parts)


def text_width(text: str, size: float, bold: bool = False) -> float:
    """At most how many points wide a text is, at a font size in points."""
    return sum(map(_ems, _normalised(text))) * size * (_BOLD_FACTOR if bold else 1)
