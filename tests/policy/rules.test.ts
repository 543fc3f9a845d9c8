import { describe, expect, test } from "vitest";
import { hasFailed, WAYS, wording } from "../relay/agent.ts";
import { lend, lendScripted, sharedHome } from "../relay/lend.ts";
import { READ, tool, WRITE } from "../servers/scripted.ts";
import { SdkServer } from "../servers/sdk.ts";
import type { BrokerStatus, Explanation, RulesChanged, Start, Trial } from "../support/index.ts";
import { Home } from "../support/index.ts";

const home = sharedHome();

test.each(WAYS)(
  "a denied tool is not listed, and is refused as a result ($via, $era)",
  async ({ via, era }) => {
    const { server, connection, agent } = await lendScripted(home(), { transport: era }, { via });
    if (era === "stateless") {
      agent.begin("subscriptions/listen", { notifications: { toolsListChanged: true } });
      await agent.hears("notifications/subscriptions/acknowledged");
    }
    expect(await agent.toolNames()).toEqual(["read", "write"]);
    await connection.set("read", "deny");
    await agent.hears("notifications/tools/list_changed");

    const { result: list } = await agent.request("tools/list");
    expect(list).toMatchObject({ tools: [WRITE], ...(era === "stateless" && { cacheScope: "private" }) });
    const reply = await agent.call("read");
    expect(reply.result).toMatchObject({
      isError: true,
      ...(era === "stateless" && { resultType: "complete" }),
    });
    expect(wording(reply)).toMatch(/policy denies.*Do not retry/s);
    expect(server.calls).toEqual([]);
  },
);

test.each<[Start, string[]]>([
  ["read_only", ["read"]],
  ["ask_before_writes", ["read", "write"]],
  ["runtime_asks", ["read", "write"]],
])("starting as %s, a deny holds", async (start, listed) => {
  const tools = [READ, WRITE, tool("drop")];
  const { server, connection, agent } = await lendScripted(home(), { tools }, { start });
  await connection.set("drop", "deny");
  await connection.set("drop", "allow", { scope: { agent: "tester" } });
  expect(await agent.toolNames()).toEqual(listed);
  expect(hasFailed(await agent.call("drop"))).toBe(true);

  const write = agent.call("write");
  if (start === "ask_before_writes") await connection.answer("deny");
  expect(hasFailed(await write)).toBe(start !== "runtime_asks");
  expect(server.calls).toHaveLength(start === "runtime_asks" ? 1 : 0);
});

test("the owner's own call obeys a deny, and asks nothing", async () => {
  const { server, connection } = await lendScripted(home());
  await connection.set("read", "deny");
  expect((await home().run(["call", connection.name, "read"])).code).toBe(1);
  expect((await home().run(["call", connection.name, "write"])).code).toBe(0);
  expect(server.calls.map(({ message }) => message.params?.name)).toEqual(["write"]);
});

test("resources and prompts each have a policy, which covers their lists and completion", async () => {
  const connection = await lend(home(), (await SdkServer.start("handshake")).url);
  const agent = await connection.agent();
  await connection.set("", "deny", { subject: "resources" });
  await connection.set("", "ask", { subject: "prompts" });

  expect((await agent.request("resources/list")).result).toEqual({ resources: [] });
  const ref = { type: "ref/resource", uri: "draft://{name}" };
  for (const [method, params] of [
    ["resources/read", { uri: "note://first" }],
    ["resources/subscribe", { uri: "note://first" }],
    ["completion/complete", { ref, argument: { name: "name", value: "" } }],
  ] as const) {
    expect((await agent.request(method, params)).error?.message, method).toMatch(/denies/);
  }

  expect((await agent.request("prompts/list")).result).toMatchObject({ prompts: [{ name: "greet" }] });
  const prompt = agent.request("prompts/get", { name: "greet", arguments: { name: "Ada" } });
  expect((await connection.answer("approve")).subject).toBe("prompts");
  expect(JSON.stringify(await prompt)).toContain("Greet Ada");
});

test("a stateless agent cannot subscribe to denied resources", async () => {
  const { server, connection, agent } = await lendScripted(home(), { transport: "stateless" });
  await connection.set("", "deny", { subject: "resources" });
  const reply = await agent.request("subscriptions/listen", {
    notifications: { resourceSubscriptions: ["a://b"] },
  });
  expect(reply.error?.message).toMatch(/denies/);
  expect(server.seen("subscriptions/listen")).toEqual([]);
});

describe("the command line", () => {
  test("says which tools keep their own setting, and explains a call", async () => {
    const { connection } = await lendScripted(home());
    const set = (...args: string[]) => home().json<RulesChanged>(["policy", "set", connection.name, ...args]);
    await set("write", "allow");
    expect((await set("*", "ask")).keep_their_own).toEqual(["write"]);
    await set("write", "deny", "--when", "to=#exec-*");

    const explain = [
      "policy",
      "explain",
      connection.name,
      "write",
      '{"to":"#EXEC-pay"}',
      "--agent",
      "tester",
    ];
    const { policy, layers, decided_by } = await home().json<Explanation>(explain);
    expect([policy, decided_by.layer]).toEqual(["deny", "restriction"]);
    expect(layers.map(({ layer }) => layer)).toEqual(["connection", "restriction"]);
  });

  test("tries a rule on recorded calls, and changes nothing", async () => {
    const { connection, agent } = await lendScripted(home());
    for (const to of ["#exec-pay", "#all", "#exec-plans"]) await agent.call("read", { to });
    await agent.call("read", { to: "#all", text: "x".repeat(9000) });
    await expect.poll(() => connection.activity("tools/call")).toHaveLength(4);
    const trial = await home().json<Trial>([
      "policy",
      "try",
      connection.name,
      "read",
      "deny",
      "--when",
      "to=#exec-*",
    ]);
    expect(trial).toMatchObject({ calls: 4, stopped: 2, held: 0, freed: 0, unknown: 1 });
    expect(hasFailed(await agent.call("read", { to: "#exec-pay" }))).toBe(false);
  });
});

test("pause stops open sessions and held calls at once, and survives a restart", async () => {
  const own = await Home.open();
  const { server, connection, agent } = await lendScripted(own);
  const other = await connection.agent({ via: "http" });
  const held = agent.told("write");
  await connection.approval();

  await own.apiWithoutProof.post("/api/pause");
  expect(await held).toMatch(/paused/);
  expect(await other.told("read")).toMatch(/paused/);
  expect(wording(await agent.request("resources/read", { uri: "note://first" }))).toMatch(/paused/);
  expect(await own.restartBroker()).toMatchObject<Partial<BrokerStatus>>({ paused: true });
  expect(await agent.told("read")).toMatch(/paused/);
  expect([...server.calls, ...server.seen("resources/read")]).toEqual([]);

  await own.api.post("/api/resume");
  expect(await agent.told("read")).toBe("{}");
});
