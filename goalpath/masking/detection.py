"""Finding secrets in text, by their format or by the words before them."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from pydantic_core import SchemaValidator, core_schema

from goalpath.masking.placeholders import PLACEHOLDER
from goalpath.masking.secret_names import (
    PASSWORD_WORDS,
    SecretNameKind,
    classify_secret_name,
    is_distinctive,
    is_plain_words,
    is_secret,
)


class SecretSpan(NamedTuple):
    start: int
    end: int
    value: str
    """Without the escapes of the text around it."""


# The prefix that an issuer gives its credentials, and what follows it.
_FORMATS = {
    "sk-": r"[\w-]{16,}",  # OpenAI, Anthropic, OpenRouter and others
    "[sr]k_(?:live|test)_|whsec_": r"\w{10,}",  # Stripe
    "A[KS]IA": r"[A-Z0-9]{16}\b",  # AWS
    r"AIza|ya29\.|GOCSPX-": r"[\w-]{20,}",  # Google
    "gh[pousr]_|github_pat_|glpat-": r"[\w-]{20,}",  # GitHub, GitLab
    "xox[abeprs]-|xapp-": r"[\w-]{10,}",  # Slack
    "(?:hf|gsk|r8|npm|ntn|shpat|dop_v1|lsv2_pt|lsv2_sk)_": r"[A-Za-z0-9]{28}\w*",
    "(?:xai|pplx|nvapi|tvly|pypi)-": r"[\w-]{32,}",
    r"SG\.": r"[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    "eyJ": r"(?<![_-]eyJ)[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*(?:\.[\w-]+\.[\w-]+)?",  # JSON Web Tokens
}
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%20))"
_FORMAT = re.compile(_START + "(?:" + "|".join(f"(?:{head}){tail}" for head, tail in _FORMATS.items()) + ")", re.ASCII)
# A block that was cut off has no end line.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?:(?:[^-]|-(?!----)){16,}+-----END [A-Z ]{1,40}-----|(?:(?:\s|\\+[nr])++[A-Za-z0-9+/=]{16,}+)+)"
)
_URL_PASSWORD = re.compile(r"://[^\s:/@\"'<>]{0,128}:(?!\d+[,;?#])([^\s/\"<>]{1,256})@(?=[\w\[])")
_URL_TOKEN = re.compile(r"://([\w-]{16,256})@(?=\w)")
_AFTER_MARKER = re.compile(
    r"(?:\b(?:[Bb]earer|(?i:authorization)\W{1,6}(?:Basic|Token))\ +|[?&](?:sig|X-Amz-Signature)="
    r"|hooks\.slack\.com/services/|discord\.com/api/webhooks/)([\w.~+/%-]*[\w+/]=*)"
    r"|^Basic ([A-Za-z0-9+/]{12,}=*)$",
    re.ASCII,
)
# Commands that take a password, and what comes between the command and it.
_COMMANDS = {
    "curl": r"""(?: [^\n]{0,200}?)? (?:-u|--user) ["']?[^\s:]{1,128}:""",
    "mysql": r"(?:dump)?(?: [^\n|;&]{0,200}?)? -p",
    "sshpass": " -p ?",
    "redis-cli": r"(?: [^\n|;&]{0,200}?)? -a ",
    "IDENTIFIED BY": " ",
}
_COMMAND_PASSWORD = re.compile("(?:" + "|".join(map("".join, _COMMANDS.items())) + r""")["']?([^\s"']+)""")
_COOKIE_HEADER = re.compile(r"(?i:cookie): *((?:[\w.-]+=[\w.~+/%=-]*;? ?)+)")
_COOKIE_VALUE = re.compile(r"=([^; ]+)")

