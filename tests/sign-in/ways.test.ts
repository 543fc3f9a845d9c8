import { beforeEach, describe, expect, test } from "vitest";
import { Misbehaving, NOT_FOUND, page, wantsHeader, when, withFields } from "../servers/misbehaving/index.ts";
import { startOidc } from "../servers/oidc.ts";
import {
  type ConnectionDetail,
  Home,
  type Preset,
  sdkAgent,
  type SettingsView,
  textOf,
  until,
  visit,
} from "../support/index.ts";

let home: Home;

beforeEach(async () => {
  home = await Home.open();
});

const adding = (url: string, ...flags: string[]) => ["add", url, "--allow-private", "--name", "it", ...flags];
const whoami = async (name = "it") => textOf(await home.json(["call", name, "whoami"]));
const redirectUri = async () => (await home.json<SettingsView>(["settings"])).redirect_uri;

describe("a pasted credential", () => {
  test.each([
    ["a bearer token", ["--bearer"], "s3cret\n", "authorization", "Bearer s3cret"],
    [
      "a bearer token with its scheme word and a CRLF",
      ["--bearer"],
      "Bearer s3cret\r\n",
      "authorization",
      "Bearer s3cret",
    ],
    ["an API key", ["--api-key"], "s3cret", "x-api-key", "s3cret"],
    [
      "an API key in a header of its own",
      ["--api-key", "--api-key-header", "X-Token"],
      "s3cret",
      "x-token",
      "s3cret",
    ],
    ["a static header", ["--header", "X-Team: blue"], "", "x-team", "blue"],
    [
      "a static Authorization header",
      ["--header", "Authorization"],
      "Token s3cret\n",
      "authorization",
      "Token s3cret",
    ],
  ])("%s goes on every MCP request", async (_, flags, input, name, value) => {
    const server = await Misbehaving.start(wantsHeader(name, value));
    expect(await home.json(adding(server.url, ...flags), { input })).toMatchObject({
      status: "active",
      tools: 2,
    });
    expect(await whoami()).toBe("key-holder");
    expect(new Set(server.seen("mcp").map(({ headers }) => headers[name]))).toEqual(new Set([value]));
  });

  test("that is wrong is refused, and nothing is saved", async () => {
    const server = await Misbehaving.start(wantsHeader("authorization", "Bearer right"));
    expect((await home.fails(adding(server.url, "--bearer"), { input: "wrong" })).detail).toMatch(
      /401|refus/,
    );
    expect(await home.json(["list"])).toEqual([]);
  });

  test("expires when the server refuses it, and is replaced in place", async () => {
    const server = await Misbehaving.start(wantsHeader("authorization", "Bearer first-token"));
    const { id } = await home.json<ConnectionDetail>(adding(server.url, "--bearer"), {
      input: "first-token",
    });
    Object.assign(server.quirks, wantsHeader("authorization", "Bearer second-token"));
    expect((await home.fails(["call", "it", "whoami"])).fix).toEqual({ kind: "replace_token" });
    expect(await home.json(["show", "it"])).toMatchObject({ status: "expired" });
    expect(await home.json(["edit", "it", "--bearer"], { input: "second-token" })).toMatchObject({
      id,
      status: "active",
    });
    expect(await whoami()).toBe("key-holder");
  });

  test("goes to the MCP server beside OAuth, and never to the issuer", async () => {
    const server = await Misbehaving.start();
    await home.json(adding(server.url, "--header", "X-Team: blue"));
    expect(await whoami()).toBe("account-1");
    const carriers = server.requests.filter(({ headers }) => headers["x-team"]);
    expect(new Set(carriers.map(({ url }) => url.origin))).toEqual(new Set([server.origin]));
    expect(server.seen("mcp").every(({ headers }) => headers["x-team"] === "blue")).toBe(true);
  });
});

describe("the owner's own app", () => {
  test("is asked for where there is no registration, with the exact redirect URI", async () => {
    const server = await Misbehaving.start({
      issuerMetadata: withFields({ registration_endpoint: undefined }),
    });
    const { fix, next } = await home.fails(adding(server.url));
    const redirect_uri = await redirectUri();
    expect(fix).toEqual({ kind: "enter_client", issuer: server.issuerName, redirect_uri });
    expect(next).toContain(redirect_uri);

    await home.restartBroker();
    server.issuer.clients.set("mine", { id: "mine", method: "none", redirectUris: [redirect_uri] });
    await home.json(adding(server.url, "--client-id", "mine"));
    expect(await whoami()).toBe("account-1");
  });

  test("signs in to oidc-provider with a secret", async () => {
    const client = {
      client_id: "mine",
      client_secret: "a secret+with/odd:signs%",
      redirect_uris: [await redirectUri()],
    };
    const server = await startOidc({
      clients: [{ ...client, grant_types: ["authorization_code", "refresh_token"] }],
    });
    await home.json(adding(server.url, "--client-id", "mine", "--client-secret"), {
      input: client.client_secret,
    });
    expect(await whoami()).toBe("first-account");
    expect(await home.json(["remove", "it"])).toMatchObject({ outcome: "confirmed" });
    expect(server.counts.revocations).toBe(1);
  });

  test("works with no metadata at all", async () => {
    const server = await Misbehaving.start({
      resourceMetadata: () => NOT_FOUND,
      issuerMetadata: () => NOT_FOUND,
    });
    server.issuer.clients.set("mine", {
      id: "mine",
      secret: "s3cret",
      method: "client_secret_post",
      redirectUris: [await redirectUri()],
    });
    const at = server.issuerOrigin;
    const flags = `--client-id mine --client-secret --auth-method post --scope read --scope write --audience api
      --authorize-url ${at}/authorize --token-url ${at}/token --revocation-url ${at}/revoke --authorize-param team=blue`;
    await home.json(adding(server.url, ...flags.split(/\s+/)), { input: "s3cret" });
    const asked = Object.fromEntries(server.issuer.grants[0]?.asked ?? []);
    expect(asked).toMatchObject({ scope: "read write", audience: "api", team: "blue" });
    server.issuer.dropAccessTokens();
    expect(await whoami()).toBe("account-1");
    expect(await home.json(["revoke", "it"])).toMatchObject({ outcome: "confirmed" });
  });
});

