import sys

import numpy as np
import pytest

from goalpath.llm import embeddings
from goalpath.llm.embeddings import BATCH, CachedEmbedder, cached_embedder, nearest
from goalpath.llm.model import ModelError
from tests.scripted_embedder import ScriptedEmbedder, WordEmbedder


def test_the_real_embedder_finds_meaning_where_no_word_is_shared():
    texts = ["The canteen opens at noon.", "How do I get my money back?", "Refund procedure", "long " * 5000, ""]
    vectors = cached_embedder().of(texts)
    assert vectors.shape == (5, 384)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert nearest(vectors, vectors[1], 1, without=[1]) == [2]


def test_an_embedder_that_is_not_installed_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastembed", None)
    with pytest.raises(ModelError, match=r"pip install 'goalpath\[embeddings\]'"):
        embeddings._local_model.__wrapped__()


def test_a_hosted_embedder_gives_each_text_its_own_vector_whatever_the_order_of_its_reply(tmp_path):
    texts = ["red apple", "blue sky above"]
    with ScriptedEmbedder() as server:
        hosted = cached_embedder("openai/words", api_base=server.url).of(texts)
    assert hosted == pytest.approx(CachedEmbedder(WordEmbedder(), tmp_path / "direct").of(texts))


def test_a_text_is_embedded_once_for_each_model(tmp_path):
    with ScriptedEmbedder() as server:
        for name, texts in (("openai/a", ["x", "y", "x"]), ("openai/a", ["y", "z"]), ("openai/b", ["x"])):
            cached_embedder(name, api_base=server.url).of(texts)
    assert server.texts == ["x", "y", "z", "x"]


def test_embedding_that_was_cut_off_resumes_and_shows_progress(tmp_path):
    texts = [f"text {n}" for n in range(3 * BATCH)]
    with pytest.raises(KeyboardInterrupt):
        CachedEmbedder(WordEmbedder(limit=BATCH), tmp_path / "v").of(texts)
    again, steps = WordEmbedder(), []
    CachedEmbedder(again, tmp_path / "v", lambda _what, done, total: steps.append((done, total))).of(texts)
    assert len(again.texts) == 2 * BATCH
    assert steps == [(2 * BATCH, 3 * BATCH), (3 * BATCH, 3 * BATCH)]


@pytest.mark.parametrize("reply", [[], [[1, 2]], [[1, 2], [3]], [[0, 0], [1, 1]], [[float("nan"), 1], [1, 1]]])
def test_vectors_that_cannot_be_compared_are_refused(tmp_path, reply):
    broken = WordEmbedder()
    broken.embed = lambda _texts: reply
    with pytest.raises(ModelError, match="one vector for each text"):
        CachedEmbedder(broken, tmp_path / "v").of(["a", "b"])


def test_a_model_that_was_swapped_behind_its_name_is_noticed(tmp_path):
    swapped = WordEmbedder()
    CachedEmbedder(swapped, tmp_path / "v").of(["a"])
    swapped.embed = lambda texts: [[1, 2]] * len(texts)
    for _ in range(2):
        with pytest.raises(ModelError, match="another size"):
            CachedEmbedder(swapped, tmp_path / "v").of(["b"])


def test_a_damaged_cache_is_named(tmp_path):
    (tmp_path / "v").write_text("not a database, and long enough to be taken for one")
    with pytest.raises(ModelError, match="Delete it"):
        CachedEmbedder(WordEmbedder(), tmp_path / "v").of(["a"])


@pytest.mark.parametrize("count", [0, 1, 3, 18, 20, 50])
def test_the_nearest_rows_are_those_of_a_full_sort(count):
    matrix = np.random.default_rng(count).standard_normal((20, 8)).astype(np.float32)
    in_order = [row for row in np.argsort(-(matrix @ matrix[4])) if row not in (4, 7)]
    assert nearest(matrix, matrix[4], count, without=[4, 7]) == in_order[:count]
