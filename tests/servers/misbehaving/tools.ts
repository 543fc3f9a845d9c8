import { type Answer, json, type Json, type Seen } from "./http.ts";

const inputSchema = { type: "object" };
const tools = [
  {
    name: "whoami",
    description: "Names the account that is signed in.",
    inputSchema,
    annotations: { readOnlyHint: true },
  },
  { name: "add_note", description: "Saves a note.", inputSchema },
];

/** The least that a handshake-era MCP server does. Either tool answers with the account. */
export function serveTools({ method, json: message }: Seen, account: string): Answer {
  if (method !== "POST") return { status: 405 };
  if (message.id === undefined) return { status: 202 };
  const results: Record<string, Json> = {
    initialize: {
      protocolVersion: "2025-11-25",
      capabilities: { tools: {} },
      serverInfo: { name: "Quirky", version: "1.0.0" },
    },
    ping: {},
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: account }] },
  };
  const result = results[message.method as string];
  const outcome = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  return json(200, { jsonrpc: "2.0", id: message.id, ...outcome });
}
