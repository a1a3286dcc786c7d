"""Running code that may block or hang where it can hold up nothing else."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

Value = TypeVar("Value")


async def in_thread(function: Callable[[], Value]) -> Value:
    """Unlike with `asyncio.to_thread`, no pool fills up with calls that were given up, and none waits for them."""
    future: Future[Value] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)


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
