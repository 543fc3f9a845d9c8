import { readlinkSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { type Entries, type Entry, LANYARD, RawAgent, SYSTEM_PATH } from "../support/index.ts";
import { viewOf, withNotes } from "./support.ts";

test("a socket serves its one agent in another network namespace, across a restart", async () => {
  const { home, server } = await withNotes();
  await home.json(["attach", "notes", "--agent", "other"]);
  const { socket, config, changes } = await home.json<Entries>([
    "attach",
    "notes",
    "--agent",
    "codex",
    "--socket",
  ]);
  const entry = (config as unknown as { mcpServers: { notes: Entry } }).mcpServers.notes;
  expect(changes).toEqual([]);
  expect(await viewOf(home, "codex")).toMatchObject({ attached: [{ via: "socket" }], drift: [] });

  // The printed mount, in a sandbox that sees nothing else of the home.
  const [from = "", to = ""] = socket?.mount.slice("-v ".length).split(":") ?? [];
  const mount =
    'mount -t tmpfs none /run; mkdir "$2"; mount --bind -o ro "$1" "$2"; mount -t tmpfs none "$3"; shift 3';
  const sandboxed = (args: string[]): Entry => ({
    command: "unshare",
    args: ["-rnm", "sh", "-ec", `${mount}; exec "$@"`, "sh", from, to, home.user, entry.command, ...args],
    env: { PATH: `${dirname(LANYARD)}:${SYSTEM_PATH}` },
  });
  const agent = await RawAgent.start(sandboxed(entry.args));
  expect(readlinkSync(`/proc/${agent.process.child.pid}/ns/net`)).not.toBe(readlinkSync("/proc/self/ns/net"));
  await agent.call("read");
  await home.restartBroker();
  await agent.call("read");
  expect(server.calls).toHaveLength(2);

  const asOther = sandboxed(entry.args.map((arg) => (arg === "codex" ? "other" : arg)));
  await expect(RawAgent.start(asOther)).rejects.toThrow("serves only codex");
  await home.json(["detach", "notes", "--agent", "codex"]);
  expect(JSON.stringify(await agent.call("read"))).toContain("not attached");
  await expect(RawAgent.start(sandboxed(entry.args))).rejects.toThrow("cannot be reached");
});
