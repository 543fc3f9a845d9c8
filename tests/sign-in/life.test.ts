import { beforeEach, describe, expect, test } from "vitest";
import {
  json,
  Misbehaving,
  NOT_FOUND,
  oauthError,
  page,
  when,
  withFields,
} from "../servers/misbehaving/index.ts";
import { type ConnectionDetail, Home, RawAgent, type Report, textOf } from "../support/index.ts";
import { Account } from "./account.ts";

let home: Home;
let server: Misbehaving;

beforeEach(async () => {
  [home, server] = [await Home.open(), await Misbehaving.start()];
});

describe("signing in again", () => {
  test("keeps the id, the policies and the attachments, and a running agent carries on", async () => {
    const account = await Account.connected(home, server.url, { name: "it" });
    await home.json(["policy", "set", "it", "add_note", "allow"]);
    const [agent, events] = [await RawAgent.start(await home.entry("it")), await home.api.events()];

    server.issuer.revokeGrants();
    expect(JSON.stringify(await agent.call("add_note"))).toContain("lanyard connect it");
    await expect
      .poll(() => events)
      .toContainEqual({ event: "needs_sign_in", connection: account.added.id, name: "it" });
    expect(await account.show()).toMatchObject({ status: "revoked", signing_in: null });
    expect(home.browser.links).toEqual([]);

    expect(await home.json(["connect", "it"])).toMatchObject({
      id: account.added.id,
      status: "active",
      status_reason: null,
    });
    expect(textOf((await agent.call("add_note")).result)).toBe("account-2");
  });

  test("keeps the old grant when it fails", async () => {
    const account = await Account.connected(home, server.url);
    server.quirks.token = when(({ params }) => params.has("code"), oauthError("invalid_grant"));
    expect((await account.trySignIn())?.error).toBe("sign_in_failed");
    server.issuer.dropAccessTokens();
    expect(await account.call()).toBe("account-1");
  });

  test("starts from the server's latest challenge", async () => {
    const account = await Account.connected(home, server.url);
    server.quirks.challenge = (url) => ({
      "www-authenticate": `Bearer resource_metadata="${url}", scope="newer"`,
    });
    expect((await account.link()).scopes).toContain("newer");
  });
});

test("a failed listing keeps the sign-in, and a later one mends it", async () => {
  server.quirks.mcp = when(({ json }) => json.method === "tools/list", page(500));
  await home.run(["add", server.url, "--allow-private", "--name", "it"]);
  expect(await home.json(["show", "it"])).toMatchObject({
    status: "active",
    tools: 0,
    trouble: { detail: expect.stringContaining("500") },
  });
  server.quirks.mcp = undefined;
  expect(await home.json(["tools", "it", "--refresh"])).toHaveLength(2);
  expect(await home.json(["show", "it"])).toMatchObject({ trouble: null });
  expect(server.issuer.grants).toHaveLength(1);
});

describe("discovering again", () => {
  test("takes up new endpoints, and keeps the client and the grant", async () => {
    const account = await Account.connected(home, server.url, { name: "it" });
    server.quirks.issuerMetadata = withFields({ token_endpoint: `${server.issuerOrigin}/token?v=2` });
    const { oauth } = await home.json<ConnectionDetail>(["rediscover", "it"]);
    expect(oauth?.client_id).toBe(account.added.oauth?.client_id);
    server.issuer.dropAccessTokens();
    expect(await account.call()).toBe("account-1");
    expect(server.refreshes[0]?.url.search).toBe("?v=2");
  });

  test("keeps the sign-in when the server lists another issuer before the one in use", async () => {
    const account = await Account.connected(home, server.url, { name: "it" });
    const other = await Misbehaving.start();
    server.quirks.resourceMetadata = withFields({
      authorization_servers: [other.issuerName, server.issuerName],
    });
    await home.json(["rediscover", "it"]);
    expect([await account.call(), other.requests]).toEqual(["account-1", []]);
  });

  test("changes nothing when it fails", async () => {
    const account = await Account.connected(home, server.url, { name: "it" });
    const before = await account.show();
    server.quirks.issuerMetadata = () => page(503);
    expect((await home.fails(["rediscover", "it"])).error).toBe("discovery_failed");
    expect((await account.show()).oauth).toEqual(before.oauth);
    expect(await account.call()).toBe("account-1");
  });

  test("shows a new issuer neither the old client nor the old tokens", async () => {
    const account = await Account.connected(home, server.url, { name: "it" });
    const successor = await Misbehaving.start();
    server.quirks.resourceMetadata = withFields({ authorization_servers: [successor.issuerName] });
    await home.json(["rediscover", "it"]);
    server.issuer.dropAccessTokens();
    await home.run(["call", "it", "whoami"]);
    await account.trySignIn();
    await home.json(["remove", "it"]);

    expect(successor.issuer.grants).toHaveLength(1);
    const heard = JSON.stringify(successor.requests);
    expect(
      [...server.issuer.clients.keys(), ...server.issuer.secrets].filter((old) => heard.includes(old)),
    ).toEqual([]);
  });

  test("does not show a new issuer the client that the owner entered", async () => {
    await Account.add(home, server.url, { name: "it", client_id: "mine", client_secret: "s3cret" });
    const successor = await Misbehaving.start();
    server.quirks.resourceMetadata = withFields({ authorization_servers: [successor.issuerName] });
    for (const command of ["rediscover", "connect"])
      expect((await home.fails([command, "it"])).detail).toContain(successor.issuerName);
    expect(JSON.stringify(successor.requests)).not.toContain("mine");
  });
});

