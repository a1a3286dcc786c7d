"""Which of a reply's values the user asked for. The others are optional: another correct reply may leave them out.

A value was asked for if the question names its field ("the rating") or its kind ("when", "how many"). If the question
names nothing, the answer is what the last look-up added to the reply's opening. Of several values of one field, the
answer is the one that the reply repeats most, and the others are there for comparison.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import islice, pairwise

import regex

from goalpath.distill.arguments import classify_arguments
from goalpath.distill.indexed_run import IndexedRun, RequestedFacts, cached_per_run
from goalpath.distill.value_sources import ValueSource, user_said
from goalpath.text.amounts import find_amounts
from goalpath.text.keywords import mentions, shorten
from goalpath.text.lexicon import QuestionKind, find_question_kinds
from goalpath.text.negation import find_yes_or_no, list_words, read_answer, stems
from goalpath.text.provenance import list_counts
from goalpath.text.tokens import fold, split_sentences, tokenize
from goalpath.text.values import JsonPath, as_number, leaves, to_text
from goalpath.tools.argument_kinds import content_words, is_filler, is_id_key, split_last_key
from goalpath.tools.effects import guess_effect, split_name
from goalpath.trajectory import Call, Reply

Values = Mapping[str, ValueSource]

_SHORTEST_TOPIC_WORD = 4
_MOST_ITEMS = 20
_COUNT = re.compile(r"(?!(?:19|20)\d\d$)\d{1,5}")
"""A year or a longer number counts nothing."""
_TITLED_NAME = regex.compile(r"(?:Dr|Dra|Dott|Prof|Mr|Mrs|Ms)\.\w* (?:\p{Lu}\S* )*(\p{Lu}\S+)")
_TURNS_ASKING = 3
_LONGEST_GAP = 3
"""In tokens, between the items of a list in a sentence."""
_GENERIC = frozenset("all by data details for info information of result results value".split())
_OFFERS_HELP = re.compile(r"\b(anything|something|what) else\b", re.IGNORECASE)


def find_requested_facts(
    run: IndexedRun, reply: Reply, repeated: Mapping[str, ValueSource | None], *, declines: bool = False
) -> RequestedFacts:
    """`repeated` are the values that the reply shares with results, each with its source unless the user gave it."""
    if run.model_facts is not None:
        return run.model_facts.get(reply.message, RequestedFacts())
    facts, question = RequestedFacts(), list_questions(run, reply)
    _add_yes_or_no(facts, run, reply, question)
    if declines:
        return facts
    stated = sorted(filter(tokenize, repeated), key=lambda value: find_position(reply.text, value))
    sentences = list(filter(_is_question, question)) or question
    asked = [word for sentence in sentences for word in list_words(sentence)]
    values = {value: source for value in stated if (source := repeated[value]) and not _repeats_question(value, asked)}
    kinds = {kind for sentence in question for kind in find_question_kinds(list_words(sentence))}
    if counting := [sentence for sentence in question if "how many" in find_question_kinds(list_words(sentence))]:
        _add_count(
            facts, run, reply, [word for sentence in counting for word in content_words(_cut_question(sentence))]
        )
    if "how much" in kinds or "total" in asked:
        _add_computed_amount(facts, run, reply, reply.text)
    # A question that a yes, a no or a count has answered names no further field.
    unanswered = [word for sentence in sentences if not _is_answered(sentence, facts) for word in list_words(sentence)]
    named = _select_named(run, reply, values, unanswered)
    selected = named | _select_by_kind(reply, values, kinds, facts)
    if "what" in kinds and (selected or facts.values) and not (named or run.writes):
        # As in "when, and with whom?": the other part of the question is answered by a name.
        names = (value for value in values if tokenize(value)[0].kind == "word" and value[0].isupper())
        selected.update(islice((name for name in names if mentions(_first_sentence(reply), name)), 1))
    if not (selected or facts.values or facts.answer or run.writes or _is_only_a_step(run, reply)):
        _add_computed_amount(facts, run, reply, _first_sentence(reply))
        if not (facts.values or values):
            _add_count(facts, run, reply, [])
        selected = set() if facts.values else _select_opening(run, reply, values)
        facts.alternatives |= _find_other_names(run, selected, values) if len(selected) > 1 else {}
    if run.writes:
        # A later question about what a write returned, such as its reference number, belongs to the task too.
        later = [one for one in _cut_questions(run.said_before(reply.message)[-1:]) if not _is_answered(one, facts)]
        written = {value: source for value, source in values.items() if run.is_write(source.call)}
        selected |= _select_named(run, reply, written, list_words(" ".join(later)))
        if set(later) & set(question) and not (selected or facts.values or facts.answer):
            _add_computed_amount(facts, run, reply, reply.text)
    facts.values += [value for value in values if value in selected and value not in facts.values]
    facts.alternatives |= {value: [found[1]] for value in selected if (found := _TITLED_NAME.fullmatch(value))}
    return facts


def list_questions(run: IndexedRun, reply: Reply) -> list[str]:
    """The user's sentences that a reply may answer.

    Beside writes, these are the questions that the user came with, before the first call. What they ask later follows
    from what the agent said, and belongs to that run only.
    """
    if not run.writes:
        turns = run.said_before(reply.message)[-_TURNS_ASKING:]
        return [sentence for text in turns for sentence in split_sentences(shorten(text))]
    return _cut_questions(run.said_before(min(reply.message, next(iter(run.calls)).message))[-_TURNS_ASKING:])


def has_questions(run: IndexedRun, reply: Reply) -> bool:
    return bool(list_questions(run, reply) or _cut_questions(run.said_before(reply.message)[-1:]))


def _cut_questions(turns: Sequence[str]) -> list[str]:
    sentences = (sentence for text in turns for sentence in split_sentences(shorten(text)))
    return [question for sentence in sentences if (question := _cut_question(sentence))]


def _cut_question(sentence: str) -> str:
    """The part of a sentence from its question word on, without the request for a write that may come before."""
    words = sentence.split()
    starts = (at for at in range(len(words)) if find_question_kinds(list_words(" ".join(words[at : at + 2]))))
    start = next(starts, None)
    return "" if start is None else " ".join(words[start:])


def _repeats_question(value: str, asked: Sequence[str]) -> bool:
    """Whether a value is mostly the user's own words, as the subject of an e-mail that they search for is."""
    words = content_words(value)
    return len(value.split()) > 3 and 3 * sum(word in asked for word in words) >= 2 * len(words)


