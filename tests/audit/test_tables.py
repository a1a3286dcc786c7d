import csv
import json

import openpyxl
import pytest

from goalpath import (
    InputError,
    audit_challenge,
    audit_export,
    audit_log,
    audit_propose,
    audit_restore,
    audit_review,
    audit_rule,
    grade,
)
from tests.grader.tables import data_of, table
from tests.scripted_embedder import ScriptedEmbedder
from tests.scripted_model import ScriptedModel

MAPPING = {"input": "Question", "expected": "Answer"}
ROWS = [["Capital of Norway?", "Bergen", "ana"], ["Capital of Peru?", "Lima", "bo"], ["Capital of Mali?", "Bamako", ""]]


class Sheet:
    """A workbook that is wrong about Norway, with two outputs for each question."""

    def __init__(self, root):
        self.path = root / "key.xlsx"
        self.save(ROWS)
        answers = zip((row[0] for row in ROWS), ("Oslo", "Lima", "Bamako"), strict=True)
        self.outputs = table(root / "outputs.csv", "input output", *list(answers) * 2)

    def save(self, rows, header=("Question", "Answer", "Owner")):
        book = openpyxl.Workbook()
        for row in (header, *rows):
            book.active.append(row)
        book.save(self.path)

    def challenges(self, **options):
        return audit_challenge(self.path, self.outputs, **{"mapping": MAPPING} | options).challenges

    def rule(self, challenge, accept=True, **options):
        return audit_rule(self.path, challenge.id, accept=accept, by="ana", reason="See the atlas.", **options)

    def norway(self, **options):
        """What `grade` expects there, and the version that it names."""
        grades = grade(self.outputs, "exact_match", reference=self.path, **{"mapping": MAPPING} | options)
        return grades.rows[0].expected, grades.dataset_version


@pytest.fixture
def sheet(tmp_path):
    return Sheet(tmp_path)


def test_a_ruling_shows_in_grades_and_leaves_the_workbook_alone(sheet):
    original = sheet.path.read_bytes()
    [challenge] = sheet.challenges()
    assert sheet.norway() == ("Bergen", 1)
    scores = sheet.rule(challenge).scores
    assert (scores.before.passed, scores.after.passed) == (4, 6)
    assert (sheet.norway(), sheet.norway(dataset_version=1)) == (("Oslo", 2), ("Bergen", 1))
    audit_restore(sheet.path, 1, by="ana", reason="To compare.")
    assert sheet.norway() == ("Bergen", 3) and sheet.path.read_bytes() == original


def test_a_ruling_outlasts_sorting_new_rows_and_a_renamed_column(sheet):
    sheet.rule(*sheet.challenges())
    sheet.save([["Capital of Chad?", "N'Djamena", ""], *reversed(ROWS)])
    assert sheet.norway() == ("Oslo", 3)
    sheet.save(ROWS, header=("Question", "Gold", "Owner"))
    with pytest.raises(InputError, match="--map"):
        audit_log(sheet.path)
    assert sheet.challenges(mapping={"expected": "Gold"}) == ()
    assert sheet.norway(mapping=MAPPING | {"expected": "Gold"}) == ("Oslo", 4)


def test_a_ruling_on_one_column_is_not_laid_over_another(sheet):
    sheet.save([[*row[:2], "x"] for row in ROWS])
    sheet.rule(*sheet.challenges())
    assert sheet.norway(mapping=MAPPING | {"expected": "Owner"}) == ("x", 2)


def test_a_cell_edited_by_hand_outranks_a_ruling_and_is_logged(sheet):
    sheet.rule(*sheet.challenges())
    sheet.save([["Capital of Norway?", "Christiania", ""], *ROWS[1:]])
    assert sheet.norway() == ("Christiania", 3)
    assert audit_log(sheet.path).events[-1].changes[0].change == ('expected "Oslo" → "Christiania"',)


def test_sorting_the_outputs_is_no_new_evidence_but_a_further_output_is(sheet):
    sheet.rule(*sheet.challenges(), accept=False)
    table(sheet.outputs, "input output", ROWS[1][:2], *[(ROWS[0][0], "Oslo")] * 2)
    assert sheet.challenges() == ()
    table(sheet.outputs, "input output", *[(ROWS[0][0], "Oslo")] * 3)
    assert len(sheet.challenges()) == 1


def test_a_deleted_row_is_still_in_its_version(sheet):
    sheet.challenges()
    sheet.save(ROWS[1:])
    assert (sheet.norway(), sheet.norway(dataset_version=1)) == ((None, 2), ("Bergen", 1))


def test_an_export_has_every_column_and_no_formula(sheet, tmp_path):
    sheet.rule(*sheet.challenges(), values={"Answer": "=Oslo"})
    assert audit_export(sheet.path, tmp_path / "new.csv") == 1
    with (tmp_path / "new.csv").open(encoding="utf-8-sig") as stream:
        assert list(csv.reader(stream))[1:] == [["Capital of Norway?", "'=Oslo", "ana"], *ROWS[1:]]
    audit_export(sheet.path, tmp_path / "new.json")
    assert json.loads((tmp_path / "new.json").read_text())[0]["Answer"] == "=Oslo"
    with pytest.raises(InputError, match="never rewritten"):
        audit_export(sheet.path, sheet.path)


def test_rows_with_one_input_are_told_apart(tmp_path):
    path = table(tmp_path / "key.csv", "input expected", ("Why?", "a"), ("Why?", "b"))
    found = audit_propose(path, "Why? (2)", values={"expected": "c"}, evidence=["Page 3."], rationale="Typo.", by="bo")
    audit_rule(path, found.challenges[0].id, accept=True, by="ana", reason="So it is.")
    audit_export(path, tmp_path / "new.jsonl")
    assert [json.loads(line)["expected"] for line in (tmp_path / "new.jsonl").read_text().splitlines()] == ["a", "c"]


