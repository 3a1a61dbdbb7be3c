"""A DeBERTa-v3 classifier's forward pass for x86 processors, with transformers' answers in less time.

transformers projects the relative positions again for each batch, gathers them by index, multiplies
padding, and computes a last layer for tokens that the classifier never reads. This does none of it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

_V3_SETTINGS = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "hidden_act": "gelu",
}
_TYPICAL_BATCH_TOKENS = 512
_Linear = Callable[[Tensor], Tensor]


def is_deberta_v3(config: Any) -> bool:
    """Whether a model is built as DeBERTa-v3 is, which `FastDeberta` takes for granted."""
    return (
        all(getattr(config, name, None) == value for name, value in _V3_SETTINGS.items())
        and sorted(config.pos_att_type or ()) == ["c2p", "p2c"]
        and getattr(config, "position_buckets", 0) > 0
        and not getattr(config, "conv_kernel_size", 0)
    )


def quickest_dtype() -> torch.dtype:
    """bfloat16 where the processor multiplies it natively, which halves the time. Else float32."""
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def _packed(dtype: torch.dtype, *layers: Any, gelu: bool = False) -> _Linear:
    """Some linear layers side by side as one product, with the weights laid out once for oneDNN."""
    weight = torch.cat([layer.weight for layer in layers]).to(dtype)
    bias = torch.cat([layer.bias for layer in layers]).to(dtype)
    weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_BATCH_TOKENS)
    after: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
    return lambda values: torch.ops.mkldnn._linear_pointwise(values.to(dtype), weight, bias, *after)


class _Layer(NamedTuple):
    """One transformer layer. The two tables of positions have a row for each bucket of distances."""

    query_key_value: _Linear
    position_queries: Tensor
    position_keys: Tensor
    mix: _Linear
    first_norm: _Linear
    widen: _Linear
    narrow: _Linear
    second_norm: _Linear


class FastDeberta:
    """Gives the logits of a `DebertaV2ForSequenceClassification`, whose layers it takes over.

    Products are made in `dtype`. Sums between layers and their normalisation stay in float32.
    """

    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        encoder = model.deberta.encoder
        self._embed, self._pool, self._classify = model.deberta.embeddings, model.pooler, model.classifier
        self._heads: int = model.config.num_attention_heads
        self._buckets: int = model.config.position_buckets
        self._max_distance: int = encoder.max_relative_positions
        positions = encoder.get_rel_embedding()
        self._layers = []
        while len(encoder.layer):  # Each is let go once it is packed, so that no weight is held twice.
            layer = encoder.layer.pop(0)
            own, mixing = layer.attention.self, layer.attention.output
            self._layers.append(
                _Layer(
                    _packed(dtype, own.query_proj, own.key_proj, own.value_proj),
                    own.query_proj(positions).to(dtype),
                    own.key_proj(positions).to(dtype),
                    _packed(dtype, mixing.dense),
                    mixing.LayerNorm,
                    _packed(dtype, layer.intermediate.dense, gelu=True),
                    _packed(dtype, layer.output.dense),
                    layer.output.LayerNorm,
                )
            )

    def __call__(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Any = None) -> Tensor:
        """The logits for a batch that is padded on the right."""
        lengths = attention_mask.sum(1).tolist()
        hidden = self._embed(input_ids, token_type_ids)[attention_mask.bool()]
        longest = max(lengths)
        distances = torch.arange(1 - longest, longest)
        rows = make_log_bucket_position(distances, self._buckets, self._max_distance).long() + self._buckets
        rows = rows.clamp(0, 2 * self._buckets - 1)
        for layer in self._layers:
            tables = (
                self._by_head(layer.position_keys[rows.flip(0)]),
                self._by_head(layer.position_queries[rows]),
            )
            is_last = layer is self._layers[-1]
            texts = layer.query_key_value(hidden).split(lengths)
            attended = torch.cat([self._attend(each, *tables, is_last) for each in texts])
            if is_last:
                hidden = torch.stack([each[0] for each in hidden.split(lengths)])
            hidden = layer.first_norm(hidden + layer.mix(attended))
            hidden = layer.second_norm(hidden + layer.narrow(layer.widen(hidden)))
        logits: Tensor = self._classify(self._pool(hidden[:, None]))
        return logits

    def _by_head(self, values: Tensor) -> Tensor:
        return values.unflatten(1, (self._heads, -1)).transpose(0, 1).contiguous()

    def _attend(
        self, text: Tensor, position_keys: Tensor, position_queries: Tensor, first_only: bool
    ) -> Tensor:
        """One text's attention, from its queries, keys and values side by side."""
        queries, keys, values = map(self._by_head, text.chunk(3, dim=1))
        scores = _by_distance(queries, position_keys) + _by_distance(keys, position_queries).mT
        if first_only:
            queries, scores = queries[:, :1], scores[:, :1]
        scale = (3 * queries.shape[-1]) ** -0.5
        weights = torch.baddbmm(scores, queries, keys.mT, beta=scale, alpha=scale).softmax(-1)
        return (weights @ values).transpose(0, 1).flatten(1)


def _by_distance(tokens: Tensor, table: Tensor) -> Tensor:
    """For each head, token i and token j, the product of i with the row that is j - i from the table's middle."""
    heads, count, _ = tokens.shape
    middle, width = table.shape[1] // 2, 2 * count - 1
    products = tokens @ table[:, middle - count + 1 : middle + count].mT
    # Each row is read from one place further left than the row before, which takes no copy.
    return products.as_strided((heads, count, count), (count * width, width - 1, 1), count - 1)
