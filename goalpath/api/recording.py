"""Recording live chats as cases and runs."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from goalpath.api.inputs import ModelInput, ToolsInput, resolve_model, resolve_tools
from goalpath.distill.writer import DatasetWriter
from goalpath.files.disk import StrPath, changing_folder, lock_folder
from goalpath.masking.redaction import Redactor
from goalpath.orchestrate import ACTIVE_ENVIRONMENT_ALIAS
from goalpath.orchestrate.instance import Instance
from goalpath.recorder import DEFAULT_TIMEOUT
from goalpath.recorder.addresses import LOOPBACK, load_certificate, parse_upstream
from goalpath.recorder.background_proxy import run_proxy
from goalpath.recorder.cassette import Cassette
from goalpath.recorder.grouping import RunIndex
from goalpath.recorder.journal import Journal
from goalpath.recorder.observer import Observer, RequestCounts
from goalpath.recorder.polling import poll_runs
from goalpath.recorder.save_log import SaveLog
from goalpath.recorder.saving import RecordingSaver
from goalpath.recorder.stitching import Stitcher
from goalpath.schemas.errors import InputError
from goalpath.threads import run_in_background


@dataclass(frozen=True)
class RecordingResult:
    """What a recording saved. The mappings count what was not recorded, by a short description."""

    cases: tuple[Path, ...] = ()
    """The case files that it wrote."""
    tools: Path | None = None
    """The file with the recorded tool definitions."""
    exchanges: int = 0
    """How many requests and their responses were recorded."""
    failed: Mapping[str, int] = field(default_factory=dict)
    """The upstream refused, broke off or was silent, or the client hung up."""
    not_understood: Mapping[str, int] = field(default_factory=dict)
    """Passed on, in a protocol that goalpath does not read."""
    unreadable: Mapping[str, int] = field(default_factory=dict)
    """Passed on, but malformed or too large."""
    unwritten: Mapping[str, int] = field(default_factory=dict)
    """The folder could not be written."""
    not_updated: tuple[str, ...] = ()
    """Conversations that went on after a file was deleted or the run was edited. Only the journal has the rest."""
    replayed: int = 0
    """How many requests the cassette answered."""
    missed: int = 0
    """How many it could not answer offline. They are in `failed` too."""


@dataclass
class Recording:
    """A recording in progress."""

    url: str
    """The base URL to give the client. When polling, the server's own."""
    upstream: str
    """The base URL that requests go to, without its query."""
    result: RecordingResult = RecordingResult()
    """Empty until the `with` block has ended."""


@contextmanager
def record(
    upstream: str,
    output_dir: StrPath,
    *,
    port: int = 0,
    host: str = LOOPBACK,
    allow_hosts: Collection[str] = (),
    certificate: StrPath | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    poll: bool = False,
    cassette: StrPath | None = None,
    offline: bool = False,
    tools: ToolsInput | None = None,
    agent: str | None = None,
    redact: bool = False,
    redact_patterns: Sequence[str] = (),
    model: ModelInput | None = None,
    api_base: str | None = None,
) -> Iterator[Recording]:
    """Run a proxy for `upstream` during a `with` block, and save each conversation to `output_dir` as a case and a run.

    Yields a `Recording`, whose `url` is the client's new base URL and whose `result` is set when the block ends. What
    an earlier recording left unsaved in the folder is saved first.

    Port 0 takes any free port. `allow_hosts` are further names for the `Host` and `Origin` headers. With `certificate`,
    a PEM file that also has the private key, the proxy serves HTTPS. `timeout` is the longest silence of the upstream,
    in seconds. `poll` reads an Orchestrate server's new runs in place of a proxy, and then `upstream` may be "adk" for
    the ADK's active environment. `redact_patterns` implies `redact`. `model` is a litellm name or your own `Model`, and
    writes the stories at the end. Progress and warnings go to the `goalpath` logger.

    `cassette` is a folder that stores each response, and answers an equal request in place of the upstream. With
    `offline`, any other request gets an error.

    Raises `InputError` before the block starts if an argument, the port or the folder cannot be used.
    """
    if upstream != ACTIVE_ENVIRONMENT_ALIAS or not poll:
        parse_upstream(upstream)
    instance = Instance(upstream) if poll else None
    folder, began, target = Path(output_dir), time.time(), parse_upstream(instance.url if instance else upstream)
    tls = load_certificate(Path(certificate)) if certificate else None
    if offline and not cassette:
        raise InputError("--offline needs the responses to give. Add --cassette DIR.")
    if cassette and (poll or redact or redact_patterns):
        reason = "--poll sees no model traffic" if poll else "it must keep personal data to give the same responses"
        raise InputError(f"--cassette cannot be used with {'--poll' if poll else '--redact'}: {reason}. Leave one out.")
    stored = Cassette(cassette, offline=offline) if cassette else None
    patterns = [redact_patterns] if isinstance(redact_patterns, str) else redact_patterns
    allowed = [allow_hosts] if isinstance(allow_hosts, str) else allow_hosts
    redactor = Redactor(patterns) if redact or patterns else None
    given_tools = resolve_tools(tools or None)
    story_model = resolve_model(model, api_base) if model else None
    with (
        _open_journal(folder) as journal,
        closing(SaveLog(folder)) as save_log,
        closing(RunIndex(journal)) as index,
        closing(Stitcher(journal)) as stitcher,
        ExitStack() as running,
    ):
        saver = RecordingSaver(DatasetWriter(folder), journal, index, save_log, given_tools, agent)
        saver.recover()
        observer = Observer(stitcher, redactor)
        if instance:
            running.enter_context(run_in_background(poll_runs(instance, target, observer)))
            url = target.base
        else:
            url = running.enter_context(run_proxy(target, observer, host, port, allowed, timeout, tls, stored))
        recording = Recording(url, target.base)
        try:
            with running, saver.save_when_idle():
                yield recording
        finally:
            observer.mask_earlier_entries()
            saver.finish(observer.counts, story_model)
            recording.result = _summarize(saver, observer.counts, began, stored)


@contextmanager
def _open_journal(folder: Path) -> Iterator[Journal]:
    with lock_folder(folder, ".lock", "another goalpath is recording here. Stop it or choose another folder."):
        with changing_folder(folder):
            journal = Journal(folder)
        with closing(journal):
            yield journal


def _summarize(
    saver: RecordingSaver, counts: RequestCounts, since: float, cassette: Cassette | None
) -> RecordingResult:
    paths = (saver.writer.case_path(saved.name) for saved in saver.save_log.list_saved(since) if saved.last)
    return RecordingResult(
        cases=tuple(filter(Path.exists, paths)),
        tools=saver.tools_path,
        exchanges=counts.recorded,
        replayed=cassette.hits if cassette else 0,
        missed=len(cassette.misses) if cassette else 0,
        not_updated=tuple(saver.not_updated),
        **{kind: dict(descriptions) for kind, descriptions in counts.problems.items()},
    )