test("over SSH, the printed link is opened elsewhere and the final URL is pasted back", async () => {
  const server = await startOidc();
  const cli = home.start(adding(server.url, "--no-browser"));
  const [link] = await cli.printed(/^\s*http\S+code_challenge\S+$/m);
  cli.child.stdin.write(`${(await visit(link.trim(), /\/callback\?/)).url}\n`);
  expect((await cli.ended).code).toBe(0);
  expect(await whoami()).toBe("first-account");
  expect(home.browser.links).toEqual([]);
});

test("the CLI moves to 127.0.0.1 by itself when only the browser is refused localhost", async () => {
  const server = await Misbehaving.start({
    authorize: when(({ params }) => params.get("redirect_uri")?.includes("localhost"), page(400)),
  });
  expect(await home.json(adding(server.url))).toMatchObject({
    status: "active",
    oauth: { redirect_uri: expect.stringContaining("127.0.0.1") },
  });
  expect(home.browser.links).toHaveLength(2);
});

test("a slow owner keeps the one link where the issuer turns away all but browsers", async () => {
  const server = await Misbehaving.start({
    authorize: when(({ headers }) => headers["user-agent"] !== "node", page(403)),
  });
  home.browser.onLink = async (link) => {
    await until("the trials", () =>
      server.seen("authorize").some(({ params }) => params.get("redirect_uri")?.includes("127.0.0.1")),
    );
    await visit(link);
  };
  expect(await home.json(adding(server.url))).toMatchObject({ status: "active", signing_in: null });
  expect(await whoami()).toBe("account-1");
  expect(home.browser.links).toHaveLength(1);
});

test("a command that waits for the browser ends when its connection is removed", async () => {
  const cli = home.start(adding((await Misbehaving.start()).url, "--no-browser"));
  await cli.printed(/code_challenge/);
  await home.json(["remove", "it"]);
  expect(await cli.ended).toMatchObject({ code: 130, stderr: expect.stringContaining("given up") });
});

test("two accounts on one server are told apart by their labels", async () => {
  const server = await startOidc();
  for (const label of ["work", "personal"]) {
    server.account = `${label}-account`;
    await home.json(["add", server.url, "--allow-private", "--label", label]);
  }
  const connections = await home.json<ConnectionDetail[]>(["list"]);
  expect(connections).toHaveLength(2);
  for (const { name, label } of connections) {
    const agent = await sdkAgent(await home.entry(name));
    expect(agent.getInstructions()).toContain(label);
    expect(textOf(await agent.callTool({ name: "whoami" }))).toBe(`${label}-account`);
    expect(await home.api.post(`/api/connections/${name}/connect`)).toMatchObject({
      expected_account: label,
    });
  }
});

test("a private address is refused, with no request, until the owner allows it for the connection", async () => {
  const server = await Misbehaving.start();
  expect((await home.fails(["add", server.url])).fix).toEqual({ kind: "allow_private" });
  const unproven = await home.apiWithoutProof.fails("POST", "/api/connections", {
    mcp_url: server.url,
    allow_private: true,
  });
  expect(unproven.error).toBe("proof_needed");
  expect(server.requests).toEqual([]);
  expect(await home.json(adding(server.url))).toMatchObject({ status: "active" });
});

test("presets that need an app come with steps that name the redirect URI", async () => {
  const presets = await home.json<Preset[]>(["presets"]);
  expect(presets.map(({ title }) => title).slice(0, 8)).toEqual([
    "Monday",
    "Notion",
    "Linear",
    "Atlassian",
    "GitHub",
    "Sentry",
    "Google Drive",
    "X",
  ]);
  expect(new Set(presets.map(({ name }) => name)).size).toBe(presets.length);
  const uri = await redirectUri();
  for (const { url, needs, steps } of presets) {
    expect(url).toMatch(/^https:\/\//);
    expect(steps.join(" ").includes(uri)).toBe(needs.endsWith("own_app"));
  }
});
