"""Refusing a hub model that cannot load, from its small config files and before its weights are downloaded."""

import json
import os
from pathlib import Path
from typing import Any

from sciread.errors import SciReadError

_WEIGHT_INDEXES = ("model.safetensors.index.json", "pytorch_model.bin.index.json")
_HALF_PRECISION = ("float16", "bfloat16")


def refuse_own_code(name: str, config: dict[str, Any], trust_code: bool) -> None:
    """Refuse a model whose repository's code may not be run, or was written for an older transformers."""
    import transformers

    runs_own_code = config.get("auto_map") and (
        trust_code or config.get("model_type") not in transformers.CONFIG_MAPPING
    )
    if not runs_own_code:
        return
    written_for = str(config.get("transformers_version", "")).partition(".")[0]
    if written_for.isdecimal() and int(written_for) < int(transformers.__version__.partition(".")[0]):
        raise SciReadError(
            f"{name} was not downloaded: it runs code of its own that was written for transformers {written_for}, "
            f"and this is {transformers.__version__}. Choose another model, or serve this one and name the server "
            f'with --embedding-endpoint. To try it all the same, run "hf download {name}" first.'
        )
    if not trust_code:
        raise SciReadError(
            f"{name} was not downloaded: it runs code from its repository, which only `sciread score "
            "--trust-remote-code` allows. Or serve it, and name the server with --embedding-endpoint."
        )


def refuse_too_large(name: str, config: dict[str, Any]) -> None:
    """Refuse a model whose weights outgrow the machine's memory in float32. Large ones come in shards."""
    from transformers.utils import cached_file

    if not hasattr(os, "sysconf"):  # Windows
        return
    found = (cached_file(name, file, _raise_exceptions_for_missing_entries=False) for file in _WEIGHT_INDEXES)
    if (index := next(filter(None, found), None)) is None:
        return
    needed = json.loads(Path(index).read_bytes()).get("metadata", {}).get("total_size", 0)
    needed *= 2 if config.get("dtype", config.get("torch_dtype")) in _HALF_PRECISION else 1
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if needed > memory:
        raise SciReadError(
            f"{name} was not downloaded: its weights take {needed / 1e9:,.0f} GB in float32, and this machine has "
            f"{memory / 1e9:,.0f} GB of memory. Choose a smaller model, or serve an embedding model elsewhere and "
            "name the server with --embedding-endpoint."
        )
