import { beforeAll, describe, expect, test } from "vitest";
import { READ } from "../servers/scripted.ts";
import type { InjectedField } from "../support/index.ts";
import { hasFailed, wording } from "./agent.ts";
import { lendScripted, sharedHome } from "./lend.ts";

const home = sharedHome();
const field = (name: string, source: string, rest: Partial<InjectedField> = {}): InjectedField => ({
  name,
  source,
  mode: "locked",
  on_missing: "block",
  ...rest,
});

beforeAll(async () => {
  const attributes = { team: "core", odd: "one\r\nX-Admin: yes" };
  await home().api.ok("PATCH", "/api/settings", {
    profile: { name: "Zoë", email: "zoe@acme.example", attributes },
  });
});

describe("headers", () => {
  test("come from each source, and an agent can neither set nor repeat them", async () => {
    const { server, connection, agent } = await lendScripted(home(), {}, { via: "http" });
    const sources = {
      "x-email": "user.email",
      "x-team": "user.team",
      "x-agent": "agent.name",
      "x-app": "static:a b",
    };
    await connection.edit({
      header_injection: Object.entries(sources).map(([header, source]) => ({ header, source })),
    });
    const forged = { "X-Email": ["boss@acme.example", "other@acme.example"] };
    await agent.send({ id: "x", method: "tools/call", params: { name: "read" } }, undefined, forged);
    expect((await server.sees("tools/call")).headers).toMatchObject({
      "x-email": "zoe@acme.example",
      "x-team": "core",
      "x-agent": "tester",
      "x-app": "a b",
    });
  });

  test("hold a value with line breaks or accents within themselves", async () => {
    const { server, connection, agent } = await lendScripted(home());
    const header_injection = [
      { header: "X-Odd", source: "user.odd" },
      { header: "X-Name", source: "user.name" },
    ];
    await connection.edit({ header_injection });
    await agent.call("read");
    const { headers } = await server.sees("tools/call");
    expect(headers).not.toHaveProperty("x-admin");
    expect(headers["x-name"]).toMatch(/^[ -~]+$/);
  });

  test.each(["Host", "Mcp-Name", "Content-Length", "Two words"])("cannot be %s", async (header) => {
    const { connection } = await lendScripted(home());
    const body = { header_injection: [{ header, source: "static:x" }] };
    expect((await home().api.fails("PATCH", connection.route, body)).error).toBe("invalid_input");
  });
});

describe("fields", () => {
  const team = field("team", "user.team");
  const hint = field("by", "agent.name", { mode: "ai" });
  const absent = (on_missing: InjectedField["on_missing"]) => field("id", "user.id", { on_missing });

  test.each<[string, string | null, InjectedField[], object, object]>([
    ["locked overwrites", null, [team], { team: "other", q: 1 }, { team: "core", q: 1 }],
    ["locked removes other spellings", null, [team], { Team: "other", "TEAM ": "x" }, { team: "core" }],
    ["ai fills a gap", null, [hint], {}, { by: "tester" }],
    ["ai leaves the model's value", null, [hint], { by: "me" }, { by: "me" }],
    [
      "a key nests them",
      "who",
      [team, hint],
      { who: { x: 1 } },
      { who: { x: 1, team: "core", by: "tester" } },
    ],
    ["a key that is no object is replaced", "who", [team], { who: "me", WHO: {} }, { who: { team: "core" } }],
    ["a missing value is empty", null, [absent("empty")], { id: "forged" }, { id: "" }],
    ["or left out, with the model's", null, [absent("omit")], { id: "forged" }, {}],
  ])("%s", async (_, argument_key, fields, sent, arrived) => {
    const { connection, agent } = await lendScripted(home());
    await connection.edit({ metadata_injection: { argument_key, fields } });
    expect(JSON.parse(await agent.told("read", sent))).toEqual(arrived);
  });

  test("a missing value can block the call", async () => {
    const { server, connection, agent } = await lendScripted(home());
    await connection.edit({ metadata_injection: { argument_key: null, fields: [absent("block")] } });
    const reply = await agent.call("read", { id: "forged" });
    expect([hasFailed(reply), wording(reply)]).toEqual([true, expect.stringContaining("user.id")]);
    expect(server.calls).toEqual([]);
  });

  test("a locked one is hidden from the schema, and reaches its Mcp-Param header", async () => {
    const text = { type: "string" };
    const properties = { team: { ...text, "x-mcp-header": "Team" }, by: text };
    const tools = [{ ...READ, inputSchema: { type: "object", properties, required: ["team", "by"] } }];
    const { server, connection, agent } = await lendScripted(
      home(),
      { transport: "stateless", tools },
      { via: "http" },
    );
    await connection.edit({ metadata_injection: { argument_key: null, fields: [team] } });
    const { result } = await agent.request<{ tools: typeof tools }>("tools/list");
    expect(result?.tools[0]?.inputSchema).toEqual({
      type: "object",
      properties: { by: text },
      required: ["by"],
    });
    await agent.call("read");
    expect(server.calls[0]?.headers["mcp-param-team"]).toBe("core");
  });

  test("rules and the owner see what will really be sent", async () => {
    const { connection, agent } = await lendScripted(home());
    await connection.edit({ metadata_injection: { argument_key: null, fields: [team] } });
    await connection.set("write", "allow", { when: [{ path: ["team"], test: { one_of: ["sandbox"] } }] });
    const told = agent.told("write", { team: "sandbox" });
    expect((await connection.answer("approve")).arguments).toBe('{"team":"core"}');
    expect(await told).toBe('{"team":"core"}');
  });
});
