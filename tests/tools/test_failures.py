import pytest

from goalpath.tools.failures import call_failed
from goalpath.trajectory import timeline
from tests.builders import call


def failed(tool, result, arguments=None):
    return call_failed(timeline(call(tool, arguments, result))[0], {})


@pytest.mark.parametrize(
    "result",
    [
        "Error: no such seat",
        "Customer not found.",
        "Seat is not available.",
        "Cannot book with this card.",
        "Buchung fehlgeschlagen.",
        "No se pudo reservar.",
        "false",
        {"status": "rejected"},
        {"status": 409},
        {"success": False, "id": "B-1"},
        {"booked": False},
        {"id": None, "state": "REJECTED", "validationErrors": ["The cabin is full"]},
        {"state": "FAILED", "reason": "CREDIT_LIMIT"},
        {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": "conflict"}]},
        {"estado": "rechazada"},
        {"erfolg": False, "fehler": "System nicht erreichbar"},
        {"message": "Insufficient funds"},
        {"errorCode": "E7", "errorMessage": "Booking unsuccessful"},
        {"code": 200, "msg": "failed to book the seat"},
        {"errorMessages": [], "errors": {"seat": "It is taken."}},
        {"errorCode": "E06", "errorSummary": "Access is limited"},
        {"data": {"bookSeat": {"seat": None, "userErrors": [{"message": "Too late"}]}}},
        {"content": [{"type": "text", "text": '{"success": false}'}], "isError": False},
        {"exit_code": 1, "output": "waiting for the condition"},
    ],
)
def test_a_refused_write_failed(result):
    assert failed("book_seat", result)


@pytest.mark.parametrize(
    "result",
    [
        "Booked. Only 2 seats remain.",
        "204 No Content",
        {"returnCode": 200},
        {"id": "B-1", "state": "declined"},
        {"resourceType": "OperationOutcome", "issue": [{"severity": "information", "code": "informational"}]},
        {"content": [{"type": "text", "text": "No conflicts. Seat 12A is yours."}], "isError": False},
        "Seat 12A; changes are not allowed.",
        {"status": "ok", "errors_retried": 2},
        {"errorCode": "0", "errorMessage": "success"},
        {"data": {"bookSeat": {"seat": {"id": "12A"}, "userErrors": []}}},
        {"booking": "B-1", "last_error": "The first card was declined"},
        {"content": [{"type": "text", "text": '{"seat": "12A"}'}], "isError": False},
        "HTTP/1.1 204 No Content",
        {"status": 204, "message": "No Content"},
        {"errorCode": "0000", "errorMessage": "Operation successful"},
        {"ErrorCode": 0, "ErrorMessage": "Booked."},
        {"error_code": "NO_ERROR", "message": "Seat booked"},
        {"result": {"id": "B-1"}, "errorCode": "00"},
        {"exit_code": 0, "output": "0 errors"},
        "Seat 12A is yours with no fee",
        "Paid without errors",
        "Booked, but the receipt could not be sent.",
        {"status": "pending", "error": None},
        {"success": True, "message": "No meal was chosen."},
    ],
)
def test_a_write_that_went_through_did_not_fail(result):
    assert not failed("book_seat", result)


def test_a_status_that_the_call_asked_for_is_no_failure():
    assert not failed("reject_claim", {"status": "rejected"})
    assert not failed("set_status", {"status": "failed"}, {"status": "failed"})


@pytest.mark.parametrize("result", [{"id": "P-1", "status": "failed"}, "Error rate is 2%", "No payments were found."])
def test_a_read_may_describe_a_failure(result):
    assert not failed("get_payment", result)
