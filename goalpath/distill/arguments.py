"""How strictly a goal compares each argument of the call that it is made from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from goalpath.distill import kinds
from goalpath.distill.conversation import Conversation
from goalpath.distill.relative_dates import counted_rule_for, date_in, rule_for, speaks_relatively
from goalpath.distill.sources import Source, source_of, user_said
from goalpath.evaluator.expected import IGNORE
from goalpath.schemas.goal import Strategy
from goalpath.schemas.matcher import RunDate
from goalpath.text.keywords import mentions
from goalpath.text.tokens import fold
from goalpath.text.values import Path, format_path, leaves, same_value, to_text
from goalpath.trajectory import Call

_DICTATING = r"""["'`:«「]|\b(?:called|named|titled|saying|says|reading|title|subject|exactly)(?: is| to| it| as)?"""
_QUOTATION = re.compile(r'(?<!\w)["“](\w[^\s"“”]*(?: [^\s"“”]+){2,})["”]')
_REFERENCE = re.compile(r"ref(erence)?( id)?|(external|transaction|txn) (id|ref|reference)")


@dataclass
class Reading:
    """What one call's arguments turned out to be. A leaf that is in none of the first four is compared as it is."""

    ignored: set[Path] = field(default_factory=set)
    patterns: dict[Path, str] = field(default_factory=dict)
    dates: dict[Path, RunDate] = field(default_factory=dict)
    bound: dict[Path, tuple[Source, Any]] = field(default_factory=dict)
    queries: list[Path] = field(default_factory=list)
    flows: list[tuple[Source, Any]] = field(default_factory=list)
    """The values that came from earlier results."""
    notes: list[str] = field(default_factory=list)

    @property
    def loose(self) -> set[Path]:
        return {*self.ignored, *self.patterns, *self.dates, *self.bound}


_READINGS: WeakKeyDictionary[Conversation, dict[Call, Reading]] = WeakKeyDictionary()


def declared_arguments(chat: Conversation, call: Call) -> dict[str, Any]:
    """A call's arguments, without inner keys that its tool does not declare: models copy whole records into them."""
    tool = chat.tools.get(call.tool)

    def pruned(value: Any, path: Path) -> Any:
        if isinstance(value, list):
            return [pruned(item, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        schema = kinds.schema_at(tool, path)
        known = value if not path or schema.get("additionalProperties") else schema.get("properties") or value
        return {key: pruned(item, (*path, key)) for key, item in value.items() if key in known}

    return dict(pruned(call.arguments or {}, ()))


def read_arguments(chat: Conversation, call: Call) -> Reading:
    readings = _READINGS.setdefault(chat, {})
    if call not in readings:
        readings[call] = Reading()
        for path, value in leaves(declared_arguments(chat, call)):
            if not kinds.is_filler(value):
                _read_leaf(chat, call, path, value, readings[call])
    return readings[call]


def with_their_sources(chat: Conversation, calls: Sequence[Call]) -> dict[Call, Reading]:
    """`calls` and every call that supplied one of them with a value, in the order of the run."""
    readings: dict[Call, Reading] = {}
    queue = list(calls)
    for call in queue:
        if call not in readings:
            readings[call] = read_arguments(chat, call)
            queue += [source.call for source, _ in readings[call].flows]
    return {call: readings[call] for call in chat.calls if call in readings}


def _read_leaf(chat: Conversation, call: Call, path: Path, value: Any, reading: Reading) -> None:
    said = chat.said_before(call.message)
    is_choice = "enum" in kinds.schema_at(chat.tools.get(call.tool), path)
    source = source_of(chat, value, call.message, (call, path))
    if not chat.is_write(call) and kinds.is_paging(path):
        reading.ignored.add(path)
    elif not chat.is_write(call) and not is_choice and kinds.is_query(call.tool, path, value):
        reading.queries.append(path)
        reading.ignored.add(path)
    elif rule := _relative_date(chat, said, value, source):
        reading.dates[path] = rule
    elif source and not (kinds.is_prose(path, value) and not _is_whole(chat, source, value)):
        reading.flows.append((source, value))
        if chat.is_write(source.call):
            reading.bound[path] = source, value
    elif not is_choice and kinds.is_prose(path, value):
        _read_prose(chat, call, path, value, reading)
    elif not user_said([*said, chat.instructions], value):
        _read_stray(chat, call, path, value, reading)


def _is_whole(chat: Conversation, source: Source, value: Any) -> bool:
    return any(path == source.path and same_value(leaf, value) for path, leaf in chat.results[source.call])


def _relative_date(chat: Conversation, said: list[str], value: Any, source: Source | None) -> RunDate | None:
    dated = date_in(value)
    if not (dated and chat.day) or user_said(said, value) or len(kinds.content_words(dated[1])) > 4:
        return None
    day, within = dated
    if rule := rule_for(day, chat.day, said) or (None if source else counted_rule_for(day, chat.day, said)):
        return rule.model_copy(update={"within": within})
    # Today's date, unasked, comes from a clock, and so does any time beside it.
    from_clock = source is None or not (source.call.arguments or source.path)
    return RunDate(days=0) if day == chat.day and from_clock else None


def _read_prose(chat: Conversation, call: Call, path: Path, text: str, reading: Reading) -> None:
    """Words that the user dictated are compared. Words taken from the user must keep their topic. The rest is free."""
    said = chat.said_before(call.message)
    quoted = re.compile(rf"(?:{_DICTATING}|\A)\s*{re.escape(fold(text).strip(' .'))}(?!\w)")
    is_hand_over = chat.is_hand_over(call)
    if not is_hand_over and any(mentions(turn, text) for turn in said):
        # The opening line, passed on whole, is no dictation. A later turn that is just this text answers a question.
        if any(quoted.search(fold(turn)) for turn in [f"\0{said[0]}", *said[1:]]):
            return
        if _is_a_name(text) and any(text in turn for turn in said):
            return
        if pattern := topic_pattern(text):
            reading.patterns[path] = pattern
            return
    quotations = (found.strip(" .,!") for turn in said for found in _QUOTATION.findall(turn))
    if not is_hand_over and (quotation := next((found for found in quotations if found.lower() in text.lower()), "")):
        reading.patterns[path] = f"(?is).*{re.escape(quotation)}.*"
        return
    reading.ignored.add(path)
    for fact in () if is_hand_over else kinds.facts_in(text):
        if not kinds.is_small(fact) and (source := source_of(chat, fact, call.message)):
            reading.flows.append((source, fact))


def _is_a_name(text: str) -> bool:
    """Such as "Senior Engineer" or "The Old Man and the Sea"."""
    words = [word for word in text.split() if kinds.content_words(word)]
    return len(words) > 1 and all(word[0].isupper() or word[0].isdigit() for word in words)


def topic_pattern(text: str) -> str | None:
    """Matches any text that has one of this text's words, whatever its ending."""
    stems = dict.fromkeys(re.escape(word[:5]) for word in kinds.content_words(text))
    pattern = f"(?is).*(?<![a-z])(?:{'|'.join(list(stems)[:12])}).*"
    return pattern if stems and re.fullmatch(pattern, text) else None


def _read_stray(chat: Conversation, call: Call, path: Path, value: Any, reading: Reading) -> None:
    """A value without a source is compared, since the model worked it out, unless it cannot be the same twice."""
    if kinds.is_one_off(path, value) or _is_own_reference(chat, call, path, value):
        reading.ignored.add(path)
    elif date_in(value) and speaks_relatively(chat.said_before(call.message)):
        why = (
            "is counted in a way that a case cannot hold" if chat.day else 'cannot follow: the run has no "started_at"'
        )
        reading.notes.append(
            f"{format_path(path)} of {call.tool} is fixed at {value}. "
            f"If the user meant a day relative to today, it {why}."
        )
    elif isinstance(value, str):
        for part in re.split(r"[/:?=&,\s]+", value):
            source = None if kinds.is_small(part) or part == value else source_of(chat, part, call.message)
            if source and any(character.isdigit() for character in part):
                reading.flows.append((source, part))
                if chat.is_write(source.call):
                    reading.patterns[path] = re.escape(value).replace(re.escape(part), r"[\w.-]+")


def _is_own_reference(chat: Conversation, call: Call, path: Path, value: Any) -> bool:
    """A code that the model coined for what it creates, and not one that it was given in another spelling."""
    if not (kinds.adds(call.tool) and _REFERENCE.fullmatch(" ".join(kinds.key_words(path)))):
        return False
    known = [other.result for other in chat.calls if other.message < call.message]
    given = "".join([*chat.said_before(call.message), *filter(None, known)])
    digits = re.findall(r"\d+", to_text(value))
    return None not in known and bool(digits) and max(digits, key=len) not in given


def written_out(
    arguments: dict[str, Any], loose: set[Path], defaults: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Strategy]]:
    """`args` and `arg_matching`. Older Orchestrate refuses dotted paths, so an inner value gives way to `<IGNORE>`."""

    def blanked(value: Any, path: Path) -> Any:
        if isinstance(value, dict):
            return {key: blanked(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [blanked(item, (*path, index)) for index, item in enumerate(value)]
        return IGNORE if path in loose and len(path) > 1 else value

    strategies: dict[str, Strategy] = {}
    for key, value in arguments.items():
        if (key,) in loose:
            strategies[key] = "ignore"
        elif value is None or (key in defaults and to_text(defaults[key]) == to_text(value)):
            strategies[key] = "optional"
    return blanked(arguments, ()), strategies
