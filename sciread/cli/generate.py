"""`contributions` and `generate`: finding what papers contribute, and having chat models write outputs."""

from pathlib import Path
from typing import Annotated

import typer

from sciread.cli import options
from sciread.cli.chat_options import with_chat_options
from sciread.cli.console import resumable_progress, say, suggest, warn
from sciread.conversation import ChatSettings
from sciread.errors import SciReadError
from sciread.text.display import count

app = typer.Typer()

Prompts = Annotated[
    Path | None,
    typer.Option("--prompts", metavar="FOLDER", help="Text files that replace the prompts of the same name."),
]


def _split_names(given: list[str] | None) -> list[str]:
    """The names in an option that may be repeated, and may hold several with commas."""
    return options.names(",".join(given or ()))


def _copy_prompts(folder: Path | None) -> None:
    if folder is not None:
        from sciread.workflows.pipeline.generate import copy_prompts

        say(f"Wrote {count(copy_prompts(folder), 'prompt')} to {folder}. Use them with --prompts.")
        raise typer.Exit


@app.command()
@with_chat_options
def contributions(
    study: options.StudyPath,
    where: options.Where = None,
    as_outputs: Annotated[
        bool,
        typer.Option(
            "--as-outputs", help="Find nothing, but put the stored contributions before annotators."
        ),
    ] = False,
    protocol: options.ProtocolName = None,
    prompts: Prompts = None,
    *,
    chat: ChatSettings,
) -> None:
    """Find each paper's list of contributions.

    Takes the authors' own list where they give one. With --endpoint a chat model checks that list, and
    writes one for the other papers. The origin is kept as contrib_source.

    \b
    Example: sciread contributions study.db --endpoint http://localhost:8000/v1
             sciread contributions study.db --as-outputs --where contrib_source=llm_generated
    """
    from sciread.workflows.pipeline.contributions import add_as_outputs, find_contributions

    scope = options.scope(where)
    if as_outputs:
        if chat.dry_run:
            raise SciReadError("--dry-run estimates chat requests, and --as-outputs makes none. Drop one.")
        with resumable_progress("Adding outputs") as progress:
            added = add_as_outputs(study, scope, protocol, progress)
        already = f"; {added.already:,} were there already" if added.already else ""
        say(f"Added {count(added.new, 'output')}{already}.")
        suggest("annotate", study)
        return
    if protocol:
        raise SciReadError("--protocol goes with --as-outputs.")
    with resumable_progress("Finding contributions") as progress:
        found = find_contributions(study, scope, chat, prompts, warn, progress)
    if not chat.dry_run:
        kinds = ", ".join(f"{number:,} {origin}" for origin, number in sorted(found.origins.items()))
        already = f"; {found.already:,} had them already" if found.already else ""
        by_origin = f" ({kinds})" if kinds else ""
        say(f"Contributions for {count(found.origins.total(), 'paper')}{by_origin}{already}.")
    for line in found.skipped.lines("Left out") + found.failed.lines("Failed"):
        warn(line)
    if found.skipped.counts and not chat.wanted:
        warn("With --endpoint, a chat model writes the missing lists.")
    if found.origins or found.already:
        suggest("contributions", study, "--as-outputs")
    elif found.failed.counts:
        raise typer.Exit(1)


@app.command()
@with_chat_options
def generate(
    study: options.StudyPath,
    task: Annotated[
        list[str] | None,
        typer.Option(
            "--task", metavar="NAME,...", help="introduction (default), abstract, contributions, tldr."
        ),
    ] = None,
    strategy: Annotated[
        list[str] | None,
        typer.Option(
            "--strategy",
            metavar="NAME,...",
            help="For introductions: short, medium, elaborate (default), one-shot, two-shot, three-shot, "
            "autocot, all, or a file's name in --prompts.",
        ),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option(
            "--inputs",
            metavar="NAME,...",
            help="What the model reads: title, abstract (with the title), related (with both; default for "
            "introductions), full (default for the other tasks).",
        ),
    ] = None,
    style: Annotated[
        str,
        typer.Option(
            "--style",
            metavar="sciig",
            help="Build the prompts as SciIG's code does: complete related papers only, shuffled, under their "
            "keys, and new examples for each paper.",
        ),
    ] = "",
    where: options.Where = None,
    examples: Annotated[
        list[str] | None,
        typer.Option(
            "--examples",
            metavar="ID,...",
            help="The few-shot example papers, by id or as FIELD=VALUE. Default: a seeded draw.",
        ),
    ] = None,
    unresolved: Annotated[
        bool,
        typer.Option("--unresolved", help="Keep unresolved related papers, and papers with none resolved."),
    ] = False,
    temperature: Annotated[
        float | None,
        typer.Option(
            "--temperature", metavar="T", min=0, max=2, help="Default: 0.7 for introductions, else 0."
        ),
    ] = None,
    top_p: Annotated[
        float | None,
        typer.Option("--top-p", metavar="P", min=0, max=1, help="Default: 0.95 for introductions, else 1."),
    ] = None,
    seed: options.Seed = 0,
    tag: Annotated[
        str, typer.Option("--tag", metavar="NAME", help="Added to the systems' names, to tell set-ups apart.")
    ] = "",
    protocol: options.ProtocolName = None,
    prompts: Prompts = None,
    copy_prompts: Annotated[
        Path | None,
        typer.Option(
            "--copy-prompts",
            metavar="FOLDER",
            callback=_copy_prompts,
            is_eager=True,
            help="Write the built-in prompts there to edit, and stop.",
        ),
    ] = None,
    *,
    chat: ChatSettings,
) -> None:
    """Have chat models write introductions or summaries of the papers.

    Each model writes once for each paper, task, strategy and choice of inputs; --model takes a list too.
    Run it again to go on after a stop. Try --dry-run first. Then score the outputs with `sciread score`.

    \b
    Example: sciread generate study.db --endpoint http://localhost:8000/v1 \\
                 --model llama,gemma --strategy elaborate,three-shot
    """
    from sciread.workflows.pipeline import generate as workflow

    generate_options = workflow.GenerateOptions(
        tasks=_split_names(task),
        strategies=_split_names(strategy),
        inputs=_split_names(inputs),
        examples=_split_names(examples),
        unresolved=unresolved,
        prompts=prompts,
        temperature=temperature,
        top_p=top_p,
        seed=seed,
        tag=tag,
        style=style,
    )
    with resumable_progress("Generating") as progress:
        result = workflow.generate(
            study, options.scope(where), generate_options, chat, warn, progress, protocol
        )
    if not chat.dry_run:
        say("\n".join(result.summary()))
    for line in result.warnings():
        warn(line)
    if chat.dry_run:
        return
    if not result.written and not result.already:
        raise typer.Exit(1)
    suggest("score", study)
