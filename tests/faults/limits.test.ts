// Up to each limit of docs/limits.md all goes on, and past it the refusal names it. The broker is under a cap on
// memory, with a bystander. Message sizes are in sizes.test.ts.
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, test } from "vitest";
import { VIAS, wording } from "../relay/agent.ts";
import { AGENT, lendScripted } from "../relay/lend.ts";
import { type Handler, saying, tool } from "../servers/scripted.ts";
import { type BrokerStatus, defer, until } from "../support/index.ts";
import { cappedHome } from "./broker.ts";

const upTo = (length: number) => Array.from({ length }, (_, n) => n);

test.each(VIAS)("100 levels of nesting, on %s", async (via) => {
  const { home, expectServing } = await cappedHome(128);
  const { server, agent } = await lendScripted(home, {}, { via });
  const callNested = async (levels: number) => {
    // The message, its params and its arguments are the first three.
    const value = `${"[".repeat(levels - 3)}1${"]".repeat(levels - 3)}`;
    const params = `{"name":"read","arguments":{"a":${value}}}`;
    await agent.send({}, `{"jsonrpc":"2.0","id":${levels},"method":"tools/call","params":${params}}`);
    return wording(await agent.replyTo(levels));
  };
  expect(await callNested(100)).toMatch(/^\{"a":\[{97}1/);
  expect(await callNested(101)).toContain("limit of 100 levels");
  expect(await callNested(1_000_000)).toContain("limit of 100 levels");
  expect(server.calls).toHaveLength(1);
  await expectServing();
});

test("a server's own nesting is no danger", async () => {
  const { home, expectServing } = await cappedHome(128);
  const deep = `${"[".repeat(200_000)}${"]".repeat(200_000)}`;
  const { server, connection, agent } = await lendScripted(home);
  server.on["tools/call"] = (it) => it.result(`{"content":[],"structuredContent":{"a":${deep}}}`);
  await agent.call("read");
  expect(agent.read.includes(deep)).toBe(true);
  server.on["tools/list"] = (it) => it.result(`{"tools":[{"name":"deep","inputSchema":{"a":${deep}}}]}`);
  await home.api.send("POST", `${connection.route}/tools/refresh`);
  await home.api.post("/api/vault/lock");
  await home.api.post("/api/vault/unlock");
  expect(await agent.toolNames()).not.toContain("deep");
  await expectServing();
});

describe("a listing", () => {
  const inPages =
    (pages: number, each: number): Handler =>
    (it) => {
      const page = Number(it.message.params?.cursor ?? 0);
      const tools = upTo(each).map((n) => tool(`tool_${page}_${n}`));
      it.result({ tools, nextCursor: page + 1 < pages ? `${page + 1}` : undefined });
    };

  test.each([
    { limit: "1000 pages", most: inPages(1000, 1), tools: 1000, over: inPages(1001, 1) },
    { limit: "20000 entries", most: inPages(4, 5000), tools: 20_000, over: inPages(1, 20_001) },
  ])("of $limit", async ({ limit, most, tools, over }) => {
    const { home, expectServing } = await cappedHome(384);
    const { server, connection, agent } = await lendScripted(home, { on: { "tools/list": most } });
    expect((await connection.catalogue()).tools).toHaveLength(tools);
    server.on["tools/list"] = over;
    expect((await home.api.fails("POST", `${connection.route}/tools/refresh`)).detail).toContain(limit);
    await connection.set("tool_0_0", "allow");
    expect(await agent.told("tool_0_0")).toBe("{}");
    await expectServing();
  });
});

test("20,000 rules", async () => {
  const { home, expectServing } = await cappedHome(256);
  const { connection, agent } = await lendScripted(home);
  const denying = (names: number[]) => ({
    set: names.map((n) => ({ scope: "connection", subject: { tool: `tool_${n}` }, policy: "deny" })),
  });
  const route = `${connection.route}/rules`;
  expect((await home.api.fails("POST", route, denying(upTo(100_000)))).detail).toContain("20000 rules");
  await home.api.post(route, denying(upTo(20_000)));
  expect((await home.api.fails("POST", route, denying([20_000]))).detail).toContain("20000 rules");
  expect(await agent.told("read")).toBe("{}");
  await expectServing();
});

test("2,000 open sessions", async () => {
  const { home, expectServing } = await cappedHome(256);
  const { connection } = await lendScripted(home);
  const { version } = await home.api.get<BrokerStatus>("/api/status");
  /** Says what a bridge says, since 2,000 processes are too many for a test. */
  const open = async (n: number) => {
    const socket = connect(join(home.path, "run/agent.sock"));
    defer(() => socket.destroy());
    const lines = createInterface(socket);
    const say = async (line: object) => {
      socket.write(`${JSON.stringify(line)}\n`);
      await once(lines, "line");
    };
    await say({
      lanyard: 1,
      version,
      connection: connection.name,
      agent: AGENT,
      run: `r_${String(n).padStart(16, "0")}`,
    });
    await say({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "none" } });
    return socket;
  };
  // The bystander and the connection's first agent have one each.
  for (const n of upTo(1997)) await open(n);
  const last = await connection.agent();
  expect(await last.told("read")).toBe("{}");

  for (const via of VIAS)
    await expect(connection.agent({ via })).rejects.toThrow("limit of 2000 open sessions");
  await expectServing();
  last.hangUp();
  const next = await until("a session to be free", () => connection.agent().catch(() => undefined));
  expect(await next.told("read")).toBe("{}");
});

test.each(VIAS)("1,000 open requests, on %s", async (via) => {
  const { home, expectServing } = await cappedHome(256);
  const { server, agent } = await lendScripted(home, { on: { "tools/call": () => undefined } }, { via });
  const ids: number[] = [];
  while (ids.length < 1000) {
    ids.push(...upTo(100).map(() => agent.begin("tools/call", { name: "read" })));
    await server.sees("tools/call", ids.length - 1);
  }
  expect(await agent.told("read")).toContain("limit of 1000 open requests");
  await expectServing();

  server.on = {};
  server.calls.forEach((it) => it.result(saying("Done")));
  await until("every answer", () => agent.received.length === 1002);
  expect(ids.flatMap((id) => agent.repliesTo(id).map(wording))).toEqual(ids.map(() => "Done"));
  expect(await agent.told("read")).toBe("{}");
});

test("200 waiting approvals", async () => {
  const { home, expectServing } = await cappedHome(128);
  const { server, connection, agent } = await lendScripted(home);
  upTo(200).forEach((n) => agent.begin("tools/call", { name: "write", arguments: { n } }));
  await expect.poll(() => connection.approvals()).toHaveLength(200);
  expect(await agent.told("write")).toContain("limit of 200 calls waiting for approval");
  expect(await agent.told("read")).toBe("{}");
  await expectServing();

  await connection.answer("deny");
  agent.begin("tools/call", { name: "write" });
  await expect.poll(() => connection.approvals()).toHaveLength(200);
  expect(server.calls).toHaveLength(1);
});
