import pytest

from goalpath import InputError
from goalpath.files.stories import Story, read_stories


def stories_in(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_stories(tmp_path / name)


def test_extra_columns_become_tags(tmp_path):
    table = 'Agent\tStory\tarea\ttags\nhr\tShow my pay.\tpayroll\t"smoke, slow"\n\tHello?\t\t\n'
    assert stories_in(tmp_path, "stories.tsv", table) == [
        Story(2, "Show my pay.", "hr", ("area:payroll", "smoke", "slow")),
        Story(3, "Hello?", None, ()),
    ]


def test_a_json_list_of_texts_is_a_list_of_stories(tmp_path):
    assert stories_in(tmp_path, "stories.json", '["Show my pay."]') == [Story(1, "Show my pay.", None, ())]


def test_orchestrates_example_loads(data):
    stories = read_stories(data / "orchestrate" / "stories.csv")
    assert [story.agent for story in stories] == ["hr_agent"] * 5


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("stroy,agent\nHi,hr\n", "has no column 'story'.*Did you mean 'stroy'"),
        ("story,agent\n", "contains no stories"),
        ("story,agent\nHi,hr\n ,hr\n", "row 3 has no text"),
        (f"story\n{'word ' * 3000}\n", "row 2 has over 10,000 characters"),
    ],
    ids=range(4),
)
def test_an_error_is_named_with_its_place(tmp_path, text, fault):
    with pytest.raises(InputError, match=fault):
        stories_in(tmp_path, "stories.csv", text)
