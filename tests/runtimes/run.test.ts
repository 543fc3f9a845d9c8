import { existsSync, readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, test } from "vitest";
import { type Activity, defer, type Home, type RunOptions } from "../support/index.ts";
import { type HttpEntry, knock, UserFile, withNotes } from "./support.ts";

const NO_PROOF = { env: { LANYARD_PASSPHRASE_FILE: undefined } };

/** A run whose command ends with status 7 once it gets a line. */
async function begin(home: Home, servers: object, flags: string[] = [], options?: RunOptions) {
  const { path } = new UserFile(home, "agent.json", { model: "any", mcp_servers: servers });
  const script = 'echo "$0 $LANYARD_CONFIG $LANYARD_RUN"; read -r _; exit 7';
  const running = home.start(
    ["run", "--config", path, ...flags, "--", "sh", "-c", script, "{config}"],
    options,
  );
  const [, file = "", run = ""] = await running.printed(/^(\S+) \1 (r_\w+)$/m);
  const text = readFileSync(file, "utf8");
  const entries = () => (JSON.parse(text) as { mcp_servers: { lent: HttpEntry } }).mcp_servers;
  return { running, file, run, text, entries };
}

test("a run resolves its definition, and leaves only its activity behind", async () => {
  const { home, server } = await withNotes();
  await home.json(["attach", "notes", "--agent", "bot"]);
  await home.api.post("/api/connections", { mcp_url: server.url, name: "off", allow_private: true });
  await home.json(["revoke", "off"]);
  await home.json(["attach", "notes", "--agent", "other", "--http"]);
  const [plain, own] = [{ command: "x" }, { url: server.url, headers: { authorization: "mine" } }];
  const lent = { type: "http", url: server.url, connection: "notes", headers: { "X-Team": "north" } };
  const servers = { lent, plain, own: { ...own, connection: "notes" }, off: { connection: "off" } };
  const { running, file, run, text, entries } = await begin(home, servers, ["--agent", "bot"], NO_PROOF);

  const entry = entries().lent;
  expect(JSON.parse(text)).toEqual({ model: "any", mcp_servers: { lent: entry, plain, own } });
  expect(Object.keys(entry)).toEqual(["type", "url", "headers"]);
  expect(entry.headers.Authorization).toMatch(/^Bearer __notes_access_token_/);
  const client = new Client({ name: "bot", version: "1" });
  defer(() => client.close());
  const headers = { ...entry.headers, "X-Other": "not in the definition" };
  await client.connect(new StreamableHTTPClientTransport(new URL(entry.url), { requestInit: { headers } }));
  await client.callTool({ name: "read" });
  const sent = server.calls[0]?.headers;
  expect([sent?.["x-team"], sent?.["x-other"], sent?.authorization]).toEqual(["north", undefined, undefined]);

  running.child.stdin.write("\n");
  const { code, stderr } = await running.ended;
  expect([code, existsSync(file), await knock(entry)]).toEqual([7, false, 401]);
  expect(stderr).toMatch(/"own" has an Authorization of its own.*"off" is revoked/s);
  const calls = await home.json<Activity[]>(["log", "--run", run, "--calls-only"]);
  expect(calls).toMatchObject([{ agent: "bot", tool: "read" }]);
});

test("beyond its agent's attachments a run needs proof, which holds for that run alone", async () => {
  const { home } = await withNotes();
  const servers = { lent: { connection: "notes" } };
  const { running, entries, file } = await begin(home, servers);
  expect(await knock(entries().lent)).toBe(200);
  expect((await home.fails(["call", "notes", "read", "--agent", "run"])).error).toBe("not_attached");
  expect((await home.fails(["run", "--config", "agent.json", "--", "true"], NO_PROOF)).error).toBe(
    "proof_needed",
  );

  await running.stop("SIGKILL");
  await expect.poll(() => home.api.get("/api/attachments")).toEqual([]);
  expect(existsSync(file)).toBe(false);
  expect(await knock(entries().lent).catch(() => "closed")).not.toBe(200);
});

test("a run gives the form that was asked for, and passes a signal on", async () => {
  const { home } = await withNotes();
  const servers = { lent: { connection: "notes" }, local: { command: "x", env: { A: "1" } } };
  const { running, text, file } = await begin(home, servers, ["--format", "codex"]);
  expect(file).toMatch(/\.toml$/);
  expect(text).toMatch(
    /^\[mcp_servers\.lent\]\nurl = .*\nhttp_headers = \{ Authorization = .*\ntool_timeout_sec = 600\n/,
  );
  expect(text).toContain('[mcp_servers.local]\ncommand = "x"\nargs = []\nenv = { A = "1" }\n');
  running.child.kill("SIGTERM");
  expect((await running.ended).code).toBe(143);
});

test("a URL that is not the connection's starts nothing", async () => {
  const { home, server } = await withNotes();
  const file = new UserFile(home, "agent.json", {
    mcp_servers: { a: { url: `${server.url}/x`, connection: "notes" } },
  });
  expect((await home.fails(["run", "--config", file.path, "--", "touch", "ran"])).detail).toContain(
    "not its URL",
  );
  expect(existsSync(new UserFile(home, "ran").path)).toBe(false);
});

test.each(["", "\u00a0"])("YAML with %j for the space after connection: starts nothing", async (space) => {
  const { home } = await withNotes();
  const file = new UserFile(home, "agent.yaml", `mcp_servers:\n  a:\n    connection:${space}notes\n`);
  expect((await home.fails(["run", "--config", file.path, "--", "true"])).detail).toContain("no plain space");
});

test("a run outlasts its broker, and its keys still die when it is killed", async () => {
  const { home } = await withNotes();
  await home.json(["attach", "notes", "--agent", "other", "--http"]);
  const { running, entries, file } = await begin(home, { lent: { connection: "notes" } });
  await home.restartBroker();
  await home.killBroker();
  await home.json(["unlock"]);
  expect([await knock(entries().lent), existsSync(file)]).toEqual([200, true]);
  await running.stop("SIGKILL");
  await expect.poll(() => knock(entries().lent)).toBe(401);
  expect(existsSync(file)).toBe(false);
  expect(readFileSync(`${home.path}/run/broker.log`, "utf8")).toBe("");
});

test("a run that ends while there is no broker leaves no key alive", async () => {
  const { home } = await withNotes();
  await home.json(["attach", "notes", "--agent", "other", "--http"]);
  const { running, entries, file } = await begin(home, { lent: { connection: "notes" } });
  await home.killBroker();
  running.child.stdin.write("\n");
  expect([(await running.ended).code, existsSync(file)]).toEqual([7, false]);
  await home.json(["unlock"]);
  await expect.poll(() => knock(entries().lent)).toBe(401);
});