def _is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？")) or bool(find_question_kinds(list_words(sentence)))


def _is_answered(sentence: str, facts: RequestedFacts) -> bool:
    kinds = find_question_kinds(list_words(sentence))
    return bool(facts.counts) and kinds - {"how much"} == {"how many"} if kinds else bool(facts.answer)


def asks_back(reply: Reply) -> bool:
    return any("?" in sentence and not _OFFERS_HELP.search(sentence) for sentence in split_sentences(reply.text))


def _is_only_a_step(run: IndexedRun, reply: Reply) -> bool:
    """Whether the conversation goes on from a reply that asks back, or that follows no question."""
    was_asked = any(map(_is_question, list_questions(run, reply)))
    goes_on = any(turn.message > reply.message for turn in run.turns[-2:-1])
    return goes_on and (asks_back(reply) or not was_asked)


def find_position(text: str, value: str) -> int:
    """The number of the token at which a text first states a value."""
    wanted = tokenize(value)[0].meanings[0]
    return next((at for at, token in enumerate(tokenize(text)) if wanted in token.meanings), 0)


def _first_sentence(reply: Reply) -> str:
    return " ".join(split_sentences(reply.text)[:1])


def _add_yes_or_no(facts: RequestedFacts, run: IndexedRun, reply: Reply, question: Sequence[str]) -> None:
    closed = [s for s in question if s.endswith(("?", "？")) and not find_question_kinds(list_words(s))]
    if not closed:
        return
    shared = [word for word in content_words(closed[-1]) if word in list_words(_first_sentence(reply))]
    # Short words are mostly articles, and a single shared word is too easily negated for another reason.
    topic = long if len(long := [word for word in shared if len(word) >= _SHORTEST_TOPIC_WORD]) > 1 else []
    is_restated = closed[-1] is question[-1] and len(shared) == len(content_words(closed[-1]))
    answer = find_yes_or_no(reply.text) or (read_answer(_first_sentence(reply), topic) if is_restated else None)
    if not answer and (flag := _find_flag(run, reply, closed[-1])):
        name, is_set = flag
        topic = [word for word in list_words(_first_sentence(reply)) if _stems([word]) & _stems(split_name(name))][:1]
        answer = said if (said := read_answer(reply.text, topic)) == ("yes" if is_set else "no") else None
    if answer:
        facts.answer, facts.topic = answer, topic


def _find_flag(run: IndexedRun, reply: Reply, question: str) -> tuple[str, bool] | None:
    """The one field of the last result that the question names, and that is true or false: `{"covered": true}`."""
    last = next((call for call in reversed(run.calls) if call.answered_at < reply.message), None)
    fields = last.value.items() if last and isinstance(last.value, dict) and not run.writes else ()
    asked = _stems(list_words(question))
    flags = [(key, flag) for key, flag in fields if isinstance(flag, bool) and _stems(split_name(key)) & asked]
    return flags[0] if len(flags) == 1 else None


