"""The placeholder of a secret, and the environment variable that supplies the secret again."""

import hashlib
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError

PREFIX = "secret_"
PLACEHOLDER = re.compile(rf"{PREFIX}[0-9a-f]{{12}}(?![0-9a-z])")
VARIABLE_PREFIX = "GOALPATH_SECRET_"

_SALT = b"goalpath placeholder"


@lru_cache(maxsize=2**16)
def placeholder_for(value: str) -> str:
    """The same on every machine. Stored cases depend on every detail of this function, so it must not change."""
    data = value.encode(errors="replace")
    if is_hard_to_guess(value):
        digest = hashlib.sha256(_SALT + data).digest()
    else:
        digest = hashlib.scrypt(data, salt=_SALT, n=2**12, r=8, p=1)
    return PREFIX + digest[:6].hex()


def is_hard_to_guess(value: str) -> bool:
    """Long, with digits among the letters, as machines make them and people do not. These need no slow hash."""
    return len(value) >= 32 or (len(value) >= 16 and len(re.findall("[0-9]+", value)) >= 3)


def secret_variables(case: Case) -> dict[str, str]:
    """The environment variable of each placeholder that the user of `case` may have to send."""
    spoken = repr([case.story, case.starting_sentence, case.user_prompts, case.runtime_context])
    return {
        found: case.goalpath.secrets.get(found) or VARIABLE_PREFIX + found.removeprefix(PREFIX).upper()
        for found in PLACEHOLDER.findall(spoken)
    }


def supplied_secrets(case: Case) -> dict[str, str]:
    """The value of each placeholder whose variable is set."""
    variables = secret_variables(case).items()
    return {placeholder: value for placeholder, name in variables if (value := os.environ.get(name))}


def require_secrets(case: Case) -> dict[str, str]:
    """The value of each placeholder that the user may send. Raises `InputError`, naming each unset variable."""
    supplied = supplied_secrets(case)
    missing = [
        f"{case.name}: the user sends the masked value {placeholder}. Set the environment variable {name} to the "
        "real value, for example in --env-file."
        for placeholder, name in secret_variables(case).items()
        if placeholder not in supplied
    ]
    if missing:
        raise InputError("\n".join(missing))
    return supplied


def unmask(data: Any, values: Mapping[str, str]) -> Any:
    """A text or a JSON value in which each placeholder of `values` is replaced by its value."""
    if isinstance(data, str):
        return PLACEHOLDER.sub(lambda match: values.get(match[0], match[0]), data)
    if isinstance(data, dict):
        return {key: unmask(item, values) for key, item in data.items()}
    return [unmask(item, values) for item in data] if isinstance(data, list) else data
