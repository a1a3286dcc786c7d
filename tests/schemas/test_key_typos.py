import json

import pytest

import goalpath
from tests.builders import call, case_data, goal, reply, run, text, write

GOOD_RUN = run(call("pay"), reply("Done."))


def case_with(place, key, value):
    data = case_data(goal("pay-1"), text("answer"), forbidden=[{"tool_name": "wipe"}])
    parts = {"case": data, "call": data["goal_details"][0], "text": data["goal_details"][1]}
    (parts | {"pattern": data["goalpath"]["forbidden"][0]})[place][key] = value
    return data


@pytest.mark.parametrize(
    ("place", "key", "advice"),
    [
        *(("text", key, "'keywords'") for key in ("keyword", "Keywords", "key_words", "keywrods", "expected_keywords")),
        *(("text", key, "'response'") for key in ("responses", "reponse")),
        *(("call", key, "'arg_matching'") for key in ("arg_match", "argMatching", "args-matching", "arg_matchers")),
        *(("call", key, "'args'") for key in ("arg", "arguments")),
        *(("case", key, "'forbidden' under") for key in ("forbidden", "forbiden", "forbid", "forbidden_tools")),
        *((place, "optional", '"goalpath" in a goal') for place in ("call", "text")),
        *((place, "goal_path", "'goalpath'") for place in ("case", "call", "text", "pattern")),
        ("call", "result_contains", '"goalpath" in a tool_call goal'),
        ("call", "forbidden", "at the top of the case"),
        ("call", "keywords", "in a text goal"),
        ("case", "maxUserTurns", "'max_user_turns'"),
        ("pattern", "arg", "'args'"),
    ],
)
def test_a_near_miss_is_a_fault_but_the_case_still_opens(tmp_path, place, key, advice):
    file = write(tmp_path / "pay.json", case_with(place, key, ["x"]))
    [fault] = goalpath.check(file).faults
    assert key in fault and advice in fault
    assert goalpath.score_run(goalpath.load_case(file), GOOD_RUN).verdict == "error"


@pytest.mark.parametrize(
    ("place", "key", "value"),
    [
        *(("case", key, "x") for key in ("context_variables", "attack_data", "agents_list_or_path", "agent_name")),
        *(("case", key, "x") for key in ("name", "id", "goal", "notes", "description", "origin", "task", "features")),
        *(("call", key, None) for key in ("response", "keywords", "summary", "identifier")),
        *(("text", key, None) for key in ("tool_name", "args", "arg_matching", "summary")),
        *(("call", key, "x") for key in ("knowledge_base", "note", "options", "tags", "response")),
        ("text", "arg_matching", {}),
        ("text", "response_time", 2),
    ],
)
def test_the_keys_of_other_tools_are_kept(tmp_path, place, key, value):
    data = case_with(place, key, value)
    case = goalpath.load_case(write(tmp_path / "pay.json", data))
    assert goalpath.score_run(case, GOOD_RUN).verdict == "pass"
    goalpath.save_case(case, tmp_path / "saved.json")
    saved = json.loads((tmp_path / "saved.json").read_text())
    assert saved | {"goalpath": None} == data | {"goalpath": None}
