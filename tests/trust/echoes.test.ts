// Servers, issuers, proxies and judges fail in each way, and repeat what they were sent as they do.
import { createServer } from "node:http";
import { beforeEach, describe, expect, test } from "vitest";
import { Agent } from "../relay/agent.ts";
import { entryOf, type HttpEntry, lendScripted, sharedHome } from "../relay/lend.ts";
import {
  type Answer,
  anonymously,
  BROKEN_CONNECTION,
  json,
  Misbehaving,
  NOT_FOUND,
  page,
  type Quirk,
  redirect,
  type Seen,
  typed,
  withFields,
} from "../servers/misbehaving/index.ts";
import { defer, type Entries, freePort, type Header, listen } from "../support/index.ts";
import { Account, type Adding } from "../sign-in/account.ts";
import { issueCertificate } from "../sign-in/certificates.ts";
import { passingJudge, verdict } from "./judge.ts";
import { leaks, marker } from "./markers.ts";

/** New for each test, since the home's activity outlasts it. */
let secret: Record<"token" | "header" | "cookie" | "path" | "query" | "password", string>;
let keyedPath: string;
let headers: Header[];

const home = sharedHome();
const credentials = ({ url, headers, params }: Seen) =>
  [
    url.pathname + url.search,
    ...[headers.authorization, headers["x-api-key"], headers["x-tenant"], headers.cookie],
    ...["refresh_token", "token", "client_secret"].map((name) => params.get(name)),
  ].filter(Boolean);

/** Each is given the credentials of the request, in an order that changes, since errors quote only a start. */
const FAILURES: Record<string, (echo: string, request: Seen) => Answer> = {
  "a 400 in JSON": (echo) => json(400, { error: "invalid_request", error_description: echo }),
  "a 401 with a challenge": (echo) =>
    json(401, { error: echo }, { "www-authenticate": `Bearer error="${echo}", error_description="${echo}"` }),
  "a 403 that asks for a scope": (echo) =>
    json(403, {}, { "www-authenticate": `Bearer error="insufficient_scope", error_description="${echo}"` }),
  "a 404 in plain text": (echo) => typed(404, "text/plain", `No route for ${echo}`),
  "a 500 whose quotation is cut short": (echo) => typed(500, "text/plain", `${"-".repeat(170)}${echo}`),
  "a 502 page": (echo) => page(502, echo),
  "a protocol error": (echo, { json: { id } }) =>
    json(200, { jsonrpc: "2.0", id, error: { code: -32603, message: echo, data: { echo } } }),
  "a 200 of another kind": (echo) => json(200, { echo }),
  "a redirect on its origin": (echo) => redirect(307, `/login?next=${encodeURIComponent(echo)}`),
  "a redirect to a sign-in page": (echo) => redirect(302, `/login?next=${encodeURIComponent(echo)}`),
  "a redirect to another origin": (_, { url }) =>
    redirect(307, `http://localhost:${url.port}${url.pathname}${url.search}`),
  "a broken connection": () => BROKEN_CONNECTION,
};

function echoing(failure: (typeof FAILURES)[string]): Quirk {
  let turn = 0;
  return (request) => {
    const all = credentials(request);
    return failure([...all.splice(turn++ % all.length), ...all].join(" "), request);
  };
}

/** Has the owner and an agent do all that reaches the server, and then look at all that it left. */
async function exercise(account: Account, agent?: Agent): Promise<void> {
  await agent?.call("whoami");
  await agent?.toolNames();
  for (const action of ["call", "tools/refresh", "test", "discover"])
    await home().api.send("POST", `${account.path}/${action}`, action === "call" ? { tool: "whoami" } : {});
  for (const view of ["", "/tools"]) await home().api.get(account.path + view);
  for (const view of ["connections", "status", "setup", "activity/jsonl", "activity/csv"])
    await home().api.get(`/api/${view}`);
}

async function agentOf({ added: { name } }: Account): Promise<Agent> {
  const entries = await home().api.post<Entries>("/api/attach", {
    agent: "a",
    connections: [name],
    http: true,
  });
  return Agent.start(entryOf<HttpEntry>(entries, name));
}

async function tryToAdd(url: string, adding: Adding): Promise<void> {
  for (const route of ["/api/test", "/api/connections"])
    await home().api.send("POST", route, { mcp_url: url, allow_private: true, ...adding });
}

const leaked = (heard = "", more: string[] = []) =>
  leaks([...home().seen, heard].join("\n"), [...Object.values(secret), ...more]);

beforeEach(async () => {
  secret = {
    token: marker("token"),
    header: marker("header"),
    cookie: marker("cookie"),
    path: marker("path"),
    query: marker("query"),
    password: marker("password"),
  };
  keyedPath = `/${secret.path}/mcp?key=${secret.query}`;
  headers = [
    { name: "X-Tenant", value: secret.header },
    { name: "Cookie", value: `session=${secret.cookie}; theme=dark` },
  ];
  home().seen.length = 0;
  await home().api.events();
  // One left behind would go on to reach a port that a later test may be given.
  defer(async () => {
    for (const { id } of await home().api.get<{ id: string }[]>("/api/connections"))
      await home().api.ok("DELETE", `/api/connections/${id}`);
  });
});

