"""The user's own Python, an agent or a setup, inside this process."""

import asyncio
import importlib
import inspect
import os
import sys
import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.schemas.files import reading
from goalpath.simulator.threads import Loop, Workers
from goalpath.tools.python_modules import Importer, forget_users_modules, is_users_file


class Raised(Exception):
    """The user's code raised `cause`, which may be one that would end an event loop, such as `SystemExit`."""

    def __init__(self, cause: BaseException) -> None:
        frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(cause.__traceback__)]
        own = [f" ({Path(file).name}, line {line})" for file, line in frames if is_users_file(file)]
        said = " ".join(str(cause).split())[:400].rstrip(".").encode(errors="replace").decode()
        super().__init__(f"{type(cause).__name__}{': ' if said else ''}{said}{own[-1] if own else ''}")
        self.cause = cause


def file_in(reference: str) -> Path | None:
    """The file in `FILE:NAME`. None for `MODULE:NAME`."""
    source = reference.rpartition(":")[0]
    return Path(source) if source.lower().endswith(".py") or "/" in source or os.sep in source else None


def takes(function: Callable[..., Any], parameter: str) -> bool:
    try:
        return parameter in inspect.signature(function).parameters
    except ValueError:
        return False


class UsersCode:
    """An agent and its setup share their modules. Closing forgets them, so the next evaluation sees any edit."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._before: tuple[set[str], list[str]] | None = None
        self._workers = Workers()
        # One loop for all trials, since an async client that was made once works only in the loop that first used it.
        self._loop = Loop()

    def close(self) -> None:
        self._loop.close()
        self._workers.close()
        if self._before:
            modules, sys.path[:] = self._before
            forget_users_modules(modules)

    def load(self, reference: str) -> Any:
        """The object that `FILE:NAME` or `MODULE:NAME` stands for."""
        source, _, names = reference.rpartition(":")
        if not source or not names:
            raise InputError(f"{reference}: is not FILE:NAME or MODULE:NAME. Write it like agent.py:reply.")
        self._before = self._before or (set(sys.modules), list(sys.path))
        found: Any = self._workers.start(partial(self._import, source, file_in(reference))).result()
        for name in names.split("."):
            if not hasattr(found, name):
                hint = did_you_mean(name, (known for known in dir(found) if not known.startswith("_")))
                raise InputError(f"{source}: has nothing named {name!r}. Correct the name.{hint}")
            found = getattr(found, name)
        return found

    async def call(self, function: Callable[[], Any]) -> Any:
        """The result of a function that is sync or async. Raises `Raised`."""

        def guarded() -> Any:
            try:
                return function()
            except BaseException as error:
                raise Raised(error) from None

        value = await self._workers.run(guarded)
        return await asyncio.wrap_future(self._loop.start(_awaited(value))) if inspect.isawaitable(value) else value

    def _import(self, source: str, file: Path | None) -> ModuleType:
        if file:
            file = self._folder / file
            with reading(file):
                file.open("rb").close()
        if str(self._folder) not in sys.path:
            sys.path.insert(0, str(self._folder))
        importlib.invalidate_caches()
        try:
            return Importer(file).fresh_modules()[0] if file else importlib.import_module(source)
        except (Exception, SystemExit) as error:
            missing = isinstance(error, ModuleNotFoundError)
            remedy = "Correct that name, or install it where goalpath is installed" if missing else "Mend it"
            raise InputError(f"{source}: cannot be imported: {Raised(error)}. {remedy}.") from None


async def _awaited(value: Awaitable[Any]) -> Any:
    try:
        return await value
    except BaseException as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise Raised(error) from None
