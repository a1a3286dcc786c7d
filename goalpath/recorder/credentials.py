"""Keeping a request's credentials out of what is stored and shown. Its headers and query never are."""

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl

from goalpath.recorder.traffic import Traffic

_NAME = re.compile("auth|key|token|secret|cookie|sig|password", re.IGNORECASE)
_VALUE = re.compile(r"[\w.~+/-]{10,}", re.ASCII)
_LONGER_THAN_WORDS = 20
_OPAQUE_STEP = re.compile(r"(?<=/)(?=[^/]*\d)(?=[^/]{20})[^/]+?(?=:[A-Za-z]+$|/|$)")


def credentials_in(traffic: Traffic) -> list[str]:
    pairs = [*traffic.headers.items(), *(parse_qsl(traffic.query) if traffic.query else ())]
    values = (found for name, value in pairs if _NAME.search(name) for found in _VALUE.findall(value))
    return [value for value in values if _looks_random(value)]


def _looks_random(value: str) -> bool:
    """Unlike the words that stand in for a key at local servers, such as "not-needed"."""
    has_digit = any(map(str.isdigit, value))
    return any(map(str.isalpha, value)) and (has_digit or len(value) >= _LONGER_THAN_WORDS)


def without(credentials: Sequence[str], text: str) -> str:
    """A tool's result or a reply may quote the request's own key."""
    for credential in credentials:
        text = text.replace(credential, "[credential]")
    return text


def label_of(traffic: Traffic) -> str:
    """The method and the path, without the steps that may be ids or keys."""
    return f"{traffic.method} {_OPAQUE_STEP.sub('…', traffic.path[:300].partition(';')[0])}"
