// What an agent cannot keep, borrow or repeat.
import { describe, expect, test } from "vitest";
import { Terminal } from "../cli/terminal.ts";
import { Agent, hasFailed, VIAS, WAYS } from "../relay/agent.ts";
import { lend, lendScripted, sharedHome } from "../relay/lend.ts";
import { ScriptedServer } from "../servers/scripted.ts";
import { type Approval, Home, output, type Revocation } from "../support/index.ts";

const home = sharedHome();

describe.each(VIAS)("an open session on %s is cut off", (via) => {
  test.each([
    ["revoking", "POST", "/revoke"],
    ["removing", "DELETE", ""],
  ])(
    "by %s its connection, which says that the server still holds a pasted token",
    async (_, method, path) => {
      const { server, connection, agent } = await lendScripted(
        home(),
        {},
        { via, token: "the-pasted-token" },
      );
      // The listener stays open for this one.
      await (await lend(home(), (await ScriptedServer.start()).url)).httpEntry();
      expect(await agent.told("read")).toBe("{}");
      const stream = await server.sees("GET");
      expect((await home().api.ok<Revocation>(method, connection.route + path)).outcome).toBe("still_held");

      const reply = await agent.send({ id: "next", method: "tools/call", params: { name: "read" } });
      if (reply?.statusCode !== 401) expect(hasFailed(await agent.replyTo("next"))).toBe(true);
      expect(server.calls).toHaveLength(1);
      await expect.poll(() => stream.isClosed).toBe(true);
    },
  );
});

test("the HTTP listener is bound to loopback alone", async () => {
  const { port } = new URL((await (await lend(home(), (await ScriptedServer.start()).url)).httpEntry()).url);
  const bound = (await output("ss", ["-Hltn", `sport = :${port}`])).match(
    new RegExp(`\\S+(?=:${port}\\s)`, "g"),
  );
  expect(bound?.filter((address) => address !== "[::1]")).toEqual(["127.0.0.1"]);
});

test.each(WAYS)(
  "an unknown method gets -32601, and a 404 where that is the rule ($via, $era)",
  async ({ via, era }) => {
    const { server, agent } = await lendScripted(home(), { transport: era }, { via });
    const reply = await agent.send({ id: "x", method: "tools/execute", params: agent.params() });
    expect((await agent.replyTo("x")).error?.code).toBe(-32601);
    expect(reply?.statusCode).toBe(via === "stdio" ? undefined : era === "stateless" ? 404 : 200);
    expect(server.seen("tools/execute")).toEqual([]);
  },
);

test("a terminal is no proof, and no flag stands in for one", async () => {
  const { server, connection, agent } = await lendScripted(home());
  agent.begin("tools/call", { name: "write" });
  const { id } = await connection.approval();
  for (const command of [`approve ${id}`, `policy set ${connection.name} write allow`]) {
    const terminal = new Terminal(home(), command.split(" "));
    await terminal.answer("assphrase", "yes\r");
    expect([await terminal.exitCode(), terminal.screen]).toEqual([
      1,
      expect.stringContaining("wrong_passphrase"),
    ]);
    expect(await new Terminal(home(), [...command.split(" "), "--yes"]).exitCode()).toBe(2);
  }
  expect([await connection.approvals(), server.calls]).toMatchObject([[{ id }], []]);
});

test("a late approval is not for another agent, nor for another account on the server", async () => {
  const { server, connection } = await lendScripted(home());
  const second = await lend(home(), server.url);
  // Of all runtimes, this one gives up soonest.
  const asker = await Agent.start(await connection.httpEntry("copilot"));
  expect(await asker.told("write")).toMatch(/waiting for/i);
  await connection.answer("approve");
  for (const [lent, name] of [
    [connection, "other"],
    [second, "copilot"],
  ] as const) {
    const told = (await Agent.start(await lent.httpEntry(name))).told("write");
    await lent.answer("deny");
    expect(await told).toMatch(/denied/);
  }
  expect(server.calls).toEqual([]);
  expect(await asker.told("write")).toBe("{}");
});

test("a restart refuses the calls that were held", async () => {
  const own = await Home.open();
  const { server, connection, agent } = await lendScripted(own);
  const held = agent.call("write");
  const { id } = await connection.approval();
  await own.restartBroker();
  expect(hasFailed(await held)).toBe(true);
  expect(await own.api.get<Approval[]>("/api/approvals")).toEqual([]);
  expect((await own.api.fails("POST", `/api/approvals/${id}/approve`)).error).toBe("not_found");
  expect([await agent.told("read"), server.calls.length]).toEqual(["{}", 1]);
});

test("a write is on record before the server has it, and is not sent again after a crash", async () => {
  const own = await Home.open();
  const on = { "tools/call": () => own.killBroker() };
  const { server, connection, agent } = await lendScripted(own, { on }, { start: "runtime_asks" });
  expect(await agent.told("write", { n: 1 })).toMatch(/outcome is unknown/);
  server.on = {};
  await own.killBroker();
  await own.json(["unlock"]);
  expect(await connection.activity("tools/call")).toMatchObject([
    { arguments: '{"n":1}', outcome: "unknown" },
  ]);
  await agent.call("read");
  expect(server.calls.map(({ message }) => message.params?.name)).toEqual(["write", "read"]);
});
