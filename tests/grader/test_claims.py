import pytest

from goalpath import InputError, grade
from goalpath.grader.fact_check import (
    MAX_PASSAGE_LENGTH,
    MAX_SEARCHES,
    QuotationError,
    contains_quotation,
    load_sources,
    verify_claim,
)
from goalpath.llm.client import connect
from goalpath.llm.embeddings import CachedEmbedder
from tests.grader.tables import data_of, table
from tests.scripted_embedder import WordEmbedder
from tests.scripted_model import ScriptedModel

FARES = "Basic fares are non-refundable.\nA change costs 1,200 USD,\nand Ada's team may waive it."


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "sources"
    (folder / "policy").mkdir(parents=True)
    (folder / "policy" / "fares.md").write_text(FARES)
    return folder


@pytest.fixture
def load(tmp_path, folder):
    return lambda: load_sources(folder, CachedEmbedder(WordEmbedder(), tmp_path / "vectors"))


def answer(verdict, *quotations, source="policy/fares.md"):
    return {"quotations": [{"source": source, "text": q} for q in quotations], "rationale": "See.", "verdict": verdict}


def verified(sources, *script, claim="Basic fares are refundable."):
    with ScriptedModel(*script) as server:
        return verify_claim(connect("openai/scripted", api_base=server.url), sources, claim, "Fares"), server.requests


def test_a_question_finds_a_passage_that_the_claim_alone_does_not(folder, load):
    for n in range(9):
        (folder / f"{n}.txt").write_text(f"The waiver chief sits in Oslo says rumour {n}.")
    (folder / "staff.txt").write_text("Ada works from Lima.")
    script = {"question": "Where is it that Ada works from?"}, {"question": ""}
    found, requests = verified(
        load(),
        *script,
        answer("contradicted", "Ada works from Lima", source="staff.txt"),
        claim="The waiver chief sits in Oslo",
    )
    first, _, last = ([passage["source"] for passage in data_of(request)["passages"]] for request in requests)
    assert "staff.txt" not in first and "staff.txt" in last and len(set(last)) == len(last)
    assert (found.verdict, found.questions) == ("contradicted", ("Where is it that Ada works from?",))
    assert data_of(requests[0])["context"] == "Fares"


def test_the_questions_come_to_an_end(folder, load):
    for n in range(20):
        (folder / f"{n}.txt").write_text(f"Note {n}.")
    found, requests = verified(load(), {"question": "Who?"}, {"question": "Why?"}, answer("inconclusive"))
    assert (found.verdict, len(requests)) == ("inconclusive", MAX_SEARCHES)


@pytest.mark.parametrize("words", ["basic fares are non-refundable", "1,200 USD, and Ada’s team", '"A change costs"'])
def test_a_quotation_may_differ_in_case_line_breaks_and_quotation_marks(load, words):
    assert verified(load(), answer("contradicted", words))[0].verdict == "contradicted"


@pytest.mark.parametrize(
    "quotations",
    [
        ["Basic fares are refundable."],
        ["refundable"],
        ["A change costs 1"],
        ["200 USD"],
        ["Basic fares are", "Changes are free."],
        ["."],
        [],
    ],
)
def test_a_quotation_that_does_not_appear_in_its_source_is_rejected(load, quotations):
    with pytest.raises(QuotationError, match="'supported' was rejected"):
        verified(load(), answer("supported", *quotations))


def test_a_quotation_from_another_document_is_rejected(folder, load):
    (folder / "other.txt").write_text("Nothing here.")
    with pytest.raises(QuotationError, match=r"does not appear in other\.txt"):
        verified(load(), answer("contradicted", "Basic fares are non-refundable.", source="other.txt"))


@pytest.mark.parametrize(
    "document", ["A short sentence. " * 200, "word " * 999, "x" * 2000, "これは文です。" * 300, "a,b\n" * 999]
)
def test_passages_are_short_and_lose_nothing(folder, load, document):
    (folder / "policy" / "fares.md").write_text(document, encoding="utf-8")
    passages = [passage.text for passage in load().passages]
    assert max(map(len, passages)) <= MAX_PASSAGE_LENGTH + 1
    assert "".join("".join(passages).split()) == "".join(document.split())


