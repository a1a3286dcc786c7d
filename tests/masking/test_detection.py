import json
import random
import weakref

import pytest

from goalpath import load_runs
from goalpath.masking.masker import Masker, mask, mask_run, masker_for
from goalpath.masking.placeholders import placeholder_for
from tests.builders import call, reply, run, user
from tests.masking.samples import AWS_KEY, GITHUB_TOKEN, JWT, OPAQUE, OPENAI_KEY, PASSWORD, PRIVATE_KEY


@pytest.mark.parametrize("secret", [OPENAI_KEY, AWS_KEY, GITHUB_TOKEN, JWT, PRIVATE_KEY])
def test_a_known_format_needs_no_label(secret):
    assert mask(f"Use {secret}, please.") == f"Use {placeholder_for(secret)}, please."


PASSWORD_TEXTS = [
    "my password is @.",
    "My password for the shop is @, thanks",
    "I am ann, password @",
    "Change the password to '@'.",
    "Your password has been reset to **@**",
    "**Password:** `@`",
    "Here is the password:\n@\nThanks",
    "my password's @",
    "I want my new password to be @",
    "password_confirmation: @",
    "Use @ as my password",
    "Mein Passwort ist @",
    "mon mot de passe est @",
    "我的密码是@。",
    "DB_PASSWORD=@\nPORT=5432",
    "export PGPASSWORD='@'",
    "db:\n  password: @\n  port: 1",
    "Server=db;User Id=sa;Pwd=@;Encrypt=true",
    "mysql --password @ shop",
    "curl -u ann:@ https://example.org",
    "mysql -u ann -p@ shop",
    "sshpass -p @ ssh host",
    "CREATE USER ann IDENTIFIED BY '@'",
    "the password I use is @",
    "<password>@</password>",
    "{'user': 'ann', 'password': '@'}",
    'Sent {\\"newPassword\\": \\"@\\"}',
    '{"password": "@"}',
    '{"name": "DB_PASSWORD", "value": "@"}',
    json.dumps({"body": json.dumps({"client_secret": "@"})}),
]
TOKEN_TEXTS = [
    "Authorization: Bearer @",
    '{"Authorization": "Bearer @"}',
    "X-Api-Key: @",
    '{"csrftoken": "@", "jwt": "@"}',
    "Cookie: theme=dark; sid=@; lang=en",
    '{"secrets": {"db": "@"}}',
    "https://example.org/a?access_token=@&page=2",
    "The API key is @.",
    "my token is @",
    "Incorrect API key provided: @",
    '{"token": "@"}',
    '{"stripe_key": "@"}',
    '{"apiKeys": ["@"]}',
    "aws_secret_access_key = @",
]


@pytest.mark.parametrize(
    ("template", "secret"),
    [(text, PASSWORD) for text in PASSWORD_TEXTS]
    + [(text, OPAQUE) for text in TOKEN_TEXTS]
    + [
        ("my password is @", "swordfish"),
        ("my password is @ please reset it", "sunshine"),
        ("password: @", "swordfish"),
        ("My PIN is @.", "4821"),
        ("user: ann, password: @", "swordfish"),
    ]
    + [('{"passphrase": "@"}', "correct horse battery"), ("my password is @", "p@ss&w0rd!")],
)
def test_a_labelled_value_is_masked_and_nothing_else(template, secret):
    masked = mask(template.replace("@", secret))
    assert masked == template.replace("@", placeholder_for(secret))
    assert mask(masked) == masked


def test_only_the_password_of_an_address_is_masked():
    assert mask("redis://:a%40b1x@cache/0") == f"redis://:{placeholder_for('a@b1x')}@cache/0"


