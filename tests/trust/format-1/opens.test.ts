// Every later Lanyard has to open this vault and this backup whole. The passphrase of both is
// "correct horse battery staple", and every secret in them is made up.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Agent } from "../../relay/agent.ts";
import { anonymously, json } from "../../servers/misbehaving/index.ts";
import { type Entries, Home, Keyring } from "../../support/index.ts";
import { verdict } from "../judge.ts";
import { keyOf, vaultOf } from "../stored.ts";
import { records, type Secrets, serveAt, startServer, views } from "./scene.ts";

const read = (name: string) => readFileSync(join(import.meta.dirname, name), "utf8");
const { madeAt, vaultKey, http, state, sent } = JSON.parse(read("secrets.json")) as Secrets;

/** A later version may show and store more fields, but no fewer things and no other values. */
function expectAll(found: Record<string, unknown>, file: string, without = (line: string) => line): void {
  const expected = read(file).split("\n").map(without).filter(Boolean);
  const entries = expected.map((line) => JSON.parse(line) as [string, object]);
  expect(Object.keys(found).sort()).toEqual(entries.map(([name]) => name).sort());
  for (const [name, value] of entries) expect(found[name], name).toMatchObject(value);
}

async function openCopy(): Promise<Home> {
  const home = new Home();
  cpSync(join(import.meta.dirname, "vault"), vaultOf(home), { recursive: true });
  await serveAt(home, madeAt);
  expect(await home.api.post("/api/vault/unlock")).toMatchObject({
    vault: "open",
    paused: true,
    problems: [],
  });
  return home;
}

test("a format 1 vault opens with every record and all its activity", async () => {
  const { heard } = await startServer({});
  const home = await openCopy();
  expectAll(await views(home), "views.jsonl");
  await home.json(["broker", "stop"]);
  expectAll(await records(home, vaultKey), "records.jsonl");
  expect(heard()).toBe("");
});

test("a format 1 vault's secrets reach their servers, and its keys and its waiting sign-in work", async () => {
  const { heard } = await startServer({
    mcp: (request, ...rest) =>
      request.headers.authorization === "Bearer fresh" ? anonymously(request, ...rest) : json(401, {}),
    token: () => json(200, { access_token: "fresh" }),
    other: (request, ...rest) =>
      request.url.pathname.startsWith("/v1/") ? verdict("run", "It files.") : anonymously(request, ...rest),
  });
  const home = await openCopy();
  await home.api.post("/api/resume");
  const agent = await Agent.start(http);
  expect(await agent.told("judged")).toBe("anonymous");
  for (const name of ["keyed", "imported"])
    await home.api.post(`/api/connections/${name}/call`, { tool: "whoami" });
  await home.api.post("/api/callback", { url: `http://localhost/callback?code=any&state=${state}` });
  // The server is the stored proxy too, and turns this away.
  await home.api.post("/api/test", { mcp_url: "https://mcp.test/mcp" });
  expect(Object.entries(sent).filter(([, secret]) => !heard().includes(secret))).toEqual([]);
  expect((await home.api.post<Entries>("/api/export", { agent: "sandbox" })).socket).not.toBeNull();
});

test("a format 1 backup is restored whole, but for its HTTP keys and its waiting sign-in", async () => {
  const [keyring, { heard }] = [await Keyring.start(), await startServer({})];
  const home = new Home(keyring.env);
  await serveAt(home, madeAt);
  const path = join(import.meta.dirname, "lanyard.backup");
  await home.api.post("/api/vault/restore", { path, passphrase: home.passphrase });
  await home.api.post("/api/vault/settle", { move_here: true });
  await home.api.post("/api/pause");
  expectAll(await views(home), "views.jsonl", (line) =>
    line
      .replace(/"signing_in":\{.*?\}/, '"signing_in":null')
      // One call, the only one on "open", was made after the backup.
      .replace(/.*the backup.*/, "")
      .replace(/^(\["connections\/open",.*"last_used_at":)\d+/, "$1null"),
  );
  await home.json(["broker", "stop"]);
  expectAll(await records(home, await keyOf(home, keyring)), "records.jsonl", (line) =>
    line.replace(/^\["http_key .*/, "").replace(/"consents":\[.*?"expires_at":\d+\}\]/, '"consents":[]'),
  );
  expect(heard()).toBe("");
});
