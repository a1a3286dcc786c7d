"""The keys with which a request authenticates. They are never stored, but a result or a reply may quote one."""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import parse_qsl

from goalpath.recorder.traffic import Traffic

_CREDENTIAL_NAME = re.compile("auth|key|token|secret|cookie|sig|password", re.IGNORECASE)
_CREDENTIAL_VALUE = re.compile(r"[\w.~+/-]{10,}", re.ASCII)
_LONGER_THAN_WORDS = 20


def is_credential_name(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(name))


def find_credentials(traffic: Traffic) -> list[str]:
    """The keys in a request's headers and query."""
    pairs = [*traffic.headers.items(), *(parse_qsl(traffic.query) if traffic.query else ())]
    return [found for name, value in pairs for found in _find_keys(name, value)]


@lru_cache(256)
def _find_keys(name: str, value: str) -> tuple[str, ...]:
    return tuple(filter(_looks_random, _CREDENTIAL_VALUE.findall(value))) if is_credential_name(name) else ()


def _looks_random(value: str) -> bool:
    """False for the dummy keys that local servers take, such as "not-needed"."""
    has_digit = any(map(str.isdigit, value))
    return any(map(str.isalpha, value)) and (has_digit or len(value) >= _LONGER_THAN_WORDS)


def remove_credentials(credentials: Sequence[str], text: str) -> str:
    for credential in credentials:
        text = text.replace(credential, "[credential]")
    return text
