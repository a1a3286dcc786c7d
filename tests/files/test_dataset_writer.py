import json

import pytest

from goalpath import InputError, load_runs
from goalpath.distill.case import distill
from goalpath.distill.writer import UNKNOWN, DatasetWriter, name_from_opening, numbered_names
from tests.builders import call, reply, run, user

RUN = run(user("Pay the bill"), call("pay", {"amount": 5}), reply("Paid"), id="bill")


@pytest.fixture
def writer(tmp_path):
    return DatasetWriter(tmp_path)


@pytest.mark.parametrize("file", ["case", "run"])
def test_an_edit_or_deletion_of_either_file_is_found_and_reformatting_is_not(writer, file):
    case = distill(RUN)
    written = writer.save(RUN, case)
    assert written == writer.fingerprint_of(RUN, case) == writer.read_fingerprint("bill")
    path = getattr(writer, f"{file}_path")("bill")
    path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True), "utf-16")
    assert writer.find_change("bill", written) is None
    path.write_text(path.read_text("utf-16").replace("the bill", "my bill"))
    assert writer.find_change("bill", written) == f"{file}_edited"
    path.write_text("{half an edit")
    assert writer.find_change("bill", written) == f"{file}_edited"
    path.unlink()
    assert writer.find_change("bill", written) == "deleted"


def test_a_run_whose_hash_was_not_kept_may_have_any_content(writer):
    written = writer.save(RUN, distill(RUN))._replace(run=UNKNOWN)
    assert writer.find_change("bill", written) is None
    writer.run_path("bill").unlink()
    assert writer.find_change("bill", written) == "deleted"


def test_a_run_is_in_one_folder_depending_on_whether_it_has_a_case(writer, tmp_path):
    def files():
        return sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.json"))

    assert writer.find_change("bill", writer.save(RUN, None)) is None
    assert files() == ["runs-without-case/bill.json"]
    assert writer.find_free_name(numbered_names("bill")) == "bill-2"
    writer.save(RUN, distill(RUN))
    assert files() == ["cases/bill.json", "runs/bill.json"]
    assert load_runs(tmp_path)[0].case == "bill"


def test_no_case_is_left_without_its_run_when_the_run_cannot_be_written(writer):
    writer.runs_folder.write_text("a file in the way")
    with pytest.raises(InputError, match="cannot be written"):
        writer.add(distill(RUN), [RUN])
    assert not writer.case_path("bill").exists()


def test_a_conversation_is_named_by_the_users_first_words():
    assert name_from_opening(user("Where is order A_17, please? It is late")) == "where-is-order-a-17-please"
    assert name_from_opening(user("?!")) == "chat"
    assert "hunter" not in name_from_opening(user("my password is " + "hunter" + "2Blue"))
