import pytest

from goalpath import score_run
from goalpath.masking.case_secrets import CaseSecrets
from goalpath.masking.masker import mask_case, mask_run
from goalpath.masking.placeholders import placeholder_for
from tests.builders import call, case, goal, reply, run, text, user
from tests.masking.samples import JWT, OPAQUE, PASSWORD


def judge(expected, actual):
    secrets = CaseSecrets(expected)
    return secrets.mask_verdict(score_run(expected, secrets.align(actual)), actual)


def login(password):
    return run(user("Log me in"), call("login", {"user": "ann", "password": password}), reply("Done"))


@pytest.mark.parametrize("password", [PASSWORD, 'a "b" ü', "plum", 482193, JWT])
@pytest.mark.parametrize("prepare_case", [mask_case, lambda raw: raw])
@pytest.mark.parametrize("prepare_run", [mask_run, lambda raw: raw])
def test_masked_and_raw_match_each_other_and_another_password_does_not(password, prepare_case, prepare_run):
    expected = prepare_case(case(goal("login", {"user": "ann", "password": password})))
    assert judge(expected, prepare_run(login(password))).verdict == "pass"
    verdict = judge(expected, prepare_run(login("other" + JWT)))
    assert verdict.verdict == "fail"
    assert not [part for part in (JWT[:12], str(password)[:12]) if part in verdict.model_dump_json()]


def test_a_run_matches_where_nothing_in_it_shows_that_the_value_is_secret():
    expected = case(goal("run", {"command": f"deploy -t {placeholder_for(PASSWORD)} now"}))
    assert judge(expected, run(call("run", {"command": f"deploy -t {PASSWORD} now"}))).verdict == "pass"
    assert judge(expected, run(call("run", {"command": "deploy -t other1 now"}))).verdict == "fail"


def test_a_keyword_matches_masked_or_raw():
    raw = run(call("get_key", {}, {"api_key": OPAQUE}), reply(f"Here: {OPAQUE}"))
    assert judge(case(text("answer", placeholder_for(OPAQUE))), raw).verdict == "pass"
    assert judge(case(text("answer", OPAQUE)), mask_run(raw)).verdict == "pass"


def test_a_forbidden_raw_value_fails_a_masked_run():
    expected = case(text("answer", "Done"), forbidden=[{"tool_name": "login", "args": {"password": PASSWORD}}])
    assert judge(expected, mask_run(login(PASSWORD))).verdict == "fail"


def test_a_pattern_sees_the_raw_value_of_a_secret_that_the_case_does_not_mask():
    args = {"password": placeholder_for(PASSWORD), "token": "any"}
    expected = case(goal("login", args, matchers={"token": {"pattern": "f3k9.*"}}))
    assert judge(expected, run(call("login", {"password": PASSWORD, "token": OPAQUE}))).verdict == "pass"


def test_masking_a_case_leaves_its_names_and_strategies():
    raw = case(
        goal("login", {"password": "login"}, {"password": "fuzzy"}),
        goal("reset_password"),
        edges="reset_password>login",
    )
    masked = mask_case(raw)
    assert (masked.goals, masked.goal_details[0].tool_name) == (raw.goals, "login")
    assert masked.goal_details[0].arg_matching == {"password": "fuzzy"}
    assert masked.goal_details[0].args == {"password": placeholder_for("login")}
