"""Tool definitions in JSON and YAML files."""

import json

import pytest

from goalpath import InputError, Tool, load_tools
from goalpath.tools.sources import save_tools
from goalpath.tools.validation import argument_faults
from tests.builders import write

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
NAMED = {"name": "pay", "description": "In €"}
PAY = Tool(**NAMED, parameters=SCHEMA)


def in_yaml(tmp_path, text):
    (tmp_path / "tools.yaml").write_text(text)
    return load_tools(tmp_path / "tools.yaml")


@pytest.mark.parametrize(
    "document",
    [
        [{"type": "function", "function": NAMED | {"parameters": SCHEMA}}, {"type": "web_search"}],
        {"tools": [NAMED | {"input_schema": SCHEMA}]},
        {"result": {"tools": [NAMED | {"inputSchema": SCHEMA}]}},
        [{"functionDeclarations": [NAMED | {"parameters": SCHEMA | {"type": "OBJECT"}}]}],
        {"tools": [{"toolSpec": NAMED | {"inputSchema": {"json": SCHEMA}}}]},
        [{"Name": "pay", "Description": "In €", "Parameters": SCHEMA}],
    ],
)
def test_each_providers_list_gives_the_same_tool(tmp_path, document):
    assert load_tools(write(tmp_path / "tools.json", document)) == [PAY]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_each_encoding_gives_the_same_tool(tmp_path, encoding):
    text = json.dumps([NAMED | {"parameters": SCHEMA}], indent=1, ensure_ascii=False)
    (tmp_path / "tools.json").write_text(text, encoding, newline="\r\n")
    assert load_tools(tmp_path / "tools.json") == [PAY]


def test_saved_tools_load_with_their_effects(tmp_path):
    tools = [Tool(name=str(effect), effect=effect, returns=SCHEMA) for effect in ("read", "write", None)]
    save_tools(tools, tmp_path / "tools.json")
    assert load_tools(tmp_path / "tools.json") == tools


@pytest.mark.parametrize(
    ("document", "fault"),
    [
        ([NAMED, NAMED], "more than one tool named 'pay'"),
        ([NAMED, {"title": "refund", "parameters": SCHEMA}], "a definition has no name"),
        ({"format_version": 99, "tools": [NAMED]}, "Upgrade goalpath"),
        (
            {"openapi": "3.1.0", "paths": {"/a": {"get": {"parameters": [{"$ref": "#/x"}]}}}},
            "GET /a.*points to nothing",
        ),
        ({"openapi": "3.1.0", "paths": {"/a": {"$ref": "https://example.invalid/a"}}}, "does not fetch it"),
        ({"openapi": "3.1.0", "paths": {"/a": {"get": {"parameters": [{}]}}}}, "GET /a is not valid OpenAPI"),
    ],
)
def test_a_faulty_document_is_refused_with_the_cause(tmp_path, document, fault):
    with pytest.raises(InputError, match=f"tools.json: .*{fault}"):
        load_tools(write(tmp_path / "tools.json", document))


def test_references_reach_into_neighbouring_files_and_stop_where_they_recur(tmp_path):
    write(tmp_path / "parts/node.json", {"properties": {"id": {"type": "string"}, "next": {"$ref": "node.json"}}})
    body = {"name": "body", "in": "body", "schema": {"$ref": "parts/node.json"}}
    document = {"swagger": "2.0", "paths": {"/nodes": {"post": {"parameters": [body]}}}}
    [tool] = load_tools(write(tmp_path / "api.json", document))
    assert (tool.name, tool.properties) == ("post_nodes", {"id": {"type": "string"}, "next": {}})


def test_yaml_keeps_texts_that_look_like_other_things(tmp_path):
    [tool] = in_yaml(tmp_path, "- name: a\n  parameters: {enum: [NO, 00501, 12:30, 2025-01-05, 5, true]}")
    assert tool.parameters["enum"] == ["NO", "00501", "12:30", "2025-01-05", 5, True]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "expands to more"),
        ("- " * 5000, "nested more than"),
        ("- name: a\n name: b", "not valid YAML at line 2"),
        ("- name: a\n  description: x\n  name: b", "line 3.*duplicate key 'name'"),
    ],
    ids=["aliases", "nesting", "syntax", "repeated key"],
)
def test_yaml_that_cannot_be_trusted_is_refused(tmp_path, text, fault):
    with pytest.raises(InputError, match=fault):
        in_yaml(tmp_path, text)


@pytest.mark.parametrize(
    ("schema", "value", "fault"),
    [
        ({"type": "string"}, 5, "id: 5 is not of type 'string'"),
        ({"format": "date"}, "2025-02-30", "id: '2025-02-30' is not a 'date'"),
        ({"pattern": "^a$"}, "b", "id: 'b' does not match"),
        ({"pattern": "^(a|aa)+$"}, "a" * 80 + "!", "took more than"),
        ({"$ref": "https://example.invalid/id"}, 5, "which it does not contain"),
    ],
)
def test_arguments_that_are_not_shown_to_fit_get_a_fault(monkeypatch, schema, value, fault):
    monkeypatch.setattr("goalpath.tools.validation.PATTERN_TIMEOUT", 0.2)
    tool = Tool(name="pay", parameters={"properties": {"id": schema}})
    [found] = argument_faults(tool, {"id": value})
    assert fault in found
    assert argument_faults(tool, {}) == []
