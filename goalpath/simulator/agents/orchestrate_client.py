"""An agent on watsonx Orchestrate. The requests follow IBM's clients; it is tested against mock servers only."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import aiohttp

from goalpath.files.disk import read_bytes
from goalpath.formats.orchestrate_runs import (
    OrchestrateTurn,
    from_thread,
    from_v1_stream,
    from_v2_stream,
    has_running_flow,
    stored_messages,
    to_v2_history,
)
from goalpath.formats.sse import Event
from goalpath.orchestrate.instance import Instance
from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.run import Message
from goalpath.simulator.agents.http_client import (
    SESSION_OPTIONS,
    HttpStatusError,
    fetch_events,
    translate_parse_errors,
)
from goalpath.simulator.agents.interface import Agent, AgentError, AgentSession, FileUpload, OnMessage, SessionOptions
from goalpath.simulator.incomplete_runs import find_calls_without_result

_API_SUFFIX = re.compile(r"(?:/api)?(?:/v(?P<number>[12])(?:/orchestrate)?)?/?$")
_ENVIRONMENT_VARIABLE = "GOALPATH_AGENT_ENVIRONMENT"
_FLOW_POLL_SECONDS = 1.0


class OrchestrateAgent(Agent):
    def __init__(self, address: str) -> None:
        """A URL that ends in `/v1` or `/v2` chooses the API; else it is v1 wherever that is served."""
        self._instance = Instance(address)

    @asynccontextmanager
    async def open_session(self, options: SessionOptions) -> AsyncIterator[AgentSession]:
        async with self._instance.open_session(**SESSION_OPTIONS) as http:
            yield _OrchestrateSession(http, self._instance.url, options)


class _OrchestrateSession(AgentSession):
    def __init__(self, http: aiohttp.ClientSession, url: str, options: SessionOptions) -> None:
        ending = _API_SUFFIX.search(url)
        assert ending  # Every part of the pattern may be empty.
        self._base, self._version = url[: ending.start()], ending["number"]
        self._environment = os.environ.get(_ENVIRONMENT_VARIABLE, "").strip()
        self._v2_headers: dict[str, str] = {}
        self._http = http
        self._options = options
        self._context = {"context": options.context} if options.context else {}
        self._upload = options.upload
        self._agent_id: str | None = None
        self._thread_id: str | None = None
        self._history: list[dict[str, Any]] = []

    async def send(self, text: str, on_message: OnMessage) -> list[Message]:
        with translate_parse_errors(self._base):
            if not self._agent_id:
                self._agent_id = await self._find_agent()
                if self._environment:  # Only v2 can address another version than the draft.
                    self._version, self._v2_headers = "2", {"X-IBM-ENVIRONMENT-ID": await self._find_environment()}
            messages = await self._run_turn(text, on_message)
            # A tool that takes a file ends the turn without a result, until the user sends the file's address.
            if self._upload and find_calls_without_result(messages):
                address, self._upload = await self._upload_file(self._upload), None
                messages += [{"role": "user", "content": address}, *await self._run_turn(address, on_message)]
            return messages

    async def _find_agent(self) -> str:
        ids = await self._list_ids("agents")
        if not ids or self._options.agent_name not in (None, *ids):
            ids |= await self._list_ids("agents?include_hidden=true")
        name = self._options.agent_name or (next(iter(ids)) if len(ids) == 1 else None)
        if name is None:
            raise AgentError(f"The server has {len(ids)} agents ({', '.join(ids):.200}). Choose one with --agent-name.")
        if name not in ids:
            raise AgentError(
                f"The server has no agent named {name!r}. Choose one with --agent-name.{did_you_mean(name, ids)}"
            )
        self.agent_name = name
        return ids[name]

    async def _find_environment(self) -> str:
        ids = await self._list_ids(f"agents/{self._agent_id}/environment")
        if self._environment not in (*ids, *ids.values()):
            raise AgentError(
                f"The agent has no environment {self._environment!r}, only {', '.join(ids) or 'its draft'}. Deploy "
                f"it, or correct {_ENVIRONMENT_VARIABLE}."
            )
        return ids.get(self._environment, self._environment)

    async def _list_ids(self, path: str) -> dict[str, str]:
        listed = await fetch_events(self._http, "GET", f"{self._base}/v1/orchestrate/{path}")
        return {str(item["name"]): str(item["id"]) for item in listed}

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
        if not turn.flow_is_running:
            return turn.messages
        later = await self._wait_for_flow(turn.messages)
        self._history += [{"role": "assistant", "content": m["content"]} for m in later if _is_reply(m)]
        return turn.messages + later

    async def _wait_for_flow(self, known: list[Message]) -> list[Message]:
        """What a flow adds to the thread until it ends or needs the user. The turn's timeout limits the wait."""
        while True:
            stored = await self._fetch_thread()
            start = max((place for place, item in enumerate(stored, 1) if item["role"] == "user"), default=0)
            new = [message for message in from_thread(stored[start:]) if message not in known]
            if new and not has_running_flow(stored):
                return new
            await asyncio.sleep(_FLOW_POLL_SECONDS)

    async def _fetch_thread(self) -> list[Any]:
        path = f"threads/{quote(self._thread_id or '', safe='')}/messages"
        try:
            events = await fetch_events(self._http, "GET", f"{self._base}/v1/orchestrate/{path}")
        except HttpStatusError as error:
            if error.status != 404:
                raise
            events = await fetch_events(self._http, "GET", f"{self._base}/v1/{path}")  # Developer Edition's path.
        return stored_messages(events[0] if events and "role" not in events[0] else events)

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
        events = await fetch_events(
            self._http, "POST", url, _forward_steps(from_v2_stream, on_message), json=body, headers=self._v2_headers
        )
        turn = from_v2_stream(events)
        self._version = "2"
        self._history += [message, *to_v2_history(events)]
        return turn

    async def _upload_file(self, upload: FileUpload) -> str:
        form = aiohttp.FormData({"id": upload.id})
        form.add_field("files", read_bytes(upload.path), filename=upload.path.name, content_type=upload.content_type)
        stored = await fetch_events(self._http, "POST", f"{self._base}/v1/orchestrate/upload-to-s3", data=form)
        return str(stored[0]["url"])


def _is_reply(message: Message) -> bool:
    return message["role"] == "assistant" and bool(message["content"])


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
