"""The process in which Python tools are imported and run.

A request is one line of JSON: `{"context"}` imports the tools afresh and lists them, and `{"name", "arguments"}` calls
one.
"""

import asyncio
import inspect
import json
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

import pydantic_core

from goalpath.tools.python import orchestrate_stub
from goalpath.tools.python.discovery import PythonTool, find_tools
from goalpath.tools.python.importer import Importer
from goalpath.tools.runner import MAX_RESULT_BYTES, ToolResult, failure


def main(source: Path) -> None:
    # The pipes move to other descriptors, so that nothing a tool prints or reads can touch them.
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="ascii")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=[incoming, requests], daemon=True).start()
    orchestrate_stub.install()
    importer = Importer(source)
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    tools: dict[str, PythonTool] = {}
    reply: dict[str, Any]
    while True:
        request = json.loads(requests.get())
        if "name" in request:
            reply = _call(tools[request["name"]], request["arguments"], loop)._asdict()
        else:
            try:
                orchestrate_stub.start_conversation(request["context"])
                found = find_tools(importer.fresh_modules())
                tools = {tool.definition.name: tool for tool in found}
                reply = {"tools": [tool.definition.model_dump(mode="json") for tool in found]}
            except BaseException as error:
                reply = {"fault": _describe_import_error(source, importer.root, error)}
        print(json.dumps(reply), file=replies, flush=True)


def _listen(incoming: IO[bytes], requests: SimpleQueue[bytes]) -> None:
    for line in incoming:
        requests.put(line)
    # goalpath is gone. Even a tool that hangs must not outlive it.
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def _call(tool: PythonTool, arguments: dict[str, Any], loop: asyncio.AbstractEventLoop) -> ToolResult:
    try:
        value = tool.run(arguments)
        if inspect.isawaitable(value):
            value = loop.run_until_complete(value)
        value = tool.read_result(value)
        if isinstance(value, ToolResult):
            return value
        plain = pydantic_core.to_jsonable_python(list(value) if isinstance(value, Iterator) else value, fallback=str)
        text = plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
    except pydantic_core.ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        return failure("; ".join(faults))
    except BaseException as error:
        return failure(f"{type(error).__name__}: {error}")
    if len(text) > MAX_RESULT_BYTES:
        return failure(f"the result is larger than {MAX_RESULT_BYTES // 2**20} MiB.")
    return ToolResult(text)


def _describe_import_error(source: Path, root: Path, error: BaseException) -> str:
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    what = str(error)
    if isinstance(error, SyntaxError):
        frames.append((error.filename or "", error.lineno))
        what = error.msg
    own = [f"{os.path.relpath(file)}: line {line}" for file, line in frames if Path(file).is_relative_to(root)]
    missing = isinstance(error, ModuleNotFoundError)
    remedy = "Install that package where goalpath is installed." if missing else "Fix it so that it can be imported."
    return f"{own[-1] if own else source}: {type(error).__name__}: {what.rstrip('.')}. {remedy}"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
