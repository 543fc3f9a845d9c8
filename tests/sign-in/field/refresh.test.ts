import { describe, expect } from "vitest";
import {
  type Answer,
  BROKEN_CONNECTION,
  json,
  type Json,
  type Misbehaving,
  NOT_FOUND,
  oauthError,
  page,
  type Quirk,
  typed,
  when,
  withFields,
} from "../../servers/misbehaving/index.ts";
import { type BrokerStatus, defer, type Revocation, sleep, until } from "../../support/index.ts";
import type { Account } from "../account.ts";
import { home, isRefresh, onceConnected, sent } from "./rows.ts";

const onRefresh = (answer: Answer | Quirk) => when(isRefresh, answer);

async function callAfterDrop(server: Misbehaving, account: Account): Promise<void> {
  server.issuer.dropAccessTokens();
  expect(await account.call()).toBe("account-1");
}

const slowly: Quirk = async (_, usual) => {
  const answer = usual();
  await sleep(1000);
  return answer;
};

/** Sends a request while a refresh is under way, and hangs up once the request has taken effect. */
async function giveUpDuringRefresh(
  server: Misbehaving,
  account: Account,
  route: string,
  hasBegun: () => Promise<boolean>,
) {
  const [release, caller] = [Promise.withResolvers<undefined>(), new AbortController()];
  server.quirks.token = async (_, usual) => {
    const answer = usual();
    await release.promise;
    return answer;
  };
  server.issuer.dropAccessTokens();
  void account.call().catch(() => undefined);
  await until("the refresh", () => server.refreshes.length);
  const request = home.api.send("POST", route, undefined, caller.signal);
  await until("the request to take effect", hasBegun);
  caller.abort();
  await expect(request).rejects.toThrow();
  return () => release.resolve(undefined);
}

describe("a refresh", () => {
  const threeInARow = (rotates: boolean, fields: Json) => ({
    resourceMetadata: withFields({ scopes_supported: ["read"] }),
    token: onRefresh(withFields(fields)),
    async check(server: Misbehaving, account: Account) {
      server.issuer.rotates = rotates;
      for (let round = 0; round < 3; round++) await callAfterDrop(server, account);
      expect(server.refreshes).toHaveLength(3);
      expect((await account.show()).oauth).toMatchObject({
        granted_scopes: ["read"],
        has_refresh_token: true,
      });
    },
  });

  onceConnected({
    "keeps the refresh token and scopes that its reply leaves out": threeInARow(false, {
      refresh_token: undefined,
      scope: undefined,
    }),
    "keeps the refresh token and scopes that its reply has empty": threeInARow(false, {
      refresh_token: "",
      scope: "",
    }),
    "takes each rotated token": threeInARow(true, {}),
    "happens once for many calls that meet a 401 together": {
      token: onRefresh(slowly),
      async check(server, account) {
        server.issuer.dropAccessTokens();
        expect(new Set(await Promise.all(Array.from({ length: 8 }, () => account.call())))).toEqual(
          new Set(["account-1"]),
        );
        expect(server.refreshes).toHaveLength(1);
      },
    },
    "follows a 403 that says invalid_token, and no other 403": {
      async check(server, account) {
        const headers = { "www-authenticate": `Bearer error="invalid_token"` };
        server.quirks.mcp = (_, usual) => (usual().status === 401 ? { status: 403, headers } : usual());
        await callAfterDrop(server, account);
        server.quirks.mcp = () => json(403, { message: "Not your project" });
        await account.callFails();
        expect([server.refreshes.length, (await account.show()).status]).toEqual([1, "active"]);
      },
    },
    "happens once where the server refuses every token": {
      async check(server, account) {
        server.quirks.mcp = () => server.unauthorized();
        await account.callFails();
        expect(server.refreshes).toHaveLength(1);
        server.quirks.mcp = undefined;
        expect(await account.call()).toBe("account-1");
      },
    },
    "comes before expiry, so that no call meets a 401": {
      tokenSeconds: 2,
      async check(server, account) {
        let refused = 0;
        server.quirks.mcp = (_, usual) => (usual().status === 401 && refused++, usual());
        while (server.refreshes.length < 2) await account.call();
        expect(refused).toBe(0);
      },
    },
    "goes by the wall clock after the machine has slept": {
      tokenSeconds: 2,
      async check(server, account) {
        const { pid } = await home.api.get<BrokerStatus>("/api/status");
        process.kill(pid, "SIGSTOP");
        defer(() => process.kill(pid, "SIGCONT"));
        await sleep(2500);
        process.kill(pid, "SIGCONT");
        expect((await account.show()).status).toBe("active");
        expect(await account.call()).toBe("account-1");
        expect(server.issuer.grants).toHaveLength(1);
      },
    },
    "is finished and saved although its caller gave up": {
      token: onRefresh(slowly),
      async check(server, account) {
        server.issuer.dropAccessTokens();
        const caller = new AbortController();
        const call = home.api.send("POST", `${account.path}/call`, { tool: "whoami" }, caller.signal);
        await until("the refresh", () => server.refreshes.length);
        caller.abort();
        await expect(call).rejects.toThrow();
        await home.restartBroker();
        await callAfterDrop(server, account);
      },
    },
    "is saved before the vault opens again, although whoever locked it gave up": {
      async check(server, account) {
        const isLocked = async () => (await home.api.get<BrokerStatus>("/api/status")).vault === "locked";
        const release = await giveUpDuringRefresh(server, account, "/api/vault/lock", isLocked);
        const unlocking = home.api.post("/api/vault/unlock");
        await Promise.race([unlocking, sleep(2000)]);
        release();
        await unlocking;
        await callAfterDrop(server, account);
      },
    },
    "is on disk before its token is used": {
      async check(server, account) {
        server.issuer.dropAccessTokens();
        server.quirks.mcp = async (_, usual) => (
          usual().status === 200 && (await home.killBroker()),
          usual()
        );
        await expect(account.call()).rejects.toThrow();
        server.quirks.mcp = undefined;
        await home.json(["unlock"]);
        await callAfterDrop(server, account);
      },
    },
    "whose reply was lost is repeated while the server's grace lasts": {
      async check(server, account) {
        let lost: { answer: Answer; at: number } | undefined;
        server.quirks.token = (_, usual) => {
          if (lost) return Date.now() - lost.at < 10_000 ? lost.answer : usual();
          lost = { answer: usual(), at: Date.now() };
          return BROKEN_CONNECTION;
        };
        await callAfterDrop(server, account);
        server.quirks.token = undefined;
        await callAfterDrop(server, account);
      },
    },
    "that was under way does not undo a new sign-in": {
      token: onRefresh(slowly),
      async check(server, account) {
        const { link } = await account.link();
        server.issuer.dropAccessTokens();
        const call = account.call();
        await until("the refresh", () => server.refreshes.length);
        await Promise.all([fetch(link), call]);
        await expect.poll(() => account.call()).toBe("account-2");
      },
    },
  });
});

