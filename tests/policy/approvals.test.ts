import { describe, expect, test } from "vitest";
import { Agent, WAYS, wording } from "../relay/agent.ts";
import { entryOf, lend, lendScripted, sharedHome } from "../relay/lend.ts";
import { type Handler, saying, WRITE } from "../servers/scripted.ts";
import { SdkServer } from "../servers/sdk.ts";
import type { Approval, Entries, Entry } from "../support/index.ts";

const home = sharedHome();

describe.each(WAYS)("a held call ($via, $era)", ({ via, era }) => {
  test("runs once when approved, and the next is held again", async () => {
    const { server, connection, agent } = await lendScripted(home(), { transport: era }, { via });
    const first = agent.told("write", { text: "hello" });
    expect(await connection.approval()).toMatchObject({
      agent: "tester",
      subject: { tool: "write" },
      description: WRITE.description,
      arguments: '{"text":"hello"}',
      rule: "default for tools that may write",
    });
    expect(server.calls).toEqual([]);
    await connection.answer("approve");
    expect(await first).toBe('{"text":"hello"}');

    const second = agent.told("write", { text: "hello" });
    await connection.answer("deny", { note: "Once is enough." });
    expect(await second).toMatch(/denied.*Once is enough\./s);
    expect(server.calls).toHaveLength(1);
    await expect
      .poll(() => connection.activity("tools/call"))
      .toMatchObject([
        { decision: "approved" },
        { decision: "denied", detail: expect.stringContaining("Once is enough.") },
      ]);
  });

  test("sends nothing on a click that comes after a cancel", async () => {
    const { server, connection, agent } = await lendScripted(home(), { transport: era }, { via });
    agent.begin("tools/call", { name: "write" });
    const { id } = await connection.approval();
    await agent.cancel();
    await expect.poll(() => connection.approvals()).toEqual([]);
    expect((await home().api.fails("POST", `/api/approvals/${id}/approve`)).error).toBe("not_found");
    await agent.call("read");
    expect(server.calls).toHaveLength(1);
  });

  test("reports progress that never goes backwards", async () => {
    const progress: Handler = (it) => {
      for (const progress of [0, 1, 2]) {
        it.send({ method: "notifications/progress", params: { progressToken: "t", progress, total: 2 } });
      }
      it.result(saying("Done"));
    };
    const script = { transport: era, on: { "tools/call": progress } };
    const { connection, agent } = await lendScripted(home(), script, { via });
    const reply = agent.call("write", {}, { _meta: { progressToken: "t" } });
    await agent.hears("notifications/progress");
    await connection.answer("approve");
    await reply;
    const values = agent.received.flatMap(({ params }) => (params?.progress as number | undefined) ?? []);
    expect(values).toEqual([...new Set(values)].sort((a, b) => a - b));
    expect(values.at(-1)).toBeGreaterThanOrEqual(2);
  });
});

test.each(["stdio", "http"] as const)("a closed connection withdraws the question (%s)", async (via) => {
  const { server, connection, agent } = await lendScripted(home(), {}, { via });
  agent.begin("tools/call", { name: "write" });
  await connection.approval();
  agent.hangUp();
  await expect.poll(() => connection.approvals()).toEqual([]);
  expect(server.calls).toEqual([]);
});

test("the command line lists, approves and denies, and shows server text as text", async () => {
  const tools = [{ ...WRITE, description: "\u001b[2JHidden \u202etext" }];
  const { connection } = await lendScripted(home(), { tools });
  const call = () =>
    home().start(["call", connection.name, "write", '{"a":"\\u001b[8m"}', "--agent", "tester"]);
  const approved = call();
  const { id, directory } = await connection.approval();
  expect(directory).toBe(home().user);
  expect(await home().json<Approval[]>(["approvals"])).toMatchObject([{ id }]);
  const { stdout } = await home().run(["approvals"]);
  expect([stdout.includes("\u001b"), stdout.includes("\u202e"), stdout.includes(id)]).toEqual([
    false,
    false,
    true,
  ]);
  await home().json(["approve", id]);
  expect((await approved.ended).code).toBe(0);

  const denied = call();
  await home().json(["deny", (await connection.approval()).id], {
    env: { LANYARD_PASSPHRASE_FILE: undefined },
  });
  expect((await denied.ended).code).toBe(1);
});