def test_a_ruling_cannot_change_what_identifies_a_row(sheet):
    with pytest.raises(InputError, match="identifies the row"):
        sheet.rule(*sheet.challenges(), values={"input": "Capital of"})


def test_probes_of_both_kinds_are_made_from_rows_and_change_none(sheet):
    sheet.challenges()
    items = audit_review(sheet.path, probes=0.65, sample=0).items
    probes = [sheet.rule(item).probe for item in items]
    assert set(probes) == {None, "false_challenge", "planted_error"}
    assert grade(sheet.outputs, "exact_match", reference=sheet.path, mapping=MAPPING).summary.passed == 6


def test_a_model_reads_a_row_and_its_output_and_replaces_the_explanation(tmp_path):
    path = table(tmp_path / "key.csv", "input expected explanation", ("What is 6 times 7?", "48", "Six eights"))
    outputs = table(tmp_path / "outputs.csv", "input output", ("What is 6 times 7?", "42"))
    reply = {"quotation": "6 times 7", "rationale": "Six sevens are 42.", "expected_is_right": False, "answer": "42"}
    with ScriptedModel(reply) as server:
        [challenge] = audit_challenge(path, outputs, model="openai/scripted", api_base=server.url).challenges
    assert data_of(server.requests[0])["outputs"] == ["42"]
    assert challenge.after == {"input": "What is 6 times 7?", "expected": "42", "explanation": "Six sevens are 42."}


def test_the_verifier_challenges_in_the_tables_words_unless_its_quotation_is_invented(tmp_path):
    (tmp_path / "fares.md").write_text("Basic fares are non-refundable. A bag costs 50 USD.")
    findings = {
        "Basic fares are refundable.": ("TRUE", "contradicted", "Basic fares are non-refundable."),
        "A bag costs 50 USD.": ("TRUE", "contradicted", "A bag costs 60 USD."),
        "A bag is free.": ("FALSE", "contradicted", "A bag costs 50 USD."),
    }
    path = table(tmp_path / "claims.csv", "input expected", *((claim, row[0]) for claim, row in findings.items()))

    def verifier(request):
        _, verdict, quotation = findings[data_of(request)["claim"]]
        return {"quotations": [{"source": "fares.md", "text": quotation}], "rationale": "See.", "verdict": verdict}

    with ScriptedModel(verifier) as server, ScriptedEmbedder() as embedder:
        models = {"model": "openai/scripted", "api_base": server.url, "embedder": "openai/words"}
        found = audit_challenge(path, sources=tmp_path / "fares.md", **models, embedder_api_base=embedder.url)
    [challenge] = found.challenges
    assert (challenge.case, challenge.after["expected"]) == ("Basic fares are refundable.", "FALSE")
    assert challenge.evidence[0].source == "fares.md" and "does not appear in fares.md" in found.notes[0]


def test_a_table_of_answers_is_not_taken_for_one_of_claims(sheet, tmp_path):
    with pytest.raises(InputError, match="must expect supported"):
        sheet.challenges(model="openai/scripted", sources=tmp_path)


def test_outputs_agree_whatever_their_letter_case_and_full_stop(tmp_path):
    key = table(tmp_path / "key.csv", "input expected", ("Capital?", "Bergen"))
    outputs = table(tmp_path / "out.csv", "input output", ("Capital?", "Oslo"), ("Capital?", "oslo."))
    [challenge] = audit_challenge(key, outputs).challenges
    assert challenge.after["expected"] == "Oslo"


def test_an_export_replaces_a_file_only_with_overwrite_and_never_the_table_or_its_ledger(cli, sheet):
    sheet.rule(*sheet.challenges())
    ledger = sheet.path.parent / ".audit" / "key.xlsx.jsonl"
    before = [path.read_bytes() for path in (sheet.outputs, sheet.path, ledger)]
    refused = cli("audit", "export", sheet.path, sheet.outputs)
    assert refused.exit_code == 2 and "--overwrite" in refused.stderr
    assert [cli("audit", "export", sheet.path, path, "--overwrite").exit_code for path in (sheet.path, ledger)] == [
        2,
        2,
    ]
    assert [path.read_bytes() for path in (sheet.outputs, sheet.path, ledger)] == before
    assert cli("audit", "export", sheet.path, sheet.outputs, "--overwrite").exit_code == 0
    assert "Owner" in sheet.outputs.read_text(encoding="utf-8")


def test_outputs_may_be_rows_in_memory_and_rows_with_too_few_are_named(sheet):
    found = audit_challenge(sheet.path, [{"input": ROWS[0][0], "output": "Oslo"}] * 2, mapping=MAPPING)
    assert found.challenges[0].after["expected"] == "Oslo"
    assert "2 of 3, such as 'Capital of Peru?'" in found.notes[0]


def test_outputs_that_agree_on_a_secret_do_not_put_it_in_the_ledger(sheet):
    key = "sk-" + "proj-" + "Zq7Lw2Xc9Vb4Nm1Kj8Hg5Fd3Sa6Po0Iu2Yt4Re"
    found = audit_challenge(sheet.path, [{"input": ROWS[0][0], "output": key}] * 2, mapping=MAPPING)
    assert found.challenges == () and "contains a secret" in found.notes[0]
    assert key not in (sheet.path.parent / ".audit" / "key.xlsx.jsonl").read_text()
