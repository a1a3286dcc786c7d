"""An MCP server on either version of the official SDK. It prints its port, and wants its argument as an API key."""

import socket
import sys

import mcp.server
import uvicorn
from mcp.types import EmbeddedResource, ImageContent, ResourceLink, TextContent
from starlette.responses import Response

KEY = sys.argv[1]
PAGE = EmbeddedResource(type="resource", resource={"uri": "book://1", "text": "Chapter one"})
server = (getattr(mcp.server, "MCPServer", None) or mcp.server.FastMCP)("library")


@server.tool()
def read_book():
    return [
        TextContent(type="text", text="Downloaded"),
        PAGE,
        EmbeddedResource(type="resource", resource={"uri": "book://1.csv", "mimeType": "text/csv", "blob": "YSxi"}),
        ResourceLink(type="resource_link", uri="book://2", name="Sequel"),
        ImageContent(type="image", data="AAAA", mimeType="image/png"),
    ]


@server.tool()
def read_page() -> list[EmbeddedResource]:
    return [PAGE]


@server.tool()
def show_key() -> str:
    return f"Used {KEY}"


streamable, sse = server.streamable_http_app(), server.sse_app()


async def app(scope, receive, send):
    if scope["type"] == "http" and (b"x-api-key", KEY.encode()) not in scope["headers"]:
        return await Response(status_code=401)(scope, receive, send)
    return await (streamable if scope.get("path", "/mcp").startswith("/mcp") else sse)(scope, receive, send)


listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
