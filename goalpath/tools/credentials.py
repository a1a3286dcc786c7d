"""The credentials of a tool server: reading them from the environment, and keeping them out of its results."""

import base64
import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from goalpath.formats.openapi import SecurityScheme
from goalpath.masking.masker import Masker
from goalpath.masking.secret_names import is_distinctive
from goalpath.schemas.errors import InputError

TOKEN_VARIABLE = "GOALPATH_TOOLS_TOKEN"
HEADERS_VARIABLE = "GOALPATH_TOOLS_HEADERS"
REMEDY = f"Put a valid token in {TOKEN_VARIABLE}, or other headers in {HEADERS_VARIABLE}."

_BEARER = [SecurityScheme("", "bearer")]


class Credential(NamedTuple):
    place: str
    """`header`, `query` or `cookie`."""
    name: str
    value: str


def read_credentials(security: Iterable[list[SecurityScheme]] = ()) -> list[Credential]:
    """The tokens for one of an operation's alternative sets of schemes, then the user's own headers.

    A set that has a variable of its own is preferred, then one that takes a bearer token.
    """

    def rank(schemes: list[SecurityScheme]) -> tuple[bool, bool]:
        has_variable = any(_read_token(_variable_of(scheme)) for scheme in schemes)
        return has_variable, all(scheme.place == "bearer" for scheme in schemes)

    credentials = [
        _place_token(scheme, token)
        for scheme in max(security, key=rank, default=_BEARER)
        if (token := _read_token(_variable_of(scheme)) or _read_token(TOKEN_VARIABLE))
    ]
    return credentials + [Credential("header", *header) for header in _read_own_headers().items()]


def read_headers() -> dict[str, str]:
    """The credentials for a server that has no document to say how it takes them."""
    return {name.lower(): value for _, name, value in read_credentials()}


def credential_masker(settings: Mapping[str, str], secrets: Iterable[str] = ()) -> Masker:
    """Masks the tokens, `secrets`, and those `settings` that look secret. Servers repeat them in errors and links."""
    masker = Masker().learn(dict(settings))
    tokens = [_read_token(name) for name in os.environ if name.startswith(TOKEN_VARIABLE)]
    authorizations = [value.split(" ")[-1] for name, value in settings.items() if name.lower() == "authorization"]
    for secret in filter(is_distinctive, (*tokens, *authorizations, *secrets)):
        masker.add(secret)
    return masker


def _place_token(scheme: SecurityScheme, token: str) -> Credential:
    if scheme.place == "basic":
        # A key that serves as the user name has an empty password.
        pair = token if ":" in token else f"{token}:"
        return Credential("header", "Authorization", f"Basic {base64.b64encode(pair.encode()).decode()}")
    # Swagger 2 has no bearer scheme, so documents describe one as an API key in this header.
    if scheme.place in ("bearer", "header") and scheme.parameter.lower() == "authorization":
        return Credential("header", "Authorization", token if " " in token else f"Bearer {token}")
    return Credential(scheme.place, scheme.parameter, token)


def _variable_of(scheme: SecurityScheme) -> str:
    return f"{TOKEN_VARIABLE}_{re.sub(r'[^A-Z0-9]', '_', scheme.name.upper())}"


def _read_token(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _read_own_headers() -> dict[str, str]:
    try:
        headers = TypeAdapter(dict[str, str]).validate_json(_read_token(HEADERS_VARIABLE) or "{}")
    except ValidationError:
        example = '{"X-API-Key": "..."}'
        raise InputError(f"{HEADERS_VARIABLE} is not a JSON object of texts. Write it like {example}.") from None
    return {name.strip(): value.strip() for name, value in headers.items()}
