"""YAML read as JSON, as in OpenAPI: `NO`, `2025-01-05`, `00501` and `12:30` are texts, and so is every key."""

import json
import re
from typing import Any

import yaml

from goalpath.schemas.errors import InputError
from goalpath.text.json_text import MAX_NESTING

MAX_YAML_NODES = 5_000_000

_JSON_SCALAR = re.compile(r"true|false|null|-?(0|[1-9]\d{0,99})(\.\d+)?(e[-+]?\d{1,2})?", re.IGNORECASE | re.ASCII)


def parse_yaml(text: str, where: str) -> Any:
    """The JSON value of a YAML text, or an `InputError` that starts with `where`."""
    sizes: dict[int, int] = {}

    def size(node: yaml.Node) -> int:
        """How many values `node` expands to once its aliases are written out."""
        if isinstance(node, yaml.ScalarNode):
            return 1
        if id(node) not in sizes:
            parts = node.value if isinstance(node, yaml.SequenceNode) else [value for _, value in node.value]
            sizes[id(node)] = 1 + sum(map(size, parts))
        return sizes[id(node)]

    try:
        root = yaml.compose(text, yaml.SafeLoader)
        if root is None:
            raise InputError(f"{where}: is empty. Fill it or remove it.")
        if size(root) > MAX_YAML_NODES:
            raise InputError(f"{where}: expands to more than {MAX_YAML_NODES:,} values. Use fewer aliases.")
        return _to_json_value(root, MAX_NESTING)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        problem = getattr(error, "problem", None) or str(error).split("\n")[0]
        raise InputError(f"{where}: is not valid YAML{place} ({problem}). Correct it there.") from None
    except RecursionError:
        raise InputError(f"{where}: is nested more than {MAX_NESTING} levels deep. Flatten it.") from None


def _to_json_value(node: yaml.Node, levels: int) -> Any:
    if levels < 0:
        raise RecursionError
    if isinstance(node, yaml.SequenceNode):
        return [_to_json_value(item, levels - 1) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        if node.style is None and node.value in ("", "~"):
            return None
        is_typed = node.style is None and _JSON_SCALAR.fullmatch(node.value)
        return json.loads(node.value.lower()) if is_typed else node.value
    mapping = {}
    for key, value in node.value:
        if str(key.value) in mapping:
            raise yaml.MarkedYAMLError(problem=f"duplicate key {key.value!r}", problem_mark=key.start_mark)
        mapping[str(key.value)] = _to_json_value(value, levels - 1)
    merged = mapping.pop("<<", [])
    for other in merged if isinstance(merged, list) else [merged]:
        mapping = (other if isinstance(other, dict) else {}) | mapping
    return mapping
