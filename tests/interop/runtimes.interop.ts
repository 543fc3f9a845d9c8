import { mkdirSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { UserFile } from "../runtimes/support.ts";
import { startOidc } from "../servers/oidc.ts";
import { type Activity, Home, NODE, RawAgent, run, SYSTEM_PATH, textOf } from "../support/index.ts";

const modules = (path: string) => join(import.meta.dirname, "node_modules", path);

/** Each `mcp list` exits with 0 even when a server fails, so its words are what counts. */
const LISTERS = [
  ["claude-code", modules(`@anthropic-ai/claude-code-linux-${process.arch}/claude`), /notes: .* Connected/],
  ["gemini", modules(".bin/gemini"), /✓ notes: .* Connected/],
  ["opencode", modules(`opencode-linux-${process.arch}/bin/opencode`), /✓ notes\W.*connected/],
] as const;

beforeAll(() => {
  expect(Object.keys(networkInterfaces()), "`make interop` takes the network away").toEqual(["lo"]);
});

/** A user who has signed in to a server with OAuth, and attached it. A runtime gets none of Lanyard's variables. */
async function attached(agent: string, flags: readonly string[]) {
  const [home, server] = [await Home.open(), await startOidc()];
  const cwd = join(home.user, "project");
  mkdirSync(cwd);
  new UserFile(home, ".claude.json", { projects: { [cwd]: { hasTrustDialogAccepted: true } } });
  await home.json(["add", server.url, "--name", "notes", "--allow-private"]);
  await home.json(["attach", "notes", "--agent", agent, ...flags], { cwd });
  const env = {
    HOME: home.user,
    PATH: `${dirname(NODE)}:${SYSTEM_PATH}`,
    GEMINI_CLI_TRUST_WORKSPACE: "true",
  };
  const log = async () => (await home.json<Activity[]>(["log"])).filter((it) => it.agent?.startsWith(agent));
  return { options: { env, cwd }, log };
}

async function connects([agent, program, success]: (typeof LISTERS)[number], flags: readonly string[]) {
  const { options, log } = await attached(agent, flags);
  const { stdout, stderr } = await run(program, ["mcp", "list"], options);
  expect(stdout + stderr).toMatch(success);
  expect(await log()).toContainEqual(
    expect.objectContaining({ credential: "notes access token", outcome: "ok" }),
  );
}

describe.each([
  ["stdio", []],
  ["HTTP", ["--http"]],
] as const)("over %s", (_, flags) => {
  for (const lister of LISTERS) test(`${lister[0]} connects`, () => connects(lister, flags));

  test("claude-code connects in one project", () => connects(LISTERS[0], [...flags, "--project", "."]));

  test("codex calls a tool", async () => {
    const { options, log } = await attached("codex", flags);
    const codex = new RawAgent(
      { command: modules(".bin/codex"), args: ["app-server"], env: options.env },
      options.cwd,
    );
    await codex.request("initialize", { clientInfo: { name: "interop", version: "1.0.0" } });
    codex.send({ method: "initialized" });
    const { result } = await codex.request<{ thread: { id: string } }>("thread/start", {});
    const call = { threadId: result?.thread.id, server: "notes", tool: "whoami", arguments: {} };
    const reply = await codex.request("mcpServer/tool/call", call);
    expect(reply.error).toBeUndefined();
    expect(textOf(reply.result)).toBe("first-account");
    expect(await log()).toContainEqual(expect.objectContaining({ tool: "whoami", outcome: "ok" }));
  });
});
