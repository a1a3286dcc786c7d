"""Whether a model can be left to plan, and to judge a plan.

A weak model approves whatever it is shown, so its review would be worth nothing. Before any story, it gets one short
test of the skills that planning takes. Chance alone does not pass it.
"""

from goalpath.generator.questions import object_of
from goalpath.llm.model import Model
from goalpath.llm.replies import UnusableReplyError

TEST = """Tools: find_member(email), list_loans(member_id), renew_loan(loan_id, days), return_book(loan_id)
Loans: L-4 Emma, due 9 May. L-7 Dune, due 2 May. L-9 Ulysses, due 20 May.
first_tool: which tool comes first for "I am jo@example.org, renew my loan of Emma"?
loan_id, days: the arguments for "renew the loan that is due soonest by three weeks".
can_reserve: can these tools reserve a book?
is_right: does renew_loan(L-9, 7) serve "give Ulysses back"?"""
RIGHT_ANSWERS = {"first_tool": "find_member", "loan_id": "L-7", "days": 21, "can_reserve": False, "is_right": False}


def can_plan(model: Model) -> bool:
    types = {str: "string", int: "integer", bool: "boolean"}
    schema = object_of({key: {"type": types[type(value)]} for key, value in RIGHT_ANSWERS.items()})
    try:
        answers = model.ask([{"role": "user", "content": TEST}], schema, max_tokens=100)
    except UnusableReplyError:
        return False
    return answers | {"first_tool": answers["first_tool"].partition("(")[0]} == RIGHT_ANSWERS
