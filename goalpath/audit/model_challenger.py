"""Let a model challenge cases, rows and claims. It must quote its evidence, and a false quotation is discarded."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from goalpath.audit.case_runs import CaseRuns, digest_runs
from goalpath.audit.challenges import ChallengeBatch, Proposal
from goalpath.audit.label_edits import set_cell, set_goal_value
from goalpath.audit.repairs import find_repairs
from goalpath.audit.table_challenger import RowOutputs
from goalpath.files.cases import parse_case
from goalpath.files.reference import as_text, normalize_cell
from goalpath.grader.claims import ClaimOutcome, Sources, contains_quotation, load_sources, verify_claim
from goalpath.llm.embeddings import CachedEmbedder, Progress
from goalpath.llm.model import Model, ModelError, UnusableReplyError
from goalpath.llm.prompts import DATA_ONLY, TEXT_SCHEMA, build_prompt, enum_schema, object_schema
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Run
from goalpath.versions.diffs import describe_case, describe_case_change
from goalpath.versions.entries import Challenge, Evidence, Label

_MAX_RUNS_SHOWN = 3
_MAX_RESULT_LENGTH = 1500
_CASE_PROMPT = (
    "`case` says what an agent must do for the user in its story, and `run` is what one agent did. Agents are often "
    'wrong, and cases sometimes are. Reply in JSON with a "quotation" copied word for word from the story or the run '
    'that settles which is right; a "rationale" of one sentence; and a "change": "none" if the case is right, else the '
    'key of the one of `changes` that corrects it, else "other". Only for "other", give the "place" (GOAL.ARGUMENT) '
    f'and its correct "value". {DATA_ONLY}'
)
_ROW_PROMPT = (
    "`row` is from an answer key, whose `expected` may be wrong. `outputs` are what systems answered, and are often "
    'wrong. Reply in JSON with a "quotation" copied word for word from the row or an output that settles the matter; a '
    '"rationale" of one sentence that argues for the correct answer; "expected_is_right"; and the correct "answer", in '
    f"the form that `expected` has. {DATA_ONLY}"
)
_ROW_REPLY = object_schema(
    quotation=TEXT_SCHEMA, rationale=TEXT_SCHEMA, expected_is_right={"type": "boolean"}, answer=TEXT_SCHEMA
)
_OUTCOME_SPELLINGS: dict[ClaimOutcome, str] = {
    "supported": "supported, supports, true, yes, correct, pass, 1",
    "contradicted": "contradicted, contradicts, contradictory, refuted, refutes, false, no, incorrect, fail, 0",
    "inconclusive": "inconclusive, unknown, unverifiable, not enough info, nei",
}
_OUTCOMES = {word: outcome for outcome, words in _OUTCOME_SPELLINGS.items() for word in words.split(", ")}


class ModelChallenger:
    """Adds the model's proposals to a batch. If the model stops answering, what it found until then is kept."""

    def __init__(self, model: Model, batch: ChallengeBatch, progress: Progress) -> None:
        self._model, self._batch, self._progress = model, batch, progress

    def challenge_cases(self, subjects: Sequence[CaseRuns]) -> None:
        pairs = ((subject, run) for subject in subjects for run in _choose_runs(subject))
        self._ask_all([(run.id, partial(self._ask_about_case, subject, run)) for subject, run in pairs])

    def challenge_rows(self, rows: Sequence[RowOutputs]) -> None:
        self._ask_all([(row.name, partial(self._ask_about_row, row)) for row in rows])

    def challenge_claims(self, rows: Sequence[RowOutputs], documents: Path, embedder: CachedEmbedder) -> None:
        """Check a table whose rows are factual claims against a folder of documents."""
        spellings, sources = _collect_outcome_spellings(rows), load_sources(documents, embedder)
        self._batch.notes += [f"{documents / name}: is not plain text, and was not read." for name in sources.skipped]
        self._ask_all([(row.name, partial(self._ask_about_claim, row, sources, spellings)) for row in rows])

    def _ask_all(self, questions: Sequence[tuple[str, Callable[[], None]]]) -> None:
        for done, (name, ask) in enumerate(questions):
            try:
                ask()
            except UnusableReplyError as error:
                self._batch.notes.append(f"{name}: the model's answer is discarded. {error}")
            except ModelError as error:
                self._batch.problems.append(f"{error} Questions not asked: {len(questions) - done}.")
                return
            self._progress("Asking the model", done + 1, len(questions))

    def _ask_about_case(self, subject: CaseRuns, run: Run) -> None:
        options = {f"change-{number}": repair.label for number, repair in enumerate(find_repairs(subject, run), 1)}
        messages = dict(_format_messages(run))
        data = {
            "case": describe_case(subject.label),
            "run": [f"{place}: {text}" for place, text in messages.items()],
            "changes": {key: describe_case_change(subject.label, label) for key, label in options.items()},
        }
        change = enum_schema("none", *options, "other")
        schema = object_schema(
            quotation=TEXT_SCHEMA, rationale=TEXT_SCHEMA, change=change, place=TEXT_SCHEMA, value=TEXT_SCHEMA
        )
        reply = self._model.ask(build_prompt(_CASE_PROMPT, data), schema)
        if reply["change"] == "none":
            return
        texts = {"the story": subject.case.story} | {f"{run.id}, {place}": text for place, text in messages.items()}
        evidence = _verify_quotation(reply, texts)
        after = options.get(reply["change"]) or _apply_own_change(subject, reply)
        flips = [flip for _, flip in subject.find_flips(after)]
        challenge = Challenge(
            case=subject.name,
            runs=tuple(dict.fromkeys([run.id, *(flip.run for flip in flips if flip.after == "pass")])),
            rationale=reply["rationale"].strip(),
            change=tuple(describe_case_change(subject.label, after)),
            evidence=(evidence,),
            flips=tuple(flips),
            strength=1,
            challenger=f"model {self._model.name}",
            before=subject.label,
            after=after,
        )
        self._batch.proposals.append(Proposal(challenge, digest_runs([run])))

    def _ask_about_row(self, row: RowOutputs) -> None:
        data = {"row": row.label, "outputs": list(dict.fromkeys(map(as_text, row.outputs.values())))[:_MAX_RUNS_SHOWN]}
        reply = self._model.ask(build_prompt(_ROW_PROMPT, data), _ROW_REPLY)
        texts = {f"the row's {variable}": value for variable, value in row.label.items()} | dict(row.outputs)
        try:
            evidence = _verify_quotation(reply, {source: as_text(value) for source, value in texts.items()})
        except UnusableReplyError:
            if reply["expected_is_right"]:
                return
            raise
        answer = row.label["expected"]
        if not reply["expected_is_right"]:
            answer = set_cell(row.label, "expected", reply["answer"].strip(), row.table.columns)["expected"]
        if not answer:
            raise UnusableReplyError("It gives no answer.")
        challenger = f"model {self._model.name}"
        row.propose_answer(
            self._batch, answer, reply["rationale"].strip(), [evidence], strength=1, challenger=challenger
        )

    def _ask_about_claim(self, row: RowOutputs, sources: Sources, spellings: dict[ClaimOutcome, str]) -> None:
        """The claim is the row's `output` if it has one, and else its `input`."""
        *context, claim = (as_text(row.label[v]) for v in ("context", "input", "output") if row.label.get(v))
        found = verify_claim(self._model, sources, claim, "\n".join(context))
        agrees = found.verdict == _OUTCOMES[normalize_cell(row.label["expected"])]
        if not found.quotations:
            if agrees:
                return
            raise UnusableReplyError("It quotes nothing for or against the claim.")
        row.propose_answer(
            self._batch,
            row.label["expected"] if agrees else spellings.get(found.verdict, found.verdict),
            found.rationale or f"The sources leave the claim {found.verdict}.",
            [Evidence(source=quotation.source, text=quotation.text) for quotation in found.quotations],
            strength=1 if found.verdict == "inconclusive" else 2,
            challenger=f"verifier {self._model.name}",
        )


