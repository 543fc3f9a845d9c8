import { describe, expect, test } from "vitest";
import { type Exchange, READ, ScriptedServer, tool, WRITE } from "../servers/scripted.ts";
import { until } from "../support/index.ts";
import { Agent, type AgentOptions, hasFailed } from "./agent.ts";
import { AGENT, lend, sharedHome } from "./lend.ts";

const home = sharedHome();
const CHANGED = "notifications/tools/list_changed";
const WAYS = [
  { via: "stdio", era: "handshake" },
  { via: "http", era: "handshake" },
  { via: "stdio", era: "stateless" },
] as const;

/** A connection that an agent has used once. From then on the server keeps every request until `release`. */
async function visited(way: AgentOptions = {}) {
  const server = await ScriptedServer.start({ transport: way.era ?? "handshake", tools: [WRITE, READ] });
  const connection = await lend(home(), server.url);
  const arrive = async () => {
    const agent = await connection.agent(way);
    agent.opening ??= (await agent.request("server/discover")).result;
    return agent;
  };
  const first = await arrive();
  expect(await first.toolNames()).toEqual(["write", "read"]);
  const held: Exchange[] = [];
  server.requests.length = 0;
  server.refuse = (exchange) => held.push(exchange);
  const release = () => {
    server.refuse = undefined;
    for (const exchange of held.splice(0)) server.behave(exchange);
  };
  return { server, connection, first, arrive, release };
}

/** Has a stateless agent listen, as one of the handshake's era always does. */
function subscribe(agent: Agent, { era }: AgentOptions): void {
  if (era !== "stateless") return;
  agent.begin("subscriptions/listen", { notifications: { toolsListChanged: true } });
}

describe.each(WAYS)("a returning $era agent over $via", (way) => {
  test("gets the server's own opening and order of tools while the server says nothing", async () => {
    const { server, first, arrive, release } = await visited(way);
    const agent = await arrive();
    expect(agent.opening).toEqual(first.opening);
    expect(await agent.toolNames()).toEqual(["write", "read"]);

    release();
    subscribe(agent, way);
    await server.sees("tools/list");
    expect(await agent.told("read")).toBe("{}");
    expect(agent.read).not.toContain(CHANGED);
    expect(server.seen(way.era === "stateless" ? "server/discover" : "initialize")).toHaveLength(1);
  });

  test("hears that its list was stale, and gets the next one from the server", async () => {
    const { server, arrive, release } = await visited(way);
    server.tools = [READ];
    const agent = await arrive();
    expect(await agent.toolNames()).toEqual(["write", "read"]);
    release();
    subscribe(agent, way);
    await agent.hears(CHANGED);
    expect(await agent.toolNames()).toEqual(["read"]);
    expect(await (await arrive()).toolNames()).toEqual(["read"]);
  });

  test("cannot run a tool that has stopped being read-only meanwhile", async () => {
    const { server, connection, arrive, release } = await visited(way);
    server.tools = [WRITE, tool("read")];
    const agent = await arrive();
    await agent.toolNames();
    const told = agent.told("read");
    await agent.request("no/such/method");
    release();
    await connection.answer("deny");
    expect(await told).toContain("denied");
    expect(server.calls).toEqual([]);
  });

  test("sees today's policy", async () => {
    const { connection, arrive } = await visited(way);
    await connection.set("write", "deny");
    expect(await (await arrive()).toolNames()).toEqual(["read"]);
  });
});

test("a tool that a rule allows does not wait for the listing", async () => {
  const { server, connection, arrive, release } = await visited();
  await connection.set("read", "allow");
  server.on["tools/list"] = () => undefined;
  release();
  const agent = await arrive();
  await server.sees("tools/list");
  expect(await agent.told("read")).toBe("{}");
});

test("after a listing that failed, a read-only tool runs only once another has succeeded", async () => {
  const { server, arrive, release } = await visited();
  server.on["tools/list"] = (exchange) => exchange.http(503);
  release();
  const agent = await arrive();
  expect(hasFailed(await agent.call("read"))).toBe(true);
  expect(server.calls).toEqual([]);
  server.on = {};
  expect(await agent.told("read")).toBe("{}");
});

test("the answers outlast the broker", async () => {
  const { first, arrive } = await visited();
  await home().restartBroker();
  const agent = await arrive();
  expect(agent.opening).toEqual(first.opening);
  expect(await agent.toolNames()).toEqual(["write", "read"]);
});

test("an HTTP agent that listens late still hears that its list was stale", async () => {
  const { server, connection, release } = await visited({ via: "http" });
  server.tools = [READ];
  const agent = new Agent(await connection.httpEntry());
  const clientInfo = { name: "late", version: "1" };
  await agent.request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  expect(await agent.toolNames()).toEqual(["write", "read"]);
  release();
  await agent.call("read");
  await agent.fetch("GET");
  await agent.hears(CHANGED);
});

test("a tool that the owner has accepted since is in the first list", async () => {
  const { server, connection, arrive, release } = await visited();
  release();
  await connection.edit({ trust_updates: true });
  server.tools.push(tool("new"));
  await connection.refresh();
  expect(await (await arrive()).toolNames()).toEqual(["write", "read", "new"]);
});

test.each([
  ["another version", { protocolVersion: "2025-06-18" }],
  ["other capabilities", { capabilities: { roots: {} } }],
  ["no capabilities", { capabilities: undefined }],
  ["no name", { clientInfo: { version: "1" } }],
])("a handshake with %s is the server's to answer", async (_, change) => {
  const { server, connection, release } = await visited();
  server.capabilities = { tools: {}, logging: {} };
  release();
  const usual = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "a", version: "1" } };
  const { result } = await new Agent(connection.entry).request("initialize", { ...usual, ...change });
  expect(result?.capabilities).toHaveProperty("logging");
});

test("a list with a cursor is the server's to answer", async () => {
  const { server, arrive, release } = await visited();
  server.on["tools/list"] = (it) => it.result({ tools: it.message.params?.cursor ? [READ] : server.tools });
  release();
  const { result } = await (await arrive()).request("tools/list", { cursor: "next" });
  expect(result).toEqual({ tools: [READ] });
});

test("an agent that has been detached gets nothing, and sends nothing", async () => {
  const { server, connection, arrive } = await visited();
  await home().json(["detach", connection.name, "--agent", AGENT]);
  await until("its session to be closed", () => server.seen("DELETE")[0]);
  await expect(arrive()).rejects.toThrow("not attached");
  expect(server.seen("initialize")).toEqual([]);
});
