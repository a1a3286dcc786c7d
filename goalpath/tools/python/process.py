"""Python tools, kept in a worker process so that their hangs, crashes and prints stay there."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any

from goalpath.files.disk import reading
from goalpath.schemas.errors import InputError
from goalpath.schemas.tool import Tool
from goalpath.text.json_text import parse_json
from goalpath.tools.runner import ToolResult, failure

LOAD_TIMEOUT = 120.0
"""Seconds for importing the tools, which may pull in large libraries."""


class _WorkerLost(Exception):
    """The worker hung or died."""


class _Worker:
    """One process running `goalpath.tools.python.worker`, which answers each line of JSON with one."""

    def __init__(self, source: Path, folder: Path) -> None:
        self._process = subprocess.Popen(
            # -P keeps a file such as the user's own `json.py` from shadowing a module that the worker needs.
            [sys.executable, "-P", "-B", "-m", "goalpath.tools.python.worker", str(source)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            start_new_session=True,
        )
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=self._listen, args=[self._process.stdout], daemon=True).start()

    def _listen(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                self._replies.put(line)
        self._replies.put(b"")

    def ask(self, request: dict[str, Any], timeout: float) -> Any:
        assert self._process.stdin
        with suppress(OSError):  # A dead worker shows below, as the end of its replies.
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
        try:
            reply = self._replies.get(timeout=timeout)
        except Empty:
            raise _WorkerLost(f"did not finish within {timeout:g} s") from None
        if not reply.endswith(b"\n"):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            raise _WorkerLost(f"crashed its process (exit status {self._process.returncode})")
        return parse_json(reply, "the tool's result")

    def stop(self) -> None:
        """End the process, and any that the tools started."""
        with suppress(OSError):
            if sys.platform != "win32":
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()


class PythonRunner:
    is_server = False

    def __init__(self, source: Path, timeout: float) -> None:
        with reading(source):
            source.stat()
        self._source = source
        self._folder = Path.cwd()
        self._timeout = timeout
        self._worker: _Worker | None = None
        self._context: dict[str, Any] = {}
        self._used = self._stale = False
        try:
            self.tools = self._load()
        except BaseException:
            self.close()
            raise

    def has_code(self, name: str) -> bool:
        return True

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        try:
            if self._stale or not self._worker:
                self._load()
            assert self._worker
            self._used = True
            return ToolResult(**self._worker.ask({"name": name, "arguments": arguments}, self._timeout))
        except _WorkerLost as lost:
            self.close()
            return failure(f"{name} {lost}. What earlier calls changed in memory is lost.")
        except InputError as error:
            self.close()
            return failure(str(error))

    def reset(self, context: dict[str, Any]) -> None:
        self._stale |= self._used or context != self._context
        self._context = context

    def close(self) -> None:
        if self._worker:
            self._worker.stop()
            self._worker = None

    def _load(self) -> list[Tool]:
        self._worker = self._worker or _Worker(self._source, self._folder)
        try:
            reply = self._worker.ask({"context": self._context}, max(self._timeout, LOAD_TIMEOUT))
        except _WorkerLost as lost:
            raise InputError(
                f'{self._source}: importing it {lost}. Move what it starts under `if __name__ == "__main__":`.'
            ) from None
        if "fault" in reply:
            raise InputError(reply["fault"])
        self._used = self._stale = False
        return [Tool(**tool) for tool in reply["tools"]]
