import json
import random

import pytest

from goalpath.formats.sse import DONE, parse_events
from tests.formats.streams import any_text, sse

EVENTS = [{"a": 1}, {"b": "x\u2028y"}]


def test_any_spelling_of_a_stream_gives_its_events():
    rng = random.Random(0)
    for _ in range(300):
        events = [{"text": any_text(rng)} for _ in range(rng.randrange(4))]
        assert parse_events(sse(events, rng)) == events


def test_a_stream_that_stops_at_any_byte_gives_its_whole_events():
    rng = random.Random(1)
    for _ in range(20):
        events = [{"text": any_text(rng)} for _ in range(3)]
        body = sse(events, rng)
        found = [parse_events(body[:end]) for end in range(len(body) + 1)]
        assert all(some == events[: len(some)] for some in found)
        assert sorted(found, key=len) == found


@pytest.mark.parametrize(
    "body",
    [
        json.dumps(EVENTS, indent=2),
        "\n".join(json.dumps(event, ensure_ascii=False) for event in EVENTS),
        '\ufeffdata: {"a":\ndata: 1}\n\ndata: {"b": "x\u2028y"}',
        'data: {"a": 1}\ndata: {"b": "x\u2028y"}\n',
    ],
)
def test_arrays_json_lines_and_loose_streams_are_read_alike(body):
    assert parse_events(body.encode()) == EVENTS


def test_the_closing_marker_is_an_event_and_other_bodies_contain_none():
    assert parse_events(b"data: [DONE]\n\n") == [DONE]
    assert parse_events(b"<html>") == parse_events(b"") == parse_events(bytes(range(256))) == []


def test_a_broken_event_in_the_middle_is_not_skipped():
    with pytest.raises(ValueError, match="event 1"):
        parse_events(b'data: {"a"\n\ndata: {}\n\n')


def test_two_broken_events_do_not_make_a_whole_one():
    with pytest.raises(ValueError, match="event 1"):
        parse_events(b'data: {"a": [1\n\ndata: 2]}\n\ndata: [DONE]\n\n')
