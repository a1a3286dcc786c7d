"""An agent on watsonx Orchestrate. The requests are those of IBM's clients; no real server was at hand to try them."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import aiohttp

from goalpath.formats.orchestrate_runs import Turn, from_v1_stream, from_v2_stream
from goalpath.formats.sse import Event
from goalpath.schemas.errors import did_you_mean
from goalpath.schemas.files import read_bytes
from goalpath.schemas.run import Message
from goalpath.simulator.agents.agent import Agent, AgentError, Conversation, Scene, Show, Upload
from goalpath.simulator.agents.http import Refused, fetch, new_session, understanding
from goalpath.tools.effects import handed_to
from goalpath.trajectory import Call, timeline

_VERSION = re.compile(r"(?:/api)?(?:/v(?P<number>[12])(?:/orchestrate)?)?/?$")


@dataclass(frozen=True)
class Orchestrate(Agent):
    url: str
    """The server or instance. An ending of `/v1` or `/v2` chooses the API; else it is v1 wherever that is served."""

    @asynccontextmanager
    async def conversation(self, scene: Scene) -> AsyncIterator[Conversation]:
        async with new_session() as session:
            yield _Thread(session, self.url, scene).conversation


class _Thread:
    def __init__(self, session: aiohttp.ClientSession, url: str, scene: Scene) -> None:
        ending = _VERSION.search(url)
        assert ending  # every part of the pattern may be empty
        self._base, self._version = url[: ending.start()], ending["number"]
        self._session = session
        self._scene = scene
        self._context = {"context": scene.context} if scene.context else {}
        self._upload = scene.upload
        self._agent_id: str | None = None
        self._thread_id: str | None = None
        self._history: list[dict[str, Any]] = []
        self.conversation = Conversation(self._send)

    async def _send(self, text: str, show: Show) -> list[Message]:
        with understanding(self._base):
            self._agent_id = self._agent_id or await self._find_agent()
            messages = await self._turn(text, show)
            if self._upload and _awaits_a_file(messages):
                address, self._upload = await self._send_file(self._upload), None
                messages += [{"role": "user", "content": address}, *await self._turn(address, show)]
            return messages

    async def _find_agent(self) -> str:
        listed = await fetch(self._session, "GET", f"{self._base}/v1/orchestrate/agents")
        ids = {str(agent["name"]): str(agent["id"]) for agent in listed}
        name = self._scene.agent or (next(iter(ids)) if len(ids) == 1 else None)
        if name is None:
            raise AgentError(f"The server has {len(ids)} agents ({', '.join(ids):.200}). Choose one with --agent-name.")
        if name not in ids:
            raise AgentError(
                f"The server has no agent named {name!r}. Choose one with --agent-name.{did_you_mean(name, ids)}"
            )
        self.conversation.agent = name
        return ids[name]

    async def _turn(self, text: str, show: Show) -> list[Message]:
        message = {"role": "user", "content": text}
        try:
            turn = await (self._v2 if self._version == "2" else self._v1)(message, show)
        except Refused as refused:
            if self._version or refused.status not in (404, 405):
                raise
            turn = await self._v2(message, show)
        if turn.error:
            raise AgentError(f"The agent's run failed on the server: {turn.error.rstrip('.')}.")
        if not turn.finished:
            raise AgentError("The server's answer ended before the agent's run did. Check the address and its log.")
        return turn.messages

    async def _v1(self, message: dict[str, str], show: Show) -> Turn:
        body = {"message": message, "agent_id": self._agent_id, **self._context}
        if self._thread_id:
            body["thread_id"] = self._thread_id
        url = f"{self._base}/v1/orchestrate/runs?stream=true"
        events = await fetch(self._session, "POST", url, _watcher(from_v1_stream, show), json=body)
        turn = from_v1_stream(events)
        self._version, self._thread_id = "1", turn.thread_id or self._thread_id
        # IBM's own client waits for no closing event, so a server need not send one after its message.
        answered = bool(events) and events[-1].get("event") in ("message.created", "message.completed")
        return replace(turn, finished=turn.finished or answered)

    async def _v2(self, message: dict[str, str], show: Show) -> Turn:
        """The whole conversation goes with each turn, since not every v2 server keeps threads."""
        self._thread_id = self._thread_id or str(uuid4())
        body = {"stream": True, "messages": [*self._history, message], "thread_id": self._thread_id, **self._context}
        route = "v2/orchestrate" if "/instances/" in self._base else "api/v2"
        url = f"{self._base}/{route}/{self._agent_id}/chat/completions"
        events = await fetch(self._session, "POST", url, _watcher(from_v2_stream, show), json=body)
        turn = from_v2_stream(events)
        self._version = "2"
        self._history += [message, *map(_replayed, turn.messages)]
        return turn

    async def _send_file(self, upload: Upload) -> str:
        form = aiohttp.FormData({"id": upload.id})
        form.add_field("files", read_bytes(upload.path), filename=upload.path.name, content_type=upload.content_type)
        stored = await fetch(self._session, "POST", f"{self._base}/v1/orchestrate/upload-to-s3", data=form)
        return str(stored[0]["url"])


def _replayed(message: Message) -> dict[str, Any]:
    keys = ("role", "tool_calls", "tool_call_id", "name")
    return {key: value for key, value in message.items() if key in keys} | {"content": message["content"] or ""}


def _awaits_a_file(messages: list[Message]) -> bool:
    """A tool that takes a file ends the turn without a result, until the user sends the file's address."""
    return any(isinstance(e, Call) and e.result is None and not handed_to(e) for e in timeline(messages))


def _watcher(read: Callable[[list[Event]], Turn], show: Show) -> Callable[[list[Event]], None]:
    """Shows each call and result of a stream once, although the server may repeat it."""
    shown: list[Message] = []

    def watch(events: list[Event]) -> None:
        for message in read(events).messages:
            step = message | {"content": None} if "tool_calls" in message else message
            if (step["role"] == "tool" or "tool_calls" in step) and step not in shown:
                shown.append(step)
                show(step)

    return watch
