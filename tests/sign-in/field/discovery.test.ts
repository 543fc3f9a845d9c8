import { gzipSync } from "node:zlib";
import { describe, expect } from "vitest";
import {
  type Answer,
  BROKEN_CONNECTION,
  json,
  type Misbehaving,
  NOT_FOUND,
  page,
  type Quirks,
  redirect,
  typed,
  when,
  withFields,
} from "../../servers/misbehaving/index.ts";
import type { LanyardError } from "../../support/index.ts";
import { Account } from "../account.ts";
import { connects, home, onceAdded, ownApp, refuses, sent } from "./rows.ts";

const NO_POINTER: Quirks = { challenge: () => ({ "www-authenticate": "Bearer" }) };

describe("with no resource metadata", () => {
  const bare: Quirks = {
    ...NO_POINTER,
    path: "/v1/mcp",
    issuerOnSameOrigin: true,
    resourceMetadata: () => NOT_FOUND,
  };
  const originIsLeftAlone = (server: Misbehaving) => expect(server.seen("issuerMetadata")).toEqual([]);

  connects({ "the server's origin is the issuer": bare });

  refuses({
    "an outage does not make the origin the issuer": {
      ...bare,
      resourceMetadata: () => page(503),
      says: /503/,
      check: originIsLeftAlone,
    },
    "a broken connection does not make the origin the issuer": {
      ...bare,
      resourceMetadata: () => BROKEN_CONNECTION,
      says: /broke/,
      check: originIsLeftAlone,
    },
    "metadata for another server does not make the origin the issuer": {
      ...bare,
      resourceMetadata: withFields({ resource: "https://other.example/mcp" }),
      says: /other\.example/,
      check: originIsLeftAlone,
    },
    "endpoints are never guessed, but the owner can enter them": {
      ...bare,
      issuerMetadata: () => NOT_FOUND,
      says: /metadata/,
      fix: "enter_token",
      check: (server) => expect(server.seen("register")).toEqual([]),
      fixedBy: ({ origin }) => ({
        oauth: {
          assume_pkce: true,
          endpoints: {
            authorization: `${origin}/authorize`,
            token: `${origin}/token`,
            registration: `${origin}/register`,
            revocation: null,
          },
        },
      }),
    },
  });
});

describe("an issuer with a path", () => {
  const at = (issuerMetadataPath: string): Quirks => ({ issuerPath: "/realms/acme", issuerMetadataPath });

  connects({
    "has OAuth metadata before the path": at("/.well-known/oauth-authorization-server/realms/acme"),
    "has OpenID metadata before the path": at("/.well-known/openid-configuration/realms/acme"),
    "has OpenID metadata after the path": at("/realms/acme/.well-known/openid-configuration"),
    "has OAuth metadata after the path": at("/realms/acme/.well-known/oauth-authorization-server"),
    "ends in a slash": {
      ...at("/realms/acme/.well-known/openid-configuration"),
      issuerPath: "/realms/acme/",
    },
    "has the root issuer's metadata at the addresses before its own": {
      ...at("/realms/acme/.well-known/openid-configuration"),
      other: (_, __, server) => json(200, { ...server.issuerMetadata(), issuer: server.issuerOrigin }),
    },
  });
});

describe("a well-known address that misses", () => {
  const missesWith = (answer: Answer): Quirks => ({
    ...NO_POINTER,
    resourceMetadataPath: "/.well-known/oauth-protected-resource",
    issuerMetadataPath: "/.well-known/openid-configuration",
    other: () => answer,
  });

  connects({
    "with the web app's page": missesWith(page(200, "Welcome")),
    "with a 401": missesWith(json(401, { error: "unauthorized" })),
    "with a 403": missesWith(page(403)),
    "with a 500": missesWith(page(500)),
    "with an empty object": missesWith(json(200, {})),
    "with a list": missesWith(typed(200, "application/json", "[]")),
    "with an error under a 200": missesWith(json(200, { error: "not found" })),
    "with an event stream that stays open": missesWith({
      ...typed(200, "text/event-stream", ": hello\n\n"),
      staysOpen: true,
    }),
    "with a broken connection": missesWith(BROKEN_CONNECTION),
    "with a document over the size limit": missesWith(json(200, { padding: "x".repeat(2 << 20) })),
    "with a redirect, which is not followed": {
      ...missesWith(redirect(301, "/home")),
      check: (server) => expect(server.requests.map(({ url }) => url.pathname)).not.toContain("/home"),
    },
  });
});

