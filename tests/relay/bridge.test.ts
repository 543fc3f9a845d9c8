import { copyFileSync, readlinkSync } from "node:fs";
import { connect } from "node:net";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { TRANSPORTS } from "../servers/scripted.ts";
import { type BrokerStatus, Home, Keyring, LANYARD, run, temporaryDirectory } from "../support/index.ts";
import { Agent, ERAS, hasFailed, VIAS, WAYS, wording } from "./agent.ts";
import { lendScripted, sharedHome } from "./lend.ts";

const home = sharedHome();

test("an entry's command becomes the small bridge, and is the bridge itself where it is alone", async () => {
  const { connection, agent } = await lendScripted(home());
  const alone = join(temporaryDirectory(), "lanyard");
  copyFileSync(LANYARD, alone);
  const agents = [agent, await Agent.start({ ...connection.entry, command: alone })];
  for (const each of agents) expect(await each.told("read")).toBe("{}");
  const programs = agents.map(({ bridge }) => readlinkSync(`/proc/${bridge?.process.child.pid}/exe`));
  expect(programs.map((path) => basename(path))).toEqual(["lanyard-bridge", "lanyard"]);
});

test.each(TRANSPORTS)(
  "a killed broker fails the call in flight to a %s server, and the next works",
  async (transport) => {
    const own = await Home.open((await Keyring.start()).env);
    const script = { transport, on: { "tools/call": () => {} } };
    const { server, connection, agent } = await lendScripted(own, script, { start: "runtime_asks" });
    const inFlight = agent.call("write");
    await server.sees("tools/call");
    await own.killBroker();
    expect(wording(await inFlight)).toMatch(/outcome is unknown/);

    server.on = {};
    expect(await agent.told("read", { n: 2 })).toBe('{"n":2}');
    expect(agent.received.map(({ id }) => id).filter((id) => id !== undefined)).toEqual(
      Array.from({ length: agent.lastId }, (_, n) => n + 1),
    );
    expect(server.calls).toHaveLength(2);
    await expect.poll(() => connection.activity("tools/call")).toHaveLength(2);
    const [write, read] = await connection.activity("tools/call");
    expect(write).toMatchObject({ tool: "write", outcome: "unknown", run: read?.run });
  },
);

test.each(WAYS)("a locked vault says to unlock, and the agent recovers ($via, $era)", async (way) => {
  const { server, agent } = await lendScripted(home(), { transport: way.era }, way);
  await agent.call("read");
  await home().api.post("/api/vault/lock");
  try {
    expect((await agent.request("tools/list")).error?.message).toMatch(/unlock/i);
    expect(await agent.told("read")).toMatch(/unlock/i);
    expect(server.calls).toHaveLength(1);
  } finally {
    await home().api.post("/api/vault/unlock");
  }
  expect(await agent.told("read")).toBe("{}");
});

test.each(VIAS)("an agent that starts on %s while the vault is locked need not restart", async (via) => {
  const { connection } = await lendScripted(home());
  const entry = via === "http" ? await connection.httpEntry() : connection.entry;
  await home().api.post("/api/vault/lock");
  const agent = await Agent.start(entry).finally(() => home().api.post("/api/vault/unlock"));
  await agent.hears("notifications/tools/list_changed");
  expect(await agent.toolNames()).toEqual(["read", "write"]);
  expect(await agent.told("read")).toBe("{}");
});

test.each(ERAS)("detaching takes effect on an open %s session", async (era) => {
  const { server, connection, agent } = await lendScripted(home(), { transport: era });
  await agent.call("read");
  await home().api.post("/api/detach", { agent: "tester", connections: [connection.name] });
  expect(await agent.told("read")).toMatch(/not attached/);
  expect(server.calls).toHaveLength(1);
});

test("the bridge answers what it was sent before its input closed, and exits", async () => {
  const { connection } = await lendScripted(home(), { transport: "stateless" });
  const { command, args } = connection.entry;
  expect(await run(command, args)).toMatchObject({ code: 0, stdout: "" });

  const agent = new Agent(connection.entry, { era: "stateless" });
  const reply = agent.told("read", { n: 1 });
  agent.hangUp();
  expect(await reply).toBe('{"n":1}');
  expect((await agent.bridge?.process.ended)?.code).toBe(0);
});

test("the bridge exits although a call never ends, and the server is let go", async () => {
  const script = { transport: "stateless" as const, on: { "tools/call": () => {} } };
  const { server, agent } = await lendScripted(home(), script);
  const told = agent.told("read");
  const call = await server.sees("tools/call");
  agent.hangUp();
  expect((await agent.bridge?.process.ended)?.code).toBe(0);
  expect(await told).toMatch(/input closed/);
  await expect.poll(() => call.isClosed).toBe(true);
});

test("a line that is not JSON gets an error, and the bridge goes on", async () => {
  const { agent } = await lendScripted(home());
  for (const line of ["", "\r", "{not json"]) agent.bridge?.send(line);
  expect((await agent.replyTo(null)).error?.code).toBe(-32700);
  agent.bridge?.send('\ufeff{"jsonrpc":"2.0","id":"p","method":"ping"}\r');
  expect(hasFailed(await agent.replyTo("p"))).toBe(false);
  expect(agent.repliesTo(null)).toHaveLength(1);
});

test("a broker makes way for a newer bridge, and an older one's agent goes on", async () => {
  const own = await Home.open((await Keyring.start()).env);
  const { server, agent } = await lendScripted(own, { on: { "tools/call": () => {} } });
  const before = await own.api.get<BrokerStatus>("/api/status");
  const inFlight = agent.told("read");
  await server.sees("tools/call");

  connect(join(own.path, "run/agent.sock")).end('{"version":"999.0.0"}\n').resume();
  expect(await inFlight).toMatch(/outcome is unknown/);
  server.on = {};
  expect(await agent.told("read")).toBe("{}");
  expect((await own.api.get<BrokerStatus>("/api/status")).pid).not.toBe(before.pid);
});
