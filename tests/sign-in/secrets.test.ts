// One home holds a marker secret of every kind, and is used through the CLI, the owner API and agents.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Agent } from "../relay/agent.ts";
import type { HttpEntry } from "../relay/lend.ts";
import { UserFile } from "../runtimes/support.ts";
import { Misbehaving, wantsHeader, withFields } from "../servers/misbehaving/index.ts";
import { Home, Keyring, processes, RawAgent, textOf } from "../support/index.ts";
import { passingJudge } from "../trust/judge.ts";
import { leaks, marker } from "../trust/markers.ts";
import { keyOf, query } from "../trust/stored.ts";

const [API_KEY, HEADER, IN_PATH, IN_QUERY] = [
  marker("key"),
  marker("header"),
  marker("path"),
  marker("query"),
];
const [IMPORTED, PROXY_PASSWORD, JUDGE_KEY] = [marker("imported"), marker("proxy"), marker("judge")];
const ENTERED = [API_KEY, HEADER, IN_PATH, IN_QUERY, IMPORTED, PROXY_PASSWORD, JUDGE_KEY];

let home: Home;
let server: Misbehaving;
let vaultKey: string;
let secrets: string[];
let httpKey: string;
let argumentLists: string;
let agentHeard = "";
let childrenGot: string;

const files = () =>
  readdirSync(home.path, { recursive: true, encoding: "utf8" }).map((name) => join(home.path, name));

async function useAndLook(name: string, echoing: Misbehaving): Promise<void> {
  const agent = await RawAgent.start(await home.entry(name));
  server.issuer.dropAccessTokens();
  expect(textOf((await agent.call("whoami")).result)).toMatch(/account-2|key-holder/);
  // From here on the server repeats whatever it is sent, as debugging pages do.
  echoing.quirks.mcp = ({ headers, url }) => ({ status: 500, json: { headers, url } });
  await agent.call("whoami");
  agentHeard += JSON.stringify(agent.received) + agent.process.stderr;
  for (const command of [
    `call ${name} whoami`,
    `tools ${name} --refresh`,
    `test ${name}`,
    `rediscover ${name}`,
    `show ${name}`,
  ])
    await inBothForms(command);
}

const inBothForms = (command: string) =>
  Promise.all([command, `${command} --json`].map((line) => home.run(line.split(" "))));

beforeAll(async () => {
  // So that only Lanyard's own care keeps its files private.
  process.umask(0);
  const keyring = await Keyring.start();
  server = await Misbehaving.start({
    issuerMetadata: withFields({ token_endpoint_auth_methods_supported: ["client_secret_post"] }),
    other: passingJudge(),
  });
  home = new Home({ ...keyring.env, HTTPS_PROXY: server.origin.replace("//", `//me:${PROXY_PASSWORD}@`) });
  const { program } = home.browser;
  writeFileSync(program, readFileSync(program, "utf8").replace("\n", '\n{ echo "$@"; env; } > "$0.got"\n'));
  await home.json(["add", server.url, "--allow-private", "--name", "signed"]);
  // The vault has the proxy now. A child gets the rest of its starter's environment.
  home.env.HTTPS_PROXY = undefined;
  await home.json(["connect", "signed"]);
  await home.api.events();

  const keyed = await Misbehaving.start({
    ...wantsHeader("x-api-key", API_KEY),
    path: `/${IN_PATH}/mcp?key=${IN_QUERY}`,
  });
  const flags = ["--allow-private", "--name", "keyed", "--api-key", "--header", "X-Tenant"];
  await home.json(["add", keyed.url, ...flags], { input: `${API_KEY}\n${HEADER}\n` });
  await home.json(["judge", "set", server.origin, "any", "--api-key"], { input: JUDGE_KEY });

  const { url } = await Misbehaving.start(wantsHeader("authorization", `Bearer ${IMPORTED}`));
  const mcpServers = { imported: { url, headers: { Authorization: `Bearer ${IMPORTED}` } } };
  const cursor = new UserFile(home, ".cursor/mcp.json", { mcpServers });
  await inBothForms("import --dry-run");
  await home.json(["import", "--allow-private"]);
  await home.json(["attach", "keyed", "--agent", "cursor", "--http"]);
  // Attaching gives the key out, which nothing after it may do.
  const entry = cursor.entry<HttpEntry>("keyed");
  httpKey = /token_(.+)__$/.exec(entry.headers.Authorization ?? "")?.[1] ?? "";
  home.seen.push(home.seen.splice(0).join("\n").replaceAll(httpKey, ""));
  const overHttp = await Agent.start(entry);
  expect(await overHttp.told("whoami")).toBe("key-holder");

  new UserFile(home, "agent.json", { mcp_servers: { keyed: { connection: "keyed" } } });
  const script = 'echo "$0"; env; cat "$LANYARD_CONFIG"';
  const { stdout } = await home.run(["run", "--config", "agent.json", "--", "sh", "-c", script, "{config}"]);
  childrenGot = stdout + readFileSync(`${program}.got`, "utf8");

  await useAndLook("signed", server);
  await useAndLook("keyed", keyed);
  for (const command of [
    ...["list", "log", "settings", "judge show", "agents", "inspect", "backup", "import --list"],
    ...["log --export csv", "export --setup", "export --agent cursor", "uninstall --dry-run"],
    ...["detach keyed --agent cursor --dry-run", "import --undo --dry-run"],
  ])
    await inBothForms(command);
  agentHeard += overHttp.read;
  argumentLists = JSON.stringify(processes());

  vaultKey = await keyOf(home, keyring);
  secrets = [...server.issuer.secrets, ...ENTERED, httpKey, vaultKey, home.passphrase];
}, 120_000);

test("no secret is in any output, reply, agent's message or argument list", () => {
  expect(leaks(home.seen.join("\n"), secrets)).toEqual([]);
  expect(leaks(agentHeard, secrets)).toEqual([]);
  expect(leaks(argumentLists, secrets)).toEqual([]);
});

test("the browser and a run's command get no secret, nor the passphrase's file", () => {
  expect(childrenGot).toMatch(/LANYARD_RUN=.*_access_token_.*\/authorize\?.*HOME=/s);
  expect(leaks(childrenGot, secrets)).toEqual([]);
  expect(childrenGot).not.toContain("PASSPHRASE");
});

test("no secret and no server's address is in any file, even after a crash", async () => {
  await home.killBroker();
  const paths = files().filter((path) => statSync(path).isFile());
  expect(paths.sort().join()).toMatch(/\.backup,.*broker\.log,.*vault\.db-wal/);
  const contents = paths.map((path) => readFileSync(path, "latin1")).join("\n");
  expect(leaks(contents, [...secrets, new URL(server.url).host])).toEqual([]);
});

test("only the owner can read the home", () => {
  expect([home.path, ...files()].filter((path) => statSync(path).mode & 0o077)).toEqual([]);
});

test("SQLCipher opens the vault with the keychain's key, and neither another key nor plain SQLite does", async () => {
  const select = "SELECT json FROM records";
  const stored = JSON.stringify(await query(home, vaultKey, select));
  expect(ENTERED.filter((secret) => !stored.includes(secret))).toEqual([]);
  expect(leaks(stored, [httpKey, vaultKey, home.passphrase])).toEqual([]);
  for (const key of ["", "0".repeat(64)])
    await expect(query(home, key, select)).rejects.toThrow("file is not a database");
});
