"""Texts as vectors: from a small model on this machine, or from any embedding model that litellm can reach."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from goalpath.llm.client import connect
from goalpath.llm.model import ModelError

LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("onnx/model.onnx", "config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_DIMENSIONS = 384
_loading = threading.Lock()


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        """One vector for each text, or a `ModelError`."""


class LocalEmbedder:
    """all-MiniLM-L6-v2 as ONNX. It is downloaded on first use, into Hugging Face's usual cache."""

    name = LOCAL_MODEL

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        with _loading:
            model = _local_model()
        return list(model.embed(list(texts)))


def embedder_for(name: str | None = None, *, api_base: str | None = None) -> Embedder:
    """The embedding model with this litellm name, or else the local one. Nothing is loaded before the first text."""
    return LocalEmbedder() if name in (None, LOCAL_MODEL) else connect(str(name), api_base=api_base)


@cache
def _local_model() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
    except ImportError:
        raise ModelError(
            "The local embedder is not installed. Run `pip install 'goalpath[embeddings]'`, or name another with "
            "--embedder MODEL."
        ) from None
    try:
        folder = _model_folder()
        if all(known["model"] != LOCAL_MODEL for known in TextEmbedding.list_supported_models()):
            source = ModelSource(hf=LOCAL_MODEL)
            TextEmbedding.add_custom_model(
                LOCAL_MODEL, PoolingType.MEAN, normalization=True, sources=source, dim=_DIMENSIONS
            )
        return TextEmbedding(LOCAL_MODEL, cache_dir=str(folder), specific_model_path=str(folder))
    except Exception as error:  # the hub, its HTTP client and onnxruntime share no base class
        said = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise ModelError(
            f"{LOCAL_MODEL} could not be downloaded or loaded ({said}). Check the connection to Hugging Face, or name "
            "another embedder with --embedder MODEL."
        ) from None


def _model_folder() -> Path:
    """The hub is asked only for files that are not on this machine yet."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    paths = [try_to_load_from_cache(LOCAL_MODEL, name) for name in _FILES]
    if not all(isinstance(path, str) for path in paths):
        paths = [hf_hub_download(LOCAL_MODEL, name) for name in _FILES]
    return Path(str(paths[-1])).parent
