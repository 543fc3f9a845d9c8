import { describe, expect, test } from "vitest";
import { type Exchange, type Handler, READ, saying, ScriptedServer, WRITE } from "../servers/scripted.ts";
import { type ConnectionDetail, sleep } from "../support/index.ts";
import { hasFailed, VIAS, wording } from "./agent.ts";
import { lend, lendScripted, sharedHome } from "./lend.ts";

const home = sharedHome();

describe("an expired session is renewed unseen", () => {
  test.each<[string, Handler]>([
    ["404", (it) => it.http(404)],
    [
      "400 that names the session",
      (it) => it.error(-32000, "Bad Request: No valid session ID provided", 400),
    ],
    ["event", (it) => it.stream().response.end('data: {"error":"Session not found"}\n\n')],
  ])("after a %s", async (_, onUnknownSession) => {
    const capabilities = { roots: {} };
    const { server, agent } = await lendScripted(home(), { onUnknownSession }, { capabilities });
    await agent.call("read");
    server.sessions.clear();
    const told = await Promise.all([1, 2, 3].map((n) => agent.told("read", { n })));
    expect(told).toEqual(['{"n":1}', '{"n":2}', '{"n":3}']);
    expect(server.sessions.size).toBe(1);
    expect(server.seen("initialize").at(-1)?.message.params?.capabilities).toEqual(capabilities);
  });

  test("with its log level and its subscriptions", async () => {
    const methods = ["logging/setLevel", "resources/subscribe", "resources/unsubscribe"];
    const on = Object.fromEntries(methods.map((method) => [method, (it: Exchange) => it.result({})]));
    const { server, agent } = await lendScripted(home(), { on });
    await agent.request("logging/setLevel", { level: "debug" });
    for (const uri of ["note://kept", "note://left"]) await agent.request("resources/subscribe", { uri });
    await agent.request("resources/unsubscribe", { uri: "note://left" });
    server.sessions.clear();
    await agent.call("read");
    const renewed = server.requests.filter((it) => server.sessions.has(it.session ?? ""));
    const restored = renewed.filter(({ key }) => methods.includes(key)).map(({ message }) => message.params);
    expect(restored).toEqual([{ level: "debug" }, { uri: "note://kept" }]);
  });

  test("but only once for a call", async () => {
    const { server, agent } = await lendScripted(home(), { on: { "tools/call": (it) => it.http(404) } });
    expect(hasFailed(await agent.call("read"))).toBe(true);
    expect(server.calls).toHaveLength(2);
  });

  test.each<[string, Handler]>([
    [
      "a tool's own error that speaks of a session",
      (it) => it.error(-32000, "Charged, but the checkout session is invalid", 400),
    ],
    [
      "a session that ends after the call has begun",
      (it, server) => {
        it.send({ method: "notifications/message", params: { level: "info", data: "Charged" } });
        server.sessions.clear();
        it.response.end('data: {"error":"Session not found"}\n\n');
      },
    ],
  ])("and %s is no reason to call again", async (_, handler) => {
    const { server, agent } = await lendScripted(home(), { on: { "tools/call": handler } });
    expect(hasFailed(await agent.call("read"))).toBe(true);
    expect(server.calls).toHaveLength(1);
  });

  test("when an HTTP+SSE stream breaks, and the call on it is not sent again", async () => {
    const on = { "tools/call": (it: Exchange) => it.response.destroy() };
    const { server, agent } = await lendScripted(home(), { transport: "sse", on });
    expect(hasFailed(await agent.call("read"))).toBe(true);
    server.on = {};
    expect(await agent.told("read", { n: 2 })).toBe('{"n":2}');
    expect(server.calls).toHaveLength(2);
  });
});

test("agents never share a session, and a session ends with its agent", async () => {
  const { server, connection, agent } = await lendScripted(home());
  const other = await connection.agent({ via: "http" });
  await agent.call("read");
  await other.call("read");
  const sessions = server.calls.map(({ session }) => session);
  expect(new Set([...sessions, other.session]).size).toBe(3);
  agent.hangUp();
  await other.fetch("DELETE");
  await expect
    .poll(() => server.seen("DELETE").map(({ session }) => session))
    .toEqual(expect.arrayContaining(sessions));
});

