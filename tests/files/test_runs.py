import copy
import json
import random
from pathlib import Path

import pytest

from goalpath import InputError, load_runs
from goalpath.files.runs import RunRecord, parse_runs, read_runs
from goalpath.formats.logs import convert_log
from goalpath.formats.openai_messages import need_no_conversion
from goalpath.schemas.run import Run
from tests.builders import call, reply, user, write
from tests.formats.test_logs import FORMS
from tests.spans import calls, execution

MESSAGES = user("Pay Zoë 4 €") + call("pay", {"id": "007"}) + reply("Done")
RUNS = [{"id": name, "messages": MESSAGES} for name in ("a", "b")]
SPANS = [execution(1, "find", {"name": "Zoë"}), execution(3, "pay", {"id": "007"})]
RECORDED = Path(__file__).parents[1] / "formats/traces/recorded"


def layouts(values):
    """As a list, an indented list, JSON Lines with empty lines, and indented documents one after the other."""
    for indent in (None, 2):
        yield json.dumps(values, indent=indent, ensure_ascii=False)
        yield "\n\n".join(json.dumps(value, indent=indent, ensure_ascii=False) for value in values) + "\n"


@pytest.mark.parametrize("values", [RUNS, MESSAGES, SPANS], ids=["runs", "messages", "spans"])
@pytest.mark.parametrize("name", ["run.json", "run.jsonl"])
def test_however_a_file_is_saved_it_gives_the_same_runs(tmp_path, values, name):
    expected = load_runs(write(tmp_path / name, values))
    assert calls(expected[-1])[-1] == ("pay", {"id": "007"})
    for text in layouts(values):
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"):
            for newline in ("\n", "\r\n"):
                (tmp_path / name).write_text(text, encoding, newline=newline)
                assert load_runs(tmp_path / name) == expected, (text, encoding, newline)


def test_a_folder_gives_its_runs_named_after_their_files(tmp_path):
    write(tmp_path / "messages/pay.run2.messages.json", MESSAGES)
    write(tmp_path / "messages/pay.run2.metrics.json", {})
    write(tmp_path / "messages/two.json", [MESSAGES, MESSAGES])
    assert [(run.id, run.trial) for run in load_runs(tmp_path)] == [("pay.run2", 2), ("two-1", None), ("two-2", None)]


def test_a_run_is_not_skipped_for_its_name_or_for_lying_beside_the_runs_folder(tmp_path):
    write(tmp_path / "runs/a.metrics.json", RUNS[0])
    write(tmp_path / "b.json", RUNS[1])
    write(tmp_path / "tools.json", [{"name": "pay"}])
    assert sorted(run.id for run in load_runs(tmp_path)) == ["a", "b"]


def test_a_broken_line_is_reported_and_hides_no_other_run(tmp_path):
    (tmp_path / "runs.jsonl").write_text('{"id": "cut\n' + "\n".join(map(json.dumps, RUNS)))
    problems = []
    assert [run.id for run, _ in read_runs(tmp_path, problems.append)] == ["a", "b"]
    assert ["runs.jsonl, line 1: is not valid JSON" in problem for problem in problems] == [True]


@pytest.mark.parametrize("places", [[0], [1], [2], [0, 1], [1, 2], [0, 2, 4]])
@pytest.mark.parametrize("name", ["runs.jsonl", "runs.json"])
def test_a_line_over_the_limit_is_reported_and_hides_no_other_run(tmp_path, monkeypatch, places, name):
    monkeypatch.setattr("goalpath.files.run_records.MAX_LINE_BYTES", 2**20)
    lines = [json.dumps(run) for run in RUNS]
    for place in places:
        lines.insert(place, json.dumps({"id": "huge", "messages": user("x" * 3 * 2**20)}))
    (tmp_path / name).write_text("\n".join(lines))
    problems = []
    assert [run.id for run, _ in read_runs(tmp_path, problems.append)] == ["a", "b"]
    assert problems == [f"{tmp_path / name}, line {place + 1}: is longer than 1 MiB. Shorten it." for place in places]


