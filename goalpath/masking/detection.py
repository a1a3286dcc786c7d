"""Finding secrets in text, by their format or by the words before them."""

import json
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from pydantic_core import SchemaValidator, core_schema

from goalpath.masking.labels import (
    PASSWORD_WORDS,
    LabelKind,
    classify_label,
    is_distinctive,
    is_plain_words,
    is_secret,
)
from goalpath.masking.placeholders import PLACEHOLDER


class SecretSpan(NamedTuple):
    start: int
    end: int
    value: str
    """Without the escapes of the text around it."""


# The prefix that an issuer gives its credentials, and what follows it.
_FORMATS = {
    "sk-": r"[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter and others
    "[sr]k_(?:live|test)_|whsec_": r"\w{10,}",  # Stripe
    "A[KS]IA": r"[A-Z0-9]{16}\b",  # AWS
    r"AIza|ya29\.|GOCSPX-": r"[\w-]{20,}",  # Google
    "gh[pousr]_|github_pat_|glpat-": r"[\w-]{20,}",  # GitHub, GitLab
    "xox[abeprs]-|xapp-": r"[\w-]{10,}",  # Slack
    "(?:hf|gsk|r8|npm|ntn|shpat|dop_v1|lsv2_pt|lsv2_sk)_": r"[A-Za-z0-9]{28}\w*",
    "(?:xai|pplx|nvapi|tvly|pypi)-": r"[\w-]{32,}",
    r"SG\.": r"[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    "eyJ": r"[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*(?:\.[\w-]+\.[\w-]+)?",  # JSON Web Tokens
}
_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
_FORMAT = re.compile(_START + "(?:" + "|".join(f"(?:{head}){tail}" for head, tail in _FORMATS.items()) + ")", re.ASCII)
# A block that was cut off has no end line.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?:(?:[^-]|-(?!----)){16,}+-----END [A-Z ]{1,40}-----|(?:(?:\s|\\+[nr])++[A-Za-z0-9+/=]{16,}+)+)"
)
_URL_PASSWORD = re.compile(r"://[^\s:/@\"'<>]{0,128}:(?!\d+[,;?#])([^\s/\"<>]{1,256})@(?=[\w\[])")
_AFTER_MARKER = re.compile(
    r"(?:\b(?:[Bb]earer|(?i:authorization)\W{1,6}(?:Basic|Token))\ +|[?&](?:sig|X-Amz-Signature)="
    r"|hooks\.slack\.com/services/|discord\.com/api/webhooks/)([\w.~+/%-]*[\w+/]=*)"
    r"|^Basic ([A-Za-z0-9+/]{12,}=*)$",
    re.ASCII,
)
_CURL_USER = re.compile(r"""\bcurl\b[^\n]{0,200}? (?:-u|--user) ["']?[^\s:]{1,128}:([^\s"']+)""")

