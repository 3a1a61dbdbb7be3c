"""`serve`: the annotation screen in a browser."""

from typing import Annotated

import typer

from sciread.cli.console import say, suggest, warn
from sciread.cli.options import StudyPath
from sciread.cli.team import parse_people

app = typer.Typer()


@app.command()
def serve(
    study: StudyPath,
    annotators: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="Who gets a link. Default: everyone with assignments."),
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="The address of a proxy in front of the server."),
    ] = None,
    max_connections: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many people may be connected at once.")
    ] = 16,
    links: Annotated[
        bool, typer.Option("--links", help="Print the links and exit. Works while serving.")
    ] = False,
    revoke: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="End these people's links and exit. Works while serving."),
    ] = None,
) -> None:
    """Let annotators work in a browser, each through a secret link. Needs the "serve" extra.

    Example: sciread serve study.db --annotators ana,ben
    """
    from sciread.workflows.team import serve as serving

    address = serving.ServerAddress(host, port, url)
    if revoke is not None:
        names = parse_people("--revoke", revoke)
        serving.revoke(study, names)
        say(f"Revoked: {', '.join(names)}. Open windows close within a second. The labels stay.")
        warn("For a new link:")
        suggest("serve", study, "--annotators", ",".join(names), "--links")
        return
    names = [] if annotators is None else parse_people("--annotators", annotators)
    if links:
        _print_links({name: address.link(secret) for name, secret in serving.invite(study, names).items()})
    else:
        serving.serve(study, names, address, max_connections, _print_links, warn)
        suggest("status", study)


def _print_links(links: dict[str, str]) -> None:
    width = max(map(len, links), default=0)
    for name, link in links.items():
        say(f"{name:<{width}}  {link}")
