import { describe, expect } from "vitest";
import {
  json,
  type Misbehaving,
  type Quirk,
  type Quirks,
  when,
  withFields,
} from "../../servers/misbehaving/index.ts";
import { connects, onceAdded, onceConnected, ownApp, refuses, type Row, sent } from "./rows.ts";

const lastScopes = (server: Misbehaving) => sent(server, "authorize", "scope").at(-1)?.split(" ").sort();

/** Sends the browser back with an error. */
const failsWith =
  (error: string, error_description = "No"): Quirk =>
  ({ params }, _, { issuer }) =>
    issuer.callBack(params, { error, error_description });

describe("the resource", () => {
  const named = (path: string, resource: string): Row => ({
    path,
    resourceMetadata: withFields(({ origin }) => ({ resource: origin + resource })),
    check(server) {
      const all = [...sent(server, "authorize", "resource"), ...sent(server, "token", "resource")];
      expect(new Set(all)).toEqual(new Set([server.origin + resource]));
    },
  });

  connects({
    "is the bare origin, and gains no slash": named("/mcp", ""),
    "is the origin with a slash, and keeps it": named("/mcp", "/"),
    "is a parent path": named("/mcp/oauth", "/mcp"),
    "has a slash that the URL lacks": named("/mcp", "/mcp/"),
    "lacks a slash that the URL has": named("/mcp/", "/mcp"),
    "is that of a server at the root": named("/", ""),
    "has a query of its own": named("/mcp?project=a", "/mcp?project=a"),
    "leaves out the URL's query, which every MCP request keeps": {
      path: "/mcp?project_ref=x&read_only=true",
      check(server) {
        expect(new Set(server.seen("mcp").map(({ url }) => url.href))).toEqual(new Set([server.url]));
        expect([...(server.seen("authorize").at(-1)?.params.keys() ?? [])].sort()).toEqual([
          "client_id",
          "code_challenge",
          "code_challenge_method",
          "redirect_uri",
          "resource",
          "response_type",
          "state",
        ]);
      },
    },
  });

  refuses({
    "is a sibling path, until the owner accepts it": {
      resourceMetadata: withFields(({ origin }) => ({ resource: `${origin}/api/message` })),
      says: /\/api\/message/,
      fix: "pin_resource",
      fixedBy: ({ origin }) => ({ oauth: { resource: `${origin}/api/message` } }),
    },
    "is a prefix that ends inside a segment": {
      path: "/mcp-admin",
      resourceMetadata: withFields(({ origin }) => ({ resource: `${origin}/mcp` })),
      says: /\/mcp\b/,
      fix: "pin_resource",
    },
    "is on another origin, even if the owner accepts it": {
      resourceMetadata: withFields(({ issuerOrigin }) => ({ resource: `${issuerOrigin}/mcp` })),
      add: ({ issuerOrigin }) => ({ oauth: { resource: `${issuerOrigin}/mcp` } }),
      says: /describes/,
      check: (server) => expect(server.seen("register")).toEqual([]),
    },
  });

  const refusedOutright = (quirks: Quirks): Required<Pick<Row, "check">> => ({
    ...quirks,
    async check(server, account) {
      expect((await account.trySignIn())?.fix).toEqual({ kind: "omit_resource" });
      server.requests.length = 0;
      await account.edit({ oauth: { omit_resource: true } });
      await account.signIn();
      server.issuer.dropAccessTokens();
      expect(await account.call()).toMatch(/^account/);
      expect(server.requests.filter(({ params }) => params.has("resource"))).toEqual([]);
    },
  });
  const hasResource = ({ params }: { params: URLSearchParams }) => params.has("resource");

  onceAdded({
    "is refused at authorize, and omitted only when the owner says so": refusedOutright({
      authorize: when(
        hasResource,
        failsWith("invalid_request", "AADSTS901002: The 'resource' request parameter is not supported."),
      ),
    }),
    "is refused at the exchange, and omitted only when the owner says so": refusedOutright({
      token: when(
        hasResource,
        json(400, { error: "invalid_target", error_description: "AADSTS9010010: No match." }),
      ),
    }),
  });
});