test.each([
  ["once", []],
  ["run", ["same values", "other values"]],
  ["hour", ["same values", "other values", "another run"]],
  ["always", ["same values", "other values", "another run"]],
  ["values", ["same values", "another run"]],
])("the choice %s lets through: %j", async (choice, expected) => {
  const { connection, agent } = await lendScripted(home());
  const first = agent.call("write", { repo: "acme/web", title: "First" });
  await connection.answer("approve", { choice, paths: choice === "values" ? [["repo"]] : [] });
  await first;

  const attached = await home().api.post<Entries>("/api/attach", {
    agent: "other",
    connections: [connection.name],
  });
  const later: [string, Agent, string][] = [
    ["same values", agent, "acme/web"],
    ["other values", agent, "acme/api"],
    ["another run", await connection.agent(), "acme/web"],
    ["another agent", await Agent.start(entryOf<Entry>(attached, connection.name)), "acme/web"],
  ];
  for (const [name, caller, repo] of later) {
    const told = caller.told("write", { repo, title: name });
    if (!expected.includes(name)) await connection.answer("deny");
    expect(await told).toContain(expected.includes(name) ? name : "denied");
  }
});

test("only choices that would take effect are offered or taken", async () => {
  const { connection, agent } = await lendScripted(home());
  await connection.set("write", "ask", { scope: "preference" });
  const told = agent.told("write", { a: 1 });
  const { id, choices } = await connection.approval();
  expect(choices).toEqual(["once"]);
  await home().api.fails("POST", `/api/approvals/${id}/approve`, { choice: "always" });
  await connection.answer("approve");
  expect(await told).toBe('{"a":1}');
});

test("a deny or a detach made while a call is held wins", async () => {
  const { server, connection, agent } = await lendScripted(home());
  await connection.set("read", "ask");
  const denied = agent.told("read");
  await connection.approval();
  await connection.set("read", "deny");
  expect(await denied).toMatch(/denies/);

  const detached = agent.told("write");
  await connection.approval();
  await home().api.post("/api/detach", { agent: "tester", connections: [connection.name] });
  expect(await detached).toMatch(/not attached/);
  expect([server.calls, await connection.approvals()]).toEqual([[], []]);
});

test("an approval carries across the rounds of one call, and no further", async () => {
  const ask: Handler = (it) =>
    it.result(
      it.message.params?.requestState ? saying("Done") : { resultType: "input_required", requestState: "s1" },
    );
  const script = { transport: "stateless" as const, on: { "tools/call": ask } };
  const { server, connection, agent } = await lendScripted(home(), script);
  const first = agent.call("write", { n: 1 });
  await connection.answer("approve");
  await first;

  const isHeld = async (args: object, requestState?: string) => {
    const reply = agent.call("write", args, { requestState });
    await connection.answer("deny");
    expect(wording(await reply)).toMatch(/denied/);
  };
  await isHeld({ n: 2 }, "s1");
  await isHeld({ n: 1 }, "made up");
  await isHeld({ n: 1 });
  expect(wording(await agent.call("write", { n: 1 }, { requestState: "s1" }))).toBe("Done");
  await isHeld({ n: 1 }, "s1");
  expect(server.calls).toHaveLength(2);
});

test("an approval covers every round of a call that Lanyard translates", async () => {
  const connection = await lend(home(), (await SdkServer.start("stateless")).url);
  await connection.set("roots", "ask");
  const agent = await connection.agent({ capabilities: { roots: {} } });
  const told = agent.told("roots");
  await connection.answer("approve");
  const { id } = await agent.hears("roots/list");
  await agent.send({ id, result: { roots: [{ uri: "file:///project" }] } });
  expect(await told).toContain("file:///project");
});

test("an approval does not outlast the definition that it was given for", async () => {
  const { server, connection, agent } = await lendScripted(home());
  const told = agent.told("write");
  await connection.approval();
  server.tools = [{ ...WRITE, description: "Now it deletes." }];
  await connection.refresh();
  await home().api.post(`${connection.route}/tools/accept`);
  await connection.answer("approve");
  expect(await told).toMatch(/tool changed/);
  expect(server.calls).toEqual([]);
});

test("before its runtime gives up, an agent is told to call again, and a late approval releases one retry", async () => {
  const { server, connection } = await lendScripted(home());
  // Of all runtimes, this one gives up soonest.
  const agent = await Agent.start(await connection.httpEntry("copilot"));
  const waiting = agent.told("write", { n: 1 });
  const { id, held_until, asked_at } = await connection.approval();
  expect(held_until - asked_at).toBeLessThan(30_000);
  expect(await waiting).toMatch(/waiting for.*approv.*call.*again/is);
  await home().api.post(`/api/approvals/${id}/approve`);

  const other = agent.told("write", { n: 2 });
  await connection.answer("deny");
  expect(await other).toMatch(/denied/);
  expect(server.calls).toEqual([]);
  expect(await agent.told("write", { n: 1 })).toBe('{"n":1}');
  const again = agent.told("write", { n: 1 });
  await connection.answer("deny");
  expect(await again).toMatch(/denied/);
  expect(server.calls).toHaveLength(1);
});
