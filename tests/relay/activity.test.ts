import { expect, test } from "vitest";
import { startOidc } from "../servers/oidc.ts";
import { saying, tool } from "../servers/scripted.ts";
import type { Activity } from "../support/index.ts";
import { lendScripted, sharedHome } from "./lend.ts";

const home = sharedHome();

test("a call is recorded with who, where, why and how it ended, but not its result", async () => {
  const { server, connection, agent } = await lendScripted(home(), {
    on: { "tools/call": (it) => it.result(saying("a private result")) },
  });
  await agent.call("read", { q: "hello" });
  await expect
    .poll(() => connection.activity("tools/call"))
    .toMatchObject([
      {
        agent: "tester",
        run: expect.stringMatching(/^r_/),
        connection: connection.name,
        credential: null,
        tool: "read",
        decision: "allowed",
        rule: "default for tools marked read-only",
        outcome: "ok",
        arguments: '{"q":"hello"}',
        sent_bytes: server.calls[0]?.body.length,
        received_bytes: expect.toSatisfy((bytes: number) => bytes > 16),
        micros: expect.toSatisfy((micros: number) => micros > 0),
      },
    ]);
  expect(JSON.stringify(await connection.activity())).not.toContain("private result");
});

test("every request that the server saw has a record", async () => {
  const { server, connection, agent } = await lendScripted(home());
  await agent.toolNames();
  await agent.call("read");
  agent.hangUp();
  const session = server.calls[0]?.session;
  await expect.poll(() => server.seen("DELETE").map((it) => it.session)).toContain(session);
  await expect.poll(async () => (await connection.activity()).length - server.requests.length).toBe(0);
});

test("denied, refused, failed and cancelled calls are told apart", async () => {
  const { server, connection, agent } = await lendScripted(home());
  await connection.set("write", "deny");
  await agent.call("write");
  await agent.call("absent");
  server.on["tools/call"] = (it) => it.result({ ...saying("No"), isError: true });
  await agent.call("read");
  server.on["tools/call"] = (it) => it.response.destroy();
  await agent.call("read");
  server.on["tools/call"] = (it) => it.stream();
  agent.begin("tools/call", { name: "read" });
  await server.sees("tools/call", 2);
  await agent.cancel();
  const told = async () =>
    (await connection.activity("tools/call")).map((it) => `${it.decision} ${it.outcome}`);
  await expect
    .poll(told)
    .toEqual(["denied not_sent", "refused not_sent", "allowed error", "allowed failed", "allowed cancelled"]);
});

test("arguments are cut at the stated size, and hold no credential", async () => {
  const { connection, agent } = await lendScripted(home(), {}, { token: "marker-token-0123456789" });
  await agent.call("read", { pasted: "marker-token-0123456789", text: "é".repeat(9000) });
  await expect.poll(() => connection.activity("tools/call")).toMatchObject([{ arguments_cut: true }]);
  const kept = (await connection.activity("tools/call"))[0]?.arguments ?? "";
  expect(Buffer.byteLength(kept)).toBeLessThanOrEqual(8192);

  await connection.set("write", "deny");
  await agent.call("write", { pasted: "marker-token-0123456789" });
  await expect.poll(() => connection.activity("tools/call")).toHaveLength(2);
  expect(JSON.stringify(await connection.activity())).not.toContain("marker-token");
});

test("the broker's own OAuth traffic is recorded, without its secrets", async () => {
  const server = await startOidc();
  await home().json(["add", server.url, "--name", "notes", "--allow-private"]);
  const rows = () => home().json<Activity[]>(["log", "--connection", "notes"]);
  await expect
    .poll(rows)
    .toContainEqual(expect.objectContaining({ method: "oauth/token", decision: "housekeeping" }));
  const everything = JSON.stringify(await rows());
  expect([...server.secrets].filter((secret) => everything.includes(secret))).toEqual([]);
});

test("the log filters, pages, follows and exports", async () => {
  const formula = '=HYPERLINK("x"),\n';
  const tools = [tool("read"), tool(formula)];
  const { connection, agent } = await lendScripted(home(), { tools }, { start: "runtime_asks" });
  const log = ["log", "--connection", connection.name, "--agent", "tester", "--search", "tools/call"];
  for (const n of [1, 2, 3]) await agent.call("read", { n });
  await expect.poll(() => connection.activity("tools/call")).toHaveLength(3);

  const page = await home().json<Activity[]>([...log, "--limit", "2"]);
  const rest = await home().json<Activity[]>([...log, "--before", String(page[1]?.id)]);
  expect([...page, ...rest].map((row) => row.arguments)).toEqual(['{"n":3}', '{"n":2}', '{"n":1}']);

  const following = home().start(["--json", ...log, "--follow"]);
  await following.printed(/n\\":3/);
  await agent.call(formula);
  await following.printed(/HYPERLINK/);

  const lines = (await home().run([...log, "--export", "jsonl"])).stdout.trim().split("\n");
  expect(lines.map((line) => (JSON.parse(line) as Activity).tool)).toEqual([formula, "read", "read", "read"]);
  expect((await home().run([...log, "--export", "csv"])).stdout).toContain(`,"'=HYPERLINK(""x""),`);
});
