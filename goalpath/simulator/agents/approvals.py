"""Putting a call that needs a person's approval to the user, and reading the answer."""

import re

from goalpath.formats.messages import assistant_messages
from goalpath.schemas.run import ToolCall
from goalpath.simulator.live_messages import format_message
from goalpath.text.negation import find_yes_or_no

_AGREEMENT = re.compile(
    r"\W*(?:(?:please|i)\s+)?(?:y|yes|yeah|yep|ok|okay|sure|approved?|confirm(?:ed)?|agreed?|accept|proceed"
    r"|go ahead|do it|(?<=please )do|ja|oui|sí|sì|sim)\b",
    re.IGNORECASE,
)
_RESERVATION = re.compile(
    r"\?|n['’]t\b|\b(?:no(?! problem| longer)|not|never|but|instead|except|only|unless|wait|actually)\b", re.IGNORECASE
)


def ask_for_approval(calls: list[ToolCall]) -> str:
    """The question for the user. It shows each call with its arguments."""
    shown = [line.text for message in assistant_messages(None, calls) for line in format_message(message)]
    return f"May I run {' and '.join(shown)}? Please confirm with yes or no."


def is_approval(answer: str) -> bool:
    """Whether the answer starts by agreeing, and has no reservation. "Yes, but only half" approves nothing."""
    return (find_yes_or_no(answer) == "yes" or bool(_AGREEMENT.match(answer))) and not _RESERVATION.search(answer)
