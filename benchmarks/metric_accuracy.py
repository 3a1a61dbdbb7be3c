"""How each metric correlates with SummEval's experts, on a seeded part of it, by sciread's own commands.

The part has 4 of the 16 summaries of each of 30 articles, and the first of each article's 11 references.
With --whole, the metrics that need no model score all 1,600 summaries against all references.
It takes about 45 CPU-minutes, and goes on where it stopped if --folder is the same.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.metric_data import DATA, rows
from sciread import open_study
from sciread.models.embedder import MINILM

QUESTIONS = ("coherence", "consistency", "fluency", "relevance")
WITHOUT_MODELS = "lexical,surface"
WITH_MODELS = (
    "coverage,keyphrase_faithfulness,keyphrase_consistency,summac,perplexity,bertscore,bartscore,"
    "bartscore_recall,bartscore_source,embedding_similarity,contextual_relevance"
)
STAND_INS = {
    "embedding_similarity": MINILM,
    "contextual_relevance": "distilbert/distilroberta-base",
}


def sciread(*arguments):
    subprocess.run([sys.executable, "-m", "sciread", *map(str, arguments)], check=True, stdout=sys.stderr)


def part(papers, outputs):
    draw = random.Random(0)
    papers = [{**paper, "reference": paper["reference"][:1]} for paper in draw.sample(papers, 30)]
    groups = ([output for output in outputs if output["paper"] == paper["id"]] for paper in papers)
    return papers, [output for group in groups for output in draw.sample(group, 4)]


def build(study, papers, outputs):
    ids = {output["id"] for output in outputs}
    with (DATA / "summeval/labels.csv").open(encoding="utf-8") as file:
        labels = [label for label in csv.DictReader(file) if label["output"] in ids]
    for kind, found in (("papers", papers), ("outputs", outputs), ("labels", labels)):
        path = study.with_name(f"{kind}.jsonl")
        path.write_text("".join(json.dumps(row) + "\n" for row in found), encoding="utf-8")
        protocol = ("--protocol", DATA / "summeval/protocol.yaml") if kind == "outputs" else ()
        sciread("import", kind, study, path, *protocol)


def print_table(study):
    found = {
        (row["metric"], row["question"]): row
        for row in open_study(study).report()["correlations"]
        if (row["level"], row["statistic"]) == ("pooled", "spearman")
    }
    print("| Spearman, pooled | " + " | ".join(QUESTIONS) + " |\n" + "|---" * (1 + len(QUESTIONS)) + "|")
    for metric in dict.fromkeys(metric for metric, _ in found):
        cells = (found[metric, question] for question in QUESTIONS)
        print(f"| `{metric}` | " + " | ".join(map(cell, cells)) + " |")


def cell(row):
    if None in (row["value"], row["low"]):
        return "undefined" if row["value"] is None else f"{row['value']:.2f}"
    return "{value:.2f} [{low:.2f}, {high:.2f}]".format(**row)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keep the study here")
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--metrics", help="score only these")
    arguments = parser.parse_args()
    data = rows("summeval/papers.jsonl"), rows("summeval/outputs.jsonl")
    metrics = arguments.metrics or (WITHOUT_MODELS if arguments.whole else f"{WITHOUT_MODELS},{WITH_MODELS}")
    models = [f"--metric-model={name}={model}" for name, model in STAND_INS.items() if name in metrics]
    with tempfile.TemporaryDirectory() as spare:
        study = Path(arguments.folder or spare, "whole.db" if arguments.whole else "part.db")
        build(study, *(data if arguments.whole else part(*data)))
        sciread("score", study, "--metrics", metrics, *models, "--references", "mean")
        print_table(study)


if __name__ == "__main__":
    main()
