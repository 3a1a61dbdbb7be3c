"""Reports that strain a renderer: wide, long, and with names that are markup in some format."""

import random

from sciread.reports.document import Cell, Forest, HeatMap, Paragraph, Points, Report, ReportSection, Table

NAMES = [
    "a_b%c&d#e",
    "{x}\\y~z^w$1$",
    "[sic] [/INST] *x*",
    "<b>bold</b> |pipe|",
    "<script>document.title='run'</script>",
    "=SUM(A1) \x1b[31mred",
    "Łukasz Müller Dvořák ą",
    "模型 🙂 κ≥0.5",
    "meta-llama/Meta-Llama-3.1-8B-Instruct-Turbo+few_shot_elaborate",
    "![x](y.png) `code` --flag",
    "W" * 70,
]
SYSTEMS = ["Mistral-7B-v0.3", "Llama-3.1-8B", "Qwen2-7B", "DeepSeek-R1"]


def figures(name, keys, columns, intervals=True, **more):
    generator = random.Random(name)
    rows = []
    for number, key in enumerate(keys):
        values = [generator.uniform(-0.2, 0.8) for _ in columns]
        rank = {0: "best", 1: "second"}.get(number)
        cells = [Cell(f"{v:.3f}", f"[{v - 0.1:.3f}, {v + 0.1:.3f}]" * intervals, rank) for v in values]
        rows.append([Cell(key), *cells])
    return Table(name, f"The {name} table", ["System", *columns], rows, "Means with 95% intervals.", **more)


def ordinary_tables():
    claim = "Removing half of the experts costs only 2.1 points of accuracy on three benchmarks (Lee, 2023)."
    evidence = "We find that removing half of them costs 1.2 points of accuracy on three benchmarks. " * 2
    return [
        figures("narrow", SYSTEMS, ["ROUGE-L"]),
        figures("systems", SYSTEMS, ["ROUGE-L", "BERTScore", "Share of claims supported"]),
        figures("eras", SYSTEMS, ["R-1", "R-2", "R-L"] * 2, False, groups=[("Pre-LLM", 3), ("Post-LLM", 3)]),
        figures("wide", SYSTEMS, [f"metric_{n}" for n in range(11)]),
        Table(
            "hallucinations",
            "Unsupported claims",
            ["Output", "System", "Claim", "Evidence"],
            [[Cell("p1"), Cell(s), Cell(claim, marks=[(40, 43)]), Cell(evidence)] for s in SYSTEMS[:2]],
            prose=True,
        ),
    ]


def awkward_tables():
    return [
        figures("names", NAMES, ["value"]),
        figures("headings", SYSTEMS[:2], NAMES, groups=[(NAMES[0], 5), (NAMES[8], 6)]),
        figures("long", [f"worker {n}" for n in range(200)], ["kappa", "alpha", "AC1"]),
        Table(
            "Names",
            " ".join(NAMES),
            ["Name", "Note"],
            [[Cell(n), Cell(n)] for n in NAMES],
            NAMES[1],
            prose=True,
        ),
        Table("../empty", "Nothing yet", ["System", "Value"], []),
    ]


def plots(names=SYSTEMS):
    generator = random.Random(1)
    grades = ["Unsupported", "Partial", "Supported"]
    cloud = {n: [(x := generator.random(), x + generator.gauss(0, 0.3)) for _ in range(30)] for n in names}
    pairs = [[generator.uniform(-1, 1) if n != m else None for n in names] for m in names]
    return [
        HeatMap(
            "confusion", "Confusion", grades, grades, [[0, 0, 0], [0, 10, 14], [0, 3, 196]], "count", "A", "B"
        ),
        HeatMap("correlations", "Correlations", names, names, pairs, "correlation"),
        Forest(
            "forest",
            "Systems",
            "Mean",
            [(n, i / 9, i / 9 - 0.1, i / 9 + 0.2) for i, n in enumerate(names)],
            0,
        ),
        Points("scatter", "ROUGE-L against people", "ROUGE-L", "Support", cloud),
    ]


def ordinary():
    findings = [
        Paragraph("Annotators agree on 92.4% of 223 claims (Cohen's κ 0.50 [0.30, 0.70]). " * 2, "finding"),
        Paragraph("Four systems are too few for a system-level correlation.", "warning"),
    ]
    sections = [
        ReportSection("findings", "Findings", findings),
        ReportSection("all", "Tables", [*ordinary_tables(), *plots()]),
    ]
    return Report("Report on intros.db", {}, sections)


def awkward():
    blocks = [*map(Paragraph, NAMES), *awkward_tables(), *plots(NAMES)]
    rows = [{"system": name, "value": -0.25, "low": None, "high": None, "n": 3} for name in NAMES]
    return Report(
        NAMES[0], {"systems": rows, "none": []}, [ReportSection("all", NAMES[1], blocks)], ["Only examples."]
    )
