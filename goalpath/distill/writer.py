"""The one writer of dataset folders, for `record`, `chat`, `import` and `generate`.

    cases/NAME.json               a case
    runs/NAME.json                a run that it was made from
    runs-without-case/NAME.json   a run that gave no case, kept apart so that all of `runs` can be scored

Secrets are masked in all that is written. What a person has edited is never overwritten, and what they have deleted is
never brought back.

`add` is for a finished case, and refuses to replace anything that differs. `save` is for a conversation that goes on:
the caller keeps the `Fingerprint` of each save, and asks `find_change` before the next.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from goalpath.files.cases import case_hash, dump_case, load_case, parse_case
from goalpath.files.disk import StrPath, changing_folder, format_json, read_bytes, safe_name, writing
from goalpath.files.runs import runs_folder_beside
from goalpath.masking.masker import Masker, mask_case, mask_run
from goalpath.schemas.case import Case
from goalpath.schemas.errors import InputError
from goalpath.schemas.run import Message, Run, dump_run
from goalpath.text.json_text import digest, parse_edited_json, parse_json

Change = Literal["case_edited", "run_edited", "deleted"]
"""After `case_edited` a conversation may go on under a new name. After the others, writing it would undo the change."""

UNKNOWN = "unknown"
"""In place of a run's hash that was not kept. It matches any file that exists."""

_UNREADABLE = "unreadable"
_WORDS_IN_NAME = 6
_LONGEST_NAME = 40


class Fingerprint(NamedTuple):
    """Hashes of the content of a conversation's two files. None where there is no file."""

    case: str | None
    run: str | None


class DatasetWriter:
    """Writes cases and their runs to one folder. Every method raises `InputError` if the folder cannot be written."""

    def __init__(self, folder: StrPath, *, caseless_folder: str = "runs-without-case") -> None:
        self.folder = Path(folder)
        self.cases_folder = self.folder / "cases"
        self.runs_folder = runs_folder_beside(self.cases_folder)
        self._caseless_folder = self.folder / caseless_folder

    def case_path(self, name: str) -> Path:
        return self.cases_folder / f"{safe_name(name)}.json"

    def run_path(self, run_id: str) -> Path:
        return self.runs_folder / f"{safe_name(run_id)}.json"

    def caseless_path(self, run_id: str) -> Path:
        return self._caseless_folder / f"{safe_name(run_id)}.json"

    def is_free(self, name: str) -> bool:
        """Whether no case and no run has this name."""
        with changing_folder(self.folder):
            return not any(path.exists() for path in self._paths(name))

    def find_free_name(self, candidates: Iterable[str]) -> str:
        """The first of an endless series of names that is free, made safe for a file."""
        return next(name for name in map(safe_name, candidates) if self.is_free(name))

    def add(self, case: Case, runs: Sequence[Run], *, overwrite: bool = False) -> Path:
        """Write a finished case with its runs, and return the case's path.

        Files that have this content already are left as they are. Without `overwrite`, nothing is written and
        `InputError` is raised if a file has other content, or if the case was deleted and its runs were kept.
        """
        path = self.case_path(case.name)
        texts = self._render(case, runs)
        with changing_folder(self.folder):
            existing = [file for file in texts if file.exists()]
        different = [file for file in existing if _hash_file(file) != _hash_json(texts[file])]
        if path in different and _hash_case_file(path) == _hash_case_text(texts[path]):
            different.remove(path)
        if different and not overwrite:
            kind = "case" if different[0] == path else "run"
            raise InputError(
                f"{different[0]}: contains another {kind}, which was kept. Pass --overwrite to replace it."
            )
        if existing and path not in existing and not overwrite:
            raise InputError(f"{path}: was deleted, so it was not written again. Pass --overwrite to bring it back.")
        _write_together({file: text for file, text in texts.items() if file in different or file not in existing})
        return path

    def save(self, run: Run, case: Case | None) -> Fingerprint:
        """Write the latest state of a conversation under its run's id, in place of the earlier one."""
        texts = self._render_conversation(run, case)
        _write_together(texts)
        self._delete(path for path in self._paths(run.id) if path not in texts)
        return self._fingerprint_texts(run, case, texts)

    def remove(self, name: str) -> None:
        self._delete(self._paths(name))

    def fingerprint_of(self, run: Run, case: Case | None) -> Fingerprint:
        """What `save` would return. Store it before saving, so that a crash is not later taken for an edit."""
        return self._fingerprint_texts(run, case, self._render_conversation(run, case))

    def read_fingerprint(self, name: str) -> Fingerprint:
        """The fingerprint of the files as they are now. Spacing, key order and encoding do not change it."""
        with changing_folder(self.folder):
            run_file = next(filter(Path.exists, (self.run_path(name), self.caseless_path(name))), None)
            has_case = self.case_path(name).exists()
        return Fingerprint(
            _hash_case_file(self.case_path(name)) if has_case else None, _hash_file(run_file) if run_file else None
        )

    def find_change(self, name: str, *written: Fingerprint) -> Change | None:
        """What a person did to a conversation's files, if either matches none of the `written` fingerprints."""
        now = self.read_fingerprint(name)
        case_changed = all(now.case != earlier.case for earlier in written)
        run_changed = all(now.run != earlier.run and not (now.run and earlier.run == UNKNOWN) for earlier in written)
        if (case_changed and now.case is None) or (run_changed and now.run is None):
            return "deleted"
        return "run_edited" if run_changed else "case_edited" if case_changed else None

    def _paths(self, name: str) -> tuple[Path, Path, Path]:
        return self.case_path(name), self.run_path(name), self.caseless_path(name)

    def _delete(self, paths: Iterable[Path]) -> None:
        with changing_folder(self.folder):
            for path in paths:
                path.unlink(missing_ok=True)

    def _render(self, case: Case, runs: Sequence[Run]) -> dict[Path, str]:
        """The text of each file, the case first. Raises `InputError` if one could not be loaded again."""
        path = self.case_path(case.name)
        texts = {path: format_json(dump_case(mask_case(case, *runs)))}
        parse_edited_json(texts[path], f"{path} (not saved)")
        for run in runs:
            saved = mask_run(run).model_copy(update={"case": path.stem})
            text = texts[self.run_path(run.id)] = format_json(dump_run(saved))
            parse_json(text, f"{self.run_path(run.id)} (not saved)")
        return texts

    def _render_conversation(self, run: Run, case: Case | None) -> dict[Path, str]:
        if case is None:
            return {self.caseless_path(run.id): format_json(dump_run(mask_run(run)))}
        return self._render(case.named(run.id), [run])

    def _fingerprint_texts(self, run: Run, case: Case | None, texts: Mapping[Path, str]) -> Fingerprint:
        if case is None:
            return Fingerprint(None, _hash_json(texts[self.caseless_path(run.id)]))
        return Fingerprint(_hash_case_text(texts[self.case_path(run.id)]), _hash_json(texts[self.run_path(run.id)]))


