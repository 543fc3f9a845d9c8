import { describe, expect, test } from "vitest";
import { READ, saying, tool, TRANSPORTS } from "../servers/scripted.ts";
import { until } from "../support/index.ts";
import { VIAS, WAYS, wording } from "./agent.ts";
import { lendScripted, sharedHome } from "./lend.ts";

/** What a round trip through a typed or a floating-point reading would change. */
const DELICATE = String.raw`{"z":123456789012345678901234567890,"a":1.10,"2":"\u00e9","1":[1E+2,-0]}`;
const home = sharedHome();

describe.each(TRANSPORTS)("in front of a %s server", (transport) => {
  test.each(VIAS)("unknown fields, big numbers and key order survive on %s", async (via) => {
    const result = `{"x-new":${DELICATE},"content":[],"resultType":"complete"}`;
    const on = { "tools/call": (it: { result(json: string): void }) => it.result(result) };
    const tools = [tool("read", { ...READ, "x-new": { b: 1, a: 2 } })];
    const { server, agent } = await lendScripted(home(), { transport, on, tools }, { via });

    const id = "request-1";
    const params = agent.params({ name: "read", arguments: "@", "x-new": "@", _meta: { "x/new": "@" } });
    const message = { id, method: "tools/call", params };
    await agent.send(message, JSON.stringify({ jsonrpc: "2.0", ...message }).replaceAll('"@"', DELICATE));
    await agent.replyTo(id);
    for (const key of ["arguments", "x-new", "x/new"]) {
      expect(server.calls[0]?.body).toContain(`"${key}":${DELICATE}`);
    }
    expect(agent.read).toContain(result);
    await agent.toolNames();
    expect(agent.read).toContain(JSON.stringify(tools));
  });

  test.each(VIAS)("a stream reaches an agent on %s before it ends", async (via) => {
    const { server, agent } = await lendScripted(
      home(),
      { transport, on: { "tools/call": () => {} } },
      { via },
    );
    const reply = agent.call("read", {}, { _meta: { progressToken: 7 } });
    const call = await server.sees("tools/call");
    call.send({ method: "notifications/progress", params: { progressToken: 7, progress: 0.5 } });
    expect((await agent.hears("notifications/progress")).params).toEqual({ progressToken: 7, progress: 0.5 });
    call.result(saying("Done"));
    expect(wording(await reply)).toBe("Done");
  });

  test("calls overtake each other, and each gets its own answer", async () => {
    const { server, agent } = await lendScripted(home(), { transport, on: { "tools/call": () => {} } });
    const replies = Array.from({ length: 30 }, (_, n) => agent.told("read", { n }));
    await server.sees("tools/call", 29);
    server.calls.reverse().forEach((call) => server.behave(call));
    expect(await Promise.all(replies)).toEqual(replies.map((_, n) => `{"n":${n}}`));
  });
});

test.each(WAYS)("an id is given back as it was written ($via, $era)", async ({ via, era }) => {
  const { agent } = await lendScripted(home(), { transport: "stateless" }, { via, era });
  for (const id of ["9007199254740993", "0", '""', '"1"', "-1"]) {
    const message = { method: "tools/call", params: agent.params({ name: "read" }) };
    await agent.send(message, `{"jsonrpc":"2.0","id":${id},${JSON.stringify(message).slice(1)}`);
    await until(`the reply to ${id}`, () => agent.read.includes(`"id":${id},"result"`));
  }
  expect(agent.received.filter(({ error }) => error)).toEqual([]);
});

test("cursors pass untouched, the empty one too", async () => {
  const { agent } = await lendScripted(home(), {
    on: {
      "tools/list": (it) =>
        it.result(
          it.message.params?.cursor === "" ? { tools: [tool("b")] } : { tools: [READ], nextCursor: "" },
        ),
    },
  });
  expect((await agent.request("tools/list")).result).toEqual({ tools: [READ], nextCursor: "" });
  expect((await agent.request("tools/list", { cursor: "" })).result).toEqual({ tools: [tool("b")] });
});

describe.each(WAYS)("tasks ($via, $era)", ({ via, era }) => {
  test("are started, read and cancelled", async () => {
    const task = { taskId: "task-1", status: "working" };
    const methods = ["tasks/get", "tasks/cancel", era === "stateless" ? "tasks/update" : "tasks/result"];
    const { server, agent } = await lendScripted(home(), { transport: era }, { via });
    server.on["tools/call"] = (it) =>
      it.result(era === "stateless" ? { resultType: "task", ...task } : { task });
    expect(JSON.stringify(await agent.call("read", {}, { task: { ttl: 1000 } }))).toContain("task-1");
    for (const method of methods) {
      server.on[method] = (it) => it.result(task);
      expect((await agent.request(method, { taskId: "task-1" })).result).toMatchObject(task);
      if (era === "stateless") expect(server.seen(method)[0]?.headers["mcp-name"]).toBe("task-1");
    }
  });
});

describe("headers of 2026-07-28", () => {
  const properties = { region: { type: "string", "x-mcp-header": "Region" } };
  const tools = [{ ...READ, inputSchema: { type: "object", properties } }];

  test.each(WAYS.filter(({ via, era }) => via === "stdio" || era === "handshake"))(
    "are made for an agent that sends none ($via, $era)",
    async (way) => {
      const { server, agent } = await lendScripted(home(), { transport: "stateless", tools }, way);
      await agent.call("read", { region: "Zürich" });
      expect(server.calls[0]?.headers).toMatchObject({
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": "read",
        "mcp-param-region": `=?base64?${Buffer.from("Zürich").toString("base64")}?=`,
      });
    },
  );

  test("pass on an Mcp-Param header that the schema does not explain", async () => {
    const { server, agent } = await lendScripted(home(), { transport: "stateless" }, { via: "http" });
    const message = { id: 1, method: "tools/call", params: agent.params({ name: "read" }) };
    await agent.send(message, undefined, { "mcp-param-tenant": "acme" });
    expect((await server.sees("tools/call")).headers["mcp-param-tenant"]).toBe("acme");
  });
});
