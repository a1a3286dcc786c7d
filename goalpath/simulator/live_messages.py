"""The messages in whatever a user's Python hands over."""

from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from goalpath.formats.langchain_messages import from_langchain
from goalpath.formats.logs import runs_in
from goalpath.schemas.errors import faults_of
from goalpath.schemas.run import Message, Run


def messages_in(value: Any) -> list[Message]:
    """From a message, a list of them or a state that holds one: dictionaries, or the objects of an SDK or LangChain.

    Raises `ValueError` for anything else.
    """
    if isinstance(value, dict) and "messages" in value:
        value = value["messages"]
    items = list(value) if isinstance(value, list | tuple) else [value]
    if odd := [item for item in items if not isinstance(item, dict | BaseModel)]:
        raise ValueError(f"{odd[0]!r:.60} is not a message")
    if any(hasattr(item, "lc_attributes") for item in items):
        return from_langchain(items)
    try:
        # As plain JSON, so that nothing is taken that could not be saved.
        plain = to_jsonable_python(
            [i if isinstance(i, dict) else i.model_dump(exclude_none=True) for i in items], fallback=str
        )
        return Run(**runs_in({"messages": plain})[0]).messages
    except ValidationError as error:
        raise ValueError(faults_of(error)[0].rstrip(".")) from None
