"""Finding and loading a model by hub name or folder, in float32 and on the best device there is."""

import gc
import hashlib
import os
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from sciread.errors import MissingExtraError, SciReadError
from sciread.models import preflight

T = TypeVar("T")
_MODEL_FILE_SUFFIXES = (".json", ".safetensors", ".bin", ".txt", ".model", ".py")
_DEFAULT_MAX_TOKENS = 512
_loaded: dict[tuple[object, ...], Any] = {}


class LoadedModel(NamedTuple):
    """A transformers model with its tokenizer."""

    tokenizer: Any
    model: Any
    limit: int
    """The most tokens that it takes, special ones included."""


def installed() -> bool:
    """Whether the `models` extra is installed."""
    return all(map(find_spec, ("torch", "transformers", "sentence_transformers")))


def require(purpose: str) -> None:
    """Refuse, without importing anything heavy, if the `models` extra is missing."""
    if not installed():
        raise MissingExtraError("models", purpose)


def folder_of(name: str) -> Path | None:
    """The folder that a model's name means, or None for a hub name."""
    path = Path(name).expanduser()
    if path.is_dir():
        return path.resolve()
    if name.startswith((".", "/", "~")) or name.count("/") > 1 or path.exists():
        raise SciReadError(
            f"{name}: no such folder. Give a model's folder, or a hub name such as OWNER/MODEL."
        )
    return None


@cache
def identity(name: str) -> str:
    """A model's name in a signature. A folder goes by its content: it may be moved, or trained further."""
    folder = folder_of(name)
    if folder is None:
        return name
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("*"), *folder.glob("[0-9]_*/*")]):
        if path.suffix in _MODEL_FILE_SUFFIXES and path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"{folder.name}#{digest.hexdigest()[:12]}"


def downloaded(name: str) -> bool:
    """Whether a hub model's weights are in the local cache."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json")
    files = Path(config).parent.iterdir() if isinstance(config, str) else ()
    return any(file.suffix in (".safetensors", ".bin") for file in files)


@cache
def device() -> str:
    """The torch device to run on: $SCIREAD_DEVICE, else a GPU if there is one."""
    import torch

    if chosen := os.environ.get("SCIREAD_DEVICE"):
        return chosen
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def load_once(make: Callable[..., T], *arguments: object) -> T:
    """What `make` returns, kept until `release`."""
    key = (make, *arguments)
    if key not in _loaded:
        _loaded[key] = make(*arguments)
    kept: T = _loaded[key]
    return kept


def release() -> None:
    """Let go of every model, so that a run holds one at a time."""
    if _loaded:
        _loaded.clear()
        gc.collect()


@contextmanager
def loading(name: str) -> Iterator[str]:
    """Give what to pass to `from_pretrained`, and turn a failure there into a refusal."""
    require(f"The model {name}")
    folder = folder_of(name)
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield str(folder or name)
    except SciReadError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        advice = (
            "The folder must hold the model's config, tokenizer and weights."
            if folder
            else f'Check the name. Without a connection, run "hf download {name} --local-dir FOLDER" '
            "on another machine, copy the folder and name it in the model's place."
        )
        raise SciReadError(f"Could not load the model {name}: {cause}\n{advice}") from error


def read_config(name: str) -> dict[str, Any]:
    """A model's config.json, which is read without running any code of the model's."""
    with loading(name) as location:
        from transformers import PreTrainedConfig

        config: dict[str, Any] = PreTrainedConfig.get_config_dict(location)[0]
        return config


def check_before_download(name: str, trust_code: bool | None = None) -> None:
    """Refuse a hub model that is not here yet and would not load. `trust_code` is None if no code is ever run."""
    require(f"The model {name}")
    if folder_of(name) or downloaded(name):
        return
    try:
        config = read_config(name)
    except SciReadError:
        return  # The loader says why, or finds the model under a longer name.
    with loading(name):
        if trust_code is not None:
            preflight.refuse_own_code(name, config, trust_code)
        preflight.refuse_too_large(name, config)


def load(name: str, head: str = "AutoModel", tokenizer_of: str = "", **config: Any) -> LoadedModel:
    """A transformers model with its tokenizer, or with that of another. `head` names the class that loads it."""
    check_before_download(name)
    with loading(name) as location:
        import torch
        import transformers

        model, report = getattr(transformers, head).from_pretrained(
            location, dtype=torch.float32, output_loading_info=True, trust_remote_code=False, **config
        )
        refuse_untrained(name, report["missing_keys"], pooled=head != "AutoModel")
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            tokenizer_of or location, trust_remote_code=False
        )
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise OSError("it has no tokenizer")
        return LoadedModel(tokenizer, prepare_for_inference(model), _max_tokens(tokenizer, model))


def refuse_untrained(name: str, missing: Any, *, pooled: bool = True) -> None:
    """Refuse a model that lacks weights. Those of its pooler count only if `pooled`.

    transformers fills in absent weights at random, which would give scores that mean nothing.
    """
    if needed := sorted(key for key in missing if pooled or "pooler" not in key):
        raise SciReadError(f"{name} is not a model of the kind needed: it has no weights for {needed[0]}.")


def _max_tokens(tokenizer: Any, model: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", None) or _DEFAULT_MAX_TOKENS
    # RoBERTa and its kin start counting positions after the padding token's number.
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is not None:
        positions -= table.padding_idx + 1  # type: ignore[union-attr]
    return int(min(tokenizer.model_max_length, positions))


def has_onednn() -> bool:
    """Whether models run on an x86 processor, for which torch has oneDNN's matrix products."""
    import torch

    on_x86 = device() == "cpu" and platform.machine() in ("x86_64", "AMD64")
    return on_x86 and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def prepare_for_inference(model: Any) -> Any:
    """The model on its device, set up for inference."""
    import torch

    model = model.to(device()).eval().requires_grad_(False)
    if has_onednn():
        # torch gives float32 products to MKL, which leaves AVX-512 unused on AMD processors. oneDNN's
        # are as exact, and up to twice as fast there.
        for layer in model.modules():
            if type(layer) is torch.nn.Linear:
                layer.forward = partial(_linear, torch.ops.mkldnn._linear_pointwise, layer.weight, layer.bias)
    return model


def _linear(product: Callable[..., Any], weight: Any, bias: Any, values: Any) -> Any:
    return product(values, weight, bias, "none", [], "")
