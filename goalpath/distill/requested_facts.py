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
from goalpath.distill.field_names import find_field_mentions, find_record_key, name_field, specific_stems
from goalpath.distill.indexed_run import IndexedRun, RequestedFacts
from goalpath.distill.questions import cut_question, cut_questions, is_intermediate_reply, is_question, list_questions
from goalpath.distill.value_sources import ValueSource, user_said
from goalpath.text.amounts import find_amounts
from goalpath.text.keywords import mentions
from goalpath.text.lexicon import QuestionKind, find_question_kinds
from goalpath.text.negation import find_yes_or_no, list_words, read_answer, stems
from goalpath.text.provenance import list_counts
from goalpath.text.tokens import fold, split_sentences, tokenize
from goalpath.text.values import JsonPath, as_number, leaves
from goalpath.tools.argument_kinds import content_words, is_filler
from goalpath.tools.effects import split_name
from goalpath.trajectory import Call, Reply

Values = Mapping[str, ValueSource]

_SHORTEST_TOPIC_WORD = 4
_SHORTEST_QUESTION = 3
"""In words."""
_MOST_ITEMS = 20
_COUNT = re.compile(r"(?!(?:19|20)\d\d$)\d{1,5}")
"""A year or a longer number counts nothing."""
_TITLED_NAME = regex.compile(r"(?:Dr|Dra|Dott|Prof|Mr|Mrs|Ms)\.\w* (?:\p{Lu}\S* )*(\p{Lu}\S+)")
_LONGEST_GAP = 3
"""In tokens, between the items of a list in a sentence."""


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
    sentences = list(filter(is_question, question)) or question
    asked = [word for sentence in sentences for word in list_words(sentence)]
    values = {value: source for value in stated if (source := repeated[value]) and not _repeats_question(value, asked)}
    kinds = {kind for sentence in question for kind in find_question_kinds(list_words(sentence))}
    if counting := [sentence for sentence in question if "how many" in find_question_kinds(list_words(sentence))]:
        counted = [word for sentence in counting for word in content_words(cut_question(sentence))]
        _add_fraction(facts, run, reply, counted)
        if not facts.values:
            _add_count(facts, run, reply, counted)
    if "how much" in kinds or "total" in asked:
        _add_computed_amount(facts, run, reply, reply.text)
    selected = _select_asked(facts, run, reply, values, sentences, kinds)
    if run.writes:
        selected |= _select_from_writes(facts, run, reply, values)
        was_just_asked = set(cut_questions(run.said_before(reply.message)[-1:])) & set(question)
        if was_just_asked and not (selected or facts.values or facts.answer):
            _add_computed_amount(facts, run, reply, reply.text)
    elif not (selected or facts.values or facts.answer or is_intermediate_reply(run, reply)):
        selected = _select_unnamed(facts, run, reply, values)
    facts.values += [value for value in values if value in selected and value not in facts.values]
    facts.alternatives |= {value: [found[1]] for value in selected if (found := _TITLED_NAME.fullmatch(value))}
    return facts


def _select_asked(
    facts: RequestedFacts, run: IndexedRun, reply: Reply, values: Values, sentences: list[str], kinds: set[QuestionKind]
) -> set[str]:
    """The values whose field or kind the question names, beyond the `facts` that were found already."""
    unanswered = [word for sentence in sentences if not _is_answered(sentence, facts) for word in list_words(sentence)]
    # The amounts that a computed one was made from are named by the same words.
    inputs = set(find_amounts(reply.text).values()) if facts.values and not facts.counts else set()
    named = {
        value
        for value in _select_named(run, reply, values, unanswered)
        if inputs.isdisjoint([as_number(value), *find_amounts(value).values()])
    }
    selected = named | _select_by_kind(reply, values, kinds, facts)
    if kinds > {"what"} and (selected or facts.values) and not (named or run.writes):
        # As in "when, and with whom?": the other part of the question is answered by a name.
        capitalised = (value for value in values if tokenize(value)[0].kind == "word" and value[0].isupper())
        opening = _first_sentence(reply)
        others = [*_list_labelled(fold(opening), values, unanswered), *capitalised]
        selected.update(islice((value for value in others if value not in selected and mentions(opening, value)), 1))
    return selected


def _list_labelled(folded: str, values: Values, asked: Sequence[str]) -> list[str]:
    """As "platform 3" answers "From which platform?", whatever the result calls that field."""
    following = (after for word, after in pairwise(asked) if find_question_kinds([word]) == {"what"})
    label = next((word for word in following if len(word) >= _SHORTEST_TOPIC_WORD and not is_filler(word)), None)
    return [value for value in values if label and f"{label} {fold(value)}" in folded]


