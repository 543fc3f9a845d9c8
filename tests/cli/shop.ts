import { Home } from "../support/index.ts";
import { anonymously, json, type Json, Misbehaving, NOT_FOUND } from "../servers/misbehaving/index.ts";

const inputSchema = { type: "object" };

/** A home with one connection, `shop`, to a server that needs no sign-in and whose results a test can change. */
export async function openShop() {
  const tools: Json[] = [
    { name: "list_orders", description: "Lists orders.", inputSchema, annotations: { readOnlyHint: true } },
    { name: "refund", description: "Refunds an order.", inputSchema },
    { name: "delete_order", description: "Deletes an order.\nIt cannot be undone.", inputSchema },
  ];
  const results: Record<string, Json> = {
    initialize: {
      protocolVersion: "2025-11-25",
      capabilities: { tools: {}, resources: {}, prompts: {} },
      serverInfo: { name: "Shop", version: "1.0.0" },
      instructions: "Amounts are in cents.",
    },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: "Done." }] },
    "resources/list": { resources: [{ uri: "shop://terms", name: "Terms", mimeType: "text/plain" }] },
    "resources/templates/list": { resourceTemplates: [{ uriTemplate: "shop://orders/{id}", name: "Order" }] },
    "resources/read": { contents: [{ uri: "shop://terms", text: "Refunds within\t30 days.\nNo cash." }] },
    "prompts/list": {
      prompts: [{ name: "apology", description: "Says sorry.", arguments: [{ name: "order" }] }],
    },
  };
  const server = await Misbehaving.start({
    resourceMetadata: () => NOT_FOUND,
    mcp: (request, ...rest) => {
      const result = results[request.json.method as string];
      return result
        ? json(200, { jsonrpc: "2.0", id: request.json.id, result })
        : anonymously(request, ...rest);
    },
  });
  const home = new Home();
  await home.json(["add", server.url, "--allow-private", "--name", "shop"]);
  const calls = () => server.seen("mcp").filter((request) => request.json.method === "tools/call");
  return { home, server, tools, results, calls };
}
