"""Ask a model whether a row of a table is right: from its outputs, or from documents if the row is a claim."""

from collections.abc import Sequence

from goalpath.audit.case_challenger import find_quotation
from goalpath.audit.challenges import ChallengeBatch, EvidenceLevel, rank
from goalpath.audit.label_edits import set_cell
from goalpath.audit.table_challenger import RowOutputs
from goalpath.files.reference import as_text, normalize_cell
from goalpath.grader.fact_check import ClaimOutcome, SourceDocuments, verify_claim
from goalpath.llm.model import Model, UnusableReplyError
from goalpath.llm.prompts import DATA_ONLY, TEXT_SCHEMA, build_prompt, object_schema
from goalpath.schemas.errors import InputError
from goalpath.versions.entries import Evidence

_MAX_OUTPUTS_SHOWN = 3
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


def ask_about_row(model: Model, row: RowOutputs) -> ChallengeBatch:
    batch = ChallengeBatch()
    data = {"row": row.label, "outputs": list(dict.fromkeys(map(as_text, row.outputs.values())))[:_MAX_OUTPUTS_SHOWN]}
    reply = model.ask(build_prompt(_ROW_PROMPT, data), _ROW_REPLY)
    texts = {f"the row's {variable}": value for variable, value in row.label.items()} | dict(row.outputs)
    try:
        evidence = find_quotation(reply["quotation"], {source: as_text(value) for source, value in texts.items()})
    except InputError as error:
        if reply["expected_is_right"]:
            return batch
        raise UnusableReplyError(str(error)) from None
    answer, rationale = row.label["expected"], reply["rationale"].strip()
    if not reply["expected_is_right"]:
        answer = set_cell(row.label, "expected", reply["answer"].strip(), row.table.columns)["expected"]
    if not (answer and rationale):
        raise UnusableReplyError("It gives no answer or no rationale.")
    strength = rank(EvidenceLevel.POSSIBLE)
    row.propose_answer(batch, answer, rationale, [evidence], strength=strength, challenger=f"model {model.name}")
    return batch


def ask_about_claim(
    model: Model, sources: SourceDocuments, spellings: dict[ClaimOutcome, str], row: RowOutputs
) -> ChallengeBatch:
    """The claim is the row's `output` if it has one, and else its `input`."""
    batch = ChallengeBatch()
    *context, claim = (as_text(row.label[v]) for v in ("context", "input", "output") if row.label.get(v))
    found = verify_claim(model, sources, claim, "\n".join(context))
    agrees = found.verdict == _OUTCOMES[normalize_cell(row.label["expected"])]
    if not found.quotations:
        if agrees:
            return batch
        raise UnusableReplyError("It quotes nothing for or against the claim.")
    row.propose_answer(
        batch,
        row.label["expected"] if agrees else spellings.get(found.verdict, found.verdict),
        found.rationale or f"The sources leave the claim {found.verdict}.",
        [Evidence(source=quotation.source, text=quotation.text) for quotation in found.quotations],
        strength=rank(EvidenceLevel.POSSIBLE if found.verdict == "inconclusive" else EvidenceLevel.LIKELY),
        challenger=f"verifier {model.name}",
    )
    return batch


def collect_outcome_spellings(rows: Sequence[RowOutputs]) -> dict[ClaimOutcome, str]:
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