describe("a metadata document", () => {
  const servedAs = (serve: (text: string) => Answer): Quirks => ({
    resourceMetadata: (_, usual) => serve(JSON.stringify(usual().json)),
    issuerMetadata: (_, usual) => serve(JSON.stringify(usual().json)),
  });

  connects({
    "that is compressed": servedAs((text) => ({
      status: 200,
      headers: { "content-encoding": "gzip" },
      body: gzipSync(text),
    })),
    "that is labelled as plain text and has a byte order mark": servedAs((text) =>
      typed(200, "text/plain", `\ufeff${text}\r\n`),
    ),
    "that has nulls and empty strings for what it lacks": {
      resourceMetadata: withFields({ scopes_supported: null }),
      issuerMetadata: withFields({
        revocation_endpoint: "",
        scopes_supported: null,
        token_endpoint_auth_methods_supported: null,
        grant_types_supported: null,
      }),
    },
    "whose revocation endpoint cannot be used": {
      issuerMetadata: withFields({ revocation_endpoint: "ftp://localhost/revoke" }),
    },
    "that lists several issuers": {
      resourceMetadata: withFields(({ issuerName, origin }) => ({
        authorization_servers: [issuerName, `${origin}/second`],
      })),
    },
    "whose endpoints carry a query": {
      issuerMetadata: withFields(({ issuerOrigin }) => ({
        authorization_endpoint: `${issuerOrigin}/authorize?resource=https%3A%2F%2Fstale.example&tenant=a%20b`,
        token_endpoint: `${issuerOrigin}/token?policy=sign-in`,
      })),
      check(server) {
        expect(new Set(sent(server, "authorize", "resource"))).toEqual(new Set([server.url]));
        expect(new Set(sent(server, "authorize", "tenant"))).toEqual(new Set(["a b"]));
        expect(server.refreshes[0]?.url.search).toBe("?policy=sign-in");
      },
    },
    "whose endpoints are on another host": {
      issuerMetadata: withFields(({ origin }) => ({
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
      })),
    },
  });

  refuses({
    "whose issuer is down is reported as an outage": { issuerMetadata: () => page(503), says: /503/ },
    "whose authorize endpoint is not a web address": {
      issuerMetadata: withFields({ authorization_endpoint: "file:///tmp/authorize" }),
      says: /https/,
    },
  });
});

describe("the issuer's name", () => {
  const claims = (name: (server: Misbehaving) => string): Quirks => ({
    issuerMetadata: withFields((server) => ({ issuer: name(server) })),
  });
  const pinned = (_: Misbehaving, { fix }: LanyardError) =>
    fix?.kind === "pin_issuer"
      ? { oauth: { issuer_pair: { listed: fix.listed, claimed: fix.claimed } } }
      : {};

  connects({
    "has a root slash only in the server's list": {
      resourceMetadata: withFields(({ issuerName }) => ({ authorization_servers: [`${issuerName}/`] })),
      add: (server) => ((server.issuer.iss = server.issuerName), {}),
    },
    "has a root slash only in its own metadata": {
      ...claims(({ issuerName }) => `${issuerName}/`),
      add: (server) => ((server.issuer.iss = `${server.issuerName}/`), {}),
    },
    "has a root slash in both": { issuerPath: "/" },
  });

  refuses({
    "drops the tenant": {
      issuerPath: "/tenant",
      ...claims(({ issuerOrigin }) => issuerOrigin),
      says: /\/tenant/,
      fix: "pin_issuer",
      fixedBy: pinned,
    },
    "differs by a slash after a path": {
      issuerPath: "/tenant",
      ...claims(({ issuerName }) => `${issuerName}/`),
      says: /\/tenant\//,
      fix: "pin_issuer",
      fixedBy: pinned,
    },
    "is on another host, which is never asked": {
      ...claims(({ origin }) => `${origin}/claimed`),
      says: /\/claimed/,
      fix: "pin_issuer",
      check: (server) =>
        expect(server.requests.filter(({ url }) => url.pathname.includes("claimed"))).toEqual([]),
      fixedBy: pinned,
    },
    "is a template, and the callback names a real tenant": {
      issuerPath: "/common/v2.0",
      ...claims(({ issuerOrigin }) => `${issuerOrigin}/{tenantid}/v2.0`),
      add: (server) => ((server.issuer.iss = `${server.issuerOrigin}/9188040d-6c67/v2.0`), {}),
      says: /\{tenantid\}/,
      fix: "pin_issuer",
      fixedBy: pinned,
    },
    "is not the one that was pinned": {
      ...claims(({ origin }) => `${origin}/third`),
      add: ({ issuerName, origin }) => ({
        oauth: { issuer_pair: { listed: issuerName, claimed: `${origin}/second` } },
      }),
      says: /\/third/,
    },
  });
});

