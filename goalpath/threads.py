"""Threads and event loops for code that may block or hang, so that it delays nothing else."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, closing, contextmanager, suppress
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

_Value = TypeVar("_Value")
_Job = tuple[Callable[[], Any], Future[Any]]
_SHUTDOWN_SECONDS = 2


class DaemonThreadPool:
    """Threads for blocking calls. Calls that do not overlap all get the same thread, as an SQLite connection requires.

    Unlike a `ThreadPoolExecutor`, it does not fill up with abandoned calls, and the process does not wait for them.
    """

    def __init__(self) -> None:
        self._threads: list[tuple[threading.Lock, SimpleQueue[_Job | None]]] = []

    def submit(self, function: Callable[[], _Value]) -> Future[_Value]:
        future: Future[_Value] = Future()
        jobs = next((jobs for busy, jobs in self._threads if busy.acquire(blocking=False)), None) or self._add_thread()
        jobs.put((function, future))
        return future

    async def run(self, function: Callable[[], _Value]) -> _Value:
        return await asyncio.wrap_future(self.submit(function))

    def close(self) -> None:
        for _, jobs in self._threads:
            jobs.put(None)

    def _add_thread(self) -> "SimpleQueue[_Job | None]":
        busy, jobs = threading.Lock(), SimpleQueue[_Job | None]()
        busy.acquire()
        self._threads.append((busy, jobs))
        threading.Thread(target=_run_jobs, args=(busy, jobs), daemon=True).start()
        return jobs


def _run_jobs(busy: "threading.Lock", jobs: "SimpleQueue[_Job | None]") -> None:
    # Code written for the main thread expects `asyncio.get_event_loop()` to return a loop.
    with closing(asyncio.new_event_loop()) as loop:
        asyncio.set_event_loop(loop)
        for function, future in iter(jobs.get, None):
            finish: Callable[[], object] = future.cancel
            if future.set_running_or_notify_cancel():
                try:
                    finish = partial(future.set_result, function())
                except BaseException as error:
                    finish = partial(future.set_exception, error)
            busy.release()  # Before the result is set, so that the caller's next call finds this thread free.
            finish()


async def run_in_thread(function: Callable[[], _Value]) -> _Value:
    """Await a blocking call. If the caller is cancelled, the call is abandoned."""
    with closing(DaemonThreadPool()) as pool:
        return await pool.run(partial(copy_context().run, function))


class BackgroundLoop:
    """An event loop in a thread of its own."""

    def __init__(self) -> None:
        self._loop: Future[asyncio.AbstractEventLoop] = Future()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def submit(self, coroutine: Coroutine[Any, Any, _Value]) -> Future[_Value]:
        """Start the coroutine. Cancelling the future cancels it."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop.result())

    def close(self) -> None:
        """Cancel what is still running, and give it a moment to clean up."""
        self._loop.result().call_soon_threadsafe(self._closing.set)
        self._thread.join(_SHUTDOWN_SECONDS)

    def _run(self) -> None:
        with asyncio.Runner() as runner:
            self._loop.set_result(runner.get_loop())
            while not self._closing.is_set():
                # asyncio stops the loop when any task raises one of these. Whoever awaits that task still gets it.
                with suppress(SystemExit, KeyboardInterrupt):
                    runner.run(self._closing.wait())


@contextmanager
def run_in_background(service: AbstractAsyncContextManager[_Value]) -> Iterator[_Value]:
    """Keep an asynchronous context open on a thread with an event loop of its own."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        value = asyncio.run_coroutine_threadsafe(service.__aenter__(), loop).result()
        try:
            yield value
        finally:
            asyncio.run_coroutine_threadsafe(service.__aexit__(None, None, None), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
