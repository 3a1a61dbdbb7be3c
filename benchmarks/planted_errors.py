"""Plant errors in sound sentences, and count how often a reason names the planted words.

The sentences are authors' own TL;DRs, checked against their abstracts, and the sentences of abstracts
and introductions, checked against the rest of their papers. Copies of the source are left out. Places to
plant are found with patterns of this file, not with the checks' own parsers, and nothing keeps a planted
number or name from also standing somewhere in the source.

    python -m benchmarks.planted_errors [--seed N] [--misses]
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.flag_data import DATA, claims_of, full_papers, rows
from benchmarks.plain_bm25 import PlainBM25
from sciread.flags.checks import Checker
from sciread.flags.evidence import SourceIndex
from sciread.flags.risk import make_flag
from sciread.records.flags import Flag
from sciread.records.papers import Paper, Work
from sciread.text.sources import SourcePart

DRAWS = 5
SMALL = re.split(" ", "zero one two three four five six seven eight nine ten eleven twelve")
NUMBER = re.compile(
    rf"(?<![\w.,-])(?<!\()(?:\d+(?:,\d{{3}})*(?:\.\d+)?(?=[KMBx]?(?![\w)]|[.,]\d))|(?:{'|'.join(SMALL[2:])})\b)"
)
POINTER = re.compile(r"(?:(?:Table|Figure|Fig\.|Section|Sec\.|Theorem|Eq\.|§) ?|\[[\d, ]*)\Z")
NAME = re.compile(r"(?<![\w-])[A-Za-z]+[A-Z][A-Za-z\d]*(?:-\d+)?(?![\w])")
OPPOSITES = {
    "improves": "degrades", "improve": "degrade", "outperforms": "underperforms", "better": "worse",
    "higher": "lower", "reduces": "increases", "reduce": "increase", "faster": "slower", "more": "less",
}  # fmt: skip


@dataclass
class Document:
    half: int
    parts: list[SourcePart]
    claims: list[str]
    related: tuple[Work, ...]

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts)


def squeezed(text: str) -> str:
    return re.sub(r"\W+", "", text.lower())


def document(index: int, parts: list[SourcePart], text: str, related) -> Document:
    source = squeezed(" ".join(part.text for part in parts))
    claims = [claim for claim in claims_of(text) if squeezed(claim) not in source]
    return Document(index % 2, parts, claims, tuple(related))


def tldrs(data: Path, works: list[Work], rng: random.Random) -> list[Document]:
    """SciTLDR has no related papers, so each gets five at random for citations to be checked against."""
    return [
        document(
            n,
            [SourcePart(name, row[name]) for name in ("title", "abstract")],
            row["tldr"],
            rng.sample(works, 5),
        )
        for n, row in enumerate(rows(data / "scitldr" / "papers.jsonl"))
    ]


def against_the_rest(papers: list[Paper], field: str) -> list[Document]:
    found = []
    for n, paper in enumerate(papers):
        text = getattr(paper, field)
        rest = paper.source.replace(paper.abstract, "").replace(text, "")
        found.append(
            document(
                n, [SourcePart("title", paper.title), SourcePart("source", rest)], text, paper.bibliography
            )
        )
    return found


def quantities(claim: str) -> Iterator[re.Match]:
    """The numbers of a claim, but for those of citations and those that point to a table or section."""
    for match in NUMBER.finditer(claim):
        if not POINTER.search(claim[: match.start()]) and not re.fullmatch(r"(19|20)\d\d", match.group()):
            yield match


def put(claim: str, match: re.Match, token: str) -> tuple[str, int, str]:
    return claim[: match.start()] + token + claim[match.end() :], match.start(), token


def changed(number: str, rng: random.Random) -> str:
    if number in SMALL:
        return rng.choice([word for word in SMALL[2:] if word != number])
    places = len(number.partition(".")[2])
    value = float(number.replace(",", ""))
    new = value * rng.choice([rng.uniform(0.5, 0.9), rng.uniform(1.1, 2)])
    text = f"{new:{',' * (',' in number)}.{places}f}"
    return text if text != number and new >= 10**-places else f"{value + rng.randint(1, 4):.{places}f}"


def errors(claim: str, source: str, names: list[str], works: list[Work], rng: random.Random) -> Iterator:
    """(kind, claim, offset, token). Only what the source has is replaced, so that the error is new."""
    for match in quantities(claim):
        if re.search(rf"\b{re.escape(match.group())}(?!\d)", source):
            yield from (("number", *put(claim, match, changed(match.group(), rng))) for _ in range(DRAWS))
    for match in NAME.finditer(claim):
        if match.group() in source and (other := rng.choice(names)).lower() not in claim.lower():
            yield "entity", *put(claim, match, other)
    author, year = rng.choice(works).authors[0].split()[-1], rng.randint(2012, 2024)
    styles = [f"({author} et al., {year})", f"({author}, {year})", f"as in {author} et al. ({year})"]
    citation = rng.choice([*styles, f"[{rng.randint(150, 199)}]"])
    token = citation if citation[0] == "[" else author
    planted = f"{claim.rstrip('.')} {citation}."
    yield "citation", planted, planted.rindex(token), token
    for match in re.finditer(rf"\b(?:{'|'.join(OPPOSITES)})\b", claim):
        if match.group() in source:
            yield "direction", *put(claim, match, OPPOSITES[match.group()])
    if match := re.search(r"\b(?:can|is|are)\b(?! not)", claim):
        yield "negation", *put(claim, match, match.group() + " not")


def rewrites(claim: str) -> Iterator[str]:
    """The claim with one number spelled or rounded otherwise."""
    for match in quantities(claim):
        number, rest = match.group(), claim[match.end() :]
        head, forms = claim[: match.start()], []
        if re.match("[KMBx]|-(third|quarter|fifth)", rest):
            forms += [number + " million"] * rest.startswith("M")
            rest = rest[1:]
        elif number in SMALL:
            forms.append(str(SMALL.index(number)))
        elif "," in number:
            forms.append(number.replace(",", ""))
        elif number.isdigit():
            forms += SMALL[int(number) : int(number) + 1]
            forms += [f"{int(number):,}"] * (int(number) > 2100)
        elif float(number) >= 1:
            forms += [f"{float(number):.{len(number.partition('.')[2]) - 1}f}", f"about {float(number):.0f}"]
        yield from (head + form + rest for form in forms if float(re.sub(r"[^\d.]", "", form) or 9) != 1)
        if rest.startswith("%"):
            yield from (head + number + form + rest[1:] for form in (" percent", " per cent", " %"))
        if rest.startswith(" million"):
            yield head + number + "M" + rest[8:]


def names_it(flag: Flag, kind: str, start: int, token: str) -> bool:
    if kind in ("direction", "negation"):
        return any(reason.kind == "negation" for reason in flag.reasons)
    return any(r.kind == kind and r.start < start + len(token) and start < r.end for r in flag.reasons)


def number_reasons(flag: Flag) -> int:
    return sum(reason.kind == "number" for reason in flag.reasons)


def measure(documents: list[Document], names, works, rng, misses: bool) -> dict[str, list[list[bool]]]:
    results = defaultdict(lambda: [[], []])
    for each in documents:
        checker, source = Checker(SourceIndex(each.parts, each.related)), each.text
        for claim in each.claims:
            sound = make_flag(checker.examine(claim))
            results["unchanged claim flagged"][each.half].append(sound.flagged)
            if misses and sound.flagged and each.half == 0:
                print(f"  sound: {claim}\n    {'; '.join(reason.text for reason in sound.reasons)}")
            for kind, planted, start, token in errors(claim, source, names, works, rng):
                flag = make_flag(checker.examine(planted))
                hit = names_it(flag, kind, start, token)
                results[f"{kind} named"][each.half].append(hit)
                results[f"{kind} flagged"][each.half].append(flag.flagged)
                if misses and not hit and each.half == 0 and each.related:
                    print(f"  missed {kind} {token}: {planted}")
            for rewritten in rewrites(claim):
                flag = make_flag(checker.examine(rewritten))
                added = number_reasons(flag) > number_reasons(sound) or flag.flagged > sound.flagged
                results["rewrite adds a flag"][each.half].append(added)
                if misses and added and each.half == 0:
                    print(f"  harmless: {rewritten}\n    {flag.reasons}")
    return results


def measure_credits(data: Path, rng: random.Random) -> None:
    """Each TL;DR cites its own paper, and then another, among five related papers on like subjects."""
    papers = rows(data / "scitldr" / "papers.jsonl")
    index, blamed = PlainBM25([row["abstract"] for row in papers]), {"its own": [], "another": []}
    for number, row in enumerate(papers):
        places = list(dict.fromkeys([number, *index.rank(row["abstract"], 5)]))[:5]
        related = [Work(papers[place]["title"], papers[place]["abstract"]) for place in places]
        parts = [SourcePart(f"related[{n}].abstract", work.abstract) for n, work in enumerate(related)]
        checker = Checker(SourceIndex(parts, related))
        for claim in claims_of(row["tldr"]):
            for name, cited in (("its own", 1), ("another", rng.randint(2, 5))):
                flag = make_flag(checker.examine(f"{claim.rstrip('.')} [{cited}]."))
                blamed[name].append(flag.flagged and any(each.kind == "citation" for each in flag.reasons))
    for name, hits in blamed.items():
        print(f"A TL;DR that cites {name} paper is flagged for that: {share(hits)}")


def share(hits: list[bool]) -> str:
    return f"{sum(hits) / len(hits):6.1%} of {len(hits):<5}" if hits else f"{'-':^15}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="print the failures of the tuning half")
    options = parser.parse_args()
    rng = random.Random(options.seed)
    acl = rows(options.data / "acl" / "papers.jsonl")
    works = [
        Work(row["title"], authors=tuple(row["authors"]), year=row["year"]) for row in acl if row["authors"]
    ]
    names = [name for row in acl for name in NAME.findall(row["title"])]
    numeric = [
        Document(n % 2, [SourcePart("abstract", row["abstract"])], claims, ())
        for n, row in enumerate(acl[:1500])
        if (claims := [claim for claim in claims_of(row["abstract"]) if NUMBER.search(claim)])
    ]
    papers = full_papers(options.data)
    sets = {
        "TL;DRs against abstracts": tldrs(options.data, works, rng),
        "Abstracts against full papers": against_the_rest(papers, "abstract"),
        "Introductions against the rest": against_the_rest(papers, "introduction"),
        "ACL abstracts against themselves": numeric,
    }
    targets = dict.fromkeys(("number named", "entity named", "citation named"), "90%")
    targets |= dict.fromkeys(("number flagged", "entity flagged", "citation flagged"), "")
    targets |= {
        "direction named": "",
        "negation named": "",
        "rewrite adds a flag": "0%",
        "unchanged claim flagged": "",
    }
    for title, documents in sets.items():
        copies = documents is numeric
        results = measure(documents, names, works, rng, options.misses)
        print(f"\n{title:34} {'tuning half':^15} {'held-out half':^15} {'all':^15} target")
        for name, target in targets.items():
            if not copies or name == "rewrite adds a flag":
                first, second = results[name]
                print(f"  {name:32} {share(first)} {share(second)} {share(first + second)} {target}")
    measure_credits(options.data, rng)


if __name__ == "__main__":
    main()
