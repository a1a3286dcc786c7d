"""Reading the text of a document: plain text, Markdown, HTML or PDF."""

import io
import logging
from pathlib import Path

from goalpath.files.disk import read_bytes, read_text
from goalpath.schemas.errors import InputError

_TEXT_SUFFIXES = (".txt", ".md", ".markdown", ".rst", ".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml")
_BLOCKS = "p div br li tr dt dd h1 h2 h3 h4 h5 h6 title pre blockquote section article caption".split()


def read_document(path: Path) -> str:
    """Raises `InputError` unless all of its text can be read."""
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        return _read_pdf(path)
    if suffix in (".html", ".htm", ".xhtml"):
        return _read_html(path)
    if suffix in _TEXT_SUFFIXES:
        return read_text(path)
    raise InputError(f"{path}: is not text, Markdown, HTML or PDF. Convert it, or move it away.")


def _read_pdf(path: Path) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    data = read_bytes(path)
    try:
        pages = [(page.extract_text(), len(page.images)) for page in PdfReader(io.BytesIO(data)).pages]
    except Exception as error:  # A damaged file makes pypdf raise nearly anything.
        raise InputError(f"{path}: cannot be read as a PDF ({error}). Save it again, without a password.") from None
    has_text = any(text.strip() for text, _ in pages)
    for number, (text, images) in enumerate(pages, 1):
        if not text.strip() and (images or not has_text):
            raise InputError(f"{path}: page {number} has no text, and may be a scan. Run OCR on it, or remove it.")
    return "\n".join(text for text, _ in pages)


def _read_html(path: Path) -> str:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(read_text(path), "html.parser")
    for element in page.find_all([*_BLOCKS, "td", "th"]):
        gap = " " if element.name in ("td", "th") else "\n\n"
        element.insert_before(gap)
        element.insert_after(gap)
    if not (text := page.get_text().strip()):
        raise InputError(f"{path}: has no text, perhaps because a script loads it. Print the page to PDF.")
    return text
