import json

from goalpath import Run, load_runs
from goalpath.formats.logs import runs_in
from goalpath.formats.plain_runs import plain_run
from tests.builders import call, user


def test_the_quick_way_reads_real_runs_as_the_general_way_does(data):
    file = data / "tau-airline" / "runs.jsonl"
    lines = file.read_text(encoding="utf-8").splitlines()
    assert all(map(plain_run, lines))
    assert load_runs(file) == [Run.model_validate(runs_in(json.loads(line))[0]) for line in lines]


def test_anything_that_needs_converting_is_left_to_the_general_way():
    asked, sent, result = *user("Hi"), *call("get")
    assert plain_run(json.dumps({"messages": [asked, sent, result]}))
    for odd in (result | {"status": "error"}, asked | {"type": "text"}, asked | {"content": []}, {"role": "developer"}):
        assert plain_run(json.dumps({"messages": [asked, odd]})) is None