describe("scopes", () => {
  const catalogue = (...scopes_supported: string[]): Quirks => ({
    issuerMetadata: withFields({ scopes_supported }),
  });
  const listed = (...scopes_supported: string[]): Quirks => ({
    resourceMetadata: withFields({ scopes_supported }),
  });
  const challenged: Quirks = {
    challenge: (url) => ({ "www-authenticate": `Bearer resource_metadata="${url}", scope="b  c"` }),
  };
  const asks = (...scopes: string[]): Row => ({
    check: (server) => expect(lastScopes(server)).toEqual(scopes.length > 0 ? scopes : undefined),
  });
  const asksOffline = ({ params }: { params: URLSearchParams }) =>
    params.get("scope")?.includes("offline_access");

  connects({
    "come from the owner first": {
      ...listed("a"),
      ...challenged,
      add: { oauth: { scopes: ["mine"] } },
      ...asks("mine"),
    },
    "come from the challenge next": { ...listed("a"), ...challenged, ...asks("b", "c") },
    "come from the resource metadata last": { ...listed("a"), ...catalogue("phone"), ...asks("a") },
    "never come from the issuer's catalogue": { ...catalogue("openid", "phone"), ...asks() },
    "are left out where the list is empty": { ...listed(), ...asks() },
    "are left out where the challenge's are empty": {
      challenge: () => ({ "www-authenticate": `Bearer scope=""` }),
      ...asks(),
    },
    "include offline_access where it is advertised, at registration too": {
      ...listed("a"),
      ...catalogue("a", "offline_access"),
      check(server) {
        expect(lastScopes(server)).toEqual(["a", "offline_access"]);
        expect(server.seen("register").at(-1)?.json.scope).toContain("offline_access");
      },
    },
    "drop offline_access where authorize refuses it": {
      ...listed("a"),
      ...catalogue("a", "offline_access"),
      authorize: when(asksOffline, failsWith("invalid_scope")),
      ...asks("a"),
    },
    "drop offline_access where it is refused only after the owner has signed in": {
      ...listed("a"),
      ...catalogue("a", "offline_access"),
      authorize: when(
        (request) => asksOffline(request) && request.headers["user-agent"] === "node",
        failsWith("invalid_scope"),
      ),
      ...asks("a"),
    },
    "are left out of a registration that refuses them": {
      ...listed("a"),
      register: when(
        ({ json }) => json.scope,
        json(400, {
          error: "invalid_client_metadata",
          error_description: "scope must only contain supported values",
        }),
      ),
      ...asks("a"),
    },
    "are repeated at a refresh as they were granted, where no resource is sent": {
      ...listed("a", "b"),
      add: { oauth: { omit_resource: true } },
      token: withFields({ scope: "a" }),
      check: (server) => expect(server.refreshes[0]?.params.get("scope")).toBe("a"),
    },
    "bring no prompt or access_type with them": {
      ...listed("a"),
      check: (server) =>
        expect(
          new Set([...sent(server, "authorize", "prompt"), ...sent(server, "authorize", "access_type")]),
        ).toEqual(new Set([null])),
    },
    "are joined by the owner's audience and parameters": {
      add: async (server) => ({
        ...(await ownApp(server)),
        oauth: { audience: "api", authorize_params: { access_type: "offline", prompt: "consent" } },
      }),
      check: (server) =>
        expect(Object.fromEntries(server.seen("authorize").at(-1)?.params ?? [])).toMatchObject({
          audience: "api",
          access_type: "offline",
          prompt: "consent",
        }),
    },
  });

  onceAdded({
    "can be edited after the issuer has refused them": {
      authorize: when(({ params }) => params.get("scope") !== "openid", failsWith("invalid_scope")),
      async check(_, account) {
        expect((await account.trySignIn())?.fix).toEqual({ kind: "edit_scopes" });
        await account.edit({ oauth: { scopes: ["openid"] } });
        await account.signIn();
        expect(await account.call()).toBe("account-1");
      },
    },
  });

  const stepUp = (status: number): Required<Pick<Row, "check">> & Quirks => ({
    ...listed("read"),
    mcp(request, usual, { issuer }) {
      const granted = issuer.grantOf(request.headers.authorization?.slice(7) ?? "")?.asked.get("scope");
      const lacksScope = request.body.includes("add_note") && !granted?.includes("write");
      return lacksScope
        ? { status, headers: { "www-authenticate": `Bearer error="insufficient_scope", scope="write"` } }
        : usual();
    },
    async check(server, account) {
      const authorizations = server.seen("authorize").length;
      expect(await account.callFails("add_note")).toMatchObject({
        error: "scope_missing",
        fix: { kind: "connect" },
      });
      expect(await account.call()).toBe("account-1");
      expect(await account.show()).toMatchObject({
        status: "active",
        missing_scopes: ["write"],
        signing_in: null,
      });
      expect([server.seen("authorize").length, server.refreshes.length]).toEqual([authorizations, 0]);

      await account.signIn();
      expect(lastScopes(server)).toEqual(["read", "write"]);
      expect(await account.call("add_note")).toBe("account-2");
      expect(await account.show()).toMatchObject({ missing_scopes: [], trouble: null });
      await account.signIn();
      expect(lastScopes(server)).toEqual(["read", "write"]);
    },
  });

  onceConnected({
    "that one tool lacks fail that call alone, and the next consent is for the union": stepUp(403),
    "that one tool lacks are understood under a 401 too": stepUp(401),
  });
});
