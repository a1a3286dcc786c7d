"""A recording into a folder."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from goalpath.files.folders import claimed, writable
from goalpath.llm.client import connect
from goalpath.recorder.addresses import LOOPBACK, Upstream, parse_upstream
from goalpath.recorder.folder import Folder
from goalpath.recorder.grouping import Grouping
from goalpath.recorder.journal import Journal
from goalpath.recorder.ledger import Ledger, Saved
from goalpath.recorder.observer import Observer
from goalpath.recorder.polling import polling
from goalpath.recorder.redaction import Redactor
from goalpath.recorder.saving import Saver
from goalpath.recorder.stitching import Stitcher
from goalpath.recorder.tally import Tally
from goalpath.recorder.tap import TIMEOUT, in_background, proxying
from goalpath.schemas.files import StrPath
from goalpath.tools.sources import load_tools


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
    folder, began, target = Folder(Path(output_dir)), time.time(), parse_upstream(upstream)
    patterns = [redact_patterns] if isinstance(redact_patterns, str) else redact_patterns
    redactor = Redactor(patterns) if redact or patterns else None
    given = load_tools(tools) if tools else []
    teller = connect(model, api_base=api_base) if model else None
    with (
        _journal_in(folder.path) as journal,
        closing(Ledger(folder.path)) as ledger,
        closing(Grouping(journal)) as grouping,
        closing(Stitcher(journal)) as stitcher,
    ):
        saver, observer = Saver(folder, journal, grouping, ledger, given, agent), Observer(stitcher, redactor)
        saver.save_all()
        source = _polling(target, observer) if poll else proxying(target, observer, host, port, allow_hosts, timeout)
        recording = None
        try:
            with source as url, saver.saving_when_quiet():
                recording = Recording(url)
                yield recording
        finally:
            if recording:
                saver.save_all(observer.tally, teller)
                recording.result = _result(folder, ledger.since(began), observer.tally)


def _result(folder: Folder, saved: Iterable[Saved], tally: Tally) -> Recorded:
    cases = tuple(path for one in saved if one.last and (path := folder.case(one.name)).exists())
    others = {fate: dict(counts) for fate, counts in tally.others.items()}
    return Recorded(cases, folder.tools if folder.tools.exists() else None, tally.recorded, **others)


@contextmanager
def _polling(upstream: Upstream, observer: Observer) -> Iterator[str]:
    with in_background(polling(upstream, observer)):
        yield upstream.base


@contextmanager
def _journal_in(folder: Path) -> Iterator[Journal]:
    with claimed(folder, ".lock", "another goalpath is recording here. Stop it or choose another folder."):
        with writable(folder):
            journal = Journal(folder)
        with closing(journal):
            yield journal
