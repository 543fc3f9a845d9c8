import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Terminal } from "../cli/terminal.ts";
import { Misbehaving, wantsHeader } from "../servers/misbehaving/index.ts";
import { startOidc } from "../servers/oidc.ts";
import { ScriptedServer } from "../servers/scripted.ts";
import { Home, type ImportPreview, Keyring, RawAgent, textOf, type ToolView } from "../support/index.ts";
import { UserFile, withNotes } from "./support.ts";

const TOKEN = "SECRET-of-the-person";
const IMPORT = ["import", "--allow-private"];

function filesWith(home: Home, text: string): string[] {
  const all = readdirSync(home.user, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
  return all.map((it) => join(it.parentPath, it.name)).filter((path) => readFileSync(path).includes(text));
}

test("a token moves into the vault, limits become rules, and undo restores the bytes", async () => {
  const [home, server] = [new Home(), await ScriptedServer.start()];
  const wrapper = ["-y", "mcp-remote", server.url, "--header", `Authorization: Bearer ${TOKEN}`];
  const cursor = new UserFile(home, ".cursor/mcp.json", {
    mcpServers: { "My Notes": { command: "npx", args: wrapper }, local: { command: "touch", args: ["ran"] } },
  });
  const toml = `# mine\n[mcp_servers.notes]\nurl = "${server.url}"\nenabled_tools = ["read"]\n\n[tui]\na = 1\n`;
  const codex = new UserFile(home, ".codex/config.toml", toml);
  const before = cursor.text;

  const preview = await home.json<ImportPreview>(["import", "--dry-run"]);
  expect(preview.offers).toMatchObject([{ name: "notes", agents: ["codex", "cursor"], is_private: true }]);
  expect(preview.left_alone).toMatchObject([{ entry: "local" }]);
  expect(server.requests).toEqual([]);

  await home.json(IMPORT);
  expect(filesWith(home, TOKEN)).toEqual([]);
  expect(Object.keys(cursor.servers())).toEqual(["local", "notes"]);
  await (await RawAgent.start(cursor.entry("notes"))).call("read");
  expect(server.calls[0]?.headers.authorization).toBe(`Bearer ${TOKEN}`);
  const tools = await home.json<ToolView[]>(["tools", "notes", "--agent", "codex"]);
  expect(tools.map(({ policy }) => policy)).toEqual(["allow", "deny"]);
  expect((await home.json<ImportPreview>(["import", "--dry-run"])).offers).toEqual([]);

  await home.restartBroker();
  codex.write(codex.text.replace("a = 1", "a = 2"));
  await home.json(["import", "--undo"]);
  expect(cursor.text).toBe(before);
  expect(codex.text).toBe(`# mine\n\n[tui]\na = 2\n\n${toml.slice(7, toml.indexOf("\n[tui]"))}`);
  expect(await home.json(["attachments"])).toEqual([]);
  expect(home.seen.join()).not.toContain(TOKEN);
});

test("an entry stays until its connection works", async () => {
  const [home, oidc, keyed] = [
    await Home.open(),
    await startOidc(),
    await Misbehaving.start(wantsHeader("x-key", "right")),
  ];
  const mcpServers = { notes: { url: oidc.url }, keyed: { url: keyed.url, headers: { "X-Key": "wrong" } } };
  const file = new UserFile(home, ".cursor/mcp.json", { mcpServers });
  await home.run([...IMPORT, "--no-connect"]);
  expect(file.servers()).toEqual(mcpServers);

  await home.json(["connect", "notes"]);
  await expect.poll(() => file.entry("notes").command).toBeDefined();
  expect(file.servers().keyed).toEqual(mcpServers.keyed);
  const agent = await RawAgent.start(file.entry("notes"));
  expect(textOf((await agent.call("whoami")).result)).toBe("first-account");
});

test("a project's variable is asked for, and never read", async () => {
  const [home, server] = [await Home.open({ PAT: "from-the-environment" }), await ScriptedServer.start()];
  const entry = { type: "http", url: server.url, headers: { "X-Api-Key": "${PAT}" } };
  const file = new UserFile(home, "shop/.mcp.json", { mcpServers: { notes: entry } });
  expect((await home.fails([...IMPORT, file.path])).detail).toContain("comes from PAT");
  expect(server.requests).toEqual([]);

  await home.json([...IMPORT, file.path], { input: "typed\n" });
  expect(server.seen("tools/list")[0]?.headers["x-api-key"]).toBe("typed");
  expect(file.servers()).toEqual({});
  expect(new UserFile(home, ".claude.json").text).toContain(`claude-code@${join(home.user, "shop")}`);
});

test("a setup file carries policies and attachments, and each person's own token", async () => {
  const { home, server } = await withNotes();
  await home.json(["edit", "notes", "--bearer"], { input: `${TOKEN}\n` });
  await home.json(["policy", "set", "notes", "write", "allow"]);
  await home.json(["attach", "notes", "--agent", "cursor", "--start", "read-only"]);
  const setup = (await home.run(["export", "--setup"])).stdout;
  expect(setup).not.toContain(TOKEN);

  const other = new Home();
  const [shared, cursor] = [
    new UserFile(other, "team.json", setup),
    new UserFile(other, ".cursor/mcp.json", {}),
  ];
  expect((await other.json<ImportPreview>(["import", shared.path, "--dry-run"])).loosens).toEqual([
    '"notes": cursor may read.',
    '"notes": allow write.',
    '"notes": private addresses are admitted.',
  ]);
  await other.json(["import", shared.path], { input: "their-own\n" });
  await (await RawAgent.start(cursor.entry("notes"))).call("read");
  expect(server.calls[0]?.headers.authorization).toBe("Bearer their-own");
  expect((await other.run(["export", "--setup"])).stdout).toBe(setup);
  expect((await other.json<ImportPreview>(["import", shared.path, "--dry-run"])).loosens).toEqual([]);
});

test("uninstalling leaves the user's files as they were", async () => {
  const [keyring, oidc] = [await Keyring.start(), await startOidc()];
  const home = await Home.open(keyring.env);
  const file = new UserFile(home, ".cursor/mcp.json", { mcpServers: { notes: { url: oidc.url } } });
  const before = file.text;
  await home.json(IMPORT);
  await home.json(["attach", "notes", "--agent", "codex", "--http"]);
  const entries = [
    ".config/autostart/Lanyard.desktop",
    ".local/share/applications/lanyard-desktop-handler.desktop",
  ];
  const paths = [
    ...entries.map((it) => new UserFile(home, it, "").path),
    join(home.user, ".codex"),
    join(home.path, "vault"),
  ];
  const keys = () => keyring.secretTool("search", "service", "lanyard");

  const uninstall = ["uninstall", "--revoke", "--delete-vault"];
  expect(await home.json([...uninstall, "--dry-run"])).toMatchObject({
    grants: ["notes"],
    changes: [{}, {}],
  });
  expect([paths.every(existsSync), file.text === before, oidc.counts.revocations]).toEqual([true, false, 0]);
  expect(await keys()).toContain("secret");

  await home.json(uninstall);
  expect([paths.filter(existsSync), file.text]).toEqual([[], before]);
  expect(oidc.counts.revocations).toBeGreaterThan(0);
  expect(await keys()).toBe("");
  await expect(home.api.get("/api/status")).rejects.toThrow();
});

test("the vault is not deleted while it has the only copy of an entry", async () => {
  const [home, server] = [await Home.open(), await ScriptedServer.start()];
  const file = new UserFile(home, ".cursor/mcp.json", { mcpServers: { notes: { url: server.url } } });
  await home.json(IMPORT);
  file.write("{");
  expect((await home.fails(["uninstall", "--delete-vault"])).detail).toContain("was not deleted");
  expect(await home.json(["import", "--list"])).toHaveLength(1);
});

test("in a terminal, importing and uninstalling show their changes and ask first", async () => {
  const [home, server] = [await Home.open(), await ScriptedServer.start()];
  const notes = { url: server.url, headers: { Authorization: "Bearer ${env:PAT}" } };
  const file = new UserFile(home, ".cursor/mcp.json", { mcpServers: { notes } });
  const start = async (args: string[], question: string, keys: string) => {
    const terminal = new Terminal(home, args, { LANYARD_PASSPHRASE_FILE: home.env.LANYARD_PASSPHRASE_FILE });
    await expect.poll(() => terminal.screen).toContain(question);
    terminal.type(keys);
    return terminal;
  };
  expect(await (await start(IMPORT, "Import these?", "\r")).exitCode()).toBe(130);
  expect(server.requests).toEqual([]);

  const importing = await start(IMPORT, "Import these?", "y\r");
  await importing.answer("from PAT", `${TOKEN}\r`);
  expect(await importing.exitCode(), importing.screen).toBe(0);
  expect(server.seen("tools/list")[0]?.headers.authorization).toBe(`Bearer ${TOKEN}`);
  expect(importing.screen).not.toContain(TOKEN);

  const leaving = await start(["uninstall"], "Delete the vault", "n\ry\r");
  expect(await leaving.exitCode(), leaving.screen).toBe(0);
  expect([file.servers(), existsSync(join(home.path, "vault"))]).toEqual([{ notes }, true]);
});
