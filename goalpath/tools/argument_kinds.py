"""Classify an argument or a result's field by its name and its form: id, prose, query, paging or filler."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import regex

from goalpath.schemas.tool import Tool
from goalpath.text.tokens import tokenize
from goalpath.text.values import JsonPath, as_number, leaves, to_text
from goalpath.tools.effects import split_name

_ID_WORDS = frozenset("id ids uuid number key code ref reference sku".split())
_PROSE_WORDS = frozenset(
    """agenda body caption comment comments content desc description details explanation feedback headline instruction
    instructions justification memo message msg note notes prompt question rationale reason remark remarks reply request
    subject summary task text thought title""".split()
)
_PROSE_NAME = re.compile(r"(appointment|event|issue|meeting|reminder|task|ticket) name")
_PROSE_STEMS = ("descr", "beschr", "omschr", "coment", "komment", "mensa", "motiv", "titul", "titol", "titre", "titel")
"""The commonest of `_PROSE_WORDS` in the lexicon's other languages."""
_LITERAL_WORDS = frozenset(
    "address args cmd command expression filter location path query script sql statement street url".split()
)
_ADDING = frozenset(
    """add attach book buy charge create insert invite log notify open order pay place post register request reserve
    schedule send submit transfer upload""".split()
)
_UPDATING = frozenset("change edit modify patch set update".split())
_PLAIN_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’-]*[,.;:!?]?|.*[\p{Han}\p{Hiragana}\p{Thai}].*")
_QUERY_WORDS = frozenset("expression keyword keywords phrase q queries query question search sql term terms".split())
_SEARCH_VERBS = frozenset("ask find kb lookup query rag retrieve retriever search".split())
_SEARCHED_FOR = frozenset("description input problem prompt request string text topic".split())
_PAGING = re.compile(r"k|n|top( [kn])?|limit|offset|cursor|page( size| token)?|per page|(max|num|n) results")
_GENERATED_ID = re.compile(
    r"\b(request|req|trace|correlation|call) (id|key|token)|client (token|ref)|dedup|idempotency|nonce|timestamp"
)
_OPAQUE_ID = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[a-z\d][A-Z])[\w+=-]{5,200}")
_PLACEHOLDER = re.compile(r"tb[acd]|n/a|unknown|unspecified|not specified|placeholder|<[\w ]+>|\[[\w ]+\]", re.I)
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_STOP_WORDS = frozenset(
    """a about after all also an and any are as at be been before but by can could did do does done false for found from
    get had has have here how i if in into is it its may me more my no none not null of ok okay on or our out per please
    so success than that the their them then there these they this to true up us was we were what when which who will
    with would yes you your""".split()
)
_FILLERS = _STOP_WORDS | {""}
_LONGEST_NAME = 6
"""In tokens. A longer text is not taken as one value."""


def split_last_key(path: JsonPath) -> list[str]:
    """The words of the last key on a path."""
    return _split_key(next((step for step in reversed(path) if isinstance(step, str)), ""))


_split_key = lru_cache(maxsize=4096)(split_name)


def is_id_key(path: JsonPath) -> bool:
    return not _ID_WORDS.isdisjoint(split_last_key(path)[-1:])


def is_paging(path: JsonPath) -> bool:
    return bool(_PAGING.fullmatch(" ".join(split_last_key(path))))


def is_generated_id(path: JsonPath, value: Any) -> bool:
    """Whether a value that has no source was made up for this one call."""
    return bool(_GENERATED_ID.search(" ".join(split_last_key(path))) or _UUID.fullmatch(to_text(value)))


def is_placeholder(value: Any) -> bool:
    """Whether a value only fills a field for which nothing was known, such as "TBD"."""
    return isinstance(value, str) and bool(_PLACEHOLDER.fullmatch(value.strip()))


def is_opaque_id(value: Any) -> bool:
    """Whether a value mixes letter case and digits as no word or name does, such as `1aBcD9xYz`."""
    return isinstance(value, str) and bool(_OPAQUE_ID.fullmatch(value))


def is_query(tool: str, path: JsonPath, value: Any) -> bool:
    if not isinstance(value, str) or [token.kind for token in tokenize(value)] in ([], ["id"], ["number"], ["date"]):
        return False
    last = split_last_key(path)[-1:]
    searches = not _SEARCH_VERBS.isdisjoint(split_name(tool))
    return not _QUERY_WORDS.isdisjoint(last) or (searches and not _SEARCHED_FOR.isdisjoint(last))


def is_prose(path: JsonPath, value: Any) -> bool:
    if not isinstance(value, str) or is_id_key(path):
        return False
    tokens = tokenize(value)
    words = split_last_key(path)
    is_named = any(word in _PROSE_WORDS or word.startswith(_PROSE_STEMS) for word in words[-1:])
    if is_named or _PROSE_NAME.fullmatch(" ".join(words[-2:])):
        return any(token.kind == "word" for token in tokens) and (len(tokens) > 1 or "_" not in value)
    return _LITERAL_WORDS.isdisjoint(words[-1:]) and is_long(value) and _reads_as_sentences(value)


def _reads_as_sentences(text: str) -> bool:
    """A path, an address, a product's name or a piece of JSON may be as long, but has few plain, lower-case words."""
    words = text.split()
    return 3 * sum(bool(_PLAIN_WORD.fullmatch(word)) and not word[0].isupper() for word in words) >= len(words)


def updates_record(tool: str) -> bool:
    """Whether a write changes fields of something that exists, going by its name."""
    return not _UPDATING.isdisjoint(split_name(tool))


def creates_record(tool: str) -> bool:
    """Whether a write makes something new, going by its name."""
    return not _ADDING.isdisjoint(split_name(tool)) and not updates_record(tool)


def is_long(text: str) -> bool:
    """Scripts without spaces have a token for each character, so those count for less."""
    return sum(1 if token.text.isascii() or len(token.text) > 1 else 0.4 for token in tokenize(text)) > _LONGEST_NAME


def may_match_by_chance(value: Any) -> bool:
    """Whether a value is so short that two places may contain it by chance."""
    number = as_number(value)
    return abs(number) < 100 and number == int(number) if number is not None else len(to_text(value)) < 2


def is_filler(value: Any) -> bool:
    """Whether a value is null, a boolean, empty or a stop word, and so has no source."""
    return value is None or isinstance(value, bool) or to_text(value).strip().casefold() in _FILLERS


def list_distinctive_values(arguments: Mapping[str, Any] | None) -> list[Any]:
    """The values in a call's arguments that another text does not contain by chance."""
    return [leaf for _, leaf in leaves(arguments or {}) if not (is_filler(leaf) or may_match_by_chance(leaf))]


def content_words(text: str) -> list[str]:
    """The words, numbers and ids that carry a text's meaning."""
    return [token.text for token in tokenize(text) if token.kind != "symbol" and token.text not in _STOP_WORDS]


def list_facts(text: str) -> list[str]:
    """The numbers, dates, times and ids in a text."""
    return [token.text for token in tokenize(text) if token.is_fact]


def schema_at(tool: Tool | None, path: JsonPath) -> Mapping[str, Any]:
    """The schema of the argument at `path`, or an empty one."""
    schema: Any = tool.parameters if tool else {}
    for step in path:
        inside = schema.get("items") if isinstance(step, int) else schema.get("properties", {})
        schema = inside.get(step) if isinstance(step, str) and isinstance(inside, dict) else inside
        if not isinstance(schema, dict):
            return {}
        branches = [b for b in schema.get("anyOf") or () if isinstance(b, dict) and b.get("type") != "null"]
        schema = branches[0] if len(branches) == 1 else schema
    return dict(schema)
