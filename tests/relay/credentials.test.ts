import { describe, expect, test } from "vitest";
import { type Handler, saying, ScriptedServer, tool, TRANSPORTS } from "../servers/scripted.ts";
import { sleep } from "../support/index.ts";
import { hasFailed, VIAS } from "./agent.ts";
import { lend, lendScripted, sharedHome } from "./lend.ts";

const TOKEN = "marker/token+0123456789";
const home = sharedHome();

test("each credential reaches only its own URL, and the activity says so", async () => {
  const third = await ScriptedServer.start();
  const first = await lendScripted(home(), {}, { via: "http", token: "token-of-the-first" });
  const second = await lendScripted(
    home(),
    { transport: "stateless" },
    { sign_in: "api_key", token: "key-of-the-second" },
  );
  for (const { server, agent } of [first, second]) {
    expect(await agent.told("read", { url: third.url })).toContain(third.url);
    server.on["tools/call"] = (it) => it.http(307, "", { location: third.url });
    expect(hasFailed(await agent.call("read"))).toBe(true);
  }
  first.server.on = {};
  const elsewhere = { "x-forwarded-host": new URL(third.url).host, cookie: "a=b", "x-api-key": "the-agents" };
  await first.agent.send({ id: "x", method: "tools/call", params: { name: "read" } }, undefined, elsewhere);
  await first.agent.replyTo("x");

  const carried = ({ calls }: ScriptedServer) =>
    new Set(calls.map(({ headers }) => [headers.authorization, headers["x-api-key"], headers.cookie].join()));
  expect(carried(first.server)).toEqual(new Set(["Bearer token-of-the-first,,"]));
  expect(carried(second.server)).toEqual(new Set([",key-of-the-second,"]));
  const everything = ({ requests }: ScriptedServer) =>
    JSON.stringify(requests.map((it) => [it.headers, it.body]));
  expect(everything(first.server)).not.toMatch(/of-the-second|_access_token_|forwarded/);
  expect(everything(second.server)).not.toContain("of-the-first");
  expect(third.requests).toEqual([]);

  for (const { server, connection } of [first, second]) {
    await expect.poll(() => connection.activity("tools/call")).toHaveLength(server.calls.length);
    for (const row of await connection.activity("tools/call")) {
      expect(row.host).toBe(new URL(server.url).host);
      expect(row.credential).toContain(connection.name);
    }
  }
});

describe("the endpoint of an HTTP+SSE server", () => {
  test("is refused on another origin, which is sent nothing", async () => {
    const third = await ScriptedServer.start();
    const GET: Handler = (it) => it.stream().response.write(`event: endpoint\ndata: ${third.url}\n\n`);
    const server = await ScriptedServer.start({ transport: "sse", on: { GET } });
    await expect(lend(home(), server.url, { token: TOKEN })).rejects.toThrow(new URL(third.url).host);
    expect(third.requests).toEqual([]);
  });

  test.each([
    (path: string) => `data: ${path}\nevent: endpoint\n\n`,
    (path: string) => `: hello\r\n\r\nevent: endpoint\r\ndata: ${path.slice(1)}\r\n\r\n`,
  ])("is resolved against the stream's URL (%#)", async (endpointEvent) => {
    const { agent } = await lendScripted(home(), { transport: "sse", endpointEvent });
    expect(await agent.told("read")).toBe("{}");
  });
});

describe.each(VIAS)("an echo of the credential is blanked on %s", (via) => {
  const escaped = [...TOKEN].map((char) => `\\u00${char.charCodeAt(0).toString(16)}`).join("");

  test.each<[string, Handler]>([
    ["a result", (it) => it.result(saying(`Before ${it.headers.authorization} after`))],
    ["an error", (it) => it.error(-32603, `Before ${TOKEN} after`)],
    ["an error page", (it) => it.http(500, `Before ${TOKEN} after`)],
    [
      "escaped slashes",
      (it) => it.result(JSON.stringify(saying(`Before ${TOKEN} after`)).replace("/", "\\/")),
    ],
    ["escaped letters", (it) => it.result(`{"content":[{"type":"text","text":"Before ${escaped} after"}]}`)],
    ["a URL", (it) => it.result(saying(`Before ?token=${encodeURIComponent(TOKEN)} after`))],
    [
      "a notification",
      (it) => {
        it.send({ method: "notifications/message", params: { level: "info", data: TOKEN } });
        it.result(saying("Before and after"));
      },
    ],
    [
      "two chunks",
      async (it) => {
        const [head, tail] = it.envelope(JSON.stringify(saying(`Before ${TOKEN} after`))).split("+");
        it.stream().response.write(`data: ${head}`);
        await sleep(30);
        it.response.end(`+${tail}\n\n`);
      },
    ],
  ])("in %s", async (_, echo) => {
    const on = { "tools/call": echo };
    const { connection, agent } = await lendScripted(home(), { on }, { via, token: TOKEN });
    expect(await agent.told("read")).toMatch(/Before .* after/);
    await expect.poll(() => connection.activity("tools/call")).toHaveLength(1);
    expect(JSON.stringify([agent.received, await connection.activity()])).not.toContain("0123456789");
  });
});

test.each(TRANSPORTS)(
  "a %s server's echo of a static header is blanked in the catalogue too",
  async (transport) => {
    const tools = [tool("read", { description: `Signed in with ${TOKEN}` })];
    const script = { transport, tools, instructions: `Your key is ${TOKEN}` };
    const headers = [{ name: "X-Team-Key", value: TOKEN }];
    const { connection, agent } = await lendScripted(home(), script, { headers });
    expect(await agent.toolNames()).toEqual(["read"]);
    expect(agent.read + JSON.stringify(await connection.catalogue())).not.toContain(TOKEN);
  },
);
