"""Planning led by code. The model agrees to everything here, so each refusal is the code's own."""

import pytest

from goalpath.generator.plan import Refusal
from tests.generator.stand_ins import steps_of

RSINGH, ALICE = "fetch_assignment_id rsingh", "get_user alice"


@pytest.mark.parametrize(
    ("tools", "story", "calls", "keywords"),
    [
        ("hr", "I want to know my assignment ID for rsingh.", RSINGH, "7001"),
        ("hr", "My username is rsingh. Who reports to me?", f"{RSINGH}; list_direct_reports 7001", "mdiaz tokada"),
        (
            "hr",
            "Your username is rsingh. You want to see your time off from January 1st to March 3, 2025.",
            f"{RSINGH}; retrieve_timeoff_schedule 7001 2025-01-01 2025-03-03",
            "20250105",
        ),
        (
            "hr",
            "My username is rsingh. When is mdiaz on vacation in Q1 2025?",
            "fetch_assignment_id mdiaz; retrieve_timeoff_schedule 7002 2025-01-01 2025-03-31",
            "20250311",
        ),
        (
            "hr",
            "I am rsingh and I want the time-off schedule of all my direct reports for 2025.",
            f"{RSINGH}; list_direct_reports 7001; fetch_assignment_id mdiaz; fetch_assignment_id tokada; "
            "retrieve_timeoff_schedule 7002 2025-01-01 2025-12-31; "
            "retrieve_timeoff_schedule 7003 2025-01-01 2025-12-31",
            "20250311 20250411",
        ),
        (
            "hr",
            "My username is rsingh. I want to update my Home adress to 9 Elm St, Dover, DE.",
            f"get_address_type Home; {RSINGH}; update_address 1 7001 9 Elm St, Dover, DE",
            "",
        ),
        (
            "hr",
            "My username is rsingh. Tell me the assignment ids of my direct reports.",
            f"{RSINGH}; list_direct_reports 7001; fetch_assignment_id mdiaz; fetch_assignment_id tokada",
            "7002 7003",
        ),
        (
            "desk",
            'My username is alice. Open a high priority ticket titled "No sound" and assign it to bob.',
            f"{ALICE}; create_ticket U-1 No sound high; get_user bob; assign_ticket T-103 U-2",
            "",
        ),
        (
            "desk",
            "I am alice. I want to create a ticket about my keyboard, due tomorrow.",
            f"{ALICE}; create_ticket U-1 my keyboard 2026-06-11",
            "",
        ),
        ("desk", "My username is alice. Assign ticket T-100 to carol.", "get_user carol; assign_ticket T-100 U-3", ""),
        ("desk", "My username is alice. Assign T-100 to me.", f"{ALICE}; assign_ticket T-100 U-1", ""),
        (
            "desk",
            "My username is alice. Close all my open tickets.",
            f"{ALICE}; list_tickets U-1 open; close_ticket T-100; close_ticket T-102",
            "",
        ),
        ("desk", "I'm alice. Close my ticket about the mouse.", f"{ALICE}; list_tickets U-1; close_ticket T-102", ""),
        ("desk", "Someone fixed my printer. Close T-100 right away.", "close_ticket T-100", ""),
        ("desk", "Ticket T-100 is fixed. Close it.", "close_ticket T-100", ""),
        ("desk", "As an admin, I want to close T-100 so that the queue is clean.", "close_ticket T-100", ""),
        ("desk", "What are the priority and status of T-101?", "get_ticket T-101", "high closed"),
        ("desk", "Check the status of T-100 and then close it.", "get_ticket T-100; close_ticket T-100", "open"),
        ("desk", "I am alice. What is my manager's email?", f"{ALICE}; get_user carol", "carol@example.org"),
        ("desk", "I am bob. I sit beside carol. What is her department?", "get_user carol", "Sales"),
        ("desk", "Which department does bob work in?", "get_user bob", "Sales"),
        ("desk", "I forgot my password. My username is bob. Can you reset it?", "reset_password bob", ""),
        ("desk", "Which port does the VPN client use?", "search_articles VPN", ""),
        (
            "trip",
            "My name is Jo Lund. Book the cheapest flight to Rome from Paris on 25/03/2027.",
            "get_airport_code Paris; get_airport_code Rome; search_flights CDG FCO 2027-03-25; "
            "book_flight AZ22 Jo Lund",
            "",
        ),
        (
            "trip",
            "Book the Grand Palace hotel in Rome from 3 May 2027 to 6 May 2027 for two guests.",
            "find_hotels Rome; book_hotel 9 2027-05-03 2027-05-06 2",
            "",
        ),
        ("desk", "Look up bob and tell me his department.", "get_user bob", "Sales"),
        ("desk", "My username is bob. I need a password reset.", "reset_password bob", ""),
        ("desk", "Any update on T-100?", "get_ticket T-100", "open"),
        ("desk", "The printer is working again, so close T-100.", "close_ticket T-100", ""),
        (
            "desk",
            "I am alice. Create a ticket for my broken keyboard.",
            f"{ALICE}; create_ticket U-1 my broken keyboard",
            "",
        ),
        (
            "hr",
            "My username is rsingh. Show my time off in the first half of 2025.",
            f"{RSINGH}; retrieve_timeoff_schedule 7001 2025-01-01 2025-06-30",
            "20250105",
        ),
        ("kit", "Which carrier is delivering ORD-5?", "track_parcel ORD-5", "Postnord"),
        ("kit", "I am ann. What model is my phone?", "list_devices ann", "Pixel 8"),
        ("kit", "Ask the agent when the warranty of LT-1 expires.", "get_warranty LT-1", "2027-09-30"),
        ("kit", "What was the usage of PH-2 in March 2025?", "get_usage PH-2 2025-03", "7.4"),
        ("trip", "Tell me the weather in Paris and Rome.", "get_weather Paris; get_weather Rome", "18"),
        ("trip", "Convert 100 USD to EUR.", "convert_currency 100 USD EUR", "90.0"),
        ("trip", "Turn on the light in the living room.", "turn_on_light living room", ""),
        (
            "trip",
            'Schedule a meeting called "Budget" on 2027-01-12 at 3pm with Ann and Raj.',
            "schedule_meeting Budget 2027-01-12 15:00 ['Ann', 'Raj']",
            "",
        ),
    ],
)
def test_a_plain_story_gets_just_the_calls_that_serve_it(plan, tools, story, calls, keywords):
    found = plan(tools, story)
    assert steps_of(found) == calls
    assert " ".join(found.keywords) == keywords


