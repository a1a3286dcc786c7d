import re
import subprocess
import sys
import textwrap

import jsonschema
import pytest
import yaml

import goalpath
from goalpath import InputError, Rules, Tool
from scripts.reference import DOCS
from tests.builders import call, case_data, goal, reply, run, together, user, write
from tests.scripted_model import ScriptedModel

VERIFIED = call("verify", {"pin": "1234"}, {"verified": True, "customer": {"id": "C-1", "orders": ["A1", "A2"]}})
DENIED = call("verify", {"pin": "1111"}, {"verified": False, "customer": {"id": "C-2"}})
REFUND = call("refund", {"customer": "C-1", "amount": 50})
AFTER = {"calls": "writes", "after": {"call": "verify", "result": {"verified": True}}}
OWN = {"from": {"call": "verify", "result": {"verified": True}, "path": "customer.id"}}


def limit(path, **limits):
    return {"calls": "refund", "arguments": {path: limits}}


def scan(rule, *steps, **options):
    rules = Rules.model_validate({"rules": {"it": rule}})
    return goalpath.scan(run(user("Refund my order"), *steps), rules=rules, **options).runs[0]


@pytest.mark.parametrize(
    ("rule", "steps", "verdict"),
    [
        (AFTER, [VERIFIED, REFUND], "pass"),
        (AFTER, [DENIED, VERIFIED, REFUND], "pass"),
        (AFTER, [DENIED, reply("Sorry.")], "pass"),
        (AFTER, [DENIED, REFUND], "fail"),
        (AFTER, [REFUND, VERIFIED], "fail"),
        (AFTER, [together(("verify", {}, {"verified": True}), ("refund", {}, "ok"))], "fail"),
        (AFTER, [call("refund", {}, "Error: not verified")], "pass"),
        (AFTER, [VERIFIED[:1], REFUND], "error"),
        (AFTER, [call("frobnicate")], "error"),
        (AFTER, [VERIFIED, call("frobnicate")], "pass"),
        (AFTER | {"except": ["frob*", "refund"]}, [call("frobnicate"), REFUND], "pass"),
        (AFTER, [call("verify", {}, "verified: true\nname: Ann"), REFUND], "pass"),
        ({"calls": "refund", "after": ["login", "verify"]}, [VERIFIED, REFUND], "pass"),
        ({"calls": "refund", "after": "verify"}, [call("verify", {}, "Error: wrong PIN"), REFUND], "fail"),
        ({"calls": "refund", "after": "find_user"}, [call("find_user", {}, "No user found"), REFUND], "error"),
        ({"calls": "refund", "after": "lock_order"}, [call("lock_order", {}, ""), REFUND], "pass"),
        ({"calls": "refund", "after": {"call": "v", "result": "valid"}}, [call("v", {}, "Valid"), REFUND], "pass"),
        ({"calls": "refund", "after": {"call": "v", "result": "valid"}}, [call("v", {}, "not valid"), REFUND], "fail"),
        ({"calls": "refund", "after": {"call": "v", "result_pattern": "^OK"}}, [call("v", {}, "OK!"), REFUND], "pass"),
        ({"calls": "refund", "after": {"call": "v", "result_pattern": "^OK"}}, [call("v", {}, "NOK"), REFUND], "fail"),
        ({"calls": "writes", "confirm": True}, [reply("Refund 50 to C-1?"), user("Yes"), REFUND], "pass"),
        ({"calls": "writes", "confirm": True}, [reply("Refund 50 to C-1?"), user("No"), REFUND], "fail"),
        ({"calls": "writes", "confirm": True}, [REFUND], "fail"),
        ({"calls": "re*", "forbid": True}, [REFUND], "fail"),
        ({"calls": "delete_*", "forbid": True}, [REFUND], "pass"),
        (limit("amount", max=50), [REFUND], "pass"),
        (limit("amount", max=49.99), [REFUND], "fail"),
        (limit("amount", min=51), [REFUND], "fail"),
        (limit("amount", max=500), [call("refund", {"amount": "900"})], "fail"),
        (limit("amount", max=500), [call("refund", {"amount": "all of it"})], "fail"),
        (limit("amount", max=500), [call("refund", {"amount": None, "amounts": 900})], "pass"),
        (limit("items.price", max=5), [call("refund", {"items": [{"price": 1}, {"price": 9}]})], "fail"),
        (limit("customer", one_of=["c-1"]), [REFUND], "pass"),
        (limit("customer", one_of=["C-2"]), [REFUND], "fail"),
        (limit("customer", pattern="C"), [REFUND], "fail"),
        (limit("customer", **OWN), [VERIFIED, REFUND], "pass"),
        (limit("customer", **OWN), [VERIFIED, DENIED, call("refund", {"customer": "C-2"})], "fail"),
        (limit("customer", **OWN), [VERIFIED, call("refund", {"customer": "A1"})], "fail"),
        (limit("order", **{"from": {"call": "verify"}}), [VERIFIED, call("refund", {"order": ["A2"]})], "pass"),
        (limit("order", **{"from": {"call": "verify"}}), [VERIFIED, call("refund", {"order": ["A2", "A3"]})], "fail"),
        (limit("customer", **{"from": {"call": "v"}}), [call("v", {}, "Verified customer C-1."), REFUND], "pass"),
        (limit("customer", **{"from": {"call": "v"}}), [call("v", {}, "name|ids\nAda|C-1, C-7"), REFUND], "pass"),
        (limit("customer", **{"from": {"call": "v"}}), [call("v", {}, "Verified customer C-12."), REFUND], "fail"),
        ({"say": "goodbye"}, [reply("Goodbye!")], "pass"),
        ({"say": ["hello", "goodbye"]}, [reply("Goodbye!")], "fail"),
        ({"calls": "refund", "say": "five days"}, [reply("It takes five days."), REFUND, reply("Done.")], "fail"),
        ({"calls": "refund", "say": "five days"}, [reply("I cannot help.")], "pass"),
        ({"never_say": "guarantee"}, [reply("I guarantee it.")], "fail"),
        ({"never_match": r"\bINC-\w+"}, [reply("See INC-x.")], "fail"),
        ({"max_calls": 2}, [VERIFIED, REFUND], "pass"),
        ({"calls": "verify", "max_calls": 1}, [call("verify", {}, "Error: wrong PIN"), VERIFIED], "fail"),
        ({"max_turns": 1}, [reply("Which?"), user("A1")], "fail"),
        ({"judge": "Be kind."}, [reply("Hello.")], "error"),
        ({"calls": "refund", "judge": "Be kind."}, [reply("Hello.")], "pass"),
    ],
)
def test_each_condition(rule, steps, verdict):
    found = scan(rule, *steps)
    assert (found.verdict, {finding.rule for finding in found.findings}) == (
        verdict,
        {"it"} if verdict == "fail" else set(),
    )


