// A vault that this program must not use is reported, and every byte of it is kept.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { lendScripted } from "../relay/lend.ts";
import { Home, Keyring, type LanyardError, type Restored, type SetAside } from "../support/index.ts";
import { digests, keyOf, query, vaultOf } from "./stored.ts";

const PAGE = 4096;

let sound: Home;
let key: string;
let backup: string;

beforeAll(async () => {
  const keyring = await Keyring.start();
  sound = await Home.open(keyring.env);
  const { agent } = await lendScripted(sound);
  await agent.call("read");
  await agent.bridge?.process.stop();
  backup = join(sound.user, "lanyard.backup");
  await sound.json(["backup", backup]);
  await sound.json(["broker", "stop"]);
  key = await keyOf(sound, keyring);
});

/** The vault on a machine with no keychain. */
function copy(): Home {
  const home = new Home();
  cpSync(vaultOf(sound), vaultOf(home), { recursive: true });
  return home;
}

const rewrite = (name: string, change: (bytes: Buffer) => Buffer | string) => (home: Home) => {
  const path = join(vaultOf(home), name);
  writeFileSync(path, change(readFileSync(path)));
};
const flip = (at: number) => (bytes: Buffer) => bytes.fill(bytes.readUInt8(at) ^ 1, at, at + 1);
const page = (bytes: Buffer, number: number) => bytes.subarray(number * PAGE, (number + 1) * PAGE);
const swap = (bytes: Buffer) =>
  Buffer.concat([page(bytes, 0), page(bytes, 2), page(bytes, 1), bytes.subarray(3 * PAGE)]);
const inKeyFile = (from: RegExp, to: string) =>
  rewrite("key.json", (bytes) => String(bytes).replace(from, to));

async function expectRefusedUntouched(home: Home, code: string): Promise<void> {
  const before = digests(vaultOf(home));
  for (const command of ["unlock", "inspect"])
    expect((await home.fails([command])).error, command).toBe(code);
  expect((await home.api.fails("POST", "/api/vault", { passphrase: "another" })).error).toBe("vault_exists");
  await home.json(["broker", "stop"]);
  expect(digests(vaultOf(home))).toEqual(before);
}

test.each<[string, string, (home: Home) => unknown]>([
  ["a flipped bit in its salt", "vault_damaged", rewrite("vault.db", flip(3))],
  ["a flipped bit in a record", "vault_damaged", rewrite("vault.db", flip(PAGE + 3000))],
  ["two pages swapped", "vault_damaged", rewrite("vault.db", swap)],
  ["its last page cut off", "vault_damaged", rewrite("vault.db", (bytes) => bytes.subarray(0, -PAGE))],
  ["its last bytes cut off", "vault_damaged", rewrite("vault.db", (bytes) => bytes.subarray(0, -100))],
  ["nothing left in it", "vault_damaged", rewrite("vault.db", () => "")],
  ["no database", "vault_damaged", (home) => rmSync(join(vaultOf(home), "vault.db"))],
  [
    "a record that cannot be read, in its log",
    "vault_damaged",
    (home) => query(home, key, "UPDATE records SET json = '{' WHERE kind = 'connection'"),
  ],
  ["half a key file", "vault_damaged", rewrite("key.json", (bytes) => bytes.subarray(0, 100))],
  ["a key file that asks for a terabyte", "vault_damaged", inKeyFile(/(?<="memory_kib": )\d+/, "1073741824")],
  // Nothing can tell these two from a wrong passphrase.
  ["a changed wrapped key", "wrong_passphrase", inKeyFile(/(?<="ciphertext": ")\w{8}/, "00000000")],
  ["another vault's id", "wrong_passphrase", inKeyFile(/(?<="id": ")\w{8}/, "00000000")],
])("a vault with %s is reported and kept", async (_, code, damage) => {
  const home = copy();
  await damage(home);
  await expectRefusedUntouched(home, code);
});

test.each<[string, (home: Home) => unknown]>([
  ["its database", (home) => query(home, key, "PRAGMA user_version = 99", "PRAGMA wal_checkpoint(TRUNCATE)")],
  ["the log that a killed broker left", (home) => query(home, key, "PRAGMA user_version = 99")],
  ["its key file", inKeyFile(/"format": 1/, '"format": 2')],
])("a newer format in %s is refused untouched", async (_, upgrade) => {
  const home = copy();
  await upgrade(home);
  await expectRefusedUntouched(home, "vault_too_new");
});

test("damage to the activity is reported when it is read", async () => {
  const home = copy();
  const [[root] = []] = await query(
    home,
    key,
    "SELECT rootpage FROM sqlite_master WHERE name = 'activity_rows'",
  );
  rewrite("vault.db", flip((Number(root) - 1) * PAGE + 3000))(home);
  await home.json(["broker"]);
  // Opening may notice it, or else the reading must.
  const unlocked = await home.api.send<LanyardError>("POST", "/api/vault/unlock");
  const refusal = unlocked.status === 200 ? await home.fails(["log"]) : unlocked.body;
  expect(refusal.error).toBe("vault_damaged");
});

test.each(["restore", "set-aside"])(
  "%s keeps a damaged vault whole, and the home works again",
  async (command) => {
    const home = copy();
    rewrite("vault.db", swap)(home);
    const before = digests(vaultOf(home));
    await home.fails(["unlock"]);
    const { kept_at } = await home.json<Restored | SetAside>(
      command === "restore" ? [command, backup] : [command],
    );
    expect(digests(kept_at ?? "")).toEqual(before);
    expect(await home.json(["list"])).toHaveLength(command === "restore" ? 1 : 0);
  },
);
