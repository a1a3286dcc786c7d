"""The page, in real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from goalpath import scan
from goalpath.evaluator.dataset_scorer import DatasetScorer
from goalpath.files.cases import Dataset
from goalpath.report import html_page
from goalpath.report.report_files import write_reports
from goalpath.report.top_k import SizeLimit
from tests.builders import call, case, goal, reply, run, text, user

expect.set_options(timeout=30_000)

PAY = case(goal("find", {"name": "Ann"}), goal("pay", {"to": 7, "amount": 5}), text("tell", 5), edges="find>pay>tell")
FIND = call("find", {"name": "Ann"}, 7)


def paying(amount, **fields):
    return run(user("Pay Ann 5"), FIND, call("pay", {"to": 7, "amount": amount}), reply("Paid 5."), **fields)


def names(page):
    return page.locator(".case .name").all_inner_texts()


@pytest.fixture
def mixed(reports):
    runs = [
        *(paying(5, case="steady", id=f"steady-{n}") for n in (1, 2)),
        *(paying(amount, case="flaky", id=f"flaky-{amount}") for amount in (5, 50)),
        run(call("pay", {"to": 7, "amount": 5}), FIND, reply("Paid 5."), case="hasty", id="hasty-1"),
        run(user("Pay"), case="hasty", id="hasty-2", error="The agent could not be reached."),
    ]
    guessed = case(goal("pay"), origin={"kind": "generated", "unverified": True})
    return reports({"steady": guessed, "flaky": PAY, "hasty": PAY}, runs)


def test_the_airline_report_leads_from_a_cause_to_the_wrong_value(cli, data, visit, tmp_path):
    airline = data / "tau-airline"
    cli("score", airline / "cases", airline / "runs.jsonl", "--tools", airline / "tools.json", "-o", tmp_path)
    runs = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))["runs"]
    wrong = [r for r in runs if any(finding["cause"] == "wrong_argument" for finding in r["findings"])]
    page = visit(tmp_path)
    expect(page.locator("#pass-rate")).to_have_text(f"{sum(r['verdict'] == 'pass' for r in runs)}%")
    expect(page.locator(".trial")).to_have_count(100)

    page.get_by_role("button", name=f"Wrong argument {len(wrong)}").click()
    assert set(names(page)) == {r["case"] for r in wrong}
    page.get_by_role("searchbox").fill("task-00")
    page.get_by_role("link", name="task-00-trial-0: failed").click()

    expect(page.locator(".expected mark")).to_have_text(["5", "0"])
    expect(page.locator(".pane .chosen mark")).to_have_text(["55", "1"])
    expect(page.locator(".pane .chosen")).to_be_in_viewport()


def test_the_demos_report_shows_the_wrong_day(cli, visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("demo").exit_code == 0
    page = visit(tmp_path / "goalpath-demo" / "report")
    page.get_by_role("button", name="Flaky").click()
    page.locator(".trial.fail").first.click()
    expect(page.locator(".differences tbody th")).to_have_text("day")
    expect(page.locator(".pane .chosen mark")).to_have_text(page.locator(".actual").inner_text())


def test_the_top_counts_errors_and_unverified_cases_apart_and_plots_pass_hat_k(mixed, visit):
    page = visit(mixed)
    expect(page.locator(".rate")).to_contain_text(re.compile(r"50%\s+95% interval"))
    expect(page.locator(".counts dd")).to_have_text(["3", "2", "1", "1"])
    expect(page.get_by_role("img")).to_have_accessible_name("pass^1 is 50%. pass^2 is 33.3%.")
    expect(page.locator(".tools button")).to_have_text(["pay 2", "amount 1", "wrong order 1"])


def test_cases_are_filtered_by_state_text_and_argument(mixed, visit):
    page = visit(mixed)
    assert names(page) == ["hasty", "flaky", "steady"]
    for state, shown in {"Flaky": "flaky", "Errors": "hasty", "Unverified": "steady"}.items():
        page.get_by_role("button", name=state).click()
        assert names(page) == [shown]
    page.get_by_role("button", name="amount 1").click()
    assert names(page) == ["flaky"]
    page.get_by_role("button", name="Clear filters").click()
    page.get_by_role("searchbox").fill("REACHED agent")
    assert names(page) == ["hasty"]
    page.get_by_role("searchbox").fill("no such thing")
    expect(page.get_by_role("status")).to_have_text("0 of 3 cases")


def test_the_graph_says_in_words_what_became_of_each_goal_and_draws_the_broken_edge(mixed, visit):
    page = visit(mixed)
    page.get_by_role("link", name="hasty-1").click()
    expect(page.locator(".goal .state")).to_have_text(["met", "out of order", "met"])
    expect(page.locator(".graph path")).to_have_count(2)
    expect(page.locator(".graph path.broken")).to_have_count(1)
    page.locator(".goal", has_text="tell").click()
    expect(page.locator(".pane .chosen")).to_contain_text("Paid 5.")


def test_a_failure_is_found_read_and_left_by_keyboard_alone(mixed, visit):
    page = visit(mixed)
    page.keyboard.type("/flaky")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#run h1")).to_be_focused()
    for key in ("Tab", "Tab", "Tab", "Enter", "ArrowUp"):
        page.keyboard.press(key)
    expect(page.locator(".pane .chosen code")).to_have_text("find")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="flaky", exact=True)).to_be_focused()
    assert names(page) == ["flaky"]


def test_a_dark_phone_gets_a_dark_page_with_the_call_under_its_goal(mixed, visit):
    page = visit(mixed, viewport={"width": 340, "height": 700}, color_scheme="dark")
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", background))) < 50
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.get_by_role("link", name="flaky-50").click()
    expect(page.locator(".detail .call mark")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_markup_stays_text_and_long_numbers_keep_their_digits(reports, visit):
    markup = "</script><!--<script>'\"><img src=x onerror=alert(1)>{{7*7}}"
    trap = case(goal(markup, {markup: 10**22 + 1}), text("tell", markup))
    sent = run(user(markup), call(markup.split("-")[0], {markup: 10**22 + 2}, markup), reply("\x1b[2J"), id=markup)
    cases = {markup: trap, "__proto__": PAY}
    runs = [sent.model_copy(update={"case": markup}), paying(5, case="__proto__")]
    page = visit(reports(cases, runs, {"bad": markup}))
    assert names(page) == [markup, "__proto__"]
    expect(page.locator(".notice li")).to_have_text(markup)
    page.locator(".arguments button").click()
    page.locator(".trial.fail").click()
    expect(page.locator(".differences tbody tr > *")).to_have_text([markup, str(10**22 + 1), str(10**22 + 2)])
    expect(page.locator(".pane .message > p:last-child")).to_have_text([markup, "\\u001b[2J"])
    expect(page.locator("img")).to_have_count(0)


def test_a_page_over_its_budget_keeps_a_failure_of_every_case_and_says_what_it_left_out(reports, visit, monkeypatch):
    monkeypatch.setattr(html_page, "RUN_LIMIT", SizeLimit(items=6, bytes=2**20))
    monkeypatch.setattr(html_page, "TRANSCRIPT_LIMIT", SizeLimit(items=2, bytes=2**20))
    runs = [paying(5, case="fine")] * 9 + [paying(6, case="often")] * 4 + [paying(6, case="late")]
    page = visit(reports({"fine": PAY, "often": PAY, "late": PAY}, runs))
    expect(page.locator("#left-out")).to_contain_text("lists 6 of 14 runs and has the transcripts of 2,")
    expect(page.locator(".case", has_text="fine").locator(".pass-count")).to_have_text("9/98 not listed")
    page.get_by_role("link", name="late", exact=True).click()
    expect(page.locator(".turns")).to_be_visible()
    page.go_back()
    page.locator(".case", has_text="often").locator(".trial").last.click()
    expect(page.locator(".pane")).to_contain_text("left out")
    expect(page.locator(".actual")).to_have_text("6")


def test_a_rare_failure_shows_among_many_trials_and_many_cases_come_in_pages(reports, visit):
    cases = {f"case-{number}": PAY for number in range(120)}
    runs = [paying(5, case=name) for name in cases] + [paying(5, case="case-7")] * 60 + [paying(6, case="case-7")]
    page = visit(reports(cases, runs))
    expect(page.locator(".case").first.locator(".trial.fail")).to_have_count(1)
    page.get_by_role("button", name="38 more").click()
    expect(page.locator(".case").first.locator(".trial")).to_have_count(62)
    page.get_by_role("button", name="Show more cases").click()
    expect(page.locator(".case")).to_have_count(120)


def test_reused_runs_have_a_badge_and_a_filter(visit, tmp_path):
    scorer = DatasetScorer(Dataset({name: PAY.named(name) for name in ("old", "new")}, {}), [])
    scored = [scorer.score(paying(5, case=name), reused=name == "old") for name in ("old", "new")]
    write_reports(tmp_path, scored, scorer.results)
    page = visit(tmp_path)
    page.get_by_role("button", name="Reused").click()
    assert names(page) == ["old"]
    page.get_by_role("link", name="old", exact=True).click()
    expect(page.locator("#run h1 .reused")).to_be_visible()


def test_a_run_without_a_case_and_a_report_without_runs_open(reports, visit):
    page = visit(reports({"a": PAY, "b": PAY}, [paying(5)]))
    page.get_by_role("link", name="Runs without a case").click()
    expect(page.locator(".reasons")).to_contain_text("does not say which case")
    expect(visit(reports({"a": PAY}, [])).locator(".rate")).to_contain_text("There are no runs.")


def test_a_link_names_its_run_and_finding_and_opens_them_after_the_next_scoring(reports, visit):
    twice = run(call("find", {"name": "Bob"}, 7), call("pay", {"to": 7, "amount": 6}), reply("5"), case="b", id="b-1")
    folder = reports({"a": PAY, "b": PAY}, [twice, paying(6, case="a", id="a-1")])
    page = visit(folder)
    page.get_by_role("searchbox").fill("b-1 amount")
    expect(page.locator(".reason")).to_contain_text("amount")
    page.get_by_role("link", name="b", exact=True).click()
    reports({"a": PAY, "b": PAY}, [paying(6, case="a", id="a-1"), paying(7, case="b", id="b-0"), twice])
    page.reload()
    expect(page.locator("#run .about")).to_contain_text("Run b-1")
    expect(page.locator(".goal[aria-expanded=true] b")).to_have_text("pay")
    page.keyboard.press("Escape")
    expect(page.get_by_role("searchbox")).to_have_value("b-1 amount")
    reports({"a": PAY, "b": PAY}, [paying(6, case="a", id="a-1")])
    page.go_back()
    page.reload()
    expect(page.locator("#gone")).to_have_text("This report has no run b-1 of b.")


def test_a_filter_confirms_its_count_takes_the_focus_and_is_undone_by_back(mixed, visit):
    page = visit(mixed)
    page.get_by_role("button", name="pay 2").click()
    expect(page.locator("#shown")).to_have_text("2 runs in 2 of 3 cases · pay")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("link", name="hasty", exact=True)).to_be_focused()
    page.reload()
    expect(page.get_by_role("button", name="pay 2")).to_have_attribute("aria-pressed", "true")
    page.go_back()
    expect(page.locator(".case")).to_have_count(3)


def test_a_search_finds_a_tool_that_never_failed(reports, visit):
    runs = [paying(5, case="a"), run(call("get_weather"), FIND, case="b")]
    page = visit(reports({"a": PAY, "b": PAY}, runs))
    page.get_by_role("searchbox").fill("get_weather")
    assert names(page) == ["b"]


def test_the_arrows_choose_a_goal_at_once_and_another_trial_keeps_it(mixed, visit):
    page = visit(mixed)
    page.get_by_role("link", name="flaky-50").click()
    expect(page.locator("#run h1")).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.locator("#run .trial.pass").click()
    expect(page.locator("#run h1")).to_contain_text("Passed")
    expect(page.locator(".goal[aria-expanded=true] b")).to_have_text("tell")


def test_a_failed_goal_far_down_opens_in_view_with_the_calls_list_positions(reports, visit):
    items = [{"id": "a", "amount": 1}, {"id": "b", "amount": 2}]
    long = case(*(goal(f"get{n}") for n in range(30)), goal("pay", {"items": items}), edges="get29>pay")
    sent = run(*(call(f"get{n}") for n in range(30)), call("pay", {"items": [{"id": "b", "amount": 3}, items[0]]}))
    page = visit(reports({"a": long}, [sent]))
    page.locator(".trial").click()
    expect(page.locator(".differences")).to_be_in_viewport()
    expect(page.locator(".differences tbody th")).to_have_text("items.0.amountitems.1.amount in the goal")


def test_usage_is_shown_for_the_whole_and_for_a_run(reports, visit):
    used = paying(5, usage=[{"model": "m", "input_tokens": 900, "output_tokens": 80, "cost": 0.5}])
    page = visit(reports({"a": PAY}, [used, paying(6)]))
    expect(page.locator("#usage dd")).to_contain_text("900 tokens in and 80 out, cost $0.5000, in the 1 of 2 runs")
    page.locator(".trial.pass").click()
    expect(page.locator("#run .about")).to_contain_text("900 tokens in")


def test_a_scan_lists_runs_and_speaks_of_no_cases(visit, tmp_path):
    scan([paying(5, id="monday"), paying(6, id="tuesday")], output_dir=tmp_path)
    page = visit(tmp_path)
    assert names(page) == ["monday", "tuesday"] and "case" not in page.inner_text("#overview").lower()
    page.get_by_role("link", name="tuesday", exact=True).click()
    expect(page.locator(".pane")).to_contain_text("Paid 5.")
