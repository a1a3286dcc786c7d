"""The recording proxy beside a bare aiohttp relay: `python -m benchmarks.proxy`.

The upstream, each proxy and the clients are separate processes on loopback. The upstream is scripted: it streams two
calls and then an answer, one write per event. The proxies take turns in short rounds, so both meet the same machine.
"""

import argparse
import asyncio
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from statistics import median

import aiohttp
from aiohttp import web

CLIENTS = 32
SYSTEM = {"role": "system", "content": "You are a careful assistant in a company's personnel office. " * 20}
ANSWER = "You have twelve days of leave left this year, and your next day off is on the fifth of January."
PARAMETERS = {"type": "object", "properties": {"id": {"type": "string", "description": "The employee's number."}}}
TOOLS = [
    {
        "type": "function",
        "function": {"name": f"get_{name}", "description": f"Look up {name}.", "parameters": PARAMETERS},
    }
    for name in ("employee", "leave", "manager", "salary", "holidays")
]
_numbers = count()


def reply_to(messages: list[dict]) -> dict:
    step, employee = (len(messages) - 2) // 2, messages[1]["content"].split()[-1]
    if step == 2:
        return {"role": "assistant", "content": ANSWER}
    function = {"name": TOOLS[step]["function"]["name"], "arguments": json.dumps({"id": employee})}
    return {"role": "assistant", "tool_calls": [{"id": f"call_{employee}_{step}", "function": function}]}


def events_of(reply: dict) -> Iterator[bytes]:
    deltas = [{"content": word} for word in re.findall(r"\S+ ?", reply.get("content", ""))]
    for call in reply.get("tool_calls", ()):
        deltas.append({"tool_calls": [call | {"index": 0, "function": {"name": call["function"]["name"]}}]})
        pieces = re.findall(".{1,3}", call["function"]["arguments"])
        deltas += [{"tool_calls": [{"index": 0, "function": {"arguments": piece}}]} for piece in pieces]
    head = {"id": "chatcmpl-0", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    for choice in [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": "stop"}]:
        yield f"data: {json.dumps(head | {'choices': [{'index': 0} | choice]})}\n\n".encode()
    yield b"data: [DONE]\n\n"


async def upstream(request: web.BaseRequest) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    for event in events_of(reply_to((await request.json())["messages"])):
        await response.write(event)
    return response


def relay_to(url: str) -> Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]:
    client = aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(limit=0), auto_decompress=False)

    async def relay(request: web.BaseRequest) -> web.StreamResponse:
        async with client.post(request.raw_path, data=await request.read(), headers=request.headers) as answer:
            response = web.StreamResponse(status=answer.status, headers={"Content-Type": answer.content_type})
            await response.prepare(request)
            async for chunk in answer.content.iter_any():
                await response.write(chunk)
        return response

    return relay


async def serve(relayed: str | None) -> None:
    runner = web.ServerRunner(web.Server(relay_to(relayed) if relayed else upstream, access_log=None))
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener).start()
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    await asyncio.Event().wait()


@contextmanager
def process(*arguments: str) -> Iterator[str]:
    """A server, and the URL that it prints first."""
    with subprocess.Popen([sys.executable, "-m", *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://[\d.:]+", server.stdout.readline())[0]
        finally:
            server.kill()


async def converse(client: aiohttp.ClientSession, url: str, until: float) -> list[float]:
    """Play whole conversations, one after another. Returns the seconds that each request took."""
    seconds = []
    while time.perf_counter() < until:
        messages = [SYSTEM, {"role": "user", "content": f"How much leave do I have? I am {next(_numbers)}"}]
        for _ in range(3):
            body = {"model": "scripted", "stream": True, "tools": TOOLS, "messages": messages}
            start = time.perf_counter()
            async with client.post(f"{url}/chat/completions", json=body, raise_for_status=True) as response:
                await response.read()
            seconds.append(time.perf_counter() - start)
            messages.append(reply := reply_to(messages))
            result = json.dumps({"days": 12, "next": "2025-01-05"})
            messages += [
                {"role": "tool", "tool_call_id": c["id"], "content": result} for c in reply.get("tool_calls", ())
            ]
    return seconds


async def one_round(url: str, clients: int, duration: float) -> tuple[list[float], float]:
    async with aiohttp.ClientSession(headers={"Authorization": "Bearer sk-0123456789abcdef"}) as client:
        start = time.perf_counter()
        each = await asyncio.gather(*(converse(client, url, start + duration) for _ in range(clients)))
        return [seconds for own in each for seconds in own], time.perf_counter() - start


def compare(rounds: int) -> None:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        model = stack.enter_context(process("benchmarks.proxy", "--serve"))
        urls = {
            "bare relay": stack.enter_context(process("benchmarks.proxy", "--serve", "--relay", model)),
            "goalpath": stack.enter_context(
                process("goalpath", "record", "--upstream", model, "--port=0", "-o", folder)
            ),
        }
        rates, waits = {name: [] for name in urls}, {name: [] for name in urls}
        sent = 0
        for clients in [1, CLIENTS] * rounds:
            for name, url in urls.items():
                seconds, elapsed = asyncio.run(one_round(url, clients, 0.15 if clients == 1 else 0.5))
                if clients == 1:
                    waits[name] += seconds
                else:
                    rates[name].append(len(seconds) / elapsed)
                sent += len(seconds) * (name == "goalpath")
        entries = [json.loads(line) for line in (Path(folder) / "journal.jsonl").read_text().splitlines()]
    for name in urls:
        print(f"{name:10}  {median(rates[name]):6,.0f} requests/s with {CLIENTS} clients", end="")
        print(f"  {median(waits[name]) * 1000:5.2f} ms a request with one")
    ratio = median(ours / bare for bare, ours in zip(*rates.values(), strict=True))
    print(f"Requests per second, against the relay: {ratio:.2f} (target: at least 0.65)")
    added = median(waits["goalpath"]) - median(waits["bare relay"])
    print(f"Added to a request: {added * 1000:.2f} ms (target: under 1)")
    conversations = sum("after" not in entry for entry in entries)
    print(f"Recorded {len(entries):,} of {sent:,} exchanges, in {conversations:,} of {sent // 3:,} conversations")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--relay", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        asyncio.run(serve(options.relay))
    else:
        compare(options.rounds)
