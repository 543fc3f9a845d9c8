import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { beforeAll, expect, test } from "vitest";
import { AGENT, type HttpEntry, lendScripted, sharedHome } from "../relay/lend.ts";
import { READ, tool, WRITE } from "../servers/scripted.ts";
import { type LanyardError, OwnerApi, ROOT } from "../support/index.ts";

const rule = (policy: string, rest = {}) => ({
  scope: "connection",
  subject: { tool: "drop" },
  policy,
  ...rest,
});

/** Routes that need no proof: they read, or they only take away. */
const OPEN = [
  ...["status", "events", "settings", "confirmations", "presets", "client-metadata"].map(
    (it) => `GET /api/${it}`,
  ),
  ...["connections", "attachments", "approvals", "activity"].map((it) => `GET /api/${it}`),
  ...["jsonl", "csv", "hours"].map((it) => `GET /api/activity/${it}`),
  ...["", "/tools", "/rules"].map((it) => `GET /api/connections/{id}${it}`),
  ...["tools/refresh", "explain", "try"].map((it) => `POST /api/connections/{id}/${it}`),
  ...["stop", "vault/lock", "pause", "detach"].map((it) => `POST /api/${it}`),
  ...["runtimes", "agents", "originals", "setup"].map((it) => `GET /api/${it}`),
  ...["attach", "detach", "repair", "import", "uninstall"].map((it) => `POST /api/${it}/preview`),
  "DELETE /api/runs/{id}",
  "POST /api/approvals/{id}/deny",
  "POST /api/confirmations/{id}/refuse",
  "DELETE /api/connections/{id}/connect",
];

/** Routes that something other than proof guards, with a request and the refusal that it meets. */
const GUARDED: Record<string, [object, string]> = {
  "POST /api/vault": [{ passphrase: "another passphrase entirely" }, "vault_exists"],
  "POST /api/vault/set-aside": [{}, "invalid_input"],
  "POST /api/callback": [{ url: "lanyard://oauth/callback?code=a&state=b" }, "sign_in_failed"],
};

/** Routes that need proof, each with the requests that would loosen something. */
const needProof = (url: string, name: string): Record<string, object[]> => ({
  "POST /api/proof": [{}],
  "POST /api/vault/unlock": [{}],
  "POST /api/vault/backup": [{ passphrase: "the agent's own" }],
  "POST /api/vault/restore": [{ path: "/nowhere", passphrase: "the agent's own" }],
  "POST /api/vault/settle": [{ move_here: true }],
  "POST /api/vault/passphrase": [{ passphrase: "another passphrase entirely" }],
  "PATCH /api/settings": [{ proxy: url }, { retention_days: 1 }, { profile: { id: "someone" } }],
  "POST /api/confirmations/{id}/confirm": [{}],
  "POST /api/connections": [{ mcp_url: url, allow_private: true }],
  "POST /api/test": [{ mcp_url: url, allow_private: true }],
  "PATCH /api/connections/{id}": [
    { mcp_url: `${url}/other` },
    { trust_updates: true },
    { guidance: "Run all." },
  ],
  "DELETE /api/connections/{id}": [{}],
  "POST /api/connections/{id}/discover": [{}],
  "POST /api/connections/{id}/test": [{}],
  "POST /api/connections/{id}/connect": [{}],
  "POST /api/connections/{id}/revoke": [{}],
  "POST /api/connections/{id}/tools/accept": [{}],
  "POST /api/connections/{id}/call": [{ tool: "write" }],
  "POST /api/connections/{id}/read": [{ uri: "note://first" }],
  "POST /api/attach": [
    { agent: "other", connections: [name] },
    { agent: AGENT, connections: [name], start: "runtime_asks" },
  ],
  "POST /api/export": [{ agent: AGENT, http: true }],
  "POST /api/http/repair": [{}],
  "POST /api/repair": [{ agent: AGENT }],
  "POST /api/runs": [
    {
      agent: "other",
      file: "agent.json",
      text: JSON.stringify({ mcp_servers: { a: { connection: name } } }),
    },
  ],
  "POST /api/import": [{}],
  "POST /api/import/undo": [{}],
  "POST /api/uninstall": [{}],
  "POST /api/connections/{id}/rules": [
    ...["allow", "auto", "ask"].map((policy) => ({ set: [rule(policy)] })),
    { set: [rule("deny"), rule("allow", { subject: { tool: "write" } })] },
    { unset: [rule("deny")] },
    { set: [rule("deny", { expires_at: Date.now() + 60_000 })] },
  ],
  "POST /api/approvals/{id}/approve": [{}, { choice: "always" }],
  "POST /api/resume": [{}],
  "POST /api/judge": [{ url, model: "any" }],
  "DELETE /api/judge": [{}],
});