describe.each(Object.entries(FAILURES))("no secret is shown after %s", (_, failure) => {
  test("from a server that has a key in its URL, a token and headers", async () => {
    const server = await Misbehaving.start({
      path: keyedPath,
      mcp: anonymously,
      resourceMetadata: () => NOT_FOUND,
    });
    const adding: Adding = { sign_in: "api_key", token: secret.token, headers };
    const account = await Account.add(home(), server.url, { ...adding, job: "shown" });
    const agent = await agentOf(account);
    const echo = echoing(failure);
    Object.assign(server.quirks, { mcp: echo, resourceMetadata: echo, issuerMetadata: echo, other: echo });
    await exercise(account, agent);
    await tryToAdd(server.url, { ...adding, job: "shown" });
    await tryToAdd(server.url, { headers });
    expect(leaks(JSON.stringify(server.requests), Object.values(secret))).toHaveLength(5);
    expect(leaked(agent.read)).toEqual([]);
  });

  test("from an issuer, as it refreshes and revokes", async () => {
    const issuerMetadata = withFields({ token_endpoint_auth_methods_supported: ["client_secret_post"] });
    const server = await Misbehaving.start({ issuerMetadata });
    const account = await Account.connected(home(), server.url);
    const agent = await agentOf(account);
    server.quirks.token = server.quirks.revoke = echoing(failure);
    server.issuer.dropAccessTokens();
    await exercise(account, agent);
    await account.trySignIn();
    await home().api.post(`${account.path}/revoke`);
    expect([server.refreshes.length > 0, server.seen("revoke").length > 0]).toEqual([true, true]);
    expect(leaked(agent.read, server.issuer.secrets)).toEqual([]);
  });

  test("from a judge", async () => {
    const judge = await Misbehaving.start({ other: echoing(failure) });
    const model = {
      url: `${judge.origin}/${secret.path}/v1?key=${secret.query}`,
      model: "any",
      api_key: secret.token,
    };
    for (let turn = 0; turn < 2; turn++)
      expect((await home().api.fails("POST", "/api/judge", model)).error).toBe("judge_failed");
    await home().api.get("/api/activity");
    expect(leaked()).toEqual([]);
  });
});

test("no secret is shown where the server is down, or its certificate is not trusted", async () => {
  const untrusted = await Misbehaving.start({ tls: (await issueCertificate("localhost")).tls });
  const [plain, down] = [await Misbehaving.start(), `http://127.0.0.1:${await freePort()}`];
  for (const origin of [down, untrusted.origin, plain.origin.replace("http", "https")]) {
    await tryToAdd(origin + keyedPath, { token: secret.token, headers });
    await tryToAdd(origin + keyedPath, { token: secret.token, allow_private: false });
    await home().api.fails("POST", "/api/judge", {
      url: origin + keyedPath,
      model: "any",
      api_key: secret.token,
    });
  }
  await home().api.get("/api/activity");
  expect(home().seen.join()).toMatch(/Connection refused.*UnknownIssuer/s);
  expect(leaked()).toEqual([]);
});

test("no secret is shown where the request itself is mistaken", async () => {
  const { url } = await Misbehaving.start({ path: keyedPath, mcp: anonymously });
  const mistakes = [
    { mcp_url: url.replace("//", `//me:${secret.password}@`) },
    { mcp_url: url.replace("http", "ftp") },
    { mcp_url: `${url} ${secret.token}` },
    { token: `${secret.token}\n${secret.token}` },
    { headers: [{ name: "X-Tenant", value: `${secret.header}\u0000` }] },
    { headers: [`X-Tenant: ${secret.header}`] },
    { headers: `X-Tenant: ${secret.header}` },
    { token: { value: secret.token } },
  ];
  for (const mistake of mistakes)
    await home().api.fails("POST", "/api/connections", { mcp_url: url, allow_private: true, ...mistake });
  await home().api.fails("PATCH", "/api/settings", { proxy: `socks5://me:${secret.password}@127.0.0.1` });
  for (const args of [
    ["add", url, "--header", `X-Tenant ${secret.header}`],
    ["settings", "--proxy", `http://me:${secret.password}@127.0.0.1`],
  ])
    expect((await home().run(args)).code).not.toBe(0);
  expect(leaked()).toEqual([]);
});

test("a proxy's password is not shown when the proxy refuses it or is down", async () => {
  const sent: string[] = [];
  const refusing = createServer().on("connect", ({ headers }, socket) => {
    sent.push(atob(headers["proxy-authorization"]?.slice(6) ?? ""));
    socket.end(`HTTP/1.1 407 Not ${sent.at(-1)}\r\n\r\nNot ${sent.at(-1)}`);
  });
  defer(() => home().api.ok("PATCH", "/api/settings", { proxy: "" }));
  for (const port of [await listen(refusing), await freePort()]) {
    await home().api.ok("PATCH", "/api/settings", {
      proxy: `http://me:${secret.password}@127.0.0.1:${port}`,
    });
    expect((await Account.refused(home(), `https://mcp.test${keyedPath}`)).detail).toContain("proxy");
  }
  await home().api.get("/api/activity");
  expect(sent).toContain(`me:${secret.password}`);
  expect(leaked("", [btoa(`me:${secret.password}`)])).toEqual([]);
});

test("a key in the URL of a server that signs in with OAuth is not shown with its metadata", async () => {
  const server = await Misbehaving.start({ path: keyedPath });
  const account = await Account.connected(home(), server.url);
  // The sign-in link has to name the resource, and so its path.
  home().seen.length = 0;
  await exercise(account);
  await home().json(["inspect"]);
  expect(await account.call()).toBe("account-1");
  expect(leaked()).toEqual([]);
});

test("a judge's key is not shown in its reason", async () => {
  const judge = await Misbehaving.start({ other: passingJudge() });
  await home().api.post("/api/judge", { url: judge.origin, model: "any", api_key: secret.token });
  judge.quirks.other = ({ headers }) => verdict("ask", `You sent ${headers.authorization}`);
  const { connection, agent } = await lendScripted(home());
  await connection.set("write", "auto");
  const told = agent.told("write");
  expect((await connection.answer("deny")).judge_reason).toContain("You sent");
  await told;
  await connection.activity();
  expect(leaked(agent.read)).toEqual([]);
});