describe("a passing fault changes no status, and the next call tries again at once", () => {
  const passes = (answer: Answer) => ({
    async check(server: Misbehaving, account: Account) {
      server.quirks.token = () => answer;
      server.issuer.dropAccessTokens();
      for (let call = 0; call < 4; call++)
        expect((await account.callFails()).error).not.toBe("sign_in_needed");
      expect(await account.show()).toMatchObject({
        status: "active",
        trouble: { detail: expect.any(String) },
      });
      server.quirks.token = undefined;
      expect(await account.call()).toBe("account-1");
      expect((await account.show()).trouble).toBeNull();
    },
  });

  onceConnected({
    "a 500": passes(oauthError("server_error", 500)),
    "a 502 that says invalid_grant": passes(oauthError("invalid_grant", 502)),
    "a 429": passes(oauthError("slow_down", 429)),
    "a 400 that says temporarily_unavailable": passes(oauthError("temporarily_unavailable")),
    "a firewall's page": passes(page(403)),
    "a gateway's bare 403": passes(json(403, { message: "Forbidden" })),
    "a gateway's 404 during a deployment": passes(NOT_FOUND),
    "a framework's 404": passes(json(404, { error: "Not Found" })),
    "a captive portal's page": passes(page(200)),
    "a broken connection": passes(BROKEN_CONNECTION),
    "while the access token, which is still good, goes on being used": {
      token: (request, usual, server) =>
        isRefresh(request) ? page(503) : withFields({ expires_in: 6 })(request, usual, server),
      async check(server, account) {
        while (server.refreshes.length === 0) await account.call();
        expect(await account.call()).toBe("account-1");
      },
    },
  });
});

