"""An MCP server on the official SDK. With `http`, it prints its port and serves there, else on its standard streams."""

import socket
import sys

import mcp.server
import uvicorn
from mcp.types import ToolAnnotations

server = (getattr(mcp.server, "MCPServer", None) or mcp.server.FastMCP)("shop")
orders = []


@server.tool(annotations=ToolAnnotations(readOnlyHint=True))
def find_order(number: int) -> dict[str, str]:
    """Find an order."""
    return {"sku": orders[number]}


@server.tool()
def add_order(sku: str) -> str:
    orders.append(sku)
    return f"Order {len(orders) - 1} added"


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
else:
    server.run()
