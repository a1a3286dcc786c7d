"""With a model: which facts the user asked for, and which arguments the agent was free to choose.

The model reads the run once. Its choices are checked against the run and stored in the case, so scoring needs no model.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from goalpath.distill.indexed_run import IndexedRun, RequestedFacts
from goalpath.distill.value_sources import user_said
from goalpath.llm.model import Model, ModelError
from goalpath.llm.prompts import DATA_ONLY, TEXT_SCHEMA, build_prompt, enum_schema, object_schema
from goalpath.text.keywords import shorten
from goalpath.text.provenance import supports
from goalpath.text.tokens import tokenize
from goalpath.text.values import leaves
from goalpath.tools.argument_kinds import is_filler, is_id_key, is_prose
from goalpath.trajectory import Call, Reply

_INSTRUCTIONS = f"""You turn one correct run of a tool-using agent into a test for other runs of the same task. The \
test must accept every correct run, however it is worded and whatever it looks up, and reject a wrong one. {DATA_ONLY}

answers: one entry for each reply that gives the user information which they asked for. Leave out replies that only \
report an action, ask a question or make small talk. If several replies give the same information, take the last.
- message: the reply's number.
- facts: the values that any correct reply must state, since the user asked for them. Leave out what the user said \
themselves, what the reply adds unasked, and options that it only compares. Copy each value from the reply in its \
shortest distinctive form, without a unit or a currency sign: a name, a number, a date, a time, an id, or one telling \
word. Under alternatives, give other words that a correct reply might use for it, but not other spellings of a number \
or a date.
- yes_or_no: the reply's answer if the user asked a yes-or-no question, else "none".

free_arguments: the arguments of the steps marked as writes that a correct run could fill in differently or leave out, \
since neither the user, nor the results, nor a computation on them determined the value. Examples are a date that \
nobody gave, a detail that was copied from another record unasked, and a field that does not change. Never list what \
identifies the record or the recipient, or an amount."""

_LIST = {"type": "array"}
_FACT = object_schema(value=TEXT_SCHEMA, alternatives=_LIST | {"items": TEXT_SCHEMA})
_ANSWER = object_schema(
    message={"type": "integer"}, facts=_LIST | {"items": _FACT}, yes_or_no=enum_schema("none", "yes", "no")
)
_SCHEMA = object_schema(
    answers=_LIST | {"items": _ANSWER},
    free_arguments=_LIST | {"items": object_schema(step={"type": "integer"}, argument=TEXT_SCHEMA)},
)


def apply_model_choices(run: IndexedRun, model: Model) -> tuple[IndexedRun, list[str]]:
    """The conversation with the choices that the run bears out, and a note for each that it does not."""
    calls = list(run.calls)
    tools = {name: run.tools[name].description for name in sorted({call.tool for call in calls} & run.tools.keys())}
    data = {"instructions": shorten(run.instructions), "tools": tools, "run": _describe_run(run)}
    try:
        choices = model.ask(build_prompt(_INSTRUCTIONS, data), _SCHEMA, max_tokens=2000)
    except ModelError as error:
        return run, [f"The facts and the free arguments were chosen without the model, which failed: {error}"]
    notes: list[str] = []
    replies = {reply.message: reply for reply in run.replies}
    facts = {
        entry["message"]: _check_facts(replies[entry["message"]], entry, notes)
        for entry in choices["answers"]
        if entry["message"] in replies
    }
    free: dict[Call, set[str]] = {}
    for entry in choices["free_arguments"]:
        call = calls[entry["step"] - 1] if 0 < entry["step"] <= len(calls) else None
        if call and run.is_write(call) and _may_be_free(run, call, entry["argument"]):
            free.setdefault(call, set()).add(entry["argument"])
        else:
            notes.append(f"The model took {entry['argument']} for a free argument, which the run does not bear out.")
    # A run without writes is judged by its answer alone, so a model that finds no fact in it is not followed.
    has_facts = any(found.values or found.answer for found in facts.values())
    return replace(run, model_facts=facts if has_facts or run.writes else None, free_arguments=free, cache={}), notes


def _describe_run(run: IndexedRun) -> list[dict[str, Any]]:
    entries: list[tuple[int, dict[str, Any]]] = [(turn.message, {"user": shorten(turn.text)}) for turn in run.turns]
    entries += [(reply.message, {"message": reply.message, "reply": shorten(reply.text)}) for reply in run.replies]
    for step, call in enumerate(run.calls, 1):
        kind = "write" if run.is_write(call) else "read"
        result = shorten(call.result or "")
        entries.append((call.message, {"step": step, kind: call.tool, "arguments": call.arguments, "result": result}))
    return [entry for _, entry in sorted(entries, key=lambda pair: pair[0])]


def _check_facts(reply: Reply, entry: dict[str, Any], notes: list[str]) -> RequestedFacts:
    facts = RequestedFacts(answer=None if entry["yes_or_no"] == "none" else entry["yes_or_no"])
    for fact in entry["facts"]:
        value = fact["value"].strip()
        if not (tokenize(value) and supports(reply.text, value)):
            notes.append(f"The model chose the fact {value!r}, which the reply does not state.")
        elif value not in facts.values:
            facts.values.append(value)
            if others := list(_list_alternatives(value, fact["alternatives"])):
                facts.alternatives[value] = others
    return facts


def _list_alternatives(value: str, given: list[str]) -> Iterator[str]:
    """Another number, date or id is another answer, and no alternative."""
    return (other for other in given if tokenize(other) and not any(token.is_fact for token in tokenize(other)))


def _may_be_free(run: IndexedRun, call: Call, key: str) -> bool:
    """An id is never free, and nor is a value that the user gave."""
    if key not in (call.arguments or {}) or is_id_key((key,)):
        return False
    values = [(path, value) for path, value in leaves({key: (call.arguments or {})[key]}) if not is_filler(value)]
    return not any(user_said(run, value, call.message) and not is_prose(path, value) for path, value in values)
