// The "client" that the conformance suite starts. It plays the owner with public commands, and the agent with the
// official SDK on an exported entry, so whatever the suite sees was sent by the broker.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { defer, openScope } from "../support/cleanup.ts";
import { Home } from "../support/home.ts";
import type { ConnectionDetail } from "../support/types.ts";

interface Context {
  client_id?: string;
  client_secret?: string;
  toolCalls?: { name: string; arguments: Record<string, unknown> }[];
}

/** The suite's issuer expects this client id, and never fetches it. */
const CLIENT_METADATA_URL = "https://conformance-test.local/client-metadata.json";
/** How often the owner is willing to sign in again. */
const PATIENCE = 2;
const SAMPLES: Record<string, unknown> = { string: "text", number: 2, integer: 3, boolean: true };

const url = process.argv.at(-1) ?? "";
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}") as Context;
const isStateless = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION === "2026-07-28";

const cleanUp = openScope();
try {
  const home = new Home();
  await add(home);
  for (let again = 0; ; again++) {
    try {
      await useEverything(await startAgent(home));
      break;
    } catch (failure) {
      const { status, missing_scopes } = await home.json<ConnectionDetail>(["show", "suite"]);
      if (again === PATIENCE || (status === "active" && missing_scopes.length === 0)) throw failure;
      await home.json(["connect", "suite"]);
    }
  }
} finally {
  await cleanUp();
}

async function add(home: Home): Promise<void> {
  const client = context.client_id
    ? ["--client-id", context.client_id, "--client-secret"]
    : process.env.MCP_CONFORMANCE_SCENARIO === "auth/basic-cimd"
      ? ["--client-metadata-url", CLIENT_METADATA_URL]
      : [];
  const input = context.client_secret ?? "";
  await home.json(["add", url, "--name", "suite", "--allow-private", ...client], { input });
}

async function startAgent(home: Home): Promise<Client> {
  await home.json(["attach", "suite", "--agent", "driver", "--start", "runtime-asks"]);
  const { mcpServers } = await home.json<{ mcpServers: { suite: { command: string; args: string[] } } }>([
    "export",
    "--agent",
    "driver",
  ]);
  const agent = new Client(
    { name: "driver", version: "1.0.0" },
    {
      capabilities: { elicitation: { form: { applyDefaults: true } }, roots: {}, sampling: {} },
      versionNegotiation: { mode: isStateless ? "auto" : "legacy" },
    },
  );
  agent.setRequestHandler("elicitation/create", () => ({ action: "accept", content: {} }));
  defer(() => agent.close());
  await agent.connect(new StdioClientTransport(mcpServers.suite));
  return agent;
}

/** Calls every tool, resource and prompt that the agent is offered. */
async function useEverything(agent: Client): Promise<void> {
  const offered = agent.getServerCapabilities();
  const { tools } = await agent.listTools();
  const calls = tools.map(({ name, inputSchema }) => ({ name, arguments: sample(inputSchema) }));
  // That scenario's server only lists.
  if (process.env.MCP_CONFORMANCE_SCENARIO === "json-schema-ref-no-deref") return;
  for (const call of context.toolCalls ?? calls) {
    const result = await agent.callTool(call);
    if (result.isError) throw new Error(`${call.name} failed: ${JSON.stringify(result.content)}`);
  }
  for (const { uri } of offered?.resources ? (await agent.listResources()).resources : []) {
    await agent.readResource({ uri });
  }
  for (const { name } of offered?.prompts ? (await agent.listPrompts()).prompts : []) {
    await agent.getPrompt({ name });
  }
}

function sample(schema: { properties?: object }): Record<string, unknown> {
  const properties = Object.entries(schema.properties ?? {}) as [string, { type: string }][];
  return Object.fromEntries(properties.map(([name, { type }]) => [name, SAMPLES[type]]));
}
