"""Replacing `$ref` by what it points to, so that a tool's schema stands on its own."""

import posixpath
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from goalpath.schemas.errors import InputError
from goalpath.text.json_text import MAX_NESTING

MAX_SCHEMA_NODES = 20_000

Documents = Callable[[str], Any]
"""Gives a document by its path relative to the main one, whose own path is empty."""


class _TooLarge(Exception):
    pass


def _target(ref: str, base: str, documents: Documents) -> tuple[Any, str]:
    file, _, pointer = map(unquote, ref.partition("#"))
    if "://" in file or file.startswith("//"):
        raise InputError(f"the $ref {ref!r} is remote, and goalpath does not fetch it. Copy its target into the file.")
    base = posixpath.normpath(posixpath.join(posixpath.dirname(base), file)) if file else base
    node = documents(base)
    try:
        for step in pointer.split("/")[1:]:
            node = node[int(step)] if isinstance(node, list) else node[step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        raise InputError(f"the $ref {ref!r} points to nothing. Correct it.") from None
    return node, base


def followed(node: Any, base: str, documents: Documents) -> tuple[Any, str]:
    """`node`, or what it refers to, with the path of the document in which that stands."""
    for _ in range(MAX_NESTING):
        if not (isinstance(node, dict) and isinstance(node.get("$ref"), str)):
            return node, base
        node, base = _target(node["$ref"], base, documents)
    raise InputError("a $ref leads back to itself. Point it to a definition.")


def inlined(schema: Any, base: str, documents: Documents) -> Any:
    """`schema` without references. Where it recurs, or would outgrow `MAX_SCHEMA_NODES`, any value is accepted."""
    nodes = 0

    def copy(node: Any, base: str, within: tuple[int, ...], depth: int) -> Any:
        nonlocal nodes
        nodes += 1
        if nodes > MAX_SCHEMA_NODES:
            raise _TooLarge
        if isinstance(node, list):
            return [copy(item, base, within, depth) for item in node]
        if not isinstance(node, dict):
            return node
        ref = node.get("$ref")
        dropped = ("$defs", "$ref") if isinstance(ref, str) else ("$defs",)
        own = {key: copy(value, base, within, depth) for key, value in node.items() if key not in dropped}
        if not isinstance(ref, str):
            return own
        target, home = _target(ref, base, documents)
        if id(target) in within or len(within) >= depth or not isinstance(target, dict):
            return own
        return copy(target, home, (*within, id(target)), depth) | own

    for depth in (16, 4, 2, 1):
        nodes = 0
        try:
            return copy(schema, base, (), depth)
        except (_TooLarge, RecursionError):
            continue
    raise InputError(f"a schema has more than {MAX_SCHEMA_NODES:,} parts or holds itself. Simplify it.")


def self_contained(schema: dict[str, Any]) -> dict[str, Any]:
    """`schema` with the references to its own definitions written out. Unchanged if it refers to anything else."""
    try:
        result: dict[str, Any] = inlined(schema, "", lambda path: None if path else schema)
    except InputError:
        return schema
    return result
