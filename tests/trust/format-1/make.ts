// How the files beside this one were made, by `node make.ts`. They are never made again: a later format gets its own.
import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Agent } from "../../relay/agent.ts";
import { AGENT, entryOf, type HttpEntry, Lent } from "../../relay/lend.ts";
import { UserFile } from "../../runtimes/support.ts";
import {
  anonymously,
  BROKEN_CONNECTION,
  json,
  type Json,
  page,
  type Quirk,
  withFields,
} from "../../servers/misbehaving/index.ts";
import { READ, saying, tool, WRITE } from "../../servers/scripted.ts";
import { Account } from "../../sign-in/account.ts";
import { issueCertificate } from "../../sign-in/certificates.ts";
import {
  type BrokerStatus,
  type Entries,
  Home,
  Keyring,
  openScope,
  type Rule,
  until,
} from "../../support/index.ts";
import { passingJudge } from "../judge.ts";
import { keyOf, vaultOf } from "../stored.ts";
import { ORIGIN, records, type Secrets, serveAt, startServer, views } from "./scene.ts";

const HERE = import.meta.dirname;
const cleanUp = openScope();
const entered = {
  header: "fixture-header-value",
  apiKey: "fixture-api-key",
  urlKey: "fixture-key-in-the-url",
  imported: "fixture-imported-token",
  judgeKey: "fixture-judge-key",
};
const results: Record<string, Json> = {
  initialize: {
    protocolVersion: "2025-11-25",
    capabilities: { tools: { listChanged: true }, resources: {}, prompts: {} },
    serverInfo: { name: "Notes", version: "1.0.0" },
    instructions: "Be brief.",
  },
  "tools/list": { tools: [READ, WRITE, tool("judged"), tool("drop"), tool("gone")] },
  "resources/list": { resources: [{ uri: "note://first", name: "Première" }] },
  "resources/templates/list": { resourceTemplates: [{ uriTemplate: "note://{name}", name: "Note" }] },
  "prompts/list": { prompts: [{ name: "greet", arguments: [{ name: "name" }] }] },
};

/** A call ends as its argument `ends` says. */
const mcp: Quirk = (request, usual) => {
  const answer = usual();
  const { id, method, params } = request.json as {
    id: unknown;
    method: string;
    params?: { arguments?: Json };
  };
  const reply = (result: object) => json(200, { jsonrpc: "2.0", id, result });
  if (answer.status !== 200) return answer;
  switch (params?.arguments?.ends) {
    case "error":
      return reply({ ...saying("No."), isError: true });
    case "broken":
      return BROKEN_CONNECTION;
    case "never":
      return new Promise(() => undefined);
    case "scope":
      return json(403, {}, { "www-authenticate": 'Bearer error="insufficient_scope", scope="admin"' });
    default:
      return results[method] ? reply(results[method]) : answer;
  }
};

let isLapsed = false;
const judge = passingJudge();
const { server } = await startServer({
  mcp,
  issuerMetadata: withFields({ token_endpoint_auth_methods_supported: ["client_secret_post"] }),
  resourceMetadata: withFields({ scopes_supported: ["read", "write", "admin"] }),
  register: withFields({ client_secret_expires_at: 4_102_444_800 }),
  other: (request, usual, server) => {
    const { pathname } = request.url;
    if (request.headers.authorization === "Bearer fixture-lapsed-token" && isLapsed)
      return json(
        401,
        {},
        {
          "www-authenticate": `Bearer error="invalid_token", scope="read", resource_metadata="${ORIGIN}/about"`,
        },
      );
    return (pathname.startsWith("/v1/") ? judge : pathname.endsWith("/tools") ? anonymously : usual)(
      request,
      usual,
      server,
    );
  },
});
const keyring = await Keyring.start();
const home = await Home.open(keyring.env);
const { api } = home;

// Settings.
const { ca, caFile } = await issueCertificate("localhost");
await api.ok("PATCH", "/api/settings", {
  proxy: ORIGIN.replace("//", "//me:fixture-proxy-password@"),
  no_proxy: "corp.example",
  trust_root_files: [caFile],
  profile: { name: "Åsa Öberg", email: "asa@acme.example", id: "u-17", attributes: { team: "核心" } },
  retention_days: 90,
  client_metadata_url: "https://acme.example/lanyard.json",
});
await api.post("/api/judge", { url: `${ORIGIN}/v1`, model: "scripted", api_key: entered.judgeKey });

