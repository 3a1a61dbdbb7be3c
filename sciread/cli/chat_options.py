"""The options of every command that can use a chat model."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from sciread.cli.options import names
from sciread.conversation import ChatSettings

_DEFAULT = ChatSettings()


def _settings(
    *,
    endpoint: Annotated[
        str | None,
        typer.Option(
            "--endpoint",
            metavar="URL",
            envvar="SCIREAD_ENDPOINT",
            help="An OpenAI-compatible chat server. Text is sent there. Key: $SCIREAD_API_KEY.",
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="NAME", help="The chat model. Default: the server's only one."),
    ] = None,
    concurrency: Annotated[
        int, typer.Option("--concurrency", metavar="N", min=1, max=256, help="Chat requests at once.")
    ] = _DEFAULT.concurrency,
    context: Annotated[
        int | None,
        typer.Option(
            "--context",
            metavar="TOKENS",
            min=256,
            help="The chat model's context. Default: as its server says.",
        ),
    ] = None,
    max_tokens: Annotated[
        int | None,
        typer.Option(
            "--max-tokens",
            metavar="N",
            min=1,
            help="The cap on each reply. Raise it for a model that thinks.",
        ),
    ] = None,
    timeout: Annotated[
        float,
        typer.Option("--timeout", metavar="SECONDS", min=0.1, max=86400, help="How long one reply may take."),
    ] = _DEFAULT.timeout,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Ask again where the cached reply was unusable.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate the chat requests and tokens. Send and store nothing.")
    ] = False,
) -> ChatSettings:
    models = tuple(dict.fromkeys(names(",".join(model or ()))))
    return ChatSettings(
        endpoint or "", models, concurrency, context, max_tokens, timeout, retry_failed, dry_run
    )


def with_chat_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the chat options. It receives them as its keyword `chat`, a `ChatSettings`."""
    added = inspect.signature(_settings).parameters
    own = [
        each for each in inspect.signature(command, eval_str=True).parameters.values() if each.name != "chat"
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        chat = _settings(**{name: arguments.pop(name) for name in added})
        command(**arguments, chat=chat)

    parameters = [*own, *added.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
