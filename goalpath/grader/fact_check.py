"""Checking a factual claim against source documents, with quotations that are themselves checked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from goalpath.files.disk import StrPath, reading
from goalpath.files.documents import read_document
from goalpath.files.own_reports import is_own_report
from goalpath.files.reference import normalize_cell
from goalpath.grader.grades import Quotation, UngradableError
from goalpath.llm.embeddings import CachedEmbedder, Matrix, nearest
from goalpath.llm.model import Model, UnusableReplyError
from goalpath.llm.prompts import DATA_ONLY, TEXT_SCHEMA, build_prompt, enum_schema, object_schema
from goalpath.schemas.errors import InputError

ClaimOutcome = Literal["supported", "contradicted", "inconclusive"]

MAX_SEARCHES = 3
"""For one claim. The first is for the claim itself, and the others for the model's questions."""
PASSAGES_PER_SEARCH = 3
MAX_PASSAGE_LENGTH = 600

_QUESTION_PROMPT = (
    "You check a `claim` against documents. Read it in its `context`, if there is one. Reply in JSON with a "
    '"question" for the documents about a part of the claim that `passages` leave open, with names in place of '
    f'pronouns. Leave "question" empty if nothing is open. {DATA_ONLY}'
)
_VERDICT_PROMPT = (
    "You check a `claim` against `passages` alone. Read it in its `context`, if there is one. Reply in JSON with "
    '"quotations" copied word for word from the passages, each with its "source"; a "rationale" of one sentence; and '
    'a "verdict": "supported" if the quotations show all of the claim, "contradicted" if they show that a part is '
    f'false, else "inconclusive". {DATA_ONLY}'
)
_REST = f".{{0,{MAX_PASSAGE_LENGTH - 1}}}"
_PIECE = re.compile(
    rf"""\S{_REST}?(?:[.!?](?=\s)|[。！？]|(?=\n\s*\n)|\Z)  # a sentence or paragraph that fits in a passage
       | \S{_REST}(?=\n) | \S{_REST}(?=\s) | \S{{1,{MAX_PASSAGE_LENGTH}}}  # else lines, words or characters""",
    re.VERBOSE | re.DOTALL,
)
# A letter or digit of a script that separates its words by spaces.
_LETTER = r"[^\W_\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]"
_INSIDE_WORD_OR_NUMBER = re.compile(
    rf"(?<={_LETTER})(?=[-']?{_LETTER})|(?<={_LETTER}[-'])(?={_LETTER})|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)"
)
_NOT_A_DOCUMENT = re.compile(r"(?:^|/)\.|\.(?:css|js|woff2?|ttf|ico)$|_files/.*\.(?:png|jpe?g|gif|svg|webp)$")
_MARKDOWN_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
# Strike-through is not among these, since it changes the meaning.
_MARKDOWN_MARK = re.compile(
    r"^[ \t]*(?:(?:#+|>|[-*+])[ \t]+)+|`+|\*\*+|(?<!\w)[*_]+(?=\S)|(?<=\S)[*_]+(?!\w)|\\(?=[^\w\s])", re.MULTILINE
)


class Passage(NamedTuple):
    source: str
    """The document's path inside the folder."""
    text: str


@dataclass(frozen=True)
class SourceDocuments:
    """Documents, cut into passages and embedded."""

    documents: dict[str, str]
    passages: list[Passage]
    unreadable: list[str]
    """Why each of the other files could not be read."""
    vectors: CachedEmbedder
    matrix: Matrix

    def search(self, question: str, seen: Sequence[int] = ()) -> list[int]:
        """The positions of the passages that are most relevant to `question`, other than those `seen`."""
        return nearest(self.matrix, self.vectors.of([question])[0], PASSAGES_PER_SEARCH, seen)


class ClaimVerdict(NamedTuple):
    verdict: ClaimOutcome
    rationale: str
    quotations: tuple[Quotation, ...]
    """Each appears in its source. There is at least one, unless the verdict is `inconclusive`."""
    questions: tuple[str, ...]
    """What the model searched the sources for."""


class QuotationError(UnusableReplyError):
    """The model's answer has no quotation, or one that does not appear in its source."""


def load_sources(path: StrPath, vectors: CachedEmbedder) -> SourceDocuments:
    """Read one document, or those in a folder and below it."""
    documents, unreadable = {}, []
    for name, file in _list_documents(Path(path)).items():
        try:
            documents[name] = read_document(file)
        except InputError as error:
            unreadable.append(str(error))
    passages = [Passage(name, text) for name, document in documents.items() for text in _split_passages(document)]
    if not passages:
        raise InputError("\n".join(unreadable) or f"{path}: contains no text. Add text, Markdown, HTML or PDF files.")
    return SourceDocuments(documents, passages, unreadable, vectors, vectors.of([passage.text for passage in passages]))


