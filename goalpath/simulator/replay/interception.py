"""Find the trial that a running tool belongs to. Agents import this in production, so it imports little itself."""

import inspect
import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_type_hints, overload
from weakref import WeakSet

if TYPE_CHECKING:
    from goalpath.simulator.replay.replayer import Replayer

Function = TypeVar("Function", bound=Callable[..., Any])

marked_tools: set[str] = set()
"""The names of the functions that `replayable` has wrapped."""

_PROCESS_VARIABLE = "GOALPATH_REPLAYING_PROCESS"
_current: ContextVar["Replayer | None"] = ContextVar("replayer", default=None)
_active: list["Replayer | None"] = []
_leftover_threads: WeakSet[threading.Thread] = WeakSet()
_lock = threading.Lock()


class ReplayError(Exception):
    """A tool was called under replay, and there is no recorded result to give. The tool did not run."""


@contextmanager
def replaying(replayer: "Replayer | None") -> Iterator[None]:
    """Keep tools from running, in every thread. `replayer` answers them; without one, a call is an error."""
    threads, token = set(threading.enumerate()), _current.set(replayer)
    with _lock:
        _active.append(replayer)
        os.environ[_PROCESS_VARIABLE] = str(os.getpid())
    try:
        yield
    finally:
        with _lock:
            _leftover_threads.update(set(threading.enumerate()) - threads)
            _active.remove(replayer)
            if not _active:
                del os.environ[_PROCESS_VARIABLE]
        _current.reset(token)


def is_replaying() -> bool:
    """Whether the calling code is part of a replay, or was started by one."""
    started_by_one = threading.current_thread() in _leftover_threads or _PROCESS_VARIABLE in os.environ
    return bool(_current.get() or _active or started_by_one)


def find_replayer(tool: str) -> "Replayer | None":
    """Who answers a call to this tool, or None if the tool is to run. Raises `ReplayError` if neither can be."""
    if not is_replaying():
        return None
    if os.environ.get(_PROCESS_VARIABLE, str(os.getpid())) != str(os.getpid()):
        raise ReplayError(f"{tool} was called in a child process, where it cannot be replayed. Call it in a thread.")
    # A thread that the agent starts does not inherit the context.
    possible = [current] if (current := _current.get()) else [replayer for replayer in _active if replayer]
    if not possible:
        raise ReplayError(f"{tool} was called under --replay, but outside a conversation, so it was not run.")
    if tool in possible[0].live_tools:
        return None
    if len(possible) > 1:
        reason = f"{tool} was called in a thread of the agent's own, so its trial is not known. Pass --jobs 1."
        for replayer in possible:
            replayer.stop(reason)
        raise ReplayError(reason)
    return possible[0]


@overload
def replayable(function: Function, /) -> Function: ...
@overload
def replayable(*, name: str) -> Callable[[Function], Function]: ...
def replayable(function: Function | None = None, /, *, name: str | None = None) -> Any:
    """Mark a function, sync or async, as a tool. Under `--replay` it returns its recorded result and does not run.

    Outside a replay it runs as it is. `name` is the tool's name in the recordings, if that is not the function's. The
    result is read as the function's return annotation; without one, JSON is parsed. If the recorded call was flagged as
    an error, `RuntimeError` is raised with its text. If there is no recorded result, `ReplayError` is raised.
    """
    if function is None:
        return partial(replayable, name=name)
    tool = name or function.__name__
    marked_tools.add(tool)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        replayer = find_replayer(tool)
        return _replay(replayer, tool, function, args, kwargs) if replayer else function(*args, **kwargs)

    @wraps(function)
    async def call_async(*args: Any, **kwargs: Any) -> Any:
        replayer = find_replayer(tool)
        return _replay(replayer, tool, function, args, kwargs) if replayer else await function(*args, **kwargs)

    return cast(Function, call_async if inspect.iscoroutinefunction(function) else call)


def _replay(replayer: "Replayer", tool: str, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    signature = inspect.signature(function)
    given: dict[str, Any] = {}
    for key, value in signature.bind(*args, **kwargs).arguments.items():
        given |= value if signature.parameters[key].kind is inspect.Parameter.VAR_KEYWORD else {key: value}
    # A model gives neither `self` nor a database connection.
    declared = replayer.tools[tool].properties if tool in replayer.tools else {}
    given = {
        key: value for key, value in given.items() if (key in declared if declared else key not in ("self", "cls"))
    }
    defaults = {key: one.default for key, one in signature.parameters.items() if one.default is not one.empty}
    result = replayer.answer(tool, _keep_json(given), _keep_json(defaults))
    if result.is_error:
        raise RuntimeError(result.text)
    return _read_result(result.text, function)


def _keep_json(values: dict[str, Any]) -> dict[str, Any]:
    from pydantic_core import PydanticSerializationError, to_jsonable_python

    kept = {}
    for key, value in values.items():
        with suppress(PydanticSerializationError):
            kept[key] = to_jsonable_python(value)
    return kept


def _read_result(text: str, function: Callable[..., Any]) -> Any:
    from pydantic import PydanticUserError, TypeAdapter

    from goalpath.text.values import parse

    value = parse(text)
    with suppress(ValueError):
        value = json.loads(text)
    # An annotation may name a type that is imported only for type checking, and an error's text fits none.
    with suppress(NameError, PydanticUserError, ValueError):
        kind = get_type_hints(function).get("return", Any)
        return text if kind is str and not isinstance(value, str) else TypeAdapter(kind).validate_python(value)
    return value
