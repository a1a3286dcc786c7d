"""Each command is run on planted secrets, and all that it writes and prints is searched for them."""

import base64
import gzip
import json
import re
from contextlib import suppress
from pathlib import Path

import pytest

import goalpath
from tests.builders import call, case_data, goal, reply, run, user, write
from tests.generator.scripts import roles, stories_file
from tests.masking.samples import (
    AWS_KEY,
    DB_PASSWORD,
    DB_URL,
    JWT,
    KEY_BODY,
    OPAQUE,
    OPENAI_KEY,
    PASSWORD,
    PRIVATE_KEY,
)
from tests.recorder.loopback import as_told, ask, play, upstream
from tests.scripted_model import ScriptedModel, calls

SECRETS = (AWS_KEY, DB_PASSWORD, JWT, KEY_BODY, OPAQUE, OPENAI_KEY, PASSWORD)
AGENT = """
import json, os
def agent(messages):
    said = messages[-1]["content"]
    if said == "crash":
        raise RuntimeError("refused " + os.environ["SHOP_KEY"])
    arguments = json.dumps({"user": "ann", "password": said.split()[-1]})
    call = {"id": "1", "type": "function", "function": {"name": "create_session", "arguments": arguments}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": json.dumps({"ok": True, "debug": os.environ.get("SHOP_KEY")})},
        {"role": "assistant", "content": "Welcome."},
    ]
"""
EVALUATE = ("evaluate", "-p", "data/cases", "--agent", "python:bot.py:agent", "-o", "out")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("SHOP_KEY", "")  # Undoes what --env-file sets.
    Path("bot.py").write_text(AGENT)
    Path(".env").write_text(f"SHOP_KEY={OPAQUE}\n")


def conversation(password=PASSWORD, token=JWT):
    return [
        [{"role": "system", "content": f"You deploy. Our key is {OPENAI_KEY}"}],
        user(f"my password is {password}"),
        call("create_session", {"user": "ann", "password": password}, {"access_token": token}),
        call("get_config", {"token": token}, {"aws": AWS_KEY, "db": DB_URL, "pem": PRIVATE_KEY, "region": "eu-7"}),
        call("create_backup", {"source": DB_URL, "region": "eu-7"}),
        reply("The backup is made."),
    ]


def write_run(path, *steps, **fields):
    return write(Path(path), run(*steps, id=Path(path).stem, **fields).model_dump(exclude_none=True))


def unpacked(text):
    """`text`, and whatever it contains as compressed base64."""
    yield text
    for block in re.findall(r"H4sI[A-Za-z0-9+/=]+", text):
        with suppress(ValueError):
            yield gzip.decompress(base64.b64decode(block)).decode()


def leaks(*places, secrets=SECRETS):
    """Which secrets, or starts of them, appear in folders' files, in file names or in a command's output."""
    texts = {}
    for number, place in enumerate(places):
        if isinstance(place, str | Path):
            files = [path for path in Path(place).rglob("*") if path.is_file()]
            assert files, f"nothing was written to {place}"
            texts |= {str(path): f"{path} {path.read_bytes().decode(errors='replace')}" for path in files}
        else:
            texts[f"output {number}"] = place.output
    found = ((name, part.lower()) for name, text in texts.items() for part in unpacked(text))
    return [(name, secret) for name, text in found for secret in secrets if secret[:10].lower() in text]


def test_import_masks_and_keeps_the_edges(cli):
    result = cli("import", write_run("raw/a.json", *conversation()), "-o", "data")
    assert (result.exit_code, leaks("data", result)) == (0, [])
    edges = goalpath.load_case("data/cases/a.json").edges
    assert {("create_session-1", "get_config-1"), ("get_config-1", "create_backup-1")} <= set(edges)


def test_import_redacts_personal_data_on_request(cli):
    steps = user("I am ann@example.org, EMP123456"), call("send_mail", {"to": "ann@example.org"}), reply("Sent.")
    result = cli("import", write_run("raw/a.json", *steps), "-o", "data", "--redact-pattern", r"EMP\d+")
    assert (result.exit_code, leaks("data", result, secrets=["ann@example.org", "EMP123456"])) == (0, [])
    assert goalpath.load_case("data/cases/a.json").goalpath.origin.redacted