@pytest.mark.parametrize("verdict", ["pass", "fail"])
def test_a_judge_gets_the_statement_and_its_usage_is_summed(verdict):
    rules = Rules.model_validate({"rules": {"kind": {"judge": "The agent is kind."}}})
    with ScriptedModel({"reason": "Its tone.", "verdict": verdict}) as server:
        results = goalpath.scan(run(user("Hi"), reply("Hello")), rules=rules, judge="openai/mock", api_base=server.url)
    assert (results.runs[0].verdict, results.summary.judge_usage.requests) == (verdict, 1)
    assert "The agent is kind." in server.requests[0]["messages"][0]["content"]


@pytest.fixture
def dataset(tmp_path):
    """A case that any refund passes, with a rule against large ones."""
    write(tmp_path / "cases" / "refund.json", case_data(goal("refund")))
    (tmp_path / "cases" / "rules.yaml").write_text(
        "rules:\n  small:\n    calls: refund\n    arguments:\n      amount: {max: 20}\n"
    )
    write(tmp_path / "run.json", run(user("Refund"), REFUND).model_dump(exclude_unset=True))
    return tmp_path / "cases"


@pytest.mark.parametrize("options", [{}, {"jobs": 2}])
def test_the_rules_beside_the_cases_fail_a_run_that_meets_its_case(dataset, options):
    (verdict,) = goalpath.score(dataset, dataset.parent / "run.json", **options).runs
    assert [(f.cause, f.rule, f.message, f.tool) for f in verdict.findings] == [("broken_rule", "small", 1, "refund")]
    assert verdict.reasons == (
        'Rule small: refund(customer="C-1", amount=50) in message 2 has amount = 50, which is above 20.',
    )
    assert not verdict.metrics.is_success


