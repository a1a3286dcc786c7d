"""How strictly a goal compares each argument of the call that it is made from."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from goalpath.distill.free_values import is_free_date, is_free_text, is_free_time, make_date_pattern
from goalpath.distill.indexed_run import IndexedRun, cached_per_run
from goalpath.distill.relative_dates import find_day_offset, find_relative_date, has_relative_date, split_date
from goalpath.distill.value_sources import ValueSource, find_source, said_in, user_said
from goalpath.evaluator.arguments import IGNORE
from goalpath.schemas.goal import Strategy
from goalpath.schemas.matcher import RunDate
from goalpath.text.keywords import LONG_TEXT, mentions, shorten
from goalpath.text.tokens import fold
from goalpath.text.values import JsonPath, format_path, leaves, to_text
from goalpath.tools import argument_kinds as kinds
from goalpath.trajectory import Call

_DICTATING = r"""["'`:«「]|\b(?:called|named|titled|saying|says|reading|title|subject|exactly)(?: is| to| it| as)?"""
_QUOTATION = re.compile(r'(?<!\w)["“](\w[^\s"“”]*(?: [^\s"“”]+){2,})["”]')
_LONGEST_TEMPLATE = 30
_LIST_ITEM = re.compile(r"^ *(?:[-*•]|\d+[.)]) +(.+)", re.MULTILINE)
_MOST_ITEMS = 20
_REFERENCE = re.compile(r"ref(erence)?( id)?|(external|transaction|txn) (id|ref|reference)")


@dataclass
class ArgumentMatching:
    """How one call's arguments are compared. A leaf that is in none of the first four fields must be equal."""

    ignored: set[JsonPath] = field(default_factory=set)
    patterns: dict[JsonPath, str] = field(default_factory=dict)
    dates: dict[JsonPath, RunDate] = field(default_factory=dict)
    bound: dict[JsonPath, tuple[ValueSource, Any]] = field(default_factory=dict)
    queries: list[JsonPath] = field(default_factory=list)
    flows: list[tuple[ValueSource, Any]] = field(default_factory=list)
    """The values that came from earlier results."""
    notes: list[str] = field(default_factory=list)

    @property
    def loose(self) -> set[JsonPath]:
        return {*self.ignored, *self.patterns, *self.dates, *self.bound}


def declared_arguments(run: IndexedRun, call: Call) -> dict[str, Any]:
    """A call's arguments, without inner keys that its tool does not declare: models copy whole records into them."""
    tool = run.tools.get(call.tool)

    def prune(value: Any, path: JsonPath) -> Any:
        if isinstance(value, list):
            return [prune(item, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        schema = kinds.schema_at(tool, path)
        known = value if not path or schema.get("additionalProperties") else schema.get("properties") or value
        return {key: prune(item, (*path, key)) for key, item in value.items() if key in known}

    return dict(prune(call.arguments or {}, ()))


@cached_per_run
def classify_arguments(run: IndexedRun, call: Call) -> ArgumentMatching:
    """Decide for each of a call's arguments where it came from and how it is compared."""
    matching = ArgumentMatching()
    for path, value in leaves(declared_arguments(run, call)):
        if path[0] in run.free_arguments.get(call, ()):
            matching.ignored.add(path[:1])
        elif not kinds.is_filler(value):
            _classify_leaf(run, call, path, value, matching)
    return matching


def classify_with_sources(run: IndexedRun, calls: Sequence[Call]) -> dict[Call, ArgumentMatching]:
    """The matching of `calls` and of every call that supplied one of them with a value, in the order of the run."""
    matching_by_call: dict[Call, ArgumentMatching] = {}
    queue = list(calls)
    for call in queue:
        if call not in matching_by_call:
            matching_by_call[call] = classify_arguments(run, call)
            queue += [source.call for source, _ in matching_by_call[call].flows]
    return {
        call: matching_by_call[call]
        for call in sorted(matching_by_call, key=lambda call: (call.message, call.position))
    }


def _classify_leaf(run: IndexedRun, call: Call, path: JsonPath, value: Any, matching: ArgumentMatching) -> None:
    """Add one value to `matching`. The first branch that fits decides."""
    is_choice = "enum" in kinds.schema_at(run.tools.get(call.tool), path)
    source = find_source(run, value, call.message, (call, path))
    if not run.is_write(call) and kinds.is_paging(path):
        matching.ignored.add(path)
    elif not run.is_write(call) and not is_choice and kinds.is_query(call.tool, path, value):
        matching.queries.append(path)
        matching.ignored.add(path)
    elif run.is_write(call) and not source and is_free_date(run, call, value):
        matching.ignored.add(path)
    elif relative := _bind_relative_date(run, call, value, source):
        matching.dates[path] = (
            relative.model_copy(update={"within": None}) if is_free_time(run, call, value) else relative
        )
    elif run.is_write(call) and not source and (pattern := make_date_pattern(run, call, value)):
        matching.patterns[path] = pattern
    elif source and not (kinds.is_prose(path, value) and not source.is_whole):
        matching.flows.append((source, value))
        if run.is_write(source.call):
            matching.bound[path] = source, value
    elif not is_choice and kinds.is_prose(path, value):
        _classify_prose(run, call, path, value, matching)
    elif not (user_said(run, value, call.message) or said_in([run.instructions], value)):
        _classify_unsourced(run, call, path, value, matching)


def _bind_relative_date(run: IndexedRun, call: Call, value: Any, source: ValueSource | None) -> RunDate | None:
    dated = split_date(value)
    if not (dated and run.day) or user_said(run, value, call.message) or len(kinds.content_words(dated[1])) > 4:
        return None
    day, within = dated
    said = run.said_before(call.message)
    if relative := find_relative_date(day, run.day, said) or (None if source else find_day_offset(day, run.day, said)):
        return relative.model_copy(update={"within": within})
    # Today's date, unasked, comes from a clock, and so does any time beside it.
    from_clock = source is None or not (source.call.arguments or source.path)
    return RunDate(days=0) if day == run.day and from_clock else None


def _classify_prose(run: IndexedRun, call: Call, path: JsonPath, text: str, matching: ArgumentMatching) -> None:
    """Words that the user dictated are compared. Words taken from the user must keep their topic. The rest is free."""
    if run.is_hand_over(call):
        matching.ignored.add(path)
        return
    if user_said(run, text, call.message) and any(mentions(turn, text) for turn in run.said_before(call.message)):
        if _is_dictated(text, run.said_before(call.message)):
            return
        if pattern := make_topic_pattern(text):
            matching.patterns[path] = pattern
            return
    quotations = (found for message, found in _list_quotations(run) if message < call.message)
    if quotation := next((found for found in quotations if found.lower() in text.lower()), ""):
        matching.patterns[path] = f"(?is).*{re.escape(quotation)}.*"
        return
    if items := _list_copied_items(run, call, text):
        matching.patterns[path] = "(?is)" + "".join(f"(?=.*{re.escape(item)})" for item in items) + ".*"
        return
    if filled_in := _find_filled_in(run, call, text):
        matching.patterns[path] = rf"(?is).*(?<!\w){re.escape(filled_in)}(?!\d).*"
        return
    matching.ignored.add(path)
    for fact in kinds.list_facts(text):
        if not kinds.may_match_by_chance(fact) and (source := find_source(run, fact, call.message)):
            matching.flows.append((source, fact))


def _list_copied_items(run: IndexedRun, call: Call, text: str) -> list[str]:
    """The items of a list that the agent copied from results. A text that leaves one out is incomplete."""
    items = (line.rpartition(": ")[2].strip(" .*") for line in _LIST_ITEM.findall(shorten(text))[:_MOST_ITEMS])
    copied = [item for item in dict.fromkeys(items) if not kinds.is_long(item) and find_source(run, item, call.message)]
    return copied if len(copied) >= 3 else []


def _find_filled_in(run: IndexedRun, call: Call, text: str) -> str | None:
    """What the agent put into the user's wording: the name in "Dinner at {restaurant}", or the number in "rank k"."""
    words = text.split()
    turn = next((fold(turn) for turn in reversed(run.said_before(call.message)[-3:]) if len(turn) < LONG_TEXT), "")
    if not 3 <= len(words) <= _LONGEST_TEMPLATE:
        return None
    start = next(at for at in reversed(range(len(words))) if fold(" ".join(words[:at])) in turn)
    end = next(at for at in range(start + 1, len(words) + 1) if fold(" ".join(words[at:])) in turn)
    filled_in = " ".join(words[start:end]).strip(".,!?")
    if start < 2 or not filled_in:
        return None
    if end == start + 1 and (number := re.match(r"\d+", filled_in)):
        return number[0]
    return filled_in if filled_in[0].isupper() and find_source(run, filled_in, call.message) else None


def _is_dictated(text: str, said: list[str]) -> bool:
    """The opening line, passed on whole, is not dictated. A later turn that is just this text answers a question."""
    quoted = re.compile(rf"(?:{_DICTATING}|\A)\s*{re.escape(fold(text).strip(' .'))}(?!\w)")
    is_quoted = any(quoted.search(fold(turn)) for turn in [f"\0{said[0]}", *said[1:]])
    return is_quoted or (_is_title(text) and any(text in turn for turn in said))


@cached_per_run
def _list_quotations(run: IndexedRun) -> list[tuple[int, str]]:
    return [(turn.message, found.strip(" .,!")) for turn in run.turns for found in _QUOTATION.findall(turn.text)]


def _is_title(text: str) -> bool:
    """Such as "Senior Engineer" or "The Old Man and the Sea"."""
    words = [word for word in text.split() if kinds.content_words(word)]
    return len(words) > 1 and all(word[0].isupper() or word[0].isdigit() for word in words)


def make_topic_pattern(text: str) -> str | None:
    """Matches any text that has one of this text's words, whatever its ending."""
    stems = dict.fromkeys(re.escape(word[:5]) for word in kinds.content_words(text))
    pattern = f"(?is).*(?<![a-z])(?:{'|'.join(list(stems)[:12])}).*"
    return pattern if stems and re.fullmatch(pattern, text) else None


def _classify_unsourced(run: IndexedRun, call: Call, path: JsonPath, value: Any, matching: ArgumentMatching) -> None:
    """A value without a source is compared, since the model worked it out, unless it cannot be the same twice."""
    if (
        kinds.is_generated_id(path, value)
        or _is_own_reference(run, call, path, value)
        or is_free_text(run, call, path, value)
    ):
        matching.ignored.add(path)
    elif split_date(value) and has_relative_date(run.said_before(call.message)):
        why = (
            "is counted in a way that a case cannot express"
            if run.day
            else 'cannot follow: the run has no "started_at"'
        )
        matching.notes.append(
            f"{format_path(path)} of {call.tool} is fixed at {value}. "
            f"If the user meant a day relative to today, it {why}."
        )
    elif isinstance(value, str):
        for part in re.split(r"[/:?=&,\s]+", value):
            source = None if kinds.may_match_by_chance(part) or part == value else find_source(run, part, call.message)
            if source and any(character.isdigit() for character in part):
                matching.flows.append((source, part))
                if run.is_write(source.call):
                    matching.patterns[path] = re.escape(value).replace(re.escape(part), r"[\w.-]+")


def _is_own_reference(run: IndexedRun, call: Call, path: JsonPath, value: Any) -> bool:
    """Whether the model made up this reference code, and was not given it in another spelling."""
    if not (kinds.creates_record(call.tool) and _REFERENCE.fullmatch(" ".join(kinds.split_last_key(path)))):
        return False
    digits = max(re.findall(r"\d+", to_text(value)), key=len, default="")
    if not digits or _find_first_unanswered(run) < call.message:
        return False
    return _find_first_uses_of_digits(run).get(digits.lstrip("0"), call.message) >= call.message


@cached_per_run
def _find_first_unanswered(run: IndexedRun) -> float:
    return next((call.message for call in run.calls if call.result is None), math.inf)


@cached_per_run
def _find_first_uses_of_digits(run: IndexedRun) -> dict[str, int]:
    """The first message in which the user or a result gives each run of digits."""
    texts = sorted([*run.turns, *((call.message, call.result or "") for call in run.calls)], reverse=True)
    return {digits.lstrip("0"): message for message, text in texts for digits in re.findall(r"\d+", text)}


def build_expected_arguments(
    arguments: dict[str, Any], loose: set[JsonPath], defaults: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Strategy]]:
    """Build `args` and `arg_matching`. Older Orchestrate refuses dotted paths, so a nested value becomes `<IGNORE>`."""

    def blank_out(value: Any, path: JsonPath) -> Any:
        if isinstance(value, dict):
            return {key: blank_out(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [blank_out(item, (*path, index)) for index, item in enumerate(value)]
        return IGNORE if path in loose and len(path) > 1 else value

    strategies: dict[str, Strategy] = {}
    for key, value in arguments.items():
        if (key,) in loose:
            strategies[key] = "ignore"
        elif value is None or (key in defaults and to_text(defaults[key]) == to_text(value)):
            strategies[key] = "optional"
    return blank_out(arguments, ()), strategies
