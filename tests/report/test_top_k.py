import random

import pytest

from goalpath.report.disk_buffer import open_spool
from goalpath.report.top_k import SizeLimit, TopK


@pytest.fixture
def spool(tmp_path):
    with open_spool(tmp_path) as spool:
        yield spool


@pytest.mark.parametrize("seed", range(10))
def test_what_is_kept_is_the_best_that_fits_whatever_the_order_of_arrival(spool, seed):
    rng = random.Random(seed)
    texts = {rank: "é" * rng.randint(1, 20) for rank in rng.sample(range(60), 60)}
    top = TopK(spool, SizeLimit(items=12, bytes=240))
    for rank, text in texts.items():
        top.add((rank,), rank, text.__str__)
    best = sorted(texts, reverse=True)[:12]
    while sum(2 * len(texts[rank]) for rank in best) > 240:
        best.pop()
    assert [(rank, spool.read(span)) for rank, span in top.kept().items()] == [
        (rank, text) for rank, text in texts.items() if rank in best
    ]


def test_one_huge_text_does_not_push_out_the_others(spool):
    top = TopK(spool, SizeLimit(items=9, bytes=100))
    assert top.add((1,), "small", lambda: "x")
    assert not top.add((2,), "huge", lambda: "x" * 100)
    assert list(top.kept()) == ["small"]
