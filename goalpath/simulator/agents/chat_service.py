"""A chat service with OpenAI's API. Its calls are read from its own model traffic, which passes the recorder."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from urllib.parse import urlsplit
from uuid import uuid4

import aiohttp

from goalpath.formats import openai_chat
from goalpath.formats.wire import WireRequest
from goalpath.recorder import DEFAULT_PORT
from goalpath.recorder.background_proxy import BackgroundProxy, background_proxy
from goalpath.recorder.observer import SESSION_HEADER
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Message
from goalpath.schemas.usage import ModelUsage
from goalpath.simulator.agents.http_client import fetch_events, open_http_session, translate_parse_errors
from goalpath.simulator.agents.interface import Agent, AgentError, AgentSession, OnMessage, SessionOptions
from goalpath.simulator.spending import note_usage
from goalpath.simulator.user_code import shorten_error
from goalpath.trajectory import list_calls

_ROUTE = "/chat/completions"


class ServiceAgent(Agent):
    def __init__(self, url: str, recorder: BackgroundProxy | None) -> None:
        parts = urlsplit(url)
        self.url = parts._replace(path=(parts.path.rstrip("/").removesuffix(_ROUTE) or "/v1") + _ROUTE).geturl()
        self.recorder = recorder
        self._forwards_headers = False

    @property
    def allows_overlap(self) -> bool:
        return self.recorder is None or self._forwards_headers

    @asynccontextmanager
    async def open_session(self, options: SessionOptions) -> AsyncIterator[AgentSession]:
        async with open_http_session(self.url) as http:
            yield _ServiceSession(self, http, options)

    def read_traffic(self, session_id: str, since: float) -> list[list[Message]]:
        """Return a turn's model traffic. It is selected by time, until the service is seen to forward our headers."""
        if self.recorder is None:
            return []
        tagged = self.recorder.conversations(
            session=session_id, trace_id=session_id, since=since, include_earlier=False
        )
        if self._forwards_headers:
            return tagged
        everything = self.recorder.conversations(since=since, include_earlier=False)
        self._forwards_headers = tagged == everything and any("tool_calls" in m for chat in tagged for m in chat)
        return everything

    def read_usage(self, session_id: str, since: float) -> tuple[ModelUsage, ...]:
        own = session_id if self._forwards_headers else None
        return (self.recorder and self.recorder.usage(session=own, trace_id=own, since=since)) or ()


@contextmanager
def open_service_agent(url: str, upstream: str | None, port: int | None) -> Iterator[ServiceAgent]:
    if upstream is None and port is not None:
        raise InputError("--port is the recorder's port. Add --upstream URL, the address of the service's model.")
    with nullcontext() if upstream is None else background_proxy(upstream, port=port or DEFAULT_PORT) as recorder:
        yield ServiceAgent(url, recorder)


class _ServiceSession(AgentSession):
    def __init__(self, service: ServiceAgent, http: aiohttp.ClientSession, options: SessionOptions) -> None:
        self._service = service
        self._http = http
        context = {"context": options.context} if options.context else {}
        self._body = {"model": options.agent_name or "agent"} | context
        self._session_id = uuid4().hex
        self._history: list[Message] = []
        self._has_requested_calls = False
        remedy = (
            f"none of its model traffic reached the recorder. Set its model's base URL to {service.recorder.url}"
            if service.recorder
            else "its answers contain none. Record its model traffic with --upstream URL"
        )
        self.hidden_calls_reason = f"The agent's tool calls cannot be seen: {remedy}."

    async def send(self, text: str, on_message: OnMessage) -> list[Message]:
        request: Message = {"role": "user", "content": text}
        started = time.time()
        try:
            reply, awaits_results = await self._post(request)
        finally:
            traffic = self._service.read_traffic(self._session_id, started)
            for usage in self._service.read_usage(self._session_id, started):
                note_usage(usage)
            steps = [step for messages in traffic for step in _extract_tool_steps(messages)]
            for step in steps:
                on_message(step)
        if traffic or any("tool_calls" in message for message in reply):
            self.hidden_calls_reason = None
        texts: list[Message] = [{"role": "assistant", "content": m["content"]} for m in reply if m["content"]]
        self._history += [request, *texts]
        reported: list[Message] = [m | {"content": None} for m in reply if "tool_calls" in m]
        if steps or not reported:
            return steps + texts
        # This API has no place for results. Calls that come with a finished answer were made before it was written.
        # Any others are a request to the client, which goalpath does not execute.
        self._has_requested_calls |= awaits_results or not texts
        self.missing_result = "unknown" if self._has_requested_calls else "executed"
        return reported + texts

    async def _post(self, request: Message) -> tuple[list[Message], bool]:
        """Return the service's answer, and whether it stopped to wait for the results of its calls."""
        url, body = self._service.url, self._body | {"messages": [*self._history, request]}
        headers = {SESSION_HEADER: self._session_id, "traceparent": f"00-{self._session_id}-{uuid4().hex[:16]}-01"}
        with translate_parse_errors(url):
            events = await fetch_events(self._http, "POST", url, json=body, headers=headers)
            exchange = openai_chat.read(WireRequest(_ROUTE, body), events)
            if exchange.failed:
                raise AgentError(f"The agent answered with an error: {shorten_error(str(events[-1].get('error')))}.")
            if not any("choices" in event for event in events):
                raise ValueError("not a chat completion")
            finish_reasons = [choice.get("finish_reason") for event in events for choice in event.get("choices") or ()]
        return exchange.reply, "tool_calls" in finish_reasons or "function_call" in finish_reasons


def _extract_tool_steps(messages: list[Message]) -> list[Message]:
    """Keep the calls and results. Only the service's own answer tells what text the user got."""
    calls = list_calls(messages)
    indexes = {call.message for call in calls} | {call.result_message for call in calls}
    return [
        message if message["role"] == "tool" else message | {"content": None}
        for index, message in enumerate(messages)
        if index in indexes
    ]
