import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { type Exchange, type Handler, saying, TRANSPORTS } from "../servers/scripted.ts";
import { sleep } from "../support/index.ts";
import { hasFailed, VIAS, WAYS, wording } from "./agent.ts";
import { lendScripted, sharedHome } from "./lend.ts";

const JSON_TYPE = { "content-type": "application/json" };
const home = sharedHome();
const fine = (it: Exchange) => it.envelope(JSON.stringify(saying("Fine ✓")));
const events = (it: Exchange, text: string) => it.stream().response.end(text);

const FAILURES: Record<string, Handler> = {
  "an HTML error page": (it) => it.http(502, "<html>\n<h1>Bad gateway</h1>", { "content-type": "text/html" }),
  "an empty 500": (it) => it.http(500),
  "a rate limit": (it) => it.http(429, '{"message":"Slow down"}', { ...JSON_TYPE, "retry-after": "1" }),
  "a foreign envelope": (it) => it.http(200, '{"success":false,"data":null}', JSON_TYPE),
  "an empty 200": (it) => it.http(200, "", JSON_TYPE),
  "a 202": (it) => it.http(202),
  "half a reply": (it) => it.http(200, fine(it).slice(0, 40), JSON_TYPE),
  "another request's reply": (it) => events(it, 'data: {"jsonrpc":"2.0","id":"other","result":{}}\n\n'),
  "an error with no id": (it) =>
    it.http(400, '{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"No"}}', JSON_TYPE),
  "a dropped connection": (it) => it.response.destroy(),
  "a stream that ends early": (it) => events(it, ": working\n\n"),
  "a redirect": (it) => it.http(307, "", { location: "/elsewhere" }),
};

const ODDITIES: Record<string, Handler> = {
  "gzipped JSON": (it) => it.http(200, gzipSync(fine(it)), { ...JSON_TYPE, "content-encoding": "gzip" }),
  "indented JSON": (it) => it.http(200, JSON.stringify(JSON.parse(fine(it)), null, 2), JSON_TYPE),
  "a byte order mark": (it) => events(it, `\ufeffdata: ${fine(it)}\n\n`),
  "a content type with a charset": (it) =>
    it.http(200, `data: ${fine(it)}\n\n`, { "content-type": "Text/Event-Stream; charset=utf-8" }),
  "JSON with a byte order mark": (it) => it.http(200, `\ufeff${fine(it)}`, JSON_TYPE),
  CRLF: (it) => events(it, `event: message\r\ndata: ${fine(it)}\r\n\r\n`),
  CR: (it) => events(it, `event: message\rdata:${fine(it)}\r\r`),
  "data on several lines": (it) => events(it, `data: ${fine(it).replace(",", ",\ndata: ")}\n\n`),
  "a priming event, comments and heartbeats": (it) =>
    events(
      it,
      `id: 1\nretry: 10\ndata:\n\n: hi\n\ndata: {"type":"heartbeat"}\n\ndata: ping\n\ndata: ${fine(it)}\n\n`,
    ),
  "the reply twice": (it) => events(it, `data: ${fine(it)}\n\n`.repeat(2)),
  "a stream that stays open": (it) => it.stream().response.write(`data: ${fine(it)}\n\n`),
  "one byte at a time": async (it) => {
    for (const byte of Buffer.from(`data: ${fine(it)}\r\n\r\n`)) {
      it.stream().response.write(Buffer.of(byte));
      await sleep(1);
    }
    it.response.end();
  },
};

describe.each(WAYS)("exactly one answer ($via, $era)", ({ via, era }) => {
  const callOnce = async (handler: Handler) => {
    const script = { transport: era, on: { "tools/call": handler, GET: (it: Exchange) => it.http(405) } };
    const { server, agent } = await lendScripted(home(), script, { via });
    const reply = await agent.call("read");
    // A whole later exchange gives a second answer or a second call the time to show.
    await agent.toolNames();
    expect(agent.repliesTo(reply.id)).toHaveLength(1);
    expect(agent.received.every((message) => "jsonrpc" in message && message.id !== "other")).toBe(true);
    expect(server.calls).toHaveLength(1);
    return reply;
  };

  test.each(Object.entries(FAILURES))(
    "%s is a failure, and the call is not sent again",
    async (_, handler) => {
      expect(hasFailed(await callOnce(handler))).toBe(true);
    },
  );

  test.each(Object.entries(ODDITIES))("%s is read", async (_, handler) => {
    expect(wording(await callOnce(handler))).toBe("Fine ✓");
  });
});

test("a server's error keeps its code and its HTTP status", async () => {
  const on = { "tools/call": (it: Exchange) => it.error(-32021, "It needs sampling", 400) };
  const { agent } = await lendScripted(home(), { transport: "stateless", on }, { via: "http" });
  const reply = await agent.send({ id: 1, method: "tools/call", params: agent.params({ name: "read" }) });
  expect(reply?.statusCode).toBe(400);
  expect((await agent.replyTo(1)).error).toEqual({ code: -32021, message: "It needs sampling" });
});

test.each(TRANSPORTS)("a %s server's 401 becomes words, never a challenge", async (transport) => {
  const { server, connection, agent } = await lendScripted(
    home(),
    { transport },
    { via: "http", token: "stale" },
  );
  server.refuse = (it) => it.http(401, "", { "www-authenticate": 'Bearer resource_metadata="/metadata"' });
  const reply = await agent.send({ id: 9, method: "tools/call", params: agent.params({ name: "read" }) });
  expect(reply?.statusCode).toBe(200);
  expect(wording(await agent.replyTo(9))).toMatch(new RegExp(`${connection.name}.*(sign|token)`, "is"));
  expect(agent.read).not.toMatch(/www-authenticate|resource_metadata/i);
});

test.each(VIAS)("an event of several megabytes arrives on %s", async (via) => {
  const text = "é".repeat(3 << 20);
  const on = { "tools/call": (it: Exchange) => it.stream().result(saying(text)) };
  const { server, agent } = await lendScripted(home(), { on }, { via });
  expect((await agent.told("read", { text })) === text).toBe(true);
  expect(server.calls[0]?.body.includes(text)).toBe(true);
});

test("a reply beyond the limit fails, and names the limit", async () => {
  const on = { "tools/call": (it: Exchange) => it.stream().result(saying("a".repeat(65 << 20))) };
  const { agent } = await lendScripted(home(), { on });
  expect(await agent.told("read")).toContain("64 MiB");
});

test("an unknown method is refused without asking the server", async () => {
  const { server, agent } = await lendScripted(home());
  expect((await agent.request("tools/execute", { name: "write" })).error?.code).toBe(-32601);
  expect(server.seen("tools/execute")).toEqual([]);
});

test("an id that is still open is refused, and its first request goes on", async () => {
  const { server, agent } = await lendScripted(home(), { on: { "tools/call": () => {} } });
  const id = agent.begin("tools/call", { name: "read" });
  const first = await server.sees("tools/call");
  await agent.send({ id, method: "tools/call", params: { name: "read" } });
  expect((await agent.replyTo(id)).error?.code).toBe(-32600);
  first.result(saying("First"));
  await expect.poll(() => agent.repliesTo(id).map(wording)).toContain("First");
  expect(server.calls).toHaveLength(1);
});
