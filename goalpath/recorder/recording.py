"""A recording into a folder."""

import sqlite3
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from goalpath.distill.saving import case_path
from goalpath.llm.client import connect
from goalpath.recorder.addresses import LOOPBACK, parse_upstream
from goalpath.recorder.grouping import Grouping
from goalpath.recorder.journal import Journal
from goalpath.recorder.ledger import Ledger
from goalpath.recorder.observer import Observer
from goalpath.recorder.polling import polling
from goalpath.recorder.redaction import Redactor
from goalpath.recorder.saving import TOOLS_FILE, Saver
from goalpath.recorder.stitching import Stitcher
from goalpath.recorder.tally import Tally
from goalpath.recorder.tap import TIMEOUT, in_background, proxying
from goalpath.schemas.errors import InputError
from goalpath.schemas.files import StrPath
from goalpath.tools.sources import load_tools

_QUIET_SECONDS = 1.0


@dataclass(frozen=True)
class Recorded:
    """What a recording came to. The mappings count what was not recorded, by a short description."""

    cases: tuple[Path, ...] = ()
    """The case files that it wrote."""
    tools: Path | None = None
    """The folder's file of tool definitions."""
    exchanges: int = 0
    failed: Mapping[str, int] = field(default_factory=dict)
    """The upstream refused, broke off or was silent, or the client hung up."""
    not_understood: Mapping[str, int] = field(default_factory=dict)
    """Passed on, in no protocol that goalpath reads."""
    unreadable: Mapping[str, int] = field(default_factory=dict)
    """Passed on, but malformed or too large."""
    unwritten: Mapping[str, int] = field(default_factory=dict)
    """The folder could not be written."""


@dataclass
class Recording:
    url: str
    """The base URL to give the client. When polling, the server's own."""
    result: Recorded = Recorded()
    """Empty until the `with` block has ended."""


@contextmanager
def record(
    upstream: str,
    output_dir: StrPath,
    *,
    port: int = 0,
    host: str = LOOPBACK,
    allow_hosts: Collection[str] = (),
    timeout: float = TIMEOUT,
    poll: bool = False,
    tools: StrPath | None = None,
    agent: str | None = None,
    redact: bool = False,
    redact_patterns: Sequence[str] = (),
    model: str | None = None,
    api_base: str | None = None,
) -> Iterator[Recording]:
    """Run a proxy for `upstream` while the block does, and save each conversation to `output_dir` as a case and a run.

    What an earlier recording left unsaved in that folder is saved first. Port 0 takes any free port. `timeout` is the
    longest silence of the upstream, in seconds. `poll` reads an Orchestrate server's new runs in place of a proxy.
    `redact_patterns` implies `redact`. `model` writes the stories, at the end. Warnings go to the `goalpath` logger.
    """
    folder, began, target = Path(output_dir), time.time(), parse_upstream(upstream)
    patterns = [redact_patterns] if isinstance(redact_patterns, str) else redact_patterns
    redactor = Redactor(patterns) if redact or patterns else None
    given = load_tools(tools) if tools else []
    teller = connect(model, api_base=api_base) if model else None
    with ExitStack() as stack:
        journal = stack.enter_context(_journal_in(folder))
        ledger = stack.enter_context(closing(Ledger(folder)))
        saver = Saver(journal, stack.enter_context(closing(Grouping(journal))), ledger, given, agent)
        observer = Observer(stack.enter_context(closing(Stitcher(journal))), redactor)
        with ExitStack() as live:
            if poll:
                live.enter_context(in_background(polling(target, observer)))
                recording = Recording(target.base)
            else:
                recording = Recording(
                    live.enter_context(proxying(upstream, observer, host, port, allow_hosts, timeout))
                )
            saver.save_all(Tally())

            @stack.callback
            def finish() -> None:
                saver.save_all(observer.tally, teller)
                paths = (case_path(folder, saved.name) for saved in ledger.since(began) if saved.last)
                recording.result = Recorded(
                    tuple(path for path in paths if path.exists()),
                    folder / TOOLS_FILE if (folder / TOOLS_FILE).exists() else None,
                    observer.tally.recorded,
                    **{fate: dict(counts) for fate, counts in observer.tally.others.items()},
                )

            live.enter_context(_saving_when_quiet(saver, journal))
            yield recording


@contextmanager
def _journal_in(folder: Path) -> Iterator[Journal]:
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / ".lock", timeout=0))
            journal = stack.enter_context(closing(Journal(folder)))
        except Timeout:
            raise InputError(
                f"{folder}: another goalpath is recording here. Stop it or choose another folder."
            ) from None
        except OSError as error:
            raise InputError(f"{folder}: cannot be written ({error.strerror}). Choose another folder.") from None
        yield journal


@contextmanager
def _saving_when_quiet(saver: Saver, journal: Journal) -> Iterator[None]:
    """Making cases takes processor time from the proxy, so it waits for a pause in the traffic."""
    stop = threading.Event()

    def watch() -> None:
        seen = saved = journal.last
        while not stop.wait(_QUIET_SECONDS):
            if seen == journal.last != saved:
                with suppress(InputError, OSError, sqlite3.Error):  # The last save tries again, and reports.
                    saver.save_new(lambda: stop.is_set() or journal.last != seen)  # noqa: B023
                saved = seen
            seen = journal.last

    thread = threading.Thread(target=watch, name="goalpath-saver", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
