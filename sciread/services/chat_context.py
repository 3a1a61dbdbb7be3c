"""Noticing that a server lost part of a prompt without saying so, as Ollama does.

It cuts a prompt that is over its context, to the context or to half of it, and it drops the prompt's start
when a reply fills the context. Only its token counts give either away. A probe, which is a longer prompt with
a one-token cap, settles a doubtful count.
"""

from collections.abc import Callable
from dataclasses import replace

from sciread.conversation import ChatRequest, Reply, estimate_tokens
from sciread.services.chat_replies import RAISE_CONTEXT, Completion, silently_cut_reply

_MIN_CONTEXT_TOKENS = 256
_FILLER = " and"
"""One token, for any tokenizer."""
_PROBE_WORDS = 32
_LONG_PROMPT_WORDS = 1500
_MIN_TOKENS_PER_WORD = 0.8
_MIN_SHARE_OF_ESTIMATE = 0.7
_MIN_TOKENS_TO_PROBE = 2000
_USUAL_CONTEXT = 4096
_OLLAMA_FINGERPRINT = "fp_ollama"


def passes_usual_context(completion: Completion) -> bool:
    """Whether the reply grew past 4,096 tokens, or a double of that, which its prompt had stayed under."""
    read = completion["prompt_tokens"] or 0
    total = read + (completion["completion_tokens"] or 0)
    return read > 0 and total > _USUAL_CONTEXT and read.bit_length() < (total - 1).bit_length()


def is_from_ollama(completion: Completion) -> bool:
    return completion["fingerprint"] == _OLLAMA_FINGERPRINT


class ContextWatch:
    """What a run has learnt of how much one model reads."""

    def __init__(
        self,
        send: Callable[[ChatRequest], Completion | Reply],
        notify: Callable[[str], None],
        is_context_given: bool,
    ) -> None:
        self._send, self._notify, self._is_context_given = send, notify, is_context_given
        self._context: int | None = None
        """Known once the server has lost something."""
        self._most_read = 0
        self._lowest_share = 1.0
        """Of the estimate, among the counts of prompts that were read whole. Some languages always count low."""

    def sure_loss(self, request: ChatRequest) -> Reply | None:
        """The failure of a request that is known to be too long, and need not be sent."""
        if self._context and estimate_tokens(request.system + request.prompt) > self._context:
            return silently_cut_reply(request, self._context)
        return None

    def check(self, request: ChatRequest, completion: Completion) -> None:
        """Note in a completion whether its prompt was dropped in part or shifted out, and at what context."""
        read, written = completion["prompt_tokens"] or 0, completion["completion_tokens"] or 0
        completion["dropped"] = self._was_cut(request, read)
        if completion["dropped"]:
            self._context = self._context or self._context_behind(request, read)
        elif not self._context and self._may_have_shifted(completion, read + written):
            self._context = self._context_below(request, read, read + written)
        is_lost = completion["dropped"] or (self._context and read + written > self._context)
        completion["context"] = self._context if is_lost else None
        if is_lost:
            self._notify(
                f"The server silently drops the start of a prompt for {request.model} when prompt and reply "
                f"pass {self._context:,} tokens. Such replies are not used, and the input is cut to fit. "
                f"To have more read, {RAISE_CONTEXT} and add --retry-failed."
            )

    def _was_cut(self, request: ChatRequest, read: int) -> bool:
        text = request.system + request.prompt
        words, share = len(text.split()), read / max(estimate_tokens(text), 1)
        if read < _MIN_CONTEXT_TOKENS:
            if words > _LONG_PROMPT_WORDS and not self._is_context_given:
                self._notify(
                    "The server gives no usable token counts, so a prompt that it cuts short would go "
                    "unnoticed. Give the model's limit with --context."
                )
            return False
        if read < _MIN_TOKENS_PER_WORD * words:
            return True
        at_usual_size = abs(read - round(read / 1024) * 1024) <= 4
        # A server that has read more before did not stop here, unless it halves what is too long.
        usual_share = 1 if read >= self._most_read else self._lowest_share
        counts_low = share < _MIN_SHARE_OF_ESTIMATE * usual_share
        if (at_usual_size or counts_low) if read > _MIN_TOKENS_TO_PROBE else (at_usual_size and counts_low):
            count = self._probe(request, request.prompt + _FILLER * _PROBE_WORDS)
            # A count that does not grow is the limit. One that falls is of a prompt that only just fitted.
            if isinstance(count, int) and abs(count - read) < _PROBE_WORDS // 2:
                return True
        self._most_read, self._lowest_share = max(read, self._most_read), min(share, self._lowest_share)
        return False

    def _context_behind(self, request: ChatRequest, kept: int) -> int:
        """The context of a server that cuts prompts to `kept` tokens. It is double that if more can be read."""
        count = self._probe(replace(request, system=""), _FILLER * (kept * 5 // 4))
        return _doubled(kept) if isinstance(count, int) and count > kept + _PROBE_WORDS else kept

    def _may_have_shifted(self, completion: Completion, total: int) -> bool:
        if total <= self._most_read or not completion["prompt_tokens"]:
            return False
        return passes_usual_context(completion) or (
            is_from_ollama(completion) and total > _MIN_TOKENS_TO_PROBE
        )

    def _context_below(self, request: ChatRequest, read: int, total: int) -> int | None:
        """The context, if it cannot hold a prompt of `total` tokens. This request's prompt has `read`."""
        probe = self._probe(request, request.prompt + _FILLER * (total - read + _PROBE_WORDS))
        if isinstance(probe, Reply):
            # llama-server refuses such a prompt and names its context, even where it shifts that for a reply.
            room = probe.max_prompt_tokens
            return room + 1 if room and room + 1 < total else None
        if probe and probe < total:
            return self._context_behind(request, probe)
        self._most_read = max(probe, self._most_read)
        return None

    def _probe(self, request: ChatRequest, prompt: str) -> int | Reply:
        """How many tokens of a prompt the server reads, or 0 if it does not say; or its failure."""
        probe = self._send(replace(request, prompt=prompt, schema=None, max_tokens=1))
        return probe if isinstance(probe, Reply) else probe["prompt_tokens"] or 0


def _doubled(kept: int) -> int:
    """The context whose half is `kept` tokens, which also count a few from the prompt's start."""
    return 2 * kept // 64 * 64