def _list_documents(path: Path) -> dict[str, Path]:
    """Hidden files and web pages' assets are left out. So are goalpath's reports, which quote each claim."""
    with reading(path):
        path.stat()
        if not path.is_dir():
            return {path.name: path}
        files = {file.relative_to(path).as_posix(): file for file in sorted(path.rglob("*")) if file.is_file()}
    return {name: file for name, file in files.items() if not _NOT_A_DOCUMENT.search(name) and not is_own_report(file)}


def _split_passages(document: str) -> Iterator[str]:
    """Join whole sentences for as long as they fit."""
    start = end = 0
    for piece in _PIECE.finditer(document):
        if end and piece.end() - start > MAX_PASSAGE_LENGTH:
            yield " ".join(document[start:end].split())
            start = piece.start()
        end = piece.end()
    if end:
        yield " ".join(document[start:end].split())


def verify_claim(model: Model, sources: SourceDocuments, claim: str, context: str = "") -> ClaimVerdict:
    """Ask the model what the sources say about a claim. Raises `QuotationError`, or another `ModelError`.

    Raises `UngradableError` if any source could not be read, since that one might correct the others.
    """
    if sources.unreadable:
        more = f" Other unreadable sources: {len(sources.unreadable) - 1:,}." if sources.unreadable[1:] else ""
        raise UngradableError(f"A source is unreadable. {sources.unreadable[0]}{more}")
    seen = sources.search(f"{claim}\n{context}")
    questions: list[str] = []

    def gather_evidence() -> dict[str, Any]:
        passages = [sources.passages[position]._asdict() for position in seen]
        return {"claim": claim} | ({"context": context} if context else {}) | {"passages": passages}

    while len(questions) + 1 < MAX_SEARCHES and len(seen) < len(sources.passages):
        prompt = build_prompt(_QUESTION_PROMPT, gather_evidence() | {"already_asked": questions})
        question = model.ask(prompt, object_schema(question=TEXT_SCHEMA), max_tokens=100)["question"].strip()
        if not question or question in questions:
            break
        questions.append(question)
        seen += sources.search(question, seen)
    schema = _verdict_schema(sorted({sources.passages[position].source for position in seen}))
    reply = model.ask(build_prompt(_VERDICT_PROMPT, gather_evidence()), schema)
    quotations = tuple(Quotation(source=q["source"], text=q["text"].strip(' \n"“”')) for q in reply["quotations"])
    _check_quotations(reply["verdict"], quotations, sources)
    return ClaimVerdict(reply["verdict"], reply["rationale"].strip(), quotations, tuple(questions))


def _verdict_schema(source_names: Sequence[str]) -> dict[str, Any]:
    quotation = object_schema(source=enum_schema(*source_names), text=TEXT_SCHEMA)
    return object_schema(
        quotations={"type": "array", "items": quotation, "maxItems": 4},
        rationale=TEXT_SCHEMA,
        verdict=enum_schema(*get_args(ClaimOutcome)),
    )


def _check_quotations(verdict: ClaimOutcome, quotations: Sequence[Quotation], sources: SourceDocuments) -> None:
    rejected = f"The answer {verdict!r} was rejected"
    if not quotations and verdict != "inconclusive":
        raise QuotationError(f"{rejected}: it quotes no source.")
    for quotation in quotations:
        if not contains_quotation(sources.documents.get(quotation.source, ""), quotation.text):
            raise QuotationError(f'{rejected}: "{quotation.text}" does not appear in {quotation.source}.')


def contains_quotation(text: str, quotation: str) -> bool:
    """Whether these whole words appear in `text`, whatever their case, spacing and Markdown marks.

    "refundable" does not appear in "non-refundable", nor "200" in "1,200".
    """
    return _contains_words(text, quotation) or _contains_words(_strip_markdown(text), _strip_markdown(quotation))


def _strip_markdown(text: str) -> str:
    return _MARKDOWN_MARK.sub("", _MARKDOWN_LINK.sub(r"\1", text)).replace("|", " ")


def _contains_words(text: str, quotation: str) -> bool:
    document, words = normalize_cell(text), normalize_cell(quotation)
    return any(character.isalnum() for character in words) and any(
        not any(_INSIDE_WORD_OR_NUMBER.match(document, edge) for edge in match.span())
        for match in re.finditer(re.escape(words), document)
    )
