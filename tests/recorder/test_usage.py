import json
import re

import pytest

from goalpath import Run, compare, record, score
from goalpath.formats.provider_usage import read_usage
from goalpath.formats.sse import parse_events
from goalpath.llm.list_prices import price_run
from goalpath.schemas.run import dump_run
from goalpath.schemas.usage import ModelUsage
from tests.builders import case_data, reply, text, user
from tests.recorder.loopback import completion, send, upstream
from tests.recorder.test_captures import body_of


@pytest.mark.parametrize("number", [n for n in range(1, 34) if n != 12])  # Its first stream ends in an error.
def test_the_tokens_of_a_real_response_add_up_to_the_providers_total(number, data):
    (path,) = (data / "captures" / "provider").glob(f"{number:02}-*.json")
    bodies = [body_of(exchange["response"]) for exchange in json.loads(path.read_text(encoding="utf-8"))["exchanges"]]
    counted = [
        events
        for events in map(parse_events, bodies)
        if re.search(r'_tokens": \d|Tokens": \d|TokenCount', json.dumps(events))
    ]
    for events in counted:
        usage = read_usage(events, "")
        totals = re.findall(r'"(?:total_tokens|totalTokens|totalTokenCount)": (\d+)', json.dumps(events))
        assert usage.input_tokens > 0
        assert usage.input_tokens + usage.output_tokens == int(totals[-1]) if totals else usage.output_tokens > 0


def test_anthropics_cache_counts_as_input():
    counts = {"input_tokens": 5, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20, "output_tokens": 1}
    usage = read_usage([{"message": {"model": "m", "usage": counts}}, {"usage": {"output_tokens": 9}}, {}], "")
    assert usage == ModelUsage(model="m", input_tokens=125, cached_tokens=100, cache_write_tokens=20, output_tokens=9)


@pytest.mark.parametrize("all_counted", [True, False])
def test_a_recorded_run_has_its_usage(all_counted, tmp_path, monkeypatch):
    counts = {"model": "mine", "usage": {"prompt_tokens": 12345, "completion_tokens": 1000}}
    extras = iter([counts, counts if all_counted else {}])
    with (
        upstream(lambda handler: handler.whole(completion(reply("Yes")[0]) | next(extras))) as server,
        record(server.url, tmp_path) as recording,
    ):
        for messages in (user("Hi"), user("Hi") + reply("Yes") + user("Sure?")):
            send(recording.url, body={"messages": messages})
    (path,) = tmp_path.glob("runs*/*.json")
    run = Run.model_validate_json(path.read_text())
    assert (price_run(run.usage).cost, run.usage[0].seconds >= 0) == (None, True)
    monkeypatch.setenv("GOALPATH_PRICES", "mine=0/10")
    total = price_run(run.usage)
    assert (total.requests, total.input_tokens, total.cost) == ((2, 24690, 0.02) if all_counted else (2, 12345, None))


def test_a_listed_model_costs_what_litellm_says():
    from goalpath.llm.endpoint import import_litellm

    name = "gpt-4o-mini"
    listed = import_litellm().cost_per_token(name, prompt_tokens=900, completion_tokens=50, cache_read_input_tokens=400)
    usage = ModelUsage(model=f"openai/{name}", input_tokens=900, cached_tokens=400, output_tokens=50)
    assert price_run([usage]).cost == pytest.approx(sum(listed))


def test_a_logs_own_usage_is_kept():
    run = Run.model_validate({"messages": [], "usage": {"total": 7}})
    assert (run.usage, dump_run(run)["logged_usage"]) == (None, {"total": 7})


def test_summary_and_comparison_show_what_a_new_prompt_costs(tmp_path):
    def scored(name, *usages):
        runs = [Run(id=str(n), usage=[usage], messages=user("Hi") + reply("Yes")) for n, usage in enumerate(usages)]
        (tmp_path / name).write_text("\n".join(json.dumps(dump_run(run)) for run in runs))
        return score(tmp_path / "hi.json", tmp_path / name)

    (tmp_path / "hi.json").write_text(json.dumps(case_data(text("summarize", "Yes"))))
    cheap = ModelUsage(input_tokens=1000, output_tokens=10, cost=0.001)
    before = scored("a.jsonl", cheap, cheap)
    after = scored("b.jsonl", ModelUsage(model="unlisted", input_tokens=3000, output_tokens=10))
    assert (before.summary.usage.input_tokens, before.summary.usage.cost, before.summary.usage.runs) == (2000, 0.002, 2)
    assert after.summary.usage.cost is None
    changes = {change.measure: change.describe()[1:] for change in compare(before, after).usage}
    assert changes["input_tokens"] == ("1,000", "3,000", "+200%")
    assert changes["cost"] == ("$0.0010", "unknown", "")
