import { describe, expect, test } from "vitest";
import { type Handler, READ, tool, TRANSPORTS, WRITE } from "../servers/scripted.ts";
import { SdkServer } from "../servers/sdk.ts";
import type { CatalogueView } from "../support/index.ts";
import { lend, lendScripted, sharedHome } from "./lend.ts";

const home = sharedHome();
const names = ({ tools }: CatalogueView) => tools.map(({ name }) => name);

test("tools, resources, templates and prompts are stored, and the owner can use them", async () => {
  const connection = await lend(home(), (await SdkServer.start("handshake")).url);
  const catalogue = await connection.catalogue();
  expect(catalogue).toMatchObject({
    resources: [{ uri: "note://first" }],
    templates: [{ uriTemplate: "draft://{name}" }],
    prompts: [{ name: "greet" }],
  });
  expect(catalogue.tools[0]).toMatchObject({
    name: "add",
    accepted: { inputSchema: { required: ["a", "b"] } },
  });
  const read = await home().api.post(`${connection.route}/read`, { uri: "note://first" });
  expect(read).toMatchObject({ contents: [{ text: "The text of first" }] });
  const sum = await home().api.post(`${connection.route}/call`, { tool: "add", arguments: { a: 1, b: 2 } });
  expect(sum).toMatchObject({ content: [{ text: "3" }] });
});

test("during an outage an agent still starts and sees the stored tools", async () => {
  const { server, connection } = await lendScripted(home());
  server.refuse = (it) => it.response.destroy();
  const agent = await connection.agent();
  expect(await agent.toolNames()).toEqual(["read", "write"]);
  server.refuse = undefined;
  expect(await agent.told("read")).toBe("{}");
});

test("a server that hangs does not keep an agent from starting", async () => {
  const { server, connection } = await lendScripted(home());
  server.refuse = () => undefined;
  const agent = await connection.agent();
  server.refuse = undefined;
  expect(await agent.told("read")).toBe("{}");
});

test.each(TRANSPORTS)("a %s server's list-changed notice is followed, and passed on", async (transport) => {
  const { server, connection, agent } = await lendScripted(home(), { transport }, { era: "handshake" });
  await connection.edit({ trust_updates: true });
  await agent.call("read");
  server.tools = [READ, WRITE, tool("third")];
  await server.notify("notifications/tools/list_changed");
  await agent.hears("notifications/tools/list_changed");
  await expect.poll(async () => names(await connection.catalogue())).toContain("third");
  expect(await agent.toolNames()).toContain("third");
});

describe("the stored tools and their policies outlast", () => {
  test.each<[string, Handler]>([
    ["an empty listing", (it) => it.result({ tools: [] })],
    ["a failed listing", (it) => it.http(503)],
    ["a listing that is no list", (it) => it.result({ tools: null })],
    [
      "a listing whose second page fails",
      (it) =>
        it.message.params?.cursor ? it.error(-32603, "No") : it.result({ tools: [READ], nextCursor: "2" }),
    ],
    [
      "pages without end",
      (it, server) => it.result({ tools: [READ], nextCursor: `${server.requests.length}` }),
    ],
  ])("%s", async (_, listing) => {
    const { server, connection } = await lendScripted(home());
    await connection.set("write", "deny");
    server.on["tools/list"] = listing;
    await home().api.send("POST", `${connection.route}/tools/refresh`);
    const { tools, failure } = await connection.catalogue();
    expect(tools.map(({ name, policy }) => `${policy} ${name}`)).toEqual(["allow read", "deny write"]);
    expect(failure?.detail).toBeTruthy();
    server.on = {};
    expect((await connection.refresh()).failure).toBeNull();
  });
});

describe("pages", () => {
  test.each<[string, Record<string, object>, number]>([
    ["an empty cursor is followed", { first: { tools: [READ], nextCursor: "" }, "": { tools: [WRITE] } }, 2],
    ["a null cursor ends them", { first: { tools: [READ, WRITE], nextCursor: null } }, 1],
    [
      "a repeated cursor ends them, and repeated names count once",
      { first: { tools: [READ, WRITE], nextCursor: "" }, "": { tools: [READ, WRITE], nextCursor: "" } },
      2,
    ],
  ])("%s", async (_, pages, requests) => {
    const list: Handler = (it) => it.result(pages[(it.message.params?.cursor as string) ?? "first"] ?? {});
    const { server, connection } = await lendScripted(home(), { on: { "tools/list": list } });
    const before = server.seen("tools/list").length;
    expect(names(await connection.refresh())).toEqual(["read", "write"]);
    expect(server.seen("tools/list").length - before).toBe(requests);
  });
});

test("a thousand tools in one event of two megabytes are all kept", async () => {
  const tools = Array.from({ length: 1030 }, (_, n) => tool(`tool_${n}`, { description: "x".repeat(2100) }));
  const { connection, agent } = await lendScripted(home(), {
    on: { "tools/list": (it) => it.stream().result({ tools }) },
  });
  expect((await connection.catalogue()).tools).toHaveLength(1030);
  expect(await agent.toolNames()).toHaveLength(1030);
});

test("a prompt that is nested too deeply to be stored costs nothing but itself", async () => {
  const deep = "[".repeat(125) + "]".repeat(125);
  const prompts: Handler = (it) =>
    it.result(`{"prompts":[{"name":"deep","_meta":${deep}},{"name":"plain"}]}`);
  const script = { capabilities: { tools: {}, prompts: {} }, on: { "prompts/list": prompts } };
  const catalogue = await (await lendScripted(home(), script)).connection.catalogue();
  expect([names(catalogue), catalogue.prompts]).toEqual([["read", "write"], [{ name: "plain" }]]);
});