def _select_from_writes(facts: RequestedFacts, run: IndexedRun, reply: Reply, values: Values) -> set[str]:
    """A later question about what a write returned, such as its reference number, belongs to the task too."""
    later = [one for one in cut_questions(run.said_before(reply.message)[-1:]) if not _is_answered(one, facts)]
    written = {value: source for value, source in values.items() if run.is_write(source.call)}
    return _select_named(run, reply, written, list_words(" ".join(later)))


def _select_unnamed(facts: RequestedFacts, run: IndexedRun, reply: Reply, values: Values) -> set[str]:
    """Where the question names nothing: a computed figure, which goes into `facts`, or else the reply's opening."""
    _add_computed_amount(facts, run, reply, _first_sentence(reply))
    if not facts.values and (not values or _opens_with_computed_count(run, reply, values)):
        _add_count(facts, run, reply, [])
    selected = set() if facts.values else _select_opening(run, reply, values)
    facts.alternatives |= _find_other_names(run, selected, values) if len(selected) > 1 else {}
    return selected


def _opens_with_computed_count(run: IndexedRun, reply: Reply, values: Values) -> bool:
    """As in "You have 17 days left (9 of 26 used)", where the figures from the result only explain the first."""
    first = next((count for count, _ in list_counts(_first_sentence(reply))), None)
    figures = {figure for value in values if (figure := as_number(value))}
    is_sum = first is not None and any({first - figure, first + figure} & figures for figure in figures)
    return is_sum and first not in figures and len(figures) == len(values)


def _repeats_question(value: str, asked: Sequence[str]) -> bool:
    """Whether a value is mostly the user's own words, as the subject of an e-mail that they search for is."""
    words = content_words(value)
    return len(value.split()) > 3 and 3 * sum(word in asked for word in words) >= 2 * len(words)


def _is_answered(sentence: str, facts: RequestedFacts) -> bool:
    """A question that a yes, a no or a count has answered names no further field."""
    kinds = find_question_kinds(list_words(sentence))
    return bool(facts.counts) and kinds - {"how much"} == {"how many"} if kinds else bool(facts.answer)


def find_position(text: str, value: str) -> int:
    """The number of the token at which a text first states a value."""
    wanted = tokenize(value)[0].meanings[0]
    return next((at for at, token in enumerate(tokenize(text)) if wanted in token.meanings), 0)


def _first_sentence(reply: Reply) -> str:
    return " ".join(split_sentences(reply.text)[:1])


def _add_yes_or_no(facts: RequestedFacts, run: IndexedRun, reply: Reply, question: Sequence[str]) -> None:
    questions = [sentence for sentence in question if sentence.endswith(("?", "？"))]
    closed = [sentence for sentence in questions if not find_question_kinds(list_words(sentence))]
    if not closed and find_yes_or_no(reply.text):
        # As in "Is it ready, and what does it cost?"
        starts = (sentence.partition(",")[0] for sentence in questions)
        closed = [
            s for s in starts if len(words := list_words(s)) >= _SHORTEST_QUESTION and not find_question_kinds(words)
        ]
    if not closed:
        return
    words = content_words(closed[-1])
    opening = stems(list_words(" ".join(split_sentences(reply.text)[: 2 if find_yes_or_no(reply.text) else 1])))
    # Short words are mostly articles, and a single shared word is too easily negated for another reason.
    shared = [
        word for word in words if word.isalpha() and len(word) >= _SHORTEST_TOPIC_WORD and stems([word]) & opening
    ]
    topic = shared if len(shared) > 1 else []
    is_restated = closed[-1] is question[-1] and set(words) <= set(list_words(_first_sentence(reply)))
    answer = find_yes_or_no(reply.text) or (read_answer(_first_sentence(reply), topic) if is_restated else None)
    if not answer and (flag := _find_flag(run, reply, closed[-1])):
        name, is_set = flag
        topic = [
            word
            for word in list_words(_first_sentence(reply))
            if specific_stems([word]) & specific_stems(split_name(name))
        ][:1]
        answer = said if (said := read_answer(reply.text, topic)) == ("yes" if is_set else "no") else None
    if answer:
        facts.answer, facts.topic = answer, topic


def _find_flag(run: IndexedRun, reply: Reply, question: str) -> tuple[str, bool] | None:
    """The one field of the last result that the question names, and that is true or false: `{"covered": true}`."""
    last = next((call for call in reversed(run.calls) if call.answered_at < reply.message), None)
    fields = last.value.items() if last and isinstance(last.value, dict) and not run.writes else ()
    asked = specific_stems(list_words(question))
    flags = [(key, flag) for key, flag in fields if isinstance(flag, bool) and specific_stems(split_name(key)) & asked]
    return flags[0] if len(flags) == 1 else None


