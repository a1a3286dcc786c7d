import json
import random
from pathlib import Path

import pytest

import goalpath
from goalpath.files.runs import list_run_files, read_runs
from goalpath.files.shards import read_shard, split_into_shards
from tests.builders import call, case_data, goal, reply, write


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Runs without ids, with bad and blank lines, in files of several kinds, under a relative path."""
    write(tmp_path / "cases" / "pay.json", case_data(goal("pay-1", {"amount": 1})))
    rng = random.Random(5)
    lines = [json.dumps({"messages": call("pay", {"amount": rng.randrange(2)}) + reply("é" * 300)}) for _ in range(900)]
    lines[400], lines[500] = "{broken", ""
    write(tmp_path / "runs" / "one.json", call("pay", {"amount": 1}))
    (tmp_path / "runs" / "many.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    (tmp_path / "runs" / "wide.jsonl").write_text("\n".join(lines[:30]), encoding="utf-16")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("size", [1, 2500, 10**5, 10**9])
def test_shards_contain_what_the_files_do_wherever_they_are_cut(folder, size):
    whole, parts = [], []
    for run, _ in read_runs("runs", whole.append):
        whole.append(run)
    for shard in split_into_shards(list_run_files("runs"), size):
        for run, _ in read_shard(shard, parts.append):
            parts.append(run)
    assert len(whole) == 930
    assert parts == whole


def test_several_jobs_write_what_one_does(cli, folder):
    one, two = (cli("score", "cases", "runs", "--json", "-o", f"out{jobs}", "--jobs", jobs) for jobs in (1, 2))
    assert (two.stdout, two.stderr, two.exit_code) == (one.stdout, one.stderr, 2)
    assert Path("out2/results.json").read_text() == Path("out1/results.json").read_text()


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed(cli, folder, cluster):
    local = cli("score", "cases", "runs", "--json").stdout
    assert cli("score", "cases", "runs", "--json", "--cluster", cluster.address).stdout == local

    results = goalpath.score("cases", "runs", cluster=cluster.address, on_verdict=lambda _: cluster.workers[0].kill())
    assert json.loads(results.model_dump_json()) == json.loads(local)
