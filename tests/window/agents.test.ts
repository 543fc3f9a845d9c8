import { existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { tool } from "../servers/scripted.ts";
import { type AgentView, sdkAgent, textOf } from "../support/index.ts";
import { Desktop } from "./support/desktop.ts";
import { chooseInChooser, CLAUDE, CODEX, CURSOR, RuntimeFile, shrink } from "./support/runtime-files.ts";
import { startTracker, TRACKER_TOOLS } from "./support/tracker.ts";

vi.setConfig({ testTimeout: 240_000 });

async function start() {
  const [desktop, server] = [await Desktop.withVault(), await startTracker()];
  await desktop.add(server.url, "tracker");
  const local = { command: "npx", args: ["files"], env: { KEY: "a-local-secret" } };
  const cursor = new RuntimeFile(desktop, CURSOR, { mcpServers: { files: local } });
  const codex = new RuntimeFile(desktop, CODEX, '# Mine.\nmodel = "o5"\n');
  new RuntimeFile(desktop, CLAUDE, { theme: "dark" });
  const agent = async (name: string) =>
    (await desktop.home.api.get<AgentView[]>("/api/agents")).find((it) => it.agent === name);
  return { desktop, server, cursor, codex, agent };
}

test("a tick shows the change to the file and then makes it, and unticking takes it back", async () => {
  const { desktop, cursor, agent } = await start();
  for (const name of ["notes", "billing"]) await desktop.add((await startTracker()).url, name);
  await desktop.home.json(["attach", "notes", "tracker", "--agent", "claude-code"]);
  await desktop.home.json(["attach", "billing", "--agent", "build-bot", "--http"]);
  const window = await desktop.open();
  await window.click("Agents");

  await window.click("Attach tracker to cursor");
  await window.sees(cursor.path);
  await window.sees('"--agent"');
  await window.look("agents-tick");
  expect(cursor.text).toBe(cursor.original);
  await window.click("Attach");
  await window.sees("Attached to cursor.");
  const client = await sdkAgent(cursor.entry("tracker"));
  expect(textOf(await client.callTool({ name: "get_issue", arguments: { n: 7 } }))).toBe('{"n":7}');
  await window.look("agents-grid");

  await window.click("Details of cursor");
  await window.click("Read only");
  await expect.poll(() => agent("cursor")).toMatchObject({ attached: [{ start: "read_only" }] });
  await window.look("agents-details");
  await window.click("Entry of cursor");
  await window.choose("Format", "Codex");
  await window.sees("[mcp_servers.tracker]");
  await window.look("agents-snippet");
  await window.click("Close");
  await window.click("Close");

  await window.click("Detach tracker from cursor");
  await window.sees(cursor.path);
  await window.look("agents-untick");
  await window.click("Detach");
  await window.sees("Detached tracker.");
  expect(cursor.text).toBe(cursor.original);
  expect((await window.heard()).join()).not.toContain("a-local-secret");
});

test("HTTP, one project and a sandbox's socket", async () => {
  const { desktop, cursor, codex, agent } = await start();
  const project = join(desktop.home.user, "shop");
  mkdirSync(project);
  const window = await desktop.open();
  await window.click("Agents");

  await window.click("Attach tracker to codex");
  // The tick box moves down when the preview comes.
  await window.sees("[mcp_servers.tracker]");
  await window.click("Use HTTP instead of stdio");
  await window.sees("http_headers");
  await window.click("Attach");
  await window.sees("Start at login");
  await window.look("agents-http");
  await window.click("Close");
  const withKey = codex.text;
  expect(withKey).toContain("Bearer __tracker_access_token_");
  expect(statSync(codex.path).mode & 0o777).toBe(0o600);
  await window.click("Details of codex");
  await window.click("Read only");
  await expect.poll(() => agent("codex")).toMatchObject({ attached: [{ start: "read_only", via: "http" }] });
  expect(codex.text).toBe(withKey);
  await window.click("Close");

  await window.click("Attach tracker to cursor");
  await window.click("One project, another file or a sandbox");
  await window.click("Project folder: choose");
  await chooseInChooser(desktop, "Project folder", project);
  await window.sees(join(project, CURSOR));
  await window.look("agents-project");
  await window.click("Attach");
  await window.sees(`Attached to cursor@${project}.`);
  expect(existsSync(join(project, CURSOR))).toBe(true);
  expect(cursor.text).toBe(cursor.original);

  await window.click("Attach an agent");
  await window.click("tracker");
  await window.look("agents-choose");
  await window.type("Agent", "dev-box");
  await window.click("In a sandbox");
  await window.click("It runs in a container, a sandbox or over SSH");
  await window.click("Attach");
  await window.click("Copy the mount");
  await window.look("agents-socket");
  expect(await desktop.clipboard()).toContain(desktop.home.path);
  expect(await agent("dev-box")).toMatchObject({ attached: [{ via: "socket" }] });
  await window.click("Close");

  // Its next connection goes the same way.
  await desktop.add((await startTracker()).url, "wiki");
  await window.click("Attach wiki to dev-box");
  await window.click("Attach");
  await window.sees("Pass the socket in");
});

test("drift shows on coming back and is repaired in one click, and a broken file is left alone", async () => {
  const { desktop, server, cursor, codex } = await start();
  await desktop.home.json(["attach", "tracker", "--agent", "cursor"]);
  const window = await desktop.open();
  await window.click("Agents");
  await window.sees("Ask before writes");

  const lanyard = await desktop.titled("Lanyard");
  await desktop.xdotool("windowminimize", "--sync", lanyard);
  await expect.poll(() => window.run(() => document.hasFocus()), { timeout: 20_000 }).toBe(false);
  cursor.write(JSON.stringify({ mcpServers: { direct: { url: server.url } } }, null, 2));
  codex.write('model = "o5"\n[broken\n');
  await desktop.xdotool("windowactivate", "--sync", lanyard);
  await window.sees("Cursor needs a repair");
  await window.sees("line 2");
  await window.look("agents-drift");
  await window.click("What Repair changes");
  await window.sees('"--agent"');
  await window.look("agents-drift-preview");
  await window.click("Repair cursor");
  await window.loses("needs a repair");
  expect(cursor.entry("direct")).toBeUndefined();
  expect(cursor.entry("tracker").args).toContain("stdio");

  await window.click("Attach tracker to codex");
  await window.sees("Try again");
  await window.look("agents-broken-file");
  expect(await window.run(() => !!document.querySelector("[type=submit]:disabled"))).toBe(true);
  expect(codex.text).toBe('model = "o5"\n[broken\n');
});

test("many long and non-Latin names fit the smallest window, with a warning on length", async () => {
  const { desktop } = await start();
  const long = "accounts-payable-europe-and-asia";
  const tools = [...TRACKER_TOOLS, tool("reconcile_quarterly_invoices_against_purchase_orders")];
  await desktop.add((await startTracker(tools)).url, long);
  for (const name of ["wiki", "notes", "billing"]) await desktop.add((await startTracker()).url, name);
  const project = join(desktop.home.user, "プロジェクト/محاسبة/2027/quarterly-reconciliation");
  mkdirSync(project, { recursive: true });
  for (const agent of ["cursor", `cursor@${project}`, "経理ボット-東京支社-夜間バッチ処理"])
    await desktop.home.json(["attach", long, "wiki", "--agent", agent]);
  const window = await desktop.open();
  await shrink(desktop);

  await window.click("Agents");
  await window.sees("Long names");
  await window.look("agents-small");
  await window.click("Attach wiki to codex");
  await window.sees("[mcp_servers.wiki]");
  await window.look("agents-small-tick");
  await window.click("Close");
  await window.look("agents-small-scrolled");
  await window.click(`Details of cursor@${project}`);
  await window.sees("reconcile_quarterly");
  await window.look("agents-small-details");
  await window.click("Close");
  await window.click(long);
  await window.sees("経理ボット");
  await window.look("agents-small-overview");
});

test("a first connection goes to the installed runtime with one more click", async () => {
  const [desktop, server] = [await Desktop.start(), await startTracker()];
  const cursor = new RuntimeFile(desktop, CURSOR, {});
  const window = await desktop.open();
  await window.click("Agents");
  await window.sees("Lanyard found Cursor");
  await window.look("agents-no-connection");
  await window.click("Add a connection first");
  await window.type("Server URL", server.url);
  await window.click("Discover");
  await window.click("Allow for this connection");
  await window.sees(cursor.path);
  await window.look("agents-first");
  await window.click("Attach");
  await window.sees("Attached to cursor");
  await window.look("agents-first-done");
  const client = await sdkAgent(cursor.entry("scripted"));
  expect((await client.listTools()).tools).toHaveLength(TRACKER_TOOLS.length);
});
