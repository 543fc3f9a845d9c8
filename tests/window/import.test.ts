import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Misbehaving, wantsHeader } from "../servers/misbehaving/index.ts";
import { startOidc } from "../servers/oidc.ts";
import { type Attachment, type ConnectionView, sdkAgent, textOf } from "../support/index.ts";
import { Desktop } from "./support/desktop.ts";
import { chooseInChooser, CLAUDE, CURSOR, RuntimeFile, shrink } from "./support/runtime-files.ts";
import { startTracker } from "./support/tracker.ts";

vi.setConfig({ testTimeout: 240_000 });

const KEY = "plain-text-key-4c1f9e27b8";

test("first start offers an import, which moves a key, signs in, and can be undone", async () => {
  const [desktop, oidc] = [await Desktop.start(), await startOidc()];
  const keyed = await Misbehaving.start(wantsHeader("x-api-key", KEY));
  const billing = { url: keyed.url, headers: { "X-API-Key": KEY } };
  const cursor = new RuntimeFile(desktop, CURSOR, {
    mcpServers: { billing, files: { command: "npx", args: ["files"] } },
  });
  const claude = new RuntimeFile(desktop, CLAUDE, {
    mcpServers: {
      billing: { type: "http", ...billing },
      notes: { command: "npx", args: ["-y", "mcp-remote", oidc.url] },
    },
  });
  const window = await desktop.open();
  await window.sees("Your agents already use 2 remote servers");
  await window.look("import-offer");

  await window.click("Review and import");
  await window.sees("through mcp-remote");
  await window.click("Left alone (1)");
  await window.look("import-preview");
  expect(keyed.seen("mcp")).toEqual([]);
  await window.click("Allow private addresses");
  await window.click("Import 2 servers");
  await window.sees("Sign in at");
  await window.look("import-sign-in");
  expect(cursor.text + claude.text).not.toContain(KEY);
  expect(claude.text).toContain("mcp-remote");

  await window.click("Connect");
  await window.loses("Not replaced yet");
  await window.look("import-done");
  const whoami = async (file: RuntimeFile, name: string) =>
    textOf(await (await sdkAgent(file.entry(name))).callTool({ name: "whoami" }));
  expect(claude.text).not.toContain("mcp-remote");
  expect([await whoami(claude, "notes"), await whoami(cursor, "billing")]).toEqual([
    "first-account",
    "key-holder",
  ]);

  for (const name of ["billing", "notes"]) {
    await window.click(`Undo the import of ${name}`);
    if (name === "billing") await window.look("import-undo");
    await window.click("Undo");
    await window.loses("These entries go back");
  }
  expect([cursor.text, claude.text]).toEqual([cursor.original, claude.original]);
  expect((await window.heard()).join()).not.toContain(KEY);
});

test("an import takes a pasted value and a new name, skips what is unticked, and reports a failure", async () => {
  const desktop = await Desktop.withVault();
  const keyed = await Misbehaving.start(wantsHeader("x-api-key", KEY));
  const [skipped, down] = [await startTracker(), await startTracker()];
  down.refuse = (exchange) => exchange.http(503);
  const cursor = new RuntimeFile(desktop, CURSOR, {
    mcpServers: {
      "accounts-payable-europe-and-asia": { url: keyed.url, headers: { "X-API-Key": "${env:BILLING_KEY}" } },
      wiki: { url: skipped.url },
      "社内 status <b>": { url: down.url },
    },
  });
  new RuntimeFile(desktop, CLAUDE, "{\n  broken");
  const window = await desktop.open();
  await shrink(desktop);
  await window.click("Agents");
  await window.click("Import");
  await window.sees("BILLING_KEY");
  await window.look("import-small");

  await window.type("X-API-Key for accounts-payable", KEY);
  await window.click("Rename accounts-payable");
  await window.type("Name for accounts-payable", "billing");
  await window.click("Import wiki");
  await window.click("Allow private addresses");
  await window.look("import-small-choices");
  await window.click("Import 2 servers");
  await window.sees("Not imported");
  await window.look("import-small-results");

  const connections = await desktop.home.api.get<ConnectionView[]>("/api/connections");
  expect(connections).toMatchObject([{ name: "billing", status: "active" }]);
  expect([cursor.entry("wiki"), cursor.entry("社内 status <b>")]).toEqual([
    { url: skipped.url },
    { url: down.url },
  ]);
  expect(skipped.requests).toEqual([]);
});

test("a setup file is exported, and what it loosens is shown before it is imported", async () => {
  const [desktop, server] = [await Desktop.withVault(), await startTracker()];
  const { home } = desktop;
  await desktop.add(server.url, "tracker");
  await home.api.post("/api/attach", { agent: "build-bot", connections: ["tracker"], start: "runtime_asks" });
  const file = join(home.user, "team.json");
  const window = await desktop.open();
  await window.click("Settings");
  await window.click("Export the setup file…");
  await chooseInChooser(desktop, "Export the setup file", file);
  await window.sees("Exported the setup file.");
  await window.look("setup-exported");
  expect(existsSync(file) && readFileSync(file, "utf8")).toContain(server.url);

  await home.json(["detach", "tracker", "--agent", "build-bot"]);
  await window.click("Import a setup file…");
  await chooseInChooser(desktop, "Import a file", file);
  await window.sees("would let agents do more");
  await window.look("setup-preview");
  expect(await home.api.get("/api/attachments")).toEqual([]);
  await window.click("Import 1 server");
  await window.sees("1 agent");
  expect(await home.api.get<Attachment[]>("/api/attachments")).toMatchObject([
    { agent: "build-bot", start: "runtime_asks" },
  ]);
  await window.click("Done");
  await window.click("Import");
  await window.sees("Nothing to import");
  await window.look("import-empty");
});

test("a running import shows its steps, and a cancel keeps what is done and leaves the rest", async () => {
  const [desktop, quick, silent] = [await Desktop.withVault(), await startTracker(), await startTracker()];
  silent.refuse = () => undefined;
  const cursor = new RuntimeFile(desktop, CURSOR, {
    mcpServers: { quick: { url: quick.url }, silent: { url: silent.url } },
  });
  const window = await desktop.open();
  await window.click("Review and import");
  await window.click("Allow private addresses");
  await window.click("Import 2 servers");
  await window.sees("Probe the server");
  await silent.sees("server/discover");
  await window.look("import-running");
  await window.click("Cancel");
  await window.sees("Import 1 server");

  expect(await desktop.home.api.get("/api/connections")).toMatchObject([{ name: "quick", status: "active" }]);
  expect(cursor.entry("quick")).toHaveProperty("command");
  expect(cursor.entry("silent")).toEqual({ url: silent.url });
});
