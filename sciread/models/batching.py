"""Running token lists through a model in batches of like length, so that little work goes on padding."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from sciread.models.loading import device
from sciread.text.surrogates import replace_surrogates

TokenRow = Mapping[str, Sequence[int]]
"""One text's `input_ids`, and its `token_type_ids` if the model has them."""
_CALL_COST_TOKENS = 32
"""Each call reads all the weights, which costs about as much as this many tokens do."""


def batches_by_length(lengths: Sequence[int], tokens: int | None = None) -> Iterator[list[int]]:
    """The positions of some texts, longest first, in batches of about so many `tokens`.

    A CPU pays for each padding token and gains little from batches that outgrow its cache. A GPU gains from
    large batches, padded or not.
    """
    budget, max_padding_share = (1536, 0.04) if device() == "cpu" else (16384, 0.3)
    budget = min(budget, tokens or budget)
    batch: list[int] = []
    real_tokens = 0
    for position in sorted(range(len(lengths)), key=lambda position: -lengths[position]):
        if batch:
            padded_tokens = lengths[batch[0]] * (len(batch) + 1)
            padding = padded_tokens - real_tokens - lengths[position]
            if padded_tokens > budget or padding > max(_CALL_COST_TOKENS, max_padding_share * padded_tokens):
                yield batch
                batch, real_tokens = [], 0
        batch.append(position)
        real_tokens += lengths[position]
    if batch:
        yield batch


def pad_batch(rows: Sequence[TokenRow], padding: int | None) -> dict[str, Any]:
    """The rows as padded tensors for a model's `forward`, with their attention mask."""
    import torch

    rows = [{**row, "attention_mask": [1] * len(row["input_ids"])} for row in rows]
    width = max(len(row["input_ids"]) for row in rows)
    tensors = {}
    for key in rows[0]:
        fill = [padding or 0] if key == "input_ids" else [0]
        values = [[*row[key], *fill * (width - len(row[key]))] for row in rows]
        tensors[key] = torch.tensor(values, device=device())
    return tensors


def run_in_batches(
    rows: Sequence[TokenRow],
    padding: int | None,
    forward: Callable[[dict[str, Any]], Any],
    tokens: int | None = None,
) -> list[Any]:
    """What `forward` gives for each row, in the rows' order."""
    import torch

    results: list[Any] = [None] * len(rows)
    with torch.inference_mode():
        for batch in batches_by_length([len(row["input_ids"]) for row in rows], tokens):
            found = forward(pad_batch([rows[position] for position in batch], padding))
            for position, result in zip(batch, found, strict=True):
                results[position] = result
    return results


def token_ids(tokenizer: Any, text: str) -> list[int]:
    """All of a text's tokens, without special ones."""
    ids: list[int] = tokenizer(replace_surrogates(text), add_special_tokens=False, verbose=False)["input_ids"]
    return ids


def special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The special tokens that go before and after a single text."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


def windows(ids: Sequence[int], room: int) -> list[Sequence[int]]:
    """The fewest stretches of equal size that hold all the tokens, so that none is left a short tail."""
    count = max(1, -(-len(ids) // room))
    return [ids[len(ids) * n // count : len(ids) * (n + 1) // count] for n in range(count)]