describe("a dead grant is shown as revoked, with the server's code, and one sign-in mends it", () => {
  const dies = (code: string, answer: Answer | Quirk) => ({
    token: onRefresh(answer),
    async check(server: Misbehaving, account: Account) {
      server.issuer.dropAccessTokens();
      for (let call = 0; call < 5; call++) await account.callFails();
      expect(await account.show()).toMatchObject({
        status: "revoked",
        status_reason: expect.stringContaining(code),
      });
      const refreshes = server.refreshes.length;
      expect(await account.callFails()).toMatchObject({ error: "sign_in_needed", fix: { kind: "connect" } });
      expect(server.refreshes).toHaveLength(refreshes);
      await account.signIn();
      expect(await account.call()).toBe("account-2");
    },
  });

  onceConnected({
    invalid_grant: dies("invalid_grant", oauthError("invalid_grant")),
    "invalid_grant under a 403": dies("invalid_grant", oauthError("invalid_grant", 403)),
    "an error under a 200": dies("bad_refresh_token", oauthError("bad_refresh_token", 200)),
    "a code in a field of its own": dies(
      "refresh_token_not_found",
      json(400, { code: 400, error_code: "refresh_token_not_found", msg: "No" }),
    ),
    "invalid_request for everything": dies("invalid_request", oauthError("invalid_request")),
    "plain text": dies("401", typed(401, "text/plain", "Unauthorized")),
    "an error that repeats the token": dies("invalid_grant", ({ params }) =>
      json(400, { error: "invalid_grant", error_description: `${params.get("refresh_token")} is spent` }),
    ),
  });
});

describe("revocation", () => {
  const ends = (outcome: string, more?: (server: Misbehaving) => void) => ({
    async check(server: Misbehaving, account: Account) {
      expect((await home.api.post<Revocation>(`${account.path}/revoke`)).outcome).toBe(outcome);
      expect((await account.show()).status).toBe("revoked");
      expect((await account.callFails()).error).toBe("sign_in_needed");
      expect(server.issuer.grants[0]?.isRevoked).toBe(outcome === "confirmed");
      more?.(server);
    },
  });

  onceConnected({
    "sends the refresh token, then the access token": ends("confirmed", (server) => {
      expect(sent(server, "revoke", "token").map((token) => token?.split("-")[0])).toEqual([
        "refresh",
        "access",
      ]);
      expect(sent(server, "revoke", "grant_type")).toEqual([null, null]);
    }),
    "authenticates as the token endpoint wanted": {
      issuerMetadata: withFields({ token_endpoint_auth_methods_supported: ["client_secret_basic"] }),
      ...ends("confirmed"),
    },
    "adds an empty secret where a public client must send one": {
      revoke: when(
        ({ params }) => !params.has("client_secret"),
        json(400, { error: "invalid_request", error_description: "client_secret: Field required" }),
      ),
      ...ends("confirmed"),
    },
    "is confirmed where only refresh tokens can be revoked": {
      revoke: when(
        ({ params }) => params.get("token")?.startsWith("access"),
        oauthError("unsupported_token_type"),
      ),
      ...ends("confirmed"),
    },
    "is not confirmed by an error under a 200": {
      revoke: () => json(200, { ok: false, error: "invalid_auth" }),
      ...ends("still_held"),
    },
    "is confirmed by a 200 with a body of its own": {
      revoke: (_, usual) => ({ ...usual(), json: { code: "OK", message: "Revoked" } }),
      ...ends("confirmed"),
    },
    "says so when the server went down before the access token": {
      revoke: when(({ params }) => params.get("token")?.startsWith("access"), page(503)),
      check: async (_, account) =>
        expect(await home.api.post(`${account.path}/revoke`)).toMatchObject({
          outcome: "still_held",
          detail: expect.stringContaining("access token"),
        }),
    },
    "cuts calls off while a refresh is under way, and revokes its token though the caller gave up": {
      async check(server, account) {
        const isRevoked = async () => (await account.show()).status === "revoked";
        const release = await giveUpDuringRefresh(server, account, `${account.path}/revoke`, isRevoked);
        expect((await account.callFails()).error).toBe("sign_in_needed");
        release();
        await expect.poll(() => sent(server, "revoke", "token")[0]).toBe(server.issuer.grants[0]?.refresh);
      },
    },
    "is not confirmed by a web page": { revoke: () => page(200, "Welcome"), ...ends("still_held") },
    "disconnects though the server is down": { revoke: () => page(503), ...ends("still_held") },
    "disconnects though there is no endpoint": {
      issuerMetadata: withFields({ revocation_endpoint: undefined }),
      ...ends("still_held"),
    },
  });
});
