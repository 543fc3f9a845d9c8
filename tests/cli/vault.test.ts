// The passphrase without a terminal, and reading a vault with no broker.
import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Misbehaving } from "../servers/misbehaving/index.ts";
import { type Confirmation, Home, Keyring, OwnerApi, type SetAside, until } from "../support/index.ts";
import { digests, keyOf, vaultOf } from "../trust/stored.ts";
import { openShop } from "./shop.ts";

const NO_FILE = { env: { LANYARD_PASSPHRASE_FILE: undefined } };

test("with no terminal and no file nothing is asked, although standard input stays open", async () => {
  const [empty, { home }] = [new Home(), await openShop()];
  const refusal = async (at: Home, args: string[]) => (await at.start(args, NO_FILE).ended).stderr;
  expect(await refusal(empty, ["pause"])).toMatch(/no_vault[^]*LANYARD_PASSPHRASE_FILE/);
  expect(await refusal(home, ["remove", "shop"])).toMatch(/proof_needed[^]*LANYARD_PASSPHRASE_FILE/);
  await home.json(["lock"], NO_FILE);
  expect(await refusal(home, ["list"])).toMatch(/vault_locked[^]*LANYARD_PASSPHRASE_FILE/);
  expect(await refusal(home, ["inspect"])).toMatch(/vault_locked[^]*LANYARD_PASSPHRASE_FILE/);
});

test("a passphrase is the same from a pipe and from a file that Windows saved", async () => {
  const home = await Home.open();
  const [saved, file] = [`\uFEFF${home.passphrase}\r\n`, join(home.user, "saved.txt")];
  writeFileSync(file, saved);
  for (const options of [{ env: { LANYARD_PASSPHRASE_FILE: file } }, { ...NO_FILE, input: saved }]) {
    expect(await home.json(["lock"])).toMatchObject({ vault: "locked" });
    expect(await home.json(["unlock"], options)).toMatchObject({ vault: "open" });
  }
});

test("a new passphrase replaces the old one", async () => {
  const home = await Home.open();
  await home.json(["passphrase"], { input: "ein größeres Geheimnis\n" });
  await home.json(["lock"]);
  expect((await home.fails(["unlock"])).error).toBe("wrong_passphrase");
  const status = await home.json(["unlock"], { ...NO_FILE, input: "ein größeres Geheimnis" });
  expect(status).toMatchObject({ vault: "open" });
});

test("a vault in the keychain is given a passphrase, which opens it once the keychain is gone", async () => {
  const keyring = await Keyring.start();
  const home = new Home(keyring.env);
  await home.json(["broker"]);
  await home.apiWithoutProof.post("/api/vault", {});
  // As the window's Rust side derives it.
  const proof = createHash("sha256").update(`lanyard owner's proof ${await keyOf(home, keyring)}`);
  const window = new OwnerApi(home.socket, { authorization: `Bearer ${proof.digest("hex")}` });
  await window.post("/api/vault/passphrase", { passphrase: home.passphrase });
  await keyring.stopDaemon();
  expect(await home.restartBroker()).toMatchObject({ vault: "open", has_passphrase: true });
});

test("with no keychain, no vault is made without a passphrase and none is made over the old one", async () => {
  const keyring = await Keyring.start();
  const [fresh, home] = [new Home(), new Home(keyring.env)];
  await Promise.all([fresh.json(["broker"]), home.json(["broker"])]);
  const refusal = await fresh.apiWithoutProof.fails("POST", "/api/vault", {});
  expect(refusal).toMatchObject({ error: "keychain_unavailable", fix: { kind: "enter_passphrase" } });
  expect(readdirSync(fresh.path)).toEqual(["run"]);

  await home.apiWithoutProof.post("/api/vault", {});
  await home.json(["broker", "stop"]);
  await keyring.stopDaemon();
  const before = digests(vaultOf(home));
  expect((await home.fails(["list"])).next).toContain("unlock the keychain");
  expect((await home.api.fails("POST", "/api/vault", { passphrase: "new" })).error).toBe("vault_exists");
  expect(digests(vaultOf(home))).toEqual(before);
});

test("a vault with no passphrase waits for the window, and says so", async () => {
  const home = new Home((await Keyring.start()).env);
  await home.json(["broker"]);
  await home.apiWithoutProof.post("/api/vault", {});
  await home.json(["pause"]);
  await home.apiWithoutProof.events("?window=true");
  const resume = home.start(["resume"]);
  await resume.printed(/confirm this in Lanyard's window/);
  const waiting = async () => (await home.apiWithoutProof.get<Confirmation[]>("/api/confirmations"))[0];
  await home.apiWithoutProof.post(`/api/confirmations/${(await until("a confirmation", waiting)).id}/refuse`);
  expect((await resume.ended).code).toBe(1);
  expect(await home.json(["broker", "status"])).toMatchObject({ paused: true });
});

test("a vault whose key is lost is set aside whole", async () => {
  const { home } = await openShop();
  await home.json(["broker", "stop"]);
  rmSync(join(home.path, "vault/key.json"));
  expect((await home.fails(["list"])).error).toBe("key_missing");
  const { kept_at } = await home.json<SetAside>(["set-aside"]);
  expect(readdirSync(kept_at)).toContain("vault.db");
  expect(await home.json(["list"])).toEqual([]);
});

test("inspect reads a copy elsewhere, starts nothing, changes no byte and shows no secret", async () => {
  const [home, elsewhere, server] = [new Home(), new Home(), await Misbehaving.start()];
  await home.json(["add", server.url, "--allow-private", "--name", "notes", "--header", "X-Team: h3ader"]);
  await home.json(["broker", "stop"]);
  const copy = join(elsewhere.user, "copy");
  cpSync(join(home.path, "vault"), join(copy, "vault"), { recursive: true });
  const bytes = () =>
    readdirSync(join(copy, "vault")).map((name) => readFileSync(join(copy, "vault", name), "hex"));
  const before = bytes();
  for (const path of ["copy", "copy/vault", "copy/vault/vault.db"]) {
    const connections = [
      { name: "notes", status: "active", oauth: { issuer_metadata: server.issuerMetadata() } },
    ];
    expect(await elsewhere.json(["inspect", path])).toMatchObject({ connections });
  }
  expect(bytes()).toEqual(before);
  expect(existsSync(elsewhere.path)).toBe(false);
  expect(server.issuer.secrets.length).toBeGreaterThan(1);
  for (const secret of [...server.issuer.secrets, "h3ader"])
    expect(elsewhere.seen.join()).not.toContain(secret);
});
