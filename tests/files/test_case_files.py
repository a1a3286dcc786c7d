import json

import pytest

from goalpath import InputError, load_case, save_case
from goalpath.files.cases import load_dataset
from tests.builders import case_data, goal, write


def test_orchestrates_cases_are_saved_again_with_all_their_keys(data, tmp_path):
    files = [*data.glob("orchestrate/cases/*.json"), *data.glob("orchestrate/published/cases/*.json")]
    assert files
    for file in files:
        save_case(load_case(file), tmp_path / "again.json")
        assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(file.read_bytes())


def test_unknown_keys_are_kept_except_under_our_own_key(tmp_path):
    data = case_data(goal("pay-1") | {"theirs": [1]}) | {"name": "x", "owner": {"team": "a"}}
    save_case(load_case(write(tmp_path / "a.json", data)), tmp_path / "b.json")
    assert json.loads((tmp_path / "b.json").read_text()) == data
    with pytest.raises(InputError, match=r"a.json: goal_details\[0\].goalpath.optionl is not a known key"):
        load_case(write(tmp_path / "a.json", case_data(goal("pay-1", optionl=True))))


def test_a_newer_format_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(InputError, match="Upgrade goalpath"):
        load_case(write(tmp_path / "a.json", case_data(goal("pay-1"), format_version=99)))


def test_a_dataset_skips_agent_definitions(tmp_path):
    write(tmp_path / "hr_agent.json", {"kind": "native"})
    write(tmp_path / "pay.json", case_data(goal("pay-1")))
    dataset = load_dataset(tmp_path)
    assert (list(dataset.cases), dataset.unreadable) == (["pay"], {})


def test_a_case_is_recognised_by_its_content_and_a_broken_one_is_never_skipped(tmp_path):
    write(tmp_path / "talk-to-agent.json", case_data(goal("pay-1")))
    write(tmp_path / "helpdesk.json", {"spec_version": "v1", "kind": "native", "name": "helpdesk"})
    write(tmp_path / "no-goals-agent.json", {"name": "pay", "story": "Pay the bill"})
    write(tmp_path / "emptied-agent.json", {})
    (tmp_path / "cut-off-agent.json").write_text('{"goals": {')
    dataset = load_dataset(tmp_path)
    assert list(dataset.cases) == ["talk-to-agent"]
    assert list(dataset.unreadable) == ["cut-off-agent", "emptied-agent", "no-goals-agent"]
