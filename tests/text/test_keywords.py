import random
from datetime import date, timedelta

import pytest

from goalpath.text.keywords import mentions


@pytest.mark.parametrize(
    ("keyword", "text"),
    [
        (5, "You have 5."),
        ("5", "**5** days"),
        ("5", "a 5-day trip"),
        (1000, "It costs $1,000.00."),
        ("1234.5", "1.234,50 €"),
        (-5, "It is −5 degrees."),
        ("20250105", "on January 5, 2025"),
        ("2025-01-05", "on the 5th of January 2025"),
        ("2025-01-05", "January 5 and March 11, 2025"),
        ("2025-01-05", "2025-01-05T09:30:00Z"),
        ("2025-01-05", "2025年1月5日です"),
        ("14:30", "at 2:30 PM"),
        ("14:00", "from 2:00–3:00 PM"),
        ("9:30", "at 9:30 PM"),
        ("2025-01-05T09:30:00Z", "January 5, 2025 at 9:30 AM"),
        ("2025-01-05", "am 5. Januar 2025"),
        ("2025-01-05", "el 5 de enero de 2025"),
        ("5", "لديك ٥ أيام"),
        ("4.5", "rated 4.5/5"),
        ("policy.md", "See docs/policy.md."),
        ("follow-up", "a follow up"),
        ("oslo", "Off to OSLO!"),
        ("New York", "in new\nyork"),
        ("東京", "私は東京に行きます"),
        ("5", "残りは5日です"),
        ("TCK-12", "See (TCK-12)."),
        ("a@example.org", "Write to a@example.org."),
    ],
)
def test_a_whole_value_is_found(keyword, text):
    assert mentions(text, keyword)


@pytest.mark.parametrize(
    ("keyword", "text"),
    [
        ("5", "15"),
        ("5", "5.5"),
        ("5", "-5"),
        ("5", "5,000"),
        ("5", "on January 5, 2025"),
        ("2025", "on 2025-01-05"),
        ("5", "at 5:30"),
        ("2", "1. Pack\n2. Go"),
        ("501", "00501"),
        ("2025-01-05", "January 5, 2024"),
        ("TCK-12", "TCK-123"),
        ("12", "TCK-12"),
        ("09:30", "at 9:30 PM"),
        ("5", "le 5 janvier 2025"),
        ("policy.md", "travel-policy.md"),
        ("policy.md", "policy.md.bak"),
        ("leave-policy", "sick-leave-policy"),
        ("oom", "room"),
        ("refundable", "non-refundable"),
    ],
)
def test_a_part_of_another_value_is_not(keyword, text):
    assert not mentions(text, keyword)


def test_a_date_is_found_in_any_spelling_and_its_neighbour_in_none():
    rng = random.Random(3)
    for _ in range(300):
        day = date(2000, 1, 1) + timedelta(rng.randrange(15_000))
        spelling = rng.choice(["%Y-%m-%d", "%Y%m%d", "%B {}, %Y", "{} %b %Y", "%d.%m.%Y", "%A, %B {} %Y"])
        text = f"It is due on {day.strftime(spelling.format(day.day))}."
        assert mentions(text, day.isoformat()), text
        assert not mentions(text, (day + timedelta(1)).isoformat()), text
