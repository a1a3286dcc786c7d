import pytest

from goalpath.text.keywords import mentions
from goalpath.text.lexicon import count_negations, find_numbers
from goalpath.text.provenance import ValueIndex, find_unsupported, is_supported, supports
from goalpath.text.tokens import split_sentences

FILLER = "Nothing of interest happens on this line.\n" * 200


def answers(text, value):
    """What each way of asking says, also when the text is in the middle of a long one."""
    indexed = [any(ValueIndex([("text", one)]).find(value)) for one in (text, f"{FILLER}{text}\n{FILLER}")]
    return {supports(text, value), is_supported(value, {"note": text}), *indexed}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("It is order W12.", "#W12"),
        ("two seats", 2),
        ("twenty-five seats", 25),
        ("zwei Plätze", "2"),
        ("Quiero dos plazas", 2),
        ("Vorrei due posti", 2),
        ("one way", "one_way"),
        ("Room 12, please", "room_12"),
        ("on January 5", "2025-01-05"),
        ("am 5. März 2025", "2025-03-05"),
        ("due 20250105", "2025-01-05"),
        ("It costs $1,200.50", 1200.5),
        ("Es kostet 1.200,50 €", 1200.5),
        ("at 3:30 pm", "15:30"),
        ("в Москве", "Москве"),
        ("東京に行く", "東京"),
    ],
)
def test_a_text_supports_other_spellings_of_a_value(text, value):
    assert answers(text, value) == {True}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("order W123", "#W12"),
        ("twenty-five seats", 5),
        ("The payment is due", 2),
        ("Do it once", 11),
        ("ein Ticket", 1),
        ("on January 5, 2026", "2025-01-05"),
        ("at 12:15:30", 15),
    ],
)
def test_a_text_does_not_support_a_value_that_only_looks_alike(text, value):
    assert answers(text, value) == {False}


def test_the_index_gives_the_owner_and_path_of_each_location_in_order():
    index = ValueIndex(
        [
            ("first", {"orders": [{"id": "W11"}, {"id": "W12"}]}),
            ("second", {"text": '{"note": "see W12"}'}),
            ("third", {"W12": {"open": True}}),
        ]
    )
    found = [(location.owner, location.path) for location in index.find("W12")]
    assert found == [("first", ("orders", 1, "id")), ("second", ("text", "note")), ("third", ("W12",))]
    assert [location.owner for location in index.find_equal("w12")] == ["first"]


def test_unsupported_values_are_listed():
    assert find_unsupported("2 seats on #W12, and 7 on W13", ["two seats on order W12"]) == ["7", "w13"]


@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_phrase_is_found_wherever_a_long_text_is_cut(separator):
    text = separator.join(f"item{n} costs {n}.50" for n in range(600))
    assert all(mentions(text, f"{n}.50 item{n + 1}") for n in range(599))


@pytest.mark.parametrize(
    ("text", "numbers"),
    [("two hundred five", [205]), ("one two three", [1, 2, 3]), ("three thousand two hundred", [3200])],
)
def test_neighbouring_number_words_combine(text, numbers):
    assert [number.value for number in find_numbers(text.split())] == numbers


@pytest.mark.parametrize(("text", "count"), [("no quiero", 1), ("quero pagar no banco", 0), ("am 5 mai", 0)])
def test_a_negation_counts_only_in_its_own_language(text, count):
    assert count_negations(text.split()) == count


def test_sentences_keep_their_punctuation():
    text = 'Dr. Lee paid 1.50. "Why?" **Ask.** Done\n- 好。はい'
    assert split_sentences(text) == ["Dr. Lee paid 1.50.", '"Why?"', "**Ask.**", "Done", "- 好。", "はい"]