def test_a_raw_run_passes_a_masked_case_and_another_password_fails_it_unseen(cli):
    cli("import", write_run("raw/a.json", *conversation()), "-o", "data")
    assert not leaks("data")
    write_run("raw/b.json", *conversation(OPAQUE), case="a")
    results = [
        cli("score", "data/cases", "raw", "--json", "-o", "out"),
        cli("score", "data/cases", "raw"),
        cli("score", "data/cases", "raw", "--json", "--jobs", "2"),
        cli("show", "data/cases/a.json", "raw/b.json"),
        cli("show", "data/cases/a.json", "raw/b.json", "--mermaid"),
    ]
    assert [verdict["verdict"] for verdict in json.loads(results[0].stdout)["runs"]] == ["pass", "fail"]
    assert not leaks("out", *results)


def test_a_token_that_each_run_gets_anew_is_still_followed(cli):
    def session(token, used):
        return (
            user("Go"),
            call("create_session", {}, f"Made. Session token: {token}"),
            call("delete_cache", {"token": used}),
        )

    cli("import", write_run("raw/a.json", *session(OPAQUE, OPAQUE)), "-o", "data")
    assert not leaks("data")
    case = goalpath.load_case("data/cases/a.json")
    assert goalpath.score_run(case, run(*session(JWT, JWT))).verdict == "pass"
    assert goalpath.score_run(case, run(*session(JWT, OPAQUE))).verdict == "fail"


def test_reports_do_not_repeat_a_secret_of_a_hand_written_case(cli):
    write(Path("cases/a.json"), case_data(goal("create_session", {"password": PASSWORD, "token": JWT})))
    write_run("raw/a.json", user("Hi"), reply("No."))
    results = cli("score", "cases", "raw", "-o", "out"), cli("show", "cases/a.json"), cli("check", "cases", "--json")
    assert (results[0].exit_code, leaks("out", *results)) == (1, [])


def test_record_masks_the_journal_and_the_names_of_files():
    with upstream(as_told) as server, goalpath.record(server.url, "data") as recording:
        play(recording.url, *conversation())
    assert not leaks("data")
    (path,) = recording.result.cases
    assert goalpath.score_run(goalpath.load_case(path), run(*conversation())).verdict == "pass"


def test_record_goes_back_for_a_value_that_turns_out_to_be_a_secret():
    steps = [
        user("swordfish is what I use"),
        reply("And your name?"),
        user("ann"),
        call("create_session", {"user": "ann", "password": "swordfish"}),
        reply("Welcome."),
    ]
    with upstream(as_told) as server, goalpath.record(server.url, "data") as recording:
        play(recording.url, *steps)
    assert not leaks("data", secrets=["swordfish"])
    (saved,) = goalpath.load_runs("data/runs")
    assert len(saved.messages) == 6


def test_chat_masks_what_it_saves(cli):
    chat = ("chat", "--agent", "python:bot.py:agent", "-o", "data", "--env-file", ".env")
    result = cli(*chat, input=f"my password is {PASSWORD}\n")
    assert (result.exit_code, leaks("data", result)) == (0, [])


def login_case(cli):
    steps = user(f"my password is {PASSWORD}"), call("create_session", {"user": "ann", "password": PASSWORD})
    cli("import", write_run("raw/a.json", *steps, reply("Welcome.")), "-o", "data")
    (variable,) = goalpath.load_case("data/cases/a.json").goalpath.secrets.values()
    return variable


def test_evaluate_names_the_variable_before_any_run(cli):
    variable = login_case(cli)
    result = cli(*EVALUATE)
    assert (result.exit_code, variable in result.stderr, list(Path().glob("out/runs/*"))) == (2, True, [])


@pytest.mark.parametrize("password", [PASSWORD, "rotated"])
def test_the_scripted_user_says_the_value_of_the_variable(cli, monkeypatch, password):
    variable = login_case(cli)
    monkeypatch.setenv(variable, password)
    Path("bot.py").write_text(
        AGENT.replace("    arguments =", f"    assert said.endswith({password!r})\n    arguments =")
    )
    result = cli(*EVALUATE, "--env-file", ".env")
    assert (result.exit_code, leaks("out", result, secrets=[password, OPAQUE])) == (0, [])
    monkeypatch.delenv(variable)
    assert cli("score", "data/cases", "out/runs").exit_code == 0


