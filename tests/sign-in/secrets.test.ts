import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Misbehaving, wantsHeader, withFields } from "../servers/misbehaving/index.ts";
import { Home, Keyring, processes, PYTHON, RawAgent, run, textOf } from "../support/index.ts";

const [API_KEY, HEADER, PATH_KEY] = ["key-5f1c0a9d7e3b", "header-8c2e6b4a1d9f", "cGF0aC1rZXktMTIzNDU2"];

let home: Home;
let server: Misbehaving;
let vaultKey: string;
let secrets: string[];
let argumentLists: string;
let agentHeard: string;

const leakedInto = (text: string, among = secrets) => among.filter((secret) => text.includes(secret));
const files = () =>
  readdirSync(home.user, { recursive: true, encoding: "utf8" }).map((name) => join(home.user, name));

beforeAll(async () => {
  const keyring = await Keyring.start();
  home = new Home(keyring.env);
  server = await Misbehaving.start({
    issuerMetadata: withFields({ token_endpoint_auth_methods_supported: ["client_secret_post"] }),
  });
  const keyed = await Misbehaving.start({ ...wantsHeader("x-api-key", API_KEY), path: `/${PATH_KEY}/mcp` });
  await home.json(["add", server.url, "--allow-private", "--name", "signed"]);
  const input = `${API_KEY}\n${HEADER}\n`;
  await home.json(
    ["add", keyed.url, "--allow-private", "--name", "keyed", "--api-key", "--header", "X-Tenant"],
    { input },
  );
  await home.api.events();

  let heard = "";
  for (const [name, echoing] of [
    ["signed", server],
    ["keyed", keyed],
  ] as const) {
    const agent = await RawAgent.start(await home.entry(name));
    server.issuer.dropAccessTokens();
    expect(textOf((await agent.call("whoami")).result)).toMatch(/account-1|key-holder/);
    // From here on the server repeats whatever it is sent, as debugging pages do.
    echoing.quirks.mcp = ({ headers, url }) => ({ status: 500, json: { headers, url } });
    await agent.call("whoami");
    heard += JSON.stringify(agent.received) + agent.process.stderr;
    for (const command of [
      ["call", name, "whoami"],
      ["tools", name, "--refresh"],
      ["test", name],
      ["rediscover", name],
      ["show", name],
      ["list"],
      ["log"],
    ]) {
      await Promise.all([home.run(command), home.run([...command, "--json"])]);
    }
  }
  agentHeard = heard;
  argumentLists = JSON.stringify(processes());

  const { id } = JSON.parse(readFileSync(join(home.path, "vault/key.json"), "utf8")) as { id: string };
  vaultKey = await keyring.secretTool("lookup", "service", "lanyard", "username", id);
  secrets = [...server.issuer.secrets, API_KEY, HEADER, PATH_KEY, vaultKey, home.passphrase];
}, 120_000);

test("no secret is in any output, reply, agent's message or argument list", () => {
  expect(leakedInto(home.seen.join("\n"))).toEqual([]);
  expect(leakedInto(agentHeard)).toEqual([]);
  expect(leakedInto(argumentLists)).toEqual([]);
});

test("no secret and no server's address is in any file, even after a crash", async () => {
  await home.killBroker();
  const contents = files()
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, "latin1"));
  expect(contents.length).toBeGreaterThan(1);
  expect(leakedInto(contents.join("\n"), [...secrets, new URL(server.url).host])).toEqual([]);
});

test("only the owner can read the home", () => {
  expect(files().filter((path) => statSync(path).mode & 0o077)).toEqual([]);
});

test("SQLCipher opens the vault with the keychain's key, and neither another key nor plain SQLite does", async () => {
  const open = (input: string) =>
    run(PYTHON, [join(import.meta.dirname, "open_vault.py"), join(home.path, "vault/vault.db")], { input });
  expect(vaultKey).toMatch(/^[0-9a-f]{64}$/);
  expect((await open(vaultKey)).stdout).toContain(server.url);
  for (const key of ["", "0".repeat(64)])
    expect((await open(key)).stderr).toContain("file is not a database");
});
