"""Python tools, through the real worker process."""

import json
from textwrap import dedent

import pytest

from goalpath import InputError, load_tools
from goalpath.tools.toolbox import open_toolbox

SHOP = '''
import os, sys, time
from datetime import date
from os.path import join
from typing import Literal

from pydantic import BaseModel

ORDERS = []

class Address(BaseModel):
    city: str

def order(sku: str, to: Address, day: date, speed: Literal["slow", "fast"] = "slow") -> dict:
    """Order an article.

    Args:
        sku: The article's number.
    """
    ORDERS.append(sku)
    return {"count": len(ORDERS), "city": to.city, "weekday": day.isoweekday(), "day": day}

async def noisy():
    print("noise")
    os.write(1, b"more noise")
    return sys.stdin.read() + "quiet"

def refuse():
    raise ValueError("no")

def leave():
    sys.exit(3)

def crash():
    os._exit(7)

def hang():
    time.sleep(600)

def _helper(): ...

def main(): ...
'''
ORDER = {"sku": "007", "to": {"city": "Oslo"}, "day": "2025-01-05"}


def saved(path, code, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(code), encoding=encoding)
    return path


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with open_toolbox(saved(tmp_path_factory.mktemp("shop") / "tools.py", SHOP)) as toolbox:
        yield toolbox


def test_public_functions_are_tools_with_schemas_from_hints_and_docstrings(shop):
    order = shop.tools[0]
    assert [tool.name for tool in shop.tools] == ["order", "noisy", "refuse", "leave", "crash", "hang"]
    assert (order.description, order.effect, order.defaults) == ("Order an article.", None, {"speed": "slow"})
    assert order.properties["sku"] == {"type": "string", "description": "The article's number."}
    assert order.properties["to"]["properties"] == {"city": {"type": "string"}}
    assert order.parameters["required"] == ["sku", "to", "day"]


def test_state_lasts_until_a_reset_and_arguments_take_their_hinted_types(shop):
    shop.reset()
    shop.call("order", ORDER)
    second = json.loads(shop.call("order", ORDER).text)
    assert second == {"count": 2, "city": "Oslo", "weekday": 7, "day": "2025-01-05"}
    shop.reset()
    assert json.loads(shop.call("order", ORDER).text)["count"] == 1


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("refuse", {}, "ValueError: no"),
        ("leave", {}, "SystemExit: 3"),
        ("crash", {}, "crashed its process"),
        ("order", ORDER | {"day": "soon"}, "day: Input should be a valid date"),
        ("ordre", {}, "Did you mean 'order'?"),
    ],
)
def test_a_fault_costs_one_call_and_printing_costs_nothing(shop, tool, arguments, said):
    result = shop.call(tool, arguments)
    assert result.is_error
    assert said in result.text
    assert shop.call("noisy", {}) == ("quiet", False)


def test_a_tool_that_hangs_is_stopped(tmp_path):
    with open_toolbox(saved(tmp_path / "tools.py", SHOP), timeout=0.2) as toolbox:
        assert "hang did not finish within 0.2 s" in toolbox.call("hang", {}).text


def test_the_files_of_a_folder_share_one_state_and_their_helpers_are_no_tools(tmp_path):
    saved(tmp_path / "store.py", "ITEMS = []\ndef keep(item): ITEMS.append(item)")
    saved(tmp_path / "add.py", "import store\ndef add(item): store.keep(item)")
    saved(tmp_path / "more/count.py", "from store import ITEMS\ndef count(): return len(ITEMS)")
    saved(tmp_path / "test_add.py", "raise SystemExit")
    with open_toolbox(tmp_path) as toolbox:
        assert [tool.name for tool in toolbox.tools] == ["add", "count"]
        toolbox.call("add", {"item": 1})
        assert toolbox.call("count", {}).text == "1"
        toolbox.reset()
        assert toolbox.call("count", {}).text == "0"


