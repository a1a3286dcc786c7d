"""A chat service with OpenAI's API. Its calls are read from its own model traffic, which passes the recorder."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from urllib.parse import urlsplit
from uuid import uuid4

import aiohttp

from goalpath.formats import openai_chat
from goalpath.formats.wire import Request
from goalpath.recorder import DEFAULT_PORT
from goalpath.recorder.observer import SESSION_HEADER
from goalpath.recorder.tap import Tap, tap
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Message
from goalpath.simulator.agents.agent import Agent, AgentError, Conversation, Scene, Show
from goalpath.simulator.agents.http import fetch, new_session, understanding
from goalpath.trajectory import Call, timeline

_ROUTE = "/chat/completions"


class Service(Agent):
    def __init__(self, url: str, recorder: Tap | None) -> None:
        parts = urlsplit(url)
        self.url = parts._replace(path=(parts.path.rstrip("/").removesuffix(_ROUTE) or "/v1") + _ROUTE).geturl()
        self.recorder = recorder
        self._passes_headers_on = False

    @property
    def one_at_a_time(self) -> bool:
        return self.recorder is not None and not self._passes_headers_on

    @asynccontextmanager
    async def conversation(self, scene: Scene) -> AsyncIterator[Conversation]:
        async with new_session() as session:
            yield _Thread(self, session, scene).conversation

    def traffic(self, tag: str, since: float) -> list[list[Message]]:
        """A turn's model traffic. It is told apart by time, until the service is seen to pass our headers on."""
        if self.recorder is None:
            return []
        tagged = self.recorder.conversations(session=tag, trace_id=tag, since=since, whole=False)
        if self._passes_headers_on:
            return tagged
        everything = self.recorder.conversations(since=since, whole=False)
        self._passes_headers_on = tagged == everything and any("tool_calls" in m for chat in tagged for m in chat)
        return everything


@contextmanager
def open_service(url: str, upstream: str | None, port: int | None) -> Iterator[Service]:
    if upstream is None and port is not None:
        raise InputError("--port is the recorder's. Add --upstream URL, the address of the service's model.")
    with nullcontext() if upstream is None else tap(upstream, port=port or DEFAULT_PORT) as recorder:
        yield Service(url, recorder)


class _Thread:
    def __init__(self, service: Service, session: aiohttp.ClientSession, scene: Scene) -> None:
        self._service = service
        self._session = session
        self._body = {"model": scene.agent or "agent"} | ({"context": scene.context} if scene.context else {})
        self._tag = uuid4().hex
        self._history: list[Message] = []
        remedy = (
            f"none of its model traffic reached the recorder. Set its model's base URL to {service.recorder.url}"
            if service.recorder
            else "its answers hold none. Record its model traffic with --upstream URL"
        )
        self.conversation = Conversation(self._send, blind=f"The agent's tool calls cannot be seen: {remedy}.")

    async def _send(self, text: str, show: Show) -> list[Message]:
        asked: Message = {"role": "user", "content": text}
        started = time.time()
        try:
            reply = await self._ask(asked)
        finally:
            traffic = self._service.traffic(self._tag, started)
            steps = [step for messages in traffic for step in _steps_in(messages)]
            for step in steps:
                show(step)
        if traffic or any("tool_calls" in message for message in reply):
            self.conversation.blind = None
        texts: list[Message] = [{"role": "assistant", "content": m["content"]} for m in reply if m["content"]]
        self._history += [asked, *texts]
        # Calls that the service reports itself were made before its text was written.
        reported: list[Message] = [m | {"content": None} for m in reply if "tool_calls" in m]
        return (steps or reported) + texts

    async def _ask(self, asked: Message) -> list[Message]:
        url, body = self._service.url, self._body | {"messages": [*self._history, asked]}
        headers = {SESSION_HEADER: self._tag, "traceparent": f"00-{self._tag}-{uuid4().hex[:16]}-01"}
        with understanding(url):
            events = await fetch(self._session, "POST", url, json=body, headers=headers)
            exchange = openai_chat.read(Request(_ROUTE, body), events)
            if exchange.failed:
                raise AgentError(f"The agent answered with an error: {events[-1].get('error')!s:.300}.")
            if not any("choices" in event for event in events):
                raise ValueError("it is no chat completion")
        return exchange.reply


def _steps_in(messages: list[Message]) -> list[Message]:
    """The calls and results. Only the service's own answer tells what text the user got."""
    calls = [event for event in timeline(messages) if isinstance(event, Call)]
    places = {call.message for call in calls} | {call.result_message for call in calls}
    return [
        message if message["role"] == "tool" else message | {"content": None}
        for place, message in enumerate(messages)
        if place in places
    ]