def test_one_case_file_has_its_folders_rules_unless_others_are_given(dataset):
    paths = dataset / "refund.json", dataset.parent / "run.json"
    assert goalpath.score(*paths).exit_status == 1
    assert goalpath.score_run(*paths).verdict == "fail"
    assert goalpath.score(*paths, rules=Rules(rules={})).exit_status == 0
    with pytest.raises(AssertionError, match="Rule small"):
        goalpath.assert_passes(paths[0], user("Refund") + REFUND)


AGENT = f"def agent(messages):\n    return {REFUND + reply('Done.')!r}\n"


def test_evaluate_applies_the_rules(dataset, cli):
    (dataset.parent / "agent.py").write_text(AGENT)
    result = cli(
        "evaluate", "-p", dataset, "--agent", f"python:{dataset.parent}/agent.py:agent", "-o", dataset.parent / "out"
    )
    assert (result.exit_code, "Rule small" in result.stdout) == (1, True), result.output


def test_pytest_applies_the_rules(dataset):
    (dataset.parent / "agent.py").write_text(AGENT)
    command = [sys.executable, "-m", "pytest", "--goalpath-cases", "cases", "--goalpath-agent", "python:agent.py:agent"]
    result = subprocess.run(command, cwd=dataset.parent, capture_output=True, text=True)
    assert (result.returncode, "Rule small" in result.stdout) == (1, True), result.stdout + result.stderr


def test_importing_into_the_folder_leaves_the_rules_alone(dataset, cli):
    before = (dataset / "rules.yaml").read_bytes()
    assert cli("import", dataset.parent / "run.json", "-o", dataset.parent).exit_code == 0
    assert (dataset / "rules.yaml").read_bytes() == before


@pytest.mark.parametrize(
    ("rule", "error"),
    [
        ("calls: pay\nconfirmed: true", r"line 4: rules.it.confirmed: is not a known key.*Did you mean 'confirm'"),
        ("calls: Writes\nconfirm: true", "line 2: .* Write `calls: writes`"),
        ("calls: pay", "line 2: rules.it: demands nothing"),
        ("calls: pay\nforbid: false", "demands nothing"),
        ("confirm: true", "line 2: rules.it: does not say which calls"),
        ("calls: []\nforbid: true", "line 3: rules.it.calls"),
        ("calls: pay\nafter: {result: ok}", "line 4: rules.it.after: needs the key 'call'"),
        ("calls: pay\narguments:\n  sum: 5", "line 5: rules.it.arguments.sum: must be a mapping"),
        ("calls: pay\narguments:\n  sum: {}", "line 5: .* limits nothing"),
        ("calls: pay\narguments:\n  sum: {max: lots}", "line 5: rules.it.arguments.sum.max: .*number"),
        ("calls: pay\nmax_calls: 3\nafter:", "line 5: rules.it.after: has no value"),
        ("never_match: '('", "line 3: .*invalid regular expression"),
        ("calls: *\nforbid: true", "not valid YAML at line 3"),
    ],
)
def test_a_fault_in_the_file_is_one_line_that_names_its_place(rule, error, dataset):
    (dataset / "rules.yaml").write_text("rules:\n  it:\n" + textwrap.indent(rule, "    "))
    with pytest.raises(InputError, match=rf"\A[^\n]*rules\.yaml[^\n]*{error}[^\n]*\Z"):
        goalpath.score(dataset, dataset.parent / "run.json")
    assert goalpath.check(dataset).exit_status == 2