def _choose_runs(subject: CaseRuns) -> list[Run]:
    """One for each way of failing, and then one that passes, since a case and a run can be wrong together."""
    by_findings: dict[tuple[str, ...], Run] = {}
    for run, verdict in zip(subject.runs, subject.verdicts, strict=True):
        if verdict.verdict != "error":
            findings = tuple(f"{f.cause} {f.goal or f.tool} {f.differences}" for f in verdict.findings)
            by_findings.setdefault(findings, run)
    return [by_findings[findings] for findings in sorted(by_findings, key=lambda key: not key)][:_MAX_RUNS_SHOWN]


def _format_messages(run: Run) -> Iterator[tuple[str, str]]:
    """The place and the text of each message."""
    for number, message in enumerate(run.messages, 1):
        text = message["content"] or ""
        if message["role"] == "tool" and len(text) > _MAX_RESULT_LENGTH:
            text = f"{text[:_MAX_RESULT_LENGTH]}…"
        functions = (call["function"] for call in message.get("tool_calls", ()))
        calls = (f"{function['name']}({function['arguments']})" for function in functions)
        yield f"message {number} ({message['role']})", " ".join([text, *calls]).strip()


def _verify_quotation(reply: Mapping[str, Any], texts: Mapping[str, str]) -> Evidence:
    quotation = reply["quotation"].strip(' \n"“”')
    source = next((source for source, text in texts.items() if contains_quotation(text, quotation)), None)
    if source is None:
        raise UnusableReplyError(f'Its quotation "{quotation}" does not appear in what the model was shown.')
    if not reply["rationale"].strip():
        raise UnusableReplyError("It gives no rationale.")
    return Evidence(source=source, text=quotation)


def _apply_own_change(subject: CaseRuns, reply: Mapping[str, Any]) -> Label:
    try:
        after = set_goal_value(subject.label, reply["place"], reply["value"])
        parse_case(after, subject.name, subject.name)
    except InputError as error:
        raise UnusableReplyError(str(error)) from None
    if not describe_case_change(subject.label, after):
        raise UnusableReplyError("It changes nothing.")
    return after


def _collect_outcome_spellings(rows: Sequence[RowOutputs]) -> dict[ClaimOutcome, str]:
    """The table's own word for each outcome. Raises `InputError` if it is not a table of claims."""
    spellings: dict[ClaimOutcome, str] = {}
    for row in rows:
        if (outcome := _OUTCOMES.get(normalize_cell(row.label["expected"]))) is None:
            raise InputError(
                f"{row.table.path}: the row {row.name!r} expects {as_text(row.label['expected'])!r}. To check claims "
                "against --sources, every row must expect supported, contradicted or inconclusive (or true or false)."
            )
        if not (row.label.get("output") or row.label.get("input")):
            raise InputError(f"{row.table.path}: the row {row.name!r} has no claim. Name it with --map input=COLUMN.")
        spellings.setdefault(outcome, row.label["expected"])
    return spellings