_LONG_LABELS = (*sorted(PASSWORD_WORDS), "mot de passe", "token", "authorization", "credential", "cookie")
_SHORT_LABELS = ("key", "pass", "pin", "auth", "pw")
_LABELLED = re.compile(
    rf"""(?:{"|".join(map(re.escape, _LONG_LABELS))}|credentials|key|pass(?=\\*["'=])|(?<=_)pass|pin|auth|pw)
    (?:[12]|_(?:value|confirmation|hash))?(?![a-z0-9_])(?P<label_end>)
    (?: \\*["'`]?\]?\**[ \t]*(?P<sign>[=-]>|:=|[:=：>|]|是|は)\**(?:[ \t]*\n(?=[ \t]*\S+[ \t]*(?:\n|$)))?[ \t]*
      | (?:\ (?:for|of|on|I)(?:\ [^\s,]{{1,60}}){{1,4}}?)?(?:\ has\ been\ \w+|\ (?:is\ |was\ )?(?:re)?set)?
        \ (?P<verb>is\ now|is|was|provided|to\ be|to|should\ be|will\ be|ist|lautet|es|est|é|è)(?::\s*|\ +)
      | (?:['’]s|\ [-–])?\ +
    )(?=(?P<value>\S))""",
    re.IGNORECASE | re.VERBOSE,
)
_LABEL_BACKWARDS = re.compile(r"[\w-]+(?: \w+)?")
_ESCAPED_BREAK = re.compile(r"\\[nrt]")
_QUOTED = re.compile(
    r"""\\"(.{1,4096}?)\\"|"((?:[^"\\\n]|\\.){1,4096})"|'([^'\n]{1,4096})'|\**`([^`\n]{1,4096})`"""
    r"|\*\*([^*\n]{1,256})\*\*|[“‘„«]([^”’“»\n]{1,256})[”’“»]"
)
_UNQUOTED = re.compile(r"""(?:(?![&;,]\w+=|\\[nrt"]|</|'(?!\w))[^\s"`\u3000-\u9fff\uff00-\uffef]){1,4096}""")
_NOT_A_VALUE = ("${", "$(", *"{[(<?=|")
_CLOSING_PUNCTUATION = ".,;:?)]}"
_END_OF_CLAUSE = re.compile(r"[ \t]*(?:$|[\r\n.,;)&\"'<]|\\n|(?:and|but|please|thanks|c(?:an|ould) you)\b)")
_CODE = re.compile(
    r"[A-Za-z_][A-Za-z_.]*[()\[\]].*|[A-Za-z_]\w*\.[\w.]+\(.*|[\w.]+\($|"
    r"[A-Za-z_]+(?:\.[A-Za-z_]+)+|(?i:[a-z_]*(?:password|token|key|secret))"
)
_FIELD_NAME = re.compile(r"(?:^|[^\w ]|\b(?i:my|and) ) *(?:[\w-]+ )?[\w-]+$")
"""A label of one or two words, and not the end of a sentence such as "Could not reset password: timeout"."""
_CHANGING = re.compile("set|chang|updat", re.IGNORECASE)
_PARTICIPLE = re.compile(r".*(?:ed|ing|ly|able|ible)|\w+-\w+")
_VALUE_FIRST = re.compile(r"(?<!\S)(\S{4,128}) (?:is|as) (?:my|the) (?:new )?password\b")
_ASKS_FOR_PASSWORD = re.compile(
    rf"\b(?:{'|'.join(PASSWORD_WORDS - {'secret'})}|mot de passe|pin)\b|密码|パスワード", re.IGNORECASE
)
_LONGEST_REREAD = 200
"""Labels inside a longer value that is not a secret are skipped, so that no text is read again and again."""
_LONGEST_SHORT_TEXT = 50_000


def _any_of(words: Iterable[str]) -> str:
    """Each word as it is and as JSON escapes it, in any letter case."""
    spellings = {spelling for word in words for spelling in (word, json.dumps(word)[1:-1])}
    return "(?i:" + "|".join(sorted(spelling.replace("\\", "\\\\") for spelling in spellings)) + ")"


# What a text must contain for the patterns above to find anything.
_FORMAT_HINT = rf"(?:^|[^a-z]|\\[nrt])(?:{'|'.join(_FORMATS)})"
_MARKER_HINT = r"[Bb]earer |(?:Basic|Token) [A-Za-z0-9+/]{6}[^ ]{2}|sig=|Signature=|hooks\.slack|/webhooks"
_HINT = "|".join(
    [
        _FORMAT_HINT,
        _MARKER_HINT,
        _any_of(_LONG_LABELS),
        r"(?:(?i:key(?:s|value|hash|string)?|auth|pw)|(?:^|[^a-z]|\\[nrt])(?:pass|pin)|(?:P(?:ass|in|ASS|IN)))(?:[^a-z]|$)",
        r":\\?/\\?/[^\s/]*@|[Cc]ursor|(?i:jwt|bearer)",
        *_COMMANDS,
    ]
)