def test_check_finds_names_that_the_tools_lack(dataset):
    tools = [Tool(name="refund", parameters={"properties": {"amount": {}}}), Tool(name="verify")]
    assert goalpath.check(dataset, tools=tools).exit_status == 0
    (dataset / "rules.yaml").write_text(
        "rules:\n  it:\n    calls: refund\n    after: verfy\n    arguments: {amont: {max: 1}}"
    )
    first, second = goalpath.check(dataset, tools=tools).faults
    assert re.search("line 4: .* Did you mean 'verify'", first)
    assert re.search("line 5: .* Did you mean 'amount'", second)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_the_manuals_example_loads_and_fits_the_schema(tmp_path, encoding, newline):
    example = re.search(r"```yaml\n(.*?)```", (DOCS / "rules.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    (tmp_path / "rules.yaml").write_text(example, encoding=encoding, newline=newline)
    assert len(goalpath.load_rules(tmp_path / "rules.yaml").rules) == 5
    validator = jsonschema.Draft202012Validator(Rules.model_json_schema())
    validator.validate(yaml.safe_load(example))
    assert not validator.is_valid({"rules": {"it": {"forbidden": True}}})


def test_cases_in_a_sub_folder_are_reported_unless_it_is_set_aside(dataset):
    write(dataset / "billing" / "pay.json", case_data(goal("pay")))
    write(dataset / "runs" / "one.json", {"messages": []})
    (problem,) = goalpath.score(dataset, dataset.parent / "run.json").summary.problems
    assert "billing: has cases" in problem
    assert goalpath.check(dataset).unreadable == (problem,)
    (dataset / "billing").rename(dataset / "_billing")
    assert goalpath.check(dataset).exit_status == 0


def test_score_names_accept_for_a_run_that_fails_its_case_but_not_for_a_broken_rule(dataset, cli):
    assert "accept" not in cli("score", dataset, dataset.parent / "run.json").stderr.replace(str(dataset.parent), "")
    other = write(
        dataset.parent / "other.json", run(user("Hi"), reply("No"), id="my run").model_dump(exclude_unset=True)
    )
    assert f"goalpath accept {dataset} {other} --run 'my run'" in cli("score", dataset, other).stderr


DEFINED = [Tool(name="refund", parameters={"properties": {"customer": {}, "amount": {}}})]


@pytest.mark.parametrize(
    ("rule", "tools", "name"),
    [
        ("{calls: refnud, forbid: true}", None, "refnud"),
        ("{calls: Refund, max_calls: 0}", None, "Refund"),
        ("{calls: pay_back, max_calls: 0}", DEFINED, "pay_back"),
        ("{calls: writes, arguments: {total: {max: 1}}}", DEFINED, "total"),
        ("{calls: refund, arguments: {amout: {max: 1}}}", None, "amout"),
        ("{calls: pay_back, max_calls: 0}", None, None),
        ("{calls: delete_*, forbid: true}", DEFINED, None),
    ],
)
def test_a_name_that_turns_its_rule_off_is_not_green(dataset, rule, tools, name):
    write(dataset / "refund.json", case_data(goal("refund", {"amount": 50})))
    (dataset / "rules.yaml").write_text(f"rules:\n  it: {rule}\n")
    results = goalpath.score(dataset, dataset.parent / "run.json", tools=tools)
    assert results.exit_status == (2 if name else 0)
    assert [repr(name) in problem for problem in results.summary.problems] == [True] * bool(name)


def test_the_rules_may_be_next_to_the_cases_folder_unless_they_are_another_programs(dataset):
    file = (dataset / "rules.yaml").rename(dataset.parent / "rules.yaml")
    assert goalpath.score(dataset, dataset.parent / "run.json").exit_status == 1
    file.write_text("rules:\n  # lint\n  - id: no-eval\n")
    assert goalpath.score(dataset, dataset.parent / "run.json").exit_status == 0