test("a URL edited to another origin takes no token or header along", async () => {
  const account = await Account.connected(home, server.url, { headers: [{ name: "X-Team", value: "blue" }] });
  const other = await Misbehaving.start();
  await account.edit({ mcp_url: other.url });
  await account.callFails();
  await account.signIn();
  expect(await account.call()).toBe("account-1");
  const heard = JSON.stringify(other.requests);
  expect([...server.issuer.secrets, "blue"].filter((old) => heard.includes(old))).toEqual([]);
});

test("a URL edited to another origin leaves the old issuer's endpoints behind", async () => {
  const [authorization, token, registration] = ["authorize", "token", "register"].map(
    (it) => `${server.issuerOrigin}/${it}`,
  ) as [string, string, string];
  const oauth = { endpoints: { authorization, token, registration, revocation: null }, assume_pkce: true };
  const account = await Account.connected(home, server.url, { oauth });
  const other = await Misbehaving.start();
  await account.edit({ mcp_url: other.url });
  await account.signIn();
  expect([server.issuer.grants.length, other.issuer.grants.length]).toEqual([1, 1]);
});

test("a URL edited to another resource on the same host takes no token along", async () => {
  const account = await Account.connected(home, server.url);
  [server.quirks.path, server.requests.length] = ["/other-team/mcp", 0];
  expect(await account.edit({ mcp_url: server.url })).toMatchObject({ status: "pending" });
  await account.callFails();
  expect(server.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  await account.signIn();
  expect(await account.call()).toBe("account-2");
});

describe("lanyard test", () => {
  async function report(target: string): Promise<Report> {
    const flags = target.startsWith("http") ? ["--allow-private"] : [];
    const { code, stdout } = await home.run(["test", target, "--json", ...flags]);
    const parsed = JSON.parse(stdout) as Report;
    expect(code).toBe(parsed.healthy ? 0 : 1);
    return parsed;
  }

  test("counts a challenge as healthy, shows each step, and saves and registers nothing", async () => {
    const { healthy, steps } = await report(server.url);
    expect(healthy).toBe(true);
    expect([...new Set(steps.map(({ kind }) => kind))].slice(0, 4)).toEqual([
      "probe",
      "challenge",
      "resource_metadata",
      "issuer_metadata",
    ]);
    expect(steps[0]).toMatchObject({
      sent: expect.stringContaining(`POST ${server.url}`),
      received: expect.stringContaining("401"),
    });
    expect([server.seen("register"), await home.json(["list"])]).toEqual([[], []]);
  });

  test.each([
    ["a firewall's page", page(403), /firewall/],
    ["a web site", page(200, "Welcome"), /web page|MCP/],
    ["some other API", json(200, { status: "ok" }), /MCP/],
    ["a wrong path", NOT_FOUND, /404/],
    ["an outage", page(503), /503/],
  ])("counts %s as unhealthy, with the cause and the fix", async (_, answer, cause) => {
    Object.assign(server.quirks, { mcp: () => answer, resourceMetadata: () => answer, other: () => answer });
    const { healthy, error } = await report(server.url);
    expect(healthy).toBe(false);
    expect(`${error?.detail} ${error?.next}`).toMatch(cause);
  });

  test("counts a firewall's page as unhealthy even where the metadata can be read", async () => {
    server.quirks.mcp = () => page(403);
    expect(await report(server.url)).toMatchObject({ healthy: false });
  });

  test("lists the tools of a saved connection, and notices a dead grant", async () => {
    await Account.connected(home, server.url, { name: "it" });
    const { healthy, steps } = await report("it");
    expect([healthy, steps.at(-1)?.kind]).toEqual([true, "listing"]);
    server.issuer.revokeGrants();
    expect(await report("it")).toMatchObject({ healthy: false, error: { fix: { kind: "connect" } } });
  });
});