_LABEL_WORDS = "|".join(
    [
        *sorted(PASSWORD_WORDS, reverse=True),
        r"mot\ de\ passe",
        "token",
        "authorization",
        "credentials?",
        "cookie",
    ]
)
_LABELLED = re.compile(
    rf"""(?:{_LABEL_WORDS}|key|pass(?!\ \w)|pin|auth)[12]?(?![a-z0-9_])(?P<label_end>)
    (?: \\*["'`]?\]?\**[ \t]*(?P<sign>=>|:=|[:=：>|]|是|は)\**(?:[ \t]*\n(?=[ \t]*\S+[ \t]*(?:\n|$)))?[ \t]*
      | (?:\ (?:for|of|on)(?:\ [^\s,]{{1,60}}){{1,4}}?)?(?:\ has\ been\ \w+|\ (?:is\ |was\ )?(?:re)?set)?
        \ (?P<verb>is\ now|is|was|to|should\ be|will\ be|ist|lautet|es|est|é|è)(?::\s*|\ +)
      | \ +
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
_END_OF_CLAUSE = re.compile(r"[ \t]*(?:$|[\r\n.,;)&\"'<]|\\n|and\b)")
_CODE = re.compile(
    r"[A-Za-z_][A-Za-z_.]*[()\[\]].*|[A-Za-z_]\w*\.[\w.]+\(.*|[\w.]+\($|"
    r"[A-Za-z_]+(?:\.[A-Za-z_]+)+|(?i:[a-z_]*(?:password|token|key|secret))"
)
_FIELD_NAME = re.compile(r"(?:^|[^\w ]|\b(?i:my|and) ) *(?:[\w-]+ )?[\w-]+$")
"""A label of one or two words, and not the end of a sentence such as "Could not reset password: timeout"."""
_PARTICIPLE = re.compile(r".*(?:ed|ing|ly|able|ible)|\w+-\w+")
_VALUE_FIRST = re.compile(r"(?<!\S)(\S{4,128}) (?:is|as) (?:my|the) (?:new )?password\b")
_ASKS_FOR_PASSWORD = re.compile(
    rf"\b(?:{'|'.join(PASSWORD_WORDS - {'secret'})}|mot de passe|pin)\b|密码|パスワード", re.IGNORECASE
)
_LONGEST_REREAD = 200
"""Labels inside a longer value that is not a secret are skipped, so that no text is read again and again."""
_LONGEST_CACHED_TEXT = 50_000


def may_contain_secret(text: str) -> bool:
    """A quick test that rules out most texts. If it is false, `find_secrets` finds nothing, in nested JSON too."""
    return _prefilter().isinstance_python(text if text.isascii() else text.encode(errors="replace"))


@cache
def _prefilter() -> SchemaValidator:
    """pydantic's Rust engine looks for all of these in one pass, many times faster than `re`."""
    escaped = [re.escape(json.dumps(word)[1:-1]) for word in PASSWORD_WORDS if not word.isascii()]
    words = [
        _LABEL_WORDS,
        *escaped,
        r"(?:key(?:s|value|hash)?|pass|auth|(?:[^a-z]|^)pin)(?:[^a-z]|$)",
        "bearer|sig=|signature=|curl ",
    ]
    markers = [*_FORMATS, r":\\?/\\?/[^\s/]*@", "Pin(?:[^a-z]|$)", "Basic ", r"hooks\.slack|/webhooks", "[Cc]ursor"]
    return SchemaValidator(core_schema.str_schema(pattern=f"(?i:{'|'.join(words)})|{'|'.join(markers)}"))


def find_secrets(text: str) -> tuple[SecretSpan, ...]:
    """The secrets that `text` itself shows to be secrets. Spans may overlap."""
    if not may_contain_secret(text):
        return ()
    return _find_cached(text) if len(text) <= _LONGEST_CACHED_TEXT else _find(text)


def _find(text: str) -> tuple[SecretSpan, ...]:
    spans = (*_find_by_format(text), *_find_by_label(text))
    return tuple(span for span in spans if not PLACEHOLDER.search(span.value))


_find_cached = lru_cache(maxsize=256)(_find)


def _find_by_format(text: str) -> Iterator[SecretSpan]:
    for match in _FORMAT.finditer(text):
        if not (match[0].islower() and is_plain_words(match[0]) and match[0].count("-") > 2):  # sk-learn-is-a-library
            yield SecretSpan(*match.span(), match[0])
    for match in _PRIVATE_KEY.finditer(text):
        yield SecretSpan(*match.span(), match[0].replace("\\n", "\n"))
    for match in (*_URL_PASSWORD.finditer(text), *_CURL_USER.finditer(text)):
        if is_secret(match[1], LabelKind.PASSWORD):
            yield SecretSpan(*match.span(1), unquote(match[1]))
    for match in _AFTER_MARKER.finditer(text):
        group = match.lastindex or 0
        if is_distinctive(match[group]) and is_secret(match[group], LabelKind.CREDENTIAL):
            yield SecretSpan(*match.span(group), match[group])


def _find_by_label(text: str) -> Iterator[SecretSpan]:
    done = 0
    for match in _LABELLED.finditer(text):
        if match.start() < done or not (kind := _classify_match(text, match)):
            continue
        span, quoted = _read_value(text, match.start("value"))
        if span and is_secret(span.value, kind) and _is_announced(text, match, span, kind, quoted=quoted):
            done = span.end
            yield span
        elif span and not quoted and len(span.value) > _LONGEST_REREAD:
            done = span.end
    if " password" in text:
        for match in _VALUE_FIRST.finditer(text):
            if (span := _read_value(text, match.start())[0]) and _looks_like_password(span.value):
                yield span


def _text_up_to_label(text: str, match: re.Match[str]) -> str:
    return _ESCAPED_BREAK.sub("\n", text[max(match.start() - 40, 0) : match.end("label_end")])


def _classify_match(text: str, match: re.Match[str]) -> LabelKind | None:
    lead = _text_up_to_label(text, match)
    label = _LABEL_BACKWARDS.match(lead[::-1])
    name = label[0][::-1] if label else ""
    opening = {">": "<", "|": "|"}.get(match["sign"], "")  # An XML element, or a cell of a table.
    if not lead.removesuffix(name).rstrip(" *").endswith(opening):
        return None
    # The word before a label can give its purpose, as in "API key". It cannot make the label a tool's name.
    return classify_label(name) or classify_label(name.rpartition(" ")[2])


def _is_announced(text: str, match: re.Match[str], span: SecretSpan, kind: LabelKind, *, quoted: bool) -> bool:
    """Whether the label gives this value, as opposed to being followed by more prose or by code."""
    label = _text_up_to_label(text, match).split()[-1]
    if not (match["sign"] or match["verb"]):
        is_option = label.startswith("--") and not span.value.startswith("-")
        return is_option or (kind is LabelKind.PIN and label == "PIN") or _looks_like_password(span.value)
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


def _is_word_a_secret(text: str, match: re.Match[str], span: SecretSpan, kind: LabelKind) -> bool:
    """Tells "my password is swordfish." from "my password is expiring" and "password: see the letter"."""
    if kind is not LabelKind.PASSWORD:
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
    return mixed and is_one_word and len(value) >= 6 and is_secret(value, LabelKind.PASSWORD)


def find_password_answer(question: str, answer: str) -> str | None:
    """The password in a one-word answer to a message that asks for one."""
    answer = answer.strip().rstrip(".")
    if len(answer) > 128 or not _looks_like_password(answer) or re.search(r"@.*\.", answer):
        return None
    last_sentence = re.split(r"[.!?]\s+(?=\S)", question[-300:].strip())[-1]
    asks_for_more = re.search(r"user ?name|\bid\b|number|mail|account", last_sentence, re.IGNORECASE)
    return answer if _ASKS_FOR_PASSWORD.search(last_sentence) and not asks_for_more else None
