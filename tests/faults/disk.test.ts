// A disk that fills up: a small tmpfs over the user's folder, in a mount namespace that only the broker enters.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lendScripted } from "../relay/lend.ts";
import { Misbehaving } from "../servers/misbehaving/index.ts";
import { Account } from "../sign-in/account.ts";
import { type BrokerStatus, Home, Running, temporaryDirectory } from "../support/index.ts";
import { Broker, MIB } from "./broker.ts";

const FULL = /disk is full|No space left/;

async function homeOnSmallDisk() {
  const home = new Home();
  const [sockets, spare] = [join(home.path, "run"), temporaryDirectory()];
  mkdirSync(sockets, { recursive: true, mode: 0o700 });
  // The sockets' folder is carried over, so that clients outside reach them.
  const script = `mount --bind "$1" "$2" && mount -t tmpfs -o size=8m none "$0" &&
    mkdir -p "$1" && mount --bind "$2" "$1" && echo mounted && read -r _`;
  const holder = new Running("unshare", ["-rm", "sh", "-c", script, home.user, sockets, spare]);
  await holder.printed(/^mounted/);
  const enter = ["nsenter", `--target=${holder.child.pid}`, "--user", "--mount", "--preserve-credentials"];
  const inside = (path: string) => join(`/proc/${holder.child.pid}/root`, home.user, path);
  let broker = await Broker.serve(home, enter);
  await home.api.post("/api/vault", { passphrase: home.passphrase });
  return {
    home,
    inside,
    fill: (room = 0) => {
      writeFileSync(inside("room"), Buffer.alloc(room));
      expect(() => writeFileSync(inside("filler"), Buffer.alloc(8 * MIB))).toThrow(/ENOSPC/);
      rmSync(inside("room"));
    },
    free: () => rmSync(inside("filler")),
    crash: async () => {
      await broker.kill();
      broker = await Broker.serve(home, enter);
      await home.api.post("/api/vault/unlock");
    },
  };
}

async function problems(home: Home): Promise<string> {
  return JSON.stringify((await home.api.get<BrokerStatus>("/api/status")).problems);
}

test("a change is refused whole, and no write goes out unrecorded, while reads go on", async () => {
  const { home, fill, free, crash } = await homeOnSmallDisk();
  const { server, connection, agent } = await lendScripted(home, {}, { start: "runtime_asks" });
  fill();
  await expect(connection.set("read", "deny")).rejects.toThrow(FULL);
  expect(await agent.told("read", { disk: "full" })).toBe('{"disk":"full"}');
  // Room that was set aside for records may outlast the disk's for a while.
  const padding = "x".repeat(7000);
  let [refusal, written] = ["", 0];
  while (!refusal && written < 2000) {
    const told = await agent.told("write", { padding });
    if (told.includes(padding)) written++;
    else refusal = told;
  }
  expect(refusal).toMatch(FULL);
  expect(server.calls).toHaveLength(1 + written);

  free();
  await expect.poll(() => agent.told("write")).toBe("{}");
  await connection.set("write", "deny");
  await crash();
  expect((await connection.catalogue()).tools.map(({ policy }) => policy)).toEqual(["allow", "deny"]);
  const calls = await connection.activity("tools/call");
  expect(calls[0]).toMatchObject({ tool: "read", outcome: "ok" });
  expect(calls.filter((it) => it.tool === "write" && it.outcome !== "not_sent")).toHaveLength(written + 1);
});

test("a write that took the last of the room keeps its record through a crash", async () => {
  const { home, fill, free, crash } = await homeOnSmallDisk();
  const { connection, agent } = await lendScripted(home, {}, { start: "runtime_asks" });
  await agent.call("read");
  await connection.activity();
  fill(4096);
  expect(await agent.told("write")).toBe("{}");
  await expect.poll(() => problems(home)).toMatch(FULL);
  await crash();
  await crash();
  free();
  expect((await connection.activity("tools/call")).map(({ tool }) => tool)).toEqual(["read", "write"]);
});

test("a rotated token is held, is shown to be unsaved, and is saved once there is room", async () => {
  const { home, fill, free, crash } = await homeOnSmallDisk();
  const server = await Misbehaving.start();
  const account = await Account.connected(home, server.url);
  fill();
  server.issuer.dropAccessTokens();
  expect(await account.call()).toBe("account-1");
  await expect.poll(() => problems(home)).toMatch(FULL);

  free();
  await expect.poll(() => problems(home)).toBe("[]");
  await crash();
  server.issuer.dropAccessTokens();
  expect(await account.call()).toBe("account-1");
  expect(server.refreshes).toHaveLength(2);
});

test("the owner can still pause and detach", async () => {
  const { home, fill } = await homeOnSmallDisk();
  const [first, second] = [await lendScripted(home), await lendScripted(home)];
  fill();
  await home.json(["detach", first.connection.name, "--agent", "tester"]);
  expect(await first.agent.told("read")).toContain("not attached");
  await home.json(["pause"]);
  expect(await second.agent.told("read")).toContain("paused");
});

test("a broker starts and serves reads", async () => {
  const { home, fill, crash } = await homeOnSmallDisk();
  const { agent } = await lendScripted(home);
  fill();
  await crash();
  expect(await agent.told("read")).toBe("{}");
});

test("a runtime's file stays as it was", async () => {
  const { home, inside, fill, free } = await homeOnSmallDisk();
  const { connection } = await lendScripted(home);
  const [file, text] = [inside(".cursor/mcp.json"), JSON.stringify({ note: "x".repeat(MIB) })];
  mkdirSync(inside(".cursor"));
  writeFileSync(file, text);
  // Room for the vault's part of the change, but not for a draft of the file.
  fill(MIB / 2);
  const attach = ["attach", connection.name, "--agent", "cursor"];
  expect((await home.fails(attach)).detail).toMatch(/mcp\.json: No space left/);
  expect(readFileSync(file, "utf8") === text).toBe(true);
  expect(readdirSync(inside(".cursor"))).toEqual(["mcp.json"]);
  expect(await home.json(["attachments"])).toMatchObject([{ agent: "tester" }]);

  free();
  await home.json(attach);
  expect(readFileSync(file, "utf8").includes(connection.name)).toBe(true);
});
