// Calls and streams that outlast a connection, a token or their caller.
import { describe, expect, test } from "vitest";
import { type Answer, Misbehaving, withFields } from "../servers/misbehaving/index.ts";
import { type Exchange, type Handler, READ, saying, ScriptedServer } from "../servers/scripted.ts";
import { Account } from "../sign-in/account.ts";
import { until } from "../support/index.ts";
import { hasFailed } from "./agent.ts";
import { lend, lendScripted, sharedHome } from "./lend.ts";

const home = sharedHome();
const PRIMING = "id: 1\nretry: 20\ndata:\n\n";

describe("a call whose stream is closed again and again", () => {
  /** The server answers the tenth time that it is asked, and says `meanwhile` before. */
  const pollTenTimes = (meanwhile: string): Handler => {
    return (call, server) => {
      let polls = 0;
      server.on.GET = (it) => {
        if (!it.headers["last-event-id"]) server.behave(it);
        else if (++polls < 10) it.stream().response.end(meanwhile);
        else it.send({ id: call.message.id, result: saying("Done") });
      };
      call.stream().response.end(PRIMING);
    };
  };

  test("is resumed for as long as the server says when to come back", async () => {
    const { agent } = await lendScripted(home(), { on: { "tools/call": pollTenTimes("retry: 20\n\n") } });
    expect(await agent.told("read")).toBe("Done");
  });

  test("fails where the server has nothing more to say", async () => {
    const { agent } = await lendScripted(home(), { on: { "tools/call": pollTenTimes("") } });
    expect(hasFailed(await agent.call("read"))).toBe(true);
  });
});

test("a call's stream is resumed with a new token when the old one has lapsed", async () => {
  const stream = (body: string): Answer => ({
    status: 200,
    headers: { "content-type": "text/event-stream" },
    body,
  });
  const server = await Misbehaving.start({ token: withFields({ expires_in: undefined }) });
  const account = await Account.connected(home(), server.url);
  let id: unknown;
  server.quirks.mcp = ({ json, headers }, usual) => {
    if (usual().status === 401) return usual();
    if (headers["last-event-id"])
      return stream(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result: saying("Done") })}\n\n`);
    if (json.method !== "tools/call") return usual();
    id = json.id;
    server.issuer.dropAccessTokens();
    return stream(PRIMING);
  };
  expect(await account.call()).toBe("Done");
});

describe("the listening stream", () => {
  test("is opened again after a 401, once the server has offered it", async () => {
    let turn = 0;
    const GET: Handler = (it, server) => {
      if (++turn === 1) it.stream().response.end();
      else if (turn === 2) it.http(401);
      else server.behave(it);
    };
    const { server, agent } = await lendScripted(home(), { on: { GET } });
    await agent.call("read");
    await server.notify("notifications/message", { level: "info", data: "Still here" });
    await agent.hears("notifications/message");
  });

  test("is not asked for again during the pause that the server wants", async () => {
    const times: number[] = [];
    const GET: Handler = (it) => (times.push(Date.now()), it.http(429, "", { "retry-after": "2" }));
    const { agent } = await lendScripted(home(), { on: { GET } });
    await agent.call("read");
    const second = await until("a second try", () => times[1]);
    expect(second).toBeGreaterThanOrEqual(times[0]! + 2000);
  });
});

test("an agent is told how long a busy server wants it to wait", async () => {
  const on = { "tools/call": (it: Exchange) => it.http(429, "Slow down", { "retry-after": "30" }) };
  const { agent } = await lendScripted(home(), { on });
  expect(await agent.told("read")).toContain("after 30 seconds");
});

describe.each(["handshake", "sse"] as const)("a %s server", (transport) => {
  const script = () => ({ transport, on: { "tools/call": () => undefined } });
  const cancelled = (server: ScriptedServer) =>
    server.seen("notifications/cancelled").map(({ message }) => message.params);

  test("gets an agent's own cancellation, once", async () => {
    const { server, agent } = await lendScripted(home(), script());
    const params = { requestId: agent.begin("tools/call", { name: "read" }), reason: "Too slow" };
    await server.sees("tools/call");
    await agent.send({ method: "notifications/cancelled", params });
    await server.sees("notifications/cancelled");
    await agent.request("tools/list", { cursor: "next" });
    expect(cancelled(server)).toEqual([params]);
  });

  test("hears of a call whose HTTP agent hung up", async () => {
    const { server, agent } = await lendScripted(home(), script(), { via: "http" });
    const requestId = agent.begin("tools/call", { name: "read" });
    await server.sees("tools/call");
    agent.hangUp();
    await expect.poll(() => cancelled(server)).toEqual([{ requestId }]);
  });

  test("hears of a call that the owner gave up", async () => {
    const [server, owner] = [await ScriptedServer.start(script()), new AbortController()];
    const { route } = await lend(home(), server.url);
    const call = home().api.send("POST", `${route}/call`, { tool: "read" }, owner.signal);
    const requestId = (await server.sees("tools/call")).message.id;
    owner.abort();
    await expect(call).rejects.toThrow();
    await expect.poll(() => cancelled(server)).toEqual([{ requestId }]);
  });

  test("that asks something before it lists its tools is answered", async () => {
    const questions = ["ping", "roots/list", "sampling/createMessage"];
    const listing: Handler = (list, server) => {
      let left = questions.length;
      server.on.POST = (it) => (it.http(202), --left === 0 && list.result({ tools: [READ] }));
      for (const method of questions) list.send({ id: method, method });
    };
    const server = await ScriptedServer.start({ transport, on: { "tools/list": listing } });
    expect((await (await lend(home(), server.url)).catalogue()).tools).toHaveLength(1);
    expect(
      server
        .seen("POST")
        .slice(-3)
        .map(({ message }) => message.result ?? message.error?.code),
    ).toEqual([{}, { roots: [] }, -32601]);
  });
});
