"""A model as challenger. It must quote its evidence, and a quotation that is not there voids its challenge."""

from collections.abc import Iterator, Mapping
from typing import Any

from goalpath.audit.case_store import CaseStore
from goalpath.audit.hearing import Hearing, grounds_in
from goalpath.audit.proposal import Harvest, Proposal
from goalpath.audit.repairs import repairs_for
from goalpath.audit.rows import Row
from goalpath.grader.mapping import as_text
from goalpath.grader.prompts import ONLY_DATA, TEXT, as_data, one_of, reply_schema
from goalpath.grader.sources import stands_in
from goalpath.llm.model import Model, UnusableReplyError
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.versions.entries import Challenge, Evidence, Label

RUNS_PER_CASE = 3
_RESULT_SHOWN = 1500
_NONE, _OTHER = "none", "other"
_ABOUT_A_CASE = (
    "`case` says what an agent must do for the user in its story, and `run` is what one agent did. Agents are often "
    'wrong, and cases sometimes are. Reply in JSON with a "quotation" copied word for word from the story or the run '
    'that settles which is right; a "rationale" of one sentence; and a "change": "none" if the case is right, else the '
    'key of the one of `changes` that corrects it, else "other". Only for "other", give the "place" (GOAL.ARGUMENT) '
    f'and its correct "value". {ONLY_DATA}'
)
_ABOUT_A_ROW = (
    "`row` is from an answer key, whose `expected` may be wrong. `outputs` are what systems answered, and are often "
    'wrong. Reply in JSON with a "quotation" copied word for word from the row or an output that settles the matter; a '
    '"rationale" of one sentence that argues for the correct answer; "expected_is_right"; and the correct "answer", in '
    f"the form that `expected` has. {ONLY_DATA}"
)


def runs_to_read(hearing: Hearing) -> list[Run]:
    """One for each way of failing, and then one that passes, since a case and a run can be wrong together."""
    kinds: dict[tuple[str, ...], Run] = {}
    for run, verdict in zip(hearing.runs, hearing.verdicts, strict=True):
        if verdict.verdict != "error":
            kinds.setdefault(tuple(f"{f.cause} {f.goal or f.tool} {f.differences}" for f in verdict.findings), run)
    return [kinds[kind] for kind in sorted(kinds, key=lambda kind: not kind)][:RUNS_PER_CASE]


def argue_about_case(store: CaseStore, hearing: Hearing, run: Run, harvest: Harvest, model: Model) -> None:
    options = {f"change-{number}": repair.label for number, repair in enumerate(repairs_for(hearing, run), 1)}
    turns = dict(_turns(run))
    data = {
        "case": store.describe_label(hearing.label),
        "run": [f"{place}: {text}" for place, text in turns.items()],
        "changes": {key: store.describe_change(hearing.label, label) for key, label in options.items()},
    }
    change = one_of(_NONE, *options, _OTHER)
    schema = reply_schema(quotation=TEXT, rationale=TEXT, change=change, place=TEXT, value=TEXT)
    reply = model.ask(as_data(_ABOUT_A_CASE, data), schema)
    if reply["change"] == _NONE:
        return
    evidence = _quoted(reply, {"the story": hearing.case.story} | {f"{run.id}, {p}": t for p, t in turns.items()})
    after = options.get(reply["change"]) or _own_change(store, hearing, reply)
    flips = hearing.flips(after)
    challenge = Challenge(
        case=hearing.name,
        runs=tuple(dict.fromkeys([run.id, *(flip.run for _, flip in flips if flip.after == "pass")])),
        rationale=reply["rationale"].strip(),
        change=tuple(store.describe_change(hearing.label, after)),
        evidence=(evidence,),
        flips=tuple(flip for _, flip in flips),
        strength=1,
        challenger=f"model {model.name}",
        before=hearing.label,
        after=after,
    )
    harvest.proposals.append(Proposal(challenge, grounds_in([run])))


def argue_about_row(row: Row, harvest: Harvest, model: Model) -> None:
    data = {"row": row.label, "outputs": list(dict.fromkeys(map(as_text, row.outputs.values())))[:RUNS_PER_CASE]}
    schema = reply_schema(quotation=TEXT, rationale=TEXT, expected_is_right={"type": "boolean"}, answer=TEXT)
    reply = model.ask(as_data(_ABOUT_A_ROW, data), schema)
    texts = {f"the row's {variable}": value for variable, value in row.label.items()} | dict(row.outputs)
    try:
        evidence = _quoted(reply, {source: as_text(value) for source, value in texts.items()})
    except UnusableReplyError:
        if reply["expected_is_right"]:
            return
        raise
    label = (
        row.label
        if reply["expected_is_right"]
        else row.store.with_value(row.label, "expected", reply["answer"].strip())
    )
    if not label["expected"]:
        raise UnusableReplyError("The challenge is void: it gives no answer.")
    row.argue(
        harvest, label["expected"], reply["rationale"].strip(), [evidence], strength=1, challenger=f"model {model.name}"
    )


def _turns(run: Run) -> Iterator[tuple[str, str]]:
    for number, message in enumerate(run.messages, 1):
        text = message["content"] or ""
        if message["role"] == "tool" and len(text) > _RESULT_SHOWN:
            text = f"{text[:_RESULT_SHOWN]}…"
        calls = (
            f"{call['function']['name']}({call['function']['arguments']})" for call in message.get("tool_calls", ())
        )
        yield f"message {number} ({message['role']})", " ".join([text, *calls]).strip()


def _quoted(reply: Mapping[str, Any], texts: Mapping[str, str]) -> Evidence:
    quotation = reply["quotation"].strip(' \n"“”')
    source = next((source for source, text in texts.items() if stands_in(text, quotation)), None)
    if source is None:
        raise UnusableReplyError(f'The challenge is void: "{quotation}" does not stand in what the model was shown.')
    if not reply["rationale"].strip():
        raise UnusableReplyError("The challenge is void: it gives no rationale.")
    return Evidence(source=source, text=quotation)


def _own_change(store: CaseStore, hearing: Hearing, reply: Mapping[str, Any]) -> Label:
    try:
        after = store.with_value(hearing.label, reply["place"], reply["value"])
        store.validate(hearing.name, after, hearing.name)
    except InputError as error:
        raise UnusableReplyError(f"The challenge is void: {error}") from None
    if not store.describe_change(hearing.label, after):
        raise UnusableReplyError("The challenge is void: it changes nothing.")
    return after
