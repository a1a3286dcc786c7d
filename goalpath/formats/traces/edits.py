"""Whether a call was changed between the model's request and its execution, as a human reviewer may do."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from goalpath.formats.messages import tool_call
from goalpath.formats.traces.attributes import ToolExecution
from goalpath.formats.traces.tree import read_tool_name
from goalpath.schemas.run import Function, ToolCall
from goalpath.text.values import parse

_SHORTENED = re.compile(r"\.\.\.|…|\*\*\*|redacted|scrubbed|truncated|\A<.*>\Z", re.IGNORECASE)


def find_edit(sent: ToolCall, execution: ToolExecution) -> Function | None:
    """The call as it ran, if it differs. Defaults that were filled in and types that were coerced are no difference."""
    name, asked, ran = sent["function"]["name"], parse(sent["function"]["arguments"]), execution.arguments
    if not isinstance(asked, dict):
        return None
    if isinstance(ran, str) and len(asked) == 1 and not re.search(r"[{[(=]", ran):
        [(key, value)] = asked.items()  # LangChain keeps only the value of a lone argument.
        ran = {key: ran if isinstance(value, str) else _coerce(ran)}
    if not isinstance(ran, dict):
        return None
    if read_tool_name(execution.span) and _are_unrelated(name, execution.tool):
        return tool_call(execution.tool, ran)["function"]
    # Without a key in common, the span has the arguments in some wrapper.
    return tool_call(name, ran)["function"] if asked.keys() & ran.keys() and _differs(asked, ran) else None


def _are_unrelated(one: str, other: str) -> bool:
    """A span may name a tool with a server's prefix, or in another style."""
    one, other = (re.sub(r"[\W_]", "", name.lower()) for name in (one, other))
    return one not in other and other not in one


def _differs(asked: Any, ran: Any) -> bool:
    if isinstance(asked, dict) and isinstance(ran, dict):
        return any(_differs(value, ran.get(key)) for key, value in asked.items())
    if isinstance(asked, list) and isinstance(ran, list):
        return len(asked) != len(ran) or any(map(_differs, asked, ran))
    if asked is None or ran is None:
        return asked is not None
    if isinstance(asked, dict | list) or isinstance(ran, dict | list) or _SHORTENED.search(str(ran)):
        return False
    if isinstance(asked, str) and asked.isdecimal() and isinstance(ran, str):
        return asked != ran  # Leading zeros count.
    return bool(_coerce(asked) != _coerce(ran))


def _coerce(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    for convert in (int, float):
        with suppress(ValueError):
            return convert(value)
    with suppress(ValueError):
        return datetime.fromisoformat(value).isoformat()
    return {"true": True, "false": False}.get(value.lower(), value)
