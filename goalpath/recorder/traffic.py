"""What the proxy saw of one request."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from goalpath.formats.wire import Request
from goalpath.recorder.bodies import Body

Asked = tuple[Request, Callable[[str], str]]
"""A request as it was read, and what takes its credentials out of a text."""


@dataclass(slots=True, repr=False)
class Traffic:
    """Filled in as the bytes pass. It holds credentials, and is never stored."""

    method: str
    path: str
    query: str
    headers: Mapping[str, str]
    request: Body
    response: Body = field(default_factory=Body)
    status: int = 0
    broke: str | None = "the client hung up, or the recording ended"
    """Why the response did not come to its end."""
    asked: Asked | None = None
    seen: bool = False
    started: float = field(default_factory=time.time)

    @property
    def refused(self) -> bool:
        return self.status >= 300
