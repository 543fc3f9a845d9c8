// An agent that stops reading. The broker is under a cap on memory, with a bystander.
import { connect } from "node:net";
import { describe, expect, test } from "vitest";
import { Agent, VIAS, wording } from "../relay/agent.ts";
import { type Lent, lendScripted } from "../relay/lend.ts";
import { type Exchange, saying } from "../servers/scripted.ts";
import { defer, until } from "../support/index.ts";
import { cappedHome, MIB } from "./broker.ts";
import { Flood, logEvent } from "./flood.ts";

/** Calls `read`, and reads nothing of what comes until the function that it returns is called. */
async function callUnread(agent: Agent): Promise<() => void> {
  const id = ++agent.lastId;
  const reply = await agent.send({ id, method: "tools/call", params: { name: "read" } });
  const output = (reply ?? agent.bridge?.process.child.stdout)?.pause();
  return () => output?.resume();
}

async function expectOthersServed(connection: Lent): Promise<void> {
  expect(await (await connection.agent()).toolNames()).toEqual(["read", "write"]);
}

describe.each(VIAS)("an agent on %s that stops reading", (via) => {
  test.each([
    ["small", 1000],
    ["large", 8 * MIB],
  ])("holds back its server's %s notifications, and gets them all later", async (_, bytes) => {
    const { home, broker, expectServing } = await cappedHome(128);
    const event = logEvent(bytes);
    const on = { "tools/call": (it: Exchange) => it.stream().response.write(event) };
    const { server, connection, agent } = await lendScripted(home, { on }, { via });
    const resume = await callUnread(agent);
    const call = await server.sees("tools/call");
    const flood = new Flood(call.response, () => event);
    await broker.holdsBack(flood);
    await expectServing();
    await expectOthersServed(connection);

    flood.stop();
    call.result(saying("At last"));
    resume();
    expect(wording(await agent.replyTo(agent.lastId))).toBe("At last");
    expect(agent.received.filter(({ method }) => method)).toHaveLength(flood.count + 1);
    await expectServing();
  });

  test("holds back notifications that belong to no call too", async () => {
    const { home, broker, expectServing } = await cappedHome(128);
    const { server, agent } = await lendScripted(home, {}, { via });
    await agent.call("read");
    const output = (agent.bridge?.process.child.stdout ?? (await agent.fetch("GET"))).pause();
    const event = logEvent(8 * MIB);
    const flood = new Flood((await server.listener()).response, () => event);
    await broker.holdsBack(flood);
    await expectServing();

    flood.stop();
    output.resume();
    await until("them all", () => agent.received.filter(({ method }) => method).length === flood.count);
    expect(await agent.told("read")).toBe("{}");
  });

  test("and then goes away frees its server", async () => {
    const { home, broker, expectServing } = await cappedHome(128);
    const event = logEvent(1000);
    const floods: Flood[] = [];
    const on = { "tools/call": (it: Exchange) => floods.push(new Flood(it.stream().response, () => event)) };
    const { server, agent } = await lendScripted(home, { on }, { via });
    await callUnread(agent);
    await broker.holdsBack(await until("the flood", () => floods[0]));
    agent.hangUp();
    agent.bridge?.process.child.stdout.destroy();
    await until("the server to be let go", () => server.calls[0]?.isClosed);
    await expectServing();
  });
});

describe("an agent that floods requests and reads nothing is held back", () => {
  // Long ids make long answers, with no server in the way.
  const ping = (count: number) =>
    JSON.stringify({ jsonrpc: "2.0", id: `${count}-${"x".repeat(4000)}`, method: "ping" });

  test("on stdio, and then gets one answer to each", async () => {
    const { home, broker, expectServing } = await cappedHome(128);
    const { connection, agent } = await lendScripted(home);
    const { stdin, stdout } = agent.bridge!.process.child;
    stdout.pause();
    const flood = new Flood(stdin, (count) => `${ping(count)}\n`);
    await broker.holdsBack(flood);
    await expectServing();
    await expectOthersServed(connection);

    flood.stop();
    stdout.resume();
    await until("every answer", () => agent.received.length > flood.count);
    expect(await agent.told("read")).toBe("{}");
    expect(new Set(agent.received.map(({ id }) => id)).size).toBe(flood.count + 2);
    expect(agent.received).toHaveLength(flood.count + 2);
  });

  test("on one HTTP connection, and then gets one answer to each", async () => {
    const { home, broker, expectServing } = await cappedHome(128);
    const { connection } = await lendScripted(home);
    const entry = await connection.httpEntry();
    const [agent, url] = [await Agent.start(entry), new URL(entry.url)];
    const head = [
      `POST ${url.pathname} HTTP/1.1`,
      `host: ${url.host}`,
      `authorization: ${entry.headers.Authorization}`,
      `mcp-session-id: ${agent.session}`,
      "content-type: application/json",
    ].join("\r\n");
    const socket = connect(Number(url.port), url.hostname).setEncoding("utf8");
    defer(() => socket.destroy());
    const flood = new Flood(socket, (n) => `${head}\r\ncontent-length: ${ping(n).length}\r\n\r\n${ping(n)}`);
    await broker.holdsBack(flood);
    await expectServing();
    expect(await agent.told("read")).toBe("{}");

    flood.stop();
    let read = "";
    socket.on("data", (text: string) => (read += text));
    await expect.poll(() => read.split('"result":{}').length - 1).toBe(flood.count);
  });
});

test("an agent that stops reading large results costs no more than a few of them", async () => {
  const { home, expectServing } = await cappedHome(128);
  const result = JSON.stringify(saying("x".repeat(MIB)));
  const { server, agent } = await lendScripted(home, { on: { "tools/call": (it) => it.result(result) } });
  const { stdout } = agent.bridge!.process.child;
  stdout.pause();
  // One after another, as from a runtime whose reader is stuck and whose calls time out.
  let sent = 0;
  for (let isTaken = true; isTaken && sent < 150; sent++) {
    agent.begin("tools/call", { name: "read" });
    isTaken = !!(await until("the call", () => server.calls[sent], 500).catch(() => undefined));
  }
  await expectServing();
  stdout.resume();
  await until("every answer", () => agent.received.length > sent);
  expect(agent.received.slice(1).filter((it) => wording(it).length === MIB)).toHaveLength(sent);
});
