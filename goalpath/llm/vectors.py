# ruff: noqa
# fmt: off
from goalpath.llm.embeddings import BATCH as BATCH  # MOVED
from goalpath.llm.embeddings import CachedEmbedder as Vectors  # MOVED
from goalpath.llm.embeddings import nearest as nearest  # MOVED
from goalpath.llm.embeddings import Matrix as Matrix  # MOVED
from goalpath.llm.embeddings import Progress as Progress  # MOVED
from goalpath.llm.embeddings import ignore_progress as unwatched  # MOVED