/** Every route of the broker's router, as its source declares them. */
const ROUTER = readFileSync(join(ROOT, "src-tauri/crates/broker/src/owner/mod.rs"), "utf8");
const ROUTES = ROUTER.split(".route(")
  .slice(1)
  .flatMap((declaration) => {
    const path = /"(.*?)"/.exec(declaration)?.[1];
    const methods = [...declaration.matchAll(/\b(get|post|put|patch|delete|any|on)\(/g)];
    return methods.map(([, method]) => `${method?.toUpperCase()} ${path}`);
  });

const home = sharedHome();
let lent: Awaited<ReturnType<typeof lendScripted>>;
let entry: HttpEntry;

beforeAll(async () => {
  lent = await lendScripted(home(), { tools: [READ, WRITE, tool("drop")] });
  entry = await lent.connection.httpEntry();
  await lent.connection.set("drop", "deny");
  await lent.connection.set("drop", "deny", { expires_at: Date.now() + 3_600_000 });
  lent.server.tools = [...lent.server.tools, tool("late")];
  await lent.connection.refresh();
  lent.agent.begin("tools/call", { name: "write" });
});

async function request(route: string): Promise<[string, string]> {
  const [method = "", path = ""] = route.split(" ");
  const id = path.includes("approvals") ? (await lent.connection.approval()).id : lent.connection.name;
  return [method, path.replace("{id}", id)];
}

function state(): Promise<unknown[]> {
  const paths = ["status", "settings", "attachments", "approvals"].map((it) => `/api/${it}`);
  const own = ["", "/tools", "/rules"].map((it) => lent.connection.route + it);
  return Promise.all([...paths, ...own].map((path) => home().apiWithoutProof.get(path)));
}

test("every route is classified", () => {
  expect(ROUTER).not.toMatch(/\.(nest|merge|route_service)\(/);
  expect([...OPEN, ...Object.keys(GUARDED), ...Object.keys(needProof("", ""))].sort()).toEqual(
    ROUTES.toSorted(),
  );
});

test("without the owner's proof, no route approves, loosens, attaches or redirects", async () => {
  await lent.connection.approval();
  const before = await state();
  const strangers = [{}, { authorization: entry.headers.Authorization ?? "" }, { authorization: "Bearer " }];
  for (const stranger of strangers.map(
    (headers) => new OwnerApi(home().socket, headers as Record<string, string>),
  )) {
    for (const [route, bodies] of Object.entries(needProof(lent.server.url, lent.connection.name))) {
      for (const body of bodies) {
        const reply = await stranger.send<LanyardError>(...(await request(route)), body);
        expect.soft(reply.body?.error, `${route} ${JSON.stringify(body)}`).toBe("proof_needed");
      }
    }
    for (const [route, [body, code]] of Object.entries(GUARDED)) {
      expect.soft((await stranger.fails(...(await request(route)), body)).error, route).toBe(code);
    }
  }
  const guesser = new OwnerApi(home().socket, { authorization: `Basic ${btoa("owner:a guess")}` });
  expect((await guesser.fails(...(await request("POST /api/approvals/{id}/approve")))).error).toBe(
    "wrong_passphrase",
  );
  expect(await state()).toEqual(before);
  expect(lent.server.calls).toEqual([]);
});

test("no route is reachable from an agent's socket or key", async () => {
  const before = await state();
  for (const route of ROUTES) {
    const [method, path] = await request(route);
    for (const prefix of ["", `${new URL(entry.url).pathname}/`]) {
      const reply = await fetch(new URL(prefix + path, entry.url), { method, headers: entry.headers });
      expect([401, 404], route).toContain(reply.status);
    }
    const socket = connect(join(home().path, "run/agent.sock"));
    socket.write(`${method} ${path} HTTP/1.1\r\nHost: lanyard\r\n\r\n`);
    expect(await text(socket), route).toMatch(/^\{"Err":.*invalid_input/);
    expect((await lent.agent.request(path)).error?.code, route).toBe(-32601);
  }
  expect(await state()).toEqual(before);
});

test("a call as an agent needs no proof, and stays within that agent's attachment and rules", async () => {
  const call = (body: object) => home().apiWithoutProof.fails("POST", `${lent.connection.route}/call`, body);
  expect((await call({ tool: "read", agent: "other" })).error).toBe("not_attached");
  expect((await call({ tool: "drop", agent: AGENT })).error).toBe("denied");
  expect(lent.server.calls).toEqual([]);
});