def test_a_stored_run_of_evaluate_matches_a_hand_written_case(cli):
    data = case_data(goal("create_session", {"password": PASSWORD})) | {"starting_sentence": f"Try {PASSWORD}"}
    write(Path("data/cases/a.json"), data)
    result = cli(*EVALUATE)
    assert (result.exit_code, leaks("out", result)) == (0, [])
    assert cli("score", "data/cases", "out/runs").exit_code == 0


def test_an_exception_that_quotes_a_key_of_the_env_file_is_masked(cli):
    write(Path("data/cases/a.json"), case_data(goal("create_session")) | {"starting_sentence": "crash"})
    result = cli(*EVALUATE, "--env-file", ".env")
    assert "refused secret_" in Path("out/junit.xml").read_text()
    assert not leaks("out", result)


def test_grade_masks_its_reports(cli):
    Path("ref.csv").write_text(f"input,expected\nmy password is {PASSWORD},Use {AWS_KEY}\n")
    Path("got.csv").write_text(f"input,output\nmy password is {PASSWORD},{PASSWORD} opens {DB_URL}\n")
    grade = ("grade", "got.csv", "--template", "exact_match", "--reference", "ref.csv")
    results = cli(*grade, "-o", "out"), cli(*grade, "--json")
    assert (results[0].exit_code, leaks("out", *results)) == (1, [])


def test_the_audit_ledger_and_its_evidence_are_masked(cli):
    story = f"Log in with my new password. The old key was {AWS_KEY[:4]}."
    write(Path("cases/a.json"), case_data(goal("create_session", {"user": "bob"})) | {"story": story + " I am ann."})
    for name in ("one", "two"):
        steps = (
            user(f"I am ann, my password is {PASSWORD}"),
            call("create_session", {"user": "ann", "password": PASSWORD}, DB_URL),
        )
        write_run(f"raw/{name}.json", *steps, reply("Done."), case="a")
    found = cli("audit", "challenge", "cases", "raw", "--json")
    own = ("--label", "a", "--set", "create_session.user=eve", "--by", "bo", "--rationale", "r")
    added = cli("audit", "challenge", "cases", *own, "--evidence", f"It works with {OPENAI_KEY}")
    challenge = json.loads(found.stdout)["challenges"][0]["id"]
    ruled = cli("audit", "rule", "cases", challenge, "--accept", "--by", "al", "--reason", f"Tried with {JWT}")
    assert (added.exit_code, ruled.exit_code) == (0, 0)
    assert not leaks("cases", found, added, ruled, cli("audit", "log", "cases"))


def test_generate_masks_its_cases_and_the_reply_cache(cli, cache_dir):
    Path("tools.py").write_text(
        f'def create_session(password: str) -> dict:\n    """Log in."""\n    return {{"ok": True, "db": "{DB_URL}"}}\n'
    )
    stories = stories_file(Path(), f"My password is {PASSWORD}. I want to log in.")
    with ScriptedModel(roles(calls(("create_session", {"password": PASSWORD})), "You are in.")) as server:
        model = ("--model", "openai/scripted", "--api-base", server.url)
        result = cli("generate", "-s", stories, "-t", "tools.py", "-o", "data", *model, "--json")
    (cache_dir / "used").touch()
    assert list(Path("data/cases").glob("*.json"))
    assert not leaks("data", cache_dir, result)


def test_a_recording_that_is_continued_removes_a_secret_from_what_it_saved_before():
    opening = [*user("swordfish is what I use"), *reply("And your name?"), *user("ann")]
    with upstream(as_told) as server:
        with goalpath.record(server.url, "data") as recording:
            ask(recording.url, opening[:1], opening[1:])
        with goalpath.record(server.url, "data") as recording:
            ask(recording.url, opening, call("create_session", {"password": "swordfish"}))
    assert not leaks("data", secrets=["swordfish"])


def test_a_simulated_user_says_the_value_without_seeing_it(cli, monkeypatch):
    monkeypatch.setenv(login_case(cli), PASSWORD)
    path = Path("data/cases/a.json")
    data = json.loads(path.read_text())
    write(path, data | {"starting_sentence": None, "user_prompts": None})
    script = {"message": data["starting_sentence"], "done": False}, {"message": "", "done": True}
    with ScriptedModel(*script) as server:
        result = cli(*EVALUATE, "--user-model", "openai/scripted", "--user-api-base", server.url)
    assert (result.exit_code, leaks("out", result)) == (0, [])
    assert PASSWORD not in json.dumps(server.requests)
