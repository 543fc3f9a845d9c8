import { cpSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { entryOf, type HttpEntry } from "../relay/lend.ts";
import { knock } from "../runtimes/support.ts";
import { Misbehaving } from "../servers/misbehaving/index.ts";
import { startOidc } from "../servers/oidc.ts";
import {
  type Activity,
  type Entries,
  Home,
  RawAgent,
  type Restored,
  sleep,
  textOf,
} from "../support/index.ts";
import { vaultOf } from "../trust/stored.ts";

const httpEntry = async (home: Home) =>
  entryOf<HttpEntry>(
    await home.api.post<Entries>("/api/attach", { agent: "tester", connections: ["notes"], http: true }),
    "notes",
  );

/** A home that is signed in, has a rule, an HTTP key and some activity, and a backup of it. */
async function backedUp() {
  const [server, old] = [await startOidc({ tokenSeconds: 30 }), new Home()];
  await old.json(["add", server.url, "--allow-private", "--name", "notes"]);
  await old.json(["policy", "set", "notes", "add_note", "deny"]);
  const entry = await httpEntry(old);
  await old.json(["call", "notes", "whoami", "--agent", "tester"]);
  await old.json(["backup", "lanyard.backup"]);
  return { server, old, entry, file: join(old.user, "lanyard.backup") };
}

const whoami = async (home: Home) =>
  textOf(await home.json(["call", "notes", "whoami", "--agent", "tester"]));

test("a backup moves everything, and uses no token until the owner moves here", async () => {
  const { server, old, entry, file } = await backedUp();
  await old.json(["broker", "stop"]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const bytes = readFileSync(file, "latin1");
  expect([server.url, ...server.secrets].filter((secret) => bytes.includes(secret))).toEqual([]);

  const home = new Home();
  expect(await home.json(["restore", file])).toEqual({ kept_at: null });
  expect(await home.json(["broker", "status"])).toMatchObject({
    paused: true,
    problems: [{ error: "restored" }],
  });
  expect(await home.fails(["resume"])).toMatchObject({ error: "restored" });
  expect(await home.fails(["call", "notes", "whoami"])).toMatchObject({ error: "sign_in_needed" });
  const { http_port } = await home.api.get<{ http_port: number }>("/api/settings");
  await expect(fetch(`http://127.0.0.1:${http_port}/`)).rejects.toThrow();

  await home.json(["restore", "--move-here"]);
  expect(await whoami(home)).toBe("first-account");
  expect(await home.fails(["call", "notes", "add_note"])).toMatchObject({ error: "denied" });
  const calls = await home.api.get<Activity[]>("/api/activity?search=whoami&outcome=ok");
  expect(calls).toHaveLength(2);
  expect(server.counts.signIns).toBe(1);
  const fresh = await httpEntry(home);
  expect([await knock(fresh), await knock({ ...fresh, headers: entry.headers })]).toEqual([200, 401]);
});

test("a restored vault refreshes nothing, although its token has lapsed and the broker restarts", async () => {
  const [server, old, home] = [await Misbehaving.start({ tokenSeconds: 2 }), new Home(), new Home()];
  await old.json(["add", server.url, "--allow-private", "--name", "notes"]);
  // The old machine's own refreshes must not spend the token that the backup has.
  server.issuer.rotates = false;
  await old.json(["attach", "notes", "--agent", "tester"]);
  await old.json(["backup", join(home.user, "lanyard.backup")]);
  await old.json(["broker", "stop"]);
  server.requests.length = 0;

  await home.json(["restore", "lanyard.backup"]);
  await sleep(2000);
  await home.restartBroker();
  expect(textOf((await (await RawAgent.start(await home.entry("notes"))).call("whoami")).result)).toMatch(
    /paused/,
  );
  for (const command of ["call notes whoami", "tools notes --refresh", "test notes", "rediscover notes"])
    await home.run(command.split(" "));
  expect(server.issuer.secrets.filter((it) => JSON.stringify(server.requests).includes(it))).toEqual([]);

  await home.json(["restore", "--move-here"]);
  expect(await whoami(home)).toBe("account-1");
  expect(server.refreshes).not.toEqual([]);
});

test("a backup's key opens neither the vault that it came from nor the one that it became", async () => {
  const [old, home] = [await Home.open(), new Home()];
  const file = join(old.user, "lanyard.backup");
  await old.json(["backup", file]);
  await home.json(["restore", file]);
  for (const source of [old, home]) {
    const elsewhere = new Home();
    cpSync(vaultOf(source), vaultOf(elsewhere), { recursive: true });
    await elsewhere.json(["inspect"]);
    writeFileSync(join(vaultOf(elsewhere), "key.json"), readFileSync(file, "latin1").split("\n")[0] ?? "");
    expect((await elsewhere.fails(["inspect"])).error).toBe("vault_damaged");
  }
});

test("signing in again leaves the old machine signed in", async () => {
  const { server, old, file } = await backedUp();
  const home = new Home();
  await home.json(["restore", file, "--sign-in-again"]);
  await home.json(["connect", "notes"]);
  expect([await whoami(home), await whoami(old)]).toEqual(["first-account", "first-account"]);
  expect(server.counts).toMatchObject({ signIns: 2, revocations: 0, refusedGrants: 0 });
});

test("a restore never destroys the vault in place, and a bad one changes nothing", async () => {
  const { old, file } = await backedUp();
  expect(await old.fails(["backup", file])).toMatchObject({ error: "invalid_input" });
  await old.json(["edit", "notes", "--name", "later"]);

  const whole = readFileSync(file);
  const flipped = Buffer.from(whole);
  flipped.writeUInt8(flipped.readUInt8(whole.length - 100) ^ 1, whole.length - 100);
  const keyLine = whole.subarray(0, whole.indexOf("\n") + 1);
  for (const bytes of [whole.subarray(0, whole.length - 4096), flipped, keyLine, Buffer.from("notes\n")]) {
    writeFileSync(`${file}.bad`, bytes);
    expect((await old.fails(["restore", `${file}.bad`])).detail).toContain("is damaged, or is not a backup");
  }
  const wrong = await old.fails(["restore", file, "--own-passphrase"], { input: "another\n" });
  expect(wrong.detail).toContain("not the backup's passphrase");
  expect(await old.json(["list"])).toMatchObject([{ name: "later", status: "active" }]);

  const { kept_at } = await old.json<Restored>(["restore", file]);
  expect(await old.json(["list"])).toMatchObject([{ name: "notes" }]);
  expect(await old.json(["inspect", kept_at ?? ""])).toMatchObject({ connections: [{ name: "later" }] });
});
