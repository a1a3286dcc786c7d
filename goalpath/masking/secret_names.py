"""Which names call their value a secret, and which values are plausible under such a name."""

import re
from enum import Enum, auto
from functools import lru_cache

from goalpath.masking.placeholders import PLACEHOLDER


class SecretNameKind(Enum):
    PASSWORD = auto()
    """A person chose the value, so it may look like anything."""
    PIN = auto()
    CREDENTIAL = auto()
    """Such as `api_key` or `access_token`."""
    TOKEN = auto()
    """A token with no stated purpose, which may also be a word of a text or a currency."""
    KEY = auto()
    """A key with no stated purpose, which is more often an id than a secret."""
    PUBLIC = auto()
    """Such as `next_page_token` or `idempotency_key`: the value looks like a secret and is not one."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PASSWORD_WORDS = _words(
    "password passwd passphrase passcode pwd secret "
    "passwort kennwort contraseña senha wachtwoord пароль 密码 パスワード"
)
_PUBLIC_PURPOSES = _words(
    "page paging pagination next prev previous continuation continue cursor skip sync delta scroll resume start after "
    "idempotency idempotent dedup deduplication public publishable sort partition primary foreign cache object row "
    "issue project routing max per order booking reservation tracking correlation trace"
)
_SECRET_PURPOSES = _words(
    "api secret private access auth authorization bearer refresh session license licence signing encryption master "
    "subscription ssh admin security"
)
_LOGINS = _words("db database smtp mail ftp redis mysql pg user admin root login")
_SUFFIXES = _words("confirmation confirm again hash value plain plaintext string")
# A flag, or the name of a tool or a goal.
_VERBS = _words("has is needs require requires show forgot change update get check")
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+")

_STATES = _words(
    "true false yes no none null nil undefined unknown n/a ok not too must should cannot required optional missing "
    "empty blank set unset wrong right correct incorrect invalid valid weak strong short long bad good fine safe "
    "secure insecure old new same different lost stolen forgotten broken gone hidden private expired changed updated "
    "reset redacted masked enabled disabled active inactive due here there below above string str text strict fuzzy "
    "ignore done success failed error denied read write"
)
_MESSAGE_STARTS = _words("is must should cannot can't does too not")
_MESSAGE_WORDS = _words("password required characters")
_REFERENCE = re.compile(r"\$\{.*\}|\$\(.*|\$[A-Z_]+|\{.*\}|<.*>|\[.*\]|%\w+%|%s|[*•xX.…_-]+|(?i:your[-_ ].*)")
_LOCATION = re.compile(r"\w+://.*|(?:~|\.{0,2})(?:/[a-z_.][\w.-]*){2,}/?|/[a-z]+")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LONG_RUN = re.compile(r"(?=[a-z/]{0,32}[A-Z])[A-Za-z0-9+/]{40,}|[A-Za-z0-9+]{16,}")
_PLAIN_WORDS = re.compile(r"[^\W\d_]+(?:[-_ '’][^\W\d_]+)*")
_RANDOM_CASE = re.compile(r"[A-Z](?![a-z]{2})")
_FILE_NAME = re.compile(r".*\.[a-z]{2,4}")


@lru_cache(maxsize=4096)
def classify_secret_name(label: str) -> SecretNameKind | None:
    """What a JSON key, a variable, a header or the last words of a phrase say about the value that follows."""
    words = [word.lower() for word in _WORD.findall(label[-80:])]
    if len(words) > 1 and words[-1] in _SUFFIXES:
        words.pop()
    if not words or (len(words) > 1 and words[0] in _VERBS):
        return None
    last, purposes = words[-1].rstrip("12"), set(words[-3:-1])
    if last == "pass":
        is_login = purposes & _LOGINS or (purposes and label.isupper())
        return SecretNameKind.PASSWORD if is_login else None if purposes else SecretNameKind.TOKEN
    if last in ("passe", "pw") or last.removesuffix("s").endswith(tuple(PASSWORD_WORDS)):
        return SecretNameKind.PASSWORD
    if last == "pin":
        return SecretNameKind.PIN
    if last in ("cursor", "etag", "page", "paging", "pagination") or _is_next_page(words):
        return SecretNameKind.PUBLIC
    if last in ("auth", "authorization", "credential", "credentials", "cookie", "jwt", "bearer"):
        return SecretNameKind.KEY
    return _classify_token_or_key(last, purposes)


def _is_next_page(words: list[str]) -> bool:
    return not {"next", "prev", "previous"}.isdisjoint(words) and words[-1] in ("next", "previous", "url", "link")


def _classify_token_or_key(last: str, purposes: set[str]) -> SecretNameKind | None:
    match = re.fullmatch(r"(.*)(token|key)(s?)", last)
    if not match or (match[2] == "key" and match[1] not in {"", *_SECRET_PURPOSES, *_PUBLIC_PURPOSES}):  # "monkey"
        return None
    purposes = purposes | {match[1]}
    if purposes & _SECRET_PURPOSES and "public" not in purposes:
        return SecretNameKind.CREDENTIAL
    if match[3]:
        return None
    if purposes & _PUBLIC_PURPOSES:
        return SecretNameKind.PUBLIC
    return SecretNameKind.TOKEN if match[2] == "token" else SecretNameKind.KEY


def is_secret(value: str, kind: SecretNameKind | None) -> bool:
    """Whether `value` is plausible as the secret that a label of this kind announces."""
    if kind in (None, SecretNameKind.PUBLIC) or not value.strip() or PLACEHOLDER.search(value):
        return False
    if _REFERENCE.fullmatch(value) or _LOCATION.fullmatch(value) or _describes_state(value):
        return False
    if kind is SecretNameKind.PASSWORD:
        return True
    if kind is SecretNameKind.PIN:
        return value.isdecimal() and 4 <= len(value) <= 8
    if kind is SecretNameKind.KEY and re.match(r"[\w.-]+=[^\s;]*; ", value):  # Several cookies.
        return looks_random(value)
    if any(map(str.isspace, value)):
        return False
    if kind is SecretNameKind.CREDENTIAL:
        return len(value) >= 4
    if kind is SecretNameKind.TOKEN:
        return is_distinctive(value) and not value.startswith("0x")
    return looks_random(value) and not _UUID.search(value) and not _FILE_NAME.fullmatch(value)


def _describes_state(value: str) -> bool:
    """Such as "expired", or the validation message "must have 8 characters"."""
    words = value.lower().rstrip(".!").split()
    if len(words) == 1:
        return words[0] in _STATES
    return bool(words) and (words[0] in _MESSAGE_STARTS or not _MESSAGE_WORDS.isdisjoint(words))


def is_plain_words(value: str) -> bool:
    """Letters that read as words, in any usual style of identifier."""
    return bool(_PLAIN_WORDS.fullmatch(value)) and (value.isupper() or len(_RANDOM_CASE.findall(value)) < 2)


def is_distinctive(value: str) -> bool:
    """Whether `value` is unlikely to appear by chance, unlike a word, a small number or "not-needed"."""
    return len(value) >= 6 and (len(value) >= 16 or not is_plain_words(value))


def looks_random(value: str) -> bool:
    return any(not run.isalpha() and not run.isdigit() for run in _LONG_RUN.findall(value))