describe("PKCE", () => {
  const unlisted: Quirks = { issuerMetadata: withFields({ code_challenge_methods_supported: undefined }) };

  connects({ "goes unadvertised, and the client is the owner's own": { ...unlisted, add: ownApp } });

  refuses({
    "goes unadvertised until the owner confirms it": {
      ...unlisted,
      says: /PKCE/,
      fix: "assume_pkce",
      fixedBy: () => ({ oauth: { assume_pkce: true } }),
    },
    "is advertised without S256, whatever the owner confirms": {
      issuerMetadata: withFields({ code_challenge_methods_supported: ["plain"] }),
      add: { oauth: { assume_pkce: true } },
      says: /S256/,
    },
  });
});

describe("a redirect of the MCP URL", () => {
  const movedFrom = (
    typed: string,
    path: string,
    status: number,
    location: (server: Misbehaving) => string,
  ) => ({
    path,
    other: when(
      ({ url }) => url.pathname === typed,
      (_, __, server) => redirect(status, location(server)),
    ),
    add: ({ origin }: Misbehaving) => ({ mcp_url: origin + typed }),
    check: async (server: Misbehaving, account: Account) =>
      expect((await account.show()).url).toBe(server.url),
  });

  connects({
    "that adds a slash is saved": movedFrom("/mcp", "/mcp/", 307, ({ url }) => url),
    "that comes only after the sign-in is saved": {
      ...movedFrom("/mcp", "/mcp/", 307, () => "/mcp/"),
      other: when(
        ({ url }) => url.pathname === "/mcp",
        ({ headers }, _, server) => (headers.authorization ? redirect(307, "/mcp/") : server.unauthorized()),
      ),
    },
    "that drops a slash is saved": movedFrom("/mcp/", "/mcp", 308, () => "/mcp"),
  });

  onceAdded({
    "that drops the query keeps the owner's": {
      ...movedFrom("/mcp", "/mcp/", 307, () => "/mcp/"),
      add: ({ origin }) => ({ mcp_url: `${origin}/mcp?read_only=true` }),
      check: (server, account) => expect(account.added.url).toBe(`${server.url}?read_only=true`),
    },
    "to another origin takes no credential there": {
      async check(server) {
        server.quirks.mcp = () => redirect(307, `${server.issuerOrigin}/elsewhere`);
        const headers = [{ name: "X-Tenant", value: "tenant-secret" }];
        const refusal = await Account.refused(home, server.url, {
          sign_in: "api_key",
          token: "the-key",
          headers,
        });
        expect(refusal.detail).toContain("/elsewhere");
        expect(server.requests.map(({ url }) => url.pathname)).not.toContain("/elsewhere");
      },
    },
  });

  refuses({
    "that never ends": {
      mcp: () => redirect(307, "/mcp"),
      resourceMetadata: () => NOT_FOUND,
      says: /redirect/,
    },
  });
});