describe.each(VIAS)("a stream that the server closes is resumed for an agent on %s", (via) => {
  const interrupt: Handler = (first, server) => {
    first.stream().response.end("id: event-1\nretry: 20\ndata:\n\n");
    server.on.GET = (it) => {
      if (it.headers["last-event-id"] !== "event-1") return server.behave(it);
      const result = first.key === "tools/list" ? { tools: server.tools } : saying("Resumed");
      it.send({ id: first.message.id, result });
    };
  };

  test("without a second call", async () => {
    const { server, agent } = await lendScripted(home(), { on: { "tools/call": interrupt } }, { via });
    expect(await agent.told("read")).toBe("Resumed");
    expect(server.calls).toHaveLength(1);
  });

  test("and a session that has gone by then is no reason to call again", async () => {
    const { server, agent } = await lendScripted(home(), {}, { via });
    server.on["tools/call"] = (it) => it.stream().response.end("id: event-1\nretry: 20\ndata:\n\n");
    server.on.GET = (it) => it.stream().response.end('data: {"error":"Session not found"}\n\n');
    expect(hasFailed(await agent.call("read"))).toBe(true);
    expect(server.calls).toHaveLength(1);
  });

  test("and a list on it is still filtered", async () => {
    const { server, connection, agent } = await lendScripted(home(), { tools: [READ, WRITE] }, { via });
    await connection.set("write", "deny");
    server.on["tools/list"] = interrupt;
    expect(await agent.toolNames()).toEqual(["read"]);
  });
});

describe("optional parts of the transport", () => {
  test.each<[string, Handler]>([
    ["404", (it) => it.http(404)],
    ["406", (it) => it.http(406)],
    ["plain text", (it) => it.http(200, "Hello", { "content-type": "text/plain" })],
    ["a stream that ends at once", (it) => it.stream().response.end()],
  ])("a listening GET that gets %s neither fails calls nor loops", async (_, GET) => {
    const { server, agent } = await lendScripted(home(), { on: { GET } });
    await agent.call("read");
    await server.sees("GET");
    await sleep(300);
    expect(await agent.told("read")).toBe("{}");
    const [first, second] = server.calls.map(({ session }) => session);
    expect(second).toBe(first);
    expect(server.seen("GET").length).toBeLessThan(8);
  });

  test.each([
    [204, ""],
    [200, ""],
    [200, "null"],
  ])("%i with %j acknowledges a notification", async (status, body) => {
    const on = { "notifications/initialized": (it: Exchange) => it.http(status, body) };
    const { agent } = await lendScripted(home(), { on }, { via: "http" });
    expect(await agent.told("read")).toBe("{}");
    expect((await agent.send({ method: "notifications/roots/list_changed" }))?.statusCode).toBe(202);
  });
});

describe("a server of the handshake era is recognised", () => {
  test.each<[string, Handler]>([
    ["an unsupported version", (it) => it.error(-32000, "Bad Request: Unsupported protocol version", 400)],
    ["a 400 that is not JSON-RPC", (it) => it.http(400, "Bad request")],
    ["200 with an unknown method", (it) => it.error(-32601, "Method not found")],
    ["an empty result", (it) => it.result({})],
  ])("when discovery gets %s", async (_, discover) => {
    const { connection, agent } = await lendScripted(home(), { on: { "server/discover": discover } });
    expect((await home().api.get<ConnectionDetail>(connection.route)).transport).toBe("handshake");
    expect(await agent.told("read")).toBe("{}");
  });

  test("when it refuses the newest version instead of naming its own", async () => {
    const initialize: Handler = (it, server) =>
      it.message.params?.protocolVersion === "2025-11-25"
        ? it.http(400, "Unsupported protocol version")
        : server.behave(it);
    const { server, agent } = await lendScripted(home(), { on: { initialize } });
    expect(await agent.told("read")).toBe("{}");
    expect(server.calls[0]?.headers["mcp-protocol-version"]).toBe("2025-06-18");
  });

  test("and a stateless agent is told to fall back", async () => {
    const { agent } = await lendScripted(home(), {}, { era: "stateless" });
    expect((await agent.request("server/discover")).error?.code).toBe(-32601);
  });
});

test("a server that moves to 2026-07-28 alone goes on working", async () => {
  const { server, connection, agent } = await lendScripted(home());
  await agent.call("read");
  server.transport = "stateless";
  expect(wording(await agent.call("read", { n: 1 }))).toBe('{"n":1}');
  await expect.poll(() => home().api.get(connection.route)).toMatchObject({ transport: "stateless" });
});

test("the owner's choice of transport is not probed", async () => {
  const server = await ScriptedServer.start({ transport: "sse" });
  const agent = await (await lend(home(), server.url, { transport: "sse" })).agent();
  expect(await agent.told("read")).toBe("{}");
  expect(server.seen("server/discover")).toEqual([]);
});