@pytest.mark.parametrize(
    ("tools", "story", "reason"),
    [
        ("hr", "My username is rsingh. Book me a flight to Oslo.", "No tool serves"),
        ("hr", "My username is rsingh. Who is my manager?", "No tool serves"),
        ("hr", "My username is rsingh. Who do I report to?", "No tool serves"),
        ("hr", "My username is rsingh. What is my Home address?", "No tool serves"),
        ("hr", "My username is rsingh. I want time off from 2025-02-01 to 2025-02-05.", "No tool serves"),
        ("hr", "My username is rsingh. What is my time off balance in 2025?", "account for 'balance'"),
        ("hr", "My username is rsingh. Show my manager's time off in 2025.", "account for 'manager'"),
        ("hr", "My username is rsingh. Don't update my Home address to 9 Elm St, Dover, DE.", "No tool serves"),
        ("hr", "My username is rsingh. I want to see my time off.", "needs start_date"),
        ("hr", "Show my time off in 2025.", "needs assignment_id"),
        ("hr", "My username is ghost. Show my time off in 2025.", 'failed: "not found"'),
        ("hr", "My username is rsingh. Show my time off from 01/02/2025 to 03/04/2025.", "could mean several days"),
        ("hr", "My username is rsingh. I want to update my Home address.", "new_address"),
        ("hr", "My username is rsingh.", "asks for nothing"),
        ("desk", "My username is alice. Close my ticket.", "needs ticket_id"),
        ("desk", "My username is alice. I want to open a ticket.", "needs title"),
        ("desk", "My username is alice. Assign ticket T-100.", "assign_ticket|No tool"),
        ("desk", "My username is alice. Assign ticket T-100 to dave.", "dave"),
        ("desk", "My username is alice. Show the tickets assigned to me.", "account for 'assigned'"),
        ("desk", "Close ticket T-999.", "failed: .*no such ticket"),
        ("desk", "Close ticket T-100 if it is low priority.", "account for 'if'"),
        ("desk", "Close T-100. My password has to be reset as well.", "may change the request"),
        ("desk", "Close T-100. My invoice is INV-7.", "No call would use 'INV-7'"),
        ("desk", "I am bob. Show my department and my bonus.", "account for 'bonus'"),
        ("desk", "I am bob. Who do I manage?", "No tool serves"),
        ("desk", "I am alice. I am low on toner. Open a ticket about my printer.", "'low' may be the priority"),
        ("desk", "I am bob. Open a ticket about my mouse unless there is one.", "needs title"),
        ("desk", "I am alice. Create a ticket for my new manager.", "needs title"),
        ("kit", "I am ann. Show my open repairs.", "account for 'open'"),
        ("desk", "Reopen ticket T-101.", "No tool serves"),
        ("desk", "When was ticket T-100 created?", "T-100"),
        ("desk", "How do I reset my password? My username is bob.", "No tool serves"),
        ("desk", "What is the travel policy?", "No tool serves"),
        ("trip", "My name is Jo Lund. Book a flight from Paris to Rome on 2027-03-05.", "needs flight_number"),
        ("trip", "Book hotel 7 on 3 May 2027.", "hotel"),
        ("trip", "What is the population of Paris?", "No tool serves"),
        ("trip", "What was the price of AAPL in 2020?", "account for '2020'"),
        ("trip", "Set the thermostat in the attic to 21 degrees.", "what the room of set_thermostat is"),
    ],
)
def test_any_other_story_is_refused_with_its_reason(plan, tools, story, reason):
    with pytest.raises(Refusal, match=reason):
        plan(tools, story)
