import { PYTHON, startServer } from "../support/index.ts";

/** FastMCP's OAuth server, which has `add` (read-only) and `add_note`. */
export async function startFastMcp() {
  const { origin } = await startServer(PYTHON, ["servers/fastmcp_oauth.py"]);
  return {
    origin,
    url: `${origin}/mcp`,
    /** The access and refresh tokens that it would take now. */
    tokens: async () => (await (await fetch(`${origin}/tokens`)).json()) as string[],
    dropAccessTokens: () => fetch(`${origin}/access-tokens`, { method: "DELETE" }),
  };
}
