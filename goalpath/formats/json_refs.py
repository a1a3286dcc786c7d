"""Replacing `$ref` by what it points to, so that a tool's schema is complete in itself."""

import posixpath
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from goalpath.formats.messages import MALFORMED
from goalpath.schemas.errors import InputError
from goalpath.text.json_text import MAX_NESTING

MAX_SCHEMA_NODES = 20_000

Documents = Callable[[str], Any]
"""Returns a document by its path relative to the main one, whose own path is empty."""


class _SchemaTooLargeError(Exception):
    pass


def follow_refs(node: Any, base: str, documents: Documents) -> tuple[Any, str]:
    """`node`, or what it refers to, with the path of the document that contains it."""
    for _ in range(MAX_NESTING):
        if not (isinstance(node, dict) and isinstance(node.get("$ref"), str)):
            return node, base
        node, base = _resolve(node["$ref"], base, documents)
    raise InputError("a $ref leads back to itself. Point it to a definition.")


def inline_refs(schema: Any, base: str, documents: Documents) -> Any:
    """`schema` without references. Where it recurs, or would outgrow `MAX_SCHEMA_NODES`, any value is accepted."""
    for depth in (16, 4, 2, 1):
        try:
            return _inline_to_depth(schema, base, documents, depth)
        except (_SchemaTooLargeError, RecursionError):
            continue
    raise InputError(f"a schema has more than {MAX_SCHEMA_NODES:,} parts or contains itself. Simplify it.")


def inline_local_refs(schema: dict[str, Any]) -> dict[str, Any]:
    """`schema` with the references to its own definitions written out. Unchanged if it refers to anything else."""
    try:
        result: dict[str, Any] = inline_refs(schema, "", lambda path: None if path else schema)
    except InputError:
        return schema
    return result


def _inline_to_depth(schema: Any, base: str, documents: Documents, depth: int) -> Any:
    """Follow at most `depth` references inside one another."""
    nodes = 0

    def copy(node: Any, base: str, enclosing: tuple[int, ...]) -> Any:
        nonlocal nodes
        nodes += 1
        if nodes > MAX_SCHEMA_NODES:
            raise _SchemaTooLargeError
        if isinstance(node, list):
            return [copy(item, base, enclosing) for item in node]
        if not isinstance(node, dict):
            return node
        ref = node.get("$ref")
        dropped = ("$defs", "$ref") if isinstance(ref, str) else ("$defs",)
        own = {key: copy(value, base, enclosing) for key, value in node.items() if key not in dropped}
        if not isinstance(ref, str):
            return own
        target, target_base = _resolve(ref, base, documents)
        if id(target) in enclosing or len(enclosing) >= depth or not isinstance(target, dict):
            return own
        return copy(target, target_base, (*enclosing, id(target))) | own

    return copy(schema, base, ())


def _resolve(ref: str, base: str, documents: Documents) -> tuple[Any, str]:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    address, _, fragment = ref.partition("#")
    file = unquote(address)
    if "://" in file or file.startswith("//"):
        raise InputError(f"the $ref {ref!r} is remote, and goalpath does not fetch it. Copy its target into the file.")
    # Joined as paths, since joining relative URLs would drop a leading "..".
    base = posixpath.normpath(posixpath.join(posixpath.dirname(base), file)) if file else base
    registry: Registry[Any] = Registry().with_resource("", DRAFT202012.create_resource(documents(base)))
    try:
        return registry.resolver().lookup(f"#{fragment}").contents, base
    except (Unresolvable, *MALFORMED):
        raise InputError(f"the $ref {ref!r} points to nothing. Correct it.") from None