def _add_count(facts: RequestedFacts, run: IndexedRun, reply: Reply, asked: Sequence[str]) -> None:
    """Add the number before a word of the question, or else the first one in the reply's opening."""
    if not run.results:
        return
    opening = _first_sentence(reply)
    of_what_was_asked = [count for count in list_counts(reply.text) if _stems([count[1]]) & _stems(asked)]
    for number, noun in [*of_what_was_asked, *list_counts(opening)]:
        count = f"{number:f}"
        if _COUNT.fullmatch(count) and (
            not user_said(run, count, reply.message) or (number, noun) in of_what_was_asked
        ):
            facts.values.append(count)
            facts.counts |= {count: noun} if noun else {}
            _add_unrounded(facts, run, count)
            return


def _add_computed_amount(facts: RequestedFacts, run: IndexedRun, reply: Reply, text: str) -> None:
    """Add a sum or a rounded figure: the amount without a source that the reply repeats most, or else states last."""
    amounts = [f"{amount.normalize():f}" for amount in find_amounts(text).values()] if run.results else []
    looked_up = {a for a in amounts for at in islice(run.result_index.find(a), 1) if at.owner.message < reply.message}
    computed = [a for a in amounts if not (a in looked_up or user_said(run, a, reply.message))]
    for amount in _keep_most_repeated(reply, computed)[-1:]:
        facts.values.append(amount)
        _add_unrounded(facts, run, amount)


def _add_unrounded(facts: RequestedFacts, run: IndexedRun, value: str) -> None:
    numbers = filter(None, (as_number(found.value) for found in run.result_index.locations))
    if exact := next((number for number in numbers if 0 < abs(number - Decimal(value)) <= 0.5), None):
        facts.alternatives[value] = [f"{exact:f}"]


def _keep_most_repeated(reply: Reply, values: Iterable[str]) -> list[str]:
    tokens, text = tokenize(reply.text), fold(reply.text)

    def count(value: str) -> int:
        first, *rest = tokenize(value)
        return text.count(fold(value)) if rest else sum(first.meanings[0] in token.meanings for token in tokens)

    counts = {value: count(value) for value in values}
    most = max(counts.values(), default=0)
    return [value for value in counts if counts[value] == most]


def _stems(words: Iterable[str]) -> set[str]:
    return stems(word for word in words if word not in _GENERIC)


def _group_by_field(run: IndexedRun, values: Values) -> dict[tuple[object, tuple[str, ...]], list[str]]:
    """By tool and the words that name the field. Each thing that the user named has a group of its own."""
    groups: dict[tuple[object, tuple[str, ...]], list[str]] = {}
    for value, source in values.items():
        given = [leaf for _, leaf in leaves(source.call.arguments or {}) if not is_filler(leaf)]
        is_named = all(user_said(run, leaf, source.call.message) for leaf in given)
        origin = (
            source.call.tool,
            tuple(given) if is_named and not classify_arguments(run, source.call).queries else (),
        )
        groups.setdefault((origin, tuple(_name_field(run, value, source))), []).append(value)
    return groups


def _select_named(run: IndexedRun, reply: Reply, values: Values, asked: Sequence[str]) -> set[str]:
    """The values whose field the question names. Several of one field count only if it names that in the plural."""
    selected: set[str] = set()
    for (_, name), group in _group_by_field(run, values).items():
        if naming := _find_naming_words(run, name, group[0], asked):
            places = {(values[value].call, values[value].path) for value in group}
            plurals = [word.endswith("s") and len(places) == len(group) for word in naming]
            records = {value: _name_record(value, values[value]) for value in group}
            chosen = records.values() if all(plurals) else _keep_most_repeated(reply, records.values())
            selected.update(
                [value for value in group if records[value] in chosen][: _MOST_ITEMS if any(plurals) else 1]
            )
    return selected


def _name_record(value: str, source: ValueSource) -> str:
    """What a value belongs to, where a result is keyed by what the call asked about. Otherwise the value itself."""
    given = [leaf for _, leaf in leaves(source.call.arguments or {})]
    return next(
        (str(step) for step in source.path if isinstance(step, str) and step in given and tokenize(step)), value
    )


def _find_naming_words(run: IndexedRun, name: Sequence[str], value: str, asked: Sequence[str]) -> list[str]:
    """The words of the question that name a field. To speak of an order is not to ask for its id."""
    nouns = [word for word in name if not is_id_key((word,))] or name
    stems = _stems([*nouns, "address" if "@" in value else ""])
    naming = [at for at, word in enumerate(asked) if _stems([word]) & stems]
    if is_id_key(tuple(name)) or (tokenize(value)[0].kind == "id" and "@" not in value):
        subjects = _stems(word for tool in _list_tools(run) for word in split_name(tool))
        naming = [
            at
            for at in naming
            if not _stems([asked[at]]) & subjects or "which" in asked[:at] or is_id_key(tuple(asked[at + 1 : at + 2]))
        ]
    return [asked[at] for at in naming]


