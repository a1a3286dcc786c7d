"""The claim verifier as a challenger of a table whose rows are factual claims."""

from collections.abc import Sequence

from goalpath.audit.proposal import Harvest
from goalpath.audit.rows import Row
from goalpath.grader.claims import Support, verify_claim
from goalpath.grader.mapping import as_text
from goalpath.grader.reference import plain
from goalpath.grader.sources import Sources
from goalpath.llm.model import Model, UnusableReplyError
from goalpath.schemas.errors import InputError
from goalpath.versions.entries import Evidence

_WORDS: dict[Support, str] = {
    "supported": "supported, supports, true, yes, correct, pass, 1",
    "contradicted": "contradicted, contradicts, contradictory, refuted, refutes, false, no, incorrect, fail, 0",
    "inconclusive": "inconclusive, unknown, unverifiable, not enough info, nei",
}
_MEANINGS = {word: verdict for verdict, words in _WORDS.items() for word in words.split(", ")}


def spellings_in(rows: Sequence[Row]) -> dict[Support, str]:
    """The table's own word for each verdict. An `InputError` if it is no table of claims."""
    spellings: dict[Support, str] = {}
    for row in rows:
        if (verdict := _MEANINGS.get(plain(row.label["expected"]))) is None:
            raise InputError(
                f"{row.store.path}: the row {row.name!r} expects {as_text(row.label['expected'])!r}. To check claims "
                "against --sources, every row must expect supported, contradicted or inconclusive (or true or false)."
            )
        if not (row.label.get("output") or row.label.get("input")):
            raise InputError(f"{row.store.path}: the row {row.name!r} has no claim. Name it with --map input=COLUMN.")
        spellings.setdefault(verdict, row.label["expected"])
    return spellings


def argue_from_sources(
    row: Row, harvest: Harvest, model: Model, sources: Sources, spellings: dict[Support, str]
) -> None:
    """The claim is the row's `output` if it has one, and else its `input`."""
    *context, claim = (as_text(row.label[v]) for v in ("context", "input", "output") if row.label.get(v))
    found = verify_claim(model, sources, claim, "\n".join(context))
    agrees = found.verdict == _MEANINGS[plain(row.label["expected"])]
    if not found.quotations:
        if agrees:
            return
        raise UnusableReplyError("The verifier found nothing to quote for or against the claim, which is no evidence.")
    row.argue(
        harvest,
        row.label["expected"] if agrees else spellings.get(found.verdict, found.verdict),
        found.rationale or f"The sources leave the claim {found.verdict}.",
        [Evidence(source=quotation.source, text=quotation.text) for quotation in found.quotations],
        strength=1 if found.verdict == "inconclusive" else 2,
        challenger=f"verifier {model.name}",
    )
