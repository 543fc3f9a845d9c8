"""FastMCP with its own OAuth server, and two routes through which tests see and drop its tokens."""

import os

from fastmcp import FastMCP
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from starlette.requests import Request
from starlette.responses import JSONResponse

PORT = int(os.environ["PORT"])

provider = InMemoryOAuthProvider(
    base_url=f"http://127.0.0.1:{PORT}",
    client_registration_options=ClientRegistrationOptions(enabled=True),
    revocation_options=RevocationOptions(enabled=True),
)
server = FastMCP("Sums", auth=provider)


@server.tool(annotations={"readOnlyHint": True})
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool
def add_note(text: str) -> str:
    """Saves a note."""
    return f"Saved: {text}"


@server.custom_route("/tokens", methods=["GET"])
async def tokens(_: Request) -> JSONResponse:
    return JSONResponse([*provider.access_tokens, *provider.refresh_tokens])


@server.custom_route("/access-tokens", methods=["DELETE"])
async def drop_access_tokens(_: Request) -> JSONResponse:
    provider.access_tokens.clear()
    return JSONResponse(None)


server.run(transport="http", host="127.0.0.1", port=PORT, show_banner=False, log_level="warning")
