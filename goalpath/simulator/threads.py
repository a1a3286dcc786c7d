"""Running code that may block or hang where it can hold up nothing else."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

Value = TypeVar("Value")
_Job = tuple[Callable[[], Any], Future[Any]]


class Workers:
    """Threads for blocking calls. Calls that do not overlap all get the same one, as an SQLite connection demands.

    Unlike a `ThreadPoolExecutor`, this does not fill up with calls that were given up, and nothing waits for them.
    """

    def __init__(self) -> None:
        self._threads: list[tuple[threading.Lock, SimpleQueue[_Job | None]]] = []

    def start(self, function: Callable[[], Value]) -> Future[Value]:
        future: Future[Value] = Future()
        jobs = next((jobs for busy, jobs in self._threads if busy.acquire(blocking=False)), None) or self._new_thread()
        jobs.put((function, future))
        return future

    async def run(self, function: Callable[[], Value]) -> Value:
        return await asyncio.wrap_future(self.start(function))

    def close(self) -> None:
        for _, jobs in self._threads:
            jobs.put(None)

    def _new_thread(self) -> "SimpleQueue[_Job | None]":
        busy, jobs = threading.Lock(), SimpleQueue[_Job | None]()
        busy.acquire()
        self._threads.append((busy, jobs))
        threading.Thread(target=_work, args=(busy, jobs), daemon=True).start()
        return jobs


def _work(busy: "threading.Lock", jobs: "SimpleQueue[_Job | None]") -> None:
    # Code written for the main thread expects `asyncio.get_event_loop()` to give it a loop.
    with closing(asyncio.new_event_loop()) as loop:
        asyncio.set_event_loop(loop)
        for function, future in iter(jobs.get, None):
            settle: Callable[[], object] = future.cancel
            if future.set_running_or_notify_cancel():
                try:
                    settle = partial(future.set_result, function())
                except BaseException as error:
                    settle = partial(future.set_exception, error)
            busy.release()  # First, so that the caller's next call finds this thread free.
            settle()


async def in_thread(function: Callable[[], Value]) -> Value:
    """The result of a blocking call that may be given up."""
    with closing(Workers()) as workers:
        return await workers.run(function)


class Loop:
    """An event loop in a thread of its own."""

    def __init__(self) -> None:
        self._started: Future[asyncio.AbstractEventLoop] = Future()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)
        self._thread.start()

    def start(self, work: Coroutine[Any, Any, Value]) -> Future[Value]:
        """Cancelling the future cancels the work."""
        return asyncio.run_coroutine_threadsafe(work, self._started.result())

    def close(self) -> None:
        """Cancel what is still running, and give it a moment to tidy up."""
        self._started.result().call_soon_threadsafe(self._closing.set)
        self._thread.join(2)

    async def _serve(self) -> None:
        self._started.set_result(asyncio.get_running_loop())
        await self._closing.wait()
