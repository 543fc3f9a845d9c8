import { chmodSync, existsSync, lstatSync, mkdirSync, rmdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { READ, tool } from "../servers/scripted.ts";
import { type Approval, type Edits, type Entries, LANYARD, output, RawAgent } from "../support/index.ts";
import { type RuntimeView, sleep, SYSTEM_PATH } from "../support/index.ts";
import { type HttpEntry, knock, UserFile, viewOf, withNotes } from "./support.ts";

const SETTINGS = '{\r\n  "theme": "dunkel"\r\n}';

test("attaching writes a working entry, and detaching cuts it off and gives the bytes back", async () => {
  const { home } = await withNotes();
  const file = new UserFile(home, ".gemini/settings.json", SETTINGS);
  const attach = ["attach", "notes", "--agent", "gemini"];
  expect((await home.json<Edits>([...attach, "--dry-run"])).changes[0]?.added).toContain('"timeout": 600000');
  expect(file.text).toBe(SETTINGS);

  await home.json(attach);
  const agent = await RawAgent.start(file.entry("notes"));
  expect((await agent.call("read")).result?.isError).toBeFalsy();
  agent.send({ id: "held", method: "tools/call", params: { name: "write" } });
  await expect.poll(() => home.api.get<Approval[]>("/api/approvals")).toHaveLength(1);
  const [held] = await home.api.get<Approval[]>("/api/approvals");
  expect(held && held.held_until - held.asked_at).toBe(580_000);

  await home.json(["detach", "notes", "--agent", "gemini"]);
  expect(file.text).toBe(SETTINGS);
  expect(JSON.stringify(await agent.call("read"))).toContain("not attached");
});

test("every runtime's file gets its entry, and goes with it", async () => {
  const { home } = await withNotes();
  for (const { name, file, installed } of await home.json<RuntimeView[]>(["runtimes"])) {
    await home.json(["attach", "notes", "--agent", name]);
    expect(await viewOf(home, name), name).toMatchObject({ file, drift: [], runtime: { installed: true } });
    expect(existsSync(file), name).toBe(true);
    await home.json(["detach", "notes", "--agent", name]);
    expect(existsSync(file), name).toBe(false);
    expect(!!(await viewOf(home, name)), name).toBe(installed);
  }
});

test("another name edits no file, and export gives any runtime's form", async () => {
  const { home } = await withNotes();
  expect((await home.json<Entries>(["attach", "notes", "--agent", "bot"])).changes).toEqual([]);
  const exported = async (...flags: string[]) =>
    (await home.run(["export", "--agent", "bot", ...flags])).stdout;
  expect(JSON.parse(await exported())).toMatchObject({ mcpServers: { notes: { command: LANYARD } } });
  expect(await exported("--format", "codex")).toMatch(
    /^\[mcp_servers\.notes\]\n.*tool_timeout_sec = 600\n$/s,
  );
  expect((await home.fails(["export", "--agent", "bot", "--format", "ed"])).next).toContain("claude-code");
});

test("entries follow a rename with the person's own keys, and go with a removal", async () => {
  const { home } = await withNotes();
  const file = new UserFile(home, ".cursor/mcp.json");
  await home.json(["attach", "notes", "--agent", "cursor"]);
  file.write({ mcpServers: { notes: { ...file.entry("notes"), note: "mine" } } });
  await home.json(["edit", "notes", "--name", "diary"]);
  expect(file.servers()).toEqual({ diary: expect.objectContaining({ note: "mine" }) as object });
  expect((await (await RawAgent.start(file.entry("diary"))).call("read")).result?.isError).toBeFalsy();
  await home.json(["remove", "diary"]);
  expect(file.servers()).toEqual({});
});

test("a link, a mode, a runtime's variable and its lock are respected", async () => {
  const { home } = await withNotes();
  const real = new UserFile(home, "dotfiles/claude.json", SETTINGS);
  const [folder, bin] = [join(home.user, "work"), join(home.user, "bin")];
  [folder, bin, join(folder, ".claude.json.lock")].forEach((path) => mkdirSync(path));
  symlinkSync(real.path, join(folder, ".claude.json"));
  symlinkSync(LANYARD, join(bin, "lanyard"));
  chmodSync(real.path, 0o640);

  const env = { CLAUDE_CONFIG_DIR: folder, PATH: `${bin}:${SYSTEM_PATH}` };
  const attaching = home.json(["attach", "notes", "--agent", "claude-code"], { env });
  await expect.poll(() => home.api.get("/api/attachments")).toHaveLength(1);
  await sleep(200);
  expect(real.text).toBe(SETTINGS);
  rmdirSync(join(folder, ".claude.json.lock"));
  await attaching;
  expect(real.entry("notes").command).toBe(join(bin, "lanyard"));
  expect(lstatSync(join(folder, ".claude.json")).isSymbolicLink()).toBe(true);
  expect(statSync(real.path).mode & 0o777).toBe(0o640);
  await home.json(["detach", "notes", "--agent", "claude-code"]);
  expect(real.text).toBe(SETTINGS);
});

test("a key makes its file private, dies with its entry, and never goes into git", async () => {
  const { home } = await withNotes();
  const file = new UserFile(home, ".cursor/mcp.json", SETTINGS);
  await home.json(["attach", "notes", "--agent", "cursor", "--http"]);
  const first = file.entry<HttpEntry>("notes");
  expect([statSync(file.path).mode & 0o777, await knock(first)]).toEqual([0o600, 200]);
  await home.json(["attach", "notes", "--agent", "cursor", "--http"]);
  expect([await knock(first), await knock(file.entry("notes"))]).toEqual([401, 200]);

  const [cwd, shared] = [join(home.user, "shop"), new UserFile(home, "shop/.cursor/mcp.json", SETTINGS)];
  for (const args of [["init"], ["add", "."]]) await output("git", args, { cwd, env: home.env });
  const inProject = ["attach", "notes", "--agent", "cursor", "--project", "."];
  expect((await home.fails([...inProject, "--http"], { cwd })).detail).toContain("tracked by git");
  expect(shared.text).toBe(SETTINGS);
  await home.json(inProject, { cwd });
  expect(shared.entry("notes").args).toContain(`cursor@${cwd}`);

  await home.json(["attach", "notes", "--agent", "claude-code", "--project", cwd]);
  expect(JSON.parse(new UserFile(home, ".claude.json").text)).toHaveProperty([
    "projects",
    cwd,
    "mcpServers",
    "notes",
  ]);
});

test("a broken file attaches nothing, and does not stand in the way of detaching", async () => {
  const { home } = await withNotes();
  const file = new UserFile(home, ".cursor/mcp.json", '{\n"a": SECRET');
  const failure = await home.fails(["attach", "notes", "--agent", "cursor"]);
  expect(failure.detail).toBe(`${file.path} is not valid JSON at line 2.`);
  expect(await home.json(["attachments"])).toEqual([]);

  file.write("{}");
  await home.json(["attach", "notes", "--agent", "cursor"]);
  file.write(`${file.text}}`);
  expect((await home.json<Edits>(["detach", "notes", "--agent", "cursor"])).notes[0]).toContain("not valid");
  expect(await home.json(["attachments"])).toEqual([]);
});

test("drift is shown and repaired, and long names get a warning", async () => {
  const { home, server } = await withNotes({ tools: [READ, tool("x".repeat(56))] });
  const file = new UserFile(home, ".cursor/mcp.json");
  const { notes } = await home.json<Entries>(["attach", "notes", "--agent", "cursor"]);
  expect(notes).toEqual([expect.stringContaining("room for 60 characters")]);
  const own = file.entry("notes");
  const direct = { url: server.url, headers: { Authorization: "Bearer SECRET" } };
  for (const [mcpServers, kinds] of [
    [{}, ["missing"]],
    [{ notes: { ...own, command: "/old/lanyard" } }, ["stale"]],
    [{ notes: own, direct }, ["bypass"]],
    [{ notes: direct }, ["bypass", "missing"]],
  ] as const) {
    file.write({ mcpServers });
    expect((await viewOf(home, "cursor"))?.drift.map(({ kind }) => kind)).toEqual(kinds);
    await home.json(["repair", "--agent", "cursor", "--dry-run"]);
    expect(file.servers()).toEqual(mcpServers);
    await home.json(["repair", "--agent", "cursor"]);
    expect(file.servers()).toEqual({ notes: own });
  }
  expect(home.seen.join()).not.toContain("SECRET");
});
