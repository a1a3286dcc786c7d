"""Each job of the review app, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from goalpath import audit_challenge, audit_log, audit_propose, grade
from goalpath.schemas.run import dump_run
from goalpath.versions.entries import Challenge, ChallengeEntry, Evidence, RoundInputs
from goalpath.versions.ledger import open_ledger
from goalpath.versions.table_file import TableFile
from tests.builders import case_data, goal, write
from tests.grader.tables import table
from tests.review_app.conftest import paying

expect.set_options(timeout=30_000)


@pytest.fixture
def rent(open_app, dataset):
    return open_app(dataset / "cases", dataset / "trials", place="#case?name=rent")


def stored(dataset):
    return json.loads((dataset / "cases" / "rent.json").read_text())


def give_reason(page, reason="A good reason."):
    page.get_by_label("Reason").fill(reason)
    page.keyboard.press("Enter")


def test_a_case_is_found_by_keyboard_and_read_beside_its_conversation(open_app, dataset):
    page = open_app(dataset / "cases")
    expect(page.locator("a.row")).to_have_count(2)
    page.keyboard.type("/owe ann")
    expect(page.locator("a.row .name")).to_have_text(["rent"])
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".transcript h2")).to_contain_text("that this case came from")
    expect(page.locator("mark.demanded")).to_have_text(["Ann", "5", "rent", "5 dollars"])
    expect(page.locator(".bullets").first).to_contain_text('state "5 dollars"')
    page.keyboard.press("Escape")
    expect(page.get_by_role("searchbox")).to_have_value("owe ann")
    assert not (dataset / "cases" / ".audit").exists()


def test_freeing_an_argument_shows_the_flips_makes_a_version_and_is_undone(rent, dataset):
    before = stored(dataset)
    rent.locator(".goal", has_text="call pay").click()
    rent.get_by_label("note is required").click()
    expect(rent.locator(".change-bar")).to_contain_text("pay: note is now free")
    expect(rent.locator(".flips li")).to_have_text(["✗ Failed → ✓ Passed noted"])
    expect(rent.get_by_label("note is required")).to_be_focused()
    assert stored(dataset) == before
    give_reason(rent, "Any note will do.")
    expect(rent.locator("#toast")).to_contain_text("Saved as version 2")
    assert stored(dataset)["goal_details"][0]["arg_matching"] == {"note": "ignore"}
    event = audit_log(dataset / "cases").events[-1]
    assert (event.by, event.reason, event.version) == ("Mia", "Any note will do.", 2)

    rent.get_by_role("link", name="History").click()
    rent.get_by_role("button", name="Undo version 2").click()
    give_reason(rent)
    expect(rent.locator(".event").first).to_contain_text("Version 3")
    assert stored(dataset) == before


def test_values_goals_and_keywords_are_edited_and_a_keyword_is_added_by_selecting(rent, dataset):
    rent.locator(".goal", has_text="call pay").click()
    rent.get_by_label("Value of amount").fill("50")
    rent.keyboard.press("Enter")
    expect(rent.locator(".change-bar")).to_contain_text("amount changes from 5 to 50")
    rent.get_by_label("This goal is required").click()
    expect(rent.locator(".change-bar")).to_contain_text("The goal pay is now free")
    rent.locator(".goal", has_text="tell").click()
    rent.get_by_label("Keyword 5 dollars is required").click()
    expect(rent.locator(".change-bar")).to_contain_text("“5 dollars” is now free")
    rent.locator(".assistant .message p[dir]").evaluate(
        """(p) => { const at = p.lastChild.data.indexOf("receipt");
                    getSelection().setBaseAndExtent(p.lastChild, at, p.lastChild, at + 7); }"""
    )
    rent.get_by_role("button", name="Require “receipt”").click()
    expect(rent.locator(".change-bar")).to_contain_text("“receipt” is now required")
    give_reason(rent)
    expect(rent.locator("#toast")).to_contain_text("Saved")
    pay, tell = stored(dataset)["goal_details"]
    assert (pay["args"]["amount"], pay["goalpath"]) == (50, {"optional": True})
    assert (tell["keywords"], tell["goalpath"]) == (["5 dollars", "receipt"], {"optional_keywords": ["5 dollars"]})
    assert stored(dataset)["goalpath"]["format_version"] == 2


def test_a_file_that_changed_meanwhile_is_not_overwritten(rent, dataset):
    rent.locator(".goal", has_text="call pay").click()
    rent.get_by_label("note is required").click()
    expect(rent.locator(".change-bar")).to_be_visible()
    edited = stored(dataset) | {"story": "Edited in the file."}
    write(dataset / "cases" / "rent.json", edited)
    give_reason(rent)
    expect(rent.get_by_role("alert")).to_contain_text("has changed on disk or in another tab")
    assert stored(dataset) == edited
    rent.get_by_role("button", name="Load it again").click()
    expect(rent.locator(".story")).to_have_text("Edited in the file.")


def test_failed_runs_are_accepted_or_blamed_one_after_another(open_app, dataset):
    page = open_app(dataset / "cases", dataset / "trials", place="#runs")
    page.locator("a.row", has_text="noted").click()
    expect(page.locator(".reasons")).to_contain_text("note")
    page.keyboard.press("c")
    expect(page.locator(".flips li")).to_have_text(["✗ Failed → ✓ Passed noted"])
    give_reason(page)
    expect(page.locator(".transcript h2")).to_have_text("Run wrong")
    page.keyboard.press("w")
    give_reason(page, "It paid too much.")
    expect(page.locator(".empty")).to_contain_text("Nothing left to check")
    assert "It paid too much." in (dataset / "cases" / ".audit" / "reviews.jsonl").read_text()


def test_a_case_stays_reviewed_until_it_changes(rent, dataset):
    rent.get_by_role("button", name="Mark as reviewed").click()
    expect(rent.locator(".run-head")).to_contain_text("✓ Reviewed Mia")
    rent.get_by_role("link", name="Cases", exact=True).click()
    expect(rent.get_by_role("button", name="Reviewed 1")).to_be_visible()
    write(dataset / "cases" / "rent.json", stored(dataset) | {"story": "Another story."})
    rent.reload()
    expect(rent.get_by_role("button", name="Reviewed 0")).to_be_visible()


def test_a_challenge_is_read_with_its_sources_and_accepted_in_another_form(open_app, dataset):
    for number in range(3):
        write(dataset / "more" / f"{number}.json", dump_run(paying(7, id=f"seven-{number}", case="rent")))
    audit_challenge(dataset / "cases", dataset / "more")
    page = open_app(dataset / "cases", place="#challenges", probes=0, sample=0)
    expect(page.locator(".standing")).to_contain_text("amount=5")
    expect(page.locator(".challenge")).to_contain_text("7")
    page.keyboard.press("p")
    expect(page.locator(".document")).to_contain_text("never pay more")
    page.keyboard.press("Escape")
    page.locator(".challenge .link", has_text="message 2").first.click()
    expect(page.locator("dialog .chosen")).to_contain_text("Pay Ann 7")
    page.keyboard.press("Escape")
    page.keyboard.press("e")
    page.get_by_label("note is required").click()
    expect(page.locator(".change-bar")).to_contain_text("note is now free")
    give_reason(page)
    expect(page.locator("#view")).to_contain_text("3 of 3 pass")
    pay = stored(dataset)["goal_details"][0]
    assert (pay["args"]["amount"], pay["arg_matching"]) == (7, {"note": "ignore"})


def test_a_tables_challenges_come_with_probes_and_end_with_the_accuracy(open_app, tmp_path):
    key = table(tmp_path / "key.csv", "id input expected", *[(n, f"Question {n}?", f"answer {n}") for n in range(8)])
    answers = [(n, "other" if n == 0 else f"answer {n}") for n in range(8)]
    outputs = table(tmp_path / "out.csv", "id output", *answers * 3)
    audit_challenge(key, outputs)
    page = open_app(key, probes=0.5, sample=0)
    for left in (2, 1):
        expect(page.locator(".about")).to_contain_text(f"{left} to go")
        assert "probe" not in page.inner_text(".sides").lower()
        page.keyboard.press("a")
        give_reason(page)
    expect(page.locator("#accuracy tbody")).to_contain_text("Mia")
    assert grade(outputs, "exact_match", reference=key).exit_status == 0


def test_a_rejected_challenge_changes_nothing(open_app, dataset):
    before = stored(dataset)
    audit_propose(
        dataset / "cases", "rent", values={"pay.amount": "9"}, evidence=["Nine."], rationale="It rose.", by="Al"
    )
    page = open_app(dataset / "cases", place="#challenges", probes=0, sample=0)
    page.get_by_role("button", name="Keep the label").click()
    give_reason(page)
    expect(page.locator("#view h1")).to_have_text("No open challenges")
    assert (stored(dataset), audit_log(dataset / "cases").events[-1].event) == (before, "reject")


def test_markup_stays_text_and_a_secret_is_neither_shown_nor_lost(open_app, tmp_path):
    markup, secret = "<img src=x onerror=alert(1)>", "ghp_" + "Zq7Lw2Xc9Vb4Nm1As8Df5Gh3Jk6Pt0Ry2Ue4"
    data = case_data(goal("send", {"token": secret, "to": markup, "id": 10**22 + 1})) | {"story": markup}
    path = write(tmp_path / "cases" / "a&b #1.json", data)
    page = open_app(tmp_path / "cases")
    page.locator("a.row").click()
    page.locator(".goal").click()
    expect(page.get_by_label("Value of id")).to_have_value(str(10**22 + 1))
    assert secret not in page.content() + page.get_by_label("Value of token").input_value()
    page.get_by_label("to is required").click()
    give_reason(page)
    expect(page.locator("#toast")).to_contain_text("Saved")
    assert json.loads(path.read_text())["goal_details"][0]["args"] == data["goal_details"][0]["args"]
    assert page.locator("img").count() == 0


def test_a_quotation_opens_in_its_document(open_app, tmp_path):
    key = table(tmp_path / "key.csv", "id input expected", (1, "How long is the warranty?", "One year"))
    (tmp_path / "sources").mkdir()
    (tmp_path / "sources" / "terms.md").write_text(
        "Returns are free.\n\nThe warranty lasts **two years** from delivery."
    )
    evidence = Evidence(source="terms.md", text="warranty lasts two years")
    with open_ledger(TableFile(key)) as ledger:
        row = ledger.history.labels["1"]
        challenge = Challenge(
            id="a",
            case="1",
            rationale="See the terms.",
            evidence=[evidence],
            before=row,
            after=row | {"expected": "Two years"},
        )
        ledger.append(RoundInputs(sources="sources"), ChallengeEntry(challenge=challenge))
    page = open_app(key, probes=0, sample=0)
    page.get_by_role("button", name="terms.md").click()
    expect(page.locator(".document mark")).to_have_text("warranty lasts **two years")


def test_a_switch_that_is_flipped_back_keeps_the_arguments_matcher(open_app, tmp_path):
    write(tmp_path / "cases" / "a.json", case_data(goal("pay", {"amount": 5}, matchers={"amount": {"tolerance": 1}})))
    page = open_app(tmp_path / "cases", place="#case?name=a")
    page.locator(".goal").click()
    for bars in (1, 0):
        page.get_by_label("amount is required").click()
        expect(page.locator(".change-bar")).to_have_count(bars)
    expect(page.locator(".goal")).to_contain_text("within 1")
