"""Which other look-ups may stand for the one that an answer rests on."""

from tests.builders import call, user
from tests.distill.transfer import verdict


def test_a_list_that_only_names_a_record_does_not_stand_for_its_look_up():
    asked = user("Has patient P-48213 any allergies?")
    opening = asked + call("get_allergies", {"patient": "P-48213"}, [])
    other = asked + call("list_patients", {}, [{"id": "P-48213", "name": "Lee"}])
    assert verdict(opening, "No.", "No.", other_opening=other) == "fail"


def test_the_search_that_supplied_an_id_does_not_stand_for_the_read_that_used_it():
    search = user("Do we have enough bolts for 400?") + call("search_items", {"text": "bolts"}, [{"sku": "BLT-M8"}])
    opening = search + call("get_stock", {"sku": "BLT-M8"}, {"sku": "BLT-M8", "available": 470})
    assert verdict(opening, "Yes, 470.", "Yes.") == "pass"
    assert verdict(opening, "Yes, 470.", "Yes.", other_opening=search) == "fail"


def test_a_word_that_the_user_wrote_with_accents_is_no_guess():
    asked = user("Cambia mi cita del padrón.")
    found = call("list_visits", {}, [{"id": "CP-4821", "kind": "padron"}])
    slots = call("list_slots", {"kind": "padron"}, [{"id": "H-30917"}])
    moved = call("move_visit", {"id": "CP-4821", "slot": "H-30917"})
    assert verdict(asked + found + slots + moved, "OK", "OK", other_opening=asked + slots + found + moved) == "pass"
