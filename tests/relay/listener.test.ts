import { createServer } from "node:net";
import { describe, expect, test } from "vitest";
import { ScriptedServer } from "../servers/scripted.ts";
import { type BrokerStatus, Home, isListening, listen } from "../support/index.ts";
import { Agent } from "./agent.ts";
import { type HttpEntry, lend, lendScripted, sharedHome } from "./lend.ts";

const home = sharedHome();
const portOf = ({ url }: HttpEntry) => Number(new URL(url).port);
const CALL = { id: 1, method: "tools/call", params: { name: "read" } };

/** The status of one stateless call. */
async function statusOf(entry: HttpEntry, headers = {}): Promise<number | undefined> {
  const agent = new Agent(entry, { era: "stateless" });
  return (await agent.send({ ...CALL, params: agent.params(CALL.params) }, undefined, headers))?.statusCode;
}

async function lendStateless(to: Home) {
  const server = await ScriptedServer.start({ transport: "stateless" });
  const connection = await lend(to, server.url);
  return { server, connection, entry: await connection.httpEntry() };
}

test("a foreign Host or Origin is refused", async () => {
  const { server, entry } = await lendStateless(home());
  const own = `localhost:${portOf(entry)}`;
  for (const headers of [
    { host: "rebound.example" },
    { host: `localhost.rebound.example:${portOf(entry)}` },
    { origin: "https://rebound.example" },
    { origin: "null" },
    { origin: "http://localhost:1" },
  ]) {
    expect(await statusOf(entry, headers), JSON.stringify(headers)).toBe(403);
  }
  expect(server.calls).toEqual([]);
  expect(await statusOf(entry, { host: own, origin: `http://${own}` })).toBe(200);
});

describe("a key", () => {
  test("is a placeholder, good for one connection until it is detached", async () => {
    const [first, second] = [await lendStateless(home()), await lendStateless(home())];
    const placeholder = `^Bearer __${first.connection.name}_access_token_[\\w-]{32,}__$`;
    expect(first.entry.headers.Authorization).toMatch(new RegExp(placeholder));
    expect(await statusOf(first.entry)).toBe(200);

    expect(await statusOf({ ...second.entry, headers: first.entry.headers })).toBe(401);
    expect(await statusOf({ ...second.entry, headers: {} })).toBe(401);
    await home().api.post("/api/detach", { agent: "tester", connections: [first.connection.name] });
    await first.connection.httpEntry();
    expect(await statusOf(first.entry)).toBe(401);
    expect([first.server.calls.length, second.server.calls.length]).toEqual([1, 0]);
  });

  test("does not open another agent's session", async () => {
    const { server, connection, agent } = await lendScripted(home(), {}, { via: "http" });
    const other = new Agent(await connection.httpEntry("other"));
    other.session = agent.session;
    expect((await other.send(CALL))?.statusCode).toBe(404);
    await other.fetch("DELETE");
    expect(server.calls).toEqual([]);
    expect(await agent.told("read")).toBe("{}");
  });
});

test("nothing invites a runtime to sign in by itself", async () => {
  const { entry } = await lendStateless(home());
  for (const path of ["oauth-protected-resource", "oauth-authorization-server", "openid-configuration"]) {
    expect((await fetch(new URL(`/.well-known/${path}`, entry.url))).status).toBe(404);
  }
  expect((await fetch(entry.url, { method: "POST" })).headers.has("www-authenticate")).toBe(false);
});

test("the listener keeps its port across restarts, and closes with the last HTTP entry", async () => {
  const own = await Home.open();
  const { connection, entry } = await lendStateless(own);
  const agent = await Agent.start(entry);
  await own.restartBroker();
  expect(await statusOf(entry)).toBe(200);
  expect(await agent.told("read")).toBe("{}");
  await own.api.post("/api/detach", { agent: "tester", connections: [connection.name] });
  await expect.poll(() => isListening(portOf(entry))).toBe(false);
});

test("another process on the port voids the keys, and a repair moves it", async () => {
  const own = await Home.open();
  const { connection, entry } = await lendStateless(own);
  await own.json(["broker", "stop"]);
  await listen(createServer(), portOf(entry));
  await own.json(["unlock"]);
  const problems = async () => (await own.api.get<BrokerStatus>("/api/status")).problems;
  await expect.poll(problems).toMatchObject([{ detail: expect.stringContaining("void") }]);

  await own.api.post("/api/http/repair");
  const fresh = await connection.httpEntry();
  expect(portOf(fresh)).not.toBe(portOf(entry));
  expect([await statusOf(fresh), await statusOf({ ...fresh, headers: entry.headers })]).toEqual([200, 401]);
  expect(await problems()).toEqual([]);
});
