"""A folder of source documents: finding passages in it, and checking that a quotation stands in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from goalpath.grader.reference import plain
from goalpath.llm.vectors import Matrix, Vectors, nearest
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import StrPath, read_text, reading

SUFFIXES = (".txt", ".md", ".markdown", ".rst", ".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml")
PASSAGE = 600
"""The most characters in a passage."""
_PIECE = re.compile(
    rf"""\S.{{0,{PASSAGE - 1}}}?(?:[.!?](?=\s)|[。！？]|(?=\n\s*\n)|\Z)  # a sentence or paragraph
       | \S.{{0,{PASSAGE - 1}}}(?=\n) | \S.{{0,{PASSAGE - 1}}}(?=\s) | \S{{1,{PASSAGE}}}  # else lines, or words""",
    re.VERBOSE | re.DOTALL,
)
# A quotation may not start or end inside a word or a number: "refundable" does not stand in "non-refundable".
_LETTER = r"[^\W_\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]"
_INSIDE = re.compile(
    rf"(?<={_LETTER})(?=[-']?{_LETTER})|(?<={_LETTER}[-'])(?={_LETTER})|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)"
)


class Passage(NamedTuple):
    source: str
    """The document's path inside the folder."""
    text: str


@dataclass(frozen=True)
class Sources:
    documents: dict[str, str]
    passages: list[Passage]
    skipped: list[str]
    """Files that are not of a kind that is read."""
    vectors: Vectors
    matrix: Matrix

    def search(self, question: str, count: int, seen: Sequence[int] = ()) -> list[int]:
        """The positions of the passages that bear most on `question`, other than those `seen`."""
        return nearest(self.matrix, self.vectors.of([question])[0], count, seen)

    def hold(self, source: str, quotation: str) -> bool:
        """Whether these words stand in that document, whatever their case and spacing."""
        return stands_in(self.documents.get(source, ""), quotation)


def stands_in(text: str, quotation: str) -> bool:
    document, words = plain(text), plain(quotation)
    return any(character.isalnum() for character in words) and any(
        not (_INSIDE.match(document, found.start()) or _INSIDE.match(document, found.end()))
        for found in re.finditer(re.escape(words), document)
    )


def load_sources(path: StrPath, vectors: Vectors) -> Sources:
    """The text documents in a folder and below it, or one document, cut into passages and embedded."""
    path = Path(path)
    with reading(path):
        path.stat()
        files = {file.relative_to(path).as_posix(): file for file in sorted(path.rglob("*")) if file.is_file()}
    files = (
        {name: file for name, file in files.items() if "/." not in f"/{name}"} if path.is_dir() else {path.name: path}
    )
    documents = {name: read_text(file) for name, file in files.items() if file.suffix.lower() in SUFFIXES}
    passages = [Passage(name, text) for name, document in documents.items() for text in _passages(document)]
    if not passages:
        raise InputError(f"{path}: holds no text in {', '.join(SUFFIXES)} files. Save the sources as one of these.")
    skipped = [name for name in files if name not in documents]
    return Sources(documents, passages, skipped, vectors, vectors.of([passage.text for passage in passages]))


def _passages(document: str) -> Iterator[str]:
    """Runs of whole sentences, as long as they fit."""
    start = end = 0
    for piece in _PIECE.finditer(document):
        if end and piece.end() - start > PASSAGE:
            yield " ".join(document[start:end].split())
            start = piece.start()
        end = piece.end()
    if end:
        yield " ".join(document[start:end].split())
