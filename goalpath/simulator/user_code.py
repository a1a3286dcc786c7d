"""Load and call the user's own Python, an agent or a setup function, inside this process."""

import asyncio
import importlib
import inspect
import os
import sys
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context, copy_context
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from goalpath.files.disk import reading
from goalpath.masking.masker import mask
from goalpath.schemas.errors import InputError, did_you_mean
from goalpath.threads import BackgroundLoop, DaemonThreadPool
from goalpath.tools.python.importer import Importer, forget_users_modules, is_users_file

_MAX_ERROR_LENGTH = 400
_real_exit = os._exit
_exit_overrides: list[tuple[int, int, str]] = []
"""The process id, status and message of each override in force. The last one applies."""


class UserCodeError(Exception):
    """The user's code raised `cause`. It is wrapped because some, such as `SystemExit`, would stop an event loop."""

    def __init__(self, cause: BaseException) -> None:
        frames = [frame for frame in traceback.extract_tb(cause.__traceback__) if is_users_file(frame.filename)]
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        text = shorten_error(str(cause))
        super().__init__(f"{type(cause).__name__}{': ' if text else ''}{text}{place}")
        self.cause = cause


class UserCodeRunner:
    """Loads and calls the user's agent and its setup. Closing unloads them, so that the next evaluation sees edits."""

    def __init__(self, working_dir: Path) -> None:
        self._working_dir = working_dir
        self._modules_and_path: tuple[set[str], list[str]] | None = None
        self._threads = DaemonThreadPool()
        # One loop for all trials, since an async client works only in the loop that first used it.
        self._loop = BackgroundLoop()

    def close(self) -> None:
        self._loop.close()
        self._threads.close()
        if self._modules_and_path:
            modules, sys.path[:] = self._modules_and_path
            forget_users_modules(modules)

    def load(self, reference: str) -> Any:
        """Import the object that `FILE:NAME` or `MODULE:NAME` refers to. Raises `InputError`."""
        source, _, names = reference.rpartition(":")
        if not source or not names:
            raise InputError(f"{reference}: is not FILE:NAME or MODULE:NAME. Write it like agent.py:reply.")
        self._modules_and_path = self._modules_and_path or (set(sys.modules), list(sys.path))
        found: Any = self._threads.submit(partial(self._import, source, parse_file_reference(reference))).result()
        for name in names.split("."):
            try:
                found = getattr(found, name)
            except AttributeError:
                hint = did_you_mean(name, (known for known in dir(found) if not known.startswith("_")))
                raise InputError(f"{source}: has nothing named {name!r}. Correct the name.{hint}") from None
            except (Exception, SystemExit) as error:  # A property or a module's `__getattr__` runs code too.
                raise InputError(f"{reference}: cannot be loaded: {UserCodeError(error)}. Fix it.") from None
        return found

    async def call(self, function: Callable[[], Any]) -> Any:
        """Call a sync or async function and return its result. Raises `UserCodeError`."""
        value = await self._threads.run(partial(_call_wrapping_errors, function, copy_context()))
        if inspect.isawaitable(value):
            return await asyncio.wrap_future(self._loop.submit(_await_wrapping_errors(value)))
        return value

    def _import(self, source: str, file: Path | None) -> ModuleType:
        if file:
            file = self._working_dir / file
            with reading(file):
                file.open("rb").close()
        if str(self._working_dir) not in sys.path:
            sys.path.insert(0, str(self._working_dir))
        importlib.invalidate_caches()
        try:
            return Importer(file).fresh_modules()[0] if file else importlib.import_module(source)
        except (Exception, SystemExit) as error:
            missing = isinstance(error, ModuleNotFoundError)
            remedy = "Correct that name, or install it where goalpath is installed" if missing else "Fix it"
            raise InputError(f"{source}: cannot be imported: {UserCodeError(error)}. {remedy}.") from None


def shorten_error(text: str) -> str:
    """Make an agent's error one short line. Secrets are masked first, since half of one would not be recognised."""
    line = " ".join(mask(text.encode(errors="replace").decode()).split())
    return line[:_MAX_ERROR_LENGTH].rstrip(".")


def parse_file_reference(reference: str) -> Path | None:
    """Return the file in `FILE:NAME`, or None for `MODULE:NAME`."""
    source = reference.rpartition(":")[0]
    return Path(source) if source.lower().endswith(".py") or "/" in source or os.sep in source else None


def has_parameter(function: Callable[..., Any], name: str) -> bool:
    try:
        return name in inspect.signature(function).parameters
    except ValueError:
        return False


def override_zero_exit(status: int, message: str = "") -> None:
    """From now on, make `os._exit(0)` print `message` and end this process with `status`.

    Unlike `sys.exit`, that call cannot be caught. Forked children, which normally end that way, are not affected.
    """
    _exit_overrides.append((os.getpid(), status, message))
    os._exit = _guarded_exit


@contextmanager
def forbid_zero_exit() -> Iterator[None]:
    """Keep the user's code from ending the process as if all had gone well."""
    override_zero_exit(2, "The agent or its setup ended the process with os._exit(0) before goalpath had finished.\n")
    try:
        yield
    finally:
        _exit_overrides.pop()
        if not _exit_overrides:
            os._exit = _real_exit


def _guarded_exit(status: int) -> NoReturn:
    """The agent may keep this function through `from os import _exit`, so it looks the override up when called."""
    for process, new_status, message in _exit_overrides[-1:]:
        if status % 256 == 0 and process == os.getpid():
            with suppress(OSError):
                os.write(2, message.encode())
            _real_exit(new_status)
    _real_exit(status)


def _call_wrapping_errors(function: Callable[[], Any], caller: Context) -> Any:
    """The caller's context variables are added to the thread's own, which the user's code may have set on import."""
    tokens = [variable.set(value) for variable, value in caller.items()]
    try:
        return function()
    except BaseException as error:
        raise UserCodeError(error) from None
    finally:
        for token in tokens:
            token.var.reset(token)


async def _await_wrapping_errors(value: Awaitable[Any]) -> Any:
    try:
        return await value
    except BaseException as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise UserCodeError(error) from None
