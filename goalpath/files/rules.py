"""Finding and reading the `rules.yaml` beside a dataset's cases."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from goalpath.files.cases import find_dataset_folder
from goalpath.files.disk import StrPath, read_text
from goalpath.schemas.errors import InputError
from goalpath.schemas.rules import FROM_FILE, NO_RULES, Rules, suggest_key

_NAMES = ("rules.yaml", "rules.yml")
_RULES_BY_NAME = re.compile(r"^rules:(?!(\s|#.*\n)*+-)", re.MULTILINE)
"""Other programs have a `rules.yaml` too, with a list of rules or other keys."""


def find_rules_file(cases: object) -> Path | None:
    """The rules of a folder of cases, or of the folder that one case file is in. Case objects have none.

    For a folder named `cases`, the file may also be next to that folder.
    """
    if not isinstance(cases, str | os.PathLike):
        return None
    folder = find_dataset_folder(Path(cases))
    files = [folder / name for name in _NAMES if os.path.lexists(folder / name)]
    if folder.resolve().name == "cases":
        above = (Path(os.path.normpath(folder / ".." / name)) for name in _NAMES)
        files += [file for file in above if file.is_file() and _RULES_BY_NAME.search(read_text(file))]
    if len(files) > 1:
        raise InputError(f"{folder}: has rules in both {files[0]} and {files[1]}. Merge them into the first.")
    return files[0] if files else None


def load_rules_beside(cases: object) -> Rules:
    file = find_rules_file(cases)
    return load_rules(file) if file else NO_RULES


def load_rules(path: StrPath) -> Rules:
    """The rules in a YAML file. Raises `InputError` with one line for each fault."""
    return parse_rules(read_text(Path(path)), path)


def parse_rules(text: str, path: StrPath) -> Rules:
    from goalpath.formats.yaml_text import parse_yaml  # Most datasets have no rules, and need not import yaml.

    data = parse_yaml(text, str(path))
    if not isinstance(data, dict) or not isinstance(data.get("rules", ""), dict | None):
        raise InputError(f"{path}: must have the key `rules`, and under it each rule as `NAME:` with its conditions.")
    try:
        return Rules.model_validate(data, by_name=False, context=FROM_FILE)
    except ValidationError as error:
        raise InputError("\n".join(f"{path}, {fault}" for fault in _describe_faults(error, text))) from None


def _describe_faults(error: ValidationError, text: str) -> Iterator[str]:
    reported: set[str] = set()
    for fault in error.errors(include_url=False):
        line, place = locate_key(text, fault["loc"])
        match fault["type"]:
            case "extra_forbidden":
                problem = f"is not a known key here. Correct or remove it.{suggest_key(str(fault['loc'][-1]))}"
            case "missing":
                problem = f"needs the key {fault['loc'][-1]!r}. Add it."
            case "model_type" | "dict_type":
                problem = "must be a mapping of keys to values. Correct it."
            case _:
                problem = f"{fault['msg'].removeprefix('Value error, ')}."
        # pydantic reports each branch of a union, and a list whose items all failed as too short.
        if not any(earlier.startswith(f"{place}.") for earlier in reported):
            reported.add(f"{place}.")
            yield f"line {line}: {place}: {problem}"


def locate_key(text: str, steps: Sequence[str | int]) -> tuple[int, str]:
    """The line and the dotted path of the deepest key along `steps` that a valid YAML text has."""
    import yaml

    node, line, found = yaml.compose(text, yaml.SafeLoader), 1, []
    for step in steps:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        if not (pair := next((pair for pair in pairs if pair[0].value == step), None)):
            break
        node, line = pair[1], pair[0].start_mark.line + 1
        found.append(str(step))
    return line, ".".join(found)