@pytest.mark.parametrize(
    "text",
    [
        *(f"my password is {state}" for state in ("wrong", "expired.", "not working", "too short", "compromised")),
        "The password is case-sensitive. The password is 8 characters long.",
        "Reset your password to continue: https://example.org:8443/reset?user=ann@example.org",
        "Could not reset password: timeout",
        "def send(token: TokenOption, secret: ClientSecret): post(secret=secret)",
        'It has password = "<PASSWORD>", expected "<other>".',
        "Your password has been sent to ann@example.org",
        "--- PASS: TestLogin2. Your boarding pass: AB1234",
        '{"pass": "gold", "pagination": {"token": "abc123def"}}',
        "Click to reset your password: https://example.org/reset",
        "The key is to stay calm. The secret is practice. It is a token of thanks, for the bearer of news.",
        "password = request.form['password']\ntoken = get_token()\ndef login(password: str): send(password=password)",
        "password: ${DB_PASSWORD}\napi_key: <your key>\nsecret: ********\nPWD=/home/ann",
        f"https://example.org/a?page_token={OPAQUE}",
        f"The next page token is {OPAQUE}",
        *(json.dumps({key: OPAQUE}) for key in ("id", "next_page_token", "NextToken", "cursor", "idempotency_key")),
        json.dumps({"cursor": JWT}),
        json.dumps({"order_token": OPAQUE, "address": {"city": "Pune", "pin": "411001"}}),
        json.dumps({"next": f"https://example.org/items?token={OPAQUE}"}),
        "mysql -u ann -p shop && mkdir -p2024",
        '{"key": "PROJ-12",  "sort_key": "created_at", "max_tokens": 4096, "token": "USDC", "monkey": "bobo1234"}',
        '{"key": "123e4567-e89b-12d3-a456-426614174000", "boarding_pass": "BP12345", "secret_name": "prod/db1"}',
        '{"password": {"type": "string"}, "has_password": "yes", "errors": {"password": "is too short"}}',
        "sk-learn-is-a-library-for-python and task-1234567890123456789012",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


def test_a_secret_is_masked_everywhere_in_its_run_however_it_is_escaped():
    secret = 'blue "moon" über'
    raw = run(
        reply("What is your password?"),
        user(secret),
        call("login", {"password": secret}, {"log": json.dumps({"tried": secret})}),
        reply("See /in?p=blue%20%22moon%22%20%C3%BCber"),
        error='Could not use blue "mo…',
    )
    masked = mask_run(raw)
    assert "blue" not in masked.model_dump_json()
    assert masked.model_dump_json().count(placeholder_for(secret)) == 5
    assert mask_run(masked) is masked


def test_a_bare_answer_is_a_secret_before_any_call_uses_it():
    assert PASSWORD not in mask_run(run(reply("Thanks. What is your password?"), user(PASSWORD))).model_dump_json()
    asked_for_name = run(reply("To reset your password I need your user name."), user("ann1987"))
    assert mask_run(asked_for_name) is asked_for_name


def test_an_exclamation_mark_is_not_part_of_a_password_that_a_call_shows():
    masked = mask_run(run(user(f"My password is {PASSWORD}!"), call("login", {"password": PASSWORD})))
    assert masked.messages[0]["content"] == f"My password is {placeholder_for(PASSWORD)}!"


def test_a_paging_token_stays_when_it_is_passed_as_token():
    paging = run(call("list", {}, {"next_page_token": OPAQUE}), call("list", {"token": OPAQUE}))
    assert mask_run(paging) is paging


def test_a_short_secret_is_not_masked_inside_other_values():
    masked = mask_run(run(call("unlock", {"pin": 2025}), reply("2025 worked on 2025-01-05 for A2025.")))
    assert masked.messages[-1]["content"] == f"{placeholder_for('2025')} worked on 2025-01-05 for A2025."


def test_secret_looking_environment_variables_are_known(monkeypatch):
    for name, value in {"SHOP_KEY": OPAQUE, "LOCAL_API_KEY": "not-needed", "SHOP_ID": "shop4711"}.items():
        monkeypatch.setenv(name, value)
    assert mask(f"{OPAQUE} not-needed shop4711") == f"{placeholder_for(OPAQUE)} not-needed shop4711"


def test_masking_twice_is_masking_once():
    pieces = [*PASSWORD_TEXTS, *TOKEN_TEXTS, "@", JWT, "://a:", "'", '"', "password", "=", "\n"]
    for seed in range(300):
        chance = random.Random(seed)
        text = " ".join(piece.replace("@", OPAQUE) for piece in chance.choices(pieces, k=4))
        assert mask(once := mask(text)) == once, text


def test_a_password_that_equals_a_tools_name_does_not_rename_the_tool():
    (sent,) = mask_run(run(call("login", {"password": "login"}))).messages[0]["tool_calls"]
    assert sent["function"] == {"name": "login", "arguments": json.dumps({"password": placeholder_for("login")})}


def test_placeholders_never_change_since_stored_cases_contain_them():
    assert (placeholder_for(PASSWORD), placeholder_for(JWT)) == ("secret_5ad3d41e96a8", "secret_4ea5cfb31cf7")


@pytest.mark.parametrize(("folder", "count"), [("tau-retail", 0), ("workbench", 0), ("agentdojo", 2)])
def test_in_public_runs_only_a_password_and_a_secret_key_are_found(data, folder, count):
    runs = load_runs(data / folder / "runs.jsonl")
    assert len({value for one in runs for value in masker_for(one).values}) == count


def test_a_masker_is_freed_without_the_garbage_collector():
    reference = weakref.ref(Masker(Masker()).learn(f"Use {OPENAI_KEY}"))
    assert reference() is None
