"""The list of commands: the job that each belongs to, its module, and its line in `sciread --help`."""

from typing import Any, NamedTuple

from typer.core import TyperGroup


class Command(NamedTuple):
    module: str
    """The file in `sciread/cli/` that defines it."""
    summary: str


JOBS = {
    "Start": {
        "demo": Command("annotate", "Try it on a small invented study."),
        "import": Command("files", "Bring in papers, outputs, labels or scores."),
        "status": Command("team", "See what a study holds, and the next step."),
    },
    "Judge": {
        "annotate": Command("annotate", "Judge outputs beside their sources."),
        "review": Command("review", "Go through flags, a sample, or disagreements."),
        "compare": Command("review", "Read a paper's outputs side by side."),
        "claims": Command("claims", "See how outputs were cut, or cut them again."),
        "protocol": Command("annotate", "Print or change the questions; begin a round."),
    },
    "Work as a team": {
        "assign": Command("team", "Share the work out among annotators."),
        "pack": Command("team", "Make a small study to mail to one of them."),
        "merge": Command("team", "Bring the labels of packs back in."),
        "serve": Command("serve", "Let guests annotate in a browser."),
    },
    "Score automatically": {
        "score": Command("score", "Compute metrics, or ask an LLM judge."),
        "metrics": Command("score", "List the metrics and what each one needs."),
        "flag": Command("flag", "Give every claim a risk, reasons and evidence."),
    },
    "Get results": {
        "report": Command("report", "Agreement, systems and metrics, with intervals."),
        "results": Command("corpus", "Browse the report, and the items behind it."),
        "plan": Command("report", "See how many more papers and hours you need."),
        "export": Command("files", "Write out labels, outputs, scores and more."),
        "release": Command("release", "Write a folder to publish with your paper."),
    },
    "Build a corpus and its outputs": {
        "fetch": Command("papers", "Add papers from OpenReview or the ACL Anthology."),
        "papers": Command("papers", "Browse the papers, and check how they were read."),
        "resolve": Command("papers", "Find the works that each introduction cites."),
        "contributions": Command("generate", "Find each paper's list of contributions."),
        "generate": Command("generate", "Have chat models write introductions or summaries."),
        "corpus": Command("corpus", "Describe the papers: eras, phrases, hedging."),
    },
    "Keep a study safe": {
        "backup": Command("safety", "Copy it, even while people work in it."),
        "check": Command("safety", "Verify it, and rescue a damaged one."),
    },
}
COMMANDS = {name: command for commands in JOBS.values() for name, command in commands.items()}


class GroupedByJob(TyperGroup):
    """The top command, whose help lists the others under their jobs."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), each.summary) for name, each in commands.items()])