def _add_fraction(facts: RequestedFacts, run: IndexedRun, reply: Reply, asked: Sequence[str]) -> None:
    """Add the only number before a word of the question, if it has decimals, as in "17.5 hours"."""
    wanted = specific_stems(asked) if run.results else set()
    pairs = pairwise(tokenize(reply.text))
    match [*{one.meanings for one, noun in pairs if one.kind == "number" and specific_stems([noun.text]) & wanted}]:
        case [(Decimal() as number,)] if number % 1 and not user_said(run, f"{number:f}", reply.message):
            facts.values.append(f"{number:f}")
            _add_unrounded(facts, run, f"{number:f}", within=Decimal("0.05"))


def _add_count(facts: RequestedFacts, run: IndexedRun, reply: Reply, asked: Sequence[str]) -> None:
    """Add the number before a word of the question, or else the first one in the reply's opening, or a computed one.

    Beside writes, the opening reports those, so the sentence with most words of the question takes its place.
    """
    if not run.results:
        return
    sentences = split_sentences(reply.text)[: None if run.writes else 1]
    opening = max(sentences, key=lambda one: len(stems(list_words(one)) & stems(asked)), default="")
    counts = list(list_counts(reply.text))
    of_what_was_asked = [count for count in counts if specific_stems([count[1]]) & specific_stems(asked)]
    computed = [count for count in counts if asked and not any(run.result_index.find(f"{count[0]:f}"))]
    for number, noun in [*of_what_was_asked, *list_counts(opening), *computed]:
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
    amounts = [f"-{a}" if mentions(text, f"-{a}") and not mentions(text, a) else a for a in amounts]
    looked_up = {a for a in amounts for at in islice(run.result_index.find(a), 1) if at.owner.message < reply.message}
    computed = [a for a in amounts if not (a in looked_up or user_said(run, a, reply.message))]
    for amount in _keep_most_repeated(reply, computed)[-1:]:
        facts.values.append(amount)
        _add_unrounded(facts, run, amount)


def _add_unrounded(facts: RequestedFacts, run: IndexedRun, value: str, within: Decimal = Decimal("0.5")) -> None:
    numbers = filter(None, (as_number(found.value) for found in run.result_index.locations))
    if exact := next((number for number in numbers if 0 < abs(number - Decimal(value)) <= within), None):
        facts.alternatives[value] = [f"{exact:f}"]


def _keep_most_repeated(reply: Reply, values: Iterable[str]) -> list[str]:
    tokens, text = tokenize(reply.text), fold(reply.text)

    def count(value: str) -> int:
        first, *rest = tokenize(value)
        return text.count(fold(value)) if rest else sum(first.meanings[0] in token.meanings for token in tokens)

    counts = {value: count(value) for value in values}
    most = max(counts.values(), default=0)
    return [value for value in counts if counts[value] == most]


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
        groups.setdefault((origin, tuple(name_field(run, value, source))), []).append(value)
    return groups


def _select_named(run: IndexedRun, reply: Reply, values: Values, asked: Sequence[str]) -> set[str]:
    """The values whose field the question names. Several of one field count only if it names that in the plural."""
    selected: set[str] = set()
    for (_, name), group in _group_by_field(run, values).items():
        if naming := find_field_mentions(run, name, group[0], asked):
            places = {(values[value].call, values[value].path) for value in group}
            plurals = [word.endswith("s") and len(places) == len(group) for word in naming]
            records = {value: find_record_key(value, values[value]) for value in group}
            chosen = records.values() if all(plurals) else _keep_most_repeated(reply, records.values())
            selected.update(
                [value for value in group if records[value] in chosen][: _MOST_ITEMS if any(plurals) else 1]
            )
    return selected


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
    # A tool of unknown effect may have made an id, which is then new in every run.
    values = {v: s for v, s in values.items() if run.calls[s.call].effect or tokenize(v)[0].kind != "id"}
    last = max(values.values(), key=lambda source: source.call.answered_at, default=None)
    latest = {value: source for value, source in values.items() if last and source.call.tool == last.call.tool}
    for paragraph in re.split(r"\n\s*\n", reply.text):
        if opening := {value: source for value, source in latest.items() if mentions(paragraph, value)}:
            field = name_field(run, *next(iter(opening.items())))
            same_field = [value for value, source in latest.items() if name_field(run, value, source) == field]
            is_list = len({(latest[value].call, latest[value].path) for value in same_field}) > 1
            return set(_keep_leading(paragraph, _keep_most_repeated(reply, same_field) if is_list else list(opening)))
    return set()


def _find_other_names(run: IndexedRun, listed: set[str], values: Values) -> dict[str, list[str]]:
    """A list may name each of its records by another field that tells them apart, such as the title for the code."""
    by_record: dict[tuple[Call, JsonPath], list[str]] = {}
    for value, source in values.items():
        is_name = source.is_whole and tokenize(value)[0].kind in ("word", "id")
        if is_name and len(list(islice(run.result_index.find(value), 2))) == 1:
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
