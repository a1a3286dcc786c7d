import json

import pytest

import goalpath
from goalpath import Tool
from tests.builders import call, reply, run, user, write

PAY = {
    "type": "object",
    "properties": {"amount": {"type": "number"}, "note": {"type": "string"}},
    "required": ["amount"],
}
TOOLS = [Tool(name="pay", parameters=PAY), Tool(name="get_status")]
BROKEN = call("pay")
BROKEN[0]["tool_calls"][0]["function"]["arguments"] = '{"amount": '


def save(path, runs):
    path.write_text("\n".join(one.model_dump_json(exclude_unset=True) for one in runs))
    return path


@pytest.mark.parametrize(
    ("steps", "causes"),
    [
        ([call("pay", {"amount": 5, "note": None}), reply("Paid.")], []),
        ([call("transfer_to_billing"), call("get_status", {"any": 1})], []),
        ([call("pai", {"amount": 5})] * 2, ["unknown_tool"]),
        ([call("pay", {"amount": "five"})], ["invalid_arguments"]),
        ([call("pay", {"amount": None})], ["invalid_arguments"]),
        ([call("pay", {"amount": 5, "nte": "x"})], ["invalid_arguments"]),
        ([BROKEN], ["invalid_arguments"]),
        ([call("get_status")] * 9, []),
        ([call("get_status")] * 10, ["loop"]),
        ([call("pay", {"amount": 5}), reply("Paid. Your reference is PX-58213.")], ["unsupported_claim"]),
    ],
)
def test_faults_that_need_no_case(steps, causes):
    (verdict,) = goalpath.scan(run(user("Pay 5"), *steps, case="unknown"), tools=TOOLS).runs
    assert (verdict.verdict, [finding.cause for finding in verdict.findings]) == ("fail" if causes else "pass", causes)


def test_what_cannot_be_judged_is_no_pass():
    runs = [run(user("Hi")), run(user("Hi"), reply("Hello"), error="It crashed."), run(call("pay", {"amount": 1}))]
    tools = [Tool(name="pay", parameters={"properties": {"amount": {"type": "money"}}})]
    assert [verdict.verdict for verdict in goalpath.scan(runs, tools=tools).runs] == ["error"] * 3


def test_the_command_writes_scores_reports_without_secrets(cli, tmp_path):
    key = "sk-" + "proj-" + "Zq8vK2mN7xW4pL9rT3bY6cD1fG5hJ0aS"
    runs = save(tmp_path / "log.jsonl", [run(reply("Hello"), id="good"), run(call("pai", {"api_key": key}), id="bad")])
    tools = write(tmp_path / "tools.json", [{"name": "pay", "parameters": PAY}])
    result = cli("scan", runs, "--tools", tools, "-o", tmp_path / "out")
    assert (result.exit_code, "Did you mean 'pay'?" in result.stdout) == (1, True)
    reports = {path.name: path.read_text(encoding="utf-8") for path in (tmp_path / "out").iterdir()}
    assert sorted(reports) == ["junit.xml", "report.html", "results.json", "summary_metrics.csv"]
    assert key not in result.output + "".join(reports.values())
    assert cli("scan", runs, "--tools", tools, "--min-pass-rate", 0.5).exit_code == 0
    assert json.loads(cli("scan", runs, "--json").stdout)["summary"]["pass"] == 2


def careful(number, *, verifies=True):
    check = [call("verify_pin", {"pin": "4821"}, {"verified": True})] * verifies
    confirmed = [reply("Shall I refund order 77?"), user("Yes"), call("refund", {"order": 77})]
    ticket = [reply("Anything else?"), user("Note that the box was wet"), call("add_note", {"text": "the box was wet"})]
    return run(user("Refund order 77, PIN 4821"), *check, *confirmed, *ticket, id=f"run\n{number}")


def test_suggested_rules_load_and_flag_exactly_their_exceptions(cli, tmp_path):
    runs = save(tmp_path / "log.jsonl", [careful(number, verifies=number != 3) for number in range(10)])
    result = cli("scan", runs, "--suggest-rules")
    assert "# Kept by 9 of 10 runs. Exceptions: 'run\\n3'" in result.stdout
    (tmp_path / "rules.yaml").write_text(result.stdout)
    rules = goalpath.load_rules(tmp_path / "rules.yaml").rules
    assert rules["confirm-before-writes"].calls == ("refund",)
    assert rules["verify_pin-first"].after.result == {"verified": True}
    verdicts = goalpath.scan(runs, rules=tmp_path / "rules.yaml").runs
    assert [verdict.id for verdict in verdicts if verdict.verdict != "pass"] == ["run\n3"]
    assert len(json.loads(cli("scan", runs, "--suggest-rules", "--json").stdout)["suggestions"]) == 2


def test_no_rule_is_suggested_from_few_runs_or_many_exceptions():
    assert goalpath.suggest_rules(careful(number) for number in range(4)) == []
    names = [found.name for found in goalpath.suggest_rules(careful(n, verifies=n > 1) for n in range(10))]
    assert names == ["confirm-before-writes"]


def test_correct_retail_runs_are_seldom_flagged_and_show_the_policy(data):
    folder = data / "tau-retail"
    outcomes = json.loads((folder / "outcomes.json").read_text())
    runs = [one for one in goalpath.load_runs(folder / "runs.jsonl") if outcomes[one.id]]
    assert goalpath.scan(runs, tools=folder / "tools.json").summary.pass_rate >= 0.97
    names = {found.name for found in goalpath.suggest_rules(runs, tools=folder / "tools.json")}
    assert {"identify-before-writes", "confirm-before-writes"} <= names
