// A server that hangs, trickles, resets or never ends. The broker is under a cap on memory, with a bystander.
import { createGzip } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { type Agent, hasFailed, VIAS, wording } from "../relay/agent.ts";
import { lendScripted } from "../relay/lend.ts";
import { type Exchange, type Handler, saying, type ScriptedServer } from "../servers/scripted.ts";
import { until } from "../support/index.ts";
import { cappedHome, MIB } from "./broker.ts";
import { Flood, logEvent, trickle } from "./flood.ts";

const JSON_TYPE = { "content-type": "application/json" };
const LETTERS = "x".repeat(MIB);
const BEGUN = '{"jsonrpc":"2.0","result":{"text":"';

let capped: Awaited<ReturnType<typeof cappedHome>>;
beforeAll(async () => void (capped = await cappedHome(256)));

const lendCalling = (handler: Handler, via: (typeof VIAS)[number], script: Partial<ScriptedServer> = {}) =>
  lendScripted(capped.home, { ...script, on: { "tools/call": handler } }, { via });

async function expectRecovery(server: ScriptedServer, agent: Agent): Promise<void> {
  await capped.expectServing();
  server.on = {};
  expect(await agent.told("read", { is: "well" })).toBe('{"is":"well"}');
}

function json(it: Exchange, headers = {}): Exchange {
  it.response.writeHead(200, { ...JSON_TYPE, ...headers });
  return it;
}

describe.each(VIAS)("for an agent on %s", (via) => {
  test.each<[string, Handler]>([
    ["hangs", () => undefined],
    ["hangs after its headers", (it) => it.stream()],
    ["trickles a body", (it) => trickle(json(it).response, BEGUN, "x")],
    ["trickles an event", (it) => trickle(it.stream().response, `data: ${BEGUN}`, "x")],
    ["floods comments", (it) => new Flood(it.stream().response, () => ":\n".repeat(30_000))],
  ])("a call whose server %s holds up no other, and ends when it is cancelled", async (_, handler) => {
    const { server, connection, agent } = await lendCalling(handler, via);
    agent.begin("tools/call", { name: "read" });
    const stuck = await server.sees("tools/call");
    await capped.expectServing();
    expect(stuck.isClosed).toBe(false);
    await agent.cancel();
    await until("the server to be let go", () => stuck.isClosed);
    await expectRecovery(server, agent);
    expect((await connection.activity("tools/call")).map((it) => it.outcome)).toEqual(["cancelled", "ok"]);
  });

  const reset = ({ response }: Exchange, start: string) =>
    response.write(start, () => response.socket?.resetAndDestroy());
  test.each<[string, Handler]>([
    ["before its headers", (it) => it.response.socket?.resetAndDestroy()],
    ["within a body", (it) => reset(json(it), BEGUN)],
    ["within an event", (it) => reset(it.stream(), `data: ${BEGUN}`)],
  ])("a write that is reset %s says that it may have run", async (_, handler) => {
    const { server, connection, agent } = await lendCalling(handler, via);
    await connection.set("write", "allow");
    const reply = await agent.call("write");
    expect(hasFailed(reply)).toBe(true);
    expect(wording(reply)).toMatch(/(broke|closed|reset).*may have run/s);
    expect(server.calls).toHaveLength(1);
    await expectRecovery(server, agent);
  });
});

const endlessEvent = (line: string) => (it: Exchange) => {
  it.stream().response.write("data: ");
  return new Flood(it.response, () => line);
};

test.each<[string, Handler, Partial<ScriptedServer>?]>([
  ["a body", (it) => new Flood(json(it).response, (count) => (count ? LETTERS : BEGUN))],
  [
    "a compressed body",
    (it) => {
      const gzip = createGzip();
      gzip.pipe(json(it, { "content-encoding": "gzip" }).response.on("close", () => gzip.destroy()));
      return new Flood(gzip, (count) => (count ? LETTERS : BEGUN));
    },
  ],
  ["an event's line", endlessEvent(LETTERS)],
  ["an event's lines", endlessEvent(`${LETTERS}\ndata: `)],
  ["an event of HTTP+SSE", endlessEvent(LETTERS), { transport: "sse" }],
])("%s without end is given up at the limit, which is named", async (_, handler, script) => {
  const { server, agent } = await lendCalling(handler, "stdio", script);
  const told = agent.told("read");
  const { response } = await server.sees("tools/call");
  await capped.expectServing();
  expect(await told).toContain("64 MiB");
  await until("the server to be let go", () => response.closed);
  await expectRecovery(server, agent);
});

test.each(VIAS)("notifications without end reach an agent on %s, and are not kept", async (via) => {
  const { server, agent } = await lendCalling(() => undefined, via);
  const id = agent.begin("tools/call", { name: "read" });
  const [call, event] = [await server.sees("tools/call"), logEvent(8000)];
  const before = capped.broker.mebibytes;
  const flood = new Flood(call.stream().response, () => event);
  await capped.expectServing();
  await until("32 MiB of them", () => flood.bytes > 32 * MIB);
  expect(capped.broker.mebibytes - before).toBeLessThan(12);

  flood.stop();
  call.result(saying("At last"));
  expect(wording(await agent.replyTo(id))).toBe("At last");
  expect(agent.received.filter(({ method }) => method === "notifications/message")).toHaveLength(flood.count);
  await expectRecovery(server, agent);
});

test("notices of change without end are merged into few listings", async () => {
  const { server, agent } = await lendScripted(capped.home);
  await agent.call("read");
  const stream = await server.listener();
  const before = server.seen("tools/list").length;
  const notice = 'data: {"jsonrpc":"2.0","method":"notifications/tools/list_changed"}\n\n';
  const flood = new Flood(stream.response, () => notice);
  await server.sees("tools/list", before + 1);
  await capped.expectServing();
  flood.stop();
  expect(server.seen("tools/list").length - before).toBeLessThan(flood.count / 100);
  await expectRecovery(server, agent);
});