def test_orchestrate_tools_load_without_ibms_package_and_only_a_written_permission_counts(tmp_path):
    code = """
    from ibm_watsonx_orchestrate.agent_builder.connections import ConnectionType, ExpectedCredentials
    from ibm_watsonx_orchestrate.agent_builder.tools import ToolPermission, tool

    @tool
    def look(name: str) -> str:
        return name.upper()

    @tool(name="pay", description="Pay.", permission=ToolPermission.READ_WRITE,
          expected_credentials=[ExpectedCredentials(app_id="a", type=ConnectionType.BASIC_AUTH)])
    def send_money(amount: int): ...

    @tool(permission=ToolPermission.ADMIN)
    def audit(): ...
    """
    with open_toolbox(saved(tmp_path / "tools.py", code)) as toolbox:
        assert {tool.name: tool.effect for tool in toolbox.tools} == {"look": None, "pay": "write", "audit": None}
        assert toolbox.call("look", {"name": "a"}).text == "A"


ORCHESTRATE_RESULTS = """
from ibm_watsonx_orchestrate.agent_builder.tools import ToolResponseFormat, tool
from ibm_watsonx_orchestrate.run.context import AgentRun
from ibm_watsonx_orchestrate.run.tool_result import Annotations, Role, TextContent, ToolResult
from ibm_watsonx_orchestrate.run.widgets.forms.types import FormWidget, TextInput

@tool
def log_in(context: AgentRun, name: str) -> str:
    before = context.request_context.get("user", "nobody")
    context.request_context["user"] = name
    return before

@tool(response_format=ToolResponseFormat.CONTENT_AND_ARTIFACT)
def search() -> tuple:
    return "Found it", {"search_results": []}

@tool
async def ask() -> ToolResult:
    text = TextContent(text="Fill it in", annotations=Annotations(audience=[Role.USER]))
    form = FormWidget(title="Form", inputs=[TextInput(name="city", title="City")])
    return ToolResult(content=[text, "Thanks"], widget=form)
"""


def test_an_orchestrate_tool_gets_the_conversations_context_and_returns_what_the_model_sees(tmp_path):
    with open_toolbox(saved(tmp_path / "tools.py", ORCHESTRATE_RESULTS)) as toolbox:
        assert [(list(tool.properties), tool.returns) for tool in toolbox.tools] == [
            (["name"], {"type": "string"}),
            ([], None),
            ([], None),
        ]
        assert [toolbox.call("log_in", {"name": name}).text for name in ("Ada", "Bo")] == ["nobody", "Ada"]
        toolbox.reset({"user": "Cy"})
        assert toolbox.call("log_in", {"name": "Ada"}).text == "Cy"
        assert toolbox.call("search", {}) == ("Found it", False)
        assert toolbox.call("ask", {}) == ("Fill it in\nThanks", False)


def test_langchain_tools_run_as_an_agent_would_run_them(tmp_path):
    code = '''
    from langchain_core.tools import BaseTool, StructuredTool, ToolException, tool

    @tool
    async def double(number: int) -> int:
        """Double it."""
        return 2 * number

    def _refuse(): raise ToolException("closed")

    class Greet(BaseTool):
        name: str = "greet"
        description: str = "Greet."
        def _run(self, who: str): return {"to": who}

    tools = [
        StructuredTool.from_function(_refuse, name="refuse", description="No.", handle_tool_error=True),
        Greet(metadata={"readOnlyHint": True}),
    ]
    '''
    with open_toolbox(saved(tmp_path / "tools.py", code)) as toolbox:
        assert {tool.name: tool.effect for tool in toolbox.tools} == {"double": None, "refuse": None, "greet": "read"}
        assert toolbox.tools[0].properties == {"number": {"type": "integer"}}
        assert toolbox.call("double", {"number": 2}) == ("4", False)
        assert toolbox.call("refuse", {}) == ("closed", True)
        toolbox.reset()
        assert toolbox.call("greet", {"who": "Zoë"}) == ('{"to": "Zoë"}', False)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_may_be_in_an_encoding_that_python_refuses(tmp_path, encoding):
    [tool] = load_tools(saved(tmp_path / "tools.py", 'def pay():\r\n    "In €."\r\n', encoding))
    assert tool.description == "In €."


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("\nimport no_such_package", "tools.py: line 2: ModuleNotFoundError.*Install that package"),
        ("def pay(:", "tools.py: line 1: SyntaxError"),
        ("X = 1", "defines no tools"),
    ],
)
def test_a_file_that_gives_no_tools_says_why(tmp_path, code, fault):
    with pytest.raises(InputError, match=fault):
        load_tools(saved(tmp_path / "tools.py", code))
