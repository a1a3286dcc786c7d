"""Builders of response bodies, and a short way to say what a reply holds."""

import json

from goalpath.formats.sse import parse_events
from goalpath.formats.wire import WireRequest

_ALPHABET = 'ab {}[]":,\\\n\r\t\u2028\u2029\x85é日🙂'


def sse(events, rng=None):
    """With `rng`, in any of the spellings that servers use."""
    pick = rng.choice if rng else lambda options: options[0]
    end, space, escaped = pick(["\n", "\r\n", "\r"]), pick([" ", ""]), pick([False, True])
    extras = ["", f": keep-alive{end}{end}", f"event: message{end}id: 1{end}"]
    lines = (f"{pick(extras)}data:{space}{json.dumps(event, ensure_ascii=escaped)}{end}{end}" for event in events)
    return "".join(lines).encode()


def read(wire, path, body, events, rng=None, method="POST"):
    request, parsed = WireRequest(path, body, method), parse_events(sse(events, rng))
    assert wire.recognises(request, parsed)
    return wire.read(request, parsed)


def calls_in(messages):
    return [
        (call["function"]["name"], json.loads(call["function"]["arguments"]))
        for message in messages
        for call in message.get("tool_calls", ())
    ]


def any_text(rng):
    return "x" + "".join(rng.choices(_ALPHABET, k=rng.randrange(12)))


def any_calls(rng):
    """One to three calls, of which some may be the same."""
    choices = [{}, {"a": any_text(rng)}, {"a": {"b": [1, {}, any_text(rng)]}, "c": None}]
    return [(rng.choice(["f", "get_f"]), rng.choice(choices)) for _ in range(rng.randint(1, 3))]


def pieces(text, rng):
    cuts = sorted(rng.choices(range(len(text) + 1), k=rng.randrange(6)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