def test_a_folder_without_text_is_refused(folder, load):
    (folder / "policy" / "fares.md").write_text(" ")
    with pytest.raises(InputError, match="contains no text"):
        load()


def test_as_a_template_only_a_supported_claim_passes_and_a_false_quotation_is_an_error(tmp_path, folder):
    claims = table(tmp_path / "claims.csv", "claim", *[(f"Claim {n}",) for n in range(4)])
    script = answer("supported", "A change"), answer("contradicted", "Basic fares"), answer("inconclusive")
    with ScriptedModel(*script, answer("supported", "Made up")) as server:
        options = {"judge": "openai/scripted", "api_base": server.url, "sources": folder}
        grades = grade(claims, "verify_claim", mapping={"output": "claim"}, **options)
    assert [row.verdict for row in grades.rows] == ["pass", "fail", "fail", "error"]
    assert grades.rows[1].reason == 'Contradicted. See. policy/fares.md: "Basic fares"'
    assert grades.rows[0].quotations[0].text == "A change"


def test_an_earlier_report_among_the_sources_is_not_evidence(tmp_path, folder, load):
    grade(table(tmp_path / "out.csv", "output expected", ("a", "b")), "exact_match", output_dir=folder / "report")
    sources = load()
    assert (list(sources.documents), sources.unreadable) == (["policy/fares.md"], [])


def write_pdf(path, text):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def dictionary(**items):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in items.items()})

    writer, content = PdfWriter(), DecodedStreamObject()
    page = writer.add_blank_page(400, 200)
    font = dictionary(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = dictionary(Font=dictionary(F1=font))
    content.set_data(f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET".encode())
    page.replace_contents(content)
    writer.write(path)


def test_pdf_and_html_are_read(folder, load):
    write_pdf(folder / "update.pdf", "Since May a change costs 90 USD.")
    page = "<style>p{}</style><script>x=1</script><p>Bags are <b>fr</b>ee &amp; fine.</p><table><td>Pet</td><td>50</td>"
    (folder / "bags.html").write_text(page)
    (folder / "site.css").write_text("p{}")
    sources = load()
    assert sources.documents["bags.html"].split() == "Bags are free & fine. Pet 50".split()
    found, _ = verified(sources, answer("contradicted", "a change costs 90 USD", source="update.pdf"))
    assert found.verdict == "contradicted"


@pytest.mark.parametrize("name", ["damaged.pdf", "blank.pdf", "update.docx"])
def test_a_source_that_cannot_be_read_makes_the_result_an_error(tmp_path, folder, name):
    if name == "blank.pdf":
        write_pdf(folder / name, "")
    else:
        (folder / name).write_bytes(b"%PDF")
    claims = table(tmp_path / "claims.csv", "output", ("A change costs 1,200 USD",))
    with ScriptedModel(answer("supported", "A change costs 1,200 USD")) as server:
        [row] = grade(claims, "verify_claim", judge="openai/scripted", api_base=server.url, sources=folder).rows
    assert row.verdict == "error" and name in row.reason


@pytest.mark.parametrize(
    ("document", "quotation", "appears"),
    [
        ("Fares are **not** refundable.", "Fares are not refundable", True),
        ("Fares are not refundable.", "Fares are *not* `refundable`", True),
        ("## Bags\n- See [the list](bags.md) first", "Bags See the list first", True),
        ("| Pet | 50 |", "Pet 50", True),
        ("Fares are **non-**refundable.", "are refundable", False),
        ("It costs 2*3 USD", "It costs 23 USD", False),
        ("It costs ~~90~~ 50", "It costs 90", False),
    ],
)
def test_a_quotation_may_differ_in_markdown_marks(document, quotation, appears):
    assert contains_quotation(document, quotation) is appears
