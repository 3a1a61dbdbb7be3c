"""WordNet's synonyms, read from its database files wherever NLTK or the system put them.

NLTK cannot open the system's copy, and importing it costs each worker seconds and 200 MB.
"""

import os
import re
import sys
import zipfile
from functools import cache
from pathlib import Path

from sciread.errors import SciReadError

# WordNet's rules for finding a base form, each an ending and what replaces it.
_ENDINGS = {
    "noun": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "verb": "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "adj": "er> est> er>e est>e",
    "adv": "",
}
_INSTALL_HINT = (
    "METEOR needs WordNet. Run: python -m nltk.downloader wordnet (or: apt-get install wordnet-base)"
)


def nltk_data_folders() -> list[Path]:
    """The folders in which NLTK looks for its data."""
    roots = [*filter(None, os.environ.get("NLTK_DATA", "").split(os.pathsep))]
    roots += [f"{home}/nltk_data" for home in ("~", os.environ.get("APPDATA", "~"), sys.prefix)]
    roots += [
        f"{top}/{below}/nltk_data" for top in (sys.prefix, "/usr", "/usr/local") for below in ("share", "lib")
    ]
    return [Path(root).expanduser() for root in roots]


def _folder() -> Path | zipfile.Path | None:
    """Where WordNet's database is: $WNSEARCHDIR if set, else NLTK's folders and then the system's."""
    if named := os.environ.get("WNSEARCHDIR"):
        places = [Path(named)]
    else:
        names = ("corpora/wordnet", "corpora/wordnet.zip")
        places = [folder / name for folder in nltk_data_folders() for name in names]
        places.append(Path("/usr/share/wordnet"))
    for place in places:
        folder = zipfile.Path(place, "wordnet/") if zipfile.is_zipfile(place) else place
        if (folder / "data.adv").is_file():
            return folder
    return None


def install_hint() -> str:
    """How to install WordNet, or "" if it is there."""
    if _folder():
        return ""
    if named := os.environ.get("WNSEARCHDIR"):
        return f"$WNSEARCHDIR names {named}, which has no WordNet. Correct or unset it. {_INSTALL_HINT}"
    return _INSTALL_HINT


def _read(name: str) -> bytes:
    folder = _folder()
    if folder is None:
        raise SciReadError(install_hint())
    return (folder / name).read_bytes()


@cache
def version() -> str:
    found = re.search(rb"Word[Nn]et (\S+) Copyright", _read("data.adv"))
    return found[1].decode() if found else "unknown"


class _PartOfSpeech:
    """The words of one part of speech."""

    def __init__(self, name: str) -> None:
        self.endings = [rule.split(">") for rule in _ENDINGS[name].split()]
        self.data = _read(f"data.{name}")
        entries = (line.partition(" ") for line in _read(f"index.{name}").decode().splitlines())
        self.index = {word: rest for word, _, rest in entries if word}
        irregular = map(str.split, _read(f"{name}.exc").decode().splitlines())
        self.irregular = {words[0]: words[1:] for words in irregular}

    def synonyms(self, word: str) -> set[str]:
        bases = self.irregular.get(word)
        if bases is None:
            bases = [word.removesuffix(old) + new for old, new in self.endings if word.endswith(old)]
        found: set[str] = set()
        for form in self.index.keys() & {word, *bases}:
            entry = self.index[form].split()
            synset_count = int(entry[1])
            for offset in map(int, entry[-synset_count:]):
                fields = self.data[offset : self.data.index(b"|", offset)].decode().split()
                lemma_count = int(fields[3], 16)
                lemmas = fields[4 : 4 + 2 * lemma_count : 2]
                # An adjective may carry a marker, as in "galore(ip)".
                found.update(name.partition("(")[0] for name in lemmas)
        return found


@cache
def _parts_of_speech() -> list[_PartOfSpeech]:
    return [_PartOfSpeech(name) for name in _ENDINGS]


def synonyms(word: str) -> set[str]:
    """The names of the lemmas of all that NLTK's `wordnet.synsets(word)` finds."""
    return set().union(*(part.synonyms(word.lower()) for part in _parts_of_speech()))