def may_contain_secret(text: str) -> bool:
    """A quick test that rules out most texts. If it is false, `find_secrets` finds nothing, in nested JSON too."""
    return _contains(_HINT, text)


def _contains(pattern: str, text: str) -> bool:
    return _compile_with_rust(pattern).isinstance_python(text if text.isascii() else text.encode(errors="replace"))


@cache
def _compile_with_rust(pattern: str) -> SchemaValidator:
    """pydantic's regular expression engine searches for many alternatives many times faster than `re`."""
    return SchemaValidator(core_schema.str_schema(pattern=pattern))


def find_secrets(text: str) -> tuple[SecretSpan, ...]:
    """The secrets that `text` itself shows to be secrets. Spans may overlap."""
    if not may_contain_secret(text):
        return ()
    return _find_in_short(text) if len(text) <= _LONGEST_SHORT_TEXT else _find_in_long(text)


def _find(text: str) -> tuple[SecretSpan, ...]:
    spans = (*_find_by_format(text), *_find_by_label(text))
    return tuple(span for span in spans if not PLACEHOLDER.search(span.value))


# A text is searched at least twice: to learn its secrets, and to mask them.
_find_in_short = lru_cache(maxsize=256)(_find)
_find_in_long = lru_cache(maxsize=4)(_find)


def _find_by_format(text: str) -> Iterator[SecretSpan]:
    for match in _FORMAT.finditer(text) if _contains(_FORMAT_HINT, text) else ():
        if not (match[0].islower() and is_plain_words(match[0]) and match[0].count("-") > 2):  # sk-learn-is-a-library
            yield SecretSpan(*match.span(), match[0])
    for match in _PRIVATE_KEY.finditer(text):
        yield SecretSpan(*match.span(), match[0].replace("\\n", "\n"))
    for match in (*_URL_PASSWORD.finditer(text), *_COMMAND_PASSWORD.finditer(text)):
        if is_secret(match[1], SecretNameKind.PASSWORD):
            yield SecretSpan(*match.span(1), unquote(match[1]))
    headers = _COOKIE_HEADER.finditer(text)
    cookies = (cookie for header in headers for cookie in _COOKIE_VALUE.finditer(text, *header.span(1)))
    for match in (*cookies, *_URL_TOKEN.finditer(text)):
        if is_secret(match[1], SecretNameKind.KEY):
            yield SecretSpan(*match.span(1), match[1])
    for match in _AFTER_MARKER.finditer(text) if _contains(_MARKER_HINT, text) else ():
        group = match.lastindex or 0
        if is_distinctive(match[group]) and is_secret(match[group], SecretNameKind.CREDENTIAL):
            yield SecretSpan(*match.span(group), match[group])


def _find_by_label(text: str) -> Iterator[SecretSpan]:
    done = 0
    for start in _find_label_words(text):
        match = _LABELLED.match(text, start) if start >= done else None
        if not match or not (kind := _classify_match(text, match)):
            continue
        span, quoted = _read_value(text, match.start("value"))
        if match["sign"] == ">" and not (span and text.startswith("</", span.end)):
            continue
        if span and is_secret(span.value, kind) and _is_announced(text, match, span, kind, quoted=quoted):
            done = span.end
            yield span
        elif span and not quoted and len(span.value) > _LONGEST_REREAD:
            done = span.end
    if "my password" in text or "the password" in text or "new password" in text:
        for match in _VALUE_FIRST.finditer(text):
            if (span := _read_value(text, match.start())[0]) and _looks_like_password(span.value):
                yield span


def _find_label_words(text: str) -> list[int]:
    """One search for each word is far quicker than a pattern with all of them."""
    lowered = text.replace("İ", "I").lower()  # The one letter whose lower case is longer.
    words = (word for word in (*_LONG_LABELS, *_SHORT_LABELS) if word in lowered)
    return sorted({match.start() for word in words for match in re.finditer(word, lowered)})


def _text_up_to_label(text: str, match: re.Match[str]) -> str:
    return _ESCAPED_BREAK.sub("\n", text[max(match.start() - 40, 0) : match.end("label_end")])