// A connection of each way of signing in, and of each status.
const notes = await Account.connected(home, server.url, {
  name: "notes",
  label: "Work",
  ca_pem: ca,
  transport: "handshake",
  headers: [{ name: "X-Tenant", value: entered.header }],
  oauth: {
    scopes: ["read", "write"],
    audience: "notes-api",
    auth_method: "client_secret_post",
    authorize_params: { prompt: "consent" },
    issuer_pair: { listed: ORIGIN, claimed: `${ORIGIN}/tenant` },
    resource: `${ORIGIN}/sibling`,
    assume_pkce: true,
  },
});
await notes.edit({
  guidance: "Filing is fine.",
  header_injection: [{ header: "X-User", source: "user.email" }],
  metadata_injection: {
    argument_key: "context",
    fields: [{ name: "team", source: "user.team", mode: "ai", on_missing: "omit" }],
  },
} as object);
await Account.add(home, server.url, {
  name: "own-app",
  client_id: "own app",
  client_secret: "fixture-own-secret",
  oauth: {
    endpoints: {
      authorization: `${ORIGIN}/authorize`,
      token: `${ORIGIN}/token`,
      revocation: `${ORIGIN}/revoke`,
      registration: `${ORIGIN}/register`,
    },
    redirect_uri: "https://acme.example/callback",
    client_metadata_url: "https://acme.example/own.json",
    omit_resource: true,
  },
});
const keyed = await Account.add(home, `${ORIGIN}/keyed/tools?key=${entered.urlKey}`, {
  name: "keyed",
  sign_in: "api_key",
  api_key_header: "X-Key",
  token: entered.apiKey,
});
await keyed.edit({ trust_updates: true } as object);
await Account.add(home, `${ORIGIN}/open/tools`, { name: "open", sign_in: "none" });
const revoked = await Account.add(home, `${ORIGIN}/revoked/tools`, {
  name: "revoked",
  token: "fixture-revoked-token",
});
await api.post(`${revoked.path}/revoke`);
const lapsed = await Account.add(home, `${ORIGIN}/lapsed/tools`, {
  name: "lapsed",
  token: "fixture-lapsed-token",
});
isLapsed = true;
await lapsed.callFails();

// Runtimes' files, keys and sockets.
new UserFile(
  home,
  ".codex/config.toml",
  `# Mine.\n[mcp_servers.imported]\nurl = "${ORIGIN}/imported/tools"\nenabled_tools = ["whoami"]\nhttp_headers = { Authorization = "Bearer ${entered.imported}" }\n`,
);
await home.json(["import", "--allow-private"]);
await home.json(["attach", "notes", "--agent", "codex", "--http", "--start", "read-only"]);
await home.json(["attach", "open", "--agent", "sandbox", "--socket", "--start", "runtime-asks"]);
await home.json(["attach", "keyed", "--agent", "cursor", "--project", home.user]);
const lent = new Lent(home, "notes", await home.entry("notes"));
const http = entryOf<HttpEntry>(
  await api.post<Entries>("/api/export", { agent: AGENT, http: true }),
  "notes",
);

// Rules.
const rules: [string, Rule["policy"], Partial<Rule>?][] = [
  ["drop", "deny"],
  ["judged", "auto"],
  ["delete_*", "ask", { scope: "preference" }],
  ["", "deny", { subject: "resources" }],
  ["", "ask", { subject: "prompts", scope: { agent: AGENT } }],
  ["write", "deny", { when: [{ path: ["to", "0"], test: { glob: "#exec-*" } }], scope: { agent: "codex" } }],
  [
    "write",
    "allow",
    { when: [{ path: ["ends"], test: { one_of: ["never", 7] } }], expires_at: Date.now() + 3_600_000 },
  ],
];
for (const [name, policy, rest] of rules) await lent.set(name, policy, rest);

