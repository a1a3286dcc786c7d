# ruff: noqa
# fmt: off
from goalpath.llm.cache import cache_dir as cache_dir  # MOVED
from goalpath.llm.client import cached_model as cached_model  # MOVED
from goalpath.llm.embeddings import cached_embedder as cached_embedder  # MOVED
