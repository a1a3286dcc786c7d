import json

import pytest

from goalpath.masking.redaction import Redactor


@pytest.fixture(autouse=True)
def own_key(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.delenv("GOALPATH_REDACT_KEY", raising=False)


def redacted(*texts, patterns=()):
    return Redactor(patterns).redact_value(list(texts))


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        (
            "email",
            ["ann.o'neil+x@mail.example.org", "Ann.O'Neil+x@Mail.Example.org", "ann.o'neil+x%40mail.example.org"],
        ),
        ("email", ["zoë@exämple.de"]),
        (
            "phone",
            ["+1 (415) 555-2671", "415-555-2671", "(415) 555 2671", "415.555.2671", "4155552671", "+14155552671"],
        ),
        ("phone", ["+44 20 7946 0958", "020 7946 0958", "+44 (0)20 7946 0958", "02079460958"]),
        ("phone", ["06 12 34 56 78", "+33 6 12 34 56 78"]),
        ("card", ["4111 1111 1111 1111", "4111-1111-1111-1111", "4111111111111111"]),
        ("card", ["3782 822463 10005", "378282246310005"]),
    ],
)
def test_a_value_has_one_placeholder_however_it_is_spelled(kind, spellings):
    (text,) = set(redacted(*(f"It is {spelling}." for spelling in spellings)))
    assert text.startswith(f"It is {kind}_")
    assert (len(text.split()), text[-1]) == (3, ".")


@pytest.mark.parametrize(
    "text",
    [
        "15778303 on 2025-01-05 at 2025-01-05T09:30:00+01:00",
        "01-05-2025 10:30 and 05.01.2025 10.30",
        "1736069400 and 1736069400000",
        "ORD-4155552671 for 1234567890123456",
        "52.5200000000, 0.4111111111111111, $1,000,000.00 and +12.5",
        "123e4567-e89b-12d3-a456-426614174000 at 192.168.100.200",
        "@ann runs pkg@1.2.3",
        '{"amount":  5,"phone_since": "2025-01-05"}',
    ],
)
def test_ids_dates_and_amounts_stay(text):
    assert redacted(text) == [text]


def test_a_number_that_is_called_a_phone_number_is_one_from_then_on():
    assert "5550123" in redacted("Send 5550123")[0]
    for naming in ("My phone is 555-0123", '{"mobile": 5550123}'):
        assert not any("0123" in text for text in redacted(naming, "Send 5550123"))


def test_json_stays_json_and_its_escapes_hide_nothing():
    inner = json.dumps({"note": "Write to\nzoë@example.org"})
    (text, address) = redacted(json.dumps({"card": 4111111111111111, "zoë@example.org": inner}), "zoë@example.org")
    value = json.loads(text)
    assert value["card"].startswith("card_")
    assert json.loads(value[address]) == {"note": f"Write to\n{address}"}


def test_values_that_differ_get_different_placeholders_and_overlaps_leave_no_rest():
    ann, bob, both = redacted("Ann", "Bob", "Ann Lee@example.org", patterns=["Ann( Lee)?|Bob", "x*"])
    assert ann != bob
    assert "Lee" not in both
    assert "example.org" not in both


def test_placeholders_depend_on_a_key_that_lasts(monkeypatch):
    first = redacted("ann@example.org")
    assert redacted("ann@example.org") == first
    monkeypatch.setenv("GOALPATH_REDACT_KEY", "another")
    assert redacted("ann@example.org") != first