def test_a_span_over_the_limit_leaves_no_run_with_a_call_missing(tmp_path, monkeypatch):
    monkeypatch.setattr("goalpath.files.run_records.MAX_LINE_BYTES", 2**20)
    spans = [execution(5, "delete", {"id": "x" * 2**20}), *SPANS]
    (tmp_path / "spans.jsonl").write_text("\n".join(map(json.dumps, spans)))
    with pytest.raises(InputError, match="line 1: is longer than"):
        load_runs(tmp_path)


@pytest.mark.parametrize("place", [0, 2])
def test_a_broken_span_leaves_no_run_with_a_call_missing(tmp_path, place):
    lines = [json.dumps(span) for span in SPANS]
    lines.insert(place, '{"trace_id": ?}')
    (tmp_path / "spans.jsonl").write_text("\n\n".join(lines))
    problems = []
    assert not list(read_runs(tmp_path, problems.append))
    assert f"line {2 * place + 1}, column" in problems[0]


@pytest.mark.parametrize(
    ("sent", "arguments"),
    [
        ({"role": "Assistant", "toolCalls": [{"name": "pay", "parameters": {"id": 7}}]}, {"id": 7}),
        ({"role": "assistant", "tool_calls": [{"name": "pay", "input": {"id": 7}}]}, {"id": 7}),
        ({"role": "assistant", "tool_calls": [{"function": {"name": "pay", "arguments": None}}]}, {}),
        ({"role": "assistant", "tool_calls": [{"function": {"name": "pay"}}]}, None),
    ],
)
def test_calls_in_a_spelling_of_the_users_own_are_not_lost(tmp_path, sent, arguments):
    [run] = load_runs(write(tmp_path / "run.json", [sent]))
    assert calls(run) == [("pay", arguments)]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "is empty"),
        ("[" * 5000, "nested more than 100 levels"),
        (" " * 2**20 + "[]", "line 1: is longer than 1 MiB"),
        ('{"messages": [], "started_at": "01/02/2025"}', "invalid date"),
        ('[{"role": "assistant", "toolInvocations": [{}]}]', "has calls under 'toolInvocations'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, monkeypatch, text, fault):
    monkeypatch.setattr("goalpath.files.run_records.MAX_LINE_BYTES", 2**20)
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(InputError, match=f"run.json.*{fault}"):
        load_runs(tmp_path / "run.json")


def damaged(value, rng):
    """A copy with one value replaced or removed, perhaps inside a text that holds JSON."""
    if isinstance(value, str) and value.startswith(("[{", '{"')):
        return json.dumps(damaged(json.loads(value), rng))
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return rng.choice([None, "", "x", 5, -1.5e300, True, [], {}, [None], ["x"], [{}], {"x": 1}])
    changed = copy.copy(value)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed[key] = damaged(value[key], rng)
    if rng.random() < 0.05:
        del changed[key]
    return changed


def test_a_damaged_log_in_any_format_is_read_or_refused_and_never_crashes():
    traces = [list(map(json.loads, path.read_text().splitlines()))[:4] for path in sorted(RECORDED.glob("*.jsonl"))]
    exports = sorted(RECORDED.parents[1].glob("*/*.json*"))
    traces += [list(map(json.loads, path.read_text().splitlines()[:3])) for path in exports]
    rng, refused = random.Random(1), 0
    for value in [*json.loads(json.dumps(list(FORMS.values()))), *traces] * 30:
        try:
            parse_runs(RunRecord(Path("log.json"), None, json.dumps(damaged(value, rng))))
        except InputError as error:
            assert str(error).startswith("log.json: ")
            refused += 1
    assert refused


def test_messages_that_skip_conversion_are_those_that_it_would_not_change():
    call = {"id": "c", "type": "function", "function": {"name": "pay", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Pay"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "paid", "tool_call_id": "c", "name": "pay"},
    ]
    rng = random.Random(1)
    changed = [damaged(messages, rng) for _ in range(3000)]
    plain = [raw for raw in changed if isinstance(raw, list) and need_no_conversion(raw)]
    assert need_no_conversion(messages)
    assert 0 < len(plain) < len(changed) / 2
    for raw in plain:
        run = {"id": "r", "system": "Be brief", "messages": raw}
        assert parse_runs(RunRecord(Path("log.json"), None, json.dumps(run))) == [Run(**convert_log(run)[0])]
