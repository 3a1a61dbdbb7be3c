"""The prompts: text files in `prompts/`, which a folder of the user's can replace or add to."""

import re
from collections.abc import Mapping
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import shell

BUILT_IN = Path(__file__).with_name("prompts")
SCIIG = "sciig"
"""The style that follows SciIG's code. The names of its prompts start with it."""
_REQUIRED_PLACEHOLDERS = {
    **{f"{n}-shot": {"paper", "examples"} for n in ("few", "one", "two", "three")},
    "validate-contributions": {"context", "items"},
}
# Braces after a LaTeX command, as in \cite{key}, are no placeholder.
_PLACEHOLDER = re.compile(r"\\[A-Za-z]+\{[a-z_]+\}|\{([a-z_]+)\}")

Templates = Mapping[str, str]


def load(folder: Path | None = None) -> Templates:
    """Each prompt by its file's name: the built-in ones, and over them those in the user's folder."""
    templates = {path.stem: _read(path) for path in sorted(BUILT_IN.glob("*.txt"))}
    if folder is None:
        return templates
    user_files = sorted(folder.glob("[!.]*.txt"))
    if not user_files:
        raise SciReadError(
            f"--prompts {folder}: no .txt files there. Get ours: sciread generate --copy-prompts {shell.quote(folder)}"
        )
    return templates | {path.stem.casefold(): _read(path) for path in user_files}


def copy_to(folder: Path) -> int:
    """Write the built-in prompts, leaving files that are there already. Returns how many were written."""
    folder.mkdir(parents=True, exist_ok=True)
    missing = [path for path in BUILT_IN.glob("*.txt") if not (folder / path.name).exists()]
    for path in missing:
        (folder / path.name).write_bytes(path.read_bytes())
    return len(missing)


def _read(path: Path) -> str:
    """The text of a prompt file, which must use exactly the placeholders that its name calls for."""
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise SciReadError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    required = _REQUIRED_PLACEHOLDERS.get(path.stem.casefold().removeprefix(f"{SCIIG}-"), {"paper"})
    used = set(_PLACEHOLDER.findall(text)) - {""}
    if used != required:
        unknown, missing = used - required, required - used
        fault = f"{{{min(unknown)}}} is not known" if unknown else f"{{{min(missing)}}} is missing"
        expected = " and ".join(f"{{{name}}}" for name in sorted(required))
        raise SciReadError(f"{path}: {fault}. This prompt takes {expected}.")
    return text