// Activity of each decision and each outcome.
let agent = await lent.agent();
await agent.toolNames();
for (const ends of ["well", "error", "broken", "scope"]) await agent.call("read", { ends });
await agent.call("read", { text: "é".repeat(4200) });
for (const name of ["drop", "absent", "judged"]) await agent.call(name);
await Promise.all([agent.call("write"), lent.answer("deny", { note: "Not now." })]);
agent.begin("tools/call", { name: "write" });
await lent.approval();
await agent.cancel();
await until("the question to go", async () => (await lent.approvals()).length === 0);
await Promise.all([agent.call("write"), lent.answer("approve", { choice: "run" })]);
const hanging = (count: number) =>
  until(
    "the call to arrive",
    () => server.seen("mcp").filter(({ body }) => body.includes("never")).length === count,
  );
agent.begin("tools/call", { name: "read", arguments: { ends: "never" } });
await hanging(1);
await agent.cancel();

// A catalogue with changes that wait, and a listing that failed.
results["tools/list"] = {
  tools: [READ, { ...WRITE, description: "Changed." }, tool("judged"), tool("drop"), tool("late")],
};
results.initialize = { ...results.initialize, instructions: "Be thorough." };
await lent.refresh();

// What follows is left in the write-ahead logs, as a killed broker leaves it.
await home.restartBroker();
const { link } = await notes.link();
agent = await Agent.start(http);
await agent.call("read", { ends: "scope" });
agent.begin("tools/call", { name: "write", arguments: { ends: "never" } });
await hanging(2);
new UserFile(home, "agent.json", {
  mcp_servers: { open: { connection: "open", headers: { "X-Team": "north" } } },
});
await home
  .start(["run", "--config", "agent.json", "--", "sh", "-c", "echo started; read -r _"])
  .printed(/started/);
server.quirks.mcp = () => page(503);
await api.send("POST", `${lent.route}/tools/refresh`);
await api.post("/api/pause");
await agent.call("read");
for (const name of ["vault", "lanyard.backup"]) rmSync(join(HERE, name), { recursive: true, force: true });
await api.post("/api/vault/backup", { path: join(HERE, "lanyard.backup"), passphrase: home.passphrase });
// This write is in the journal alone: the broker dies before its batch, and the backup is older.
const { pid } = await api.get<BrokerStatus>("/api/status");
server.quirks.other = (request, ...rest) => {
  if (request.json.method === "tools/call") process.kill(pid, "SIGKILL");
  return anonymously(request, ...rest);
};
await api
  .post("/api/connections/open/call", { tool: "add_note", arguments: { after: "the backup" } })
  .catch(() => undefined);
await home.killBroker();
const madeAt = Date.now();
for (const name of readdirSync(vaultOf(home)).filter((name) => !name.endsWith("-shm")))
  cpSync(join(vaultOf(home), name), join(HERE, "vault", name));

// What a broker makes of a copy.
const [copy, vaultKey] = [new Home(), await keyOf(home, keyring)];
cpSync(join(HERE, "vault"), vaultOf(copy), { recursive: true });
await serveAt(copy, madeAt);
await copy.api.post("/api/vault/unlock");
const shown = await views(copy);
await copy.json(["broker", "stop"]);
const stored = await records(copy, vaultKey);
const lines = (all: object) =>
  Object.entries(all)
    .map((entry) => `${JSON.stringify(entry)}\n`)
    .join("");
// These are worded or worked out as they are shown, and a later version may do that differently.
const isStored = (key: string, value: unknown) =>
  ["reason", "text", "trouble", "review"].includes(key) ? undefined : value;
writeFileSync(join(HERE, "views.jsonl"), lines(JSON.parse(JSON.stringify(shown, isStored)) as object));
writeFileSync(join(HERE, "records.jsonl"), lines(stored));

const issued = (kind: string) => server.issuer.secrets.findLast((it) => it.startsWith(kind)) ?? "";
const secrets: Secrets = {
  madeAt,
  vaultKey,
  http,
  state: new URL(link).searchParams.get("state") ?? "",
  sent: {
    ...entered,
    accessToken: issued("access"),
    refreshToken: issued("refresh"),
    clientSecret: server.issuer.grants[0]?.client.secret ?? "",
    verifier: /"verifier":"(.+?)"/.exec(JSON.stringify(stored))?.[1] ?? "",
    proxy: btoa("me:fixture-proxy-password"),
  },
};
writeFileSync(join(HERE, "secrets.json"), `${JSON.stringify(secrets, null, 2)}\n`);
await cleanUp();