def _classify_match(text: str, match: re.Match[str]) -> SecretNameKind | None:
    lead = _text_up_to_label(text, match)
    label = _LABEL_BACKWARDS.match(lead[::-1])
    name = label[0][::-1] if label else ""
    opening = {">": "<", "|": "|"}.get(match["sign"], "")  # An XML element, or a cell of a table.
    if not lead.removesuffix(name).rstrip(" *").endswith(opening):
        return None
    # The word before a label can give its purpose, as in "API key". It cannot make the label a tool's name.
    return classify_secret_name(name) or classify_secret_name(name.rpartition(" ")[2])


def _is_announced(text: str, match: re.Match[str], span: SecretSpan, kind: SecretNameKind, *, quoted: bool) -> bool:
    """Whether the label gives this value, as opposed to being followed by more prose or by code."""
    label = _text_up_to_label(text, match).split()[-1]
    if not (match["sign"] or match["verb"]):
        is_option = label.startswith("--") and not span.value.startswith("-")
        return is_option or (kind is SecretNameKind.PIN and label == "PIN") or _looks_like_password(span.value)
    if (match["verb"] or "").lower() == "to" and not _CHANGING.search(text, max(match.start() - 40, 0), match.end()):
        return False  # "Send the password to ann@example.org"
    is_env_line = label.isupper() and match[0].endswith("=")
    if quoted or is_env_line:
        return True
    if _CODE.fullmatch(span.value):
        return False
    if is_plain_words(span.value.rstrip("!")):
        return _is_word_a_secret(text, match, span, kind)
    return len(span.value) >= 4 and not re.fullmatch(r"\d\d?[-+]\d{0,2}", span.value)


def _read_value(text: str, start: int) -> tuple[SecretSpan | None, bool]:
    """The value that begins at `start`, and whether it is in quotation marks."""
    if match := _QUOTED.match(text, start):
        group = match.lastindex or 0
        return SecretSpan(*match.span(group), re.sub(r'\\(["\\/])', r"\1", match[group])), True
    match = _UNQUOTED.match(text, start)
    value = match[0].rstrip(_CLOSING_PUNCTUATION) if match and not match[0].startswith(_NOT_A_VALUE) else ""
    return (SecretSpan(start, start + len(value), value) if value else None), False


def _is_word_a_secret(text: str, match: re.Match[str], span: SecretSpan, kind: SecretNameKind) -> bool:
    """Tells "my password is swordfish." from "my password is expiring" and "password: see the letter"."""
    if kind is not SecretNameKind.PASSWORD:
        return bool(match["sign"]) and is_distinctive(span.value) and span.value.islower()
    if len(span.value) < 4 or not _END_OF_CLAUSE.match(text, span.end):
        return False
    if match["sign"]:
        is_code = " = " in match[0] or re.search("[a-z][A-Z]", span.value)
        return match["sign"] != "|" and not is_code and bool(_FIELD_NAME.search(_text_up_to_label(text, match)))
    is_own = (
        re.search(r"\bmy (?:\w+ )?pass\w+$", _text_up_to_label(text, match), re.IGNORECASE) and match["verb"] == "is"
    )
    return span.value.count("-") > 1 or bool(is_own and not _PARTICIPLE.fullmatch(span.value))


def _looks_like_password(value: str) -> bool:
    """Letters and digits in one word, which a sentence seldom has by chance."""
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    is_one_word = " " not in value and "://" not in value and not _CODE.fullmatch(value)
    return mixed and is_one_word and len(value) >= 6 and is_secret(value, SecretNameKind.PASSWORD)


def find_password_answer(question: str, answer: str) -> str | None:
    """The password in a one-word answer to a message that asks for one."""
    answer = answer.strip().rstrip(".")
    if len(answer) > 128 or not _looks_like_password(answer) or re.search(r"@.*\.", answer):
        return None
    last_sentence = re.split(r"[.!?]\s+(?=\S)", question[-300:].strip())[-1]
    asks_for_more = re.search(r"user ?name|\bid\b|number|mail|account", last_sentence, re.IGNORECASE)
    return answer if _ASKS_FOR_PASSWORD.search(last_sentence) and not asks_for_more else None