def name_from_opening(messages: Sequence[Message]) -> str:
    """A name from the user's first words, without secrets, such as `where-is-order-a-17`."""
    opening = next((m["content"] for m in messages if m["role"] == "user" and not m.get("internal")), None)
    masked = Masker().learn_messages(messages).mask(opening or "")
    words = re.findall(r"[^\W_]+", masked[:200].lower())
    return "-".join(words[:_WORDS_IN_NAME])[:_LONGEST_NAME].rstrip("-") or "chat"


def numbered_names(stem: str) -> Iterator[str]:
    """`stem`, `stem-2`, `stem-3` and so on."""
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))


def _write_together(texts: Mapping[Path, str]) -> None:
    """Replace no file until all are written, so that a full disk leaves no case without its run."""
    with ExitStack() as stack:
        # The files are put in place in reverse order.
        for path, text in reversed(list(texts.items())):
            stream = stack.enter_context(writing(path))
            stream.write(text)
            stream.flush()


def _as_written(text: str) -> bytes:
    """Half an emoji, as a live agent may send, reaches a file as "?"."""
    return text.encode(errors="replace")


def _hash_case_text(text: str) -> str:
    return case_hash(parse_case(json.loads(_as_written(text)), "case", "case"))


def _hash_case_file(path: Path) -> str:
    try:
        return case_hash(load_case(path))
    except InputError:
        return _UNREADABLE


def _hash_file(path: Path) -> str:
    try:
        return _hash_json(read_bytes(path))
    except InputError:
        return _UNREADABLE


def _hash_json(text: str | bytes) -> str:
    data = _as_written(text) if isinstance(text, str) else text
    try:
        return digest(parse_json(data, ""))
    except InputError:
        return hashlib.sha256(data).hexdigest()[:16]