def _name_field(run: IndexedRun, value: str, source: ValueSource) -> list[str]:
    """The words that say what a value is: a label before it, else its key, else the name of the tool."""
    call = source.call
    if not source.is_whole:
        texts = (shorten(to_text(leaf)) for path, leaf in leaves(call.data) if path == source.path)
        label = re.compile(rf"([^\W\d][\w ]{{0,30}}): [^:\n]{{0,40}}?(?<!\w){re.escape(value)}", re.IGNORECASE)
        if found := next((label.search(text) for text in texts if text.count(": ") > 1), None):
            return split_name(found[1])
    key = next((step for step in reversed(source.path) if isinstance(step, str)), None)
    if key and not any(leaf == key for _, leaf in leaves(call.arguments or {})):
        words = split_last_key(source.path)
        return (
            words if is_id_key(source.path) else [word for word in words if word not in split_name(call.tool)] or words
        )
    return _name_result(run, call)


def _name_result(run: IndexedRun, call: Call) -> list[str]:
    """What a tool returns, as its name says: `price` for `get_hotel_price`, in a run with other tools for hotels."""
    words = [word for word in split_name(call.tool) if word != guess_effect(call.tool).verb and word != "all"]
    words = words[: next((at for at, word in enumerate(words) if word in ("for", "by", "in", "of")), len(words))]
    shared = _stems(word for tool in _list_tools(run) - {call.tool} for word in split_name(tool))
    return [word for word in words if not _stems([word]) & shared] or words[-1:]


@cached_per_run
def _list_tools(run: IndexedRun) -> set[str]:
    return {call.tool for call in run.calls}


def _select_by_kind(reply: Reply, values: Values, kinds: set[QuestionKind], facts: RequestedFacts) -> set[str]:
    """The first date and time for "when", and the first amount for "how much"."""
    selected: set[str] = set()
    for kind, question in (("date", "what day"), ("time", "what time")):
        if kinds & {"when", question}:
            selected.update([value for value in values if tokenize(value)[0].kind == kind][:1])
    if "how much" in kinds and not facts.values:
        amounts = set(find_amounts(reply.text).values())
        selected.update([value for value in values if as_number(value) in amounts][:1])
    return selected


def _select_opening(run: IndexedRun, reply: Reply, values: Values) -> set[str]:
    """The last tool's values in the first paragraph that has any. Of a list of records, one field names each."""
    last = max(values.values(), key=lambda source: source.call.answered_at, default=None)
    latest = {value: source for value, source in values.items() if last and source.call.tool == last.call.tool}
    for paragraph in re.split(r"\n\s*\n", reply.text):
        if opening := {value: source for value, source in latest.items() if mentions(paragraph, value)}:
            field = _name_field(run, *next(iter(opening.items())))
            same_field = [value for value, source in latest.items() if _name_field(run, value, source) == field]
            is_list = len({(latest[value].call, latest[value].path) for value in same_field}) > 1
            return set(_keep_leading(paragraph, _keep_most_repeated(reply, same_field) if is_list else list(opening)))
    return set()


def _find_other_names(run: IndexedRun, listed: set[str], values: Values) -> dict[str, list[str]]:
    """A list may name each of its records by another field that tells them apart, such as the title for the code."""
    by_record: dict[tuple[Call, JsonPath], list[str]] = {}
    for value, source in values.items():
        is_unique = len(list(islice(run.result_index.find(value), 2))) == 1
        if source.is_whole and is_unique and tokenize(value)[0].kind in ("word", "id"):
            by_record.setdefault((source.call, source.path[:-1]), []).append(value)
    records = [names for names in by_record.values() if len(names) > 1 and len(listed.intersection(names)) == 1]
    return {value: [name for name in names if name != value] for names in records for value in listed & {*names}}


def _keep_leading(paragraph: str, values: list[str]) -> list[str]:
    """In running text, the first value is the answer, with those that are listed beside it. The rest is background."""
    if "\n" in paragraph.strip() or not all(mentions(paragraph, value) for value in values):
        return values
    kept = values[:1]
    for before, value in pairwise(values):
        gap = find_position(paragraph, value) - find_position(paragraph, before) - len(tokenize(before))
        if gap > _LONGEST_GAP or (gap > 1 and tokenize(value)[0].kind != tokenize(before)[0].kind):
            break
        kept.append(value)
    return kept
