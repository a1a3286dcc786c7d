import pytest

from goalpath import score_run
from goalpath.distill.case import distill
from goalpath.llm.client import connect
from tests.builders import call, reply, run, user
from tests.scripted_model import ScriptedModel, Status


def refund(number="R-77"):
    return run(
        user("Refund my order, and what is the refund's number?"),
        reply("Gladly. Which order?"),
        user("O-4711"),
        call("refund_order", {"order_id": "O-4711"}, {"refund": number}),
        reply(f"It is {number}."),
    )


def case_by(answer):
    with ScriptedModel(answer, {"answers": [], "free_arguments": []}) as server:
        return distill(refund(), model=connect("openai/scripted", api_base=server.url))


def test_the_plain_story_contains_every_turn_with_its_question():
    assert distill(refund()).story.endswith('When asked "Which order?", you say: "O-4711"')


def test_a_model_writes_the_story():
    case = case_by({"story": "You want a refund of O-4711, and its number."})
    assert case.story == "You want a refund of O-4711, and its number."
    assert score_run(case, refund("R-80")).verdict == "pass"


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (Status(401), "model failed"),
        ({"story": "You want a refund."}, "left out O-4711"),
        ({"story": "You want 250 back for O-4711."}, "made up 250"),
    ],
)
def test_a_models_failure_falls_back_to_the_plain_story(answer, why):
    case = case_by(answer)
    assert case.story == distill(refund()).story
    assert why in case.goalpath.origin.notes[0]
