"""An agent on watsonx Orchestrate. The requests follow IBM's clients; it is tested against mock servers only."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import aiohttp

from goalpath.files.disk import read_bytes
from goalpath.formats.orchestrate_runs import OrchestrateTurn, from_v1_stream, from_v2_stream
from goalpath.formats.sse import Event
from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.run import Message
from goalpath.simulator.agents.http_client import (
    HttpStatusError,
    fetch_events,
    open_http_session,
    translate_parse_errors,
)
from goalpath.simulator.agents.interface import Agent, AgentError, AgentSession, FileUpload, OnMessage, SessionOptions
from goalpath.simulator.incomplete_runs import find_calls_without_result

_API_SUFFIX = re.compile(r"(?:/api)?(?:/v(?P<number>[12])(?:/orchestrate)?)?/?$")


@dataclass(frozen=True)
class OrchestrateAgent(Agent):
    url: str
    """The server or instance. An ending of `/v1` or `/v2` chooses the API; else it is v1 wherever that is served."""

    @asynccontextmanager
    async def open_session(self, options: SessionOptions) -> AsyncIterator[AgentSession]:
        async with open_http_session() as http:
            yield _OrchestrateSession(http, self.url, options)


class _OrchestrateSession(AgentSession):
    def __init__(self, http: aiohttp.ClientSession, url: str, options: SessionOptions) -> None:
        ending = _API_SUFFIX.search(url)
        assert ending  # Every part of the pattern may be empty.
        self._base, self._version = url[: ending.start()], ending["number"]
        self._http = http
        self._options = options
        self._context = {"context": options.context} if options.context else {}
        self._upload = options.upload
        self._agent_id: str | None = None
        self._thread_id: str | None = None
        self._history: list[dict[str, Any]] = []

    async def send(self, text: str, on_message: OnMessage) -> list[Message]:
        with translate_parse_errors(self._base):
            self._agent_id = self._agent_id or await self._find_agent()
            messages = await self._run_turn(text, on_message)
            # A tool that takes a file ends the turn without a result, until the user sends the file's address.
            if self._upload and find_calls_without_result(messages):
                address, self._upload = await self._upload_file(self._upload), None
                messages += [{"role": "user", "content": address}, *await self._run_turn(address, on_message)]
            return messages

    async def _find_agent(self) -> str:
        listed = await fetch_events(self._http, "GET", f"{self._base}/v1/orchestrate/agents")
        ids = {str(agent["name"]): str(agent["id"]) for agent in listed}
        name = self._options.agent_name or (next(iter(ids)) if len(ids) == 1 else None)
        if name is None:
            raise AgentError(f"The server has {len(ids)} agents ({', '.join(ids):.200}). Choose one with --agent-name.")
        if name not in ids:
            raise AgentError(
                f"The server has no agent named {name!r}. Choose one with --agent-name.{did_you_mean(name, ids)}"
            )
        self.agent_name = name
        return ids[name]

    async def _run_turn(self, text: str, on_message: OnMessage) -> list[Message]:
        message = {"role": "user", "content": text}
        try:
            turn = await (self._post_v2 if self._version == "2" else self._post_v1)(message, on_message)
        except HttpStatusError as error:
            if self._version or error.status not in (404, 405):
                raise
            turn = await self._post_v2(message, on_message)
        if turn.error:
            raise AgentError(f"The agent's run failed on the server: {turn.error.rstrip('.')}.")
        if not turn.finished:
            raise AgentError("The server's answer ended before the agent's run did. Check the address and its log.")
        return turn.messages

    async def _post_v1(self, message: dict[str, str], on_message: OnMessage) -> OrchestrateTurn:
        body = {"message": message, "agent_id": self._agent_id, **self._context}
        if self._thread_id:
            body["thread_id"] = self._thread_id
        url = f"{self._base}/v1/orchestrate/runs?stream=true"
        events = await fetch_events(self._http, "POST", url, _forward_steps(from_v1_stream, on_message), json=body)
        turn = from_v1_stream(events)
        self._version, self._thread_id = "1", turn.thread_id or self._thread_id
        # IBM's own client waits for no closing event, so a server need not send one after its message.
        answered = bool(events) and events[-1].get("event") in ("message.created", "message.completed")
        return replace(turn, finished=turn.finished or answered)

    async def _post_v2(self, message: dict[str, str], on_message: OnMessage) -> OrchestrateTurn:
        """Send the whole conversation with each turn, since not every v2 server keeps threads."""
        self._thread_id = self._thread_id or str(uuid4())
        body = {"stream": True, "messages": [*self._history, message], "thread_id": self._thread_id, **self._context}
        route = "v2/orchestrate" if "/instances/" in self._base else "api/v2"
        url = f"{self._base}/{route}/{self._agent_id}/chat/completions"
        events = await fetch_events(self._http, "POST", url, _forward_steps(from_v2_stream, on_message), json=body)
        turn = from_v2_stream(events)
        self._version = "2"
        self._history += [message, *map(_to_history_message, turn.messages)]
        return turn

    async def _upload_file(self, upload: FileUpload) -> str:
        form = aiohttp.FormData({"id": upload.id})
        form.add_field("files", read_bytes(upload.path), filename=upload.path.name, content_type=upload.content_type)
        stored = await fetch_events(self._http, "POST", f"{self._base}/v1/orchestrate/upload-to-s3", data=form)
        return str(stored[0]["url"])


def _to_history_message(message: Message) -> dict[str, Any]:
    keys = ("role", "tool_calls", "tool_call_id", "name")
    return {key: value for key, value in message.items() if key in keys} | {"content": message["content"] or ""}


def _forward_steps(
    read: Callable[[list[Event]], OrchestrateTurn], on_message: OnMessage
) -> Callable[[list[Event]], None]:
    """Make a handler that passes on each call and result of a stream once, although the server may repeat it."""
    forwarded: list[Message] = []

    def forward(events: list[Event]) -> None:
        for message in read(events).messages:
            step = message | {"content": None} if "tool_calls" in message else message
            if (step["role"] == "tool" or "tool_calls" in step) and step not in forwarded:
                forwarded.append(step)
                on_message(step)

    return forward
