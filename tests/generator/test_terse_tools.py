"""Planning led by code, where names, descriptions and results say little."""

import pytest

from goalpath.generator.plan import Refusal
from tests.generator.stand_ins import Agreeable, generated, steps_of, weak

ANN = "My email is ann@example.org."
FOUND = "pupil_by_email ann@example.org"
LOANS = f"{FOUND}; list_loans 7"


@pytest.mark.parametrize(
    ("story", "calls", "keywords"),
    [
        ("Which room does lesson LS4X meet in?", "get_lesson LS4X", "Attic"),
        ("Which piece does lesson LS4X have?", "get_lesson LS4X", "BWV846"),
        ("What is the teacher of lesson LS4X called?", "get_lesson LS4X; get_teacher T-2", "Bo Sarkin"),
        ("What is the number for Ida Moss?", "find_teacher Ida Moss", "555-0177"),
        ("Who approved loan L-2?", "get_loan L-2", "Ida Moss"),
        ("Who is on call for the east wing?", "oncall east", "Bo Sarkin"),
        ("How many copies of find-parts are in production?", "app_status find-parts prod", "4"),
        ("Who are the composers of every easy score?", "catalogue easy; composers 31", "Petzold"),
        (f"{ANN} Show the titles of my courses.", f"{FOUND}; list_enrolments 7", "Harmony Choir"),
        (f"{ANN} What is the date of my aural exam?", f"{FOUND}; list_exams 7", "2027-04-12"),
        (
            f"{ANN} Show the expected return of each of my loans.",
            f"{LOANS}; get_loan L-1; get_loan L-2",
            "2027-05-03 2027-06-07",
        ),
        (
            "Show the courses of the pupil whose email is ann@example.org.",
            f"{FOUND}; list_enrolments 7",
            "Harmony Choir",
        ),
        ("Which courses do I take? ann@example.org", f"{FOUND}; list_enrolments 7", "Harmony Choir"),
        ("Got a note about lesson LS4X. Which room is it in?", "get_lesson LS4X", "Attic"),
        ("I don't know the building. Sorry to ask: which room is lesson LS4X in?", "get_lesson LS4X", "Attic"),
        ("Cancel lesson LS4X before someone waits for me.", "cancel_lesson LS4X", ""),
        ("Move lesson LS4X, with the start at 3pm.", "move_lesson LS4X 15:00", ""),
        (
            "Show the departure times of the buses from Dover to Deal.",
            "site_code Dover; site_code Deal; shuttles DOV DEA",
            "08:12",
        ),
        ("What is the fee of the tuner Dr Quill?", "find_tuner Quill", "80"),
        ("Show the stand-in of the tuner Dr Quill.", "find_tuner Quill", "Ames"),
        ("What is the year of Harbour at Dusk?", "piece_info Harbour at Dusk", "1911"),
        ("What is the expiry date of card K-9?", "card_info K-9", "2027-09-30"),
        ("I am planning a night out. List the concerts in Dover.", "list_concerts Dover", "Night Music Matinee"),
        (f"{ANN} Turn off my reminders.", f"{FOUND}; toggle_reminders 7 False", ""),
        (f"{ANN} Please enable my reminders.", f"{FOUND}; toggle_reminders 7 True", ""),
        ("Book a piano from 2027-10-04 to 2027-10-09.", "book_piano 2027-10-04 2027-10-09", ""),
        ("Add Tom Reed as a pupil.", "add_pupil Tom Reed", ""),
        ("I am abroad, so I'll have to call off lesson LS4X.", "cancel_lesson LS4X", ""),
        ("Cancel lesson LS4X, and let me know who approved loan L-2.", "cancel_lesson LS4X; get_loan L-2", "Ida Moss"),
        ("Which teacher does lesson LS4X have?", "get_lesson LS4X; get_teacher T-2", "Bo Sarkin"),
        ("Raise the tempo of lesson LS4X to 90.", "set_tempo LS4X 90", ""),
        ("Hi, ann@example.org here. Which courses do I take?", f"{FOUND}; list_enrolments 7", "Harmony Choir"),
        ("Mark loan L-1 as lost.", "set_loan_state L-1 Closed Lost", ""),
        (f"{ANN} Add a surcharge of $12.", f"{FOUND}; add_line 7 12", ""),
        (
            f"{ANN} Report me absent on 2027-03-02 because I missed the bus.",
            f"{FOUND}; report_absence 7 2027-03-02 missed_bus",
            "",
        ),
    ],
)
def test_a_story_gets_its_calls_and_the_value_that_it_asks_for(plan, story, calls, keywords):
    found = plan("studio", story)
    assert (steps_of(found), " ".join(found.keywords)) == (calls, keywords)


@pytest.mark.parametrize(
    "story",
    [
        f"{ANN} A friend has moved. Which town is he in?",
        "Mark loan L-1 as closed.",
        "I can't come. Please let lesson LS4X go.",
        "Bin my booking. Which room is lesson LS4X in?",
        "The term is over, so bin it. Which room is lesson LS4X in?",
        f"{ANN} I don't care about theory. What are my exams?",
        "Throw out my booking. Which room is lesson LS4X in?",
        "What is the level of card K-9?",
        "Raise the tempo of lesson LS4X by 10.",
        "Who are the managers of the juniors of Ida Moss?",
        f"{ANN} Switch the reminders on my phone.",
        f"{ANN} It was not illness. Report me absent on 2027-03-02.",
    ],
)
def test_a_near_miss_is_refused(plan, story):
    with pytest.raises(Refusal):
        plan("studio", story)


def test_a_wish_to_be_rid_of_something_does_not_make_it(plan):
    model, period = Agreeable("book_piano"), "from 2027-10-04 to 2027-10-09"
    assert steps_of(plan("studio", f"I want a piano {period}.", model)) == "book_piano 2027-10-04 2027-10-09"
    with pytest.raises(Refusal):
        plan("studio", f"I want a piano {period} off my list.", model)


def test_a_wish_is_a_motive_only_if_the_write_that_it_points_to_is_made(plan):
    model = Agreeable("cancel_lesson")
    assert steps_of(plan("studio", "I need no lesson. Cancel lesson LS4X.", model)) == "cancel_lesson LS4X"
    with pytest.raises(Refusal, match="I need no lesson"):
        plan("studio", "I need no lesson. Which room is lesson LS4X in?", model)


@pytest.mark.parametrize(
    ("story", "tool", "keyword"),
    [
        ("I want to practise next week. What is the expected return of loan L-1?", "get_loan", "2027-05-03"),
        (f"{ANN} How many hours have I practised this month?", "practice_this_month", "14"),
    ],
)
def test_a_relative_time_that_no_call_depends_on_leaves_the_keywords_in_the_case(tmp_path, story, tool, keyword):
    _, cases, _ = generated(tmp_path, "studio", story, weak(tool), variants=1)
    assert list(cases[0].goal_details[-1].keywords) == [keyword]
