import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { hasFailed } from "../relay/agent.ts";
import { lend, lendScripted } from "../relay/lend.ts";
import { ScriptedServer } from "../servers/scripted.ts";
import { type BrokerStatus, Home, LANYARD, output, temporaryDirectory } from "../support/index.ts";

let home: Home;
let file: string;
const manage = (content: object) => writeFileSync(file, JSON.stringify(content));

// No variable or flag moves the file, so the broker runs in a mount namespace whose /etc is a folder of ours.
beforeAll(async () => {
  const etc = temporaryDirectory();
  file = join(etc, "lanyard/managed.json");
  mkdirSync(join(etc, "lanyard"));
  home = new Home();
  const script = 'mount --bind "$0" /etc && exec "$1" broker';
  await output("unshare", ["--map-root-user", "--mount", "sh", "-c", script, etc, LANYARD], {
    env: home.env,
  });
  await home.api.post("/api/vault", { passphrase: home.passphrase });
});

beforeEach(() => rmSync(file, { force: true, recursive: true }));

test("it switches tools off, for open sessions and for the owner", async () => {
  const { server, connection, agent } = await lendScripted(home);
  manage({ tools_off: true });
  expect(await agent.toolNames()).toEqual([]);
  expect(await agent.told("read")).toMatch(/administrator/);
  expect((await home.fails(["call", connection.name, "read"])).error).toBe("denied");
  expect(server.calls).toEqual([]);
});

test("a floor holds against every allow, and only once can be chosen", async () => {
  const { connection, agent } = await lendScripted(home, {}, { start: "runtime_asks" });
  await connection.set("write", "allow", { scope: { agent: "tester" } });
  const floors = [
    { server: "127.0.0.*", tool: "wr*", policy: "ask" },
    { server: "other.example", policy: "deny" },
  ];
  writeFileSync(file, `\ufeff${JSON.stringify({ floors }, null, 2).replaceAll("\n", "\r\n")}\r\n`);
  expect(await agent.told("read")).toBe("{}");
  const told = agent.told("write");
  expect(await connection.answer("approve")).toMatchObject({
    rule: expect.stringContaining("administrator"),
    choices: ["once"],
  });
  expect(await told).toBe("{}");
});

test("a host that it does not list is sent nothing", async () => {
  const { server, agent } = await lendScripted(home, { transport: "stateless" });
  const unknown = await ScriptedServer.start();
  manage({ hosts: ["*.acme.example"] });
  const before = server.requests.length;
  expect(await agent.told("read")).toMatch(/administrator/i);
  expect(hasFailed(await agent.request("tools/list"))).toBe(true);
  await expect(lend(home, unknown.url)).rejects.toThrow(/administrator/i);
  expect([server.requests.length - before, unknown.requests]).toEqual([0, []]);
});

test.each<[string, () => void, RegExp]>([
  ["is cut short", () => writeFileSync(file, '{"tools_off": fal'), /line 1/],
  ["is empty", () => writeFileSync(file, ""), /EOF/],
  ["is an array", () => manage([]), /object/],
  ["has a misspelt key", () => manage({ tool_off: true }), /tool_off/],
  ["names an unknown policy", () => manage({ floors: [{ policy: "never" }] }), /never/],
  ["is a folder", () => mkdirSync(file), /directory/],
  ["is a link to nowhere", () => symlinkSync("absent", file), /No such file/],
])("if it %s, nothing runs and the message says why", async (_, damage, cause) => {
  const { server, agent } = await lendScripted(home);
  damage();
  const told = await agent.told("read");
  expect(told).toContain("/etc/lanyard/managed.json");
  expect(told).toMatch(cause);
  expect(server.calls).toEqual([]);
  expect((await home.api.get<BrokerStatus>("/api/status")).problems).toMatchObject([
    { error: "managed_file_invalid" },
  ]);

  rmSync(file, { recursive: true });
  expect(await agent.told("read")).toBe("{}");
});
